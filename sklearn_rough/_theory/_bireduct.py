"""The ordering algorithm for decision bireducts, of Slezak and Janusz."""

import numpy as np

from .._granules import Granulation
from .._jit import kernel
from .._relations import Relation
from .._threads import TASK_WORK, Threads
from .._typing import Array

MAX_ROWS = 200_000  # rows in conflict are compared in pairs: up to 2e10 at this size


def find_bireduct(
    relation: Relation, labels: Array, order: Array, threads: Threads
) -> tuple[list[int], Array]:
    """Return the columns and the rows of the bireduct that `order` leads to.

    It starts with all columns and no rows. An entry of `order` adds that row, or for
    ``n_rows + j`` removes column j, unless two kept rows would then conflict.
    """
    n_rows = relation.n_rows
    columns = list(range(relation.n_columns))
    kept = order[:0]

    def in_conflict(some: list[int], rows: Array) -> Array:
        if len(rows) < 2:
            return np.zeros(len(rows), bool)
        part = Granulation(relation.select(some, rows), labels[rows], threads)
        return part.in_conflict(range(len(some)))

    # A run is one column and the rows that follow it. The first run has no column.
    for run in np.split(order, np.flatnonzero(order >= n_rows)):
        if len(run) and run[0] >= n_rows:
            fewer = [j for j in columns if j != run[0] - n_rows]
            if not in_conflict(fewer, kept).any():
                columns = fewer
            run = run[1:]
        if len(run):
            # A row that conflicts with none of these is kept whatever the order.
            rows = np.append(kept, run)
            conflicting = np.flatnonzero(in_conflict(columns, rows))
            is_kept = _keep_in_turn(
                relation.select(columns, rows[conflicting]),
                labels[rows[conflicting]],
                n_kept=int(np.count_nonzero(conflicting < len(kept))),
            )
            kept = np.delete(rows, conflicting[~is_kept])
    return columns, np.sort(kept)


def _keep_in_turn(relation: Relation, labels: Array, n_kept: int) -> Array:
    """Return a mask of the rows to keep, of which the first `n_kept` are settled."""
    n_rows = len(labels)
    is_kept = np.arange(n_rows) < n_kept
    codes = np.ascontiguousarray(relation.codes.T)
    first = np.ascontiguousarray(relation.first.T)
    last = np.ascontiguousarray(relation.last.T)
    step = 10 * TASK_WORK // (n_rows + 1)  # short calls, so that Ctrl-C is prompt
    for start in range(n_kept, n_rows, step):
        _admit(codes, first, last, labels, start, min(start + step, n_rows), is_kept)
    return is_kept


@kernel
def _admit(
    codes: Array,  # (n_rows, n_columns) uint32
    first: Array,  # the same: where each row's window of related codes starts
    last: Array,  # the same: where it ends
    labels: Array,  # (n_rows,) uint32
    start: int,
    end: int,
    is_kept: Array,  # (n_rows,) bool, filled in from `start` to `end`
) -> None:
    """Keep each row in turn, unless it is related to a kept one of another class."""
    for row in range(start, end):
        is_kept[row] = True
        for other in range(row):
            if is_kept[other] and labels[other] != labels[row]:
                for j in range(codes.shape[1]):
                    code = codes[other, j]
                    if code and not first[row, j] <= code <= last[row, j]:
                        break
                else:  # no column tells the two apart
                    is_kept[row] = False
                    break
