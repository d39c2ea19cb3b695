"""A fitted set of rules, and the vote by which it predicts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.sparse import coo_array

from ..._table import Labels, Source, TableEncoder, as_label, plain
from ..._typing import Array
from ._matching import Matcher
from ._rule import Rule, RuleSet, show

# On a row that meets no rule in full, a rule's weight is multiplied by its share of met
# conditions to this power, and only the strongest few vote.
PARTIAL_POWER = 8
PARTIAL_RULES = 5


@dataclass(frozen=True, eq=False)
class Fallback:
    """The shares of the classes among some training rows, for rows without a rule."""

    prior: Array
    untouched: Array  # the rows that meet no condition
    uncovered: Array  # the rows that meet no whole rule
    uncovered_share: float  # their part in the vote on a partly matched row


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why one row got its prediction.

    Parameters
    ----------
    prediction : object
        The class with the highest probability.
    match : {"full", "partial", "none"}
        Whether the rules that voted were met in full, or in part because none was
        met in full. With "none" no condition was met, and no rule voted.
    rules : tuple of Rule
        The rules that voted, the strongest first.
    indices : ndarray of shape (len(rules),)
        Their positions in ``rules_``.
    votes : ndarray of shape (len(rules), n_classes)
        What each of them added to the probability of each class.
    baseline : ndarray of shape (n_classes,)
        What was added besides: nothing for a full match, the classes of the
        training rows that no rule covers for a partial one, and for none the prior,
        updated by the training rows that met no condition either.
    probabilities : ndarray of shape (n_classes,)
        The sum of the votes and the baseline: this row of ``predict_proba``.
    """

    prediction: Any
    match: Literal["full", "partial", "none"]
    rules: tuple[Rule, ...]
    indices: Array
    votes: Array
    baseline: Array
    probabilities: Array

    def __repr__(self) -> str:
        lines = [
            f"{show(self.prediction)} (probability {self.probabilities.max():.2f}, "
            f"match: {self.match})"
        ]
        for rule, vote in zip(self.rules, self.votes.sum(axis=1), strict=True):
            lines.append(f"  {vote:4.0%}  {rule}")
        if self.match != "full":
            source = "the prior" if self.match == "none" else "rows that no rule covers"
            lines.append(f"  {self.baseline.sum():4.0%}  {source}")
        return "\n".join(lines)


@dataclass(frozen=True)
class _Ballot:
    """The vote on some rows."""

    shares: Any  # sparse, rows by rules
    baseline: Array
    is_full: Array
    probabilities: Array


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that prediction needs, and all that the JSON holds."""

    encoder: TableEncoder
    classes: Array
    rules: RuleSet
    fallback: Fallback

    def codes_of(self, labels: Labels) -> Array:
        """Return each row's place in `classes`, or -1 for a class that is new."""
        kinds = {isinstance(plain(x[0]), str) for x in (labels.classes, self.classes)}
        if len(kinds) > 1:
            raise ValueError(
                f"y has labels such as {labels.classes[0]!r}, but those at fit were "
                f"like {self.classes[0]!r}. Convert it to the same type."
            )
        place = {plain(label): code for code, label in enumerate(self.classes)}
        return np.array([place.get(plain(x), -1) for x in labels.classes])[labels.codes]

    def predict(self, source: Source) -> Array:
        """Return the most probable class of each row, a chunk of rows at a time."""
        best = [ballot.probabilities.argmax(axis=1) for ballot in self._vote(source)]
        return self.classes[np.concatenate(best)]

    def predict_proba(self, source: Source) -> Array:
        """Return the probability of each class for each row."""
        return np.concatenate([ballot.probabilities for ballot in self._vote(source)])

    def explain(self, source: Source) -> list[Explanation]:
        """Return the vote on each row."""
        explanations, spread = [], self._spread()
        for ballot in self._vote(source):
            shares = ballot.shares
            for i, probabilities in enumerate(ballot.probabilities):
                part = slice(shares.indptr[i], shares.indptr[i + 1])
                order = np.argsort(-shares.data[part], kind="stable")
                indices = shares.indices[part][order]
                explanations.append(
                    Explanation(
                        as_label(self.classes[probabilities.argmax()]),
                        "full"
                        if ballot.is_full[i]
                        else "partial"
                        if len(order)
                        else "none",
                        tuple(self.rules[j] for j in indices),
                        indices,
                        shares.data[part][order, None] * spread[indices],
                        ballot.baseline[i],
                        probabilities,
                    )
                )
        return explanations

    def _spread(self) -> Array:
        spread = np.array([rule.probabilities for rule in self.rules])
        return spread.reshape(len(self.rules), len(self.classes))

    def _vote(self, source: Source) -> Iterator[_Ballot]:
        conditions = [rule.conditions for rule in self.rules]
        used = sorted({c.position for rule in conditions for c in rule})
        columns = {j: self.encoder.encode(source, j) for j in used}
        matcher, fallback, start = (
            Matcher(conditions, columns, source.n_rows),
            self.fallback,
            0,
        )
        is_blank = np.ones(source.n_rows, bool)
        for column in columns.values():
            is_blank &= column.codes == 0
        weights, spread = np.array([rule.weight for rule in self.rules]), self._spread()
        for met in matcher.chunks():
            n_rules, n_rows = met.shape
            rules, rows = matcher.in_full(met)
            is_full = np.bincount(rows, minlength=n_rows) > 0

            unmatched = np.flatnonzero(~is_full)
            closeness = met[:, unmatched].T / matcher.lengths
            which, near, partial = _strongest(weights * closeness**PARTIAL_POWER)
            votes = np.append(weights[rules], partial)
            rules, rows = np.append(rules, near), np.append(rows, unmatched[which])

            is_partial = np.zeros(n_rows, bool)
            is_partial[unmatched[which]] = True
            baseline = np.zeros((n_rows, len(self.classes)))
            blank = is_blank[start + unmatched, None]
            baseline[unmatched] = np.where(blank, fallback.prior, fallback.untouched)
            baseline[is_partial] = fallback.uncovered_share * fallback.uncovered
            totals = np.bincount(rows, votes, n_rows)
            votes *= (1 - fallback.uncovered_share * is_partial[rows]) / totals[rows]
            shares = coo_array((votes, (rows, rules)), (n_rows, n_rules)).tocsr()
            yield _Ballot(shares, baseline, is_full, shares @ spread + baseline)
            start += n_rows


def _strongest(strength: Array) -> tuple[Array, Array, Array]:
    """Return the line, place and value of each line's few largest positive entries."""
    lines = np.arange(len(strength))
    places = np.zeros((min(PARTIAL_RULES, strength.shape[1]), len(lines)), np.intp)
    values = np.zeros(places.shape)
    for rank in range(len(places)):  # ties go to the first, and no line is sorted
        places[rank] = strength.argmax(axis=1)
        values[rank] = strength[lines, places[rank]]
        strength[lines, places[rank]] = 0
    return np.nonzero(values)[1], places[values > 0], values[values > 0]
