"""Counting on a sparse relation: each open row keeps a list of its neighbours."""

import numpy as np
from scipy.sparse import csr_array

from .._typing import Array
from ._base import Counts, Granules, only_open, split_evenly, starts_of
from ._pair_kernels import filter_lists, score_lists
from ._terms import Form, Term
from .vectors import CODES_PER_VECTOR


class Pairs(Granules):
    """The members of each open row's granule, listed end to end in `members`.

    Each list starts with the members that have the row's class.
    """

    def __init__(
        self, parent: Granules, columns: tuple[int, ...], counts: Counts, members: Array
    ) -> None:
        self.layout = parent.layout
        self.drops_pure = parent.drops_pure
        self.columns = columns
        self.counts = counts
        self.members = members
        self.starts = starts_of(counts.size)

    def matrix(self) -> csr_array:
        rows, size, _ = self.counts
        n = self.layout.n_rows
        ones = np.ones(len(self.members), bool)
        return csr_array((ones, (np.repeat(rows, size), self.members)), (n, n))

    def _tasks(
        self, *, per_member: int, per_row: int
    ) -> tuple[list[tuple[int, int]], int]:
        """Return ranges of open rows that take equal work, and the total work."""
        work = self.starts * per_member + np.arange(len(self.starts)) * per_row
        return split_evenly(work, 1, self.layout.threads.count), int(work[-1])

    def _add(self, columns: tuple[int, ...]) -> "Pairs":
        layout, relation = self.layout, self.layout.relation
        rows, starts = self.counts.rows, self.starts
        added = np.array(columns, np.uint32)
        size, same = self.counts.size.copy(), self.counts.same.copy()

        def keep(task: tuple[int, int]) -> Array:
            low, high = task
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

        # A list is given up once its row is closed, so later columns cost little.
        tasks, work = self._tasks(per_member=2, per_row=8 * min(len(columns), 8))
        parts = layout.threads.map(keep, tasks, work=work)
        counts = only_open(Counts(rows, size, same), self.drops_pure)
        members = np.concatenate([self.members[:0], *parts])
        return Pairs(self, self.columns + columns, counts, members)

    def _totals(self, candidates: Array, term: Term) -> Array:
        layout = self.layout
        rows, size, same = self.counts
        if not layout.has_row_windows and term.form != Form.SHRINKAGE:
            # Transposing a huge table costs more than adding each candidate in turn.
            # SHRINKAGE cannot go this way, as `terms` does not know g before the step.
            sums = (self._add((j,)).terms(term).sum() for j in candidates.tolist())
            return np.fromiter(sums, np.int64, len(candidates))
        row_codes = layout.row_codes
        first, last = layout.row_windows
        width = row_codes.shape[1]

        def score(task: tuple[int, int]) -> Array:
            low, high = task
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

        n_vectors = width // CODES_PER_VECTOR
        tasks, work = self._tasks(per_member=n_vectors, per_row=2 * len(candidates))
        parts = layout.threads.map(score, tasks, work=work)
        return sum(parts, np.zeros(len(candidates), np.int64))
