"""The evidence as an objective: the loss of a path is minus the sum of its evidence."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._chance import entry_level
from ..._typing import Array
from .._base import Objective
from ._blocks import Block
from ._candidates import Candidates, Scores
from ._design_effect import clustering
from ._fit import Fit, Term
from ._overlap import overlaps
from ._prior import Prior
from ._row_order import OrderedRows
from ._rows import Rows
from ._scorer import Scorer
from ._signals import Signals


class Step(NamedTuple):
    """One step of a search."""

    column: int
    evidence: float
    chance_level: float


class Evidence(Objective):
    """The log Bayes factor of each column, given a regression on those before it.

    `costs` only say which candidates deserve the closest look. `arrange_in_order`
    takes the signals of some columns. It gives the same rows in each order that may
    matter to the target or to those columns, which in most tables is none.
    """

    name = "evidence"
    slack = 1e-3  # sums within a block are in float32

    def __init__(
        self,
        rows: Rows,
        prior: Prior,
        usable: Array,
        costs: Array | None,
        arrange_in_order: Callable[[Signals], list[OrderedRows]],
    ) -> None:
        self.rows = rows
        self.arrange_in_order = arrange_in_order
        self.prior = prior
        self.usable = usable & prior.varies
        self.costs = np.ones(len(usable)) if costs is None else costs
        self.empty = EvidenceState(self, (), 0.0, None)
        totals = rows.sum(_totals, None)
        self.n_rows = sum(float(weight) for weight, _ in totals)
        self.n_cells = sum(float(weight) * len(sums) for weight, sums in totals)
        # Half a row on each side keeps the log odds of a lone class finite.
        self.means = [(sums + 0.5) / (weight + 1) for weight, sums in totals]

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
        self._following: dict[int, EvidenceState] = {}  # so that no step is taken twice

    def add(self, columns: Sequence[int]) -> "EvidenceState":
        """Return the state with some columns added, one after another."""
        state = self
        for column in map(int, columns):
            is_usable = self.objective.usable[column]
            gain = float(state.scores.evidence[column]) if is_usable else 0
            total = state.total + (gain if math.isfinite(gain) else 0)
            longer = (*state.columns, column)
            following = EvidenceState(self.objective, longer, total, state)
            state = state._following.setdefault(column, following)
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
    def new_terms(self) -> list[Term]:
        """The terms that the last step added. A forced identifier has none."""
        if self.previous is None or not self.objective.usable[self.columns[-1]]:
            return []
        column = self.columns[-1]
        partner = self.previous.scores.partners.get(column)
        return [(column,)] if partner is None else [(column,), (column, partner)]

    @cached_property
    def fit(self) -> Fit:
        """The regressions on the chosen columns."""
        objective, previous = self.objective, self.previous
        if previous is None:
            return Fit.of_intercept(objective.rows, objective.prior, objective.means)
        return previous.fit.on([*previous.fit.terms, *self.new_terms])

    @cached_property
    def scores(self) -> Scores:
        """Every candidate's evidence."""
        objective, previous = self.objective, self.previous
        if not len(self.candidates):
            return Scores(np.full(len(objective.usable), -np.inf))
        candidates = Candidates(
            scorer=Scorer(self.fit, objective.kappa),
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
