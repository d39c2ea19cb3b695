"""Cut numeric columns at their quantiles, for the evidence and the rule learners."""

from typing import NamedTuple

import numpy as np

from .._jit import kernel
from .._table import Cells
from .._typing import Array
from ._special import MIN_SHARE, find_special

# The evidence describes a column by this many quantiles, and cuts it at every other
# one. Finer bins stopped changing any selection on the benchmark's tables.
N_QUANTILES = 64
# For a shorter column, a summary saves less time than it takes to load its kernel.
MIN_SUMMARISED_ROWS = 20_000
# A column with up to this many distinct numbers keeps them all, since they may name
# units, as the latitudes of shops do. On Dask, a sample of this size narrows the
# quantiles of any other column down to about 1% of its values.
MAX_EXACT_NUMBERS = 2**14
_SEARCHED_AT_ONCE = 1024  # values and codes that stay in the L1 cache
# Sums of weights and differences of values are trusted to this relative precision.
_ROUNDING = 1e-9


class NumericBins(NamedTuple):
    """The bins of some columns, end to end. Each column's bin 0 is for its gaps."""

    bin_of: Array  # (n_levels,) uint16: each level's bin within its column
    starts: Array  # (n_columns + 1,) int64: where each column's bins begin
    weights: Array  # (n_bins,) float64
    values: Array  # (n_bins,) float64: a typical value of each bin
    is_special: Array  # (n_bins,) bool: whether it is one special value


def cut_at_quantiles(
    levels: Array,
    weights: Array,
    is_special: Array,
    starts: Array | None = None,
    *,
    width: float = np.nan,
    n_quantiles: int = N_QUANTILES,
) -> NumericBins:
    """Bin the sorted, weighted levels of one column, or of several end to end.

    A bin holds two quantiles or, if a `width` is given, those within that of its first.
    A special level has a bin to itself. With several columns, `starts` says where
    the levels of each begin.
    """
    starts = np.array([0, len(levels)]) if starts is None else starts
    room = np.minimum(np.diff(starts) + 1, 2 * n_quantiles + 2).sum()
    room += 2 * np.count_nonzero(is_special)
    bins = NumericBins(
        bin_of=np.zeros(len(levels), np.uint16),
        starts=np.zeros(len(starts), np.int64),
        weights=np.zeros(room),
        values=np.zeros(room),
        is_special=np.zeros(room, bool),
    )
    _cut(levels, weights, is_special, starts, float(width), n_quantiles, bins)
    n_bins = bins.starts[-1]
    return bins._replace(
        weights=bins.weights[:n_bins],
        values=bins.values[:n_bins],
        is_special=bins.is_special[:n_bins],
    )


@kernel
def _cut(
    levels: Array,  # (n_levels,) float64: each column's distinct values, rising
    weights: Array,  # (n_levels,) float64
    is_special: Array,  # (n_levels,) bool
    starts: Array,  # (n_columns + 1,) int64: where each column's levels begin
    width: float,  # of a bin, or NaN
    n_quantiles: int,
    bins: NumericBins,  # zeros, output
) -> None:
    """Walk up each column, and end a bin at every other quantile, or after a width.

    A level that holds more than two quantiles has a bin to itself. A bin's value is the
    mean of its quantiles, so outliers beyond the outer quantiles have no say.
    """
    for j in range(len(starts) - 1):
        total = 0.0
        for i in range(starts[j], starts[j + 1]):
            total += weights[i]
        current = bins.starts[j]  # the bin that is being filled
        is_open = False  # whether it takes further levels
        n_inside = 0  # the quantiles in it
        lowest = 0.0  # the first of those
        latest = 0.0  # the last quantile so far
        n_passed = 0  # the quantiles so far
        cumulative = 0.0
        for i in range(starts[j], starts[j + 1]):
            cumulative += weights[i]
            n_reached = int(cumulative / total * n_quantiles + _ROUNDING)
            n_reached = min(n_reached, n_quantiles - 1)
            n_held = n_reached - n_passed  # the quantiles that are this level
            if n_held and n_passed == 0:
                for k in range(bins.starts[j] + 1, current + 1):
                    bins.values[k] = levels[i]
            if np.isnan(width):
                starts_bin = n_held > 2
                ends_bin = n_reached // 2 > n_passed // 2
            else:
                is_too_far = levels[i] - lowest > width * (1 + _ROUNDING)
                starts_bin = n_held > 0 and n_inside > 0 and is_too_far
                ends_bin = n_held > 0 and width == 0
            if starts_bin or is_special[i] or not is_open:
                current += 1
                n_inside = 0
                bins.values[current] = latest
            if n_held:
                latest = levels[i]
                lowest = lowest if n_inside else latest
                n_inside += n_held
                share = n_held / n_inside
                mean = bins.values[current]
                bins.values[current] = (1 - share) * mean + share * latest
            bins.bin_of[i] = current - bins.starts[j]
            bins.weights[current] += weights[i]
            bins.is_special[current] = is_special[i]
            is_open = not (ends_bin or is_special[i])
            n_passed = n_reached
        bins.starts[j + 1] = current + 1


def quantile_ranks(n_rows: int) -> Array:
    """Return the places, from 0, of the evidence's quantiles among sorted rows."""
    return (n_rows * np.arange(1, N_QUANTILES) - 1) // N_QUANTILES


def summarise(values: Array) -> Cells | None:
    """Factorize a long column only as finely as the evidence's usual bins need.

    Each quantile and each special value becomes a level, and so does each interval
    between two of them. Their bins are just those of the whole column. A column of few
    values keeps them all. One with gaps or of whole numbers gives None, since the rules
    for reading those need all its values.
    """
    if len(values) < MIN_SUMMARISED_ROWS:
        return None
    ranked = np.sort(values)
    quantiles = np.unique(ranked[quantile_ranks(len(values))])
    if not np.isfinite(ranked[[0, -1]]).all() or not (quantiles % 1).any():
        return None
    special = _special_values(ranked)
    is_new = np.append(True, ranked[1:] != ranked[:-1])
    keeps_all = np.count_nonzero(is_new) <= MAX_EXACT_NUMBERS
    marks = ranked[is_new] if keeps_all else np.union1d(quantiles, special)
    padded = np.full(1 << len(marks).bit_length(), np.inf)
    padded[: len(marks)] = marks
    codes = np.empty(len(values), np.uint32)
    _place_among(values, padded, codes)
    # The level of an interval is its lowest value.
    bounds = [ranked.searchsorted(marks, side=side) for side in ("left", "right")]
    firsts = np.append(0, np.column_stack(bounds))
    levels = ranked[np.minimum(firsts, len(ranked) - 1)]
    cells = Cells(levels, codes, special=special)
    return cells.keep(np.diff(firsts, append=len(ranked)) > 0)


def _special_values(ranked: Array) -> Array:
    """Return the special values of a sorted column."""
    spaced = ranked[:: int(len(ranked) * MIN_SHARE / 2)]
    if np.diff(spaced).all():  # a value that many rows share would be met twice
        return ranked[:0].copy()
    firsts = np.flatnonzero(np.diff(ranked, prepend=-np.inf))
    levels = ranked[firsts]
    return levels[find_special(levels, np.diff(firsts, append=len(ranked)))]


@kernel
def _place_among(
    values: Array,  # (n_rows,) float64
    marks: Array,  # float64, rising, and padded with infinity to a power of two
    codes: Array,  # (n_rows,) uint32, output
) -> None:
    """Give intervals the odd codes and marks the even ones, by a binary search.

    Each step of a search waits for the one before, so a batch of values takes its steps
    together. Until the end, a value's code is the number of marks known to be below it.
    """
    for start in range(0, len(values), _SEARCHED_AT_ONCE):
        batch = values[start : start + _SEARCHED_AT_ONCE]
        n_below = codes[start : start + _SEARCHED_AT_ONCE]
        n_below[:] = 0
        step = np.uint32(len(marks) // 2)
        while step:  # a product in place of a branch, which could not be predicted
            for i in range(len(batch)):
                n_below[i] += step * (
                    marks[np.uint32(n_below[i] + step - 1)] < batch[i]
                )
            step //= np.uint32(2)
        for i in range(len(batch)):
            n_below[i] = 2 * n_below[i] + (marks[n_below[i]] == batch[i]) + 1
