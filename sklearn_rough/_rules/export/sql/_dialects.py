"""The databases that a query can be written for, and how they differ.

sqlglot does the quoting and the syntax. What it does not know is written here as
*templates*: pieces of SQL in which X stands for a column, and S for some text.
"""

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NoReturn

import sqlglot
from sqlglot import exp

ALIAS = "t"  # of the table, and of each subquery


def refuse(reason: str) -> NoReturn:
    """Raise, since a query that only comes close to `predict` would mislead."""
    raise ValueError(f"This model cannot be written exactly in SQL: {reason}.")


def literal(value: Any) -> Any:
    """Write text, a boolean or a number."""
    if isinstance(value, str) and "\0" not in value:
        return exp.Literal.string(value)
    if isinstance(value, bool):
        return exp.Boolean(this=value)
    if type(value) is float and math.isinf(value):  # this overflows to infinity
        return exp.Literal.number("9e999" if value > 0 else "-9e999")
    if type(value) is float or (type(value) is int and abs(value) < 2**63):
        return exp.Literal.number(repr(value))
    refuse(f"SQL has no literal for {value!r}")


def column(name: object) -> Any:
    """Refer to a column by its table too, or SQLite reads an unknown name as text."""
    return exp.Column(
        this=exp.to_identifier(str(name), quoted=True), table=exp.to_identifier(ALIAS)
    )


def case(branches: list[tuple[Any, Any]], otherwise: Any) -> Any:
    """Return the value of the first branch whose test is true."""
    ifs = [exp.If(this=test, true=value.copy()) for test, value in branches]
    return exp.Case(ifs=ifs, default=otherwise.copy()) if ifs else otherwise.copy()


def fill(template: str, dialect: str = "", /, **parts: Any) -> Any:
    """Return a template with an expression or a literal for each of its names."""

    def filled(node: Any) -> Any:
        if not isinstance(node, exp.Column):
            return node
        part = parts[node.name]
        return part.copy() if isinstance(part, exp.Expression) else literal(part)

    return _parsed(template, dialect).transform(filled)


@cache
def _parsed(template: str, dialect: str) -> Any:
    return sqlglot.parse_one(template, read=dialect)


@dataclass(frozen=True)
class Dialect:
    """What a query has to know of one database."""

    name: str = ""
    # Whether a column holds text. Without this test, quantities must have their types.
    is_text: str = ""
    as_text: str = "CAST(X AS TEXT)"
    fail: str = ""  # stops the query with the message S
    as_number: str = "CAST(S AS DOUBLE)"
    as_long_number: str = "CAST(S AS DECIMAL(38, 9))"
    as_timestamp: str = "CAST(S AS TIMESTAMP)"
    as_zoned_timestamp: str = "CAST(S AS TIMESTAMPTZ)"
    padding: str = " "  # the characters that TRIM can take off a category
    casts_quietly: bool = False  # whether a cast of February 30 may give NULL
    floats_print_whole: bool = True  # whether a float's text has all its digits
    prints_zones: bool = True  # whether a timestamp's text shows if it has a zone
    has_intervals: bool = False
    ignores_case: bool = False  # when it compares text
    folds_names: bool = False  # to upper case, unless they are quoted
    max_name_bytes: int = 127
    name_pattern: str = ".*"

    @property
    def reads_text(self) -> bool:
        """Whether quantities may be text."""
        return bool(self.is_text)

    def fill(self, template: str, **parts: Any) -> Any:
        """Fill in one of this dialect's templates."""
        return fill(template, self.name, **parts)

    def stored_name(self, name: object) -> str:
        """Return a table's or a column's name as the database has it."""
        is_plain = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", str(name))
        return str(name).upper() if self.folds_names and is_plain else str(name)

    def allows(self, name: str) -> bool:
        """Tell whether the query may give a column this name."""
        is_short = len(name.encode()) <= self.max_name_bytes
        return is_short and bool(re.fullmatch(self.name_pattern, name, re.DOTALL))


_SPACES = " \t\r\n\xa0"
_SPARK = Dialect(
    is_text="TYPEOF(X) RLIKE 'string|char'",
    fail="RAISE_ERROR(S)",
    padding=_SPACES,
    casts_quietly=True,
    as_timestamp="CAST(S AS TIMESTAMP_NTZ)",
    as_zoned_timestamp="CAST(S AS TIMESTAMP)",
    prints_zones=False,
)
_TRINO = Dialect(
    as_text="CAST(X AS VARCHAR)",
    as_timestamp="CAST(S AS TIMESTAMP(6))",
    as_zoned_timestamp="CAST(S AS TIMESTAMP(6) WITH TIME ZONE)",
)
DIALECTS = {
    "duckdb": Dialect(
        is_text="TYPEOF(X) = 'VARCHAR' OR TYPEOF(X) LIKE 'ENUM%'",
        fail="ERROR(S)",
        padding=_SPACES,
        has_intervals=True,
    ),
    "sqlite": Dialect(
        is_text="TYPEOF(X) = 'text'",
        fail="JSON_TYPE('{}', S)",  # a message is no valid path
        padding=_SPACES,
        as_number="S + 0",
        as_long_number="S + 0",
        floats_print_whole=False,
    ),
    "postgres": Dialect(
        is_text="CAST(PG_TYPEOF(X) AS TEXT) ~ 'text|char'",
        fail="CAST(CAST(S AS INT) AS TEXT)",  # a message is no number
        padding=_SPACES,
        has_intervals=True,
        max_name_bytes=63,
    ),
    "mysql": Dialect(
        is_text="COLLATION(X) <> 'binary'",
        as_text="CAST(X AS CHAR)",
        fail="UUID_TO_BIN(S)",  # a message is no UUID
        casts_quietly=True,
        as_timestamp="CAST(S AS DATETIME(6))",
        as_zoned_timestamp="CAST(S AS DATETIME(6))",
        floats_print_whole=False,
        prints_zones=False,
        ignores_case=True,
        max_name_bytes=64,
    ),
    "clickhouse": Dialect(
        is_text="match(toTypeName(X), 'String|Enum')",
        as_text="toString(X)",
        fail="toString(throwIf(S != '', 'Give this text column its type'))",
        as_number="toFloat64(S)",
        as_long_number="toDecimal128(S, 9)",
        as_timestamp="toDateTime64(S, 6, 'UTC')",
        as_zoned_timestamp="toDateTime64(S, 6, 'UTC')",
        prints_zones=False,
    ),
    "spark": _SPARK,
    "databricks": _SPARK,
    "athena": _TRINO,
    "bigquery": Dialect(
        as_text="CAST(X AS STRING)",
        as_number="CAST(S AS FLOAT64)",
        as_long_number="CAST(S AS NUMERIC)",
        as_timestamp="CAST(S AS DATETIME)",
        as_zoned_timestamp="CAST(S AS TIMESTAMP)",
        name_pattern="[A-Za-z0-9_]*",
    ),
    "oracle": Dialect(
        as_text="CAST(X AS VARCHAR2(4000))",
        as_timestamp="TO_TIMESTAMP(S, 'YYYY-MM-DD HH24:MI:SS.FF')",
        as_zoned_timestamp="TO_TIMESTAMP_TZ(S, 'YYYY-MM-DD HH24:MI:SS.FFTZH:TZM')",
        folds_names=True,
        name_pattern='[^"]*',
    ),
    "redshift": Dialect(as_text="CAST(X AS VARCHAR(MAX))"),
    "snowflake": Dialect(as_timestamp="CAST(S AS TIMESTAMP_NTZ)", folds_names=True),
    "trino": _TRINO,
    "tsql": Dialect(
        as_text="CAST(X AS NVARCHAR(MAX))",
        as_timestamp="CAST(S AS DATETIME2)",
        as_zoned_timestamp="CAST(S AS DATETIMEOFFSET)",
        ignores_case=True,
    ),
}


def find_dialect(given: str) -> Dialect:
    """Return a dialect by its name in sqlglot, which settings may follow."""
    name = str(given).split(",")[0].strip()
    if name not in DIALECTS:
        raise ValueError(f"dialect must be one of {sorted(DIALECTS)}; got {given!r}.")
    return replace(DIALECTS[name], name=name)
