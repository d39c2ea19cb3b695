"""The table layer: containers, types and markers of gaps."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pytest import approx
from scipy.sparse import csr_array

from sklearn_rough import (
    ColumnTyper,
    DecisionTable,
    GranularSelector,
    MetricReductSelector,
    RoughRuleClassifier,
)

from tables import mixed_frame


def as_objects(X):
    return X.astype(object).where(X.notna(), None)


def as_text(X, gap):
    return X.astype(object).where(X.notna(), gap).to_numpy().astype(str)


FORMS = {
    "objects": lambda X: X.to_numpy(),
    "rows": lambda X: as_objects(X).to_numpy().tolist(),
    "text": lambda X: as_text(X, "?"),
    "text with nan": lambda X: as_text(X, np.nan),
    "padded text": lambda X: np.char.add(" ", as_text(X, "")),
    "bytes": lambda X: as_text(X, "*").astype(bytes),
    "StringDType": lambda X: as_text(X, "?").astype(np.dtypes.StringDType()),
    "masked": lambda X: np.ma.masked_equal(as_text(X, "hidden"), "hidden"),
    "records": lambda X: as_objects(X).to_records(index=False),
    "object frame": as_objects,
    "nullable": lambda X: X.convert_dtypes(),
    "arrow": lambda X: pa.table(X).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow table": pa.table,
    "polars": pl.from_pandas,
    "polars enum": lambda X: pl.from_pandas(X).cast(
        {"plan": pl.Enum(["team", "paid", "free", "x"])}
    ),
    "polars text": lambda X: pl.from_pandas(X).cast(pl.String),
    "decimals": lambda X: X.assign(spend=[Decimal(str(x)) for x in X["spend"]]),
}


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("form", FORMS)
def test_every_container_gives_the_same_result(form):
    X, y = mixed_frame()
    y[::7] = "moves"
    expected = MetricReductSelector().fit(X, y)
    selector = MetricReductSelector().fit(FORMS[form](X), y)
    for name in ("reduct_", "score_path_", "epsilon_", "is_categorical_"):
        assert_array_equal(getattr(selector, name), getattr(expected, name))
    assert expected.is_categorical_.tolist() == [True, False, True, False, False, True]
    assert selector.transform(FORMS[form](X)).shape == (len(y), len(expected.reduct_))
    classifier = RoughRuleClassifier(pruning=0).fit(X.to_numpy(), y)
    probabilities = classifier.predict_proba(FORMS[form](X))
    assert_array_equal(probabilities, classifier.predict_proba(X.to_numpy()))


DAYS = pd.Series(pd.to_datetime(["2024-03-30", "2024-03-31", None, "2024-04-05"]))
TIMES = {
    "seconds": DAYS.astype("M8[s]").to_frame(),
    "nanoseconds": DAYS.astype("M8[ns]").to_frame(),
    "numpy days": DAYS.to_numpy("M8[D]")[:, None],
    "zoned": DAYS.dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo").to_frame(),
    "zoned objects": DAYS.dt.tz_localize("Asia/Tokyo").astype(object).to_frame(),
    "arrow": DAYS.astype("timestamp[us][pyarrow]").to_frame(),
    "arrow zoned": DAYS.dt.tz_localize("UTC")
    .astype("timestamp[us, tz=UTC][pyarrow]")
    .to_frame(),
    "arrow dates": DAYS.astype("date32[pyarrow]").to_frame(),
    "periods": DAYS.dt.to_period("D").to_frame(),
    "date objects": [[None if pd.isna(x) else x.date()] for x in DAYS],
    "polars": pl.DataFrame({"a": DAYS}),
    "polars dates": pl.DataFrame({"a": DAYS}).cast(pl.Date),
    "polars zoned": pl.DataFrame({"a": DAYS.dt.tz_localize("Asia/Tokyo")}),
    "durations": (DAYS - DAYS[0]).to_frame(),
    "polars durations": pl.DataFrame({"a": DAYS - DAYS[0]}),
    "duration objects": [
        [None if d is None else datetime.timedelta(d)] for d in (0, 1, None, 6)
    ],
}


@pytest.mark.parametrize("form", TIMES)
def test_time_is_numeric_and_measured_in_seconds(form):
    table = DecisionTable(TIMES[form], epsilon=1 / 6)
    assert list(table.epsilon.values()) == approx([86400])
    assert table.relation().sum(axis=1).tolist() == [3, 3, 4, 2]


@pytest.mark.parametrize(
    "make",
    [
        lambda x: np.array(x, np.int64)[:, None],
        lambda x: np.array([v + 2**63 for v in x], np.uint64)[:, None],
        lambda x: [[v + 10**30] for v in x],
        lambda x: [[str(v)] for v in x],
        lambda x: [[v, 0.5] for v in x],
        lambda x: pd.DataFrame({"a": pd.array([*x, None], "Int64"), "b": 0.5}),
        lambda x: pl.DataFrame({"a": [*x, None], "b": 0.5}),
    ],
)
def test_integers_past_two_to_the_53_stay_distinct(make):
    X = make([2**60, 2**60 + 1, 2**60 + 3])
    for epsilon, sizes in {0: [1, 1, 1], 1: [2, 2, 1], 2.5: [2, 3, 2]}.items():
        matrix = DecisionTable(X, epsilon=epsilon, scale=None).relation().toarray()
        assert matrix[:3, :3].sum(axis=1).tolist() == sizes
    selector = MetricReductSelector(n_features_to_select=np.shape(X)[1])
    kept = selector.fit_transform(X, np.arange(len(X)) % 2)
    assert int(kept[1, 0]) - int(kept[0, 0]) == 1


@pytest.mark.parametrize(
    "declared", [["age"], [1], [-5], np.arange(6) == 1, pd.Index(["age"])]
)
def test_categorical_features(declared):
    selector = MetricReductSelector(categorical_features=declared).fit(*mixed_frame())
    assert selector.is_categorical_.tolist() == [True, True, True, False, False, True]


def test_a_number_that_is_both_a_name_and_a_position_is_refused():
    X, y = mixed_frame()
    with pytest.raises(ValueError, match="ambiguous: 2 is the name of one column"):
        MetricReductSelector(categorical_features=[2]).fit(
            X.set_axis(range(1, 7), axis=1), y
        )
    named = MetricReductSelector(categorical_features=[20]).fit(
        X.set_axis(range(10, 70, 10), axis=1), y
    )
    assert named.is_categorical_[1]


@pytest.mark.parametrize("marker", [-999, -999.5, "-999", "n/a", np.inf])
@pytest.mark.parametrize("dtype", [object, str, np.float32])
def test_missing_values(marker, dtype):
    dtype = str if (marker, dtype) == ("n/a", np.float32) else dtype
    X = np.array([[1], [marker], [2]], object).astype(dtype)
    relation = DecisionTable(X, missing_values=marker).relation()
    assert relation.sum(axis=1).tolist() == [2, 3, 2]


def test_markers_of_single_columns():
    X = pd.DataFrame({"a": [0, 9, 5], "b": [0, 1, 5], "c": ["$0.00", "?", "$5"]})
    markers = {"a": 0, "c": [0, "none"]}
    typed = ColumnTyper(missing_values=markers).fit_transform(X)
    assert typed.isna().to_numpy().T.tolist() == [[1, 0, 0], [0, 0, 0], [1, 1, 0]]
    by_position = ColumnTyper(missing_values={1: 5}).fit_transform(X.to_numpy())
    assert np.isnan(by_position[2]).tolist() == [False, True, False]


def test_markers_of_single_columns_are_stored_and_reach_the_selector():
    X = pd.DataFrame({"a": [0, 1, 2, 3] * 30})
    model = RoughRuleClassifier(selector=GranularSelector(), missing_values={"a": [0]})
    model.fit(X, X["a"] == 0)
    assert model.selector_.missing_values == {"a": [0]}
    stored = model.from_json(model.to_json())
    assert stored.missing_values == {"a": [0]}
    assert "a is missing -> True" in stored.export_text()
    assert stored.score(X, X["a"] == 0) == 1


def test_markers_of_single_columns_of_a_sparse_matrix():
    X = np.random.default_rng(0).integers(0, 9, (500, 2)) * 1.0
    y = (X == 4).any(axis=1)
    selector = GranularSelector(missing_values={1: [4]})
    expected = selector.fit(X, y).score_path_
    assert selector.fit(csr_array(X), y).score_path_ == approx(expected, rel=1e-4)
    with pytest.raises(ValueError, match="zeros of a sparse matrix"):
        GranularSelector(missing_values={1: [0]}).fit(csr_array(X), y)


def test_a_marker_in_a_numeric_target_is_named(recwarn):
    X = np.random.default_rng(0).normal(size=(200, 2))
    selector = GranularSelector(missing_values=[-1])
    selector.fit(X, np.where(X[:, 0] > 0, 1, -1))
    assert not recwarn
    with pytest.warns(UserWarning, match=r"y holds \[-1.0\]"):
        selector.fit(X, np.where(X[:, 1] > 1, -1, X[:, 0]))


def test_a_word_in_a_numeric_target_is_named():
    X = np.random.default_rng(0).normal(size=(200, 2))
    with pytest.raises(ValueError, match="first 'ask' at position 199"):
        GranularSelector().fit(X, [*map(str, X[1:, 0]), "ask"])


def test_the_same_index_in_another_order_is_named(recwarn):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=[*"ab"])
    y, moved = X["a"] > 0, X.sort_values("b")
    model = RoughRuleClassifier().fit(moved, y.loc[moved.index])
    model.fit(X.set_axis(X.index + 1), y)
    assert not recwarn
    for call in (model.score, model.evaluate, model.fit):
        with pytest.warns(UserWarning, match="X and y have the same index"):
            call(moved, y)
    with pytest.warns(UserWarning, match="X and groups have the same index"):
        model.fit(X, y, groups=moved["b"].round(1))


def test_default_markers_can_be_values():
    X = [["?"], ["*"], [""], ["a"]]
    assert DecisionTable(X).relation().nnz == 16
    assert DecisionTable(X, missing_values=()).relation().nnz == 4


def test_spellings_of_one_category():
    same = DecisionTable([["a"], [" a "], [1], ["1"], [1.0], ["A"]]).relation()
    assert same.sum(axis=1).tolist() == [2, 2, 3, 3, 3, 1]
    codes = DecisionTable(
        [["01"], ["1"], ["1.10"], ["1.1"]], categorical_features="all"
    )
    assert codes.relation().nnz == 4


def test_other_containers_are_refused_with_the_remedy():
    X, y = np.eye(3), [0, 1, 1]
    for table, message in [
        (csr_array(X), r"X\.toarray"),
        (pl.LazyFrame(X), r"X\.collect"),
        ([[1, 2], [3], [4, 5]], "rows of equal length"),
        (X[0], "Reshape your data"),
        (
            pd.DataFrame({"tags": [[1], [2], []]}),
            "Column 'tags' holds values that cannot",
        ),
        (
            pl.DataFrame({"tags": [[1], [2], []]}),
            "Column 'tags' holds values that cannot",
        ),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            MetricReductSelector().fit(table, y)
