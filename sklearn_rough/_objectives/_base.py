"""All that a search knows of an objective."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol

from .._typing import Array


class State(Protocol):
    """What an objective has worked out for a set of columns. It never changes."""

    columns: tuple[int, ...]

    def add(self, columns: Sequence[int]) -> "State":
        """Return the state with some columns added."""


class Objective(ABC):
    """A loss on the sets of columns of one table. Lower is better."""

    name: str
    monotone = False  # whether adding a column can never raise the loss
    slack: float = 0  # losses within this of each other are equal
    empty: Any  # the State of no columns; objectives that share it share their work

    @abstractmethod
    def loss(self, state: Any) -> float:
        """Return the loss of a state that has grown from `empty`."""

    @abstractmethod
    def losses(self, state: Any, candidates: Sequence[int] | Array) -> Array:
        """Return the loss with each candidate column added."""

    def value(self, loss: float) -> float:
        """Return what users are shown for a loss, such as a paper's own quantity."""
        return float(loss)
