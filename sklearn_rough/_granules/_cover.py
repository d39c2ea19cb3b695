"""Counting on an equivalence that a few gaps blur, in time about linear in the rows.

Rows with the same codes so far, gaps included, have the same granule, which is stored
once, as a block. Those rows are the block's *owners*. Its other members are *guests*:
rows that are related to the owners only through a gap. A row can be a guest of many
blocks, so the blocks cover the rows and do not partition them. A block in which no
row has a gap, in any column, is handed over to a `Partition`.
"""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._threads import TASK_WORK
from .._typing import Array
from ._base import Counts, Granules, split_evenly, starts_of
from ._cover_kernels import score_cover, score_cover_bytes, split_cover
from ._layout import Layout
from ._partition import Partition, sum_over_blocks
from ._partition_kernels import count_blocks
from ._terms import Term
from ._tiles import Tiles
from .vectors import BYTES

# A row with a gap in a column is a guest of each of its values. A cover is faster than
# tiles up to this many guests per row of the table, summed over the columns.
MAX_GUESTS = 1
# Gaps in several columns multiply. If the blocks grow to more than this many entries
# per row of the table, tiles take over, as their memory is linear in the rows.
MAX_ENTRIES = 16
_SPLIT_WORK = 10  # operations to split one entry


def has_few_gaps(layout: Layout) -> bool:
    """Tell whether no column has a radius, and the gaps are few enough for a cover."""
    relation = layout.relation
    n_guests = 0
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
        """Return the blocks that `mask` selects."""
        sizes = np.diff(self.starts)
        entries = mask.repeat(sizes)
        starts = starts_of(sizes[mask])
        return Blocks(
            self.rows[entries], self.labels[entries], self.is_owner[entries], starts
        )


class Cover(Granules):
    """The blocks that hold a row with a gap, and a partition of the other rows."""

    def __init__(self, partition: Partition, blocks: Blocks, has_gap: Array) -> None:
        self.layout = partition.layout
        self.drops_pure = partition.drops_pure
        self.columns = partition.columns
        self.partition = partition
        self.blocks = blocks
        self._has_gap = has_gap  # for each row, whether it has a gap in any column

    @classmethod
    def whole(cls, layout: Layout, drops_pure: bool) -> "Cover":
        """Return the single block of all rows."""
        single = Partition.whole(layout, drops_pure)
        rows, labels, starts = single.rows, single.labels, single.starts
        blocks = Blocks(rows, labels, np.ones(len(rows), bool), starts)
        empty = Partition(layout, drops_pure, (), rows[:0], labels[:0], starts[:1])
        has_gap = np.zeros(layout.n_rows, bool)
        for j in np.flatnonzero(~layout.relation.is_equivalence):
            has_gap |= layout.relation.codes[j] == 0
        return cls(empty, blocks, has_gap)

    @cached_property
    def counts(self) -> Counts:  # type: ignore[override]
        rows, labels, is_owner, starts = self.blocks
        size, same = np.empty_like(rows), np.empty_like(rows)
        count_blocks(starts, labels, size, same)
        of_owners = Counts(rows[is_owner], size[is_owner], same[is_owner])
        fields = zip(self.partition.counts, of_owners, strict=True)
        return Counts(*map(np.concatenate, fields))

    def matrix(self) -> csr_array:
        rows, _, is_owner, starts = self.blocks
        shape = len(starts) - 1, self.layout.n_rows
        owners = csr_array((is_owner, rows, starts), shape)
        members = csr_array((np.ones(len(rows), bool), rows, starts), shape)
        return csr_array(owners.T @ members + self.partition.matrix())

    def _add(self, columns: tuple[int, ...]) -> Granules:
        partition, blocks = self.partition, self.blocks
        for n_added, column in enumerate(columns):
            if not len(blocks.rows):
                return Cover(partition._add(columns[n_added:]), blocks, self._has_gap)
            split = self._split(blocks, column)
            if split is None:
                tiles = Tiles.whole(self.layout, self.drops_pure)
                return tiles.add(self.columns + columns)
            blocks, holds_gap = split
            partition = partition._add((column,))
            if not holds_gap.all():
                rows, labels, _, starts = blocks.keep(~holds_gap)
                partition = partition.with_blocks(rows, labels, starts)
                blocks = blocks.keep(holds_gap)
        return Cover(partition, blocks, self._has_gap)

    def _split(self, blocks: Blocks, column: int) -> tuple[Blocks, Array] | None:
        """Return the open blocks with a column added, and a mask of those with a gap.

        Returns None if they would have too many entries.
        """
        layout = self.layout
        n_codes = int(layout.relation.n_codes[column])
        max_entries = MAX_ENTRIES * layout.n_rows

        def split(task: tuple[int, int]) -> tuple[Array, ...] | None:
            bounds = blocks.starts[task[0] : task[1] + 1]
            n_entries = int(bounds[-1] - bounds[0])
            # The output's size is not known beforehand. Try a modest one, and then the
            # limit: memory that is never written to costs nothing.
            for capacity in (3 * n_entries, max_entries):
                rows, labels, sizes = np.empty((3, capacity), np.uint32)
                is_owner, holds_gap = np.empty((2, capacity), bool)
                n_out, n_blocks = split_cover(
                    blocks.rows,
                    blocks.labels,
                    blocks.is_owner,
                    bounds,
                    layout.relation.codes[column],
                    self._has_gap,
                    self.drops_pure,
                    np.zeros((n_codes, 4), np.int64),  # tally
                    np.empty(n_codes, np.int64),  # owned
                    np.empty(n_entries, np.uint32),  # keys
                    rows,
                    labels,
                    is_owner,
                    sizes,
                    holds_gap,
                )
                if n_out >= 0:
                    entries = rows[:n_out], labels[:n_out], is_owner[:n_out]
                    return *entries, sizes[:n_blocks], holds_gap[:n_blocks]
            return None

        tasks = split_evenly(blocks.starts, _SPLIT_WORK, layout.threads.count)
        results = layout.threads.map(split, tasks, work=_SPLIT_WORK * len(blocks.rows))
        parts = [part for part in results if part is not None]
        if len(parts) < len(tasks) or sum(len(part[0]) for part in parts) > max_entries:
            return None
        fields = zip(*parts, strict=True)
        rows, labels, is_owner, sizes, holds_gap = map(np.concatenate, fields)
        return Blocks(rows, labels, is_owner, starts_of(sizes)), holds_gap

    def _totals(self, candidates: Array, term: Term) -> Array:
        rows, labels, is_owner, starts = self.blocks
        totals = self.partition._totals(candidates, term)
        if not len(rows) or not len(candidates):
            return totals
        is_bytes = self.layout.narrow_row_codes.itemsize == 1
        kernel = score_cover_bytes if is_bytes else score_cover
        return totals + sum_over_blocks(
            partial(kernel, rows, labels, is_owner),
            self.layout,
            starts,
            candidates,
            term,
            has_gaps=True,
            batch_size=max(BYTES, 2 * TASK_WORK // len(rows)),
        )
