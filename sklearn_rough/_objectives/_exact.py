"""Objectives that are sums over rows of a function of the counts g and s.

Their losses are integers in fixed point, so they do not depend on the order of a sum.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from .._granules import CountsManySets, Form, GranuleCounts, Granules, Term
from .._typing import Array
from ._base import Objective


def fixed_point_unit(n_rows: int, largest_term: float = 1) -> int:
    """Return the integer that stands for 1: the largest safe power of two.

    The sum of the rows' terms must fit int64. Each term must also stay below 2**51,
    where a float64 still rounds to the nearest integer.
    """
    bits = min(62 - n_rows.bit_length(), 51)
    return 1 << max(bits - math.ceil(math.log2(max(largest_term, 1))), 0)


class Measure(Objective):
    """The sum of a `Term` over the rows. The term decides which rows are counted."""

    empty: Granules
    is_zero_only_when_pure = False  # whether a loss of 0 means all granules are pure
    reference: Array | None = None  # each row's count, if the term's `Form` needs one

    def __init__(self, granulation: GranuleCounts) -> None:
        self.granulation = granulation
        self.n_rows = granulation.n_rows
        self.term = self.make_term()
        self.empty = granulation.start(self.term)

    @abstractmethod
    def make_term(self) -> Term:
        """Return what one row adds to the loss."""

    def row_losses(self, state: Granules) -> Array:
        """Return what each open row adds to the loss."""
        return self._checked(state).terms(self.term, self.reference)

    def loss(self, state: Granules) -> int:
        return int(self.row_losses(state).sum())

    def losses(self, state: Granules, candidates: Sequence[int] | Array) -> Array:
        return self._checked(state).totals(candidates, self.term)

    def is_at_hand(self, state: Granules) -> bool:
        return not state.is_deferred

    def counts_many_sets(self, state: Granules) -> bool:
        return state.counts_many_sets

    def losses_along(self, state: CountsManySets, columns: Sequence[int]) -> Array:
        return state.totals_along(columns, self.term, self.reference)

    def losses_without_each(
        self, state: CountsManySets, columns: Sequence[int]
    ) -> Array:
        return state.totals_without_each(columns, self.term, self.reference)

    def is_monotone_within(self, limit: float) -> bool:
        """Tell whether a loss within `limit` stays so when columns are added.

        That also holds for a limit of 0 if only pure granules reach it: they stay pure.
        """
        needs_zero = self.empty.drops_pure and 0 <= limit <= self.slack
        return self.monotone or (needs_zero and self.is_zero_only_when_pure)

    def _checked(self, state: Granules) -> Granules:
        if state.drops_pure and not self.empty.drops_pure:
            raise ValueError(f"The {self.name} needs states grown from its own empty.")
        return state


class DifferenceMeasure(Measure):
    """The sum of ``from_size(g) - from_same(s)`` over the rows.

    A new measure defines just these two methods. Both are given an array of counts,
    and may return integers or floats.
    """

    @abstractmethod
    def from_size(self, size: Array) -> Array:
        """Return what a row adds for each size of its granule."""

    def from_same(self, same: Array) -> Array:
        """Return what is subtracted for each s; by default, the same function."""
        return self.from_size(same)

    def make_term(self) -> Term:
        """Tabulate both functions, shifted so that a row that is alone adds 0."""
        counts = np.maximum(np.arange(self.n_rows + 1), 1)  # no row has a count of 0
        tables = np.array([self.from_size(counts), self.from_same(counts)])
        self._shift = float(tables[0, 1] - tables[1, 1]) * self.n_rows
        tables = tables - tables[:, 1:2]
        unit = 1
        if tables.dtype.kind == "f":
            unit = fixed_point_unit(self.n_rows, 2 * np.abs(tables).max())
            tables = np.rint(tables * unit)
            self.slack = 2 * self.n_rows  # each of two losses is off by up to 1 per row
        size_table, same_table = tables.astype(np.int64)
        offsets = np.zeros_like(self.granulation.class_sizes)
        return Term(int(Form.TABLES), unit, size_table, same_table, offsets)

    def value(self, loss: float) -> float:
        """Return the sum over the rows."""
        return loss / self.term.unit + self._shift
