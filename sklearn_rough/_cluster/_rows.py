"""The evidence's rows on a cluster: each partition adds up its own blocks."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._objectives.evidence import DenseBlock, Rows, Target, add_up, arrange_rows
from .._observations import Observations
from .._typing import Array
from ._tasks import Parts, each, persist, total

# A block as plain arrays, whose size Dask can tell and so spill: pool, targets, bins.
_Packed: TypeAlias = tuple[int, Array, Array]


class ClusterRows(Rows):
    """Binned blocks, held by the workers at a byte or two for each cell."""

    def __init__(self, target: Target, parts: Parts, bin_of: list[Array]) -> None:
        super().__init__(target, ())
        self._parts = persist(each(_pack, parts, target, bin_of))

    def sum(
        self,
        function: Callable[..., tuple[Any, ...]],
        fits: Sequence[Any] | None,
        *args: Any,
    ) -> list[list[Array]]:
        """For each pool, add up ``function(block, the pool's fit, *args)`` by item."""
        # Arrays that Dask sends arrive read-only, which to numba is another type.
        task = pickle.dumps((function, fits, *args), protocol=4)
        return total(_add, each(_sum, self._parts, self.target, task))


def _pack(
    part: tuple[Array, Array], target: Target, bin_of: list[Array]
) -> list[_Packed]:
    """Bin a partition, and cut it into blocks."""
    codes, y = part
    if not len(y):
        return []
    bins = np.array([x.take(column) for x, column in zip(bin_of, codes, strict=True)])
    narrow = np.min_scalar_type(max(x.max() for x in bin_of))
    packed = []
    for block in arrange_rows(bins, Observations.of_each_row(y), target, y).blocks:
        assert isinstance(block, DenseBlock)
        targets = block.targets.astype(bool) if target.pools else block.targets
        packed.append((block.pool, targets, block.codes.astype(narrow)))
    return packed


def _unpack(pool: int, targets: Array, bins: Array) -> DenseBlock:
    ones = np.ones(bins.shape[1], np.float32)
    return DenseBlock(
        pool=pool,
        targets=targets.astype(np.float32),
        weights=ones,
        unit_weights=ones,
        codes=bins.astype(np.uint16),
    )


def _sum(packed: list[_Packed], target: Target, task: bytes) -> list[list[Array]]:
    return Rows(target, [_unpack(*x) for x in packed]).sum(*pickle.loads(task))


def _add(first: list[list[Array]], second: list[list[Array]]) -> list[list[Array]]:
    """Add two partitions' totals and change neither, since Dask may reuse them."""
    return [add_up(add_up([], x), y) for x, y in zip(first, second, strict=True)]
