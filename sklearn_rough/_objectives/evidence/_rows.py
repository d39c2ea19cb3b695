"""The rows that the evidence sums over, and the targets that it explains in them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from ..._relations import Bins, SparseCodes
from ..._threads import SERIAL, Threads, one_blas_thread
from ..._typing import Array
from ._blocks import Block, DenseBlock, SparseBlock
from ._kernels import hash_rows

BLOCK_ROWS = 8192  # enough work to pay for a dozen NumPy calls, and near the cache
# Each class is set against the others in its pool. Up to 20 classes are one pool; with
# more, pools shrink down to pairs, so that the work stops growing with the classes.
POOL_BUDGET = 400
CLIPPED_SHARE = 1 / 64  # of a numeric target at each end, so wild values have no say


@dataclass(frozen=True)
class Target:
    """What is explained: classes, in pools, or (with no pools) one number."""

    pools: tuple[Array, ...] = ()

    @classmethod
    def of_classes(cls, class_weights: Array) -> "Target":
        """Pool classes of like size, but not those with neighbouring labels."""
        classes = np.random.default_rng(0).permutation(np.flatnonzero(class_weights))
        classes = classes[np.argsort(-class_weights[classes], kind="stable")]
        size = max(POOL_BUDGET // len(classes), 2)
        n_pools = min(math.ceil(len(classes) / size), max(len(classes) // 2, 1))
        return cls(tuple(np.array_split(classes, n_pools)))

    def split(self, y: Array, rows: Array) -> list[Array]:
        """Return those of `rows` that are in each pool, in the order given."""
        if len(self.pools) < 2:
            return [rows]
        pool_of = np.zeros(max(map(max, self.pools)) + 1, np.intp)
        for pool, classes in enumerate(self.pools):
            pool_of[classes] = pool
        pools = pool_of[y[rows]]
        ends = np.bincount(pools, minlength=len(self.pools)).cumsum()
        return np.split(rows[np.argsort(pools, kind="stable")], ends[:-1])

    def encode(self, y: Array, pool: int) -> Array:
        """Return a pool's targets, (n_targets, n_rows); two classes are one."""
        if not self.pools:
            return y[None].astype(np.float32)
        classes = self.pools[pool]
        return (y == classes[: 1 if len(classes) == 2 else None, None]).astype(
            np.float32
        )


class Rows:
    """Blocks of rows in memory, and the way to add something up over them."""

    def __init__(
        self, target: Target, blocks: Sequence[Block], threads: Threads = SERIAL
    ) -> None:
        self.target, self.blocks, self.threads = target, blocks, threads
        self.n_pools = max(len(target.pools), 1)
        self.n_groups = max(
            (0 if x.groups is None else int(x.groups.max()) + 1 for x in blocks),
            default=0,
        )

    def sum(
        self,
        function: Callable[..., tuple[Any, ...]],
        models: Sequence[Any],
        *args: Any,
    ) -> list[list[Array]]:
        """For each pool, add up ``function(block, its model, *args)`` item by item.

        The blocks are added in their order, so threads do not change the rounding.
        """
        totals: list[list[Array]] = [[] for _ in range(self.n_pools)]
        step = 8 * self.threads.count  # so that few results are held at once
        with one_blas_thread():
            for first in range(0, len(self.blocks), step):
                blocks = self.blocks[first : first + step]
                work = 100 * sum(x.targets.size for x in blocks)
                parts = self.threads.map(
                    lambda x: function(x, models[x.pool], *args), blocks, work=work
                )
                for block, part in zip(blocks, parts, strict=True):
                    totals[block.pool] = add_up(totals[block.pool], part)
        return totals


def add_up(totals: list[Array], part: Sequence[Any]) -> list[Array]:
    """Add one block's results to the totals so far, if there are any, in float64."""
    if not totals:
        return [np.array(x, np.float64, order="C") for x in part]
    for total, x in zip(totals, part, strict=False):
        total += x
    return totals


def clipping_bounds(y: Array, weights: Array | None) -> tuple[float, float]:
    """Return where a numeric target is clipped, unless that leaves it constant."""
    shares = [CLIPPED_SHARE, 1 - CLIPPED_SHARE]
    low, high = np.quantile(y, shares, weights=weights, method="inverted_cdf")
    return (low, high) if low < high else (-math.inf, math.inf)


def standardised(y: Array, weights: Array | None) -> Array:
    """Return a numeric target with a variance of 1, once its tails are clipped."""
    y = np.clip(y, *clipping_bounds(y, weights))
    y = y / (np.abs(y).max() or 1)  # keeps the squares in range
    y = y - np.average(y, weights=weights)
    return y / (math.sqrt(np.average(y**2, weights=weights)) or 1)


def arrange_rows(
    bins: Bins,
    codes: Array | SparseCodes,
    target: Target,
    y: Array,
    weights: Array | None = None,
    groups: Array | None = None,
    *,
    usable: Array | None = None,
    threads: Threads = SERIAL,
) -> Rows:
    """Cut rows into blocks, in an order that depends on their content alone."""
    weights = np.ones(len(y)) if weights is None else weights
    hashes = _hashes(bins, codes, usable)
    for values in (y, weights):
        bits = values.astype(np.float32).view(np.uint32)
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + bits
    order = np.argsort(hashes)

    def block(task: tuple[int, Array]) -> Block:
        pool, rows = task
        shared = (
            pool,
            target.encode(y[rows], pool),
            weights[rows].astype(np.float32),
            None if groups is None else groups[rows],
        )
        if isinstance(codes, SparseCodes):
            return SparseBlock(*shared, SparseCodes(codes.stored[rows], codes.usual))
        return DenseBlock(*shared, codes.take(rows, axis=1))

    tasks = [
        (pool, some)
        for pool, rows in enumerate(target.split(y, order))
        if len(rows)
        for some in np.array_split(rows, math.ceil(len(rows) / BLOCK_ROWS))
    ]
    work = len(order) * len(bins.sizes)
    return Rows(target, threads.map(block, tasks, work=work), threads)


def _hashes(bins: Bins, codes: Array | SparseCodes, usable: Array | None) -> Array:
    keys = np.zeros(len(bins.weights), np.uint64)
    counted = (bins.sizes > 2 if usable is None else usable).repeat(bins.sizes)
    keys[counted] = np.random.default_rng(0).integers(
        0, 2**64, counted.sum(), np.uint64
    )
    if not isinstance(codes, SparseCodes):
        hashes = np.zeros(codes.shape[1], np.uint64)
        hash_rows(codes, bins.starts, keys, hashes)
        return hashes
    stored, usual = codes.stored, keys[bins.starts[:-1] + codes.usual]
    sizes = np.diff(stored.indptr)
    changes = keys[bins.starts[:-1].repeat(sizes) + stored.data] - usual.repeat(sizes)
    matrix = csc_array((changes, stored.indices, stored.indptr), stored.shape)
    return matrix @ np.ones(len(usual), np.uint64) + usual.sum()
