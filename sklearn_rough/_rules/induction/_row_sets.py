"""Sets of rows as bits: row i is bit ``i % 64`` of word ``i // 64``.

A rule is grown and pruned by intersecting such sets, each of which takes microseconds.
"""

import numpy as np

from ..._granules import popcount
from ..._jit import kernel
from ..._typing import Array

_ONE = np.uint64(1)


def as_set(mask: Array) -> Array:
    """Return the set of the rows that a mask selects."""
    words = np.zeros((len(mask) + 63) // 64, np.uint64)
    words.view(np.uint8)[: (len(mask) + 7) // 8] = np.packbits(mask, bitorder="little")
    return words


def size_of(row_set: Array) -> int:
    """Return the number of rows in a set."""
    return int(np.bitwise_count(row_set).sum())


def rows_of(row_set: Array) -> Array:
    """Return the rows of a set, in order."""
    rows = np.empty(size_of(row_set), np.intp)
    _list_rows(row_set, rows)
    return rows


def intersect_the_others(row_sets: Array) -> Array:
    """For each of two or more sets, return the intersection of all the others."""
    before = np.bitwise_and.accumulate(row_sets[:-1])
    after = np.bitwise_and.accumulate(row_sets[:0:-1])[::-1]
    return np.vstack([after[0], before[:-1] & after[1:], before[-1]])


def sums_over(row_sets: Array, values: Array) -> Array:
    """Sum the rows' four values over each set."""
    sums = np.zeros((len(row_sets), values.shape[1]))
    _add_rows(row_sets, values, sums)
    return sums


@kernel
def _list_rows(
    row_set: Array,  # (n_words,) uint64
    rows: Array,  # (its size,) intp, output
) -> None:
    """Visit the set bits of each word from the lowest; ``x & (x - 1)`` clears that."""
    n_listed = 0
    for word in range(len(row_set)):
        bits = row_set[word]
        while bits:
            rows[n_listed] = 64 * word + np.int64(popcount(~bits & (bits - _ONE)))
            n_listed += 1
            bits &= bits - _ONE


@kernel
def _add_rows(
    row_sets: Array,  # (n_sets, n_words) uint64
    values: Array,  # (n_rows, 4) float64
    sums: Array,  # (n_sets, 4) float64, output
) -> None:
    """Visit the rows of each set as `_list_rows` does, and add up their values."""
    for k in range(len(row_sets)):
        a = b = c = d = 0.0
        for word in range(row_sets.shape[1]):
            bits = row_sets[k, word]
            while bits:
                row = np.uint64(64 * word) + popcount(~bits & (bits - _ONE))
                a += values[row, 0]
                b += values[row, 1]
                c += values[row, 2]
                d += values[row, 3]
                bits &= bits - _ONE
        sums[k, 0], sums[k, 1], sums[k, 2], sums[k, 3] = a, b, c, d
