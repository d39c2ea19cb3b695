"""Visit the rows of a table a tile at a time, under one set of columns."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._threads import TASK_WORK
from .._typing import Array
from ._base import starts_of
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
from .vectors import BITS, WORDS

# Later columns are hardly in order, so their boxes would skip nothing.
_MAX_SORT_COLUMNS = 12
_NO_TERM = Term(int(Form.IS_IMPURE), 1)
_PLACES = np.arange(BITS, dtype=np.uint32)


class _Tile(NamedTuple):
    """A tile as a small table of its own, of just the chosen columns."""

    places: Array  # 0, 1, 2 and so on
    first: Array  # (n_tile_rows, n_chosen) uint32
    last: Array
    labels: Array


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

    def count(
        self, rows: Array, drops_pure: bool = False, most_pairs: float = 0
    ) -> tuple[Array, Array, Array | None]:
        """Return g and s for `rows`, and the open ones' members if those are few.

        Those are listed as `Pairs` stores them, in the same visit to each tile.
        """
        size, same = np.empty((2, len(rows)), np.uint32)
        # Adding a column that is already there changes nothing.
        again, codes = (
            np.array([len(self.columns) - 1], np.uint32),
            self._sorted_table.codes[-1:],
        )
        n_codes, may_list = self.relation.n_codes[self.columns], [most_pairs > 0]

        def task(
            scratch: Scratch, part: slice, tile: _Tile, n_own: int, n_other: int
        ) -> Any:
            count_tile(
                *(
                    tile.places,
                    n_own,
                    n_other,
                    again,
                    codes,
                    tile.first,
                    tile.last,
                    n_codes,
                ),
                *(size[part], tile.labels, _NO_TERM, scratch, np.zeros(1, np.int64)),
            )
            own, other = scratch.counts[:, : len(tile.places)]
            size[part], same[part] = own + other, own
            is_open = other > 0 if drops_pure else own + other > 1
            # One tile far over its share ends the listing; a second visit can still
            # list.
            if not may_list[0] or size[part].sum() > 4 * BITS * most_pairs / len(rows):
                may_list[0] = False
                return None
            starts = starts_of(size[part])
            members = np.empty(starts[-1], np.uint32)
            for near, count in ((scratch.own, n_own), (scratch.other, n_other)) * int(
                is_open.any()
            ):
                list_members(
                    near.positions[:count], near.masks, self._order, starts, members
                )
            return members[is_open.repeat(size[part])]

        lists = self._each_tile(rows, task, cost=8)
        if not may_list[0] or sum(map(len, lists)) > most_pairs:
            return size, same, None
        return size, same, np.concatenate([np.empty(0, np.uint32), *lists])

    def in_conflict(self, rows: Array) -> Array:
        """Return those of `rows` that are related to a row of another class.

        Where few are, this takes a quarter of the time of counting: a tile looks only
        at the rows after it, and after its class's if that has tiles of its own.
        """
        rows, labels = self.arrange(rows), self._sorted_table.labels
        is_wanted, found = np.zeros((2, self.layout.n_rows), bool)
        is_wanted[rows] = True
        ends = np.append(np.flatnonzero(np.diff(labels)) + 1, len(labels))
        firsts = ends[ends.searchsorted(np.arange(0, len(labels), BITS), side="right")]

        def task(
            scratch: Scratch, part: slice, tile: _Tile, n_own: int, n_other: int
        ) -> None:
            positions, masks = scratch.other
            found[self._order[positions[:n_other]]] = True
            met = np.bitwise_or.reduce(
                masks[: n_other * WORDS].reshape(-1, WORDS), axis=0
            )
            bits = np.unpackbits(
                met.view(np.uint8), count=len(tile.places), bitorder="little"
            )
            found[self._order[part][bits > 0]] = True

        self._each_tile(self._order, task, cost=2, firsts=firsts)
        return np.flatnonzero(found & is_wanted).astype(np.uint32)

    def score(self, rows: Array, before: Array, candidates: Array, term: Term) -> Array:
        """Sum `term` over `rows`, whose g is `before`, for each added candidate."""
        layout, codes = self.layout, self._sorted_codes(candidates)
        windows = layout.row_windows

        def task(
            scratch: Scratch, part: slice, _: _Tile, n_own: int, n_other: int
        ) -> Array:
            totals = np.zeros(len(candidates), np.int64)
            # A candidate costs its index, and a fraction of an operation per near row.
            step = max(1, 4 * TASK_WORK // (n_own + n_other + 8 * BITS))
            for first in range(0, len(candidates), step):
                some = slice(first, first + step)
                count_tile(
                    *(
                        rows[part],
                        n_own,
                        n_other,
                        candidates[some],
                        codes[some],
                        *windows,
                    ),
                    *(
                        self.relation.n_codes,
                        before[part],
                        layout.labels,
                        term,
                        scratch,
                    ),
                    totals[some],
                )
            return totals

        parts = self._each_tile(rows, task, cost=4 + len(candidates))
        return sum(parts, np.zeros(len(candidates), np.int64))

    @cached_property
    def _sorted_table(self) -> SortedTable:
        codes = self._sorted_codes(self.columns)
        leading, starts = codes[:_MAX_SORT_COLUMNS], np.arange(0, codes.shape[1], BOX)
        low = np.minimum.reduceat(leading, starts, axis=1)
        high = np.maximum.reduceat(leading, starts, axis=1)
        high[low == 0] = np.iinfo(np.uint32).max  # a gap is near everything
        labels = self.layout.labels.take(self._order)
        return SortedTable(codes, labels, low, high)

    def _each_tile(
        self,
        rows: Array,
        task: Callable[..., Any],
        cost: int,
        firsts: Array | None = None,
    ) -> list[Any]:
        """Call ``task(scratch, part, tile, n_own, n_other)`` on tiles ``rows[part]``.

        With `firsts`, each tile is compared only with the table from that position on.
        """
        if not len(rows):
            return []
        layout, relation, table = self.layout, self.relation, self._sorted_table
        n_codes, most_codes = (
            relation.n_codes[self.columns],
            int(relation.n_codes.max()),
        )
        offsets = self.columns.astype(np.intp) * layout.n_rows

        def visit(start: int) -> Any:
            part = slice(start, start + BITS)
            try:
                scratch = layout.spare_scratch.pop()
            except IndexError:
                n_classes = len(layout.class_sizes)
                scratch = Scratch.allocate(layout.n_rows, most_codes, n_classes)
            cells = rows[part, None] + offsets
            windows = relation.first.take(cells), relation.last.take(cells)
            tile = _Tile(
                _PLACES[: len(cells)], *windows, layout.labels.take(rows[part])
            )
            first = 0 if firsts is None else int(firsts[start // BITS])
            near = find_near(
                tile.places, table, *windows, n_codes, tile.labels, first, scratch
            )
            result = task(scratch, part, tile, *near)
            layout.spare_scratch.append(scratch)
            return result

        starts = range(0, len(rows), BITS)
        return layout.threads.map(
            visit, starts, work=len(starts) * layout.n_rows * cost
        )
