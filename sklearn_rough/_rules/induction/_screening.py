"""Decide which columns and which categories a learner may use.

A learner tries so many conditions that some always fit by luck. The evidence judges a
column as a whole, and so is much harder to fool.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.special import rel_entr

from ..._chance import chance_level
from ..._observations import Observations
from ..._search import Constraints
from ..._selection import (
    Problem,
    Similarity,
    ask_for_groups,
    classes_wander,
    group_discount,
    promising_columns,
)
from ..._table import Table
from ..._typing import Array
from ._training import Training

# The evidence of this many rows takes about as long as learning the rules does.
MAX_ROWS = 20_000
# Among up to this many categories, the price of a set guards well enough against luck.
FEW_CATEGORIES = 16
# Among more, an ordinary category is named only if at least this share of what its rows
# show is expected to hold on new ones.
MIN_RELIABILITY = 2 / 3
MAX_TESTED_CLASSES = 100  # the largest; this only bounds the work


def with_promising_columns(training: Training) -> Training:
    """Leave out the columns that have no evidence."""
    problem = _as_problem(training).sampled(MAX_ROWS)
    is_usable = np.isin(np.arange(len(training.table.columns)), training.columns)
    columns, stands_out = promising_columns(problem, is_usable)
    return replace(
        training,
        columns=np.array(columns, np.intp),
        n_screened_out=len(training.columns) - len(columns),
        may_be_noise=not stands_out,
    )


def warn_of_time_order(training: Training) -> None:
    """Ask for groups if the rows are a series, in which unrelated columns look real."""
    if classes_wander(_as_problem(training)):
        ask_for_groups("A rule that only follows a drift can then look real.")


def _as_problem(training: Training) -> Problem:
    missing = "value" if training.gap_is_value.any() else "tolerance"
    return Problem(training.table, Similarity(missing=missing), Constraints())


def row_worth(table: Table, columns: Iterable[int]) -> float:
    """Return the evidence in a unit of weight, for rules on some columns."""
    worth = table.observations.row_worth
    if table.groups is None:
        return worth
    is_usable = np.isin(np.arange(len(table.columns)), list(columns))
    return worth * group_discount(
        Problem(table, Similarity(), Constraints()), is_usable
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
    """Return a mask of a column's codes whose rows can be believed.

    Those are the ones that beat chance by themselves, and those with enough rows. The
    more alike the classes of two rows of one category are, the fewer it takes. That is
    the reliability of a mean, by the formula of Spearman and Brown.
    """
    column = training.table.columns[position]
    n_codes = len(column.levels) + 1
    rows = training.table.observations.independent(np.random.default_rng(0))
    codes = column.codes[rows.rows].astype(np.intp)
    n_rows = np.bincount(codes, rows.counts, n_codes)
    stands_out = _beat_chance(codes, rows, n_rows)

    # One category that stands out says nothing of the others.
    is_other = (codes > 0) & ~stands_out[codes]
    if not is_other.any():
        return stands_out
    others = replace(rows, groups=codes).take(np.flatnonzero(is_other))
    correlation = others.effective.class_correlation()
    needed = MIN_RELIABILITY * (1 + (n_rows - 1) * correlation)
    return stands_out | (n_rows * correlation >= needed)


def _beat_chance(codes: Array, rows: Observations, n_rows: Array) -> Array:
    """Return a mask of the codes with far more, or far fewer, rows of some class."""
    shares = rows.class_sizes / rows.size
    largest = np.argsort(-shares, kind="stable")[:MAX_TESTED_CLASSES]
    evidence = np.zeros(len(n_rows))
    for label in largest:
        members = np.bincount(codes, rows.counts * (rows.classes == label), len(n_rows))
        expected = shares[label] * n_rows
        nats = rel_entr(members, expected) + rel_entr(
            n_rows - members, n_rows - expected
        )
        evidence = np.maximum(evidence, nats)
    return evidence > chance_level(len(n_rows) * len(largest))
