"""Rows in time order are worth less. Any other order of the rows changes nothing."""

import warnings
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, sparse
from sklearn.base import clone

from sklearn_rough import (
    GranularSelector,
    MetricReductSelector,
    ReductEnsembleSelector,
    RoughScorecardClassifier,
)
from sklearn_rough._objectives.evidence._interleaving import (
    Interleaving,
    _best_interleaving,
    _best_stride,
    _squared_steps,
    _steps_beside_means,
    _steps_from_unit,
)
from sklearn_rough._objectives.evidence._units import _waits, take_turns
from sklearn_rough._selection import _ensemble, _reducts

from tables import confirmed, planted


def series(seed, memory, n_rows=2000):
    steps = np.random.default_rng(seed).normal(size=(21, n_rows))
    values = signal.lfilter([1], [1, -memory], steps).T
    return values[:, 1:], values[:, 0]


@pytest.mark.parametrize("memory", [0.8, 0.98, 1])
@pytest.mark.parametrize("as_classes", [False, True])
def test_unrelated_series_are_seldom_confirmed(memory, as_classes):
    n_false = 0
    for seed in range(6):
        X, y = series(seed, memory)
        with pytest.warns(UserWarning, match="Pass groups") as caught:
            selector = GranularSelector().fit(X, y > np.median(y) if as_classes else y)
        assert sum("Pass groups" in str(x.message) for x in caught) == 1
        n_false += len(confirmed(selector)) > 0
    assert n_false <= 1


@pytest.mark.parametrize("length", [1, 5, 20])
def test_groups_that_are_shorter_than_the_memory_confirm_no_series(length):
    n_false = 0
    for seed in range(6):
        X, y = series(seed, memory=1)
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            selector = GranularSelector().fit(X, y, groups=np.arange(2000) // length)
        n_false += len(confirmed(selector)) > 0
    assert n_false <= 1


@pytest.mark.parametrize("n_groups", [40, 2000])
@pytest.mark.parametrize("are_equal", [True, False])
def test_independent_groups_in_a_row_give_what_they_give_shuffled(n_groups, are_equal):
    rng = np.random.default_rng(0)
    groups = np.arange(n_groups).repeat(
        8 if are_equal else rng.geometric(0.1, n_groups)
    )
    X = rng.normal(size=(n_groups, 9))[groups] + rng.normal(size=(len(groups), 9)) / 5
    X, y = X[:, 1:], X[:, 0] + X[:, 1] / 4
    order = rng.permutation(len(y))
    with warnings.catch_warnings(action="error"):
        selector = GranularSelector(n_features_to_select=1).fit(X, y, groups=groups)
    shuffled = clone(selector).fit(X[order], y[order], groups=groups[order])
    assert_array_equal(selector.q_values_, shuffled.q_values_)


@pytest.mark.parametrize("as_classes", [False, True])
@pytest.mark.parametrize("has_date", [False, True])
def test_a_faint_drift_under_noise_confirms_no_series(as_classes, has_date):
    n_false = 0
    for seed in range(8):
        X, drift = series(seed, memory=1)
        y = drift / drift.std() + 2 * np.random.default_rng(99).normal(size=2000)
        if has_date:
            X[:, 0] = np.arange(2000)
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            selector = GranularSelector().fit(X, y > np.median(y) if as_classes else y)
        n_false += len(confirmed(selector)) > 0
    assert n_false <= 1


@pytest.mark.filterwarnings("ignore:The reduct is empty")
@pytest.mark.parametrize("n_groups", [8, 30])
@pytest.mark.parametrize("as_classes", [False, True])
def test_series_within_long_groups_confirm_only_what_is_real(n_groups, as_classes):
    n_false = 0
    groups = np.arange(2000) * n_groups // 2000
    for seed in range(8):
        X, y = series(seed, memory=0.9)
        X[:, 0] = np.random.default_rng(99).normal(size=2000)
        X[:, 1] = groups
        y += X[:, 0]
        with warnings.catch_warnings(action="error"):
            selector = GranularSelector(alpha=0.05)
            selector.fit(X, y > 0 if as_classes else y, groups=groups)
        assert 0 in selector.reduct_
        n_false += len(selector.reduct_) > 1
    assert n_false <= 1


@pytest.mark.parametrize("period", [7, 12, 24])
def test_a_weekday_or_a_month_does_not_silence_the_warning(period):
    X, y = series(0, memory=0.98)[0], series(1, memory=0.5)[1]
    X[:, 0] = np.arange(2000) % period
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        GranularSelector().fit(X, y)


def test_a_series_that_explains_the_target_is_confirmed():
    X, _ = series(0, memory=1)
    y = X[:, 3] / X[:, 3].std() + np.random.default_rng(99).normal(size=2000)
    with warnings.catch_warnings(action="error"):
        assert 3 in confirmed(GranularSelector().fit(X, y))


def test_groups_that_take_turns_are_no_series():
    groups = np.arange(1200) % 6
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1200, 9)) + 2 * rng.normal(size=(6, 9))[groups]
        y = X[:, 0] + X[:, 1]
        with warnings.catch_warnings(action="error"):
            GranularSelector(n_features_to_select=1).fit(X[:, 1:], y, groups=groups)


@pytest.mark.parametrize("n_rows", [100, 260, 300, 500, 1004])
def test_the_ends_of_a_sorted_table_are_no_drift(n_rows):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, noise = rng.normal(size=(n_rows, 8)), rng.normal(size=n_rows) / 2
        X = X[np.argsort(X[:, 0])]
        for y in (X[:, 0] + noise, X[:, 0] ** 2 + noise, X[:, 0] + noise > 0):
            with warnings.catch_warnings(action="error"):
                assert 0 in confirmed(GranularSelector().fit(X, y))


@pytest.mark.parametrize("effect", [0.15, 1])
def test_rows_that_are_sorted_within_groups_give_what_shuffled_ones_give(effect):
    groups = np.arange(2000) // 200
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(2000, 10))
        y = effect * X[:, 0] + rng.normal(size=10)[groups] + rng.normal(size=2000)
        found, expected = (
            GranularSelector().fit(X[rows], y[rows], groups=groups[rows]).q_values_
            for rows in (np.lexsort((X[:, 0], groups)), rng.permutation(2000))
        )
        assert_allclose(found, expected)


def test_later_copies_leave_a_series_whole():
    for seed in range(4):
        X, y = series(seed, memory=1)
        rows = np.append(np.arange(2000), np.random.default_rng(0).permutation(2000))
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            assert not confirmed(GranularSelector().fit(X[rows], y[rows]))


def test_a_class_that_wanders_beside_running_totals_is_noticed():
    rng = np.random.default_rng(0)
    X = rng.exponential(size=(2000, 8)).cumsum(axis=0)
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        selector = GranularSelector().fit(X, series(0, 0.99)[1] > 0)
    assert not confirmed(selector)


@pytest.mark.filterwarnings("ignore:Neighbouring rows")
def test_a_real_effect_in_a_series_is_confirmed_and_the_order_changes_only_q_values():
    X, y = series(0, 0.8)
    X[:, 4] = np.random.default_rng(1).normal(size=2000)
    y += 0.5 * X[:, 3] + 0.25 * X[:, 4]
    selector = GranularSelector().fit(X, y)
    assert np.flatnonzero(selector.q_values_ < 0.01).tolist() == [3, 4]
    order = np.random.default_rng(0).permutation(2000)
    assert_array_equal(
        GranularSelector().fit(X[order], y[order]).reduct_, selector.reduct_
    )


@pytest.mark.parametrize("n_rows", [300, 20_000])
@pytest.mark.parametrize(
    "keys", [["y"], ["x0"], ["site", "y"], ["y", "x0"], ["site", "x5"]]
)
@pytest.mark.parametrize("n_classes", [0, 2, 12])
def test_a_sorted_table_gives_what_a_shuffled_one_gives(n_rows, keys, n_classes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(planted(0, n_rows, 8, [0], correlation=0.7)[0]).add_prefix("x")
    X["site"] = rng.integers(0, 4, n_rows)
    y = 2 * np.sign(X.x0) + X.x5 + X.site + 0.3 * rng.normal(size=n_rows)
    X["y"] = pd.qcut(y, n_classes) if n_classes else y
    ordered = X.sort_values(keys)
    with warnings.catch_warnings(action="error"):
        found, expected = (
            GranularSelector().fit(x.drop(columns="y"), x.y).q_values_
            for x in (ordered, X)
        )
    assert_allclose(found, expected)


@pytest.mark.parametrize("rising", ["a number", "a class", "the columns"])
def test_a_series_that_only_rises_is_not_taken_for_a_sorted_table(rising):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 8)).cumsum(axis=0), rng.normal(size=500).cumsum()
    if rising == "the columns":
        X = rng.exponential(size=(500, 8)).cumsum(axis=0)
    else:
        y = rng.exponential(size=500).cumsum()
        y = y > y[300] if rising == "a class" else y
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        assert GranularSelector().fit(X, y).q_values_.min() > 0.05


@pytest.mark.parametrize("noise", [0.01, 0.1, 0.3, 1])
@pytest.mark.parametrize("keys", [["y"], ["x0"], ["y", "site"], ["x0", "site"]])
def test_a_table_sorted_by_one_key_or_two_has_the_same_q_values(keys, noise):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 12))).add_prefix("x")
    X["site"] = np.digitize(X["x1"], [0, 1])
    y = np.exp(X["x0"]) + noise * rng.normal(size=600)
    order = np.lexsort([X.assign(y=y)[key] for key in keys])
    with warnings.catch_warnings(action="error"):
        selector = GranularSelector().fit(X.iloc[order], y[order])
    assert_array_equal(selector.q_values_, GranularSelector().fit(X, y).q_values_)


@pytest.mark.filterwarnings("ignore:Neighbouring rows")
def test_a_drift_that_is_too_faint_to_be_seen_keeps_the_rate():
    n_false = 0
    for seed in range(150):
        X, drift = series(seed, memory=0.9, n_rows=300)
        noise = np.random.default_rng([seed, 1]).normal(size=300)
        selector = GranularSelector().fit(X, drift / drift.std() + 4 * noise)
        n_false += len(confirmed(selector)) > 0
    assert n_false <= 15


def test_a_drift_behind_a_strong_column_is_noticed_and_confirms_no_series():
    n_false = 0
    for seed in range(8):
        X, drift = series(seed, memory=0.9, n_rows=1000)
        X[:, 0], noise = np.random.default_rng([seed, 1]).normal(size=(2, 1000))
        y = 8 * X[:, 0] + drift / drift.std() + noise
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            found = confirmed(GranularSelector().fit(X, y))
        assert 0 in found
        n_false += len(found) > 1
    assert n_false <= 1


def test_series_beside_a_real_one_are_not_called_related():
    X, _ = series(0, memory=1, n_rows=300)
    y = 3 * X[:, 3] / X[:, 3].std() + np.random.default_rng(99).normal(size=300)
    selector = GranularSelector().fit(X, y)
    assert confirmed(selector) == [3]
    assert not any("is related" in record["reason"] for record in selector.report())


def panel(seed, n_units, n_dates, memory=0.9):
    """Return all units for one date after another. Only the first column is real."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(n_dates + 30, n_units, 11))
    values = signal.lfilter([(1 - memory**2) ** 0.5], [1, -memory], steps, axis=0)
    values = values[30:].reshape(-1, 11)
    X, y = values[:, 1:], values[:, 0]
    X[:, 0] = rng.normal(size=len(y))
    return X, y + X[:, 0] / 2, np.tile(np.arange(n_units), n_dates)


def count_tables_with_false_columns(selectors):
    found = [confirmed(selector) for selector in selectors]
    assert all(0 in columns for columns in found)
    return sum(len(columns) > 1 for columns in found)


@pytest.mark.parametrize("shape", [(2, 500), (10, 200), (150, 12)], ids=str)
def test_interleaved_series_confirm_only_what_is_real(shape):
    selectors = []
    for seed in range(6):
        X, y, _ = panel(seed, *shape)
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            selectors.append(GranularSelector().fit(X, y))
    assert count_tables_with_false_columns(selectors) <= 1


@pytest.mark.parametrize("grouped_by", ["unit", "period"])
def test_interleaved_series_with_groups_get_no_warning(grouped_by):
    selectors = []
    for seed in range(6):
        X, y, units = panel(seed, n_units=10, n_dates=200)
        groups = np.arange(2000) // 500
        if grouped_by == "unit":  # then the units need not be there on every date
            is_there = np.random.default_rng(seed).random(2000) < 0.8
            X, y, groups = X[is_there], y[is_there], units[is_there]
        with warnings.catch_warnings(action="error"):
            selectors.append(GranularSelector().fit(X, y, groups=groups))
    assert count_tables_with_false_columns(selectors) <= 1


def panel_with_rows_missing(seed, n_units, n_dates, share=0.8, memory=0.9):
    """Return a share of a panel's rows, with columns for the unit and the date."""
    X, y, units = panel(seed, n_units, n_dates, memory)
    X = pd.DataFrame(X).add_prefix("x")
    X = X.assign(shop=units, day=np.arange(len(y)) // n_units)
    is_there = np.random.default_rng([seed, 1]).random(len(y)) < share
    return X[is_there], y[is_there]


@pytest.mark.parametrize("shop_type", [int, "category"])
@pytest.mark.parametrize(
    "shape", [(3, 600, 0.8), (100, 20, 0.8), (10, 1000, 0.3)], ids=str
)
def test_a_column_for_the_unit_tells_series_apart_if_rows_are_missing(shape, shop_type):
    n_false = 0
    for seed in range(6):
        X, y = panel_with_rows_missing(seed, *shape)
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            found = confirmed(GranularSelector().fit(X.astype({"shop": shop_type}), y))
        assert 0 in found
        n_false += bool(set(found) & set(range(1, 10)))
    assert n_false <= 1


@pytest.mark.filterwarnings("ignore:Neighbouring rows")
def test_a_sparse_panel_is_gathered_as_a_dense_one_is():
    X, y = panel_with_rows_missing(0, n_units=50, n_dates=40)
    found = GranularSelector().fit(sparse.csr_array(X.to_numpy()), y)
    assert confirmed(found) == [0]
    assert_allclose(found.q_values_, GranularSelector().fit(X, y).q_values_, rtol=1e-3)


@pytest.mark.parametrize(
    "kind",
    ["noisy", "two dates", "in any order", "few rows", "gaps", "many units"],
)
def test_units_that_take_turns_are_told_apart(kind):
    shapes = {"two dates": (1000, 2), "few rows": (4, 40), "many units": (26_000, 3)}
    n_runs, n_false = 2 if kind == "many units" else 15, 0
    for seed in range(n_runs):
        rng = np.random.default_rng([seed, 2])
        X, y = panel_with_rows_missing(seed, *shapes.get(kind, (200, 8)), memory=0.97)
        if kind == "noisy":
            X.iloc[:, 1:10] += rng.normal(size=(len(y), 9))
        elif kind == "gaps":
            X["shop"] = X["shop"].mask(rng.random(len(y)) < 0.1)
        elif kind == "in any order":
            rows = np.lexsort((rng.random(len(y)), X["day"]))
            X, y = X.iloc[rows], y[rows]
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            found = confirmed(GranularSelector().fit(X, y))
        n_false += bool(set(found) & set(range(1, 10)))
    # Beside one real column, a rate of 0.1 allows a false one in every fifth table.
    assert n_false <= n_runs / 3


@pytest.mark.parametrize("others", ["rounded", "whole"])
def test_the_unit_is_found_among_many_columns_with_more_values(others):
    X, y = panel_with_rows_missing(0, n_units=40, n_dates=50, memory=0.97)
    more = np.random.default_rng(0).integers(200, size=(len(y), 60))
    X[[f"z{j}" for j in range(60)]] = more / 100 if others == "rounded" else more
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        assert confirmed(GranularSelector().fit(X, y)) == [0]


def test_a_log_of_very_many_units_that_arrive_at_random_is_gathered():
    X, y, units = panel(0, n_units=25_000, n_dates=5, memory=0.97)
    times = np.sort(np.random.default_rng(1).random((5, 25_000)), axis=0)
    rows = np.argsort(times.ravel())
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        selector = GranularSelector().fit(np.column_stack([X, units])[rows], y[rows])
    assert confirmed(selector) == [0]


def test_a_latitude_names_the_units_of_a_long_table():
    X, y = panel_with_rows_missing(0, n_units=3000, n_dates=10, memory=0.97)
    rows = np.lexsort((np.random.default_rng(1).random(len(y)), X["day"]))
    X["shop"] = np.random.default_rng(2).uniform(40, 60, 3000)[X["shop"]]
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        assert confirmed(GranularSelector().fit(X.iloc[rows], y[rows])) == [0]


def test_a_classifier_finds_very_many_units_beside_other_categories():
    X, y = panel_with_rows_missing(0, n_units=26_000, n_dates=3, memory=0.97)
    X["plan"] = pd.Categorical(np.random.default_rng(0).integers(3, size=len(y)))
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        RoughScorecardClassifier().fit(X, y > 0)


@pytest.mark.parametrize("n_values", [2, 3, 5, 40, 700])
def test_values_that_come_at_random_or_in_runs_take_no_turns(n_values):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        codes = rng.integers(1, n_values + 1, 1500)
        skewed = rng.geometric(1 / n_values, 1500)
        for some in (codes, np.sort(codes), codes.repeat(3), skewed):
            assert not take_turns(some)


def test_the_waits_are_those_of_the_definition():
    codes = np.random.default_rng(0).integers(6, size=300)
    turns = [code for code, _ in groupby(codes[codes > 0])]
    naive = [
        turns[:k][::-1].index(code) for k, code in enumerate(turns) if code in turns[:k]
    ]
    assert _waits(codes).tolist() == naive


def test_long_series_that_cannot_be_told_apart_confirm_only_what_is_real():
    selectors = []
    for seed in range(6):
        X, y = panel_with_rows_missing(seed, n_units=8, n_dates=1000)
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            selectors.append(GranularSelector().fit(X.iloc[:, :10], y))
    assert count_tables_with_false_columns(selectors) <= 1


@pytest.mark.parametrize("has_day", [False, True])
@pytest.mark.parametrize(("memory", "noise"), [(0.55, 0), (0.97, 0.7)])
def test_rough_series_are_noticed_in_a_table_sorted_by_unit(memory, noise, has_day):
    n_false = 0
    for seed in range(6):
        X, y = panel_with_rows_missing(seed, n_units=12, n_dates=150, memory=memory)
        X.iloc[:, 1:10] += np.random.default_rng(99).normal(0, noise, (len(y), 9))
        order = np.argsort(X["shop"].to_numpy(), kind="stable")
        X["shop"] = X["shop"].map("shop {}".format)  # so shop 10 comes before shop 2
        X = X if has_day else X.drop(columns="day")
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            found = confirmed(GranularSelector().fit(X.iloc[order], y[order]))
        assert 0 in found
        n_false += bool(set(found) & set(range(1, 10)))
    assert n_false <= 1


@pytest.mark.parametrize("spells_of", ["gaps", "gaps at the start", "high variance"])
def test_columns_with_spells_are_not_confirmed_for_a_drifting_target(spells_of):
    selectors = []
    for seed in range(6):
        rng = np.random.default_rng([seed, 1])
        spells, drift = series(seed, memory=0.98)
        X = rng.normal(size=spells.shape)
        if spells_of == "gaps":
            X[spells > 3] = np.nan
        elif spells_of == "gaps at the start":
            X[np.arange(2000)[:, None] < rng.integers(1000, size=20)] = np.nan
        else:
            X *= np.exp(spells / 5)
        X[:, 0] = rng.normal(size=2000)
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            selectors.append(GranularSelector().fit(X, drift + 2 * X[:, 0]))
    assert count_tables_with_false_columns(selectors) <= 1


def test_a_long_table_with_few_rows_for_each_of_many_units_gets_a_warning():
    X, y = panel_with_rows_missing(0, n_units=6000, n_dates=8)
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        RoughScorecardClassifier().fit(X, y > 0)


def test_a_constant_target_beside_series_confirms_nothing():
    X, _ = series(0, memory=0.98)
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", RuntimeWarning)
        assert not confirmed(GranularSelector().fit(X, np.zeros(2000, int)))


@pytest.mark.parametrize("offset", [0, 1])
def test_the_steps_from_a_unit_are_those_of_the_definition(offset):
    rng = np.random.default_rng(0)
    units = rng.choice([0, 1, 2, 4], 200)
    signals = rng.normal(size=(200, 3)).astype(np.float32)
    pairs = [
        (last, row)
        for row in range(200)
        for last in np.flatnonzero(units[:row] == units[row] - offset)[-1:]
    ]
    earlier, later = np.transpose(pairs)
    steps, skipping_share = _steps_from_unit(signals, units.astype(np.uint32), offset)
    naive = np.square(signals[later] - signals[earlier]).mean(axis=0)
    assert_allclose(steps, naive, rtol=1e-4)
    assert skipping_share == np.sum(later - earlier > 1) / 200


def test_the_means_of_small_units_leave_the_steps_of_the_noise():
    rng = np.random.default_rng(0)
    units = 2 * rng.integers(4000, size=10_000, dtype=np.uint32)
    signals = 5 * rng.normal(size=(8000, 3))[units] + rng.normal(size=(10_000, 3))
    steps, _ = _steps_beside_means(signals.astype(np.float32), units)
    assert_allclose(steps, 2, rtol=0.07)


def test_a_size_is_no_unit_in_a_table_sorted_by_price():
    rng = np.random.default_rng(0)
    price, size = np.linspace(-1, 1, 3000), rng.integers(1, 40, 3000)
    products = price * (size - 20) / 10 + rng.normal(size=(3, 3000)) / 10
    # The same products are series if the codes of the sizes mean nothing.
    codes = np.array([size, rng.permutation(40)[size]])
    assert _best_interleaving(products, np.array([0]), codes.__getitem__) is None
    found = _best_interleaving(products, np.array([0, 1]), codes.__getitem__)
    assert found == Interleaving(unit_column=1)


def test_the_steps_at_every_lag_are_those_of_the_definition():
    signals = np.random.default_rng(0).normal(size=(3, 101))
    lags = np.arange(1, 51)
    naive = [np.square(signals[:, k:] - signals[:, :-k]).mean(axis=1) for k in lags]
    assert_allclose(_squared_steps(signals, lags).T, naive)


def test_series_are_counted_beside_a_month_and_not_in_a_single_series():
    X, _, _ = panel(0, n_units=7, n_dates=120)
    month = np.arange(840) // 7 % 12 - 5.5
    assert _best_stride(np.vstack([X[:, 1], month]))[0] == 7
    assert _best_stride(X[::7].T)[0] == 1


@pytest.mark.parametrize("has_weights", [False, True])
def test_flags_that_coincide_stay_in_their_series(has_weights):
    n_false = 0
    for seed in range(12):
        X, y = series(seed, memory=0.95, n_rows=1000)
        weights = np.resize([0.9, 1.1], 1000) if has_weights else None
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            selector = GranularSelector().fit(X[:, :9] > 0, y > 0, weights)
        n_false += len(confirmed(selector)) > 0
    assert n_false <= 1


@pytest.mark.parametrize(
    "selector", [MetricReductSelector(), ReductEnsembleSelector(n_estimators=5)]
)
@pytest.mark.parametrize("kind", ["flags", "interleaved"])
def test_a_selector_that_samples_still_allows_for_series(selector, kind, monkeypatch):
    monkeypatch.setattr(_reducts, "PROPOSING_ROWS", 2500)
    monkeypatch.setattr(_ensemble, "MAX_ROWS", 2500)
    if kind == "flags":
        X, y = series(0, memory=0.99, n_rows=8000)
        X = X[:, :8] > 0
    else:
        X, y, _ = panel(0, n_units=100, n_dates=80)
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        found = confirmed(clone(selector).fit(X, y > 0))
    assert found == ([] if kind == "flags" else [0])


def assert_order_changes_nothing(X, y, order):
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", "The reduct is empty")
        found, expected = (
            GranularSelector().fit(X.iloc[rows], y[rows])
            for rows in (order, np.arange(len(y)))
        )
    assert_array_equal(found.reduct_, expected.reduct_)
    assert_allclose(found.score_path_, expected.score_path_, rtol=1e-4)
    assert_allclose(found.q_values_, expected.q_values_, rtol=1e-3)


def test_the_key_of_a_sort_may_be_any_column_of_a_wide_table():
    X, y = planted(0, n_rows=500, n_columns=200)
    X[:, 30:40] += X[:, [150]]
    assert_order_changes_nothing(pd.DataFrame(X), y, np.argsort(X[:, 150]))


def test_the_key_of_a_sort_may_have_categories_that_occur_once():
    rng = np.random.default_rng(0)
    country = np.append(2 * rng.integers(0, 15, 1000), np.arange(1, 30, 2))
    effects = rng.normal(size=(30, 6))
    X = pd.DataFrame(effects[country] / 2 + rng.normal(size=(len(country), 6)))
    X = X.add_prefix("x").assign(country=pd.Categorical(country))
    y = X.pop("x0").to_numpy()
    assert_order_changes_nothing(X, y, np.argsort(country, kind="stable"))


def test_what_is_known_of_each_city_is_no_series_in_a_table_sorted_by_city():
    rng = np.random.default_rng(0)
    city = rng.integers(100, size=3000)
    X = pd.DataFrame(
        {"income": rng.normal(size=100)[city], "age": rng.normal(size=3000)}
    )
    y = (X["income"] + X["age"] + rng.logistic(size=3000) > 0).to_numpy()
    X["city"] = pd.Categorical(city)
    assert_order_changes_nothing(X, y, np.argsort(city, kind="stable"))


@pytest.mark.parametrize("seed", range(4))
def test_columns_that_jump_with_a_key_of_few_values_are_no_series(seed):
    rng = np.random.default_rng(seed)
    kind = rng.choice(9, 400, p=np.array([20, 9, 4, 1, 1, 1, 1, 1, 2]) / 40)
    X = rng.normal(size=(9, 8))[kind] + rng.normal(size=(400, 8)) / 30
    X = pd.DataFrame(X).add_prefix("x").assign(kind=pd.Categorical(kind))
    y = kind % 2 + rng.normal(size=400)
    assert_order_changes_nothing(X, y, np.argsort(kind, kind="stable"))


@pytest.mark.parametrize("shape", [[3, 4, 3, 4, 5], [2] * 9, [5] * 4], ids=str)
def test_a_table_of_all_combinations_is_not_taken_for_interleaved_series(shape):
    X = pd.DataFrame(np.indices(shape).reshape(len(shape), -1).T).add_prefix("x")
    rng = np.random.default_rng(0)
    y = (X["x1"] + X["x3"] + 3 * rng.normal(size=len(X))).to_numpy()
    assert_order_changes_nothing(X, y, rng.permutation(len(y)))


@pytest.mark.parametrize("ascending", [True, False])
def test_a_table_may_be_sorted_by_many_keys_with_gaps(ascending):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 3, (2000, 5)), dtype=float).add_prefix("x")
    y = (X["x2"] + X["x3"] + 4 * rng.normal(size=2000)).to_numpy()
    X["x1"] = X["x1"].map(dict(enumerate(["north", "east", "west"])))
    X.loc[::20, "x2"] = np.nan
    order = X.sort_values(["x0", "x1", "x2", "x3"], ascending=ascending).index
    assert_order_changes_nothing(X, y, order)


def test_a_rare_value_in_two_neighbouring_rows_is_no_series():
    X, y = planted(0, n_rows=300, effects=(0.5, 0.5, 0.5))
    X[:, 1] = np.isin(np.arange(300), [100, 101, 202, 203])
    order = np.random.default_rng(0).permutation(300)
    assert_order_changes_nothing(pd.DataFrame(X), y, order)


def test_rounding_does_not_choose_the_directions_of_categories():
    """With copies, the bins' weights are fractions, whose sums depend on the order."""
    rng = np.random.default_rng(0)
    codes = rng.geometric(0.5, size=(600, 12)).clip(max=5)
    y = (codes[:, :3] >= 4).sum(axis=1) + rng.logistic(size=600) / 4 > 1
    rows = np.append(np.arange(600), np.arange(37))
    X = pd.DataFrame(codes[rows]).astype("category")
    for _ in range(3):
        assert_order_changes_nothing(X, y[rows], rng.permutation(len(rows)))
