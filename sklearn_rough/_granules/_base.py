"""What the four counting methods share: partitions, covers, tiles and pair lists."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from .._threads import MIN_PARALLEL_WORK, TASK_WORK
from .._typing import Array
from ._layout import Layout
from ._terms import Term, evaluate_rows


class Counts(NamedTuple):
    """The open rows, and g and s for each."""

    rows: Array
    size: Array  # g
    same: Array  # s


class Granules(ABC):
    """The granules of all rows under a set of columns. Instances never change.

    Only *open* rows are counted: those that a further column can still matter to. A
    row is closed once it is alone in its granule or, with `drops_pure`, once its
    granule holds no other class. It still counts as a member of others' granules.
    """

    layout: Layout
    drops_pure: bool
    columns: tuple[int, ...]
    counts: Counts
    counts_many_sets = False  # whether it pays to use them as `CountsManySets`

    @property
    def is_deferred(self) -> bool:
        """Whether asking for the counts would start a costly pass."""
        return False

    @cached_property
    def labels(self) -> Array:
        """The class of each open row."""
        return self.layout.labels.take(self.counts.rows)

    def add(self, columns: Sequence[int] | Array) -> "Granules":
        """Return the granules with `columns` added."""
        return self._add(tuple(map(int, columns))) if len(columns) else self

    def totals(self, candidates: Sequence[int] | Array, term: Term) -> Array:
        """For each candidate, sum `term` over the rows with that column added."""
        return self._totals(np.array(candidates, np.uint32), term)

    def terms(self, term: Term, reference: Array | None = None) -> Array:
        """Return `term` for each open row.

        The `reference` count of every row of the table is given if the term needs it.
        """
        rows, size, same = self.counts
        out = np.empty(len(rows), np.int64)
        reference = size if reference is None else reference[rows]
        evaluate_rows(term, size, same, reference, self.labels, out)
        return out

    def of_all_rows(self, values: Array, default: int) -> Array:
        """Extend the open rows' `values` to all rows, with `default` for the others."""
        out = np.full(self.layout.n_rows, default, values.dtype)
        out[self.counts.rows] = values
        return out

    def sizes(self) -> Array:
        """Return g for every row."""
        if self.drops_pure:
            raise ValueError("These granules no longer know the sizes of pure rows.")
        return self.of_all_rows(self.counts.size, 1)

    @abstractmethod
    def matrix(self) -> csr_array:
        """Return the granules of the open rows as a boolean n x n sparse array."""

    @abstractmethod
    def _add(self, columns: tuple[int, ...]) -> "Granules": ...

    @abstractmethod
    def _totals(self, candidates: Array, term: Term) -> Array: ...


class CountsManySets(Protocol):
    """Granules for which one pass counts many larger sets: tiles, and a cluster's."""

    def totals_along(
        self, columns: Sequence[int], term: Term, reference: Array | None
    ) -> Array:
        """Add `columns` one after another, and sum `term` after each."""

    def totals_without_each(
        self, columns: Sequence[int], term: Term, reference: Array | None
    ) -> Array:
        """For each of `columns`, sum `term` with all the others added."""


def is_open(size: Array, same: Array, drops_pure: bool) -> Array:
    """Return a mask of the rows that are open, given their g and s."""
    return size > (same if drops_pure else 1)


def only_open(counts: Counts, drops_pure: bool) -> Counts:
    """Return the counts of the rows that are open."""
    mask = is_open(counts.size, counts.same, drops_pure)
    return Counts(counts.rows[mask], counts.size[mask], counts.same[mask])


def starts_of(size: Array) -> Array:
    """Return where runs of these sizes start, and where the last one ends."""
    starts = np.zeros(len(size) + 1, np.int64)
    np.cumsum(size, dtype=np.int64, out=starts[1:])
    return starts


def split_evenly(starts: Array, cost: int, n_threads: int) -> list[tuple[int, int]]:
    """Cut items into ranges ``(first, stop)`` of about equal work.

    Item ``i`` has ``starts[i + 1] - starts[i]`` elements, which take `cost` each.
    """
    n_items = len(starts) - 1
    work = int(starts[-1]) * cost
    if n_items == 0:
        return []
    n_parts = min(work // TASK_WORK + 1, n_items)
    if n_threads > 1 and work >= MIN_PARALLEL_WORK:
        n_parts = max(n_parts, 2 * n_threads)  # so that a slow part holds up no thread
    if n_parts == 1:
        return [(0, n_items)]
    targets = np.linspace(0, starts[-1], n_parts + 1).astype(starts.dtype)
    cuts = set(np.searchsorted(starts, targets).tolist())
    return list(pairwise(sorted(cuts)))
