"""Exact counts of an equivalence on a cluster, for the measures and the one search.

The loss of a set of columns is counted on all rows, by a shuffle: each partition counts
its rows by granule and class, and sends each count to the bucket of its granule. One
shuffle serves many sets, if they share enough columns to spread the rows over buckets.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from dask.delayed import delayed

from .._granules import Granulation, Term, evaluate_rows
from .._relations import Relation
from .._typing import Array
from ._table import ClusterTable
from ._tallies import (
    Keys,
    Summary,
    members,
    merge_summaries,
    summarise,
    tally_by_bucket,
)
from ._tasks import BUCKET_ROWS, each, join, total


class ClusterGranulation:
    """The `GranuleCounts` of a Dask table, in which every gap is a value."""

    is_equivalence = True
    is_quadratic = False

    def __init__(self, table: ClusterTable, usable: Array) -> None:
        self.n_rows = table.n_rows
        self.class_sizes = table.target.counts
        self.n_codes = np.array([len(x.counts) for x in table.catalogues])
        self.parts = table.parts
        self._usable = np.flatnonzero(usable).tolist()
        self._known: dict[frozenset[int], Summary] = {}

    def start(self, term: Term) -> "ClusterGranules":
        """Return the granules of the empty set."""
        assert term.is_zero_when_pure()
        return self._empty

    @cached_property
    def _empty(self) -> "ClusterGranules":
        return ClusterGranules(self, ())

    def summary(self, columns: Sequence[int]) -> Summary:
        """Count the granules of some columns, unless a count has shown them already."""
        wanted = frozenset(columns)
        for counted, summary in self._known.items():
            if counted == wanted or (counted < wanted and not len(summary.n_rows)):
                return summary  # granules that are pure stay so
        return self.summaries(columns, [columns])[0]

    def summaries(
        self,
        shared: Sequence[int],
        sets: Sequence[Sequence[int]],
        *,
        seeks_conflicts: bool = False,
    ) -> list[Summary]:
        """Count some sets in one shuffle. Each of them has the `shared` columns."""
        keys = self._keys([*shared, *(j for columns in sets for j in columns)])
        whole = self._keys(self._usable) if seeks_conflicts else None
        n_buckets = math.ceil(self.n_rows / BUCKET_ROWS)
        sent = each(tally_by_bucket, self.parts, keys, shared, whole, n_buckets)
        buckets = [delayed([x[k] for x in sent]) for k in range(n_buckets)]
        found: list[Summary] = total(
            merge_summaries, each(summarise, buckets, keys, sets)
        )
        self._known.update(zip(map(frozenset, sets), found, strict=True))
        return found

    def _keys(self, columns: Sequence[int]) -> Keys:
        return Keys(list(dict.fromkeys(columns)), self.n_codes, len(self.class_sizes))

    def spreads_rows(self, columns: Sequence[int]) -> bool:
        """Tell whether no granule of some columns is too large for a bucket."""
        wanted = frozenset(columns)
        coarser = (x for counted, x in self._known.items() if counted <= wanted)
        if any(x.largest[0] <= BUCKET_ROWS / 2 for x in coarser):
            return True
        return bool(self.summary(columns).largest[0] <= BUCKET_ROWS / 2)

    def conflicts(self, columns: Sequence[int]) -> Granulation | None:
        """Fetch some of the granules that a further column would split, if any."""
        (summary,) = self.summaries(columns, [columns], seeks_conflicts=True)
        if not summary.conflicts.size:
            return None
        fetched = each(members, self.parts, self._keys(columns), summary.conflicts)
        codes, labels = total(join, fetched)
        codes = np.ascontiguousarray(codes, np.uint32) + np.uint32(1)
        relation = Relation(
            codes=codes,
            first=codes,
            last=codes,
            n_codes=self.n_codes.astype(np.uint32) + 1,
            is_equivalence=np.ones(len(codes), bool),
            separates=np.ones(len(codes), bool),
        )
        return Granulation(relation, labels.astype(np.uint32))


@dataclass(frozen=True)
class ClusterGranules:
    """A set of columns, which is counted only when its loss is asked for."""

    granulation: ClusterGranulation
    columns: tuple[int, ...]
    drops_pure = is_deferred = True

    @property
    def counts_many_sets(self) -> bool:
        """Whether one shuffle can count many larger sets; `totals_along` always can."""
        return not self.columns or self.granulation.spreads_rows(self.columns)

    def add(self, columns: Sequence[int] | Array) -> "ClusterGranules":
        """Return the granules with `columns` added."""
        return replace(self, columns=(*self.columns, *map(int, columns)))

    def terms(self, term: Term, reference: None = None) -> Array:
        """Return the sum of `term` over the rows with each pair of g and s."""
        return _terms(self.granulation.summary(self.columns), term)

    def totals_along(
        self, columns: Sequence[int], term: Term, reference: None = None
    ) -> Array:
        """Add `columns` one after another, and sum `term` after each."""
        granulation = self.granulation
        sets = [self.add(columns[: k + 1]).columns for k in range(len(columns))]
        for k, shared in enumerate(sets[:-1]):
            if granulation.spreads_rows(shared):
                granulation.summaries(shared, sets[k:])
                break
        return np.array([_terms(granulation.summary(x), term).sum() for x in sets])

    def totals_without_each(
        self, columns: Sequence[int], term: Term, reference: None = None
    ) -> Array:
        """For each of `columns`, sum `term` with all the others added."""
        sets = [self.add([j for j in columns if j != out]).columns for out in columns]
        summaries = self.granulation.summaries(self.columns, sets)
        return np.array([_terms(summary, term).sum() for summary in summaries])


def _terms(summary: Summary, term: Term) -> Array:
    size, same = np.ascontiguousarray(summary.counts, np.uint32)
    labels = np.zeros(len(size), np.uint32)  # no measure here depends on them
    out = np.empty(len(size), np.int64)
    evaluate_rows(term, size, same, size, labels, out)
    return out * summary.n_rows
