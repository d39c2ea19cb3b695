"""The nearest rows of other classes, under a fuzzy similarity, with no matrix."""

import numpy as np

from .._jit import helper, kernel
from .._typing import Array

T_NORMS = ("lukasiewicz", "minimum", "product")
_LUKASIEWICZ, _MINIMUM = 0, 1  # positions in T_NORMS
# The rows whose distances are worked out together, or skipped together. Shorter chunks
# vectorize less well, and longer ones are skipped less often.
CHUNK = 128


@helper
def _further(t_norm: int, distance: float, difference: float) -> float:
    """Return the distance of two rows, 1 - similarity, with one more column.

    `difference` is between their values in that column. It is clipped to 1, and the
    NaN of a gap counts as 0.
    """
    step = abs(difference)
    step = step if step > 0 else 0.0
    step = step if step < 1 else 1.0
    if t_norm == _LUKASIEWICZ:
        return distance + step if distance + step < 1 else 1.0
    if t_norm == _MINIMUM:
        return distance if distance > step else step
    return 1 - (1 - distance) * (1 - step)


@kernel
def sum_shortfalls(
    rows: Array,  # (some,) int64
    chosen: Array,  # (n_chosen, n_rows) float64, in widths; sorted by the first
    bounds: Array,  # (2, n_chunks) float64: the range of that first one in each chunk
    labels: Array,  # (n_rows,) uint32
    candidates: Array,  # (n_rows, n_candidates) float64
    t_norm: int,
    weights: Array,  # (k,) float64: of the nearest rows, in the unit of the sums
    nearest: Array,  # (k + 1, n_candidates) float64, scratch
    distances: Array,  # (CHUNK,) float64, scratch
    totals: Array,  # (n_candidates,) int64, added to
) -> None:
    """Add up how far some rows' memberships fall short of 1, with each candidate.

    A row's membership is the weighted mean distance to its k nearest rows of other
    classes. The *reach* is the largest distance to the k-th nearest so far, over the
    candidates. A candidate can only move rows apart, so rows that are beyond the reach
    on the chosen columns are skipped. Chunks are visited outward from the row's own, so
    that the reach soon rules most of them out.
    """
    k = len(weights)
    n_chunks = bounds.shape[1]
    n_candidates = len(totals)
    for row in rows:
        nearest[:] = 1.0
        reach = 1.0
        key = chosen[0, row]
        label = labels[row]
        own = candidates[row]
        newest = nearest[k]
        for turn in range(2 * n_chunks):  # 0, +1, -1, +2, -2 and so on from its own
            chunk = row // CHUNK + (turn // 2 + 1 if turn % 2 else -(turn // 2))
            if not 0 <= chunk < n_chunks or reach == 0:
                continue
            if bounds[0, chunk] - key >= reach or key - bounds[1, chunk] >= reach:
                continue
            start = chunk * CHUNK
            classes = labels[start : start + CHUNK]
            for i in range(len(classes)):
                distances[i] = classes[i] == label  # its own class is out of reach
            for j in range(len(chosen)):
                value, values = chosen[j, row], chosen[j, start : start + CHUNK]
                for i in range(len(values)):
                    distances[i] = _further(t_norm, distances[i], values[i] - value)
            for i in range(len(classes)):
                distance = distances[i]
                if distance >= reach:
                    continue
                other = candidates[start + i]
                n_nearer = 0
                for c in range(n_candidates):
                    newest[c] = _further(t_norm, distance, other[c] - own[c])
                    n_nearer += newest[c] < nearest[k - 1, c]
                if n_nearer:
                    reach = _insert(nearest)
        for c in range(n_candidates):
            shortfall = 0.0
            for rank in range(k):
                shortfall += weights[rank] * (1 - nearest[rank, c])
            totals[c] += np.int64(shortfall + 0.5)


@helper
def _insert(nearest: Array) -> float:
    """Insert the last row of `nearest` into each sorted column; return the reach."""
    newest = nearest[-1]
    reach = 0.0
    for rank in range(len(nearest) - 1):
        held = nearest[rank]
        for c in range(len(held)):
            a, b = held[c], newest[c]
            held[c] = a if a < b else b
            newest[c] = b if a < b else a
    for value in nearest[-2]:
        reach = max(reach, value)
    return reach
