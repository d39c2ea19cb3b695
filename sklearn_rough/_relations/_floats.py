"""The levels of any quantity as plain numbers."""

import numpy as np

from .._table import EXACT_FLOAT
from .._typing import Array


def as_numbers(levels: Array) -> tuple[Array, float]:
    """Return the levels as numbers, and how many of those make one unit of a radius.

    They are floats where that is exact, and otherwise Python's numbers. Times are
    counted in their own ticks, and the unit of their radius is a second.
    """
    per_unit = 1.0
    if levels.dtype.kind in "Mm":
        if np.datetime_data(levels.dtype)[0] not in ("ms", "us", "ns"):
            levels = levels.astype(levels.dtype.kind + "8[s]")
        tick = np.ones((), levels.dtype.str.replace("M8", "m8"))
        per_unit = float(np.timedelta64(1, "s") / tick)
        levels = levels.astype(np.int64)
    is_integer = levels.dtype.kind in "iu"
    if is_integer and max(-int(levels[0]), int(levels[-1])) > EXACT_FLOAT:
        levels = levels.astype(object)
    elif levels.dtype != object:
        levels = levels.astype(np.float64)
    return levels, per_unit


def as_floats(levels: Array) -> Array:
    """Return levels as floats in the unit of a radius. The origin may be shifted."""
    if levels.dtype.kind == "f" or not len(levels):
        return np.require(levels, np.float64, ["C", "W"])
    numbers, per_unit = as_numbers(levels)
    return (numbers - numbers[len(numbers) // 2]).astype(np.float64) / per_unit
