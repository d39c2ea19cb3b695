"""What it costs a column's score that neighbouring rows are dependent.

Runs of 2, 4, 8 and more neighbouring rows are taken as nested groups. A score varies
more than its information says if the column and the residuals both differ between the
same lengths of run. The rows here are in an order that `_row_order` has given them.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc

from ..._typing import Array
from ._blocks import Block
from ._fit import Fit
from ._kernels import Design
from ._regression import Regression
from ._row_order import OrderedRows
from ._rows import Rows
from ._signals import signals_of
from ._spectrum import CLEARLY, FAINTLY, Spectrum, haar, whole_spectrum

# Neighbouring runs are taken to be independent, and are not quite. So the runs show
# only a share of what the order adds to a score's variance: three quarters in
# autoregressive series. Of batches that the runs cut across, they show a half if those
# are long, and a quarter if they have only two rows.
SHARE_SEEN_OF_LONG = 1 / 2
SHARE_SEEN_OF_SHORT = 1 / 4
SHORT_LEVELS = 4  # up to runs of 16 rows
# The longest levels have 8 to 15 runs together. Among interleaved series, each of those
# runs spans only a few dates, and so it shows a smaller share still.
LONGEST_LEVELS = 4
SHARE_SEEN_OF_HIDDEN = 1 / 3
# A block works out the short runs by itself, and hands on only their sums. It stops at
# 256 rows, so that the rows left over at its end are a small share.
MAX_BLOCK_LEVELS = 8


def design_effects_of_order(
    order: OrderedRows, n_rows: float, fit: Fit, columns: Sequence[int]
) -> Array:
    """Return the factor by which the order of rows widens each score's variance."""
    design, owners, _ = signals_of(fit.prior, columns)
    n_signals = len(owners)
    spectrum = spectrum_of(order.rows, n_rows, fit, design)
    of_signals = spectrum.of(slice(n_signals))
    of_scores = spectrum.of(slice(n_signals, 2 * n_signals))
    of_residuals = spectrum.of(slice(2 * n_signals, None)).pooled()

    variances = (of_residuals.powers * of_signals.energies).sum(axis=0)
    if_independent = of_residuals.mean_power * of_signals.energies.sum(axis=0)
    seen = np.maximum(variances / np.maximum(if_independent, 1e-30), 1)
    effects = 1 + (seen - 1) / _share_seen(of_signals)
    if not order.is_gathered:
        effects = np.maximum(effects, _of_hidden_series(of_signals, of_scores, seen))

    # The effects are noisy, so a column's further signals count only if they persist.
    is_asked = of_signals.are_persistent(CLEARLY)
    is_asked[: len(columns)] = True
    of_columns = np.ones(len(columns))
    np.maximum.at(of_columns, owners[is_asked], effects[is_asked])
    return of_columns


def _share_seen(of_signals: Spectrum) -> Array:
    """Return the share of each signal's effect that shows, by where its energy lies."""
    in_short_runs = of_signals.energies[:SHORT_LEVELS].sum(axis=0)
    short_share = in_short_runs / np.maximum(of_signals.energies.sum(axis=0), 1e-30)
    return short_share * SHARE_SEEN_OF_SHORT + (1 - short_share) * SHARE_SEEN_OF_LONG


def _of_hidden_series(of_signals: Spectrum, of_scores: Spectrum, seen: Array) -> Array:
    """Return the design effects of series that are still interleaved, or else ones.

    With k of them, the runs show only a k-th of the effect. The longest runs of the
    scores themselves show more. They are few, so they are pooled over the signals.
    """
    n_long = of_signals.n_runs[-LONGEST_LEVELS:].sum()
    n_short = of_signals.n_runs[0]
    powers = of_signals.relative_powers(LONGEST_LEVELS)
    is_series = fdtrc(n_long, n_short, powers) < FAINTLY.significance
    if not is_series.any():
        return np.ones(len(seen))
    score_powers = of_scores.relative_powers(LONGEST_LEVELS)[is_series]
    ratio = score_powers.sum() / seen[is_series].sum()
    p_value = fdtrc(n_long * is_series.sum(), n_short, ratio)
    if ratio < FAINTLY.power or p_value > FAINTLY.significance:
        return np.ones(len(seen))
    share_in_scores = (score_powers - 1).sum() / (powers[is_series] - 1).sum()
    return 1 + share_in_scores * np.maximum(powers - 1, 0) / SHARE_SEEN_OF_HIDDEN


def spectrum_of(rows: Rows, n_rows: float, fit: Fit, signals: Design) -> Spectrum:
    """Return the spectrum of some signals, then of their scores, then of the residuals.

    The scores are the signals times the first target's residuals.
    """
    n_levels = int(np.clip(math.log2(n_rows) - MAX_BLOCK_LEVELS, 0, MAX_BLOCK_LEVELS))
    parts = rows.in_first_pool(_short_runs, fit.regressions, signals, n_levels)
    short = [spectrum for spectrum, _ in parts]
    long = whole_spectrum(np.hstack([sums for _, sums in parts]))
    return Spectrum(
        energies=np.vstack([sum(x.energies for x in short), long.energies]),
        n_runs=np.append(sum(x.n_runs for x in short), long.n_runs),
    )


def _short_runs(
    block: Block, regression: Regression, signals: Design, n_levels: int
) -> tuple[Spectrum, Array]:
    residuals = regression.residuals(block)[0]
    values = block.features(signals)
    return haar(np.vstack([values, values * residuals[0], residuals]), n_levels)
