"""The evidence as an objective: the loss of a path is minus the sum of its evidence."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._typing import Array
from .._base import Objective
from ._blocks import Block
from ._model import Model, refit
from ._overlap import overlaps
from ._prior import Factor, Feature, Prior, pack
from ._rows import Rows
from ._scores import Scorer

# Limits on the work of one step. Each is far from binding on a table of ordinary size.
MAX_PAIRED = 512  # candidates that are tried with the chosen columns
MAX_HISTOGRAM_WIDTH = 32  # two vectors, which hold 15 partners for one target
EXAMINED_CELLS = 100_000  # rows times targets times the candidates scored exactly,
MIN_EXAMINED, MAX_EXAMINED = 6, 32  # within these bounds
SCAN_WORK = 3e9  # multiplications in a scan for pairs of unchosen columns
MAX_SCANNED = 1000
N_STANDING_PAIRS = 3  # the best of a scan, which are scored again at each step

# The overlap of a copy. Columns that are any less alike may tell by their difference.
SAME = 0.995
# With these odds for each candidate, noise yields a first column in few tables of 100.
FIRST_STEP_ODDS = 4
# In fewer rows, true columns have little evidence, and to miss one costs more than to
# admit noise. So the odds against later columns are taken less seriously.
AMPLE_ROWS = 5000


class Verdict(NamedTuple):
    """What speaks for each column, given those chosen so far."""

    evidence: Array  # (n_columns,) in nats; -inf where a column is not a candidate
    partners: dict[int, int]  # the chosen column that a candidate acts together with
    standing: list[tuple[int, int]]  # promising pairs of unchosen columns


class Evidence(Objective):
    """The log Bayes factor of each column, given a model of the columns before it.

    `costs` only say which candidates deserve the closest look.
    """

    name = "evidence"
    slack = 1e-3  # sums within a block are in float32

    def __init__(
        self, rows: Rows, prior: Prior, usable: Array, costs: Array | None = None
    ) -> None:
        self.rows, self.prior, self.usable = rows, prior, usable & prior.varies
        self.costs = np.ones(len(usable)) if costs is None else costs
        self.empty = EvidenceState(self, (), 0.0, None)
        totals = rows.sum(_totals, [None] * rows.n_pools)
        self.n_cells = sum(float(weight) * len(sums) for weight, sums in totals)
        self.n_rows = sum(float(weight) for weight, _ in totals)
        self.n_targets = max(len(sums) for _, sums in totals)
        self.means = [(sums + 0.5) / (weight + 1) for weight, sums in totals]

    def loss(self, state: "EvidenceState") -> float:
        return -state.total

    def losses(
        self, state: "EvidenceState", candidates: Sequence[int] | Array
    ) -> Array:
        return -state.total - state.verdict.evidence[np.asarray(candidates, np.intp)]

    def gains(self, state: "EvidenceState", losses: Array) -> Array:
        """Return the evidence, or none where it does not beat chance."""
        gains = -state.total - losses
        return np.where(gains > state.chance_level, gains, 0)

    def value(self, loss: float) -> float:
        return 0.0 - loss

    def chance_level(self, n_chosen: int, n_candidates: int) -> float:
        """Return the log of the prior odds against any one candidate.

        The more columns have been found to matter, the likelier it is that another
        does. The first must do better still, so that noise alone seldom yields one.
        """
        if n_chosen == 0:
            return math.log(FIRST_STEP_ODDS * max(n_candidates, 1))
        odds = max(n_candidates / (n_chosen + 1), 1)
        return math.log(odds) * min(math.sqrt(self.n_rows / AMPLE_ROWS), 1)


def _totals(block: Block, _: None) -> tuple[Any, ...]:
    return block.weights.sum(), block.targets @ block.weights


class EvidenceState:
    """The chosen columns. Their model is fitted only once a further step needs it."""

    def __init__(
        self,
        objective: Evidence,
        columns: tuple[int, ...],
        total: float,
        previous: "EvidenceState | None",
    ) -> None:
        self.objective, self.columns, self.total = objective, columns, total
        self._previous = previous

    def add(self, columns: Sequence[int]) -> "EvidenceState":
        """Return the state with some columns added, one after another."""
        state = self
        for column in map(int, columns):
            gain = float(state.verdict.evidence[column])
            total = state.total + (gain if math.isfinite(gain) else 0)
            state = EvidenceState(
                self.objective, (*state.columns, column), total, state
            )
        return state

    @cached_property
    def features(self) -> list[Feature]:
        """The features of the model, the intercept first."""
        prior, previous = self.objective.prior, self._previous
        if previous is None:
            return [(Factor(0, np.ones(prior.bins.sizes[0])),)]
        column = self.columns[-1]
        partner = previous.verdict.partners.get(column)
        pair = [] if partner is None else [prior.pair(column, partner)]
        return previous.features + prior.directions(column) + pair

    @cached_property
    def scorer(self) -> Scorer:
        """The fitted models, ready to score candidates."""
        objective, previous = self.objective, self._previous
        rows, prior, design = objective.rows, objective.prior, pack(self.features)
        if previous is None:
            is_logistic = bool(rows.target.pools)
            models = [
                Model(True, design, np.log(mean / (1 - mean))[:, None])
                if is_logistic
                else Model(False, design, np.zeros((1, 1)))
                for mean in objective.means
            ]
            return Scorer(rows, prior, self.features, refit(rows, models))
        column = self.columns[-1]
        wide = {column: int(prior.bins.sizes[column])} if prior.is_wide[column] else {}
        models = [model.widened(design, wide) for model in previous.scorer.models]
        models = refit(rows, models, n_rounds=4 if wide else 1)
        return Scorer(rows, prior, self.features, models, previous.scorer.kappa)

    @cached_property
    def verdict(self) -> Verdict:
        """Every candidate's evidence.

        Pairs of unchosen columns are looked for at the start, and again when the search
        would otherwise end.
        """
        objective, previous = self.objective, self._previous
        is_candidate = objective.usable.copy()
        is_candidate[list(self.columns)] = False
        columns = np.flatnonzero(is_candidate)
        evidence = np.full(len(is_candidate), -np.inf)
        if not len(columns):
            return Verdict(evidence, {}, [])
        standing = [] if previous is None else previous.verdict.standing
        partners = self._score(
            columns, evidence, [j for pair in standing for j in pair]
        )
        standing = [pair for pair in standing if is_candidate[list(pair)].all()]
        verdict = self._with_pairs(Verdict(evidence, partners, standing))
        if previous is None or (
            self._is_at_chance(verdict) and not previous._is_at_chance(previous.verdict)
        ):
            size = min(math.sqrt(SCAN_WORK / objective.n_cells), MAX_SCANNED)
            scanned = np.sort(_best(evidence, columns, int(size)))
            standing = self.scorer.best_pairs(scanned, N_STANDING_PAIRS)
            verdict = self._with_pairs(Verdict(evidence, partners, standing))
        self._demote_copies(verdict.evidence)
        return verdict

    def _demote_copies(self, evidence: Array) -> None:
        """Put the leading candidates last for as long as they repeat a chosen column.

        A copy has evidence wherever the model falls short on the original.
        """
        objective, chosen = self.objective, np.array(self.columns, np.intp)
        lowest = min(evidence[np.isfinite(evidence)].min(), 0)
        while len(chosen) and evidence.max() > lowest:
            best = np.array([self._merit(evidence).argmax()])
            if overlaps(objective.rows, objective.prior, chosen, best).max() < SAME:
                return
            evidence[best] = lowest

    def _merit(self, evidence: Array) -> Array:
        """Rank as the search will: by evidence per cost, where that beats chance."""
        level, costs = self.chance_level, self.objective.costs
        return np.where(evidence > level, evidence / costs, evidence)

    @property
    def chance_level(self) -> float:
        """The evidence that a further column must exceed."""
        usable = self.objective.usable
        n_candidates = int(usable.sum() - usable[list(self.columns)].sum())
        return self.objective.chance_level(len(self.columns), n_candidates)

    def steps(self) -> list[tuple[int, float, float]]:
        """Return each chosen column, with its evidence and the chance level then."""
        steps, state = [], self
        while (previous := state._previous) is not None:
            gain = state.total - previous.total
            steps.append((state.columns[-1], gain, previous.chance_level))
            state = previous
        return steps[::-1]

    def _is_at_chance(self, verdict: Verdict) -> bool:
        return bool(verdict.evidence.max() <= self.chance_level)

    def _score(
        self, columns: Array, evidence: Array, wanted: list[int]
    ) -> dict[int, int]:
        """Fill in the evidence: roughly for all, and then exactly for the best."""
        objective, scorer = self.objective, self.scorer
        room = max(MAX_HISTOGRAM_WIDTH // (2 * objective.n_targets) - 1, 2)
        chosen = [j for j in self.columns if objective.usable[j]]
        partners = chosen if len(chosen) <= room else [*chosen[: room - 1], chosen[-1]]
        if partners and len(columns) > MAX_PAIRED:
            evidence[columns] = scorer.screen(columns, [])[0]
            best = _best(evidence, columns, MAX_PAIRED)
            columns = np.union1d(best, np.intersect1d(columns, wanted).astype(np.intp))
        alone, paired = scorer.screen(columns, partners)
        price = 1 + math.log(max(len(partners), 1))  # of being the best of the partners
        bonus = np.maximum(paired.max(axis=1, initial=0) - price, 0)
        evidence[columns] = alone + bonus
        tried = {
            int(columns[i]): partners[paired[i].argmax()] for i in np.flatnonzero(bonus)
        }

        count = np.clip(EXAMINED_CELLS // objective.n_cells, MIN_EXAMINED, MAX_EXAMINED)
        narrow = columns[~objective.prior.is_wide[columns]]
        examined = _best(self._merit(evidence), narrow, int(count)).tolist()
        features: list[Feature] = []
        spans = []
        for column in examined:
            own = objective.prior.directions(column)
            pair = (
                [objective.prior.pair(column, tried[column])] if column in tried else []
            )
            spans += [(len(features), len(own)), (len(features), len(own + pair))]
            features += own + pair
        without, together = scorer.examine(features, spans).reshape(-1, 2).T
        evidence[examined] = np.maximum(without, together - price)
        for column in np.array(examined, int)[together - price <= without]:
            tried.pop(column, None)
        return tried

    def _with_pairs(self, verdict: Verdict) -> Verdict:
        """Give both columns of a true pair half of what the two explain together."""
        prior, evidence = self.objective.prior, verdict.evidence.copy()
        price = 2 * math.log(
            np.isfinite(evidence).sum()
        )  # of being the best of so many
        products = [prior.pair(*pair) for pair in verdict.standing]
        rough = self.scorer.examine(products, [(k, 1) for k in range(len(products))])
        standing = [
            x for x, gain in zip(verdict.standing, rough, strict=True) if gain > price
        ]
        for pair in map(list, standing):
            own = [feature for j in pair for feature in prior.directions(j)]
            spans = [(0, len(own)), (0, len(own) + 1)]
            without, together = self.scorer.examine([*own, prior.pair(*pair)], spans)
            if together - price > without:
                evidence[pair] = np.maximum(evidence[pair], (together - price) / 2)
        return verdict._replace(evidence=evidence)


def _best(scores: Array, columns: Array, count: int) -> Array:
    return columns[np.argsort(-scores[columns], kind="stable")[:count]]
