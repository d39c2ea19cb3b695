"""The orders of a cluster's rows in which neighbours may be dependent.

To gather interleaved series would take a shuffle. But some whole series show how
dependent the rows are as well as all of them do, so those are fetched instead.
"""

import math
from dataclasses import dataclass
from operator import add

import numpy as np
from dask.delayed import delayed

from .._objectives.evidence import (
    ACROSS_GROUPS,
    BLOCK_ROWS,
    MAX_INTERLEAVED_CELLS,
    MAX_INTERLEAVED_ROWS,
    Design,
    OrderedRows,
    Rows,
    count_series,
)
from .._typing import Array
from ._rows import ClusterRows, Packed, unpacked
from ._tasks import each, join, total

MAX_FETCHED_BINS = 2**23  # of a byte or two each


@dataclass(frozen=True)
class ClusterOrder:
    """The `rows` in the table's order, which stay with the workers."""

    rows: ClusterRows
    n_columns: int

    def arrange(self, positions: Design) -> list[OrderedRows]:
        """Return some gathered series, if there are any, and then all the rows."""
        in_order = OrderedRows(self.rows, [ACROSS_GROUPS])
        if self.rows.n_pools > 1:
            return [in_order]  # each pool has only some rows of each series
        sizes = total(add, each(_count_rows, self.rows.parts))
        most_rows = max(MAX_FETCHED_BINS // self.n_columns, BLOCK_ROWS)
        first = self._fetch(sizes, 1, 1, end=min(MAX_INTERLEAVED_ROWS, most_rows))
        signals = np.hstack([block.features(positions) for block in first.blocks])
        n_series = count_series(signals[: MAX_INTERLEAVED_CELLS // signals.shape[1]])
        if n_series == 1:
            return [in_order]
        n_fetched = min(max(n_series * most_rows // sum(sizes), 1), n_series)
        end = most_rows * n_series // n_fetched
        gathered = self._fetch(sizes, n_series, n_fetched, end)
        return [OrderedRows(gathered, [ACROSS_GROUPS]), in_order]

    def _fetch(self, sizes: list[int], n_series: int, n_fetched: int, end: int) -> Rows:
        """Fetch the first few of the series that take turns, up to a row."""
        starts = np.cumsum(sizes) - sizes
        tasks = [
            delayed(_some_series)(part, int(start), n_series, n_fetched, end)
            for part, start, size in zip(self.rows.parts, starts, sizes, strict=True)
            if size and start < end
        ]
        series, targets, bins = total(join, tasks)
        order = np.argsort(series, kind="stable")
        cuts = np.array_split(order, math.ceil(len(order) / BLOCK_ROWS))
        blocks = [unpacked(0, targets[:, x], bins[:, x], None) for x in cuts]
        return Rows(self.rows.target, blocks)


def _count_rows(part: tuple[list[Packed], ...]) -> list[int]:
    return [sum(bins.shape[1] for _, _, bins, _ in part[0])]


def _some_series(
    part: tuple[list[Packed], ...], start: int, n_series: int, n_fetched: int, end: int
) -> tuple[Array, Array, Array]:
    """Return the series, the targets and the bins of some rows of a partition."""
    pieces = []
    for _, targets, bins, _ in part[0]:
        places = start + np.arange(bins.shape[1])
        series = places % n_series
        is_taken = (series < n_fetched) & (places < end)
        pieces.append((series[is_taken], targets[:, is_taken], bins[:, is_taken]))
        start += len(places)
    series, targets, bins = join(*pieces)
    return series, targets, bins
