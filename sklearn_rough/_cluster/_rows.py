"""The evidence's rows on a cluster: each partition adds up its own blocks."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._objectives.evidence import DenseBlock, Rows, Target, add_up, arrange_rows
from .._relations import Bins
from .._typing import Array
from ._tasks import Parts, each, keep, total


class ClusterRows(Rows):
    """Binned blocks, held by the workers at a byte or two for each cell."""

    def __init__(
        self, target: Target, parts: Parts, bins: Bins, bin_of: list[Array]
    ) -> None:
        super().__init__(target, ())
        self._parts = keep(each(_packed, parts, target, bins, bin_of))

    def sum(
        self,
        function: Callable[..., tuple[Any, ...]],
        models: Sequence[Any],
        *args: Any,
    ) -> list[list[Array]]:
        """For each pool, add up ``function(block, its model, *args)`` item by item."""
        # Arrays that Dask sends arrive read-only, which to numba is another type.
        task = pickle.dumps((function, models, *args), protocol=4)
        return total(_add, each(_sum, self._parts, self.target, task))


def _packed(
    part: tuple[Array, Array], target: Target, bins: Bins, bin_of: list[Array]
) -> list[tuple[Any, ...]]:
    """Return the blocks as plain arrays, whose size Dask can tell and so spill."""
    codes, y = part
    if not len(y):
        return []
    binned = np.array([x.take(some) for x, some in zip(bin_of, codes, strict=True)])
    narrow, packed = np.min_scalar_type(bins.sizes.max()), []
    for block in arrange_rows(bins, binned, target, y).blocks:
        assert isinstance(block, DenseBlock)
        targets = block.targets.astype(bool) if target.pools else block.targets
        packed.append((block.pool, targets, block.codes.astype(narrow)))
    return packed


def _sum(packed: list[tuple[Any, ...]], target: Target, task: bytes) -> Any:
    blocks = [
        DenseBlock(
            *(pool, targets.astype(np.float32), np.ones(codes.shape[1], np.float32)),
            groups=None,
            codes=codes.astype(np.uint16),
        )
        for pool, targets, codes in packed
    ]
    return Rows(target, blocks).sum(*pickle.loads(task))


def _add(first: list[list[Array]], second: list[list[Array]]) -> list[list[Array]]:
    return [add_up(add_up([], x), y) for x, y in zip(first, second, strict=True)]
