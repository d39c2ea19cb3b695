"""Granules of single columns, for the evidence: a few bins, whatever the rows.

Bin 0 of every column holds its gaps. A numeric column is cut at quantiles, and a
categorical one has a bin for each value.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._jit import kernel
from .._table import Cells, Column, Table, column_work
from .._threads import SERIAL, Threads
from .._typing import Array
from ._radius import as_floats

# A column is described by the values at these many equal steps of its weight, and is
# cut at every other one. Finer bins cost nothing, but stopped changing any result.
N_QUANTILES = 64
MAX_NUMERIC_BINS = 2 * N_QUANTILES + 2
MIN_SUMMARISED_ROWS = (
    20_000  # in fewer, the time saved is less than that to load a kernel
)
MAX_BINS = 2**16  # codes have 16 bits


@dataclass(frozen=True)
class Bins:
    """The bins of all columns, end to end; those of column j start at ``starts[j]``."""

    starts: Array  # (n_columns + 1,) int64
    is_numeric: Array  # (n_columns,) bool
    weights: Array  # (n_bins,): of the rows in each bin
    values: Array  # (n_bins,): a typical value of each, in any unit

    @classmethod
    def of_columns(cls, is_numeric: Array, bins: list[tuple[Array, Array]]) -> "Bins":
        """Join each column's weights and values."""
        weights, values = zip(*bins, strict=True)
        starts = np.cumsum([0, *map(len, weights)])
        return cls(starts, is_numeric, np.concatenate(weights), np.concatenate(values))

    @cached_property
    def sizes(self) -> Array:
        """The number of bins in each column."""
        return np.diff(self.starts)

    def of(self, column: int) -> slice:
        """Return where a column's bins are."""
        return slice(self.starts[column], self.starts[column + 1])

    def by_column(self, values: Array) -> Array:
        """Sum a value of each bin over each column."""
        return np.add.reduceat(values, self.starts[:-1])


def bin_table(
    table: Table, radii: Array, threads: Threads = SERIAL
) -> tuple[Bins, Array]:
    """Return the bins, and each cell's, of shape (n_columns, n_rows).

    A column with a radius of NaN gets the usual bins, and others bins of that width.
    """
    codes = np.empty((len(table.columns), table.n_rows), np.uint16)

    def encode(j: int) -> tuple[Array, Array]:
        column = table.columns[j]
        weights = np.bincount(column.codes, table.weights, len(column.levels) + 1)
        bin_of, *bins = bin_column(column, weights.astype(np.float64), radii[j])
        bin_of.take(column.codes, out=codes[j], mode="clip")
        return bins[0], bins[1]

    work = column_work(table.n_rows, len(codes))
    bins = threads.map(encode, range(len(codes)), work=work)
    return Bins.of_columns(~table.encoder.is_categorical, bins), codes


def summarise(values: Array) -> Cells | None:
    """Factorize a long column only as finely as its usual bins need: at its quantiles.

    Each stretch between two quantiles becomes one level, so the bins are just those of
    the whole column. Gaps and whole numbers, which other rules look at, are left alone.
    """
    if len(values) < MIN_SUMMARISED_ROWS:
        return None
    ranked = np.sort(values)
    ranks = -(-len(values) * np.arange(1, N_QUANTILES) // N_QUANTILES) - 1
    quantiles = np.unique(ranked[ranks])
    if not np.isfinite(ranked[[0, -1]]).all() or not (quantiles % 1).any():
        return None
    codes, padded = np.empty(len(values), np.uint32), np.full(N_QUANTILES, np.inf)
    padded[: len(quantiles)] = quantiles
    _place_among(values, padded, codes)
    # The level of a stretch is its lowest value.
    ends = [ranked.searchsorted(quantiles, side=side) for side in ("left", "right")]
    firsts = np.append(0, np.column_stack(ends))
    levels = ranked[np.minimum(firsts, len(ranked) - 1)]
    return Cells(levels, codes).keep(np.diff(firsts, append=len(ranked)) > 0)


@kernel
def _place_among(
    values: Array,  # (n_rows,) float64
    quantiles: Array,  # (64,) float64, rising, and padded with infinity
    codes: Array,  # (n_rows,) uint32, output
) -> None:
    """Code the stretches and the quantiles in turn, by a search without branches."""
    for i in range(len(values)):
        value, below, step = values[i], 0, N_QUANTILES // 2
        while step:
            below += step * (quantiles[np.uint64(below + step - 1)] < value)
            step //= 2
        codes[i] = 2 * below + (quantiles[np.uint64(below)] == value) + 1


def bin_column(column: Column, weights: Array, radius: float) -> tuple[Array, ...]:
    """Return each weighted code's bin, and the bins' weights and values."""
    bin_of = np.zeros(len(weights), np.uint16)
    if column.kind == "categorical":
        # A value that occurs once is no evidence by itself, so such values share a bin.
        frequent = np.argsort(-weights[1:], kind="stable")[: MAX_BINS - 2]
        own = np.sort(frequent[weights[1:][frequent] > 1])
        bin_of[1:] = len(own) + 1
        bin_of[own + 1] = np.arange(1, len(own) + 1)
        totals = np.bincount(bin_of, weights)
        return bin_of, totals, np.arange(len(totals), dtype=np.float64)
    bins, starts = np.zeros((2, MAX_NUMERIC_BINS)), np.zeros(2, np.int64)
    levels = as_floats(column.levels)
    ends, radii = np.array([0, len(levels)]), np.array([radius], np.float64)
    cut_at_quantiles(levels, weights[1:], ends, radii, bin_of[1:], starts, *bins)
    bins[0, 0] = weights[0]
    return bin_of, *bins[:, : starts[1]]


@kernel
def cut_at_quantiles(
    levels: Array,  # (n_levels,) float64: each column's distinct values, rising
    weights: Array,  # (n_levels,) float64
    ends: Array,  # (n_columns + 1,) int64: where each column's levels start and end
    radii: Array,  # (n_columns,) float64: the width of a bin, or NaN
    bin_of: Array,  # (n_levels,) uint16, output
    starts: Array,  # (n_columns + 1,) int64, output, which starts with 0
    bin_weights: Array,  # (enough,) float64 zeros, output
    bin_values: Array,  # (enough,) float64 zeros, output
) -> None:
    """Walk along each column, and end a bin at every other quantile or after a radius.

    A value that holds several quantiles has a bin to itself. A bin's value is the mean
    of its quantiles, so wild values beyond the outer ones have no say.
    """
    for j in range(len(radii)):
        total = 0.0
        for i in range(ends[j], ends[j + 1]):
            total += weights[i]
        at, so_far, passed, inside = starts[j], 0.0, 0, 0
        is_open, lowest, latest = False, 0.0, 0.0
        for i in range(ends[j], ends[j + 1]):
            so_far += weights[i]
            reached = min(int(so_far / total * N_QUANTILES + 1e-9), N_QUANTILES - 1)
            holds = reached - passed  # how many quantiles are this value
            if holds and passed == 0:
                for k in range(starts[j] + 1, at + 1):
                    bin_values[k] = levels[i]
            if np.isnan(radii[j]):
                stands_alone, ends_bin = holds > 2, reached // 2 > passed // 2
            else:
                too_far = inside > 0 and levels[i] - lowest > radii[j] * (1 + 1e-9)
                stands_alone, ends_bin = holds > 0 and too_far, radii[j] == 0 < holds
            if stands_alone or not is_open:
                at, inside = at + 1, 0
                bin_values[at] = latest
            if holds:
                lowest, latest = lowest if inside else levels[i], levels[i]
                inside += holds
                share = holds / inside
                bin_values[at] = (1 - share) * bin_values[at] + share * latest
            bin_of[i] = at - starts[j]
            bin_weights[at] += weights[i]
            is_open, passed = not ends_bin, reached
        starts[j + 1] = at + 1
