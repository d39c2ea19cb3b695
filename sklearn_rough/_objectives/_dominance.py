"""Approximations of ordered classes by dominance, and their quality.

A *union* is all the classes from one upwards, or downwards. A downward union is an
upward one in the table with all its orders reversed, so only those are dealt with here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._granules import IMPURE_TERM, Granulation
from .._relations import Relation
from .._threads import Threads
from .._typing import Array
from ._base import Objective
from ._precision import ALLOWANCE


def lower_approximation(
    cones: Relation, is_member: Array, max_error: float, threads: Threads
) -> Array:
    """Return a mask of the rows of an upward union whose cones hold few other rows.

    They may hold the share `max_error` of all the rows outside the union.
    """
    granulation = Granulation(cones, is_member, threads, is_ordinal=True)
    columns = range(cones.n_columns)
    if not max_error:
        return is_member & ~granulation.in_conflict(columns)
    rows, size, same = granulation.start(IMPURE_TERM).add(columns).counts
    is_in_lower = is_member.copy()
    is_in_lower[rows] = size - same <= max_error * (~is_member).sum() + ALLOWANCE
    return is_in_lower


@dataclass(frozen=True, eq=False)
class _Columns:
    columns: tuple[int, ...] = ()

    def add(self, columns: Sequence[int]) -> "_Columns":
        return _Columns((*self.columns, *columns))


class Quality(Objective):
    """The share of the rows that are in the boundary of no union.

    The granulation must be ordinal. A `max_error` above 0 also needs the cones of the
    `reversed_cones`, in which worse rows are related to each row.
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
        self.empty = _Columns()

    def loss(self, state: _Columns) -> int:
        """Return the number of rows in some boundary."""
        if self.max_error:
            in_boundary = self._in_boundary_despite_errors(state.columns)
        else:  # then a row is in one just if it contradicts another row
            in_boundary = self.granulation.in_conflict(state.columns)
        counted = self.granulation.counted_rows
        return int((in_boundary if counted is None else in_boundary[counted]).sum())

    def _in_boundary_despite_errors(self, columns: tuple[int, ...]) -> Array:
        assert self.reversed_cones is not None
        ranks, threads = self.granulation.labels, self.granulation.threads
        upward = self.granulation.relation.select(columns)
        downward = self.reversed_cones.select(columns)
        in_boundary = np.zeros(len(ranks), bool)
        for rank in np.unique(ranks)[1:]:
            above = lower_approximation(upward, ranks >= rank, self.max_error, threads)
            below = lower_approximation(downward, ranks < rank, self.max_error, threads)
            in_boundary |= ~(above | below)
        return in_boundary

    def value(self, loss: float) -> float:
        """Return the dependency, from 0 to 1."""
        return (self.granulation.n_rows - loss) / self.granulation.n_rows
