"""The one search: start from the core or from nothing, add greedily, then prune."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from .._granules import Granules
from .._measures import MeasureFactory, held_out_loss
from .._typing import Array
from ._leave_one_out import find_core, prune

# How often noise may pass for signal, at most, in one step.
FALSE_ALARM_RATE = 0.05

# Called with the current phase, and the number of columns added since the last call.
Progress: TypeAlias = Callable[[str, int], object]


def beats_chance(n_candidates: int) -> float:
    """Return the gain in held-out log loss that the best of many columns must exceed.

    The gain acts as a log likelihood ratio, which noise takes past t with a
    probability of about exp(-t) at most.
    """
    return math.log(max(n_candidates, 1) / FALSE_ALARM_RATE)


@dataclass(frozen=True)
class Strategy:
    """What makes one selector differ from another."""

    stop: MeasureFactory
    step: tuple[MeasureFactory, ...] = ()  # later ones break ties; default: `stop`
    must_improve: bool = False  # choose only among the columns that improve `stop`
    from_core: bool = False


@dataclass(frozen=True)
class Reduct:
    """Columns in the order of selection, and why the search ended there."""

    columns: list[int]
    reason: str
    core: list[int]


class Search:
    """Searches on one table with one strategy."""

    def __init__(
        self, root: Granules, strategy: Strategy, progress: Progress = lambda *_: None
    ) -> None:
        self.root, self.strategy, self.progress = root, strategy, progress
        self.measure = strategy.stop(root)
        self.steps = [make(root) for make in strategy.step] or [self.measure]
        self._totals: dict[tuple[int, ...], int] = {}  # of the sets met so far

    def run(self, columns: Sequence[int], tol: float | Literal["auto"]) -> Reduct:
        """Return a reduct of `columns`."""
        if tol == "auto":
            return self._run_until_chance(columns)
        measure = self.measure
        self.progress("measuring all columns", 0)
        goal, core = self.total_of(columns), []
        if self.strategy.from_core:
            self.progress("finding the core", 0)
            core = [
                column for column, _ in find_core(self.root, columns, measure, goal)
            ]
        # Without monotonicity the goal is only a floor, and tol has to wait for it.
        limit = self._limit(goal, tol if measure.monotone else 0)
        path, totals = [], [self.total(self.root)]
        if totals[0] > limit or not measure.monotone:
            for granules in self.grow(self.root, columns, first=core):
                total = self.total(granules)
                if totals[-1] <= limit and total >= totals[-1] - measure.slack:
                    break
                path.append(granules.columns[-1])
                totals.append(total)
                if total == 0 or (total <= limit and measure.monotone):
                    break
        reason = "reduct" if measure.monotone or totals[-1] == 0 else "no_improvement"
        if not measure.monotone:
            goal = totals[-1]
            limit = self._limit(goal, tol)
            path = path[: next(i for i, total in enumerate(totals) if total <= limit)]
        self.progress("pruning", 0)
        path = prune(self.root, path, measure, limit)
        if tol and self.total_of(path) > goal + measure.slack:
            reason = "tolerance"
        return Reduct(path, reason, core)

    def _limit(self, goal: int, tol: float) -> int:
        allowance = tol * max(self.total(self.root) - goal, 0)
        # 0.29 * 100 is 28.999999999999996, which the user meant to be 29.
        return goal + math.floor(allowance * (1 + 1e-15)) + self.measure.slack

    def _run_until_chance(self, columns: Sequence[int]) -> Reduct:
        held_out = held_out_loss(self.root)

        def promising(granules: Granules, candidates: Array) -> Array:
            gains = held_out.total(granules) - held_out.totals(granules, candidates)
            return gains > beats_chance(len(candidates)) * held_out.term.unit

        last = self.root
        for granules in self.grow(self.root, columns, admit=promising):
            last = granules
        path = last.columns
        self.progress("pruning", 0)
        limit = held_out.total(last) + held_out.slack
        return Reduct(prune(self.root, path, held_out, limit), "chance", [])

    def grow(
        self,
        granules: Granules,
        columns: Sequence[int],
        *,
        first: Sequence[int] = (),
        admit: Callable[[Granules, Array], Array] | None = None,
    ) -> Iterator[Granules]:
        """Add the best of `columns` again and again; yield the granules each time.

        Those in `first` come before all others. `admit` masks the candidates that
        may be chosen, and the search ends when there is none.
        """
        left = np.array(columns, np.intp)
        left = left[~np.isin(left, granules.columns)] if granules.columns else left
        while len(left):
            self.progress("adding columns", 0)
            urgent = [column for column in first if column not in granules.columns]
            candidates = np.array(urgent) if urgent else left
            if admit is not None:
                candidates = candidates[admit(granules, candidates)]
            if not len(candidates):
                return
            column = self.best(granules, candidates)
            granules = granules.refine([column])
            left = left[left != column]
            self.progress("adding columns", 1)
            yield granules

    def best(self, granules: Granules, candidates: Array) -> int:
        """Return the best column to add; ties go to the first."""
        if self.strategy.must_improve and len(candidates) > 1:
            now = self.total(granules) - self.measure.slack
            improves = self.measure.totals(granules, candidates) < now
            candidates = candidates[improves] if improves.any() else candidates
        for step in self.steps:
            if len(candidates) > 1:
                totals = step.totals(granules, candidates)
                candidates = candidates[totals <= totals.min() + step.slack]
        return int(candidates[0])

    def total(self, granules: Granules) -> int:
        """Return the total of some granules, and remember it for their columns."""
        if granules.columns not in self._totals:
            self._totals[granules.columns] = self.measure.total(granules)
        return self._totals[granules.columns]

    def total_of(self, columns: Sequence[int]) -> int:
        """Return the total of a set of columns."""
        if tuple(columns) not in self._totals:
            self.total(self.root.refine(columns))
        return self._totals[tuple(columns)]

    def score_totals(self, path: Sequence[int]) -> list[int]:
        """Return the total of each prefix of `path`, the empty one first."""
        prefixes = [tuple(path[:length]) for length in range(len(path) + 1)]
        granules = self.root
        for prefix in prefixes:
            if prefix not in self._totals:
                granules = granules.refine(prefix[len(granules.columns) :])
                self.total(granules)
        return [self._totals[prefix] for prefix in prefixes]
