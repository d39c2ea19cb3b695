"""One rule for one class: grown until it is pure, and cut back against noise."""

import math
from enum import IntEnum

import numpy as np

from ..._typing import Array
from ._grower import Grower, Test
from ._grower_kernels import Criterion
from ._training import Limits

# A test is chosen on at most this many members, and as many other rows, which place a
# threshold to within a few percentiles. The rule is then judged on all rows.
GROWING_ROWS = 2000


class Kind(IntEnum):
    """The entries of a *tally*, which is the weight of some rows by their kind."""

    UNCOVERED = 0  # members of the class that no rule covers yet
    OTHERS = 1  # rows of other classes
    MEMBERS = 2  # all members
    WEIGHTED_OTHERS = 3  # rows of other classes, with the class weights applied


class Concept:
    """The rows of one class, against the rest. Only the rows in `among` count."""

    def __init__(
        self, grower: Grower, limits: Limits, label: int, among: Array | None = None
    ) -> None:
        training = grower.training
        self.grower = grower
        self.limits = limits
        self.label = label
        self.among = among
        self.is_member = training.labels == label
        self.class_weight = training.class_weights[label]
        is_present = True if among is None else among
        members = training.row_weights * (self.is_member & is_present)
        is_other = ~self.is_member & is_present
        self._tallies = np.column_stack(
            [
                members,
                training.row_weights * is_other,
                members,
                training.weights * is_other,
            ]
        )
        self._negatives = np.flatnonzero(self._tallies[:, Kind.WEIGHTED_OTHERS])
        self.total = self._tallies.sum(axis=0)
        weight = self.total[Kind.MEMBERS] * self.class_weight
        self._prior = weight / ((weight + self.total[Kind.WEIGHTED_OTHERS]) or 1)
        # The luck that a search finds grows as the root of its rows.
        self._m = limits.pruning * math.sqrt(self.total[Kind.MEMBERS] / 2)

    @property
    def is_uncovered(self) -> Array:
        """The mask of the members that still need a rule."""
        return self._tallies[:, Kind.UNCOVERED] > 0

    def tally(self, rows: Array) -> Array:
        """Return the tally of some rows."""
        return np.ones(len(rows)) @ self._tallies.take(rows, axis=0)

    def cover(self, rows: Array) -> None:
        """Note that some rows need no further rule."""
        self.total[Kind.UNCOVERED] -= self._tallies[rows, Kind.UNCOVERED].sum()
        self._tallies[rows, Kind.UNCOVERED] = 0

    def grow(self, positives: Array) -> list[Test]:
        """Add the best test until no row of another class is left, or none can go."""
        grower, limits, negatives = self.grower, self.limits, self._negatives
        lightest = grower.training.weights[positives].min()
        least = limits.min_support * grower.training.row_worth * self.class_weight
        min_members = max(least, lightest)
        tests: list[Test] = []
        while len(negatives) and len(tests) != limits.max_conditions:
            rows, values = self._growing_rows(positives, negatives)
            # A sample makes a set of values look luckier than the whole table would.
            stride = max(self._stride(positives), self._stride(negatives))
            set_price = limits.prices.per_nat_of_set * stride
            found = grower.best(rows, values, Criterion.foil(set_price, min_members))
            if not found:
                break
            tests += found
            positives = positives[grower.passes(found[0], positives)]
            negatives = negatives[grower.passes(found[0], negatives)]
        return tests

    def _growing_rows(self, positives: Array, negatives: Array) -> tuple[Array, Array]:
        """Return some rows of each side, and their weights as members and as others."""
        weights = self.grower.training.weights
        members, others = self._sampled(positives), self._sampled(negatives)
        values = np.zeros((len(members) + len(others), 2))
        values[: len(members), 0] = weights[members] * len(positives) / len(members)
        values[len(members) :, 1] = weights[others] * len(negatives) / len(others)
        return np.append(members, others), values

    def _sampled(self, rows: Array) -> Array:
        """Return one in `_stride` of some rows, whatever the order of the table."""
        stride, ranks = self._stride(rows), self.grower.training.ranks
        return rows if stride == 1 else rows[ranks.take(rows) < len(ranks) / stride]

    def _stride(self, rows: Array) -> int:
        return math.ceil(len(rows) / GROWING_ROWS) if self.limits.pruning else 1

    def precision(self, tally: Array) -> float:
        """Estimate a rule's precision on new rows; -1 if its confidence is too low.

        This is the m-estimate: the rule is taken to match m typical rows as well.
        """
        n_matched = tally[Kind.MEMBERS] + tally[Kind.OTHERS]
        if tally[Kind.MEMBERS] < self.limits.min_confidence * n_matched:
            return -1.0
        right = tally[Kind.UNCOVERED] * self.class_weight
        matched = right + tally[Kind.WEIGHTED_OTHERS] + self._m
        return float((right + self._m * self._prior) / (matched or 1))

    def prune(self, tests: list[Test]) -> tuple[list[Test], Array]:
        """Keep the best prefix, less its weak tests; return it with its rows."""
        grower = self.grower
        tests = self._without_weak_tests(self._best_prefix(tests))
        tests = grower.tidied(grower.sharpened(tests, self.is_member, self.among))
        return tests, np.flatnonzero(grower.meets(tests))

    def price(self, tests: list[Test]) -> float:
        """Return the evidence, in nats, that some tests must bring."""
        return sum(self.grower.price(test, self.limits.prices) for test in tests)

    def _best_prefix(self, tests: list[Test]) -> list[Test]:
        rows = np.flatnonzero(self.grower.passes(tests[0]))
        precisions = [self.precision(self.tally(rows))]
        for test in tests[1:]:
            rows = rows[self.grower.passes(test, rows)]
            precisions.append(self.precision(self.tally(rows)))
        return tests[: int(np.argmax(precisions)) + 1]

    def _without_weak_tests(self, tests: list[Test]) -> list[Test]:
        """Drop the weakest test for as long as one does not pay."""
        tests = list(tests)
        fails = [~self.grower.passes(test) for test in tests]
        n_fails = np.sum(fails, axis=0, dtype=np.uint16)
        while len(tests) > 1:
            inside = self.tally(np.flatnonzero(n_fails == 0))
            near_misses = np.flatnonzero(n_fails == 1)
            merits = [
                self._merit(test, inside, self.tally(near_misses[failed[near_misses]]))
                for test, failed in zip(tests, fails, strict=True)
            ]
            weakest = int(np.argmin(merits))
            if merits[weakest] >= 0:
                break
            n_fails -= fails.pop(weakest)
            del tests[weakest]
        return tests

    def _merit(self, test: Test, inside: Array, shut_out: Array) -> float:
        """Rate a test by the rows that only it shuts out; below 0 if it should go."""
        without = self.precision(inside + shut_out)
        price = self.price([test])
        if without >= self.precision(inside):  # it does harm, so it goes before others
            return -price - 1 - float(shut_out[Kind.UNCOVERED])
        if without < 0:  # min_confidence needs it
            return math.inf
        return max(log_likelihood_ratio(inside, shut_out), 0) - price


def log_likelihood_ratio(one: Array, other: Array) -> float:
    """Return the evidence, in nats, that two tallies differ in their precision."""
    return _log_likelihood(one) + _log_likelihood(other) - _log_likelihood(one + other)


def _log_likelihood(tally: Array) -> float:
    sizes = tally[Kind.UNCOVERED], tally[Kind.OTHERS]
    total = sum(sizes)
    return sum(x * math.log(x / total) for x in sizes if x > 0 and total > 0)
