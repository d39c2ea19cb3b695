"""Counting on a dense tolerance or neighborhood relation, a tile of rows at a time.

Only g and s are stored. Each question works the relation out again, so memory is
linear in the rows however dense the relation is.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn import get_config

from .._typing import Array
from ._base import TASK_WORK, Counts, Granules, Layout, starts_of
from ._pairs import Pairs
from ._sweep import count_column
from ._terms import Form, Term, evaluate_rows
from ._tile_kernels import (
    BOX,
    Scratch,
    SortedTable,
    count_tile,
    find_near,
    list_members,
)
from ._vectors import BITS

# A listed pair takes 4 bytes, and refining or pruning holds a few lists at once.
BYTES_PER_PAIR = 16
_MAX_SORT_COLUMNS = 12
_NO_TERM = Term(int(Form.IS_IMPURE), 1)


def longest_lists(n_rows: int) -> float:
    """Return the mean granule size below which pair lists are faster than tiles."""
    return 64 + n_rows / 400


class Tiles(Granules):
    """The counts of the open rows, and the columns to recompute their granules from."""

    def __init__(self, visit: "_Pass", counts: Counts) -> None:
        self.layout, self.columns = visit.layout, tuple(visit.columns.tolist())
        is_open = self.layout.is_open(counts.size, counts.same)
        self.counts = Counts(*(values[is_open] for values in counts))
        self._visit = visit

    @classmethod
    def whole(cls, layout: Layout) -> "Tiles":
        """Return the granules in which all rows are related."""
        n = layout.n_rows
        same = layout.class_sizes.astype(np.uint32).take(layout.labels)
        return cls(
            _Pass(layout, ()),
            Counts(np.arange(n, dtype=np.uint32), np.full_like(same, n), same),
        )

    def matrix(self) -> csr_array:
        """Return the granules of the open rows as a boolean n x n sparse array."""
        return self._as_pairs().matrix()

    def _refine(self, columns: tuple[int, ...]) -> Granules:
        layout, columns = self.layout, self.columns + columns
        visit = _Pass(layout, columns)
        rows = visit.arrange(self.counts.rows)
        if len(columns) == 1:
            size, same = (counts[rows] for counts in count_column(layout, columns[0]))
        else:
            size, same = visit.count(rows)
        refined = Tiles(visit, Counts(rows, size, same))
        n_pairs = int(refined.counts.size.sum(dtype=np.int64))
        fits = n_pairs * BYTES_PER_PAIR <= get_config()["working_memory"] * 2**20
        if fits and n_pairs <= len(refined.counts.rows) * longest_lists(layout.n_rows):
            return refined._as_pairs()
        return refined

    def _as_pairs(self) -> Pairs:
        return Pairs(
            self.layout,
            self.columns,
            self.counts,
            self._visit.list_granules(self.counts),
        )

    def _totals(self, candidates: Array, term: Term) -> Array:
        layout = self.layout
        if self.columns:
            return self._visit.score(
                self.counts.rows, self.counts.size, candidates, term
            )

        def score(column: int) -> int:
            out = np.empty(layout.n_rows, np.int64)
            size, same = count_column(layout, column)
            evaluate_rows(term, size, same, layout.n_rows, layout.labels, out)
            return int(out.sum())

        work = 10 * layout.n_rows * len(candidates)
        return np.array(
            layout.threads.map(score, candidates.tolist(), work=work), np.int64
        )


class _Pass:
    """A visit to tiles of rows under some columns.

    The table is sorted so that related rows lie close together. A tile is then near
    only a part of the table, and most rows are skipped by the box.
    """

    def __init__(self, layout: Layout, columns: tuple[int, ...]) -> None:
        self.layout, self.relation = layout, layout.relation
        self.columns = np.array(columns, np.uint32)

    def _key(self) -> Array:
        """Sort rows by class, if it fills tiles, and then by cell on each column.

        A cell is about one radius wide. Every other run of cells goes backwards, so a
        tile that spans two runs still holds rows that are close.
        """
        layout, relation = self.layout, self.relation
        own_tiles = layout.class_sizes >= 2 * BITS
        key = (own_tiles.cumsum() * own_tiles).take(layout.labels)
        columns, n_cells = self.columns[:_MAX_SORT_COLUMNS], 1
        for column in columns:
            codes = relation.codes[column].astype(np.int64)
            reach = (relation.last[column] - codes)[codes > 0]
            width = 1 + int(reach.sum()) // max(len(reach), 1)
            top = int(relation.n_codes[column]) - 1
            n_cells *= -(-top // width)
            is_last = column == columns[-1] or n_cells * BITS >= 2 * layout.n_rows
            if not is_last:
                codes, top = -(-codes // width), -(-top // width)
            key = key * (top + 1) + np.where(key & 1, top - codes, codes)
            if is_last:
                break
        return key

    def arrange(self, rows: Array) -> Array:
        """Return `rows` in the order that makes compact tiles."""
        is_wanted = np.zeros(self.layout.n_rows, bool)
        is_wanted[rows] = True
        return self._order[is_wanted.take(self._order)]

    @cached_property
    def _order(self) -> Array:
        if self.layout.n_rows <= 2 * BITS:  # there would be nothing to skip
            return np.arange(self.layout.n_rows, dtype=np.uint32)
        return np.argsort(self._key()).astype(np.uint32)

    def _sorted_codes(self, columns: Array) -> Array:
        out, order = (
            np.empty((len(columns), self.layout.n_rows), np.uint32),
            self._order,
        )
        step = max(1, TASK_WORK // 16 // len(order))

        def copy(j: int) -> None:
            lines = self.relation.codes[columns[j : j + step]]
            lines.take(order, axis=1, out=out[j : j + step], mode="clip")

        self.layout.threads.map(copy, range(0, len(columns), step), work=out.size // 4)
        return out

    def count(self, rows: Array) -> tuple[Array, Array]:
        """Return g and s for `rows`."""
        size, same = np.empty((2, len(rows)), np.uint32)
        # Adding a column that is already there changes nothing.
        add_column = self._counter(rows, size, self.columns[-1:], _NO_TERM)

        def task(scratch: Scratch, part: slice, n_own: int, n_other: int) -> None:
            add_column(scratch, part, n_own, n_other)
            own, other = scratch.counts[:, : len(rows[part])]
            size[part], same[part] = own + other, own

        self._each_tile(rows, task, cost=4)
        return size, same

    def score(self, rows: Array, before: Array, candidates: Array, term: Term) -> Array:
        """Sum `term` over `rows`, whose g is `before`, for each added candidate."""
        task = self._counter(rows, before, candidates, term)
        parts = self._each_tile(rows, task, cost=4 + len(candidates))
        return sum(parts, np.zeros(len(candidates), np.int64))

    def list_granules(self, counts: Counts) -> Array:
        """Return the members of the counted granules, as `Pairs` stores them."""
        starts = starts_of(counts.size)
        members = np.empty(starts[-1], np.uint32)

        def task(scratch: Scratch, part: slice, n_own: int, n_other: int) -> None:
            cursors = starts[part].copy()
            for near, count in ((scratch.own, n_own), (scratch.other, n_other)):
                list_members(
                    near.positions[:count], near.masks, self._order, cursors, members
                )

        self._each_tile(counts.rows, task, cost=8)
        return members

    def _counter(
        self, rows: Array, before: Array, candidates: Array, term: Term
    ) -> Callable[[Scratch, slice, int, int], Array]:
        layout, codes = self.layout, self._sorted_codes(candidates)

        def task(scratch: Scratch, part: slice, n_own: int, n_other: int) -> Array:
            totals = np.zeros(len(candidates), np.int64)
            step = max(1, 4 * TASK_WORK // (n_own + n_other + 8 * BITS))
            for first in range(0, len(candidates), step):
                some = slice(first, first + step)
                count_tile(
                    rows[part],
                    n_own,
                    n_other,
                    candidates[some],
                    codes[some],
                    *layout.row_windows,
                    self.relation.n_codes,
                    before[part],
                    layout.labels,
                    term,
                    scratch,
                    totals[some],
                )
            return totals

        return task

    @cached_property
    def _sorted_table(self) -> SortedTable:
        codes = self._sorted_codes(self.columns)
        leading, starts = codes[:_MAX_SORT_COLUMNS], np.arange(0, codes.shape[1], BOX)
        low = np.minimum.reduceat(leading, starts, axis=1)
        high = np.maximum.reduceat(leading, starts, axis=1)
        high[low == 0] = np.iinfo(np.uint32).max  # a gap is near everything
        labels = self.layout.labels.take(self._order)
        return SortedTable(self.columns, codes, labels, low, high)

    def _each_tile(self, rows: Array, task: Callable[..., Any], cost: int) -> list[Any]:
        """Call ``task(scratch, part, n_own, n_other)`` on each tile, ``rows[part]``."""
        if not len(rows):
            return []
        layout, n_codes, table = self.layout, self.relation.n_codes, self._sorted_table
        first, last = layout.row_windows

        def visit(start: int) -> Any:
            part = slice(start, start + BITS)
            try:
                scratch = layout.spare_scratch.pop()
            except IndexError:
                n_classes = len(layout.class_sizes)
                scratch = Scratch.allocate(layout.n_rows, int(n_codes.max()), n_classes)
            near = find_near(
                rows[part], table, first, last, n_codes, layout.labels, scratch
            )
            result = task(scratch, part, *near)
            layout.spare_scratch.append(scratch)
            return result

        starts = range(0, len(rows), BITS)
        return layout.threads.map(
            visit, starts, work=len(starts) * layout.n_rows * cost
        )
