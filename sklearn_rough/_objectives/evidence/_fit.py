"""The regressions of all pools on some *terms*, which can be added and taken away.

A term is a column by itself, or the interaction of two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ..._typing import Array
from ._design_effect import DesignEffect, design_effects
from ._prior import CATEGORY_VARIANCE, Factor, Feature, Prior, pack
from ._regression import Regression, refit
from ._rows import Rows

# The effects of a many-valued column start at 0, and move by bounded steps. This many
# rounds take them to any size that matters.
ROUNDS_FOR_NEW_EFFECTS = 4

Term: TypeAlias = tuple[int, ...]


def features_of(
    prior: Prior, terms: Sequence[Term]
) -> tuple[list[Feature], dict[Term, Array]]:
    """Return the intercept and some terms' features, and the places of each term's."""
    features: list[Feature] = [(Factor(0, np.ones(prior.bins.sizes[0])),)]
    places = {}
    for term in terms:
        own = prior.directions(*term) if len(term) == 1 else [prior.interaction(*term)]
        places[term] = np.arange(len(features), len(features) + len(own))
        features += own
    return features, places


@dataclass(frozen=True)
class Fit:
    """A fitted `Regression` on the same terms for each pool."""

    rows: Rows
    prior: Prior
    terms: tuple[Term, ...]
    regressions: list[Regression]

    @classmethod
    def of_intercept(cls, rows: Rows, prior: Prior, means: list[Array]) -> "Fit":
        """Return the fit on no terms, given the means of each pool's targets."""
        design = pack(features_of(prior, [])[0])
        if not rows.target.pools:
            regressions = [Regression(False, design, np.zeros((1, 1)))]
        else:
            log_odds = (np.log(mean / (1 - mean)) for mean in means)
            regressions = [Regression(True, design, x[:, None]) for x in log_odds]
        return cls(rows, prior, (), refit(rows, regressions))

    @property
    def features(self) -> list[Feature]:
        """The features of the regressions, the intercept first."""
        return self._layout[0]

    @cached_property
    def _layout(self) -> tuple[list[Feature], dict[Term, Array]]:
        return features_of(self.prior, self.terms)

    @cached_property
    def design_effects(self) -> list[DesignEffect]:
        """What weights and groups do to the variance of a score, in each pool."""
        return design_effects(self.rows, self.regressions)

    def is_many_valued(self, term: Term) -> bool:
        """Tell whether a term has an effect for each bin, in place of features."""
        return len(term) == 1 and bool(self.prior.is_many_valued[term[0]])

    def largest_coefficient(self, term: Term) -> float:
        """Return a term's largest effect on log odds, in deviations of its prior."""
        places = self._layout[1][term]
        logistic = (x for x in self.regressions if x.is_logistic)
        sizes = (np.abs(x.coefficients[:, places]).max(initial=0) for x in logistic)
        return float(max(sizes, default=0))

    def on(self, terms: Sequence[Term]) -> "Fit":
        """Return the fit on other terms, starting from this one."""
        if set(terms) == set(self.terms):
            return self
        old_places = self._layout[1]
        features, places = features_of(self.prior, terms)
        design = pack(features)
        many_valued = [term[0] for term in terms if self.is_many_valued(term)]

        def start_from(old: Regression) -> Regression:
            n_targets = len(old.coefficients)
            coefficients = np.zeros((n_targets, len(features)))
            coefficients[:, 0] = old.coefficients[:, 0]
            for term in places.keys() & old_places.keys():
                coefficients[:, places[term]] = old.coefficients[:, old_places[term]]
            effects, variances = {}, {}
            for column in many_valued:
                no_effects = np.zeros((n_targets, self.prior.bins.sizes[column]))
                effects[column] = old.effects.get(column, no_effects)
                usual = np.full((n_targets, 1), CATEGORY_VARIANCE)
                variances[column] = old.variances.get(column, usual)
            return replace(
                old,
                design=design,
                coefficients=coefficients,
                effects=effects,
                variances=variances,
            )

        has_new_effects = any((column,) not in old_places for column in many_valued)
        regressions = refit(
            self.rows,
            [start_from(regression) for regression in self.regressions],
            n_rounds=ROUNDS_FOR_NEW_EFFECTS if has_new_effects else 1,
        )
        return Fit(self.rows, self.prior, tuple(terms), regressions)
