"""Kernels on blocks of rows that are equal on the columns chosen so far."""

from typing import NamedTuple

import numpy as np

from .._jit import helper, kernel, twin
from .._typing import Array
from ._terms import Term, evaluate
from ._vectors import add_equal, load, no_bits, prefetch, repeat_word, store

_PREFETCH_ROWS = 12
_TINY_BLOCK = 12
_PURE_MARK = 2**32 - 1
_EVERY_BYTE = 0x0101010101010101


@helper
def _end_of_class(start: int, stop: int, labels: Array) -> int:
    label = labels[start]
    if labels[stop - 1] == label:
        return stop
    while labels[start] == label:
        start += 1
    return start


@kernel
def count_blocks(starts: Array, labels: Array, size: Array, same: Array) -> None:
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        while start < stop:
            end = _end_of_class(start, stop, labels)
            for i in range(np.uint64(start), np.uint64(end)):
                size[i], same[i] = stop - starts[block], end - start
            start = end


@kernel
def split_blocks(
    rows: Array,
    labels: Array,
    starts: Array,
    codes: Array,
    n_codes: Array,
    columns: Array,
    keep_pure: bool,
    keys: Array,
    tally: Array,
    new_rows: Array,
    new_labels: Array,
    sizes: Array,
) -> tuple[int, int]:
    """Sort each block by its key on `columns`, stably, and keep the open parts.

    A line of `tally` holds a key's count, last class and output position. Rows come
    sorted by class, so a part is pure if its first row is of its last class.
    """
    for j in range(len(columns)):
        line, radix = codes[columns[j]], np.uint32(n_codes[columns[j]] - 1)
        for i in range(len(rows)):
            keys[i] = (keys[i] * radix if j else 0) + line[rows[i]] - 1

    n_out = n_blocks = 0
    for block in range(len(starts) - 1):
        start = np.uint64(starts[block] - starts[0])
        stop = np.uint64(starts[block + 1] - starts[0])
        for i in range(start, stop):
            key, label = keys[i], labels[i]
            tally[key, 1] = label
            tally[key, 0] += 1
        for i in range(start, stop):
            key = keys[i]
            count = tally[key, 0]
            if count:  # the first row of its part
                tally[key, 0] = 0
                tally[key, 2] = _PURE_MARK
                if tally[key, 1] != labels[i] or (keep_pure and count > 1):
                    tally[key, 2] = n_out
                    sizes[n_blocks] = count
                    n_out += count
                    n_blocks += 1
            position = tally[key, 2]
            if position != _PURE_MARK:
                new_rows[position], new_labels[position] = rows[i], labels[i]
                tally[key, 2] = position + 1
    return n_out, n_blocks


class Histograms(NamedTuple):
    """What counting the codes of some candidate columns needs."""

    row_codes: Array
    candidates: Array  # in rising order
    offsets: Array  # where each candidate's cells start in a tally
    n_codes: int  # the most in any candidate, if they are few and are bytes; else 0
    lanes: Array  # lines of byte counters, laid out like a row; at least two


@helper
def _tally_rows(
    rows: Array, start: int, stop: int, plan: Histograms, tally: Array
) -> None:
    row_codes, candidates, offsets, n_codes, lanes = plan
    n_vectors = row_codes.strides[0] // 64
    low = candidates[0] * row_codes.itemsize // 64
    high = candidates[-1] * row_codes.itemsize // 64 + 1
    if not 0 < n_codes <= stop - start:
        for i in range(start, stop):
            ahead = rows[min(i + _PREFETCH_ROWS, len(rows) - 1)] * n_vectors
            for vector in range(low, min(high, low + 8)):
                prefetch(row_codes, ahead + vector)
            row = rows[i]
            for j in range(len(candidates)):
                tally[offsets[j] + row_codes[row, candidates[j]]] += 1
        return

    # With few codes, it is faster to look for each of them in 64 columns at a time.
    for first in range(start, stop, 255):  # a byte counts that far
        for vector in range(low, high):
            for code in range(1, n_codes):
                counts, wanted = no_bits(), repeat_word(code * _EVERY_BYTE)
                for row in rows[first : min(first + 255, stop)]:
                    counts = add_equal(
                        counts, load(row_codes, row * n_vectors + vector), wanted
                    )
                store(lanes, code * n_vectors + vector, counts)
        for j in range(len(candidates)):
            for cell in range(offsets[j] + 1, offsets[j + 1]):
                tally[np.uint64(cell)] += lanes[
                    np.uint64(cell - offsets[j]), candidates[j]
                ]


@helper
def _score_tiny_block(
    rows: Array,
    start: int,
    stop: int,
    plan: Histograms,
    labels: Array,
    term: Term,
    totals: Array,
) -> None:
    """Compare each row with each other, which for a handful beats any histogram."""
    row_codes, candidates, _, _, lanes = plan
    n_vectors = row_codes.strides[0] // 64
    for i in range(start, stop):
        for vector in range(n_vectors):
            own = load(row_codes, rows[i] * n_vectors + vector)
            sizes = sames = no_bits()
            for k in range(start, stop):
                other = load(row_codes, rows[k] * n_vectors + vector)
                sizes = add_equal(sizes, other, own)
                if labels[k] == labels[i]:
                    sames = add_equal(sames, other, own)
            store(lanes, vector, sizes)
            store(lanes, n_vectors + vector, sames)
        label = np.int64(labels[i])
        for j in range(len(candidates)):
            size, same = (
                np.int64(lanes[0, candidates[j]]),
                np.int64(lanes[1, candidates[j]]),
            )
            totals[j] += evaluate(term, size, same, stop - start, label)


@kernel
def score_blocks(
    rows: Array,
    starts: Array,
    plan: Histograms,
    labels: Array,
    term: Term,
    sizes: Array,
    sames: Array,
    totals: Array,
) -> None:
    """Add each block's terms to `totals`, for all candidates in one pass.

    `sizes` and `sames` have a cell per candidate and code, and are left at zero. They
    are read by cell or by row, whichever there are fewer of.
    """
    row_codes, candidates, offsets, _, _ = plan
    n_candidates = len(candidates)
    codes_each = (offsets[-1] - offsets[0]) // n_candidates - 1
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        before = stop - start
        if before <= _TINY_BLOCK and row_codes.itemsize == 1:
            _score_tiny_block(rows, start, stop, plan, labels, term, totals)
            continue
        _tally_rows(rows, start, stop, plan, sizes)
        one_class = labels[start] == labels[stop - 1]
        tally = sizes if one_class else sames
        while start < stop:
            end = _end_of_class(start, stop, labels)
            label = np.int64(labels[start])
            if not one_class:
                _tally_rows(rows, start, end, plan, sames)
            if end - start >= codes_each:
                for j in range(n_candidates):
                    total = 0
                    for k in range(
                        offsets[j] + 1, offsets[j + 1]
                    ):  # code 0 is for gaps
                        cell = np.uint64(k)
                        same, size = (
                            np.int64(tally[cell]),
                            max(np.int64(sizes[cell]), 1),
                        )
                        total += same * evaluate(term, size, same, before, label)
                        tally[cell] = 0
                    totals[j] += total
            else:
                for i in range(start, end):
                    for j in range(n_candidates):
                        at = offsets[j] + row_codes[rows[i], candidates[j]]
                        size, same = np.int64(sizes[at]), np.int64(tally[at])
                        totals[j] += evaluate(term, size, same, before, label)
                _clear(rows, start, end, plan, tally)
            start = end
        if not one_class:
            _clear(rows, starts[block], stop, plan, sizes)


score_bytes = twin(score_blocks, "score_bytes")


@helper
def _clear(
    rows: Array,
    start: int,
    stop: int,
    plan: Histograms,
    tally: Array,
) -> None:
    row_codes, candidates, offsets, _, _ = plan
    # Zeroing a stretch of memory is far cheaper per cell than visiting the rows.
    if 16 * (stop - start) * len(candidates) >= offsets[-1] - offsets[0]:
        for cell in range(offsets[0], offsets[-1]):
            tally[cell] = 0
    else:
        for i in range(start, stop):
            for j in range(len(candidates)):
                tally[offsets[j] + row_codes[rows[i], candidates[j]]] = 0
