"""The nearest rows of other classes, under a fuzzy similarity, with no matrix."""

import numpy as np

from .._jit import helper, kernel
from .._typing import Array

T_NORMS = ("lukasiewicz", "minimum", "product")
CHUNK = 128  # rows whose distances are worked out together, or skipped together


@helper
def _further(t_norm: int, distance: float, difference: float) -> float:
    """Add a column's difference, or NaN for a gap, to a distance, which is 1 - R."""
    step = abs(difference)
    step = step if step > 0 else 0.0
    step = step if step < 1 else 1.0
    if t_norm == 0:
        return distance + step if distance + step < 1 else 1.0
    if t_norm == 1:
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

    A column can only move rows apart. So a row matters only while it is nearer, on the
    chosen columns, than the k-th nearest is with some candidate: the *reach*. Chunks
    are visited outward from the row's own, so that the reach soon rules most out.
    """
    k, n_chunks, n_candidates = len(weights), bounds.shape[1], len(totals)
    for row in rows:
        nearest[:] = 1.0
        reach, key, label = 1.0, chosen[0, row], labels[row]
        own, carried = candidates[row], nearest[k]
        for turn in range(2 * n_chunks):
            chunk = row // CHUNK + (turn // 2 + 1 if turn % 2 else -(turn // 2))
            if not 0 <= chunk < n_chunks or reach == 0:
                continue
            if bounds[0, chunk] - key >= reach or key - bounds[1, chunk] >= reach:
                continue
            start = chunk * CHUNK
            classes = labels[start : start + CHUNK]
            for i in range(len(classes)):
                distances[i] = classes[i] == label
            for j in range(len(chosen)):
                value, values = chosen[j, row], chosen[j, start : start + CHUNK]
                for i in range(len(values)):
                    distances[i] = _further(t_norm, distances[i], values[i] - value)
            for i in range(len(classes)):
                distance = distances[i]
                if distance >= reach:
                    continue
                other, n_nearer = candidates[start + i], 0
                for c in range(n_candidates):
                    carried[c] = _further(t_norm, distance, other[c] - own[c])
                    n_nearer += carried[c] < nearest[k - 1, c]
                if n_nearer:
                    reach = _insert(nearest)
        for c in range(n_candidates):
            shortfall = 0.0
            for rank in range(k):
                shortfall += weights[rank] * (1 - nearest[rank, c])
            totals[c] += np.int64(shortfall + 0.5)


@helper
def _insert(nearest: Array) -> float:
    """Sort each candidate's last entry in among the others; return the new reach."""
    carried, reach = nearest[-1], 0.0
    for rank in range(len(nearest) - 1):
        held = nearest[rank]
        for c in range(len(held)):
            a, b = held[c], carried[c]
            held[c], carried[c] = (a if a < b else b), (b if a < b else a)
    for value in nearest[-2]:
        reach = max(reach, value)
    return reach
