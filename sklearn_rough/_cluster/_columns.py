"""Type the columns of a partitioned table as a whole, and code each partition alike."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._table import (
    Column,
    ColumnNames,
    ColumnType,
    Markers,
    Source,
    TableEncoder,
    as_quantities,
    identifies,
    infer_column,
)
from .._typing import Array
from ._quantiles import intervals_at_quantiles, quantities
from ._sketch import Sketch
from ._tasks import Parts

MAX_CATEGORIES = 2**16 - 2  # codes have 16 bits
# A column with more distinct numbers is cut at its quantiles. A sample of this size
# then narrows them down to about 1% of its values, which are fetched.
MAX_NUMBERS = 2**14


@dataclass(frozen=True)
class Catalogue:
    """The levels of a whole column, and how a partition is coded by them.

    `stored` holds the column's distinct values as the partitions store them. If there
    were too many it is None, and each level is the lower end of an interval.
    """

    column: Column  # its codes are those of the `stored` values
    counts: Array  # (n_levels + 1,): the rows with each code; 0 is a gap
    stored: Array | None

    @property
    def has_intervals(self) -> bool:
        """Whether a code stands for an interval of values."""
        return self.stored is None and len(self.column.levels) > 0

    def code(self, encoder: TableEncoder, source: Source, position: int) -> Array:
        """Return the code of each row of a partition."""
        if self.stored is not None:
            return look_up(source, position, self.stored, self.column.codes)
        if not len(self.column.levels):
            return np.zeros(source.n_rows, np.uint16)
        values = quantities(encoder, source, position)
        return self.column.levels.searchsorted(values, "right") * ~np.isnan(values)


def look_up(source: Source, position: int, stored: Array, codes: Array) -> Array:
    """Give each row the entry of `codes` for its stored value, or 0 for a gap."""
    cells = source.cells(position)
    places = pd.Index(stored, stored.dtype).get_indexer(cells.levels)
    if (places < 0).any():
        raise ValueError(
            f"Column {source.names[position]!r} changed between two passes over the "
            "table. Seed whatever is random in it, or persist it."
        )
    return np.append(0, codes[places])[cells.codes]


def room_for(dtype: Any, is_categorical: bool | None) -> int:
    """Return how many distinct values of a column are counted."""
    is_quantity = dtype.kind in "iufMm" and not is_categorical
    return MAX_NUMBERS if is_quantity else MAX_CATEGORIES


def catalogue_columns(
    frames: Parts,
    sketches: list[Sketch],
    names: ColumnNames,
    markers: Markers,
    declared: list[bool | None],
) -> tuple[TableEncoder, list[Catalogue]]:
    """Fit an encoder on the sketches, and complete those that are only samples."""
    typed = [
        _typed(sketch, name, markers, categorical)
        for sketch, name, categorical in zip(sketches, names, declared, strict=True)
    ]
    encoder = TableEncoder(names, tuple(fitted for fitted, _ in typed), markers)
    catalogues = [catalogue for _, catalogue in typed]
    samples = {
        j: as_quantities(x.column.levels)
        for j, x in enumerate(catalogues)
        if x.has_intervals
    }
    for j, (starts, counts) in intervals_at_quantiles(frames, encoder, samples).items():
        column = replace(catalogues[j].column, levels=starts)
        catalogues[j] = Catalogue(column, counts, None)
    return encoder, catalogues


def _typed(
    sketch: Sketch, name: Hashable, markers: Markers, categorical: bool | None
) -> tuple[ColumnType, Catalogue]:
    column = infer_column(sketch.cells, name, markers, categorical)
    counts = np.bincount(column.codes, sketch.counts, len(column.levels) + 1)
    counts[0] += sketch.n_gaps
    is_identifier = categorical is None and identifies(column, counts[1:])
    fitted = ColumnType.of(column, is_identifier)
    if sketch.is_complete:
        return fitted, Catalogue(column, counts, sketch.levels)
    if is_identifier:
        blank = replace(column, levels=column.levels[:0])
        return fitted, Catalogue(blank, counts.sum(keepdims=True), None)
    if column.kind == "categorical":
        raise ValueError(
            f"Column {name!r} has over {MAX_CATEGORIES:,} categories, which is the "
            "limit for a Dask table. Drop it, or merge its rare values."
        )
    return fitted, Catalogue(column, counts, None)
