"""Whether neighbouring rows are dependent, as in a time series, and what that costs.

Runs of 2, 4, 8 and more neighbouring rows are taken as nested groups. A score varies
more than its information says if the column and the residuals both differ between the
same lengths of run. The rows here are in the table's own order.

The user's groups already explain why their own rows are alike. So to tell whether rows
wander, the adjacent rows of one group are merged into one.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from ..._typing import Array
from ._blocks import Block
from ._fit import Fit
from ._kernels import Design
from ._regression import Regression
from ._rows import BLOCK_ROWS, Rows
from ._spectrum import Spectrum, haar, whole_spectrum

MIN_ROWS = 32  # fewer give too few runs to tell anything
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
# With less of its variance left, a signal has only the steps of the bins, which look
# smooth in a sorted table.
MIN_COLUMN_LEFT = 0.3
MIN_NUMBER_LEFT = 0.02
MIN_CLASSES_LEFT = 0.3  # a key that nearly separates them leaves a few smooth rows
GRADUAL_STEPS = 16  # a key with half the usual bins or more has no large jumps


def may_wander(y: Array, groups: Array | None) -> bool:
    """Tell quickly whether the target itself depends on the order of the rows."""
    merged = _merged(y[None], groups)
    return merged.size >= MIN_ROWS and whole_spectrum(merged).is_persistent()


def _merged(signals: Array, groups: Array | None) -> Array:
    """Average signals, (n_signals, n_rows), over the adjacent rows of each group."""
    if groups is None:
        return signals
    bounds = np.flatnonzero(np.diff(groups, prepend=-1, append=-1))
    return np.add.reduceat(signals, bounds[:-1], axis=1, dtype=float) / np.diff(bounds)


def rows_wander(rows: Rows, n_rows: float, fit: Fit, columns: Sequence[int]) -> bool:
    """Tell whether both the residuals and some column persist, and not by a sort.

    A sort by the target leaves nothing smooth in a column but what the target explains.
    A sort by a column makes the others drift over long runs, but not over short ones.
    """
    n_columns = len(columns)
    residuals = _of_residuals(rows, n_rows, fit)
    if not residuals.is_persistent():
        return False
    parts = rows.in_first_pool(_beside_target, None, fit.prior.positions_of(columns))
    totals = (np.sum(x, axis=0) for x in zip(*parts, strict=True))
    energies, n_runs, n_moves, squares = totals
    beside_target = Spectrum(energies, n_runs)

    # The key of a sort moves one way or, if it has no order, keeps each value together.
    n_changes = n_moves.sum(axis=0)
    n_reversals = n_moves.min(axis=0)
    is_one_way = n_reversals <= np.maximum(MAX_JUMPS * n_changes, 1)
    is_in_pieces = n_changes[:n_columns] < fit.prior.bins.sizes[list(columns)]
    is_key = is_one_way[:n_columns] | is_in_pieces
    if is_one_way[n_columns:].all():  # the target: a number, or each class's indicator
        left = energies.sum(axis=0)
        is_free = ~is_key & (left > MIN_COLUMN_LEFT * squares)
        is_number = fit.prior.bins.sizes[list(columns)] >= GRADUAL_STEPS
        return bool((is_free & is_number & (energies[0] < MAX_ROUGHNESS * left)).any())

    # A key such as a date moves the others gradually, and one with few values in jumps.
    # Either adds little to runs that are well below the root of the number of rows.
    is_gradual = (n_reversals == 0) & (n_changes >= GRADUAL_STEPS)
    if is_gradual[:n_columns].any():
        of_target = _of_residuals(rows, n_rows, fit.on([]))
        share_left = residuals.energies.sum() / of_target.energies.sum()
        if _is_series(fit.regressions[0], residuals, share_left):
            return True
    n_levels = None
    if is_key.any():
        n_levels = int(math.log2(2 * n_runs[0] + 1) / 2)
        if not is_gradual[:n_columns][is_key].all():
            n_levels = max(n_levels - 3, 2)
    return beside_target.of(~is_key, n_levels).is_persistent()


def _of_residuals(rows: Rows, n_rows: float, fit: Fit) -> Spectrum:
    """Return one spectrum of all the residuals, with each group's rows merged."""
    if rows.groups is None:
        return _spectrum(rows, n_rows, fit, []).pooled()
    parts = rows.in_first_pool(_merged_residuals, fit.regressions)
    return whole_spectrum(np.hstack(parts)).pooled()


def _merged_residuals(block: Block, regression: Regression) -> Array:
    return _merged(regression.residuals(block)[0], block.groups)


def _is_series(regression: Regression, residuals: Spectrum, share_left: float) -> bool:
    """Tell whether the residuals are large, and yet smooth from row to row."""
    least_left, n_levels = MIN_NUMBER_LEFT, SMOOTH_LEVELS
    if regression.is_logistic:
        least_left, n_levels = MIN_CLASSES_LEFT, SMOOTH_LEVELS_OF_CLASSES
    is_smooth = residuals.of(slice(None), n_levels).is_persistent()
    return is_smooth and share_left >= least_left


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
    return dict(zip(columns, np.maximum(effects, 1).tolist(), strict=True))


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


def _beside_target(block: Block, _: None, positions: Design) -> tuple[Array, ...]:
    """Transform what the target leaves of the columns, and count how both move."""
    z = _merged(block.features(positions), block.groups)
    y = _merged(block.targets, block.groups)
    ranks = rankdata(y[0]) / z.shape[1]  # as in a column's positions
    targets = np.vstack([y, ranks, np.ones(z.shape[1])])
    explained = z @ np.linalg.pinv(targets, rtol=1e-6) @ targets
    spectrum, _sums = haar(z - explained, BLOCK_ROWS.bit_length() - 1)
    steps = np.diff(np.vstack([z, y]))
    n_moves = np.array([(steps > 0).sum(axis=1), (steps < 0).sum(axis=1)])
    return spectrum.energies, spectrum.n_runs, n_moves, z.var(axis=1) * z.shape[1]
