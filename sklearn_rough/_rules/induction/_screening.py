"""Decide which columns and which categories a learner may use.

A learner tries so many conditions that some always fit by luck. The evidence judges a
column as a whole, and so is much harder to fool.
"""

from dataclasses import replace

import numpy as np

from ..._search import Constraints
from ..._selection import Problem, Similarity, promising_columns
from ..._typing import Array
from ._training import Training

# The evidence of this many rows takes about as long as learning the rules does.
MAX_ROWS = 20_000
# Among up to this many categories, the price of a set guards well enough against luck.
FEW_CATEGORIES = 16
# Among more, a category is named only if at least this share of what its rows show is
# expected to hold on new ones.
MIN_RELIABILITY = 2 / 3


def with_promising_columns(training: Training) -> Training:
    """Leave out the columns that have no evidence."""
    table = training.table
    is_usable = np.isin(np.arange(len(table.columns)), training.columns)
    missing = "value" if training.gap_is_value.any() else "tolerance"
    problem = Problem(table, Similarity(missing=missing), Constraints())
    columns, stands_out = promising_columns(problem.sampled(MAX_ROWS), is_usable)
    return replace(
        training,
        columns=np.array(columns, np.intp),
        n_screened_out=len(training.columns) - len(columns),
        may_be_noise=not stands_out,
    )


def with_reliable_categories(training: Training) -> Training:
    """Keep rules from naming the rare values of a column that has many."""
    columns = training.table.columns
    may_name = {
        j: _reliable_codes(training, j)
        for j in training.columns.tolist()
        if columns[j].kind == "categorical" and len(columns[j].levels) > FEW_CATEGORIES
    }
    return replace(training, may_name=may_name)


def _reliable_codes(training: Training, position: int) -> Array:
    """Return a mask of a column's codes that have enough rows to be judged.

    The more alike the classes of two rows of one category are, the fewer it takes. This
    is the reliability of a mean, by the formula of Spearman and Brown.
    """
    column = training.table.columns[position]
    rows = training.table.observations.independent(np.random.default_rng(0))
    codes = column.codes[rows.rows].astype(np.intp)
    by_category = replace(rows, groups=codes).take(np.flatnonzero(codes)).effective
    assert by_category.groups is not None
    n_rows = np.bincount(by_category.groups, by_category.counts, len(column.levels) + 1)
    correlation = by_category.class_correlation()
    return n_rows * correlation >= MIN_RELIABILITY * (1 + (n_rows - 1) * correlation)
