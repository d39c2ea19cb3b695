"""Count what rules match, and make a model of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._table import Column, TableEncoder, as_label
from ..._typing import Array
from ..model import FirstMatch, Matcher, Model, Points, Rule, RuleSet, Vote
from ._points import fit_points
from ._sample import Draft, Sample

# Shares of the classes are smoothed as if with this many typical rows, at the least.
SMOOTHING_ROWS = 1
UNCOVERED_ROWS = 3  # the same, for the rows that no rule covers


@dataclass(frozen=True)
class Census:
    """Rows to measure rules on. With `in_order`, a row counts for its first only."""

    encoder: TableEncoder
    columns: Mapping[int, Column]
    classes: Array
    labels: Array
    row_weights: Array
    class_weights: Array
    in_order: bool = False

    @classmethod
    def of(cls, sample: Sample, in_order: bool = False) -> "Census":
        """Return the census of the training rows."""
        table = sample.table
        assert table.labels is not None
        weights = sample.row_weights, sample.class_weights
        columns = dict(enumerate(table.columns))
        return cls(
            table.encoder,
            columns,
            table.labels.classes,
            sample.labels,
            *weights,
            in_order,
        )

    @cached_property
    def class_sizes(self) -> Array:
        """The sum of the row weights in each class."""
        return np.bincount(self.labels, self.row_weights, len(self.class_weights))

    @cached_property
    def prior(self) -> Array:
        """Each class's share of the weight."""
        weighted = self.class_sizes * self.class_weights
        return weighted / weighted.sum()

    def matcher(self, drafts: Sequence[Draft]) -> Matcher:
        """Return a matcher of some rules on these rows."""
        rules = [draft.conditions for draft in drafts]
        return Matcher(rules, self.columns, len(self.labels), 1)

    def counts(self, drafts: Sequence[Draft], rows: Array | None = None) -> Array:
        """Return the rows of each class that each rule matches, as prediction will."""
        counts = np.zeros((len(drafts), len(self.class_weights)))
        for rules, some in self.matcher(drafts).matches(rows, first_only=self.in_order):
            np.add.at(counts, (rules, self.labels[some]), self.row_weights[some])
        return counts

    def probabilities(
        self, drafts: Sequence[Draft], counts: Array, optimism: Any
    ) -> Array:
        """Estimate the classes of the new rows that each rule will match.

        A rule was chosen for doing well, so it is drawn towards the prior. The luck
        that a search finds grows as the root of its rows and of its conditions.
        """
        counts = counts * self.class_weights
        sizes = counts.sum(axis=1, keepdims=True)
        lengths = np.array([len(draft.conditions) for draft in drafts]).reshape(-1, 1)
        added = SMOOTHING_ROWS + optimism * np.sqrt(sizes * lengths)
        return (counts + added * self.prior) / (sizes + added)

    def rules(
        self, drafts: Sequence[Draft], counts: Array, probabilities: Array
    ) -> list[Rule]:
        """Return the rules, with their statistics."""
        return [self._rule(*x) for x in zip(drafts, counts, probabilities, strict=True)]

    def _rule(self, draft: Draft, counts: Array, probabilities: Array) -> Rule:
        support, size = float(counts[draft.label]), float(self.class_sizes[draft.label])
        confidence = support / float(counts.sum()) if counts.any() else math.nan
        expected, prior = np.clip(
            [probabilities[draft.label], self.prior[draft.label]], 1e-6, 1 - 1e-6
        )
        odds_ratio = expected / (1 - expected) * (1 - prior) / prior
        n_classes = len(probabilities)
        unweighted = probabilities / self.class_weights[:n_classes].clip(1e-300)
        is_plain = (self.class_weights == 1).all() or not self.class_weights.all()
        shares = probabilities if is_plain else unweighted / unweighted.sum()
        return Rule(
            draft.conditions,
            as_label(self.classes[draft.label]),
            support=int(support) if support.is_integer() else support,
            confidence=confidence,
            coverage=support / size if size else math.nan,
            lift=confidence * float(self.class_sizes.sum()) / size
            if size
            else math.nan,
            weight=float(max(odds_ratio, 1 / odds_ratio)),
            probabilities=tuple(probabilities.tolist()),
            expected=float(shares[draft.label]),
        )

    def model(
        self, drafts: Sequence[Draft], rules: Sequence[Rule], **about: Any
    ) -> Model:
        """Return the model in which these rules vote, or are tried in order."""
        combiner = FirstMatch() if self.in_order else self._vote(drafts)
        encoder = self._encoder(drafts)
        return Model(
            encoder, self.classes, self.prior, RuleSet(rules), combiner, **about
        )

    def scorecard(self, drafts: Sequence[Draft], optimism: float) -> Model:
        """Return the model in which these rules have points."""
        matcher = self.matcher(drafts)
        fired = np.hstack([met == matcher.lengths[:, None] for met in matcher.chunks()])
        weights = self.row_weights * self.class_weights[self.labels]
        labels = np.array([draft.label for draft in drafts], np.intp)
        points, start = fit_points(
            fired, labels, self.labels, weights, len(self.classes)
        )
        if len(self.classes) == 2:  # points against one class are points for the other
            labels, points = np.where(points < 0, 1 - labels, labels), np.abs(points)
            start = start - start[0]
        drafts = [
            Draft(x.conditions, int(k)) for x, k in zip(drafts, labels, strict=True)
        ]
        counts = self.counts(drafts)
        measured = self.rules(
            drafts, counts, self.probabilities(drafts, counts, optimism)
        )
        rules = RuleSet(
            replace(rule, points=round(x, 2), weight=abs(round(x, 2)))
            for rule, x in zip(measured, points.tolist(), strict=True)
        )
        return Model(
            *(self._encoder(drafts), self.classes, self.prior, rules),
            combiner=Points(start.round(2) + 0.0),
            obeys_rules=False,
            optimism=optimism,
        )

    def _encoder(self, drafts: Sequence[Draft]) -> TableEncoder:
        values: dict[int, list[Any]] = {}
        for draft in drafts:
            for condition in draft.conditions:
                values.setdefault(condition.position, []).extend(condition.values)
        return self.encoder.knowing(self.columns, values)

    def _vote(self, drafts: Sequence[Draft]) -> Vote:
        """Count the classes of the rows that the rules do not cover.

        Their part in a vote grows with their number: rules that leave half of the
        table uncovered say little about a row that only comes close to them.
        """
        matcher, weights = (
            self.matcher(drafts),
            self.row_weights * self.class_weights[self.labels],
        )
        masks = [
            [~met.any(axis=0), (met != matcher.lengths[:, None]).all(axis=0)]
            for met in matcher.chunks()
        ]
        untouched, uncovered = (
            np.bincount(self.labels, weights * mask, len(self.prior))
            + UNCOVERED_ROWS * self.prior
            for mask in np.concatenate(masks, axis=1)
        )
        share = min(
            0.2 + 2 * float((uncovered.sum() - UNCOVERED_ROWS) / weights.sum()), 0.9
        )
        return Vote(untouched / untouched.sum(), uncovered / uncovered.sum(), share)
