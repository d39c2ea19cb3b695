"""The evidence's rows on a cluster: each partition adds up its own blocks."""

import pickle
from collections.abc import Callable, Sequence
from itertools import pairwise
from operator import add, itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from dask.delayed import delayed

from .._objectives.evidence import (
    Block,
    DenseBlock,
    Rows,
    Target,
    add_up,
    arrange_rows,
    block_bounds,
)
from .._observations import Observations
from .._relations import Bins, bin_column
from .._typing import Array
from ._repeats import RepeatCounts, distinct_rows, has_repeats, shuffle
from ._row_order import ClusterOrder, rows_to_look_at
from ._table import ClusterTable, Part
from ._tasks import Parts, each, join, persist, total

# A block as plain arrays, whose size Dask can tell and so spill: its pool, targets and
# bins, and its weights and unit weights, unless those are all 1.
Packed: TypeAlias = tuple[int, Array, Array, Array | None]


class BinnedRows(NamedTuple):
    """A table's bins, its observations, and the order of its rows."""

    bins: Bins
    observations: Rows
    order: ClusterOrder


def cluster_rows(table: ClusterTable) -> BinnedRows:
    """Bin a table, and leave its rows with the workers."""
    header, is_number = table.without_parts(), table.target.classes is None
    target = Target() if is_number else Target.of_classes(table.target.counts)
    bins, bin_of = _binned(table, [(x.counts, x.counts) for x in table.catalogues])
    packing = each(_pack_in_order, table.parts, header, target, bin_of)
    parts = persist([*packing, *rows_to_look_at(table)])  # in one pass
    parts, first_parts = parts[: len(packing)], parts[len(packing) :]
    if has_repeats(each(itemgetter(1), parts), table):
        del parts, first_parts
        return _rows_without_copies(table, target)
    rows = ClusterRows(target, parts, has_unequal_weights=False)
    order = ClusterOrder(table, target, rows.as_in_memory, first_parts, bin_of)
    return BinnedRows(bins, rows, order)


def _rows_without_copies(table: ClusterTable, target: Target) -> BinnedRows:
    """Merge the copies, which move quantiles and may make values look special."""
    shuffled = shuffle(table)
    bins, bin_of = _binned(table, shuffled.totals)
    merged = persist(each(_pack_observations, shuffled.buckets, target, bin_of))
    observations = ClusterRows(target, merged, shuffled.has_unequal_weights)
    parts = persist(each(_pack_distinct, shuffled.distinct, target, bin_of))
    in_order = ClusterRows(target, parts, has_unequal_weights=False)
    distinct = table.take(each(itemgetter(1), parts))
    first_parts = persist(rows_to_look_at(distinct))
    order = ClusterOrder(distinct, target, in_order.as_in_memory, first_parts, bin_of)
    return BinnedRows(bins, observations, order)


def _binned(table: ClusterTable, totals: Sequence[Any]) -> tuple[Bins, list[Array]]:
    """Return the bins and the bin of each code, given the codes' weights and counts."""
    by_column = [
        bin_column(catalogue.column, weights.astype(np.float64), counts)
        for catalogue, (weights, counts) in zip(table.catalogues, totals, strict=True)
    ]
    is_usable = ~table.encoder.is_ignored
    bin_of = [x.bin_of * is_usable[j] for j, x in enumerate(by_column)]
    return Bins.joined(by_column, ~table.encoder.is_categorical), bin_of


class ClusterRows(Rows):
    """Binned blocks, held by the workers at a byte or two for each cell."""

    def __init__(self, target: Target, parts: Parts, has_unequal_weights: bool) -> None:
        super().__init__(target, ())
        self.has_unequal_weights = has_unequal_weights
        self.parts = parts  # each starts with a list of packed blocks

    def sum(
        self,
        function: Callable[..., tuple[Any, ...]],
        regressions: Sequence[Any] | None,
        *args: Any,
    ) -> list[list[Array]]:
        """For each pool, add up ``function(block, its regression, *args)`` by item."""
        call = _Call("sum", self.target, (function, regressions, *args))
        return total(_add, self._tasks(call))

    def in_first_pool(
        self,
        function: Callable[..., Any],
        regressions: Sequence[Any] | None,
        *args: Any,
    ) -> list[Any]:
        """Return ``function(block, its regression, *args)`` for one pool's blocks."""
        arguments = (function, regressions, *args)
        call = _Call("in_first_pool", self.target, arguments)
        return total(add, self._tasks(call))

    def as_in_memory(self) -> "ClusterRows":
        """Return the first pool's rows, in the blocks that they would have in memory.

        Runs of neighbouring rows start again in each block, so the cuts matter. A block
        is put together where it starts, each time that it is needed.
        """
        sizes = np.array(total(add, each(_size_of_first_pool, self.parts)))
        ends = sizes.cumsum()
        starts, bounds = ends - sizes, block_bounds(int(ends[-1]))

        def pieces_between(low: int, high: int) -> Parts:
            firsts, lasts = np.maximum(starts, low), np.minimum(ends, high)
            spans = zip(self.parts, firsts - starts, lasts - starts, strict=True)
            return [delayed(_piece)(part, i, j) for part, i, j in spans if i < j]

        parts = []
        for first, last in pairwise(np.unique(bounds.searchsorted([0, *ends]))):
            cuts = bounds[first : last + 1]
            pieces = pieces_between(cuts[0], cuts[-1])
            parts.append(delayed(_cut)(pieces, cuts - cuts[0]))
        return ClusterRows(self.target, parts, has_unequal_weights=False)

    def _tasks(self, call: "_Call") -> Parts:
        """Give each task its own copy of the call, which is small, to save a round."""
        pickled = pickle.dumps(call, protocol=4)
        return [delayed(_run)(part, pickled) for part in self.parts]


class _Call(NamedTuple):
    """A call of a method of `Rows` on each partition's blocks.

    It is sent as a pickle of its own, since the arrays that Dask sends arrive
    read-only, which to numba is another type.
    """

    method: str
    target: Target
    arguments: tuple[Any, ...]


class _NarrowBlock(DenseBlock):
    """A block whose bins stay as they are stored, until a task asks for some."""

    def __post_init__(self) -> None:
        """Make no writable copy, since `codes_for` copies what a kernel gets."""

    def codes_for(self, columns: Array) -> tuple[Array, Array]:
        needed, places = self.distinct(columns)
        return self.codes[needed].astype(np.uint16), places


def _run(part: tuple[list[Packed], Any], pickled: bytes) -> Any:
    call = pickle.loads(pickled)
    blocks = [_unpacked(*packed) for packed in part[0]]
    return getattr(Rows(call.target, blocks), call.method)(*call.arguments)


def _unpacked(pool: int, targets: Array, bins: Array, weights: Array | None) -> Block:
    """Return the block that some plain arrays stand for."""
    if weights is None:
        weights = np.ones((2, bins.shape[1]), np.float32)
    return _NarrowBlock(
        pool=pool,
        targets=targets.astype(np.float32),
        weights=weights[0],
        unit_weights=weights[1],
        codes=bins,
    )


def _size_of_first_pool(part: tuple[list[Packed], Any]) -> list[int]:
    return [sum(bins.shape[1] for pool, _, bins, _ in part[0] if pool == 0)]


def _piece(part: tuple[list[Packed], Any], start: int, stop: int) -> tuple[Array, ...]:
    """Return the targets and the bins of some of the first pool's rows."""
    arrays = join(*((targets, bins) for pool, targets, bins, _ in part[0] if pool == 0))
    return tuple(x[:, start:stop] for x in arrays)


def _cut(pieces: list[tuple[Array, ...]], bounds: Array) -> tuple[list[Packed]]:
    targets, bins = join(*pieces)
    return ([(0, targets[:, i:j], bins[:, i:j], None) for i, j in pairwise(bounds)],)


def _pack_in_order(
    part: Part, table: ClusterTable, target: Target, bin_of: list[Array]
) -> tuple[list[Packed], RepeatCounts]:
    """Pack a partition's distinct rows, each with a weight of 1."""
    rows, counts = distinct_rows(part, table)
    observations = Observations.of_each_row(part.y).take(rows)
    return _packed(part, observations, target, bin_of), counts


def _pack_observations(
    observed: tuple[Part, Observations], target: Target, bin_of: list[Array]
) -> tuple[list[Packed]]:
    return (_packed(*observed, target, bin_of),)


def _pack_distinct(
    distinct: tuple[Part, Observations], target: Target, bin_of: list[Array]
) -> tuple[list[Packed], Array]:
    """Pack some rows of a partition, and also return which they are."""
    part, observations = distinct
    return _packed(part, observations, target, bin_of), observations.rows


def _packed(
    part: Part, observations: Observations, target: Target, bin_of: list[Array]
) -> list[Packed]:
    """Bin some observations, and cut them into blocks."""
    narrow = np.min_scalar_type(max(x.max() for x in bin_of))
    y = part.y[observations.rows]
    packed: list[Packed] = []
    for block in arrange_rows(part.bins(bin_of), observations, target, y).blocks:
        assert isinstance(block, DenseBlock)
        targets = block.targets.astype(bool) if target.pools else block.targets
        weights = np.array([block.weights, block.unit_weights])
        unequal = None if (weights == 1).all() else weights
        packed.append((block.pool, targets, block.codes.astype(narrow), unequal))
    return packed


def _add(first: list[list[Array]], second: list[list[Array]]) -> list[list[Array]]:
    """Add two partitions' totals and change neither, since Dask may reuse them."""
    return [add_up(add_up([], x), y) for x, y in zip(first, second, strict=True)]
