"""What the learners claim: no rules on noise, no repeats, and every limit kept."""

import itertools
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_selection import RFECV, SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_validate

from sklearn_rough import (
    GranularSelector,
    MetricReductSelector,
    RoughRuleClassifier,
    RoughScorecardClassifier,
)

from reader import fired

MODELS = {
    "scorecard": RoughScorecardClassifier(),
    "covering": RoughRuleClassifier(),
    "list": RoughRuleClassifier(algorithm="list"),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def features(model):
    return [condition.feature for rule in model.rules_ for condition in rule.conditions]


def two_real_columns(seed, n_rows, n_columns):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, 0] + X[:, 1] + rng.logistic(size=n_rows) > 0.8


@each_model
@pytest.mark.parametrize("shape", [(100, 200), (400, 25)])
def test_noise_seldom_gives_a_rule(model, shape):
    n_with_rules = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=shape), rng.random(shape[0]) < 0.3
        fitted = clone(model).fit(X, y)
        n_with_rules += bool(features(fitted))
        if not features(fitted):
            assert_allclose(fitted.predict_proba(X)[:, 1], y.mean(), atol=0.003)
    assert n_with_rules <= 2


@each_model
def test_few_conditions_are_on_noise_beside_real_columns(model):
    tables = (two_real_columns(seed, 2000, 25) for seed in range(3))
    used = [name for X, y in tables for name in features(clone(model).fit(X, y))]
    assert np.isin(used, ["x0", "x1"]).mean() >= 0.85


@each_model
def test_rare_categories_are_not_memorised(model):
    rng = np.random.default_rng(0)
    job, x = rng.zipf(1.25, 24_000) % 4000, rng.normal(size=24_000)
    y = rng.normal(0, 0.5, 4000)[job] + x + rng.logistic(size=24_000) > 2.2
    X = pd.DataFrame({"job": pd.Categorical(job), "x": x})
    fitted = clone(model).fit(X[:6000], y[:6000])
    named = [
        v
        for r in fitted.rules_
        for c in r.conditions
        for v in c.values
        if c.feature == "job"
    ]
    assert named
    assert np.bincount(job[:6000])[named].min() >= 10
    new = pd.DataFrame(fitted.evaluate(X[6000:], y[6000:]))
    assert abs((new["expected"] - new["confidence"]).mean()) < 0.03


@each_model
def test_small_categories_that_decide_are_named(model):
    rng = np.random.default_rng(0)
    label, code = rng.integers(0, 2, 150), rng.integers(0, 150, 2000)
    X = pd.DataFrame({"area": pd.Categorical(code), "x": rng.normal(size=2000)})
    y = label[code]
    assert clone(model).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.98


@each_model
def test_a_parity_that_the_evidence_cannot_see_is_learned(model):
    X = np.random.default_rng(0).integers(0, 2, (800, 4))
    y = X[:, :3].sum(axis=1) % 2
    assert clone(model).fit(X[:600], y[:600]).score(X[600:], y[600:]) == 1


def test_points_are_shrunk_where_the_signal_is_weak():
    def shrinkage(effect):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(300, 6))
        y = effect * X[:, :3].sum(axis=1) + rng.logistic(size=300) > 0
        return RoughScorecardClassifier().fit(X, y)._model.combiner.shrinkage

    assert shrinkage(0.4) < 0.9 < shrinkage(3) <= 1


@each_model
@pytest.mark.parametrize("share_of_gaps", [0, 0.2])
def test_no_rule_stands_twice_or_beside_its_negation(model, share_of_gaps):
    for seed, noise in itertools.product(range(3), (0, 1)):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(3000, 2))
        y = X[:, 0] + noise * rng.logistic(size=3000) > 1
        X[rng.random(X.shape) < share_of_gaps] = np.nan
        rules = clone(model).fit(X, y).rules_
        is_known = ~np.isnan(X).any(axis=1)
        masks = fired(rules, X)
        for (a, on_a), (b, on_b) in itertools.combinations(
            zip(rules, masks, strict=True), 2
        ):
            assert (on_a != on_b).any()
            compares = all(c.values for c in a.conditions + b.conditions)
            if compares and (a.decision == b.decision or a.points is not None):
                assert (on_a == on_b)[is_known].any()


@pytest.mark.parametrize("algorithm", ["lem2", "mlem2", "rows"])
def test_a_certain_rule_decides_the_rows_that_it_covers(algorithm):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = X[:, 0] + rng.normal(size=200) > 1.8
    fitted = RoughRuleClassifier(algorithm=algorithm).fit(X, y)
    certain = [rule for rule in fitted.rules_ if rule.certain]
    is_covered = fired(certain, X).any(axis=0)
    assert y[is_covered].any()
    assert_array_equal(fitted.predict(X)[is_covered], y[is_covered])
    assert_array_equal(fitted.predict_proba(X).argmax(axis=1), fitted.predict(X))


@pytest.mark.parametrize("algorithm", ["covering", "list", "lem2", "mlem2", "rows"])
@pytest.mark.parametrize("target_class", [None, True])
@pytest.mark.parametrize(
    "limit",
    [
        {"min_confidence": 0.9},
        {"min_support": 15},
        {"max_conditions": 2},
        {"max_rules": 3},
    ],
    ids=str,
)
def test_every_limit_holds_or_is_refused(algorithm, target_class, limit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4)).round(1)
    y = X[:, :3].sum(axis=1) + rng.normal(size=400) > 0
    model = RoughRuleClassifier(algorithm=algorithm, target_class=target_class, **limit)
    if "max_conditions" in limit and algorithm not in ("covering", "list"):
        with pytest.raises(ValueError, match="takes no max_conditions"):
            model.fit(X, y)
        return
    rules = model.fit(X, y).rules_
    assert len(rules) <= limit.get("max_rules", np.inf)
    for rule in (x for x in rules if x.conditions):
        assert rule.confidence >= limit.get("min_confidence", 0)
        assert rule.support >= limit.get("min_support", 1)
        assert len(rule.conditions) <= limit.get("max_conditions", np.inf)


@each_model
@pytest.mark.parametrize("n_rows", [500, 6000])
def test_weights_are_repeats(model, n_rows):
    X, y = two_real_columns(0, n_rows, 3)
    weights = np.random.default_rng(1).integers(0, 4, n_rows)
    weighted = clone(model).fit(X, y, weights)
    repeated = clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert list(map(str, weighted.rules_)) == list(map(str, repeated.rules_))
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X))


@each_model
def test_several_rows_for_each_person_are_one_observation(model):
    people, y = two_real_columns(0, 300, 12)
    person = np.arange(300).repeat(8)
    X = people[person] + np.random.default_rng(1).normal(0, 0.02, (2400, 12))
    with_groups = features(clone(model).fit(X, y[person], groups=person))
    assert np.isin(with_groups, ["x0", "x1"]).mean() > 0.7
    assert np.isin(features(clone(model).fit(X, y[person])), ["x0", "x1"]).mean() < 0.7


@pytest.mark.parametrize(
    "selector", [GranularSelector(), MetricReductSelector(heuristic="metric")]
)
def test_groups_are_routed_to_a_classifier_and_its_selector(selector):
    X, y = two_real_columns(0, 300, 4)
    groups, model = np.arange(300) // 3, RoughScorecardClassifier(selector=selector)
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            model,
            X,
            y,
            cv=GroupKFold(2),
            params={"groups": groups},
            return_estimator=True,
            return_indices=True,
        )
    rows = found["indices"]["train"][0]
    expected = clone(model).fit(X[rows], y[rows], groups=groups[rows])
    assert found["estimator"][0].rules_ == expected.rules_


def test_each_of_many_classes_gets_a_rule_and_is_predicted():
    X = np.random.default_rng(0).uniform(size=(3000, 3))
    y = 7 * (7 * X[:, 0]).astype(int) + (7 * X[:, 1]).astype(int)
    card = RoughScorecardClassifier().fit(X[:1500], y[:1500])
    assert len(set(card.predict(X[1500:]))) == 49
    assert card.score(X[1500:], y[1500:]) > 0.9


@each_model
def test_one_category_that_stands_out_among_many_is_named(model):
    rng = np.random.default_rng(0)
    shop = np.append(np.zeros(50, int), rng.integers(1, 100, 4950))
    X = pd.DataFrame({"shop": pd.Categorical(shop), "x": rng.normal(size=5000)})
    fitted = clone(model).fit(X, (rng.random(5000) < 0.3) | (shop == 0))
    assert fitted.predict_proba(X[:50])[:, 1].min() > 0.7
    conditions = (c for rule in fitted.rules_ for c in rule.conditions)
    assert {c.value for c in conditions if c.feature == "shop"} == {0}


@each_model
def test_the_order_of_the_rows_changes_no_rule(model):
    X, y = two_real_columns(0, 7000, 3)
    order = np.random.default_rng(1).permutation(7000)
    expected = list(map(str, clone(model).fit(X, y).rules_))
    assert list(map(str, clone(model).fit(X[order], y[order]).rules_)) == expected


@each_model
def test_two_groups_neither_let_noise_in_nor_flatten_an_effect(model):
    rng = np.random.default_rng(0)
    X, site = rng.normal(size=(2000, 6)), np.arange(2000) % 2
    assert not features(clone(model).fit(X, site, groups=site))
    y = 2 * X[:, 0] + 3 * site - 1.5 + rng.logistic(size=2000) > 0
    plain, grouped = (
        clone(model).fit(X, y, groups=groups).predict_proba(X[X[:, 0] > 1.5])[:, 1]
        for groups in (None, site)
    )
    assert grouped.mean() > plain.mean() - 0.06


def test_a_foreign_selector_gets_the_groups_for_its_splitter():
    X, y = two_real_columns(0, 300, 4)
    selector = RFECV(LogisticRegression(), cv=GroupKFold(3))
    card = RoughScorecardClassifier(selector=selector)
    assert card.fit(X, y, groups=np.arange(300) // 3).selector_.support_[:2].all()


def test_a_list_for_one_class_ends_in_the_likeliest_class_of_the_rest():
    X, y = np.repeat([0, 1], [100, 30])[:, None], np.repeat(list("tuv"), [60, 40, 30])
    model = RoughRuleClassifier(algorithm="list", target_class="t").fit(X, y)
    assert model.predict([[0], [1]]).tolist() == ["t", "v"]


def test_certain_rules_still_lead_after_with_rules():
    X, y = np.repeat([0, 1], [99, 1])[:, None], np.repeat([0, 1], [99, 1])
    model = RoughRuleClassifier(algorithm="rows").fit(X, y)
    edited = model.with_rules(model.rules_, X, y)
    assert edited.predict_proba(X[-1:])[0, 1] > 0.5


@pytest.mark.parametrize("seed", range(5))
def test_no_rule_for_a_frequent_target_speaks_against_it(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=600), "c": rng.choice(list("pqr"), 600)})
    y = X["a"] + (X["c"] == "p") + 1.5 * rng.normal(size=600) > 0.5
    model = RoughRuleClassifier(target_class=True).fit(X, y)
    assert min(rule.lift for rule in model.rules_) > 1
    assert model.score(X, y) > 0.6


def test_the_points_for_a_few_events_in_many_rows_are_shrunk():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24_000, 20))
    y = 0.3 * X[:, :5].sum(axis=1) + rng.logistic(size=len(X)) > 4.3
    card = RoughScorecardClassifier().fit(X[:8000], y[:8000])
    totals = card.decision_function(X[8000:])
    slope = LogisticRegression(C=100).fit(totals[:, None], y[8000:]).coef_[0, 0]
    assert json.loads(card.to_json())["combiner"]["shrinkage"] < 0.9
    assert 0.6 < slope < 1.4


def test_a_number_that_is_only_told_from_gaps_makes_no_claim_about_its_value():
    rng = np.random.default_rng(0)
    is_blank = rng.random(600) < 0.3
    X = pd.DataFrame({"arrears": np.where(is_blank, np.nan, 0)})
    y = 2 * is_blank + rng.logistic(size=600) > 1
    for model in (RoughScorecardClassifier(), RoughRuleClassifier()):
        operators = {c.operator for x in model.fit(X, y).rules_ for c in x.conditions}
        assert operators
        assert operators <= {"is known", "is missing"}


@each_model
@pytest.mark.parametrize(
    "selector", [None, GranularSelector(), MetricReductSelector()], ids=str
)
def test_rows_in_time_order_get_one_warning(model, selector):
    walks = np.random.default_rng(0).normal(size=(400, 6)).cumsum(axis=0)
    X, y = walks[:, 1:], walks[:, 0] > np.median(walks[:, 0])
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent") as caught:
        clone(model).set_params(selector=selector).fit(X, y)
    assert len(caught) == 1


def test_a_drift_behind_a_strong_column_gets_a_warning():
    rng = np.random.default_rng(0)
    X = signal.lfilter([0.14], [1, -0.99], rng.normal(size=(6, 2000))).T
    X[:, 1] = rng.normal(size=2000)
    y = 14 * X[:, 1] + X[:, 0] > 0
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        RoughRuleClassifier().fit(X[:, 1:], y)


def test_a_drift_that_is_too_slow_for_the_first_rows_gets_a_warning():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(5, 4)).repeat(9000, axis=0) + rng.normal(size=(45_000, 4))
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        RoughScorecardClassifier().fit(values[:, 1:], values[:, 0] > 0)


def test_a_sort_key_that_the_selector_drops_gets_no_warning():
    rng = np.random.default_rng(0)
    X = np.sort(rng.normal(size=600))[:, None] + [0, 0.5, 0.5] * rng.normal(
        size=(600, 3)
    )
    y = X[:, 1] + rng.normal(size=600) / 2 > 0
    with warnings.catch_warnings(action="error"):
        model = RoughRuleClassifier(selector=SelectKBest(k=1)).fit(X, y)
    assert model.selector_.get_support().tolist() == [False, True, False]


def test_a_class_that_is_not_in_the_first_rows_is_learned():
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    y = (X[:, 0] > 3) & (np.arange(20_000) > 10_000)
    assert RoughRuleClassifier().fit(X, y).rules_


@pytest.mark.parametrize("key", ["the class", "a column"])
def test_a_sorted_table_gets_no_warning(key):
    X, y = two_real_columns(0, 400, 6)
    order = np.argsort(y if key == "the class" else X[:, 0], kind="stable")
    with warnings.catch_warnings(action="error"):
        assert RoughRuleClassifier().fit(X[order], y[order]).rules_
