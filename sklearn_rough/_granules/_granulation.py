"""The entry to this layer. It chooses the counting method and the rows to count."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from .._relations import Relation
from .._threads import SERIAL, Threads
from .._typing import Array
from ._base import Granules
from ._cover import Cover, has_few_gaps
from ._layout import Layout
from ._partition import Partition
from ._terms import IMPURE_TERM, Form, Term
from ._tiles import Tiles
from ._tiling import Tiling

# On fewer rows, tiles are as fast as a cover, whose kernels then need not be compiled.
MIN_COVER_ROWS = 5000


class GranuleCounts(Protocol):
    """What a measure needs of a table, whether that is in memory or on a cluster."""

    n_rows: int
    class_sizes: Array
    is_equivalence: bool

    @property
    def is_quadratic(self) -> bool:
        """Whether counting under a few columns compares nearly all pairs of rows."""

    def start(self, term: Term) -> Any:
        """Return the granules of the empty set, which are used as `Granules` are."""


class Granulation:
    """The granules of one table under any set of its columns.

    Without labels, all rows are of one class. The relation must be symmetric, unless
    the labels are ranks and `is_ordinal` says so.
    """

    def __init__(
        self,
        relation: Relation,
        labels: Array | None = None,
        threads: Threads = SERIAL,
        *,
        is_ordinal: bool = False,
    ) -> None:
        self._layout = Layout(relation, labels, threads, is_ordinal)
        self.relation = relation
        self.threads = threads
        self.labels, self.class_sizes = self._layout.labels, self._layout.class_sizes
        self.n_rows = relation.n_rows
        self.is_equivalence = bool(relation.is_equivalence.all())
        self.counted_rows: Array | None = None  # all of them
        self._empty: dict[bool, Granules] = {}  # by `drops_pure`

    @cached_property
    def _method(self) -> type[Partition | Cover | Tiles]:
        if self._layout.is_ordinal:
            return Tiles
        if self.is_equivalence:
            return Partition
        if self.n_rows >= MIN_COVER_ROWS and has_few_gaps(self._layout):
            return Cover
        return Tiles

    @property
    def is_quadratic(self) -> bool:
        """Whether counting under a few columns compares nearly all pairs of rows."""
        return self._method is Tiles

    def counting_only(self, rows: Array | None) -> "Granulation":
        """Return the granulation that counts the granules of `rows`, among all rows.

        A measure of it is the share of the whole measure that those rows add.
        """
        sample = copy(self)
        sample.counted_rows = rows
        sample._empty = {}
        return sample

    def start(self, term: Term) -> Granules:
        """Return the granules of the empty set, with the rows that `term` needs.

        Terms that need the same rows get the same object, and so can share work.
        """
        drops_pure = self.n_rows > 1 and term.is_zero_when_pure()
        if drops_pure not in self._empty:
            self._empty[drops_pure] = (
                self._method.whole(self._layout, drops_pure)
                if self.counted_rows is None
                else Tiles.whole(self._layout, drops_pure, self.counted_rows)
            )
        return self._empty[drops_pure]

    def granules(self, columns: Sequence[int]) -> Granules:
        """Return granules that know every row's size under some columns."""
        return self.start(Term(int(Form.SHRINKAGE), 1)).add(columns)

    def in_conflict(self, columns: Sequence[int]) -> Array:
        """Return a mask of the rows whose granule holds more than one class.

        In an ordinal table, those are the rows that have a lower class in their cone,
        and the rows of that class.
        """
        if not self._layout.is_ordinal:
            rows = self.start(IMPURE_TERM).add(columns).counts.rows
        elif len(columns):
            tiling = Tiling(self._layout, tuple(columns), self.n_rows)
            rows = tiling.in_conflict(np.arange(self.n_rows))
        else:
            return np.full(self.n_rows, np.count_nonzero(self.class_sizes) > 1)
        return np.bincount(rows, minlength=self.n_rows) > 0
