"""Counting on an equivalence: rows grouped by block, in time linear in the rows."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .._jit import helper, kernel, twin
from .._typing import Array
from ._base import TASK_WORK, Counts, Granules, Layout, split_evenly, starts_of
from ._terms import Term, evaluate
from ._vectors import CODES_PER_VECTOR, prefetch

# Columns are combined into one key while it has at most this many values.
MAX_KEYS = 4096
_PREFETCH_ROWS = 12
_PURE_MARK = 2**32 - 1


class Partition(Granules):
    """Block ``b`` holds ``rows[starts[b]:starts[b + 1]]``, sorted by class.

    The rows' classes travel with them, which saves a cache miss per row and pass.
    """

    def __init__(
        self,
        layout: Layout,
        columns: tuple[int, ...],
        rows: Array,
        labels: Array,
        starts: Array,
    ) -> None:
        self.layout, self.columns = layout, columns
        self.rows, self.labels, self.starts = rows, labels, starts

    @classmethod
    def whole(cls, layout: Layout) -> "Partition":
        """Return the partition with a single block."""
        n = layout.n_rows
        narrow = layout.labels.astype(np.min_scalar_type(len(layout.class_sizes)))
        rows, starts = (
            np.argsort(narrow, kind="stable").astype(np.uint32),
            np.array([0, n]),
        )
        if not layout.is_open(np.array(n), layout.class_sizes.max()):
            rows, starts = rows[:0], starts[:1]
        return cls(layout, (), rows, layout.labels.take(rows), starts)

    @cached_property
    def counts(self) -> Counts:  # type: ignore[override]
        """The open rows, and g and s for each."""
        size, same = np.empty_like(self.rows), np.empty_like(self.rows)
        _count_blocks(self.starts, self.labels, size, same)
        return Counts(self.rows, size, same)

    def matrix(self) -> csr_array:
        """Return the granules of the open rows as a boolean n x n sparse array."""
        shape = len(self.starts) - 1, self.layout.n_rows
        blocks = csr_array(
            (np.ones(len(self.rows), bool), self.rows, self.starts), shape
        )
        return csr_array(blocks.T @ blocks)

    def _refine(self, columns: tuple[int, ...]) -> "Partition":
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
        return Partition(self.layout, self.columns + columns, *blocks)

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
            n_rows, n_blocks = _split_blocks(
                rows[part],
                labels[part],
                bounds,
                relation.codes,
                relation.n_codes,
                columns,
                layout.keep_pure,
                keys,
                tally,
                new_rows,
                new_labels,
                sizes,
            )
            return new_rows[:n_rows], new_labels[:n_rows], sizes[:n_blocks]

        cost = 8 + 2 * len(columns)
        parts = layout.threads.map_with(
            split,
            lambda: np.zeros((n_keys, 4), np.uint32),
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
        n_codes = layout.relation.n_codes[candidates]
        offsets = np.concatenate([[0], n_codes.cumsum()]).astype(np.uint32)
        row_codes = layout.narrow_row_codes
        score_blocks = _score_bytes if row_codes.itemsize == 1 else _score_blocks
        tasks = []
        for low, high in split_evenly(starts, len(candidates), layout.threads.count):
            # A block cannot be cut, so a large one is shared out by candidates.
            n_rows = int(starts[high] - starts[low])
            step = max(CODES_PER_VECTOR, 2 * TASK_WORK // n_rows)
            for first in range(0, len(candidates), step):
                tasks.append((starts[low : high + 1], slice(first, first + step)))

        def score(tally: Array, task: tuple[Array, slice]) -> Array:
            bounds, some = task
            out = np.zeros_like(totals)
            score_blocks(
                self.rows,
                bounds,
                row_codes,
                candidates[some],
                offsets[some.start : some.stop + 1],
                self.labels,
                term,
                tally[0],
                tally[1],
                out[some],
            )
            return out

        parts = layout.threads.map_with(
            score,
            lambda: np.zeros((2, offsets[-1]), np.uint32),
            tasks,
            work=len(self.rows) * len(candidates),
        )
        return sum(parts, totals)


@helper
def _end_of_class(start: int, stop: int, labels: Array) -> int:
    label = labels[start]
    if labels[stop - 1] == label:
        return stop
    while labels[start] == label:
        start += 1
    return start


@kernel
def _count_blocks(starts: Array, labels: Array, size: Array, same: Array) -> None:
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        while start < stop:
            end = _end_of_class(start, stop, labels)
            for i in range(np.uint64(start), np.uint64(end)):
                size[i], same[i] = stop - starts[block], end - start
            start = end


@kernel
def _split_blocks(
    rows: Array,
    labels: Array,
    starts: Array,
    codes: Array,
    n_codes: Array,
    columns: Array,
    keep_pure: bool,
    keys: Array,
    tally: Array,
    new_rows: Array,
    new_labels: Array,
    sizes: Array,
) -> tuple[int, int]:
    """Sort each block by its key on `columns`, stably, and keep the open parts.

    A line of `tally` holds a key's count, first and last class, and output position.
    Rows come sorted by class, so a part is pure if those two classes are the same.
    """
    for i in range(len(rows)):
        keys[i] = 0
    for column in columns:
        radix = n_codes[column] - 1
        for i in range(len(rows)):
            keys[i] = keys[i] * radix + codes[column, rows[i]] - 1

    n_out = n_blocks = 0
    for block in range(len(starts) - 1):
        start = np.uint64(starts[block] - starts[0])
        stop = np.uint64(starts[block + 1] - starts[0])
        for i in range(start, stop):
            key, label = keys[i], labels[i]
            tally[key, 1] = label if tally[key, 0] == 0 else tally[key, 1]
            tally[key, 2] = label
            tally[key, 0] += 1
        for i in range(start, stop):
            key = keys[i]
            count = tally[key, 0]
            if count:  # the first row of its part
                tally[key, 0] = 0
                tally[key, 3] = _PURE_MARK
                if tally[key, 1] != tally[key, 2] or (keep_pure and count > 1):
                    tally[key, 3] = n_out
                    sizes[n_blocks] = count
                    n_out += count
                    n_blocks += 1
            position = tally[key, 3]
            if position != _PURE_MARK:
                new_rows[position], new_labels[position] = rows[i], labels[i]
                tally[key, 3] = position + 1
    return n_out, n_blocks


@helper
def _tally_rows(
    rows: Array,
    start: int,
    stop: int,
    row_codes: Array,
    candidates: Array,
    offsets: Array,
    tally: Array,
) -> None:
    size, stride = row_codes.itemsize, row_codes.strides[0]
    low = candidates[0] * size
    high = min(candidates[-1] * size, low + 512)
    for i in range(start, stop):
        ahead = rows[min(i + _PREFETCH_ROWS, len(rows) - 1)] * stride
        for line in range((ahead + low) // 64, (ahead + high) // 64 + 1):
            prefetch(row_codes, line)
        row = rows[i]
        for j in range(len(candidates)):
            tally[offsets[j] + row_codes[row, candidates[j]]] += 1


@kernel
def _score_blocks(
    rows: Array,
    starts: Array,
    row_codes: Array,
    candidates: Array,
    offsets: Array,
    labels: Array,
    term: Term,
    sizes: Array,
    sames: Array,
    totals: Array,
) -> None:
    """Add each block's terms to `totals`, for all candidates in one pass.

    `sizes` and `sames` have a cell per candidate and code, and are left at zero. They
    are read by cell or by row, whichever there are fewer of.
    """
    n_candidates = len(candidates)
    codes_each = (offsets[-1] - offsets[0]) // n_candidates
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        before = stop - start
        _tally_rows(rows, start, stop, row_codes, candidates, offsets, sizes)
        one_class = labels[start] == labels[stop - 1]
        tally = sizes if one_class else sames
        while start < stop:
            end = _end_of_class(start, stop, labels)
            label = np.int64(labels[start])
            if not one_class:
                _tally_rows(rows, start, end, row_codes, candidates, offsets, sames)
            if end - start >= codes_each:
                for j in range(n_candidates):
                    for cell in range(offsets[j], offsets[j + 1]):
                        same = np.int64(tally[cell])
                        if same:
                            size = np.int64(sizes[cell])
                            totals[j] += same * evaluate(
                                term, size, same, before, label
                            )
                        tally[cell] = 0
            else:
                for i in range(start, end):
                    for j in range(n_candidates):
                        at = offsets[j] + row_codes[rows[i], candidates[j]]
                        size, same = np.int64(sizes[at]), np.int64(tally[at])
                        totals[j] += evaluate(term, size, same, before, label)
                _clear(rows, start, end, row_codes, candidates, offsets, tally)
            start = end
        if not one_class:
            _clear(rows, starts[block], stop, row_codes, candidates, offsets, sizes)


_score_bytes = twin(_score_blocks, "_score_bytes")


@helper
def _clear(
    rows: Array,
    start: int,
    stop: int,
    row_codes: Array,
    candidates: Array,
    offsets: Array,
    tally: Array,
) -> None:
    # Zeroing a stretch of memory is far cheaper per cell than visiting the rows.
    if 16 * (stop - start) * len(candidates) >= offsets[-1] - offsets[0]:
        for cell in range(offsets[0], offsets[-1]):
            tally[cell] = 0
    else:
        for i in range(start, stop):
            for j in range(len(candidates)):
                tally[offsets[j] + row_codes[rows[i], candidates[j]]] = 0
