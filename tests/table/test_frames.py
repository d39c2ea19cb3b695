"""Unusual dtypes are read, and are handed on unchanged."""

import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from sklearn.pipeline import make_pipeline

from sklearn_rough import MetricReductSelector, RoughRuleClassifier

STEPS = np.arange(200)
AUTUMN = pd.date_range("2020-10-25", periods=200, freq="2min", tz="UTC")
RISING = {
    "autumn": lambda: pl.DataFrame({"t": pd.Series(AUTUMN.tz_convert("Europe/Oslo"))}),
    "nanosecond durations": lambda: pl.DataFrame({"t": STEPS.astype("m8[ns]")}),
    "nanosecond dates": lambda: pa.table({"t": STEPS.astype("M8[ns]")}),
    "Int128": lambda: pl.DataFrame({"t": pl.Series(STEPS.tolist(), dtype=pl.Int128)}),
    "large with a null": lambda: pl.DataFrame(
        {"t": [*(STEPS[:-1] + 2**60).tolist(), None]}
    ),
    "Object": lambda: pl.DataFrame({"t": pl.Series(STEPS.tolist(), dtype=pl.Object)}),
    "periods": lambda: pd.DataFrame(
        {"t": pd.period_range("2000", periods=200, freq="M")}
    ),
    "run-end": lambda: pa.table({"t": pc.run_end_encode(pa.array(STEPS))}),
    "string view": lambda: pa.table(
        {"t": pa.array([*map(str, STEPS[:-1]), None], pa.string_view())}
    ),
    "record batch": lambda: pa.table({"t": STEPS}).to_batches()[0],
    "DuckDB": lambda: duckdb.sql("SELECT range AS t FROM range(200)"),
    "float16": lambda: pd.DataFrame({"t": (STEPS / 10).astype(np.float16)}),
    "longdouble": lambda: (STEPS / 10).astype(np.longdouble)[:, None],
    "NaN label": lambda: pd.DataFrame({np.nan: STEPS, "b": 0}),
}


@pytest.mark.parametrize("container", [None, "pandas"])
@pytest.mark.parametrize("form", RISING)
def test_a_threshold_is_found_alone_and_after_a_selector(form, container):
    X, y = RISING[form](), STEPS >= 45
    pipeline = make_pipeline(MetricReductSelector(), RoughRuleClassifier(pruning=0))
    for model in (
        pipeline.set_output(transform=container),
        RoughRuleClassifier(pruning=0),
    ):
        assert model.fit(X, y).score(X, y) == 1
    assert not model.is_categorical_[0]
    assert model.from_json(model.to_json()).score(X, y) == 1
    if form not in ("longdouble", "NaN label"):
        assert model.feature_names_in_.tolist() == ["t"]


def test_polars_becomes_pandas_without_pyarrow(monkeypatch):
    expected = pd.DataFrame(
        {
            "when": AUTUMN[:4].tz_convert("Europe/Oslo").as_unit("us"),
            "size": pd.Categorical(list("SLSL"), list("SL"), ordered=True),
            "count": pd.array([2**60 + 1, None, 3, 4], "Int64"),
            "flag": pd.array([True, None, False, True], "boolean"),
            "share": np.float32([0.1, 0.2, np.nan, 0.4]),
        }
    )
    X = (
        pl.from_pandas(expected)
        .cast({"size": pl.String})
        .cast({"size": pl.Enum([*"SL"])})
    )
    monkeypatch.setattr(pl.DataFrame, "to_pandas", None)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    selector = MetricReductSelector(n_features_to_select=5).set_output(
        transform="pandas"
    )
    pd.testing.assert_frame_equal(selector.fit_transform(X, [0, 1, 0, 1]), expected)


def test_float32_is_one_value_in_every_dtype():
    X, y = pd.DataFrame({"a": (STEPS % 4 / 10).astype("f4")}), STEPS % 4 == 1
    model = RoughRuleClassifier().fit(X.astype("category"), y)
    assert "a = 0.1 -> True" in model.export_text()
    for dtype in ("f4", "f8", object):
        assert model.score(X.astype(dtype), y) == 1


def test_what_cannot_be_handed_on_is_refused_by_name():
    zoned = pl.DataFrame({"t": pl.Series(STEPS).cast(pl.Datetime("ns", "UTC"))})
    with pytest.raises(ValueError, match="'t' has nanoseconds and a time zone"):
        MetricReductSelector().fit_transform(zoned, STEPS > 9)
    mixed = pd.DataFrame({"t": [1, "a"] * 100})
    with pytest.raises(TypeError, match="'t' cannot be converted to Polars"):
        MetricReductSelector().set_output(transform="polars").fit_transform(
            mixed, STEPS % 2
        )
