"""Counting on a sparse relation: each open row keeps a list of its neighbours."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._jit import helper, kernel
from .._typing import Array
from ._base import Counts, Granules, Layout, split_evenly, starts_of
from ._terms import Term, evaluate
from ._vectors import CODES_PER_VECTOR, add_related, load, no_bits, store


class Pairs(Granules):
    """The granules of the open rows, end to end, each with the row's class first."""

    def __init__(
        self, layout: Layout, columns: tuple[int, ...], counts: Counts, members: Array
    ) -> None:
        self.layout, self.columns, self.counts = layout, columns, counts
        self.members = members
        self.starts = starts_of(counts.size)

    def matrix(self) -> csr_array:
        """Return the granules of the open rows as a boolean n x n sparse array."""
        rows, size, _ = self.counts
        ones, n = np.ones(len(self.members), bool), self.layout.n_rows
        return csr_array((ones, (np.repeat(rows, size), self.members)), (n, n))

    def _ranges(
        self, per_member: int, per_row: int
    ) -> tuple[list[tuple[int, int]], int]:
        work = self.starts * per_member + np.arange(len(self.starts)) * per_row
        return split_evenly(work, 1, self.layout.threads.count), int(work[-1])

    def _refine(self, columns: tuple[int, ...]) -> "Pairs":
        layout, relation = self.layout, self.layout.relation
        rows, starts, added = (
            self.counts.rows,
            self.starts,
            np.array(columns, np.uint32),
        )
        size, same = self.counts.size.copy(), self.counts.same.copy()

        def keep(some: tuple[int, int]) -> Array:
            low, high = some
            members = self.members[starts[low] : starts[high]]
            out = np.empty_like(members)
            n_kept = _filter_lists(
                rows[low:high],
                size[low:high],
                same[low:high],
                members,
                relation.codes,
                relation.first,
                relation.last,
                added,
                layout.keep_pure,
                out,
            )
            return out[:n_kept]

        ranges, work = self._ranges(2, 8 * min(len(columns), 8))
        parts = layout.threads.map(keep, ranges, work=work)
        is_open = layout.is_open(size, same)
        counts = Counts(rows[is_open], size[is_open], same[is_open])
        members = np.concatenate([self.members[:0], *parts])
        return Pairs(layout, self.columns + columns, counts, members)

    def _totals(self, candidates: Array, term: Term) -> Array:
        layout, (rows, size, same) = self.layout, self.counts
        row_codes, (first, last) = layout.row_codes, layout.row_windows
        width = row_codes.shape[1]

        def score(some: tuple[int, int]) -> Array:
            low, high = some
            totals = np.zeros(len(candidates), np.int64)
            _score_lists(
                rows[low:high],
                size[low:high],
                same[low:high],
                self.members[self.starts[low] :],
                row_codes,
                first,
                last,
                candidates,
                layout.labels,
                term,
                np.empty(width, np.uint32),
                np.empty(width, np.uint32),
                totals,
            )
            return totals

        ranges, work = self._ranges(width // CODES_PER_VECTOR, 2 * len(candidates))
        parts = layout.threads.map(score, ranges, work=work)
        return sum(parts, np.zeros(len(candidates), np.int64))


@helper
def _keep_related(
    members: Array,
    start: int,
    count: int,
    codes: Array,
    first: int,
    last: int,
    out: Array,
    end: int,
) -> int:
    n_kept = 0
    for i in range(count):
        member = members[np.uint64(start + i)]
        code = codes[member]
        out[np.uint64(end + n_kept)] = member
        n_kept += (code == 0) | ((first <= code) & (code <= last))
    return n_kept


@kernel
def _filter_lists(
    rows: Array,
    size: Array,
    same: Array,
    members: Array,
    codes: Array,
    first: Array,
    last: Array,
    columns: Array,
    keep_pure: bool,
    out: Array,
) -> int:
    """Write the lists that stay open under `columns` to `out`; update the counts."""
    start: Any = 0
    end: Any = 0
    for i in range(len(rows)):
        row, own, other = rows[i], np.int64(same[i]), np.int64(size[i] - same[i])
        source, at = members, start
        start += own + other
        for column in columns:
            line, low, high = codes[column], first[column, row], last[column, row]
            kept = _keep_related(source, at, own, line, low, high, out, end)
            other = _keep_related(
                source, at + own, other, line, low, high, out, end + kept
            )
            source, at, own = out, end, kept
            if other == 0 and (own == 1 or not keep_pure):
                break
        else:
            end += own + other
        size[i], same[i] = own + other, own
    return end


@kernel
def _score_lists(
    rows: Array,
    size: Array,
    same: Array,
    members: Array,
    row_codes: Array,
    first: Array,
    last: Array,
    candidates: Array,
    labels: Array,
    term: Term,
    sizes: Array,
    sames: Array,
    totals: Array,
) -> None:
    """Add each row's term to `totals`, comparing 16 columns at a time."""
    width = row_codes.shape[1] // CODES_PER_VECTOR
    start = np.uint64(0)
    for i in range(len(rows)):
        row, middle, stop = rows[i], start + same[i], start + size[i]
        for vector in range(width):
            low = load(first, row * width + vector)
            high = load(last, row * width + vector)
            counts = no_bits()
            for k in range(start, middle):
                codes = load(row_codes, members[k] * width + vector)
                counts = add_related(counts, codes, low, high)
            store(sames, vector, counts)
            for k in range(middle, stop):
                codes = load(row_codes, members[k] * width + vector)
                counts = add_related(counts, codes, low, high)
            store(sizes, vector, counts)
        before, label = np.int64(size[i]), np.int64(labels[row])
        for j in range(len(candidates)):
            g, s = np.int64(sizes[candidates[j]]), np.int64(sames[candidates[j]])
            totals[j] += evaluate(term, g, s, before, label)
        start = stop
