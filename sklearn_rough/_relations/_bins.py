"""The granules of single columns that the evidence works on: a few bins for each.

Bin 0 of every column holds its gaps. A numeric column is cut at quantiles, and a
categorical one has a bin for each value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from .._observations import SparseCodes
from .._table import Column, SparseColumns, Table, column_work
from .._threads import SERIAL, Threads
from .._typing import Array
from ._floats import as_floats
from ._quantiles import cut_at_quantiles
from ._special import find_special, special_levels

MAX_BINS = 2**16  # a bin's number has 16 bits


class ColumnBins(NamedTuple):
    """The bins of one column."""

    bin_of: Array  # (n_levels + 1,) uint16: the bin of each of the column's codes
    weights: Array  # (n_bins,)
    values: Array  # (n_bins,)
    is_special: Array  # (n_bins,)


@dataclass(frozen=True)
class Bins:
    """The bins of all columns, end to end; those of column j begin at ``starts[j]``."""

    starts: Array  # (n_columns + 1,) int64
    is_numeric: Array  # (n_columns,) bool
    weights: Array  # (n_bins,): of the rows in each bin
    values: Array  # (n_bins,): a typical value of each, in any unit
    is_special: Array  # (n_bins,) bool: whether it is one special value of a number

    @classmethod
    def joined(cls, columns: Sequence[ColumnBins], is_numeric: Array) -> "Bins":
        """Put the bins of some columns end to end."""
        return cls(
            starts=np.cumsum([0, *(len(x.weights) for x in columns)]),
            is_numeric=is_numeric,
            weights=np.concatenate([x.weights for x in columns]),
            values=np.concatenate([x.values for x in columns]),
            is_special=np.concatenate([x.is_special for x in columns]),
        )

    @cached_property
    def sizes(self) -> Array:
        """The number of bins in each column."""
        return np.diff(self.starts)

    def of(self, column: int) -> slice:
        """Return where a column's bins are."""
        return slice(self.starts[column], self.starts[column + 1])

    def starts_of(self, columns: Array) -> Array:
        """Return where the bins of some columns would begin if put end to end."""
        return np.append(0, self.sizes[columns].cumsum())

    def by_column(self, values: Array) -> Array:
        """Sum a value of each bin over each column."""
        return np.add.reduceat(values, self.starts[:-1])


def bin_table(
    table: Table, widths: Array, threads: Threads = SERIAL
) -> tuple[Bins, Array | SparseCodes]:
    """Return the bins, and the bin of each cell; if dense, (n_columns, n_rows).

    A numeric column gets bins of its width, or the usual ones if that is NaN. Rows have
    the weights of `Observations.for_quantiles`.
    """
    observations = table.observations.for_quantiles
    weights = counts = None
    if table.weights is not None or len(observations.rows) < table.n_rows:
        weights = np.bincount(observations.rows, observations.weights, table.n_rows)
        counts = np.bincount(observations.rows, observations.counts, table.n_rows)
    if table.sparse is not None:
        return _bin_sparse(table.sparse, weights, counts)
    codes = np.empty((len(table.columns), table.n_rows), np.uint16)

    def encode(j: int) -> ColumnBins:
        column = table.columns[j]
        n_codes = len(column.levels) + 1
        code_weights = np.bincount(column.codes, weights, n_codes).astype(np.float64)
        code_counts: Array = code_weights
        if counts is not None:
            code_counts = np.bincount(column.codes, counts, n_codes)
        bins = bin_column(column, code_weights, code_counts, widths[j])
        bins.bin_of.take(column.codes, out=codes[j], mode="clip")
        return bins._replace(bin_of=bins.bin_of[:0])  # it may be as long as the table

    work = column_work(table.n_rows, len(codes))
    by_column = threads.map(encode, range(len(codes)), work=work)
    return Bins.joined(by_column, ~table.encoder.is_categorical), codes


def bin_column(
    column: Column, weights: Array, counts: Array, width: float = np.nan
) -> ColumnBins:
    """Bin a column, given the weight and the number of observations at each code."""
    if column.kind != "categorical":
        # A given width is the user's own word on which values are alike.
        is_special = special_levels(column, counts[1:]) & np.isnan(width)
        levels = as_floats(column.levels)
        bins = cut_at_quantiles(levels, weights[1:], is_special, width=width)
        bins.weights[0] = weights[0]
        bin_of = np.append(np.uint16(0), bins.bin_of)
        return ColumnBins(bin_of, bins.weights, bins.values, bins.is_special)
    # A value that occurs once is no evidence by itself, so such values share a bin.
    most_frequent = 1 + np.argsort(-counts[1:], kind="stable")[: MAX_BINS - 2]
    with_own_bin = np.sort(most_frequent[counts[most_frequent] > 1])
    bin_of = np.full(len(weights), len(with_own_bin) + 1, np.uint16)
    bin_of[0] = 0
    bin_of[with_own_bin] = np.arange(1, len(with_own_bin) + 1)
    totals = np.bincount(bin_of, weights)
    values = np.arange(len(totals), dtype=np.float64)
    return ColumnBins(bin_of, totals, values, np.zeros(len(totals), bool))


def _bin_sparse(
    table: SparseColumns, weights: Array | None, counts: Array | None
) -> tuple[Bins, SparseCodes]:
    """Bin all the columns of a sparse table at once, just as dense ones would be."""
    stored, usual = table.codes.stored, table.codes.usual
    weights = np.ones(stored.shape[0]) if weights is None else weights
    code_starts = table.starts + np.arange(len(table.starts))  # with the gaps' code
    gaps = code_starts[:-1]
    code_weights = table.codes.total_by_code(code_starts, weights)
    code_counts = code_weights
    if counts is not None:
        code_counts = table.codes.total_by_code(code_starts, counts)
    is_special = find_special(table.levels, np.delete(code_counts, gaps), table.starts)
    level_weights = np.delete(code_weights, gaps)
    bins = cut_at_quantiles(table.levels, level_weights, is_special, table.starts)
    bins.weights[bins.starts[:-1]] = code_weights[gaps]

    bin_of = np.insert(bins.bin_of, table.starts[:-1], 0)
    cells = bin_of[gaps[table.codes.columns_of_cells] + stored.data]
    codes = SparseCodes(
        stored=csc_array((cells, stored.indices, stored.indptr), stored.shape),
        usual=bin_of[gaps + usual],
    )
    is_numeric = np.ones(len(usual), bool)
    of_all = Bins(bins.starts, is_numeric, bins.weights, bins.values, bins.is_special)
    return of_all, codes
