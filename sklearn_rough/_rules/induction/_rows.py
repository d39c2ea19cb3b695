"""Shi Kun's rules: one for each distinct row of the table."""

import numpy as np

from ..._typing import Array
from ..model import Condition
from ._thresholds import interval_around
from ._training import Draft, Training


def rules_from_rows(
    training: Training, radii: Array, target: int | None
) -> list[Draft]:
    """Return a rule for each distinct row that is not blank, in the table's order."""
    table = training.table

    def conditions_by_code(position: int) -> list[tuple[Condition, ...]]:
        """Return the conditions for each code of a column, starting with a gap's."""
        has_gap_test = training.gap_is_value[position]
        by_code: list[tuple[Condition, ...]] = [
            (training.equals(position, 0),) if has_gap_test else ()
        ]
        for code, level in enumerate(table.columns[position].levels, 1):
            if radii[position] == 0:
                by_code.append((training.equals(position, code),))
                continue
            low, high = interval_around(level, float(radii[position]))
            at_least = training.condition(position, ">=", low)
            by_code.append((at_least, training.condition(position, "<=", high)))
        return by_code

    choices = [conditions_by_code(j) for j in training.columns]
    codes = [table.columns[j].codes for j in training.columns]
    cells = np.column_stack([*codes, training.labels])
    first_rows = np.sort(np.unique(cells, axis=0, return_index=True)[1])
    drafts = []
    for *codes, label in cells[first_rows].tolist():
        parts = (choice[code] for choice, code in zip(choices, codes, strict=True))
        conditions = tuple(condition for part in parts for condition in part)
        if conditions and target in (None, label):
            drafts.append(Draft(conditions, label))
    return drafts
