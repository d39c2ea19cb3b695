"""Ways to look at rows in their order, given that the user has put them in groups.

A view takes some signals, of shape (n_signals, n_rows), and each row's group. It
returns the signals and the groups of the rows that it shows.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..._typing import Array

View: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]

# In a smaller group, rows that follow each other are hardly more alike than any others.
MIN_GROUP_ROWS = 5


def across_groups(signals: Array, groups: Array) -> tuple[Array, Array]:
    """Merge the adjacent rows of each group into their mean."""
    starts, sizes = _runs(groups)
    sums = np.add.reduceat(signals, starts, axis=1, dtype=float)
    return sums / sizes, groups[starts]


def within_groups(signals: Array, groups: Array) -> tuple[Array, Array]:
    """Keep the rows that lie in a long enough run of their own group."""
    _starts, sizes = _runs(groups)
    is_kept = (sizes >= MIN_GROUP_ROWS).repeat(sizes)
    return signals[:, is_kept], groups[is_kept]


def seen(
    view: View, signals: Array, groups: Array | None
) -> tuple[Array, Array | None]:
    """Apply a view. Rows without groups are shown as they are."""
    return (signals, None) if groups is None else view(signals, groups)


def without_group_means(signals: Array, groups: Array) -> Array:
    """Take each group's mean off its rows, unless it has too few."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    means = np.array([np.bincount(group_of, x) for x in signals]) / sizes
    return signals - (means * (sizes >= MIN_GROUP_ROWS))[:, group_of]


def _runs(groups: Array) -> tuple[Array, Array]:
    """Return the start and the length of each run of rows from one group."""
    bounds = np.flatnonzero(np.diff(groups, prepend=-1, append=-1))
    return bounds[:-1], np.diff(bounds)
