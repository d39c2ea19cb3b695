"""The synthetic tables of the benchmarks."""

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.datasets import make_classification

TRUE_COLUMNS = [8, 21, 34, 47]


def discrete(n, seed=0):
    """50 columns of 4 values, of which 4 matter; 5 classes; 5% label noise."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (n, 50))
    y = X[:, TRUE_COLUMNS].sum(axis=1) // 3
    noisy = rng.random(n) < 0.05
    y[noisy] = rng.integers(0, 5, noisy.sum())
    return X, y


def incomplete(n, share=0.1):
    """The discrete table with a share of its cells missing."""
    X, y = discrete(n)
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X), y


def numeric(n, n_columns=50):
    """Continuous columns: 10 informative, 5 redundant, and the rest noise."""
    return make_classification(
        n, n_columns, n_informative=10, n_redundant=5, random_state=0
    )


def bag_of_words(n, n_words):
    """100 words a row, by Zipf's law; 100 of the words tell the class."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(10, n_words + 10)
    words = rng.choice(n_words, 100 * n, p=shares / shares.sum())
    cells = np.ones(len(words)), (np.arange(n).repeat(100), words)
    X, effects = csr_matrix(cells, (n, n_words)), np.zeros(n_words)
    effects[rng.choice(2000, 100, replace=False)] = rng.normal(0, 2, 100)
    totals = X @ effects + rng.logistic(size=n)
    return X, totals > np.median(totals)
