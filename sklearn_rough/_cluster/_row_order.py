"""The orders of a cluster's rows in which neighbours may be dependent.

They are those of a table in memory. The few series that are gathered are fetched.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from dask.delayed import delayed

from .._objectives.evidence import (
    ACROSS_GROUPS,
    Design,
    Interleaving,
    OrderedRows,
    Rows,
    Sample,
    Signals,
    Target,
    arrange_rows,
    find_interleaving,
    lowest_code_taken,
    most_gathered_rows,
    n_first_rows,
)
from .._observations import Observations
from .._typing import Array
from ._table import ClusterTable, Part
from ._tasks import Parts, each, join, total

Labelled: TypeAlias = tuple[Array, ...]  # the arrays of a `Part`, and each row's series


def rows_to_look_at(table: ClusterTable) -> Parts:
    """Return the first rows of a table, in which series are looked for."""
    return table.first_rows(n_first_rows(len(table.catalogues))).parts


@dataclass(frozen=True)
class ClusterOrder:
    """A `table` without copies, and a way to get its rows, which the workers keep."""

    table: ClusterTable
    target: Target
    as_given: Callable[[], Rows]
    first_parts: Parts  # from `rows_to_look_at`
    bin_of: list[Array]  # for each column, the bin of each code

    def arrange(self, signals: Signals) -> list[OrderedRows]:
        """Return some gathered series, if there are any, and then all the rows."""
        in_order = OrderedRows(self.as_given, [ACROSS_GROUPS], is_gathered=False)
        interleaving = self._find_interleaving(signals.positions)
        if interleaving is None:
            return [in_order]
        gather = partial(self._gather_some_series, interleaving)
        return [OrderedRows(gather, [ACROSS_GROUPS], is_gathered=True), in_order]

    def _find_interleaving(self, positions: Design) -> Interleaving | None:
        def some_series(interleaving: Interleaving, count: int) -> Sample:
            return self._sample_of(self._some_series(interleaving, count)[0])

        first = self._sample_of(Part(*total(join, self.first_parts)))
        # An interval of values names no unit.
        levels = self.table.without_rows()
        for j, catalogue in enumerate(self.table.catalogues):
            if catalogue.has_intervals:
                levels.columns[j] = levels.columns[j].take(np.empty(0, np.intp))
        n_rows = self.table.n_rows
        return find_interleaving(levels, n_rows, positions, first, some_series)

    def _gather_some_series(self, interleaving: Interleaving) -> Rows:
        count = most_gathered_rows(len(self.table.catalogues))
        part, series = self._some_series(interleaving, count)
        return self._arranged(part, np.argsort(series, kind="stable"), self.target)

    def _some_series(
        self, interleaving: Interleaving, count: int
    ) -> tuple[Part, Array]:
        """Fetch at most `count` rows of some series, and the series of each."""
        pairs = zip(self.table.parts, self.table.starts.tolist(), strict=True)
        labelled = each(_labelled, list(map(delayed, pairs)), interleaving, self.target)
        sizes = total(_add_sizes, each(_sizes_of_series, labelled))
        some = each(_of_series_from, labelled, lowest_code_taken(sizes, count), count)
        *arrays, series = total(partial(_first_of, count), some)
        return Part(*arrays), series

    def _sample_of(self, part: Part) -> Sample:
        rows = self._arranged(part, np.arange(len(part.y)), Target())
        return Sample(rows, part.codes.__getitem__)

    def _arranged(self, part: Part, rows: Array, target: Target) -> Rows:
        observations = Observations.of_each_row(part.y).take(rows)
        return arrange_rows(part.bins(self.bin_of), observations, target, part.y[rows])


def _labelled(
    pair: tuple[Part, int], interleaving: Interleaving, target: Target
) -> Labelled:
    """Return the rows of the first pool, given a partition and where it starts."""
    part, start = pair
    rows = target.split(part.y)[0]
    part = part.take(rows)
    return *part, interleaving.series_of(start + rows, part.codes.__getitem__)


def _sizes_of_series(labelled: Labelled) -> Array:
    return np.bincount(labelled[-1])


def _add_sizes(first: Array, second: Array) -> Array:
    length = max(len(first), len(second))
    return np.sum([np.pad(x, (0, length - len(x))) for x in (first, second)], axis=0)


def _of_series_from(labelled: Labelled, lowest: int, count: int) -> Labelled:
    rows = np.flatnonzero(labelled[-1] >= lowest)[:count]
    return tuple(x[..., rows] for x in labelled)


def _first_of(count: int, first: Labelled, second: Labelled) -> Labelled:
    return tuple(x[..., :count] for x in join(first, second))
