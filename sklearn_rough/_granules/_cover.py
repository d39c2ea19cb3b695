"""Counting on an equivalence that a few gaps blur, in time about linear in the rows.

Rows with the same codes so far, gaps included, have the same granule. They are the
*owners* of a block, whose other members are *guests*: rows that are related to them
only through a gap. Blocks with no gap in them at all are left to a `Partition`.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._threads import TASK_WORK
from .._typing import Array
from ._base import Counts, Granules, split_evenly, starts_of
from ._cover_kernels import score_cover, score_cover_bytes, split_cover
from ._layout import Layout
from ._partition import FEW_CODES, Partition
from ._partition_kernels import Candidates, count_blocks
from ._terms import Term
from ._tiles import Tiles
from .vectors import BYTES

# A row with a gap is a guest of every value. Up to this many guests for each row, over
# all columns, blocks beat tiles; and blocks that still swell beyond the second number
# of entries for each row are handed over to tiles.
MAX_GUESTS, MAX_ENTRIES = 1, 16


def has_few_gaps(layout: Layout) -> bool:
    """Tell whether gaps alone blur a relation, and are few enough for blocks."""
    relation, n_guests = layout.relation, 0
    for j in np.flatnonzero(~relation.is_equivalence):
        known = relation.codes[j] > 0
        n_gaps = layout.n_rows - int(np.count_nonzero(known))
        n_guests += n_gaps * int(relation.n_codes[j] - 1)
        has_radius = ((relation.first[j] != relation.last[j]) & known).any()
        if has_radius or n_guests > MAX_GUESTS * layout.n_rows:
            return False
    return True


class Blocks(NamedTuple):
    """Block ``b`` is entries ``starts[b]:starts[b + 1]``, sorted by class."""

    rows: Array
    labels: Array
    is_owner: Array
    starts: Array

    def keep(self, mask: Array) -> "Blocks":
        """Return some of the blocks."""
        sizes = np.diff(self.starts)
        entries = mask.repeat(sizes)
        rows, labels, is_owner = (x[entries] for x in self[:3])
        return Blocks(rows, labels, is_owner, starts_of(sizes[mask]))


class Cover(Granules):
    """Blocks that gaps touch, and a partition of the rest."""

    def __init__(self, plain: Partition, blocks: Blocks, has_gap: Array) -> None:
        self.layout, self.drops_pure = plain.layout, plain.drops_pure
        self.columns = plain.columns
        self.plain, self.blocks, self._has_gap = plain, blocks, has_gap

    @classmethod
    def whole(cls, layout: Layout, drops_pure: bool) -> "Cover":
        """Return the single block of all rows."""
        one, relation = Partition.whole(layout, drops_pure), layout.relation
        blocks = Blocks(one.rows, one.labels, np.ones(len(one.rows), bool), one.starts)
        none = Partition(
            layout, drops_pure, (), one.rows[:0], one.labels[:0], one.starts[:1]
        )
        has_gap = np.zeros(layout.n_rows, bool)
        for j in np.flatnonzero(~relation.is_equivalence):
            has_gap |= relation.codes[j] == 0
        return cls(none, blocks, has_gap)

    @cached_property
    def counts(self) -> Counts:  # type: ignore[override]
        """The open rows, and g and s for each."""
        rows, labels, is_owner, starts = self.blocks
        size, same = np.empty_like(rows), np.empty_like(rows)
        count_blocks(starts, labels, size, same)
        parts = zip(self.plain.counts, (rows, size, same), strict=True)
        return Counts(*(np.concatenate([plain, own[is_owner]]) for plain, own in parts))

    def matrix(self) -> csr_array:
        """Return the granules of the open rows as a boolean n x n sparse array."""
        rows, _, is_owner, starts = self.blocks
        shape = len(starts) - 1, self.layout.n_rows
        owners, members = (
            csr_array((x, rows, starts), shape) for x in (is_owner, rows >= 0)
        )
        return csr_array(owners.T @ members + self.plain.matrix())

    def _add(self, columns: tuple[int, ...]) -> Granules:
        layout, plain, blocks = self.layout, self.plain, self.blocks
        for done, column in enumerate(columns):
            if not len(blocks.rows):
                return Cover(plain._add(columns[done:]), blocks, self._has_gap)
            split = self._split(blocks, column)
            if split is None:
                return Tiles.whole(layout, self.drops_pure).add(self.columns + columns)
            blocks, is_touched = split
            plain = plain._add((column,))
            if not is_touched.all():
                rows, labels, _, starts = blocks.keep(~is_touched)
                plain = Partition(
                    *(layout, self.drops_pure, plain.columns),
                    np.concatenate([plain.rows, rows]),
                    np.concatenate([plain.labels, labels]),
                    np.concatenate([plain.starts, plain.starts[-1] + starts[1:]]),
                )
                blocks = blocks.keep(is_touched)
        return Cover(plain, blocks, self._has_gap)

    def _split(self, blocks: Blocks, column: int) -> tuple[Blocks, Array] | None:
        """Return the open parts and which have a gap, unless they swell too far."""
        layout = self.layout
        codes = layout.relation.codes[column]
        n_codes = int(layout.relation.n_codes[column])

        def split(some: tuple[int, int]) -> tuple[Array, ...] | None:
            bounds = blocks.starts[some[0] : some[1] + 1]
            n_entries = int(bounds[-1] - bounds[0])
            # Memory that is never written to costs nothing.
            for room in (3 * n_entries, MAX_ENTRIES * layout.n_rows):
                rows, labels, sizes = np.empty((3, room), np.uint32)
                is_owner, is_touched = np.empty((2, room), bool)
                n_out, n_blocks = split_cover(
                    *(*blocks[:3], bounds, codes, self._has_gap, self.drops_pure),
                    np.zeros((n_codes, 4), np.int64),
                    np.empty(n_codes, np.int64),
                    np.empty(n_entries, np.uint32),
                    *(rows, labels, is_owner, sizes, is_touched),
                )
                if n_out >= 0:
                    entries = rows[:n_out], labels[:n_out], is_owner[:n_out]
                    return *entries, sizes[:n_blocks], is_touched[:n_blocks]
            return None

        tasks = split_evenly(blocks.starts, 10, layout.threads.count)
        results = layout.threads.map(split, tasks, work=10 * len(blocks.rows))
        parts = [part for part in results if part is not None]
        if (
            len(parts) < len(tasks)
            or sum(len(x[0]) for x in parts) > MAX_ENTRIES * layout.n_rows
        ):
            return None
        rows, labels, is_owner, sizes, is_touched = map(
            np.concatenate, zip(*parts, strict=True)
        )
        return Blocks(rows, labels, is_owner, starts_of(sizes)), is_touched

    def _totals(self, candidates: Array, term: Term) -> Array:
        layout, blocks = self.layout, self.blocks
        totals = self.plain._totals(candidates, term)
        if not len(blocks.rows) or not len(candidates):
            return totals
        order = np.argsort(candidates)
        candidates, row_codes = candidates[order], layout.narrow_row_codes
        n_codes = layout.relation.n_codes[candidates]
        offsets, narrow = starts_of(n_codes).astype(np.uint32), row_codes.itemsize == 1
        few_codes = int(n_codes.max()) if narrow and n_codes.max() <= FEW_CODES else 0
        step = max(BYTES, 2 * TASK_WORK // len(blocks.rows))
        tasks = [
            (blocks.starts[low : high + 1], slice(first, first + step))
            for low, high in split_evenly(
                blocks.starts, len(candidates), layout.threads.count
            )
            for first in range(0, len(candidates), step)
        ]

        def score(tallies: Array, task: tuple[Array, slice]) -> Array:
            (bounds, part), out = task, np.zeros_like(totals)
            counters = np.empty((max(few_codes, 2), row_codes.shape[1]), np.uint8)
            own = offsets[part.start : part.stop + 1]
            some = Candidates(row_codes, candidates[part], own, 0, few_codes, counters)
            run = score_cover_bytes if narrow else score_cover
            run(*blocks[:3], bounds, some, term, *tallies, out[part])
            return out

        totals[order] += sum(
            layout.threads.map_with(
                score,
                lambda: np.zeros((2, offsets[-1]), np.uint32),
                tasks,
                work=len(blocks.rows) * len(candidates),
            )
        )
        return totals
