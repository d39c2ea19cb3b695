"""Counting under a single column, where a sort and a sliding window are enough."""

import numpy as np

from .._jit import kernel
from .._typing import Array
from ._layout import Layout


def count_column(layout: Layout, column: int) -> tuple[Array, Array]:
    """Return g and s of every row under one column."""
    relation = layout.relation
    order, size, same = np.empty((3, layout.n_rows), np.uint32)
    _sweep(
        relation.codes[column],
        relation.first[column],
        relation.last[column],
        layout.labels,
        layout.is_ordinal,
        layout.same_in_table,
        np.zeros(int(relation.n_codes[column]) + 1, np.uint32),
        np.zeros(len(layout.class_sizes), np.uint32),
        order,
        size,
        same,
    )
    return size, same


@kernel
def _sweep(
    codes: Array,  # (n_rows,) uint32
    first: Array,  # (n_rows,) uint32
    last: Array,  # (n_rows,) uint32
    labels: Array,  # (n_rows,) uint32
    is_ordinal: bool,
    same_in_table: Array,  # (n_classes,) int64
    ends: Array,  # (n_codes + 1,) uint32 zeros; becomes where each code ends in order
    in_window: Array,  # (n_classes,) uint32 zeros; the window's rows of each class
    order: Array,  # (n_rows,) uint32, scratch: the rows, sorted by code
    size: Array,  # (n_rows,) uint32, output
    same: Array,  # (n_rows,) uint32, output
) -> None:
    """Sort the rows by code, and slide a window over them.

    Both ends of a row's window rise with its code, so each row enters and leaves once.
    """
    n = len(codes)
    for row in range(n):
        ends[codes[row] + 1] += 1
    for code in range(1, len(ends)):
        ends[code] += ends[code - 1]
    for row in range(n):
        order[ends[codes[row]]] = row
        ends[codes[row]] += 1

    n_gaps = np.int64(ends[0])  # they sort first, and stay in every window
    for i in range(n_gaps):
        row = order[i]
        size[row], same[row] = n, same_in_table[labels[row]]
        in_window[labels[row]] += 1
    low = high = n_gaps
    for i in range(n_gaps, n):
        row = order[i]
        while high < ends[last[row]]:
            in_window[labels[order[high]]] += 1
            high += 1
        while low < ends[first[row] - 1]:
            in_window[labels[order[low]]] -= 1
            low += 1
        size[row], same[row] = n_gaps + high - low, in_window[labels[row]]
        if is_ordinal:
            for higher in range(labels[row] + 1, len(in_window)):
                same[row] += in_window[higher]
