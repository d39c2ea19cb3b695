"""Kernels on a tile of up to 512 rows, each of which is one bit of a vector.

Every row of the table has a *mask*: the rows of the tile whose windows it lies in.
So adding up the masks bit by bit gives the tile's granule sizes.
Rows whose mask is empty are left out, and the rest are *near* the tile.

With a tile of four rows a, b, c and d, whose windows on one column are these::

    code    1 2 3 4 5 6        the column's index      abcd
    a       = = =                gap                   1111
    b         = = =              code 1                1000
    c             = = =          codes 2 and 3         1100
    d                 =          code 4                0110
                                 code 5                0010
                                 code 6                0011

a row of the table looks its code up in the index, and narrows its mask by the entry::

    row    code    mask so far    entry    new mask
    u      2       1110           1100     1100
    v      4       0111           0110     0110
    w      gap     0101           1111     0101
    x      6       1100           0011     0000     no longer near
                                           ----
                       granule sizes, g    1311
"""

from typing import Any, NamedTuple

import numpy as np

from .._jit import helper, kernel
from .._typing import Array
from ._terms import Term, evaluate
from .vectors import (
    BITS,
    CODES_PER_VECTOR,
    WORDS,
    aligned,
    any_bit,
    append_bits,
    both,
    differ,
    either,
    load,
    no_bits,
    popcount,
    store,
)

# A *box* is this many consecutive rows of the sorted table, which one test of their
# range of codes can skip. Fewer would not pay for the test; more are seldom skipped.
BOX = 64
_BATCH = 128  # carries that are added up at a time, while they are in cache
_ONE = np.uint64(1)


class Index(NamedTuple):
    """For one column, the tile's rows that are related to each code.

    That set changes only where some row's window starts or ends, so `table` needs at
    most 2 * 512 + 3 entries. A word of `marks` covers 32 codes: its low half flags the
    codes where the set changes, and its high half counts the flags of earlier words.
    """

    marks: Array  # (n_codes / 32,) uint64
    table: Array  # (1,027 vectors,) uint64


class Near(NamedTuple):
    """Positions of rows in the table's current order, and their masks."""

    positions: Array  # (n_rows + 1,) uint32
    masks: Array  # (n_rows + 1 vectors,) uint64
    strict_masks: Array  # the same; only `count_without_each` uses them


class SortedTable(NamedTuple):
    """The columns chosen so far, with the rows in an order that keeps tiles compact."""

    codes: Array  # (n_chosen, n_rows) uint32
    labels: Array  # (n_rows,) uint32
    box_low: Array  # (n_leading_columns, n_boxes) uint32: the lowest code in each box
    box_high: Array  # the same: the highest code


class Scratch(NamedTuple):
    """One thread's working memory."""

    column_index: Index
    own: Near  # masks of the tile's rows of the same class
    other: Near  # masks of its rows of other classes
    class_masks: Array  # (n_classes vectors,): the tile's rows of each class; zeroed
    carries: Array  # (_BATCH + 1 vectors,)
    planes: Array  # (33 vectors,): vector k has bit k of each tile row's running count
    counts: Array  # (2, 512) uint32: s and g - s of each tile row
    spare_counts: Array  # the same, for a kernel that adds up several counts

    @classmethod
    def allocate(cls, n_rows: int, n_codes: int, n_classes: int) -> "Scratch":
        """Return scratch memory for a table; what is never touched costs nothing."""

        def near() -> Near:
            return Near(
                positions=np.empty(n_rows + 1, np.uint32),
                masks=aligned((n_rows + 1) * WORDS),
                strict_masks=aligned((n_rows + 1) * WORDS),
            )

        marks = np.empty(n_codes // 32 + 2, np.uint64)
        return cls(
            column_index=Index(marks, table=aligned((2 * BITS + 3) * WORDS)),
            own=near(),
            other=near(),
            class_masks=np.zeros(n_classes * WORDS, np.uint64),
            carries=aligned((_BATCH + 1) * WORDS),
            planes=aligned(33 * WORDS),
            counts=aligned(2 * BITS, np.uint32).reshape(2, BITS),
            spare_counts=aligned(2 * BITS, np.uint32).reshape(2, BITS),
        )


@helper
def _window(windows: Array, row: int) -> tuple[Any, Any]:
    """Return the first known code in a row's window, and the first one after it."""
    return np.uint32(max(windows[0, row], 1)), np.uint32(windows[1, row] + 1)


@helper
def _entry(marks: Array, code: int) -> int:
    """Return which entry of an index a code has: the number of flags up to it."""
    word = marks[np.uint64(code) >> np.uint64(5)]
    up_to_code = word << (np.uint64(63) - (np.uint64(code) & np.uint64(31)))
    return (word >> np.uint64(32)) + popcount(up_to_code)


@helper
def _flip(vectors: Array, vector: int, bit: int) -> None:
    """Flip one bit of one vector."""
    vectors[np.int64(vector) * WORDS + (bit >> 6)] ^= _ONE << np.uint64(bit & 63)


@helper
def _build_index(windows: Array, n_codes: int, index: Index) -> None:
    """Fill in the index of a column. Entry 0 is for gaps, and holds the whole tile.

    A row's bit is flipped where its window starts and where it stops, and a running
    exclusive or then fills in the entries between.
    """
    marks, table = index
    n_tile_rows = windows.shape[1]
    n_words = np.int64(n_codes) // 32 + 1
    for i in range(n_words):
        marks[i] = 0
    marks[0] = 0b10  # code 1 starts a new entry
    for row in range(n_tile_rows):
        start, stop = _window(windows, row)
        marks[start >> 5] |= _ONE << np.uint64(start & 31)
        marks[stop >> 5] |= _ONE << np.uint64(stop & 31)
    n_flags = np.uint64(0)
    for i in range(n_words):
        flags = marks[i]
        marks[i] = flags | n_flags << np.uint64(32)
        n_flags += popcount(flags)

    n_entries = np.int64(n_flags) + 1
    for entry in range(n_entries):
        store(table, entry, no_bits())
    for bit in range(n_tile_rows):
        start, stop = _window(windows, bit)
        _flip(table, np.uint64(0), bit)
        _flip(table, _entry(marks, start), bit)
        _flip(table, _entry(marks, stop), bit)
    related = no_bits()
    for entry in range(1, n_entries):
        related = differ(related, load(table, entry))
        store(table, entry, related)


@helper
def _narrow(near: Near, count: int, codes: Array, index: Index) -> Any:
    """Narrow the masks by the indexed column; return how many rows are still near.

    The list is filtered without a branch: every entry is written, and the next one
    overwrites it unless it is to be kept.
    """
    positions, masks, _ = near
    marks, table = index
    n_kept = np.uint64(0)
    for i in range(count):
        position = positions[i]
        mask = both(load(masks, i), load(table, _entry(marks, codes[position])))
        positions[n_kept] = position
        store(masks, n_kept, mask)
        n_kept += np.uint64(any_bit(mask))
    return np.int64(n_kept)


@kernel
def find_near(
    sorted_table: SortedTable,
    windows: Array,  # (n_chosen, 2, n_tile_rows) uint32: the first and the last codes
    n_codes: Array,  # (n_chosen,) uint32
    labels: Array,  # (n_tile_rows,) uint32
    is_ordinal: bool,
    first_position: int,  # the boxes that end before this are left out
    scratch: Scratch,
) -> tuple[Any, Any]:
    """Put the rows near a tile in ``scratch.own`` and ``.other``; return their lengths.

    The list of near rows starts as the boxes that overlap the tile's windows. Each
    column of `sorted_table`, which may be just the first chosen ones, then narrows the
    masks, and rows with an empty mask are removed.
    """
    codes, sorted_labels, box_low, box_high = sorted_table
    positions, masks, _ = scratch.other
    marks, table = scratch.column_index
    boxes = scratch.own.positions  # borrowed: it is not filled until the end
    n_boxes = box_low.shape[1] - first_position // BOX
    for i in range(n_boxes):
        boxes[i] = first_position // BOX + i
    for j in range(len(box_low)):
        low, high = windows[j, 0, 0], windows[j, 1, 0]
        for row in range(len(labels)):
            low = min(low, windows[j, 0, row])
            high = max(high, windows[j, 1, row])
        n_overlapping = 0
        for i in range(n_boxes):
            box = boxes[n_overlapping] = boxes[i]
            n_overlapping += (box_low[j, box] <= high) & (box_high[j, box] >= low)
        n_boxes = n_overlapping

    count: Any = 0
    for i in range(n_boxes):
        start = boxes[i] * BOX
        for k in range(min(BOX, len(sorted_labels) - start)):
            positions[np.uint64(count + k)] = start + k
        count += min(BOX, len(sorted_labels) - start)
    # There are no masks yet, so the first column's entries become them. With no column,
    # each row gets the entry of a gap, which is the whole tile.
    _build_index(windows[0], n_codes[0], scratch.column_index)
    n_kept = np.uint64(0)
    for i in range(count):
        position = positions[i]
        code = codes[0, position] if len(codes) else np.uint32(0)
        mask = load(table, _entry(marks, code))
        positions[n_kept] = position
        store(masks, n_kept, mask)
        n_kept += np.uint64(any_bit(mask))
    count = np.int64(n_kept)
    for j in range(1, len(codes)):
        if not count:
            break
        _build_index(windows[j], n_codes[j], scratch.column_index)
        count = _narrow(scratch.other, count, codes[j], scratch.column_index)

    # Split each mask into the tile's rows of the near row's class, and the others.
    for bit in range(len(labels)):
        _flip(scratch.class_masks, np.uint64(labels[bit]), bit)
    n_classes = len(scratch.class_masks) // WORDS
    if is_ordinal:  # a near row also counts for the tile's rows of all lower classes
        up_to_class = no_bits()
        for rank in range(n_classes):
            up_to_class = either(up_to_class, load(scratch.class_masks, rank))
            store(scratch.class_masks, rank, up_to_class)
    n_own = n_other = np.uint64(0)
    for i in range(count):
        position, mask = positions[i], load(masks, i)
        own = both(mask, load(scratch.class_masks, sorted_labels[position]))
        other = differ(mask, own)
        scratch.own.positions[n_own] = positions[n_other] = position
        store(scratch.own.masks, n_own, own)
        store(masks, n_other, other)
        n_own += np.uint64(any_bit(own))
        n_other += np.uint64(any_bit(other))
    for label in labels:
        store(scratch.class_masks, label, no_bits())
    for rank in range(n_classes if is_ordinal else 0):
        store(scratch.class_masks, rank, no_bits())
    return np.int64(n_own), np.int64(n_other)


@helper
def _add_masks(
    positions: Array,
    masks: Array,
    count: int,
    codes: Array,
    scratch: Scratch,
    out: Array,
) -> None:
    """Count, for each tile row, the near rows that stay related on the indexed column.

    With no `codes`, the masks are counted as they are.

    The 512 counts are kept as bit planes: plane k has bit k of each. A full adder adds
    two masks at a time to plane 0, and its carries are added to the next plane in the
    same way, so no popcount is needed.
    """
    marks, table = scratch.column_index
    carries, planes = scratch.carries, scratch.planes
    n_planes = 1
    while count >> n_planes:
        n_planes += 1
    for plane in range(n_planes):
        store(planes, plane, no_bits())
    positions[count] = 0  # pad to an even length
    store(masks, count, no_bits())

    for start in range(0, count, 2 * _BATCH):
        n_carries = min(_BATCH, (count - start + 1) // 2)
        total = load(planes, 0)
        for k in range(n_carries):
            i = np.uint64(start + 2 * k)
            a, b = load(masks, i), load(masks, i + _ONE)
            if len(codes):
                a = both(a, load(table, _entry(marks, codes[positions[i]])))
                b = both(b, load(table, _entry(marks, codes[positions[i + _ONE]])))
            odd = differ(a, b)
            store(carries, k, either(both(a, b), both(odd, total)))
            total = differ(total, odd)
        store(planes, 0, total)
        for plane in range(1, n_planes):
            store(carries, n_carries, no_bits())
            n_carries = (n_carries + 1) // 2
            total = load(planes, plane)
            for k in range(n_carries):
                a, b = load(carries, 2 * k), load(carries, 2 * k + 1)
                odd = differ(a, b)
                store(carries, k, either(both(a, b), both(odd, total)))
                total = differ(total, odd)
            store(planes, plane, total)

    # Turn the planes into ordinary numbers, 16 at a time, from the highest bit down.
    for vector in range(BITS // CODES_PER_VECTOR):
        word, shift = vector // 4, np.uint64(vector % 4 * CODES_PER_VECTOR)
        sums = no_bits()
        for plane in range(n_planes - 1, -1, -1):
            sums = append_bits(sums, planes[np.uint64(plane * WORDS + word)] >> shift)
        store(out, vector, sums)


@helper
def _count_near(n_own: int, n_other: int, codes: Array, scratch: Scratch) -> None:
    """Put s and g - s in ``scratch.counts``, with the indexed column added."""
    own, other, counts = scratch.own, scratch.other, scratch.counts
    _add_masks(own.positions, own.masks, n_own, codes, scratch, counts[0])
    _add_masks(other.positions, other.masks, n_other, codes, scratch, counts[1])


@helper
def _sum_terms(counts: Array, reference: Array, labels: Array, term: Term) -> int:
    """Return the sum of the tile's terms, given s and g - s of each row."""
    total = 0
    for i in range(len(labels)):
        same = np.int64(counts[0, i])
        size = same + counts[1, i]
        label = np.int64(labels[i])
        total += evaluate(term, size, same, np.int64(reference[i]), label)
    return total


@kernel
def count_tile(
    n_own: int,
    n_other: int,
    codes: Array,  # (n_candidates, n_rows) uint32, in the sorted table's order
    windows: Array,  # (n_candidates, 2, n_tile_rows) uint32
    n_codes: Array,  # (n_candidates,) uint32
    reference: Array,  # (n_tile_rows,) uint32: see `Form`
    labels: Array,  # (n_tile_rows,) uint32
    term: Term,
    scratch: Scratch,  # as find_near left it
    totals: Array,  # (n_candidates,) int64
) -> None:
    """Add the tile's terms to `totals`, with each candidate in turn.

    ``scratch.counts`` is left with the last candidate's counts: s, and g - s.
    """
    for j in range(len(codes)):
        _build_index(windows[j], n_codes[j], scratch.column_index)
        _count_near(n_own, n_other, codes[j], scratch)
        totals[j] += _sum_terms(scratch.counts, reference, labels, term)


@kernel
def count_along(
    n_own: int,
    n_other: int,
    codes: Array,  # (n_chosen, n_rows) uint32, in the sorted table's order
    windows: Array,  # (n_chosen, 2, n_tile_rows) uint32: the first and the last codes
    n_codes: Array,  # (n_chosen,) uint32
    reference: Array,  # (n_tile_rows,) uint32: see `Form`
    labels: Array,  # (n_tile_rows,) uint32
    term: Term,
    scratch: Scratch,  # as find_near left it, under all but the last n_added columns
    totals: Array,  # (n_added,) int64, output
) -> None:
    """Add the last columns one after another, and sum the tile's terms after each."""
    index, no_column = scratch.column_index, codes[0, :0]
    for k in range(len(totals)):
        j = len(codes) - len(totals) + k
        _build_index(windows[j], n_codes[j], index)
        n_own = _narrow(scratch.own, n_own, codes[j], index)
        n_other = _narrow(scratch.other, n_other, codes[j], index)
        _count_near(n_own, n_other, no_column, scratch)
        totals[k] = _sum_terms(scratch.counts, reference, labels, term)


@helper
def _narrow_leniently(near: Near, count: int, codes: Array, index: Index) -> Any:
    """Like `_narrow`, but let a pair stay until it has failed on a second column.

    The strict masks have the pairs that have failed on none.
    """
    positions, masks, strict_masks = near
    marks, table = index
    n_kept = np.uint64(0)
    for i in range(count):
        position, strict = positions[i], load(strict_masks, i)
        entry = load(table, _entry(marks, codes[position]))
        mask = either(strict, both(load(masks, i), entry))
        positions[n_kept] = position
        store(masks, n_kept, mask)
        store(strict_masks, n_kept, both(strict, entry))
        n_kept += np.uint64(any_bit(mask))
    return np.int64(n_kept)


@kernel
def count_without_each(
    n_own: int,  # all are as in `count_along`
    n_other: int,
    codes: Array,
    windows: Array,
    n_codes: Array,
    reference: Array,
    labels: Array,
    term: Term,
    scratch: Scratch,
    totals: Array,
) -> None:
    """Add all the last columns but one, and sum the tile's terms, for each such one.

    Call a pair *strict* if it is related on all these columns, and *lenient* if it
    fails on one at most. Without column j, the related pairs are the strict ones and
    the lenient ones that fail on j::

        strict + lenient - (lenient, and related on j)

    So k columns are looked up 2k times, and not k squared.
    """
    own, other, index = scratch.own, scratch.other, scratch.column_index
    counts, strict_plus_lenient = scratch.counts, scratch.spare_counts
    n_before = len(codes) - len(totals)
    for near, count in ((own, n_own), (other, n_other)):
        for i in range(count):
            store(near.strict_masks, i, load(near.masks, i))
    for j in range(n_before, len(codes)):
        _build_index(windows[j], n_codes[j], index)
        n_own = _narrow_leniently(own, n_own, codes[j], index)
        n_other = _narrow_leniently(other, n_other, codes[j], index)

    no_column = codes[0, :0]
    _add_masks(
        own.positions,
        own.strict_masks,
        n_own,
        no_column,
        scratch,
        strict_plus_lenient[0],
    )
    _add_masks(
        other.positions,
        other.strict_masks,
        n_other,
        no_column,
        scratch,
        strict_plus_lenient[1],
    )
    _count_near(n_own, n_other, no_column, scratch)
    for side in range(2):
        for i in range(BITS):
            strict_plus_lenient[side, i] += counts[side, i]

    for j in range(n_before, len(codes)):
        _build_index(windows[j], n_codes[j], index)
        _count_near(n_own, n_other, codes[j], scratch)
        for side in range(2):
            for i in range(BITS):
                counts[side, i] = strict_plus_lenient[side, i] - counts[side, i]
        totals[j - n_before] = _sum_terms(counts, reference, labels, term)


@kernel
def list_members(
    positions: Array,  # (n_near,) uint32
    masks: Array,  # (at least n_near vectors,) uint64
    order: Array,  # (n_rows,) uint32: the row at each position
    cursors: Array,  # (at least n_tile_rows,) int64: the end of each list so far
    members: Array,  # (n_pairs,) uint32, output
) -> None:
    """Append each near row to the lists of the tile's rows that it is related to.

    The set bits of a word x are visited from the lowest. That bit's position is
    ``popcount(~x & (x - 1))``, and ``x & (x - 1)`` clears it.
    """
    for i in range(len(positions)):
        row = order[positions[i]]
        words = np.uint64(0)  # flags the nonzero words: sparse masks have few
        for word in range(WORDS):
            words |= np.uint64(masks[i * WORDS + word] != 0) << np.uint64(word)
        while words:
            at = popcount(~words & (words - _ONE))
            words &= words - _ONE
            bits = masks[np.uint64(i * WORDS) + at]
            while bits:
                bit = at * np.uint64(64) + popcount(~bits & (bits - _ONE))
                bits &= bits - _ONE
                members[np.uint64(cursors[bit])] = row
                cursors[bit] += 1
