"""A gap that `fit` could not judge counts as its column's typical value."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from test_noise import each_model
from test_sql import check, each_dialect

from sklearn_rough import Condition, RoughRuleClassifier, RoughScorecardClassifier, Rule

SIZES = ["S", "M", "L", "XL"]


def complete(n=1501):
    """A table without gaps, in which every column matters."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "number": rng.normal(size=n),
            "narrow": rng.normal(size=n).astype(np.float32),
            "count": rng.poisson(3, n),
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 99, n), "D"),
            "city": rng.choice(["Lyon", "Oslo", "Pune"], n, p=[0.2, 0.5, 0.3]),
            "size": pd.Categorical(
                rng.choice(SIZES, n, p=[0.4, 0.05, 0.3, 0.25]), SIZES, ordered=True
            ),
        }
    )
    odds = X["number"] - X["narrow"] + (X["count"] - 3) / 2 + 2 * (X["city"] == "Oslo")
    odds += 2 * (X["day"] > "2024-02-01") - 2 * (X["size"] > "M")
    return X, (odds + rng.logistic(size=n) > 2).to_numpy()


def with_gaps(X):
    return X[:200].mask(np.random.default_rng(1).random((200, X.shape[1])) < 0.4)


def typical(X):
    of_numbers = X[["number", "narrow", "count", "day"]].median().to_dict()
    return of_numbers | {"city": "Oslo", "size": "L"}


@each_model
def test_a_gap_predicts_as_the_typical_value_also_from_json(model):
    X, y = complete()
    fitted, new = clone(model).fit(X, y), with_gaps(X)
    expected = fitted.predict_proba(new.fillna(typical(X)))
    assert_allclose(fitted.predict_proba(new), expected)
    assert_allclose(fitted.from_json(fitted.to_json()).predict_proba(new), expected)
    edited = fitted.with_rules(fitted.rules_, X, y)
    assert_allclose(
        edited.predict_proba(new), edited.predict_proba(new.fillna(typical(X)))
    )


@each_model
@each_dialect
def test_the_query_agrees(model, dialect):
    X, y = complete()
    check(clone(model).fit(X, y), with_gaps(X), dialect)


@each_model
def test_the_text_and_the_explanation_say_so(model):
    X, y = complete()
    fitted = clone(model).fit(X, y)
    for text in (
        fitted.export_text(),
        repr(fitted.rules_),
        fitted.rules_._repr_html_(),
    ):
        assert "city = Oslo" in text.partition("A missing value counts as")[2]
    blank, whole = fitted.explain(X[:2].assign(city=[None, "Lyon"]))
    assert repr(blank).endswith(
        "A missing value counts as the typical one: city = Oslo"
    )
    assert not whole.note


@each_model
@pytest.mark.parametrize(
    ("n_gaps", "tell_the_class", "is_typical"),
    [(5, False, True), (20, True, False), (200, False, False)],
)
def test_gaps_are_judged_if_they_are_many_or_tell_the_class(
    model, n_gaps, tell_the_class, is_typical
):
    X, y = complete()
    rows = np.flatnonzero(y == tell_the_class if tell_the_class else y | True)[:n_gaps]
    X.loc[rows, "number"] = np.nan
    rules = clone(model).fit(X, y).rules_
    gaps = [
        c.fill_value for rule in rules for c in rule.conditions if c.feature == "number"
    ]
    assert set(gaps) == {X["number"].median() if is_typical else None}


@pytest.mark.parametrize(
    "model",
    [
        RoughScorecardClassifier(missing="value"),
        RoughRuleClassifier(missing="tolerance"),
        RoughRuleClassifier(algorithm="mlem2"),
        RoughRuleClassifier(algorithm="rows"),
    ],
    ids=str,
)
def test_an_explicit_missing_and_the_papers_learners_fill_nothing(model):
    X, y = complete(200)
    own = Rule([Condition.on("day", ">", "2024-02-01")], True)
    fitted = model.fit(X, y)
    edited = fitted.from_json(fitted.to_json()).with_rules([own], X, y)
    for rules in (fitted.rules_, edited.rules_):
        assert {c.fill_value for rule in rules for c in rule.conditions} == {None}


def test_a_written_rule_gets_a_typical_value_unless_one_asks_for_gaps():
    X, y = complete()
    card = RoughScorecardClassifier(max_rules=1, max_conditions=1).fit(X, y)
    late = Rule([Condition.on("day", ">", "2024-02-01")], True)
    missing = Rule([Condition.on("day", "is missing")], True)
    new = X[:2].assign(day=pd.to_datetime([None, "2024-03-01"]))
    assert not np.diff(card.with_rules([late], X, y).decision_function(new))
    with pytest.warns(UserWarning, match=r"asks for gaps in \['day'\]"):
        asking = card.with_rules([late, missing], X, y)
    assert np.diff(asking.decision_function(new)) > 0
    assert not np.diff(asking.with_rules([late], X, y).decision_function(new))


def test_without_pruning_a_single_gap_is_fitted():
    X, y = np.append(np.arange(100.0), np.nan)[:, None], np.arange(101) // 60 % 2
    assert_array_equal(RoughRuleClassifier(pruning=0).fit(X, y).predict(X), y)
