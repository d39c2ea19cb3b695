"""Covering rules of the MLEM2 family, pruned against noise.

Each class is covered one rule at a time: first its lower approximation, which gives
certain rules, and then the rest of it, which gives possible ones. A rule is grown
until it is pure, cut back, and kept if the evidence is enough.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._granules import Granulation
from ..._relations import build_relation
from ..._typing import Array
from ..model import Condition
from ._growth import Grower, Op, Test
from ._sample import Draft, Sample
from ._thresholds import shortest_between

# A class is done after this many rejected rules in a row.
PATIENCE = 4


@dataclass(frozen=True)
class Limits:
    """What a rule must satisfy."""

    pruning: float
    min_support: float
    min_confidence: float
    max_conditions: int | None


def learn_rules(sample: Sample, limits: Limits) -> list[Draft]:
    """Cover each class in turn, and return the rules."""
    radii = np.zeros(len(sample.table.columns))
    relation = build_relation(sample.table, radii, sample.gap_is_value)
    granulation = Granulation(relation.select(sample.columns), sample.labels.codes)
    is_certain = ~granulation.in_conflict(range(len(sample.columns)))
    grower = Grower(sample.table, sample.columns, sample.gap_is_value)
    return [
        (tuple(_as_condition(sample, test) for test in tests), label)
        for label in np.flatnonzero(sample.prior).tolist()
        for tests in _Cover(sample, grower, limits, label).rules(is_certain)
    ]


class _Cover:
    """Covers one class.

    A *tally* of some rows is their weight in four groups: members of the class that
    are still uncovered, other classes, all members, and other classes again with the
    class weights applied.
    """

    def __init__(
        self, sample: Sample, grower: Grower, limits: Limits, label: int
    ) -> None:
        self.sample, self.grower, self.limits, self.label = (
            sample,
            grower,
            limits,
            label,
        )
        self.is_member = sample.labels.codes == label
        own, others = sample.row_weights * self.is_member, ~self.is_member
        self.groups = np.array(
            [own, sample.row_weights * others, own, sample.weights * others]
        )
        self.m = limits.pruning * math.sqrt(sample.class_sizes[label] / 2)
        self.negatives = np.flatnonzero(self.groups[3]).astype(np.uint32)

    def rules(self, is_certain: Array) -> list[list[Test]]:
        """Return the class's rules, without those that the others make redundant.

        Only certain rules can stand in for a certain rule.
        """
        found = [*self._cover(is_certain), *self._cover(self.is_member)]
        # How many rules cover each row: of any kind, and certain ones.
        times = np.zeros((2, len(self.is_member)), np.intp)
        for _, members, certain in found:
            times[: 1 + certain, members] += 1
        needed = []
        for tests, members, certain in reversed(found):
            if times[int(certain), members].min() > 1:
                times[: 1 + certain, members] -= 1
            else:
                needed.append(tests)
        return needed[::-1]

    def _cover(self, concept: Array) -> Iterator[tuple[list[Test], Array, bool]]:
        """Yield rules for the uncovered members among `concept`, with their members."""
        goal, rejections = concept & (self.groups[0] > 0), 0
        while goal.any() and (rejections < PATIENCE or not self.limits.pruning):
            tests = self._grow(goal)
            if not tests:
                return
            tests, rows = self._prune(tests)
            if self._is_worth_keeping(tests, rows):
                self.groups[0, rows], rejections = 0, 0
                members = rows[self.is_member[rows]]
                yield tests, members, len(members) == len(rows)
            else:
                rejections += 1
            goal[rows] = False

    def _tally(self, rows: Array) -> Array:
        return self.groups.take(rows, axis=1).sum(axis=1)

    def _grow(self, goal: Array) -> list[Test]:
        """Add the best test until no row of another class is left, or none can go."""
        sample, grower = self.sample, self.grower
        positives, negatives = np.flatnonzero(goal).astype(np.uint32), self.negatives
        least = max(self.limits.min_support, sample.row_weights[positives].min())
        least *= sample.class_weights[self.label] * (1 - 1e-9)
        tests: list[Test] = []
        while len(negatives) and len(tests) != self.limits.max_conditions:
            test = grower.best(positives, negatives, sample.weights, least)
            if test is None:
                break
            tests.append(test)
            positives = positives[grower.passes(test, positives)]
            negatives = negatives[grower.passes(test, negatives)]
        return tests

    def _precision(self, tally: Array) -> float:
        """Estimate the precision on new rows; -1 if the confidence is too low.

        This is the m-estimate: the rule is taken to match m typical rows as well.
        """
        if tally[2] < self.limits.min_confidence * (tally[2] + tally[1]):
            return -1.0
        p = tally[0] * self.sample.class_weights[self.label]
        return float(
            (p + self.m * self.sample.prior[self.label]) / (p + tally[3] + self.m)
        )

    def _prune(self, tests: list[Test]) -> tuple[list[Test], Array]:
        """Keep the best prefix, less its weak tests; return it with its rows."""
        rows = np.flatnonzero(self.grower.passes(tests[0]))
        precisions = [self._precision(self._tally(rows))]
        for test in tests[1:]:
            rows = rows[self.grower.passes(test, rows)]
            precisions.append(self._precision(self._tally(rows)))
        tests = tests[: int(np.argmax(precisions)) + 1]

        fails = [~self.grower.passes(test) for test in tests]
        n_fails = np.sum(fails, axis=0, dtype=np.uint16)
        while len(tests) > 1:
            inside = self._tally(np.flatnonzero(n_fails == 0))
            near = np.flatnonzero(n_fails == 1)
            merits = [
                self._merit(test, inside, self._tally(near[failed[near]]))
                for test, failed in zip(tests, fails, strict=True)
            ]
            weakest = int(np.argmin(merits))
            if merits[weakest] >= 0:
                break
            n_fails -= fails.pop(weakest)
            del tests[weakest]
        return tests, np.flatnonzero(n_fails == 0)

    def _cost(self, test: Test) -> float:
        """Return the evidence, in nats, that a test chosen from so many must bring."""
        n_levels = len(self.sample.table.columns[test.column].levels)
        return (
            self.limits.pruning
            * math.log((len(self.sample.columns) + 1) * n_levels)
            / 2
        )

    def _merit(self, test: Test, inside: Array, shut_out: Array) -> float:
        """Rate a test by the rows that only it shuts out; below 0 if it should go."""
        without, cost = self._precision(inside + shut_out), self._cost(test)
        if without >= self._precision(inside):
            return -cost - 1 - float(shut_out[0])
        return math.inf if without < 0 else max(_evidence(inside, shut_out), 0) - cost

    def _is_worth_keeping(self, tests: list[Test], rows: Array) -> bool:
        sample, inside = self.sample, self._tally(rows)
        if self._precision(inside) < 0:
            return False
        if not self.limits.pruning:
            return True
        by_class = np.bincount(sample.labels.codes[rows], sample.weights[rows])
        by_class[self.label] = 0
        leads = inside[0] * sample.class_weights[self.label] > by_class.max()
        cost = sum(map(self._cost, tests))
        outside = self.groups.sum(axis=1) - inside
        return bool(leads and inside[0] > 1 and _evidence(inside, outside) > cost)


def _evidence(one: Array, other: Array) -> float:
    """Return the log likelihood ratio that two tallies differ in their precision."""
    return (
        _information(*one[:2])
        + _information(*other[:2])
        - _information(*(one + other)[:2])
    )


def _information(p: float, n: float) -> float:
    return sum(x * math.log(x / (p + n)) for x in (p, n) if x > 0 and p + n > 0)


def _as_condition(sample: Sample, test: Test) -> Condition:
    position, levels = test.column, sample.table.columns[test.column].levels
    match test.op:
        case Op.EQUAL | Op.MISSING:
            return sample.equals(position, test.code)
        case Op.UNEQUAL:
            return sample.condition(position, "!=", levels[test.code - 1])
        case Op.KNOWN:
            return sample.condition(position, "is known")
        case Op.AT_MOST | Op.ABOVE:
            threshold = shortest_between(levels[test.code - 1 : test.code + 1])
            return sample.condition(
                position, "<=" if test.op == Op.AT_MOST else ">", threshold
            )
