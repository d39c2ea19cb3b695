"""Count what rules match, and make a model of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..._table import Column, Labels, Source, Table, TableEncoder, as_label, read_groups
from ..._typing import Array
from ..model import (
    Background,
    Combiner,
    FirstMatch,
    Matcher,
    Model,
    Points,
    Rule,
    RuleSet,
    Vote,
    columns_passed,
    required_sign,
    values_by_column,
)
from ._points import fit_points, totals_of
from ._training import Draft, Training

# A rule's shares of the classes are smoothed with two typical rows, as is usual, before
# any discount for optimism. The rows that no rule covers may be none, so they get more.
SMOOTHING_ROWS = 2
UNCOVERED_ROWS = 3
# Where no rule fires, the classes of the uncovered training rows have this part in the
# vote, plus twice their share of the table, up to the most. These were tuned on the
# rule benchmark's log loss.
MIN_UNCOVERED_VOTE = 0.2
MAX_UNCOVERED_VOTE = 0.9


@dataclass(frozen=True)
class LabelledRows:
    """Rows with known classes, on which rules are measured.

    With `in_order`, a row counts only for the first rule that it meets.
    """

    encoder: TableEncoder
    columns: Mapping[int, Column]
    classes: Array
    labels: Array
    row_counts: Array
    class_weights: Array
    in_order: bool = False
    row_worth: float = 1.0  # the evidence of a row, as in `Training`
    ranks: Array | None = None  # of the classes, if they have an order
    directions: tuple[int, ...] | None = None  # by column, for a monotone model

    @classmethod
    def of(cls, training: Training, in_order: bool = False) -> "LabelledRows":
        """Return the training rows."""
        table, directions = training.table, training.directions
        assert table.labels is not None
        return cls(
            encoder=table.encoder,
            columns=dict(enumerate(table.columns)),
            classes=table.labels.classes,
            labels=training.labels,
            row_counts=training.row_counts,
            class_weights=training.class_weights,
            in_order=in_order,
            row_worth=training.row_worth,
            ranks=table.labels.ranks,
            directions=None if directions is None else tuple(directions.tolist()),
        )

    @cached_property
    def weights(self) -> Array:
        """Each row's weight times that of its class, in independent rows."""
        return self.row_worth * self.row_counts * self.class_weights[self.labels]

    @cached_property
    def class_counts(self) -> Array:
        """The number of rows in each class."""
        return np.bincount(self.labels, self.row_counts, len(self.class_weights))

    @cached_property
    def prior(self) -> Array:
        """Each class's share of the weight, or zeros in a fold that has none."""
        weighted = self.class_counts * self.class_weights
        return weighted / (weighted.sum() or 1)

    def as_table(self, source: Source, groups: Any) -> Table:
        """Return the rows that have any weight, with all the columns of their source.

        The columns that no rule uses only serve to tell rows apart, and are not typed.
        """
        columns = []
        for j, name in enumerate(source.names):
            if j in self.columns:
                columns.append(self.columns[j])
            else:
                cells = source.cells(j)
                columns.append(Column(name, "categorical", cells.levels, cells.codes))
        table = Table(
            encoder=self.encoder,
            columns=columns,
            labels=Labels(self.classes, self.labels.astype(np.uint32)),
            weights=self.row_counts,
            groups=None if groups is None else read_groups(groups, source.n_rows),
        )
        return table.take(np.flatnonzero(self.row_counts))

    def matcher(self, drafts: Sequence[Draft]) -> Matcher:
        """Return a matcher of some rules on these rows."""
        rules = [draft.conditions for draft in drafts]
        return Matcher(rules, self.columns, len(self.labels), 1)

    def fired(self, drafts: Sequence[Draft]) -> Array:
        """Return a mask of where each rule fires, of shape (n_rules, n_rows)."""
        return self.matcher(drafts).fired()

    def required_sign(self, draft: Draft) -> int:
        """Return whether a rule must favour higher classes (1), lower ones, or any."""
        if self.directions is None:
            return 0
        return required_sign(draft.conditions, self.directions, self.encoder.types)

    def points(
        self, drafts: Sequence[Draft], shrinkage: float = 1
    ) -> tuple[Array, Array]:
        """Return the points of some rules, and each class's starting points."""
        fired = self.fired(drafts)
        labels = np.array([draft.label for draft in drafts], np.intp)
        fit = partial(
            fit_points, y=self.labels, weights=self.weights, n_classes=len(self.classes)
        )
        # Points for the first of two classes are points against the second.
        signs = np.array([self.required_sign(x) for x in drafts]) * (2 * labels - 1)
        points, start = fit(fired, labels, signs=signs)
        if shrinkage < 1:
            points, start = shrinkage * points, shrinkage * start
            offsets = totals_of(fired, labels, points, start)
            start = start + fit(fired[:0], labels[:0], offsets=offsets)[1]
        return points, start

    def counts(self, drafts: Sequence[Draft]) -> Array:
        """Return the rows of each class that each rule matches, as prediction will."""
        counts = np.zeros((len(drafts), len(self.class_weights)))
        for rules, some in self.matcher(drafts).matches(first_only=self.in_order):
            np.add.at(counts, (rules, self.labels[some]), self.row_counts[some])
        return counts

    def probabilities(
        self, drafts: Sequence[Draft], counts: Array, optimism: Any
    ) -> Array:
        """Estimate the classes of the new rows that each rule will match.

        A rule was chosen for doing well, so it is drawn towards the prior. The luck
        that a search finds grows as the root of its rows and of its choices.
        """
        counts = counts * self.class_weights * self.row_worth
        sizes = counts.sum(axis=1, keepdims=True)
        n_choices = np.array(list(map(_n_choices, drafts))).reshape(-1, 1)
        added = SMOOTHING_ROWS + optimism * np.sqrt(sizes * n_choices)
        return (counts + added * self.prior) / (sizes + added)

    def rules(
        self, drafts: Sequence[Draft], counts: Array, probabilities: Array
    ) -> list[Rule]:
        """Return the rules, with their statistics."""
        return [self._rule(*x) for x in zip(drafts, counts, probabilities, strict=True)]

    def _rule(self, draft: Draft, counts: Array, probabilities: Array) -> Rule:
        right = self._right_classes(draft)
        support = float(counts[right].sum())
        class_size = float(self.class_counts[right].sum()) or math.nan
        confidence = support / (float(counts.sum()) or math.nan)
        odds_ratio = _odds(probabilities[right].sum()) / _odds(self.prior[right].sum())
        expected = probabilities
        if self.class_weights.all() and (self.class_weights != 1).any():
            unweighted = probabilities / self.class_weights[: len(probabilities)]
            expected = unweighted / unweighted.sum()
        return Rule(
            draft.conditions,
            as_label(self.classes[draft.label]),
            support=int(support) if support.is_integer() else support,
            confidence=confidence,
            coverage=support / class_size,
            lift=confidence * float(self.class_counts.sum()) / class_size,
            weight=max(odds_ratio, 1 / odds_ratio),
            probabilities=tuple(probabilities.tolist()),
            expected=min(float(expected[right].sum()), 1.0),
            bound=draft.bound,
        )

    def _right_classes(self, draft: Draft) -> Array:
        """Return the places of the classes for which a rule is right."""
        if draft.bound == "==":
            return np.array([draft.label])
        assert self.ranks is not None
        sign = 1 if draft.bound == ">=" else -1
        return np.flatnonzero(sign * self.ranks >= sign * self.ranks[draft.label])

    def measured(self, drafts: Sequence[Draft], optimism: float) -> list[Rule]:
        """Return the rules, with their statistics and discounted probabilities."""
        counts = self.counts(drafts)
        return self.rules(drafts, counts, self.probabilities(drafts, counts, optimism))

    def model(
        self,
        drafts: Sequence[Draft],
        rules: Sequence[Rule],
        combiner: Combiner | None = None,
        **settings: Any,
    ) -> Model:
        """Return the model of these rules. By default they vote, or go in order."""
        if combiner is None:
            combiner = FirstMatch() if self.in_order else self._vote(drafts)
        return Model(
            encoder=self._encoder(drafts),
            classes=self.classes,
            prior=self.prior,
            rules=RuleSet(rules),
            combiner=combiner,
            directions=self.directions,
            **settings,
        )

    def scorecard(
        self, drafts: Sequence[Draft], optimism: float, shrinkage: float
    ) -> Model:
        """Return the model in which these rules have points."""
        labels = np.array([draft.label for draft in drafts], np.intp)
        points, start = self.points(drafts, shrinkage)
        if len(self.classes) == 2:  # points against one class are points for the other
            labels = np.where(points < 0, 1 - labels, labels)
            points = np.abs(points)
            start = start - start[0]
        drafts = [Draft(x.conditions, int(labels[i])) for i, x in enumerate(drafts)]
        pairs = zip(
            self.measured(drafts, optimism),
            Points.rounded(points).tolist(),
            strict=True,
        )
        return self.model(
            drafts,
            rules=[replace(rule, points=x, weight=abs(x)) for rule, x in pairs],
            combiner=Points(Points.rounded(start), shrinkage),
            backgrounds=tuple(map(self._background, drafts)),
            obeys_rules=False,
            optimism=optimism,
        )

    def _background(self, draft: Draft) -> Background:
        passed = columns_passed(draft.conditions, self.columns, len(self.labels))
        return Background.of(passed, self.row_counts)

    def _encoder(self, drafts: Sequence[Draft]) -> TableEncoder:
        values = values_by_column(c for draft in drafts for c in draft.conditions)
        return self.encoder.with_known_values(self.columns, values)

    def _vote(self, drafts: Sequence[Draft]) -> Vote:
        """Count the classes of the rows that the rules do not cover.

        Their part in a vote grows with their number: rules that leave half of the
        table uncovered say little about a row that only comes close to them.
        """
        matcher = self.matcher(drafts)
        meets_no_condition = []
        meets_no_rule = []
        for met in matcher.chunks():
            meets_no_condition.append(~met.any(axis=0))
            meets_no_rule.append((met != matcher.lengths[:, None]).all(axis=0))
        is_uncovered = np.concatenate(meets_no_rule)
        share = float(np.average(is_uncovered, weights=self.weights))
        return Vote(
            untouched=self._class_shares(np.concatenate(meets_no_condition)),
            uncovered=self._class_shares(is_uncovered),
            uncovered_share=min(MIN_UNCOVERED_VOTE + 2 * share, MAX_UNCOVERED_VOTE),
        )

    def _class_shares(self, mask: Array) -> Array:
        sizes = np.bincount(self.labels, self.weights * mask, len(self.prior))
        sizes = sizes + UNCOVERED_ROWS * self.prior
        return sizes / sizes.sum()


def _n_choices(draft: Draft) -> int:
    """Count a rule's thresholds and values. An ELSE counts as one."""
    return max(sum(len(x.values) or 1 for x in draft.conditions), 1)


def _odds(probability: float) -> float:
    bounded = min(max(float(probability), 1e-6), 1 - 1e-6)
    return bounded / (1 - bounded)
