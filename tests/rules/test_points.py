"""A scorecard's points against a general optimiser of the stated loss."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import huber, log_softmax

from sklearn_rough._rules.induction._points import fit_points


@pytest.mark.parametrize(("n_classes", "ridge"), [(2, 4), (4, 2), (16, 0.7)])
def test_points_minimise_the_penalised_log_loss(n_classes, ridge):
    rng = np.random.default_rng(n_classes)
    fired = rng.random((5, 800)) < 0.3
    labels = rng.integers(0, n_classes, 5)
    weights = rng.integers(1, 4, 800)

    def totals(points, start):
        return fired.T @ (points[:, None] * np.eye(n_classes)[labels]) + start

    true = totals(np.array([3, -2, 0.3, 0, 1]), 0)
    y = (true + rng.gumbel(size=true.shape)).argmax(axis=1)

    def loss(values):
        logs = log_softmax(totals(values[:5], values[5:]), axis=1)
        return ridge * huber(0.7, values[:5]).sum() - weights @ logs[np.arange(800), y]

    expected = minimize(loss, np.zeros(5 + n_classes)).x
    points, start = fit_points(fired, labels, y=y, weights=weights, n_classes=n_classes)
    assert_allclose(points, expected[:5], atol=0.01)
    assert_allclose(start - start[0], expected[5:] - expected[5], atol=0.01)
