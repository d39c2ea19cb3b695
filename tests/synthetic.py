"""Larger made-up tables: of categories, with gaps, and of numbers."""

import numpy as np
from sklearn.datasets import make_classification

TRUE_COLUMNS = [8, 21, 34, 47]


def discrete(n):
    """50 columns of 4 values. The sum of `TRUE_COLUMNS` gives 95% of the classes."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (n, 50))
    noisy = rng.random(n) < 0.05
    return X, np.where(noisy, rng.integers(0, 5, n), X[:, TRUE_COLUMNS].sum(1) // 3)


def incomplete(n):
    X, y = discrete(n)
    return np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X), y


def numeric(n, width=50):
    return make_classification(
        n, width, n_informative=10, n_redundant=5, random_state=0
    )
