"""Read the target of a partitioned table: as classes or standardised numbers."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._objectives.evidence import clipping_bounds
from .._table import (
    MIN_CLASS_ROWS,
    ColumnNames,
    Markers,
    Reading,
    Source,
    TableEncoder,
    as_quantities,
    read_target,
    refuse_distinct_text,
)
from .._typing import Array
from ._columns import catalogue_columns, look_up, room_for
from ._quantiles import quantities
from ._sketch import Sketch, survey
from ._tasks import Parts, each, total


class ClusterTarget(NamedTuple):
    """What is known of y as a whole."""

    read: Callable[[Source], Array]  # from a partition of y, as a table of one column
    classes: Array | None  # None for numbers
    counts: Array  # the rows in each class, or in each interval of the numbers
    may_be_numbers: bool = False  # whether the classes are whole numbers, and undecided


def read_cluster_target(y: Any, markers: Markers, target_type: str) -> ClusterTarget:
    """Decide what y is, by the same rules as in memory."""
    frames = y.to_frame("y").to_delayed()
    _, (sketch,) = survey(frames, [room_for(y.dtype, None)])
    if sketch.n_gaps:
        raise ValueError(f"y has gaps in {sketch.n_gaps} row(s). Drop those rows.")
    if target_type == "auto" and sketch.cells.typed_categorical:
        target_type = "classes"
    # A short column with the same values stands in for y. More repeats of a value would
    # not change how it is read.
    repeats = np.minimum(sketch.counts, MIN_CLASS_ROWS)
    stand_in = sketch.levels.repeat(repeats)
    if markers.has_numbers and not sketch.is_complete:  # a sample may miss a marker
        found = total(np.union1d, each(_markers_in, frames, markers))
        stand_in = np.append(stand_in, found) if len(found) else stand_in
    labels, numbers = read_target(stand_in, len(stand_in), target_type, markers)
    if labels is None or (numbers is not None and not sketch.is_complete):
        return _as_numbers(frames, sketch)
    if not sketch.is_complete:
        raise ValueError(f"y has over {sketch.room:,} classes. Merge the rare ones.")
    codes = labels.codes[repeats.cumsum() - 1]
    read = partial(look_up, position=0, stored=sketch.levels, codes=codes)
    counts = np.bincount(codes, sketch.counts).astype(np.int64)
    refuse_distinct_text(labels.classes, counts)
    return ClusterTarget(read, labels.classes, counts, numbers is not None)


def _markers_in(frame: Any, markers: Markers) -> Array:
    levels = Source(frame).cells(0).levels if len(frame) else np.empty(0)
    return levels[markers.among(levels)]


def _as_numbers(frames: Parts, sketch: Sketch) -> ClusterTarget:
    """Find how to clip and standardise y. Sums about the median stay precise."""
    names = ColumnNames(["y"], from_frame=True)
    blank = Reading(missing_values=()).blank_encoder(names)
    encoder, (whole,) = catalogue_columns(frames, [sketch], blank, [False])
    if whole.counts[0]:
        raise ValueError(
            f"y has gaps in {whole.counts[0]:.0f} row(s). Drop those rows."
        )
    levels, counts = as_quantities(whole.column.levels), whole.counts[1:]
    middle = levels[counts.cumsum().searchsorted(counts.sum() / 2)]
    read = partial(_scaled, encoder, clipping_bounds(levels, counts))
    mean, square = total(np.add, each(_sums, frames, read, middle)) / counts.sum()
    spread = np.sqrt(max(square - mean**2, 0)) or 1
    return ClusterTarget(partial(read, middle + mean, spread), None, counts)


def _scaled(
    encoder: TableEncoder, bounds: Any, centre: float, spread: float, source: Source
) -> Array:
    return (np.clip(quantities(encoder, source, 0), *bounds) - centre) / spread


def _sums(frame: Any, read: Callable[..., Array], centre: float) -> Array:
    values = read(centre, 1, Source(frame)) if len(frame) else np.empty(0)
    return np.array([values.sum(), values @ values])
