"""The one search: add the best column until a rule says stop, and then prune."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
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

    def best(self, path: Path, candidates: Array) -> int:
        """Return the column to add."""
        if self.must_improve is not None and len(candidates) > 1:
            now = path.loss(self.must_improve) - self.must_improve.slack
            improves = path.losses(self.must_improve, candidates) < now
            candidates = candidates[improves] if improves.any() else candidates
        for objective in self.objectives:
            if len(candidates) > 1:
                losses = path.losses(objective, candidates)
                candidates = candidates[losses <= losses.min() + objective.slack]
        return int(candidates[0])


@dataclass(frozen=True)
class Constraints:
    """What a search must do, whatever its order says."""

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

    def run(self, columns: Sequence[int]) -> Reduct:
        """Return a reduct of `columns`."""
        self.progress("measuring all columns", 0)
        rule, core = self.stop(self.enough, self.empty, columns), []
        if self.constraints.core_first:
            self.progress("finding the core", 0)
            goal = self.empty.add(columns).loss(self.enough)
            core = [column for column, _ in find_core(self.enough, columns, goal)]
        path = self.empty
        for longer in self.steps(self.empty, columns, rule, first=core):
            path = longer
        self.progress("pruning", 0)
        kept = prune(self.enough, *rule.settle(path))
        return Reduct(kept, rule.reason(kept), core)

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
        while found:
            yield from found
            rest = sorted(set(rest) - set(found))
            found = self.run(rest).columns
        alone = self.empty.losses(self.merit or self.order.objectives[0], rest)
        yield from (rest[i] for i in np.argsort(alone, kind="stable"))
