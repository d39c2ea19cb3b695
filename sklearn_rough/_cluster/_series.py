"""Fetch the rows of some of a cluster's interleaved series, in one pass.

They are the series with the highest values, as in `rows_of_some_units`. Each partition
offers its own highest, and each merge keeps those that can still be among them.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from dask.delayed import delayed

from .._objectives.evidence import (
    Interleaving,
    Target,
    lowest_unit_taken,
    rows_of_some_units,
)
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
    fetched = []
    for way, some in zip(ways, total(partial(_merged, count), tasks), strict=True):
        part, series = some.take(rows_of_some_units(some.series, count))
        if way.unit_column in table.ids:
            series = _as_codes(series)
        fetched.append(SomeSeries(part, series))
    return fetched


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
        highest = rows[_highest(series[rows], count)]
        offers.append(SomeSeries(part, series).take(highest))
    return offers


def _merged(
    count: int, earlier: list[SomeSeries], later: list[SomeSeries]
) -> list[SomeSeries]:
    merged = []
    for x, y in zip(earlier, later, strict=True):
        both = SomeSeries(Part(*join(x.part, y.part)), np.append(x.series, y.series))
        merged.append(both.take(_highest(both.series, count)))
    return merged


def _highest(series: Array, count: int) -> Array:
    """Return the rows of the series that may be taken; of the lowest only the first."""
    if len(series) <= count:
        return np.arange(len(series))
    lowest = lowest_unit_taken(series, count)
    first_of_lowest = np.flatnonzero(series == lowest)[:count]
    return np.union1d(np.flatnonzero(series > lowest), first_of_lowest)


def _as_codes(values: Array) -> Array:
    """Return codes for some exact values. A gap, the lowest of all, gets 0."""
    return np.unique_inverse(np.append(-np.inf, values))[1][1:]
