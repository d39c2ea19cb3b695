"""Shi Kun's rules: one for each distinct row of the table."""

from typing import Any

import numpy as np

from ..._relations import Radii
from ..._table import plain
from ..model import Condition, Operator
from ._thresholds import interval_around
from ._training import Draft, Training


def rules_from_rows(
    training: Training, radii: Radii, target: int | None
) -> list[Draft]:
    """Return a rule for each distinct row that is not blank, in the table's order."""
    table = training.table

    def conditions_by_code(position: int) -> list[tuple[Condition, ...]]:
        """Return the conditions for each code of a column, starting with a gap's."""
        has_gap_test = training.gap_is_value[position]
        by_code: list[tuple[Condition, ...]] = [
            (training.equals(position, 0),) if has_gap_test else ()
        ]
        radius, apart = float(radii.sizes[position]), radii.apart.get(position, ())
        for code, level in enumerate(table.columns[position].levels, 1):
            if radius == 0 or level in apart:
                by_code.append((training.equals(position, code),))
                continue
            low, high = interval_around(level, radius)
            tests: list[tuple[Operator, Any]] = [(">=", low), ("<=", high)]
            tests += [("!=", plain(x)) for x in apart if low <= x <= high]
            by_code.append(tuple(training.condition(position, *x) for x in tests))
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
