"""The fuzzy-rough dependency of Jensen and Shen, with optional OWA weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._threads import TASK_WORK, Threads
from .._typing import Array
from ._base import Objective
from ._exact import fixed_point_unit
from ._fuzzy_kernels import CHUNK, T_NORMS, sum_shortfalls

TIE = 1e-12  # dependencies that differ by less are equal


@dataclass(frozen=True)
class _Columns:
    columns: tuple[int, ...] = ()

    def add(self, columns: Sequence[int]) -> "_Columns":
        return _Columns((*self.columns, *map(int, columns)))


class FuzzyDependency(Objective):
    """The mean over the rows of their distance to the nearest ones of other classes.

    `positions`, of shape (n_columns, n_rows), are in widths, with NaN for a gap.
    """

    name, monotone = "fuzzy dependency", True

    def __init__(
        self,
        positions: Array,
        labels: Array,
        t_norm: str,
        n_neighbors: int,
        threads: Threads,
    ) -> None:
        self.positions, self.labels, self.threads = positions, labels, threads
        self.t_norm, self.empty = T_NORMS.index(t_norm), _Columns()
        self.unit = fixed_point_unit(len(labels))
        self.slack = len(labels) * math.ceil(TIE * self.unit)
        ranks = np.arange(min(n_neighbors, len(labels)), 0, -1)
        self.weights = ranks / ranks.sum() * self.unit

    def loss(self, state: _Columns) -> int:
        """Return by how much the rows fall short of full membership."""
        return int(self._sums(state.columns, np.zeros((1, len(self.labels))))[0])

    def losses(self, state: _Columns, candidates: Sequence[int] | Array) -> Array:
        """Return the loss with each candidate column added."""
        if not state.columns:  # alone, each column is best sorted by itself
            return super().losses(state, candidates)
        return self._sums(state.columns, self.positions[np.asarray(candidates, int)])

    def value(self, loss: float) -> float:
        """Return the dependency, from 0 to 1."""
        return round(1 - loss / (self.unit * len(self.labels)), 14)

    def _sums(self, columns: tuple[int, ...], candidates: Array) -> Array:
        n_rows, n_candidates = len(self.labels), len(candidates)
        chosen = self.positions[list(columns)] if columns else np.zeros((1, n_rows))
        order = np.argsort(chosen[0])
        chosen, labels = chosen.take(order, axis=1), self.labels[order]
        candidates = np.ascontiguousarray(candidates.T[order])
        starts = np.arange(0, n_rows, CHUNK)  # a gap makes a bound NaN: never too far
        bounds = np.array(
            [x.reduceat(chosen[0], starts) for x in (np.minimum, np.maximum)]
        )

        def add_up(rows: Array) -> Array:
            totals = np.zeros(n_candidates, np.int64)
            scratch = np.empty((len(self.weights) + 1, n_candidates)), np.empty(CHUNK)
            table = chosen, bounds, labels, candidates
            sum_shortfalls(rows, *table, self.t_norm, self.weights, *scratch, totals)
            return totals

        work = n_rows**2 * len(chosen) // 8
        tasks = np.array_split(np.arange(n_rows), min(work // TASK_WORK + 2, n_rows))
        return np.sum(self.threads.map(add_up, tasks, work=work), axis=0)
