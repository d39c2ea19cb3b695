"""The inner loop of rule induction: each column's best condition for some rows.

Each row brings two numbers. To cover a class they are its weight as a member and as
another class's row; for a scorecard they are its residual and its curvature.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..._granules import popcount
from ..._jit import helper, kernel
from ..._typing import Array


class Op(IntEnum):
    """How a test compares a row's code with its own. Opposites are adjacent."""

    IN = 0
    NOT_IN = 1
    AT_MOST = 2
    ABOVE = 3
    MISSING = 4
    KNOWN = 5


class Criterion(NamedTuple):
    """What makes a condition good."""

    covers: bool  # FOIL's gain; otherwise the fall in the loss from a Newton step
    least: float  # of the first number under `covers`, and else of the second
    set_price: float  # multiplies the nats that it takes to name a set of values
    curvature: float = 0.0  # of the whole table
    ridge: float = 0.0


class Coded(NamedTuple):
    """The columns that rules may use. Code 0 is a gap."""

    codes: Array  # (n_columns, n_rows) uint32
    starts: Array  # (n_columns + 1,) int64: the codes of all columns, end to end
    has_ranges: Array  # (n_columns,) bool
    has_sets: Array  # (n_columns,) bool
    gap_is_value: Array  # (n_columns,) bool


class Scratch(NamedTuple):
    """Memory for one column at a time."""

    tally: Array  # (most codes, 2) float64, which stays zeroed
    seen: Array  # (most codes / 64,) uint64, the same
    present: Array  # (most codes,) int64
    keys: Array  # (most codes,) float64


_IN, _AT_MOST, _MISSING = int(Op.IN), int(Op.AT_MOST), int(Op.MISSING)
_ONE = np.uint64(1)
_PLATEAU_GAIN = 1e-12
MARGIN = 1 + 1e-9  # ties go to the first test, whatever the rounding


@helper
def _gain(
    criterion: Criterion, a: float, b: float, all_a: float, all_b: float, best: float
) -> float:
    """Return the gain of keeping rows with the sums a and b; 0 if it is below `best`.

    Where no test gains anything in covering (XOR), the one that keeps most members
    while it sheds another class's row comes first, as in LEM2.
    """
    if not b * MARGIN < all_b or (a if criterion.covers else b) < criterion.least:
        return 0.0
    if not criterion.covers:
        return (
            a * a / (2 * (b * max(1 - b / criterion.curvature, 0.0) + criterion.ridge))
        )
    ratio = a * (all_a + all_b) / ((a + max(b, 0.0)) * all_a)
    if ratio <= MARGIN:
        return a * _PLATEAU_GAIN
    # log x <= x - 1 spares most logarithms.
    return a * math.log(ratio) if a * (ratio - 1) > best else 0.0


@helper
def _tally(
    codes: Array, rows: Array, values: Array, n_codes: int, scratch: Scratch
) -> int:
    """Sum the rows by code, and list the known codes that occur, in order.

    Among many codes, a bit marks each that is met, so that the rest cost nothing.
    """
    tally, seen, present, _ = scratch
    is_sparse = n_codes > 2 * len(rows)
    for i in range(len(rows)):
        code = codes[rows[i]]
        tally[code, 0] += values[i, 0]
        tally[code, 1] += values[i, 1]
        if is_sparse:
            seen[code >> 6] |= _ONE << np.uint64(code & 63)
    n_present = 0
    for word in range((n_codes + 63) // 64):
        bits = seen[word] if is_sparse else ~np.uint64(0)
        seen[word] = 0
        while bits:
            level = word * 64 + np.int64(popcount(~bits & (bits - _ONE)))
            bits &= bits - _ONE
            if 0 < level < n_codes and (tally[level, 0] != 0 or tally[level, 1] != 0):
                present[n_present] = level
                n_present += 1
    return n_present


@helper
def _sort_by_key(items: Array, count: int, keys: Array) -> None:
    """Shell sort, which needs no memory; ties go to the lower item."""
    gap = count
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for i in range(gap, count):
            item, at = items[i], i
            while at >= gap and (keys[items[at - gap]], items[at - gap]) > (
                keys[item],
                item,
            ):
                items[at] = items[at - gap]
                at -= gap
            items[at] = item


@kernel
def best_tests(
    table: Coded,
    rows: Array,  # (n_some,) uint32
    values: Array,  # (n_some, 2) float64
    criterion: Criterion,
    scratch: Scratch,
    gains: Array,  # (n_columns,) float64, output; 0 where no test will do
    found: Array,  # (n_columns, 3) int64, output: an operator, and two numbers
    members: Array,  # (all codes,) int64, output: each column's codes, the best first
) -> None:
    """Find each column's best test from one histogram of it.

    A range is given by its last code, and a set by a slice of `members`. The best set
    of categories is among the runs at either end once they are sorted by their rate.
    """
    tally, _, present, keys = scratch
    all_a = all_b = 0.0
    for i in range(len(rows)):
        all_a, all_b = all_a + values[i, 0], all_b + values[i, 1]
    for j in range(len(gains)):
        first, n_codes = table.starts[j], table.starts[j + 1] - table.starts[j]
        n_present = _tally(table.codes[j], rows, values, n_codes, scratch)
        known_a, known_b = all_a - tally[0, 0], all_b - tally[0, 1]
        best, choice = 0.0, (0, 0, 0)

        a = b = 0.0
        for i in range(n_present if table.has_ranges[j] else 0):
            code = present[i]
            a, b = a + tally[code, 0], b + tally[code, 1]
            if i + 1 < n_present:  # cut halfway to the next code that occurs
                code = (code + present[i + 1] - 1) // 2
            for above in range(2 if code < n_codes - 1 else 0):
                kept_a, kept_b = (known_a - a, known_b - b) if above else (a, b)
                gain = _gain(criterion, kept_a, kept_b, all_a, all_b, best)
                if gain > best * MARGIN:
                    best, choice = gain, (_AT_MOST + above, code, 0)

        if table.has_sets[j]:
            for code in present[:n_present]:
                a, b = tally[code, 0], tally[code, 1]
                if criterion.covers:  # as a residual, and a weight
                    a, b = a - (a + b) * all_a / (all_a + all_b), (a + b) / 4
                keys[code] = -np.float32(a / (b + 0.25))
            ranked = members[first:]
            for i in range(n_present):
                ranked[i] = present[i]
            _sort_by_key(ranked, n_present, keys)
            a = b = log_choices = 0.0
            for k in range(1, n_present + 1):
                a, b = a + tally[ranked[k - 1], 0], b + tally[ranked[k - 1], 1]
                if k < n_present:
                    log_choices += math.log((n_present - k + 1) / k)
                price = criterion.set_price * max(
                    log_choices - math.log(n_present), 0.0
                )
                for rest in range(2 if k < n_present else int(k == 1)):
                    kept_a, kept_b = (known_a - a, known_b - b) if rest else (a, b)
                    gain = _gain(criterion, kept_a, kept_b, all_a, all_b, best) - price
                    if gain > best * MARGIN:
                        # Name the shorter side; of two values, name the one that is
                        # kept.
                        names_head = 2 * k < n_present + 1 - rest or n_present == 1
                        low, high = (0, k) if names_head else (k, n_present)
                        op = _IN + (names_head == bool(rest))
                        best, choice = gain, (op, low, high)
            for i in range(n_present if n_present > 3 else 0):  # one from the middle
                a, b = tally[ranked[i], 0], tally[ranked[i], 1]
                for rest in range(2):
                    kept_a, kept_b = (known_a - a, known_b - b) if rest else (a, b)
                    gain = _gain(criterion, kept_a, kept_b, all_a, all_b, best)
                    if gain > best * MARGIN:
                        best, choice = gain, (_IN + rest, i, i + 1)

        for known in range(2 if table.gap_is_value[j] else 0):
            a, b = (known_a, known_b) if known else (tally[0, 0], tally[0, 1])
            gain = _gain(criterion, a, b, all_a, all_b, best)
            if gain > best * MARGIN:
                best, choice = gain, (_MISSING + known, 0, 0)

        gains[j] = best
        found[j, 0], found[j, 1], found[j, 2] = choice
        tally[0, 0] = tally[0, 1] = 0
        for code in present[:n_present]:
            tally[code, 0] = tally[code, 1] = 0
