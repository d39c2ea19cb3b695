"""One rule for one class: grown until it is pure, and cut back against noise."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..._typing import Array
from ._grower import Grower, Test
from ._grower_kernels import Criterion
from ._row_sets import as_set, intersect_the_others, rows_of, size_of, sums_over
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


class _Sample(NamedTuple):
    """One in `stride` of some rows, with weights that make up for the others."""

    rows: Array
    weights: Array
    stride: int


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
        self._negatives = as_set(self._tallies[:, Kind.WEIGHTED_OTHERS] > 0)
        self._samples: dict[int, Array] = {}  # one row in so many, as a set
        self.total = self._tallies.sum(axis=0)
        weight = self.total[Kind.MEMBERS] * self.class_weight
        self._prior = weight / ((weight + self.total[Kind.WEIGHTED_OTHERS]) or 1)
        # The luck that a search finds grows as the root of its rows.
        self._prior_rows = limits.pruning * math.sqrt(self.total[Kind.MEMBERS] / 2)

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

    def grow(self, is_positive: Array) -> list[Test]:
        """Add the best test until no row of another class is left, or none can go."""
        grower, limits = self.grower, self.limits
        positives, negatives = as_set(is_positive), self._negatives
        lightest = grower.training.weights.take(rows_of(positives)).min()
        least = limits.min_support * grower.training.row_worth * self.class_weight
        min_members = max(least, lightest)
        tests: list[Test] = []
        while negatives.any() and len(tests) != limits.max_conditions:
            members, others = self._sampled(positives), self._sampled(negatives)
            values = np.zeros((len(members.rows) + len(others.rows), 2))
            values[: len(members.rows), 0] = members.weights
            values[len(members.rows) :, 1] = others.weights
            # A sample makes a set of values look luckier than the whole table would.
            stride = max(members.stride, others.stride)
            criterion = Criterion.foil(
                limits.prices.per_nat_of_set * stride, min_members
            )
            found = grower.best(np.append(members.rows, others.rows), values, criterion)
            if not found:
                break
            tests += found
            passing = grower.set_passing(found[0])
            positives, negatives = positives & passing, negatives & passing
        return tests

    def _sampled(self, row_set: Array) -> _Sample:
        """Return about `GROWING_ROWS` of a set, whatever the order of the table."""
        training, size = self.grower.training, size_of(row_set)
        stride = math.ceil(size / GROWING_ROWS) if self.limits.pruning else 1
        if stride > 1:
            if stride not in self._samples:
                places = training.shuffled_places
                self._samples[stride] = as_set(places < len(places) / stride)
            row_set = row_set & self._samples[stride]
        rows = rows_of(row_set)
        return _Sample(rows, training.weights.take(rows) * size / len(rows), stride)

    def precision(self, tally: Array) -> float:
        """Estimate a rule's precision on new rows; -1 if its confidence is too low.

        This is the m-estimate: the rule is taken to match m typical rows as well.
        """
        n_matched = tally[Kind.MEMBERS] + tally[Kind.OTHERS]
        if tally[Kind.MEMBERS] < self.limits.min_confidence * n_matched:
            return -1.0
        right = tally[Kind.UNCOVERED] * self.class_weight
        matched = right + tally[Kind.WEIGHTED_OTHERS] + self._prior_rows
        return float((right + self._prior_rows * self._prior) / (matched or 1))

    def prune(self, tests: list[Test]) -> tuple[list[Test], Array]:
        """Keep the best prefix, less its weak tests; return it with its rows."""
        grower = self.grower
        tests = self._without_weak_tests(self._best_prefix(tests))
        tests = grower.tidied(grower.sharpened(tests, self.is_member, self.among))
        return tests, rows_of(grower.set_meeting(tests))

    def price(self, tests: list[Test]) -> float:
        """Return the evidence, in nats, that some tests must bring."""
        return sum(self.grower.price(test, self.limits.prices) for test in tests)

    def _best_prefix(self, tests: list[Test]) -> list[Test]:
        prefixes = np.bitwise_and.accumulate(list(map(self.grower.set_passing, tests)))
        precisions = list(map(self.precision, sums_over(prefixes, self._tallies)))
        return tests[: int(np.argmax(precisions)) + 1]

    def _without_weak_tests(self, tests: list[Test]) -> list[Test]:
        """Drop the weakest test for as long as one does not pay."""
        tests = list(tests)
        while len(tests) > 1:
            passing = np.array(list(map(self.grower.set_passing, tests)))
            near_misses = intersect_the_others(passing) & ~passing
            row_sets = np.vstack([self.grower.set_meeting(tests), near_misses])
            inside, *shut_out = sums_over(row_sets, self._tallies)
            merits = [
                self._merit(test, inside, tally)
                for test, tally in zip(tests, shut_out, strict=True)
            ]
            weakest = int(np.argmin(merits))
            if merits[weakest] >= 0:
                break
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
