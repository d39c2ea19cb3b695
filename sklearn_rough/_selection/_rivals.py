"""Test a column against its *rivals*: unchosen columns that might be the real cause.

A column that is like a real one can beat it by luck. It then adds to all the other
chosen columns, but not to the one that it stands in for.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from .._typing import Array
from ._sieve import MAX_RATE, Sieve

# A rival has an overlap within these bounds. Less cannot mislead. More is the same
# quantity measured twice, of which either column is as good as the other.
MIN_OVERLAP = 0.1
MAX_OVERLAP = 0.95
# A many-valued column is hard to find, and so can hide behind a fainter likeness.
MIN_MANY_VALUED_OVERLAP = 0.04
# A column is tested against this many rivals. With 2, the rate was exceeded in
# simulated blocks of ten columns with a correlation of 0.8, and 8 did no better than 6.
N_CLOSEST = 6
# These bound the work. Rivals are looked for among this many columns, those with the
# most evidence by themselves. None is tested if their chance is negligible without a
# test.
MAX_COMPARED = 1000
NEGLIGIBLE = 1e-4


class _Rivals(NamedTuple):
    """The rivals of one column."""

    column: int
    closest: list[int]
    overlaps: Array  # of all of them, and not only the closest

    def chance_to_be_real(self, p_value: float) -> float:
        """Bound the chance that a real one of them lost to a column with this p-value.

        If the column has the score z, a rival with the correlation r and no higher a
        score leaves at least ``z * sqrt((1 - r) / (1 + r))`` of it unexplained.
        """
        correlations = np.sqrt(self.overlaps)
        share = np.sqrt((1 - correlations) / (1 + correlations))
        return min(float(ndtr(ndtri(p_value / 2) * share).sum()), 1)


def against_rivals(sieve: Sieve) -> Array:
    """Return each passing column's p-value if a rival were real; 0 if it has none."""
    passing = sieve.passing(MAX_RATE)
    interacting = {j for term in passing if len(term) > 1 for j in term}
    columns = [
        term[0]
        for term in passing
        if term[0] not in interacting and not sieve.fit.is_many_valued(term)
    ]
    return np.maximum(
        _against_ordinary(sieve, _find_rivals(sieve, columns, many_valued=False)),
        _against_many_valued(sieve, _find_rivals(sieve, columns, many_valued=True)),
    )


def _against_ordinary(sieve: Sieve, found: list[_Rivals]) -> Array:
    """Test columns given each of their closest rivals, unless a bound is enough."""
    p_values = np.zeros(len(sieve.evidence.usable))
    doubtful = []
    for rivals in found:
        column = rivals.column
        p_values[column] = rivals.chance_to_be_real(sieve.p_values[(column,)])
        if p_values[column] > NEGLIGIBLE:
            doubtful.append(rivals)
    if not doubtful:
        return p_values

    involved = sorted({(j,) for x in doubtful for j in (x.column, *x.closest)})
    tests = sieve.tests_of(list(dict.fromkeys([*sieve.held, *involved])))
    for column, closest, overlaps in doubtful:
        others = sieve.held_besides((column,))
        # Each column that is like a real one had its own chance to be taken for it.
        n_chances = max(overlaps.sum(), 1)
        worst = 0.0
        for rival in closest:
            p_value = tests.p_value((column,), [*others, (rival,)])
            worst = max(worst, p_value * n_chances)
            if worst >= p_values[column]:  # no further test could change the result
                break
        p_values[column] = min(p_values[column], worst)
    return p_values


def _against_many_valued(sieve: Sieve, found: list[_Rivals]) -> Array:
    """Test columns within the categories of their closest many-valued rival.

    Its many effects make such a rival lose to a stand-in even without luck, so no bound
    can spare the test.
    """
    p_values = np.zeros(len(sieve.evidence.usable))
    for rival in {x.closest[0] for x in found}:
        terms = [(x.column,) for x in found if x.closest[0] == rival]
        tests = sieve.tests_of(
            list(dict.fromkeys([*sieve.held, *terms])), within=[rival]
        )
        for (column,), p_value in tests.p_values(terms, sieve.held).items():
            p_values[column] = p_value
    return p_values


def _find_rivals(
    sieve: Sieve, columns: list[int], *, many_valued: bool
) -> list[_Rivals]:
    """Return the ordinary or the many-valued rivals of the columns that have any."""
    evidence = sieve.evidence
    least = MIN_MANY_VALUED_OVERLAP if many_valued else MIN_OVERLAP
    is_eligible = evidence.usable & (evidence.prior.is_many_valued == many_valued)
    is_eligible[[term[0] for term in sieve.held]] = False
    ranking = np.argsort(-evidence.empty.scores.evidence, kind="stable")
    others = np.sort(ranking[is_eligible[ranking]][:MAX_COMPARED])
    if not columns or not len(others):
        return []
    found = []
    by_column = evidence.overlaps(others, np.array(columns)).T
    for column, overlaps in zip(columns, by_column, strict=True):
        is_rival = (overlaps > least) & (overlaps < MAX_OVERLAP)
        is_rival &= others != column
        if is_rival.any():
            order = np.argsort(-overlaps[is_rival], kind="stable")
            closest = others[is_rival][order[:N_CLOSEST]].tolist()
            found.append(_Rivals(column, closest, overlaps[is_rival]))
    return found
