"""Put a frame into a real database, and run a query on it.

DuckDB and SQLite always run. docs/contributing.md says how to add the others.
"""

import json
import os
import sqlite3
from contextlib import closing
from functools import cache

import duckdb
import pandas as pd
import pytest
from sqlglot import exp

TABLE = 'my "table"; --'
TYPES = {"f": "DOUBLE", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP(6)"}
OWN_TYPES = {
    "mysql": {
        "TIMESTAMP(6)": "DATETIME(6)",
        "TIMESTAMPTZ": "TIMESTAMP(6)",
        "REAL": "FLOAT",
    },
    "spark": {
        "TIMESTAMP(6)": "TIMESTAMP_NTZ",
        "TIMESTAMPTZ": "TIMESTAMP",
        "TEXT": "STRING",
    },
    "clickhouse": {
        "TIMESTAMP(6)": "DateTime64(6, 'UTC')",
        "TIMESTAMPTZ": "DateTime64(6, 'Asia/Tokyo')",
    },
}


def run(dialect, query, X, types=None):
    """Return the result of a query on X, in X's order. `types` are SQL's, by name."""
    X = X.reset_index(drop=True)
    X = X.assign(key=X.index)
    types = {name: sql_type(X[name]) for name in X} | (types or {})
    found = DATABASES[dialect](query, X, types)
    return found.sort_values("key", ignore_index=True)


def sql_type(column):
    if column.dtype == "float32":
        return "REAL"
    if getattr(column.dtype, "tz", None):
        return "TIMESTAMPTZ"
    return (
        "INTERVAL" if column.dtype.kind == "m" else TYPES.get(column.dtype.kind, "TEXT")
    )


def quoted(name, dialect):
    return exp.to_identifier(name, quoted=True).sql(dialect)


def rows_of(X, dialect):
    """Return the rows as literals, which the database converts to its types."""

    def cell(value):
        if pd.isna(value):
            return "NULL"
        if isinstance(value, bool):
            return str(value)
        return exp.Literal.string(str(value)).sql(dialect)

    rows = X.astype(object).to_numpy()
    return ", ".join(f"({', '.join(map(cell, row))})" for row in rows)


def statements(X, types, dialect, column="{}", options=""):
    own = OWN_TYPES.get(dialect, {})
    table = quoted(TABLE, dialect)
    columns = ", ".join(
        f"{quoted(name, dialect)} {column.format(own.get(kind, kind))}"
        for name, kind in types.items()
    )
    yield f"DROP TABLE IF EXISTS {table}"
    yield f"CREATE TEMPORARY TABLE {table} ({columns}) {options}"
    yield f"INSERT INTO {table} VALUES {rows_of(X, dialect)}"


def through_cursor(connection, steps, query):
    with closing(connection):
        cursor = connection.cursor()
        for statement in [*steps, query]:
            cursor.execute(statement)
        names = [column[0] for column in cursor.description]
        return pd.DataFrame(list(cursor.fetchall()), columns=names)


def setting(name):
    return os.environ.get(name) or pytest.skip(f"{name} is not set.")


def in_duckdb(query, X, types):
    with closing(duckdb.connect()) as database:
        database.register("stored", X)
        database.execute(f"CREATE TABLE {quoted(TABLE, 'duckdb')} AS FROM stored")
        for name, kind in types.items():
            if kind != sql_type(X[name]):
                names = quoted(TABLE, "duckdb"), quoted(name, "duckdb")
                database.execute("ALTER TABLE {} ALTER {} TYPE ".format(*names) + kind)
        return database.sql(query).df()


def in_sqlite(query, X, types):
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql(TABLE, database, index=False)
        return pd.read_sql(query, database)


def in_postgres(query, X, types):
    conninfo = setting("SKLEARN_ROUGH_POSTGRES")
    import psycopg

    steps = statements(
        X, types | {n: "FLOAT8" for n, t in types.items() if t == "DOUBLE"}, "postgres"
    )
    return through_cursor(psycopg.connect(conninfo), steps, query)


def in_mysql(query, X, types):
    socket = setting("SKLEARN_ROUGH_MYSQL")
    import pymysql

    steps = ["CREATE DATABASE IF NOT EXISTS test", "USE test"]
    steps += statements(X, types, "mysql")
    return through_cursor(
        pymysql.connect(unix_socket=socket, user="root"), steps, query
    )


def in_clickhouse(query, X, types):
    sessions = pytest.importorskip("chdb.session")
    with closing(sessions.Session()) as session:
        session.query("SET date_time_input_format = 'best_effort'")
        for step in statements(X, types, "clickhouse", "Nullable({})"):
            session.query(step)
        found = json.loads(session.query(query, "JSON").bytes())
    return pd.DataFrame(found["data"]).astype({"key": int})


@cache
def spark():
    builder = pytest.importorskip("pyspark.sql").SparkSession.builder.master("local[1]")
    builder.config("spark.ui.enabled", False).config("spark.driver.host", "localhost")
    return builder.config("spark.sql.ansi.enabled", False).getOrCreate()


def in_spark(query, X, types):
    columns = ", ".join(
        f"CAST(col{k} AS {OWN_TYPES['spark'].get(kind, kind)}) {quoted(name, 'spark')}"
        for k, (name, kind) in enumerate(types.items(), 1)
    )
    table = spark().sql(f"SELECT {columns} FROM VALUES {rows_of(X, 'spark')}")
    table.localCheckpoint().createOrReplaceTempView(quoted(TABLE, "spark"))
    found = spark().sql(query)
    return pd.DataFrame(found.collect(), columns=found.columns)


DATABASES = {
    "duckdb": in_duckdb,
    "sqlite": in_sqlite,
    "postgres": in_postgres,
    "mysql": in_mysql,
    "clickhouse": in_clickhouse,
    "spark": in_spark,
}
