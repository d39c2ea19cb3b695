"""Numbers, dates and categories written as text."""

import datetime
import re
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold

from sklearn_rough import (
    ColumnTyper,
    Condition,
    DiscernibilityDiscretizer,
    RoughRuleClassifier,
    RoughScorecardClassifier,
    Rule,
)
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
        {"850 €": 850, "1.200 €": 1200, "12.500 €": 12500, "7": 7},
        {"R$1.200": 1200, "R$ 3": 3},
        {"$1.200": 1.2, "$0.125": 0.125},
        {"$1.200": 1.2, "$1.25": 1.25},
        {"$1,200": 1200, "$3": 3},
        {"1.200%": 1.2, "3%": 3},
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
        ["1:2", "3:1"],
        ["59:30", "1:02:10"],
        ["18:30", "23:59", "1:02:10"],
        ["Mar-16", "Apr-20"],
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
        (["2024-01-01 10:00Z", "2024-01-01 10:00"], "with a time zone"),
        (["$5", "€5", "$6"], "'€5' cannot be read"),
        (["1.5", "2.25", "1,5"], "'1,5' cannot be read"),
    ],
)
def test_what_has_no_one_reading_is_refused_with_remedies_that_work(values, message):
    with pytest.raises(ValueError, match=f"Column 'c' .*{message}") as caught:
        read(values)
    assert "add 'c' to categorical_features" in str(caught.value)
    assert read(values, categorical_features=["c"]).kind == "categorical"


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


def test_money_that_showed_no_marks_at_fit_has_no_thousandths():
    later = ["1.200 €", "1,200 €", "1,50 €", "1.50 €"]
    assert read_later(["850 €", "999 €"], later) == [1200, 1200, 1.5, 1.5]


def years(dates):
    return [x.astype("M8[Y]").astype(int) + 1970 for x in dates]


@pytest.mark.parametrize(
    "form",
    [
        "16-Mar-{}",
        "03/16/{}",
        "16.03.{} 08:30",
        "16Mar{}",
        "16 Mar '{}",
        "Mar 16, {}",
        "Tue 16 Mar {}",
    ],
)
@pytest.mark.parametrize(
    "span",
    [(1940, 1985), (1941, 1950), (1935, 2015), (1995, 2035), (2030, 2040)],
    ids=str,
)
def test_two_digit_years_stay_together_and_end_by_2040(form, span):
    full = list(range(span[0], span[1] + 1))
    texts = [form.format(f"{year % 100:02}") for year in full]
    assert years(cells(read(texts))) == full
    beyond = [span[0] - 5, span[1] + 5]
    later = [form.format(f"{year % 100:02}") for year in beyond]
    assert years(read_later(texts, later)) == beyond


def test_full_years_have_a_say_in_the_century():
    assert years(cells(read(["16/03/1921", "16/03/25"]))) == [1921, 1925]
    assert years(read_later(["1921-03-16"], ["16-Mar-25"])) == [1925]
    assert years(read_later([np.datetime64("1960-03-16")], ["16-Mar-55"])) == [1955]


@pytest.mark.parametrize("placeholder", ["31-Dec-9999", "01-Jan-1900"])
def test_a_placeholder_has_no_say_in_the_century(placeholder):
    texts = [f"16-Mar-{year}" for year in range(10, 24)]
    assert years(cells(read([*texts, placeholder])))[:-1] == list(range(2010, 2024))


@pytest.mark.parametrize("mark", "-/.")
def test_a_short_year_comes_first_if_nothing_else_fits(mark):
    texts = [f"{year}{mark}03{mark}16" for year in range(70, 90)]
    assert years(cells(read(texts))) == list(range(1970, 1990))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (
            [f"{23 + k % 2}/01/{k + 1:02}" for k in range(28)],
            "could start with the year",
        ),
        (["$3.459", "$2.999"], "2.999 is taken to mark thousands"),
        (["850 €", "1.200 €", "12.50 €"], "1.200 is taken to mark decimals"),
    ],
)
def test_a_reading_that_may_be_wrong_is_named(values, message):
    with pytest.warns(UserWarning, match=message):
        ColumnTyper().fit(pd.DataFrame({"c": values}))


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("marker", ["2099-12-31", pd.Timestamp("2099-12-31")], ids=repr)
def test_a_date_can_mark_a_gap(typed, marker):
    texts = ["30/01/2024", "31/12/2099"]
    values = pd.to_datetime(texts, dayfirst=True) if typed else texts
    X = pd.DataFrame({"c": values})
    read = ColumnTyper(missing_values={"c": marker}).fit_transform(X)
    assert read["c"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("n_numbers", "share", "kind"),
    [
        (5, 0.01, "number"),
        (5, 0.1, "categorical"),
        (12, 0.1, "number"),
        (12, 0.3, "categorical"),
        (40, 0.9, "number"),
    ],
)
def test_a_word_in_many_rows_is_a_value_among_few_numbers(n_numbers, share, kind):
    n_words = round(1000 * share)
    values = [str(k % n_numbers) for k in range(1000 - n_words)] + ["more"] * n_words
    assert read(values).kind == kind
    distinct, counts = np.unique(values, return_counts=True)
    assert Reading().read(frame(distinct), None, counts).columns[0].kind == kind


def test_months_with_two_digit_years():
    assert years(cells(read(["Jan-85", "Dec-11"]))) == [1985, 2011]
    assert years(read_later(["Jan-85", "Dec-11"], ["Mar-16"])) == [2016]
    with pytest.raises(ValueError, match="'Mar-16'"):
        read_later(DAYS, ["Mar-16"])


def test_an_early_century_is_named_and_stored(recwarn):
    def fit(first):
        X = pd.DataFrame({"born": [f"16-Mar-{first + k}" for k in range(20)] * 5})
        return RoughRuleClassifier().fit(X, np.arange(100) % 20 < 10)

    fit(69)
    assert not recwarn
    with pytest.warns(UserWarning, match="'born', its two-digit .* from 1950 on"):
        model = fit(50)
    assert "born <= 1959" in model.export_text()
    new = pd.DataFrame({"born": ["16-Mar-35", "16-Mar-85"]})
    assert model.from_json(model.to_json()).predict(new).tolist() == [True, False]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_the_first_days_of_months_show_their_order(form):
    months = pd.date_range("2022-01-01", periods=30, freq="MS")
    assert_array_equal(cells(read(months.strftime(form))), months)


def test_times_of_day():
    seconds = {"00:00": 0, "8:30": 30600, "08:30:15.5": 30615.5, "24:10": 87000}
    seconds |= {"12:05 AM": 300, "12:05 pm": 43500, "9 PM": 75600, "9:05a.m.": 32700}
    seconds[datetime.time(6, 1, 2)] = 21662
    column = read(seconds)
    assert column.kind == "time"
    assert [x / np.timedelta64(1, "s") for x in cells(column)] == list(seconds.values())


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_time_of_day_is_printed_written_and_stored_as_one(container):
    times = [datetime.time(k // 2, 30 * (k % 2)) for k in range(48)] * 3
    X, y = container({"start": times}), np.arange(144) % 48 < 12
    card = RoughScorecardClassifier().fit(X, y)
    card = card.from_json(card.to_json())
    assert re.search("start (<=|>) 05:45\n.*start = 11:30", card.export_text(), re.S)
    assert "start = 00:30" in str(card.explain(X)[1])
    rule = Rule([Condition.on("start", "<", "6:00 AM")], True)
    card = card.with_rules([rule], X, y)
    assert "start < 06:00" in card.export_text()
    assert card.score(X, y) == 1
    labels = DiscernibilityDiscretizer().fit(X, y).labels_
    assert labels == [["<= 05:45", "> 05:45"]]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (DAYS, ["never", "2024-02-30", "2024-02-01 29:00", "0000-00-00"]),
        ([f"{k},5 hp" for k in range(20)], ["hp", "<0,2", "not given"]),
        ([f"{k}:15" for k in range(20)], ["closed"]),
        (list(range(20)), [">90", pd.Timestamp("2024-01-01")]),
    ],
)
def test_a_few_words_are_gaps(values, words, recwarn):
    at_fit = [*values, *words]
    expected = cells(read(values)) + [None] * len(words)
    assert cells(read(at_fit)) == read_later(at_fit, at_fit) == expected
    assert read_later(at_fit, words) == [None] * len(words)
    assert not recwarn
    with pytest.warns(UserWarning, match="New words in column 'c' are gaps: 'ask'"):
        assert read_later(at_fit, ["ask"]) == [None]
    with pytest.raises(ValueError, match=r"'ask'.*missing_values"):
        read_later(values, ["ask"])


def test_one_warning_names_the_words_of_all_columns():
    X = pd.DataFrame({"a": [*range(20), "ask"], "b": [*range(20), "low"]})
    with pytest.warns(UserWarning, match="'a' has 'ask'; 'b' has 'low'") as seen:
        ColumnTyper().fit(X)
    assert len(seen) == 1


@given(st.data())
def test_no_part_of_a_table_is_refused_for_its_share_of_words(data):
    spell = data.draw(
        st.sampled_from(["{}", "${}.50", "{} kg", "13-Mar-{:02}", "{}:30"])
    )
    values = [spell.format(k) for k in range(data.draw(st.integers(1, 60)))]
    values += [f"word {k}" for k in range(data.draw(st.integers(0, 20)))]
    part = data.draw(st.lists(st.sampled_from(values), min_size=1, unique=True))
    for some in (values, part, values[::2], values[3:] or values):
        column = read(some)
        assert column.kind == "categorical" or len(column.levels) == len(some) - sum(
            x.startswith("word") for x in some
        )


@pytest.mark.parametrize("n_amounts", [8, 30, 300])
@pytest.mark.parametrize(
    "spell", ["{}{}".format, lambda _, k: f"0{k % 9 + 1}/1{k % 2}/{2000 + k}"]
)
def test_no_fold_is_refused_of_a_table_that_was_read_without_a_warning(
    n_amounts, spell
):
    amounts = [spell("$$€"[k % 3], k) for k in range(n_amounts)]
    outcomes = set()
    for n_words in np.unique(np.geomspace(1, 2 * n_amounts, 25).astype(int)):
        values = np.array(amounts * 3 + [f"word {k}" for k in range(n_words)] * 2)
        X = pd.DataFrame({"c": np.random.default_rng(0).permutation(values)})
        try:
            with warnings.catch_warnings(action="error"):
                ColumnTyper().fit(X)
        except (ValueError, UserWarning) as problem:
            assert "add 'c' to categorical_features" in str(problem)  # noqa: PT017
            outcomes.add(type(problem))
            continue
        outcomes.add(None)
        for train, _ in KFold(3).split(X):
            assert read(X["c"].iloc[train].tolist()).kind == "categorical"
    assert {None, UserWarning} <= outcomes


def test_one_error_names_every_unreadable_column():
    X = pd.DataFrame({"a": ["$5", "€5"], "b": [1, 2], "c": [1, np.inf]})
    with pytest.raises(ValueError, match=r"'a' looks numeric.*\n.*'c' contains inf"):
        ColumnTyper().fit(X)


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
