"""The search in the order of the evidence, which several selectors start with."""

from functools import partial
from typing import cast

import numpy as np

from .._objectives.evidence import Evidence, EvidenceState
from .._search import AtChance, AtCount, Order, Search
from ._problem import Problem


def search_by_evidence(
    problem: Problem, evidence: Evidence, size: int | None = None
) -> EvidenceState:
    """Add columns for as long as one beats chance, or until there are `size`."""
    constraints = problem.constraints
    stop = AtChance if size is None else partial(AtCount, count=size)
    order = Order((evidence,), costs=constraints.costs)
    search = Search(order, evidence, stop, constraints, progress=problem.progress)
    path = search.grow(np.flatnonzero(evidence.usable).tolist())
    return cast(EvidenceState, path.state(evidence))


def best_alone(problem: Problem, evidence: Evidence) -> int:
    """Return the column to keep if none was chosen."""
    if not evidence.usable.any():
        return problem.unusable(evidence.usable)[0]
    return int(evidence.empty.verdict.evidence.argmax())
