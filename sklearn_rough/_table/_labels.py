"""Read the class column."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from .._typing import Array
from ._cells import from_array
from ._columns import read_column
from ._values import Markers, as_number

MANY_CLASSES = 20  # more numbers than this are seldom meant as classes
_BIN_IT = "bin it first, for example with pd.qcut(y, 4, labels=False)."


@dataclass(frozen=True)
class Labels:
    """Row ``i`` is of class ``classes[codes[i]]``."""

    classes: Array
    codes: Array


def as_label(label: Any) -> Any:
    """Return an entry of ``classes_`` as a Python object, unless it is a NumPy time."""
    return (
        label.item()
        if isinstance(label, np.generic) and label.dtype.kind not in "Mm"
        else label
    )


def read_labels(y: Any, n_rows: int, markers: Markers) -> Labels:
    """Encode class labels, or raise if they are not one known class per row."""
    values = np.asarray(y)
    if values.dtype.kind in "US" and not isinstance(y, np.ndarray):
        values = np.asarray(y, dtype=object)  # NumPy would turn [1, "a"] into text
    if values.ndim != 1:
        rows = np.arange(values.size).reshape(values.shape)
        values = values.ravel()[column_or_1d(rows, warn=True)]
    if len(values) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} and "
            f"{len(values)}. Pass one label per row."
        )
    if values.dtype.kind == "f":
        _refuse_continuous(values[~np.isnan(values)].tolist())
    # A 0 or -1 that marks a gap in X is an ordinary label.
    markers = Markers([x for x in markers.values if as_number(x) is None])
    column = read_column(from_array(values), "y", markers, categorical=True)
    if column.has_gaps:
        gaps = np.flatnonzero(column.codes == 0)
        raise ValueError(
            f"y contains NaN or another missing label in {len(gaps)} row(s), first "
            f"{values[gaps[0]]!r} at position {gaps[0]}. Drop those rows or, if that "
            "is a class, take it out of missing_values."
        )
    _refuse_continuous(column.levels.tolist())
    if len({isinstance(x, str) for x in column.levels}) > 1:
        raise ValueError(
            f"y mixes text and other labels: {column.levels.tolist()[:10]}. Convert "
            "it to one type."
        )
    many = len(column.levels) > max(MANY_CLASSES, n_rows / 4)
    if many and all(as_number(x) is not None for x in column.levels):
        warnings.warn(
            f"y has {len(column.levels)} distinct numbers in {n_rows} rows, and each "
            f"is taken as a class. If it is a regression target: {_BIN_IT}",
            UserWarning,
            stacklevel=5,
        )
    codes = column.codes - np.uint32(1)
    if values.dtype.kind not in "OU":
        classes = np.unique(values)
    elif isinstance(column.levels[0], str):
        classes = column.levels.astype(values.dtype)
    else:
        classes = np.array(column.levels.tolist())
    order = np.argsort(classes, kind="stable")
    return Labels(classes[order], np.argsort(order).astype(np.uint32).take(codes))


def _refuse_continuous(labels: list[Any]) -> None:
    for label in labels:
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"Unknown label type: continuous. y contains {label}, but rough sets "
                f"need classes: {_BIN_IT}"
            )
