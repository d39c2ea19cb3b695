"""Fetch the rows of some of a cluster's interleaved series, in one pass.

They are the series with the highest values, as in `rows_of_some_units`. Each partition
offers its own highest, and each merge keeps the highest of two offers.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from dask.delayed import delayed

from .._objectives.evidence import Interleaving, Target, rows_of_some_units
from .._typing import Array
from ._table import ClusterTable, Part
from ._tasks import join, total


class SomeSeries(NamedTuple):
    """Some rows in their order, and the series of each."""

    part: Part
    series: Array

    def take(self, rows: Array) -> "SomeSeries":
        """Return some of the rows."""
        return SomeSeries(self.part.take(rows), self.series[rows])


def fetch_some_series(
    table: ClusterTable, target: Target, ways: Sequence[Interleaving], count: int
) -> list[SomeSeries]:
    """For each way, fetch at most `count` rows of the first pool, and their series."""
    if not ways:
        return []
    offer = delayed(partial(_offers, target, ways, count), traverse=False)
    ids = {j: x for j, x in table.ids.items() if Interleaving(j) in ways}
    tasks = [
        offer(part, start, {j: x[k] for j, x in ids.items()})
        for k, (part, start) in enumerate(zip(table.parts, table.starts, strict=True))
    ]
    fetched = total(partial(_merged, count), tasks)
    return [
        some._replace(series=_as_codes(some.series)) if way.unit_column in ids else some
        for way, some in zip(ways, fetched, strict=True)
    ]


def _offers(
    target: Target,
    ways: Sequence[Interleaving],
    count: int,
    part: Part,
    start: int,
    ids: dict[int | None, Array],
) -> list[SomeSeries]:
    """Return a partition's highest series, given the exact `ids` of some columns."""
    places, rows = start + np.arange(len(part.y)), target.split(part.y)[0]
    offers = []
    for way in ways:
        series = ids.get(way.unit_column, way.series_of(places, part.codes.__getitem__))
        highest = rows[rows_of_some_units(series[rows], count)]
        offers.append(SomeSeries(part, series).take(highest))
    return offers


def _merged(
    count: int, earlier: list[SomeSeries], later: list[SomeSeries]
) -> list[SomeSeries]:
    merged = []
    for x, y in zip(earlier, later, strict=True):
        both = SomeSeries(Part(*join(x.part, y.part)), np.append(x.series, y.series))
        merged.append(both.take(rows_of_some_units(both.series, count)))
    return merged


def _as_codes(values: Array) -> Array:
    """Return codes for some exact values. A gap, the lowest of all, gets 0."""
    return np.unique_inverse(np.append(-np.inf, values))[1][1:]
