"""Visit the rows of a table a tile at a time, under one set of columns."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._jit import Kernel
from .._threads import TASK_WORK
from .._typing import Array
from ._base import is_open, starts_of
from ._layout import Layout
from ._terms import IMPURE_TERM, Term
from ._tile_kernels import (
    BOX,
    Scratch,
    SortedTable,
    count_tile,
    find_near,
    list_members,
)
from .vectors import BITS, WORDS

# The table is sorted on at most this many columns, and has boxes for just those. Later
# columns are hardly in order, so their boxes would skip nothing.
_MAX_SORT_COLUMNS = 12
# So few rows are not worth a sort: their tiles would still be near most of the table.
MAX_UNSORTED_ROWS = 2 * BITS


class _Tile(NamedTuple):
    """A tile as a small table of the chosen columns, with the rows that are near it."""

    part: slice  # where it lies among the rows that are being visited
    windows: Array  # (n_chosen, 2, n_tile_rows) uint32: the first and the last codes
    labels: Array
    scratch: Scratch  # holds the near rows
    n_own: int  # the length of ``scratch.own``
    n_other: int  # the length of ``scratch.other``


class Tiling:
    """The table, cut into tiles of rows that are close under some columns.

    The table is sorted so that related rows lie close together. A tile is then near
    only a part of the table, and the rest is skipped a box of rows at a time.
    """

    def __init__(self, layout: Layout, columns: tuple[int, ...], n_wanted: int) -> None:
        """Prepare to visit about `n_wanted` rows."""
        self.layout, self.relation = layout, layout.relation
        self.columns = np.array(columns, np.uint32)
        self._is_sorted = n_wanted > MAX_UNSORTED_ROWS

    def _sort_key(self) -> Array:
        """Return a key that sorts the rows by class, and then by cell on each column.

        Only a class that fills two tiles is set apart, or a rank. A cell is a range of
        codes about one radius wide. Columns are used until a cell of the grid holds
        half a tile, and the last one is sorted by code. Every other run of cells goes
        backwards, so a tile that spans two runs still holds rows that are close.
        """
        layout, relation = self.layout, self.relation
        is_large = layout.class_sizes >= 2 * BITS
        key = np.where(is_large, is_large.cumsum(), 0).take(layout.labels)
        if layout.is_ordinal:  # so that only later rows can contradict a row
            key = len(is_large) - layout.labels.astype(np.int64)
        columns = self.columns[:_MAX_SORT_COLUMNS]
        n_cells = 1
        for column in columns:
            codes = relation.codes[column].astype(np.int64)
            radii = (relation.last[column] - codes)[codes > 0]  # in codes
            width = 1 + int(radii.sum()) // max(len(radii), 1)
            top = int(relation.n_codes[column]) - 1
            n_cells *= math.ceil(top / width)
            is_last = column == columns[-1] or n_cells * BITS >= 2 * layout.n_rows
            if not is_last:
                codes = (codes + (width - 1)) // width  # a gap stays 0
                top = math.ceil(top / width)
            key = key * (top + 1) + np.where(key & 1, top - codes, codes)
            if is_last:
                break
        return key

    def arrange(self, rows: Array) -> Array:
        """Return `rows` in the order that makes compact tiles."""
        if not self._is_sorted:
            return rows[np.argsort(self.layout.labels.take(rows), kind="stable")]
        repeats = np.bincount(rows, minlength=self.layout.n_rows)  # a sample has some
        return self._order.repeat(repeats.take(self._order))

    @cached_property
    def _order(self) -> Array:
        if not self._is_sorted:
            return np.arange(self.layout.n_rows, dtype=np.uint32)
        return np.argsort(self._sort_key()).astype(np.uint32)

    def _sorted_codes(self, columns: Array) -> Array:
        """Return the codes of some columns, with the rows in the sorted order."""
        if not self._is_sorted:
            return self.relation.codes[columns]
        order = self._order
        out = np.empty((len(columns), len(order)), np.uint32)
        step = max(1, TASK_WORK // 16 // len(order))  # a cache miss is 16 operations

        def copy(j: int) -> None:
            some = self.relation.codes[columns[j : j + step]]
            some.take(order, axis=1, out=out[j : j + step], mode="clip")

        self.layout.threads.map(copy, range(0, len(columns), step), work=out.size // 4)
        return out

    def count(
        self, rows: Array, drops_pure: bool = False, most_pairs: float = 0
    ) -> tuple[Array, Array, Array | None]:
        """Return g and s for `rows`, and the members of the open rows' granules.

        The members are listed as `Pairs` stores them, in the same visit to each tile.
        They are None if there are more than `most_pairs`.
        """
        size, same = np.empty((2, len(rows)), np.uint32)
        # `count_tile` counts with a candidate added. It is given the last chosen column
        # again, which changes nothing, and its total of the terms is not used.
        last_codes = self._sorted_table.codes[-1:]
        n_codes = self.relation.n_codes[self.columns[-1:]]
        is_listing = most_pairs > 0

        def task(tile: _Tile) -> Array | None:
            nonlocal is_listing
            count_tile(
                tile.n_own,
                tile.n_other,
                last_codes,
                tile.windows[-1:],
                n_codes,
                size[tile.part],
                tile.labels,
                IMPURE_TERM,
                tile.scratch,
                np.zeros(1, np.int64),
            )
            own, other = tile.scratch.counts[:, : len(tile.labels)]
            sizes = own + other
            size[tile.part], same[tile.part] = sizes, own
            # A tile with four times its share of the pairs ends the listing. If the
            # total turns out to be small after all, the caller lists in a second pass.
            if not is_listing or sizes.sum() > 4 * BITS * most_pairs / len(rows):
                is_listing = False
                return None
            return self._members(tile, sizes, is_open(sizes, own, drops_pure))

        lists = self._each_tile(rows, task, cost=8)
        if not is_listing or sum(map(len, lists)) > most_pairs:
            return size, same, None
        return size, same, np.concatenate([np.empty(0, np.uint32), *lists])

    def _members(self, tile: _Tile, sizes: Array, is_wanted: Array) -> Array:
        """List the granules of the wanted rows of a tile, each with its class first."""
        if not is_wanted.any():
            return np.empty(0, np.uint32)
        cursors = starts_of(sizes)
        members = np.empty(cursors[-1], np.uint32)
        own, other = tile.scratch.own, tile.scratch.other
        for near, n in ((own, tile.n_own), (other, tile.n_other)):
            list_members(near.positions[:n], near.masks, self._order, cursors, members)
        return members[is_wanted.repeat(sizes)]

    def in_conflict(self, rows: Array) -> Array:
        """Return those of `rows` that are related to a row of another class.

        Where few are, this takes a quarter of the time of counting. A conflict marks
        both its rows, so a tile is compared only with later rows, starting where the
        class of its first row ends.
        """
        labels = self._sorted_table.labels
        found = np.zeros(self.layout.n_rows, bool)
        class_ends = np.append(np.flatnonzero(np.diff(labels)) + 1, len(labels))
        tile_starts = np.arange(0, len(labels), BITS)
        compare_from = class_ends[class_ends.searchsorted(tile_starts, side="right")]
        if self.layout.is_ordinal and not self._is_sorted:
            compare_from[:] = 0

        def task(tile: _Tile) -> None:
            positions, masks, _ = tile.scratch.other
            found[self._order[positions[: tile.n_other]]] = True
            masks = masks[: tile.n_other * WORDS].reshape(-1, WORDS)
            union = np.bitwise_or.reduce(masks, axis=0).view(np.uint8)
            bits = np.unpackbits(union, count=len(tile.labels), bitorder="little")
            found[self._order[tile.part][bits > 0]] = True

        self._each_tile(self._order, task, cost=2, compare_from=compare_from)
        return rows[found.take(rows)]

    def score(self, rows: Array, before: Array, candidates: Array, term: Term) -> Array:
        """Sum `term` over `rows`, whose g is `before`, for each added candidate."""
        codes = self._sorted_codes(candidates)
        n_codes = self.relation.n_codes[candidates]

        def task(tile: _Tile) -> Array:
            totals = np.zeros(len(candidates), np.int64)
            # A candidate costs its index, and a fraction of an operation per near row.
            step = max(1, 4 * TASK_WORK // (tile.n_own + tile.n_other + 8 * BITS))
            for start in range(0, len(candidates), step):
                batch = slice(start, start + step)
                count_tile(
                    tile.n_own,
                    tile.n_other,
                    codes[batch],
                    self._windows(candidates[batch], rows[tile.part]),
                    n_codes[batch],
                    before[tile.part],
                    tile.labels,
                    term,
                    tile.scratch,
                    totals[batch],
                )
            return totals

        parts = self._each_tile(rows, task, cost=4 + len(candidates))
        return sum(parts, np.zeros(len(candidates), np.int64))

    def sum_by_set(
        self, count: Kernel, n_sets: int, rows: Array, reference: Array, term: Term
    ) -> Array:
        """Sum `term` over `rows` under several sets of columns, in one pass.

        The kernel `count` makes one set for each of the last `n_sets` columns. All sets
        have the columns before those.
        """
        n_codes = self.relation.n_codes[self.columns]

        def task(tile: _Tile) -> Array:
            totals = np.empty(n_sets, np.int64)
            count(
                tile.n_own,
                tile.n_other,
                self._sorted_table.codes,
                tile.windows,
                n_codes,
                reference[tile.part],
                tile.labels,
                term,
                tile.scratch,
                totals,
            )
            return totals

        n_shared = len(self.columns) - n_sets
        parts = self._each_tile(rows, task, cost=4 + n_sets, n_columns=n_shared)
        return sum(parts, np.zeros(n_sets, np.int64))

    @cached_property
    def _sorted_table(self) -> SortedTable:
        codes = self._sorted_codes(self.columns)
        leading = codes[:_MAX_SORT_COLUMNS]
        starts = np.arange(0, codes.shape[1], BOX)
        low = np.minimum.reduceat(leading, starts, axis=1)
        high = np.maximum.reduceat(leading, starts, axis=1)
        high[low == 0] = np.iinfo(np.uint32).max  # a gap is near everything
        labels = self.layout.labels.take(self._order)
        return SortedTable(codes, labels, low, high)

    def _windows(self, columns: Array, rows: Array) -> Array:
        """Return some rows' first and last related codes: (n_columns, 2, n_rows)."""
        cells = columns[:, None].astype(np.intp) * self.layout.n_rows + rows
        ends = self.relation.first.take(cells), self.relation.last.take(cells)
        return np.stack(ends, axis=1)

    def _each_tile(
        self,
        rows: Array,
        task: Callable[[_Tile], Any],
        cost: int,
        compare_from: Array | None = None,
        n_columns: int | None = None,
    ) -> list[Any]:
        """Cut `rows` into tiles, find the rows near each, and return ``task(tile)``.

        `cost` estimates the operations per tile and row of the table. `compare_from`
        has, for each tile, the position in the sorted table where its search starts.
        Rows are near by the first `n_columns`, if that is given.
        """
        if not len(rows):
            return []
        layout, relation = self.layout, self.relation
        codes, sorted_labels, low, high = self._sorted_table
        some = slice(n_columns)
        table = SortedTable(codes[some], sorted_labels, low[some], high[some])
        n_codes = relation.n_codes[self.columns]

        def visit(scratch: Scratch, start: int) -> Any:
            part = slice(start, start + BITS)
            windows = self._windows(self.columns, rows[part])
            labels = layout.labels.take(rows[part])
            position = 0 if compare_from is None else int(compare_from[start // BITS])
            n_own, n_other = find_near(
                table, windows, n_codes, labels, layout.is_ordinal, position, scratch
            )
            return task(_Tile(part, windows, labels, scratch, n_own, n_other))

        starts = range(0, len(rows), BITS)
        work = len(starts) * layout.n_rows * cost
        return layout.threads.map_with(visit, layout.tile_scratch, starts, work=work)
