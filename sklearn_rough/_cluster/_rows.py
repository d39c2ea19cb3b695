"""The evidence's rows on a cluster: each partition adds up its own blocks."""

import pickle
from collections.abc import Callable, Sequence
from operator import add, itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._objectives.evidence import DenseBlock, Rows, Target, add_up, arrange_rows
from .._observations import Observations, hash_rows
from .._typing import Array
from ._table import ClusterTable, join
from ._tasks import each, persist, total

# These show how often rows are copied to within a few percent, and are quick to fetch.
SAMPLED_ROWS = 20_000

# A block as plain arrays, whose size Dask can tell and so spill: pool, targets, bins.
_Packed: TypeAlias = tuple[int, Array, Array]


class ClusterRows(Rows):
    """Binned blocks, held by the workers at a byte or two for each cell.

    Copies of a row may lie in different partitions. So all rows get the same weight,
    which is what they are worth on average in a sample of the distinct rows.
    """

    def __init__(
        self, target: Target, table: ClusterTable, bin_of: list[Array]
    ) -> None:
        super().__init__(target, ())
        share = min(SAMPLED_ROWS / table.n_rows, 1)
        self._parts = persist(each(_pack, table.parts, target, bin_of, share))
        codes, y, repeats = total(join, each(itemgetter(1), self._parts))
        self._worth = _row_worth(codes, y, repeats, target, share)

    def sum(
        self,
        function: Callable[..., tuple[Any, ...]],
        regressions: Sequence[Any] | None,
        *args: Any,
    ) -> list[list[Array]]:
        """For each pool, add up ``function(block, its regression, *args)`` by item."""
        call = _Call("sum", self.target, self._worth, (function, regressions, *args))
        return total(_add, each(_run, self._parts, pickle.dumps(call, protocol=4)))

    def in_first_pool(
        self,
        function: Callable[..., Any],
        regressions: Sequence[Any] | None,
        *args: Any,
    ) -> list[Any]:
        """Return ``function(block, its regression, *args)`` for one pool's blocks."""
        arguments = (function, regressions, *args)
        call = _Call("in_first_pool", self.target, self._worth, arguments)
        return total(add, each(_run, self._parts, pickle.dumps(call, protocol=4)))


class _Call(NamedTuple):
    """A call of a method of `Rows` on each partition's blocks.

    It is sent as a pickle of its own, since the arrays that Dask sends arrive
    read-only, which to numba is another type.
    """

    method: str
    target: Target
    weight: float
    arguments: tuple[Any, ...]


def _run(part: tuple[list[_Packed], Any], pickled: bytes) -> Any:
    call = pickle.loads(pickled)
    blocks = [
        DenseBlock(
            pool=pool,
            targets=targets.astype(np.float32),
            weights=np.full(bins.shape[1], call.weight, np.float32),
            unit_weights=np.ones(bins.shape[1], np.float32),
            codes=bins.astype(np.uint16),
        )
        for pool, targets, bins in part[0]
    ]
    return getattr(Rows(call.target, blocks), call.method)(*call.arguments)


def _pack(
    part: tuple[Array, Array], target: Target, bin_of: list[Array], share: float
) -> tuple[list[_Packed], tuple[Array, Array, Array]]:
    """Bin a partition and cut it into blocks; also sample its distinct rows."""
    codes, y = part
    bins = np.array([x.take(column) for x, column in zip(bin_of, codes, strict=True)])
    narrow = np.min_scalar_type(max(x.max() for x in bin_of))
    packed = []
    for block in arrange_rows(bins, Observations.of_each_row(y), target, y).blocks:
        assert isinstance(block, DenseBlock)
        targets = block.targets.astype(bool) if target.pools else block.targets
        packed.append((block.pool, targets, block.codes.astype(narrow)))

    # Equal rows have equal hashes, so all partitions take the same ones.
    hashes = hash_rows(bins, len(y))
    rows = np.flatnonzero(hashes <= share * 2.0**64)
    keys = hashes[rows] + hash_rows([np.unique_inverse(y[rows])[1]], len(rows))
    _, first, repeats = np.unique(keys, return_index=True, return_counts=True)
    return packed, (bins[:, rows[first]], y[rows[first]], repeats)


def _row_worth(
    codes: Array, y: Array, repeats: Array, target: Target, share: float
) -> float:
    """Return the evidence of a row, as a share of that of an independent one."""
    if not len(y):
        return 1.0
    observations = Observations.of(
        codes,
        len(y),
        numbers=y,
        weights=repeats.astype(np.float64),
        sampled_share=share,
    )
    # A row counts by its squared residual, so the copies of a rare class count most.
    importance = observations.weights
    if target.pools:
        classes = y[observations.rows]
        shares = np.bincount(classes, importance) / importance.sum()
        importance = importance * (1 - shares[classes] + 1e-9)
    return float(1 / np.average(observations.unit_weights, weights=importance))


def _add(first: list[list[Array]], second: list[list[Array]]) -> list[list[Array]]:
    """Add two partitions' totals and change neither, since Dask may reuse them."""
    return [add_up(add_up([], x), y) for x, y in zip(first, second, strict=True)]
