"""How much a row is worth, if it is one of a group whose rows are alike.

A column's score has ``1 + rho (kappa - 1)`` times the variance that independent rows
would give it, which is Moulton's factor. rho is the correlation of the residuals within
a group. kappa runs from 1, for a column that varies freely in a group, to the group's
size, for one that is constant in it.
"""

from typing import Any

import numpy as np
from scipy.sparse import coo_array

from ..._typing import Array
from ._blocks import Block
from ._model import Model
from ._prior import Prior
from ._rows import Rows


def within_group_correlation(sums: Array, squares: Array, sizes: Array) -> Array:
    """Return rho for each target.

    `sums` of the residuals is of shape (n_targets, n_groups), `squares` is their sum of
    squares, and `sizes` the weight of each group.
    """
    n_pairs = (sizes**2 - sizes).sum()
    if n_pairs <= 0:
        return np.zeros(len(sums))
    covariance = ((sums**2).sum(axis=1) - squares) / n_pairs
    return np.clip(covariance * sizes.sum() / np.maximum(squares, 1e-300), 0, 1)


def _residual_sums(block: Block, model: Model, n_groups: int) -> tuple[Any, ...]:
    assert block.groups is not None
    r = model.residuals(block)[0]
    sums = [np.bincount(block.groups, x, n_groups) for x in (*r, block.weights)]
    return np.array(sums[:-1]), (r * r / block.weights).sum(axis=1), sums[-1]


def residual_correlations(rows: Rows, models: list[Model]) -> list[Array]:
    """Return rho for each pool's targets."""
    sums = rows.sum(_residual_sums, models, rows.n_groups)
    return [within_group_correlation(*x) for x in sums]


def clustering(rows: Rows, prior: Prior) -> Array:
    """Return kappa for each column."""
    groups = np.concatenate([x.groups for x in rows.blocks if x.groups is not None])
    weights = np.concatenate([block.weights for block in rows.blocks]).astype(float)
    sizes, kappa = np.bincount(groups, weights), np.ones(len(prior.varies))
    for column in np.flatnonzero(prior.varies).tolist():
        parts = (block.codes_for(np.array([column])) for block in rows.blocks)
        codes = np.concatenate([some[place] for some, (place,) in parts])
        z = prior.leading(column).values[codes]
        if prior.bins.is_numeric[column] and z.any():
            sums = np.bincount(groups, weights * z)
            kappa[column] = sums @ sums / (weights @ z**2)
        if not prior.bins.is_numeric[column] or not codes.all():
            codes = np.minimum(codes, 1) if prior.bins.is_numeric[column] else codes
            kappa[column] = max(
                kappa[column], _of_categories(codes, groups, weights, sizes)
            )
    return np.maximum(kappa, 1)


def _of_categories(codes: Array, groups: Array, weights: Array, sizes: Array) -> float:
    """Average kappa over the categories, each with rows in few of the groups."""
    counts = coo_array((weights, (codes, groups))).tocsr()
    totals, n = counts.sum(axis=1), sizes.sum()
    shares = (totals / n)[totals > 0]
    squares = counts.multiply(counts).sum(axis=1)[totals > 0]
    spread = (squares / shares).sum() - sizes @ sizes
    return float(spread / (n * max(len(shares) - 1, 1)))
