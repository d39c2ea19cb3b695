"""Approximations of ordered classes by dominance, and their quality.

A *union* is all the classes from one upwards, or downwards. A downward union is an
upward one in the table with all its orders reversed, so only those are dealt with here.
"""

import numpy as np

from .._granules import IMPURE_TERM, Granulation
from .._relations import Relation
from .._threads import Threads
from .._typing import Array
from ._base import ColumnsOnly, Objective
from ._precision import ALLOWANCE


def lower_approximation(
    cones: Relation, is_member: Array, most_outside: float, threads: Threads
) -> Array:
    """Return a mask of the rows of an upward union whose cones hold few other rows.

    They may hold `most_outside` rows from outside the union.
    """
    granulation = Granulation(cones, is_member, threads, is_ordinal=True)
    columns = range(cones.n_columns)
    if most_outside + ALLOWANCE < 1:
        return is_member & ~granulation.in_conflict(columns)
    rows, size, same = granulation.start(IMPURE_TERM).add(columns).counts
    is_in_lower = is_member.copy()
    is_in_lower[rows] = size - same <= most_outside + ALLOWANCE
    return is_in_lower


class Quality(Objective):
    """The share of the rows that are in the boundary of no union.

    The granulation must be ordinal. A `max_error` above 0 also needs the
    `reversed_cones`, which hold the rows that are at most as good as each row.
    """

    name = "dependency"
    monotone = True

    def __init__(
        self,
        granulation: Granulation,
        max_error: float = 0,
        reversed_cones: Relation | None = None,
    ) -> None:
        self.granulation = granulation
        self.max_error = max_error
        self.reversed_cones = reversed_cones
        self.empty = ColumnsOnly()

    def loss(self, state: ColumnsOnly) -> int:
        """Return the number of rows in some boundary."""
        # Without errors, a row is in one just if it contradicts another row.
        in_boundary = self.granulation.in_conflict(state.columns)
        if self.max_error and in_boundary.any():
            rows = np.flatnonzero(in_boundary)
            in_boundary[rows] = self._in_boundary_despite_errors(state.columns, rows)
        counted = self.granulation.counted_rows
        return int((in_boundary if counted is None else in_boundary[counted]).sum())

    def _in_boundary_despite_errors(
        self, columns: tuple[int, ...], rows: Array
    ) -> Array:
        """Judge the `rows` that contradict any. No other row is an error in a cone."""
        assert self.reversed_cones is not None
        all_ranks, threads = self.granulation.labels, self.granulation.threads
        upward = self.granulation.relation.select(columns, rows)
        downward = self.reversed_cones.select(columns, rows)
        in_boundary = np.zeros(len(rows), bool)
        for rank in np.unique(all_ranks)[1:]:
            is_high = all_ranks >= rank
            most_low = self.max_error * np.count_nonzero(~is_high)
            most_high = self.max_error * np.count_nonzero(is_high)
            surely_high = lower_approximation(upward, is_high[rows], most_low, threads)
            surely_low = lower_approximation(
                downward, ~is_high[rows], most_high, threads
            )
            in_boundary |= ~(surely_high | surely_low)
        return in_boundary

    def value(self, loss: float) -> float:
        """Return the dependency, from 0 to 1."""
        return (self.granulation.n_rows - loss) / self.granulation.n_rows
