"""Find the special values of numeric columns, such as the code 9998 or -8.

Many rows share such a value, and it stands out from its neighbours. So it may mean
something else than they do, and it gets a bin and an effect of its own.
"""

import numpy as np

from .._jit import helper, kernel
from .._table import Column
from .._typing import Array
from ._floats import as_floats

# A rarer value seldom has the rows to show an effect of its own.
MIN_SHARE = 1 / 256
MIN_ROWS = 10
# The ranks of a column already set a more frequent value apart from its neighbours.
MAX_SHARE = 1 / 4
# Codes come in short runs, such as 95 to 99 for the reasons why an answer is missing.
MAX_RUN = 5
# A peak has this many times the rows of its neighbours, which in ten rows or more is
# seldom chance.
PEAK_RATIO = 4
# A run at an end is detached if it leaves out a step, as 7, 8 and 9 do after 1 to 5.
GAP_RATIO = 2 - 1e-6
MAX_DETACHED_SHARE = 1 / 2  # with more rows, it is the rest that is detached
# A step under this share of the range is common among measurements. Like `GAP_RATIO`,
# it is a hair short of a round number, so that the column's unit decides no tie.
WIDE_SHARE = 0.01 - 1e-8
MAX_SPECIAL = 6  # in one column; each is one more feature of the evidence's regression


def special_levels(column: Column, counts: Array) -> Array:
    """Return the mask of a column's special levels, given the rows at each."""
    if column.special is not None:
        # Copies of one row may have been counted when they were found.
        return np.isin(column.levels, column.special) & (counts >= MIN_ROWS)
    if counts.max(initial=0) < max(MIN_ROWS, MIN_SHARE * counts.sum()):
        return np.zeros(len(counts), bool)
    return find_special(as_floats(column.levels), counts)


def off_the_scale(levels: Array, is_special: Array) -> Array:
    """Return a mask of the special values that are codes, and no points of the scale.

    They lie among the outermost levels. Either two of them are neighbours, or the step
    to the nearest ordinary value is wide. A mere heap, as at 0, is neither.
    """
    is_outer = is_special.copy()
    is_outer[MAX_RUN:-MAX_RUN] = False
    halves = as_floats(levels) / 2  # so that no step overflows
    inner = halves[MAX_RUN - 1 : -MAX_RUN + 1]
    if not is_outer.any() or len(inner) < 2:
        return np.zeros(len(levels), bool)
    wide = max(GAP_RATIO * np.median(np.diff(inner)), np.ptp(inner) * WIDE_SHARE)
    is_wide = np.diff(halves) >= wide
    is_pair = is_outer[:-1] & is_outer[1:]
    # The step that matters is the one towards the middle of the column.
    is_low = np.arange(len(levels)) < MAX_RUN
    is_far = np.where(is_low, np.append(is_wide, False), np.append(False, is_wide))
    return is_outer & (is_far | np.append(is_pair, False) | np.append(False, is_pair))


def find_special(levels: Array, counts: Array, starts: Array | None = None) -> Array:
    """Return the mask of the special values among the sorted levels of some columns.

    With several columns, `starts` says where the levels of each begin.
    """
    starts = np.array([0, len(levels)]) if starts is None else starts
    is_special = np.zeros(len(levels), bool)
    _mark(levels, counts.astype(np.float64, copy=False), starts, is_special)
    found = np.flatnonzero(is_special)
    columns = starts.searchsorted(found, "right")
    by_frequency = found[np.lexsort((-counts[found], columns))]
    ranks = np.arange(len(found)) - columns.searchsorted(columns)
    is_special[by_frequency[ranks >= MAX_SPECIAL]] = False
    return is_special


@helper
def _total(counts: Array) -> float:
    total = 0.0
    for count in counts:
        total += count
    return total


@helper
def _is_peak(counts: Array, first: int, stop: int, least: float) -> bool:
    """Tell whether a run of levels with `least` rows or more towers over both sides."""
    before = counts[first - 1] if first else 0.0
    after = counts[stop] if stop < len(counts) else 0.0
    for i in range(first, stop):
        if counts[i] < max(least, PEAK_RATIO * before, PEAK_RATIO * after):
            return False
    return True


@helper
def _is_wide_step(levels: Array, at: int, first: int, stop: int) -> bool:
    """Tell whether the step up to level `at` is wide, against the others in a range."""
    gap = levels[at] - levels[at - 1]
    for i in range(first + 1, stop):
        if i != at and gap < GAP_RATIO * (levels[i] - levels[i - 1]):
            return False
    return True


@helper
def _stands_out(
    levels: Array, counts: Array, i: int, least: float, total: float
) -> bool:
    """Tell whether some short run around level i is a peak, or a detached end."""
    n = len(levels)
    for first in range(max(i - MAX_RUN + 1, 0), i + 1):
        for stop in range(i + 1, min(first + MAX_RUN, n) + 1):
            share = _total(counts[first:stop]) / total
            if share > MAX_DETACHED_SHARE:
                break
            if share <= MAX_SHARE and _is_peak(counts, first, stop, least):
                return True
            # The step to the rest is compared with the run's own, and with one more.
            if (
                first == 0
                and stop + 2 <= n
                and _is_wide_step(levels, stop, 0, stop + 2)
            ):
                return True
            if stop == n and first >= 2 and _is_wide_step(levels, first, first - 2, n):
                return True
    return False


@kernel
def _mark(
    all_levels: Array,  # (n_levels,) float64: each column's distinct values, rising
    all_counts: Array,  # (n_levels,) float64
    starts: Array,  # (n_columns + 1,) int64: where each column's levels begin
    is_special: Array,  # (n_levels,) bool, all false; output
) -> None:
    """Mark each value that enough rows share, if it stands out."""
    for j in range(len(starts) - 1):
        levels = all_levels[starts[j] : starts[j + 1]]
        counts = all_counts[starts[j] : starts[j + 1]]
        total = _total(counts)
        least = max(MIN_ROWS, MIN_SHARE * total)
        for i in range(len(levels)):
            if least <= counts[i] <= MAX_SHARE * total:
                is_special[starts[j] + i] = _stands_out(levels, counts, i, least, total)
