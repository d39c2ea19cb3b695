"""Counting on a dense tolerance or neighborhood relation, a tile of rows at a time.

Only g and s are stored. Each question works the relation out again, so memory is
linear in the rows however dense the relation is.
"""

import numpy as np
from scipy.sparse import csr_array
from sklearn import get_config

from .._typing import Array
from ._base import Counts, Granules, only_open
from ._layout import Layout
from ._pairs import Pairs
from ._sweep import count_column
from ._terms import Term, evaluate_rows
from ._tiling import Tiling

# A listed pair takes 4 bytes, and refining or pruning holds a few lists at once.
BYTES_PER_PAIR = 16


def longest_lists(n_rows: int) -> float:
    """Return the mean granule size below which pair lists are faster than tiles.

    A tile costs each of its rows a fixed amount, and a share of a pass over the table.
    """
    return 64 + n_rows / 400


class Tiles(Granules):
    """The counts of the open rows, and the columns to recompute their granules from."""

    def __init__(self, tiling: Tiling, drops_pure: bool, counts: Counts) -> None:
        self.layout, self.columns = tiling.layout, tuple(tiling.columns.tolist())
        self.drops_pure, self.counts = drops_pure, only_open(counts, drops_pure)
        self._tiling = tiling

    @classmethod
    def whole(cls, layout: Layout, drops_pure: bool) -> "Tiles":
        """Return the granules in which all rows are related."""
        n = layout.n_rows
        same = layout.class_sizes.astype(np.uint32).take(layout.labels)
        counts = Counts(np.arange(n, dtype=np.uint32), np.full_like(same, n), same)
        return cls(Tiling(layout, ()), drops_pure, counts)

    def matrix(self) -> csr_array:
        """Return the granules of the open rows as a boolean n x n sparse array."""
        return self._as_pairs().matrix()

    def _add(self, columns: tuple[int, ...]) -> Granules:
        layout, columns = self.layout, self.columns + columns
        tiling = Tiling(layout, columns)
        rows = tiling.arrange(self.counts.rows)
        if len(columns) == 1:
            size, same = (counts[rows] for counts in count_column(layout, columns[0]))
        else:
            size, same = tiling.count(rows)
        refined = Tiles(tiling, self.drops_pure, Counts(rows, size, same))
        n_pairs = int(refined.counts.size.sum(dtype=np.int64))
        fits = n_pairs * BYTES_PER_PAIR <= get_config()["working_memory"] * 2**20
        if fits and n_pairs <= len(refined.counts.rows) * longest_lists(layout.n_rows):
            return refined._as_pairs()
        return refined

    def _as_pairs(self) -> Pairs:
        members = self._tiling.list_granules(self.counts)
        return Pairs(self, self.columns, self.counts, members)

    def _totals(self, candidates: Array, term: Term) -> Array:
        layout, (rows, before, _) = self.layout, self.counts
        if self.columns:
            return self._tiling.score(rows, before, candidates, term)

        def score(column: int) -> int:
            out = np.empty(layout.n_rows, np.int64)
            size, same = count_column(layout, column)
            evaluate_rows(term, size, same, layout.n_rows, layout.labels, out)
            return int(out.sum())

        work = 10 * layout.n_rows * len(candidates)
        totals = layout.threads.map(score, candidates.tolist(), work=work)
        return np.array(totals, np.int64)
