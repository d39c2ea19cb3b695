"""Counting on an equivalence: rows grouped by block, in time linear in the rows."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array

from .._threads import TASK_WORK
from .._typing import Array
from ._base import Counts, Granules, is_open, split_evenly, starts_of
from ._layout import Layout
from ._partition_kernels import (
    Candidates,
    count_blocks,
    score_blocks,
    score_blocks_bytes,
    split_blocks,
)
from ._terms import Term
from .vectors import BYTES, CODES_PER_VECTOR

# Blocks are split on several columns at once while those have at most this many
# combinations of codes, so that the tally of the combinations fits the L1 cache.
MAX_KEYS = 4096
# Up to this many codes in a column, one vector comparison for each code is faster than
# a histogram. The comparisons' cost grows with the codes, and the histogram's does not.
FEW_CODES = 24


class Partition(Granules):
    """Block ``b`` holds ``rows[starts[b]:starts[b + 1]]``, sorted by class.

    Only the open blocks are kept. `labels` has the class of each entry of `rows`,
    which saves a cache miss per row in every pass.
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
        self.layout = layout
        self.drops_pure = drops_pure
        self.columns = columns
        self.rows, self.labels, self.starts = rows, labels, starts

    @classmethod
    def whole(cls, layout: Layout, drops_pure: bool) -> "Partition":
        """Return the partition with a single block."""
        # NumPy sorts narrow integers by a radix sort.
        narrow = layout.labels.astype(np.min_scalar_type(len(layout.class_sizes)))
        rows = np.argsort(narrow, kind="stable").astype(np.uint32)
        starts = np.array([0, layout.n_rows])
        if not is_open(starts[-1], layout.class_sizes.max(), drops_pure):
            rows, starts = rows[:0], starts[:1]
        return cls(layout, drops_pure, (), rows, layout.labels.take(rows), starts)

    @cached_property
    def counts(self) -> Counts:  # type: ignore[override]
        size, same = np.empty_like(self.rows), np.empty_like(self.rows)
        count_blocks(self.starts, self.labels, size, same)
        return Counts(self.rows, size, same)

    def matrix(self) -> csr_array:
        shape = len(self.starts) - 1, self.layout.n_rows
        ones = np.ones(len(self.rows), bool)
        blocks = csr_array((ones, self.rows, self.starts), shape)
        return csr_array(blocks.T @ blocks)

    def with_blocks(self, rows: Array, labels: Array, starts: Array) -> "Partition":
        """Return the partition with further blocks, whose `starts` count from 0."""
        return Partition(
            self.layout,
            self.drops_pure,
            self.columns,
            rows=np.concatenate([self.rows, rows]),
            labels=np.concatenate([self.labels, labels]),
            starts=np.concatenate([self.starts, self.starts[-1] + starts[1:]]),
        )

    def _add(self, columns: tuple[int, ...]) -> "Partition":
        rows, labels, starts = self.rows, self.labels, self.starts
        n_values = (self.layout.relation.n_codes - 1).tolist()  # code 0 is for gaps
        pending = list(columns[::-1])
        while pending and len(rows):
            batch = [pending.pop()]
            n_keys = n_values[batch[0]]
            while pending and n_keys * n_values[pending[-1]] <= MAX_KEYS:
                batch.append(pending.pop())
                n_keys *= n_values[batch[-1]]
            added = np.array(batch, np.uint32)
            rows, labels, starts = self._split(rows, labels, starts, added, n_keys)
        columns = self.columns + columns
        return Partition(self.layout, self.drops_pure, columns, rows, labels, starts)

    def _split(
        self, rows: Array, labels: Array, starts: Array, columns: Array, n_keys: int
    ) -> tuple[Array, Array, Array]:
        """Split blocks on `columns`; return the open parts' rows, labels and starts."""
        layout, relation = self.layout, self.layout.relation

        def split(tally: Array, blocks: tuple[int, int]) -> tuple[Array, Array, Array]:
            bounds = starts[blocks[0] : blocks[1] + 1]
            part = slice(bounds[0], bounds[-1])
            length = len(rows[part])
            keys, new_rows, new_labels, sizes = np.empty((4, length), np.uint32)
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
        if not len(self.rows) or not len(candidates):
            return np.zeros(len(candidates), np.int64)
        is_bytes = self.layout.narrow_row_codes.itemsize == 1
        kernel = score_blocks_bytes if is_bytes else score_blocks
        score = partial(kernel, self.rows, self.labels)
        return sum_over_blocks(score, self.layout, self.starts, candidates, term)


def sum_over_blocks(
    score: Callable[..., None],
    layout: Layout,
    starts: Array,
    candidates: Array,
    term: Term,
    *,
    has_gaps: bool = False,
    batch_size: int | None = None,
) -> Array:
    """Return each candidate's total, from a kernel that scores blocks, on threads.

    A task is a range of blocks and a batch of candidates: a block cannot be cut, so
    the work on a large one is divided by candidates. Each task calls
    ``score(starts, batch, term, sizes, sames, totals)``.
    """
    order = np.argsort(candidates)
    candidates = candidates[order]
    row_codes = layout.narrow_row_codes
    n_codes = layout.relation.n_codes[candidates]
    offsets = starts_of(n_codes).astype(np.uint32)
    has_few_codes = row_codes.itemsize == 1 and n_codes.max() <= FEW_CODES
    few_codes = int(n_codes.max()) if has_few_codes else 0
    per_vector = BYTES if has_few_codes else CODES_PER_VECTOR
    tasks = []
    for low, high in split_evenly(starts, len(candidates), layout.threads.count):
        n_rows = int(starts[high] - starts[low])
        step = batch_size or max(per_vector, 2 * TASK_WORK // n_rows)
        for first in range(0, len(candidates), step):
            tasks.append((starts[low : high + 1], first, first + step))

    def run(histograms: Array, task: tuple[Array, int, int]) -> Array:
        bounds, first, stop = task
        batch = Candidates(
            row_codes=row_codes,
            candidates=candidates[first:stop],
            offsets=offsets[first : stop + 1],
            lowest_code=0 if has_gaps else 1,
            few_codes=few_codes,
            counters=np.empty((max(few_codes, 2), row_codes.shape[1]), np.uint8),
        )
        sizes, sames = histograms
        out = np.zeros(len(candidates), np.int64)
        score(bounds, batch, term, sizes, sames, out[first:stop])
        return out

    parts = layout.threads.map_with(
        run,
        lambda: np.zeros((2, offsets[-1]), np.uint32),
        tasks,
        work=int(starts[-1]) * len(candidates),
    )
    totals = np.empty(len(candidates), np.int64)
    totals[order] = sum(parts)
    return totals
