"""DominanceTable and DominanceReductSelector, against their definitions."""

import tracemalloc
import warnings

import duckdb
import naive_dominance as naive
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pytest import approx
from sklearn.exceptions import DataConversionWarning

from sklearn_rough import ColumnTyper, DominanceReductSelector, DominanceTable
from sklearn_rough._granules import IMPURE_TERM
from sklearn_rough._objectives import Metric
from sklearn_rough._theory import _pairs_of_rows

from tables import grades, ordered_table

pytestmark = pytest.mark.filterwarnings("ignore:The reduct is empty")
seeds = st.integers(0, 10**6)
errors = st.sampled_from([0, 0.1, 0.25])


def check_table(X, y, directions, max_error, columns):
    table = DominanceTable(X, y, directions=directions, max_error=max_error)
    unions = naive.approximations(X, y, directions, columns, max_error)
    for sign, rank, lower, upper in unions:
        bound = {"at_least" if sign > 0 else "at_most": rank}
        found = table.approximation(**bound, columns=columns)
        for rows, mask in zip(found, (lower, upper, upper & ~lower), strict=True):
            assert_array_equal(rows, np.flatnonzero(mask))
    expected = naive.dependency(X, y, directions, columns, max_error)
    assert table.dependency(columns) == approx(expected)
    contradicts = naive.dominates(X, directions, columns) & (y[:, None] < y)
    assert_array_equal(table.contradictions(columns), np.argwhere(contradicts))


@given(seeds, errors, st.sets(st.integers(0, 3)))
def test_small_tables_meet_the_definitions(seed, max_error, columns):
    check_table(*ordered_table(seed), max_error, sorted(columns))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n_columns", [1, 3, 14])
def test_tables_of_many_tiles_meet_the_definitions(seed, n_columns, monkeypatch):
    monkeypatch.setattr(_pairs_of_rows, "_LISTED_PAIRS", 100_000)
    X, y, directions = ordered_table(seed, 1500, 14, n_values=[4, 500][seed % 2])
    check_table(X, y, directions, [0, 0.05, 0][seed % 3], range(n_columns))


@pytest.mark.parametrize("seed", range(4))
def test_each_way_to_count_finds_the_contradicting_pairs(seed):
    X, y, directions = ordered_table(seed, 1200, 9, n_values=40)
    granulation = DominanceTable(X, y, directions=directions)._granulation()
    metric, granules = Metric(granulation), granulation.start(IMPURE_TERM)
    for column in range(8):  # a sweep, then tiles, and last lists of pairs
        expected = [
            (
                naive.dominates(X, directions, [*range(column), j]) & (y[:, None] < y)
            ).sum()
            for j in (column, 8)
        ]
        assert metric.losses(granules, [column, 8]).tolist() == expected
        granules = granules.add([column])
        assert metric.loss(granules) == expected[0]


@given(seeds, errors)
def test_the_core_and_the_reducts_meet_the_definitions(seed, max_error):
    X, y, directions = ordered_table(seed)
    table = DominanceTable(X, y, directions=directions, max_error=max_error)
    expected = naive.reducts(X, y, directions, max_error)
    assert sorted(table.all_reducts()) == expected
    assert set(table.core()) == set.intersection(*map(set, expected))


@given(seeds, st.sampled_from(["evidence", "contradictions"]))
def test_the_selector_finds_a_reduct(seed, heuristic):
    X, y, directions = ordered_table(seed)
    selector = DominanceReductSelector(directions=directions, heuristic=heuristic)
    selector.fit(X, y)
    assert sorted(selector.reduct_) in naive.reducts(X, y, directions, 0)
    prefixes = [selector.reduct_[:k] for k in range(len(selector.reduct_) + 1)]
    path = [naive.dependency(X, y, directions, x, 0) for x in prefixes]
    assert selector.score_path_ == approx(path)


@pytest.mark.slow
@pytest.mark.parametrize("share_of_gaps", [0, 0.01])
def test_a_reduct_of_a_large_table_is_exact_and_minimal(share_of_gaps):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 50, (21_000, 16)).astype(float)
    y = np.digitize(X[:, :3].sum(axis=1) + rng.normal(size=len(X)), [60, 90])
    X[rng.random(X.shape) < share_of_gaps] = np.nan
    table, reduct = DominanceTable(X, y), DominanceReductSelector().fit(X, y).reduct_
    assert table.dependency(reduct) == table.dependency()
    assert all(table.dependency(set(reduct) - {j}) < table.dependency() for j in reduct)


def test_only_real_columns_of_a_reduct_are_confirmed():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 12))
    selector = DominanceReductSelector().fit(X, X[:, 0] + rng.normal(size=500) > 0)
    assert len(selector.reduct_) > 5
    assert [x["feature"] for x in selector.report() if x["reason"] == "confirmed"] == [
        "x0"
    ]


def test_memory_is_linear_in_the_rows():
    X, y, _ = ordered_table(0, 30_000, 4, n_values=1000)
    table = DominanceTable(X, y, max_error=0.01)
    table.dependency()  # it compiles
    tracemalloc.start()
    table.dependency()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * len(X)  # a bit for each pair would be 3,750 bytes a row
    refusal = pytest.raises(MemoryError, match="contradictions would take")
    with sklearn.config_context(working_memory=1), refusal:
        table.contradictions()


def test_every_kind_of_ordered_column_and_class_is_ranked_alike():
    X, y = grades()
    expected = DominanceTable(X, y.cat.codes, directions={"debt": -1})
    sizes = ["none", "little", "some", "much", "most", "all"]
    raw = X.assign(
        income=[f"${x},000" if x else "$0" for x in X.income],
        debt=pd.Categorical.from_codes(X.debt, sizes, ordered=True),
        savings=pd.Timestamp("2020-01-01") + pd.to_timedelta(X.savings, "D"),
    )
    as_enum = pl.Series(y.astype(str).tolist(), dtype=pl.Enum(list(y.cat.categories)))
    for labels in (y, y.array, as_enum):
        table = DominanceTable(raw, labels, directions=[1, -1, 1, 1])
        assert table.core() == ["income", "debt", "savings"]
        some = ["income", "debt"]
        assert_array_equal(table.contradictions(some), expected.contradictions(some))
        assert_array_equal(
            table.approximation(at_least="fair", columns=some).lower,
            expected.approximation(at_least=1, columns=some).lower,
        )


def test_every_container_keeps_the_order_of_its_categories():
    X, y = grades()
    sizes = ["none", "little", "some", "much", "most", "all"]
    X["income"] = pd.Categorical.from_codes(X.income, sizes, ordered=True)
    arrow = pa.Table.from_pandas(X.assign(y=y))
    expected = DominanceTable(X, y).contradictions()
    frames = [arrow.drop("y"), arrow.drop("y").to_pandas(types_mapper=pd.ArrowDtype)]
    for frame in [*frames, duckdb.from_df(X)]:
        assert_array_equal(DominanceTable(frame, y).contradictions(), expected)
    assert_array_equal(DominanceTable(X, arrow["y"]).contradictions(), expected)
    with pytest.warns(DataConversionWarning):
        assert_array_equal(DominanceTable(X, y.to_frame()).contradictions(), expected)


def test_booleans_have_an_order_and_text_is_compared_by_equality():
    X = pd.DataFrame({"owns": [False, True], "town": ["a", "b"]})
    assert DominanceTable(X, [1, 0]).dependency("owns") == 0
    assert DominanceTable(X, [1, 0], directions=[-1, 1]).dependency("owns") == 1
    assert DominanceTable(X, [1, 0]).dependency("town") == 1
    with pytest.warns(UserWarning, match=r"\['town'\] are compared by equality"):
        DominanceTable(X, [1, 0], directions={"town": 1})


def test_an_order_that_may_only_be_the_alphabet_must_be_confirmed():
    X = ColumnTyper().fit_transform(pl.DataFrame({"town": ["b", "a", "c"] * 2}))
    y = [2, 1, 0] * 2
    with pytest.warns(UserWarning, match=r"\['town'\] are in the order of"):
        DominanceTable(X, y)
    with warnings.catch_warnings(action="error"):
        assert DominanceTable(X, y, directions={"town": 0}).dependency() == 1
        assert DominanceTable(X, y, directions={"town": 1}).dependency() == 0
        assert DominanceTable(X.cast(pl.Enum([*"cab"])), y).dependency() == 1


def test_a_blank_row_changes_no_selection():
    X, y = grades()
    X.iloc[0] = np.nan
    with pytest.warns(UserWarning, match="no value, first at position 0"):
        DominanceTable(X, y)
    selector = DominanceReductSelector(directions={"debt": -1}).fit(X, y)
    assert selector.get_feature_names_out().tolist() == ["income", "debt", "savings"]


@pytest.mark.parametrize(
    "make", [DominanceTable, lambda X, y, **x: DominanceReductSelector(**x).fit(X, y)]
)
def test_what_has_no_order_is_refused(make):
    X, y = grades()
    for labels in (y.astype(str), y.cat.as_unordered()):
        with pytest.raises(ValueError, match=r"have no order.*ordered=True"):
            make(X, labels)
    for directions in ([1, 1], [1, 2, 1, 1], "gain", 1, {"debt": "cost"}):
        with pytest.raises(ValueError, match="directions must have 1, -1 or 0"):
            make(X, y, directions=directions)
    with pytest.raises(ValueError, match="Did you mean 'debt'"):
        make(X, y, directions={"dept": -1})


def test_bad_questions_are_refused():
    table = DominanceTable(*grades())
    with pytest.raises(ValueError, match="either at_least or at_most"):
        table.approximation(at_least="poor", at_most="fair")
    with pytest.raises(ValueError, match="'fine' is not one of the classes"):
        table.approximation(at_least="fine")
    with pytest.raises(ValueError, match="max_error must be from 0 to below 1"):
        DominanceTable(*grades(), max_error=1)
