"""Whether neighbouring rows are dependent, as in a time series, and what that costs.

Runs of 2, 4, 8 and more neighbouring rows are taken as nested groups. A score varies
more than its information says if the column and the residuals both differ between the
same lengths of run. The rows here are in the table's own order.

The user's groups already explain why their own rows are alike. That leaves two
questions: whether the groups themselves wander, and whether the rows within them do.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ..._typing import Array
from ._blocks import Block
from ._fit import Fit
from ._kernels import Design
from ._regression import Regression
from ._rows import BLOCK_ROWS, Rows
from ._spectrum import Bar, Spectrum, haar, whole_spectrum
from ._views import View, across_groups, seen, within_groups, without_group_means

MIN_ROWS = 32  # fewer give too few runs to tell anything
# The target passes for persistent at a lower bar than the columns, since a faint drift
# in it is enough to make a series look real. This power is an autocorrelation of 0.13.
FAINTLY = Bar(power=1.3, significance=0.01)
# Some column must be clearly persistent too: an autocorrelation of 0.2, below which no
# score varies much more. Independent rows clear both bars in under one table in 1,000.
CLEARLY = Bar(power=1.5, significance=1e-3)
# Enough unrelated series explain any drift by luck: k of them leave about 1/k of it. So
# the residuals come from a short fit, with one column for so many rows, and for so much
# drift. In simulated series, that leaves them persistent.
ROWS_PER_SERIES = 100
DRIFT_PER_SERIES = 1000
# Neighbouring runs are taken to be independent, and are not quite. So in autoregressive
# series, the runs show only this share of what the order adds to a score's variance.
SHARE_SEEN = 2 / 3
# A block works out the short runs by itself, and hands on only their sums. It stops at
# 256 rows, so that the rows left over at its end are a small share.
MAX_BLOCK_LEVELS = 8
# The share of a sort key's moves that may go the other way. A second key starts again
# at each new value of the first, which with 32 bins is one move in 32. A series turns
# back in every second move.
MAX_JUMPS = 0.1
# Whatever a sort does to a signal, it leaves it rough from row to row. A series is
# smooth even in runs of two and four rows, which are the first levels.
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
GRADUAL_STEPS = 16  # a key with half the usual bins or more has no large jumps


class Wandering(NamedTuple):
    """Where neighbouring rows were found to be dependent."""

    across_groups: bool = False  # without groups, each row is one
    within_groups: bool = False


class _Residuals(NamedTuple):
    fit: Fit
    spectrum: Spectrum
    share: float  # of the target's variance


def may_wander(y: Array, groups: Array | None) -> bool:
    """Tell quickly whether the target itself depends on the order of the rows."""
    views = (seen(view, y[None], groups)[0] for view in _views(groups))
    return any(
        x.size >= MIN_ROWS and whole_spectrum(x).is_persistent(FAINTLY) for x in views
    )


def find_wandering(
    rows: Rows, n_rows: float, short_fit: Callable[[int], Fit], columns: Sequence[int]
) -> Wandering:
    """Tell where rows wander. `short_fit` gives a fit on at most so many columns."""

    def wander(view: View) -> bool:
        residuals = _persistent_residuals(rows, n_rows, short_fit, view)
        return residuals is not None and _columns_wander(rows, residuals, columns, view)

    return Wandering(*map(wander, _views(rows.groups)))


def _views(groups: Array | None) -> list[View]:
    return [across_groups] if groups is None else [across_groups, within_groups]


def _persistent_residuals(
    rows: Rows, n_rows: float, short_fit: Callable[[int], Fit], view: View
) -> _Residuals | None:
    """Return what a short fit leaves of the target, if that is persistent."""
    of_target = _of_residuals(rows, n_rows, short_fit(0), view)
    n_seen = of_target.n_runs.sum() + 1
    if n_seen < MIN_ROWS or not of_target.is_persistent(FAINTLY):
        return None
    n_series = min(max(n_seen / ROWS_PER_SERIES, 1), of_target.drift / DRIFT_PER_SERIES)
    fit = short_fit(int(n_series))
    left = _of_residuals(rows, n_rows, fit, view)
    if not left.is_persistent(FAINTLY):
        return None
    return _Residuals(fit, left, left.energies.sum() / of_target.energies.sum())


def _columns_wander(
    rows: Rows, residuals: _Residuals, columns: Sequence[int], view: View
) -> bool:
    """Tell whether some column is persistent, and not by a sort.

    A sort by the target leaves nothing smooth in a column but what the target explains.
    A sort by a column makes the others drift over long runs, but not over short ones.
    """
    n_columns, prior = len(columns), residuals.fit.prior
    parts = rows.in_first_pool(_beside_target, None, prior.positions_of(columns), view)
    totals = (np.sum(x, axis=0) for x in zip(*parts, strict=True))
    energies, n_runs, n_moves, squares = totals
    if 2 * n_runs[0] < MIN_ROWS:
        return False
    beside_target = Spectrum(energies, n_runs)

    # The key of a sort moves one way or, if it has no order, keeps each value together.
    n_changes = n_moves.sum(axis=0)
    n_reversals = n_moves.min(axis=0)
    is_one_way = n_reversals <= np.maximum(MAX_JUMPS * n_changes, 1)
    is_in_pieces = n_changes[:n_columns] < prior.bins.sizes[list(columns)]
    is_key = (is_one_way[:n_columns] | is_in_pieces) & (n_changes[:n_columns] > 0)
    if is_one_way[n_columns:].all():  # the target: a number, or each class's indicator
        left = energies.sum(axis=0)
        is_free = ~is_key & (left > MIN_SHARE_LEFT * squares)
        is_number = prior.bins.sizes[list(columns)] >= GRADUAL_STEPS
        return bool((is_free & is_number & (energies[0] < MAX_ROUGHNESS * left)).any())

    # A key such as a date moves the others gradually, and one with few values in jumps.
    # Either adds little to runs that are well below the root of the number of rows.
    is_gradual = (n_reversals == 0) & (n_changes >= GRADUAL_STEPS)
    n_levels = int(math.log2(2 * n_runs[0] + 1) / 2)
    if is_gradual[:n_columns].any() and _is_series(residuals, n_levels - 1):
        return True
    if not is_key.any():
        return beside_target.is_persistent(CLEARLY)
    if not is_gradual[:n_columns][is_key].all():
        n_levels = max(n_levels - 3, 2)
    bar = CLEARLY._replace(power=min(CLEARLY.power**n_levels, MAX_POWER_BY_SORT))
    return beside_target.of(~is_key, n_levels).is_persistent(bar)


def _of_residuals(rows: Rows, n_rows: float, fit: Fit, view: View) -> Spectrum:
    """Return one spectrum of all the residuals."""
    if rows.groups is None:
        return _spectrum(rows, n_rows, fit, []).pooled()
    parts = rows.in_first_pool(_seen_residuals, fit.regressions, view)
    return whole_spectrum(np.hstack(parts)).pooled()


def _seen_residuals(block: Block, regression: Regression, view: View) -> Array:
    return seen(view, regression.residuals(block)[0], block.groups)[0]


def _is_series(residuals: _Residuals, n_short_levels: int) -> bool:
    """Tell whether the residuals are large, and yet persistent in short runs."""
    is_class = residuals.fit.regressions[0].is_logistic
    n_levels = SMOOTH_LEVELS_OF_CLASSES if is_class else SMOOTH_LEVELS
    if residuals.share >= MIN_SHARE_LEFT:
        n_levels = max(n_levels, n_short_levels)
    elif is_class or residuals.share < MIN_NUMBER_LEFT:
        return False
    return residuals.spectrum.of(slice(None), n_levels).is_persistent(CLEARLY)


def design_effects_of_order(
    rows: Rows, n_rows: float, fit: Fit, columns: Sequence[int]
) -> dict[int, float]:
    """Return the factor by which the order of rows widens each score's variance."""
    spectrum = _spectrum(rows, n_rows, fit, columns)
    energies = spectrum.energies[:, : len(columns)]
    residuals = spectrum.of(slice(len(columns), None)).pooled()
    mean_power = residuals.energies.sum() / residuals.n_runs.sum()
    variances = (residuals.powers * energies).sum(axis=0)
    effects = variances / np.maximum(mean_power * energies.sum(axis=0), 1e-30)
    effects = 1 + np.maximum(effects - 1, 0) / SHARE_SEEN
    return dict(zip(columns, effects.tolist(), strict=True))


def _spectrum(rows: Rows, n_rows: float, fit: Fit, columns: Sequence[int]) -> Spectrum:
    """Return the spectrum of some columns, followed by that of the residuals."""
    n_levels = int(np.clip(math.log2(n_rows) - MAX_BLOCK_LEVELS, 0, MAX_BLOCK_LEVELS))
    positions = fit.prior.positions_of(columns)
    parts = rows.in_first_pool(_short_runs, fit.regressions, positions, n_levels)
    short = [spectrum for spectrum, _ in parts]
    long = whole_spectrum(np.hstack([sums for _, sums in parts]))
    return Spectrum(
        energies=np.vstack([sum(x.energies for x in short), long.energies]),
        n_runs=np.append(sum(x.n_runs for x in short), long.n_runs),
    )


def _short_runs(
    block: Block, regression: Regression, positions: Design, n_levels: int
) -> tuple[Spectrum, Array]:
    residuals = regression.residuals(block)[0]
    return haar(np.vstack([block.features(positions), residuals]), n_levels)


def _beside_target(
    block: Block, _: None, positions: Design, view: View
) -> tuple[Array, ...]:
    """Transform what the target leaves of the columns, and count how both move."""
    z, groups = seen(view, block.features(positions), block.groups)
    y, _groups = seen(view, block.targets, block.groups)
    ranks = rankdata(y[0]) / z.shape[1]  # as in a column's positions
    targets = np.vstack([y, ranks, np.ones(z.shape[1])])
    explained = z @ np.linalg.pinv(targets, rtol=1e-6) @ targets
    left = (
        z - explained if groups is None else without_group_means(z - explained, groups)
    )
    spectrum, _sums = haar(left, BLOCK_ROWS.bit_length() - 1)
    steps = np.diff(np.vstack([z, y]))
    if (
        groups is not None and view is within_groups
    ):  # a jump to the next group is no sign of a sort
        steps *= np.diff(groups) == 0
    n_moves = np.array([(steps > 0).sum(axis=1), (steps < 0).sum(axis=1)])
    squares = np.square(z - z.sum(axis=1, keepdims=True) / max(z.shape[1], 1))
    return spectrum.energies, spectrum.n_runs, n_moves, squares.sum(axis=1)
