"""The orders of a cluster's rows in which neighbours may be dependent.

To gather interleaved series would take a shuffle. But some whole series show how
dependent the rows are as well as all of them do, so those are fetched instead.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from dask.delayed import delayed

from .._objectives.evidence import (
    ACROSS_GROUPS,
    BLOCK_ROWS,
    MAX_INTERLEAVED_ROWS,
    Design,
    Interleaving,
    OrderedRows,
    Rows,
    Signals,
    Target,
    arrange_rows,
    find_interleaving,
    first_signals,
    possible_units,
)
from .._observations import Observations
from .._typing import Array
from ._table import ClusterTable, Part
from ._tasks import Parts, join, total

MAX_FETCHED_CODES = 2**23  # of a byte or two each


def rows_to_look_at(table: ClusterTable) -> Parts:
    """Return the first rows of a table, in which series are looked for."""
    return table.first_rows(min(MAX_INTERLEAVED_ROWS, _most_rows(table))).parts


@dataclass(frozen=True)
class ClusterOrder:
    """A `table` without copies, and its `rows` in order. They stay with the workers."""

    table: ClusterTable
    rows: Rows
    first_parts: Parts  # from `rows_to_look_at`
    bin_of: list[Array]  # for each column, the bin of each code

    def arrange(self, signals: Signals) -> list[OrderedRows]:
        """Return some gathered series, if there are any, and then all the rows."""
        in_order = OrderedRows(lambda: self.rows, [ACROSS_GROUPS], is_gathered=False)
        interleaving = self._find_interleaving(signals.positions)
        if interleaving is None:
            return [in_order]
        gather = partial(self._gather_some_series, interleaving)
        return [OrderedRows(gather, [ACROSS_GROUPS], is_gathered=True), in_order]

    def _find_interleaving(self, positions: Design) -> Interleaving | None:
        first = Part(*total(join, self.first_parts))
        rows = self._arranged(first, np.arange(len(first.y)), Target())
        n_values = np.array([len(x.column.levels) for x in self.table.catalogues])
        n_values[[x.has_intervals for x in self.table.catalogues]] = 0
        return find_interleaving(
            signals=first_signals(rows, positions),
            units=possible_units(n_values, self.table.encoder, len(first.y)),
            codes_of=lambda columns: first.codes[columns],
        )

    def _gather_some_series(self, interleaving: Interleaving) -> Rows:
        part, series = self._fetch_some_series(interleaving)
        order = np.argsort(series, kind="stable")
        gathered = self._arranged(part, order, self.rows.target)
        # Only the first pool of classes is ever asked, and a few series may lack it.
        return gathered if gathered.blocks[0].pool == 0 else self.rows

    def _fetch_some_series(self, interleaving: Interleaving) -> tuple[Part, Array]:
        """Return the rows of as many series as may be fetched, and each one's series.

        If even one series is too long, each partition gives only a share of it.
        """
        table, most_rows = self.table, _most_rows(self.table)
        if interleaving.unit_column is None:
            sizes = np.full(interleaving.stride, table.n_rows / interleaving.stride)
        else:
            sizes = table.catalogues[interleaving.unit_column].counts
        n_fitting = sizes.cumsum().searchsorted(most_rows, "right")
        n_series = int(max(n_fitting, np.flatnonzero(sizes)[0] + 1))
        share = min(most_rows / sizes[:n_series].sum(), 1)
        tasks = [
            delayed(_some_series)(part, int(start), interleaving, n_series, share)
            for part, start in zip(table.parts, table.starts, strict=True)
        ]
        *arrays, series = total(join, tasks)
        return Part(*arrays), series

    def _arranged(self, part: Part, rows: Array, target: Target) -> Rows:
        observations = Observations.of_each_row(part.y).take(rows)
        return arrange_rows(part.bins(self.bin_of), observations, target, part.y[rows])


def _most_rows(table: ClusterTable) -> int:
    return max(MAX_FETCHED_CODES // len(table.catalogues), BLOCK_ROWS)


def _some_series(
    part: Part, start: int, interleaving: Interleaving, n_series: int, share: float
) -> tuple[Array, ...]:
    """Return a share of a partition's rows of the first series, and their series."""
    places = start + np.arange(len(part.y))
    series = interleaving.series_of(places, lambda columns: part.codes[columns])
    rows = np.flatnonzero(series < n_series)
    rows = rows[: math.ceil(share * len(rows))]
    return *part.take(rows), series[rows]
