"""The fuzzy-rough dependency of Jensen and Shen, with optional OWA weights."""

import math
from collections.abc import Sequence

import numpy as np

from .._threads import TASK_WORK, Threads
from .._typing import Array
from ._base import ColumnsOnly, Objective
from ._exact import fixed_point_unit
from ._fuzzy_kernels import CHUNK, T_NORMS, sum_shortfalls

# Dependencies that differ by less are equal. It lies above the rounding of float64
# distances, near 1e-16 for each column, and far below any gain that matters.
TIE = 1e-12


class FuzzyDependency(Objective):
    """The mean over the rows of their distance to the nearest ones of other classes.

    `positions`, of shape (n_columns, n_rows), are the values in units of their column's
    width, with NaN for a gap. Rows that are a width apart are not similar at all.
    """

    name = "fuzzy dependency"
    monotone = True

    def __init__(
        self,
        positions: Array,
        labels: Array,
        t_norm: str,
        n_neighbors: int,
        threads: Threads,
    ) -> None:
        self.positions = positions
        self.labels = labels
        self.threads = threads
        self.t_norm = T_NORMS.index(t_norm)
        self.empty = ColumnsOnly()
        self.unit = fixed_point_unit(len(labels))
        self.slack = len(labels) * math.ceil(TIE * self.unit)
        ranks = np.arange(min(n_neighbors, len(labels)), 0, -1)
        self.weights = ranks / ranks.sum() * self.unit

    def loss(self, state: ColumnsOnly) -> int:
        """Return by how much the rows fall short of full membership."""
        constant = np.zeros((1, len(self.labels)))  # a candidate that changes nothing
        return int(self._sums(state.columns, constant)[0])

    def losses(self, state: ColumnsOnly, candidates: Sequence[int] | Array) -> Array:
        if not state.columns:  # score singly, so that each sorts the rows by itself
            return super().losses(state, candidates)
        return self._sums(state.columns, self.positions[np.asarray(candidates, int)])

    def value(self, loss: float) -> float:
        """Return the dependency, from 0 to 1."""
        return round(1 - loss / (self.unit * len(self.labels)), 14)

    def _sums(self, columns: tuple[int, ...], candidates: Array) -> Array:
        """Return the loss of `columns` with each row of `candidates` added in turn."""
        n_rows, n_candidates = len(self.labels), len(candidates)
        chosen = self.positions[list(columns)] if columns else np.zeros((1, n_rows))
        order = np.argsort(chosen[0])
        chosen = chosen.take(order, axis=1)
        labels = self.labels[order]
        candidates = np.ascontiguousarray(candidates.T[order])
        # A gap makes its chunk's bounds NaN, so that the chunk is never skipped.
        starts = np.arange(0, n_rows, CHUNK)
        lows = np.minimum.reduceat(chosen[0], starts)
        highs = np.maximum.reduceat(chosen[0], starts)
        bounds = np.array([lows, highs])

        def add_up(rows: Array) -> Array:
            totals = np.zeros(n_candidates, np.int64)
            sum_shortfalls(
                rows,
                chosen,
                bounds,
                labels,
                candidates,
                self.t_norm,
                self.weights,
                np.empty((len(self.weights) + 1, n_candidates)),  # nearest
                np.empty(CHUNK),  # distances
                totals,
            )
            return totals

        work = n_rows**2 * len(chosen) // 8  # a pair takes a fraction of an operation
        tasks = np.array_split(np.arange(n_rows), min(work // TASK_WORK + 2, n_rows))
        return np.sum(self.threads.map(add_up, tasks, work=work), axis=0)
