"""Kernels on lists of neighbours.

Open row ``rows[i]`` has ``size[i]`` members, of which the first ``same[i]`` are of its
class. The lists lie end to end in `members`.
"""

from typing import Any

import numpy as np

from .._jit import helper, kernel
from .._typing import Array
from ._terms import Term, evaluate
from .vectors import CODES_PER_VECTOR, add_related, load, no_bits, store


@helper
def _keep_related(
    members: Array,
    start: int,
    count: int,
    codes: Array,
    first: int,
    last: int,
    out: Array,
    end: int,
) -> int:
    """Copy the related ones of `count` members to ``out[end:]``; return how many.

    Every member is written, and the next one overwrites it unless it is related. So
    there is no branch to mispredict.
    """
    n_kept = 0
    for i in range(count):
        member = members[np.uint64(start + i)]
        code = codes[member]
        out[np.uint64(end + n_kept)] = member
        n_kept += (code == 0) | ((first <= code) & (code <= last))
    return n_kept


@kernel
def filter_lists(
    rows: Array,  # (n_open,) uint32
    size: Array,  # (n_open,) uint32, updated
    same: Array,  # (n_open,) uint32, updated
    members: Array,  # (sum of size,) uint32
    codes: Array,  # (n_columns, n_rows) uint32
    first: Array,  # (n_columns, n_rows) uint32
    last: Array,  # (n_columns, n_rows) uint32
    columns: Array,  # (n_added,) uint32
    drops_pure: bool,
    out: Array,  # like members
) -> int:
    """Write the lists that stay open under `columns` to `out`; return their length.

    A list passes through one column after another while it is in cache, and is given
    up as soon as its row is closed.
    """
    start: Any = 0
    end: Any = 0
    for i in range(len(rows)):
        row = rows[i]
        n_own, n_other = np.int64(same[i]), np.int64(size[i] - same[i])
        source, at = members, start
        start += n_own + n_other
        for column in columns:
            values = codes[column]
            low, high = first[column, row], last[column, row]
            n_kept = _keep_related(source, at, n_own, values, low, high, out, end)
            n_other = _keep_related(
                source, at + n_own, n_other, values, low, high, out, end + n_kept
            )
            n_own = n_kept
            source, at = out, end  # further columns filter in place
            if n_other == 0 and (n_own == 1 or drops_pure):
                break
        else:  # the row stays open
            end += n_own + n_other
        size[i], same[i] = n_own + n_other, n_own
    return end


@kernel
def score_lists(
    rows: Array,  # (n_open,) uint32
    size: Array,  # (n_open,) uint32
    same: Array,  # (n_open,) uint32
    members: Array,  # (at least the sum of size,) uint32
    row_codes: Array,  # (n_rows, width) uint32
    first: Array,  # (n_rows, width) uint32
    last: Array,  # (n_rows, width) uint32
    candidates: Array,  # (n_candidates,) uint32
    labels: Array,  # (n_rows,) uint32
    term: Term,
    sizes: Array,  # (width,) uint32, scratch: one row's g with each column added
    sames: Array,  # (width,) uint32, scratch: its s
    totals: Array,  # (n_candidates,) int64
) -> None:
    """Add each row's term to `totals`, with each candidate in turn.

    A member's codes lie side by side, so one comparison serves 16 columns.
    """
    n_vectors = row_codes.shape[1] // CODES_PER_VECTOR
    start = np.uint64(0)
    for i in range(len(rows)):
        row = rows[i]
        middle, stop = start + same[i], start + size[i]
        for vector in range(n_vectors):
            low = load(first, row * n_vectors + vector)
            high = load(last, row * n_vectors + vector)
            counts = no_bits()
            for k in range(start, middle):
                codes = load(row_codes, members[k] * n_vectors + vector)
                counts = add_related(counts, codes, low, high)
            store(sames, vector, counts)
            for k in range(middle, stop):
                codes = load(row_codes, members[k] * n_vectors + vector)
                counts = add_related(counts, codes, low, high)
            store(sizes, vector, counts)
        before = np.int64(size[i])
        label = np.int64(labels[row])
        for j in range(len(candidates)):
            g, s = np.int64(sizes[candidates[j]]), np.int64(sames[candidates[j]])
            totals[j] += evaluate(term, g, s, before, label)
        start = stop
