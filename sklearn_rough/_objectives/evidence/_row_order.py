"""The orders of a table's rows in which neighbours may be dependent.

One is the order in which the user gave them. If several series are interleaved in it,
another has each series gathered. To arrange rows copies the whole table, and in most
tables the order means nothing. So a quick look comes first. Its bars are lower than
those of `_wandering`, which decides.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._observations import Observations, SparseCodes
from ..._threads import Threads
from ..._typing import Array
from ._interleaving import count_series, gathering_helps
from ._kernels import Design
from ._rows import Rows, arrange_rows
from ._spectrum import whole_spectrum
from ._target import Target
from ._views import WITHIN_GROUPS, View, views_of
from ._wandering import CLEARLY, FAINTLY, MIN_ROWS

# Columns are looked at in stretches of rows that are spread over the table. A short
# memory shows within the stretches, and a slow drift between them.
N_STRETCHES = 64
STRETCH_ROWS = 32
# Interleaved series are looked for in this many rows, and in as many of the first
# columns as fill this many cells. That only bounds the work.
MAX_INTERLEAVED_ROWS = 2**15
MAX_INTERLEAVED_CELLS = 2**18


class OrderedRows(NamedTuple):
    """The rows in one order, and the views in which that order means something."""

    rows: Rows
    views: list[View]


def may_wander(y: Array, groups: Array | None) -> bool:
    """Tell quickly whether the target itself depends on the order of the rows."""
    seen = (view.of(y[None], groups)[0] for view in views_of(groups))
    return any(
        x.size >= MIN_ROWS and whole_spectrum(x).is_persistent(FAINTLY) for x in seen
    )


@dataclass(frozen=True)
class TableOrder:
    """What `arrange_rows` needs, with the observations in the table's order."""

    codes: Array | SparseCodes
    observations: Observations
    target: Target
    y: Array
    threads: Threads

    def arrange(self, positions: Design) -> list[OrderedRows]:
        """Return the rows in each order that may matter to the target or some columns.

        The order with the series gathered comes first, if there is one.
        """
        if len(self.y) < MIN_ROWS:
            return []
        groups, places = self.observations.groups, np.arange(len(self.y))
        orders = []
        if groups is not None and self._groups_take_turns(positions, groups):
            orders.append(self._ordered_by(groups, [WITHIN_GROUPS]))
        elif (n_series := self._count_series(positions)) > 1:
            orders.append(self._ordered_by(places % n_series, views_of(groups)))
        if may_wander(self.y, groups) or self._a_column_persists(positions):
            orders.append(self._ordered_by(places, views_of(groups)))
        return orders

    def _ordered_by(self, keys: Array, views: list[View]) -> OrderedRows:
        order = np.argsort(keys, kind="stable")
        observations, y = self.observations.take(order), self.y[order]
        rows = arrange_rows(self.codes, observations, self.target, y, self.threads)
        return OrderedRows(rows, views)

    def _a_column_persists(self, positions: Design) -> bool:
        starts = np.linspace(0, len(self.y) - STRETCH_ROWS, N_STRETCHES, dtype=np.intp)
        places = np.unique(starts[:, None] + np.arange(STRETCH_ROWS))
        return whole_spectrum(self._signals(positions, places)).is_persistent(CLEARLY)

    def _groups_take_turns(self, positions: Design, groups: Array) -> bool:
        of_first_groups = np.argsort(groups, kind="stable")[:MAX_INTERLEAVED_ROWS]
        places = np.sort(of_first_groups)
        return gathering_helps(self._first_signals(positions, places), groups[places])

    def _count_series(self, positions: Design) -> int:
        places = np.arange(min(len(self.y), MAX_INTERLEAVED_ROWS))
        return count_series(self._first_signals(positions, places))

    def _first_signals(self, positions: Design, places: Array) -> Array:
        return self._signals(positions, places)[: MAX_INTERLEAVED_CELLS // len(places)]

    def _signals(self, positions: Design, places: Array) -> Array:
        sample = self.observations.take(places)
        rows = arrange_rows(self.codes, sample, Target(), self.y[places])
        return np.hstack([block.features(positions) for block in rows.blocks])
