"""Which way a rule may point, if some columns have a direction."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._table import ColumnType, category_lookup
from ._condition import Condition, conjunction
from ._matching import categories_of

_SIDES = {">": {1}, ">=": {1}, "<": {-1}, "<=": {-1}}


def required_sign(
    conditions: Sequence[Condition],
    directions: Sequence[int],
    types: Sequence[ColumnType],
) -> int:
    """Return 1 if a rule may speak only for higher classes, -1 for lower, 0 for any.

    Raise if it can do neither without going against some direction.
    """
    signs = {
        directions[condition.position] * step
        for condition in conditions
        for step in _steps(condition, types[condition.position].order)
    }
    if {1, -1} <= signs:
        raise ValueError(
            f"The rule {conjunction(conditions)} is not monotone. On columns with a "
            "direction, a rule must have only thresholds, which all point the same "
            "way. Write an interval as two rules."
        )
    return sum(signs)


def _steps(condition: Condition, order: Sequence[Any]) -> set[int]:
    """Return how the result can change as the value rises: 1 to pass, -1 to fail."""
    if not condition.values:
        return set()
    if not order:
        return _SIDES.get(condition.operator, {1, -1})
    is_named = category_lookup(categories_of(condition, order))
    passes = [int((is_named(x) > 0) != condition.excludes) for x in order]
    return set(np.diff(passes).tolist())
