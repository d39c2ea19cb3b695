"""The four ways in which the rules that a row meets give its probabilities.

A rule *fires* on a row that meets all of its conditions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import coo_array
from scipy.special import softmax

from ..._typing import Array

# A vote's probabilities are rounded, so that a tie is a tie in a database too, which
# adds in another order. Such sums differ in the last of a float's 16 digits.
DIGITS = 12

# Whether a rule says that the class is its decision, at least that, or at most that.
Bound: TypeAlias = Literal["==", ">=", "<="]


class Matches(NamedTuple):
    """How far some rows meet each rule, and what each rule says."""

    met: Array  # (n_rules, n_rows): how many of each rule's conditions a row meets
    lengths: Array  # (n_rules,): how many conditions each rule has
    all_missing: Array  # (n_rows,): a row has gaps in all the columns that rules use
    weights: Array  # (n_rules,)
    effects: Array  # (n_rules, n_classes): each rule's probabilities, or its points
    is_certain: Array  # (n_rules,)
    allowed: Array | None  # (n_rules, 2): the lowest and highest rank that each allows

    def fired(self) -> Array:
        """Return a mask, like `met`, of where a rule fires."""
        return self.met == self.lengths[:, None]

    def sparse(self, values: Array, rows: Array, rules: Array) -> Any:
        """Return a sparse array of shape (n_rows, n_rules) with these entries."""
        return coo_array((values, (rows, rules)), self.met.shape[::-1]).tocsr()


class Outcome(NamedTuple):
    """The probabilities of some rows, and the parts that they were made of."""

    shares: Any  # sparse (n_rows, n_rules): how much of each rule's effects counts
    baseline: Array  # (n_rows, n_classes): what was added besides those
    any_fired: Array  # (n_rows,)
    probabilities: Array  # (n_rows, n_classes)
    bounds: Array | None = None  # (2, n_rows): the lowest and highest rank allowed


@dataclass(frozen=True, eq=False)
class Vote:
    """The weighted mean of the probabilities of the rules that fire or nearly do.

    A rule's *strength* on a row is its weight times the share of its conditions that
    the row meets, raised to `power`. Where some rules fire, they vote by their weights,
    and all rules share `near_share` of the vote by their strengths, unless that would
    change the leading class. Where none fires, the rules vote by their strengths.

    The defaults were tuned to rank rows well, at no cost in log loss.
    """

    untouched: Array  # the class shares of the training rows that meet no condition
    uncovered: Array  # the class shares of the training rows on which no rule fires
    uncovered_share: float  # the part of the vote that `uncovered` has if none fires
    near_share: float = 0.3
    power: int = 4
    nearest: int | None = None  # if none fires, only this many of the strongest vote
    # Whether, where a certain rule fires, no other one counts as firing.
    certain_first: bool = False

    def among_nearest(self) -> "Vote":
        """Return a vote of just the rules that fire, or else of the five strongest.

        It suits rules from rows, where the many distant rules would outvote near ones.
        """
        return replace(self, near_share=0, power=8, nearest=5)

    def combine(self, matches: Matches, prior: Array) -> Outcome:
        """Return the outcome of the vote on each row."""
        n_rows = matches.met.shape[1]
        fired = matches.fired()
        if self.certain_first:
            is_settled = fired[matches.is_certain].any(axis=0)
            fired[~matches.is_certain] &= ~is_settled
        rules, rows = np.divmod(np.flatnonzero(fired), n_rows)
        any_fired = np.bincount(rows, minlength=n_rows) > 0
        weights = matches.weights[rules]
        votes = weights / np.bincount(rows, weights, n_rows)[rows]
        baseline = np.zeros((n_rows, len(prior)))

        if self.near_share and any_fired.any():
            covered = np.flatnonzero(any_fired)
            means = matches.sparse(votes, rows, rules) @ matches.effects
            baseline[covered] = self._near_part(matches, covered, means[covered])
            has_near_part = baseline.sum(axis=1) > 0
            votes *= 1 - self.near_share * has_near_part[rows]

        others = np.flatnonzero(~any_fired)
        within, near_rules, strengths = self._voters(self._strengths(matches, others))
        totals = np.bincount(within, strengths)[within]
        near_votes = strengths * (1 - self.uncovered_share) / totals
        near_rows = others[within]
        all_missing = matches.all_missing[others, None]
        baseline[others] = np.where(all_missing, prior, self.untouched)
        baseline[near_rows] = self.uncovered_share * self.uncovered

        shares = matches.sparse(
            values=np.append(votes, near_votes),
            rows=np.append(rows, near_rows),
            rules=np.append(rules, near_rules),
        )
        probabilities = shares @ matches.effects + baseline
        if self.nearest is None:  # only this kind of vote can be written in SQL
            probabilities = probabilities.round(DIGITS)
        return Outcome(shares, baseline, any_fired, probabilities)

    def _strengths(self, matches: Matches, rows: Array) -> Array:
        """Return each rule's strength on some rows, of shape (len(rows), n_rules)."""
        share_met = matches.met[:, rows].T / np.maximum(matches.lengths, 1)
        share_met += matches.lengths == 0  # a rule without conditions always fires
        return matches.weights * share_met**self.power

    def _near_part(self, matches: Matches, rows: Array, fired_means: Array) -> Array:
        """Return what all rules add by their strengths, on rows where some fire.

        It is 0 on a row whose leading class it would change.
        """
        strengths = self._strengths(matches, rows)
        totals = strengths.sum(axis=1, keepdims=True)
        added = self.near_share * (strengths @ matches.effects) / totals
        mixed = (1 - self.near_share) * fired_means + added
        leaders = fired_means.round(DIGITS).argmax(axis=1)
        added[mixed.round(DIGITS).argmax(axis=1) != leaders] = 0
        return added

    def _voters(self, strengths: Array) -> tuple[Array, Array, Array]:
        """Return the row, rule and strength of each vote. This overwrites its input."""
        if self.nearest is None:
            rows, rules = np.nonzero(strengths)
            return rows, rules, strengths[rows, rules]
        n_rows, n_rules = strengths.shape
        rows = np.arange(n_rows)
        rules = np.zeros((min(self.nearest, n_rules), n_rows), np.intp)
        values = np.zeros(rules.shape)
        for rank in range(len(rules)):  # this needs no sort, and ties go to the first
            rules[rank] = strengths.argmax(axis=1)
            values[rank] = strengths[rows, rules[rank]]
            strengths[rows, rules[rank]] = 0
        return np.nonzero(values)[1], rules[values > 0], values[values > 0]


@dataclass(frozen=True, eq=False)
class FirstMatch:
    """A decision list: the first rule that fires decides. The last always fires."""

    def combine(self, matches: Matches, prior: Array) -> Outcome:
        """Return the probabilities of each row's first rule."""
        rules = matches.fired().argmax(axis=0)
        n_rows = len(rules)
        return Outcome(
            shares=matches.sparse(np.ones(n_rows), np.arange(n_rows), rules),
            baseline=np.zeros((n_rows, len(prior))),
            any_fired=np.ones(n_rows, bool),
            probabilities=matches.effects[rules],
        )


@dataclass(frozen=True, eq=False)
class Points:
    """A scorecard: the probabilities are the softmax of each class's total points.

    Points are log odds in whole *units* of a hundredth. So the printed card is exactly
    what predicts, and a database can add it up in integers.
    """

    DECIMALS: ClassVar[int] = 2
    UNITS_PER_POINT: ClassVar[int] = 10**DECIMALS
    ALWAYS: ClassVar[str] = "(every row)"  # what a card prints for no conditions

    start: Array  # each class's points before any rule
    shrinkage: float = 1.0  # what the fitted points were multiplied by, against luck

    @staticmethod
    def rounded(values: Any) -> Any:
        """Return points rounded to whole units, with no negative zero."""
        return np.round(values, Points.DECIMALS) + 0.0

    @staticmethod
    def as_printed(points: Array) -> Any:
        """Turn the points of two classes, on the last axis, into the second's lead."""
        return points[..., 1] - points[..., 0] if points.shape[-1] == 2 else points

    @staticmethod
    def n_units(value: float) -> int:
        """Return points as a number of units: 125 for 1.25."""
        return round(Points.UNITS_PER_POINT * value)

    @staticmethod
    def as_text(value: float) -> str:
        """Return points as a card shows them, such as "+1.25"."""
        return f"{value:+.{Points.DECIMALS}f}"

    def combine(self, matches: Matches, prior: Array) -> Outcome:
        """Add up the points of the rules that fire on each row."""
        rules, rows = np.nonzero(matches.fired())
        shares = matches.sparse(np.ones(len(rules)), rows, rules)
        totals = self.rounded(shares @ matches.effects + self.start)
        return Outcome(
            shares=shares,
            baseline=np.tile(self.start, (len(totals), 1)),
            any_fired=np.diff(shares.indptr) > 0,
            probabilities=softmax(totals, axis=1),
        )


@dataclass(frozen=True, eq=False)
class Bounds:
    """Rules that say "at least" or "at most": the two tightest give the probabilities.

    The likeliest class never falls as either bound rises. So a better row never gets a
    worse class.
    """

    ranks: Array  # (n_classes,): each class's place from the lowest
    probabilities: Array  # (lowest rank, highest rank, n_classes)
    shrinkage: float  # how much of the training rows' lead over the prior they keep

    def combine(self, matches: Matches, prior: Array) -> Outcome:
        """Look up the probabilities of each row's bounds."""
        assert matches.allowed is not None
        fired = matches.fired()
        bounds = tightest_bounds(fired, matches.allowed, len(prior))
        probabilities = self.probabilities[bounds[0], bounds[1]]
        rules, rows = np.nonzero(fired)
        return Outcome(
            shares=matches.sparse(np.zeros(len(rules)), rows, rules),
            baseline=probabilities,
            any_fired=np.bincount(rows, minlength=fired.shape[1]) > 0,
            probabilities=probabilities,
            bounds=bounds,
        )


def allowed_ranks(rules: Sequence[tuple[Bound, int]], n_classes: int) -> Array:
    """Return each rule's lowest and highest rank, given its bound and its own."""
    ranges = [
        (0 if bound == "<=" else rank, n_classes - 1 if bound == ">=" else rank)
        for bound, rank in rules
    ]
    return np.array(ranges, np.intp).reshape(-1, 2)


def tightest_bounds(fired: Array, allowed: Array, n_classes: int) -> Array:
    """Return the ranks that the fired rules allow each row, of shape (2, n_rows)."""
    top = n_classes - 1
    lowest = np.where(fired, allowed[:, :1], 0).max(axis=0, initial=0)
    highest = np.where(fired, allowed[:, 1:], top).min(axis=0, initial=top)
    return np.array([lowest, highest])


Combiner: TypeAlias = Vote | FirstMatch | Points | Bounds
