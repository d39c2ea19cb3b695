"""Summaries of each row of a coded table, whether that is dense or sparse."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import csc_array

from .._jit import helper, kernel
from .._typing import Array


@dataclass(frozen=True)
class SparseCodes:
    """A code for each cell. Those that `stored` lacks have their column's `usual`."""

    stored: csc_array  # (n_rows, n_columns); a stored 0 is a code like any other
    usual: Array  # (n_columns,)

    @property
    def columns_of_cells(self) -> Array:
        """The column of each stored cell."""
        return np.arange(len(self.usual)).repeat(np.diff(self.stored.indptr))

    def take(self, rows: Array) -> "SparseCodes":
        """Return the codes of some rows."""
        return SparseCodes(self.stored[rows], self.usual)

    def dense(self, columns: Array) -> Array:
        """Return all the codes of some columns, of shape (n_columns, n_rows)."""
        cells = self.stored[:, columns].tocoo()
        codes = np.repeat(self.usual[columns, None], self.stored.shape[0], axis=1)
        codes[cells.col, cells.row] = cells.data
        return codes

    def total_by_code(self, starts: Array, weights: Array) -> Array:
        """Return the rows' weight at each code; column j's begin at ``starts[j]``."""
        columns = self.columns_of_cells
        cell_weights = weights[self.stored.indices]
        places = starts[columns] + self.stored.data
        totals = np.bincount(places, cell_weights, starts[-1]).astype(np.float64)
        unstored = weights.sum() - np.bincount(columns, cell_weights, len(self.usual))
        has_unstored = np.diff(self.stored.indptr) < len(weights)
        totals[starts[:-1] + self.usual] += unstored * has_unstored
        return totals


# A table of small whole numbers: one array for each column, or a sparse matrix.
Codes: TypeAlias = Sequence[Array] | Array | SparseCodes


def hash_rows(codes: Codes, n_rows: int) -> Array:
    """Return 64 well-mixed bits for each row. Equal rows get equal bits.

    A row's hash is the sum of those of its cells, so a sparse table gets the same
    hashes as its dense form, in time that follows its stored cells.
    """
    hashes = np.zeros(n_rows, np.uint64)
    with np.errstate(over="ignore"):  # sums wrap around, also when the JIT is off
        if not isinstance(codes, SparseCodes):
            for position, column in enumerate(codes):
                _add_column(position, np.require(column, np.uint32, ["C", "W"]), hashes)
            return hashes
        _add_sparse_columns(
            codes.stored.indptr.astype(np.int64),
            codes.stored.indices.astype(np.int64),
            codes.stored.data.astype(np.uint32),
            codes.usual.astype(np.uint32),
            hashes,
        )
    return hashes


def log_probabilities(
    codes: Codes,
    weights: Array,
    sampled_share: float,
    is_continuous: Array,
) -> Array:
    """Return the log of each row's probability, if the columns were independent.

    A row's own value counts in its frequency as the `sampled_share` of one, since a
    sample has that value for sure. In a continuous column it does not count at
    all: there, a value that no other row has would never come again.
    """
    own_counts = np.where(is_continuous, 0, sampled_share)

    def log_shares(totals: Array, own: Array) -> Array:
        return np.log(np.maximum((totals - 1 + own) / weights.sum(), 1e-300))

    if not isinstance(codes, SparseCodes):
        logs = np.zeros(len(weights))
        for column, own in zip(codes, own_counts, strict=True):
            logs += log_shares(np.bincount(column, weights), own)[column]
        return logs
    stored, columns = codes.stored, codes.columns_of_cells
    highest = codes.usual.astype(np.int64)
    np.maximum.at(highest, columns, stored.data)
    starts = np.append(0, np.cumsum(highest + 1))
    totals = codes.total_by_code(starts, weights)
    of_code = log_shares(totals, own_counts.repeat(highest + 1))
    of_usual = of_code[starts[:-1] + codes.usual]
    changes = of_code[starts[columns] + stored.data] - of_usual[columns]
    return of_usual.sum() + np.bincount(stored.indices, changes, len(weights))


@helper
def _hash_cell(position: int, code: int) -> np.uint64:
    """Mix a column's position and a code, with the constants of SplitMix64."""
    bits = (np.uint64(position + 1) << np.uint64(32)) | np.uint64(code)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _add_column(
    position: int,
    codes: Array,  # (n_rows,) uint32
    hashes: Array,  # (n_rows,) uint64, added to
) -> None:
    """Add the hash of each row's cell in one column."""
    for row in range(len(hashes)):
        hashes[row] += _hash_cell(position, codes[row])


@kernel
def _add_sparse_columns(
    starts: Array,  # (n_columns + 1,) int64: where each column's stored cells begin
    rows: Array,  # (n_stored,) int64
    codes: Array,  # (n_stored,) uint32
    usual: Array,  # (n_columns,) uint32
    hashes: Array,  # (n_rows,) uint64, added to
) -> None:
    """Give every row the hash of the usual codes, and correct it for its own cells."""
    of_usual_row = np.uint64(0)
    for position in range(len(usual)):
        of_usual = _hash_cell(position, usual[position])
        of_usual_row += of_usual
        for cell in range(starts[position], starts[position + 1]):
            hashes[rows[cell]] += _hash_cell(position, codes[cell]) - of_usual
    for row in range(len(hashes)):
        hashes[row] += of_usual_row
