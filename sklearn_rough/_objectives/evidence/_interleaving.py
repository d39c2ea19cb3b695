"""Whether several series are interleaved, as when all shops are listed for each day.

A row is then more like an earlier one of its own series than like the row before it.
So a column's steps from row to row shrink once each series is gathered. In independent
rows they stay the same, and in a sorted table or a single series they grow.

Signals have the shape (n_signals, n_rows). The *merit* of a way to gather rows is the
share by which it shrinks their steps, added over the signals.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.sparse import csc_array

from ..._jit import kernel
from ..._typing import Array
from ._kernels import Design
from ._rows import BLOCK_ROWS, Rows
from ._units import MIN_RETURNING_SHARE, take_turns

# The squared steps must shrink by this share, which is an autocorrelation of as much,
# and by this many of their standard errors.
MIN_SHRINKAGE = 0.2
MIN_STANDARD_ERRORS = 5
# In a sorted table, one signal may be a mere function of the key and another column. So
# a column whose values come at random needs more merit than one signal can give.
MIN_MERIT_OF_A_COLUMN = 1

# These bound the work: the rows that are looked at, and the cells of the signals. So a
# long table has eight signals. Those of the columns that a search has chosen come
# first, since series that fooled it are there.
MAX_INTERLEAVED_ROWS = 2**15
MAX_SIGNAL_CELLS = 2**18
MAX_TRIED_COLUMNS = 50  # as the unit, besides those whose values take turns
# Some whole series show how dependent the rows are as well as all of them do. So only
# this many cells are gathered, which a cluster can send to its client.
MAX_GATHERED_CELLS = 2**23


class Interleaving(NamedTuple):
    """The series: the values of a column for the unit, or else every so-manyth row."""

    unit_column: int | None = None
    stride: int = 1

    def series_of(self, places: Array, codes_of: Callable[[Array], Array]) -> Array:
        """Return the series of the rows at some places, given their columns' codes."""
        if self.unit_column is None:
            return places % self.stride
        return codes_of(np.array([self.unit_column]))[0]


def most_gathered_rows(n_columns: int) -> int:
    """Return how many rows of interleaved series are gathered."""
    return max(MAX_GATHERED_CELLS // n_columns, BLOCK_ROWS)


def n_first_rows(n_columns: int) -> int:
    """Return in how many of a table's first rows series are looked for."""
    return min(MAX_INTERLEAVED_ROWS, most_gathered_rows(n_columns))


def find_many_units(
    columns: Sequence[int], samples: Iterable[tuple[Rows, Array]], positions: Design
) -> Interleaving | None:
    """Find units that are too many to recur in the first rows, among some columns.

    For each column, `samples` has the rows of some of its values, and their codes. Ask
    this before `find_interleaving`, which might take the shops' towns for the units.
    """
    for column, (rows, codes) in zip(columns, samples, strict=True):
        if _merits_of_units(_signals_in(rows, positions), codes[None], least=0).any():
            return Interleaving(unit_column=column)
    return None


def find_interleaving(
    rows: Rows, positions: Design, units: Array, codes_of: Callable[[Array], Array]
) -> Interleaving | None:
    """Return how several series in a table's first rows are told apart, if they are.

    `units` are the columns to try. `codes_of` gives their exact codes in these rows.
    """
    return _best_interleaving(_signals_in(rows, positions), units, codes_of)


def gathering_helps(rows: Rows, positions: Design, groups: Array) -> bool:
    """Tell whether some signal is a series within groups that are interleaved."""
    steps = _Steps.of(_signals_in(rows, positions))
    return steps.merit_beside_means(groups.astype(np.uint32), least=0) > 0


def _signals_in(rows: Rows, positions: Design) -> Array:
    """Return the target, and the positions of as many columns as are looked at."""
    values = np.hstack(
        [np.vstack([x.targets, x.features(positions)]) for x in rows.blocks]
    )
    return values[: MAX_SIGNAL_CELLS // values.shape[1]]


def _best_interleaving(
    signals: Array, units: Array, codes_of: Callable[[Array], Array]
) -> Interleaving | None:
    """Return the stride, or the column among `units`, that has the most merit."""
    stride, stride_merit = _best_stride(signals)
    if len(units):
        # A stride also has merit from whatever is constant in a unit. But one missing
        # row puts it out of step, so a column need only be half as good.
        least = stride_merit / 2
        merits = _merits_of_units(signals, codes_of(units), least)
        if merits.max() > least:
            return Interleaving(unit_column=int(units[merits.argmax()]))
    return Interleaving(stride=stride) if stride > 1 else None


def _best_stride(signals: Array) -> tuple[int, float]:
    """Return how many series take turns in a fixed order, and the merit of that."""
    n_rows = signals.shape[1]
    lags = np.arange(1, n_rows // 2 + 1)
    steps = np.square(np.diff(signals), dtype=float)
    merits = _merits(
        gathered=_squared_steps(signals, lags),
        others=_mean_in_pairs(steps, lags - 1),
        n_steps=_n_telling_steps(steps),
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


def _merits_of_units(signals: Array, codes: Array, least: float) -> Array:
    """Return the merit of gathering the rows by each of some codes, (n_ways, n_rows).

    A merit that cannot be above `least` is not worked out, and counts as none.
    """
    steps = _Steps.of(signals)
    least_at_random = max(least, MIN_MERIT_OF_A_COLUMN)
    merits = np.zeros(len(codes))
    for way, units in enumerate(np.array(codes, np.uint32, order="C")):
        if take_turns(units):
            merits[way] = steps.plain_merit(units)
        elif way < MAX_TRIED_COLUMNS:
            merits[way] = steps.merit_beside_means(units, least_at_random)
    return merits


class _Steps(NamedTuple):
    """Some signals, with their mean squared steps from row to row."""

    by_row: Array  # (n_rows, n_signals)
    from_row_to_row: Array  # (n_signals,)
    n_telling: Array  # (n_signals,): how many of the steps count

    @classmethod
    def of(cls, signals: Array) -> "_Steps":
        steps = np.square(np.diff(signals), dtype=float)
        by_row = np.array(signals.T, np.float32, order="C")
        return cls(by_row, steps.mean(axis=1), _n_telling_steps(steps))

    def plain_merit(self, units: Array) -> float:
        """Return the merit of gathering by values that are known to be units."""
        within, skipping_share = _steps_from_unit(self.by_row, units, offset=0)
        gathered, others = within[:, None], self.from_row_to_row[:, None]
        return _merits(gathered, others, self.n_telling, skipping_share).item()

    def merit_beside_means(self, units: Array, least: float) -> float:
        """Return the merit that mere categories would lack, if it is above `least`."""
        within, skipping_share = _steps_from_unit(self.by_row, units, offset=0)
        shrinkage = _shrinkage(within, self.from_row_to_row)
        most_merit = shrinkage[shrinkage >= MIN_SHRINKAGE].sum() * skipping_share
        if skipping_share < MIN_RETURNING_SHARE or most_merit <= least:
            return 0
        # Steps also shrink in any category that is related to a signal.
        beside_means, n_steps = _steps_beside_means(self.by_row, units)
        # In a table sorted by price, those of price times size shrink if the rows are
        # gathered by size. But then they are as small from the next lower size.
        from_lower_unit, _ = _steps_from_unit(self.by_row, units, offset=1)
        others = np.min([self.from_row_to_row, beside_means, from_lower_unit], axis=0)
        gathered, others = within[:, None], others[:, None]
        merit = _merits(gathered, others, n_steps, skipping_share).item()
        return merit if merit > least else 0


def _steps_from_unit(by_row: Array, units: Array, offset: int) -> tuple[Array, float]:
    """Return the mean squared steps to each row from the last one of a unit.

    That unit's code is lower than the row's own by `offset`. Also return the share of
    the rows whose step skips a row.
    """
    sums = np.zeros(by_row.shape[1], np.float32)
    last_rows = np.full(int(units.max()) + 1, -1)
    n_steps, n_skipping = _sum_steps(by_row, units, offset, last_rows, sums)
    return sums / max(n_steps, 1), n_skipping / len(units)


@kernel
def _sum_steps(
    by_row: Array,  # (n_rows, n_signals) float32
    units: Array,  # (n_rows,) uint32
    offset: int,
    last_rows: Array,  # (n_units,) int64: scratch, -1 at first
    sums: Array,  # (n_signals,) float32: the result, 0 at first
) -> tuple[int, int]:
    """Add up the squared steps of `_steps_from_unit`, by keeping each unit's last row.

    It returns the number of steps, and of those that skip a row.
    """
    n_steps = n_skipping = 0
    for i in range(len(units)):
        other_unit = np.int64(units[i]) - offset
        earlier = last_rows[other_unit] if other_unit >= 0 else -1
        last_rows[units[i]] = i
        if earlier < 0:
            continue
        n_steps += 1
        n_skipping += earlier < i - 1
        row, earlier_row = by_row[i], by_row[earlier]
        for k in range(len(sums)):
            step = row[k] - earlier_row[k]
            sums[k] += step * step
    return n_steps, n_skipping


def _steps_beside_means(by_row: Array, units: Array) -> tuple[Array, Array]:
    """Return the mean squared steps from row to row, less the means of the units.

    Also return how many of those steps count. The means come from a sparse product,
    which for many columns tried is much faster than `without_group_means`.
    """
    n_rows, sizes = len(units), np.bincount(units)
    shares = (1 / sizes[units]).astype(np.float32)
    averaging = csc_array((shares, units, np.arange(n_rows + 1)))
    centred = by_row - (averaging @ by_row).take(units, axis=0)
    steps = np.square(np.diff(centred, axis=0)).T
    n_free = n_rows - np.count_nonzero(sizes)  # each mean has used up one row
    return steps.sum(axis=1) / n_free, _n_telling_steps(steps)


def _n_telling_steps(steps: Array) -> Array:
    """Count the squared steps that matter, which are few if a signal seldom changes."""
    return np.square(steps.sum(axis=1)) / (np.square(steps).sum(axis=1) + 1e-30)


def _shrinkage(gathered: Array, others: Array) -> Array:
    # What is left of a signal that is constant in its units is only rounding.
    return (others - gathered) / (others + 1e-6)


def _merits(
    gathered: Array, others: Array, n_steps: Array, coverage: Array | float
) -> Array:
    """Return each way's merit, from mean squared steps that are (n_signals, n_ways).

    The `gathered` ones are set against the `others`. `coverage` is the share of the
    rows to which a way gives a new step. A shrinkage that may be chance counts as none.
    """
    shrinkage = _shrinkage(gathered, others)
    standard_errors = shrinkage * np.sqrt(n_steps[:, None] * coverage)
    is_clear = (shrinkage >= MIN_SHRINKAGE) & (standard_errors >= MIN_STANDARD_ERRORS)
    return np.where(is_clear, shrinkage, 0).sum(axis=0) * coverage
