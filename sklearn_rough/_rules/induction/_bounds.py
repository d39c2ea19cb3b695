"""The probabilities of rules that bound the class from below and from above.

The training rows on which the rules give the same two bounds make up a *cell*. Arrays
here have the shape (lowest rank, highest rank, rank of the class).
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import coo_array

from ..._typing import Array
from ..model import Bounds, allowed_ranks, tightest_bounds
from ._finish import LEAD
from ._held_out import SHRINKAGES, Fold, likely_shrinkage
from ._statistics import SMOOTHING_ROWS, LabelledRows
from ._training import Draft


def fit_bounds(
    drafts: Sequence[Draft], labelled: LabelledRows, shrinkage: float
) -> Bounds:
    """Return each cell's probabilities, whose likeliest class never falls with a bound.

    They keep the share `shrinkage` of how the cell's rows differ from the prior.
    """
    assert labelled.ranks is not None
    counts, prior = _counts(drafts, labelled), _by_rank(labelled.prior, labelled)
    shares = _shares(counts, prior)
    # An empty cell has a faint say, and a tie goes to the lower class, so that neither
    # is left to the solver.
    decided = _monotone_classes(counts + 1e-2 * shares - 1e-5 * np.arange(len(prior)))
    is_decided = np.arange(len(prior)) == decided[..., None]
    probabilities = shrinkage * shares + (1 - shrinkage) * prior
    # Mix in as much of the decided class as puts it ahead.
    ahead = np.where(is_decided, probabilities, -1).max(axis=2, keepdims=True)
    rival = np.where(is_decided, 0, probabilities).max(axis=2, keepdims=True)
    needed = np.maximum(rival - ahead + LEAD, 0) / np.maximum(1 + rival - ahead, LEAD)
    probabilities = (1 - needed) * probabilities + needed * is_decided
    return Bounds(labelled.ranks, probabilities[..., labelled.ranks], shrinkage)


def estimate_bounds_shrinkage(folds: list[Fold]) -> float:
    """Return how much of what the cells' rows show holds on held-out rows."""
    losses = np.zeros(len(SHRINKAGES))
    for drafts, seen, unseen in folds:
        if not seen.weights.any():
            continue
        prior = _by_rank(seen.prior, seen)
        shares = _shares(_counts(drafts, seen), prior)
        held_out = _counts(drafts, unseen)
        for k, shrinkage in enumerate(SHRINKAGES):
            probabilities = shrinkage * shares + (1 - shrinkage) * prior
            losses[k] -= (held_out * np.log(probabilities + 1e-6)).sum()
    # Held-out rows without an error are no proof that there will be none.
    return min(round(likely_shrinkage(losses), 2), 1 - LEAD)


def _by_rank(values: Array, labelled: LabelledRows) -> Array:
    assert labelled.ranks is not None
    return values[np.argsort(labelled.ranks)]


def _counts(drafts: Sequence[Draft], labelled: LabelledRows) -> Array:
    """Return the weight of each class in each cell."""
    assert labelled.ranks is not None
    ranks, n_classes = labelled.ranks, len(labelled.ranks)
    allowed = allowed_ranks([(x.bound, ranks[x.label]) for x in drafts], n_classes)
    matcher = labelled.matcher(drafts)
    cells = [
        tightest_bounds(met == matcher.lengths[:, None], allowed, n_classes)
        for met in matcher.chunks()
    ]
    counts = np.zeros((n_classes,) * 3)
    np.add.at(counts, (*np.hstack(cells), ranks[labelled.labels]), labelled.weights)
    return counts


def _is_between(n_classes: int) -> Array:
    """Return the mask of the classes between each cell's bounds, even if they clash."""
    lowest, highest, rank = np.indices((n_classes,) * 3)
    return (np.minimum(lowest, highest) <= rank) & (rank <= np.maximum(lowest, highest))


def _shares(counts: Array, prior: Array) -> Array:
    """Return each cell's shares of the classes, smoothed among those in its bounds."""
    typical = _is_between(len(prior)) * (prior + 1e-9)
    smoothed = counts + SMOOTHING_ROWS * typical / typical.sum(axis=2, keepdims=True)
    return smoothed / smoothed.sum(axis=2, keepdims=True)


def _monotone_classes(gains: Array) -> Array:
    """Give each cell a class in its bounds, never falling with them, for most gain.

    A variable says whether a cell's class is at least some rank. Each constraint keeps
    one variable from exceeding another, so this is solved without any branching.
    """
    n_classes = len(gains)
    lowest, highest, rank = np.indices(gains.shape)
    variables = np.arange(gains.size).reshape(gains.shape)
    pairs = [
        (variables[:-1], variables[1:]),
        (variables[:, :-1], variables[:, 1:]),
        (variables[..., 1:], variables[..., :-1]),
    ]
    smaller, larger = (np.concatenate(x, axis=None) for x in zip(*pairs, strict=True))
    if not len(smaller):
        return np.zeros((n_classes, n_classes), np.intp)
    # The solver of SciPy 1.13 takes only 32-bit indices.
    rows = np.tile(np.arange(len(smaller), dtype=np.int32), 2)
    columns = np.append(smaller, larger).astype(np.int32)
    signs = np.repeat([1, -1], len(smaller))
    differences = coo_array((signs, (rows, columns)))
    solution = milp(
        c=-np.diff(gains, axis=2, prepend=0).ravel(),
        integrality=1,
        bounds=(
            (rank <= np.minimum(lowest, highest)).ravel(),
            (rank <= np.maximum(lowest, highest)).ravel(),
        ),
        constraints=LinearConstraint(differences, ub=0),
        options={"mip_rel_gap": 0},
    )
    return solution.x.reshape(gains.shape).round().sum(axis=2).astype(np.intp) - 1
