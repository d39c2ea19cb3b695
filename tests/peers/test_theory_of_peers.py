"""Variable precision, local reducts and bireducts, against their definitions."""

import json
import re
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from sklearn_rough import DecisionTable, PositiveRegionSelector, RoughRuleClassifier

from peer_results import RESULTS, load

READING = {"epsilon": 0, "missing": "tolerance"}
each_table = pytest.mark.parametrize("seed", range(8))


def random_table(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 3, (40, 5)) * 1.0, rng.integers(0, 2 + seed % 2, 40)
    X[rng.random(X.shape) < 0.1 * (seed // 2 % 2)] = np.nan
    return X, y


def related(X, columns):
    return ~(abs(X[:, None] - X)[:, :, list(columns)] > 0).any(axis=2)


def shares(X, y, columns, label):
    return [
        Fraction(int((y[x] == label).sum()), int(x.sum())) for x in related(X, columns)
    ]


def dependency(X, y, columns, beta):
    by_class = [shares(X, y, columns, label) for label in np.unique(y)]
    return np.mean(np.max(by_class, axis=0) >= 1 - beta)


@each_table
@pytest.mark.parametrize("beta", [Fraction(1, 10), Fraction(1, 3)])
def test_variable_precision(seed, beta):
    X, y = random_table(seed)
    table = DecisionTable(X, y, **READING)
    for B in ([], [0], [1, 2], [0, 3, 4]):
        assert table.dependency(B, beta=float(beta)) == dependency(X, y, B, beta)
        for label, found in table.approximations(B, beta=float(beta)).items():
            p = np.array(shares(X, y, B, label))
            assert found.lower.tolist() == np.flatnonzero(p >= 1 - beta).tolist()
            assert found.upper.tolist() == np.flatnonzero(p > beta).tolist()


@each_table
@pytest.mark.parametrize("heuristic", ["evidence", "dependency"])
def test_what_a_selector_with_beta_guarantees(seed, heuristic):
    (X, y), beta = random_table(seed), Fraction(1, 4)
    selector = PositiveRegionSelector(beta=0.25, heuristic=heuristic, **READING)
    B = selector.fit(X, y).reduct_.tolist()
    path = [dependency(X, y, B[:k], beta) for k in range(len(B) + 1)]
    assert selector.score_path_.tolist() == path
    assert path[-1] >= selector.full_score_ == dependency(X, y, range(5), beta)
    assert all(dependency(X, y, set(B) - {j}, beta) < path[-1] for j in B)


@pytest.mark.parametrize("case", RESULTS["variable_precision"]["naive_cases"].items())
def test_variable_precision_on_golf(case):
    B, beta = map(json.loads, re.match(r".*columns=(.*) beta=(.*)", case[0]).groups())
    table = DecisionTable(*load("golf"))
    assert table.dependency(B, beta=beta) == case[1]["gamma"]
    for label, found in table.approximations(B, beta=beta).items():
        assert found.upper.tolist() == case[1]["upper"][label]


@pytest.mark.parametrize("beta", [-0.1, 0.5, np.nan])
def test_a_bad_beta_is_named(beta):
    with pytest.raises(ValueError, match="beta"):
        DecisionTable(*load("golf")).dependency(beta=beta)
    with pytest.raises(ValueError, match="beta"):
        PositiveRegionSelector(beta=beta).fit(*load("golf"))


@each_table
def test_local_reducts(seed):
    X, y = random_table(seed)
    table = DecisionTable(X, y, **READING)
    for row in range(0, 40, 7):
        rivals = {
            B: (related(X, B)[row] & (y != y[row])).sum()
            for size in range(6)
            for B in combinations(range(5), size)
        }
        enough = [
            set(B) for B, count in rivals.items() if count == min(rivals.values())
        ]
        minimal = [sorted(B) for B in enough if not any(A < B for A in enough)]
        assert sorted(table.local_reducts(row)) == sorted(minimal)


@pytest.mark.parametrize(
    ("name", "expected"), RESULTS["local_reducts"]["cases"].items()
)
def test_local_reducts_as_rseslib(name, expected):
    table = DecisionTable(*load(name), **READING)
    assert [sorted(table.local_reducts(u)) for u in range(table.n_rows)] == expected


def test_a_local_reduct_is_a_rule():
    X, y = load("hiring")
    (reduct,) = DecisionTable(X, y).local_reducts(1)
    rule = reduct.to_rule()
    assert (str(rule), rule.support, rule.certain) == ("x1 = High -> Accept", 3, True)
    assert (
        RoughRuleClassifier().fit(X, y).with_rules([rule], X, y).rules_[0].support == 3
    )


@each_table
def test_bireducts(seed):
    X, y = random_table(seed)
    order, columns, rows = np.random.default_rng(seed).permutation(45), [*range(5)], []
    for item in order:
        B = [j for j in columns if j != item - 40]
        some = sorted([*rows, item]) if item < 40 else rows
        if not (related(X[some], B) & (y[some] != y[some, None])).any():
            columns, rows = B, some
    found = DecisionTable(X, y, **READING).bireduct(order)
    assert (found.columns, found.rows.tolist()) == (columns, rows)


@pytest.mark.parametrize("case", RESULTS["bireducts"]["cases"])
def test_bireducts_as_scikit_rough(case):
    found = DecisionTable(*load(case["data"])).bireduct(case["order"])
    assert (found.columns, found.rows.tolist()) == (case["columns"], case["rows"])


def test_random_bireducts():
    table, sizes = DecisionTable(*load("golf")), {0.1: 0, 10: 0}
    for weight in sizes:
        for seed in range(10):
            columns, rows = table.bireduct(column_weight=weight, random_state=seed)
            assert [columns, rows.tolist()] in RESULTS["bireducts"]["golf_all"]
            sizes[weight] += len(columns)
    assert sizes[10] < sizes[0.1]
    with pytest.raises(ValueError, match="permutation"):
        table.bireduct([0] * 18)
