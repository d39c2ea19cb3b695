"""Tests on the codes of the training table: find them, apply them, and name them."""

import copy
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from ..._chance import MOVED_THRESHOLD_NATS, RulePrices
from ..._relations import as_floats, cut_at_quantiles, in_order, special_levels
from ..._table import plain
from ..._typing import Array
from ..model import Condition
from ._grower_kernels import MARGIN, Coded, Criterion, Op, Scratch, best_tests
from ._row_sets import as_set, rows_of
from ._thresholds import shortest_between
from ._training import Training

# A threshold is first sought between this many bins, as in gradient boosting, and is
# then moved to its exact place.
MAX_BINS = 255
FEW_LEVELS = 100  # such as ages or percentages, each of which is worth trying
# Thresholds find a special value that has more of the rows, and on the benchmark's
# tables they then predict better than a test for the value does.
MAX_NAMED_SHARE = 0.05
_REMEMBERED_TESTS = 256  # enough for any rule, at 32 bytes for each row of the table


class Test(NamedTuple):
    """A condition on the codes of one column: a last code, or a set of them."""

    column: int
    op: Op
    codes: tuple[int, ...] = ()


def opposite(test: Test) -> Test:
    """Return the test that the other known values pass."""
    return test._replace(op=Op(test.op ^ 1))


class Grower:
    """Finds and applies tests. With `exact`, it tries every threshold at once."""

    def __init__(
        self, training: Training, exact: bool = False, n_bins: int = MAX_BINS
    ) -> None:
        self.training = training
        self._codes: dict[int, Array] = {}  # of ordered categories, in their own order
        self._levels: dict[int, Array] = {}
        self._ends: dict[int, Array] = {}  # the last code of each bin; 0 is the gaps
        special: list[Array] = []  # for each column, the bins of its special values
        positions = training.columns.tolist()
        columns = [training.table.columns[j] for j in positions]
        bins = np.empty((len(columns), training.table.n_rows), np.uint32)
        for slot, (j, column) in enumerate(zip(positions, columns, strict=True)):
            self._codes[j], self._levels[j] = in_order(column)
            ends, is_special = _bin_ends(training, j, None if exact else n_bins)
            special.append(is_special)
            self._ends[j] = ends
            n_codes = np.diff(ends, prepend=-1)
            bin_of = np.arange(len(ends), dtype=np.uint32).repeat(n_codes)
            bin_of.take(self._codes[j], out=bins[slot], mode="clip")
        sizes = np.array([len(ends) for ends in self._ends.values()], np.int64)
        is_nominal = np.array([x.kind == "categorical" for x in columns], bool)
        is_ordered = np.array([bool(x.order) for x in columns], bool)
        has_special = np.array([x.any() for x in special], bool)
        may_name = list(map(self._may_name, positions, special))
        self._directions = np.zeros(len(training.table.columns), np.int64)
        if training.directions is not None:
            self._directions = training.directions
        directions = self._directions[training.columns]
        self._table = Coded(
            may_name=np.concatenate([np.empty(0, bool), *may_name]),
            codes=bins,
            starts=np.append(0, sizes.cumsum()),
            has_ranges=(~is_nominal | is_ordered) & (sizes > 2),
            has_sets=(is_nominal | (sizes <= 2) | has_special) & (directions == 0),
            directions=directions,
            gap_is_value=training.gap_is_value[training.columns],
        )
        self._make_scratch()

    def _may_name(self, column: int, is_special: Array) -> Array:
        """Return the mask of a column's bins that a set may have."""
        n_bins = len(is_special)
        if is_special.any():
            return is_special
        if column not in self.training.may_name:
            return np.ones(n_bins, bool)
        given = self.training.may_name[column]
        mask = np.zeros(n_bins, bool)
        mask[self._codes[column]] = given[self.training.table.columns[column].codes]
        return mask

    def for_another_thread(self) -> "Grower":
        """Return a grower that shares all but its scratch space."""
        other = copy.copy(self)
        other._make_scratch()
        return other

    def _make_scratch(self) -> None:
        sizes = np.diff(self._table.starts)
        most = int(sizes.max(initial=1))
        self._scratch = Scratch(
            tally=np.zeros((most, 2)),
            seen=np.zeros(most // 64 + 1, np.uint64),
            present=np.empty(most, np.int64),
            keys=np.empty(most),
        )
        self._passing: dict[Test, Array] = {}
        self._members = np.empty(sizes.sum(), np.int64)

    def best(
        self, rows: Array, values: Array, criterion: Criterion, count: int = 1
    ) -> list[Test]:
        """Return the best test on each of the best few columns, the very best first."""
        gains = np.empty(len(self._ends))
        found = np.empty((len(self._ends), 3), np.int64)
        best_tests(
            self._table,
            rows.astype(np.uint32, copy=False),
            values,
            criterion,
            self._scratch,
            gains,
            found,
            self._members,
        )
        tests: list[Test] = []
        while len(tests) < count and gains.any():
            slot = int((gains * MARGIN >= gains.max()).argmax())
            tests.append(self._test(slot, *found[slot].tolist()))
            gains[slot] = 0
        return tests

    def _test(self, slot: int, op: int, low: int, high: int) -> Test:
        column = int(self.training.columns[slot])
        if op in _THRESHOLDS:
            return Test(column, Op(op), (int(self._ends[column][low]),))
        if op in _SETS:
            if len(self._ends[column]) <= 2 < self._n_codes(column):  # a single bin
                return Test(column, Op.KNOWN)
            members = self._members[self._table.starts[slot] :][low:high]
            codes = self._ends[column][members]
            return Test(column, Op(op), tuple(sorted(codes.tolist())))
        return Test(column, Op(op))

    def _n_codes(self, column: int) -> int:
        return int(self._ends[column][-1]) + 1

    def allowed(self, test: Test) -> Array:
        """Return a mask of the codes that pass a test, in its column."""
        mask = np.zeros(self._n_codes(test.column), bool)
        if test.op in _THRESHOLDS:
            mask[1 : test.codes[0] + 1] = True
        else:
            mask[list(test.codes)] = True
        if test.op in (Op.NOT_IN, Op.ABOVE, Op.KNOWN):
            mask = ~mask
        mask[0] = test.op == Op.MISSING
        return mask

    def passes(self, test: Test, rows: Array | None = None) -> Array:
        """Return a mask of the rows that pass a test: all of them, or some."""
        codes = self._codes[test.column]
        codes = codes if rows is None else codes.take(rows)
        if test.op == Op.ABOVE:
            return codes > test.codes[0]
        if test.op == Op.AT_MOST:
            return (codes <= test.codes[0]) & (codes > 0)
        return self.allowed(test).take(codes)

    def set_passing(self, test: Test) -> Array:
        """Return the set of the rows that pass a test. It must not be changed."""
        if test not in self._passing:
            if len(self._passing) == _REMEMBERED_TESTS:
                del self._passing[next(iter(self._passing))]  # the oldest
            self._passing[test] = as_set(self.passes(test))
        return self._passing[test]

    def set_meeting(self, tests: Sequence[Test]) -> Array:
        """Return the set of the rows that pass all the tests. There must be a test."""
        return reduce(np.bitwise_and, map(self.set_passing, tests))

    def meets(self, tests: Sequence[Test]) -> Array:
        """Return a mask of the rows that pass all the tests."""
        mask = np.ones(self.training.table.n_rows, bool)
        for test in tests:
            mask &= self.passes(test)
        return mask

    def required_sign(self, tests: Sequence[Test]) -> int:
        """Return the sign that a rule's points must have in a monotone card, or 0."""
        for test in tests:
            direction = int(self._directions[test.column])
            if direction and test.op in _THRESHOLDS:
                return direction if test.op == Op.ABOVE else -direction
        return 0

    def are_opposite(self, tests: Sequence[Test], others: Sequence[Test]) -> bool:
        """Tell whether two rules are one test each, and share out the known values."""
        if len(tests) != 1 or len(others) != 1 or tests[0].column != others[0].column:
            return False
        return bool((self.allowed(tests[0]) != self.allowed(others[0]))[1:].all())

    def price(self, test: Test, prices: RulePrices) -> float:
        """Return the nats that a test must gain, for the luck of its choice."""
        n_values = min(self._n_codes(test.column) - 1, MAX_BINS)
        n_columns = len(self._ends) + self.training.n_screened_out
        of_choice = prices.of_condition(n_columns, n_values)
        return of_choice + self.set_price(test, prices)

    def set_price(self, test: Test, prices: RulePrices) -> float:
        """Return the part of a test's price that is for naming several values."""
        n_values = self._n_codes(test.column) - 1
        if test.column in self.training.may_name:
            n_values = int(self.training.may_name[test.column].sum())
        return prices.of_value_set(n_values, len(test.codes))

    def sharpened(
        self, tests: Sequence[Test], is_member: Array, among: Array | None = None
    ) -> list[Test]:
        """Move each threshold, within its two bins, to where the class changes."""
        tests = list(tests)
        for k, test in enumerate(tests):
            ends, codes = self._ends[test.column], self._codes[test.column]
            has_given_step = not np.isnan(self.training.radii[test.column])
            is_binned = len(ends) < self._n_codes(test.column)
            if test.op not in _THRESHOLDS or has_given_step or not is_binned:
                continue
            below = ends.searchsorted(test.codes[0])
            in_two_bins = [
                Test(test.column, Op.ABOVE, (int(ends[below - 1]),)),
                Test(test.column, Op.AT_MOST, (int(ends[below + 1]),)),
            ]
            near = rows_of(
                self.set_meeting([*in_two_bins, *tests[:k], *tests[k + 1 :]])
            )
            near = near if among is None else near[among[near]]
            near = near[np.argsort(codes[near], kind="stable")]
            weights = self.training.row_weights[near]
            cut = _clear_change(codes[near], is_member[near], weights, test.codes[0])
            tests[k] = test._replace(codes=(cut,))
        return tests

    def tidied(self, tests: Sequence[Test]) -> list[Test]:
        """Merge the sets on each column, and drop the tests that others imply."""
        merged: list[Test] = []
        for test in tests:
            for k, other in enumerate(merged):
                if other.column == test.column and {other.op, test.op} <= _SETS:
                    merged[k] = self._intersection(test, other)
                    break
            else:
                merged.append(test)
        for test in merged[:]:
            others = [x for x in merged if x is not test and x.column == test.column]
            if any((self.allowed(x) <= self.allowed(test)).all() for x in others):
                merged.remove(test)
        return merged

    def _intersection(self, test: Test, other: Test) -> Test:
        """Return one test for two on sets; it excludes values only if both do."""
        both = self.allowed(test) & self.allowed(other)
        op = min(other.op, test.op)
        named = np.flatnonzero(both[1:] == (op == Op.IN)) + 1
        return Test(test.column, op, tuple(named.tolist()))

    def conditions(self, tests: Sequence[Test]) -> tuple[Condition, ...]:
        """Return tests in the table's own names and values."""
        return tuple(
            self.training.condition(test.column, *self._operator_and_value(test))
            for test in tests
        )

    def _operator_and_value(self, test: Test) -> tuple[Any, Any]:
        levels, operator = self._levels[test.column], _OPERATORS[test.op]
        values = tuple(plain(levels[code - 1]) for code in test.codes)
        if test.op in _THRESHOLDS:
            if self.training.table.columns[test.column].order:
                return operator, values[0]
            pair = levels[test.codes[0] - 1 :][:2]
            return operator, self.training.threshold(pair, shortest_between)
        if test.op == Op.NOT_IN and len(levels) == 2:  # "not this" is "the other"
            return "==", plain(levels[2 - test.codes[0]])
        is_quantity = self.training.table.columns[test.column].kind != "categorical"
        if test.op == Op.IN and len(levels) == 1 and is_quantity:
            return "is known", None  # the only value differs just from the gaps
        if len(values) == 1:
            return "==" if test.op == Op.IN else "!=", values[0]
        return operator, values or None


_OPERATORS = ["in", "not in", "<=", ">", "is missing", "is known"]
_SETS = {Op.IN, Op.NOT_IN}
_THRESHOLDS = {Op.AT_MOST, Op.ABOVE}


def _clear_change(codes: Array, is_member: Array, weights: Array, cut: int) -> int:
    """Return a cut in sorted codes that parts the members clearly better, or `cut`."""
    places = np.flatnonzero(np.diff(codes)) + 1
    if not len(places):
        return cut
    # The log likelihood of the classes, with the first 0, 1, 2, ... rows on the left.
    by_class = np.array([weights * is_member, weights * ~is_member])
    left = np.column_stack([np.zeros(2), by_class.cumsum(axis=1)])
    counts = np.array([left, left[:, -1:] - left])  # (side, class, place)
    sizes = np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    likelihoods = xlogy(counts, counts / sizes).sum(axis=(0, 1))
    now = likelihoods[codes.searchsorted(cut, "right")]
    best = places[likelihoods[places].argmax()]
    becomes_perfect = likelihoods[best] == 0 and now < 0
    if becomes_perfect or likelihoods[best] > now + MOVED_THRESHOLD_NATS:
        return (int(codes[best - 1]) + int(codes[best]) - 1) // 2
    return cut


def _bin_ends(
    training: Training, position: int, n_bins: int | None
) -> tuple[Array, Array]:
    """Return the last code of each bin of a column, and the bins that a rule may name.

    Those are its rarer special values. Without `n_bins`, every code is a bin.
    """
    column, step = training.table.columns[position], training.radii[position]
    n_levels = len(column.levels)
    bins = np.arange(n_levels)
    is_special = np.zeros(n_levels, bool)
    if column.kind != "categorical" and step > 0:
        values = as_floats(column.levels)
        bins = np.floor((values - values[:1]) / step + 1e-9)
    elif column.kind != "categorical":
        counts = np.bincount(column.codes, training.row_counts, n_levels + 1)[1:]
        is_special = special_levels(column, counts)
        if n_bins is not None and n_levels > max(n_bins, FEW_LEVELS):
            values = as_floats(column.levels)
            cut = cut_at_quantiles(values, counts, is_special, n_quantiles=2 * n_bins)
            bins = cut.bin_of
        is_special &= counts <= MAX_NAMED_SHARE * counts.sum()
    last_levels = np.flatnonzero(np.diff(bins, append=-1))
    return np.append(0, last_levels + 1), np.append(False, is_special[last_levels])
