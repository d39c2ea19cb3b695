"""Values that many rows share, and that stand out, have effects of their own."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from sklearn_rough import (
    GranularSelector,
    RoughRuleClassifier,
    RoughScorecardClassifier,
)
from sklearn_rough._relations import _quantiles, find_special

COLUMNS = {
    "months": (lambda rng, n: rng.integers(0, 500, n), [9997, 9998, 9999]),
    "ages": (lambda rng, n: rng.integers(18, 91, n), [97, 98, 99]),
    "ratings": (lambda rng, n: rng.integers(1, 6, n), [7, 8, 9]),
    "counts": (lambda rng, n: rng.poisson(3, n), [-9, -8, -7]),
    "inside": (lambda rng, n: rng.normal(0, 20, n), [-9, -8, -7]),
}
each_column = pytest.mark.parametrize("name", COLUMNS)


def coded(name, n):
    """Return a column with three codes, of which the middle one raises the risk."""
    rng = np.random.default_rng(0)
    draw, codes = COLUMNS[name]
    code = rng.choice([0, *codes], n, p=[0.97, 0.01, 0.01, 0.01])
    X = np.column_stack([np.where(code, code, draw(rng, n)), rng.normal(size=n)])
    risk = np.select([code == codes[1], code != 0], [0.86, 0.02], 0.3)
    return X, rng.random(n) < risk


def special(values):
    levels, counts = np.unique(values, return_counts=True)
    return levels[find_special(levels * 1.0, counts)].tolist()


@each_column
@pytest.mark.parametrize("unit", [1, 0.01])
def test_codes_are_special(name, unit):
    X, _ = coded(name, 5000)
    assert special(X[:, 0] * unit) == [x * unit for x in COLUMNS[name][1]]


@each_column
@pytest.mark.parametrize("n", [200, 5000])
def test_ordinary_values_are_not(name, n):
    assert special(COLUMNS[name][0](np.random.default_rng(0), n)) == []


def test_only_the_most_frequent_are_kept():
    peaks = np.arange(1, 11) * 100
    values = np.append(np.arange(1000), peaks.repeat(peaks // 20 + 20))
    assert special(values) == [500, 600, 700, 800, 900, 1000]


@each_column
def test_the_evidence_sees_codes_that_cancel_out(name):
    selector = GranularSelector(alpha=0.01).fit(*coded(name, 5000))
    assert list(selector.reduct_) == [0]


@each_column
@pytest.mark.parametrize("model", [RoughScorecardClassifier(), RoughRuleClassifier()])
def test_rules_keep_codes_apart(name, model):
    model.fit(*coded(name, 20_000))
    new = pd.DataFrame({0: COLUMNS[name][1], 1: 0}).to_numpy()
    assert model.predict(new).tolist() == [False, True, False]
    if hasattr(model, "contributions"):
        assert_allclose(model.predict_proba(new)[:, 1], [0.02, 0.86, 0.02], atol=0.09)


@pytest.mark.parametrize("n_exact", [100, 5000], ids=["intervals", "all values"])
def test_summaries_and_sparse_columns_have_the_same_special_values(
    n_exact, monkeypatch
):
    X, y = coded("inside", 5000)
    X = np.column_stack([X, np.random.default_rng(1).normal(size=(len(X), 6))])[:, ::-1]
    expected = GranularSelector().fit(X, y).score_path_
    assert_allclose(GranularSelector().fit(csr_array(X), y).score_path_, expected, 1e-4)
    monkeypatch.setattr(_quantiles, "MIN_SUMMARISED_ROWS", 1000)
    monkeypatch.setattr(_quantiles, "MAX_EXACT_NUMBERS", n_exact)
    assert_allclose(GranularSelector().fit(X, y).score_path_, expected, 1e-4)
