"""Kernels on blocks that have guests. They are laid out as those of a partition."""

import numpy as np

from .._jit import helper, kernel, with_second_signature
from .._typing import Array
from ._partition_kernels import Candidates, clear_rows, end_of_class, tally_rows
from ._terms import Term, evaluate

_COUNT, _CLASS, _OWNERS, _PART = range(4)  # what a split tallies for each code
_MIXED = -1  # in place of a class


@helper
def _note(tally: Array, code: int, label: int) -> None:
    """Count a member of a part, and keep track of whether all are of one class."""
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
    new_rows: Array,  # (room,) uint32, output
    new_labels: Array,  # (room,) uint32, output
    new_is_owner: Array,  # (room,) bool, output
    sizes: Array,  # (room,) uint32, output: the length of each new block
    is_touched: Array,  # (room,) bool, output: whether a member of it has a gap
) -> tuple[int, int]:
    """Give each code among a block's owners a part, and keep the parts that are open.

    A part has the members with its code or with a gap; that of a gap has all members.
    Returns the numbers of entries and of blocks kept, or -1 if there is no room.
    """
    for i in range(len(keys)):
        keys[i] = codes[rows[starts[0] + i]]
    n_out = n_blocks = 0
    for block in range(len(starts) - 1):
        start, stop, n_owned = starts[block], starts[block + 1], 0
        for i in range(start, stop):
            code = np.int64(keys[i - starts[0]])
            _note(tally, code, np.int64(labels[i]))
            if is_owner[i] and tally[code, _OWNERS] == 0:
                tally[code, _OWNERS], owned[n_owned] = 1, code
                n_owned += 1

        n_gaps, gap_class = tally[0, _COUNT], tally[0, _CLASS]
        for code in owned[:n_owned]:
            size, label = tally[code, _COUNT] + n_gaps, tally[code, _CLASS]
            is_pure = label != _MIXED and (n_gaps == 0 or gap_class == label)
            if code == 0:
                size, is_pure = stop - start, labels[start] == labels[stop - 1]
            tally[code, _OWNERS] = size > 1 and not (is_pure and drops_pure)
            if tally[code, _OWNERS]:
                if n_out + size > len(new_rows):
                    return -1, -1
                # From here on the count is the position of the part's next entry.
                tally[code, _COUNT], tally[code, _PART] = n_out, n_blocks
                sizes[n_blocks], is_touched[n_blocks] = size, False
                n_out, n_blocks = n_out + size, n_blocks + 1

        for i in range(start, stop):
            own = np.int64(keys[i - starts[0]])
            for k in range(n_owned if own == 0 else 1 + tally[0, _OWNERS]):
                code = owned[k] if own == 0 else own * (1 - k)
                if tally[code, _OWNERS]:
                    at = tally[code, _COUNT]
                    new_rows[at], new_labels[at] = rows[i], labels[i]
                    new_is_owner[at] = is_owner[i] and code == own
                    is_touched[tally[code, _PART]] |= has_gap[rows[i]]
                    tally[code, _COUNT] = at + 1
        for i in range(start, stop):
            code = np.int64(keys[i - starts[0]])
            tally[code, _COUNT] = tally[code, _OWNERS] = 0
    return n_out, n_blocks


@helper
def _term_of_cell(
    term: Term,
    sizes: Array,
    sames: Array,
    gap: int,
    cell: int,
    block: int,
    run: int,
    label: int,
) -> int:
    """Return the term of a row with this cell, in a block and a class's run."""
    if cell == gap:
        return evaluate(term, block, run, block, label)
    size, same = np.int64(sizes[cell] + sizes[gap]), np.int64(sames[cell] + sames[gap])
    return evaluate(term, max(size, 1), same, block, label)


@kernel
def score_cover(
    rows: Array,  # (n_entries,) uint32
    labels: Array,  # (n_entries,) uint32
    is_owner: Array,  # (n_entries,) bool
    starts: Array,  # (n_blocks + 1,) int64
    some: Candidates,
    term: Term,
    sizes: Array,  # (n_cells,) uint32, scratch that stays zeroed
    sames: Array,  # (n_cells,) uint32, the same
    totals: Array,  # (n_candidates,) int64
) -> None:
    """Add the terms of each block's owners to `totals`, for all candidates in one pass.

    A row's counts are those of its code plus those of the gaps. Where most of a class's
    run are owners, it is summed by cell, and the guests are taken off again.
    """
    row_codes, candidates, offsets = some.row_codes, some.candidates, some.offsets
    codes_each = (offsets[-1] - offsets[0]) // len(candidates)
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        tally_rows(rows, start, stop, some, sizes)
        size = stop - start
        while start < stop:
            end, n_owners = end_of_class(start, stop, labels), 0
            label, run = np.int64(labels[start]), end - start
            for i in range(start, end):
                n_owners += is_owner[i]
            if n_owners:
                tally_rows(rows, start, end, some, sames)
                by_cell = 2 * n_owners > run + codes_each
                for j in range(len(candidates) * by_cell):
                    gap = np.int64(offsets[j])
                    for each in range(gap, np.int64(offsets[j + 1])):
                        totals[j] += np.int64(sames[each]) * _term_of_cell(
                            term, sizes, sames, gap, each, size, run, label
                        )
                for i in range(start, end):
                    for j in range(len(candidates) * (is_owner[i] != by_cell)):
                        gap = np.int64(offsets[j])
                        cell = gap + np.int64(row_codes[rows[i], candidates[j]])
                        value = _term_of_cell(
                            term, sizes, sames, gap, cell, size, run, label
                        )
                        totals[j] += -value if by_cell else value
                clear_rows(rows, start, end, some, sames)
            start = end
        clear_rows(rows, starts[block], stop, some, sizes)


score_cover_bytes = with_second_signature(score_cover, "score_cover_bytes")
