"""The one search: add the best column until a rule says stop, and then prune."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from .._objectives import Objective
from .._typing import Array
from ._leave_one_out import find_core, prune
from ._path import Path
from ._stopping import AtGoal, StoppingRule

# Called with the current phase, and the number of columns added since the last call.
Progress: TypeAlias = Callable[[str, int], object]


@dataclass(frozen=True)
class Order:
    """Which candidate is the best. Later objectives break ties, and then position."""

    objectives: tuple[Objective, ...]
    must_improve: Objective | None = None  # prefer the columns that improve this
    costs: Array | None = None  # rank the columns that gain anything by gain per cost

    def best(self, path: Path, candidates: Array) -> int:
        """Return the column to add."""
        if self.must_improve is not None and len(candidates) > 1:
            now = path.loss(self.must_improve) - self.must_improve.slack
            improves = path.losses(self.must_improve, candidates) < now
            candidates = candidates[improves] if improves.any() else candidates
        for objective in self.objectives:
            if len(candidates) > 1:
                losses = path.losses(objective, candidates)
                candidates = candidates[self._lead(path, objective, candidates, losses)]
        if self.costs is not None:
            return int(candidates[self.costs[candidates].argmin()])
        return int(candidates[0])

    def _lead(
        self, path: Path, objective: Objective, candidates: Array, losses: Array
    ) -> Array:
        """Mask the candidates that are best by one objective."""
        if self.costs is not None:
            gains, costs = (
                objective.gains(path.state(objective), losses),
                self.costs[candidates],
            )
            if (gains > objective.slack).any():
                worth = np.where(gains > objective.slack, gains / costs, -np.inf)
                return worth + objective.slack / costs * (worth > 0) >= worth.max()
        return losses <= losses.min() + objective.slack


@dataclass(frozen=True)
class Constraints:
    """What a search must do, whatever its order says."""

    forced: tuple[int, ...] = ()  # they come first, and are never pruned
    costs: Array | None = None  # positive; pruning tries the dearest first
    core_first: bool = False  # start with the columns that every reduct has


@dataclass(frozen=True)
class Reduct:
    """Columns in the order of selection, and why the search ended there."""

    columns: list[int]
    reason: str
    core: list[int]


@dataclass(frozen=True)
class Search:
    """An order, an objective that says what is enough, a stopping rule, constraints."""

    order: Order
    enough: Objective
    stop: Callable[[Objective, Path, Sequence[int]], StoppingRule] = AtGoal
    constraints: Constraints = Constraints()
    merit: Objective | None = None  # ranks columns that no search chose, if not `order`
    progress: Progress = lambda *_: None
    empty: Path = field(default_factory=Path)

    def run(
        self, columns: Sequence[int], proposed: Sequence[int] | None = None
    ) -> Reduct:
        """Return a reduct of `columns`, with the forced ones.

        It is completed from any `proposed` columns, whose last are then pruned first.
        """
        self.progress("measuring all columns", 0)
        forced, costs = self.constraints.forced, self.constraints.costs
        start = self.empty.add(dict.fromkeys([*forced, *(proposed or ())]))
        if proposed:
            start.lend_loss(self.enough, columns)
        rule, core = self.stop(self.enough, self.empty, columns), []
        if self.constraints.core_first:
            self.progress("finding the core", 0)
            goal = self.empty.add(columns).loss(self.enough)
            core = [column for column, _ in find_core(self.enough, columns, goal)]
        path, limit = rule.settle(_last(start, self.steps(start, columns, rule, core)))
        self.progress("pruning", 0)
        free = [column for column in path if column not in forced]
        turns = free if proposed is None else free[::-1]
        if costs is not None:
            turns = sorted(turns, key=lambda column: -costs[column])
        needed = set(prune(self.enough, turns, limit, forced))
        kept = [*forced, *(column for column in free if column in needed)]
        return Reduct(kept, rule.reason(kept), core)

    def grow(self, columns: Sequence[int]) -> Path:
        """Return the forced columns and those that follow them, with no pruning."""
        start = self.empty.add(self.constraints.forced)
        rule = self.stop(self.enough, self.empty, columns)
        return _last(start, self.steps(start, columns, rule))

    def steps(
        self,
        path: Path,
        columns: Sequence[int],
        rule: StoppingRule,
        first: Sequence[int] = (),
    ) -> Iterator[Path]:
        """Add the best of `columns` again and again, and yield each longer path.

        Those in `first` come before all others.
        """
        left = np.array(columns, np.intp)
        left = left[~np.isin(left, path.columns)] if path.columns else left
        while len(left) and not rule.is_done(path):
            self.progress("adding columns", 0)
            urgent = [column for column in first if column not in path.columns]
            candidates = rule.admit(path, np.array(urgent) if urgent else left)
            if not len(candidates):
                return
            longer = path.add([self.order.best(path, candidates)])
            if not rule.accepts(path, longer):
                return
            path, left = longer, left[left != longer.columns[-1]]
            self.progress("adding columns", 1)
            yield path

    def ranking(self, reduct: Reduct, columns: Sequence[int]) -> Iterator[int]:
        """Yield a reduct, then reducts of the rest, then what is left by its merit."""
        found, rest = reduct.columns, list(columns)
        unforced = replace(self, constraints=replace(self.constraints, forced=()))
        while found:
            yield from found
            rest = sorted(set(rest) - set(found))
            found = unforced.run(rest).columns
        alone = self.empty.losses(self.merit or self.order.objectives[0], rest)
        yield from (rest[i] for i in np.argsort(alone, kind="stable"))


def _last(start: Path, steps: Iterator[Path]) -> Path:
    return next(iter(deque(steps, maxlen=1)), start)
