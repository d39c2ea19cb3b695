"""How the rules that a row meets become its probabilities."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import coo_array
from scipy.special import softmax

from ..._typing import Array

# Probabilities are rounded, so that a tie is one here and in a database alike.
DIGITS = 12


class Matches(NamedTuple):
    """Some rows, and the rules to judge them by."""

    met: Array  # (n_rules, n_rows): how many of each rule's conditions a row meets
    lengths: Array  # (n_rules,)
    is_blank: Array  # (n_rows,): it has gaps in all the columns that the rules use
    weights: Array  # (n_rules,)
    effects: Array  # (n_rules, n_classes): each rule's probabilities, or its points

    def fired(self) -> Array:
        """Mask the rules that each row meets in full."""
        return self.met == self.lengths[:, None]


class Ballot(NamedTuple):
    """The outcome on some rows."""

    shares: Any  # sparse (n_rows, n_rules): how much of each rule's effects counts
    baseline: Array  # (n_rows, n_classes)
    is_full: Array  # (n_rows,)
    probabilities: Array  # (n_rows, n_classes)


def _sparse(values: Array, rules: Array, rows: Array, matches: Matches) -> Any:
    return coo_array((values, (rows, rules)), matches.met.shape[::-1]).tocsr()


@dataclass(frozen=True, eq=False)
class Vote:
    """The weighted mean of the rules that fire, and of the near misses.

    A near miss has its rule's weight times the share of met conditions to `power`. The
    defaults rank rows best, at no cost in log loss. Near misses never change the class
    that the fired rules favour: where they would, they are left out.
    """

    untouched: Array  # the classes of the training rows that meet no condition
    uncovered: Array  # of those that meet no whole rule
    uncovered_share: float  # their part in the vote where no rule fires
    near_share: float = 0.3  # the near misses' part in it where one does
    power: int = 4
    nearest: int | None = None  # how many near misses vote, if not all

    def count(self, matches: Matches, prior: Array) -> Ballot:
        """Hold the vote on each row."""
        n_rows, weights, effects = (
            matches.met.shape[1],
            matches.weights,
            matches.effects,
        )
        rules, rows = np.divmod(np.flatnonzero(matches.fired()), n_rows)
        is_full = np.bincount(rows, minlength=n_rows) > 0
        votes = weights[rules] / np.bincount(rows, weights[rules], n_rows)[rows]
        baseline = np.zeros((n_rows, len(prior)))

        def strengths(some: Array) -> Array:
            closeness = matches.met[:, some].T / np.maximum(matches.lengths, 1)
            return weights * (closeness + (matches.lengths == 0)) ** self.power

        if self.near_share and len(full := np.flatnonzero(is_full)):
            fired, near = (
                (_sparse(votes, rules, rows, matches) @ effects)[full],
                strengths(full),
            )
            added = self.near_share * (near @ effects) / near.sum(axis=1, keepdims=True)
            mixed = (1 - self.near_share) * fired + added
            agree = mixed.round(DIGITS).argmax(axis=1) == fired.round(DIGITS).argmax(
                axis=1
            )
            baseline[full[agree]] = added[agree]
            votes *= 1 - self.near_share * (baseline.sum(axis=1) > 0)[rows]

        unmatched = np.flatnonzero(~is_full)
        which, near_rules, partial = self._voters(strengths(unmatched))
        partial = (
            partial * (1 - self.uncovered_share) / np.bincount(which, partial)[which]
        )
        baseline[unmatched] = np.where(
            matches.is_blank[unmatched, None], prior, self.untouched
        )
        baseline[unmatched[which]] = self.uncovered_share * self.uncovered
        rules, rows = np.append(rules, near_rules), np.append(rows, unmatched[which])
        shares = _sparse(np.append(votes, partial), rules, rows, matches)
        probabilities = shares @ effects + baseline
        if self.nearest is None:
            probabilities = probabilities.round(DIGITS)
        return Ballot(shares, baseline, is_full, probabilities)

    def among_nearest(self) -> "Vote":
        """Return the vote of format 1: only five near misses, and only if none fires.

        It also suits rules from rows, where a crowd of far rules would drown the near.
        """
        return replace(self, near_share=0, power=8, nearest=5)

    def _voters(self, strength: Array) -> tuple[Array, Array, Array]:
        """Return the row, rule and strength of each row's near misses that vote."""
        if self.nearest is None:
            rows, rules = np.nonzero(strength)
            return rows, rules, strength[rows, rules]
        rows = np.arange(len(strength))
        places = np.zeros((min(self.nearest, strength.shape[1]), len(rows)), np.intp)
        values = np.zeros(places.shape)
        for rank in range(len(places)):  # ties go to the first, and no row is sorted
            places[rank] = strength.argmax(axis=1)
            values[rank] = strength[rows, places[rank]]
            strength[rows, places[rank]] = 0
        return np.nonzero(values)[1], places[values > 0], values[values > 0]


@dataclass(frozen=True, eq=False)
class FirstMatch:
    """The first rule that fires. The last has no conditions."""

    def count(self, matches: Matches, prior: Array) -> Ballot:
        """Find each row's rule."""
        rules = matches.fired().argmax(axis=0)
        ones, rows = np.ones(len(rules)), np.arange(len(rules))
        probabilities = matches.effects[rules]
        shares = _sparse(ones, rules, rows, matches)
        return Ballot(shares, 0 * probabilities, ones > 0, probabilities)


@dataclass(frozen=True, eq=False)
class Points:
    """The softmax of each class's points, which are whole hundredths."""

    start: Array  # each class's points before any rule

    def count(self, matches: Matches, prior: Array) -> Ballot:
        """Add up each row's points."""
        rules, rows = np.nonzero(matches.fired())
        shares = _sparse(np.ones(len(rules)), rules, rows, matches)
        totals = (shares @ matches.effects + self.start).round(2)
        baseline = np.tile(self.start, (len(totals), 1))
        return Ballot(
            shares, baseline, np.diff(shares.indptr) > 0, softmax(totals, axis=1)
        )


Combiner: TypeAlias = Vote | FirstMatch | Points
