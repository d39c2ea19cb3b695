"""The members of the ensemble: their samples, and their short searches."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from .._chance import chance_level
from .._granules import Granulation
from .._objectives import HeldOutLoss
from .._observations import class_quotas
from .._relations import Relation
from .._search import (
    Constraints,
    Order,
    Path,
    Search,
    StoppingRule,
    WhileImproving,
    prune,
)
from .._typing import Array
from ._problem import Problem

# More rows than this make a member slower, but hardly change what it finds.
MAX_ROWS = 5000
# In a narrow table, half of the columns would seldom hold three that act together.
MIN_COLUMNS = 10
# How many columns each probe takes at random, before it looks for their best partner.
# With 100 members these find a pair among a hundred columns, and three among twenty.
PROBES = (1, 1, 1, 1, 2, 2, 2, 2, 2, 2)


@dataclass(frozen=True)
class Member:
    """A sample of a table. It holds all that a worker needs, and no more."""

    relation: Relation
    labels: Array
    columns: Array  # their positions in the table: the forced ones, then at random
    constraints: Constraints  # by place in `columns`
    n_usable: int  # in the whole table
    seed: int


@dataclass(frozen=True)
class Sampling:
    """How many members there are, and how much of the table each one sees."""

    seeds: Array  # one for each member
    max_samples: Any
    max_features: Any

    def draw(self, problem: Problem, seed: int) -> Member:
        """Sample rows within each class, and columns."""
        rng = np.random.default_rng(seed)
        observations = problem.table.observations.independent(rng)
        rows = observations.draw(self._quotas(observations.class_sizes), rng)
        forced, costs = problem.constraints.forced, problem.constraints.costs
        usable = np.setdiff1d(np.flatnonzero(problem.separates), forced)
        drawn = rng.permutation(usable)[: self._n_columns(len(usable))]
        columns = np.array([*forced, *drawn], np.intp)
        return Member(
            relation=problem.relation.select(columns, rows),
            labels=problem.labels[rows],
            columns=columns,
            constraints=Constraints(
                forced=tuple(range(len(forced))),
                costs=None if costs is None else costs[columns],
            ),
            n_usable=len(usable),
            seed=seed,
        )

    def _quotas(self, class_sizes: Array) -> Array:
        if isinstance(self.max_samples, Integral):
            return np.ceil(class_sizes * int(self.max_samples) / class_sizes.sum())
        most = class_quotas(class_sizes, MAX_ROWS)
        return np.ceil(np.minimum(self.max_samples * class_sizes, most))

    def _n_columns(self, n_usable: int) -> int:
        if self.max_features == "auto":
            return max(math.ceil(n_usable / 2), MIN_COLUMNS)
        if isinstance(self.max_features, Integral):
            return int(self.max_features)
        return max(math.ceil(self.max_features * n_usable), 2)


def run_member(member: Member) -> dict[int, float]:
    """Add columns while the held-out log loss falls; return each one's gain in nats.

    When no single column helps, probes of one or two columns are each tried with their
    best partner, and share their gain if it beats chance. This is what finds a parity.
    """
    loss = HeldOutLoss(Granulation(member.relation, member.labels))
    search = Search(Order((loss,), costs=member.constraints.costs), loss)
    columns = range(len(member.constraints.forced), len(member.columns))
    while_improving = WhileImproving(loss, search.empty, columns)
    any_step = StoppingRule(loss, search.empty, columns)
    gains: dict[int, float] = {}

    def gain(before: Path, after: Path) -> float:
        return loss.value(before.loss(loss) - after.loss(loss))

    def descend(path: Path) -> Path:
        for longer in search.steps(path, columns, while_improving):
            gains[longer.columns[-1]] = gain(path, longer)
            path = longer
        return path

    rng = np.random.default_rng(member.seed)
    path = descend(search.empty.add(member.constraints.forced))
    for size in PROBES:
        # Columns that gained no more than chance may have led the search astray.
        sure = tuple(j for j in path.columns if gains.get(j, np.inf) > chance_level(1))
        base = path if sure == path.columns else search.empty.add(sure)
        left = [j for j in columns if j not in sure]
        if len(left) <= size:
            continue
        probe = base.add(rng.choice(left, size, replace=False).tolist())
        found = next(search.steps(probe, columns, any_step))
        if gain(path, found) > chance_level(member.n_usable ** (size + 1)):
            limit = found.loss(loss) + loss.chance_level(len(sure), member.n_usable)
            needed = prune(loss, found.columns[len(sure) :], limit, sure)
            found = base.add(needed)
            gains.update({j: gain(base, found) / len(needed) for j in needed})
            path = descend(found)
    return {int(member.columns[j]): gains.get(j, 0.0) for j in columns}
