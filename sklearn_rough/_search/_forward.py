"""Forward selection: add the best column until a rule says stop, and then prune."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .._objectives import Objective
from .._progress import Progress, no_progress
from .._typing import Array
from ._leave_one_out import find_core, prune
from ._path import Path
from ._stopping import AtGoal, StoppingRule


@dataclass(frozen=True)
class Order:
    """How to choose the best candidate.

    The first objective decides. Ties go to the later objectives, then to the lowest
    cost, and then to the first position.
    """

    objectives: tuple[Objective, ...]
    must_improve: Objective | None = None  # prefer the columns that improve this
    costs: Array | None = None  # rank the columns that gain anything by gain per cost

    def best(self, path: Path, candidates: Array) -> int:
        """Return the column to add."""
        if self.must_improve is not None and len(candidates) > 1:
            to_beat = path.loss(self.must_improve) - self.must_improve.slack
            improves = path.losses(self.must_improve, candidates) < to_beat
            if improves.any():
                candidates = candidates[improves]
        for objective in self.objectives:
            if len(candidates) > 1:
                candidates = self._best_by(objective, path, candidates)
        if self.costs is not None:
            return int(candidates[self.costs[candidates].argmin()])
        return int(candidates[0])

    def _best_by(self, objective: Objective, path: Path, candidates: Array) -> Array:
        """Return the candidates that tie for the best by one objective."""
        losses = path.losses(objective, candidates)
        slack = objective.slack
        if self.costs is not None:
            gains = objective.gains(path.state(objective), losses)
            costs = self.costs[candidates]
            if (gains > slack).any():
                per_cost = np.where(gains > slack, gains / costs, -np.inf)
                return candidates[per_cost + slack / costs >= per_cost.max()]
        return candidates[losses <= losses.min() + slack]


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
    """A forward search, which adds columns by `order` until the rule `stop` ends it.

    The stopping rule and the pruning both judge by the objective `enough`.
    """

    order: Order
    enough: Objective
    stop: Callable[[Objective, Path, Sequence[int]], StoppingRule] = AtGoal
    constraints: Constraints = Constraints()
    # Ranks the columns that are in no reduct. By default, the order's first objective.
    merit: Objective | None = None
    progress: Progress = no_progress
    empty: Path = field(default_factory=Path)

    def run(
        self, columns: Sequence[int], proposed: Sequence[int] | None = None
    ) -> Reduct:
        """Return a reduct of `columns`, with the forced ones.

        Given `proposed` columns, the search starts from them, and prunes from the last
        column backwards. Otherwise it prunes from the first.
        """
        self.progress("measuring all columns", 0)
        forced, costs = self.constraints.forced, self.constraints.costs
        start = self._start(columns, proposed or ())
        rule = self.stop(self.enough, self.empty, columns)
        core = []
        if self.constraints.core_first:
            self.progress("finding the core", 0)
            goal = self.empty.add(columns).loss(self.enough)
            core = find_core(self.enough, columns, goal)
        path = _last(start, self.steps(start, columns, rule, first=core))
        chosen, limit = rule.settle(path)
        self.progress("pruning", 0)
        free = [column for column in chosen if column not in forced]
        to_try = free if proposed is None else free[::-1]
        if costs is not None:
            to_try = sorted(to_try, key=lambda column: -costs[column])
        needed = set(prune(self.enough, to_try, limit, forced))
        kept = [*forced, *(column for column in free if column in needed)]
        if self._is_lowest(limit, columns):
            self.empty.add(kept).remember_loss(self.enough, limit)  # it spares a pass
        return Reduct(kept, rule.reason(kept), core)

    def grow(self, columns: Sequence[int], proposed: Sequence[int] = ()) -> Path:
        """Return the forced and `proposed` columns and those that follow, unpruned."""
        start = self._start(columns, proposed)
        rule = self.stop(self.enough, self.empty, columns)
        return _last(start, self.steps(start, columns, rule))

    def _start(self, columns: Sequence[int], proposed: Sequence[int]) -> Path:
        start = self.empty.add(dict.fromkeys([*self.constraints.forced, *proposed]))
        if proposed:
            start.lend_loss(self.enough, columns)
        return start

    def _is_lowest(self, limit: float, columns: Sequence[int]) -> bool:
        """Tell whether no subset of `columns` can have a loss below `limit`."""
        if not self.enough.is_monotone_within(limit):
            return False
        return limit == self.empty.add(columns).loss(self.enough)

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
        if path.columns:
            left = left[~np.isin(left, path.columns)]
        while len(left) and not rule.is_done(path):
            self.progress("adding columns", 0)
            urgent = [column for column in first if column not in path.columns]
            candidates = rule.admit(path, np.array(urgent) if urgent else left)
            if not len(candidates):
                return
            longer = path.add([self.order.best(path, candidates)])
            if not rule.accepts(path, longer):
                return
            path = longer
            left = left[left != path.columns[-1]]
            self.progress("adding columns", 1)
            yield path

    def ranking(self, reduct: Reduct, columns: Sequence[int]) -> Iterator[int]:
        """Yield all `columns`, best first.

        The reduct comes first, then a reduct of the other columns, and so on. Once a
        reduct is empty, the remaining columns follow by their `merit` alone.
        """
        found = reduct.columns
        rest = list(columns)
        unforced = replace(self, constraints=replace(self.constraints, forced=()))
        while found:
            yield from found
            rest = sorted(set(rest) - set(found))
            found = unforced.run(rest).columns
        alone = self.empty.losses(self.merit or self.order.objectives[0], rest)
        yield from (rest[i] for i in np.argsort(alone, kind="stable"))


def _last(start: Path, steps: Iterator[Path]) -> Path:
    """Return the last of the steps, or `start` if there are none."""
    last = start
    for path in steps:
        last = path
    return last
