"""Counting on a dense relation, or on dominance, a tile of rows at a time.

Only g and s are stored. Every pass works the relation out again, so memory is
linear in the rows however dense the relation is.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from sklearn import get_config

from .._jit import Kernel
from .._typing import Array
from ._base import Counts, Granules, is_open, only_open
from ._layout import Layout
from ._pairs import Pairs
from ._sweep import count_column
from ._terms import Term, evaluate_rows
from ._tile_kernels import count_along, count_without_each
from ._tiling import MAX_UNSORTED_ROWS, Tiling

# A listed pair takes 4 bytes, and refining or pruning holds a few lists at once.
BYTES_PER_PAIR = 16
# On fewer rows a pass takes about a millisecond, so the kernels that count many sets of
# columns in one pass are not worth their time to compile.
MIN_MANY_SETS_ROWS = 2500
# From this many rows, ten times the layout's sample, a pass over the table costs far
# more than a pass over the sample that estimates its outcome.
LARGE_TABLE = 20_000
# From this many rows, a relation with over MAX_CONFLICTS conflicting pairs per row is
# not listed: that would cost more than the later, sparser passes that it saves.
HUGE_TABLE = 200_000
MAX_CONFLICTS = 2


def longest_lists(n_rows: int) -> float:
    """Return the mean granule size below which pair lists are faster than tiles.

    A tile costs each of its rows a fixed amount, and a share of a pass over the table.
    """
    return 64 + n_rows / 400


def _most_pairs(n_open: int, n_rows: int) -> float:
    """Return the most pairs that are worth listing and that fit ``working_memory``."""
    fitting = get_config()["working_memory"] * 2**20 / BYTES_PER_PAIR
    return float(min(fitting, n_open * longest_lists(n_rows)))


class Tiles(Granules):
    """Granules that store only their columns, and which rows may still be open.

    Where several columns are added at once and a sample says that the relation stays
    dense, counting is deferred. Pruning makes many such states and never counts them.
    """

    def __init__(self, tiling: Tiling, drops_pure: bool, rows: Array) -> None:
        self.layout = tiling.layout
        self.drops_pure = drops_pure
        self.columns = tuple(tiling.columns.tolist())
        self.counts_many_sets = self.layout.n_rows >= MIN_MANY_SETS_ROWS
        self._tiling = tiling
        self._rows = rows

    @classmethod
    def whole(
        cls, layout: Layout, drops_pure: bool, rows: Array | None = None
    ) -> "Tiles":
        """Return the granules of no columns. Only `rows` are counted, if given."""
        rows = np.arange(layout.n_rows) if rows is None else rows
        return cls(Tiling(layout, (), len(rows)), drops_pure, rows.astype(np.uint32))

    @property
    def is_deferred(self) -> bool:
        """Whether the counts have yet to be worked out."""
        return "counts" not in vars(self) and len(self.columns) > 1

    @property
    def _open_rows(self) -> Array:
        """The rows that may be open, as far as is known without a pass."""
        return self._rows if self.is_deferred else self.counts.rows

    @cached_property
    def counts(self) -> Counts:  # type: ignore[override]
        layout, rows = self.layout, self._rows
        if not self.columns:
            same = layout.same_in_table.astype(np.uint32).take(layout.labels[rows])
            size = np.full_like(same, layout.n_rows)
        elif len(self.columns) == 1:
            rows = self._tiling.arrange(rows)
            size, same = (x[rows] for x in count_column(layout, self.columns[0]))
        else:
            rows = self._tiling.arrange(rows)
            size, same, _ = self._tiling.count(rows)
        return only_open(Counts(rows, size, same), self.drops_pure)

    def matrix(self) -> csr_array:
        return self._as_pairs().matrix()

    def totals_along(
        self, columns: Sequence[int], term: Term, reference: Array | None
    ) -> Array:
        """Add `columns` one after another, and sum `term` after each, in one pass."""
        shared = self.columns or (columns[0],)  # so that boxes are skipped on it
        return self._sum_by_set(count_along, shared, columns, term, reference)

    def totals_without_each(
        self, columns: Sequence[int], term: Term, reference: Array | None
    ) -> Array:
        """For each of `columns`, sum `term` with all the others added, in one pass."""
        return self._sum_by_set(
            count_without_each, self.columns, columns, term, reference
        )

    def _sum_by_set(
        self,
        count: Kernel,
        shared: tuple[int, ...],
        columns: Sequence[int],
        term: Term,
        reference: Array | None,
    ) -> Array:
        tiling = Tiling(self.layout, (*shared, *columns), len(self._open_rows))
        rows = tiling.arrange(self._open_rows)
        of_rows = np.ones_like(rows) if reference is None else reference[rows]
        return tiling.sum_by_set(count, len(columns), rows, of_rows, term)

    def _add(self, columns: tuple[int, ...]) -> Granules:
        """Add columns, and change to pair lists if the granules have become small."""
        n = self.layout.n_rows
        rows = self._open_rows
        tiling = Tiling(self.layout, self.columns + columns, len(rows))
        refined = Tiles(tiling, self.drops_pure, rows)
        if n >= LARGE_TABLE and len(columns) > 1 and len(rows) > MAX_UNSORTED_ROWS:
            n_pairs, n_conflicts = refined._estimate_pairs()
            stays_dense = n_pairs > _most_pairs(len(rows), n)
            refined.counts_many_sets = stays_dense
            has_many_conflicts = n >= HUGE_TABLE and n_conflicts > MAX_CONFLICTS * n
            if stays_dense or has_many_conflicts:
                return refined
            # Finding the rows in conflict costs a quarter of counting all rows. It
            # pays if more than a quarter are open, and many of those will close.
            if self.drops_pure and n_conflicts < len(rows) and 4 * len(rows) > n:
                rows = tiling.in_conflict(rows)
        if len(refined.columns) > 1:  # a single column is counted by a sweep
            rows = tiling.arrange(rows)
            most = _most_pairs(len(rows), n)
            size, same, members = tiling.count(rows, self.drops_pure, most)
            refined.counts = only_open(Counts(rows, size, same), self.drops_pure)
            if members is not None:
                return Pairs(self, refined.columns, refined.counts, members)
        n_pairs = int(refined.counts.size.sum(dtype=np.int64))
        is_sparse = n_pairs <= _most_pairs(len(refined.counts.rows), n)
        return refined._as_pairs() if is_sparse else refined

    def _estimate_pairs(self) -> tuple[float, float]:
        """Return about how many pairs are related, and how many of them conflict."""
        sample = self.layout.sample
        tiling = Tiling(sample, self.columns, sample.n_rows)
        size, same, _ = tiling.count(tiling.arrange(np.arange(sample.n_rows)))
        scale = (self.layout.n_rows / sample.n_rows) ** 2
        open_sizes = size[is_open(size, same, self.drops_pure)]
        return scale * int((open_sizes - 1).sum()), scale * int((size - same).sum())

    def _as_pairs(self) -> Pairs:
        assert self.columns  # the kernels read the windows of the first
        _, _, members = self._tiling.count(self.counts.rows, self.drops_pure, np.inf)
        assert members is not None
        return Pairs(self, self.columns, self.counts, members)

    def _totals(self, candidates: Array, term: Term) -> Array:
        layout = self.layout
        rows, before, _ = self.counts
        if self.columns:
            return self._tiling.score(rows, before, candidates, term)

        labels = self.labels

        def score(column: int) -> int:
            out = np.empty(len(rows), np.int64)
            size, same = count_column(layout, column)
            evaluate_rows(term, size.take(rows), same.take(rows), before, labels, out)
            return int(out.sum())

        work = 10 * layout.n_rows * len(candidates)  # a sweep passes the rows often
        totals = layout.threads.map(score, candidates.tolist(), work=work)
        return np.array(totals, np.int64)
