"""Counting on an equivalence: rows grouped by block, in time linear in the rows."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .._threads import TASK_WORK
from .._typing import Array
from ._base import Counts, Granules, split_evenly, starts_of
from ._layout import Layout
from ._partition_kernels import (
    Candidates,
    count_blocks,
    score_blocks,
    score_bytes,
    split_blocks,
)
from ._terms import Term
from .vectors import BYTES, CODES_PER_VECTOR

# Columns are split on as one key while its tally, of this many values, fits L1 cache.
MAX_KEYS = 4096
# Up to this many codes in a column, comparing with each beats a table of counters.
FEW_CODES = 24


class Partition(Granules):
    """Block ``b`` holds ``rows[starts[b]:starts[b + 1]]``, sorted by class.

    The rows' classes travel with them, which saves a cache miss per row and pass.
    """

    def __init__(
        self,
        layout: Layout,
        drops_pure: bool,
        columns: tuple[int, ...],
        rows: Array,
        labels: Array,
        starts: Array,
    ) -> None:
        self.layout, self.drops_pure, self.columns = layout, drops_pure, columns
        self.rows, self.labels, self.starts = rows, labels, starts

    @classmethod
    def whole(cls, layout: Layout, drops_pure: bool) -> "Partition":
        """Return the partition with a single block."""
        n = layout.n_rows
        narrow = layout.labels.astype(np.min_scalar_type(len(layout.class_sizes)))
        rows = np.argsort(narrow, kind="stable").astype(np.uint32)  # a radix sort
        starts = np.array([0, n])
        if n <= (layout.class_sizes.max() if drops_pure else 1):
            rows, starts = rows[:0], starts[:1]
        return cls(layout, drops_pure, (), rows, layout.labels.take(rows), starts)

    @cached_property
    def counts(self) -> Counts:  # type: ignore[override]
        """The open rows, and g and s for each."""
        size, same = np.empty_like(self.rows), np.empty_like(self.rows)
        count_blocks(self.starts, self.labels, size, same)
        return Counts(self.rows, size, same)

    def matrix(self) -> csr_array:
        """Return the granules of the open rows as a boolean n x n sparse array."""
        shape = len(self.starts) - 1, self.layout.n_rows
        blocks = csr_array(
            (np.ones(len(self.rows), bool), self.rows, self.starts), shape
        )
        return csr_array(blocks.T @ blocks)

    def _add(self, columns: tuple[int, ...]) -> "Partition":
        blocks = self.rows, self.labels, self.starts
        n_codes = self.layout.relation.n_codes.tolist()
        pending = list(columns[::-1])
        while pending and len(blocks[0]):
            batch = [pending.pop()]
            n_keys = n_codes[batch[0]] - 1
            while pending and n_keys * (n_codes[pending[-1]] - 1) <= MAX_KEYS:
                batch.append(pending.pop())
                n_keys *= n_codes[batch[-1]] - 1
            blocks = self._split(*blocks, np.array(batch, np.uint32), n_keys)
        return Partition(self.layout, self.drops_pure, self.columns + columns, *blocks)

    def _split(
        self, rows: Array, labels: Array, starts: Array, columns: Array, n_keys: int
    ) -> tuple[Array, Array, Array]:
        layout, relation = self.layout, self.layout.relation

        def split(tally: Array, blocks: tuple[int, int]) -> tuple[Array, Array, Array]:
            bounds = starts[blocks[0] : blocks[1] + 1]
            part = slice(bounds[0], bounds[-1])
            keys, new_rows, new_labels, sizes = np.empty(
                (4, len(rows[part])), np.uint32
            )
            n_rows, n_blocks = split_blocks(
                rows[part],
                labels[part],
                bounds,
                relation.codes,
                relation.n_codes,
                columns,
                self.drops_pure,
                keys,
                tally,
                new_rows,
                new_labels,
                sizes,
            )
            return new_rows[:n_rows], new_labels[:n_rows], sizes[:n_blocks]

        cost = 8 + 2 * len(columns)  # per row: the sort, and a lookup in each column
        parts = layout.threads.map_with(
            split,
            lambda: np.zeros((n_keys, 3), np.uint32),
            split_evenly(starts, cost, layout.threads.count),
            work=len(rows) * cost,
        )
        new_rows, new_labels, sizes = map(np.concatenate, zip(*parts, strict=True))
        return new_rows, new_labels, starts_of(sizes)

    def _totals(self, candidates: Array, term: Term) -> Array:
        layout, starts = self.layout, self.starts
        totals = np.zeros(len(candidates), np.int64)
        if not len(self.rows) or not len(candidates):
            return totals
        order = np.argsort(candidates)
        candidates, row_codes = candidates[order], layout.narrow_row_codes
        n_codes = layout.relation.n_codes[candidates]
        offsets = starts_of(n_codes).astype(np.uint32)
        narrow = row_codes.itemsize == 1
        few_codes = int(n_codes.max()) if narrow and n_codes.max() <= FEW_CODES else 0
        tasks = []
        for low, high in split_evenly(starts, len(candidates), layout.threads.count):
            # A block cannot be cut, so a large one is shared out by candidates.
            n_rows = int(starts[high] - starts[low])
            step = max(
                BYTES if few_codes else CODES_PER_VECTOR, 2 * TASK_WORK // n_rows
            )
            for first in range(0, len(candidates), step):
                tasks.append((starts[low : high + 1], first, first + step))

        def score(tally: Array, task: tuple[Array, int, int]) -> Array:
            bounds, first, stop = task
            counters = np.empty((max(few_codes, 2), row_codes.shape[1]), np.uint8)
            some = Candidates(
                row_codes,
                candidates[first:stop],
                offsets[first : stop + 1],
                1,
                few_codes,
                counters,
            )
            out = np.zeros_like(totals)
            run = score_bytes if narrow else score_blocks
            run(self.rows, bounds, some, self.labels, term, *tally, out[first:stop])
            return out

        parts = layout.threads.map_with(
            score,
            lambda: np.zeros((2, offsets[-1]), np.uint32),
            tasks,
            work=len(self.rows) * len(candidates),
        )
        totals[order] = sum(parts)
        return totals
