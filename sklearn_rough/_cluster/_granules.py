"""Exact counts of an equivalence on a cluster, for the measures and the one search.

The loss of a set of columns is counted on all rows, by a shuffle: each partition counts
its rows by granule and class, and sends each count to the bucket of its granule.
Candidates are only *proposed*, on a sample of the granules that still hold several
classes, and the next count decides whether more are needed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from dask.delayed import delayed

from .._granules import Granulation, Term, evaluate_rows
from .._observations import hash_rows
from .._relations import Relation
from .._typing import Array
from ._table import ClusterTable, Part
from ._tasks import BUCKET_ROWS, each, join, total

CONFLICTING_ROWS = 20_000  # enough to propose a column, and quick to fetch


class _Impure(NamedTuple):
    """A summary of the granules that hold several classes."""

    counts: Array  # (2, n_pairs): each pair of g and s that occurs
    n_rows: Array  # (n_pairs,): the rows with that pair
    conflicts: Array  # (2, some): the hash and size of granules that a column can split


class _Tally(NamedTuple):
    """Rows, counted by a key.

    The least and the greatest hash of a key's whole rows show whether those all agree.
    """

    keys: Array  # (n_words, n_keys) uint64
    counts: Array
    least_hashes: Array
    greatest_hashes: Array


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
        self._known: dict[tuple[int, ...], _Impure] = {}

    def start(self, term: Term) -> "ClusterGranules":
        """Return the granules of the empty set."""
        assert term.is_zero_when_pure()
        return self._empty

    @cached_property
    def _empty(self) -> "ClusterGranules":
        return ClusterGranules(self, ())

    def impure(self, columns: Sequence[int]) -> _Impure:
        """Count the granules of some columns, once, in whatever order they come."""
        key = tuple(sorted(columns))
        if key not in self._known:
            n_buckets = math.ceil(self.n_rows / BUCKET_ROWS)
            sent = each(
                _tallies, self.parts, key, self.n_codes, self._usable, n_buckets
            )
            buckets = [
                delayed(_find_impure)([x[k] for x in sent]) for k in range(n_buckets)
            ]
            self._known[key] = total(_merge, buckets)
        return self._known[key]

    def conflicts(self, columns: Sequence[int]) -> Granulation | None:
        """Fetch some of the granules that a further column would split, if any."""
        hashes, sizes = self.impure(columns).conflicts
        if not len(hashes):
            return None
        stride = max(int(sizes.sum()) // CONFLICTING_ROWS, 1)
        key = tuple(sorted(columns))
        fetched = each(_members, self.parts, key, self.n_codes, hashes, stride)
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
    is_dense = False

    def add(self, columns: Sequence[int] | Array) -> "ClusterGranules":
        """Return the granules with `columns` added."""
        return replace(self, columns=(*self.columns, *map(int, columns)))

    def terms(self, term: Term, reference: None = None) -> Array:
        """Return the sum of `term` over the rows with each pair of g and s."""
        counts, n_rows, _ = self.granulation.impure(self.columns)
        size, same = np.ascontiguousarray(counts, np.uint32)
        labels = np.zeros(len(n_rows), np.uint32)  # no measure here depends on them
        out = np.empty(len(n_rows), np.int64)
        evaluate_rows(term, size, same, size, labels, out)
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
    words = [np.zeros(codes.shape[1], np.uint64)]
    room = 2**64
    for j in columns:
        base = int(n_codes[j])
        if room < base:
            words.append(np.zeros_like(words[0]))
            room = 2**64
        words[-1] *= np.uint64(base)
        words[-1] += codes[j]
        room //= base
    return np.array(words)


def _runs(keys: Array) -> Array:
    """Return where each run of equal keys, of shape (n_words, n), starts."""
    differs = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return np.flatnonzero(np.append(True, differs)[: keys.shape[1]])


def _hashes(words: Array) -> Array:
    """Hash each row of some words, (n_words, n_rows), by their 32-bit halves."""
    halves = [*words.astype(np.uint32), *(words >> np.uint64(32)).astype(np.uint32)]
    return hash_rows(halves, words.shape[1])


def _merged(tally: _Tally) -> _Tally:
    """Sort a tally by its keys, and make one entry of those with equal keys."""
    order = np.lexsort(tally.keys[::-1])
    keys = tally.keys[:, order]
    starts = _runs(keys)
    return _Tally(
        keys=keys[:, starts],
        counts=np.add.reduceat(tally.counts[order], starts),
        least_hashes=np.minimum.reduceat(tally.least_hashes[order], starts),
        greatest_hashes=np.maximum.reduceat(tally.greatest_hashes[order], starts),
    )


def _tallies(
    part: Part,
    columns: Sequence[int],
    n_codes: Array,
    usable: Sequence[int],
    n_buckets: int,
) -> list[tuple[Array, ...]]:
    """Count a partition's rows by granule and class; return each bucket's share."""
    codes, labels = part.codes, part.y
    keys = np.vstack([_words(codes, columns, n_codes), labels.astype(np.uint64)])
    of_rows = _hashes(_words(codes, usable, n_codes))
    tally = _merged(_Tally(keys, np.ones(len(labels), np.int64), of_rows, of_rows))
    buckets = (_hashes(tally.keys[:-1]) >> np.uint64(32)) % n_buckets
    order = np.argsort(buckets.astype(np.min_scalar_type(n_buckets)), kind="stable")
    pieces = np.split(order, buckets[order].searchsorted(np.arange(1, n_buckets)))
    return [tuple(x[..., piece] for x in tally) for piece in pieces]


def _find_impure(pieces: list[tuple[Array, ...]]) -> _Impure:
    """Summarise one bucket, which has all the rows of its granules."""
    tally = _merged(_Tally(*join(*pieces)))
    starts = _runs(tally.keys[:-1])  # of the granules; the last word is the class
    sizes = np.add.reduceat(tally.counts, starts)
    n_classes = np.diff(starts, append=len(tally.counts))
    least = np.minimum.reduceat(tally.least_hashes, starts)
    greatest = np.maximum.reduceat(tally.greatest_hashes, starts)
    can_split = (n_classes > 1) & (least < greatest)
    hashes = _hashes(tally.keys[:-1, starts[can_split]])
    conflicts = np.array([hashes, sizes[can_split].astype(np.uint64)])
    size, same = sizes.repeat(n_classes), tally.counts
    counts = np.array([size, same])[:, same < size]
    return _compact(counts, counts[1], conflicts)


def _merge(first: _Impure, second: _Impure) -> _Impure:
    return _compact(*join(first, second))


def _compact(counts: Array, n_rows: Array, conflicts: Array) -> _Impure:
    """Add up equal pairs, and keep enough conflicts: those with the lowest hashes."""
    pairs = _merged(_Tally(counts, n_rows, n_rows, n_rows))  # its hashes are not used
    conflicts = conflicts[:, np.argsort(conflicts[0])]
    enough = conflicts[1].cumsum().searchsorted(CONFLICTING_ROWS) + 1
    return _Impure(pairs.keys, pairs.counts, conflicts[:, :enough])


def _members(
    part: Part,
    columns: Sequence[int],
    n_codes: Array,
    hashes: Array,
    stride: int,
) -> tuple[Array, Array]:
    """Return every `stride`-th of a partition's rows in the granules with `hashes`."""
    codes, labels = part.codes, part.y
    own = _hashes(_words(codes, columns, n_codes))
    rows = np.flatnonzero(np.isin(own, hashes))[::stride]
    return codes[:, rows], labels[rows]
