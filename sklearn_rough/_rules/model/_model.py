"""A fitted set of rules, and how it predicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._table import Column, Labels, Source, TableEncoder, as_label, plain
from ..._threads import SERIAL, Threads
from ..._typing import Array
from ._combiners import Ballot, Combiner, Matches, Points
from ._condition import Condition
from ._explanation import Explanation
from ._matching import Matcher
from ._rule import RuleSet


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that prediction needs, and all that the JSON holds."""

    encoder: TableEncoder
    classes: Array
    prior: Array
    rules: RuleSet
    combiner: Combiner
    # Where all the rules that fire have one decision, it stands whatever the odds.
    obeys_rules: bool = True
    target: int | None = None  # this class is predicted only where a rule for it fires
    optimism: float = 0.0  # how far the rules' training figures were discounted

    @cached_property
    def decisions(self) -> Array:
        """Each rule's place in `classes`."""
        return self.places([rule.decision for rule in self.rules])

    def places(self, labels: Sequence[object] | Array) -> Array:
        """Return each label's place in `classes`, or -1 for a class that is new."""
        place = {plain(label): code for code, label in enumerate(self.classes)}
        return np.array([place.get(plain(label), -1) for label in labels], np.intp)

    def codes_of(self, labels: Labels) -> Array:
        """Return each row's place in `classes`, or -1 for a class that is new."""
        kinds = {isinstance(plain(x[0]), str) for x in (labels.classes, self.classes)}
        if len(kinds) > 1:
            raise ValueError(
                f"y has labels such as {as_label(labels.classes[0])!r}, but "
                "those at fit "
                f"were like {as_label(self.classes[0])!r}. Convert it to the same type."
            )
        return self.places(labels.classes)[labels.codes]

    def read(
        self,
        source: Source,
        rules: Sequence[Sequence[Condition]],
        threads: Threads = SERIAL,
    ) -> dict[int, Column]:
        """Encode the columns that some rules use."""
        used = sorted({condition.position for rule in rules for condition in rule})
        work = 10 * source.n_rows * len(used)
        columns = threads.map(lambda j: self.encoder.encode(source, j), used, work=work)
        return dict(zip(used, columns, strict=True))

    def predict_codes(self, source: Source, threads: Threads) -> Array:
        """Return each row's place in `classes`, a chunk of rows at a time."""
        return np.concatenate([self._decide(x) for x in self._ballots(source, threads)])

    def predict_proba(self, source: Source, threads: Threads) -> Array:
        """Return the probability of each class for each row."""
        return np.concatenate([x.probabilities for x in self._ballots(source, threads)])

    def explain(self, source: Source, threads: Threads) -> list[Explanation]:
        """Return how each row's prediction came about."""
        explanations, effects = [], self.effects()
        in_points = isinstance(self.combiner, Points)
        for ballot in self._ballots(source, threads):
            shares = ballot.shares
            for i, code in enumerate(self._decide(ballot)):
                part = slice(shares.indptr[i], shares.indptr[i + 1])
                votes = shares.data[part, None] * effects[shares.indices[part]]
                strengths = (
                    np.abs(votes).sum(axis=1) if in_points else shares.data[part]
                )
                order = np.argsort(-strengths, kind="stable")
                indices = shares.indices[part][order]
                explanations.append(
                    Explanation(
                        as_label(self.classes[code]),
                        "full"
                        if ballot.is_full[i]
                        else "partial"
                        if len(order)
                        else "none",
                        tuple(self.rules[j] for j in indices),
                        indices,
                        votes[order],
                        ballot.baseline[i],
                        ballot.probabilities[i],
                        float(ballot.probabilities[i, code]),
                        in_points,
                    )
                )
        return explanations

    def effects(self) -> Array:
        """Return each rule's probabilities or points, of shape (n_rules, n_classes)."""
        effects = np.zeros((len(self.rules), len(self.classes)))
        for row, rule, decision in zip(
            effects, self.rules, self.decisions, strict=True
        ):
            if rule.points is None:
                row[:] = rule.probabilities
            else:
                row[decision] = rule.points
        return effects

    def importances(self) -> Array:
        """Share among its columns how far each rule moves the odds of the rows."""
        importances = np.zeros(len(self.encoder.names))
        for rule in self.rules:
            if rule.conditions and rule.support:
                share = min(rule.coverage / rule.lift, 1)
                effect = np.log(rule.lift) if rule.points is None else rule.points
                columns = list({condition.position for condition in rule.conditions})
                spread = abs(effect) * (share * (1 - share)) ** 0.5
                importances[columns] += spread / len(columns)
        return importances / (importances.sum() or 1)

    def _ballots(self, source: Source, threads: Threads) -> Iterator[Ballot]:
        conditions = [rule.conditions for rule in self.rules]
        columns = self.read(source, conditions, threads)
        matcher = Matcher(conditions, columns, source.n_rows, len(self.classes))
        is_blank, start = np.ones(source.n_rows, bool), 0
        for column in columns.values():
            is_blank &= column.codes == 0
        weights, effects = (
            np.array([rule.weight for rule in self.rules]),
            self.effects(),
        )
        for met in matcher.chunks():
            blank = is_blank[start : (start := start + met.shape[1])]
            matches = Matches(met, matcher.lengths, blank, weights, effects)
            yield self.combiner.count(matches, self.prior)

    def _decide(self, ballot: Ballot) -> Array:
        probabilities = ballot.probabilities
        if self.target is not None:
            probabilities = probabilities.copy()
            probabilities[:, self.target] = -1
        codes = probabilities.argmax(axis=1)
        if self.obeys_rules and len(rows := np.flatnonzero(ballot.is_full)):
            shares = ballot.shares[rows]
            decisions, starts = self.decisions[shares.indices], shares.indptr[:-1]
            lowest = np.minimum.reduceat(decisions, starts)
            agree = lowest == np.maximum.reduceat(decisions, starts)
            codes[rows[agree]] = lowest[agree]
        return codes
