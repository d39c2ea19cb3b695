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
    Signals,
    Target,
    arrange_rows,
    find_interleaving,
    first_signals,
    lowest_code_taken,
    most_gathered_rows,
    n_first_rows,
    possible_units,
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
        table, count = self.table, most_gathered_rows(len(self.table.catalogues))
        pairs = zip(table.parts, table.starts.tolist(), strict=True)
        labelled = each(_labelled, list(map(delayed, pairs)), interleaving, self.target)
        sizes = total(_add_sizes, each(_sizes_of_series, labelled))
        some = each(_of_series_from, labelled, lowest_code_taken(sizes, count))
        *arrays, series = total(partial(_first_of, count), some)
        order = np.argsort(series[:count], kind="stable")
        return self._arranged(Part(*arrays), order, self.target)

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


def _of_series_from(labelled: Labelled, lowest: int) -> Labelled:
    return tuple(x[..., labelled[-1] >= lowest] for x in labelled)


def _first_of(count: int, first: Labelled, second: Labelled) -> Labelled:
    return tuple(x[..., :count] for x in join(first, second))
