"""Tests on the codes of the training table: find them, apply them, and name them."""

import copy
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from ..._relations import as_floats
from ..._table import Column, category_lookup, plain
from ..._typing import Array
from ..model import Condition
from ._growth import MARGIN, Coded, Criterion, Op, Scratch, best_tests
from ._sample import Sample
from ._thresholds import shortest_between

# A cut is first sought among so many quantiles, and is then moved to its exact place.
MAX_CUTS = 255
FEW_LEVELS = 100  # such as ages or percentages, each of which is tried
CLEARLY = 4  # nats by which a moved cut must be better, to be more than luck
# The share of the nats that it takes to name a test, or a set in it, that it must earn.
# Tests overlap, so the luck of the best is less than its full price.
TEST_PRICE, SET_PRICE = 0.6, 0.7


class Test(NamedTuple):
    """A condition on the codes of one column: a last code, or a set of them."""

    column: int
    op: Op
    codes: tuple[int, ...] = ()


def opposite(test: Test) -> Test:
    """Return the test that the other known values pass."""
    return test._replace(op=Op(test.op ^ 1))


class Grower:
    """Finds and applies tests. With `exact`, every cut is tried from the start."""

    def __init__(
        self, sample: Sample, exact: bool = False, max_cuts: int = MAX_CUTS
    ) -> None:
        self.sample = sample
        columns = {j: sample.table.columns[j] for j in sample.columns.tolist()}
        self._ranked = {j: _in_order(column) for j, column in columns.items()}
        # For each column, the last code of each of its cells; cell 0 is the gaps.
        self._ends = {
            j: _cell_ends(
                column, sample, sample.radii[j], math.inf if exact else max_cuts
            )
            for j, column in columns.items()
        }
        cells = np.empty((len(columns), sample.table.n_rows), np.uint32)
        for out, (j, ends) in zip(cells, self._ends.items(), strict=True):
            cell_of = np.arange(len(ends), dtype=np.uint32).repeat(
                np.diff(ends, prepend=-1)
            )
            cell_of.take(self._ranked[j][0], out=out, mode="clip")
        sizes = np.array([len(ends) for ends in self._ends.values()], np.int64)
        is_nominal = np.array([x.kind == "categorical" for x in columns.values()], bool)
        is_ordered = np.array([bool(x.order) for x in columns.values()], bool)
        self._table = Coded(
            cells,
            np.append(0, sizes.cumsum()),
            has_ranges=(~is_nominal | is_ordered) & (sizes > 2),
            has_sets=is_nominal | (sizes <= 2),
            gap_is_value=sample.gap_is_value[sample.columns],
        )
        self._make_scratch()

    def for_another_thread(self) -> "Grower":
        """Return a grower that shares all but its scratch space."""
        other = copy.copy(self)
        other._make_scratch()
        return other

    def _make_scratch(self) -> None:
        sizes = np.diff(self._table.starts)
        most = int(sizes.max(initial=1))
        self._scratch = Scratch(
            np.zeros((most, 2)),
            np.zeros(most // 64 + 1, np.uint64),
            np.empty(most, np.int64),
            np.empty(most),
        )
        self._members = np.empty(sizes.sum(), np.int64)

    def best(
        self, rows: Array, values: Array, criterion: Criterion, count: int = 1
    ) -> list[Test]:
        """Return the best test on each of the best few columns, the very best first."""
        gains, found = (
            np.empty(len(self._ends)),
            np.empty((len(self._ends), 3), np.int64),
        )
        best_tests(
            *(self._table, rows.astype(np.uint32, copy=False), values, criterion),
            *(self._scratch, gains, found, self._members),
        )
        tests: list[Test] = []
        while len(tests) < count and gains.any():
            slot = int((gains * MARGIN >= gains.max()).argmax())
            tests.append(self._test(slot, *found[slot].tolist()))
            gains[slot] = 0
        return tests

    def _test(self, slot: int, op: int, low: int, high: int) -> Test:
        column = int(self.sample.columns[slot])
        if op in (Op.AT_MOST, Op.ABOVE):
            return Test(column, Op(op), (int(self._ends[column][low]),))
        if op in (Op.IN, Op.NOT_IN):
            if len(self._ends[column]) <= 2 < self._n_codes(column):  # one wide cell
                return Test(column, Op.KNOWN)
            members = self._members[self._table.starts[slot] :][low:high]
            return Test(column, Op(op), tuple(sorted(members.tolist())))
        return Test(column, Op(op))

    def _n_codes(self, column: int) -> int:
        return int(self._ends[column][-1]) + 1

    def allowed(self, test: Test) -> Array:
        """Mask the codes of its column that pass a test."""
        mask = np.zeros(self._n_codes(test.column), bool)
        if test.op in (Op.AT_MOST, Op.ABOVE):
            mask[1 : test.codes[0] + 1] = True
        else:
            mask[list(test.codes)] = True
        if test.op in (Op.NOT_IN, Op.ABOVE, Op.KNOWN):
            mask = ~mask
        mask[0] = test.op == Op.MISSING
        return mask

    def passes(self, test: Test, rows: Array | None = None) -> Array:
        """Mask the rows that pass a test."""
        codes = self._ranked[test.column][0]
        codes = codes if rows is None else codes.take(rows)
        if test.op == Op.ABOVE:
            return codes > test.codes[0]
        if test.op == Op.AT_MOST:
            return (codes <= test.codes[0]) & (codes > 0)
        return self.allowed(test).take(codes)

    def meets(self, tests: Sequence[Test]) -> Array:
        """Mask the rows that pass all of some tests."""
        mask = np.ones(self.sample.table.n_rows, bool)
        for test in tests:
            mask &= self.passes(test)
        return mask

    def cost(self, test: Test) -> float:
        """Return the nats of luck that come with choosing a test from so many."""
        n_levels = max(min(self._n_codes(test.column) - 1, MAX_CUTS), 1)
        return math.log((len(self._ends) + 1) * n_levels) * TEST_PRICE + self.set_cost(
            test
        )

    def set_cost(self, test: Test) -> float:
        """Return the further nats that it takes to name several values."""
        n, k = self._n_codes(test.column) - 1, len(test.codes)
        if k < 2:
            return 0.0
        return SET_PRICE * max(math.log(math.comb(n, k)) - math.log(n), 0)

    def sharpened(
        self, tests: list[Test], is_member: Array, among: Array | None = None
    ) -> list[Test]:
        """Move each cut, within the cells beside it, to where the class changes."""
        tests = list(tests)
        for k, test in enumerate(tests):
            ends, codes = self._ends[test.column], self._ranked[test.column][0]
            is_coarse = len(ends) <= ends[-1] and np.isnan(
                self.sample.radii[test.column]
            )
            if not is_coarse or test.op not in (Op.AT_MOST, Op.ABOVE):
                continue
            cell = ends.searchsorted(test.codes[0])
            near = np.flatnonzero((codes > ends[cell - 1]) & (codes <= ends[cell + 1]))
            for other in tests[:k] + tests[k + 1 :]:
                near = near[self.passes(other, near)]
            near = near if among is None else near[among[near]]
            near = near[np.argsort(codes[near], kind="stable")]
            cut = _clear_change(codes[near], is_member[near], test.codes[0])
            tests[k] = test._replace(codes=(cut,))
        return tests

    def tidied(self, tests: Sequence[Test]) -> list[Test]:
        """Merge the sets on each column, and drop the tests that others imply."""
        merged: list[Test] = []
        for test in tests:
            for k, other in enumerate(merged):
                if other.column == test.column and {other.op, test.op} <= {
                    Op.IN,
                    Op.NOT_IN,
                }:
                    both = self.allowed(test) & self.allowed(other)
                    op = min(other.op, test.op)
                    named = np.flatnonzero(both[1:] == (op == Op.IN)) + 1
                    merged[k] = Test(test.column, op, tuple(named.tolist()))
                    break
            else:
                merged.append(test)
        for test in merged[:]:
            others = [x for x in merged if x is not test and x.column == test.column]
            if any(not (self.allowed(x) & ~self.allowed(test)).any() for x in others):
                merged.remove(test)
        return merged

    def conditions(self, tests: Sequence[Test]) -> tuple[Condition, ...]:
        """Return tests in the table's own names and values."""
        return tuple(map(self._condition, tests))

    def _condition(self, test: Test) -> Condition:
        levels, operator = self._ranked[test.column][1], _OPERATORS[test.op]
        value: Any = tuple(plain(levels[code - 1]) for code in test.codes) or None
        if test.op in (Op.AT_MOST, Op.ABOVE):
            pair = levels[test.codes[0] - 1 :][:2]
            is_ordered = self.sample.table.columns[test.column].order
            value = value[0] if is_ordered else shortest_between(pair)
        elif test.op == Op.NOT_IN and len(levels) == 2:  # "not this" is "the other"
            operator, value = "==", plain(levels[2 - test.codes[0]])
        elif len(test.codes) == 1:
            operator, value = "==" if test.op == Op.IN else "!=", value[0]
        return self.sample.condition(test.column, operator, value)


_OPERATORS: list[Any] = ["in", "not in", "<=", ">", "is missing", "is known"]


def _clear_change(codes: Array, is_member: Array, cut: int) -> int:
    """Return a cut in sorted codes that parts members clearly better, or `cut`."""
    n, members = len(codes), np.append(0, is_member.cumsum())
    sizes = np.stack([np.arange(n + 1), np.arange(n, -1, -1)])
    inside = np.stack([members, members[-1] - members])
    counts = np.stack([inside, sizes - inside])
    fits = xlogy(counts, counts / np.maximum(sizes, 1)).sum(axis=(0, 1))
    places, now = (
        np.flatnonzero(np.diff(codes)) + 1,
        fits[codes.searchsorted(cut, "right")],
    )
    if not len(places):
        return cut
    best = places[fits[places].argmax()]
    is_clear = fits[best] > now + CLEARLY or fits[best] == 0 > now
    return (int(codes[best - 1]) + int(codes[best]) - 1) // 2 if is_clear else cut


def _in_order(column: Column) -> tuple[Array, Array]:
    """Return the codes and the levels; of ordered categories, in their own order."""
    if not column.order:
        return column.codes, column.levels
    order = np.argsort(list(map(category_lookup(column.order), column.levels)))
    code_of = np.append(0, np.argsort(order) + 1).astype(np.uint32)
    return code_of.take(column.codes), column.levels[order]


def _cell_ends(column: Column, sample: Sample, radius: float, max_cuts: float) -> Array:
    n_levels = len(column.levels)
    if column.kind != "categorical" and radius > 0:
        values = as_floats(column.levels)
        cells = np.floor((values - values[:1]) / radius + 1e-9)
    elif column.kind != "categorical" and n_levels > max(max_cuts, FEW_LEVELS):
        weights = np.bincount(column.codes, sample.table.weights)[1:]
        cells = np.floor((weights.cumsum() - weights / 2) * max_cuts / weights.sum())
    else:
        return np.arange(n_levels + 1)
    return np.unique([0, *(np.flatnonzero(np.diff(cells)) + 1), n_levels])
