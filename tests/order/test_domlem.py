"""VC-DomLEM: its rules, its predictions, and its exports."""

import json
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import duckdb
import naive_dominance as naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from sklearn.metrics import log_loss

from sklearn_rough import (
    Condition,
    DominanceReductSelector,
    DominanceTable,
    RoughRuleClassifier,
    RoughScorecardClassifier,
    Rule,
)
from sklearn_rough._rules.induction._bounds import _monotone_classes

from tables import grades, ordered_table

RULELEARN = json.loads((Path(__file__).parents[1] / "peers/dominance.json").read_text())
RANK = {"poor": 0, "fair": 1, "good": 2}


def domlem(**parameters):
    return RoughRuleClassifier(algorithm="domlem", **parameters)


@pytest.fixture(scope="module")
def graded():
    X, y = grades(noise=0.7)
    return domlem(directions={"debt": -1}).fit(X, y), X, y


@pytest.mark.parametrize("max_error", ["0.0", "0.1", "0.25"])
@pytest.mark.parametrize("name", RULELEARN["tables"])
def test_rulelearn_gives_the_same(name, max_error):
    recorded = RULELEARN["cases"][name][max_error]
    X, y = np.hsplit(np.array(RULELEARN["tables"][name]), [-1])
    table = DominanceTable(X, y[:, 0], max_error=float(max_error))
    classes = np.unique(y)
    unions = [table.approximation(at_least=c) for c in classes[:0:-1]]
    unions += [table.approximation(at_most=c) for c in classes[:-1]]
    assert [x.lower.tolist() for x in unions] == recorded["lower"]
    assert [x.upper.tolist() for x in unions] == recorded["upper"]
    assert table.dependency() == approx(recorded["quality"])
    ours = [
        " & ".join(f"(a{c.position} {c.operator} {c.value})" for c in rule.conditions)
        + f" => (d {rule.bound} {rule.decision})"
        for rule in domlem(max_error=float(max_error)).fit(X, y[:, 0]).rules_
    ]
    assert ours == recorded["rules"]


@given(st.integers(0, 10**6), st.sampled_from([0, 0.1, 0.25]))
def test_the_rules_meet_the_definition(seed, max_error):
    X, y, directions = ordered_table(seed, n_rows=25)
    rules = domlem(directions=directions, max_error=max_error).fit(X, y).rules_
    found = [
        (
            1 if x.bound == ">=" else -1,
            x.decision,
            {c.position: c.value for c in x.conditions},
        )
        for x in rules
    ]
    assert found == naive.domlem(X, y, directions, max_error)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.25]), st.sampled_from([1, 3]))
def test_a_better_row_never_gets_a_worse_class(seed, max_error, min_support):
    X, y, directions = ordered_table(seed, n_rows=40)
    model = domlem(directions=directions, max_error=max_error, min_support=min_support)
    model.set_params(class_weight=[None, "balanced"][seed % 2]).fit(X, y)
    every_row = np.array(list(product(range(-1, 4), repeat=4)), float)
    for some in (model, model.with_rules(model.rules_[::2], X[:9], y[:9])):
        predicted = some.predict(every_row)
        likeliest = some.classes_[some.predict_proba(every_row).argmax(axis=1)]
        assert_array_equal(predicted, likeliest)
        for j, direction in enumerate(directions):
            assert (direction * np.diff(predicted.reshape([5] * 4), axis=j) >= 0).all()


def test_the_cells_get_the_best_monotone_classes():
    cells = list(product(range(3), repeat=2))
    choices = product(*(range(min(x), max(x) + 1) for x in cells))
    tables = [np.reshape(x, (3, 3)) for x in choices]
    tables = [x for x in tables if min(np.diff(x).min(), np.diff(x.T).min()) >= 0]
    for seed in range(20):
        gains = np.random.default_rng(seed).random((3, 3, 3))
        best = max(
            tables, key=lambda x: np.take_along_axis(gains, x[..., None], 2).sum()
        )
        assert_array_equal(_monotone_classes(gains), best)


def test_a_consistent_table_is_fitted_and_printed():
    X, y = grades()
    model = domlem(directions={"debt": -1}).fit(X, y)
    assert model.score(X, y) == 1
    assert model.classes_.tolist() == ["fair", "good", "poor"]
    pattern = r"(\w+ [<>]= \d( & )?)+ -> at (least (good|fair)|most (fair|poor))"
    assert all(re.fullmatch(pattern, str(rule)) for rule in model.rules_)
    merged = model.export_text(merged=True).splitlines()
    unions = ["at least good", "at least fair", "at most poor", "at most fair"]
    assert [line.split(" -> ")[1] for line in merged] == unions


def test_statistics_count_the_whole_union(graded):
    model, X, y = graded
    ranks, new = y.cat.codes, model.evaluate(X[:99], y[:99])
    for rule, record in zip(model.rules_, new, strict=True):
        met = X.eval(" & ".join(f"({x})" for x in rule.conditions))
        union = (
            ranks >= RANK[rule.decision]
            if rule.bound == ">="
            else ranks <= RANK[rule.decision]
        )
        assert (rule.support, rule.confidence) == ((met & union).sum(), 1)
        assert rule.coverage == approx(rule.support / union.sum())
        assert (record["bound"], record["support"]) == (rule.bound, met[:99].sum())


def test_probabilities_come_from_the_rows_with_the_same_bounds():
    X, y = grades(5000, noise=1)
    model = domlem(directions={"debt": -1}).fit(X, y)
    explained = model.explain(X)
    assert_allclose([x.probabilities for x in explained], model.predict_proba(X))
    cells = pd.Series([x.bounds for x in explained])
    shares = pd.get_dummies(y)[model.classes_].groupby(cells).transform("mean")
    assert np.abs(shares - model.predict_proba(X)).to_numpy().mean() < 0.03
    for found in explained[:50]:
        at_least = [x.decision for x in found.rules if x.bound == ">="]
        lowest, highest = found.bounds
        assert lowest == max(["poor", *at_least], key=RANK.get)
        assert f"At least {lowest}, and at most {highest}" in repr(found)


def test_rules_that_fit_noise_promise_nothing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 15)), rng.integers(0, 2, 1200)
    model = domlem().fit(X[:400], y[:400])
    assert model.score(X[:400], y[:400]) > 0.9
    assert log_loss(y[400:], model.predict_proba(X[400:])) < np.log(2) + 0.02
    assert np.mean([rule.expected for rule in model.rules_]) < 0.65


@pytest.mark.parametrize("max_error", [0, 0.05])
def test_weights_are_copies_and_the_order_of_rows_is_no_matter(max_error):
    X, y = grades(150, noise=1)
    weights = np.random.default_rng(0).integers(0, 4, 150)
    rows = np.random.default_rng(0).permutation(np.arange(150).repeat(weights))
    model = domlem(directions={"debt": -1}, max_error=max_error)
    expected = model.fit(X, y, weights).predict_proba(X), repr(model.rules_)
    model.fit(X.iloc[rows], y.iloc[rows])
    assert_allclose(model.predict_proba(X), expected[0])
    assert repr(model.rules_) == expected[1]


def test_a_stored_model_keeps_its_rules_and_its_guarantee(graded):
    model, X, y = graded
    loaded = RoughRuleClassifier.from_json(model.to_json())
    assert (loaded.rules_, loaded.algorithm) == (model.rules_, "domlem")
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert loaded.with_rules(model.rules_, X, y.astype(str)).rules_ == model.rules_
    own = Rule([Condition.on("debt", ">", 4)], "fair", bound="<=")
    assert str(loaded.with_rules([own], X, y).rules_[0]) == "debt > 4 -> at most fair"
    with pytest.raises(ValueError, match="goes against the columns' directions"):
        loaded.with_rules([replace(own, bound=">=")], X, y)
    with pytest.raises(ValueError, match="have the bound '>=' or '<='"):
        loaded.with_rules([replace(own, bound="==")], X, y)
    with pytest.raises(ValueError, match="have the bound '=='"):
        RoughRuleClassifier().fit(X, y).with_rules([own], X, y)


def test_a_dominance_selector_takes_the_classifiers_directions():
    model = domlem(directions={"debt": -1}, selector=DominanceReductSelector())
    assert model.fit(*grades()).selector_.full_score_ == 1
    assert model.feature_importances_[2] == 0


@pytest.mark.parametrize(
    "parameters",
    [
        {"pruning": 2},
        {"max_conditions": 2},
        {"max_rules": 5},
        {"epsilon": 0.1},
        {"target_class": "good"},
        {"approximation": "upper"},
        {"missing": "value"},
        {"max_error": 1},
        {"directions": [1]},
        {"algorithm": "covering", "max_error": 0.1},
        {"algorithm": "mlem2", "directions": {}},
    ],
    ids=str,
)
def test_a_parameter_that_cannot_be_honoured_is_refused(parameters):
    with pytest.raises(ValueError, match=list(parameters)[-1]):
        domlem().set_params(**parameters).fit(*grades())


def test_a_table_that_it_cannot_take_is_refused():
    X, y = grades()
    with pytest.raises(ValueError, match="have no order"):
        domlem().fit(X, y.astype(str))
    with pytest.raises(ValueError, match="at most 20 classes"):
        domlem().fit(X, np.arange(600) % 21)
    with pytest.raises(ValueError, match="250,000 cells"):
        domlem().fit(*grades(70_000))
    with pytest.raises(ValueError, match="whole numbers of copies"):
        domlem(max_error=0.1).fit(X, y, np.linspace(1, 2, 600))


@pytest.mark.parametrize(
    "scale",
    [[True, False], [False, True], ["a", "b", "B", "A"], ["*", "**", "***"]],
    ids=str,
)
@pytest.mark.parametrize("is_card", [False, True])
def test_any_declared_scale_is_followed(scale, is_card):
    X = pd.DataFrame({"g": pd.Categorical(scale, scale, ordered=True)})
    seen = np.arange(min(len(scale), 3)).repeat(100)
    model = RoughScorecardClassifier(monotonic_cst=[1]) if is_card else domlem()
    model.fit(X.iloc[seen], seen == seen.max())
    expected = np.arange(len(scale)) >= seen.max()
    assert_array_equal(model.from_json(model.to_json()).predict(X), expected)
    assert_array_equal(duckdb.sql(model.to_sql("X")).df()["prediction"], expected)


def test_wrong_directions_give_a_warning_and_no_rules():
    with pytest.warns(UserWarning, match="check their directions"):
        assert not domlem().fit([[1], [2], [3]], [2, 1, 0]).rules_


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_class_without_weight_leaves_the_probabilities_finite():
    model = domlem(class_weight={0: 0, 1: 1}).fit([[1], [2]], [0, 1])
    assert model.from_json(model.to_json()).predict([[1], [2]]).tolist() == [0, 1]


def test_booleans_give_the_rules_of_zeros_and_ones():
    flags = pd.array([0, 1, 0, 0, None, 0, 1, None, 1, 0], "boolean")
    X = pd.DataFrame({"b": flags, "v": [2, 0, 3, 1, 2, 0, 1, 2, 3, 3]})
    y = np.arange(10) == 4
    model = RoughRuleClassifier(algorithm="domlem", max_error=0.3)
    supports = [
        [rule.support for rule in model.fit(table, y).rules_]
        for table in (X, X.astype("Float64"))
    ]
    assert supports[0] == supports[1]
