"""The members of the ensemble: their samples, and their short searches."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from .._granules import Granulation
from .._objectives import HeldOutLoss, chance_level, distinct_rows
from .._objectives.evidence import within_group_correlation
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
from .._table import Table
from .._typing import Array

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
class Sampler:
    """Draws the members of one table."""

    table: Table
    relation: Relation
    constraints: Constraints
    max_samples: Any
    max_features: Any

    @cached_property
    def labels(self) -> Array:
        """The class of each row."""
        assert self.table.labels is not None
        return self.table.labels.codes

    def draw(self, seed: int) -> Member:
        """Sample rows within each class, and columns."""
        rng = np.random.default_rng(seed)
        rows, forced = self._rows(rng), self.constraints.forced
        usable = np.setdiff1d(np.flatnonzero(self.relation.separates), forced)
        count = self.max_features
        if count == "auto":
            count = max(math.ceil(len(usable) / 2), MIN_COLUMNS)
        elif not isinstance(count, Integral):
            count = max(math.ceil(count * len(usable)), 2)
        columns = np.array([*forced, *rng.permutation(usable)[:count]], np.intp)
        costs = self.constraints.costs
        constraints = Constraints(
            tuple(range(len(forced))), None if costs is None else costs[columns]
        )
        relation = self.relation.select(columns, rows)
        return Member(
            relation, self.labels[rows], columns, constraints, len(usable), seed
        )

    def _rows(self, rng: np.random.Generator) -> Array:
        is_plain = self.table.weights is None and self.table.groups is None
        if is_plain:  # no need to shuffle a million rows for a few thousand
            by_class = self._by_class
        else:
            by_class = self._split(
                self._independent(rng.permutation(self._distinct), rng)
            )
        sizes = np.array(list(map(len, by_class)))
        if isinstance(self.max_samples, Integral):
            quota = np.ceil(sizes * int(self.max_samples) / sizes.sum())
        else:  # the cap spares rare classes, which need every row they can get
            cap = np.maximum(
                sizes * MAX_ROWS / sizes.sum(), MAX_ROWS / (4 * len(sizes))
            )
            quota = np.ceil(np.minimum(self.max_samples * sizes, cap))
        pairs = zip(by_class, np.minimum(quota, sizes).astype(int), strict=True)
        return np.sort(
            np.concatenate([rng.choice(x, k, replace=False) for x, k in pairs])
        )

    def _split(self, rows: Array) -> list[Array]:
        ends = np.bincount(self.labels[rows]).cumsum()
        return np.split(rows[np.argsort(self.labels[rows], kind="stable")], ends[:-1])

    @cached_property
    def _by_class(self) -> list[Array]:
        return self._split(self._distinct)

    @cached_property
    def _distinct(self) -> Array:
        return distinct_rows(self.relation, self.labels)

    def _independent(self, order: Array, rng: np.random.Generator) -> Array:
        """Thin rows by their weights, and each group to what it is worth."""
        weights, groups = self.table.weights, self.table.groups
        if weights is not None:
            typical = min(weights @ weights / weights.sum(), weights[order].max())
            order = order[rng.random(len(order)) * typical <= weights[order]]
        return (
            order
            if groups is None
            else _first_of_each(order, groups, self._group_quota)
        )

    @cached_property
    def _group_quota(self) -> Array:
        """For each group, the independent rows that tell as much of the class as it."""
        groups, labels = self.table.groups, self.labels
        assert groups is not None
        sizes, shares = np.bincount(groups), np.bincount(labels) / len(labels)
        largest = np.argsort(-shares)[:10]  # they speak for the rest
        residuals = (labels == largest[:, None]) - shares[largest, None]
        sums = np.array([np.bincount(groups, x) for x in residuals])
        rho = within_group_correlation(sums, (residuals**2).sum(axis=1), sizes).mean()
        return np.rint(sizes / (1 + rho * np.maximum(sizes - 1, 0)))


def _first_of_each(order: Array, kinds: Array, quota: Array) -> Array:
    """Keep the first rows of each kind, up to its quota, in their order."""
    by_kind = np.argsort(kinds[order], kind="stable")
    sizes = np.bincount(kinds[order], minlength=len(quota))
    place = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return order[np.sort(by_kind[place < np.repeat(quota, sizes)])]


def run_member(member: Member) -> dict[int, float]:
    """Add columns while the held-out log loss falls; return each one's gain in nats.

    When no single column helps, probes of one or two columns are each tried with their
    best partner, and share their gain if it beats chance. This is what finds a parity.
    """
    loss, constraints = (
        HeldOutLoss(Granulation(member.relation, member.labels)),
        member.constraints,
    )
    search = Search(Order((loss,), costs=constraints.costs), loss)
    columns, gains = range(len(constraints.forced), len(member.columns)), {}
    while_improving = WhileImproving(loss, search.empty, columns)
    any_step = StoppingRule(loss, search.empty, columns)

    def gain(before: Path, after: Path) -> float:
        return loss.value(before.loss(loss) - after.loss(loss))

    def descend(path: Path) -> Path:
        for longer in search.steps(path, columns, while_improving):
            gains[longer.columns[-1]] = gain(path, longer)
            path = longer
        return path

    rng, start = (
        np.random.default_rng(member.seed),
        search.empty.add(constraints.forced),
    )
    path = descend(start)
    for size in PROBES:
        # Columns that gained no more than chance may have led the search astray.
        sure = (j for j in path.columns if j not in gains or gains[j] > chance_level(1))
        base = search.empty.add(sure)
        base = path if base.columns == path.columns else base
        left = [j for j in columns if j not in base.columns]
        if len(left) > size:
            probe = base.add(rng.choice(left, size, replace=False).tolist())
            found = next(search.steps(probe, columns, any_step))
            if gain(path, found) > chance_level(member.n_usable ** (size + 1)):
                added = found.columns[len(base.columns) :]
                luck = chance_level(member.n_usable) * loss.term.unit
                needed = prune(loss, added, found.loss(loss) + luck, base.columns)
                found = base.add(needed)
                gains.update({j: gain(base, found) / len(needed) for j in needed})
                path = descend(found)
    return {int(member.columns[j]): gains.get(j, 0.0) for j in columns}
