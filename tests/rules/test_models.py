"""What holds for covering rules, lists and scorecards, and the loop of review."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.special import expit
from sklearn.datasets import load_iris, load_wine
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.metrics import f1_score, log_loss

from sklearn_rough import (
    Condition,
    GranularSelector,
    RoughRuleClassifier,
    RoughScorecardClassifier,
    Rule,
)
from sklearn_rough._rules.model import Points
from sklearn_rough.datasets import load_cars

import real
from reader import fired
from tables import cases, mixed_frame

LIST = partial(RoughRuleClassifier, algorithm="list")
MODELS = {
    "covering": RoughRuleClassifier,
    "list": LIST,
    "scorecard": RoughScorecardClassifier,
}
each_model = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
if_then = pytest.mark.parametrize(
    "make", [RoughRuleClassifier, LIST], ids=["covering", "list"]
)


def noisy(n, seed=0, shift=-2.5):
    """A rare class whose log odds add up; also return its true probability."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 12))).add_prefix("x")
    p = expit(shift + X.x0 + 0.7 * X.x1 - 0.5 * X.x2)
    return X, np.where(rng.random(n) < p, "bad", "good"), p


@each_model
def test_a_set_of_values_stands_in_one_condition(make):
    rng = np.random.default_rng(0)
    label, code = rng.integers(0, 2, 200), rng.integers(0, 200, 6000)
    X = pd.DataFrame({"x": rng.normal(size=6000), "area": [f"z{i}" for i in code]})
    X["ticket"] = [f"t{i}" for i in rng.integers(0, 1000, 6000)]
    model = make().fit(X[:3000], label[code[:3000]])
    assert model.score(X[3000:], label[code[3000:]]) == 1
    assert len(model.rules_) <= 3
    assert model.feature_importances_.tolist() == [0, 1, 0]


@each_model
def test_a_range_of_ordered_categories(make):
    sizes = ["XS", "S", "M", "L", "XL", "XXL"]
    X = pd.DataFrame({"size": pd.Categorical(sizes[:5] * 30, sizes, ordered=True)})
    model = make().fit(X, X["size"] > "M")
    assert {"size > M", "size <= M"} >= {
        str(c) for r in model.rules_ for c in r.conditions
    }
    for fitted in (model, model.from_json(model.to_json())):
        new = pd.DataFrame({"size": ["S", "xl", "XXL"]})
        assert fitted.predict(new).tolist() == [False, True, True]


@each_model
def test_a_crisp_threshold_among_many_values_is_found_exactly(make):
    X = np.random.default_rng(0).permutation(5000)[:, None]
    model = make().fit(X, X[:, 0] > 3217)
    assert model.rules_[0].conditions[0].value == 3217


@each_model
def test_float32_predicts_the_same(make):
    X, y = load_iris(return_X_y=True)
    model = make().fit(X, y)
    for copy in (X.astype("f4"), X.astype("f4").astype("f8")):
        assert_array_equal(model.predict_proba(copy), model.predict_proba(X))


@each_model
def test_a_textbook_table_gives_rules(make):
    assert any(x.conditions for x in make().fit(*load_cars(return_X_y=True)).rules_)


@each_model
def test_epsilon_is_the_step_between_thresholds(make):
    X = np.arange(200)[:, None]
    model = make(epsilon=25, scale=None).fit(X, X[:, 0] > 110)
    assert {c.value % 25 for rule in model.rules_ for c in rule.conditions} == {24}


@if_then
@given(cases(st.integers(2, 60)), st.sampled_from([0, 1]))
def test_decisions_lead_and_no_rule_is_subsumed(make, case, pruning):
    X, y = case.mixed(), case.y
    model = make(pruning=pruning).fit(X, y)
    rules, predicted, fires = model.rules_, model.predict(X), fired(model.rules_, X)
    assert_array_equal(predicted, model.classes_[model.predict_proba(X).argmax(axis=1)])
    for i, rule in enumerate(rules):
        assert rule.decision == model.classes_[np.argmax(rule.probabilities)]
        decides = fires[i] & ~np.delete(fires, i, 0)[: i if make is LIST else None].any(
            0
        )
        assert (predicted[decides] == rule.decision).all()
        if make is LIST:
            assert decides.any()
        else:
            peers = fires[[x.decision == rule.decision for x in rules]]
            assert (fires[i] <= peers).all(axis=1).sum() == 1


@if_then
@given(cases(st.integers(2, 60)))
def test_without_pruning_a_consistent_table_is_fitted_exactly(make, case):
    rows = np.unique(np.nan_to_num(case.X, nan=-1), axis=0, return_index=True)[1]
    X, y = case.mixed()[rows], case.y[rows]
    assert (
        make(pruning=0, categorical_features=case.radii == 0).fit(X, y).score(X, y) == 1
    )


@if_then
@pytest.mark.parametrize("name", ["zoo", "wine"])
def test_a_real_table_is_fitted_exactly(make, name):
    X, y = real.typed(name)
    assert make(pruning=0).fit(X, y).score(X, y) == 1


@each_model
def test_the_expected_confidence_holds_on_new_rows(make):
    errors = []
    for seed in range(12):
        model = make().fit(*noisy(1000, seed, shift=-1)[:2])
        new = pd.DataFrame(model.evaluate(*noisy(20_000, 99, shift=-1)[:2]))
        training = np.array([rule.confidence for rule in model.rules_])
        errors.append(
            [(x - new["confidence"]).mean() for x in (new["expected"], training)]
        )
    expected, training = np.mean(errors, axis=0)
    assert abs(expected) < min(0.04, training)


@if_then
def test_rules_for_a_target_class_flag_it(make):
    X, y, _ = noisy(4000, shift=-3.5)
    model = make(target_class="bad", max_rules=5, max_conditions=3).fit(X, y)
    rules = [rule for rule in model.rules_ if rule.conditions]
    assert {rule.decision for rule in rules} == {"bad"}
    assert min(rule.expected for rule in rules) < 0.5
    X_new, y_new, _ = noisy(4000, 1, shift=-3.5)
    assert_array_equal(model.predict(X_new) == "bad", fired(rules, X_new).any(axis=0))
    f1s = [
        f1_score(y_new, m.predict(X_new), pos_label="bad")
        for m in (model, make().fit(X, y))
    ]
    assert f1s[0] > f1s[1]
    with pytest.raises(ValueError, match="target_class='Bad' is not one of"):
        make(target_class="Bad").fit(X, y)


def test_a_list_is_short_and_ends_in_else():
    model = LIST().fit(*noisy(3000)[:2])
    *lines, _note_on_gaps = model.export_text().splitlines()
    assert 3 < len(lines) == len(model.rules_) <= 10
    assert (lines[0][:3], lines[1][:8], lines[-1][:8]) == (
        "IF ",
        "ELSE IF ",
        "ELSE -> ",
    )
    assert sum(rule.support / rule.confidence for rule in model.rules_) == approx(3000)


def test_a_scorecard_is_added_up_as_printed():
    X, y, _ = noisy(4000)
    card = RoughScorecardClassifier().fit(X, y)
    lines = [x.split(maxsplit=1) for x in card.export_text().splitlines()[1:-2]]
    printed = {conditions: float(points) for points, conditions in lines}
    start = printed["(every row)"]
    points = [printed[x["conditions"]] for x in card.rules_.to_records()]
    X_new, y_new, truth = noisy(3000, 1)
    by_hand = expit(start + np.array(points) @ fired(card.rules_, X_new))
    assert_allclose(card.predict_proba(X_new)[:, 1], by_hand)
    assert sum(len(rule.conditions) for rule in card.rules_) <= 24
    assert log_loss(y_new, by_hand) < log_loss(y_new, 1 - truth) + 0.02


def test_points_are_whole_units_with_no_negative_zero():
    rounded = Points.rounded(np.array([-0.004, 0.29, -1.256]))
    assert [Points.as_text(x) for x in rounded] == ["+0.00", "+0.29", "-1.26"]
    assert [Points.n_units(x) for x in rounded] == [0, 29, -126]


def test_a_scorecard_of_three_classes_has_the_points_of_a_penalised_fit():
    X, y = load_wine(return_X_y=True)
    card = RoughScorecardClassifier(max_rules=6, max_conditions=1).fit(X, y)
    fires, p = fired(card.rules_, X), card.predict_proba(X)
    assert [len(rule.conditions) for rule in card.rules_] == [1] * 6
    for rule, rows in zip(card.rules_, fires, strict=True):
        residual = ((y == rule.decision) - p[:, rule.decision])[rows].sum()
        assert residual == approx(8 / 3 * np.clip(rule.points, -0.7, 0.7), abs=0.2)
    for explanation, row in zip(card.explain(X[::30]), p[::30], strict=True):
        odds = np.exp(explanation.votes.sum(axis=0) + explanation.baseline)
        assert_allclose(odds / odds.sum(), row)


@each_model
def test_evaluate_recounts_and_with_rules_changes_what_predicts(make):
    X, y = mixed_frame(400)
    model = make().fit(X, y)
    assert model.evaluate(X, y) == model.rules_.to_records()
    assert model.with_rules(model.rules_, X, y).rules_ == model.rules_
    with pytest.raises(AttributeError):
        model.rules_ = model.rules_[:1]

    written = Rule(
        [Condition.on("age", ">=", "60"), Condition.on("plan", "in", {"team"})], "stays"
    )
    edited = model.with_rules([written], X, y)
    flagged = (X.age >= 60) & (X.plan == "team")
    assert str(edited.rules_[0]).startswith("age >= 60 & plan in {team} -> stays")
    assert (edited.rules_[0].support, edited.rules_[0].confidence) == (flagged.sum(), 1)
    assert (edited.predict(X)[flagged] == "stays").all()
    assert edited.score(X, y) < model.score(X, y) == 1
    assert edited.feature_importances_.nonzero()[0].tolist() == [1, 2]
    assert_array_equal(edited.from_json(edited.to_json()).predict(X), edited.predict(X))
    assert np.isnan(edited.evaluate(X[~flagged], y[~flagged])[0]["confidence"])


@if_then
def test_a_written_rule_is_obeyed_though_its_odds_are_poor(make):
    X, y = mixed_frame()
    model = make().fit(X, y)
    rule = replace(
        model.rules_[0], conditions=Condition.on("age", "<", 30), decision="stays"
    )
    edited = model.with_rules([rule], X, y)
    assert edited.rules_[0].expected < 0.1
    assert set(edited.predict(X[X.age < 30])) == {"stays"}


@pytest.mark.parametrize(
    ("condition", "decision", "message"),
    [
        (("agee", ">", 1), "stays", "Did you mean 'age'"),
        (("age", ">", "old"), "stays", "'age' held numbers"),
        (("plan", ">", "free"), "stays", "have no order"),
        (("plan", "==", "fre"), "stays", "'fre' does not occur"),
        (("plan", "in", "free"), "stays", "takes a list"),
        (("plan", "=", "free"), "stays", "operator must be one of"),
        (("age", "is missing"), "goes", "'goes' is not one of the classes"),
    ],
)
def test_a_bad_rule_is_refused(condition, decision, message):
    model = RoughRuleClassifier().fit(*mixed_frame())
    with pytest.raises(ValueError, match=message):
        model.with_rules([Rule([Condition.on(*condition)], decision)], *mixed_frame())


@each_model
def test_importances_serve_scikit_learns_selectors(make):
    X = np.random.default_rng(0).integers(0, 2, (200, 4))
    for selector in (RFE(make(), n_features_to_select=2), SelectFromModel(make())):
        assert selector.fit(X, X[:, 1] & X[:, 3]).get_support(
            indices=True
        ).tolist() == [1, 3]


@each_model
def test_weights_reach_the_inner_selector_and_threads_change_nothing(make):
    X = np.random.default_rng(0).integers(0, 2, (600, 3))
    is_heavy = np.arange(600) < 100
    y, weights = np.where(is_heavy, X[:, 2], X[:, 0]), np.where(is_heavy, 40.0, 1)
    model = make(selector=GranularSelector(n_features_to_select=1)).fit(X, y, weights)
    assert model.selector_.reduct_.tolist() == [2]
    X, y, _ = noisy(1500)
    assert make(n_jobs=3).fit(X, y).to_json() == make().fit(X, y).to_json()


def test_a_column_that_only_rules_a_class_out_is_important():
    rng = np.random.default_rng(1)
    X = rng.integers(2, size=(1500, 2))
    y = rng.integers(3 - X[:, 0])
    card = RoughScorecardClassifier().fit(X, y)
    assert card.feature_importances_.tolist() == [1, 0]
    with pytest.raises(ValueError, match="against their class"):
        card.rules_.merged()


def test_a_written_else_keeps_its_class():
    X = pd.DataFrame({"u": np.arange(300) % 100})
    y = X["u"] > 80
    first = Rule([Condition.on("u", ">", 90)], True)
    model = RoughRuleClassifier(algorithm="list").fit(X, y)
    assert not model.with_rules([first], X, y).predict(X[:1])[0]
    with pytest.warns(UserWarning, match="other way: otherwise -> True"):
        edited = model.with_rules([first, Rule([], True)], X, y)
    assert edited.predict(X[:1])[0]


@pytest.mark.parametrize("weights", [[1, 2], [0, 0, 0, 0], [1, np.nan, 1, 1]])
def test_score_checks_its_weights(weights):
    X, y = [[0], [1], [0], [1]], [0, 1, 0, 1]
    with pytest.raises(ValueError, match="sample_weight"):
        RoughRuleClassifier().fit(X, y).score(X, y, weights)
