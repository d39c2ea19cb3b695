"""Ziarko's variable precision: a granule may hold a share `beta` of other classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._granules import Form, Granulation, Granules, Term
from .._typing import Array
from ._base import Objective

# Rows; a beta of 1/3 is to admit one row of three, however it is rounded.
ALLOWANCE = 1e-9
MAX_CLASSES = 50  # short of an equivalence, each class is a search of its own


def against_the_rest(granulation: Granulation, is_member: Array) -> Granules:
    """Return the granules of no columns, with one class set against all others."""
    two = Granulation(granulation.relation, is_member, granulation.threads)
    return two.start(Term(int(Form.IS_IMPURE), 1))


def approximate(granules: Granules, beta: float) -> tuple[Array, Array]:
    """Mask the lower and the upper approximation of a class against the rest."""
    rows, size, same = granules.counts
    lower, upper = (granules.layout.labels == 1 for _ in range(2))
    members = np.where(lower[rows], same, size - same)
    lower[rows] = size - members <= beta * size + ALLOWANCE
    upper[rows] = members > beta * size + ALLOWANCE
    return lower, upper


@dataclass(frozen=True, eq=False)
class _State:
    columns: tuple[int, ...]
    parts: list[Granules]

    def add(self, columns: Sequence[int]) -> "_State":
        parts = [part.add(columns) for part in self.parts]
        return _State(parts[0].columns, parts)


class VariablePrecision(Objective):
    """The share of the rows that are in some lower approximation. It is not monotone.

    A granule's minority counts too, so this is no function of a row's g and s alone.
    """

    name = "dependency"

    def __init__(self, granulation: Granulation, beta: float) -> None:
        self.granulation, self.beta = granulation, beta
        classes = np.flatnonzero(granulation.class_sizes)
        if granulation.is_equivalence or len(classes) <= 2:
            parts = [granulation.start(Term(int(Form.IS_IMPURE), 1))]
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
        if len(state.parts) > 1:  # which are disjoint, as beta is under a half
            inside = (approximate(x, self.beta)[0].sum() for x in state.parts)
            return self.granulation.n_rows - int(sum(inside))
        _, size, same = state.parts[0].counts
        allowed = self.beta * size + ALLOWANCE
        leads = size - same <= allowed
        if self.granulation.is_equivalence:  # the leading class stands for its block
            return len(size) - round((size[leads] / same[leads]).sum())
        return len(size) - int(np.count_nonzero(leads | (same <= allowed)))

    def value(self, loss: float) -> float:
        """Return the dependency, from 0 to 1."""
        return (self.granulation.n_rows - loss) / self.granulation.n_rows
