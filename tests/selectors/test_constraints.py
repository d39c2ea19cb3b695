"""Forced columns, costs, weights, groups and the report, on every selector."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

from sklearn_rough import (
    GranularSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    ReductEnsembleSelector,
)

from tables import REDUCT_SELECTORS, SELECTORS, mixed_frame, name_of

PAPERS = [
    partial(MetricReductSelector, heuristic="metric"),
    partial(NeighborhoodEntropySelector, heuristic="entropy", tol="auto"),
]
each_selector = pytest.mark.parametrize("make", SELECTORS + PAPERS, ids=name_of)
PREDICTIVE = [GranularSelector, partial(ReductEnsembleSelector, random_state=0)]


def clinic():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (600, 3)), columns=["scan", "sign", "noise"])
    return X.assign(question=X.scan, site="A", id=range(600)), X.scan & X.sign


def kept(selector, *args, **fit):
    return selector.fit(*args, **fit).get_feature_names_out().tolist()


@each_selector
def test_others_are_judged_given_the_forced_columns(make):
    selector = make(force_features=["id", "question", 2])
    assert kept(selector, *clinic()) == ["sign", "noise", "question", "id"]
    assert selector.reduct_.tolist() == [2, 3, 5, 1]
    assert kept(selector.set_params(n_features_to_select=3), *clinic()) == [
        "noise",
        "question",
        "id",
    ]


@each_selector
def test_the_cheaper_of_two_is_kept_and_the_report_says_so(make):
    for costs in ({"scan": 5}, [1, 1, 1, 0, 1, 1]):
        selector = make(feature_costs=costs)
        assert kept(selector, *clinic()) == ["sign", "question"]
    report = pd.DataFrame(selector.report()).set_index("feature")
    assert report["kept"].tolist() == selector.get_support().tolist()
    assert report["step"].dropna().sort_values().index.tolist() == list(
        clinic()[0].columns[selector.reduct_]
    )
    assert (report["gain"][report["kept"]] > 0).all()
    assert report["reason"][["site", "id"]].tolist() == ["constant", "identifier"]
    if make is not PAPERS[1]:
        assert report["reason"]["scan"] == "a cheaper column took its place: question"


@pytest.mark.parametrize("make", SELECTORS, ids=name_of)
def test_the_report_names_the_column_that_another_repeats(make):
    X, y = clinic()
    report = (
        make(force_features=["<b>"]).fit(X.rename(columns={"scan": "<b>"}), y).report()
    )
    assert [x["reason"] for x in report[:4]] == [
        "forced",
        "confirmed",
        "no better than chance",
        "adds nothing beside '<b>'",
    ]
    assert repr(report).splitlines()[0].split() == list(report[0])
    assert "<b>" not in report._repr_html_()


def test_a_dear_column_is_pruned_first():
    X = np.random.default_rng(0).integers(0, 2, (400, 2))
    y = X @ [2, 1]
    X = np.column_stack([y, X])  # the first alone is enough, and so are the others
    for cost, expected in ((1, [0]), (50, [1, 2])):
        selector = MetricReductSelector(feature_costs=[cost, 1, 1]).fit(X, y)
        assert sorted(selector.reduct_) == expected


@pytest.mark.parametrize(
    "make", [GranularSelector, *REDUCT_SELECTORS, PAPERS[0]], ids=name_of
)
def test_a_weight_counts_as_copies(make):
    X, y = mixed_frame(300)
    y[::6] = "stays"
    weights = np.random.default_rng(0).integers(0, 4, 300)
    rows = np.arange(300).repeat(weights)
    weighted, copied = make().fit(X, y, weights), make().fit(X.iloc[rows], y[rows])
    assert_array_equal(weighted.reduct_, copied.reduct_)
    assert_allclose(
        *([x["gain"] for x in s.report()] for s in (weighted, copied)), 1e-3, 1e-3
    )


@pytest.mark.parametrize("make", SELECTORS, ids=name_of)
def test_heavy_rows_decide(make):
    X = np.random.default_rng(0).integers(0, 2, (1000, 2))
    is_heavy = np.arange(1000) < 200
    y = np.where(is_heavy, X[:, 1], X[:, 0])
    selector = make(n_features_to_select=1)
    assert selector.fit(X, y).reduct_.tolist() == [0]
    assert selector.fit(X, y, np.where(is_heavy, 30.5, 1)).reduct_.tolist() == [1]


def people():
    rng = np.random.default_rng(0)
    traits, person = rng.normal(size=(400, 12)), np.arange(400).repeat(8)
    y = traits[:, 0] - traits[:, 1] + rng.logistic(size=400) > 0
    return traits[person] + 0.02 * rng.normal(size=(3200, 12)), y[person], person


@pytest.mark.parametrize("make", PREDICTIVE, ids=name_of)
def test_rows_of_one_person_are_not_independent_evidence(make):
    X, y, person = people()
    assert len(make().fit(X, y).reduct_) > 6
    assert sorted(make().fit(X, y, groups=[f"p{i}" for i in person]).reduct_) == [0, 1]


@pytest.mark.parametrize("make", PREDICTIVE, ids=name_of)
def test_a_few_large_groups_leave_the_evidence_within_them(make):
    rng = np.random.default_rng(0)
    site = np.arange(3000) % 12
    X = np.column_stack([rng.normal(size=(3000, 2)), rng.normal(size=(12, 3))[site]])
    y = 1.5 * X[:, 0] + 0.5 * rng.normal(size=12)[site] + rng.logistic(size=3000) > 0
    grouped, plain = make().fit(X, y, groups=site), make().fit(X, y)
    assert grouped.reduct_[0] == 0
    of_sites = [s.feature_importances_[2:].sum() for s in (grouped, plain)]
    assert of_sites[0] < of_sites[1]


def test_weights_and_groups_are_routed():
    X, y, person = people()
    weights = np.where(person < 300, 1.0, 0)
    with sklearn.config_context(enable_metadata_routing=True):
        selector = GranularSelector().set_fit_request(sample_weight=True)
        model = LogisticRegression().set_fit_request(sample_weight=True)
        pipeline = make_pipeline(selector, model)
        scorer = get_scorer("accuracy").set_score_request(sample_weight=True)
        grid = {"granularselector__epsilon": ["auto"]}
        search = GridSearchCV(
            pipeline, grid, scoring=scorer, cv=GroupKFold(2), error_score="raise"
        )
        search.fit(X, y, sample_weight=weights, groups=person)
    expected = GranularSelector().fit(X[:2400], y[:2400], groups=person[:2400])
    assert_allclose(search.best_estimator_[0].score_path_, expected.score_path_)


@each_selector
@pytest.mark.parametrize(
    ("parameters", "fit", "message"),
    [
        (
            {"force_features": ["scam"]},
            {},
            "unknown column 'scam'. Did you mean 'scan'",
        ),
        ({"force_features": [0, 1], "n_features_to_select": 1}, {}, "names 2 columns"),
        ({"feature_costs": {"scam": 1}}, {}, "feature_costs refers to an unknown"),
        ({"feature_costs": {"scan": -1}}, {}, "not negative, but 'scan' costs -1"),
        ({"feature_costs": [1, 2]}, {}, "each of the 6 columns"),
        ({}, {"sample_weight": -np.ones(600)}, "must not be negative"),
        ({}, {"groups": [1, 2]}, "groups have inconsistent numbers"),
        ({}, {"groups": [None, *range(599)]}, "groups has gaps"),
    ],
)
def test_bad_input(make, parameters, fit, message):
    with pytest.raises(ValueError, match=message):
        make(**parameters).fit(*clinic(), **fit)


@pytest.mark.parametrize("make", PAPERS, ids=name_of)
def test_the_papers_searches_refuse_what_they_cannot_use(make):
    for fit in (
        {"groups": np.arange(600) // 2},
        {"sample_weight": np.linspace(1, 2, 600)},
    ):
        with pytest.raises(ValueError, match="heuristic='evidence'"):
            make().fit(*clinic(), **fit)


@pytest.mark.parametrize("make", PREDICTIVE, ids=name_of)
def test_free_noise_takes_no_place(make):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 5))
    y = X[:, 0] + X[:, 1] > rng.normal(size=1000)
    selector = make(feature_costs=[1, 1, 1, 0, 0], n_features_to_select=2).fit(X, y)
    assert sorted(selector.reduct_) == [0, 1]
