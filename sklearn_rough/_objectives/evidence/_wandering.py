"""Whether rows *wander*: whether neighbouring ones are dependent, as in a time series.

It matters only if both the target's noise and some column are persistent. A drift of
the target that is too faint to be seen is enough, so columns that are plainly series
are tested with care whatever the target does. The hard part is that a mere sort makes
signals persistent too.

The user's groups already explain why their own rows are alike. That leaves two
questions: whether the groups themselves wander, and whether the rows within them do.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ..._relations import Bins
from ..._typing import Array
from ._blocks import Block
from ._fit import Fit
from ._movement import Movement, movement_of
from ._neighbours import spectrum_of
from ._prior import pack
from ._regression import Regression
from ._rows import BLOCK_LEVELS, Rows
from ._signals import Signals, signals_of
from ._sort_keys import (
    MIN_RUN_ROWS,
    beside_keys,
    is_evenly_spread,
    most_changes_of_a_key,
    with_later_keys,
)
from ._spectrum import (
    CLEARLY,
    FAINTLY,
    MIN_ROWS,
    PLAINLY,
    Bar,
    Spectrum,
    haar,
    whole_spectrum,
)
from ._views import View, without_group_means

# Enough unrelated series explain any drift by luck: k of them leave about 1/k of it. So
# the residuals come from a short fit, with one column for so many rows, and for so much
# drift. In simulated series, that leaves them persistent.
ROWS_PER_SERIES = 100
DRIFT_PER_SERIES = 1000
# Whatever a sort does to a signal, it leaves it rough from row to row. A series is
# smooth even in runs of two and four rows, which are the first levels.
SMOOTHLY = Bar(power=2, significance=1e-3)
SMOOTH_LEVELS = 2
SMOOTH_LEVELS_OF_CLASSES = 3  # a series flickers where it crosses from one to another
# In a table that is in the order of its target, only a column like a random walk shows
# that the order is that of time. It has less than this share of its variance between
# single rows. No column of the classic sets that are sorted by class is so smooth.
MAX_ROUGHNESS = 0.02
# With less of its variance left, a signal may have only the steps of the bins, which
# look smooth in a sorted table. A numeric target can be judged from row to row on less.
MIN_SHARE_LEFT = 0.3
MIN_NUMBER_LEFT = 0.02
# A column that is much like the key gains some power with each level. In real tables,
# sorted by one column or another, next to none gains this much.
MAX_POWER_BY_SORT = 5
# Of a column that is much like a key, the key's bins leave little, and that is smooth.
MIN_SHARE_BESIDE_KEYS = 0.05
GRADUAL_STEPS = 16  # a key with half the usual bins or more has no large jumps
# A fit is poor in a key's outer bins. Two of them hold this share of the rows.
OUTER_SHARE = 1 / 16


@dataclass(frozen=True)
class Inquiry:
    """The rows in one view, and the questions that tell whether they wander.

    `short_fit` gives a fit on at most so many of a search's first columns.
    """

    rows: Rows
    n_rows: float
    short_fit: Callable[[int], Fit]
    columns: list[int]
    view: View

    def finds_series(self) -> bool:
        """Tell whether the tests must allow for the order of the rows."""
        if self._n_seen < MIN_ROWS:
            return False
        return self._is_more_than_a_sort(CLEARLY if self.residuals_persist else PLAINLY)

    @cached_property
    def residuals_persist(self) -> bool:
        """Whether what a short fit leaves of the target is persistent."""
        if not self._of_target.is_persistent(FAINTLY):
            return False
        short_fit = self.short_fit(self._n_short_columns)
        return self._of_residuals(short_fit).is_persistent(FAINTLY)

    def count_explaining(self) -> int:
        """Count the first columns of the short fit that each meet a large drift."""
        for count in range(self._n_short_columns):
            if self._of_residuals(self.short_fit(count)).drift < DRIFT_PER_SERIES:
                return count
        return self._n_short_columns

    def _is_more_than_a_sort(self, bar: Bar) -> bool:
        """Tell whether something is persistent that no sort would make so.

        A sort by the target leaves nothing smooth in a column but what the target
        explains. A sort by a column, its *key*, makes the other signals drift over long
        runs, but not over those that are well below the root of the sorted rows.
        """
        moved = self._moved
        if 2 * moved.spectrum.n_runs[0] < MIN_ROWS:
            return False
        if moved.of_targets.is_one_way.all():
            is_number = self._bins.sizes[self.columns] >= GRADUAL_STEPS
            is_like_a_walk = _is_like_a_walk(moved)[: len(self.columns)]
            return bool((is_like_a_walk & is_number & ~self._is_key).any())
        if not self._is_key.any():
            return moved.spectrum.of(moved.is_spread).is_persistent(bar)
        return self._is_more_than_keys(bar)

    def _is_more_than_keys(self, bar: Bar) -> bool:
        """Tell whether there are series in rows that are sorted by some columns."""
        moved, bins, columns = self._moved, self._bins, self.columns
        n_sorted = (2 * moved.spectrum.n_runs[0] + 1) / (moved.n_restarts + 1)
        n_levels = max(int(math.log2(n_sorted) / 2), SMOOTH_LEVELS)
        moves = moved.of_columns
        is_gradual = (moves.n_reversals == 0) & (moves.n_changes >= GRADUAL_STEPS)
        is_gradual = is_gradual[self._is_key]
        # A key moves the target more than the columns, so the target has a level less.
        asks_target = is_gradual.any() and self.residuals_persist
        if asks_target and self._target_is_a_series(n_levels - 1):
            return True

        is_key = with_later_keys(self.rows, self.view, bins, columns, self._is_key)
        may_be_series = moved.is_spread & ~is_key[self._signals.owners]
        if not is_gradual.all():
            # Where a key jumps, so do the columns that are related to it. If all keys
            # do, their means are all that the sort explains, in runs of any length.
            n_beside = n_levels if is_gradual.any() else BLOCK_LEVELS
            if self._persists_beside(is_key, may_be_series, n_beside):
                return True
            asks_shortest = self._has_short_units
            return asks_shortest and self._persists(may_be_series, SMOOTH_LEVELS, bar)

        # The means of a measured key would leave smooth signals in its ties and tails.
        keys = compress(columns, self._is_key)
        is_time = any(is_evenly_spread(bins, j) for j in keys)
        if is_time and self._persists_beside(is_key, may_be_series, n_levels):
            return True
        return self._persists(may_be_series, n_levels, bar)

    def _persists(self, may_be_series: Array, n_levels: int, bar: Bar) -> bool:
        """Tell whether a position gains more power in short runs than a sort gives."""
        bar = bar._replace(power=min(bar.power**n_levels, MAX_POWER_BY_SORT))
        positions = np.flatnonzero(may_be_series[: len(self.columns)])
        return self._moved.spectrum.of(positions, n_levels).is_persistent(bar)

    def _persists_beside(
        self, is_key: Array, may_be_series: Array, n_levels: int
    ) -> bool:
        """Tell whether a signal is persistent once the effects of the keys are gone.

        That finds series that are too noisy to be told from what a sort does.
        """
        keys = np.array(self.columns)[is_key]
        left = beside_keys(self.rows, self.view, self._signals.design, keys)
        if left.target_is_a_key:
            return False
        n_signals = len(may_be_series)
        of_target = left.spectrum.of(slice(n_signals, None), n_levels).pooled()
        bar = CLEARLY if of_target.is_persistent(FAINTLY) else PLAINLY
        squares_left = left.spectrum.energies[:, :n_signals].sum(axis=0)
        is_large = squares_left > MIN_SHARE_BESIDE_KEYS * self._moved.squares
        asked = np.flatnonzero(may_be_series & is_large)
        spectrum = left.spectrum.of(asked, n_levels)
        return bool(spectrum.are_persistent(bar, left.extents[asked]).any())

    def _target_is_a_series(self, n_short_levels: int) -> bool:
        """Tell whether the residuals are large, and yet persistent in short runs.

        Either they are smooth from row to row, or they persist in somewhat longer runs.
        One jump is forgiven, since a key's effect may be a step.
        """
        fit = self.short_fit(self._most_columns)  # so that it holds the key, if need be

        def spectrum(forgives_a_jump: bool) -> Spectrum:
            parts = self.rows.in_first_pool(
                _inner_residuals, fit.regressions, self.view, forgives_a_jump
            )
            return Spectrum(*(np.sum(x, axis=0) for x in zip(*parts, strict=True)))

        whole, forgiven = (
            spectrum(forgives_a_jump=False),
            spectrum(forgives_a_jump=True),
        )
        share_left = whole.mean_power / self._of_target.mean_power
        is_large = share_left >= MIN_SHARE_LEFT
        if is_large and forgiven.of(slice(None), n_short_levels).is_persistent(CLEARLY):
            return True
        if fit.regressions[0].is_logistic:  # a few jumps may be all that a class does
            shortest = whole.of(slice(None), SMOOTH_LEVELS_OF_CLASSES)
            return is_large and shortest.is_persistent(SMOOTHLY)
        shortest = forgiven.of(slice(None), SMOOTH_LEVELS)
        return share_left >= MIN_NUMBER_LEFT and shortest.is_persistent(SMOOTHLY)

    @property
    def _bins(self) -> Bins:
        return self.short_fit(0).prior.bins

    @cached_property
    def _signals(self) -> Signals:
        return signals_of(self.short_fit(0).prior, self.columns)

    @cached_property
    def _moved(self) -> Movement:
        return movement_of(self.rows, self.view, self._signals)

    @cached_property
    def _is_key(self) -> Array:
        """The mask of the columns that move one way, or keep each value together."""
        moves = self._moved.of_columns
        is_together = moves.n_changes <= most_changes_of_a_key(self._bins)[self.columns]
        return (moves.is_one_way | is_together) & (moves.n_changes > 0)

    @property
    def _has_short_units(self) -> bool:
        """Whether a key's categories are so small that their means hide any series."""
        is_category = self._is_key & ~self._bins.is_numeric[self.columns]
        n_changes = self._moved.of_columns.n_changes[is_category]
        return bool((MIN_RUN_ROWS * n_changes > self._n_seen).any())

    @cached_property
    def _of_target(self) -> Spectrum:
        return self._of_residuals(self.short_fit(0))

    @property
    def _n_seen(self) -> float:
        return float(self._of_target.n_runs.sum() + 1)

    @property
    def _most_columns(self) -> int:
        return max(int(self._n_seen / ROWS_PER_SERIES), 1)

    @property
    def _n_short_columns(self) -> int:
        return min(self._most_columns, int(self._of_target.drift / DRIFT_PER_SERIES))

    def _of_residuals(self, fit: Fit) -> Spectrum:
        return spectrum_of_residuals(self.rows, self.n_rows, fit, self.view)


def spectrum_of_residuals(rows: Rows, n_rows: float, fit: Fit, view: View) -> Spectrum:
    """Return one spectrum of all the residuals."""
    if rows.groups is None:
        return spectrum_of(rows, n_rows, fit, pack([])).pooled()
    parts = rows.in_first_pool(_residuals, fit.regressions, view)
    return whole_spectrum(np.hstack(parts)).pooled()


def _is_like_a_walk(moved: Movement) -> Array:
    """Return a mask of the signals that are smooth, beyond what the target explains."""
    left = moved.spectrum.energies.sum(axis=0)
    is_large = left > MIN_SHARE_LEFT * moved.squares
    return is_large & (moved.spectrum.energies[0] < MAX_ROUGHNESS * left)


def _residuals(block: Block, regression: Regression, view: View) -> Array:
    return view.of(regression.residuals(block)[0], block.groups)[0]


def _inner_residuals(
    block: Block, regression: Regression, view: View, forgives_a_jump: bool
) -> Spectrum:
    """Transform the residuals less their groups' means, without both ends."""
    residuals, groups = view.of(regression.residuals(block)[0], block.groups)
    residuals = without_group_means(residuals, groups)
    n_outer = int(OUTER_SHARE * residuals.shape[1])
    inner = residuals[:, n_outer : residuals.shape[1] - n_outer]
    return haar(inner, BLOCK_LEVELS, forgives_a_jump=forgives_a_jump)[0].pooled()
