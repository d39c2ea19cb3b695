"""Tell copies of a row from rows that are equal by coincidence.

Copies come from a join, a bootstrap, oversampling or a weight, and add no evidence. In
a table with few possible rows, however, the repeats are the evidence. The constants
are a matter of judgement. To mistake a coincidence for a copy loses some evidence,
whereas the opposite mistake makes noise look real, so they lean to the first.
"""

import numpy as np

from .._typing import Array

# Real columns depend on each other, so they coincide more often than independent ones.
# Up to this many times as often is ordinary.
DEPENDENCE_FACTOR = 4
# Columns that are computed from each other coincide far more often still. So a row is
# also a coincidence if it makes up this many rows and this share of the table, and its
# values are no less likely than one outcome of twenty coin flips.
COMMON_ROWS = 10
COMMON_SHARE = 0.01
COMMON_PROBABILITY = 2.0**-20
# That holds only where such rows make up this much of the table. The copies of a rare
# class are frequent too, but make up a half.
MIN_COMMON_TOTAL = 0.8

# A quantity is continuous if it has more values than ages or percentages have. In a
# short table, it is enough that it has a few, and nearly one for each distinct row.
MAX_DISCRETE_VALUES = 128
MIN_CONTINUOUS_VALUES = 8
CONTINUOUS_VALUES_PER_ROW = 0.75


def are_continuous(n_numbers: Array, n_distinct_rows: float) -> Array:
    """Return a mask of the quantities whose values seldom recur, given their counts."""
    enough = max(CONTINUOUS_VALUES_PER_ROW * n_distinct_rows, MIN_CONTINUOUS_VALUES)
    return (n_numbers > MAX_DISCRETE_VALUES) | (n_numbers >= enough)


def are_coincidences(
    hashes: Array, log_probabilities: Array, repeats: Array, n_rows: float
) -> Array:
    """Return a mask of the distinct rows whose repeats could well be independent.

    Parameters
    ----------
    hashes : ndarray of shape (n_distinct,)
        The hash of each row's columns. Rows that differ only in their target share it.
    log_probabilities : ndarray of shape (n_distinct,)
        The log probability of each row's values, if the columns were independent.
    repeats : ndarray of shape (n_distinct,)
        How often each row occurs.
    n_rows : float
        The rows of the whole table, repeats included.
    """
    _, kinds, n_targets = np.unique(hashes, return_inverse=True, return_counts=True)
    has_other_target = n_targets[kinds] > 1  # a copy would have the same one
    probabilities = np.exp(log_probabilities)
    is_expected = repeats - 1 <= DEPENDENCE_FACTOR * n_rows * probabilities
    is_frequent = repeats >= max(COMMON_ROWS, COMMON_SHARE * n_rows)
    is_common = is_frequent & (probabilities >= COMMON_PROBABILITY)
    is_common &= repeats[is_frequent].sum() >= MIN_COMMON_TOTAL * repeats.sum()
    return has_other_target | is_expected | is_common
