"""One rule for one class: grown until it is pure, and cut back against noise."""

import math
from dataclasses import dataclass

import numpy as np

from ..._typing import Array
from ._grower import SET_PRICE, Grower, Test
from ._growth import Criterion
from ._sample import Limits

# A condition is chosen on at most so many members, and as many other rows. The rule is
# then judged on all rows.
GROWING_ROWS = 2000


@dataclass
class Concept:
    """The rows of one class, against the rest.

    A *tally* of some rows is their weight in four groups: members that are still to be
    covered, other classes, all members, and other classes again with the class weights
    applied. Rows that `among` leaves out count in none.
    """

    grower: Grower
    limits: Limits
    label: int
    among: Array | None = None

    def __post_init__(self) -> None:
        sample, present = self.grower.sample, 1 if self.among is None else self.among
        self.is_member = sample.labels == self.label
        own = sample.row_weights * self.is_member * present
        others = ~self.is_member * present
        self.groups = np.column_stack(
            [own, sample.row_weights * others, own, sample.weights * others]
        )
        self.class_weight = sample.class_weights[self.label]
        self.total = self.groups.sum(axis=0)
        weight = self.total[0] * self.class_weight
        self.prior = weight / ((weight + self.total[3]) or 1)
        self.m = self.limits.pruning * math.sqrt(self.total[0] / 2)
        self._negatives = np.flatnonzero(self.groups[:, 3])

    def tally(self, rows: Array) -> Array:
        """Return the tally of some rows."""
        return np.ones(len(rows)) @ self.groups.take(rows, axis=0)

    def cover(self, rows: Array) -> None:
        """Note that some rows need no further rule."""
        self.total[0] -= self.groups[rows, 0].sum()
        self.groups[rows, 0] = 0

    def grow(self, positives: Array) -> list[Test]:
        """Add the best test until no row of another class is left, or none can go."""
        grower, limits, negatives = self.grower, self.limits, self._negatives
        weights = grower.sample.weights
        least = max(limits.min_support * self.class_weight, weights[positives].min())
        criterion = Criterion(True, least * (1 - 1e-9), SET_PRICE * limits.pruning)
        tests: list[Test] = []
        while len(negatives) and len(tests) != limits.max_conditions:
            sides = positives, negatives
            rows = np.concatenate([x[:: self._stride(x)] for x in sides])
            values, start = np.zeros((len(rows), 2)), 0
            for k, side in enumerate(sides):
                some = weights[side[:: self._stride(side)]]
                values[start : (start := start + len(some)), k] = (
                    some * len(side) / len(some)
                )
            # A sample makes a set of values look luckier than the whole table would.
            price = criterion.set_price * max(map(self._stride, sides))
            if not (
                found := grower.best(rows, values, criterion._replace(set_price=price))
            ):
                break
            tests += found
            positives, negatives = (x[grower.passes(found[0], x)] for x in sides)
        return tests

    def _stride(self, rows: Array) -> int:
        return -(-len(rows) // GROWING_ROWS) if self.limits.pruning else 1

    def precision(self, tally: Array) -> float:
        """Estimate the precision on new rows; -1 if the confidence is too low.

        This is the m-estimate: the rule is taken to match m typical rows as well.
        """
        if tally[2] < self.limits.min_confidence * (tally[2] + tally[1]):
            return -1.0
        p = tally[0] * self.class_weight
        return float((p + self.m * self.prior) / ((p + tally[3] + self.m) or 1))

    def prune(self, tests: list[Test]) -> tuple[list[Test], Array]:
        """Keep the best prefix, less its weak tests; return it with its rows."""
        grower = self.grower
        rows = np.flatnonzero(grower.passes(tests[0]))
        precisions = [self.precision(self.tally(rows))]
        for test in tests[1:]:
            rows = rows[grower.passes(test, rows)]
            precisions.append(self.precision(self.tally(rows)))
        tests = tests[: int(np.argmax(precisions)) + 1]

        fails = [~grower.passes(test) for test in tests]
        n_fails = np.sum(fails, axis=0, dtype=np.uint16)
        while len(tests) > 1:
            inside = self.tally(np.flatnonzero(n_fails == 0))
            near = np.flatnonzero(n_fails == 1)
            merits = [
                self._merit(test, inside, self.tally(near[failed[near]]))
                for test, failed in zip(tests, fails, strict=True)
            ]
            weakest = int(np.argmin(merits))
            if merits[weakest] >= 0:
                break
            n_fails -= fails.pop(weakest)
            del tests[weakest]
        tests = grower.tidied(grower.sharpened(tests, self.is_member, self.among))
        return tests, np.flatnonzero(grower.meets(tests))

    def cost(self, tests: list[Test]) -> float:
        """Return the evidence, in nats, that some tests must bring."""
        return self.limits.pruning * sum(map(self.grower.cost, tests))

    def _merit(self, test: Test, inside: Array, shut_out: Array) -> float:
        """Rate a test by the rows that only it shuts out; below 0 if it should go."""
        without, cost = self.precision(inside + shut_out), self.cost([test])
        if without >= self.precision(inside):
            return -cost - 1 - float(shut_out[0])
        return math.inf if without < 0 else max(evidence(inside, shut_out), 0) - cost


def evidence(one: Array, other: Array) -> float:
    """Return the log likelihood ratio that two tallies differ in their precision."""
    return (
        _information(*one[:2])
        + _information(*other[:2])
        - _information(*(one + other)[:2])
    )


def _information(p: float, n: float) -> float:
    return sum(x * math.log(x / (p + n)) for x in (p, n) if x > 0 and p + n > 0)
