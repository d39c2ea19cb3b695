"""The interface of the three counting methods, and the data that they share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._table import Relation
from .._threads import MIN_PARALLEL_WORK, Threads
from .._typing import Array
from ._terms import Term, evaluate_rows
from ._vectors import BITS, aligned

# Operations in one kernel call: a few milliseconds, so that Ctrl-C is prompt.
TASK_WORK = 2_000_000


class Counts(NamedTuple):
    """The open rows, and g and s for each."""

    rows: Array
    size: Array
    same: Array


class Layout:
    """A relation and its labels, arranged for the kernels as they come to need it."""

    def __init__(
        self,
        relation: Relation,
        labels: Array | None,
        keep_pure: bool,
        threads: Threads,
    ) -> None:
        self.relation = relation
        self.n_rows = relation.n_rows
        self.keep_pure = keep_pure or labels is None
        self.labels = np.zeros(self.n_rows, np.uint32)
        if labels is not None:
            self.labels[:] = labels
        self.class_sizes = np.bincount(self.labels, minlength=1)
        self.threads = threads
        self.spare_scratch: list[Any] = []  # fresh memory costs page faults

    def is_open(self, size: Array, same: Array) -> Array:
        """Mask the rows that further columns can still matter to."""
        return size > (1 if self.keep_pure else same)

    @cached_property
    def row_codes(self) -> Array:
        """The codes with one line per row, padded to whole vectors."""
        return self._by_row(self.relation.codes)

    @cached_property
    def narrow_row_codes(self) -> Array:
        """`row_codes` as bytes, if they fit: a quarter of the memory to read."""
        if self.relation.n_codes.max() > 256:
            return self.row_codes
        return self._by_row(self.relation.codes, np.uint8)

    @cached_property
    def row_windows(self) -> tuple[Array, Array]:
        """Both ends of the windows, laid out as `row_codes`."""
        return self._by_row(self.relation.first), self._by_row(self.relation.last)

    def _by_row(self, table: Array, dtype: type = np.uint32) -> Array:
        n_columns = len(table)
        per_vector = BITS // 8 // np.dtype(dtype).itemsize
        width = -(-n_columns // per_vector) * per_vector
        out = aligned(self.n_rows * width, dtype).reshape(self.n_rows, width)
        step = max(64, 2**16 // max(width, 1))  # a block that stays in cache

        def copy(start: int) -> None:
            out[start : start + step, :n_columns] = table[:, start : start + step].T
            out[start : start + step, n_columns:] = 0

        self.threads.map(copy, range(0, self.n_rows, step), work=table.size)
        return out


class Granules(ABC):
    """The granules of all rows under a set of columns. Instances never change."""

    layout: Layout
    columns: tuple[int, ...]
    counts: Counts

    @cached_property
    def labels(self) -> Array:
        """The class of each open row."""
        return self.layout.labels.take(self.counts.rows)

    def refine(self, columns: Sequence[int] | Array) -> "Granules":
        """Return the granules with `columns` added."""
        return self._refine(tuple(map(int, columns))) if len(columns) else self

    def totals(self, candidates: Sequence[int] | Array, term: Term) -> Array:
        """For each candidate, sum `term` over the rows with that column added."""
        return self._totals(np.array(candidates, np.uint32), term)

    def terms(self, term: Term, same: Array | None = None) -> Array:
        """Return `term` for each open row; `same` stands in for s if given."""
        rows, size, own = self.counts
        out = np.empty(len(rows), np.int64)
        same = own if same is None else same
        evaluate_rows(term, size, same, self.layout.n_rows, self.labels, out)
        return out

    def of_all_rows(self, values: Array, default: int) -> Array:
        """Spread one value per open row over all rows."""
        out = np.full(self.layout.n_rows, default, values.dtype)
        out[self.counts.rows] = values
        return out

    def sizes(self) -> Array:
        """Return g for every row. This needs granules that keep their pure rows."""
        return self.of_all_rows(self.counts.size, 1)

    @abstractmethod
    def matrix(self) -> csr_array:
        """Return the granules of the open rows as a boolean n x n sparse array."""

    @abstractmethod
    def _refine(self, columns: tuple[int, ...]) -> "Granules": ...

    @abstractmethod
    def _totals(self, candidates: Array, term: Term) -> Array: ...


def starts_of(size: Array) -> Array:
    """Return where runs of these sizes start, and where the last one ends."""
    starts = np.zeros(len(size) + 1, np.int64)
    np.cumsum(size, dtype=np.int64, out=starts[1:])
    return starts


def split_evenly(starts: Array, cost: int, n_threads: int) -> list[tuple[int, int]]:
    """Cut items into ranges of about equal work.

    Item ``i`` has ``starts[i + 1] - starts[i]`` elements, which take `cost` each.
    """
    n_items, work = len(starts) - 1, int(starts[-1]) * cost
    if n_items == 0:
        return []
    n_parts = min(work // TASK_WORK + 1, n_items)
    if n_threads > 1 and work >= MIN_PARALLEL_WORK:
        n_parts = max(n_parts, 2 * n_threads)
    if n_parts == 1:
        return [(0, n_items)]
    marks = np.linspace(0, starts[-1], n_parts + 1).astype(starts.dtype)
    return list(pairwise(sorted(set(np.searchsorted(starts, marks).tolist()))))
