"""Life among scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_rough import (
    ColumnTyper,
    DiscernibilityDiscretizer,
    DominanceReductSelector,
    FuzzyRoughSelector,
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
    RoughRuleClassifier,
)

import real
from tables import CLASSIFIERS, SELECTORS, mixed_frame, name_of

each_selector = pytest.mark.parametrize("make", SELECTORS, ids=name_of)


@pytest.mark.slow
@parametrize_with_checks(
    [
        *(make() for make in SELECTORS + CLASSIFIERS),
        MetricReductSelector(heuristic="entropy", tol="auto"),
        PositiveRegionSelector(beta=0.1),
        FuzzyRoughSelector(),
        FuzzyRoughSelector(heuristic="dependency", n_neighbors=3),
        DominanceReductSelector(),
        RoughRuleClassifier(algorithm="domlem"),
        ColumnTyper(),
        DiscernibilityDiscretizer(),
        DiscernibilityDiscretizer(method="local", tol=0),
        RoughRuleClassifier(algorithm="mlem2"),
        NeighborhoodEntropySelector(supervised=True),
        KnowledgeDistanceSelector(supervised=False),
    ],
    expected_failed_checks=lambda estimator: (
        {"check_classifiers_classes": "Its labels are text, which has no order."}
        if getattr(estimator, "algorithm", None) == "domlem"
        else {}
    ),
)
def test_estimator_checks(estimator, check):
    check(estimator)


def grid_search(X, y, **options):
    pipeline = make_pipeline(NeighborhoodEntropySelector(), RoughRuleClassifier())
    grid = {"neighborhoodentropyselector__epsilon": [0.05, 0.1, 0.2]}
    pipeline.set_output(transform="pandas")
    search = GridSearchCV(pipeline, grid, error_score="raise", **options).fit(X, y)
    rules = search.best_estimator_[-1].rules_
    assert rules
    assert search.best_score_ > (0.4 if len(set(y)) > 2 else 0.6)
    return search, {
        condition.feature for rule in rules for condition in rule.conditions
    }


@pytest.mark.slow
def test_grid_search_on_processes():
    search, features = grid_search(*mixed_frame(), n_jobs=2)
    assert features == {"age", "plan"}
    assert search.best_score_ > 0.95


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize(
    "name", ["credit-approval", "hepatitis", "soybean", "adult", *real.SHIPPED]
)
@pytest.mark.slow
def test_grid_search_on_raw_public_sets(name):
    X, y = real.raw(name)
    assert grid_search(X, y, cv=3)[1] <= set(X.columns)


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("crx", 15),
        ("hepatitis", 0),
        ("house-votes-84", 0),
        ("imports-85", 0),
        ("wine", 12),
    ],
)
def test_files_as_published(name, label):
    raw, clean = (
        pd.read_csv(real.as_published(name), header=None, na_values=na)
        for na in (None, "?")
    )
    y = raw.pop(label)
    search, features = grid_search(raw, y)
    assert label not in features
    expected, _ = grid_search(clean.drop(columns=label), y)
    assert search.best_estimator_[-1].rules_ == expected.best_estimator_[-1].rules_
    assert_array_equal(search.predict(raw), expected.predict(raw))


@each_selector
@pytest.mark.parametrize("container", [None, "pandas", "polars"])
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_selector_then_classifier(make, container, library):
    X, y = mixed_frame()
    X = pl.from_pandas(X) if library == "polars" else X
    pipeline = make_pipeline(make(), RoughRuleClassifier()).set_output(
        transform=container
    )
    assert cross_val_score(pipeline, X, y, cv=3, error_score="raise").mean() > 0.9
    pipeline = clone(pipeline).fit(X, y)
    assert_array_equal(
        pickle.loads(pickle.dumps(pipeline)).predict(X), pipeline.predict(X)
    )
    assert ("age" in pipeline[-1].export_text()) == (container is not None)


@each_selector
def test_set_output_keeps_dtypes_and_index(make):
    X, y = mixed_frame()
    X.index = np.random.default_rng(0).permutation(len(X)) * 3
    selector = make(n_features_to_select=5).set_output(transform="pandas")
    selected = clone(selector).fit_transform(X, y)
    names = selector.fit(X, y).get_feature_names_out().tolist()
    pd.testing.assert_frame_equal(selected, X[names])
    polars = pl.from_pandas(X)
    with sklearn.config_context(transform_output="polars"):
        assert_frame_equal(
            make(n_features_to_select=5).fit_transform(polars, y), polars[names]
        )


@each_selector
def test_column_transformer(make):
    X, y = mixed_frame()
    steps = [
        ("rough", make(), ["city", "age", "plan", "calls"]),
        ("rest", "passthrough", ["spend"]),
    ]
    selected = (
        ColumnTransformer(steps).set_output(transform="pandas").fit_transform(X, y)
    )
    assert {"rough__age", "rough__plan", "rest__spend"} <= set(selected.columns)
    assert selected["rough__plan"].dtype == "category"


def test_nullable_numbers_reach_the_next_estimator_as_floats():
    X, y = mixed_frame()
    X = X[["age", "calls", "active"]]
    selector = MetricReductSelector(n_features_to_select=3)
    assert selector.fit_transform(X, y).dtype == np.float64
    assert (
        make_pipeline(selector, HistGradientBoostingClassifier()).fit(X, y).score(X, y)
        > 0.7
    )


@each_selector
def test_inverse_transform_accepts_gaps(make):
    X, y = mixed_frame()
    selector = make(n_features_to_select=5).fit(X, y)
    restored, kept = (
        selector.inverse_transform(selector.transform(X)),
        selector.get_support(),
    )
    assert_array_equal(pd.isna(restored[:, kept]), X.loc[:, kept].isna())
    assert (restored[:, ~kept] == 0).all()
    assert_array_equal(restored[:, 1], X["age"])


def test_supervised_parameter():
    X, y = mixed_frame()
    without = NeighborhoodEntropySelector().fit(X)
    ignoring = NeighborhoodEntropySelector(supervised=False).fit(
        X, np.full(len(X), np.nan)
    )
    assert_array_equal(ignoring.reduct_, without.reduct_)
    assert len(without.core_) > 0
    assert not hasattr(without.fit(X, y), "core_")
    for selector in (
        MetricReductSelector(),
        NeighborhoodEntropySelector(supervised=True),
    ):
        with pytest.raises(ValueError, match="requires y"):
            selector.fit(X)
    with pytest.raises(ValueError, match="tol='auto' needs y"):
        NeighborhoodEntropySelector(tol="auto").fit(X)
