"""The rows of a table in memory, in the order in which the user gave them.

Arranging them copies the whole table, and in most tables the order means nothing. So a
quick look comes first. Its bars are lower than those of `_wandering`, which decides.
"""

from dataclasses import dataclass

import numpy as np

from ..._observations import Observations, SparseCodes
from ..._threads import Threads
from ..._typing import Array
from ._kernels import Design
from ._rows import Rows, arrange_rows
from ._spectrum import whole_spectrum
from ._target import Target
from ._views import ACROSS_GROUPS, WITHIN_GROUPS
from ._wandering import CLEARLY, FAINTLY, MIN_ROWS

# Columns are looked at in stretches of rows that are spread over the table. A short
# memory shows within the stretches, and a slow drift between them.
N_STRETCHES = 64
STRETCH_ROWS = 32


def may_wander(y: Array, groups: Array | None) -> bool:
    """Tell quickly whether the target itself depends on the order of the rows."""
    views = [ACROSS_GROUPS] if groups is None else [ACROSS_GROUPS, WITHIN_GROUPS]
    seen = (view.of(y[None], groups)[0] for view in views)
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

    def rows_if_persistent(self, positions: Design) -> Rows | None:
        """Return the rows, if the target or one of some columns may be persistent."""
        if len(self.y) < MIN_ROWS:
            return None
        target_persists = may_wander(self.y, self.observations.groups)
        if not target_persists and not self._a_column_persists(positions):
            return None
        return arrange_rows(
            self.codes, self.observations, self.target, self.y, self.threads
        )

    def _a_column_persists(self, positions: Design) -> bool:
        starts = np.linspace(0, len(self.y) - STRETCH_ROWS, N_STRETCHES, dtype=np.intp)
        places = np.unique(starts[:, None] + np.arange(STRETCH_ROWS))
        sample = self.observations.take(places)
        (block,) = arrange_rows(self.codes, sample, Target(), self.y[places]).blocks
        return whole_spectrum(block.features(positions)).is_persistent(CLEARLY)
