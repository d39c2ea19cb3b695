"""Test many rules on many rows."""

import operator
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..._jit import kernel
from ..._table import Column, category_lookup
from ..._typing import Array
from ._rule import Condition

_CHUNK_CELLS = 2**19
_ANY_CODE = 2**32 - 1


class Matcher:
    """Rules in the form that the kernel takes, for the columns of one table.

    A condition becomes a range of codes, less one code that `!=` excludes.
    """

    def __init__(
        self,
        rules: Sequence[Sequence[Condition]],
        columns: Mapping[int, Column],
        n_rows: int,
    ) -> None:
        self.lengths = np.array([len(rule) for rule in rules], np.uint32)
        conditions = [condition for rule in rules for condition in rule]
        on_column: dict[int, list[int]] = {}
        for i, condition in enumerate(conditions):
            on_column.setdefault(condition.position, []).append(i)
        self._codes = np.empty((len(on_column), n_rows), np.uint32)
        self._tests = np.empty((len(conditions), 4), np.uint32)
        for slot, (position, indices) in enumerate(on_column.items()):
            some = [conditions[i] for i in indices]
            self._codes[slot], self._tests[indices, 1:] = _as_codes(
                columns[position], some
            )
            self._tests[indices, 0] = slot

    def chunks(self, rows: Array | None = None) -> Iterator[Array]:
        """Yield how many conditions of each rule are met, for some rows at a time."""
        codes = self._codes if rows is None else self._codes.take(rows, axis=1)
        n_rules, n_rows = len(self.lengths), codes.shape[1]
        step = max(64, _CHUNK_CELLS // max(n_rules, 1))
        for start in range(0, n_rows, step):
            met = np.zeros((n_rules, min(step, n_rows - start)), np.uint32)
            _count_met(codes, start, self._tests, self.lengths, met)
            yield met

    def in_full(self, met: Array) -> tuple[Array, Array]:
        """Return the pairs of a rule and a row of a chunk that meets all of it."""
        return np.divmod(np.flatnonzero(met == self.lengths[:, None]), met.shape[1])

    def matches(self, rows: Array | None = None) -> Iterator[tuple[Array, Array]]:
        """Yield the pairs of a rule and a row that meets all of it, in batches."""
        start = 0
        for met in self.chunks(rows):
            rules, within = self.in_full(met)
            yield rules, start + within if rows is None else rows[start + within]
            start += met.shape[1]


def _as_codes(
    column: Column, conditions: list[Condition]
) -> tuple[Array, list[tuple[int, int, int]]]:
    """Return the rows' codes, and each condition's first, last and excluded code."""
    tests = {"is missing": (0, 0, _ANY_CODE), "is known": (1, _ANY_CODE, 0)}
    if column.kind != "categorical":
        return column.codes, [
            tests.get(c.operator) or (*_range_of(column.levels, c), 0)
            for c in conditions
        ]
    values = list(dict.fromkeys(c.value for c in conditions if c.operator not in tests))
    lookup, other = category_lookup(values), len(values) + 1
    code_of = np.array([0] + [lookup(x) or other for x in column.levels], np.uint32)

    def test(condition: Condition) -> tuple[int, int, int]:
        code = lookup(condition.value)
        return (code, code, 0) if condition.operator == "==" else (1, _ANY_CODE, code)

    return code_of.take(column.codes), [
        tests.get(c.operator) or test(c) for c in conditions
    ]


def _range_of(levels: Array, condition: Condition) -> tuple[int, int]:
    value = _exact(condition.value)

    def n_levels(compare: Callable[[Any, Any], Any]) -> int:
        return bisect_left(levels, True, key=lambda x: not compare(_exact(x), value))

    with np.errstate(over="ignore"):  # a float32 column may meet a larger threshold
        if condition.operator == "<=":
            return 1, n_levels(operator.le)
        if condition.operator == ">":
            return n_levels(operator.le) + 1, _ANY_CODE
        last = n_levels(operator.le) if condition.operator == "==" else _ANY_CODE
        return n_levels(operator.lt) + 1, last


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
    codes: Array, start: int, tests: Array, lengths: Array, met: Array
) -> None:
    end = 0
    for rule in range(len(lengths)):
        counts = met[rule]
        for test in range(end, end + lengths[rule]):
            values = codes[tests[test, 0], start:]
            first, last, excluded = tests[test, 1], tests[test, 2], tests[test, 3]
            for i in range(len(counts)):
                code = values[i]
                counts[i] += np.uint32(
                    (first <= code) & (code <= last) & (code != excluded)
                )
        end += lengths[rule]
