"""A cluster's rows that have no known value. They are judged as in memory."""

from dataclasses import replace

import numpy as np

from .._objectives.evidence import clipping_bounds, standardised
from .._observations import Observations
from .._relations import blank_rows_say_something
from .._table import Table
from .._typing import Array
from ._table import ClusterTable, Part
from ._tasks import each, join, total


def without_stray_blanks(table: ClusterTable, missing: str) -> ClusterTable:
    """Leave out the rows with no known value, unless being blank says something."""
    used = np.flatnonzero(~table.encoder.is_ignored)
    if missing == "value" or not all(table.catalogues[j].counts[0] for j in used):
        return table
    known = table.take(each(_known_rows, table.parts, used))
    if known.n_rows in (0, table.n_rows):
        return table
    y, is_blank = total(join, each(_target_and_blanks, table.parts, used))
    if blank_rows_say_something(_stand_in(table, y, is_blank), is_blank, missing):
        return table

    catalogues = list(table.catalogues)
    for j in used:
        counts = catalogues[j].counts.copy()
        counts[0] -= is_blank.sum()
        catalogues[j] = replace(catalogues[j], counts=counts)
    known = replace(known, catalogues=catalogues)
    if table.target.classes is None:
        return _standardised_again(known, y[~is_blank])
    sizes = np.bincount(y[~is_blank], minlength=len(table.target.classes))
    return replace(known, target=table.target._replace(counts=sizes))


def _standardised_again(table: ClusterTable, y: Array) -> ClusterTable:
    """Clip and scale a numeric target by its values `y` in the rows that are left."""
    clipped, scaled = np.clip(y, *clipping_bounds(y, None)), standardised(y, None)
    ends = [clipped.min(), clipped.max()], [scaled.min(), scaled.max()]
    return replace(table, parts=each(_rescaled, table.parts, *ends))


def _rescaled(part: Part, old_ends: list[float], new_ends: list[float]) -> Part:
    return part._replace(y=np.interp(part.y, old_ends, new_ends))


def _stand_in(table: ClusterTable, y: Array, is_blank: Array) -> Table:
    """Return a table with these levels and this target, and gaps in the blank rows."""
    codes = (~is_blank).astype(np.uint32)
    stand_in = table.in_memory([codes] * len(table.catalogues), y)
    has_classes = stand_in.labels is not None
    classes = y if has_classes else np.zeros(len(y))
    return replace(
        stand_in, inherited=Observations.of_each_row(classes.astype(np.uint32))
    )


def _known_rows(part: Part, used: Array) -> Array:
    return np.flatnonzero(part.codes[used].any(axis=0))


def _target_and_blanks(part: Part, used: Array) -> tuple[Array, Array]:
    return part.y, np.count_nonzero(part.codes[used], axis=0) == 0
