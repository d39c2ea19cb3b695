"""Test many rules on many rows.

A column's values are integer codes, with 0 for a gap. Each condition becomes a test on
those: a range of codes or, if it names several values, a flag for each code.
"""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._jit import kernel
from ..._table import Column, category_lookup
from ..._typing import Array
from ._condition import Condition

# A chunk has this many rows times rules (or classes), so its arrays take a few MB.
_CHUNK_CELLS = 2**19
_MIN_CHUNK_ROWS = 64  # with very many rules, the kernel's inner loop still has work
_MAX_CODE = 2**32 - 1  # higher than any real code
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class _Range(NamedTuple):
    """A test that the codes from `first` to `last` pass, except `excluded`."""

    first: int
    last: int
    excluded: int = _MAX_CODE


_NO_CODE = _Range(1, 0)
# What the known values do. Whether a gap passes is kept apart, for every kind of test.
_GAP_TESTS = {"is missing": _NO_CODE, "is known": _Range(1, _MAX_CODE)}


class Matcher:
    """Some rules and the rows of one table, in the form that the kernel takes."""

    def __init__(
        self,
        rules: Sequence[Sequence[Condition]],
        columns: Mapping[int, Column],
        n_rows: int,
        n_classes: int,
    ) -> None:
        self.lengths = np.array([len(rule) for rule in rules], np.uint32)
        self._step = max(_MIN_CHUNK_ROWS, _CHUNK_CELLS // max(len(rules), n_classes))
        conditions = [condition for rule in rules for condition in rule]
        on_column: dict[int, list[int]] = {}
        for i, condition in enumerate(conditions):
            on_column.setdefault(condition.position, []).append(i)
        self._codes = np.empty((len(on_column), n_rows), np.uint32)
        fields: list[tuple[int, ...]] = [()] * len(conditions)  # see `_count_met`
        flags = [np.zeros(1, np.uint8)]  # never read: an offset of 0 means no flags
        offset = 1
        for slot, (position, indices) in enumerate(on_column.items()):
            column, own = columns[position], [conditions[i] for i in indices]
            self._codes[slot], tests = _codes_and_tests(column, own)
            for i, test in zip(indices, tests, strict=True):
                takes_gap = column.has_gaps and passes_a_gap(
                    conditions[i], column.order
                )
                if isinstance(test, _Range):
                    fields[i] = (slot, *test, 0, takes_gap)
                else:
                    fields[i] = (slot, *_NO_CODE, offset, takes_gap)
                    flags.append(test)
                    offset += len(test)
        self._tests = np.array(fields, np.uint32).reshape(len(conditions), 6)
        self._flags = np.concatenate(flags)

    def chunks(self, rows: Array | None = None) -> Iterator[Array]:
        """Yield how many conditions are met, in arrays of shape (n_rules, n_chunk)."""
        codes = self._codes if rows is None else self._codes.take(rows, axis=1)
        n_rules, n_rows = len(self.lengths), codes.shape[1]
        for start in range(0, n_rows, self._step):
            met = np.zeros((n_rules, min(self._step, n_rows - start)), np.uint32)
            _count_met(codes, start, self._tests, self._flags, self.lengths, met)
            yield met

    def fired(self) -> Array:
        """Return a mask of where each rule fires, of shape (n_rules, n_rows)."""
        return np.hstack([met == self.lengths[:, None] for met in self.chunks()])

    def matches(
        self, rows: Array | None = None, *, first_only: bool = False
    ) -> Iterator[tuple[Array, Array]]:
        """Yield, for each chunk, the rule and the row wherever a rule fires."""
        start = 0
        for met in self.chunks(rows):
            fired = np.flatnonzero(met == self.lengths[:, None])
            rules, within = np.divmod(fired, met.shape[1])
            if first_only:
                within, first = np.unique(within, return_index=True)
                rules = rules[first]
            positions = start + within
            yield rules, (positions if rows is None else rows[positions])
            start += met.shape[1]


def categories_of(condition: Condition, order: Sequence[Any]) -> tuple[Any, ...]:
    """Return the categories that a condition names, or that pass it in `order`."""
    if condition.operator not in _COMPARE:
        return condition.values
    compare = _COMPARE[condition.operator]
    bound = category_lookup(order)(condition.value)
    return tuple(x for rank, x in enumerate(order, 1) if compare(rank, bound))


def passes_a_gap(condition: Condition, order: Sequence[Any]) -> bool:
    """Tell whether a gap passes a condition, in a column with this `order`, if any."""
    if condition.fill_value is None:
        return condition.operator == "is missing"
    if condition.operator in _COMPARE and not order:
        compare = _COMPARE[condition.operator]
        return bool(
            compare(comparable(condition.fill_value), comparable(condition.value))
        )
    is_named = (
        category_lookup(categories_of(condition, order))(condition.fill_value) > 0
    )
    return is_named != condition.excludes


def comparable(value: Any) -> Any:
    """Return a number as it is, and a time as a Python integer of nanoseconds.

    NumPy compares two times in the finer of their units, which can overflow.
    """
    if not isinstance(value, np.datetime64 | np.timedelta64):
        return value
    seconds = value.astype(f"{value.dtype.kind}8[s]")
    nanoseconds = (value - seconds) // np.timedelta64(1, "ns")
    return int(seconds.astype(np.int64)) * 10**9 + int(nanoseconds)


def _codes_and_tests(
    column: Column, conditions: list[Condition]
) -> tuple[Array, list[_Range | Array]]:
    """Return a code for each row of a column, and each condition as a test on those."""
    if column.kind != "categorical":
        return column.codes, [_quantity_test(c, column.levels) for c in conditions]
    # Each category that a condition names gets a code, and all others share the last.
    named = [categories_of(c, column.order) for c in conditions]
    distinct = list(dict.fromkeys(x for values in named for x in values))
    lookup = category_lookup(distinct)
    other = len(distinct) + 1
    code_of = np.array([0] + [lookup(x) or other for x in column.levels], np.uint32)
    tests = [
        _set_test(condition, [lookup(x) for x in values], n_codes=other + 1)
        for condition, values in zip(conditions, named, strict=True)
    ]
    return code_of.take(column.codes), tests


def _set_test(condition: Condition, codes: list[int], n_codes: int) -> _Range | Array:
    """Return the test for a condition whose values have these codes."""
    if condition.operator in _GAP_TESTS:
        return _GAP_TESTS[condition.operator]
    excludes = condition.excludes
    if len(codes) == 1:
        (code,) = codes
        return _Range(1, _MAX_CODE, excluded=code) if excludes else _Range(code, code)
    flags = np.full(n_codes, excludes, np.uint8)
    flags[codes] = not excludes
    flags[0] = False
    return flags


def _quantity_test(condition: Condition, levels: Array) -> _Range | Array:
    """Return the test for a condition on a column with these sorted levels."""

    def n_levels(bisect: Callable[..., int], value: Any) -> int:
        """Count the levels below a value or, with `bisect_right`, up to it."""
        if levels.dtype in (np.float64, np.int64):  # 64-bit numbers need no care
            return bisect(levels, value)
        with np.errstate(over="ignore"):  # a float32 column may meet a larger threshold
            return bisect(levels, comparable(value), key=comparable)

    if condition.operator in _COMPARE:
        bisect = bisect_left if condition.operator in ("<", ">=") else bisect_right
        n_lower = n_levels(bisect, condition.value)
        if condition.operator in ("<", "<="):
            return _Range(1, n_lower)
        return _Range(n_lower + 1, _MAX_CODE)
    codes: list[int] = []
    for x in condition.values:
        codes += range(n_levels(bisect_left, x) + 1, n_levels(bisect_right, x) + 1)
    if not codes and condition.operator == "==":
        return _NO_CODE
    return _set_test(condition, codes, n_codes=len(levels) + 1)


@kernel
def _count_met(
    codes: Array,  # (n_used_columns, n_rows) uint32
    start: int,  # the first row of this chunk
    tests: Array,  # (n_conditions, 6) uint32, rule after rule
    flags: Array,  # (n_flags,) uint8
    lengths: Array,  # (n_rules,) uint32
    met: Array,  # (n_rules, n_chunk_rows) uint32 zeros
) -> None:
    """Count how many of each rule's conditions each row meets.

    A test is its row of `codes`, the three fields of a `_Range`, its offset in `flags`,
    which is 0 if it is a range, and 1 if a gap passes. The loops over rows have no
    branches.
    """
    end = 0
    for rule in range(len(lengths)):
        counts = met[rule]
        for test in range(end, end + lengths[rule]):
            values = codes[tests[test, 0], start:]
            first, last, excluded = tests[test, 1], tests[test, 2], tests[test, 3]
            if tests[test, 4]:
                passes = flags[tests[test, 4] :]
                for i in range(len(counts)):
                    counts[i] += passes[values[i]]
            else:
                for i in range(len(counts)):
                    code = values[i]
                    counts[i] += np.uint32(
                        (first <= code) & (code <= last) & (code != excluded)
                    )
            if tests[test, 5]:
                for i in range(len(counts)):
                    counts[i] += np.uint32(values[i] == 0)
        end += lengths[rule]
