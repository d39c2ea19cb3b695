"""A few thousand binned rows: the unit of work for a thread, or for a cluster."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..._granules.vectors import FLOATS_PER_VECTOR, aligned
from ..._relations import SparseCodes
from ..._typing import Array
from ._kernels import Design, expand, sum_by_bin, sum_by_stored_bin


@dataclass
class Block(ABC):
    """Rows whose classes are all in one pool. Sums within a block are in float32."""

    pool: int
    targets: Array  # (n_targets, n_rows) float32
    weights: Array  # (n_rows,) float32
    groups: Array | None

    @abstractmethod
    def codes_for(self, columns: Array) -> tuple[Array, Array]:
        """Return bins, (some columns, n_rows), and where `columns` are in them."""

    @abstractmethod
    def sum_by_bin(self, columns: Array, starts: Array, values: Array) -> Array:
        """Sum values of shape (width, n_rows) over each bin of some columns."""

    def features(self, design: Design) -> Array:
        """Return each feature's value in each row, of shape (n_features, n_rows)."""
        codes, places = self.codes_for(design.columns)
        out = np.empty((len(places), len(self.weights)), np.float32)
        expand(codes, design._replace(columns=places), out)
        return out


@dataclass
class DenseBlock(Block):
    """A block with a bin for every cell."""

    codes: Array  # (n_columns, n_rows) uint16

    def __post_init__(self) -> None:
        self.codes = np.require(self.codes, requirements=["C", "W"])

    def codes_for(self, columns: Array) -> tuple[Array, Array]:
        return self.codes, columns

    def sum_by_bin(self, columns: Array, starts: Array, values: Array) -> Array:
        width = -(-len(values) // FLOATS_PER_VECTOR) * FLOATS_PER_VECTOR
        by_row, sums = (
            aligned(size * width, np.float32).reshape(size, width)
            for size in (len(self.weights), starts[-1])
        )
        by_row[:, : len(values)], by_row[:, len(values) :], sums[:] = values.T, 0, 0
        sum_by_bin(self.codes, columns, starts, by_row, sums)
        return sums[:, : len(values)]


@dataclass
class SparseBlock(Block):
    """A block of a sparse matrix."""

    codes: SparseCodes

    def __post_init__(self) -> None:
        stored = self.codes.stored
        self._ends, self._rows = (
            x.astype(np.int64) for x in (stored.indptr, stored.indices)
        )

    def codes_for(self, columns: Array) -> tuple[Array, Array]:
        needed = np.unique(columns[columns >= 0])
        some = self.codes.stored[:, needed].tocoo()
        codes = np.repeat(self.codes.usual[needed, None], len(self.weights), axis=1)
        codes[some.col, some.row] = some.data
        return codes, np.where(columns >= 0, needed.searchsorted(columns), -1)

    def sum_by_bin(self, columns: Array, starts: Array, values: Array) -> Array:
        stored = self._ends, self._rows, self.codes.stored.data, self.codes.usual
        sums = np.zeros((starts[-1], len(values)), np.float32)
        by_row, totals = np.ascontiguousarray(values.T), values.sum(axis=1)
        sum_by_stored_bin(*stored, columns, starts, by_row, totals, sums)
        return sums
