"""The inner loop of rule induction: each column's best condition for some rows.

Each row brings two numbers, a and b. To cover a class they are its weight as a member
and as a row of another class. For a scorecard they are its residual and its curvature.
"""

import math
from enum import IntEnum
from typing import NamedTuple, TypeAlias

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
    """What makes a test good."""

    is_foil: bool  # FOIL's gain; otherwise the fall in the loss from a Newton step
    least: float  # what a test must keep: of members under FOIL, and else of curvature
    set_price: float  # multiplies the nats that it takes to name a set of values
    curvature: float = 0.0  # of the whole table
    ridge: float = 0.0
    sign: int = 0  # in a monotone scorecard, the sign that the residuals must add up to

    @classmethod
    def foil(cls, set_price: float, min_members: float) -> "Criterion":
        """Return the criterion for rows with a weight as a member and as another."""
        return cls(True, float(min_members) / MARGIN, float(set_price))

    @classmethod
    def newton(cls, set_price: float, curvature: float, ridge: float) -> "Criterion":
        """Return the criterion for rows with a residual and a curvature."""
        return cls(False, 1e-9, float(set_price), float(curvature), float(ridge))


class Coded(NamedTuple):
    """The columns that rules may use. Code 0 is a gap."""

    codes: Array  # (n_columns, n_rows) uint32
    starts: Array  # (n_columns + 1,) int64: the codes of all columns, end to end
    has_ranges: Array  # (n_columns,) bool
    has_sets: Array  # (n_columns,) bool
    may_name: Array  # (all codes,) bool: whether a set may have the code
    gap_is_value: Array  # (n_columns,) bool
    directions: Array  # (n_columns,) int64: 1 or -1 where a scorecard must be monotone


class Scratch(NamedTuple):
    """Memory for one column at a time."""

    tally: Array  # (most codes, 2) float64, which stays zeroed
    seen: Array  # (most codes / 64,) uint64, the same
    present: Array  # (most codes,) int64
    keys: Array  # (most codes,) float64


_IN = int(Op.IN)
_AT_MOST = int(Op.AT_MOST)
_MISSING = int(Op.MISSING)
_ONE = np.uint64(1)
_PLATEAU_GAIN = 1e-12  # for each member: less than any real gain
MARGIN = 1 + 1e-9  # ties go to the first test, whatever the rounding


@helper
def _gain(
    criterion: Criterion, a: float, b: float, all_a: float, all_b: float, best: float
) -> float:
    """Return the gain of keeping rows with the sums a and b; 0 if it is below `best`.

    Where no test gains anything in covering (XOR), the one that keeps most members
    while it sheds another class's row comes first, as in LEM2.
    """
    if not b * MARGIN < all_b or (a if criterion.is_foil else b) < criterion.least:
        return 0.0
    if not criterion.is_foil:
        if criterion.sign * a < 0:
            return 0.0
        information = b * max(1 - b / criterion.curvature, 0.0)
        return a * a / (2 * (information + criterion.ridge))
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
            while at >= gap:
                earlier = items[at - gap]
                if (keys[earlier], earlier) <= (keys[item], item):
                    break
                items[at] = earlier
                at -= gap
            items[at] = item


class _Totals(NamedTuple):
    """The sums of a and b over all the rows, and over those known in one column."""

    all_a: float
    all_b: float
    known_a: float
    known_b: float


# The best test of a column so far: its gain, its operator, and two numbers for it.
_Choice: TypeAlias = tuple[float, int, int, int]


@helper
def _side_gain(
    criterion: Criterion, totals: _Totals, a: float, b: float, rest: int, best: float
) -> float:
    """Return the gain of the known rows with these sums or, with `rest`, the others."""
    if rest:
        a, b = totals.known_a - a, totals.known_b - b
    return _gain(criterion, a, b, totals.all_a, totals.all_b, best)


@helper
def _best_range(
    criterion: Criterion,
    totals: _Totals,
    tally: Array,
    present: Array,
    n_codes: int,
    direction: int,
) -> _Choice:
    """Try both sides of a cut after each code that occurs.

    In a column with a direction, a side may have points of only one sign.
    """
    choice = (0.0, 0, 0, 0)
    a = b = 0.0
    for i in range(len(present)):
        code = present[i]
        a += tally[code, 0]
        b += tally[code, 1]
        if i + 1 < len(present):  # cut halfway to the next code that occurs
            code = (code + present[i + 1] - 1) // 2
        if code == n_codes - 1:
            break
        for above in range(2):
            sign = direction if above else -direction
            residual = totals.known_a - a if above else a
            if sign * criterion.sign < 0 or sign * residual < 0:
                continue
            gain = _side_gain(criterion, totals, a, b, above, choice[0])
            if gain > choice[0] * MARGIN:
                choice = (gain, _AT_MOST + above, code, 0)
    return choice


@helper
def _rank_by_rate(
    criterion: Criterion, totals: _Totals, scratch: Scratch, ranked: Array
) -> None:
    """Sort some codes, those with the highest residual first."""
    tally, _, _, keys = scratch
    for code in ranked:
        residual, curvature = tally[code, 0], tally[code, 1]
        if criterion.is_foil:
            n_rows = tally[code, 0] + tally[code, 1]
            residual -= n_rows * totals.all_a / (totals.all_a + totals.all_b)
            curvature = n_rows / 4
        # One row's worth of ridge keeps rare values off the ends, and float32 keeps a
        # tie one whatever the order of the sums.
        keys[code] = -np.float32(residual / (curvature + 0.25))
    _sort_by_key(ranked, len(ranked), keys)


@helper
def _best_set(
    criterion: Criterion,
    totals: _Totals,
    tally: Array,
    ranked: Array,
    has_others: bool,  # whether further codes occur, which may not be named
    choice: _Choice,
) -> _Choice:
    """Try the runs at both ends of the ranked codes, and each code by itself.

    Each is tried as the values to keep, and as those to shut out.
    """
    n = len(ranked)
    # Without other codes, a longer run is the rest of one at the other end. A lone code
    # is tried against the gaps.
    longest = n if has_others else min(max(n // 2, 1), n)
    for rest in range(2):
        for from_tail in range(2):
            a = b = log_choices = 0.0
            for k in range(1, longest + 1):
                code = ranked[n - k] if from_tail else ranked[k - 1]
                a += tally[code, 0]
                b += tally[code, 1]
                log_choices += math.log((n - k + 1) / k)
                price = criterion.set_price * max(log_choices - math.log(n), 0.0)
                gain = _side_gain(criterion, totals, a, b, rest, choice[0]) - price
                if gain > choice[0] * MARGIN:
                    start = n - k if from_tail else 0
                    choice = (gain, _IN + rest, start, start + k)
    if n > 2:
        for i in range(n):
            a, b = tally[ranked[i], 0], tally[ranked[i], 1]
            for rest in range(2):
                gain = _side_gain(criterion, totals, a, b, rest, choice[0])
                if gain > choice[0] * MARGIN:
                    choice = (gain, _IN + rest, i, i + 1)
    return choice


@kernel
def best_tests(
    table: Coded,
    rows: Array,  # (n_some,) uint32
    values: Array,  # (n_some, 2) float64: a and b
    criterion: Criterion,
    scratch: Scratch,
    gains: Array,  # (n_columns,) float64, output; 0 where no test will do
    found: Array,  # (n_columns, 3) int64, output: an operator, and two numbers
    members: Array,  # (all codes,) int64, output: each column's codes, ranked
) -> None:
    """Find each column's best test from one histogram of it.

    A range is given by its last code, and a set by a slice of `members`. The best set
    of categories is among the runs at either end once they are sorted by their rate.
    """
    tally = scratch.tally
    all_a = all_b = 0.0
    for i in range(len(rows)):
        all_a += values[i, 0]
        all_b += values[i, 1]
    for j in range(len(gains)):
        first = table.starts[j]
        n_codes = table.starts[j + 1] - first
        n_present = _tally(table.codes[j], rows, values, n_codes, scratch)
        present = scratch.present[:n_present]
        totals = _Totals(all_a, all_b, all_a - tally[0, 0], all_b - tally[0, 1])
        choice = (0.0, 0, 0, 0)
        if table.has_ranges[j]:
            direction = table.directions[j]
            choice = _best_range(criterion, totals, tally, present, n_codes, direction)
        if table.has_sets[j]:
            n_named = 0
            for code in present:
                members[first + n_named] = code
                n_named += table.may_name[first + code]
            ranked = members[first : first + n_named]
            _rank_by_rate(criterion, totals, scratch, ranked)
            has_others = n_named < n_present
            choice = _best_set(criterion, totals, tally, ranked, has_others, choice)
        if table.gap_is_value[j]:
            for known in range(2):
                a = totals.known_a if known else tally[0, 0]
                b = totals.known_b if known else tally[0, 1]
                gain = _gain(criterion, a, b, all_a, all_b, choice[0])
                if gain > choice[0] * MARGIN:
                    choice = (gain, _MISSING + known, 0, 0)
        gains[j], found[j, 0], found[j, 1], found[j, 2] = choice
        tally[0, 0] = tally[0, 1] = 0
        for code in present:
            tally[code, 0] = tally[code, 1] = 0
