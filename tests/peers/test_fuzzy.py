"""The fuzzy-rough dependency, against dense matrices and against other libraries."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_rough import FuzzyRoughSelector

from peer_results import RESULTS, load

T_NORMS = {
    "lukasiewicz": lambda r: np.maximum(1 - (1 - r).sum(axis=0), 0),
    "minimum": lambda r: r.min(axis=0),
    "product": lambda r: r.prod(axis=0),
}


def naive_dependency(X, y, columns, t_norm, k, missing="tolerance"):
    similarities = [np.ones((len(y), len(y)))]
    for _, column in X.iloc[:, columns].items():
        x, gaps = column.to_numpy(), column.isna().to_numpy()
        if x.dtype.kind == "f":
            r = np.maximum(1 - abs(x - x[:, None]) / np.nanstd(x), 0)
        else:
            r = (x == x[:, None]) * 1.0
        of_gaps = 1 if missing == "tolerance" else gaps & gaps[:, None]
        similarities.append(np.where(gaps | gaps[:, None], of_gaps, r))
    apart = np.where(y == y[:, None], 1, 1 - T_NORMS[t_norm](np.array(similarities)))
    weights = np.arange(k, 0, -1) / (k * (k + 1) / 2)
    return (np.sort(apart)[:, :k] @ weights).mean()


def mixed(n=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 5)).round(2)).add_prefix("x")
    X["text"] = pd.Series(rng.choice(list("abc"), n), dtype=object)
    y = (X["x0"] + X["x1"] > 0).to_numpy() + (X["text"] == "a").to_numpy(int)
    return X.mask(rng.random(X.shape) < 0.03), y


@pytest.mark.parametrize("missing", ["tolerance", "value"])
@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize("t_norm", T_NORMS)
def test_the_search_is_its_definition(t_norm, k, missing):
    X, y = mixed()
    options = {"t_norm": t_norm, "n_neighbors": k, "missing": missing, "n_jobs": 2}
    selector = FuzzyRoughSelector(heuristic="dependency", **options).fit(X, y)
    chosen, path = [], [naive_dependency(X, y, [], t_norm, k)]
    goal = naive_dependency(X, y, range(6), t_norm, k, missing)
    while path[-1] < goal - 1e-12:
        left = [j for j in range(6) if j not in chosen]
        found = [naive_dependency(X, y, [*chosen, j], t_norm, k, missing) for j in left]
        chosen.append(left[np.argmax(found)])
        path.append(max(found))
    assert selector.reduct_.tolist() == chosen
    assert_allclose(selector.score_path_, path, atol=1e-12)


def test_the_default_is_a_minimal_reduct():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 12)))
    y = (X[4] + X[7] > 0).to_numpy()
    selector = FuzzyRoughSelector().fit(X, y)
    reduct = selector.reduct_.tolist()
    assert set(reduct[:2]) == {4, 7}
    goal = naive_dependency(X, y, range(12), "lukasiewicz", 1)
    assert naive_dependency(X, y, reduct, "lukasiewicz", 1) == pytest.approx(goal)
    for j in reduct:
        rest = [k for k in reduct if k != j]
        assert naive_dependency(X, y, rest, "lukasiewicz", 1) < goal - 1e-12


def fit(case, **options):
    t_norm = case["tnorm"].replace("min", "minimum")
    selector = FuzzyRoughSelector(heuristic="dependency", t_norm=t_norm, **options)
    return selector.fit(*load(case["data"]))


@pytest.mark.parametrize(
    "case",
    [
        x
        for x in RESULTS["fuzzy_rough_learn_frfs"]["cases"]
        if x["weights"] != "sigmoid"
    ],
)
def test_as_fuzzy_rough_learn(case):
    k = 10 if case["weights"] == "linear10" else 1
    selector = fit(case, n_neighbors=k, n_features_to_select=case["n_features"])
    assert sorted(selector.reduct_) == case["peer_columns"]
    assert_allclose(selector.score_path_[1:], case["naive_gamma_path"])


@pytest.mark.parametrize(
    "case",
    [
        x
        for x in RESULTS["roughsets_fuzzy_quickreduct"]["cases"]
        if x["width"] == "range"
    ],
)
def test_as_roughsets(case):
    selector = fit(case, width="range")
    assert sorted(selector.reduct_) == case["peer_columns"]
    assert_allclose(selector.score_path_[1:], case["naive_gamma_path"])


@pytest.mark.parametrize(
    "options",
    [{"width": 1}, {"t_norm": "min"}, {"n_neighbors": 0}, {"n_neighbors": 9999}],
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        FuzzyRoughSelector(**options).fit(*mixed(30))
