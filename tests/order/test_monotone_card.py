"""monotonic_cst holds for every possible row."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

from sklearn_rough import Condition, RoughScorecardClassifier, Rule
from sklearn_rough._rules.induction import _points

GRADES = ["low", "mid", "high", "top"]
DAYS = pd.date_range("2024-01-01", periods=6)
VALUES = {
    "amount": [-50, 0, 1, 2, 3, 4, 5, 6, 7, 97, 98, 99],  # with two special codes
    "day": list(DAYS),
    "grade": GRADES,
    "owns": [False, True],
    "town": ["a", "b", "c"],
}


def frame(codes):
    X = pd.DataFrame(
        {x: np.array(VALUES[x])[codes[:, j]] for j, x in enumerate(VALUES)}
    )
    return X.assign(grade=pd.Categorical(X.grade, GRADES, ordered=True))


SHAPE = list(map(len, VALUES.values()))
EVERY_ROW = frame(np.array(list(product(*map(range, SHAPE)))))


def wiggly_table(seed, n=1500):
    """Every value has an effect of its own, and so has every pair of two columns."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, SHAPE, (n, 5))
    codes[:, 0] = np.where(
        rng.random(n) < 0.08, rng.choice([9, 11], n), codes[:, 0] % 8 + 1
    )
    total = sum(rng.normal(size=size)[codes[:, j]] for j, size in enumerate(SHAPE))
    total += rng.normal(size=SHAPE[1:3])[codes[:, 1], codes[:, 2]]
    X = frame(codes)
    X["amount"] = X.amount.mask(rng.random(n) < rng.choice([0, 0.005, 0.2]))
    return X, total - np.median(total) + rng.logistic(size=n) > 0


def is_monotone(card, directions):
    risk = card.predict_proba(EVERY_ROW)[:, 1].reshape(SHAPE)
    return all((x * np.diff(risk, axis=j) >= 0).all() for j, x in enumerate(directions))


@settings(max_examples=25)
@given(
    st.integers(0, 10**6),
    st.lists(st.sampled_from([1, -1, 0]), min_size=4, max_size=4),
    st.sampled_from([1, 0.2]),
)
def test_no_row_goes_against_a_constraint(seed, directions, pruning):
    X, y = wiggly_table(seed)
    card = RoughScorecardClassifier(monotonic_cst=[*directions, 0], pruning=pruning)
    assert is_monotone(card.fit(X, y), directions)
    loaded = RoughScorecardClassifier.from_json(card.to_json())
    assert_allclose(loaded.predict_proba(X), card.predict_proba(X))
    with pytest.warns(UserWarning, match="point the other way"):
        refitted = loaded.with_rules([*card.rules_, own_rule(X, y)], X, ~y)
    assert is_monotone(refitted, directions)


def own_rule(X, y):
    town = pd.Series(y).groupby(X.town).mean().idxmax()
    return Rule([Condition.on("town", "==", town)], True)


def test_a_free_card_goes_against_them_on_those_tables():
    card = RoughScorecardClassifier().fit(*wiggly_table(0))
    assert not is_monotone(card, [1, 0, 0, 0])
    assert not is_monotone(card, [-1, 0, 0, 0])


def test_true_constraints_cost_nothing_and_false_ones_drop_the_column():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 3))
    y = X[:, 0] - X[:, 1] + np.abs(X[:, 2]) + rng.logistic(size=8000) > 1
    cards = [
        RoughScorecardClassifier(monotonic_cst=x).fit(X[:3000], y[:3000])
        for x in (None, [1, -1, 0], {0: -1})
    ]
    free, true, _ = (
        roc_auc_score(y[3000:], x.decision_function(X[3000:])) for x in cards
    )
    assert true > free - 0.005
    assert (
        cards[2].feature_importances_[0] < 0.05 < 0.2 < cards[0].feature_importances_[0]
    )


def test_written_rules_must_be_monotone():
    X, y = wiggly_table(0)
    card = RoughScorecardClassifier(monotonic_cst=[1, -1, 1, 0, 0]).fit(X, y)
    on = Condition.on
    for conditions in (
        [on("amount", "==", 97)],
        [on("amount", ">", 2), on("amount", "<=", 5)],
        [on("amount", ">", 2), on("day", ">", DAYS[2])],
        [on("grade", "in", ["mid", "high"])],
        [on("grade", "!=", "high")],
    ):
        with pytest.raises(ValueError, match="is not monotone"):
            card.with_rules([Rule(conditions, True)], X, y)
    top = Rule([on("grade", "in", ["high", "top"]), on("town", "!=", "a")], True)
    is_met = (X.grade > "mid") & (X.town != "a")
    assert card.with_rules([top], X, is_met).rules_[0].points > 1
    with pytest.warns(UserWarning, match="point the other way"):
        assert card.with_rules([top], X, ~is_met).rules_[0].points == 0


def test_a_constraint_without_a_meaning_is_refused():
    X, y = wiggly_table(0)
    with pytest.raises(ValueError, match=r"\['town'\], whose categories have no order"):
        RoughScorecardClassifier(monotonic_cst={"town": 1}).fit(X, y)
    with pytest.raises(ValueError, match="takes two classes"):
        RoughScorecardClassifier(monotonic_cst={"day": 1}).fit(X, X.town)
    with pytest.raises(ValueError, match="monotonic_cst must have 1, -1 or 0"):
        RoughScorecardClassifier(monotonic_cst=[1, 0]).fit(X, y)


@pytest.mark.parametrize("seed", range(10))
def test_points_with_signs_are_the_best_that_have_them(seed):
    rng = np.random.default_rng(seed)
    fired = rng.normal(size=300) + rng.normal(size=(8, 300)) / 2 > 0  # much alike
    y = (rng.normal(size=8) @ fired + rng.logistic(size=300) > 0).astype(np.intp)
    signs = rng.choice([1, -1, 0], 8)

    def loss(values):
        totals = values[:8] @ fired + values[8]
        ordinary = values[:8].clip(-_points.ORDINARY_POINTS, _points.ORDINARY_POINTS)
        penalty = _points.ridge_for(2) * ordinary @ (values[:8] - ordinary / 2)
        return penalty + (np.logaddexp(0, totals) - y * totals).sum()

    points, start = _points.fit_points(
        fired, np.ones(8, np.intp), y=y, weights=np.ones(300), n_classes=2, signs=signs
    )
    bounds = [(0 if x > 0 else None, 0 if x < 0 else None) for x in [*signs, 0]]
    best = minimize(loss, np.zeros(9), bounds=bounds)
    assert (points * signs >= 0).all()
    assert loss(np.append(points, start[1] - start[0])) < best.fun + 0.01


def test_an_ordered_class_that_the_alphabet_reverses_is_named():
    X, y = wiggly_table(0)
    y = pd.Categorical.from_codes(y.astype(int), ["low", "high"], ordered=True)
    with pytest.warns(UserWarning, match=r"refers to 'low'.*pass y == 'high'"):
        RoughScorecardClassifier(monotonic_cst={"day": 1}).fit(X, y)
