"""Read a target that may be a number, and the groups of the rows."""

from typing import Any

import numpy as np

from .._typing import Array
from ._cells import from_array
from ._columns import infer_column
from ._labels import MANY_CLASSES, as_vector
from ._values import Markers, plain

MIN_CLASS_ROWS = 5  # codes with fewer rows each are counts or ranks


def read_numbers_if_meant(y: Any, n_rows: int, target_type: str) -> Array | None:
    """Return y as floats if it is a number to explain, and None if it holds classes."""
    dtype = str(getattr(y, "dtype", "")).lower()
    is_nominal = dtype.startswith(("categor", "enum", "bool"))
    if target_type == "classes" or (target_type == "auto" and is_nominal):
        return None
    cells = from_array(as_vector(y, n_rows))
    try:
        categorical = False if target_type == "numbers" else None
        column = infer_column(cells, "y", Markers(()), categorical)
    except ValueError:
        if target_type == "numbers" or cells.levels.dtype != object:
            raise
        return None
    if target_type == "auto" and (
        column.kind != "number" or are_class_codes(column.levels, column.counts)
    ):
        return None
    if column.has_gaps:
        gaps = np.flatnonzero(column.codes == 0)
        raise ValueError(
            f"y contains NaN or another gap in {len(gaps)} row(s), first at position "
            f"{gaps[0]}. Drop those rows."
        )
    return column.levels.astype(np.float64)[column.codes - 1]


def are_class_codes(levels: Array, counts: Array) -> bool:
    """Tell whether some distinct numbers, which occur so often, stand for classes."""
    if len(levels) and levels.dtype.kind == "f":  # so some are not whole
        return False
    return len(levels) <= MANY_CLASSES or (
        levels[0] in (0, 1)
        and levels[-1] - levels[0] == len(levels) - 1
        and counts.min() >= MIN_CLASS_ROWS
    )


def read_groups(groups: Any, n_rows: int) -> Array:
    """Return a code for each row's group."""
    cells = from_array(as_vector(groups, n_rows, "groups"))
    if not cells.codes.all() or (
        cells.levels.dtype == object and None in map(plain, cells.levels)
    ):
        raise ValueError("groups has gaps. Give each such row a group of its own.")
    codes = cells.codes.astype(np.intp) - 1
    if cells.levels.dtype != object:
        return codes
    # Objects are coded in the order of the rows, which must not matter.
    return np.argsort(np.argsort(cells.levels.astype(str), kind="stable"))[codes]
