"""The ordering algorithm for decision bireducts, of Slezak and Janusz."""

import numpy as np

from .._granules import Granulation
from .._jit import kernel
from .._relations import Relation
from .._threads import TASK_WORK, Threads
from .._typing import Array

MAX_ROWS = 200_000  # rows in conflict are compared in pairs


def find_bireduct(
    relation: Relation, labels: Array, order: Array, threads: Threads
) -> tuple[list[int], Array]:
    """Walk through rows and columns, in which column j is ``n_rows + j``."""
    n_rows, columns, kept = relation.n_rows, list(range(relation.n_columns)), order[:0]

    def in_conflict(some: list[int], rows: Array) -> Array:
        if len(rows) < 2:
            return np.zeros(len(rows), bool)
        part = Granulation(relation.select(some, rows), labels[rows], threads)
        return part.in_conflict(range(len(some)))

    for run in np.split(order, np.flatnonzero(order >= n_rows)):
        if len(run) and run[0] >= n_rows:
            fewer, run = [j for j in columns if j != run[0] - n_rows], run[1:]
            columns = columns if in_conflict(fewer, kept).any() else fewer
        rows = np.append(kept, run)
        doubts = np.flatnonzero(in_conflict(columns, rows)) if len(run) else run
        part, is_kept = relation.select(columns, rows[doubts]), doubts < len(kept)
        windows = [
            np.ascontiguousarray(x.T) for x in (part.codes, part.first, part.last)
        ]
        step, classes = 10 * TASK_WORK // (len(doubts) + 1), labels[rows[doubts]]
        for start in range(int(is_kept.sum()), len(doubts), step):
            _admit(*windows, classes, start, min(start + step, len(doubts)), is_kept)
        kept = np.delete(rows, doubts[~is_kept])
    return columns, np.sort(kept)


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
                else:
                    is_kept[row] = False
                    break
