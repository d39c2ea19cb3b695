"""What it costs a column's score that neighbouring rows are dependent.

Runs of 2, 4, 8 and more neighbouring rows are taken as nested groups. A score varies
more than its information says if the column and the residuals both differ between the
same lengths of run. The rows here are in an order that `_row_order` has given them.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..._typing import Array
from ._blocks import Block
from ._fit import Fit
from ._kernels import Design
from ._regression import Regression
from ._rows import Rows
from ._spectrum import Spectrum, haar, whole_spectrum

# Neighbouring runs are taken to be independent, and are not quite. So the runs show
# only a share of what the order adds to a score's variance: three quarters in
# autoregressive series, and about this much in batches that the runs cut across.
SHARE_SEEN = 1 / 2
# A block works out the short runs by itself, and hands on only their sums. It stops at
# 256 rows, so that the rows left over at its end are a small share.
MAX_BLOCK_LEVELS = 8


def design_effects_of_order(
    rows: Rows, n_rows: float, fit: Fit, columns: Sequence[int]
) -> Array:
    """Return the factor by which the order of rows widens each score's variance."""
    spectrum = spectrum_of(rows, n_rows, fit, columns)
    energies = spectrum.energies[:, : len(columns)]
    residuals = spectrum.of(slice(len(columns), None)).pooled()
    variances = (residuals.powers * energies).sum(axis=0)
    effects = variances / np.maximum(residuals.mean_power * energies.sum(axis=0), 1e-30)
    return 1 + np.maximum(effects - 1, 0) / SHARE_SEEN


def spectrum_of(
    rows: Rows, n_rows: float, fit: Fit, columns: Sequence[int]
) -> Spectrum:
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
