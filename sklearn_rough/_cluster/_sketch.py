"""A column's distinct values and their counts, or a fair sample of those."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pandas.util import hash_array

from .._table import Cells, Source, from_array
from .._typing import Array
from ._tasks import Parts, each, total


@dataclass(frozen=True)
class Sketch:
    """Those of a column's values that have the lowest hashes, up to `room` of them.

    Such a value is kept by every partition that has it. So its count is exact, and the
    sketch does not depend on how the table is partitioned.
    """

    cells: Cells  # with one row for each value
    counts: Array
    n_gaps: int
    room: int
    is_complete: bool = True

    @classmethod
    def of(cls, cells: Cells, room: int, weights: Array | None = None) -> "Sketch":
        """Count the values of some cells."""
        levels = cells.levels
        totals = np.bincount(cells.codes, weights, len(levels) + 1).astype(np.int64)
        kept = np.arange(len(levels))
        if len(levels) > room:
            # Whole numbers are floats in one partition, and integers in another.
            alike = levels.astype(np.float64) if levels.dtype.kind in "iuf" else levels
            hashes = hash_array(alike, categorize=False)
            kept = np.sort(np.argpartition(hashes, room)[:room])
        codes = np.arange(1, len(kept) + 1, dtype=np.uint32)
        cells = replace(cells, levels=levels[kept], codes=codes)
        return cls(cells, totals[1:][kept], int(totals[0]), room, len(levels) <= room)

    @property
    def levels(self) -> Array:
        """The values, as they are stored."""
        return self.cells.levels

    def merged(self, other: "Sketch") -> "Sketch":
        """Return the sketch of the rows of both."""
        some = [x for x in (self, other) if len(x.counts)] or [self]
        levels = [x.levels for x in some]
        cells = from_array(np.concatenate(levels))
        cells = replace(some[0].cells, levels=cells.levels, codes=cells.codes)
        both = Sketch.of(cells, self.room, np.concatenate([x.counts for x in some]))
        is_complete = self.is_complete and other.is_complete and both.is_complete
        return replace(both, n_gaps=self.n_gaps + other.n_gaps, is_complete=is_complete)


def survey(frames: Parts, rooms: list[int]) -> tuple[list[int], list[Sketch]]:
    """Return the number of rows in each partition, and a sketch of each column."""
    sizes, sketches = total(_merge, each(_sketches, frames, rooms))
    if not any(sizes):
        raise ValueError("Found a table with 0 sample(s); at least 1 is required.")
    return sizes, sketches


def _sketches(frame: Any, rooms: list[int]) -> tuple[list[int], list[Sketch]]:
    if not len(frame):
        return [0], []
    source = Source(frame)
    return [len(frame)], [Sketch.of(source.cells(j), x) for j, x in enumerate(rooms)]


def _merge(*both: tuple[list[int], list[Sketch]]) -> tuple[list[int], list[Sketch]]:
    (first_sizes, first), (second_sizes, second) = both
    sizes = first_sizes + second_sizes
    if not (first and second):
        return sizes, first or second
    return sizes, list(map(Sketch.merged, first, second))
