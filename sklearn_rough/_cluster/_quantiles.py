"""The exact quantiles of columns with too many values to count them all.

A sample of a column's values cuts it into stretches. One pass counts the rows in each,
and another fetches the values of the few stretches that hold a quantile.
"""

from functools import partial
from typing import Any

import numpy as np

from .._relations import N_QUANTILES
from .._table import Source, TableEncoder, as_quantities
from .._typing import Array
from ._tasks import Parts, each, total

LOWEST = np.finfo(np.float64).min


def quantities(encoder: TableEncoder, source: Source, position: int) -> Array:
    """Read a column of numbers or times as floats, with NaN for gaps."""
    values = None if encoder.markers.has_numbers else source.floats(position)
    if values is None or np.isinf(values).any():  # the encoder words the error
        column = encoder.encode(source, position)
        values = np.append(np.nan, as_quantities(column.levels))[column.codes]
    return values


def stretches(
    frames: Parts, encoder: TableEncoder, samples: dict[int, Array]
) -> dict[int, tuple[Array, Array]]:
    """Cut some columns at their quantiles, each of which is a stretch by itself.

    Returns where each stretch starts, and the rows in each after those with a gap.
    """
    if not samples:
        return {}
    starts = {
        j: np.unique([LOWEST, *x, *np.nextafter(x, np.inf)]) for j, x in samples.items()
    }
    counts = total(partial(_merge, np.add), each(_count, frames, encoder, starts))
    wanted = {j: _holding_quantiles(x[1:]) for j, x in counts.items()}
    found = total(
        partial(_merge, _joined), each(_fetch, frames, encoder, starts, wanted)
    )
    return {j: _cut(starts[j], counts[j], wanted[j], *found[j]) for j in samples}


def _holding_quantiles(counts: Array) -> Array:
    ends = counts.cumsum()
    ranks = -(-ends[-1] * np.arange(1, N_QUANTILES) // N_QUANTILES)
    return np.unique(ends.searchsorted(ranks))


def _ranked(frame: Any, encoder: TableEncoder, j: int, starts: Array) -> Any:
    """Return the sorted values, and where each stretch, and then the gaps, start."""
    values = quantities(encoder, Source(frame), j) if len(frame) else np.empty(0)
    ranked = np.sort(values)
    return ranked, ranked.searchsorted(np.append(starts, np.inf))


def _count(frame: Any, encoder: TableEncoder, starts: dict[int, Array]) -> Any:
    counts = {}
    for j, some in starts.items():
        ranked, places = _ranked(frame, encoder, j, some)
        counts[j] = np.append(len(ranked) - places[-1], np.diff(places))
    return counts


def _fetch(
    frame: Any,
    encoder: TableEncoder,
    starts: dict[int, Array],
    wanted: dict[int, Array],
) -> Any:
    found = {}
    for j, some in starts.items():
        ranked, places = _ranked(frame, encoder, j, some)
        values = [ranked[places[k] : places[k + 1]] for k in wanted[j]]
        found[j] = np.unique(np.concatenate(values), return_counts=True)
    return found


def _merge(function: Any, first: dict[int, Any], second: dict[int, Any]) -> Any:
    return {j: function(x, second[j]) for j, x in first.items()}


def _joined(*pairs: tuple[Array, Array]) -> tuple[Array, Array]:
    values, counts = map(np.concatenate, zip(*pairs, strict=True))
    distinct, inverse = np.unique(values, return_inverse=True)
    return distinct, np.bincount(inverse, counts, len(distinct)).astype(np.int64)


def _cut(
    starts: Array, counts: Array, wanted: Array, values: Array, their_counts: Array
) -> tuple[Array, Array]:
    is_kept = counts[1:] > 0
    is_kept[wanted] = False
    starts, sizes = _joined(
        (starts[is_kept], counts[1:][is_kept]), (values, their_counts)
    )
    at = _holding_quantiles(sizes)
    firsts = np.unique([0, *at, *np.minimum(at + 1, len(sizes) - 1)])
    return starts[firsts], np.append(counts[0], np.add.reduceat(sizes, firsts))
