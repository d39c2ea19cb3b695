"""Objectives that are sums over rows of a function of the counts g and s.

Their losses are integers in fixed point, so they do not depend on the order of a sum.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from .._granules import Form, Granulation, Granules, Term
from .._typing import Array
from ._base import Objective


def fixed_point_unit(n_rows: int, largest_term: float = 1) -> int:
    """Return the finest integer for 1 with which a sum over the rows fits int64.

    A term also stays below 2**51, where a float64 still rounds to the nearest integer.
    """
    bits = min(62 - n_rows.bit_length(), 51)
    return 1 << max(bits - math.ceil(math.log2(max(largest_term, 1))), 0)


class Measure(Objective):
    """The sum of a `Term` over the rows. The term decides which rows are counted."""

    empty: Granules
    is_zero_only_when_pure = False
    reference: Array | None = None  # for each row, a count that stands in for s

    def __init__(self, granulation: Granulation) -> None:
        self.granulation, self.n_rows = granulation, granulation.n_rows
        self.term = self.make_term()
        self.empty = granulation.start(self.term)

    @abstractmethod
    def make_term(self) -> Term:
        """Return what one row adds to the loss."""

    def row_losses(self, state: Granules) -> Array:
        """Return what each open row adds to the loss."""
        return self._checked(state).terms(self.term, self.reference)

    def loss(self, state: Granules) -> int:
        """Return the sum over the rows."""
        return int(self.row_losses(state).sum())

    def losses(self, state: Granules, candidates: Sequence[int] | Array) -> Array:
        """Return the loss with each candidate column added."""
        return self._checked(state).totals(candidates, self.term)

    def is_at_hand(self, state: Granules) -> bool:
        return not state.is_deferred

    def is_monotone_within(self, limit: float) -> bool:
        """Tell so, too, of a loss of 0 where pure granules alone give it."""
        is_flawless = self.empty.drops_pure and 0 <= limit <= self.slack
        return self.monotone or (is_flawless and self.is_zero_only_when_pure)

    def estimates_along(self, columns: Sequence[int], rows: Array) -> list[float]:
        """Estimate the loss of each prefix from the exact granules of some rows."""
        state, losses = self.granulation.start_sampled(self.term, rows), []
        for added in ([], *([column] for column in columns)):
            state = state.add(added)
            losses.append(self.loss(state) * self.n_rows / len(rows))
        return losses

    def mean(self, loss: float) -> float:
        """Return a loss as the mean of the rows' terms."""
        return loss / (self.term.unit * self.n_rows)

    def _checked(self, state: Granules) -> Granules:
        if state.drops_pure and not self.empty.drops_pure:
            raise ValueError(f"The {self.name} needs states grown from its own empty.")
        return state


class DifferenceMeasure(Measure):
    """The sum of ``from_size(g) - from_same(s)``: all that a new measure has to say.

    Both are given an array of counts, and may return integers or floats.
    """

    @abstractmethod
    def from_size(self, size: Array) -> Array:
        """Return what a row adds for each size of its granule."""

    def from_same(self, same: Array) -> Array:
        """Return what is taken off for each count of its own class."""
        return self.from_size(same)

    def make_term(self) -> Term:
        """Tabulate both parts, relative to a row that is alone."""
        counts = np.maximum(np.arange(self.n_rows + 1), 1)  # entry 0 counts for nothing
        tables, unit = np.array([self.from_size(counts), self.from_same(counts)]), 1
        self._when_alone = float(tables[0, 1] - tables[1, 1]) * self.n_rows
        tables = tables - tables[:, 1:2]
        if tables.dtype.kind == "f":
            unit = fixed_point_unit(self.n_rows, 2 * np.abs(tables).max())
            tables, self.slack = np.rint(tables * unit), 2 * self.n_rows
        size_table, same_table = tables.astype(np.int64)
        offsets = np.zeros_like(self.granulation.class_sizes)
        return Term(int(Form.TABLES), unit, size_table, same_table, offsets)

    def value(self, loss: float) -> float:
        """Return the sum over the rows."""
        return loss / self.term.unit + self._when_alone
