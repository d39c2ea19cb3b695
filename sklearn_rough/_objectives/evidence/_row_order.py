"""The orders of a table's rows in which neighbours may be dependent.

One is the order in which the user gave them. If several series are interleaved in it,
another has each series gathered. To arrange rows copies the whole table, and in most
tables the order means nothing. So a quick look comes first. It lets through more than
`_wandering`, which decides.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..._observations import Observations, SparseCodes
from ..._table import Table
from ..._threads import Threads
from ..._typing import Array
from ._interleaving import (
    MAX_INTERLEAVED_ROWS,
    Interleaving,
    find_interleaving,
    find_many_units,
    gathering_helps,
    most_gathered_rows,
    n_first_rows,
)
from ._kernels import Design
from ._rows import Rows, arrange_rows
from ._signals import Signals
from ._spectrum import CLEARLY, FAINTLY, MIN_ROWS, STRETCH_ROWS, whole_spectrum
from ._target import Target
from ._units import likeliest_ids_of, possible_units, rows_of_some_units
from ._views import WITHIN_GROUPS, View, views_of

# Columns are looked at in stretches of rows that are spread over the table. A short
# memory shows within the stretches, and a slow drift between them.
N_STRETCHES = 64


@dataclass(frozen=True)
class OrderedRows:
    """The rows in one order, and the views in which that order means something."""

    arrange: Callable[[], Rows]
    views: list[View]
    is_gathered: bool  # or else it is the order in which the user gave the rows

    @cached_property
    def rows(self) -> Rows:
        """The rows, which are only copied when they are first asked for."""
        return self.arrange()


def may_wander(y: Array, groups: Array | None) -> bool:
    """Tell quickly whether the target itself depends on the order of the rows."""
    seen = (view.of(y[None], groups)[0] for view in views_of(groups))
    return any(
        x.size >= MIN_ROWS and whole_spectrum(x).is_persistent(FAINTLY) for x in seen
    )


@dataclass(frozen=True)
class TableOrder:
    """What `arrange_rows` needs, with the observations in the table's order."""

    table: Table
    bins: Array | SparseCodes
    observations: Observations
    target: Target
    y: Array
    threads: Threads

    def arrange(self, signals: Signals) -> list[OrderedRows]:
        """Return the rows in each order that may matter to the target or some columns.

        The order with the series gathered comes first, if there is one.
        """
        if len(self.y) < MIN_ROWS:
            return []
        groups, views = self.observations.groups, views_of(self.observations.groups)
        orders = []
        if groups is not None and self._groups_interleave(signals.positions, groups):
            by_group = partial(self._arranged, np.argsort(groups, kind="stable"))
            orders.append(OrderedRows(by_group, [WITHIN_GROUPS], is_gathered=True))
        elif interleaving := self._find_interleaving(signals.positions):
            by_series = partial(self._gather_some_series, interleaving)
            orders.append(OrderedRows(by_series, views, is_gathered=True))
        if may_wander(self.y, groups) or self._a_signal_persists(signals.design):
            as_given = partial(self._arranged, np.arange(len(self.y)))
            orders.append(OrderedRows(as_given, views, is_gathered=False))
        return orders

    def _find_interleaving(self, positions: Design) -> Interleaving | None:
        table, n_rows = self.table, len(self.y)
        n_first = min(n_rows, n_first_rows(len(table.n_values)))
        columns = []
        if n_rows > n_first:
            columns = likeliest_ids_of(table, n_rows, n_units=n_first // 2)
        some = (self._some_series(Interleaving(j), n_first) for j in columns)
        samples = ((self._rows_at(places), codes) for places, codes in some)
        return find_many_units(columns, samples, positions) or find_interleaving(
            self._rows_at(np.arange(n_first)),
            positions,
            units=possible_units(table, n_first),
            codes_of=partial(table.codes_of, self.observations.rows[:n_first]),
        )

    def _gather_some_series(self, interleaving: Interleaving) -> Rows:
        count = most_gathered_rows(len(self.table.n_values))
        places, series = self._some_series(interleaving, count)
        return self._arranged(places[np.argsort(series, kind="stable")])

    def _some_series(
        self, interleaving: Interleaving, count: int
    ) -> tuple[Array, Array]:
        """Return at most `count` places of some series, and the series of each."""
        places = self.target.split(self.y)[0]  # only the first pool is ever asked
        codes_of = partial(self.table.codes_of, self.observations.rows[places])
        series = interleaving.series_of(places, codes_of)
        some = rows_of_some_units(series, count)
        return places[some], series[some]

    def _arranged(self, places: Array) -> Rows:
        observations, y = self.observations.take(places), self.y[places]
        return arrange_rows(self.bins, observations, self.target, y, self.threads)

    def _a_signal_persists(self, signals: Design) -> bool:
        starts = np.linspace(0, len(self.y) - STRETCH_ROWS, N_STRETCHES, dtype=np.intp)
        places = np.unique(starts[:, None] + np.arange(STRETCH_ROWS))
        blocks = self._rows_at(places).blocks
        values = np.hstack([block.features(signals) for block in blocks])
        return whole_spectrum(values).is_persistent(CLEARLY)

    def _groups_interleave(self, positions: Design, groups: Array) -> bool:
        of_first_groups = np.argsort(groups, kind="stable")[:MAX_INTERLEAVED_ROWS]
        places = np.sort(of_first_groups)
        return gathering_helps(self._rows_at(places), positions, groups[places])

    def _rows_at(self, places: Array) -> Rows:
        """Return some rows in their order, with any classes as plain numbers."""
        sample = self.observations.take(places)
        return arrange_rows(self.bins, sample, Target(), self.y[places])
