"""Find the observations of a table whose equal rows lie in different partitions.

It takes a shuffle. Each row is sent to the *bucket* of its hash, which then holds all
the rows that are equal to it. A quick look first tells whether any rows repeat.
"""

import math
from dataclasses import replace
from itertools import compress
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from dask.delayed import delayed

from .._observations import Observations, hash_rows
from .._typing import Array
from ._table import ClusterTable, Part, in_halves
from ._tasks import BUCKET_ROWS, Parts, by_bucket, each, join, persist, total

# Repeats across partitions are looked for among this many rows, chosen by their hash.
SAMPLED_ROWS = 50_000
# With fewer pairs of equal rows than this for each row, a shuffle would change the
# evidence by about a hundredth of a nat.
NEGLIGIBLE_PAIRS = 1e-4


class RepeatCounts(NamedTuple):
    """What some partitions show of the repeats without a shuffle."""

    n_pairs: Array  # (n_partitions,): the pairs of equal rows within each
    sampled: Array  # the hashes of each one's distinct rows, if they are in the sample


def distinct_rows(part: Part, table: ClusterTable) -> tuple[Array, RepeatCounts]:
    """Return the first of each set of equal rows of a partition, in their order."""
    hashes = _hashes(part, table, part.y.astype(np.float64))
    distinct, repeats = np.unique_counts(hashes)
    rows = np.arange(len(hashes))
    if len(distinct) < len(hashes):
        rows = np.sort(np.unique(hashes, return_index=True)[1])
    n_pairs = np.array([repeats @ (repeats - 1.0) / 2])
    return rows, RepeatCounts(n_pairs, distinct[distinct <= _share(table) * 2.0**64])


def has_repeats(counts: Parts, table: ClusterTable) -> bool:
    """Tell whether enough rows repeat to matter, from each partition's counts."""
    within, sampled = total(join, counts)
    across = (len(sampled) - len(np.unique(sampled))) / _share(table)
    return bool(within.sum() + across > NEGLIGIBLE_PAIRS * table.n_rows)


def observations_by_bucket(table: ClusterTable) -> tuple[Parts, bool]:
    """Return each bucket's rows with their effective observations, without running.

    Also return whether those differ in their weight.
    """
    n_buckets = math.ceil(table.n_rows / BUCKET_ROWS)
    outline = table.without_parts()
    sent = each(_sent, table.parts, outline, n_buckets)
    joined = [delayed(_joined)([x[k] for x in sent]) for k in range(n_buckets)]
    buckets = persist(each(_observed, joined, outline, 1 / n_buckets))

    # The effective weights depend only on how many observations have each weight.
    weights, counts = total(join, each(itemgetter(2), buckets))
    weights, places = np.unique_inverse(weights)
    counts = np.bincount(places, counts)
    none = np.zeros(len(weights), np.intp)
    whole = Observations(none, weights * counts, counts, weights, none, None)
    effective = whole.effective.unit_weights
    reweighted = each(_reweighted, buckets, weights, effective / weights)
    return reweighted, bool((effective.astype(np.float32) != 1).any())


def _share(table: ClusterTable) -> float:
    return min(SAMPLED_ROWS / table.n_rows, 1)


def _hashes(part: Part, table: ClusterTable, *others: Array) -> Array:
    """Hash each row's columns and any `others`, in the same way in every partition."""
    codes = compress(part.codes, ~table.encoder.is_ignored)
    return hash_rows([*codes, *in_halves([*part.fingerprints, *others])], len(part.y))


def _sent(part: Part, table: ClusterTable, n_buckets: int) -> list[Part]:
    return [part.take(rows) for rows in by_bucket(_hashes(part, table), n_buckets)]


def _joined(pieces: list[Part]) -> Part:
    return Part(*join(*pieces))


def _observed(
    part: Part, table: ClusterTable, share: float
) -> tuple[Part, Observations, tuple[Array, Array]]:
    """Return a bucket's distinct rows and their observations.

    Also return the weights that occur, and how many observations have each.
    """
    found = Observations.of_each_row(part.y)
    if len(part.y):
        found = table.observations_of(part, share)
    weights, places = np.unique_inverse(found.unit_weights)
    by_weight = weights, np.bincount(places, found.counts, len(weights))
    renumbered = replace(found, rows=np.arange(len(found.rows)))
    return part.take(found.rows), renumbered, by_weight


def _reweighted(
    bucket: tuple[Part, Observations, object], weights: Array, factors: Array
) -> tuple[Part, Observations]:
    part, observations, _ = bucket
    places = weights.searchsorted(observations.unit_weights)
    return part, observations.reweighted(factors[places])
