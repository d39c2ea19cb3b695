"""Give each column a q-value: how sure it is that the column adds to the others.

A search picks columns for their luck as well as for their merit, and an early column
may only stand in for a later one. So its terms are sifted. Those that pass are *held*
in a regression, and each term is tested for what it adds to the other held ones, until
the held terms stop changing. docs/methods.md has the whole procedure.
"""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from .._chance import q_values
from .._objectives.evidence import (
    COPY_OVERLAP,
    EvidenceState,
    Fit,
    Term,
    Tests,
    design_effects_of_order,
    rows_wander,
)
from .._typing import Array
from ._size import without_lucky_steps

# A term is held while it is a discovery at this rate, which is the highest in common
# use. So the same regression serves every alpha.
HELD_RATE = 0.2
# Copies and rivals are looked for up to this rate, beyond which a q-value claims
# nothing.
MAX_RATE = 0.5
# The share of a column's chance of error that is spent on its interactions. It costs
# the column's own effect next to nothing, and a real interaction little.
INTERACTION_SHARE = 0.05
# These bound the work. So many unchosen columns are tested at first, and twice as many
# more after each round in which a term entered. Most tables take one or two rounds.
FIRST_LEADERS = 6
MAX_ROUNDS = 6
# A column's *rivals* are the unchosen ones that are most like it, and that might be the
# real cause. They have an overlap within these bounds. Less cannot mislead, and more is
# the same quantity measured twice, of which either column is as good as the other.
N_RIVALS = 6
MIN_RIVAL_OVERLAP = 0.1
MAX_RIVAL_OVERLAP = 0.95
# A held term is tested without fitting again, unless its effect is this many deviations
# of the prior. It then all but separates the classes, and that test would miss it.
LARGE_EFFECT = 2
# A p-value below these is not worth a closer look, by a fit or against a rival.
BEYOND_DOUBT = 1e-20
NEGLIGIBLE = 1e-4
# Rows are checked for wandering on a fit of one column for so many rows. In simulated
# random walks, that leaves the residuals clearly persistent.
ROWS_PER_SERIES = 100


class Confirmation(NamedTuple):
    """How sure a search can be of each column."""

    q_values: Array
    # Like q-values, for the lesser claim that a column is related to the target alone.
    q_values_alone: Array
    rows_wander: bool  # whether they allow for a dependence between neighbouring rows


class _Rivals(NamedTuple):
    """The unchosen columns that are like a chosen one."""

    column: int
    closest: list[int]
    overlaps: Array  # of all of them, and not only the closest

    def chance_to_lose(self, p_value: float) -> float:
        """Bound the chance that one of them is real, and yet lost to this p-value.

        A rival with a correlation r and at most the same score z leaves a score of at
        least ``z * sqrt((1 - r) / (1 + r))`` to the column.
        """
        correlations = np.sqrt(self.overlaps)
        share = np.sqrt((1 - correlations) / (1 + correlations))
        return min(float(ndtr(ndtri(p_value / 2) * share).sum()), 1)


def confirm(
    state: EvidenceState, forced: Sequence[int], kept: Iterable[int] = ()
) -> Confirmation:
    """Test the columns of the search that reached `state`, its leaders, and `kept`."""
    evidence = state.objective
    alone = np.ones(len(evidence.usable))
    if not evidence.usable.any():
        return Confirmation(alone, alone, rows_wander=False)
    sieve = _Sieve(state, forced, kept)
    p_values = sieve.settle()
    found = sieve.q_values(p_values)
    # The columns that pass must also beat their rivals, which is a second set of tests.
    passed = found <= MAX_RATE
    second = q_values(sieve.against_rivals(p_values)[passed])
    found[passed] = np.maximum(found[passed], second)
    if not sieve.rows_wander:
        # A Bayes factor has the mean 1 under noise, so its inverse is a safe p-value.
        nats = np.maximum(evidence.empty.scores.evidence[evidence.usable], 0)
        alone[evidence.usable] = q_values(np.exp(-nats))
    return Confirmation(found, alone, sieve.rows_wander)


class _Sieve:
    """The terms that are under test, and the fit on those that are held."""

    def __init__(
        self, state: EvidenceState, forced: Sequence[int], kept: Iterable[int]
    ) -> None:
        self.evidence = state.objective
        self.n_usable = int(self.evidence.usable.sum())
        self.forced: list[Term] = [(j,) for j in forced if self.evidence.usable[j]]
        own = ((j,) for j in kept if self.evidence.usable[j])
        self.terms = list(dict.fromkeys([*state.fit.terms, *own]))
        ranking = np.argsort(-state.scores.evidence, kind="stable")
        self._waiting = ranking[: len(state.candidates)].tolist()
        self._take_leaders(FIRST_LEADERS)
        self.rows_wander = self._rows_wander(state)
        if self.rows_wander:  # then the search's evidence means nothing
            self.fit = self.evidence.empty.fit.on(self.forced)
        else:  # columns that were chosen for their luck would make each other look real
            self.fit = without_lucky_steps(state, forced).fit

    def settle(self) -> dict[Term, float]:
        """Drop the terms that fail and hold those that pass; return all p-values."""
        n_leaders = FIRST_LEADERS
        tests, p_values = self._test_all()
        for _ in range(MAX_ROUNDS):
            held = self._next_held(tests, p_values)
            if set(held) == set(self.fit.terms):
                break
            if not set(held) <= set(self.fit.terms):
                n_leaders *= 2
                self._take_leaders(n_leaders)
            self.fit = self.fit.on(held)
            tests, p_values = self._test_all()
        return p_values

    def _next_held(self, tests: Tests, p_values: dict[Term, float]) -> list[Term]:
        """Return the terms to hold in the next round.

        Two terms that repeat each other fail together, or pass together. So each is
        tested once more when its turn comes, given the changes before it.
        """
        passing = self._passing(p_values, HELD_RATE)
        limit = self._limit(p_values, HELD_RATE)
        held = list(self.fit.terms)

        def passes(term: Term) -> bool:
            others = [x for x in held if x != term]
            return self._adjusted(term, tests.p_value(term, others)) <= limit

        failing = [x for x in held if x not in passing and x not in self.forced]
        for term in sorted(failing, key=p_values.__getitem__, reverse=True):
            is_first = len(held) == len(self.fit.terms)
            if is_first or self._needs_refit(term) or not passes(term):
                held.remove(term)
        for term in passing:
            if term not in held and (held == list(self.fit.terms) or passes(term)):
                held.append(term)
        return held

    def q_values(self, p_values: dict[Term, float]) -> Array:
        """Return each column's q-value, from its best term; 1 if it has none."""
        found = np.ones(len(self.evidence.usable))
        for term, p_value in p_values.items():
            found[list(term)] = np.minimum(found[list(term)], p_value)
        found[self.evidence.usable] = q_values(found[self.evidence.usable])
        return found

    def against_rivals(self, p_values: dict[Term, float]) -> Array:
        """Return the p-value of each column if a rival were the real one; else 0."""
        passing = self._passing(p_values, MAX_RATE)
        interacting = {j for term in passing if len(term) > 1 for j in term}
        columns = [
            term[0]
            for term in passing
            if term[0] not in interacting and not self.fit.is_many_valued(term)
        ]
        found = np.zeros(len(self.evidence.usable))
        doubtful = []
        for rivals in self._rivals(columns):
            found[rivals.column] = rivals.chance_to_lose(p_values[rivals.column,])
            if found[rivals.column] > NEGLIGIBLE:
                doubtful.append(rivals)
        if not doubtful:
            return found
        involved = {j for x in doubtful for j in (x.column, *x.closest)}
        tests = self._tests(self.fit, [(j,) for j in sorted(involved)])
        for column, closest, overlaps in doubtful:
            others = [x for x in self.fit.terms if x != (column,)]
            worst = max(tests.p_value((column,), [*others, (j,)]) for j in closest)
            # Each column that is like a real one had its own chance to be taken for it.
            found[column] = min(found[column], worst * max(overlaps.sum(), 1))
        return found

    def _rivals(self, columns: list[int]) -> list[_Rivals]:
        """Return the rivals of those of some columns that have any."""
        could_be = self.evidence.usable & ~self.evidence.prior.is_many_valued
        could_be[[term[0] for term in self.fit.terms]] = False
        others = np.flatnonzero(could_be)
        if not columns or not len(others):
            return []
        found = []
        by_column = self.evidence.overlaps(others, np.array(columns)).T
        for column, overlaps in zip(columns, by_column, strict=True):
            is_rival = (overlaps > MIN_RIVAL_OVERLAP) & (overlaps < MAX_RIVAL_OVERLAP)
            is_rival &= others != column
            if is_rival.any():
                order = np.argsort(-overlaps[is_rival], kind="stable")
                closest = others[is_rival][order[:N_RIVALS]].tolist()
                found.append(_Rivals(column, closest, overlaps[is_rival]))
        return found

    def _take_leaders(self, count: int) -> None:
        leaders = ((column,) for column in self._waiting[:count])
        self.terms = list(dict.fromkeys([*self.terms, *leaders]))
        del self._waiting[:count]

    def _rows_wander(self, state: EvidenceState) -> bool:
        rows, n_rows = self.evidence.rows_in_order, self.evidence.n_rows
        if rows is None:
            return False
        # Enough unrelated series would explain all that persists in the target.
        while len(state.columns) > max(n_rows / ROWS_PER_SERIES, 1):
            assert state.previous is not None
            state = state.previous
        return rows_wander(rows, n_rows, state.fit, _columns_of(self.terms))

    def _tests(self, fit: Fit, terms: Sequence[Term]) -> Tests:
        rows, n_rows = self.evidence.rows_in_order, self.evidence.n_rows
        of_order = {}
        if rows is not None and self.rows_wander:
            of_order = design_effects_of_order(rows, n_rows, fit, _columns_of(terms))
        others = [term for term in terms if term not in fit.terms]
        return Tests(fit, others, self.evidence.kappa, of_order)

    def _test_all(self) -> tuple[Tests, dict[Term, float]]:
        """Test every term given the other held ones."""
        fit = self.fit
        tests = self._tests(fit, self.terms)
        p_values: dict[Term, float] = {}
        for term in self.terms:
            others = [x for x in fit.terms if x != term]
            is_held = term in fit.terms
            needs_refit = is_held and self._needs_refit(term)
            if not needs_refit:
                p_value = tests.p_value(term, others)
                is_large = is_held and fit.largest_coefficient(term) > LARGE_EFFECT
                needs_refit = is_large and p_value > BEYOND_DOUBT
            if needs_refit:
                p_value = self._tests(fit.on(others), [term]).p_value(term, others)
            p_values[term] = self._adjusted(term, p_value)
        return tests, p_values | dict.fromkeys(self._copies(p_values), 1.0)

    def _needs_refit(self, held: Term) -> bool:
        """Tell whether a held term can only be tested on a fit without it."""
        # A held term takes up the very residuals that show how dependent the rows are.
        are_dependent = self.rows_wander or self.fit.rows.n_groups > 0
        return are_dependent or self.fit.is_many_valued(held)

    def _adjusted(self, term: Term, p_value: float) -> float:
        """Allow for the several ways in which a column can be found."""
        if len(term) == 1:
            return p_value / (1 - INTERACTION_SHARE)
        # Any column could have been the partner.
        return p_value * self.n_usable / INTERACTION_SHARE

    def _copies(self, p_values: dict[Term, float]) -> list[Term]:
        """Return the columns that look real, but only repeat a held one.

        A copy has a score wherever the regression falls short on the original.
        """
        held = [term[0] for term in self.fit.terms if len(term) == 1]
        passing = self._passing(p_values, MAX_RATE)
        others = [x[0] for x in passing if len(x) == 1 and x not in self.fit.terms]
        if not held or not others:
            return []
        overlaps = self.evidence.overlaps(np.array(held), np.array(others)).max(axis=0)
        return [(j,) for j in compress(others, overlaps >= COPY_OVERLAP)]

    def _limit(self, p_values: dict[Term, float], rate: float) -> float:
        """Return the largest p-value that is a discovery at a rate."""
        n_found = int((self.q_values(p_values) <= rate).sum())
        return rate * max(n_found, 1) / self.n_usable

    def _passing(self, p_values: dict[Term, float], rate: float) -> list[Term]:
        """Return the terms that are discoveries at a rate, the surest first."""
        limit = self._limit(p_values, rate)
        passing = (term for term, p_value in p_values.items() if p_value <= limit)
        return sorted(passing, key=p_values.__getitem__)


def _columns_of(terms: Iterable[Term]) -> list[int]:
    return sorted({column for term in terms for column in term})
