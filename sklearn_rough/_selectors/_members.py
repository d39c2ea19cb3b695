"""The members of the ensemble: their samples, and their short searches."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from .._granules import Granulation
from .._objectives import HeldOutLoss
from .._relations import Relation
from .._search import Order, Path, Search, StoppingRule, WhileImproving
from .._typing import Array

# More rows than this make a member slower, but hardly change what it finds.
MAX_ROWS = 5000
# Each probe costs a step. With 100 members, four find a pair among a hundred columns.
N_PROBES = 4


@dataclass(frozen=True)
class Member:
    """A sample of a table. It holds all that a worker needs, and no more."""

    relation: Relation
    labels: Array
    columns: Array  # their positions in the table, in random order


def draw_member(
    relation: Relation,
    labels: Array,
    seed: int,
    max_samples: float,
    max_features: float,
) -> Member:
    """Sample rows within each class, and columns."""
    rng = np.random.default_rng(seed)
    sizes = np.bincount(labels)
    if isinstance(max_samples, Integral):
        quota = np.ceil(sizes * max_samples / len(labels))
    else:  # the cap spares rare classes, which need every row they can get
        cap = np.maximum(sizes * MAX_ROWS / len(labels), MAX_ROWS / (4 * len(sizes)))
        quota = np.ceil(np.minimum(max_samples * sizes, cap))
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    place_in_class = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    rows = np.sort(order[place_in_class < np.repeat(quota, sizes)])

    usable = np.flatnonzero(relation.separates)
    if not isinstance(max_features, Integral):
        max_features = max(math.ceil(max_features * len(usable)), 2)
    columns = rng.permutation(usable)[: int(max_features)]
    return Member(relation.select(columns, rows), labels[rows], columns)


def run_member(member: Member, chance: float) -> dict[int, float]:
    """Add columns while the held-out log loss falls; return each one's gain in nats.

    When no single column helps, a few probes are each tried with their best partner,
    and a pair shares its gain if that exceeds `chance`. This is what finds an XOR.
    """
    loss = HeldOutLoss(Granulation(member.relation, member.labels))
    search = Search(Order((loss,)), loss)
    columns, gains = range(len(member.columns)), {}
    while_improving = WhileImproving(loss, search.empty, columns)
    any_step = StoppingRule(loss, search.empty, columns)

    def gain(before: Path, after: Path) -> float:
        return loss.value(before.loss(loss) - after.loss(loss))

    def descend(path: Path) -> Path:
        for longer in search.steps(path, columns, while_improving):
            gains[longer.columns[-1]] = gain(path, longer)
            path = longer
        return path

    path = descend(search.empty)
    for probe in columns[-N_PROBES:]:
        if probe not in gains:
            pair = next(search.steps(path.add([probe]), columns, any_step), path)
            if gain(path, pair) > chance:
                gains.update(dict.fromkeys(pair.columns[-2:], gain(path, pair) / 2))
                path = descend(pair)
    return {int(member.columns[j]): gains.get(j, 0.0) for j in columns}
