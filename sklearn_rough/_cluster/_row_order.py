"""The orders of a cluster's rows in which neighbours may be dependent.

They are those of a table in memory. The few series that are gathered are fetched.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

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
    find_many_units,
    likeliest_ids,
    most_gathered_rows,
    n_first_rows,
    possible_ids,
    possible_units,
)
from .._observations import Observations
from .._typing import Array
from ._series import fetch_some_series
from ._table import ClusterTable, Part
from ._tasks import Parts, join, total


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
        levels, n_first = self.table.without_rows(), len(first.y)
        columns = self._likeliest_ids(n_first)
        ways = [Interleaving(j) for j in columns]
        some = fetch_some_series(self.table, self.target, ways, n_first)
        samples = ((self._arranged(part, Target()), codes) for part, codes in some)
        return find_many_units(columns, samples, positions) or find_interleaving(
            self._arranged(first, Target()),
            positions,
            units=possible_units(levels, n_first),
            codes_of=first.codes.__getitem__,
        )

    def _likeliest_ids(self, n_first: int) -> list[int]:
        """Return the columns whose units would not show in the first rows' codes."""
        table, columns = self.table, list(self.table.ids)
        if table.n_rows > n_first:
            columns += possible_ids(table.without_rows(), table.n_rows, n_first // 2)
        recurrences = {j: table.catalogues[j].recurrence for j in sorted(columns)}
        return likeliest_ids(recurrences)

    def _gather_some_series(self, way: Interleaving) -> Rows:
        count = most_gathered_rows(len(self.table.catalogues))
        ((part, series),) = fetch_some_series(self.table, self.target, [way], count)
        return self._arranged(part.take(np.argsort(series, kind="stable")), self.target)

    def _arranged(self, part: Part, target: Target) -> Rows:
        observations = Observations.of_each_row(part.y)
        return arrange_rows(part.bins(self.bin_of), observations, target, part.y)
