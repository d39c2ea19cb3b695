"""The bins of a sparse matrix, in time and memory that follow its non-zeros."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from .._typing import Array
from ._bins import MAX_NUMERIC_BINS, Bins, cut_at_quantiles


@dataclass(frozen=True)
class SparseCodes:
    """Each cell's bin. Cells that `stored` lacks are in their column's `usual` one."""

    stored: csc_array  # (n_rows, n_columns) uint16; a stored 0 is a gap
    usual: Array  # (n_columns,) uint16


def bin_sparse(X: csc_array, weights: Array | None) -> tuple[Bins, SparseCodes]:
    """Bin a matrix with no stored zeros just as its dense form would be binned."""
    n_rows, n_columns = X.shape
    weights = np.ones(n_rows) if weights is None else weights
    columns = np.repeat(np.arange(n_columns), np.diff(X.indptr))
    is_gap, cell_weights = np.isnan(X.data), weights[X.indices]
    gaps = np.bincount(columns[is_gap], cell_weights[is_gap], n_columns)
    zeros = weights.sum() - np.bincount(columns, cell_weights, n_columns)
    has_zeros = np.flatnonzero(np.diff(X.indptr) < n_rows)

    # One more cell stands for all of a column's zeros.
    columns = np.concatenate([columns[~is_gap], has_zeros])
    values = np.concatenate([X.data[~is_gap], np.zeros(len(has_zeros))])
    cell_weights = np.concatenate([cell_weights[~is_gap], zeros[has_zeros]])
    distinct, ranks = np.unique(values, return_inverse=True)
    keys, level_of = np.unique(columns * len(distinct) + ranks, return_inverse=True)
    level_columns, level_ranks = np.divmod(keys, max(len(distinct), 1))
    ends = np.searchsorted(level_columns, np.arange(n_columns + 1))

    bin_of, starts = np.zeros(len(keys), np.uint16), np.zeros(n_columns + 1, np.int64)
    bins = np.zeros((2, np.minimum(np.diff(ends) + 1, MAX_NUMERIC_BINS).sum()))
    level_weights, radii = (
        np.bincount(level_of, cell_weights),
        np.full(n_columns, np.nan),
    )
    cut_at_quantiles(
        distinct[level_ranks], level_weights, ends, radii, bin_of, starts, *bins
    )
    bins[0, starts[:-1]] = gaps
    codes, usual = np.zeros(X.nnz, np.uint16), np.zeros(n_columns, np.uint16)
    codes[~is_gap], usual[has_zeros] = np.split(bin_of[level_of], [(~is_gap).sum()])
    stored = csc_array((codes, X.indices, X.indptr), X.shape)
    is_numeric = np.ones(n_columns, bool)
    return Bins(starts, is_numeric, *bins[:, : starts[-1]]), SparseCodes(stored, usual)
