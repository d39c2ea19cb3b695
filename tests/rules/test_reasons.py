"""A scorecard's totals, its contributions, and how it is printed and explained."""

import itertools
import math
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from test_export import stored_text

from sklearn_rough import Condition, RoughRuleClassifier, RoughScorecardClassifier, Rule

from stored_tables import STORED

on = Condition.on


def table(n_classes=2, n=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    X["b"] += X["a"]
    signal = X["a"] + X["b"] - X["c"] + rng.logistic(size=n)
    X.loc[::5, "c"] = np.nan
    return X, pd.qcut(signal, n_classes, labels=False).to_numpy()


def shapley_by_definition(card, row, X, weights):
    """Average what a column adds to each set of the others, taken from one row."""

    def value(columns):
        mixed = X.assign(**{name: row[name] for name in columns})
        return np.average(card.decision_function(mixed), axis=0, weights=weights)

    n = X.shape[1]
    return [
        sum(
            (value([*some, name]) - value(some)) / (n * math.comb(n - 1, size))
            for size in range(n)
            for some in itertools.combinations(X.columns.drop(name), size)
        )
        for name in X
    ]


@pytest.mark.filterwarnings("ignore:On these rows")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_contributions_are_shapley_values(n_classes):
    X, y = table(n_classes)
    weights = np.resize([1, 3, 0, 2], len(y))
    rules = [
        Rule([on("a", ">", -0.5), on("b", ">", 0), on("c", "<=", 0.5)], 1),
        Rule([on("b", ">", -2), on("c", "is known"), on("b", "<=", 0)], 0),
        Rule([on("a", ">", 1)], n_classes - 1),
        Rule([], 1),
    ]
    card = RoughScorecardClassifier(class_weight={0: 2}).fit(X, y)
    card = card.with_rules(rules, X, y, weights)
    for model in (card, card.from_json(card.to_json())):
        found = model.contributions(X[:6])
        expected = [
            shapley_by_definition(card, X.iloc[i], X, weights) for i in range(6)
        ]
        assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_totals_give_the_probabilities_and_contributions_add_up_to_them(n_classes):
    X, y = table(n_classes, n=2000)
    card = RoughScorecardClassifier().fit(X, y)
    totals, probabilities = card.decision_function(X), card.predict_proba(X)
    if n_classes == 2:
        assert_allclose(expit(totals), probabilities[:, 1])
    else:
        assert_allclose(softmax(totals, axis=1), probabilities)
    assert_allclose(
        card.contributions(X).sum(axis=1), totals - totals.mean(axis=0), atol=1e-9
    )


def test_a_card_without_rules_has_no_contributions():
    card = RoughScorecardClassifier().fit(np.zeros((10, 2)), np.arange(10) % 2)
    assert_allclose(card.contributions(np.ones((3, 2))), np.zeros((3, 2)))


def test_an_explanation_leads_with_points_not_earned_and_has_the_signs_of_the_card():
    X, y = table(n=2000)
    rules = [Rule([on("b", ">", -1.5)], 1), Rule([on("c", ">", 0)], 0)]
    card = RoughScorecardClassifier().fit(X, y).with_rules(rules, X, y)
    row = pd.DataFrame({"a": [0.0], "b": [-2.0], "c": [1.0], "d": [0.0]})
    (explanation,) = card.explain(row)
    (b, c) = card.contributions(row)[0, 1:3]
    assert explanation.reasons == (
        (Condition("b", 1, "==", -2), b),
        (Condition("c", 2, "==", 1), c),
    )
    lines = repr(explanation).splitlines()
    assert lines[2] == f"  {b:+.2f}  b = -2"
    assert lines[-1] == f"  {-card.rules_[1].points:+.2f}  c > 0"
    assert lines[-1].strip() in card.export_text()


def test_a_card_from_format_2_explains_its_rules_and_says_how_to_get_contributions():
    X, y, new = STORED["format_2/scorecard"]()
    card = RoughScorecardClassifier.from_json(stored_text("format_2/scorecard"))
    assert not card.explain(new)[0].reasons
    with pytest.raises(ValueError, match=r"with_rules\(card.rules_, X, y\)"):
        card.contributions(new)
    assert card.with_rules(card.rules_, X, y).contributions(new).shape == (40, 5, 3)


def test_the_card_is_printed_by_column_with_its_thresholds_in_order():
    X, y = table(n=3000)
    card = RoughScorecardClassifier(max_conditions=1, missing="tolerance").fit(X, y)
    cells = [line.split()[1:] for line in card.export_text().splitlines()[2:-1]]
    runs = [
        (name, [float(x[2]) for x in own])
        for name, own in itertools.groupby(cells, lambda x: x[0])
    ]
    assert len(runs) == len(dict(runs)) < len(cells) / 2
    assert all(thresholds == sorted(thresholds) for _, thresholds in runs)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        RoughScorecardClassifier(),
        RoughRuleClassifier(),
        RoughRuleClassifier(algorithm="list"),
    ],
    ids=str,
)
def test_with_rules_says_so_when_the_rows_turn_a_rule_around(model, n_classes):
    X, y = table(n_classes, n=2000)
    fitted = model.fit(X, y)
    with pytest.warns(UserWarning, match="point the other way: b > 1 -> 0. Drop"):
        fitted.with_rules(
            [Rule([on("b", ">", 1)], 0), Rule([on("a", "<=", -1)], 0)], X, y
        )
    with warnings.catch_warnings(action="error"):
        fitted.with_rules(fitted.rules_, X, y)


def test_among_three_classes_a_reason_includes_what_the_others_lose():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"income": rng.normal(size=3000)})
    y = pd.cut(X["income"] + rng.normal(0, 0.2, 3000), [-9, -1, 1, 9], labels=False)
    card = RoughScorecardClassifier().fit(X, y)
    for explanation in card.explain(pd.DataFrame({"income": [-2.0, 0.0, 2.0]})):
        assert explanation.reasons[0][1] > 0.5


def test_a_rule_that_never_fires_can_be_stored_under_any_weights():
    X, y = table()
    card = RoughScorecardClassifier().fit(X, y)
    for seed in range(20):
        weights = np.random.default_rng(seed).random(len(y))
        edited = card.with_rules([Rule([on("a", ">", 99)], 1)], X, y, weights)
        assert not edited.from_json(edited.to_json()).contributions(X).any()


def test_times_are_explained_as_rules_write_them():
    hours = pd.to_timedelta(np.arange(200), "h")
    X = pd.DataFrame({"at": pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + hours})
    X["took"] = hours[np.arange(200) * 7 % 200]
    y = (X["at"] > X["at"][120]) | (X["took"] > hours[150])
    text = repr(RoughScorecardClassifier().fit(X, y).explain(X[1:2])[0])
    assert "at = 2023-12-31T16:00 UTC" in text
    assert "took = 420 minutes" in text


def test_a_large_value_keeps_its_whole_digits():
    X = pd.DataFrame({"big": 100_000_000.25 + np.arange(100)})
    card = RoughScorecardClassifier().fit(X, X.index > 50)
    assert "big = 100000096.0" in repr(card.explain(X[96:97])[0])
