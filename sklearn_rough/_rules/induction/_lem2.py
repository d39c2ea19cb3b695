"""LEM2 and MLEM2, as Jerzy Grzymala-Busse defines them."""

from typing import Any

import numpy as np

from ..._table import plain
from ..._typing import Array
from ..model import Condition
from ._sample import Draft, Sample
from ._thresholds import midpoint

# Both fit every row, so their rules and their time grow faster than the table. MLEM2
# narrows a rule by about one row at a step. These many cells take up to about a minute.
MAX_CELLS = {"lem2": 1_000_000, "mlem2": 100_000}


class _Conditions:
    """Every condition of a table, each a range of codes; by column and value."""

    def __init__(self, sample: Sample, cuts_numbers: bool) -> None:
        self.sample = sample
        columns = [sample.table.columns[j] for j in sample.columns]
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
                ranges += [
                    x for c in range(1, n) for x in ((slot, 1, c), (slot, c + 1, n))
                ]
            else:
                ranges += [(slot, code, code) for code in range(1, n + 1)]
            if column.has_gaps and sample.gap_is_value[sample.columns[slot]]:
                ranges.append((slot, 0, 0))
        self.slots, low, high = np.array(ranges, np.intp).reshape(-1, 3).T
        self.low, self.high = low + starts[self.slots], high + starts[self.slots]
        self.starts = starts
        self.sizes = self.coverage(np.arange(len(self.codes)))

    def coverage(self, rows: Array) -> Array:
        """Return the weight of some rows that meets each condition."""
        weights = self.sample.row_weights[rows].repeat(self.codes.shape[1])
        below = np.bincount(
            self.codes[rows].ravel() + 1, weights, self.starts[-1] + 1
        ).cumsum()
        return (below[self.high + 1] - below[self.low]).round(6)

    def block(self, condition: int) -> Array:
        """Mask the rows that meet a condition."""
        codes = self.codes[:, self.slots[condition]]
        return (self.low[condition] <= codes) & (codes <= self.high[condition])

    def implied_by(self, condition: int) -> Array:
        """Mask the conditions that hold wherever this one does."""
        return (self.low <= self.low[condition]) & (self.high >= self.high[condition])

    def written(self, condition: int) -> Condition:
        """Return a condition in the table's own names and values."""
        slot, sample = self.slots[condition], self.sample
        low, high = (x[condition] - self.starts[slot] for x in (self.low, self.high))
        position = int(sample.columns[slot])
        if not self.is_cut[slot] or low == 0:
            return sample.equals(position, low)
        cut = high if low == 1 else low - 1
        value: Any = midpoint(sample.table.columns[position].levels[cut - 1 : cut + 1])
        return sample.condition(position, "<=" if low == 1 else ">", plain(value))


def learn_lem2(
    sample: Sample, algorithm: str, approximation: str, target: int | None
) -> list[Draft]:
    """Cover the lower or the upper approximation of each class."""
    n_cells, columns = (
        sample.table.n_rows * len(sample.columns),
        range(len(sample.columns)),
    )
    if n_cells > MAX_CELLS[algorithm]:
        raise ValueError(
            f"algorithm={algorithm!r} takes at most {MAX_CELLS[algorithm]:,} "
            f"cells, and this table has {n_cells:,}. Use 'covering', or a selector."
        )
    if not n_cells:
        return []
    conditions, drafts = _Conditions(sample, algorithm == "mlem2"), []
    for label in np.flatnonzero(sample.class_sizes).tolist():
        if target in (None, label):
            is_member = sample.labels == label
            boundary = sample.granulation(is_member).in_conflict(columns)
            concept = (
                is_member & ~boundary
                if approximation == "lower"
                else is_member | boundary
            )
            for rule in _cover(conditions, concept):
                drafts.append(Draft(tuple(map(conditions.written, rule)), label))
    return drafts


def _cover(conditions: _Conditions, concept: Array) -> list[list[int]]:
    """Return rules that cover the concept and nothing else, none of them needless."""
    rules, blocks, left = [], [], concept.copy()
    while left.any():
        rule, goal = _grow(conditions, concept, np.flatnonzero(left))
        if rule:
            rules.append(_shortened(conditions, concept, rule))
            blocks.append(np.all([conditions.block(x) for x in rules[-1]], axis=0))
            goal = np.flatnonzero(blocks[-1])
        left[goal] = False
    times, needed = np.sum(blocks, axis=0), []
    for rule, block in zip(rules, blocks, strict=True):
        if times[block].min() > 1:
            times -= block
        else:
            needed.append(rule)
    return needed


def _grow(
    conditions: _Conditions, concept: Array, goal: Array
) -> tuple[list[int], Array]:
    """Return a rule, or none if tolerated gaps leave the goal rows no way to one."""
    rule: list[int] = []
    outside, is_used = ~concept, np.zeros(len(conditions.sizes), bool)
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
        goal, outside, is_used = (
            goal[block[goal]],
            outside & block,
            is_used | is_implied,
        )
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
