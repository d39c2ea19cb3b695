"""Share a scorecard's total among the columns, by exact Shapley values.

A row is compared with each training row in turn. Its columns take the place of that
row's one by one, in a random order, and a column is credited with the mean change that
it brings. For a conjunction that depends only on the two rows' *patterns*: which of the
rule's columns each of them passes.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import beta

from ..._observations import hash_rows
from ..._table import Column
from ..._typing import Array
from ._condition import Condition
from ._matching import Matcher


class Background(NamedTuple):
    """How the training rows pass the columns of one rule."""

    patterns: Array  # (n_patterns, n_columns) bool, with columns as in `by_column`
    shares: Array  # (n_patterns,): of the training weight

    @classmethod
    def of(cls, passed: Array, weights: Array) -> "Background":
        """Count the patterns of some rows, given as `columns_passed` gives them."""
        patterns, pattern_of = _distinct(passed)
        order = np.lexsort([np.arange(len(patterns)), *patterns.T])
        totals = np.bincount(pattern_of, weights)
        return cls(patterns[order], totals[order] / totals.sum())

    def shapley_values(self, passed: Array) -> Array:
        """Return each column's part in whether the rule fires, of `passed`'s shape.

        For each row they add up to 1 or 0, less the share of the training rows on which
        it fires.
        """
        patterns, pattern_of = _distinct(passed)
        values = np.array([self._of_pattern(own) for own in patterns])
        return values[pattern_of].T

    def _of_pattern(self, own: Array) -> Array:
        # No mixture of two rows fires if both fail the same column.
        can_fire = (own | self.patterns).all(axis=1)
        others, shares = self.patterns[can_fire], self.shares[can_fire]
        gained, lost = own & ~others, others & ~own
        n_gained, n_lost = gained.sum(axis=1), lost.sum(axis=1)
        # A gained column makes the rule fire if it comes after the other gained ones,
        # and before all the lost ones. The same order lets a lost one stop the rule.
        of_gained = beta(np.maximum(n_gained, 1), n_lost + 1)
        of_lost = beta(n_gained + 1, np.maximum(n_lost, 1))
        return (shares * of_gained) @ gained - (shares * of_lost) @ lost


def by_column(conditions: Sequence[Condition]) -> dict[int, list[Condition]]:
    """Group a rule's conditions by the position of their column, the lowest first."""
    positions = sorted({condition.position for condition in conditions})
    return {j: [x for x in conditions if x.position == j] for j in positions}


def columns_passed(
    conditions: Sequence[Condition], columns: Mapping[int, Column], n_rows: int
) -> Array:
    """Return which of a rule's columns each row passes: (n_columns, n_rows) bool."""
    parts = list(by_column(conditions).values())
    return Matcher(parts, columns, n_rows, n_classes=1).fired()


def _distinct(passed: Array) -> tuple[Array, Array]:
    """Return the distinct patterns, (n_patterns, n_columns), and each row's."""
    n_rows = passed.shape[1]
    hashes, pattern_of = np.unique_inverse(hash_rows(passed, n_rows))
    examples = np.empty(len(hashes), np.intp)
    examples[pattern_of] = np.arange(n_rows)
    return passed[:, examples].T, pattern_of
