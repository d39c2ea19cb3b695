"""Exact counts of an equivalence on a cluster, for the measures and the one search.

The loss of a set of columns is counted on all rows: each partition sends its tallies to
the bucket of their granule. Candidates are only *proposed*, on a sample of the granules
that still conflict, and the next count decides whether more are needed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed

from .._granules import Granulation, Term, evaluate_rows
from .._relations import Relation
from .._table import hash_of_each_row
from .._typing import Array
from ._table import ClusterTable, join
from ._tasks import each, total

BUCKET_ROWS = 500_000
CONFLICTING_ROWS = 20_000  # about so many are fetched to propose a column


class _Census(NamedTuple):
    """The impure granules."""

    counts: Array  # (2, n_kinds): each pair of g and s that occurs
    n_rows: Array  # (n_kinds,): the rows with that pair
    conflicts: Array  # (2, some): the hash and size of granules that a column can split


class ClusterGranulation:
    """What a supervised measure needs of a `Granulation`, with every gap a value."""

    is_equivalence, is_quadratic = True, False

    def __init__(self, table: ClusterTable, usable: Array) -> None:
        self.n_rows, self.class_sizes = table.n_rows, table.target.counts
        self.n_codes = np.array([len(x.counts) for x in table.catalogues])
        self.parts = table.parts
        self._usable, self._known = np.flatnonzero(usable), dict[Any, _Census]()

    def start(self, term: Term) -> "ClusterGranules":
        """Return the granules of the empty set."""
        assert term.is_zero_when_pure()
        return self._empty

    @cached_property
    def _empty(self) -> "ClusterGranules":
        return ClusterGranules(self, ())

    def census(self, columns: Sequence[int]) -> _Census:
        """Count the granules of some columns, once, in whatever order they come."""
        key = tuple(sorted(columns))
        if key not in self._known:
            n_buckets = math.ceil(self.n_rows / BUCKET_ROWS)
            sent = each(
                _tallies, self.parts, key, self.n_codes, self._usable, n_buckets
            )
            buckets = [delayed(_census)([x[k] for x in sent]) for k in range(n_buckets)]
            self._known[key] = total(_merge, buckets)
        return self._known[key]

    def conflicts(self, columns: Sequence[int]) -> Granulation | None:
        """Fetch some of the granules that a further column would split, if any."""
        hashes, sizes = self.census(columns).conflicts
        if not len(hashes):
            return None
        stride = max(int(sizes.sum()) // CONFLICTING_ROWS, 1)
        key = tuple(sorted(columns))
        fetched = each(_members, self.parts, key, self.n_codes, hashes, stride)
        codes, labels = total(join, fetched)
        codes = np.ascontiguousarray(codes, np.uint32) + np.uint32(1)
        n_codes, every = self.n_codes.astype(np.uint32) + 1, np.ones(len(codes), bool)
        relation = Relation(codes, codes, codes, n_codes, every, every)
        return Granulation(relation, labels.astype(np.uint32))


@dataclass(frozen=True)
class ClusterGranules:
    """A set of columns, which is counted only when its loss is asked for."""

    granulation: ClusterGranulation
    columns: tuple[int, ...]
    drops_pure = is_deferred = True

    def add(self, columns: Sequence[int] | Array) -> "ClusterGranules":
        """Return the granules with `columns` added."""
        return replace(self, columns=(*self.columns, *map(int, columns)))

    def terms(self, term: Term, reference: None = None) -> Array:
        """Return the sum of `term` over each kind of row."""
        counts, n_rows, _ = self.granulation.census(self.columns)
        size, same, labels = np.array([*counts, 0 * n_rows], np.uint32)
        out = np.empty(len(n_rows), np.int64)
        evaluate_rows(term, size, same, self.granulation.n_rows, labels, out)
        return out * n_rows

    def totals(self, candidates: Sequence[int] | Array, term: Term) -> Array:
        """Return the loss, less what each candidate gains on the fetched conflicts."""
        losses = np.full(len(candidates), self.terms(term).sum())
        if self._sample is None or self._sample.n_rows < 2:
            return losses
        granules = self._sample.start(term).add(self.columns)
        return losses - granules.terms(term).sum() + granules.totals(candidates, term)

    @cached_property
    def _sample(self) -> Granulation | None:
        return self.granulation.conflicts(self.columns)


def _words(codes: Array, columns: Sequence[int], n_codes: Array) -> Array:
    """Write each row's codes as the digits of as few 64-bit numbers as they need."""
    words, room = [np.zeros(codes.shape[1], np.uint64)], 2**64
    for j in columns:
        if room < (base := int(n_codes[j])):
            words, room = [*words, np.zeros_like(words[0])], 2**64
        words[-1] *= np.uint64(base)
        words[-1] += codes[j]
        room //= base
    return np.array(words)


def _runs(keys: Array) -> Array:
    """Return where each run of equal keys, of shape (n_words, n), starts."""
    differs = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return np.flatnonzero(np.append(True, differs)[: keys.shape[1]])


def _summed(keys: Array, counts: Array, low: Array, high: Array) -> tuple[Array, ...]:
    """Sort entries by their keys, and make one of those whose keys are equal."""
    order = np.lexsort(keys[::-1])
    keys = keys[:, order]
    starts = _runs(keys)
    ways = zip((np.add, np.minimum, np.maximum), (counts, low, high), strict=True)
    return keys[:, starts], *(way.reduceat(x[order], starts) for way, x in ways)


def _tallies(
    part: tuple[Array, Array],
    columns: Sequence[int],
    n_codes: Array,
    usable: Array,
    n_buckets: int,
) -> list[tuple[Array, ...]]:
    """For each bucket, count the rows by granule and class.

    The least and the greatest hash of their whole rows show whether those all agree.
    """
    codes, labels = part
    keys = np.vstack([_words(codes, columns, n_codes), labels.astype(np.uint64)])
    whole = hash_of_each_row(_words(codes, usable.tolist(), n_codes))
    tallies = _summed(keys, np.ones(len(labels), np.int64), whole, whole)
    buckets = (hash_of_each_row(tallies[0][:-1]) >> np.uint64(32)) % n_buckets
    order = np.argsort(buckets.astype(np.min_scalar_type(n_buckets)), kind="stable")
    pieces = np.split(order, buckets[order].searchsorted(np.arange(1, n_buckets)))
    return [tuple(x[..., piece] for x in tallies) for piece in pieces]


def _census(pieces: list[tuple[Array, ...]]) -> _Census:
    keys, same, low, high = _summed(*join(*pieces))
    starts = _runs(keys[:-1])
    sizes, n_classes = np.add.reduceat(same, starts), np.diff(starts, append=len(same))
    varies = np.minimum.reduceat(low, starts) < np.maximum.reduceat(high, starts)
    is_open = (n_classes > 1) & varies
    hashes = hash_of_each_row(keys[:-1, starts[is_open]])
    size = sizes.repeat(n_classes)
    counts = np.array([size, same])[:, same < size]
    return _compact(counts, counts[1], np.array([hashes, sizes[is_open].astype("u8")]))


def _merge(first: _Census, second: _Census) -> _Census:
    return _compact(*join(first, second))


def _compact(counts: Array, n_rows: Array, conflicts: Array) -> _Census:
    """Add up equal pairs, and keep enough conflicts: those with the lowest hashes."""
    counts, n_rows, *_ = _summed(counts, n_rows, n_rows, n_rows)
    conflicts = conflicts[:, np.argsort(conflicts[0])]
    enough = conflicts[1].cumsum().searchsorted(CONFLICTING_ROWS) + 1
    return _Census(counts, n_rows, conflicts[:, :enough])


def _members(
    part: tuple[Array, Array],
    columns: Sequence[int],
    n_codes: Array,
    hashes: Array,
    stride: int,
) -> tuple[Array, Array]:
    codes, labels = part
    own = hash_of_each_row(_words(codes, columns, n_codes))
    rows = np.flatnonzero(np.isin(own, hashes))[::stride]
    return codes[:, rows], labels[rows]
