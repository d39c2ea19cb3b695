"""Counting on a sparse relation: each open row keeps a list of its neighbours."""

import numpy as np
from scipy.sparse import csr_array

from .._typing import Array
from ._base import Counts, Granules, only_open, split_evenly, starts_of
from ._pair_kernels import filter_lists, score_lists
from ._terms import Form, Term
from .vectors import CODES_PER_VECTOR


class Pairs(Granules):
    """The granules of the open rows, end to end, each with the row's class first."""

    def __init__(
        self, like: Granules, columns: tuple[int, ...], counts: Counts, members: Array
    ) -> None:
        self.layout, self.drops_pure = like.layout, like.drops_pure
        self.columns, self.counts, self.members = columns, counts, members
        self.starts = starts_of(counts.size)

    def matrix(self) -> csr_array:
        """Return the granules of the open rows as a boolean n x n sparse array."""
        rows, size, _ = self.counts
        ones, n = np.ones(len(self.members), bool), self.layout.n_rows
        return csr_array((ones, (np.repeat(rows, size), self.members)), (n, n))

    def _ranges(
        self, per_member: int, per_row: int
    ) -> tuple[list[tuple[int, int]], int]:
        """Cut the open rows into tasks by these costs; also return the total."""
        work = self.starts * per_member + np.arange(len(self.starts)) * per_row
        return split_evenly(work, 1, self.layout.threads.count), int(work[-1])

    def _add(self, columns: tuple[int, ...]) -> "Pairs":
        layout, relation = self.layout, self.layout.relation
        rows, starts = self.counts.rows, self.starts
        added = np.array(columns, np.uint32)
        size, same = self.counts.size.copy(), self.counts.same.copy()

        def keep(some: tuple[int, int]) -> Array:
            low, high = some
            members = self.members[starts[low] : starts[high]]
            out = np.empty_like(members)
            n_kept = filter_lists(
                rows[low:high],
                size[low:high],
                same[low:high],
                members,
                relation.codes,
                relation.first,
                relation.last,
                added,
                self.drops_pure,
                out,
            )
            return out[:n_kept]

        ranges, work = self._ranges(2, 8 * min(len(columns), 8))
        parts = layout.threads.map(keep, ranges, work=work)
        counts = only_open(Counts(rows, size, same), self.drops_pure)
        members = np.concatenate([self.members[:0], *parts])
        return Pairs(self, self.columns + columns, counts, members)

    def _totals(self, candidates: Array, term: Term) -> Array:
        layout, (rows, size, same) = self.layout, self.counts
        if not layout.has_row_windows and term.form != Form.SHRINKAGE:
            # On a huge table, a few lists are not worth turning all its columns into
            # rows.
            sums = (self._add((j,)).terms(term).sum() for j in candidates.tolist())
            return np.fromiter(sums, np.int64, len(candidates))
        row_codes, (first, last) = layout.row_codes, layout.row_windows
        width = row_codes.shape[1]

        def score(some: tuple[int, int]) -> Array:
            low, high = some
            totals = np.zeros(len(candidates), np.int64)
            score_lists(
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
