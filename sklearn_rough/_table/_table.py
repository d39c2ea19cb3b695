"""Read a whole table."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._params import check_option
from .._threads import SERIAL, Threads
from .._typing import Array
from ._columns import Column, read_column
from ._labels import Labels, read_labels
from ._names import Names
from ._source import Source
from ._values import Markers

# With fewer rows than this, a tick box or an identifier could be a coincidence.
MIN_ROWS = 20
UNIQUE_SHARE = 0.9
STRAY_SHARE = 0.05
# Reading shorter columns is mostly Python, which threads do not speed up.
MIN_THREADED_ROWS = 4000


@dataclass(frozen=True)
class Table:
    """Typed columns, how their gaps are read, and the labels if there are any."""

    names: Names
    columns: list[Column]
    labels: Labels | None
    gap_is_value: Array
    is_ignored: Array

    @property
    def n_rows(self) -> int:
        """The number of rows, after any blank ones were left out."""
        return len(self.columns[0].codes)

    @property
    def is_categorical(self) -> Array:
        """The mask of the categorical columns."""
        return np.array([column.kind == "categorical" for column in self.columns])


def column_work(n_rows: int, n_columns: int) -> int:
    """Estimate the part of a pass over the columns that threads can share."""
    return 10 * n_rows * n_columns if n_rows >= MIN_THREADED_ROWS else 0


def read_table(
    source: Source,
    y: Any,
    *,
    categorical_features: Any,
    missing: str,
    missing_values: Any,
    drop_blank_rows: bool = False,
    rows: Array | None = None,
    threads: Threads = SERIAL,
) -> Table:
    """Type and encode every column of `source`, for all its rows or only `rows`."""
    check_option(missing, "missing", ("auto", "tolerance", "value"))
    markers = Markers(missing_values)
    declared = _declared_categorical(categorical_features, source.names)
    labels = None if y is None else read_labels(y, source.n_rows, markers)

    def read(j: int) -> Column:
        name = source.names.labels[j]
        return read_column(source.cells(j), name, markers, declared[j] or None)

    work = column_work(source.n_rows, source.n_columns)
    columns = threads.map(read, range(source.n_columns), work=work)
    is_ignored = np.array([_is_identifier(column) for column in columns])
    if is_ignored.any():
        names = [columns[j].name for j in np.flatnonzero(is_ignored)]
        warnings.warn(
            f"Left out as identifiers, since nearly all their values occur once: "
            f"{names}. Drop them, convert them if they are dates or numbers, or name "
            "them in categorical_features to keep them.",
            UserWarning,
            stacklevel=4,
        )
    if drop_blank_rows and missing != "value":
        in_use = [columns[j] for j in np.flatnonzero(~is_ignored)]
        rows = _rows_with_a_value(in_use, tick_boxes=missing == "auto")
    if rows is not None:
        columns = [column.take(rows) for column in columns]
        labels = labels and Labels(labels.classes, labels.codes[rows])
    gap_is_value = np.array(
        [missing == "value" or (missing == "auto" and _is_tick_box(c)) for c in columns]
    )
    return Table(source.names, columns, labels, gap_is_value, is_ignored)


def _declared_categorical(declared: Any, names: Names) -> list[bool]:
    if isinstance(declared, str) and declared in ("auto", "all"):
        return [declared == "all"] * len(names)
    if isinstance(declared, str) or not isinstance(declared, Iterable):
        raise ValueError(
            "categorical_features must be 'auto', 'all', or a list of names, "
            f"positions or booleans; got {declared!r}."
        )
    keys = list(declared)
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        if len(keys) != len(names):
            raise ValueError(
                f"categorical_features is a mask of length {len(keys)}, but X has "
                f"{len(names)} columns."
            )
        return [bool(key) for key in keys]
    chosen = {names.by_name_or_position(key, "categorical_features") for key in keys}
    return [j in chosen for j in range(len(names))]


def _is_identifier(column: Column) -> bool:
    if not column.inferred:
        return False
    n_known = column.counts.sum()
    return n_known >= MIN_ROWS and (column.counts == 1).sum() > UNIQUE_SHARE * n_known


def _is_tick_box(column: Column) -> bool:
    return len(column.levels) == 1 and len(column.codes) >= MIN_ROWS and column.has_gaps


def _rows_with_a_value(columns: list[Column], tick_boxes: bool) -> Array | None:
    """Return the rows that are not blank, or None to keep all of them."""
    if not columns or not all(column.has_gaps for column in columns):
        return None
    known = np.logical_or.reduce([column.codes > 0 for column in columns])
    n_blank = len(known) - known.sum()
    # Where there are boxes to tick, more than a stray blank row means "none ticked".
    unticked = (
        tick_boxes
        and n_blank > STRAY_SHARE * len(known)
        and any(map(_is_tick_box, columns))
    )
    return None if unticked or n_blank in (0, len(known)) else np.flatnonzero(known)
