"""When a search has enough columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .._objectives import Objective
from .._typing import Array
from ._path import Path


@dataclass
class StoppingRule:
    """Decides when one search among `columns` ends, by the objective `enough`.

    A rule can end the search before a step, by admitting no candidate, or by rejecting
    the step that was taken. This base class never ends it.
    """

    enough: Objective
    empty: Path
    columns: Sequence[int]

    def is_done(self, path: Path) -> bool:
        """Tell whether to stop without looking at any candidate."""
        return False

    def admit(self, path: Path, candidates: Array) -> Array:
        """Return the candidates that may be added."""
        return candidates

    def accepts(self, path: Path, longer: Path) -> bool:
        """Tell whether to keep the step from `path` to `longer`."""
        return True

    def settle(self, path: Path) -> tuple[Sequence[int], float]:
        """Return the columns to prune, and the loss that pruning must keep within."""
        return path.columns, path.loss(self.enough) + self.enough.slack

    def reason(self, columns: Sequence[int]) -> str:
        """Return why the search ended with these columns."""
        return "no_improvement"


class WhileImproving(StoppingRule):
    """Stop when the best column does not lower the loss."""

    def accepts(self, path: Path, longer: Path) -> bool:
        return longer.loss(self.enough) < path.loss(self.enough)


class AtChance(StoppingRule):
    """Stop when no candidate gains more than the best of them could by chance."""

    def admit(self, path: Path, candidates: Array) -> Array:
        gains = path.loss(self.enough) - path.losses(self.enough, candidates)
        level = self.enough.chance_level(len(path.columns), len(candidates))
        return candidates[gains > level]

    def reason(self, columns: Sequence[int]) -> str:
        return "chance"


@dataclass
class AtCount(StoppingRule):
    """Stop at a number of columns."""

    count: int

    def is_done(self, path: Path) -> bool:
        return len(path.columns) >= self.count


@dataclass
class AtGoal(StoppingRule):
    """Stop at the loss of all the columns, or the share `tol` of the way short of it.

    If the objective is not monotone, fewer columns may do better than all. The search
    then goes on past that loss while it improves, and the loss that it reaches becomes
    the goal. Only then is `tol` applied, by cutting the path short.
    """

    tol: float = 0

    def __post_init__(self) -> None:
        self.goal = self.empty.add(self.columns).loss(self.enough)
        self.limit = self._limit(self.tol if self.enough.monotone else 0)

    def _limit(self, tol: float) -> float:
        """Return the highest loss that counts as reaching the goal."""
        allowance = tol * max(self.empty.loss(self.enough) - self.goal, 0)
        # 0.29 * 100 is 28.999999999999996, which the user meant to be 29.
        return self.goal + math.floor(allowance * (1 + 1e-15)) + self.enough.slack

    def is_done(self, path: Path) -> bool:
        return path.loss(self.enough) <= (self.limit if self.enough.monotone else 0)

    def accepts(self, path: Path, longer: Path) -> bool:
        loss = path.loss(self.enough)
        return loss > self.limit or longer.loss(self.enough) < loss - self.enough.slack

    def settle(self, path: Path) -> tuple[Sequence[int], float]:
        if self.enough.monotone:
            return path.columns, self.limit
        self.goal = path.loss(self.enough)
        limit = self._limit(self.tol)
        if not self.tol:
            return path.columns, limit
        losses = self.empty.losses_along(self.enough, path.columns)
        length = next(k for k, loss in enumerate(losses) if loss <= limit)
        return path.columns[:length], limit

    def reason(self, columns: Sequence[int]) -> str:
        enough = self.enough
        if self.tol and self.empty.add(columns).loss(enough) > self.goal + enough.slack:
            return "tolerance"
        return "reduct" if enough.monotone or self.goal == 0 else "no_improvement"
