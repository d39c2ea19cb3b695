"""Visit the rows of a table a tile at a time, under one set of columns."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .._threads import TASK_WORK
from .._typing import Array
from ._base import Counts, starts_of
from ._layout import Layout
from ._terms import Form, Term
from ._tile_kernels import (
    BOX,
    Scratch,
    SortedTable,
    count_tile,
    find_near,
    list_members,
)
from .vectors import BITS

# Later columns are hardly in order, so their boxes would skip nothing.
_MAX_SORT_COLUMNS = 12
_NO_TERM = Term(int(Form.IS_IMPURE), 1)


class Tiling:
    """The table, cut into tiles of rows that are close under some columns.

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
        order = self._order
        out = np.empty((len(columns), len(order)), np.uint32)
        step = max(1, TASK_WORK // 16 // len(order))  # a cache miss is 16 operations

        def copy(j: int) -> None:
            some = self.relation.codes[columns[j : j + step]]
            some.take(order, axis=1, out=out[j : j + step], mode="clip")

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
        """Return the task that totals `term` on one tile for each candidate."""
        layout, codes = self.layout, self._sorted_codes(candidates)

        def task(scratch: Scratch, part: slice, n_own: int, n_other: int) -> Array:
            totals = np.zeros(len(candidates), np.int64)
            # A candidate costs its index, and a fraction of an operation per near row.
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
