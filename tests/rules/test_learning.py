"""Learning rules, and predicting with them."""

import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.metrics import f1_score, recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from sklearn_rough import (
    DecisionTable,
    KnowledgeDistanceSelector,
    RoughRuleClassifier,
    RoughScorecardClassifier,
)
from sklearn_rough._rules.induction import _row_sets
from sklearn_rough._rules.induction._thresholds import shortest_between
from sklearn_rough._table import Source
from sklearn_rough.datasets import load_cars

import real
import synthetic
from reader import met
from tables import cases, mixed_frame


def recount(classifier, X, y, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    for rule in classifier.rules_:
        matches, member = met(rule, X).all(axis=0), np.asarray(y) == rule.decision
        support = weights[matches & member].sum()
        assert rule.support == approx(support)
        assert rule.confidence == approx(support / weights[matches].sum())
        assert rule.coverage == approx(support / weights[member].sum())
        assert rule.lift == approx(
            rule.confidence * weights.sum() / weights[member].sum()
        )
        assert rule.certain == member[matches & (weights > 0)].all()


def test_rules_of_the_car_table():
    X, y = load_cars(return_X_y=True, as_frame=True)
    selector = KnowledgeDistanceSelector(supervised=False)
    classifier = RoughRuleClassifier(algorithm="rows", selector=selector).fit(X, y)
    assert list(map(str, classifier.rules_)) == [
        "Price = high & Power = medium & Size = full -> good",
        "Price = low & Power = medium & Size = full -> good",
        "Power = medium & Size = compact -> poor",
        "Price = high & Power = high & Size = full -> good",
        "Power = high & Size = full -> excel",
        "Price = low & Size = full -> good",
    ]
    merged = classifier.rules_.merged()
    assert [(x.decision, len(x.rules)) for x in merged] == [
        ("good", 4),
        ("poor", 1),
        ("excel", 1),
    ]
    assert classifier.export_text(merged=True).splitlines()[0].count(" | ") == 3
    assert classifier.selector_.reduct_.tolist() == [3, 0, 2]
    assert not hasattr(selector, "reduct_")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_rule_from_a_row_is_its_neighborhood(dtype):
    X, y = np.array([[0.1], [0.4], [0.7], [0.8]], dtype), [0, 0, 1, 1]
    reading = {"epsilon": 0.3, "scale": None}
    rules = RoughRuleClassifier(algorithm="rows", **reading).fit(X, y).rules_
    assert str(rules[0]) == "-0.2 <= x0 <= 0.4 -> 0"
    granules = DecisionTable(X, **reading).relation().toarray()
    assert [round(r.support / r.confidence) for r in rules] == granules.sum(
        axis=1
    ).tolist()


@pytest.mark.parametrize("algorithm", ["covering", "rows"])
@given(cases(st.integers(1, 40)), st.booleans())
def test_statistics_can_be_recounted(algorithm, case, weighted):
    X = case.mixed()
    weights = np.resize([2.5, 0, 1, 3], len(X)) if weighted else None
    classifier = RoughRuleClassifier(
        algorithm=algorithm, pruning=0.2, missing=case.missing
    )
    recount(classifier.fit(X, case.y, weights), X, case.y, weights)


@pytest.mark.parametrize(
    "name", ["credit-approval", "soybean", "anneal", "hepatitis", *real.SHIPPED]
)
def test_statistics_on_public_sets(name):
    X, y = real.typed(name)
    classifier = RoughRuleClassifier(class_weight="balanced").fit(X, y)
    assert len(classifier.rules_) > 3
    recount(classifier, X, y)


def test_conflicting_rows_give_possible_rules():
    X, y = [["a"]] * 30 + [["b"]] * 30, [0] * 30 + [0] * 6 + [1] * 24
    rules = RoughRuleClassifier().fit(X, y).rules_
    assert [(str(r), r.certain, r.confidence) for r in rules] == [
        ("x0 = a -> 0", True, 1),
        ("x0 = b -> 1", False, 0.8),
    ]


def test_the_lower_approximation_is_covered_before_the_conflicting_rows():
    # The first column gains far more, but only the second has rows without conflict.
    X = [["a", "u"]] * 50 + [["b", "u"]] * 50 + [["b", "v"]] * 9
    y = [1] * 45 + [0] * 55 + [1] * 9
    rules = RoughRuleClassifier().fit(X, y).rules_
    assert [str(x) for x in rules if x.decision == 1] == ["x1 = v -> 1", "x0 = a -> 1"]


def test_the_table_is_read_once_under_a_selector(monkeypatch):
    read, cells = [], Source.cells
    monkeypatch.setattr(Source, "cells", lambda *x: read.append(x[1]) or cells(*x))
    X, y = mixed_frame()
    inner = (
        RoughRuleClassifier(selector=KnowledgeDistanceSelector()).fit(X, y).selector_
    )
    assert read == list(range(6))
    alone = KnowledgeDistanceSelector().fit(X, y)
    assert_array_equal(inner.score_path_, alone.score_path_)
    assert_array_equal(inner.transform(X).shape, alone.transform(X).shape)


@pytest.mark.slow
def test_predict_holds_no_table_of_all_probabilities():
    y = np.arange(20_000) % 500
    X = pd.DataFrame({"c": pd.Categorical(y)})
    classifier = RoughRuleClassifier().fit(X, y)
    tracemalloc.start()
    predicted = classifier.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(predicted, y)
    assert peak < 20_000 * 500 * 8 * 0.7


def test_finds_an_interval_and_an_xor():
    x = np.arange(100)[:, None]
    rules = RoughRuleClassifier().fit(x, (x[:, 0] > 30) & (x[:, 0] <= 60)).rules_
    assert str(rules.merged()[1]) == "30 < x0 <= 60 -> True"
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    assert (
        RoughRuleClassifier().fit(X, X[:, 0] ^ X[:, 1]).score(X, X[:, 0] ^ X[:, 1]) == 1
    )


def test_pruning_removes_nearly_all_rules_from_noise():
    X, y = synthetic.numeric(1000)
    y = np.random.default_rng(0).permutation(y)
    counts = [len(RoughRuleClassifier(pruning=p).fit(X, y).rules_) for p in (0, 1, 2)]
    assert counts[0] > 10 * counts[1] >= counts[2] == 0


@pytest.mark.parametrize(
    ("parameter", "value", "statistic"),
    [
        ("min_support", 0.3, lambda rules: min(r.support for r in rules) >= 171),
        ("min_support", 160, lambda rules: min(r.support for r in rules) >= 160),
        (
            "min_confidence",
            0.995,
            lambda rules: min(r.confidence for r in rules) >= 0.995,
        ),
        ("max_conditions", 1, lambda rules: max(len(r.conditions) for r in rules) == 1),
        ("max_rules", 2, lambda rules: sorted(r.decision for r in rules) == [0, 1]),
    ],
)
def test_limits(parameter, value, statistic):
    X, y = load_breast_cancer(return_X_y=True)
    assert not statistic(RoughRuleClassifier().fit(X, y).rules_)
    classifier = RoughRuleClassifier(**{parameter: value}).fit(X, y)
    assert statistic(classifier.rules_)
    assert classifier.score(X, y) > 0.9


def test_weights_count_as_repeats_and_their_scale_does_no_harm():
    X, y = load_wine(return_X_y=True)
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = RoughRuleClassifier().fit(X, y, weights).rules_
    assert (
        weighted
        == RoughRuleClassifier().fit(X.repeat(weights, 0), y.repeat(weights)).rules_
    )
    normalised = RoughRuleClassifier().fit(X, y, np.full(len(y), 1 / len(y))).rules_
    assert list(map(str, normalised)) == list(
        map(str, RoughRuleClassifier().fit(X, y).rules_)
    )


def test_class_weight_favours_the_rare_class():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    y = X[:, 0] + rng.normal(size=2000) > 2.2
    plain, balanced = (
        recall_score(y, RoughRuleClassifier(class_weight=weight).fit(X, y).predict(X))
        for weight in (None, "balanced")
    )
    assert balanced > plain + 0.25


def test_the_rare_class_of_sick_gets_rules():
    X, y = real.typed("sick")
    predicted = cross_val_predict(
        RoughRuleClassifier(), X, y, cv=StratifiedKFold(5, shuffle=True, random_state=0)
    )
    assert f1_score(y, predicted, pos_label="sick") > 0.8


@pytest.mark.parametrize("algorithm", ["covering", "rows"])
def test_explain_is_the_computation_of_predict(algorithm):
    X, y = mixed_frame(300)
    missing = "value" if algorithm == "covering" else "auto"
    classifier = RoughRuleClassifier(algorithm=algorithm, missing=missing)
    classifier.fit(X[:200], y[:200])
    new = X[200:].mask(np.random.default_rng(0).random(X[200:].shape) < 0.3)
    new.iloc[0] = None
    explanations, probabilities = classifier.explain(new), classifier.predict_proba(new)
    assert_array_equal([e.probabilities for e in explanations], probabilities)
    assert [e.prediction for e in explanations] == classifier.predict(new).tolist()
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.min() > 0
    assert {e.match for e in explanations} == {"full", "partial", "none"}
    closeness = np.array([met(rule, new).mean(axis=0) for rule in classifier.rules_]).T
    weights = np.array([rule.weight for rule in classifier.rules_])
    for e, close in zip(explanations, closeness, strict=True):
        assert_allclose(e.votes.sum(axis=0) + e.baseline, e.probabilities)
        assert e.rules == tuple(classifier.rules_[i] for i in e.indices)
        assert e.match == {1: "full", 0: "none"}.get(close.max(), "partial")
        if e.match == "full":
            assert sorted(e.indices) == np.flatnonzero(close == 1).tolist()
            spread = np.array([rule.probabilities for rule in e.rules])
            mean = np.average(spread, 0, weights[e.indices])
            if e.baseline.any():
                effects = [rule.probabilities for rule in classifier.rules_]
                mean = 0.7 * mean + 0.3 * np.average(effects, 0, weights * close**4)
            assert_allclose(e.probabilities, mean)
        elif e.match == "partial":
            assert close[e.indices].min() > 0
        else:
            assert_allclose(
                e.probabilities, np.unique(y[:200], return_counts=True)[1] / 200
            )
        assert f"match: {e.match}" in repr(e)


def test_predictions_do_not_depend_on_the_batch():
    X, y = synthetic.incomplete(3000)
    classifier = RoughRuleClassifier(algorithm="rows").fit(X[:600, :6], y[:600])
    parts = [classifier.predict_proba(part) for part in np.array_split(X[:, :6], 7)]
    assert_array_equal(classifier.predict_proba(X[:, :6]), np.concatenate(parts))


def test_a_lone_rule_does_not_claim_the_rows_that_it_misses():
    X = np.random.default_rng(0).integers(0, 2, (400, 2))
    y = X.all(axis=1)
    classifier = RoughRuleClassifier(
        min_confidence=1, max_rules=1, class_weight="balanced"
    )
    assert classifier.fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ([1.9, 3.0], 2),
        ([0.123456, 0.127], 0.125),
        ([0.1, 0.2], 0.15),
        ([3, 4], 3),
        ([0, 100], 50),
        ([-0.5, 0.25], 0),
        ([2.0, 2.1], 2.05),
        ([1234, 1391], 1300),
        ([1e-300, 3e-300], 2e-300),
        ([1e300, 3e300], 2e300),
        ([2**60, 2**60 + 1], 2**60),
        ([1.0, np.nextafter(1.0, 2)], 1),
        (np.array([0.1, 0.2], np.float32), 0.15),
        (
            np.array(["2020-01-01T03", "2020-01-02T01"], "M8[ns]"),
            np.datetime64("2020-01-02"),
        ),
    ],
)
def test_shortest_thresholds(pair, expected):
    assert shortest_between(np.asarray(pair)) == expected


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False),
        min_size=2,
        max_size=2,
        unique=True,
    )
)
def test_a_threshold_keeps_its_neighbours_apart(pair):
    low, high = sorted(pair)
    threshold = shortest_between(np.array([low, high]))
    assert low <= threshold < high
    assert float(str(threshold)) == float(threshold)


def test_rules_keep_their_names_under_a_selector():
    X, y = load_iris(return_X_y=True, as_frame=True)
    selector = KnowledgeDistanceSelector(n_features_to_select=1)
    classifier = RoughRuleClassifier(selector=selector).fit(X, y)
    used = {c.feature for rule in classifier.rules_ for c in rule.conditions}
    assert used == set(classifier.selector_.get_feature_names_out())
    assert classifier.score(X, y) > 0.9


def test_a_group_without_a_rule_gets_its_own_rate():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 1))
    y = (x[:, 0] > 1.3) & (rng.random(5000) < 0.3)
    classifier = RoughRuleClassifier(max_rules=1, missing="value").fit(x, y)
    rates = classifier.predict_proba([[2], [None]])[:, 1]
    assert rates == approx([y[x[:, 0] > 1.3].mean(), y.mean()], rel=0.05)


@pytest.mark.parametrize("algorithm", ["covering", "list", "mlem2", "card"])
@pytest.mark.parametrize("is_whole", [False, True])
def test_units_change_no_training_rows_probability(algorithm, is_whole):
    model = RoughRuleClassifier(algorithm=algorithm)
    model = RoughScorecardClassifier() if algorithm == "card" else model
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(80, 5)) * 3
        X = np.abs(X.round()) * 7 if is_whole else X
        y = X[:, 0] + X[:, 1] + rng.normal(size=80) * X.std() / 2 > 2 * X.mean()
        expected = model.fit(X, y).predict_proba(X)
        for unit in (3, 100):
            found = model.fit(X / unit, y).predict_proba(X / unit)
            assert np.allclose(found, expected, rtol=0, atol=1e-9)


def test_dates_compare_across_units_and_show_their_zone():
    days = np.array(["2020-01-01", "2021-06-01", "9999-12-31"] * 20, "M8[s]")[:, None]
    classifier = RoughRuleClassifier().fit(days, [0, 0, 1] * 20)
    assert classifier.predict(days[:2].astype("M8[ns]")).tolist() == [0, 0]
    zoned = pd.DataFrame(
        {"t": pd.to_datetime(["2024-01-01", "2024-01-05"] * 20, utc=True)}
    )
    rules = RoughRuleClassifier().fit(zoned, [0, 1] * 20).rules_
    assert str(rules[0]) == "t <= 2024-01-03 UTC -> 0"


@pytest.mark.parametrize(
    "model",
    [
        RoughScorecardClassifier(),
        *(RoughRuleClassifier(algorithm=x) for x in ("covering", "list", "mlem2")),
    ],
    ids=str,
)
def test_progress_is_shown_only_when_asked_for(model, capsys):
    X, y = load_iris(return_X_y=True)
    rules = str(model.fit(X, y).rules_)
    assert capsys.readouterr() == ("", "")
    assert str(clone(model).set_params(verbose=True).fit(X, y).rules_) == rules
    out, err = capsys.readouterr()
    assert not out
    assert "reading the table" in err
    assert re.search(r"Classifier: [1-9]\d* rules .*learning rules", err)


def test_one_row_by_itself_is_predicted_as_among_others():
    X, y = mixed_frame()
    model = RoughRuleClassifier(pruning=0).fit(X, y)
    alone = [model.predict_proba(X.iloc[[i]])[0] for i in range(len(X))]
    assert_allclose(alone, model.predict_proba(X))


@pytest.mark.parametrize("n_rows", [1, 63, 64, 65, 300])
def test_sets_of_rows_as_bits(n_rows):
    rng = np.random.default_rng(n_rows)
    masks, values = rng.random((4, n_rows)) < 0.7, rng.random((n_rows, 4))
    row_sets = np.array([_row_sets.as_set(mask) for mask in masks])
    assert_allclose(_row_sets.sums_over(row_sets, values), masks @ values)
    for k in (2, 4):
        for j, others in enumerate(_row_sets.intersect_the_others(row_sets[:k])):
            expected = np.delete(masks[:k], j, axis=0).all(axis=0)
            assert_array_equal(_row_sets.rows_of(others), np.flatnonzero(expected))
