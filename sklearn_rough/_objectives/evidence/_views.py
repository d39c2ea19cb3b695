"""Ways to look at rows in their order, given that the user has put them in groups.

Signals have the shape (n_signals, n_rows). Without groups, nothing here changes them.
"""

from typing import NamedTuple

import numpy as np

from ..._typing import Array

# In a smaller group, rows that follow each other are hardly more alike than any others.
MIN_GROUP_ROWS = 5


class View(NamedTuple):
    """One of the two ways: from group to group, or within each."""

    is_within: bool

    def of(self, signals: Array, groups: Array | None) -> tuple[Array, Array | None]:
        """Return the signals and the groups of the rows that are seen.

        Across groups, the adjacent rows of each are merged into their mean. Within
        groups, the rows are kept that lie in a long enough run of their own group.
        """
        if groups is None:
            return signals, None
        starts, sizes = _runs(groups)
        if self.is_within:
            is_kept = (sizes >= MIN_GROUP_ROWS).repeat(sizes)
            return signals[:, is_kept], groups[is_kept]
        sums = np.add.reduceat(signals, starts, axis=1, dtype=float)
        return sums / sizes, groups[starts]

    def restarts(self, groups: Array | None) -> Array:
        """Return the steps between seen rows that lead from one series to the next."""
        if groups is None or not self.is_within:
            return np.empty(0, np.intp)
        return np.flatnonzero(np.diff(groups))


ACROSS_GROUPS = View(is_within=False)
WITHIN_GROUPS = View(is_within=True)


def views_of(groups: Array | None) -> list[View]:
    """Return the views that there are of some rows."""
    return [ACROSS_GROUPS] if groups is None else [ACROSS_GROUPS, WITHIN_GROUPS]


def without_group_means(
    signals: Array, groups: Array | None, min_rows: int = MIN_GROUP_ROWS
) -> Array:
    """Take each group's mean off its rows, unless it has too few."""
    if groups is None:
        return signals
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    means = np.array([np.bincount(group_of, x) for x in signals]) / sizes
    return signals - (means * (sizes >= min_rows))[:, group_of]


def _runs(groups: Array) -> tuple[Array, Array]:
    """Return the start and the length of each run of rows from one group."""
    bounds = np.flatnonzero(np.diff(groups, prepend=-1, append=-1))
    return bounds[:-1], np.diff(bounds)
