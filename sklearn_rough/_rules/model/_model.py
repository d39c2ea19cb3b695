"""A fitted set of rules, and how it predicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._table import Column, Labels, Source, TableEncoder, as_label, plain
from ..._threads import SERIAL, Threads
from ..._typing import Array
from ._combiners import Bounds, Combiner, Matches, Outcome, Points, allowed_ranks
from ._condition import Condition
from ._contributions import Background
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
    # If all the rules that fire agree, predict their class, even if it is less likely.
    obeys_rules: bool = True
    target: int | None = None  # this class is predicted only where a rule for it fires
    optimism: float = 0.0  # how far the rules' training figures were discounted
    fills_gaps: bool = False  # whether new rules would get typical values too
    backgrounds: tuple[Background, ...] | None = None  # for each rule of a scorecard
    directions: tuple[int, ...] | None = None  # by column, if it must be monotone

    @cached_property
    def decisions(self) -> Array:
        """The position in `classes` of each rule's decision."""
        return self.places([rule.decision for rule in self.rules])

    @cached_property
    def allowed(self) -> Array | None:
        """The lowest and the highest rank that each rule allows, if they are bounds."""
        if not isinstance(self.combiner, Bounds):
            return None
        ranks = self.combiner.ranks[self.decisions].tolist()
        bounds = [rule.bound for rule in self.rules]
        return allowed_ranks(list(zip(bounds, ranks, strict=True)), len(self.classes))

    def places(self, labels: Sequence[object] | Array) -> Array:
        """Return each label's position in `classes`, or -1 for a class that is new."""
        place = {plain(label): code for code, label in enumerate(self.classes)}
        return np.array([place.get(plain(label), -1) for label in labels], np.intp)

    def codes_of(self, labels: Labels) -> Array:
        """Return the position in `classes` of each row's label, or -1 if it is new."""
        given, fitted = labels.classes[0], self.classes[0]
        if isinstance(plain(given), str) != isinstance(plain(fitted), str):
            raise ValueError(
                f"y has labels such as {as_label(given)!r}, but those at fit were like "
                f"{as_label(fitted)!r}. Convert it to the same type."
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
        work = 10 * source.n_rows * len(used)  # only decides whether to use threads
        columns = threads.map(lambda j: self.encoder.encode(source, j), used, work=work)
        return dict(zip(used, columns, strict=True))

    def read_own(self, source: Source, threads: Threads) -> dict[int, Column]:
        """Encode the columns that the model's rules use."""
        return self.read(source, [rule.conditions for rule in self.rules], threads)

    def predict_codes(self, source: Source, threads: Threads) -> Array:
        """Return the position in `classes` of each row's predicted class."""
        outcomes = self.outcomes(self.read_own(source, threads), source.n_rows)
        return np.concatenate([self.decide(outcome) for outcome in outcomes])

    def predict_proba(self, source: Source, threads: Threads) -> Array:
        """Return the probability of each class for each row."""
        outcomes = self.outcomes(self.read_own(source, threads), source.n_rows)
        return np.concatenate([outcome.probabilities for outcome in outcomes])

    def totals(self, source: Source, threads: Threads) -> Array:
        """Return a scorecard's total points, as `Points.as_printed` has them."""
        effects = self.effects()
        outcomes = self.outcomes(self.read_own(source, threads), source.n_rows)
        totals = np.vstack([x.shares @ effects + x.baseline for x in outcomes])
        return Points.rounded(Points.as_printed(totals))

    @cached_property
    def filling_conditions(self) -> list[Condition]:
        """The conditions for which a gap counts as a typical value."""
        return [
            c
            for rule in self.rules
            for c in rule.conditions
            if c.fill_value is not None
        ]

    def effects(self) -> Array:
        """Return each rule's probabilities or points, of shape (n_rules, n_classes)."""
        effects = np.zeros((len(self.rules), len(self.classes)))
        for i, rule in enumerate(self.rules):
            if rule.points is None:
                effects[i] = rule.probabilities
            else:
                effects[i, self.decisions[i]] = rule.points
        return effects

    def importances(self) -> Array:
        """Return each column's share of how far the rules move the rows' odds.

        A rule adds its points, or the log of its lift, to the rows that it fires on.
        Its columns share the standard deviation of that over all training rows.
        """
        importances = np.zeros(len(self.encoder.names))
        for rule, share in zip(self.rules, self._firing_shares(), strict=True):
            if rule.conditions and share and (rule.support or rule.points):
                effect = np.log(rule.lift) if rule.points is None else rule.points
                columns = list({condition.position for condition in rule.conditions})
                spread = abs(effect) * (share * (1 - share)) ** 0.5
                importances[columns] += spread / len(columns)
        return importances / (importances.sum() or 1)

    def _firing_shares(self) -> list[float]:
        """Return the share of the training rows on which each rule fires."""
        if self.backgrounds is not None:
            shares = [x.shares[x.patterns.all(axis=1)].sum() for x in self.backgrounds]
        else:  # a rule without support does not show it
            shares = [x.coverage / x.lift if x.support else 0 for x in self.rules]
        return [min(float(share), 1) for share in shares]

    def outcomes(self, columns: dict[int, Column], n_rows: int) -> Iterator[Outcome]:
        """Yield the outcome on one chunk of rows at a time."""
        conditions = [rule.conditions for rule in self.rules]
        matcher = Matcher(conditions, columns, n_rows, len(self.classes))
        all_missing = np.full(n_rows, not self.filling_conditions)
        for column in columns.values():
            all_missing &= column.codes == 0
        is_certain = np.array([rule.certain for rule in self.rules], bool)
        weights = np.array([rule.weight for rule in self.rules])
        effects = self.effects()
        start = 0
        for met in matcher.chunks():
            rows = slice(start, start + met.shape[1])
            matches = Matches(
                met=met,
                lengths=matcher.lengths,
                all_missing=all_missing[rows],
                weights=weights,
                effects=effects,
                is_certain=is_certain,
                allowed=self.allowed,
            )
            yield self.combiner.combine(matches, self.prior)
            start = rows.stop

    def decide(self, outcome: Outcome) -> Array:
        """Return each row's likeliest class, subject to `target` and `obeys_rules`."""
        probabilities = outcome.probabilities
        if self.target is not None:
            probabilities = probabilities.copy()
            probabilities[:, self.target] = -1
        codes = probabilities.argmax(axis=1)
        if self.obeys_rules and outcome.any_fired.any():
            rows = np.flatnonzero(outcome.any_fired)
            fired = outcome.shares[rows]
            decisions = self.decisions[fired.indices]
            lowest = np.minimum.reduceat(decisions, fired.indptr[:-1])
            agree = lowest == np.maximum.reduceat(decisions, fired.indptr[:-1])
            codes[rows[agree]] = lowest[agree]
        return codes
