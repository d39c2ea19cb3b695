"""A scorecard's points: a penalised softmax regression on its rules."""

import numpy as np

from ..._typing import Array

_FAINT_RIDGE = 1e-4  # on the starting points, which are free only up to a constant
_CONVERGED = 1e-4  # nats
_MAX_STEPS = 50
# Beyond these many points the penalty grows only linearly (it is Huber's), or a strong
# rule would fall short, and others would have to repeat it.
_ORDINARY_POINTS = 0.7


def ridge_for(n_classes: int) -> float:
    """Return the penalty on points. Among more classes, a rule has to give more."""
    return max(8 / n_classes, 0.7)


def class_probabilities(
    fired: Array, labels: Array, points: Array, start: Array
) -> Array:
    """Return the softmax of the totals, of shape (n_classes, n_rows)."""
    by_class = np.zeros((len(start), len(points)))
    by_class[labels, np.arange(len(points))] = points
    totals = by_class @ fired + start[:, None]
    odds = np.exp(totals - totals.max(axis=0))
    return odds / odds.sum(axis=0)


def fit_points(
    fired: Array,  # (n_rules, n_rows) bool
    labels: Array,  # (n_rules,): the class that gets each rule's points
    y: Array,
    weights: Array,
    n_classes: int,
    guess: Array | None = None,
) -> tuple[Array, Array]:
    """Return the rules' points and the classes' starting ones, by Newton steps."""
    fired, y, weights = _merged(fired, y, weights)
    n_rules, rows = len(fired), np.arange(len(y))
    design = np.vstack([fired, np.ones((n_classes, len(y)))])
    owners = np.append(labels, np.arange(n_classes))
    ridge = np.append(
        np.full(n_rules, ridge_for(n_classes)), np.full(n_classes, _FAINT_RIDGE)
    )
    if guess is None:
        sizes = np.bincount(y, weights, n_classes) + 0.5
        guess = np.append(np.zeros(n_rules), np.log(sizes / sizes.max()))

    def evaluate(values: Array) -> tuple[float, Array]:
        p = class_probabilities(design[:n_rules], labels, *np.split(values, [n_rules]))
        inner = np.clip(values, -_ORDINARY_POINTS, _ORDINARY_POINTS)
        penalty = ridge @ (inner * (values - inner / 2))
        return penalty - weights @ np.log(p[y, rows] + 1e-300), p

    values, (loss, p) = guess, evaluate(guess)
    for _ in range(_MAX_STEPS):
        expected = design * p[owners]
        pull = ridge / np.maximum(np.abs(values) / _ORDINARY_POINTS, 1)
        gradient = (
            design * (owners[:, None] == y) - expected
        ) @ weights - pull * values
        weighted = expected * weights
        curvature = (weighted @ design.T) * (
            owners[:, None] == owners
        ) - weighted @ expected.T
        step = np.linalg.solve(curvature + np.diag(pull), gradient)
        if gradient @ step < _CONVERGED:
            break
        while (tried := evaluate(values + step))[0] > loss + _CONVERGED:
            step /= 2
        values, (loss, p) = values + step, tried
    return values[:n_rules], values[n_rules:]


def _merged(fired: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Merge the rows that meet the same rules and have the same class."""
    keys = np.random.default_rng(0).integers(
        2**63, size=len(fired) + 1, dtype=np.uint64
    )
    hashes = y.astype(np.uint64) * keys[-1]
    for key, mask in zip(keys, fired, strict=False):
        hashes += key * mask
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    return fired[:, first], y[first], np.bincount(inverse, weights)
