"""Ziarko's variable precision: a granule may hold a share `beta` of other classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._granules import IMPURE_TERM, Granulation, Granules
from .._typing import Array
from ._base import Objective

# This is added to the rows that beta allows, so that a beta of 1/3 admits one row of
# three however it is rounded. It is far less than a row.
ALLOWANCE = 1e-9
# Unless the relation is an equivalence, each class is counted separately, so time and
# memory grow with the classes. The limit is a round number.
MAX_CLASSES = 50


def against_the_rest(granulation: Granulation, is_member: Array) -> Granules:
    """Return the granules of no columns, with one class set against all others."""
    two_classes = Granulation(granulation.relation, is_member, granulation.threads)
    return two_classes.counting_only(granulation.counted_rows).start(IMPURE_TERM)


def approximate(granules: Granules, beta: float) -> tuple[Array, Array]:
    """Return masks of the lower and the upper approximation of a class.

    The granules must have grown from `against_the_rest`.
    """
    rows, size, same = granules.counts
    is_member = granules.layout.labels == 1
    members = np.where(is_member[rows], same, size - same)  # in each open granule
    # A closed row's granule is pure, so it is in both if it is a member, else neither.
    lower, upper = is_member.copy(), is_member.copy()
    lower[rows] = size - members <= beta * size + ALLOWANCE
    upper[rows] = members > beta * size + ALLOWANCE
    return lower, upper


@dataclass(frozen=True, eq=False)
class _State:
    columns: tuple[int, ...]
    parts: list[Granules]  # one for all classes, or one for each against the rest

    def add(self, columns: Sequence[int]) -> "_State":
        parts = [part.add(columns) for part in self.parts]
        return _State(parts[0].columns, parts)


class VariablePrecision(Objective):
    """The share of the rows that are in some lower approximation. It is not monotone.

    A row is in the lower approximation of whichever class dominates its granule, even
    if that is not its own. So this is no function of a row's g and s alone.
    """

    name = "dependency"

    def __init__(self, granulation: Granulation, beta: float) -> None:
        self.granulation = granulation
        self.beta = beta
        classes = np.flatnonzero(granulation.class_sizes)
        if granulation.is_equivalence or len(classes) <= 2:
            parts = [granulation.start(IMPURE_TERM)]
        elif len(classes) <= MAX_CLASSES:
            labels = granulation.labels
            parts = [against_the_rest(granulation, labels == k) for k in classes]
        else:
            raise ValueError(
                f"With gaps or a radius, beta takes at most {MAX_CLASSES} classes. "
                "Use epsilon=0 and missing='value', or beta=0."
            )
        self.empty = _State((), parts)

    def loss(self, state: _State) -> int:
        """Return the number of rows outside all lower approximations."""
        if len(state.parts) > 1:  # lower approximations are disjoint, as beta < 0.5
            inside = (approximate(x, self.beta)[0].sum() for x in state.parts)
            return self.granulation.n_rows - int(sum(inside))
        _, size, same = state.parts[0].counts
        allowed = self.beta * size + ALLOWANCE
        dominates = size - same <= allowed  # the row's class dominates its granule
        if self.granulation.is_equivalence:
            # Each of the s dominant rows of a block adds g / s, which sums to its size.
            return len(size) - round((size[dominates] / same[dominates]).sum())
        other_dominates = same <= allowed  # there are only two classes
        return len(size) - int(np.count_nonzero(dominates | other_dominates))

    def value(self, loss: float) -> float:
        """Return the dependency, from 0 to 1."""
        return (self.granulation.n_rows - loss) / self.granulation.n_rows
