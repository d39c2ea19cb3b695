"""How much unequal weights and groups raise the variance of a column's score.

The factor is the *design effect*, and the evidence of a row is divided by it. Effective
weights already allow for Kish's factor. What is left is 1, unless the heavy rows are
also those with large residuals, as under weights that balance the classes.

Groups add ``rho (kappa - 1)``, after Moulton. rho is the correlation of the residuals
within a group. kappa runs from 1, for a column that varies freely in a group, to the
group's size, for one that is constant in it.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from ..._observations import within_group_correlation
from ..._typing import Array
from ._blocks import Block
from ._prior import Prior
from ._regression import Regression
from ._rows import Rows


class DesignEffect(NamedTuple):
    """The parts of the design effect that belong to one pool's targets."""

    of_weights: Array  # (n_targets,)
    rho: Array  # (n_targets,)

    def discounts(self, kappa: Array) -> Array:
        """Return what a row is worth, of shape (n_targets, len(kappa))."""
        return 1 / (self.of_weights[:, None] + np.outer(self.rho, kappa - 1))


def design_effects(rows: Rows, regressions: list[Regression]) -> list[DesignEffect]:
    """Return each pool's design effect, from the residuals of its regression."""
    if not (rows.n_groups or rows.has_unequal_weights):
        sizes = [len(regression.coefficients) for regression in regressions]
        return [DesignEffect(np.ones(n), np.zeros(n)) for n in sizes]
    effects = []
    for sums in rows.sum(_residual_sums, regressions, rows.n_groups):
        squares, own_squares, weight, pair_weight, group_sums, group_sizes = sums
        rho = within_group_correlation(
            group_sums=group_sums,
            own_squares=own_squares,
            variances=squares / weight,
            n_pairs=group_sizes @ group_sizes - pair_weight,
        )
        effects.append(DesignEffect((own_squares + 1e-30) / (squares + 1e-30), rho))
    return effects


def _residual_sums(
    block: Block, regression: Regression, n_groups: int
) -> tuple[Any, ...]:
    r = regression.residuals(block)[0].astype(np.float64)
    weights = block.weights.astype(np.float64)
    squares = r * r / weights
    by_group = np.zeros((len(r) + 1, n_groups))
    if block.groups is not None:
        by_group[:] = [np.bincount(block.groups, x, n_groups) for x in (*r, weights)]
    return (
        squares.sum(axis=1),
        squares @ block.unit_weights,
        weights.sum(),
        weights @ block.unit_weights,
        by_group[:-1],
        by_group[-1],
    )


def clustering(rows: Rows, prior: Prior) -> Array:
    """Return kappa for each column."""
    kappa = np.ones(len(prior.varies))
    groups = rows.groups
    if groups is None:
        return kappa
    weights = np.concatenate([block.weights for block in rows.blocks]).astype(float)
    for column in np.flatnonzero(prior.varies).tolist():
        bins = np.concatenate([block.bins_of(column) for block in rows.blocks])
        if not prior.bins.is_numeric[column]:
            kappa[column] = _of_categories(bins, groups, weights)
            continue
        positions = prior.positions(column).values[bins]
        if positions.any():
            sums = np.bincount(groups, weights * positions)
            kappa[column] = sums @ sums / (weights @ positions**2)
        if not bins.all():
            of_gaps = _of_categories(np.minimum(bins, 1), groups, weights)
            kappa[column] = max(kappa[column], of_gaps)
    return np.maximum(kappa, 1)


def _of_categories(bins: Array, groups: Array, weights: Array) -> float:
    """Average kappa over a column's categories, from their table by group."""
    table = coo_array((weights, (bins, groups))).tocsr()
    group_sizes = table.sum(axis=0)
    totals = table.sum(axis=1)
    shares = totals[totals > 0] / weights.sum()
    squares = table.multiply(table).sum(axis=1)[totals > 0]
    spread = (squares / shares).sum() - group_sizes @ group_sizes
    return float(spread / (weights.sum() * max(len(shares) - 1, 1)))
