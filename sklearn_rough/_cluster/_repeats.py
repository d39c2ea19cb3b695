"""Find the observations of a table whose equal rows lie in different partitions.

It takes a shuffle. Each row is sent to the *bucket* of its hash, which then holds all
the rows that are equal to it. A quick look first tells whether any rows repeat.
"""

import math
from itertools import compress
from operator import attrgetter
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


class Shuffled(NamedTuple):
    """What a shuffle finds. Only the last two fields have been computed."""

    buckets: Parts  # each gives its distinct rows, and their effective observations
    distinct: Parts  # each partition, and its rows without the later copies
    has_unequal_weights: bool
    totals: list[Array]  # for each column, (2, n_codes): the weights and observations


class _Bucket(NamedTuple):
    part: Part  # its distinct rows
    observations: Observations
    is_chosen: list[Array]  # for each partition, the mask of all but the later copies


def shuffle(table: ClusterTable) -> Shuffled:
    """Bring equal rows together, and find the observations among them."""
    n_buckets = math.ceil(table.n_rows / BUCKET_ROWS)
    header = table.without_parts()
    sent = each(_sent, table.parts, header, n_buckets)
    pieces = [delayed([x[k] for x in sent]) for k in range(n_buckets)]
    buckets = persist(each(_observed, pieces, header, 1 / n_buckets))
    masks = each(attrgetter("is_chosen"), buckets)
    replies = [
        delayed((part, [x[i] for x in masks])) for i, part in enumerate(table.parts)
    ]

    # The effective weights depend only on how many observations have each weight.
    weights, counts = total(join, each(_by_weight, buckets))
    weights, places = np.unique_inverse(weights)
    counts = np.bincount(places, counts)
    none = np.zeros(len(weights), np.intp)
    whole = Observations(none, weights * counts, counts, weights, none, None)
    effective = whole.effective.unit_weights
    for_quantiles = whole.for_quantiles.unit_weights
    to_bin = each(_reweighted, buckets, weights, for_quantiles / weights)
    return Shuffled(
        buckets=each(_reweighted, buckets, weights, effective / weights),
        distinct=each(_chosen_rows, replies, header),
        has_unequal_weights=bool((effective.astype(np.float32) != 1).any()),
        totals=total(_added, each(_totals_by_code, to_bin, header)),
    )


def _share(table: ClusterTable) -> float:
    return min(SAMPLED_ROWS / table.n_rows, 1)


def _hashes(part: Part, table: ClusterTable, *others: Array) -> Array:
    """Hash each row's columns and any `others`, in the same way in every partition."""
    codes = compress(part.codes, ~table.encoder.is_ignored)
    return hash_rows([*codes, *in_halves([*part.fingerprints, *others])], len(part.y))


def _sent(part: Part, table: ClusterTable, n_buckets: int) -> list[Part]:
    return [part.take(rows) for rows in by_bucket(_hashes(part, table), n_buckets)]


def _observed(pieces: list[Part], table: ClusterTable, share: float) -> _Bucket:
    """Find the observations in the rows that the partitions have sent to a bucket."""
    part = Part(*join(*pieces))
    found = Observations.of_each_row(part.y)
    if len(part.y):
        found = table.observations_of(part, share)
    is_chosen = np.bincount(found.in_table_order().rows, minlength=len(part.y)) > 0
    ends = np.cumsum([len(piece.y) for piece in pieces])
    return _Bucket(
        part=part.take(found.rows),
        observations=found.renumbered(np.arange(len(found.rows))),
        is_chosen=np.split(is_chosen, ends[:-1]),
    )


def _chosen_rows(
    reply: tuple[Part, list[Array]], table: ClusterTable
) -> tuple[Part, Observations]:
    """Return a partition's rows that the buckets have chosen, in their order."""
    part, masks = reply
    sent = by_bucket(_hashes(part, table), len(masks))
    rows = np.sort(np.concatenate(sent)[np.concatenate(masks)])
    return part, Observations.of_each_row(part.y).take(rows)


def _by_weight(bucket: _Bucket) -> tuple[Array, Array]:
    """Return the weights that occur, and how many observations have each."""
    weights, places = np.unique_inverse(bucket.observations.unit_weights)
    return weights, np.bincount(places, bucket.observations.counts, len(weights))


def _reweighted(
    bucket: _Bucket, weights: Array, factors: Array
) -> tuple[Part, Observations]:
    places = weights.searchsorted(bucket.observations.unit_weights)
    return bucket.part, bucket.observations.reweighted(factors[places])


def _totals_by_code(
    bucket: tuple[Part, Observations], table: ClusterTable
) -> list[Array]:
    part, observations = bucket
    both = observations.weights, observations.counts
    return [
        np.array([np.bincount(codes, values, len(x.counts)) for values in both])
        for codes, x in zip(part.codes, table.catalogues, strict=True)
    ]


def _added(first: list[Array], second: list[Array]) -> list[Array]:
    return list(map(np.add, first, second))
