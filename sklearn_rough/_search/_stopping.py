"""When a search has enough columns."""

import math
from collections.abc import Sequence

from .._objectives import Objective
from .._typing import Array
from ._path import Path


class StoppingRule:
    """Ends one search among `columns`, by the objective that says what is enough.

    A rule can end it before a step, by admitting no candidate, or by rejecting the
    step that was taken. This base never does.
    """

    def __init__(self, enough: Objective, empty: Path, columns: Sequence[int]) -> None:
        self.enough, self.empty = enough, empty

    def is_done(self, path: Path) -> bool:
        """Tell whether to stop without looking at any candidate."""
        return False

    def admit(self, path: Path, candidates: Array) -> Array:
        """Return the candidates that may be added."""
        return candidates

    def accepts(self, path: Path, longer: Path) -> bool:
        """Tell whether a step may stand."""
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
    """Stop when no column gains more than the best of so many could by chance."""

    def admit(self, path: Path, candidates: Array) -> Array:
        gains = path.loss(self.enough) - path.losses(self.enough, candidates)
        level = self.enough.chance_level(len(path.columns), len(candidates))
        return candidates[gains > level]

    def reason(self, columns: Sequence[int]) -> str:
        return "chance"


class AtCount(StoppingRule):
    """Stop at a number of columns."""

    def __init__(
        self, enough: Objective, empty: Path, columns: Sequence[int], count: int
    ) -> None:
        super().__init__(enough, empty, columns)
        self.count = count

    def is_done(self, path: Path) -> bool:
        return len(path.columns) >= self.count


class AtGoal(StoppingRule):
    """Stop at the loss of all the columns, or the share `tol` of the way short of it.

    Without monotonicity that loss is only a floor: the search goes on while it
    improves, and the loss that it reaches becomes the goal.
    """

    def __init__(
        self, enough: Objective, empty: Path, columns: Sequence[int], tol: float = 0
    ) -> None:
        super().__init__(enough, empty, columns)
        self.tol, self.goal = tol, empty.add(columns).loss(enough)
        self.limit = self._limit(tol if enough.monotone else 0)

    def _limit(self, tol: float) -> float:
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
        return path.columns[: [x <= limit for x in losses].index(True)], limit

    def reason(self, columns: Sequence[int]) -> str:
        enough = self.enough
        if self.tol and self.empty.add(columns).loss(enough) > self.goal + enough.slack:
            return "tolerance"
        return "reduct" if enough.monotone or self.goal == 0 else "no_improvement"
