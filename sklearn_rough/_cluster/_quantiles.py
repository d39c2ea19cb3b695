"""The exact quantiles of columns that have too many values to count them all.

A sample of a column's values cuts it into intervals. One pass counts the rows in each,
and another fetches the values of the few intervals that hold a quantile, or that bear
on whether a value is special.
"""

from functools import partial
from typing import Any

import numpy as np

from .._relations import MAX_RUN, MIN_SHARE, find_special, quantile_ranks
from .._table import Source, TableEncoder, as_quantities
from .._typing import Array
from ._tasks import Parts, each, total

LOWEST = np.finfo(np.float64).min


def quantities(encoder: TableEncoder, source: Source, position: int) -> Array:
    """Read a column of numbers or times as floats, with NaN for gaps."""
    has_markers = encoder.markers_of(position).has_numbers
    values = None if has_markers else source.floats(position)
    if values is None or np.isinf(values).any():  # the encoder words the error
        column = encoder.read(source, position)
        values = np.append(np.nan, as_quantities(column.levels))[column.codes]
    return values


def intervals_at_quantiles(
    frames: Parts, encoder: TableEncoder, samples: dict[int, Array]
) -> dict[int, tuple[Array, Array, Array]]:
    """Cut some columns into their quantiles and the intervals between those.

    Returns, for each, the lower ends of the intervals, the number of rows with a gap
    followed by the number in each interval, and the special values.
    """
    if not samples:
        return {}
    starts = {
        j: np.unique([LOWEST, *x, *np.nextafter(x, np.inf)]) for j, x in samples.items()
    }
    counts = total(partial(_merge, np.add), each(_count, frames, encoder, starts))
    wanted = {j: _to_fetch(x[1:]) for j, x in counts.items()}
    fetched = each(_fetch, frames, encoder, starts, wanted)
    found = total(partial(_merge, _joined), fetched)
    return {j: _cut(starts[j], counts[j], wanted[j], found[j]) for j in samples}


def _to_fetch(counts: Array) -> Array:
    """Return the intervals whose values are needed, given the rows in each."""
    filled = np.flatnonzero(counts)
    is_needed = counts[filled] >= MIN_SHARE * counts.sum()
    if is_needed.any():  # a special value is judged by its neighbours, and by the ends
        is_needed = np.convolve(is_needed, np.ones(3))[1:-1] > 0
        is_needed[: MAX_RUN + 2] = is_needed[-MAX_RUN - 2 :] = True
    return np.union1d(_holding_quantiles(counts), filled[is_needed])


def _holding_quantiles(counts: Array) -> Array:
    """Return the intervals that hold a quantile, given the rows in each."""
    ends = counts.cumsum()
    return np.unique(ends.searchsorted(quantile_ranks(ends[-1]), side="right"))


def _ranked(frame: Any, encoder: TableEncoder, j: int, starts: Array) -> Any:
    """Return the sorted values, and where each interval and then the gaps begin."""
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
    """Merge pairs of distinct values and their counts."""
    values, counts = map(np.concatenate, zip(*pairs, strict=True))
    distinct, inverse = np.unique(values, return_inverse=True)
    return distinct, np.bincount(inverse, counts, len(distinct)).astype(np.int64)


def _cut(
    starts: Array, counts: Array, wanted: Array, fetched: tuple[Array, Array]
) -> tuple[Array, Array, Array]:
    """Put the fetched values in place of their intervals, and merge most of them."""
    n_gaps, sizes = counts[0], counts[1:]
    is_kept = sizes > 0
    is_kept[wanted] = False
    starts, sizes = _joined((starts[is_kept], sizes[is_kept]), fetched)
    is_special = find_special(starts, sizes)
    own = np.union1d(_holding_quantiles(sizes), np.flatnonzero(is_special))
    firsts = np.unique([0, *own, *np.minimum(own + 1, len(sizes) - 1)])
    merged = np.append(n_gaps, np.add.reduceat(sizes, firsts))
    return starts[firsts], merged, starts[is_special]
