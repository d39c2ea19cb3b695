"""How far columns repeat each other."""

import numpy as np

from ..._typing import Array
from ._blocks import Block
from ._kernels import Design
from ._prior import Prior, pack
from ._rows import Rows


def overlaps(rows: Rows, prior: Prior, columns: Array, others: Array) -> Array:
    """Return the share of the variance of each of `others` that each column explains.

    The result is of shape (len(columns), len(others)), and is 0 for what so many bins
    would explain by chance.
    """
    starts = np.append(0, prior.bins.sizes[columns].cumsum())
    design = pack([(prior.leading(j),) for j in others])
    by_pool = rows.sum(_sums, [None] * rows.n_pools, columns, starts, design)
    sums, squares = (np.sum(parts, axis=0) for parts in zip(*by_pool, strict=True))
    sums, counts = sums[:, :-1], sums[:, -1:]
    n_rows = counts[: starts[1]].sum()
    of_mean = np.add.reduceat(sums, starts[:-1]) ** 2 / n_rows
    between = np.add.reduceat(sums**2 / np.maximum(counts, 1e-3), starts[:-1]) - of_mean
    shares = between / np.maximum(squares - of_mean, 1e-6 * n_rows)
    by_chance = (np.add.reduceat(counts > 1e-3, starts[:-1]) - 1) / n_rows
    return (shares - by_chance) / np.maximum(1 - by_chance, 1e-3)


def _sums(
    block: Block, _: None, columns: Array, starts: Array, design: Design
) -> tuple[Array, Array]:
    z = block.features(design)
    values = np.vstack([z * block.weights, block.weights])
    return block.sum_by_bin(columns, starts, values), (z * z) @ block.weights
