"""ColumnTyper hands on the encoder's reading."""

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest

from sklearn_rough import ColumnTyper
from sklearn_rough._table import Reading, Source


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_new_rows_are_read_as_those_at_fit(frame):
    X = {"fee": ["$1,200", "$3"], "city": ["Oslo", "Lima"], "day": ["1970-01-02"] * 2}
    new = {"fee": ["?", "$5"], "city": [" oslo", "Pune"], "day": ["1970-01-03", None]}
    out = ColumnTyper().fit(frame(X)).transform(frame(new))
    assert isinstance(out, frame)
    out = out.to_pandas() if frame is pl.DataFrame else out
    assert out["city"].cat.categories.tolist() == ["Lima", "Oslo"]
    assert out.astype(object).fillna("gap").to_dict("list") == {
        "fee": ["gap", 5],
        "city": ["Oslo", "gap"],
        "day": [2 * 86400, "gap"],
    }


def test_an_array_with_gaps_becomes_polars():
    out = ColumnTyper().set_output(transform="polars").fit_transform([["a"], [None]])
    assert out.rows() == [("a",), (None,)]


def test_only_ordered_categories_stay_ordered():
    sizes = pd.Categorical(["small", "large"] * 2, ["small", "large"], ordered=True)
    X = pd.DataFrame({"colour": ["red", "blue", None, "red"], "size": sizes})
    typed = ColumnTyper().fit_transform(X)
    orders = [x.order for x in Reading().read(Source(typed)).columns]
    assert orders == [(), ("small", "large")]


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_rows_are_typed_under_set_output(container):
    typer = ColumnTyper().set_output(transform=container)
    rows = [["?", "a"], [1.5, pd.NA], [5, "a"]]
    typed = nw.from_native(typer.fit_transform(rows))
    assert typed["x0"].dtype == nw.Float64
    assert typed["x1"].dtype in (nw.Categorical, nw.Enum)
    assert typed.null_count().row(0) == (1, 1)
    seconds = np.array([[1], [2]], "M8[s]")
    assert list(typer.fit_transform(seconds)["x0"]) == [1, 2]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_no_column_may_be_left(frame):
    assert ColumnTyper().fit_transform(frame({"id": range(20)})).shape == (20, 0)


def test_a_column_that_was_empty_stays_so():
    X = pd.DataFrame({"a": [None] * 5 + ["x", "y"]})
    assert ColumnTyper().fit(X[:5]).transform(X[5:])["a"].isna().all()


def test_months_are_seconds_too():
    months = np.array([["1970-01"], ["1970-02"]], "M8[M]")
    assert ColumnTyper().fit_transform(months).ravel().tolist() == [0, 31 * 86400]


@pytest.mark.parametrize("last", [2012, 2016])
def test_seasons_are_no_months(last):
    seasons = [f"{year}-{(year + 1) % 100:02}" for year in range(2000, last)]
    assert ColumnTyper().fit(pd.DataFrame({"s": seasons * 3})).categories_ == [seasons]


def test_the_singular_of_a_unit_is_that_unit():
    X = pd.DataFrame({"term": ["1 month", *(f"{k} months" for k in range(2, 13))]})
    for seen in (X[1:], X[:-1]):
        assert ColumnTyper().fit(seen).transform(X)["term"].tolist() == [*range(1, 13)]


def test_the_message_names_a_time_that_cannot_be_read():
    X = pd.DataFrame({"at": [f"2024-03-{k:02} 10:00:00 EST" for k in range(1, 20)]})
    with pytest.raises(ValueError, match=r"the time in '2024-03-01 10:00:00 EST'"):
        ColumnTyper().fit(X)


def test_one_error_names_columns_of_lists_too():
    X = pd.DataFrame({"a": [[1], [2]], "b": [np.inf, 1]})
    with pytest.raises(TypeError, match=r"(?s)'a' holds values.*'b' contains infinity"):
        ColumnTyper().fit(X)


def test_two_months_among_dates_are_no_seasons():
    days = ["2010-11", "2011-12", *(f"2012-03-{k:02}" for k in range(1, 28))]
    assert ColumnTyper().fit_transform(pd.DataFrame({"d": days}))["d"].notna().all()
