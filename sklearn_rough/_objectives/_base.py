"""The interface between a search and the loss that it lowers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .._typing import Array


class State(Protocol):
    """What an objective has worked out for a set of columns. It never changes."""

    columns: tuple[int, ...]

    def add(self, columns: Sequence[int]) -> "State":
        """Return the state with some columns added."""


@dataclass(frozen=True, eq=False)
class ColumnsOnly:
    """The state of an objective that works each loss out anew from the columns."""

    columns: tuple[int, ...] = ()

    def add(self, columns: Sequence[int]) -> "ColumnsOnly":
        """Return the state with some columns added."""
        return ColumnsOnly((*self.columns, *map(int, columns)))


class Objective(ABC):
    """A loss on the sets of columns of one table. Lower is better."""

    name: str
    monotone = False  # whether adding a column can never raise any row's loss
    slack: float = 0  # losses within this of each other are equal
    empty: Any  # the State of no columns; objectives that share it share their work

    @abstractmethod
    def loss(self, state: Any) -> float:
        """Return the loss of a state that has grown from `empty`."""

    def losses(self, state: Any, candidates: Sequence[int] | Array) -> Array:
        """Return the loss with each candidate column added; by default, one by one."""
        return np.array([self.loss(state.add([j])) for j in candidates])

    def is_at_hand(self, state: Any) -> bool:
        """Tell whether a state's loss can be had without a costly pass."""
        return True

    def counts_many_sets(self, state: Any) -> bool:
        """Tell whether one pass from a state gives the losses of many larger sets.

        Only such a state may be given to `losses_along` and `losses_without_each`.
        """
        return False

    def losses_along(self, state: Any, columns: Sequence[int]) -> Array:
        """Return the loss after adding each of `columns` in turn."""
        raise NotImplementedError(f"The {self.name} counts one set at a time.")

    def losses_without_each(self, state: Any, columns: Sequence[int]) -> Array:
        """Return, for each of `columns`, the loss with all the others added."""
        raise NotImplementedError(f"The {self.name} counts one set at a time.")

    def gains(self, state: Any, losses: Array) -> Array:
        """Return how far some candidates' losses are below the state's own."""
        return self.loss(state) - losses

    def is_monotone_within(self, limit: float) -> bool:
        """Tell whether a loss within `limit` stays so, whatever columns are added."""
        return self.monotone

    def value(self, loss: float) -> float:
        """Return what users are shown for a loss, such as a paper's own quantity."""
        return float(loss)

    def chance_level(self, n_chosen: int, n_candidates: int) -> float:
        """Return the fall in the loss that the best candidate could reach by chance."""
        raise NotImplementedError(f"The {self.name} is no test against chance.")
