"""The rows that the evidence sums over. All that it needs of them is `Rows.sum`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._observations import Observations, SparseCodes
from ..._threads import SERIAL, Threads, one_blas_thread
from ..._typing import Array
from ._blocks import Block, DenseBlock, SparseBlock
from ._target import Target

BLOCK_ROWS = 8192  # enough work to pay for a dozen NumPy calls, and near the cache
BLOCK_LEVELS = BLOCK_ROWS.bit_length() - 1  # how often a block can be halved
BLOCKS_PER_THREAD = 8  # at a time: enough to share evenly, with few results to hold


class Rows:
    """Blocks of rows in memory, and the way to add something up over them."""

    def __init__(
        self, target: Target, blocks: Sequence[Block], threads: Threads = SERIAL
    ) -> None:
        self.target = target
        self.blocks = blocks
        self.threads = threads
        self.n_pools = max(len(target.pools), 1)
        grouped = [block.groups for block in blocks if block.groups is not None]
        self.groups = np.concatenate(grouped) if grouped else None
        self.n_groups = 0 if self.groups is None else int(self.groups.max()) + 1
        self.has_unequal_weights = any((x.unit_weights != 1).any() for x in blocks)

    def sum(
        self,
        function: Callable[..., tuple[Any, ...]],
        regressions: Sequence[Any] | None,
        *args: Any,
    ) -> list[list[Array]]:
        """For each pool, add up ``function(block, its regression, *args)`` by item.

        The blocks are added in their order, so threads do not change the rounding.
        """

        def apply(block: Block) -> tuple[Any, ...]:
            return function(
                block, None if regressions is None else regressions[block.pool], *args
            )

        totals: list[list[Array]] = [[] for _ in range(self.n_pools)]
        step = BLOCKS_PER_THREAD * self.threads.count
        with one_blas_thread():
            for first in range(0, len(self.blocks), step):
                blocks = self.blocks[first : first + step]
                parts = self.threads.map(apply, blocks, work=_work(blocks))
                for block, part in zip(blocks, parts, strict=True):
                    totals[block.pool] = add_up(totals[block.pool], part)
        return totals

    def in_first_pool(
        self,
        function: Callable[..., Any],
        regressions: Sequence[Any] | None,
        *args: Any,
    ) -> list[Any]:
        """Return ``function(block, its regression, *args)`` for one pool's blocks."""
        blocks = [block for block in self.blocks if block.pool == 0]
        regression = None if regressions is None else regressions[0]
        with one_blas_thread():
            return self.threads.map(
                lambda block: function(block, regression, *args),
                blocks,
                work=_work(blocks),
            )


def _work(blocks: Sequence[Block]) -> int:
    """Estimate the operations of a pass: about a hundred for each row and target."""
    return 100 * sum(block.targets.size for block in blocks)


def add_up(totals: list[Array], part: Sequence[Any]) -> list[Array]:
    """Add one block's results to the totals so far, if there are any, in float64."""
    if not totals:
        return [np.array(x, np.float64, order="C") for x in part]
    for total, x in zip(totals, part, strict=False):
        total += x
    return totals


def block_bounds(n_rows: int) -> Array:
    """Return where some rows are cut into blocks of like size, from 0 to `n_rows`."""
    n_blocks = math.ceil(n_rows / BLOCK_ROWS)
    size, n_longer = divmod(n_rows, n_blocks)
    places = np.arange(n_blocks + 1)
    return places * size + np.minimum(places, n_longer)


def arrange_rows(
    codes: Array | SparseCodes,
    observations: Observations,
    target: Target,
    y: Array,
    threads: Threads = SERIAL,
) -> Rows:
    """Cut some observations of a binned table into blocks. y has a value for each."""
    groups = observations.groups

    def make_block(task: tuple[int, Array]) -> Block:
        pool, places = task
        rows = observations.rows[places]
        fields: dict[str, Any] = {
            "pool": pool,
            "targets": target.encode(y[places], pool),
            "weights": observations.weights[places].astype(np.float32),
            "unit_weights": observations.unit_weights[places].astype(np.float32),
            "groups": None if groups is None else groups[places],
        }
        if isinstance(codes, SparseCodes):
            return SparseBlock(codes=codes.take(rows), **fields)
        return DenseBlock(codes=codes.take(rows, axis=1), **fields)

    tasks = [
        (pool, some)
        for pool, places in enumerate(target.split(y))
        if len(places)
        for some in np.split(places, block_bounds(len(places))[1:-1])
    ]
    work = codes.stored.nnz if isinstance(codes, SparseCodes) else codes.size
    return Rows(target, threads.map(make_block, tasks, work=work), threads)
