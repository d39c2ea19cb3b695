"""A sequence of columns, with a cache of the objectives' states and losses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._objectives import Objective, State
from .._typing import Array


@dataclass(frozen=True)
class Path:
    """Columns in the order in which they were added.

    An objective's state is worked out only when it is asked for, and then from the
    longest prefix that has one. All paths that grow from one empty path share one cache
    of losses.
    """

    columns: tuple[int, ...] = ()
    _states: dict[State, State] = field(default_factory=dict)  # by their empty state
    _losses: dict[tuple[Objective, tuple[int, ...]], float] = field(
        default_factory=dict
    )

    def add(self, columns: Iterable[int]) -> "Path":
        """Return the path with some columns added."""
        return Path((*self.columns, *columns), dict(self._states), self._losses)

    def state(self, objective: Objective) -> Any:
        """Return an objective's state for these columns."""
        known = self._states.get(objective.empty, objective.empty)
        state = known.add(self.columns[len(known.columns) :])
        self._states[objective.empty] = state
        return state

    def loss(self, objective: Objective) -> float:
        """Return the loss of these columns."""
        key = objective, self.columns
        if key not in self._losses:
            self._losses[key] = objective.loss(self.state(objective))
        return self._losses[key]

    def is_costly(self, objective: Objective) -> bool:
        """Tell whether asking for the loss of these columns starts a costly pass."""
        is_known = (objective, self.columns) in self._losses
        return not (is_known or objective.is_at_hand(self.state(objective)))

    def remember_loss(self, objective: Objective, loss: float) -> None:
        """Cache a loss of these columns that is known without counting."""
        self._losses[objective, self.columns] = loss

    def lend_loss(self, objective: Objective, columns: Sequence[int]) -> None:
        """Cache the loss of a superset, `columns`, starting from this path's state.

        That is far cheaper than starting from no columns if this path has closed most
        rows. The objective must not depend on the order of the columns.
        """
        self.state(objective)  # so that the longer path starts from it
        longer = self.add(j for j in columns if j not in self.columns)
        self._losses[objective, tuple(columns)] = longer.loss(objective)

    def losses(self, objective: Objective, candidates: Sequence[int] | Array) -> Array:
        """Return the loss with each candidate added."""
        return objective.losses(self.state(objective), candidates)

    def losses_along(self, objective: Objective, columns: Sequence[int]) -> list[float]:
        """Return this path's loss, and the loss after adding each column in turn."""
        keys = [
            (objective, (*self.columns, *columns[: k + 1])) for k in range(len(columns))
        ]
        n_unknown = sum(key not in self._losses for key in keys)
        if n_unknown > 1 and objective.counts_many_sets(self.state(objective)):
            found = objective.losses_along(self.state(objective), columns)
            self._losses.update(zip(keys, found.tolist(), strict=True))
        path = self
        losses = [path.loss(objective)]
        for column in columns:
            path = path.add([column])
            losses.append(path.loss(objective))
        return losses
