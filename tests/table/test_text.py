"""Numbers, dates and categories written as text."""

import ast
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from sklearn_rough import RoughRuleClassifier
from sklearn_rough._table import Reading, Source


def frame(values):
    return Source(pd.DataFrame({"c": pd.Series(list(values), dtype=object)}))


def cells(column):
    return [column.levels[code - 1] if code else None for code in column.codes]


def read(values, **reading):
    return Reading(**reading).read(frame(values)).columns[0]


def read_later(at_fit, values):
    return cells(Reading().read(frame(at_fit)).encoder.encode(frame(values), 0))


@pytest.mark.parametrize(
    "spelled",
    [
        {"$1,200.50": 1200.5, "$3": 3, "-$4": -4, "$-5": -5, "($6.10)": -6.1, "0": 0},
        {"8.9%": 8.9, "100 %": 100, "-.5%": -0.5},
        {"1.234,5": 1234.5, "1.234": 1234, "0,125": 0.125, "2,1E+04": 21000},
        {"1.234": 1.234, "2.500": 2.5},  # as float reads them
        {"1,234": 1234, "12": 12},
        {"1,234": 1.234, "1,5": 1.5},
        {"1,234": 1.234, "0,234": 0.234},
        {"1.234.567": 1234567, "1.000": 1000},
        {"1\xa0234,72\xa0€": 1234.72, "\u22123,5 €": -3.5},
        {"CHF 1\u2019234.50": 1234.5, "CHF 7": 7},
        {"₹1,23,456": 123456, "\uff11\uff12": 12},
        {f"{i}.5 kg": i + 0.5 for i in range(11)},
        {"1": 1, "NA": None, "n/a": None, "NULL": None, "#DIV/0!": None, " - ": None},
        {"$1": 1, 2.5: 2.5, None: None, "?": None},
    ],
    ids=str,
)
def test_numbers(spelled):
    column = read(spelled)
    assert (column.kind, cells(column)) == ("number", list(spelled.values()))
    for text, number in spelled.items():  # alone, each is read as the column was
        assert read_later(spelled, [text]) == [number]


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=20), st.data())
def test_any_amount_in_any_style(cents, data):
    thousands, decimal = data.draw(st.sampled_from([",.", ".,", " ,", "'."]))
    style = data.draw(st.sampled_from(["{}", "${}", "{} €", "{}%"]))
    marks = str.maketrans(",.", thousands + decimal)
    texts = [style.format(f"{x / 100:,.2f}".translate(marks)) for x in cents]
    assert cells(read(texts)) == [x / 100 for x in cents]


@pytest.mark.parametrize(
    "values",
    [
        ["3-5", "6-8", "10-12"],
        ["1.2.3", "1.2.10", "2.11.12"],
        ["2011-12", "2012-13"],
        ["12:30", "14:00"],
        ["May", "June"],
        ["NA", "EU", "AS"],
        ["NA", "n/a"],
        ["0", "1", "2", "3+"],
        ["1", "1,2", "1,2,3"],
        ["36 months", "60 months"],
        ["10\u00b2", "102"],
        ["1" * 20, "2" * 20, "3"],
        [f"{i}{unit}" for i in range(30) for unit in "AB"],
    ],
    ids=str,
)
def test_codes_stay_categories(values):
    column = read(values)
    assert (column.kind, cells(column)) == ("categorical", values)


FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m-%d-%Y"),
    *("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d %b %Y", "%d-%b-%y", "%d%b%Y"),
    *("%B %d, %Y", "%a, %d %B %Y", "%Y-%m", "%b %Y", "%m/%Y"),
    *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f", "%d/%m/%Y %H:%M"),
    *("%m/%d/%Y %I:%M %p", "%b %d, %Y, %I:%M:%S %p"),
    *("%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z"),
]


@pytest.mark.parametrize("form", FORMATS)
def test_dates_are_what_pandas_reads_given_the_format(form):
    seconds = np.random.default_rng(0).integers(0, 1.7e9, 250)
    texts = pd.to_datetime(seconds, unit="s", utc=True).tz_convert("Europe/Oslo")
    texts = list(texts.strftime(form))
    expected = pd.to_datetime(texts, format=form, utc=True).tz_localize(None).to_numpy()
    column = read([*texts, "NULL"])
    assert (column.kind, column.utc) == ("date", "%z" in form)
    assert_array_equal(cells(column)[:-1], expected)


def test_the_order_of_day_and_month_holds_after_fit():
    march_4, april_3 = np.datetime64("2024-03-04"), np.datetime64("2024-04-03")
    later = ["3/4/2024", "2024-03-04", "4 Mar 2024", pd.Timestamp("2024-03-04")]
    assert read_later(["1/31/2024"], later) == [march_4] * 4
    assert read_later(["31/1/2024"], later) == [april_3, *[march_4] * 3]


DAYS = [f"2024-01-{day:02}" for day in range(1, 29)]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2024", "03/04/2024"], "day and month cannot be told apart"),
        (["24-01-15", "23-02-16"], "day and year cannot be told apart"),
        (["13/01/2024", "01/13/2024"], "cannot be read in the same way"),
        (["13/01/67", "13/01/70"], "century"),
        (["2024-01-01 10:00Z", "2024-01-01 10:00"], "with a time zone"),
        ([*DAYS, "never"], "dates, but holds 'never'"),
        ([*DAYS, "2024-02-30"], "'2024-02-30'"),
        ([*DAYS, "2024-02-01 29:00"], "but holds '2024-02-01 29:00'"),
        (["$5", "€5", "$6"], "'€5' cannot be read"),
        (["1.5", "2.25", "1,5"], "'1,5' cannot be read"),
        ([*map(str, range(20)), "withheld", "?", "ask"], "holds 'ask', 'withheld'"),
    ],
)
def test_what_has_no_one_reading_is_refused_with_remedies_that_work(values, message):
    with pytest.raises(ValueError, match=f"Column 'c' .*{message}") as caught:
        read(values)
    assert "add 'c' to categorical_features" in str(caught.value)
    assert read(values, categorical_features=["c"]).kind == "categorical"
    if markers := re.search(r"missing_values=(\[.*\])", str(caught.value)):
        assert read(values, missing_values=ast.literal_eval(markers[1])).has_gaps


def test_a_marker_of_ones_own_does_not_fail_on_the_usual_ones():
    assert (
        read([*map(str, range(20)), "ask", "?"], missing_values="ask").kind == "number"
    )


@pytest.mark.parametrize(
    ("at_fit", "value"),
    [
        ([1, 2, 3], "many"),
        ([1, 2, 3], "1,5"),
        ([0.1, 0.2], "8%"),
        (["$1", "$2"], "€1"),
        (["1,5", "2"], "1.5"),
        ([1, 2], pd.Timestamp("2024-01-01")),
        (DAYS, "soon"),
        (DAYS, 45000),
        (DAYS, "01/02/2024"),
        (["31/01/2024"], "01/31/2024"),
    ],
)
def test_a_new_value_that_does_not_fit_is_an_error(at_fit, value):
    with pytest.raises(ValueError, match=r"Column 'c' held .* at fit, but"):
        read_later(at_fit, [value])


def test_spellings_of_one_character_are_one_category():
    column = read(["Liège", "Lie\u0300ge", "\uff2ciège ", "a\xa0b", "a b"])
    assert cells(column) == ["Liège"] * 3 + ["a b"] * 2


@pytest.mark.parametrize("stored", [False, True])
def test_case_is_kept_apart_at_fit_and_forgiven_afterwards(stored):
    X = pd.DataFrame({"gene": ["AA", "Aa", "Bé", "cc"] * 10})
    with pytest.warns(UserWarning, match=r"only in case.*'gene'.*'AA', 'Aa'") as seen:
        model = RoughRuleClassifier().fit(X, np.arange(40) % 4)
    assert len(seen) == 1
    model = model.from_json(model.to_json()) if stored else model
    new = pd.DataFrame({"gene": ["AA", "Aa", "bE\u0301", "CC", "aa", "other"]})
    assert model.predict(new)[:4].tolist() == [0, 1, 2, 3]
    assert_array_equal(*model.predict_proba(new)[4:])  # aa could be either, so is new


def test_rules_print_text_dates_as_dates():
    days = pd.date_range("2024-01-01", periods=60, freq="2D")
    X = pd.DataFrame({"day": days.strftime("%d/%m/%Y")})
    model = RoughRuleClassifier().fit(X, days > "2024-03-01")
    assert "day > 2024-03-02 -> True" in model.export_text()
    stored = RoughRuleClassifier.from_json(model.to_json())
    assert stored.predict(pd.DataFrame({"day": ["01/04/2024"]})).tolist() == [True]


def test_a_row_of_weight_zero_has_no_say():
    table = Reading().read(frame(["oops", "1", "2"]), None, [0, 1, 1])
    assert cells(table.columns[0]) == [1, 2]
