"""How far columns repeat each other."""

import numpy as np

from ..._typing import Array
from ._blocks import Block
from ._kernels import Design
from ._prior import Factor, Prior, pack
from ._rows import Rows

_EMPTY = 1e-3  # a bin with less weight holds only the rounding of a sparse sum
# A column with a bin for each row explains anything. Its overlaps shrink towards 0 once
# the rows outnumber its bins by fewer than these.
MIN_SPARE_ROWS = 3


def overlaps(rows: Rows, prior: Prior, columns: Array, others: Array) -> Array:
    """Return the share of the variance of each of `others` that each column explains.

    The result has the shape (len(columns), len(others)). It is the adjusted R^2 of the
    other's positions on the column's bins. Categories lie in the order of their names,
    which a common prefix can explain. So for them it is averaged with the R^2 of signs
    that alternate from each category to the next.
    """
    bins = prior.bins
    are_named = ~bins.is_numeric[others]
    factors = [prior.positions(j) for j in others]
    factors += [_alternating(j, bins.weights[bins.of(j)]) for j in others[are_named]]
    shares = _r_squared(rows, prior, columns, pack([(x,) for x in factors]))
    found, of_signs = np.hsplit(shares, [len(others)])
    found[:, are_named] = (found[:, are_named] + of_signs) / 2
    return found


def _alternating(column: int, weights: Array) -> Factor:
    """Give the filled bins of a column the values 1 and -1 in turn."""
    return Factor(column, (-1.0) ** np.cumsum(weights > 0))


def _r_squared(rows: Rows, prior: Prior, columns: Array, features: Design) -> Array:
    """Return the adjusted R^2 of each feature on the bins of each column."""
    starts = prior.bins.starts_of(columns)
    by_pool = rows.sum(_sums, None, columns, starts, features)
    by_bin, squares = (np.sum(parts, axis=0) for parts in zip(*by_pool, strict=True))
    sums, weights = by_bin[:, :-1], by_bin[:, -1:]
    n_rows = weights[: starts[1]].sum()

    def by_column(values: Array) -> Array:
        return np.add.reduceat(values, starts[:-1])

    of_mean = by_column(sums) ** 2 / n_rows
    explained = by_column(sums**2 / np.maximum(weights, _EMPTY)) - of_mean
    shares = explained / np.maximum(squares - of_mean, 1e-6 * n_rows)
    by_chance = (by_column(weights > _EMPTY) - 1) / n_rows
    return (shares - by_chance) / np.maximum(1 - by_chance, MIN_SPARE_ROWS / n_rows)


def _sums(
    block: Block, _: None, columns: Array, starts: Array, others: Design
) -> tuple[Array, Array]:
    z = block.features(others)
    values = np.vstack([z * block.weights, block.weights])
    return block.sum_by_bin(columns, starts, values), (z * z) @ block.weights
