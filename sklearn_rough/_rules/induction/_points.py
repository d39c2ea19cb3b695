"""A scorecard's points: a penalised softmax regression on its rules."""

import numpy as np
from scipy.special import softmax

from ..._observations import hash_rows
from ..._typing import Array

# The ridge on points is this over the number of classes, since among more classes a
# rule has to give more. It and its floor were tuned on the rule benchmark's log loss.
RIDGE_OVER_CLASSES = 8
MIN_RIDGE = 0.7
# The starting points are free only up to a constant, which a faint ridge settles.
START_RIDGE = 1e-4
# Beyond this many points the penalty grows only linearly, as Huber's does. Otherwise a
# strong rule would fall short, and others would have to repeat it. It doubles the odds.
ORDINARY_POINTS = 0.7
CONVERGED = 1e-4  # nats left to gain, which is less than rounding the points loses
MAX_STEPS = 50  # a safeguard; a fit takes about five


def ridge_for(n_classes: int) -> float:
    """Return the penalty on the points of a rule."""
    return max(RIDGE_OVER_CLASSES / n_classes, MIN_RIDGE)


def totals_of(fired: Array, labels: Array, points: Array, start: Array) -> Array:
    """Return each class's total points, of shape (n_classes, n_rows)."""
    by_class = np.zeros((len(start), len(points)))
    by_class[labels, np.arange(len(points))] = points
    return by_class @ fired + start[:, None]


def fit_points(
    fired: Array,  # (n_rules, n_rows) bool
    labels: Array,  # (n_rules,): the class that gets each rule's points
    *,
    y: Array,
    weights: Array,
    n_classes: int,
    signs: Array | None = None,  # (n_rules,): 1 or -1 where points must have that sign
    guess: Array | None = None,  # the rules' points, followed by the starting ones
    offsets: Array | None = None,  # (n_classes, n_rows): points that are not fitted
    ridge: float | None = None,  # by default, that for this number of classes
    tolerance: float = CONVERGED,
) -> tuple[Array, Array]:
    """Return the rules' points and the classes' starting points, by Newton steps.

    Points that would take the wrong sign stop at 0. They stay out of the next steps for
    as long as the gradient pushes them that way.
    """
    if offsets is None:
        fired, y, weights = _merged(fired, y, weights)
    n_rules = len(fired)
    # A class's starting points are those of a rule that always fires.
    design = np.vstack([fired, np.ones((n_classes, len(y)))])
    owners = np.append(labels, np.arange(n_classes))
    of_rules = ridge or ridge_for(n_classes)
    ridges = np.repeat([of_rules, START_RIDGE], [n_rules, n_classes])
    signs = np.append(np.zeros(n_rules) if signs is None else signs, [0] * n_classes)
    observed = (design * (owners[:, None] == y)) @ weights

    def evaluate(values: Array) -> tuple[float, Array]:
        points, start = np.split(values, [n_rules])
        totals = totals_of(design[:n_rules], labels, points, start)
        p = softmax(totals if offsets is None else totals + offsets, axis=0)
        ordinary = np.clip(values, -ORDINARY_POINTS, ORDINARY_POINTS)
        penalty = ridges @ (ordinary * (values - ordinary / 2))
        return penalty - weights @ np.log(p[y, np.arange(len(y))] + 1e-300), p

    if guess is None:
        sizes = np.bincount(y, weights, n_classes) + 0.5
        guess = np.append(np.zeros(n_rules), np.log(sizes / sizes.max()))
    values = guess
    loss, p = evaluate(values)
    for _ in range(MAX_STEPS):
        expected = design * p[owners]
        weighted = expected * weights
        pull = ridges / np.maximum(np.abs(values) / ORDINARY_POINTS, 1)
        gradient = observed - weighted.sum(axis=1) - pull * values
        within_class = (weighted @ design.T) * (owners[:, None] == owners)
        curvature = within_class - weighted @ expected.T + np.diag(pull)
        is_free = (signs == 0) | (signs * values > 0) | (signs * gradient > 0)
        step = np.zeros(len(values))
        step[is_free] = np.linalg.solve(
            curvature[is_free][:, is_free], gradient[is_free]
        )
        if gradient @ step < tolerance:
            break
        while True:
            moved = np.where(signs * (values + step) < 0, 0, values + step)
            new_loss, p = evaluate(moved)
            if not new_loss > loss + CONVERGED:
                break
            step /= 2
        values, loss = moved, new_loss
    return values[:n_rules], values[n_rules:]


def _merged(fired: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Merge the rows that meet the same rules and have the same class."""
    hashes = hash_rows([y, *fired], len(y))
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    return fired[:, first], y[first], np.bincount(inverse, weights)
