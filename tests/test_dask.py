"""A Dask table gives what the same table gives in memory, and stays where it is."""

import os
import threading
import time
import warnings
from datetime import date
from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sklearn_rough import (
    GranularSelector,
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
    ReductEnsembleSelector,
    RoughRuleClassifier,
    RoughScorecardClassifier,
)
from sklearn_rough._cluster import (
    ClusterGranulation,
    _columns,
    _granules,
    _repeats,
    _tallies,
    read_cluster_table,
)
from sklearn_rough._cluster._series import fetch_some_series
from sklearn_rough._objectives import Metric
from sklearn_rough._objectives.evidence import Interleaving, Target, _interleaving
from sklearn_rough._selection import _cluster_problem
from sklearn_rough._table import ColumnNames, Reading

pytestmark = pytest.mark.slow

REDUCTS = [
    MetricReductSelector,
    NeighborhoodEntropySelector,
    KnowledgeDistanceSelector,
    PositiveRegionSelector,
]


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """Reach on small tables the paths of large ones."""
    monkeypatch.setattr(_cluster_problem, "MAX_FETCHED_CELLS", 0)
    monkeypatch.setattr(_columns, "MAX_EXACT_NUMBERS", 200)
    monkeypatch.setattr(_columns, "MAX_CATEGORIES", 300)
    monkeypatch.setattr(_granules, "BUCKET_ROWS", 700)
    monkeypatch.setattr(_repeats, "BUCKET_ROWS", 1700)
    monkeypatch.setattr(_repeats, "SAMPLED_ROWS", 500)
    monkeypatch.setattr(_tallies, "CONFLICTING_ROWS", 100)


def raw_table(n=3000):
    rng = np.random.default_rng(0)
    a, b, days = rng.normal(size=n), rng.exponential(size=n), rng.integers(0, 900, n)
    city = rng.choice(["Oslo", " Oslo", "Lima", "?", "Pune"], n)
    X = pd.DataFrame(
        {
            "noise": rng.random(n),
            "a": np.where(rng.random(n) < 0.1, np.nan, a),
            "mostly zero": b * (b > 1),
            "city": city,
            "price": [f"${x:,.2f}" for x in 1000 * b],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "plan": pd.Categorical(rng.choice(["free", "paid"], n)),
            "customer_id": rng.permutation(n),
            "name": [f"name {i}" for i in range(n)],
            "flag": rng.random(n) < 0.3,
            "empty": np.nan,
        }
    )
    signal = a + np.log(b) + (city == "Lima") + days / 400 + X["flag"]
    return X, signal + rng.logistic(size=n) / 2


def categories(n=2000, n_columns=14):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 4, (n, n_columns))).add_prefix("x")
    X["x1"] = X["x1"].map(dict(enumerate("abcd")))
    X[n // 2 :] = X[: n // 2].to_numpy()  # some of these copies conflict
    y = (X["x0"] + X["x5"] + (rng.random(n) < 0.1)) % 3
    return X.infer_objects(), y


def partitioned(X, y):
    """Sort by the target, and cut unevenly, with empty partitions among the others."""
    frame = X.assign(target=y).sort_values("target", kind="stable")
    cuts = (np.array([0, 0, 0.01, 0.4, 0.4, 0.7, 1]) * len(X)).astype(int)
    parts = [frame.iloc[cuts[k] : cuts[k + 1]] for k in range(6)]
    whole = dd.from_map(lambda k: parts[k], range(6), meta=frame[:0])
    return whole.drop(columns="target"), whole["target"]


@pytest.mark.parametrize("kind", ["two", "text", "many", "numbers"])
def test_the_evidence_is_that_in_memory(kind):
    X, signal = raw_table()
    y = {
        "two": signal > 1,
        "text": pd.qcut(signal, 3, labels=list("abc")).astype(str),
        "many": pd.qcut(signal, 30, labels=False),
        "numbers": signal,
    }[kind]
    expected = GranularSelector().fit(X, y)
    selector = GranularSelector().fit(*partitioned(X, y))
    assert len(expected.reduct_) >= 3
    for name in ("reduct_", "is_categorical_", "ignored_features_", "target_type_"):
        assert_array_equal(getattr(selector, name), getattr(expected, name))
    assert_allclose(selector.score_path_, expected.score_path_, rtol=1e-3)
    assert_same_q_values(selector, expected)
    assert [x["reason"] for x in selector.report()] == [
        x["reason"] for x in expected.report()
    ]


def assert_same_q_values(selector, expected):
    logs = [np.log(x.q_values_ + 1e-300) for x in (selector, expected)]
    assert_allclose(*logs, rtol=0.02, atol=0.02)


def in_order(X, y):
    whole = dd.from_pandas(X.assign(target=y), npartitions=3, sort=False)
    return whole.drop(columns="target"), whole["target"]


@pytest.mark.parametrize("n_rows", [800, 4000])  # the city is a rival, or is held
def test_q_values_beside_many_categories(n_rows):
    rng = np.random.default_rng(0)
    city = rng.integers(200, size=n_rows)
    effects = rng.normal(size=200)[city]
    X = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["income", "age"])
    X = X.assign(income=X["income"] + effects, city=[f"c{k}" for k in city])
    y = effects + X["age"] + rng.logistic(size=n_rows) > 0
    selector = GranularSelector().fit(*in_order(X, y))
    assert_same_q_values(selector, GranularSelector().fit(X, y))
    assert selector.q_values_[0] > 0.05


@pytest.fixture(params=["fetched", "left on the workers"])
def either_way(request, monkeypatch):
    if request.param == "fetched":
        monkeypatch.setattr(_cluster_problem, "MAX_FETCHED_CELLS", 10**6)


def normal_columns(n=1500):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(n, 12))).add_prefix("x"), rng


COPIED_ROWS = {
    "the table three times": lambda rng, y: np.tile(np.arange(len(y)), 3),
    "each row three times": lambda rng, y: np.arange(len(y)).repeat(3),
    "a bootstrap": lambda rng, y: rng.integers(len(y), size=len(y)),
    "one class": lambda rng, y: rng.permutation(np.arange(len(y)).repeat(1 + 4 * y)),
    "one row": lambda rng, y: np.append(np.arange(len(y)), np.zeros(9, int)),
    "a few rows": lambda rng, y: np.append(np.arange(len(y)), np.arange(120) % 4),
}


@pytest.mark.parametrize("copied", COPIED_ROWS)
@pytest.mark.parametrize("n_columns", [2, 12])
def test_copies_of_rows_add_no_evidence(either_way, copied, n_columns):
    X, rng = normal_columns()
    y = X["x0"] + X["x1"] / 5 + rng.logistic(size=len(X)) > 1
    rows = COPIED_ROWS[copied](rng, y.to_numpy())
    X, y = (part.iloc[rows].reset_index(drop=True) for part in (X, y))
    X = X.iloc[:, :n_columns]
    with warnings.catch_warnings(action="error"):
        selector = GranularSelector().fit(*in_order(X, y))
    assert_same_q_values(selector, GranularSelector().fit(X, y))


@pytest.mark.parametrize("share_of_gaps", [0, 0.7])
def test_copies_in_a_narrow_table_are_told_from_coincidences(
    either_way, share_of_gaps, monkeypatch
):
    monkeypatch.setattr(_repeats, "BUCKET_ROWS", 600)
    X, rng = normal_columns()
    X = X[["x0", "x1"]].assign(code=rng.integers(0, 3, len(X)))
    X["x0"] = X["x0"].mask(rng.random(len(X)) < share_of_gaps)
    X = X if share_of_gaps else X.drop(columns="x1")
    y = X["code"] / 4 + rng.logistic(size=len(X)) > 0
    rows = rng.permutation(np.arange(len(y)).repeat(4))
    X, y = (part.iloc[rows].reset_index(drop=True) for part in (X, y))
    selector = GranularSelector().fit(*in_order(X, y))
    assert_same_q_values(selector, GranularSelector().fit(X, y))


def test_one_row_with_very_many_copies_confirms_no_noise(either_way):
    X, rng = normal_columns()
    y = X["x0"] + rng.logistic(size=len(X)) > 1
    rows = rng.permutation(np.append(np.arange(len(y)), np.zeros(500, int)))
    X, y = (part.iloc[rows].reset_index(drop=True) for part in (X, y))
    assert GranularSelector(alpha=0.05).fit(*in_order(X, y)).reduct_.tolist() == [0]


def test_rows_that_coincide_are_all_evidence(either_way):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (6000, 4))).add_prefix("x")
    y = 0.4 + 0.06 * X["x0"] > rng.random(6000)
    selector = GranularSelector(alpha=0.01).fit(*in_order(X, y))
    assert selector.reduct_.tolist() == [0]
    assert_same_q_values(selector, GranularSelector().fit(X, y))


def test_a_series_that_is_given_twice_is_still_noticed(either_way):
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 6)).cumsum(axis=0))
    twice = pd.concat([walks.add_prefix("x")] * 2, ignore_index=True)
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        selector = GranularSelector().fit(*in_order(twice.iloc[:, 1:], twice["x0"]))
    assert selector.q_values_.min() > 0.5


def assert_warns_and_confirms_the_first_column_as_in_memory(X, y):
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        selector = GranularSelector(alpha=0.1).fit(*in_order(X, y))
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        expected = GranularSelector().fit(X, y)
    assert selector.reduct_.tolist() == [0]
    assert_same_q_values(selector, expected)


def test_rows_that_wander_are_noticed(either_way):
    X, rng = normal_columns()
    X.iloc[:, 1:] = X.iloc[:, 1:].cumsum()
    y = X["x0"] + rng.normal(size=len(X)).cumsum() / 10
    assert_warns_and_confirms_the_first_column_as_in_memory(X, y)


@pytest.mark.parametrize("selector", [GranularSelector(), MetricReductSelector()])
def test_series_of_flags_confirm_nothing(either_way, selector):
    flips = np.random.default_rng(0).random((12_000, 9)) < 0.01
    flags = pd.DataFrame(flips.cumsum(axis=0) % 2).add_prefix("x")
    X, y = flags.iloc[:, 1:], flags["x0"]
    found = []
    for table in (in_order(X, y), (X, y)):
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            found.append([x["q_value"] for x in clone(selector).fit(*table).report()])
    assert min(found[0]) > 0.1
    assert_allclose(*found, rtol=0.2)


@pytest.mark.parametrize("are_all_fetched", [True, False])
@pytest.mark.parametrize(
    "kind", ["full", "with rows missing", "with copies", "with 24 classes"]
)
def test_interleaved_series_are_gathered(kind, are_all_fetched, monkeypatch):
    rng = np.random.default_rng(0)
    steps = rng.normal(size=(330, 100, 9))
    values = signal.lfilter([0.2], [1, -0.98], steps, axis=0)[130:].reshape(-1, 9)
    X = pd.DataFrame(values[:, 1:]).add_prefix("x").assign(x0=rng.normal(size=20_000))
    y = values[:, 0] + X["x0"] / 10
    rows = np.arange(20_000)
    if kind == "with rows missing":
        X["shop"] = rows % 100
        rows = rows[rng.random(20_000) < 0.8]
    elif kind == "with copies":
        rows = rows.repeat(rng.geometric(0.95, 20_000))
    elif kind == "with 24 classes":
        y = pd.qcut(y, 24, labels=False).map("class {}".format)
    X, y = X.iloc[rows].reset_index(drop=True), y[rows].reset_index(drop=True)
    if not are_all_fetched:
        monkeypatch.setattr(_interleaving, "MAX_GATHERED_CELLS", 0)
    selectors = []
    for table in (in_order(X, y), (X, y)):
        with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
            selectors.append(GranularSelector(alpha=0.1).fit(*table))
    assert selectors[0].reduct_.tolist() == [0]
    assert_same_q_values(*selectors)


def panel_of_many_shops(rng):
    steps = rng.normal(size=(120, 280, 6))
    values = signal.lfilter([0.4], [1, -0.9], steps, axis=0)[100:].reshape(-1, 6)
    X = pd.DataFrame(values[:, 1:]).add_prefix("x").assign(x0=rng.normal(size=5600))
    X["shop"] = np.tile(10**12 + 7 * rng.permutation(280), 20)
    return X, values[:, 0] + X["x0"] / 5


@pytest.mark.parametrize(
    "ids", ["text", "numbers", "19 digits", "after amounts", "gaps and blank rows"]
)
def test_units_that_hardly_recur_in_the_first_rows_are_gathered(
    either_way, ids, monkeypatch
):
    monkeypatch.setattr(_interleaving, "MAX_INTERLEAVED_ROWS", 300)
    rng = np.random.default_rng(0)
    X, y = panel_of_many_shops(rng)
    if ids == "text":
        X["shop"] = X["shop"].map("shop {}".format)
    elif ids == "19 digits":
        X["shop"] += 5 * 10**18
    elif ids == "after amounts":
        for k in range(6):
            X.insert(5, f"cents{k}", rng.lognormal(5, 1, len(y)).astype(int))
    elif ids == "gaps and blank rows":
        X["shop"] = X["shop"].mask(rng.random(5600) < 0.05)
        X.iloc[::101] = np.nan
    assert_warns_and_confirms_the_first_column_as_in_memory(X, y)


def test_ids_stay_with_their_rows_if_each_pass_orders_those_anew(monkeypatch):
    monkeypatch.setattr(_interleaving, "MAX_INTERLEAVED_ROWS", 300)
    rng = np.random.default_rng(0)
    X, y = panel_of_many_shops(rng)
    frame = X.assign(target=(2 * y + 5).round().clip(0, 10).astype(int))

    def one_date(k):
        return frame[280 * k : 280 * (k + 1)].sample(frac=1, random_state=rng)

    whole = dd.from_map(one_date, range(20), meta=frame[:0])
    selector = GranularSelector(alpha=0.1)
    with (
        dask.config.set(scheduler="synchronous"),
        pytest.warns(UserWarning, match="Neighbouring rows are dependent"),
    ):
        selector.fit(whole.drop(columns="target"), whole["target"])
    assert selector.reduct_.tolist() == [0]


@pytest.mark.parametrize("count", [1, 40, 700, 5000])
@pytest.mark.parametrize("way", [Interleaving(0), Interleaving(stride=7)], ids=str)
def test_the_fetched_series_are_those_taken_in_memory(way, count):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"unit": rng.geometric(0.2, 2000), "x": np.arange(2000) % 9})
    frame, series = in_order(X, pd.Series(np.arange(2000) % 2))
    names = ColumnNames(["unit", "x"], from_frame=True)
    table = read_cluster_table(frame, series, names, Reading(), "classes")
    ((part, found),) = fetch_some_series(table, Target(), [way], count)
    codes = np.array([column.codes for column in table.fetch().columns])
    expected = way.series_of(np.arange(2000), codes.__getitem__)
    rows = np.sort(np.argsort(-expected.astype(int), kind="stable")[:count])
    assert_array_equal(part.codes, codes[:, rows])
    assert_array_equal(found, expected[rows])


def test_blank_rows_do_not_set_the_scale_of_the_target():
    X, rng = normal_columns()
    y = 1000 + X["x0"] + X["x1"] / 10 + rng.normal(size=len(X))
    X.iloc[::5], y.iloc[::5] = np.nan, 0
    selector = GranularSelector(missing="tolerance")
    expected = clone(selector).fit(X, y)
    assert_array_equal(selector.fit(*in_order(X, y)).reduct_, expected.reduct_)
    assert_same_q_values(selector, expected)


@pytest.mark.parametrize("n_classes", [0, 24])
def test_the_partitions_do_not_change_the_q_values_of_series(n_classes):
    rng = np.random.default_rng(0)
    values = signal.lfilter([0.4], [1, -0.9], rng.normal(size=(20_000, 7)), axis=0)
    X = pd.DataFrame(values[:, 1:]).add_prefix("x")
    y = values[:, 0] + X @ np.linspace(0, 0.15, 6)
    y = pd.qcut(y, n_classes, labels=False).astype(str) if n_classes else y
    frame = X.assign(target=y)
    cuts = [0, 0, 31, 1000, 1000, 13_001, 19_990, 20_000]
    parts = [frame.iloc[start:stop] for start, stop in pairwise(cuts)]
    whole = dd.from_map(lambda k: parts[k], range(7), meta=frame[:0])
    with warnings.catch_warnings(action="ignore"):
        selector = GranularSelector().fit(whole.drop(columns="target"), whole["target"])
        expected = GranularSelector().fit(X, y)
    assert_allclose(selector.q_values_, expected.q_values_, rtol=5e-3, atol=1e-9)


@pytest.mark.parametrize("as_classes", [False, True])
@pytest.mark.parametrize("are_telling", [False, True])
def test_blank_rows_are_treated_as_in_memory(either_way, are_telling, as_classes):
    X, rng = normal_columns()
    y = X["x0"] + X["x1"] / 15 + rng.normal(size=len(X))
    is_blank = rng.random(len(X)) < np.where(are_telling & (y > 0), 0.6, 0.3)
    X.loc[is_blank] = np.nan
    y = y > 0 if as_classes else y
    selector = GranularSelector().fit(*in_order(X, y))
    expected = GranularSelector().fit(X, y)
    assert_allclose(selector.score_path_, expected.score_path_, rtol=0.01)
    assert_same_q_values(selector, expected)


def test_rounding_does_not_change_which_classes_are_set_against_each_other():
    """A cluster counts each class's rows, whereas memory adds up their weights."""
    counts = np.full(30, 70.0)
    weights = counts / 3 + np.random.default_rng(0).normal(size=30) * 1e-13
    assert_array_equal(*(Target.of_classes(x).pools for x in (counts, weights)))


def test_series_are_allowed_for_where_the_target_shows_no_drift(either_way):
    X, rng = normal_columns()
    X.iloc[:, 1:] = X.iloc[:, 1:].cumsum()
    y = 20 * X["x0"] + rng.normal(size=len(X)).cumsum() / 30 + rng.normal(size=len(X))
    assert_warns_and_confirms_the_first_column_as_in_memory(X, y)


@pytest.mark.parametrize("reading", ["numbers", "classes"])
def test_whole_numbers_are_read_by_their_evidence(either_way, reading):
    X, rng = normal_columns()
    y = pd.qcut(X["x0"] + X["x1"] + 3 * rng.normal(size=len(X)), 8, labels=False)
    if reading == "classes":
        y = y.map(dict(enumerate([3, 7, 0, 4, 1, 6, 5, 2])))
    selector = GranularSelector().fit(*partitioned(X, y))
    assert selector.target_type_ == reading
    assert_same_q_values(selector, GranularSelector().fit(X, y))


def test_types_are_decided_for_the_whole_table():
    y = pd.Series(np.arange(600) // 200)
    X = pd.DataFrame({"code": y.map({0: "1", 1: "2", 2: "x"}), "n": y.astype(str)})
    selector = GranularSelector().fit(*partitioned(X, y))
    assert selector.is_categorical_.tolist() == [True, False]


@pytest.mark.parametrize("kind", REDUCTS)
def test_a_reduct_is_exact_and_minimal(kind):
    X, y = categories()
    selector = kind(force_features=["x2"]).fit(*partitioned(X, y))

    def measure(columns):
        return kind().fit(X.iloc[:, list(columns)], y).full_score_

    reduct, goal = selector.reduct_.tolist(), measure(range(X.shape[1]))
    assert reduct[0] == 2
    assert selector.full_score_ == pytest.approx(goal, rel=1e-12)
    assert_allclose(
        selector.score_path_[1:], [measure(reduct[: k + 1]) for k in range(len(reduct))]
    )
    assert measure(reduct) == pytest.approx(goal, rel=1e-12)
    for column in reduct[1:]:
        assert measure(set(reduct) - {column}) != pytest.approx(goal, rel=1e-12)


@pytest.mark.parametrize("n_values", [2, 3, 200])
@pytest.mark.parametrize("share_of_zeros", [0, 0.9])
def test_many_sets_in_one_shuffle_are_counted_as_in_memory(n_values, share_of_zeros):
    rng = np.random.default_rng(0)
    X = rng.integers(0, n_values, (1000, 12)) * (
        rng.random((1000, 12)) > share_of_zeros
    )
    X = X[rng.integers(0, 1000, 3000)]
    y = rng.integers(0, 3, 3000)
    frame, series = partitioned(pd.DataFrame(X).add_prefix("x"), pd.Series(y))
    names = ColumnNames(frame.columns, from_frame=True)
    table = read_cluster_table(frame, series, names, Reading(), "classes")
    measure = Metric(ClusterGranulation(table, np.ones(12, bool)))
    related = X[:, None] == X

    def loss(columns):
        return (related[..., columns].all(axis=2) & (y[:, None] != y)).sum()

    order = rng.permutation(12).tolist()
    expected = [loss(order[: k + 1]) for k in range(12)]
    assert_array_equal(measure.losses_along(measure.empty, order), expected)
    rest = measure.empty.add(order[:8])
    expected = [loss([j for j in order if j != out]) for out in order[8:]]
    assert_array_equal(measure.losses_without_each(rest, order[8:]), expected)
    largest = np.unique(X[:, order[:8]], axis=0, return_counts=True)[1].max()
    assert measure.counts_many_sets(rest) == (largest <= _granules.BUCKET_ROWS / 2)


def test_a_tolerance_ends_the_search_early(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (3000, 100)) * (rng.random((3000, 100)) < 0.04)
    X[:, 0] = rng.integers(0, 2, 3000)
    y = pd.Series(X[:, 0] ^ (rng.random(3000) < 0.02))
    shuffles = []
    count = ClusterGranulation.summaries

    def counting(*args, **options):
        shuffles.append(args)
        return count(*args, **options)

    monkeypatch.setattr(ClusterGranulation, "summaries", counting)
    data = partitioned(pd.DataFrame(X).add_prefix("x"), y)
    assert MetricReductSelector(tol=0.2).fit(*data).reduct_.tolist() == [0]
    assert len(shuffles) < 15


def test_one_pair_in_different_partitions_keeps_its_column():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (30_000, 70)))
    X[69], y = 0, X[3].copy()
    X.loc[0], y[0] = X.loc[1], 1 - y[1]
    X.loc[0, 69] = 1
    selector = MetricReductSelector().fit(*partitioned(X.add_prefix("x"), y))
    assert sorted(selector.reduct_) == [3, 69]


def test_gaps_can_be_values():
    X, y = categories()
    X.loc[:50, "x1"] = None
    with pytest.raises(ValueError, match=r"'x1' has gaps.*missing='value'"):
        MetricReductSelector().fit(*partitioned(X, y))
    selector = MetricReductSelector(missing="value")
    expected = clone(selector).fit(X, y).full_score_
    assert selector.fit(*partitioned(X, y)).score_path_[-1] == expected


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (MetricReductSelector(), "'noise' is compared within a radius.*Granular"),
        (MetricReductSelector(heuristic="metric"), "heuristic='evidence'"),
        (ReductEnsembleSelector(), "GranularSelector"),
        (GranularSelector(epsilon=0.1), "no epsilon"),
        (GranularSelector(categorical_features=["name"]), "over 300 categories"),
        (RoughRuleClassifier(), "fits in memory"),
    ],
)
def test_what_cannot_be_exact_is_refused(estimator, message):
    X, signal = raw_table(1000)
    with pytest.raises((ValueError, TypeError), match=message):
        estimator.fit(*partitioned(X, signal > 1))


def test_a_target_that_does_not_fit_is_refused():
    X, y = partitioned(*categories())
    for other, message in [
        (y.compute(), "Dask Series"),
        (y.repartition(npartitions=2), "partitions"),
        (y[y > 0], "rows, and that of y"),
        (y.where(y > 0), "y has gaps"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            GranularSelector().fit(X, other)
    with pytest.raises(ValueError, match="no sample_weight"):
        GranularSelector().fit(X, y, sample_weight=y)


def test_transform_and_predict_are_lazy():
    X, signal = raw_table(500)
    y = pd.Series(np.where(signal > 1, "high", "low"))
    lazy, _ = partitioned(X, y)
    selector = GranularSelector().set_output(transform="pandas").fit(X, y)
    card = RoughScorecardClassifier().fit(X, y)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("It computed.")):
        results = selector.transform(lazy), card.predict(lazy), card.predict_proba(lazy)
    columns, labels, probabilities = (x.compute().sort_index() for x in results)
    assert list(columns) == list(selector.get_feature_names_out())
    assert_array_equal(labels, card.predict(X))
    assert_array_equal(probabilities, card.predict_proba(X))
    totals = card.decision_function(lazy).compute().sort_index()
    assert_array_equal(totals, card.decision_function(X))
    assert isinstance(selector.fit_transform(*partitioned(X, y)), dd.DataFrame)
    with pytest.raises(ValueError, match="feature names"):
        card.predict(lazy.drop(columns="a"))


@pytest.mark.parametrize("kind", [GranularSelector, MetricReductSelector])
def test_a_fit_on_parquet_outlives_a_worker(kind, tmp_path, monkeypatch):
    monkeypatch.undo()  # the workers have the usual limits
    monkeypatch.setattr(_cluster_problem, "MAX_FETCHED_CELLS", 0)
    X, y = categories(6000)
    dd.from_pandas(X.assign(y=y), npartitions=6).to_parquet(tmp_path / "table")
    frame = dd.read_parquet(tmp_path / "table")
    data = frame.drop(columns="y"), frame["y"]
    expected = kind().fit(*data)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        pids, killed = client.run(os.getpid), []

        def kill_a_holder_of_rows():
            while not (killed or done.is_set()):
                for future in list(client.futures):
                    for worker in client.who_has().get(future, ())[:1]:
                        if not killed and "apply" in str(future):
                            os.kill(pids[worker], 9)
                            killed.append(worker)
                time.sleep(0.01)

        done, killer = threading.Event(), threading.Thread(target=kill_a_holder_of_rows)
        killer.start()
        try:
            selector = kind().fit(*data)
        finally:
            done.set()
            killer.join()
        for _ in range(500):  # the client lets go of results in the background
            if client.futures:
                time.sleep(0.01)
        assert not client.futures  # the workers no longer hold the coded table
    assert killed
    assert_array_equal(selector.reduct_, expected.reduct_)
    assert_allclose(selector.score_path_, expected.score_path_, rtol=1e-5)


def test_a_pipeline_on_integer_names_predicts_lazily():
    X, y = pd.DataFrame({5: ["a", "b"] * 50, 3: 1}), [1, 0] * 50
    steps = make_pipeline(GranularSelector(), RoughScorecardClassifier())
    steps.set_output(transform="pandas").fit(X, y)
    assert steps.predict(dd.from_pandas(X, 2)).compute().tolist() == y


def test_untidy_columns_are_read_as_in_memory(either_way):
    rng = np.random.default_rng(0)
    n = 4000
    code = rng.choice([0, -8, -9, 0.5], n, p=[0.97, 0.01, 0.01, 0.01])
    seconds = rng.integers(0, 86_400, n)
    X = pd.DataFrame(
        {
            "coded": np.where(code, code, rng.normal(0, 10, n)),
            "power": [f"{x:.2f} hp" for x in rng.uniform(50, 300, n)],
            "start": pd.to_datetime(seconds, unit="s").strftime("%I:%M:%S %p"),
            "born": [f"16-Mar-{year}" for year in rng.integers(40, 86, n)],
            "glucose": rng.integers(0, 9, n),
        }
    )
    X.loc[[5, 3000], "power"] = ["hp", "not given"]
    signal = 5 * (code == -8) + (seconds < 20_000) + (X["glucose"] == 0)
    y = signal + rng.logistic(size=n) > 2
    selector = GranularSelector(missing_values={"glucose": [0]})
    results = []
    for table in ((X, y), in_order(X, y)):
        with pytest.warns(UserWarning, match="'hp', 'not given'|from 1940") as seen:
            results.append(clone(selector).fit(*table))
        assert len(seen) == 2
    assert sorted(results[1].reduct_) == [0, 2, 4]
    assert_same_q_values(*results)


def test_a_rare_marker_in_a_numeric_target_is_named():
    X, _ = normal_columns()
    y = X["x0"].mask(X.index == 7, -200)
    with pytest.warns(UserWarning, match="y holds .-200"):
        GranularSelector(missing_values=[-200]).fit(*in_order(X, y))


def test_rows_that_are_out_of_step_are_refused():
    X, _ = normal_columns()
    lazy, y = in_order(X, X["x0"] > 0)
    shuffled = lazy.map_partitions(lambda part: part.sample(frac=1, random_state=0))
    for other in (shuffled, lazy.partitions[[2, 1, 0]]):
        with pytest.raises(ValueError, match="out of step"):
            GranularSelector().fit(other, y)
    anew = [x.reset_index(drop=True) for x in (lazy.set_index("x5", sort=False), y)]
    assert GranularSelector().fit(*anew).reduct_[0] == 0


@pytest.mark.parametrize("method", ["disk", "tasks"])
def test_both_halves_of_a_shuffled_frame_stay_in_step(method):
    X, _ = normal_columns()
    whole = dd.from_pandas(X.assign(y=X["x0"] > 0), 6)
    whole = whole.shuffle("x3", ignore_index=True, shuffle_method=method)
    selector = GranularSelector().fit(whole.drop(columns="y"), whole["y"])
    assert list(selector.reduct_) == [0]


@pytest.mark.parametrize(
    "labels",
    [
        ["late", "early"],
        [3, 1],
        [True, False],
        [b"x", b"y"],
        [date(2024, 1, 1), date.max],
    ],
    ids=str,
)
def test_lazy_predictions_can_be_written(labels, tmp_path):
    X = pd.DataFrame({"a": np.arange(100.0)})
    card = RoughScorecardClassifier().fit(X, pd.Series(labels).repeat(50).to_numpy())
    lazy = dd.from_pandas(X, 3).query("a < 20 or a > 80")  # one partition is empty
    lazy.assign(prediction=card.predict(lazy)).to_parquet(tmp_path / "labels")
    card.predict_proba(lazy).to_parquet(tmp_path / "shares")
    X = lazy.compute()
    assert list(pd.read_parquet(tmp_path / "labels").prediction) == list(
        card.predict(X)
    )
    assert_array_equal(pd.read_parquet(tmp_path / "shares"), card.predict_proba(X))
