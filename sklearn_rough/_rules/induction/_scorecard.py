"""A scorecard: add the rule that best explains the residuals, refit, and revise."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._typing import Array
from ._grower import Grower, Test, opposite
from ._grower_kernels import Criterion
from ._points import START_RIDGE, class_probabilities, fit_points, ridge_for
from ._training import Draft, Limits, Training

AUTO_CONDITIONS = 24  # what a person will add up by hand, for two classes
# These bound the work. On the rule benchmark, more of any seldom found a better rule.
N_STARTS = 5  # the columns that rules are grown from
N_CLASSES_TRIED = 3  # at each step: those that are explained worst
MAX_ROWS = 10_000  # to choose the conditions on; the points come from all rows
N_BINS = 32  # of a number; finer ones only add luck
# A rule must keep this share of its variance beside the others. One that is nearer to
# them would gain only by loosening their ridge.
MIN_NOVELTY = 0.1


class _Rule(NamedTuple):
    tests: tuple[Test, ...]
    label: int
    fired: Array  # (n_rows,) bool


def learn_scorecard(training: Training, limits: Limits) -> list[Draft]:
    """Return the rules, without their points."""
    training = _sampled(training)
    grower = Grower(training, n_bins=N_BINS)
    card = _Card(grower, limits.on(training))
    card.fill()
    card.revise()
    card.fill()
    drafts = []
    for rule in card.rules:
        tests = grower.sharpened(rule.tests, training.labels == rule.label)
        drafts.append(Draft(grower.conditions(tests), rule.label))
    return drafts


def _sampled(training: Training) -> Training:
    """Keep some of a large table's rows: more of a rare class, with less weight."""
    if training.table.n_rows <= MAX_ROWS:
        return training
    sample = training.table.observations.sample(MAX_ROWS)
    sampled_sizes = np.bincount(sample.classes, sample.weights)[sample.classes]
    factors = training.class_sizes[sample.classes] / sampled_sizes
    return training.restricted_to(sample.reweighted(factors / factors.min()))


class _Card:
    """The rules so far, and what they leave unexplained."""

    def __init__(self, grower: Grower, limits: Limits) -> None:
        self.grower = grower
        self.training = grower.training
        self.limits = limits
        self.n_classes = len(self.training.prior)
        n_present = int(np.count_nonzero(self.training.prior))
        self.max_total_conditions = AUTO_CONDITIONS * math.sqrt(max(n_present - 1, 1))
        self._refit([], guess=None)

    def fill(self) -> None:
        """Add rules for as long as one pays its price, and there is room."""
        while len(self.rules) != self.limits.max_rules:
            rule = self._best()
            if rule is None:
                return
            self._insert(len(self.rules), rule)

    def revise(self) -> None:
        """Take out each rule in turn, and put the best in its place, if any pays."""
        for old in self.rules[:]:
            place = [rule is old for rule in self.rules].index(True)
            others = self.rules[:place] + self.rules[place + 1 :]
            self._refit(others, np.delete(self.values, place))
            rule = self._best(old)
            if rule is not None:
                self._insert(place, rule)

    def _insert(self, place: int, rule: _Rule) -> None:
        rules = [*self.rules[:place], rule, *self.rules[place:]]
        self._refit(rules, np.insert(self.values, place, 0))

    def _refit(self, rules: list[_Rule], guess: Array | None) -> None:
        """Fit the points of these rules, and each row's residuals and curvatures."""
        y, weights = self.training.labels, self.training.weights
        self.rules = rules
        self.fired = np.array([rule.fired for rule in rules], bool).reshape(-1, len(y))
        self.labels = np.array([rule.label for rule in rules], np.intp)
        points, start = fit_points(
            self.fired,
            self.labels,
            y=y,
            weights=weights,
            n_classes=self.n_classes,
            guess=guess,
        )
        self.values = np.append(points, start)
        p = class_probabilities(self.fired, self.labels, points, start)
        is_member = np.arange(self.n_classes)[:, None] == y
        self.residuals = (is_member - p) * weights
        self.curvatures = p * (1 - p) * weights

    def _best(self, old: _Rule | None = None) -> _Rule | None:
        """Return the rule that gains most over its price, if any gains more than that.

        `old` is the rule that has just been taken out, if any.
        """
        longest = self._max_conditions()
        if longest < 1:
            return None
        best, best_surplus = None, 1e-9
        for label in self._classes_to_try(old):
            rules = [
                _Rule(tests, label, self.grower.meets(tests))
                for tests in dict.fromkeys(self._candidates(label, longest, old))
                if len(tests) <= longest
            ]
            for rule, gain in zip(rules, self._gains(rules, label), strict=True):
                surplus = gain - self._price(rule.tests)
                if surplus > best_surplus * (1 + 1e-6):  # a tie goes to the first
                    best, best_surplus = rule, surplus
        return best

    def _max_conditions(self) -> int:
        """Return the most conditions that the next rule may have."""
        longest = self.limits.max_conditions or int(self.max_total_conditions)
        if self.limits.max_rules is not None:
            return longest
        n_used = sum(len(rule.tests) for rule in self.rules)
        return min(longest, int(self.max_total_conditions - n_used))

    def _classes_to_try(self, old: _Rule | None) -> list[int]:
        if self.n_classes == 2:  # points for one class are points against the other
            return [1]
        if old is not None:
            return [old.label]
        squares = self.residuals**2 / self.training.weights.clip(1e-300)
        worst_first = np.argsort(-squares.sum(axis=1).round(6), kind="stable")
        return worst_first[:N_CLASSES_TRIED].tolist()

    def _price(self, tests: tuple[Test, ...]) -> float:
        prices = self.limits.prices
        of_sets = sum(self.grower.set_price(test, prices) for test in tests)
        return prices.of_scorecard_rule(len(tests)) + of_sets

    def _candidates(
        self, label: int, longest: int, old: _Rule | None
    ) -> Iterator[tuple[Test, ...]]:
        """Grow rules from the best single tests, and from parts of the old rule."""
        grower, h = self.grower, self.curvatures[label]
        values = np.column_stack([self.residuals[label], h])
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
                found = grower.best(rows, values[rows], criterion)
                if not found:
                    break
                tests = tuple(grower.tidied([*tests, *found]))
                yield tests

    def _gains(self, rules: list[_Rule], label: int) -> Array:
        """Return each rule's gain from a Newton step, given the class's others."""
        h, ridge = self.curvatures[label], ridge_for(self.n_classes)
        new = np.array([rule.fired for rule in rules], float).reshape(-1, len(h))
        held = np.vstack([self.fired[self.labels == label], np.ones(len(h))])
        weighted = held * h
        own, cross, of_held = new @ h, weighted @ new.T, weighted @ held.T

        def information_beyond_held(penalties: Array) -> Array:
            projection = np.linalg.solve(of_held + np.diag(penalties), cross)
            return np.maximum(own - (cross * projection).sum(axis=0), 0)

        penalties = np.append(np.full(len(held) - 1, ridge), START_RIDGE)
        precision = information_beyond_held(penalties) + ridge
        gains = (new @ self.residuals[label]) ** 2 / (2 * precision)
        novel = information_beyond_held(np.full(len(held), 1e-6))
        alone = own * (1 - own / max(h.sum(), 1e-9))
        return np.where(novel > MIN_NOVELTY * alone + 1e-4, gains, 0)
