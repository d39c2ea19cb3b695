"""LEM2 and MLEM2, as Jerzy Grzymala-Busse defines them."""

from itertools import compress

import numpy as np

from ..._table import plain
from ..._typing import Array
from ..model import Condition
from ._budget import needed
from ._thresholds import midpoint
from ._training import Draft, Training

# Both fit every row, so their rules and their time grow faster than the table. MLEM2
# narrows a rule by about one row at a step. These many cells take up to about a minute.
MAX_CELLS = {"lem2": 1_000_000, "mlem2": 100_000}


class _Conditions:
    """Every condition that a rule can have, in the order of the columns and values.

    The codes of all columns are put end to end, and each condition is a range of them.
    """

    def __init__(self, training: Training, cuts_numbers: bool) -> None:
        self.training = training
        columns = [training.table.columns[j] for j in training.columns]
        starts = np.cumsum([0, *(len(x.levels) + 1 for x in columns)])
        # Codes of all columns, end to end, of shape (n_rows, n_columns).
        self.codes = np.column_stack([x.codes for x in columns]) + starts[:-1]
        self.is_cut = [
            cuts_numbers and x.kind != "categorical" and len(x.levels) > 1
            for x in columns
        ]
        ranges: list[tuple[int, int, int]] = []
        for slot, column in enumerate(columns):
            n = len(column.levels)
            if self.is_cut[slot]:
                for cut in range(1, n):
                    ranges += [(slot, 1, cut), (slot, cut + 1, n)]
            else:
                ranges += [(slot, code, code) for code in range(1, n + 1)]
            if column.has_gaps and training.gap_is_value[training.columns[slot]]:
                ranges.append((slot, 0, 0))
        self.slots, low, high = np.array(ranges, np.intp).reshape(-1, 3).T
        self.low = low + starts[self.slots]
        self.high = high + starts[self.slots]
        self.starts = starts
        self.sizes = self.coverage(np.arange(len(self.codes)))

    def coverage(self, rows: Array) -> Array:
        """Return the weight of some rows that meets each condition."""
        weights = self.training.row_counts[rows].repeat(self.codes.shape[1])
        codes = self.codes[rows].ravel()
        below = np.bincount(codes + 1, weights, self.starts[-1] + 1).cumsum()
        return (below[self.high + 1] - below[self.low]).round(6)  # so that ties hold

    def block(self, condition: int) -> Array:
        """Return a mask of the rows that meet a condition."""
        codes = self.codes[:, self.slots[condition]]
        return (self.low[condition] <= codes) & (codes <= self.high[condition])

    def implied_by(self, condition: int) -> Array:
        """Return a mask of the conditions that hold wherever this one does."""
        return (self.low <= self.low[condition]) & (self.high >= self.high[condition])

    def written(self, condition: int) -> Condition:
        """Return a condition in the table's own names and values."""
        slot, training = self.slots[condition], self.training
        low = self.low[condition] - self.starts[slot]
        high = self.high[condition] - self.starts[slot]
        position = int(training.columns[slot])
        if not self.is_cut[slot] or low == 0:
            return training.equals(position, low)
        cut = high if low == 1 else low - 1
        pair = training.table.columns[position].levels[cut - 1 : cut + 1]
        value = training.threshold(pair, midpoint)
        return training.condition(position, "<=" if low == 1 else ">", plain(value))


def learn_lem2(
    training: Training, algorithm: str, approximation: str, target: int | None
) -> list[Draft]:
    """Cover the lower or the upper approximation of each class."""
    n_cells = training.table.n_rows * len(training.columns)
    if n_cells > MAX_CELLS[algorithm]:
        raise ValueError(
            f"algorithm={algorithm!r} takes at most {MAX_CELLS[algorithm]:,} "
            f"cells, and this table has {n_cells:,}. Use 'covering', or a selector."
        )
    if not n_cells:
        return []
    conditions = _Conditions(training, cuts_numbers=algorithm == "mlem2")
    columns = range(len(training.columns))
    drafts = []
    for label in np.flatnonzero(training.class_sizes).tolist():
        if target not in (None, label):
            continue
        is_member = training.labels == label
        boundary = training.granulation(is_member).in_conflict(columns)
        is_lower = approximation == "lower"
        concept = is_member & ~boundary if is_lower else is_member | boundary
        for rule in _cover(conditions, concept):
            drafts.append(Draft(tuple(map(conditions.written, rule)), label))
    return drafts


def _cover(conditions: _Conditions, concept: Array) -> list[list[int]]:
    """Return rules that cover the concept and nothing else, none of them needless."""
    rules = []
    blocks = []
    left = concept.copy()
    while left.any():
        rule, goal = _grow(conditions, concept, np.flatnonzero(left))
        if rule:
            rules.append(_shortened(conditions, concept, rule))
            conditions.training.count_rule()
            blocks.append(np.all([conditions.block(x) for x in rules[-1]], axis=0))
            goal = np.flatnonzero(blocks[-1])
        left[goal] = False
    own_rows = [np.flatnonzero(block) for block in blocks]
    return list(compress(rules, needed(own_rows, range(len(rules)), len(left))))


def _grow(
    conditions: _Conditions, concept: Array, goal: Array
) -> tuple[list[int], Array]:
    """Return a rule, and the rows of the goal that it covers.

    The rule is empty if tolerated gaps leave no condition to shut the other rows out.
    """
    rule: list[int] = []
    outside = ~concept
    is_used = np.zeros(len(conditions.sizes), bool)
    while not rule or outside.any():
        coverage = np.where(is_used, 0, conditions.coverage(goal))
        if not coverage.any():
            return [], goal
        tied = np.flatnonzero(coverage == coverage.max())
        best = int(tied[conditions.sizes[tied].argmin()])
        block = conditions.block(best)
        # Two bounds on one side of a column are the tighter one.
        is_implied = conditions.implied_by(best)
        rule = [*(x for x in rule if not is_implied[x]), best]
        goal = goal[block[goal]]
        outside &= block
        is_used |= is_implied
    return rule, goal


def _shortened(conditions: _Conditions, concept: Array, rule: list[int]) -> list[int]:
    """Drop, in the order of addition, the conditions that the rule can do without."""
    fails = {x: ~conditions.block(x)[~concept] for x in rule}
    n_fails = np.sum(list(fails.values()), axis=0)
    for condition in rule[:]:
        if len(rule) > 1 and (n_fails > fails[condition]).all():
            n_fails -= fails[condition]
            rule.remove(condition)
    return rule
