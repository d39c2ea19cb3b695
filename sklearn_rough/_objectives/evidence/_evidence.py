"""The evidence as an objective: the loss of a path is minus the sum of its evidence."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._chance import entry_level
from ..._typing import Array
from .._base import Objective
from ._blocks import Block
from ._candidates import Candidates, Scores
from ._design_effect import clustering
from ._overlap import overlaps
from ._prior import Factor, Feature, Prior, pack
from ._regression import Regression, refit
from ._rows import Rows
from ._scorer import Scorer

# The effects of a many-valued column start at 0, and move by bounded steps. These many
# rounds take them to any size that matters.
ROUNDS_FOR_NEW_EFFECTS = 4


class Step(NamedTuple):
    """One step of a search."""

    column: int
    evidence: float
    chance_level: float


class Evidence(Objective):
    """The log Bayes factor of each column, given a regression on those before it.

    `costs` only say which candidates deserve the closest look.
    """

    name = "evidence"
    slack = 1e-3  # sums within a block are in float32

    def __init__(
        self, rows: Rows, prior: Prior, usable: Array, costs: Array | None = None
    ) -> None:
        self.rows = rows
        self.prior = prior
        self.usable = usable & prior.varies
        self.costs = np.ones(len(usable)) if costs is None else costs
        self.empty = EvidenceState(self, (), 0.0, None)
        totals = rows.sum(_totals, None)
        self.n_rows = sum(float(weight) for weight, _ in totals)
        self.n_cells = sum(float(weight) * len(sums) for weight, sums in totals)
        # Half a row on each side keeps the log odds of a lone class finite.
        self.class_shares = [(sums + 0.5) / (weight + 1) for weight, sums in totals]

    @cached_property
    def kappa(self) -> Array:
        """How clustered each column is in the groups."""
        return clustering(self.rows, self.prior)

    def loss(self, state: "EvidenceState") -> float:
        """Return minus the total evidence."""
        return -state.total

    def losses(
        self, state: "EvidenceState", candidates: Sequence[int] | Array
    ) -> Array:
        """Return the loss with each candidate column added."""
        return -state.total - state.scores.evidence[np.asarray(candidates, np.intp)]

    def gains(self, state: "EvidenceState", losses: Array) -> Array:
        """Return the evidence, or none where it does not beat chance."""
        gains = -state.total - losses
        return np.where(gains > state.chance_level, gains, 0)

    def chance_level(self, n_chosen: int, n_candidates: int) -> float:
        """Return the evidence that a further column must exceed."""
        return entry_level(n_chosen, n_candidates, self.n_rows)

    def overlaps(self, columns: Array, others: Array) -> Array:
        """Return the share of each of `others` that each column's bins explain."""
        return overlaps(self.rows, self.prior, columns, others)


def _totals(block: Block, _: None) -> tuple[Any, ...]:
    return block.weights.sum(), block.targets @ block.weights


class EvidenceState:
    """The chosen columns. Their regression is fitted only once something needs it."""

    def __init__(
        self,
        objective: Evidence,
        columns: tuple[int, ...],
        total: float,
        previous: "EvidenceState | None",
    ) -> None:
        self.objective = objective
        self.columns = columns
        self.total = total
        self.previous = previous

    def add(self, columns: Sequence[int]) -> "EvidenceState":
        """Return the state with some columns added, one after another."""
        state = self
        for column in map(int, columns):
            gain = float(state.scores.evidence[column])
            total = state.total + (gain if math.isfinite(gain) else 0)
            longer = (*state.columns, column)
            state = EvidenceState(self.objective, longer, total, state)
        return state

    def steps(self) -> list[Step]:
        """Return the steps that led here."""
        steps = []
        state = self
        while (previous := state.previous) is not None:
            gain = state.total - previous.total
            steps.append(Step(state.columns[-1], gain, previous.chance_level))
            state = previous
        return steps[::-1]

    @cached_property
    def candidates(self) -> Array:
        """The usable columns that have not been chosen."""
        is_candidate = self.objective.usable.copy()
        is_candidate[list(self.columns)] = False
        return np.flatnonzero(is_candidate)

    @property
    def chance_level(self) -> float:
        """The evidence that a further column must exceed."""
        return self.objective.chance_level(len(self.columns), len(self.candidates))

    @cached_property
    def features(self) -> list[Feature]:
        """The features of the regression, the intercept first."""
        prior = self.objective.prior
        if self.previous is None:
            return [(Factor(0, np.ones(prior.bins.sizes[0])),)]
        column = self.columns[-1]
        if not self.objective.usable[column]:  # a forced identifier says nothing
            return self.previous.features
        features = self.previous.features + prior.directions(column)
        partner = self.previous.scores.partners.get(column)
        if partner is not None:
            features.append(prior.interaction(column, partner))
        return features

    @cached_property
    def scorer(self) -> Scorer:
        """The fitted regressions, ready to score candidates."""
        objective = self.objective
        return Scorer(
            rows=objective.rows,
            prior=objective.prior,
            kappa=objective.kappa,
            features=self.features,
            fits=self._fit(),
        )

    def _fit(self) -> list[Regression]:
        """Fit each pool's regression, starting from that of the step before."""
        rows, prior = self.objective.rows, self.objective.prior
        design = pack(self.features)
        if self.previous is None and not rows.target.pools:
            return refit(rows, [Regression(False, design, np.zeros((1, 1)))])
        if self.previous is None:
            log_odds = [np.log(p / (1 - p)) for p in self.objective.class_shares]
            return refit(rows, [Regression(True, design, x[:, None]) for x in log_odds])
        fits = [fit.with_features(design) for fit in self.previous.scorer.fits]
        column = self.columns[-1]
        if not (prior.is_many_valued[column] and self.objective.usable[column]):
            return refit(rows, fits)
        fits = [fit.with_effects(column, prior.bins.sizes[column]) for fit in fits]
        return refit(rows, fits, ROUNDS_FOR_NEW_EFFECTS)

    @cached_property
    def scores(self) -> Scores:
        """Every candidate's evidence."""
        objective, previous = self.objective, self.previous
        if not len(self.candidates):
            return Scores(np.full(len(objective.usable), -np.inf))
        candidates = Candidates(
            scorer=self.scorer,
            columns=self.candidates,
            chosen=[column for column in self.columns if objective.usable[column]],
            chance_level=self.chance_level,
            costs=objective.costs,
            n_cells=objective.n_cells,
        )
        pairs = () if previous is None else previous.scores.promising_pairs
        singly = candidates.with_exact_leaders(candidates.screened(pairs))
        scores = candidates.with_pairs_credited(singly)
        if self._needs_scan(scores):
            scores = candidates.with_pairs_credited(
                candidates.with_scanned_pairs(singly)
            )
        return candidates.with_copies_demoted(scores)

    def _needs_scan(self, scores: Scores) -> bool:
        """Scan for pairs at the start, and again when the search would end."""
        previous = self.previous
        if previous is None:
            return True
        was_going_on = previous.scores.evidence.max() > previous.chance_level
        return bool(was_going_on and scores.evidence.max() <= self.chance_level)
