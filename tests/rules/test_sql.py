"""to_sql, run in real databases."""

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_rough import Condition, RoughRuleClassifier, RoughScorecardClassifier, Rule
from sklearn_rough._rules.export.sql._dialects import DIALECTS
from sklearn_rough.datasets import make_customers

import databases
import real
from tables import awkward_frame, mixed_frame

MODELS = {
    "covering": RoughRuleClassifier(),
    "list": RoughRuleClassifier(algorithm="list"),
    "scorecard": RoughScorecardClassifier(),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
each_dialect = pytest.mark.parametrize("dialect", databases.DATABASES)


def scored(model, X, dialect, types=None):
    try:
        query = model.to_sql(databases.TABLE, dialect)
    except ValueError as error:
        if dialect == "mysql" and "without its case" in str(error):
            pytest.skip("MySQL is refused where text is compared.")
        raise
    return databases.run(dialect, query, X, types)


def check(model, X, dialect, stored=None, types=None):
    """Compare the query on `stored`, which is X by default, with the model on X."""
    found = scored(model, X if stored is None else stored, dialect, types)
    assert list(found.columns[: X.shape[1]]) == list(X.columns)
    assert_array_equal(found["prediction"], model.predict(X))
    probabilities = found.filter(like="probability_")
    assert {x.kind for x in probabilities.dtypes} <= {"f", "i"}
    assert_allclose(probabilities, model.predict_proba(X), atol=1e-9)
    fired = [sorted(e.indices) if e.match == "full" else [] for e in model.explain(X)]
    assert [list(map(int, text.split())) for text in found["rules_fired"]] == fired
    return found


def raw_table(n=900):
    rng = np.random.default_rng(0)
    sizes = ["S", "M", "L", "XL"]
    X = pd.DataFrame(
        {
            'a "b"': rng.normal(size=n).astype("f4"),
            "select": rng.choice(
                ["it's", " it's ", 'x"y', "a\\b", "%", "é\n;--", "?"], n
            ),
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 9000, n), "h"),
            "size": pd.Categorical(rng.choice(sizes, n), sizes, ordered=True),
            "flag": rng.random(n) < 0.5,
            "count": np.where(rng.random(n) < 0.1, -999, rng.integers(0, 9, n)),
        }
    )
    score = X.iloc[:, 0] + 2 * X["select"].isin(["it's", " it's ", "é\n;--"]) + X.flag
    score += 2 * (X.day > "2024-07-01") + 2 * (X["size"] > "M") + 2 * (X["count"] < 3)
    y = np.array(["low", "o'k", "high"])[
        np.digitize(score + rng.normal(size=n), [3, 5])
    ]
    for name in ('a "b"', "select", "day", "size"):
        X[name] = X[name].mask(rng.random(n) < 0.1)
    return X, y


@each_model
@each_dialect
def test_a_raw_table(model, dialect):
    X, y = raw_table()
    model = model.__sklearn_clone__().set_params(missing_values=["?", -999])
    model.fit(X[:600], y[:600])
    assert len(np.flatnonzero(model.feature_importances_)) >= 4
    X.loc[::7, "select"] = "unseen"
    X.loc[0, list(X.columns.difference(["flag", "count"]))] = None
    check(model, X, dialect)
    check(model.from_json(model.to_json()), X[:20], dialect)


@each_model
@each_dialect
@pytest.mark.parametrize("name", ["awkward", "xor", "constant", "wine", "credit-g"])
def test_other_tables(model, dialect, name):
    bits = pd.DataFrame(
        np.random.default_rng(0).integers(0, 2, (80, 2)), columns=[*"ab"]
    )
    tables = {
        "awkward": awkward_frame,
        "xor": lambda: (bits, bits.a ^ bits.b),
        "constant": lambda: (bits * 0, np.arange(80) % 2 == 0),
    }
    X, y = tables.get(name, lambda: real.raw(name))()
    gaps = np.random.default_rng(0).random(X.shape) < 0.2
    check(model.fit(X, y), pd.concat([X, X.mask(gaps)]), dialect)


@each_dialect
def test_a_target_class_and_written_rules(dialect):
    X, y = mixed_frame(400)
    y[::3] = "leaves"
    model = RoughRuleClassifier(target_class="stays").fit(X, y)
    check(model, X, dialect)
    rules = [
        Rule(
            [Condition.on("calls", "not in", [0, 2]), Condition.on("spend", "<", 40.5)],
            "stays",
        ),
        Rule(
            [Condition.on("city", "is missing"), Condition.on("calls", "!=", 1)],
            "leaves",
        ),
    ]
    check(model.with_rules(rules, X, y), X, dialect)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_zones_durations_and_nan(dialect):
    hours = pd.to_timedelta(np.arange(90) * 7, "h")
    X = pd.DataFrame({"when": pd.Timestamp("2024-03-01", tz="Asia/Tokyo") + hours})
    X["took"] = hours[np.arange(90) * 7 % 90]
    model = RoughRuleClassifier().fit(
        X, (X.when > X.when[40]) + 2 * (X.took > hours[29])
    )
    check(model, X, dialect)
    with pytest.raises(ValueError, match=r"sqlite cannot hold .* 'took'"):
        model.to_sql("t", "sqlite")
    model = RoughRuleClassifier().fit(np.arange(50.0)[:, None], np.arange(50) > 40)
    query = "WITH u AS (SELECT 'nan'::DOUBLE AS x0) SELECT prediction FROM ({})"
    assert duckdb.sql(query.format(model.to_sql("u"))).fetchall() == [(False,)]


def test_what_cannot_be_exact_is_refused():
    X, y = mixed_frame()
    mixed = X.assign(plan=X.plan.astype(object).replace("free", 0))
    for model, dialect, message in [
        (RoughRuleClassifier(algorithm="rows").fit(X, y), "duckdb", "nearest few"),
        (RoughRuleClassifier().fit(mixed, y), "duckdb", "'plan' mixes text"),
        (
            RoughRuleClassifier().fit(X.assign(Prediction=0), y),
            "duckdb",
            "'Prediction'",
        ),
        (RoughRuleClassifier().fit(X, y.astype(bytes)), "duckdb", "no literal"),
        (RoughRuleClassifier().fit(X, y), "mysql", "without its case"),
        (RoughRuleClassifier().fit(X, y), "mysql, version=8.0", "without its case"),
        (RoughRuleClassifier().fit(X, y), "tsql", "without its case"),
        (ladder(["1,5", "2,5", "1.200"])[0], "snowflake", "misread the text"),
        (ladder(["31/01/2024", "01/02/2024"])[0], "oracle", "misread the text"),
        (ladder(["16-Mar-99", "16-Mar-01"])[0], "tsql", "misread the text"),
    ]:
        with pytest.raises(ValueError, match=f"cannot be written exactly.*{message}"):
            model.to_sql("t", dialect)
    assert '"sales"."t" AS t' in model.to_sql(("sales", "t"), "postgres")


@each_dialect
def test_gaps_padded_with_other_space(dialect):
    X = pd.DataFrame({"x": ["a", "b", "c", "?\t", "\xa0"] * 40})
    check(RoughRuleClassifier().fit(X, ~X["x"].isin(["b", "c"])), X, dialect)


def frame(values):
    return pd.DataFrame({"c": values})


def ladder(values, **params):
    """Return a card with rules at every value, so that any misreading shows."""
    X = pd.concat([frame(values)] * 4, ignore_index=True)
    y = np.arange(len(X)) % len(values) % 2
    card = RoughScorecardClassifier(**params).fit(X, y)
    column = card._encoder.encode(card._open(X), 0)
    operators = ["=="] if card.is_categorical_[0] else ["<=", ">=", "=="]
    rules = [
        Rule([Condition.on("c", operator, value)], 1)
        for value in column.levels
        for operator in operators
    ]
    return card.with_rules(rules, X, y), X[: len(values)]


DAYS = pd.Series(
    pd.to_datetime(["1955-03-16", "1969-12-31", "2001-02-03", "2024-11-09"])
)
FINE = DAYS[[0, 0, 0, 3, 3]] + pd.to_timedelta([0, 1, 999_999, 0, 400], "us")
SPELLED = {
    "plain": ["1", " 2.5 ", "-3e2", ".5", "NA", "?", None],
    "dollars": ["$1,200.50", "$3", "-$4", "$-5", "($6.10)", "$ 7", "0", "n/a"],
    "whole euros": ["850 €", "999 €", "12 €"],
    "months": ["1 month", *(f"{k} months" for k in range(2, 14))],
    "euros": ["850 €", "1.200 €", "1\xa0234,72\xa0€", "\u22123,5 €", "1.234.567 €"],
    "decimal comma": ["1,5", "1.234", "0,125", "2,1E+04"],
    "rupees": ["₹1,23,456", "₹12", "₹1,000.5"],
    "percent": ["8.9%", "100 %", "-.5%"],
    "a unit and words": [*(f"{k}.5 hp" for k in range(12)), " hp", "<0.2", "it's"],
    "long": [str(2**60 + k) for k in range(3)],
    "day first": [*DAYS.dt.strftime("%d/%m/%Y"), "1/2/2003", "01.2.2003", "NULL"],
    "month first": DAYS.dt.strftime("%m-%d-%y"),
    "named months": [*DAYS.dt.strftime("%d-%b-%y"), "1-MAY-1999", "02 Jan 1950 9:05"],
    "whole months": ["Jan-2018", "FEB 2018", "2018-03", "04/2018", "5/2018", "Jun-55"],
    "year first": DAYS.dt.strftime("%Y/%m/%d"),
    "with a clock": FINE.dt.strftime("%d.%m.%Y %H:%M:%S.%f"),
    "ISO": ["2024-03-01", "2024-03-01T10:00:00", "2024-03-01 10:00:00.5"],
    "zones": ["2024-03-01 10:00:00+02:00", "2024-03-01 09:00:00.25+00:00"],
    "clock": ["00:00", "8:30", "08:30:15.5", "23:59", "24:00", "?"],
    "half days": ["12:05 AM", "9:05 am", "12:00 PM", "11:59:30 PM"],
}


@each_dialect
@pytest.mark.parametrize("name", SPELLED)
def test_text_is_read_as_it_was_spelled_at_fit(dialect, name):
    model, X = ladder(list(SPELLED[name]))
    assert not model.is_categorical_[0]
    check(model, X, dialect)
    check(model.from_json(model.to_json()), X, dialect)


@each_dialect
@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("dollars", [1200.5, 3, -4.5, 1e20, 1e-9, np.nan]),
        ("decimal comma", [1.5, 1.234, 1234, 0.125]),
        ("euros", [850, 1200, 1]),
        ("long", 2**60 + np.arange(4)),
        ("month first", DAYS),
        ("with a clock", FINE),
        ("zones", pd.to_datetime(SPELLED["zones"], utc=True, format="ISO8601")),
    ],
    ids=str,
)
def test_the_same_query_reads_a_typed_table(dialect, name, typed):
    check(ladder(list(SPELLED[name]))[0], frame(typed), dialect)


@each_dialect
@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[
            ("dollars", x)
            for x in ("€5", "$1,5", "$1.234,5", "0,125", "five", "$", "5x")
        ],
        *[("decimal comma", x) for x in ("1.5", "1,234.5", "1,2,3")],
        ("plain", "5%"),
        ("day first", "01/31/2024"),
        ("day first", "soon"),
        ("ISO", "03/04/2024 10:00Z"),
        ("ISO", "2024-03-01 10:00:00+02:00"),
        ("ISO", "45000"),
        ("clock", "noon"),
        ("clock", "830"),
    ],
)
def test_what_predict_refuses_stops_the_query(dialect, name, text):
    model, X = ladder(list(SPELLED[name]))
    scored(model, X, dialect)
    with pytest.raises(ValueError, match="at fit"):
        model.predict(frame([text]))
    with pytest.raises(Exception, match=r"cannot be read|31-01|[Cc]annot parse"):
        scored(model, frame([text]), dialect)


@each_dialect
def test_money_that_showed_no_marks_at_fit(dialect):
    model, _ = ladder(SPELLED["whole euros"])
    check(model, frame(["1,200 €", "12.50 €", "900 €"]), dialect)
    with pytest.raises(Exception, match=r"cannot be read|Cannot parse"):
        scored(model, frame(["1.200 €"]), dialect)


@each_dialect
def test_markers_hold_in_any_spelling(dialect):
    model, X = ladder(["$0.00", "$5", "$7", "0", "?"], missing_values={"c": [0]})
    assert_array_equal(*model.predict_proba(X)[[0, 4]])
    check(model, X, dialect)
    check(model, frame([0.0, 5, 7]), dialect)


@each_dialect
@pytest.mark.parametrize("values", [["2024-01-31", "2099-12-31"], ["8:30", "23:59"]])
def test_a_time_can_mark_a_gap(dialect, values):
    model, X = ladder([*values, values[0][:-1] + "0"], missing_values=values[1:])
    other_spelling = values[1] + (" 00:00:00" if "-" in values[1] else ":00")
    X = frame([*X["c"], other_spelling, None])
    assert_array_equal(*model.predict_proba(X)[-2:])
    check(model, X, dialect)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_categories_that_the_database_made_times(dialect):
    model, X = ladder(["2024-01-31", "2024-02-01"], categorical_features="all")
    for kind in ("TEXT", "DATE", "TIMESTAMP"):
        check(model, X, dialect, types={"c": kind})
    model, X = ladder(["06:00", "14:00"], categorical_features="all")
    check(model, X, dialect)
    with pytest.raises(Exception, match="cannot be read"):
        scored(model, X, dialect, types={"c": "TIME"})


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "spark"])
def test_new_padding_and_markers_of_categories(dialect):
    model, _ = ladder(["a", "b", "9"], missing_values=[9])
    check(model, frame([" a", "b\r", "b\t", "a\xa0", "9.0", "tan"]), dialect)


@each_dialect
def test_the_customers_as_they_are(dialect):
    X, y = make_customers(500)
    model = RoughScorecardClassifier().fit(
        X.drop(columns=["contract", "yearly_fee"]), y
    )
    assert "monthly_fee" in model.export_text()
    check(model, X[model.feature_names_in_], dialect)


@each_dialect
@pytest.mark.parametrize("width", ["f4", "f8"])
def test_float32_on_a_threshold(dialect, width):
    values = np.float32([0.1, 0.7, 1.7, 1234.567, 16777216])
    model, _ = ladder(values)
    near = np.hstack([np.nextafter(values, 0), values, np.nextafter(values, np.inf)])
    check(model, frame(near.astype(width)), dialect)
    check(model, frame([0.1, 0.7, 1.7, 1.70000001, 16777217, 16777219]), dialect)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "clickhouse", "spark"])
def test_a_table_may_be_narrower_than_the_one_at_fit(dialect):
    values = [0.1, 0.7, 1.7]
    check(ladder(values)[0], frame(np.float32(values)), dialect)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "mysql"])
def test_a_column_of_the_type_time(dialect):
    model, X = ladder(["00:00:00", "08:30:00", "08:30:15.5", "23:59:00"])
    check(model, X, dialect, types={"c": "TIME" if dialect == "duckdb" else "TIME(6)"})


def test_text_of_a_fixed_width():
    model, X = ladder(["ab  ", "abc ", "abcd", "?   "])
    check(model, X, "postgres", types={"c": "CHAR(4)"})


@each_dialect
@pytest.mark.parametrize(
    ("texts", "typed"),
    [
        (["t", "f"], [True, False]),
        (["No", "Yes"], [False, True]),
        (["TRUE", "FALSE"], [True, False]),
        (["01", "02", "10"], [1, 2, 10]),
        (["1.50", "2"], [1.5, 2.0]),
    ],
    ids=str,
)
def test_categories_that_the_database_gave_a_type(dialect, texts, typed):
    model, X = ladder(texts, categorical_features="all")
    check(model, X, dialect, stored=frame(typed))
    check(model, frame([*texts, "other", "7"]), dialect)


@each_dialect
def test_booleans_that_the_database_kept_as_text(dialect):
    model, X = ladder([True, False])
    check(model, X, dialect)
    check(model, X, dialect, stored=frame(["True", "False"]))


@each_dialect
@pytest.mark.parametrize("labels", [["é" * 70 + "a", "é" * 70 + "b"], ["a", "A"]])
def test_labels_that_cannot_be_names_are_numbered(dialect, labels):
    X = frame(np.arange(100))
    model = RoughScorecardClassifier().fit(X, np.repeat(labels, 50))
    assert "probability_1" in check(model, X, dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_listed_dialect_is_written(dialect):
    X, y = make_customers(500)
    X = X.drop(columns="contract").assign(flag=y == "stays", region=0)
    X.loc[::3, "flag"] = False
    model = RoughScorecardClassifier().fit(X, y.replace("stays", ">50K."))
    query = sqlglot.parse_one(model.to_sql("customers", dialect), read=dialect)
    names = {x.name for x in query.find_all(sqlglot.exp.Identifier)}
    assert ({"CUSTOMERS", "JOINED"} <= names) == (dialect in ("oracle", "snowflake"))
    assert ("probability_>50K." in names) == (dialect != "bigquery")
    assert all(x.parent.table == "t" for x in query.find_all(sqlglot.exp.Star))
    cast = {x.this.name for x in query.find_all(sqlglot.exp.Cast)}
    assert "flag" in names or "FLAG" in names
    assert dialect != "redshift" or "flag" not in cast


@pytest.mark.parametrize("dialect", ["prql", "hive", "", None, "Postgres"])
def test_other_dialects_are_refused(dialect):
    with pytest.raises(ValueError, match=r"dialect must be one of .*'postgres'"):
        ladder([1, 2])[0].to_sql("t", dialect)


@each_dialect
@pytest.mark.parametrize("max_error", [0, 0.05])
def test_rules_with_bounds(dialect, max_error):
    X, y = raw_table(300)
    y = pd.Categorical(y, ["low", "o'k", "high"], ordered=True)
    model = RoughRuleClassifier(algorithm="domlem", max_error=max_error, min_support=2)
    model.set_params(directions={"count": -1}, missing_values=[-999, "?"])
    check(model.fit(X[:150], y[:150]), X, dialect)
    check(model.with_rules([], X, y), X, dialect)


@each_dialect
def test_a_monotone_card(dialect):
    X, y = raw_table()
    constraints = {'a "b"': 1, "day": 1, "size": 1, "flag": 1, "count": -1}
    card = RoughScorecardClassifier(monotonic_cst=constraints).fit(X, y != "low")
    assert "flag = " in card.export_text()
    check(card, X, dialect)
