"""A scorecard: add the rule that best explains the residuals, refit, and revise."""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._threads import Threads
from ..._typing import Array
from ._grower import Grower, Test, opposite
from ._grower_kernels import Criterion
from ._points import START_RIDGE, fit_points, ridge_for
from ._training import Draft, Limits, Training

AUTO_CONDITIONS = 24  # what a person will add up by hand, for two classes
CONDITIONS_PER_CLASS = 4  # but among dozens of classes, each needs a rule or two
# These bound the work. On the rule benchmark, more of any seldom found a better rule.
N_STARTS = 5  # the columns that rules are grown from
MAX_ROWS = 10_000  # to choose the conditions on; the points come from all rows
ROUGH_FIT_NATS = 0.002  # left to gain while rules are sought: far below any price
N_BINS = 32  # of a number; finer ones only add luck
# A rule must keep this share of its variance beside the others. One that is nearer to
# them would gain only by loosening their ridge.
MIN_NOVELTY = 0.1


class _Rule(NamedTuple):
    tests: tuple[Test, ...]
    label: int
    fired: Array  # (n_rows,) bool


class _Residuals(NamedTuple):
    """What the rules leave unexplained of one class."""

    fired: Array  # (n_rules, n_rows) bool: the class's own rules
    residuals: Array  # (n_rows,), times the weights
    curvatures: Array  # the same


def learn_scorecard(training: Training, limits: Limits, _: Threads) -> list[Draft]:
    """Return the rules, without their points."""
    limits = limits.on(training)
    training = _sampled(training)
    grower = Grower(training, n_bins=N_BINS)
    card = _Card(grower, limits)
    card.fill()
    card.revise()
    card.fill()
    rules: list[_Rule] = []
    for rule in card.rules:
        tests = grower.sharpened(rule.tests, training.labels == rule.label)
        sharp = _Rule(tuple(tests), rule.label, grower.meets(tests))
        # Two thresholds may have moved to the same place.
        if not any(_repeats(grower, sharp, other) for other in rules):
            rules.append(sharp)
    return [Draft(grower.conditions(rule.tests), rule.label) for rule in rules]


def _repeats(grower: Grower, rule: _Rule, other: _Rule) -> bool:
    """Tell whether a rule is the same as another one of its class, or its negation."""
    if rule.label != other.label:
        return False
    n_differing = np.count_nonzero(rule.fired != other.fired)
    is_mirror = grower.are_opposite(rule.tests, other.tests)
    return is_mirror or n_differing in (0, len(rule.fired))


def _sampled(training: Training) -> Training:
    """Keep some of a large table's rows: more of a rare class, with less weight."""
    if training.table.n_rows <= MAX_ROWS:
        return training
    sample = training.table.observations.sample(MAX_ROWS)
    sampled_sizes = np.bincount(sample.classes, sample.weights)[sample.classes]
    factors = training.class_sizes[sample.classes] / sampled_sizes
    return training.restricted_to(sample.reweighted(factors / factors.min()))


class _Card:
    """The rules so far, and the odds that each class's points give each row.

    A change of rules refits only the points of their class, given the others' totals.
    """

    def __init__(self, grower: Grower, limits: Limits) -> None:
        self.grower = grower
        self.training = training = grower.training
        self.limits = limits
        self.rules: list[_Rule] = []
        self.n_classes = len(training.prior)
        present = np.flatnonzero(training.prior).tolist()
        # With two classes, points for one are points against the other.
        self.classes_with_rules = [1] if self.n_classes == 2 else present
        self.max_total_conditions = max(
            AUTO_CONDITIONS * math.sqrt(max(len(present) - 1, 1)),
            CONDITIONS_PER_CLASS * len(present),
        )
        start = np.log(training.prior + 1e-12)
        self.odds = np.exp(start)[:, None].repeat(training.table.n_rows, axis=1)
        # Each class's last fit: the points of its rules by their tests, and its start.
        self._points: dict[tuple[int, tuple[Test, ...]], float] = {}
        self._start = start

    def fill(self) -> None:
        """Add the best rule for as long as one pays its price, and there is room.

        A class's best rule changes little when another class gains one. So the classes
        wait in a queue by their last surplus, and only the first is looked at again.
        A class without a rule might never be predicted, so it goes before the others.
        """
        queue = [(False, -math.inf, label) for label in self.classes_with_rules]
        while queue and len(self.rules) != self.limits.max_rules:
            label = heapq.heappop(queue)[-1]
            rule, surplus = self._best(label)
            if rule is None:
                continue
            has_rule = bool(self._of_class(label))
            if not queue or (has_rule, -surplus, label) <= queue[0]:
                self.rules.append(rule)
                self.training.count_rule()
                if queue:  # the other classes' rules are judged beside this one
                    self._refit(label)
                has_rule = True
            heapq.heappush(queue, (has_rule, -surplus, label))

    def revise(self) -> None:
        """Take out each rule in turn, and put the best in its place, if any pays."""
        for old in self.rules[:]:
            place = [rule is old for rule in self.rules].index(True)
            del self.rules[place]
            rule, _ = self._best(old.label, old)
            if rule is not None:
                self.rules.insert(place, rule)
                if self.n_classes > 2:
                    self._refit(old.label)

    def _of_class(self, label: int) -> list[_Rule]:
        return [rule for rule in self.rules if rule.label == label]

    def _refit(self, label: int) -> _Residuals:
        """Fit the points of one class, against all the others as one."""
        rules, weights = self._of_class(label), self.training.weights
        keys = [(label, rule.tests) for rule in rules]
        fired = np.array([rule.fired for rule in rules], bool).reshape(-1, len(weights))
        is_member = self.training.labels == label
        self.odds[label] = 0
        of_others = np.maximum(self.odds.sum(axis=0), 1e-300)
        guess = [*(self._points.get(key, 0) for key in keys), 0, self._start[label]]
        points, start = fit_points(
            fired,
            np.ones(len(rules), np.intp),
            y=is_member.astype(np.intp),
            weights=weights,
            n_classes=2,
            signs=np.array([self.grower.required_sign(rule.tests) for rule in rules]),
            guess=np.array(guess, float),
            offsets=np.array([np.log(of_others), np.zeros(len(weights))]),
            ridge=ridge_for(self.n_classes),
            tolerance=ROUGH_FIT_NATS,
        )
        self._points.update(zip(keys, points, strict=True))
        self._start[label] = start[1] - start[0]
        self.odds[label] = np.exp(points @ fired + self._start[label])
        p = self.odds[label] / (self.odds[label] + of_others)
        return _Residuals(fired, (is_member - p) * weights, p * (1 - p) * weights)

    def _best(self, label: int, old: _Rule | None = None) -> tuple[_Rule | None, float]:
        """Return a class's rule that gains most over its price, and that surplus.

        The rule is None if none pays. `old` is one that has just been taken out.
        """
        best, best_surplus = None, 1e-9
        longest = self._max_conditions()
        if longest < 1:
            return best, best_surplus
        left = self._refit(label)
        singles = [x.tests for x in self._of_class(label) if len(x.tests) == 1]

        def is_mirror(tests: tuple[Test, ...]) -> bool:
            are_opposite = self.grower.are_opposite
            return len(tests) == 1 and any(are_opposite(tests, x) for x in singles)

        rules = [
            _Rule(tests, label, self.grower.meets(tests))
            for tests in dict.fromkeys(self._candidates(left, longest, old))
            if len(tests) <= longest and not is_mirror(tests)
        ]
        for rule, gain in zip(rules, self._gains(rules, left), strict=True):
            surplus = gain - self._price(rule.tests)
            if surplus > best_surplus * (1 + 1e-6):  # a tie goes to the first
                best, best_surplus = rule, surplus
        return best, best_surplus

    def _max_conditions(self) -> int:
        """Return the most conditions that the next rule may have."""
        longest = self.limits.max_conditions or int(self.max_total_conditions)
        if self.limits.max_rules is not None:
            return longest
        n_used = sum(len(rule.tests) for rule in self.rules)
        return min(longest, int(self.max_total_conditions - n_used))

    def _price(self, tests: tuple[Test, ...]) -> float:
        prices = self.limits.prices
        of_sets = sum(self.grower.set_price(test, prices) for test in tests)
        return prices.of_scorecard_rule(len(tests)) + of_sets

    def _candidates(
        self, left: _Residuals, longest: int, old: _Rule | None
    ) -> Iterator[tuple[Test, ...]]:
        """Grow rules from the best single tests, and from parts of the old rule."""
        grower, h = self.grower, left.curvatures
        values = np.column_stack([left.residuals, h])
        criterion = Criterion.newton(
            set_price=self.limits.prices.per_nat_of_set,
            curvature=max(h.sum(), 1e-9),
            ridge=ridge_for(self.n_classes),
        )
        firsts = grower.best(np.arange(len(h)), values, criterion, 2 * N_STARTS)
        yield from ((test,) for test in firsts)
        starts: list[tuple[Test, ...]] = [
            (side,) for test in firsts[:N_STARTS] for side in (test, opposite(test))
        ]
        if old is not None:
            yield old.tests
            shorter = [
                old.tests[:k] + old.tests[k + 1 :] for k in range(len(old.tests))
            ]
            starts = [*starts[:2], *filter(None, shorter), old.tests]
        for tests in starts:
            yield tests
            for _ in range(longest - len(tests)):
                rows = np.flatnonzero(grower.meets(tests))
                signed = criterion._replace(sign=grower.required_sign(tests))
                found = grower.best(rows, values[rows], signed)
                if not found:
                    break
                tests = tuple(grower.tidied([*tests, *found]))
                yield tests

    def _gains(self, rules: list[_Rule], left: _Residuals) -> Array:
        """Return each rule's gain from a Newton step, given the class's others."""
        h, ridge = left.curvatures, ridge_for(self.n_classes)
        new = np.array([rule.fired for rule in rules], float).reshape(-1, len(h))
        held = np.vstack([left.fired, np.ones(len(h))])
        weighted = held * h
        own, cross, of_held = new @ h, weighted @ new.T, weighted @ held.T

        def information_beyond_held(penalties: Array) -> Array:
            projection = np.linalg.solve(of_held + np.diag(penalties), cross)
            return np.maximum(own - (cross * projection).sum(axis=0), 0)

        penalties = np.append(np.full(len(held) - 1, ridge), START_RIDGE)
        precision = information_beyond_held(penalties) + ridge
        scores = new @ left.residuals
        signs = np.array([self.grower.required_sign(rule.tests) for rule in rules])
        gains = np.where(signs * scores < 0, 0, scores**2 / (2 * precision))
        # The two small numbers only keep the solve and the comparison above rounding.
        novel = information_beyond_held(np.full(len(held), 1e-6))
        alone = own * (1 - own / max(h.sum(), 1e-9))
        return np.where(novel > MIN_NOVELTY * alone + 1e-4, gains, 0)
