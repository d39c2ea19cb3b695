"""Read a target that may be classes or a number, and the groups of the rows."""

from typing import Any

import narwhals as nw
import numpy as np

from .._params import warn
from .._typing import Array
from ._cells import from_array
from ._columns import Column
from ._inference import infer_column
from ._labels import MANY_CLASSES, Labels, as_vector, read_labels, refuse_gaps
from ._values import Markers, as_quantities, plain

MIN_CLASS_ROWS = 5  # codes with fewer rows each are counts or ranks
# Labels that mostly occur once cannot be learned. In fewer rows than this they may be a
# textbook's table, with one row for each animal.
MIN_ROWS_OF_DISTINCT_TEXT = 30


def read_target(
    y: Any, n_rows: int, target_type: str, markers: Markers
) -> tuple[Labels | None, Array | None]:
    """Return y as classes, as numbers, or as both if it could be either."""
    column = _as_quantity(y, n_rows, target_type)
    if column is None:
        return read_labels(y, n_rows, markers), None
    levels = column.levels
    are_whole = column.kind == "number" and levels.dtype.kind != "f"
    if target_type == "auto" and are_whole and len(levels) <= 2:
        return read_labels(y, n_rows, markers), None
    is_frequent = column.counts >= MIN_CLASS_ROWS
    values_repeat = len(levels) <= MANY_CLASSES or is_frequent.mean() >= 0.5
    may_be_classes = target_type == "auto" and are_whole and values_repeat
    are_time_slots = column.kind == "time" and len(levels) <= MANY_CLASSES
    if (column.words and may_be_classes) or (are_time_slots and target_type == "auto"):
        return read_labels(y, n_rows, markers), None
    if column.has_gaps:
        gap_rows = np.flatnonzero(column.codes == 0)
        refuse_gaps(as_vector(y, n_rows), gap_rows, Markers(()))
    _warn_of_markers(levels, markers)
    codes = column.codes - np.uint32(1)
    labels = Labels(levels, codes) if may_be_classes else None
    return labels, as_quantities(levels)[codes]


def _warn_of_markers(levels: Array, markers: Markers) -> None:
    """Name the values of a numeric target that mark a gap in X."""
    found = levels[markers.among(levels)].tolist()
    if found:
        warn(
            f"y holds {found}, which missing_values lists. In y it is read as an "
            "ordinary value. If it marks a gap there too, drop those rows."
        )


def _as_quantity(y: Any, n_rows: int, target_type: str) -> Column | None:
    """Return y as a column of numbers, dates or durations, unless it holds classes."""
    if target_type == "classes" or (target_type == "auto" and _has_nominal_dtype(y)):
        return None
    cells = from_array(as_vector(y, n_rows))
    try:
        categorical = False if target_type == "numbers" else None
        column = infer_column(cells, "y", Markers(()), categorical)
    except ValueError:
        if target_type == "numbers" or cells.levels.dtype != object:
            raise
        return None
    return None if column.kind == "categorical" else column


def _has_nominal_dtype(y: Any) -> bool:
    """Tell whether y, or a frame's only column, is of categories or booleans."""
    wrapped = nw.from_native(y, allow_series=True, eager_only=True, pass_through=True)
    if isinstance(wrapped, nw.DataFrame):
        wrapped = wrapped[:, 0]
    dtype = str(getattr(wrapped, "dtype", "")).lower()
    return dtype.startswith(("categor", "enum", "bool"))


def refuse_distinct_text(classes: Array, counts: Array) -> None:
    """Raise if the labels are text, and most rows have one of their own."""
    n_rows, n_single = counts.sum(), np.count_nonzero(counts == 1)
    is_text = isinstance(plain(classes[0]), str)
    if is_text and n_rows >= MIN_ROWS_OF_DISTINCT_TEXT and 2 * n_single > n_rows:
        example = plain(classes[(counts == 1).argmax()])
        raise ValueError(
            f"y is text that is mostly distinct: {n_single} of its {n_rows} rows have "
            f"a label of their own, such as {example!r}. Check that it is the right "
            "column. Merge the rare labels or, if they are quantities, convert them "
            "to numbers."
        )


def are_class_codes(levels: Array, counts: Array) -> bool:
    """Tell whether whole numbers that occur so often look like codes of classes."""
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
    texts = list(map(str, cells.levels))
    return np.argsort(np.argsort(texts, kind="stable"))[codes]
