"""The inner loop of rule induction: the best condition to add to a rule."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ..._granules import popcount
from ..._jit import helper, kernel
from ..._table import Table
from ..._typing import Array


class Op(IntEnum):
    """How a test compares a row's code with its own. Opposites are adjacent."""

    EQUAL = 0
    UNEQUAL = 1
    AT_MOST = 2
    ABOVE = 3
    MISSING = 4
    KNOWN = 5


class Test(NamedTuple):
    """A condition on the codes of the training table."""

    column: int
    op: Op
    code: int


class Grower:
    """Finds and applies tests on some columns of a table."""

    def __init__(self, table: Table, columns: Array, gap_is_value: Array) -> None:
        self.columns = columns
        chosen = [table.columns[j] for j in columns]
        self._slot = {int(j): slot for slot, j in enumerate(columns)}
        self._codes = np.empty((len(chosen), table.n_rows), np.uint32)
        for slot, column in enumerate(chosen):
            self._codes[slot] = column.codes
        self._n_levels = np.array([len(column.levels) for column in chosen], np.int64)
        self._ordered = ~table.encoder.is_categorical[columns]
        self._gap_is_value = gap_is_value[columns]
        n_codes = int(self._n_levels.max(initial=0)) + 1
        self._tally = np.zeros((2, n_codes))
        self._seen = np.zeros(n_codes // 64 + 1, np.uint64)
        self._present = np.empty(n_codes, np.uint32)

    def passes(self, test: Test, rows: Array | slice = slice(None)) -> Array:
        """Mask the rows that pass a test."""
        codes = self._codes[self._slot[test.column]][rows]
        match test.op:
            case Op.EQUAL | Op.MISSING:
                return codes == test.code
            case Op.UNEQUAL:
                return (codes != test.code) & (codes > 0)
            case Op.AT_MOST:
                return (codes <= test.code) & (codes > 0)
            case Op.ABOVE | Op.KNOWN:
                return codes > test.code

    def best(
        self, positives: Array, negatives: Array, weights: Array, min_weight: float
    ) -> Test | None:
        """Return the test with the highest FOIL gain that keeps enough positives."""
        slot, op, code = _best_test(
            self._codes,
            self._n_levels,
            self._ordered,
            self._gap_is_value,
            positives,
            negatives,
            weights,
            min_weight,
            self._tally,
            self._seen,
            self._present,
        )
        return None if slot < 0 else Test(int(self.columns[slot]), Op(op), code)


_EQUAL, _AT_MOST, _MISSING = int(Op.EQUAL), int(Op.AT_MOST), int(Op.MISSING)
_ONE = np.uint64(1)
_PLATEAU_GAIN = 1e-12
_MARGIN = 1 + 1e-9  # ties go to the first test, whatever the rounding


@helper
def _gain(p: float, n: float, all_p: float, all_n: float, best: float) -> float:
    """Return the FOIL gain of keeping p positives and n negatives, if it beats `best`.

    Where no test gains anything (XOR), the one that keeps most positives while it
    sheds a negative comes first, as in LEM2.
    """
    if not n * _MARGIN < all_n:
        return 0.0
    ratio = p * (all_p + all_n) / ((p + max(n, 0.0)) * all_p)
    gain = p * _PLATEAU_GAIN
    if ratio > _MARGIN and p * (ratio - 1) > best:  # log x <= x - 1 spares most logs
        gain = p * math.log(ratio)
    return gain if gain > best * _MARGIN else 0.0


@helper
def _tally_rows(
    codes: Array, rows: Array, weights: Array, tally: Array, seen: Array
) -> None:
    for row in rows:
        tally[codes[row]] += weights[row]
    if len(seen) > 1:
        for row in rows:
            seen[codes[row] >> 6] |= _ONE << np.uint64(codes[row] & 63)


@helper
def _list_present(tally: Array, seen: Array, n_levels: int, present: Array) -> int:
    """List the levels that occur, in order, without a sort or a visit to each."""
    n_present = 0
    for word in range(len(seen)):
        bits = (
            seen[word] if len(seen) > 1 else ~np.uint64(0) >> np.uint64(63 - n_levels)
        )
        seen[word] = 0
        while bits:
            level = word * 64 + np.int64(popcount(~bits & (bits - _ONE)))
            bits &= bits - _ONE
            if level and tally[0, level] + tally[1, level] > 0:
                present[n_present] = level
                n_present += 1
    return n_present


@kernel
def _best_test(
    codes: Array,
    n_levels: Array,
    ordered: Array,
    gap_is_value: Array,
    positives: Array,
    negatives: Array,
    weights: Array,
    min_weight: float,
    tally: Array,
    seen: Array,
    present: Array,
) -> tuple[int, int, int]:
    """Return the slot, operator and code of the best test. `tally` stays zeroed."""
    all_p = all_n = 0.0
    for row in positives:
        all_p += weights[row]
    for row in negatives:
        all_n += weights[row]
    best, best_slot, best_op = 0.0, -1, 0
    best_code: Any = 0

    for slot in range(len(codes)):
        flags = seen[: n_levels[slot] // 64 + 1]
        _tally_rows(codes[slot], positives, weights, tally[0], flags)
        _tally_rows(codes[slot], negatives, weights, tally[1], flags)
        n_present = _list_present(tally, flags, n_levels[slot], present)
        known_p, known_n = all_p - tally[0, 0], all_n - tally[1, 0]
        p = n = 0.0
        # Each level, and then the gaps, part the rows in two: a test and its opposite.
        for i in range(n_present + gap_is_value[slot]):
            level = code = np.int64(present[i]) if i < n_present else 0
            if i == n_present:
                op, n_tests, p, n = _MISSING, 2, tally[0, 0], tally[1, 0]
                known_p, known_n = all_p, all_n
            elif ordered[slot] and n_levels[slot] > 1:
                op, n_tests = _AT_MOST, 2 if level < n_levels[slot] else 0
                p, n = p + tally[0, level], n + tally[1, level]
                if i + 1 < n_present:  # cut halfway to the next level that occurs
                    code = (level + np.int64(present[i + 1]) - 1) // 2
            else:  # of two values, "not this one" is better said as "that one"
                op, n_tests = _EQUAL, 2 if n_present > 2 else 1
                p, n = tally[0, level], tally[1, level]
            tally[0, level] = tally[1, level] = 0
            for opposite in range(n_tests):
                kept_p, kept_n = (known_p - p, known_n - n) if opposite else (p, n)
                gain = _gain(kept_p, kept_n, all_p, all_n, best)
                if gain > 0 and kept_p >= min_weight:
                    best, best_slot, best_op, best_code = (
                        gain,
                        slot,
                        op + opposite,
                        code,
                    )
        tally[0, 0] = tally[1, 0] = 0
    return best_slot, best_op, best_code
