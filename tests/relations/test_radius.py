"""The radius of a numeric column."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from sklearn.datasets import load_breast_cancer, load_wine

from sklearn_rough import (
    DecisionTable,
    MetricReductSelector,
    ReductEnsembleSelector,
    RoughRuleClassifier,
)
from sklearn_rough._relations import _radius
from sklearn_rough._table import Reading, Source

from tables import mixed_frame


def related(values, epsilon, dtype=None):
    X = np.array(values, dtype)[:, None]
    return DecisionTable(X, epsilon=epsilon, scale=None).relation().toarray()


@pytest.mark.parametrize("dtype", [np.float64, np.float32, str])
@given(
    st.lists(st.integers(-300, 300), min_size=2, max_size=30),
    st.integers(1, 50),
    st.data(),
)
def test_a_difference_equal_to_epsilon_in_decimals_is_within_it(
    dtype, steps, radius, data
):
    unit = data.draw(st.sampled_from([10, 100, 1000]))
    steps = np.array(steps) + data.draw(st.sampled_from([0, 12345]))
    expected = np.abs(steps[:, None] - steps) <= radius
    assert_array_equal(related(steps / unit, radius / unit, dtype), expected)


def test_equality_has_no_allowance():
    assert not related([0.3, 0.1 + 0.2], 0)[0, 1]
    assert related([0.0, -0.0, 0.5], 0)[0, 1]


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_the_unit_of_a_column_does_not_matter(size):
    X, y = load_wine(return_X_y=True)
    X = X + np.random.default_rng(0).random(X.shape)
    expected = MetricReductSelector().fit(X, y)
    selector = MetricReductSelector().fit(X * size, y)
    assert_allclose(selector.epsilon_, expected.epsilon_ * size)
    assert_array_equal(selector.reduct_, expected.reduct_)


def radii(*columns, **reading):
    return list(DecisionTable(np.column_stack(columns), **reading).epsilon.values())


def test_auto_epsilon():
    rng = np.random.default_rng(0)
    ten, eleven = np.arange(1000) % 10, np.arange(1000) % 11
    mostly_zero = np.where(np.arange(1000) < 5, rng.random(1000), 0)
    found = radii(
        ten, ten * 100.0, eleven, ten / 2, mostly_zero, rng.normal(0, 8, 1000)
    )
    assert [x > 0 for x in found] == [False, False, True, False, False, True]
    assert found[-1] == approx(0.5 * 8, rel=0.1)


@pytest.mark.parametrize("n", [30, 3000])
@pytest.mark.parametrize("epsilon", ["auto", 0.1])
@pytest.mark.parametrize("outlier", [1e12, -1e12, 1e300])
def test_a_wild_outlier_does_not_move_the_radius(n, epsilon, outlier):
    rng = np.random.default_rng(0)
    rare = np.where(np.arange(n) < 3, np.arange(n) + 1.5, 0)
    for column in (rng.normal(size=n), np.arange(n) % 10, np.arange(n) % 2, rare):
        with_outlier = np.append(column, outlier)
        assert radii(with_outlier, epsilon=epsilon) == approx(
            radii(column, epsilon=epsilon)
        )


@pytest.mark.parametrize("spread", [1, 2, 4])
def test_a_skewed_column_separates_rows_about_as_well_as_its_logarithm(spread):
    logarithm = spread * np.random.default_rng(0).normal(size=(2000, 1))
    tables = map(DecisionTable, (np.exp(logarithm), logarithm))
    skewed, plain = (table.entropy(kind="liang") for table in tables)
    assert skewed == approx(plain, abs=0.08)


@pytest.mark.parametrize("unit", [0.01, 1 / 3, 2.54, 1000])
@pytest.mark.parametrize(
    ("n_rows", "n_values"), [(8, 50), (40, 9), (40, 30), (300, 11)]
)
def test_units_change_no_relation(unit, n_rows, n_values):
    X = np.random.default_rng(0).integers(0, n_values, (n_rows, 10))
    for column in X.T[:, :, None]:
        whole, scaled = (DecisionTable(x).relation() for x in (column, column * unit))
        assert (whole != scaled).nnz == 0


def test_scales():
    X, _ = load_breast_cancer(return_X_y=True)
    X = X[:, :10]
    for scale, unit in {
        "robust": np.ptp(X, 0),
        "range": np.ptp(X, 0),
        "std": X.std(0),
        None: 1,
    }.items():
        assert_allclose(radii(*X.T, epsilon=0.2, scale=scale), 0.2 * unit)
    assert radii([0, 1, 2, 1e12], epsilon=0.5, scale="range") == [5e11]


def test_epsilon_per_column():
    X, _ = mixed_frame()
    auto = DecisionTable(X).epsilon
    assert DecisionTable(X, epsilon={"age": 3}, scale=None).epsilon == auto | {"age": 3}
    series = pd.Series({"calls": 1, "age": 3})
    assert DecisionTable(X, epsilon=series, scale=None).epsilon == auto | dict(series)
    listed = DecisionTable(X, epsilon=[9, 3, 9, "auto", 1, 9], scale=None).epsilon
    assert listed == auto | {"age": 3, "calls": 1}


@pytest.mark.parametrize("unit", [0.3048, 1e-6])
def test_few_steps_stay_apart_in_any_unit(unit):
    sizes = np.array([1, 10, 20, 100, 500, 1000, 5000, 10_000]).repeat(10)
    assert radii(sizes * unit)[0] < 9 * unit


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("radius", [0.5, 3, 200, 1e9])
def test_many_levels_are_merged_to_the_same_windows(dtype, radius, monkeypatch):
    levels = np.unique(np.random.default_rng(0).integers(0, 1000, 300)).astype(dtype)
    expected = (levels[:, None] + radius >= levels).sum(axis=1) - 1
    assert_array_equal(_radius.last_within(levels, radius), expected)
    monkeypatch.setattr(_radius, "_MANY_LEVELS", 0)
    assert_array_equal(_radius.last_within(levels, radius), expected)


def coded_column(codes, n_rows=3000):
    """Months from 0 to 500, with 2% of the rows at each code."""
    rng = np.random.default_rng(0)
    months = rng.integers(0, 500, n_rows)
    months[: 60 * len(codes)] = np.repeat(codes, 60)
    return np.column_stack([months, rng.normal(size=(n_rows, 3))])


@pytest.mark.parametrize("codes", [[9997, 9998, 9999], [-9, -8, -7], [-8]])
@pytest.mark.parametrize("unit", [1, 0.01])
def test_each_detached_code_is_a_granule_of_its_own(codes, unit):
    X = coded_column(codes)
    y = X[:, 0] == codes[len(codes) // 2]
    X = X * unit
    assert DecisionTable(X, y).dependency([0]) == 1
    assert MetricReductSelector().fit(X, y).reduct_.tolist() == [0]
    ensemble = ReductEnsembleSelector(random_state=0).fit(X, y)
    assert ensemble.reduct_.tolist() == [0]
    rules = RoughRuleClassifier(algorithm="rows").fit(X[:, :2], y).rules_
    assert all(rule.confidence == 1 for rule in rules)
    # A given radius is the user's word on what is alike.
    assert DecisionTable(X, y, epsilon=0.1).dependency([0]) < 1


def test_codes_have_no_say_in_the_radius():
    X = coded_column([997, 998, 999, 997, 998, 999, 999])
    radii = [DecisionTable(x).epsilon[0] for x in (X, X[X[:, 0] < 997])]
    assert radii[0] == pytest.approx(radii[1])


def test_copies_of_an_outlier_are_no_code():
    X = coded_column([-8])[59:200]
    X[0, 0] = -30
    y = X[:, 0] < 0
    assert DecisionTable(X.repeat(20, axis=0), y.repeat(20)).dependency([0]) < 1


@pytest.mark.parametrize(
    ("codes", "stray"),
    [([9998], 10**6), ([999, 9999], 50), ([-9, -1], 50), ([-9, -8], -20)],
)
def test_codes_are_found_beside_each_other_and_beside_an_outlier(codes, stray):
    rng = np.random.default_rng(0)
    ages = np.append(np.repeat(codes, 200), [stray, *rng.integers(18, 90, 1500)])
    table = Reading().read(Source(np.column_stack([ages, rng.random(len(ages))])))
    radii = _radius.radii_of(table, "auto", "robust")
    assert (radii.apart[0].tolist(), radii.sizes[0]) == (codes, approx(10.3, abs=0.4))


def test_a_heap_at_the_end_of_a_scale_is_no_code():
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(1000, 3))
        X = np.column_stack([X[:, 0].clip(-1, 1), X[:, 1].clip(-1) + 1, X[:, 2]])
        assert not _radius.radii_of(Reading().read(Source(X)), "auto", "robust").apart
