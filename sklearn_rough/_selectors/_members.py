"""The members of the ensemble: their samples, and their short searches."""

import math
from dataclasses import dataclass

import numpy as np

from .._granules import Granules, granulate
from .._measures import held_out_loss
from .._search import Search, Strategy
from .._table import Relation
from .._typing import Array

# More rows than this make a member slower, but hardly change what it finds.
MAX_ROWS = 5000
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
    row_share: float,
    column_share: float,
) -> Member:
    """Sample rows within each class, and columns."""
    rng = np.random.default_rng(seed)
    sizes = np.bincount(labels)
    # The cap on rows spares rare classes, which need every row they can get.
    cap = np.maximum(sizes * MAX_ROWS / len(labels), MAX_ROWS / (4 * len(sizes)))
    quota = np.ceil(np.minimum(row_share * sizes, cap))
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    place_in_class = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    rows = np.sort(order[place_in_class < np.repeat(quota, sizes)])

    usable = np.flatnonzero(relation.separates)
    columns = rng.permutation(usable)[: max(math.ceil(column_share * len(usable)), 2)]
    return Member(relation.select(columns, rows), labels[rows], columns)


def run_member(member: Member, chance: float) -> dict[int, float]:
    """Add columns while the held-out log loss falls; return each one's gain in nats.

    When no single column helps, a few probes are each tried with their best partner,
    and a pair shares its gain if that exceeds `chance`. This is what finds an XOR.
    """
    root = granulate(member.relation, member.labels, keep_pure=True)
    search = Search(root, Strategy(held_out_loss))
    columns, gains = range(len(member.columns)), {}

    def gain(before: Granules, after: Granules) -> float:
        return search.measure.value(search.total(before) - search.total(after))

    def descend(granules: Granules) -> Granules:
        for refined in search.grow(granules, columns):
            if gain(granules, refined) <= 0:
                break
            gains[refined.columns[-1]] = gain(granules, refined)
            granules = refined
        return granules

    granules = descend(root)
    for probe in columns[-N_PROBES:]:
        if probe not in gains:
            pair = next(search.grow(granules.refine([probe]), columns), granules)
            if gain(granules, pair) > chance:
                gains.update(dict.fromkeys(pair.columns[-2:], gain(granules, pair) / 2))
                granules = descend(pair)
    return {int(member.columns[j]): gains.get(j, 0.0) for j in columns}
