"""The training rows of a rule learner, and the statistics of rules on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ..._table import Labels, Table, as_label, plain
from ..._typing import Array
from ..model import Condition, Fallback, Matcher, Model, Operator, Rule, RuleSet

# Conditions, and the code of the class that they are for.
Draft: TypeAlias = tuple[tuple[Condition, ...], int]

# A rule's probabilities are smoothed as if it also matched this many typical rows.
SMOOTHING_ROWS = 3


@dataclass(frozen=True)
class Sample:
    """A table with weights. Rules may use only `columns`."""

    table: Table
    labels: Labels
    columns: Array
    gap_is_value: Array
    row_weights: Array
    class_weights: Array

    @cached_property
    def class_sizes(self) -> Array:
        """The sum of the row weights in each class."""
        return np.bincount(
            self.labels.codes, self.row_weights, len(self.labels.classes)
        )

    @cached_property
    def weights(self) -> Array:
        """Each row's weight times that of its class."""
        return self.row_weights * self.class_weights[self.labels.codes]

    @cached_property
    def prior(self) -> Array:
        """Each class's share of the weight."""
        weighted = self.class_sizes * self.class_weights
        return weighted / weighted.sum()

    @cached_property
    def _names(self) -> list[Any]:
        return self.table.names.display()

    def condition(
        self, position: int, operator: Operator, value: Any = None
    ) -> Condition:
        """Return a condition under its column's name."""
        utc = self.table.columns[position].utc
        return Condition(self._names[position], int(position), operator, value, utc)

    def equals(self, position: int, code: int) -> Condition:
        """Return the condition that a column has the value with this code."""
        if code == 0:
            return self.condition(position, "is missing")
        return self.condition(
            position, "==", plain(self.table.columns[position].levels[code - 1])
        )

    def matcher(self, rules: Sequence[Sequence[Condition]]) -> Matcher:
        """Return a matcher of `rules` on the training rows."""
        return Matcher(rules, dict(enumerate(self.table.columns)), self.table.n_rows)

    def meets(self, rule: Rule) -> Array:
        """Mask the rows that meet a rule."""
        mask = np.zeros(self.table.n_rows, bool)
        for _, rows in self.matcher([rule.conditions]).matches():
            mask[rows] = True
        return mask

    def model(self, rules: Sequence[Rule]) -> Model:
        """Return the model of some rules that were measured on these rows."""
        values: dict[int, list[Any]] = {}
        for rule in rules:
            for condition in rule.conditions:
                values.setdefault(condition.position, []).append(condition.value)
        encoder = self.table.encoder.knowing(self.table.columns, values)
        return Model(
            encoder, self.labels.classes, RuleSet(rules), self._fallback(rules)
        )

    def _fallback(self, rules: Sequence[Rule]) -> Fallback:
        """Count the classes of the rows that the rules do not cover.

        Their part in a vote grows with their number: rules that leave half of the
        table uncovered say little about a row that only comes close to them.
        """
        matcher = self.matcher([rule.conditions for rule in rules])
        masks = [
            [(met != matcher.lengths[:, None]).all(axis=0), ~met.any(axis=0)]
            for met in matcher.chunks()
        ]
        uncovered, untouched = (
            np.bincount(self.labels.codes, self.weights * mask, len(self.prior))
            for mask in np.concatenate(masks, axis=1)
        )
        share = min(0.2 + 2 * float(uncovered.sum() / self.weights.sum()), 0.9)
        return Fallback(
            self.prior, self._smooth(untouched), self._smooth(uncovered), share
        )

    def _smooth(self, counts: Array) -> Array:
        return (counts + SMOOTHING_ROWS * self.prior) / (counts.sum() + SMOOTHING_ROWS)

    def measure(self, drafts: Sequence[Draft]) -> list[Rule]:
        """Count what each draft matches, in the way that prediction will."""
        counts = np.zeros((len(drafts), len(self.labels.classes)))
        for rules, rows in self.matcher([draft[0] for draft in drafts]).matches():
            np.add.at(counts, (rules, self.labels.codes[rows]), self.row_weights[rows])
        return [
            self._rule(*draft, row) for draft, row in zip(drafts, counts, strict=True)
        ]

    def _rule(
        self, conditions: tuple[Condition, ...], label: int, counts: Array
    ) -> Rule:
        support, weighted = float(counts[label]), counts * self.class_weights
        confidence = support / float(counts.sum())
        smoothed = self._smooth(weighted)
        against = weighted.sum() - weighted[label]
        return Rule(
            conditions,
            as_label(self.labels.classes[label]),
            support=int(support) if support.is_integer() else support,
            confidence=confidence,
            coverage=support / float(self.class_sizes[label]),
            lift=confidence * float(self.class_sizes.sum() / self.class_sizes[label]),
            weight=math.sqrt((weighted[label] + 1) / (against + 1)),
            probabilities=tuple(smoothed.tolist()),
        )
