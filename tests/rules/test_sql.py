"""to_sql, run in real databases."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_rough import Condition, RoughRuleClassifier, RoughScorecardClassifier, Rule

import real
from tables import awkward_frame, mixed_frame

MODELS = {
    "covering": RoughRuleClassifier(),
    "list": RoughRuleClassifier(algorithm="list"),
    "scorecard": RoughScorecardClassifier(),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
each_dialect = pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
TABLE = 'my "table"; --'


def check(model, X, dialect):
    query, X = model.to_sql(TABLE, dialect), X.reset_index(drop=True)
    stored, quoted = X.assign(key=X.index), TABLE.replace('"', '""')
    if dialect == "duckdb":
        database = duckdb.connect()
        database.register("stored", stored)
        database.execute(f'CREATE TABLE "{quoted}" AS SELECT * FROM stored')
        found = database.sql(query).df()
    else:
        database = sqlite3.connect(":memory:")
        stored.to_sql(TABLE, database, index=False)
        found = pd.read_sql(query, database)
    database.close()
    found = found.sort_values("key")
    assert list(found.columns[: X.shape[1]]) == list(X.columns)
    assert_array_equal(found["prediction"], model.predict(X))
    probabilities = found[[f"probability_{label}" for label in model.classes_]]
    assert_allclose(probabilities, model.predict_proba(X), atol=1e-9)
    fired = [sorted(e.indices) if e.match == "full" else [] for e in model.explain(X)]
    assert [list(map(int, text.split())) for text in found["rules_fired"]] == fired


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


def test_zones_durations_and_nan_in_duckdb():
    hours = pd.to_timedelta(np.arange(90) * 7, "h")
    X = pd.DataFrame({"when": pd.Timestamp("2024-03-01", tz="Asia/Tokyo") + hours})
    X["took"] = hours[np.arange(90) * 7 % 90]
    model = RoughRuleClassifier().fit(
        X, (X.when > X.when[40]) + 2 * (X.took > hours[29])
    )
    check(model, X, "duckdb")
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
    ]:
        with pytest.raises(ValueError, match=f"cannot be written exactly.*{message}"):
            model.to_sql("t", dialect)
    assert '"sales"."t" AS t' in model.to_sql(("sales", "t"), "postgres")


@each_dialect
def test_gaps_padded_with_other_space(dialect):
    X = pd.DataFrame({"x": ["a", "b", "c", "?\t", "\xa0"] * 40})
    check(RoughRuleClassifier().fit(X, ~X["x"].isin(["b", "c"])), X, dialect)
