"""ColumnTyper hands on the encoder's reading."""

import pandas as pd
import polars as pl
import pytest

from sklearn_rough import ColumnTyper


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
