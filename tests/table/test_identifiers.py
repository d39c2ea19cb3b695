"""Columns that only name the rows."""

import numpy as np
import pandas as pd
import pytest

from sklearn_rough import DecisionTable, MetricReductSelector, RoughRuleClassifier


def is_ignored(values, name="c", **reading):
    X = pd.DataFrame({name: values, "other": 1})
    return name not in DecisionTable(X, **reading).columns


def names(n):
    return [f"name {i}" for i in range(n)]


@pytest.mark.parametrize("dtype", [object, "string", "category", "string[pyarrow]"])
@pytest.mark.parametrize(
    ("values", "ignored"),
    [
        (names(10), True),
        (names(9), False),
        (names(100) + names(90), True),  # oversampled
        (names(100) * 3, False),  # most rows are repeats
    ],
)
def test_text(values, ignored, dtype):
    assert is_ignored(pd.Series(values, dtype=dtype)) == ignored


@pytest.mark.parametrize(("n_repeated", "ignored"), [(9, True), (10, False)])
def test_text_that_repeats_in_rows_that_differ(n_repeated, ignored):
    X = pd.DataFrame(
        {"c": ["same"] * n_repeated + names(100 - n_repeated), "x": range(100)}
    )
    assert ("c" not in DecisionTable(X).columns) == ignored


@pytest.mark.parametrize(
    "name",
    [
        *("id", "ID", "PassengerId", "customerID", "userid", "id_client", "loan_id"),
        *("Unnamed: 0", "", "rownames", "index", "RowNumber", "customer_no", "S.No."),
    ],
)
def test_whole_numbers_under_a_name_that_says_so(name):
    numbers = np.arange(50) * 3
    for values in (
        numbers,
        numbers * 1.0,
        numbers.astype(str),
        [*numbers, *numbers[:9]],
    ):
        assert is_ignored(values, name)
    assert not is_ignored(numbers / 7, name)
    assert not is_ignored(numbers % 5, name)


@pytest.mark.parametrize(
    "name",
    ["year", "amount", "paid", "uric_acid", "num_visits", "price_index", "week_no", 0],
)
def test_other_whole_numbers(name):
    assert not is_ignored(np.arange(50), name)


def test_one_can_be_kept_as_a_category_or_as_a_number():
    X, y = pd.DataFrame({"id": range(40)}), np.arange(40) > 19
    for kept, categorical in (
        ("numeric_features", False),
        ("categorical_features", True),
    ):
        selector = MetricReductSelector(**{kept: ["id"]}).fit(X, y)
        assert selector.reduct_.tolist() == [0]
        assert selector.is_categorical_.tolist() == [categorical]
    with pytest.raises(ValueError, match="categorical_features and numeric_features"):
        DecisionTable(X, numeric_features=["id"], categorical_features=[0])


def test_they_are_named_once(recwarn):
    X = pd.DataFrame({"id": range(40), "name": names(40), "x": np.arange(40) % 2})
    model = RoughRuleClassifier(selector=MetricReductSelector()).fit(X, X.x)
    (warning,) = recwarn
    assert "['id', 'name']" in str(warning.message)
    assert warning.filename == __file__
    assert model.ignored_features_.tolist() == [0, 1]
