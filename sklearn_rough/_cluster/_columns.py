"""Type the columns of a partitioned table as a whole, and code each partition alike."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._objectives.evidence import MIN_RETURNING_SHARE, Recurrence
from .._relations import MAX_EXACT_NUMBERS
from .._table import (
    Column,
    Source,
    TableEncoder,
    as_quantities,
    identifies,
    infer_column,
    read_every_column,
)
from .._typing import Array
from ._quantiles import intervals_at_quantiles, quantities
from ._sketch import Sketch
from ._tasks import Parts, each, total

MAX_CATEGORIES = 2**16 - 2  # codes have 16 bits


@dataclass(frozen=True)
class Catalogue:
    """The levels of a whole column, and how a partition is coded by them.

    `stored` holds the column's distinct values as the partitions store them. If there
    were too many it is None, and each level is the lower end of an interval.
    """

    column: Column  # its codes are those of the `stored` values
    counts: Array  # (n_levels + 1,): the rows with each code; 0 is a gap
    stored: Array | None
    recurrence: Recurrence
    may_hide_ids: bool = False  # whether its intervals hold whole numbers that recur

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
    return MAX_EXACT_NUMBERS if is_quantity else MAX_CATEGORIES


def catalogue_columns(
    frames: Parts,
    sketches: list[Sketch],
    blank: TableEncoder,
    declared: list[bool | None],
) -> tuple[TableEncoder, list[Catalogue]]:
    """Fit a blank encoder on the sketches, and complete those that are only samples."""

    def read(j: int) -> Column:
        cells, name = sketches[j].cells, blank.names[j]
        return infer_column(
            cells, name, blank.markers_of(j), declared[j], sketches[j].counts
        )

    columns = read_every_column(read, len(sketches))
    is_identifier = [
        categorical is None and identifies(column, _counts(column, sketch)[1:])
        for column, sketch, categorical in zip(columns, sketches, declared, strict=True)
    ]
    catalogues = list(map(_catalogue, columns, sketches, is_identifier))
    encoder = blank.with_columns(columns, is_identifier)
    sampled_text = [
        j for j, x in enumerate(catalogues) if x.has_intervals and x.column.from_text
    ]
    if sampled_text:
        for j, words in _words_by_column(frames, encoder, sampled_text).items():
            columns[j] = replace(columns[j], words=words)
            catalogues[j] = replace(catalogues[j], column=columns[j])
        encoder = blank.with_columns(columns, is_identifier)
    samples = {
        j: as_quantities(x.column.levels)
        for j, x in enumerate(catalogues)
        if x.has_intervals
    }
    intervals = intervals_at_quantiles(frames, encoder, samples)
    for j, (starts, counts, special) in intervals.items():
        column = replace(catalogues[j].column, levels=starts, special=special)
        catalogues[j] = replace(catalogues[j], column=column, counts=counts)
    return encoder, catalogues


def _words_by_column(
    frames: Parts, encoder: TableEncoder, positions: list[int]
) -> dict[int, tuple[str, ...]]:
    """Find all the words among some columns' quantities, which a sample may miss."""
    # A column that has one word takes any word for a gap.
    lenient = replace(
        encoder, types=tuple(replace(x, words=("",)) for x in encoder.types)
    )
    found = total(set.union, each(_words, frames, lenient, positions))
    return {j: tuple(sorted(word for k, word in found if k == j)) for j in positions}


def _words(frame: Any, encoder: TableEncoder, positions: list[int]) -> set[Any]:
    if not len(frame):
        return set()
    return {(j, x) for j in positions for x in encoder.read(Source(frame), j).words}


def _counts(column: Column, sketch: Sketch) -> Array:
    """Return the number of rows with each code."""
    counts = np.bincount(column.codes, sketch.counts, len(column.levels) + 1)
    counts[0] += sketch.n_gaps
    return counts


def _catalogue(column: Column, sketch: Sketch, is_identifier: bool) -> Catalogue:
    counts = _counts(column, sketch)
    recurrence = Recurrence.of(counts[1:], is_number=column.kind != "categorical")
    if sketch.is_complete:
        return Catalogue(column, counts, sketch.levels, recurrence)
    if is_identifier:
        blank = replace(column, levels=column.levels[:0])
        return Catalogue(blank, counts.sum(keepdims=True), None, recurrence)
    if column.kind == "categorical":
        raise ValueError(
            f"Column {column.name!r} has over {MAX_CATEGORIES:,} categories, which is "
            "the limit for a Dask table. Drop it, or merge its rare values."
        )
    recurs = recurrence.rows_per_value * (1 - MIN_RETURNING_SHARE) >= 1
    return Catalogue(column, counts, None, recurrence, recurs and column.is_whole)
