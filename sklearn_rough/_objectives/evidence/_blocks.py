"""A few thousand binned rows: the unit of work for a thread, or for a cluster."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..._granules.vectors import FLOATS_PER_VECTOR, aligned
from ..._observations import SparseCodes
from ..._typing import Array
from ._kernels import Design, expand, sum_by_bin, sum_by_stored_bin


@dataclass(kw_only=True)
class Block(ABC):
    """Rows whose classes are all in one pool. Sums within a block are in float32."""

    pool: int
    targets: Array  # (n_targets, n_rows) float32
    weights: Array  # (n_rows,) float32: effective weights
    unit_weights: Array  # (n_rows,) float32: that of one observation in each row
    groups: Array | None = None

    @abstractmethod
    def codes_for(self, columns: Array) -> tuple[Array, Array]:
        """Return bins, (some columns, n_rows), and where `columns` are in them."""

    @abstractmethod
    def sum_by_bin(self, columns: Array, starts: Array, values: Array) -> Array:
        """Sum values, (n_values, n_rows), over each bin: (n_bins, n_values).

        The bins of ``columns[j]`` begin at ``starts[j]`` in the result.
        """

    def sum_in_column(self, column: int, n_bins: int, values: Array) -> Array:
        """Sum values, (n_values, n_rows), in one column's bins: (n_values, n_bins)."""
        return self.sum_by_bin(np.array([column]), np.array([0, n_bins]), values).T

    @staticmethod
    def distinct(columns: Array) -> tuple[Array, Array]:
        """Return the distinct columns, and each one's place among them. -1 stays -1."""
        needed = np.unique(columns[columns >= 0])
        return needed, np.where(columns >= 0, needed.searchsorted(columns), -1)

    def bins_of(self, column: int) -> Array:
        """Return each row's bin in one column."""
        codes, (place,) = self.codes_for(np.array([column]))
        return codes[place]

    def features(self, design: Design) -> Array:
        """Return each feature's value in each row, of shape (n_features, n_rows)."""
        codes, places = self.codes_for(design.columns)
        out = np.empty((len(places), len(self.weights)), np.float32)
        expand(codes, design._replace(columns=places), out)
        return out


@dataclass(kw_only=True)
class DenseBlock(Block):
    """A block with a bin for every cell."""

    codes: Array  # (n_columns, n_rows) uint16

    def __post_init__(self) -> None:
        self.codes = np.require(self.codes, requirements=["C", "W"])

    def codes_for(self, columns: Array) -> tuple[Array, Array]:
        return self.codes, columns

    def sum_by_bin(self, columns: Array, starts: Array, values: Array) -> Array:
        n_values, n_rows = values.shape
        width = -(-n_values // FLOATS_PER_VECTOR) * FLOATS_PER_VECTOR
        by_row = aligned(n_rows * width, np.float32).reshape(n_rows, width)
        by_row[:, :n_values] = values.T
        by_row[:, n_values:] = 0
        sums = aligned(starts[-1] * width, np.float32).reshape(starts[-1], width)
        sums[:] = 0
        codes, places = self.codes_for(columns)
        sum_by_bin(codes, places, starts, by_row, sums)
        return sums[:, :n_values]


@dataclass(kw_only=True)
class SparseBlock(Block):
    """A block of a sparse matrix."""

    codes: SparseCodes

    def __post_init__(self) -> None:
        self._cell_starts = self.codes.stored.indptr.astype(np.int64)
        self._cell_rows = self.codes.stored.indices.astype(np.int64)

    def codes_for(self, columns: Array) -> tuple[Array, Array]:
        needed, places = self.distinct(columns)
        return self.codes.dense(needed), places

    def sum_by_bin(self, columns: Array, starts: Array, values: Array) -> Array:
        sums = np.zeros((starts[-1], len(values)), np.float32)
        sum_by_stored_bin(
            self._cell_starts,
            self._cell_rows,
            self.codes.stored.data,
            self.codes.usual,
            columns,
            starts,
            np.ascontiguousarray(values.T),
            values.sum(axis=1),
            sums,
        )
        return sums
