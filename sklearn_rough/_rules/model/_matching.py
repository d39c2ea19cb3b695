"""Test many rules on many rows."""

import operator
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..._jit import kernel
from ..._table import Column, category_lookup
from ..._typing import Array
from ._condition import Condition

_CHUNK_CELLS = 2**19  # rows times rules or classes at a time: a few megabytes
_ANY_CODE = 2**32 - 1
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Matcher:
    """Rules in the form that the kernel takes, for the columns of one table.

    A condition becomes a range of codes, less one code that `!=` excludes. One on
    several categories becomes a flag for each code.
    """

    def __init__(
        self,
        rules: Sequence[Sequence[Condition]],
        columns: Mapping[int, Column],
        n_rows: int,
        n_classes: int,
    ) -> None:
        self.lengths = np.array([len(rule) for rule in rules], np.uint32)
        self._step = max(64, _CHUNK_CELLS // max(len(rules), n_classes))
        conditions = [condition for rule in rules for condition in rule]
        on_column: dict[int, list[int]] = {}
        for i, condition in enumerate(conditions):
            on_column.setdefault(condition.position, []).append(i)
        self._codes = np.empty((len(on_column), n_rows), np.uint32)
        self._tests = np.zeros((len(conditions), 5), np.uint32)
        flags, n_flags = [np.zeros(1, np.uint8)], 1
        for slot, (position, indices) in enumerate(on_column.items()):
            some = [conditions[i] for i in indices]
            self._codes[slot], tests = _as_codes(columns[position], some)
            self._tests[indices, 0] = slot
            for i, test in zip(indices, tests, strict=True):
                if isinstance(test, tuple):
                    self._tests[i, 1:4] = test
                else:
                    self._tests[i, 4], n_flags = n_flags, n_flags + len(test)
                    flags.append(test)
        self._flags = np.concatenate(flags)

    def chunks(self, rows: Array | None = None) -> Iterator[Array]:
        """Yield how many conditions of each rule are met, for some rows at a time."""
        codes = self._codes if rows is None else self._codes.take(rows, axis=1)
        n_rules, n_rows = len(self.lengths), codes.shape[1]
        for start in range(0, n_rows, self._step):
            met = np.zeros((n_rules, min(self._step, n_rows - start)), np.uint32)
            _count_met(codes, start, self._tests, self._flags, self.lengths, met)
            yield met

    def matches(
        self, rows: Array | None = None, *, first_only: bool = False
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the pairs of a rule and a row that meets all of it, in batches."""
        start = 0
        for met in self.chunks(rows):
            rules, within = np.divmod(
                np.flatnonzero(met == self.lengths[:, None]), met.shape[1]
            )
            if first_only:
                within, first = np.unique(within, return_index=True)
                rules = rules[first]
            yield rules, start + within if rows is None else rows[start + within]
            start += met.shape[1]


def categories_of(condition: Condition, order: Sequence[Any]) -> tuple[Any, ...]:
    """Return the categories that a condition names, or its range in `order` has."""
    if condition.operator not in _COMPARE:
        return condition.values
    compare, bound = (
        _COMPARE[condition.operator],
        category_lookup(order)(condition.value),
    )
    return tuple(x for rank, x in enumerate(order, 1) if compare(rank, bound))


def _as_codes(column: Column, conditions: list[Condition]) -> tuple[Array, list[Any]]:
    """Return rows' codes, and each condition's flags, or range and excluded code."""
    tests = {"is missing": (0, 0, _ANY_CODE), "is known": (1, _ANY_CODE, 0)}
    if column.kind != "categorical":
        return column.codes, [
            tests.get(c.operator) or _of_quantities(column.levels, c)
            for c in conditions
        ]
    named = [categories_of(c, column.order) for c in conditions]
    values = list(dict.fromkeys(x for some in named for x in some))
    lookup, other = category_lookup(values), len(values) + 1
    code_of = np.array([0] + [lookup(x) or other for x in column.levels], np.uint32)
    return code_of.take(column.codes), [
        tests.get(c.operator) or _among(list(map(lookup, some)), other + 1, c)
        for c, some in zip(conditions, named, strict=True)
    ]


def _among(codes: list[int], n_codes: int, condition: Condition) -> Any:
    excludes = condition.operator in ("!=", "not in")
    if len(codes) == 1:
        return (1, _ANY_CODE, codes[0]) if excludes else (codes[0], codes[0], 0)
    flags = np.full(n_codes, excludes, np.uint8)
    flags[codes], flags[0] = not excludes, False
    return flags


def _of_quantities(levels: Array, condition: Condition) -> Any:
    def n_levels(compare: Callable[[Any, Any], Any], value: Any) -> int:
        bound = _exact(value)
        with np.errstate(over="ignore"):  # a float32 column may meet a larger threshold
            return bisect_left(
                levels, True, key=lambda x: not compare(_exact(x), bound)
            )

    if condition.operator in ("<", "<="):
        return 1, n_levels(_COMPARE[condition.operator], condition.value), 0
    if condition.operator in (">", ">="):
        below = operator.le if condition.operator == ">" else operator.lt
        return n_levels(below, condition.value) + 1, _ANY_CODE, 0
    ends = (
        (n_levels(operator.lt, x), n_levels(operator.le, x)) for x in condition.values
    )
    codes = [code for low, high in ends for code in range(low + 1, high + 1)]
    if not codes and condition.operator == "==":
        return 1, 0, 0
    return _among(codes, len(levels) + 1, condition)


def _exact(value: Any) -> Any:
    """Turn a time into nanoseconds, where NumPy's change of unit could overflow."""
    if not isinstance(value, np.datetime64 | np.timedelta64):
        return value
    seconds = value.astype(f"{value.dtype.kind}8[s]")
    return int(seconds.astype(np.int64)) * 10**9 + int(
        (value - seconds) // np.timedelta64(1, "ns")
    )


@kernel
def _count_met(
    codes: Array,  # (n_used_columns, n_rows) uint32
    start: int,  # the first row of this chunk
    tests: Array,  # (n_conditions, 5) uint32: column; first, last, excluded code; flags
    flags: Array,  # (n_flags,) uint8; a test with 0 as their place has none
    lengths: Array,  # (n_rules,) uint32
    met: Array,  # (n_rules, n_chunk_rows) uint32 zeros
) -> None:
    """Count the conditions that each row meets, in loops that have no branch."""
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
        end += lengths[rule]
