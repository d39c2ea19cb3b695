"""Whether several series are interleaved, as when all shops are listed for each day.

A row is then more like an earlier one of its own series than like the row before it.
So a column's steps from row to row shrink once each series is gathered. In independent
rows they stay the same, and in a sorted table or a single series they grow.

Signals have the shape (n_signals, n_rows). The *merit* of a way to gather rows is the
share by which it shrinks their steps, added over the signals.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..._jit import kernel
from ..._typing import Array
from ._kernels import Design
from ._rows import Rows

# The squared steps must shrink by this share, which is an autocorrelation of as much,
# and by this many of their standard errors.
MIN_SHRINKAGE = 0.2
MIN_STANDARD_ERRORS = 5
# With fewer steps that skip a row than this share, the series are gathered already. Two
# units whose rows arrive at random have twice as many.
MIN_SKIPPING_SHARE = 1 / 4
# In a sorted table, one signal may be a mere function of the key and another column. So
# a column passes for the unit only with more merit than one signal can give.
MIN_MERIT_OF_A_COLUMN = 1

# These only bound the work: the rows that are looked at, the cells of the signals, and
# the columns that are tried as the unit.
MAX_INTERLEAVED_ROWS = 2**15
MAX_SIGNAL_CELLS = 2**18
MAX_TRIED_COLUMNS = 50


class Interleaving(NamedTuple):
    """The series: the values of a column for the unit, or else every so-manyth row."""

    unit_column: int | None = None
    stride: int = 1

    def series_of(self, places: Array, codes_of: Callable[[Array], Array]) -> Array:
        """Return the series of the rows at some places, given their columns' codes."""
        if self.unit_column is None:
            return places % self.stride
        return codes_of(np.array([self.unit_column]))[0]


def signals_of(rows: Rows, positions: Design) -> Array:
    """Return the target and the positions of some columns, as many as may be tried."""
    blocks = [np.vstack([x.targets, x.features(positions)]) for x in rows.blocks]
    signals = np.hstack(blocks)
    return signals[: MAX_SIGNAL_CELLS // signals.shape[1]]


def possible_units(n_values: Array, is_categorical: Array, n_rows: int) -> Array:
    """Return the columns that may name a unit, whose values can recur in some rows.

    If there are many, categories and then columns with more values are preferred.
    """
    columns = np.flatnonzero((n_values >= 2) & (2 * n_values <= n_rows))
    is_many_categories = is_categorical[columns] & (n_values[columns] > 2)
    order = np.lexsort((-n_values[columns], ~is_many_categories))
    return columns[order[:MAX_TRIED_COLUMNS]]


def find_interleaving(
    signals: Array, units: Array, codes_of: Callable[[Array], Array]
) -> Interleaving | None:
    """Return how the series in some rows are told apart, if there are several.

    `units` are the columns to try. `codes_of` gives their exact codes in these rows.
    """
    stride, stride_merit = _best_stride(signals)
    if len(units):
        merits = _merits_of_units(signals, codes_of(units))
        # A stride also has merit from whatever is constant in a unit. But one missing
        # row puts it out of step, so a column need only be half as good.
        if merits.max() > max(stride_merit / 2, MIN_MERIT_OF_A_COLUMN):
            return Interleaving(unit_column=int(units[merits.argmax()]))
    return Interleaving(stride=stride) if stride > 1 else None


def gathering_helps(signals: Array, groups: Array) -> bool:
    """Tell whether some signal is smoother within groups than from row to row."""
    return bool(_merits_of_units(signals, groups[None]).any())


def _best_stride(signals: Array) -> tuple[int, float]:
    """Return how many series take turns in a fixed order, and the merit of that."""
    n_rows = signals.shape[1]
    lags = np.arange(1, n_rows // 2 + 1)
    steps = np.square(np.diff(signals), dtype=float)
    merits = _merits(
        gathered=_squared_steps(signals, lags).T,
        others=_mean_in_pairs(steps, lags - 1).T,
        n_steps=_n_telling_steps(steps.sum(axis=1), np.square(steps).sum(axis=1)),
        coverage=1 - lags / n_rows,
    )
    # The steps shrink at the multiples of the right lag too, so the first peak is it.
    is_high = merits >= merits.max() / 2
    is_peak = merits >= np.append(merits[1:], 0)
    best = np.argmax(is_high & is_peak)
    return int(lags[best]), float(merits[best])


def _squared_steps(signals: Array, lags: Array) -> Array:
    """Return the mean squared step between rows that are each lag apart."""
    n_rows = signals.shape[1]
    length = fft.next_fast_len(n_rows + int(lags[-1]), real=True)
    powers = np.square(np.abs(fft.rfft(signals, length)))
    products = fft.irfft(powers, length)[:, lags]
    return 2 * (_mean_in_pairs(np.square(signals), lags) - products / (n_rows - lags))


def _mean_in_pairs(values: Array, lags: Array) -> Array:
    """Average values over both ends of all pairs of places that are each lag apart.

    The first and last places are in fewer pairs. That matters in a sorted table, where
    they may vary the most.
    """
    n_pairs = values.shape[1] - lags
    running = np.pad(values.cumsum(axis=1, dtype=float), ((0, 0), (1, 0)))
    of_earlier = running[:, n_pairs]
    of_later = running[:, -1:] - running[:, lags]
    return (of_earlier + of_later) / (2 * n_pairs)


def _merits_of_units(signals: Array, codes: Array) -> Array:
    """Return the merit of gathering the rows by each of some codes, (n_ways, n_rows).

    Steps also shrink in any category that is related to a signal. So those within units
    must be smaller than the steps from row to row in what the units' means leave. In a
    table sorted by price, they shrink for price times size if the rows are gathered by
    size. So they must also be smaller than the steps between neighbouring codes.
    """
    n_signals, n_rows = signals.shape
    by_row = np.array(signals.T, np.float32, order="C")
    sums = np.zeros((len(codes), 4, n_signals), np.float32)
    counts = np.zeros((len(codes), 3))
    for way, units in enumerate(np.array(codes, np.uint32, order="C")):
        sizes = np.bincount(units)
        means = np.zeros((len(sizes), n_signals), np.float32)
        last_rows = np.full(len(sizes), -1)
        counts[way] = _sum_steps(by_row, units, sizes, means, last_rows, sums[way])

    within, between, row_to_row, fourth_powers = sums.transpose(1, 0, 2).astype(float)
    n_within, n_between, n_skipping = np.maximum(counts.T[..., None], 1)
    others = [
        np.square(np.diff(signals)).mean(axis=1),
        row_to_row / n_within,  # since each unit's mean has used up one row
        between / n_between,
    ]
    skipping_share = n_skipping[:, 0] / n_rows
    return _merits(
        gathered=within / n_within,
        others=reduce(np.minimum, others),
        n_steps=_n_telling_steps(row_to_row, fourth_powers),
        coverage=np.where(skipping_share >= MIN_SKIPPING_SHARE, skipping_share, 0),
    )


@kernel
def _sum_steps(
    signals: Array,  # (n_rows, n_signals) float32
    units: Array,  # (n_rows,) uint32
    sizes: Array,  # (n_units,) int64: the rows of each
    means: Array,  # (n_units, n_signals) float32: scratch, 0 at first
    last_rows: Array,  # (n_units,) int64: scratch, -1 at first
    sums: Array,  # (4, n_signals) float32: the result, 0 at first
) -> tuple[int, int, int]:
    """Add up three kinds of squared step to each row, and one of fourth powers.

    The steps lead from the last row of its own unit, from that of the unit whose code
    is one lower, and from the row before. The third kind leaves out the units' means,
    and has the fourth powers. It returns how many steps there are of the first kind, of
    the second, and of the first that skip a row.
    """
    n_rows, n_signals = signals.shape
    for i in range(n_rows):
        share = np.float32(1 / sizes[units[i]])
        for k in range(n_signals):
            means[units[i], k] += share * signals[i, k]

    n_within = n_between = n_skipping = 0
    last_rows[units[0]] = 0
    for i in range(1, n_rows):
        unit = np.int64(units[i])
        of_own_unit = last_rows[unit]
        of_lower_unit = last_rows[unit - 1] if unit else -1
        for kind, earlier in enumerate((of_own_unit, of_lower_unit)):
            if earlier >= 0:
                for k in range(n_signals):
                    step = signals[i, k] - signals[earlier, k]
                    sums[kind, k] += step * step
        for k in range(n_signals):
            step = signals[i, k] - signals[i - 1, k]
            step -= means[unit, k] - means[units[i - 1], k]
            square = step * step
            sums[2, k] += square
            sums[3, k] += square * square
        n_within += of_own_unit >= 0
        n_between += of_lower_unit >= 0
        n_skipping += 0 <= of_own_unit < i - 1
        last_rows[unit] = i
    return n_within, n_between, n_skipping


def _n_telling_steps(squares: Array, fourth_powers: Array) -> Array:
    """Return how many steps count, which are few in a signal that seldom changes."""
    return np.square(squares) / (fourth_powers + 1e-30)


def _merits(gathered: Array, others: Array, n_steps: Array, coverage: Array) -> Array:
    """Return each way's merit, from mean squared steps that are (n_ways, n_signals).

    The `gathered` ones are set against the `others`. `coverage` is the share of the
    rows to which a way gives a new step. A shrinkage that may be chance counts as none.
    """
    # What is left of a signal that is constant in its units is only rounding.
    shrinkage = (others - gathered) / (others + 1e-6)
    standard_errors = shrinkage * np.sqrt(n_steps * coverage[:, None])
    is_clear = (shrinkage >= MIN_SHRINKAGE) & (standard_errors >= MIN_STANDARD_ERRORS)
    return np.where(is_clear, shrinkage, 0).sum(axis=1) * coverage
