"""Test each term of a search for what it adds to the others.

A search picks columns for their luck as well as for their merit, and an early column
may only stand in for a later one. So its terms are sifted. Those that pass are *held*,
and each term is tested given the other held ones, until those stop changing.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from .._chance import q_values
from .._objectives.evidence import (
    COPY_OVERLAP,
    EvidenceState,
    Fit,
    Term,
    Tests,
    find_dependence,
)
from .._typing import Array
from ._size import without_lucky_steps

# A term is held while it is a discovery at this rate, which is the highest in common
# use. So the same regression serves every alpha.
HELD_RATE = 0.2
# At the lowest rate in common use, a second test of a term would change no decision.
SURE_RATE = 0.01
# Copies and rivals are looked for up to this rate. Beyond it a q-value claims nothing.
MAX_RATE = 0.5
# The share of a column's chance of error that is spent on its interactions. It costs
# the column's own effect next to nothing, and a real interaction little.
INTERACTION_SHARE = 0.05

# These bound the work. The *leaders* are the unchosen columns with the most evidence.
# Six are tested at first, and twice as many more each time that the regression gains a
# term. Most tables take one or two rounds.
FIRST_LEADERS = 6
MAX_ROUNDS = 6
MAX_RETESTED = 3

# Tests approximate the loss by a parabola. That is too coarse for a term with more nats
# for each row, and for an effect of this many deviations of the prior, which all but
# separates the classes.
SLIGHT_NATS_PER_ROW = 0.005
LARGE_EFFECT = 2
# Among more groups than these, one term takes up next to nothing of their differences.
FEW_GROUPS = 1000


class Sieve:
    """The terms that are under test, their `p_values`, and those that are `held`.

    `fit` is the regression on the held terms, or on terms that differ only slightly.
    """

    def __init__(
        self, state: EvidenceState, forced: Sequence[int], kept: Iterable[int]
    ) -> None:
        self.evidence = state.objective
        usable = self.evidence.usable
        self._n_usable = int(usable.sum())
        self._forced: list[Term] = [(j,) for j in forced if usable[j]]
        own = ((j,) for j in kept if usable[j])
        self._terms = list(dict.fromkeys([*state.fit.terms, *own]))
        ranking = np.argsort(-state.scores.evidence, kind="stable")
        self._waiting = ranking[: len(state.candidates)].tolist()
        self._take_leaders(FIRST_LEADERS)

        self.dependence = find_dependence(state, _columns_of(self._terms))
        if self.dependence is None:
            # Columns that were chosen for their luck would make each other look real.
            self.fit = without_lucky_steps(state, forced).fit
        else:  # the search took the rows to be independent, so it is not believed
            explaining = [(j,) for j in self.dependence.explaining]
            first = list(dict.fromkeys([*self._forced, *explaining]))
            self.fit = self.evidence.empty.fit.on(first)
        self.held = list(self.fit.terms)
        self.p_values: dict[Term, float] = {}
        self._by_own_fit: dict[tuple[Term, frozenset[Term]], float] = {}  # a cache

        # A fitted term takes up the very residuals that show how dependent the rows
        # are. So such a term is never surer than it was before it entered.
        has_few_groups = 0 < self.fit.rows.n_groups <= FEW_GROUPS
        self._are_dependent = self.dependence is not None or has_few_groups
        self._at_entry: dict[Term, float] = {}

    def settle(self) -> None:
        """Drop the terms that fail and hold those that pass, until none is left."""
        n_leaders = FIRST_LEADERS
        dropped: set[Term] = set()
        staying = set(self._forced)
        tests = self.tests_of(self._terms)
        self._test_all(tests)
        for _ in range(MAX_ROUNDS):
            held = self._next_held(tests, staying)
            entering, leaving = set(held) - set(self.held), set(self.held) - set(held)
            if not entering and not leaving:
                break
            self.held = held
            # A term that returns stays, or the rounds could go in a circle.
            staying |= entering & dropped
            dropped |= leaving
            if self._are_dependent:
                self._at_entry |= {term: self.p_values[term] for term in entering}
            are_many = 2 * len(entering) >= FIRST_LEADERS
            if are_many or any(map(self._moves_the_fit, entering | leaving)):
                if entering:
                    n_leaders *= 2
                    self._take_leaders(n_leaders)
                self.fit = self.fit.on(held)
                tests = self.tests_of(self._terms)
            self._test_all(tests)
        self._retest_the_doubtful()

    def q_values(self) -> Array:
        """Return each column's q-value, from its best term; 1 if it has none."""
        usable = self.evidence.usable
        found = np.ones(len(usable))
        for term, p_value in self.p_values.items():
            found[list(term)] = np.minimum(found[list(term)], p_value)
        found[usable] = q_values(found[usable])
        return found

    def passing(self, rate: float) -> list[Term]:
        """Return the terms that are discoveries at a rate, the surest first."""
        limit = self._limit(rate)
        passing = (term for term, p_value in self.p_values.items() if p_value <= limit)
        return sorted(passing, key=self.p_values.__getitem__)

    def held_besides(self, term: Term) -> list[Term]:
        """Return the other held terms."""
        return [other for other in self.held if other != term]

    def tests_of(
        self, terms: Sequence[Term], fit: Fit | None = None, within: Sequence[int] = ()
    ) -> Tests:
        """Pass over the rows for any test among the fitted terms and these.

        The tests compare only rows that share the categories of the columns `within`.
        """
        fit = fit or self.fit
        of_order = {}
        if self.dependence is not None:
            of_order = self.dependence.design_effects(fit, _columns_of(terms))
        others = [term for term in terms if term not in fit.terms]
        return Tests(fit, others, self.evidence.kappa, of_order, within)

    def _take_leaders(self, count: int) -> None:
        leaders = ((column,) for column in self._waiting[:count])
        self._terms = list(dict.fromkeys([*self._terms, *leaders]))
        del self._waiting[:count]

    def _test_all(self, tests: Tests) -> None:
        """Test every term given the other held ones."""
        quick = [term for term in self._terms if not self._needs_own_fit(term)]
        found = tests.p_values(quick, self.held)
        for term in self._terms:
            if term not in found:
                others = self.held_besides(term)
                self.p_values[term] = self._test_by_own_fit(term, others)
                continue
            p_value = self._adjusted(term, found[term])
            if term in self.held:
                p_value = max(p_value, self._at_entry.get(term, 0))
            self.p_values[term] = p_value
        self.p_values |= dict.fromkeys(self._copies(), 1.0)

    def _test(self, tests: Tests, term: Term, given: list[Term]) -> float:
        return self._adjusted(term, tests.p_value(term, given))

    def _adjusted(self, term: Term, p_value: float) -> float:
        """Return a p-value that allows for the several ways to find a column."""
        if len(term) == 1:
            return p_value / (1 - INTERACTION_SHARE)
        # Any column could have been the partner.
        return p_value * self._n_usable / INTERACTION_SHARE

    def _test_by_own_fit(self, term: Term, others: list[Term]) -> float:
        key = term, frozenset(others)
        if key not in self._by_own_fit:
            tests = self.tests_of([term], self.fit.on(others))
            self._by_own_fit[key] = self._test(tests, term, others)
        return self._by_own_fit[key]

    def _needs_own_fit(self, term: Term) -> bool:
        """Tell whether a term is in the fit, and can only be tested without it."""
        hides_dependence = self._are_dependent and term not in self._at_entry
        is_fitted = term in self.fit.terms
        return is_fitted and (hides_dependence or self.fit.is_many_valued(term))

    def _copies(self) -> list[Term]:
        """Return the columns that look real, but only repeat a held one.

        A copy has a score wherever the regression falls short on the original.
        """
        held = [term[0] for term in self.held if len(term) == 1]
        passing = (term for term in self.passing(MAX_RATE) if term not in self.held)
        others = [term[0] for term in passing if len(term) == 1]
        if not held or not others:
            return []
        overlaps = self.evidence.overlaps(np.array(held), np.array(others)).max(axis=0)
        return [(j,) for j in compress(others, overlaps >= COPY_OVERLAP)]

    def _limit(self, rate: float) -> float:
        """Return the largest p-value that is a discovery at a rate."""
        n_found = int((self.q_values() <= rate).sum())
        return rate * max(n_found, 1) / self._n_usable

    def _next_held(self, tests: Tests, staying: set[Term]) -> list[Term]:
        """Return the terms to hold in the next round.

        Two terms that repeat each other fail together, or pass together. So each is
        tested once more when its turn comes, given the changes before it.
        """
        passing, limit = self.passing(HELD_RATE), self._limit(HELD_RATE)
        held = list(self.held)

        is_many_valued = self.fit.is_many_valued

        def passes(term: Term) -> bool:
            if held == self.held:
                return term in passing
            others = [x for x in held if x != term]
            # A quick test cannot add a many-valued column to the fit, or take one away.
            if any(map(is_many_valued, {term} | (set(held) ^ set(self.held)))):
                return self._test_by_own_fit(term, others) <= limit
            if self._needs_own_fit(term):
                return term in passing
            return self._test(tests, term, others) <= limit

        # Many-valued columns go first, since others may have failed only beside them.
        failing = [x for x in held if x not in passing and x not in staying]
        failing.sort(key=lambda x: (is_many_valued(x), self.p_values[x]), reverse=True)
        for term in failing:
            if not passes(term):
                held.remove(term)
        for term in passing:
            if term not in held and passes(term):
                held.append(term)
        return held

    def _moves_the_fit(self, term: Term) -> bool:
        """Tell whether the regression must be fitted again with a term, or without."""
        nats = -math.log(max(self.p_values[term], 1e-300))
        nats = max(nats, math.log(self._n_usable))  # what luck alone can give
        return (
            nats > SLIGHT_NATS_PER_ROW * self.evidence.n_rows
            or self._has_large_effect(term)
            or self.fit.is_many_valued(term)
            or self._are_dependent
        )

    def _has_large_effect(self, term: Term) -> bool:
        is_fitted = term in self.fit.terms
        return is_fitted and self.fit.largest_coefficient(term) > LARGE_EFFECT

    def _retest_the_doubtful(self) -> None:
        """Give their own fit to a few held terms whose quick test was too careful."""
        sure = self.passing(SURE_RATE)
        doubtful = [
            term
            for term in sorted(self.held, key=self.p_values.__getitem__)
            if term not in sure
            and (self._has_large_effect(term) or term in self._at_entry)
            and not self._needs_own_fit(term)
        ]
        for term in doubtful[:MAX_RETESTED]:
            self.p_values[term] = self._test_by_own_fit(term, self.held_besides(term))


def _columns_of(terms: Iterable[Term]) -> list[int]:
    return sorted({column for term in terms for column in term})
