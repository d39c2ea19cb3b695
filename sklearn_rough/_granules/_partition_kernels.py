"""Kernels on blocks of rows that are equal on the columns chosen so far.

Block ``b`` holds ``rows[starts[b]:starts[b + 1]]``, sorted by class, and `labels` has
the class of each entry of `rows`. Codes start at 1: an equivalence has no gaps.
"""

from typing import NamedTuple

import numpy as np

from .._jit import helper, kernel, with_second_signature
from .._typing import Array
from ._terms import Term, evaluate
from .vectors import BYTES, add_equal, load, no_bits, prefetch, repeat_word, store

_PREFETCH_ROWS = 12  # about as many cache misses as a core keeps in flight
_PREFETCH_VECTORS = 8  # further along a row, the processor prefetches by itself
_TINY_BLOCK = 12  # up to this size, comparing all pairs beats a histogram
_BYTE_MAX = 255  # the most rows that a one-byte counter can count
_EVERY_BYTE = 0x0101010101010101  # times a code, a word with that code in each byte
_COUNT, _LAST_CLASS, _POSITION = range(3)  # what a split tallies for each key
_CLOSED = 2**32 - 1  # in place of a position, for a part that is dropped


@helper
def end_of_class(start: int, stop: int, labels: Array) -> int:
    """Return where the class of the row at `start` ends, in a block up to `stop`."""
    label = labels[start]
    if labels[stop - 1] == label:
        return stop
    while labels[start] == label:
        start += 1
    return start


@kernel
def count_blocks(
    starts: Array,  # (n_blocks + 1,) int64
    labels: Array,  # (n_open,) uint32
    size: Array,  # (n_open,) uint32, output
    same: Array,  # (n_open,) uint32, output
) -> None:
    """Write each row's g, the length of its block, and s, that of its class's run."""
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        while start < stop:
            end = end_of_class(start, stop, labels)
            for i in range(np.uint64(start), np.uint64(end)):
                size[i], same[i] = stop - starts[block], end - start
            start = end


@kernel
def split_blocks(
    rows: Array,  # (n_open,) uint32
    labels: Array,  # (n_open,) uint32
    starts: Array,  # (n_blocks + 1,) int64, counted from starts[0]
    codes: Array,  # (n_columns, n_rows) uint32
    n_codes: Array,  # (n_columns,) uint32
    columns: Array,  # (n_added,) uint32
    drops_pure: bool,
    keys: Array,  # (n_open,) uint32, scratch
    tally: Array,  # (n_keys, 3) uint32, scratch whose counts stay zeroed
    new_rows: Array,  # (n_open,) uint32, output
    new_labels: Array,  # (n_open,) uint32, output
    sizes: Array,  # (n_open,) uint32, output: the length of each new block
) -> tuple[int, int]:
    """Split each block by its rows' codes in `columns`, and keep the open parts.

    The codes are the digits of a key, and this is a stable counting sort by key that
    visits only the keys that occur. Returns the numbers of rows and of blocks kept.
    """
    for j in range(len(columns)):
        digits, radix = codes[columns[j]], np.uint32(n_codes[columns[j]] - 1)
        for i in range(len(rows)):
            keys[i] = (keys[i] * radix if j else 0) + digits[rows[i]] - 1

    n_out = n_blocks = 0
    for block in range(len(starts) - 1):
        start = np.uint64(starts[block] - starts[0])
        stop = np.uint64(starts[block + 1] - starts[0])
        for i in range(start, stop):
            key, label = keys[i], labels[i]
            tally[key, _LAST_CLASS] = label
            tally[key, _COUNT] += 1
        for i in range(start, stop):
            key = keys[i]
            count = tally[key, _COUNT]
            if count:  # the first row of its part
                tally[key, _COUNT] = 0
                tally[key, _POSITION] = _CLOSED
                # Sorted by class, a part is pure if it ends in the class it starts in.
                is_pure = tally[key, _LAST_CLASS] == labels[i]
                if count > 1 and not (is_pure and drops_pure):
                    tally[key, _POSITION] = n_out
                    sizes[n_blocks] = count
                    n_out += count
                    n_blocks += 1
            position = tally[key, _POSITION]
            if position != _CLOSED:
                new_rows[position], new_labels[position] = rows[i], labels[i]
                tally[key, _POSITION] = position + 1
    return n_out, n_blocks


class Candidates(NamedTuple):
    """A batch of candidate columns, and what is needed to count their codes.

    A histogram has one cell for each candidate and code, at ``offsets[j] + code``.
    """

    row_codes: Array  # (n_rows, width) uint8 or uint32
    candidates: Array  # (n_candidates,) uint32, in rising order
    offsets: Array  # (n_candidates + 1,) uint32
    lowest_code: int  # 0 if there may be gaps, else 1
    few_codes: int  # the most codes of any candidate, or 0 if too many to compare with
    counters: Array  # (max(few_codes, 2), width) uint8, scratch


@helper
def tally_rows(
    rows: Array, start: int, stop: int, batch: Candidates, tally: Array
) -> None:
    """Add the codes of ``rows[start:stop]`` in all candidates to a histogram."""
    row_codes, candidates, offsets, lowest_code, few_codes, counters = batch
    n_vectors = row_codes.strides[0] // BYTES
    # The vectors of a row that hold the candidates.
    low = candidates[0] * row_codes.itemsize // BYTES
    high = candidates[-1] * row_codes.itemsize // BYTES + 1
    if not 0 < few_codes <= stop - start:
        for i in range(start, stop):
            ahead = rows[min(i + _PREFETCH_ROWS, len(rows) - 1)] * n_vectors
            for vector in range(low, min(high, low + _PREFETCH_VECTORS)):
                prefetch(row_codes, ahead + vector)
            row = rows[i]
            for j in range(len(candidates)):
                tally[offsets[j] + row_codes[row, candidates[j]]] += 1
        return

    # With few codes, it is faster to look for each of them in 64 columns at a time.
    for first in range(start, stop, _BYTE_MAX):
        for vector in range(low, high):
            for code in range(lowest_code, few_codes):
                counts = no_bits()
                wanted = repeat_word(code * _EVERY_BYTE)
                for row in rows[first : min(first + _BYTE_MAX, stop)]:
                    codes = load(row_codes, row * n_vectors + vector)
                    counts = add_equal(counts, codes, wanted)
                store(counters, code * n_vectors + vector, counts)
        for j in range(len(candidates)):
            for cell in range(offsets[j] + lowest_code, offsets[j + 1]):
                sought = np.uint64(cell - offsets[j])
                tally[np.uint64(cell)] += counters[sought, candidates[j]]


@helper
def _score_tiny_block(
    rows: Array,
    start: int,
    stop: int,
    batch: Candidates,
    labels: Array,
    term: Term,
    totals: Array,
) -> None:
    """Add the terms of a tiny block to `totals`, by comparing all pairs of its rows."""
    row_codes, candidates, counters = batch.row_codes, batch.candidates, batch.counters
    n_vectors = row_codes.strides[0] // BYTES
    for i in range(start, stop):
        for vector in range(n_vectors):
            own = load(row_codes, rows[i] * n_vectors + vector)
            sizes = sames = no_bits()
            for k in range(start, stop):
                other = load(row_codes, rows[k] * n_vectors + vector)
                sizes = add_equal(sizes, other, own)
                if labels[k] == labels[i]:
                    sames = add_equal(sames, other, own)
            store(counters, vector, sizes)
            store(counters, n_vectors + vector, sames)
        label = np.int64(labels[i])
        for j in range(len(candidates)):
            size = np.int64(counters[0, candidates[j]])
            same = np.int64(counters[1, candidates[j]])
            totals[j] += evaluate(term, size, same, stop - start, label)


@kernel
def score_blocks(
    rows: Array,  # (n_open,) uint32
    labels: Array,  # (n_open,) uint32
    starts: Array,  # (n_blocks + 1,) int64
    batch: Candidates,
    term: Term,
    sizes: Array,  # (n_cells,) uint32, scratch that stays zeroed
    sames: Array,  # (n_cells,) uint32, the same
    totals: Array,  # (n_candidates,) int64
) -> None:
    """Add each block's terms to `totals`, for all candidates in one pass.

    The histogram of a block, `sizes`, gives g. The histogram of one class's rows in
    the block, `sames`, gives s. The terms are summed by cell or by row, whichever
    there are fewer of.
    """
    row_codes, candidates, offsets = batch.row_codes, batch.candidates, batch.offsets
    n_candidates = len(candidates)
    codes_each = (offsets[-1] - offsets[0]) // n_candidates - 1
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        before = stop - start
        if before <= _TINY_BLOCK and row_codes.itemsize == 1:
            _score_tiny_block(rows, start, stop, batch, labels, term, totals)
            continue
        tally_rows(rows, start, stop, batch, sizes)
        one_class = labels[start] == labels[stop - 1]
        tally = sizes if one_class else sames
        while start < stop:
            end = end_of_class(start, stop, labels)
            label = np.int64(labels[start])
            if not one_class:
                tally_rows(rows, start, end, batch, sames)
            if end - start >= codes_each:  # by cell
                for j in range(n_candidates):
                    total = 0
                    for k in range(offsets[j] + 1, offsets[j + 1]):
                        cell = np.uint64(k)
                        same = np.int64(tally[cell])
                        size = max(np.int64(sizes[cell]), 1)  # no division by 0
                        total += same * evaluate(term, size, same, before, label)
                        tally[cell] = 0
                    totals[j] += total
            else:
                for i in range(start, end):
                    for j in range(n_candidates):
                        at = offsets[j] + row_codes[rows[i], candidates[j]]
                        size, same = np.int64(sizes[at]), np.int64(tally[at])
                        totals[j] += evaluate(term, size, same, before, label)
                clear_rows(rows, start, end, batch, tally)
            start = end
        if not one_class:
            clear_rows(rows, starts[block], stop, batch, sizes)


score_blocks_bytes = with_second_signature(score_blocks, "score_blocks_bytes")


@helper
def clear_rows(
    rows: Array, start: int, stop: int, batch: Candidates, tally: Array
) -> None:
    """Set the cells that `tally_rows` counted in back to zero."""
    row_codes, candidates, offsets = batch.row_codes, batch.candidates, batch.offsets
    # Zeroing consecutive cells is 16 times cheaper per cell than visiting the rows.
    if 16 * (stop - start) * len(candidates) >= offsets[-1] - offsets[0]:
        for cell in range(offsets[0], offsets[-1]):
            tally[cell] = 0
    else:
        for i in range(start, stop):
            for j in range(len(candidates)):
                tally[offsets[j] + row_codes[rows[i], candidates[j]]] = 0
