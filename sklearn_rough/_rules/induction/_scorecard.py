"""A scorecard: add the rule that best explains the residuals, refit, and revise."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._typing import Array
from ._grower import SET_PRICE, Grower, Test, opposite
from ._growth import Criterion
from ._points import class_probabilities, fit_points, ridge_for
from ._sample import Draft, Limits, Sample

# The nats that a rule must gain for its first condition, and for each further one. Many
# plain rules add up to more than a few long ones, and ridge keeps them from doing harm.
FIRST_PRICE, CONDITION_PRICE = 0.6, 4.0
AUTO_CONDITIONS = 24  # what a person will add up by hand, for two classes
N_STARTS = 5  # columns to grow rules from; more seldom find a better one
N_CLASSES_TRIED = 3  # at each step: those that are explained worst
MAX_ROWS = 10_000  # enough to choose two dozen conditions; points come from all rows
CUTS = 32  # finer cuts only add luck
LEAST_NOVELTY = 0.1  # a rule nearer than this to others would only loosen their ridge


class _Rule(NamedTuple):
    tests: tuple[Test, ...]
    label: int
    fired: Array  # (n_rows,) bool


def learn_scorecard(sample: Sample, limits: Limits) -> list[Draft]:
    """Return the rules, without their points."""
    sample = _thinned(sample)
    card = _Card(Grower(sample, max_cuts=CUTS), limits.on(sample))
    card.fill()
    card.revise()
    card.fill()
    grower = card.grower
    return [
        Draft(
            grower.conditions(grower.sharpened(list(tests), sample.labels == label)),
            label,
        )
        for tests, label, _ in card.rules
    ]


def _thinned(sample: Sample) -> Sample:
    """Keep some of a large table's rows: of a rare class more, with less weight."""
    if sample.table.n_rows <= MAX_ROWS:
        return sample
    sample, lots = sample.in_lots()
    sizes = np.maximum(np.bincount(sample.labels), 1)
    usual = min(MAX_ROWS / len(lots), 1)
    shares = np.clip(MAX_ROWS / (4 * len(sizes) * sizes), usual, 1)[sample.labels]
    rows = np.flatnonzero(lots < shares)
    weights = (sample.row_weights / shares)[rows] * shares.max()
    return replace(sample, table=replace(sample.table.take(rows), weights=weights))


class _Card:
    """The rules so far, and what they leave unexplained."""

    def __init__(self, grower: Grower, limits: Limits) -> None:
        self.grower, self.sample, self.limits = grower, grower.sample, limits
        self.n_classes = len(self.sample.prior)
        n_present = int(np.count_nonzero(self.sample.prior))
        self.budget = AUTO_CONDITIONS * math.sqrt(max(n_present - 1, 1))
        self.rules: list[_Rule] = []
        self._refit([], None)

    def _refit(self, rules: list[_Rule], guess: Array | None) -> None:
        sample, self.rules = self.sample, rules
        self.fired = np.array([x.fired for x in rules], bool).reshape(
            -1, len(sample.labels)
        )
        self.labels = np.array([x.label for x in rules], np.intp)
        fitted = fit_points(
            self.fired,
            self.labels,
            sample.labels,
            sample.weights,
            self.n_classes,
            guess,
        )
        p = class_probabilities(self.fired, self.labels, *fitted)
        self.values = np.concatenate(fitted)
        self.residuals = (
            (np.arange(self.n_classes)[:, None] == sample.labels) - p
        ) * sample.weights
        self.curvatures = p * (1 - p) * sample.weights

    def fill(self) -> None:
        """Add rules for as long as one pays its price, and there is room."""
        while (
            len(self.rules) != self.limits.max_rules
            and (rule := self._best()) is not None
        ):
            self._insert(len(self.rules), rule)

    def revise(self) -> None:
        """Take out each rule in turn, and put the best in its place, if any pays."""
        for old in self.rules[:]:
            place = [rule is old for rule in self.rules].index(True)
            others = self.rules[:place] + self.rules[place + 1 :]
            self._refit(others, np.delete(self.values, place))
            if (rule := self._best(old)) is not None:
                self._insert(place, rule)

    def _insert(self, place: int, rule: _Rule) -> None:
        rules = [*self.rules[:place], rule, *self.rules[place:]]
        self._refit(rules, np.insert(self.values, place, 0))

    def _best(self, old: _Rule | None = None) -> _Rule | None:
        """Return the rule that gains most for its price, if it gains more than that."""
        longest = self.limits.max_conditions or 3
        if self.limits.max_rules is None:
            room = self.budget - sum(len(rule.tests) for rule in self.rules)
            longest = min(longest, int(room))
        unexplained = (self.residuals**2 / self.sample.weights.clip(1e-300)).sum(axis=1)
        labels = np.argsort(-unexplained.round(6), kind="stable")[
            :N_CLASSES_TRIED
        ].tolist()
        labels = [1] if self.n_classes == 2 else [old.label] if old else labels
        best, most = None, 1e-9
        for label in labels if longest > 0 else []:
            candidates = dict.fromkeys(self._candidates(label, longest, old))
            rules = [
                _Rule(x, label, self.grower.meets(x))
                for x in candidates
                if len(x) <= longest
            ]
            for rule, gain in zip(rules, self._gains(rules, label), strict=True):
                if (surplus := gain - self._price(rule.tests)) > most * (1 + 1e-6):
                    best, most = rule, surplus
        return best

    def _price(self, tests: tuple[Test, ...]) -> float:
        of_sets = sum(map(self.grower.set_cost, tests))
        return self.limits.pruning * (
            FIRST_PRICE + CONDITION_PRICE * (len(tests) - 1) + of_sets
        )

    def _candidates(
        self, label: int, longest: int, old: _Rule | None
    ) -> Iterator[tuple[Test, ...]]:
        """Grow rules from the best single conditions and parts of the old rule."""
        grower, h = self.grower, self.curvatures[label]
        values = np.column_stack([self.residuals[label], h])
        price = SET_PRICE * self.limits.pruning
        criterion = Criterion(
            False, 1e-9, price, max(h.sum(), 1e-9), ridge_for(self.n_classes)
        )
        firsts = grower.best(np.arange(len(h)), values, criterion, 2 * N_STARTS)
        yield from ((test,) for test in firsts)
        starts: list[tuple[Test, ...]] = [
            (x,) for test in firsts[:N_STARTS] for x in (test, opposite(test))
        ]
        if old is not None:
            yield old.tests
            starts = starts[:2] + [
                old.tests[:k] + old.tests[k + 1 :] for k in range(len(old.tests))
            ]
            starts.append(old.tests)
        for tests in filter(None, starts):
            yield tests
            for _ in range(longest - len(tests)):
                rows = np.flatnonzero(grower.meets(tests))
                if not (found := grower.best(rows, values[rows], criterion)):
                    break
                tests = tuple(grower.tidied([*tests, *found]))
                yield tests

    def _gains(self, rules: list[_Rule], label: int) -> Array:
        """Return each one's gain from a Newton step, beside the class's others."""
        h, ridge = self.curvatures[label], ridge_for(self.n_classes)
        new = np.array([x.fired for x in rules], float).reshape(-1, len(h))
        held = np.vstack([self.fired[self.labels == label], np.ones(len(h))])
        weighted, penalties = held * h, np.append(np.full(len(held) - 1, ridge), 1e-4)
        cross = weighted @ new.T

        def beyond(penalties: Array) -> Array:
            fitted = np.linalg.solve(weighted @ held.T + np.diag(penalties), cross)
            return np.maximum(new @ h - (cross * fitted).sum(axis=0), 0)

        gains = (new @ self.residuals[label]) ** 2 / (2 * (beyond(penalties) + ridge))
        novelty = beyond(np.full(len(held), 1e-6))
        alone = new @ h * (1 - new @ h / max(h.sum(), 1e-9))
        return np.where(novelty > LEAST_NOVELTY * alone + 1e-4, gains, 0)
