"""What the workers do to count granules: tally rows by a key, and summarise buckets.

A row's *key* holds its codes in some columns, and then its class, as fields of bits.
So the key for fewer columns is the same key with some fields masked.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from .._observations import hash_rows
from .._typing import Array
from ._table import Part
from ._tasks import by_bucket, join

CONFLICTING_ROWS = 20_000  # enough to choose several columns by, and quick to fetch


class Keys(NamedTuple):
    """How rows are keyed."""

    columns: Sequence[int]
    n_codes: Array  # of each column of the table
    n_classes: int

    def of(self, codes: Array, labels: Array) -> Array:
        """Return the rows' keys, in as few 64-bit words as they need: (n_words, n)."""
        fields = [(codes[j], int(self.n_codes[j])) for j in self.columns]
        words = [np.zeros(len(labels), np.uint64)]
        room = 64
        for values, n_values in [*fields, (labels, self.n_classes)]:
            width = (n_values - 1).bit_length()
            if room < width:
                words.append(np.zeros_like(words[0]))
                room = 64
            words[-1] <<= np.uint64(width)
            np.bitwise_or(
                words[-1], values, out=words[-1], dtype=np.uint64, casting="unsafe"
            )
            room -= width
        return np.array(words)

    def mask(self, columns: Collection[int], *, with_class: bool = False) -> Array:
        """Return the mask of the fields of some columns, of shape (n_words, 1)."""
        codes = np.zeros((len(self.n_codes), 1), np.uint64)
        for j in columns:
            codes[j] = _all_bits(int(self.n_codes[j]))
        label = _all_bits(self.n_classes) if with_class else 0
        return self.of(codes, np.array([label], np.uint64))


def _all_bits(n_values: int) -> int:
    return (1 << (n_values - 1).bit_length()) - 1


class Summary(NamedTuple):
    """What the measures need of the granules of one set of columns."""

    counts: Array  # (2, n_pairs): each pair of g and s that occurs, with s below g
    n_rows: Array  # (n_pairs,): the rows with that pair
    largest: Array  # (1,): the size of the largest granule, pure or not
    # If they were sought: the hash and the size of some granules that hold several
    # classes, and that a further column can split, of shape (2, n_granules).
    conflicts: Array


class _Tally(NamedTuple):
    """Rows, counted by a key.

    The least and the greatest hash of a key's whole rows show whether those all agree.
    """

    keys: Array  # (n_words, n_keys) uint64
    counts: Array  # (n_keys,)
    least_hashes: Array  # (1, n_keys), or (0, n_keys) if no conflicts are sought
    greatest_hashes: Array


def tally_by_bucket(
    part: Part, keys: Keys, shared: Sequence[int], whole: Keys | None, n_buckets: int
) -> list[tuple[Array, ...]]:
    """Count a partition's rows by key, and return each bucket's share.

    Rows that agree on the `shared` columns go to one bucket. `whole` keys all columns,
    if conflicts are sought.
    """
    n_rows = len(part.y)
    hashes = np.empty((0, n_rows), np.uint64)
    if whole is not None:
        hashes = _hashes(whole.of(part.codes, np.zeros_like(part.y)))[None]
    ones = np.ones(n_rows, np.int64)
    tally = _merged(_Tally(keys.of(part.codes, part.y), ones, hashes, hashes))
    pieces = by_bucket(_hashes(tally.keys & keys.mask(shared)), n_buckets)
    return [tuple(x[..., piece] for x in tally) for piece in pieces]


def summarise(
    pieces: list[tuple[Array, ...]], keys: Keys, sets: Sequence[Sequence[int]]
) -> list[Summary]:
    """Summarise each set of columns on a bucket, which has all rows of its granules."""
    tally = _merged(_Tally(*join(*pieces)))
    summaries = []
    for columns in sets:
        own = tally
        if len(columns) < len(keys.columns):
            masked = tally.keys & keys.mask(columns, with_class=True)
            own = _merged(tally._replace(keys=masked))
        summaries.append(_summary(own, own.keys & keys.mask(columns)))
    return summaries


def _summary(tally: _Tally, granule_keys: Array) -> Summary:
    starts = _runs(granule_keys)
    sizes = np.add.reduceat(tally.counts, starts)
    n_classes = np.diff(starts, append=len(tally.counts))
    least = np.minimum.reduceat(tally.least_hashes, starts, axis=1)
    greatest = np.maximum.reduceat(tally.greatest_hashes, starts, axis=1)
    can_split = (n_classes > 1) & (least < greatest).any(axis=0)
    hashes = _hashes(granule_keys[:, starts[can_split]])
    conflicts = np.array([hashes, sizes[can_split].astype(np.uint64)])
    size, same = sizes.repeat(n_classes), tally.counts
    counts = np.array([size, same])[:, same < size]
    return _compact(Summary(counts, counts[1], sizes, conflicts))


def merge_summaries(first: list[Summary], second: list[Summary]) -> list[Summary]:
    """Merge two buckets' summaries of the same sets."""
    pairs = zip(first, second, strict=True)
    return [_compact(Summary(*join(*pair))) for pair in pairs]


def _compact(summary: Summary) -> Summary:
    """Add up equal pairs, and keep enough conflicts: those with the lowest hashes."""
    no_hashes = np.empty((0, len(summary.n_rows)), np.uint64)
    pairs = _merged(_Tally(summary.counts, summary.n_rows, no_hashes, no_hashes))
    conflicts = summary.conflicts[:, np.argsort(summary.conflicts[0])]
    enough = conflicts[1].cumsum().searchsorted(CONFLICTING_ROWS) + 1
    largest = summary.largest.max(initial=0, keepdims=True)
    return Summary(pairs.keys, pairs.counts, largest, conflicts[:, :enough])


def members(part: Part, keys: Keys, conflicts: Array) -> tuple[Array, Array]:
    """Return the codes and classes of a partition's rows in some conflicting granules.

    If those are far too many, it returns a share of them.
    """
    hashes, sizes = conflicts
    stride = max(int(sizes.sum()) // CONFLICTING_ROWS, 1)
    own = _hashes(keys.of(part.codes, np.zeros_like(part.y)))
    rows = np.flatnonzero(np.isin(own, hashes))[::stride]
    return part.codes[:, rows], part.y[rows]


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
    is_one_word = len(tally.keys) == 1  # which sorts several times faster
    order = np.argsort(tally.keys[0]) if is_one_word else np.lexsort(tally.keys[::-1])
    keys = tally.keys.take(order, axis=1)
    starts = _runs(keys)
    least, greatest = (x.take(order, axis=1) for x in tally[2:])
    return _Tally(
        keys=keys.take(starts, axis=1),
        counts=np.add.reduceat(tally.counts[order], starts),
        least_hashes=np.minimum.reduceat(least, starts, axis=1),
        greatest_hashes=np.maximum.reduceat(greatest, starts, axis=1),
    )
