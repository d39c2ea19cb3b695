"""Read a sparse matrix as coded columns, in time and memory that follow its cells."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csc_array
from sklearn.utils.validation import check_array

from .._observations import SparseCodes
from .._typing import Array
from ._encoder import TableEncoder
from ._values import Markers


@dataclass(frozen=True)
class SparseColumns:
    """Numeric columns with the codes that they would have in a dense table.

    Column j has the sorted levels ``levels[starts[j] : starts[j + 1]]``. Code 0 is a
    gap, and the usual code is that of the number 0.
    """

    levels: Array
    starts: Array
    codes: SparseCodes

    def take(self, rows: Array) -> "SparseColumns":
        """Return the columns of some rows, with all the levels."""
        return replace(self, codes=self.codes.take(rows))

    def varying(self) -> tuple[SparseCodes, Array]:
        """Return the codes of the columns that vary, and their numbers of values."""
        stored = self.codes.stored
        n_codes = np.diff(self.starts)
        n_codes[np.unique(self.codes.columns_of_cells[stored.data == 0])] += 1
        varying = np.flatnonzero(n_codes > 1)
        codes = SparseCodes(stored[:, varying], self.codes.usual[varying])
        return codes, np.diff(self.starts)[varying]


def read_sparse(X: Any, encoder: TableEncoder, rows: Array | None) -> SparseColumns:
    """Code the cells of a SciPy matrix, or of some of its rows."""
    matrix = _as_floats(X, encoder)
    matrix = matrix if rows is None else matrix[rows]
    n_rows, n_columns = matrix.shape
    n_stored = np.diff(matrix.indptr)
    is_known = ~np.isnan(matrix.data)

    # One more cell stands for all the zeros of a column.
    with_zeros = np.flatnonzero(n_stored < n_rows)
    columns = np.append(np.arange(n_columns).repeat(n_stored)[is_known], with_zeros)
    values = np.append(matrix.data[is_known], np.zeros(len(with_zeros)))
    distinct, ranks = np.unique(values, return_inverse=True)
    keys, level_of = np.unique(columns * len(distinct) + ranks, return_inverse=True)
    level_columns, level_ranks = np.divmod(keys, max(len(distinct), 1))
    starts = level_columns.searchsorted(np.arange(n_columns + 1))

    codes = level_of - starts[columns] + 1
    stored = np.zeros(matrix.nnz, np.uint32)
    usual = np.zeros(n_columns, np.uint32)
    stored[is_known], usual[with_zeros] = np.split(codes, [is_known.sum()])
    stored_codes = csc_array((stored, matrix.indices, matrix.indptr), matrix.shape)
    return SparseColumns(
        distinct[level_ranks], starts, SparseCodes(stored_codes, usual)
    )


def _as_floats(X: Any, encoder: TableEncoder) -> csc_array:
    """Return a copy of the matrix in floats, with no stored zeros, and NaN for gaps."""
    checked = check_array(X, accept_sparse="csc", ensure_all_finite=False)
    matrix = csc_array(checked, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    _blank_out(matrix.data, encoder.markers)
    for j, fitted in enumerate(encoder.types):
        if fitted.own_markers:
            stored = matrix.data[matrix.indptr[j] : matrix.indptr[j + 1]]
            _blank_out(stored, encoder.markers_of(j))
    infinite = np.flatnonzero(np.isinf(matrix.data))
    if len(infinite):
        column = matrix.indptr.searchsorted(infinite[0], side="right") - 1
        raise ValueError(
            f"Column {column} contains infinity. Replace it with a number."
        )
    return matrix


def _blank_out(stored: Array, markers: Markers) -> None:
    if markers.is_gap(0):
        raise ValueError(
            "The zeros of a sparse matrix are values. Leave 0 out of missing_values."
        )
    stored[markers.among(stored)] = np.nan
