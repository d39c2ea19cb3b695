"""Give every candidate its evidence at one step of a search.

That takes four stages, each of which returns new `Scores`: screen all candidates, score
the leading ones exactly, credit pairs that act only together, and demote copies.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..._chance import price_of_pair, price_of_partner
from ..._typing import Array
from ._overlap import overlaps
from ._prior import Feature
from ._scorer import Scorer

# These only bound the work of one step. They were set so that none of them changes a
# selection on a table of a few thousand rows and some dozens of columns.
MAX_PAIRED = 512  # the candidates that are tried in interactions with chosen columns
MAX_HISTOGRAM_WIDTH = 32  # two vectors, which hold 15 partners for one target
EXACT_CELLS = 100_000  # rows times targets times the candidates that are scored exactly
MIN_EXACT = 6
# Screening underrates close neighbours, of which a spectrum has about this many.
MAX_EXACT = 100
SCAN_WORK = 3e9  # multiplications in a scan for pairs: a tenth of a second
MAX_SCANNED = 1000
N_PROMISING_PAIRS = 3  # the best of a scan, which are scored again at each step

# The overlap of a copy. Columns that are any less alike may tell by their difference.
COPY_OVERLAP = 0.995


@dataclass(frozen=True)
class Scores:
    """What speaks for each column, given those chosen so far."""

    evidence: Array  # (n_columns,) in nats; -inf where a column is not a candidate
    # For a candidate that acts together with a chosen column, that column.
    partners: dict[int, int] = field(default_factory=dict)
    # Pairs of candidates whose interaction is worth scoring again at the next step.
    promising_pairs: Sequence[tuple[int, int]] = ()
    pair_evidence: Sequence[float] = ()  # that of each such interaction by itself


@dataclass(frozen=True)
class Candidates:
    """The columns that could be added at one step, and the means to score them."""

    scorer: Scorer
    columns: Array
    chosen: list[int]  # the usable ones among the chosen columns
    chance_level: float
    costs: Array
    n_cells: float  # the rows times their targets

    def screened(self, promising_pairs: Sequence[tuple[int, int]] = ()) -> Scores:
        """Score every candidate roughly, with a bonus for its best interaction."""
        evidence = np.full(len(self.costs), -np.inf)
        columns, partners = self.columns, self._partners()
        if partners and len(columns) > MAX_PAIRED:
            evidence[columns] = self.scorer.screen(columns, [])[0]
            in_pairs = columns[np.isin(columns, promising_pairs)]
            columns = np.union1d(_best(evidence, columns, MAX_PAIRED), in_pairs)
        alone, paired = self.scorer.screen(columns, partners)
        price = price_of_partner(len(partners))
        bonus = np.maximum(paired.max(axis=1, initial=0) - price, 0)
        evidence[columns] = alone + bonus
        return Scores(
            evidence,
            partners={
                int(columns[i]): partners[paired[i].argmax()]
                for i in np.flatnonzero(bonus)
            },
            promising_pairs=[
                pair for pair in promising_pairs if np.isfinite(evidence[[*pair]]).all()
            ],
        )

    def with_exact_leaders(self, scores: Scores) -> Scores:
        """Score the leading candidates exactly, with and without their interaction.

        The promising pairs are scored in the same pass over the rows.
        """
        prior = self.scorer.prior
        count = int(np.clip(EXACT_CELLS // self.n_cells, MIN_EXACT, MAX_EXACT))
        eligible = self.columns[~prior.is_many_valued[self.columns]]
        leaders = _best(self._merits(scores.evidence), eligible, count)
        features: list[Feature] = []
        spans = []
        for column in leaders.tolist():
            start = len(features)
            features += prior.directions(column)
            spans.append((start, len(features) - start))
            if column in scores.partners:
                features.append(prior.interaction(column, scores.partners[column]))
            spans.append((start, len(features) - start))
        for pair in scores.promising_pairs:
            spans.append((len(features), 1))
            features.append(prior.interaction(*pair))
        found = self.scorer.score(features, spans)
        alone, together = found[: 2 * len(leaders)].reshape(-1, 2).T
        together = together - price_of_partner(len(self._partners()))

        evidence = scores.evidence.copy()
        evidence[leaders] = np.maximum(alone, together)
        single = set(leaders[together <= alone].tolist())
        partners = {j: x for j, x in scores.partners.items() if j not in single}
        of_pairs = found[2 * len(leaders) :].tolist()
        return Scores(evidence, partners, scores.promising_pairs, of_pairs)

    def with_scanned_pairs(self, scores: Scores) -> Scores:
        """Look among all pairs of the leading candidates for the promising ones."""
        count = int(min(math.sqrt(SCAN_WORK / self.n_cells), MAX_SCANNED))
        scanned = np.sort(_best(scores.evidence, self.columns, count))
        pairs = self.scorer.best_pairs(scanned, N_PROMISING_PAIRS)
        interactions = [self.scorer.prior.interaction(*pair) for pair in pairs]
        found = self.scorer.score(interactions, [(k, 1) for k in range(len(pairs))])
        return replace(scores, promising_pairs=pairs, pair_evidence=found.tolist())

    def with_pairs_credited(self, scores: Scores) -> Scores:
        """Give both columns of an interacting pair half of what they explain."""
        prior = self.scorer.prior
        price = price_of_pair(len(self.columns))
        evidence = scores.evidence.copy()
        for pair, gain in zip(
            scores.promising_pairs, scores.pair_evidence, strict=True
        ):
            if gain <= price:
                continue
            own = [feature for j in pair for feature in prior.directions(j)]
            spans = [(0, len(own)), (0, len(own) + 1)]
            apart, together = self.scorer.score([*own, prior.interaction(*pair)], spans)
            if together - price > apart:
                both = list(pair)
                evidence[both] = np.maximum(evidence[both], (together - price) / 2)
        return replace(scores, evidence=evidence)

    def with_copies_demoted(self, scores: Scores) -> Scores:
        """Put the leading candidate last for as long as it repeats a chosen column.

        A copy has evidence wherever the regression falls short on the original.
        """
        evidence, chosen = scores.evidence.copy(), np.array(self.chosen, np.intp)
        lowest = min(evidence[self.columns].min(), 0)
        while len(chosen) and evidence.max() > lowest:
            leader = np.array([self._merits(evidence).argmax()])
            shares = overlaps(self.scorer.rows, self.scorer.prior, chosen, leader)
            if shares.max() < COPY_OVERLAP:
                break
            evidence[leader] = lowest
        return replace(scores, evidence=evidence)

    def _partners(self) -> list[int]:
        """Return as many chosen columns as fit a histogram: the first and the last."""
        n_targets = max(len(x.coefficients) for x in self.scorer.fit.regressions)
        room = max(MAX_HISTOGRAM_WIDTH // (2 * n_targets) - 1, 2)
        if len(self.chosen) <= room:
            return self.chosen
        return [*self.chosen[: room - 1], self.chosen[-1]]

    def _merits(self, evidence: Array) -> Array:
        """Rank as the search will: by evidence per cost, where that beats chance."""
        return np.where(evidence > self.chance_level, evidence / self.costs, evidence)


def _best(merits: Array, columns: Array, count: int) -> Array:
    return columns[np.argsort(-merits[columns], kind="stable")[:count]]
