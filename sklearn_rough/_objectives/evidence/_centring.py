"""Clear features of what some many-valued columns explain of them.

A fit has a shrunken effect for each category of such a column, so its residuals keep a
part of the true effects. A feature that varies with the categories, as income does with
the city, would get the credit for that part. Centring it within each category prevents
that, as it does for the fixed effects of a panel.
"""

from typing import NamedTuple

import numpy as np

from ..._typing import Array
from ._blocks import Block
from ._fit import Fit
from ._kernels import Design
from ._regression import Regression

# Centring in one column undoes a little of that in another. Each sweep through the
# columns shrinks that by their squared correlation.
N_SWEEPS = 3


class CentredDesign(NamedTuple):
    """Features, less their means within the bins of some columns."""

    design: Design
    means: list[dict[int, Array]]  # by pool and column: (n_features, n_bins) float32

    def removed(self, block: Block) -> Array | None:
        """Return what centring takes from each feature: (n_features, n_rows)."""
        means = self.means[block.pool]
        parts = (x[:, block.bins_of(column)] for column, x in means.items())
        return sum(parts, np.zeros((), np.float32)) if means else None


def centred(fit: Fit, design: Design, columns: list[int]) -> CentredDesign:
    """Centre all features but the intercept. Rows are weighted by their curvature."""
    found = CentredDesign(design, [{} for _ in fit.regressions])
    for column in columns * (N_SWEEPS if len(columns) > 1 else 1):
        n_bins = fit.prior.bins.sizes[column]
        sums = fit.rows.sum(_sums_by_bin, fit.regressions, found, column, n_bins)
        for means, (by_bin,) in zip(found.means, sums, strict=True):
            # The intercept's sums are the weights of the bins.
            step = by_bin / np.maximum(by_bin[0], 1e-30)
            step[0] = 0
            means[column] = (means.get(column, 0) + step).astype(np.float32)
    return found


def _sums_by_bin(
    block: Block,
    regression: Regression,
    design: CentredDesign,
    column: int,
    n_bins: int,
) -> tuple[Array]:
    features, removed = block.features(design.design), design.removed(block)
    if removed is not None:
        features -= removed
    weights = regression.residuals(block)[1].sum(axis=0)
    return (block.sum_in_column(column, n_bins, features * weights),)
