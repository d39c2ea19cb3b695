"""Shi Kun's rules: one for each distinct row of the table."""

import numpy as np

from ..._typing import Array
from ..model import Condition
from ._sample import Draft, Sample
from ._thresholds import interval_around


def rules_from_rows(sample: Sample, radii: Array, target: int | None) -> list[Draft]:
    """Return a rule for each distinct row that is not blank, in the table's order."""
    table, labels = sample.table, sample.labels

    def conditions_by_code(position: int) -> list[tuple[Condition, ...]]:
        column, radius = table.columns[position], float(radii[position])
        gap = (sample.equals(position, 0),) if sample.gap_is_value[position] else ()
        if radius == 0:
            codes = range(1, len(column.levels) + 1)
            return [gap, *((sample.equals(position, code),) for code in codes)]
        return [gap] + [
            (
                sample.condition(position, ">=", low),
                sample.condition(position, "<=", high),
            )
            for low, high in (interval_around(level, radius) for level in column.levels)
        ]

    choices = [conditions_by_code(j) for j in sample.columns]
    cells = np.column_stack([*(table.columns[j].codes for j in sample.columns), labels])
    first_rows = np.sort(np.unique(cells, axis=0, return_index=True)[1])
    drafts = []
    for *codes, label in cells[first_rows].tolist():
        parts = (choice[code] for choice, code in zip(choices, codes, strict=True))
        conditions = tuple(condition for part in parts for condition in part)
        if conditions and target in (None, label):
            drafts.append(Draft(conditions, label))
    return drafts
