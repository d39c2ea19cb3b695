"""Kernels on the blocks of a `Cover`, which also explains owners and guests.

Block ``b`` is entries ``starts[b]:starts[b + 1]``, sorted by class. Code 0 is a gap.
"""

import numpy as np

from .._jit import helper, kernel, with_second_signature
from .._typing import Array
from ._partition_kernels import Candidates, clear_rows, end_of_class, tally_rows
from ._terms import Term, evaluate

# What a split tallies for each code: its entries, their class, whether it gets a new
# block, and that block's number.
_COUNT, _CLASS, _IS_KEPT, _BLOCK = range(4)
_POSITION = _COUNT  # once a new block has its place: where its next entry goes
_MIXED = -1  # in place of a class, for entries of several


@helper
def _count_entry(tally: Array, code: int, label: int) -> None:
    """Count an entry with this code, and track whether all such are of one class."""
    is_alike = tally[code, _COUNT] == 0 or tally[code, _CLASS] == label
    tally[code, _CLASS] = label if is_alike else _MIXED
    tally[code, _COUNT] += 1


@kernel
def split_cover(
    rows: Array,  # (n_entries,) uint32
    labels: Array,  # (n_entries,) uint32
    is_owner: Array,  # (n_entries,) bool
    starts: Array,  # (n_blocks + 1,) int64
    codes: Array,  # (n_rows,) uint32: of the column to add
    has_gap: Array,  # (n_rows,) bool: in any column
    drops_pure: bool,
    tally: Array,  # (n_codes, 4) int64 zeros
    owned: Array,  # (n_codes,) int64, scratch: the codes that a block's owners have
    keys: Array,  # (entries of these blocks,) uint32, scratch
    new_rows: Array,  # (capacity,) uint32, output
    new_labels: Array,  # (capacity,) uint32, output
    new_is_owner: Array,  # (capacity,) bool, output
    sizes: Array,  # (capacity,) uint32, output: the length of each new block
    holds_gap: Array,  # (capacity,) bool, output: whether any of its rows has a gap
) -> tuple[int, int]:
    """Split each block into one for each code that its owners have; keep the open ones.

    The new block of a code has the members with that code or with a gap. That of a gap
    has all members. Returns the numbers of entries and of blocks written, or -1 for
    both if the output is too small.
    """
    for i in range(len(keys)):
        keys[i] = codes[rows[starts[0] + i]]
    n_out = n_blocks = 0
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        n_owned = 0
        for i in range(start, stop):
            code = np.int64(keys[i - starts[0]])
            _count_entry(tally, code, np.int64(labels[i]))
            if is_owner[i] and tally[code, _IS_KEPT] == 0:
                tally[code, _IS_KEPT] = 1
                owned[n_owned] = code
                n_owned += 1

        n_gaps, gap_class = tally[0, _COUNT], tally[0, _CLASS]
        for code in owned[:n_owned]:
            size = tally[code, _COUNT] + n_gaps
            label = tally[code, _CLASS]
            is_pure = label != _MIXED and (n_gaps == 0 or gap_class == label)
            if code == 0:
                size = stop - start
                is_pure = labels[start] == labels[stop - 1]
            tally[code, _IS_KEPT] = size > 1 and not (is_pure and drops_pure)
            if tally[code, _IS_KEPT]:
                if n_out + size > len(new_rows):
                    return -1, -1
                tally[code, _POSITION] = n_out
                tally[code, _BLOCK] = n_blocks
                sizes[n_blocks] = size
                holds_gap[n_blocks] = False
                n_out += size
                n_blocks += 1

        # An entry with a gap goes to every new block. Any other goes to the block of
        # its own code (k = 0), and to that of the gaps if there is one (k = 1).
        for i in range(start, stop):
            own = np.int64(keys[i - starts[0]])
            for k in range(n_owned if own == 0 else 1 + tally[0, _IS_KEPT]):
                code = owned[k] if own == 0 else own * (1 - k)
                if tally[code, _IS_KEPT]:
                    at = tally[code, _POSITION]
                    new_rows[at], new_labels[at] = rows[i], labels[i]
                    new_is_owner[at] = is_owner[i] and code == own
                    holds_gap[tally[code, _BLOCK]] |= has_gap[rows[i]]
                    tally[code, _POSITION] = at + 1
        for i in range(start, stop):
            code = np.int64(keys[i - starts[0]])
            tally[code, _COUNT] = tally[code, _IS_KEPT] = 0
    return n_out, n_blocks


@helper
def _term_of_cell(
    term: Term,
    sizes: Array,
    sames: Array,
    gap: int,  # the cell of the candidate's gaps
    cell: int,  # the cell of the row's code
    before: int,  # the row's g without the candidate
    same_before: int,  # and its s
    label: int,
) -> int:
    """Return a row's term with one candidate added, from the block's histograms."""
    if cell == gap:
        return evaluate(term, before, same_before, before, label)
    size = np.int64(sizes[cell] + sizes[gap])
    same = np.int64(sames[cell] + sames[gap])
    return evaluate(term, max(size, 1), same, before, label)


@kernel
def score_cover(
    rows: Array,  # (n_entries,) uint32
    labels: Array,  # (n_entries,) uint32
    is_owner: Array,  # (n_entries,) bool
    starts: Array,  # (n_blocks + 1,) int64
    batch: Candidates,
    term: Term,
    sizes: Array,  # (n_cells,) uint32, scratch that stays zeroed
    sames: Array,  # (n_cells,) uint32, the same
    totals: Array,  # (n_candidates,) int64
) -> None:
    """Add the terms of each block's owners to `totals`, for all candidates in one pass.

    The histograms are those of `score_blocks`. A row's counts are those of its code
    plus those of the gaps. Where most of a class's entries are owners, all are summed
    by cell and the guests are then subtracted. Otherwise the owners are summed by row.
    """
    row_codes, candidates, offsets = batch.row_codes, batch.candidates, batch.offsets
    codes_each = (offsets[-1] - offsets[0]) // len(candidates)
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        tally_rows(rows, start, stop, batch, sizes)
        before = stop - start
        while start < stop:
            end = end_of_class(start, stop, labels)
            label = np.int64(labels[start])
            same = end - start
            n_owners = 0
            for i in range(start, end):
                n_owners += is_owner[i]
            if n_owners:
                tally_rows(rows, start, end, batch, sames)
                by_cell = 2 * n_owners > same + codes_each
                if by_cell:
                    for j in range(len(candidates)):
                        gap = np.int64(offsets[j])
                        for k in range(gap, np.int64(offsets[j + 1])):
                            totals[j] += np.int64(sames[k]) * _term_of_cell(
                                term, sizes, sames, gap, k, before, same, label
                            )
                for i in range(start, end):
                    if is_owner[i] == by_cell:  # summed already, or not to be summed
                        continue
                    for j in range(len(candidates)):
                        gap = np.int64(offsets[j])
                        cell = gap + np.int64(row_codes[rows[i], candidates[j]])
                        value = _term_of_cell(
                            term, sizes, sames, gap, cell, before, same, label
                        )
                        totals[j] += -value if by_cell else value
                clear_rows(rows, start, end, batch, sames)
            start = end
        clear_rows(rows, starts[block], stop, batch, sizes)


score_cover_bytes = with_second_signature(score_cover, "score_cover_bytes")
