"""What noise can gain: the chance levels and prices of selectors and rule learners.

Gains are log likelihood ratios, in nats. Noise takes one past t with a probability of
about exp(-t) at most, so the best of n noise candidates gains about ln n. That is the
*luck* of choosing among n, and everything below is derived from it.
"""

import math
from dataclasses import dataclass

import numpy as np

from ._typing import Array

# How often noise may pass a test of significance: the customary level.
FALSE_ALARM_RATE = 0.05
# The false discovery rate up to which a report calls a column confirmed: the customary
# one in screening.
CONFIRMED_RATE = 0.1
# A textbook's table of a dozen rows is all signal, but nothing in it could beat chance.
# No such table has this many rows.
FEW_ROWS = 60

# The prior odds against the first column of a search, for each candidate. With these,
# shuffled labels gave a column in about one benchmark table in a hundred.
FIRST_STEP_ODDS = 4
# In fewer observations than this, true columns have little evidence, and to miss one
# costs more AUC than to admit noise. Tuned on half of the benchmark's tables.
AMPLE_OBSERVATIONS = 5000
# But no more than this is forgiven, which is the luck of a dozen candidates. Otherwise
# one true column in a wide table would open the door to noise.
MAX_FORGIVEN_NATS = 2.5

# The prices of rules were tuned on the AUC and the size of the rule benchmark's models.
# Candidate conditions overlap, so the best has only a share of the luck of as many
# independent ones. The same goes for the sets of a column's values.
CONDITION_SHARE = 0.55
VALUE_SET_SHARE = 0.7
# In a decision list, conditions that are grown together towards purity are this many
# times as lucky as a single one.
CONJUNCTION_FACTOR = 3.0
# A scorecard asks little of a rule's first condition, since ridge keeps a weak rule
# from doing harm. It asks more of the others, since plain rules add up better.
FIRST_CONDITION_NATS = 0.6
FURTHER_CONDITION_NATS = 4.0
# A threshold is moved off its quantile only for this gain, which is about the chance
# level of the best of three independent places.
MOVED_THRESHOLD_NATS = 4.0
# Where no column has more than luck, rules must gain this much on held-out rows. Pure
# noise does so in about one simulated table in twenty.
HELD_OUT_NATS = 1.5


def luck(n_choices: float) -> float:
    """Return about how much the best of `n_choices` noise candidates gains."""
    return math.log(max(n_choices, 1))


def chance_level(n_choices: float) -> float:
    """Return the gain that the best of some noise candidates seldom exceeds."""
    return luck(n_choices) - math.log(FALSE_ALARM_RATE)


def odds_against_candidate(n_chosen: int, n_candidates: int) -> float:
    """Return the log of the prior odds that a candidate is noise.

    The more columns have been found to matter, the likelier it is that another does.
    """
    return luck(n_candidates / (n_chosen + 1))


def entry_level(n_chosen: int, n_candidates: int, n_observations: float) -> float:
    """Return the evidence that a column needs to be worth adding to a predictor."""
    if n_chosen == 0:
        return luck(n_candidates) + math.log(FIRST_STEP_ODDS)
    odds_against = odds_against_candidate(n_chosen, n_candidates)
    leniency = 1 - min(math.sqrt(n_observations / AMPLE_OBSERVATIONS), 1)
    return odds_against - leniency * min(odds_against, MAX_FORGIVEN_NATS)


def log_odds_of_relevance(evidence: Array) -> Array:
    """Return the log odds that each column is related to the target at all.

    The prior odds are those that fit the evidence of all the columns best, which is
    empirical Bayes. A column with an evidence of -inf does not count.
    """
    # 30 nats leave no doubt, and many more would overflow.
    factors = np.exp(np.minimum(evidence[np.isfinite(evidence)], 30))
    # The share of related columns is on a grid from half a column to half of all.
    shares = np.geomspace(0.5 / len(factors), 0.5, 60)
    likelihoods = [np.log1p(share * (factors - 1)).sum() for share in shares]
    share = shares[np.argmax(likelihoods)]
    return evidence + math.log(share / (1 - share))


def q_values(p_values: Array) -> Array:
    """Return the lowest false discovery rate at which each p-value is a discovery.

    This is the procedure of Benjamini and Hochberg.
    """
    order = np.argsort(p_values, kind="stable")
    rates = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    lowest = np.empty(len(order))
    lowest[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return np.minimum(lowest, 1)


def price_of_partner(n_partners: int) -> float:
    """Return what a candidate pays to interact with the best of some chosen columns.

    The one nat beyond luck is the prior odds against any interaction at all.
    """
    return 1 + luck(n_partners)


def price_of_pair(n_candidates: int) -> float:
    """Return what two candidates pay for being the best pair among all."""
    return 2 * luck(n_candidates)


@dataclass(frozen=True)
class RulePrices:
    """The nats that the parts of a rule must gain. `pruning` multiplies them all."""

    pruning: float

    @property
    def per_nat_of_set(self) -> float:
        """The price of each nat that it takes to name a set of values."""
        return self.pruning * VALUE_SET_SHARE

    def of_value_set(self, n_values: int, n_members: int) -> float:
        """Return how much more a set of a column's values costs than a single one."""
        if n_members < 2:
            return 0.0
        further_luck = luck(math.comb(n_values, n_members)) - luck(n_values)
        return self.per_nat_of_set * max(further_luck, 0)

    def of_condition(self, n_columns: int, n_values: int) -> float:
        """Return the price of choosing one column, and one value or threshold in it."""
        return self.pruning * CONDITION_SHARE * luck((n_columns + 1) * max(n_values, 1))

    def of_list_rule(self, prices_of_conditions: list[float]) -> float:
        """Return the price of the conditions that one step adds to a decision list."""
        first, *further = prices_of_conditions
        return first + CONJUNCTION_FACTOR * sum(further)

    def of_scorecard_rule(self, n_conditions: int) -> float:
        """Return the price of a scorecard's rule, apart from its sets of values."""
        further = FURTHER_CONDITION_NATS * (n_conditions - 1)
        return self.pruning * (FIRST_CONDITION_NATS + further)
