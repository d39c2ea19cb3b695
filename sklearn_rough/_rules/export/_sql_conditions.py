"""Write conditions in SQL. A row that fails one gives false or NULL."""

import math
from typing import Any, NoReturn

import numpy as np
from sqlglot import exp

from ..._table import as_number, as_time, normal_form
from ..model import Condition, Model, categories_of, passes_a_gap

ALIAS = "t"  # of the table, and of each subquery
_COMPARISONS = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}


def refuse(reason: str) -> NoReturn:
    """Raise, since a query that only comes close to `predict` would mislead."""
    raise ValueError(f"This model cannot be written exactly in SQL: {reason}.")


def column(name: object) -> Any:
    """Refer to a column by its table too, or SQLite reads an unknown name as text."""
    return exp.Column(
        this=exp.to_identifier(str(name), quoted=True), table=exp.to_identifier(ALIAS)
    )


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


class ConditionWriter:
    """Writes one model's conditions for one dialect."""

    def __init__(self, model: Model, dialect: str) -> None:
        self.encoder = model.encoder
        self.dialect = dialect
        self.names = model.encoder.names.display()

    def write(self, condition: Condition) -> Any:
        """Return the test of a condition, with the outcome for a gap spelled out."""
        position, operator = condition.position, condition.operator
        fitted = self.encoder.types[position]
        missing = self.is_missing(position)
        if operator.startswith("is"):
            return missing if operator == "is missing" else exp.not_(missing)
        operand = self._operand(position, condition.values)
        if fitted.kind != "categorical" and operator in _COMPARISONS:
            bound = self._value(condition.value, position)
            test: Any = _COMPARISONS[operator](this=operand, expression=bound)
        else:
            values = categories_of(condition, fitted.order)
            wanted = {normal_form(x) for x in values if isinstance(x, str)}
            spellings = (x for x in fitted.texts if normal_form(x) in wanted)
            listed = dict.fromkeys([*values, *spellings])
            items = [self._value(x, position) for x in listed]
            test = exp.In(this=operand, expressions=items or [exp.Null()])
            test = exp.not_(test) if operator in ("!=", "not in") else test
        if passes_a_gap(condition, fitted.order):
            test = exp.or_(test, missing)
        elif not isinstance(missing.this, exp.Is):  # there are other gaps than NULL
            test = exp.and_(test, exp.not_(missing))
        return exp.Paren(this=test)

    def is_missing(self, position: int) -> Any:
        """Return the test for NULL, NaN and the markers of a gap."""
        fitted = self.encoder.types[position]
        markers = self.encoder.markers.values
        value = column(self.names[position])
        tests = [value.is_(exp.Null())]
        if fitted.kind == "categorical" and fitted.stored_as in ("mixed", "unknown"):
            refuse(f"column {self.names[position]!r} mixes text and other values")
        if fitted.kind == "categorical" and fitted.stored_as == "text":
            texts = dict.fromkeys([*(str(x).strip() for x in markers), "nan", "NaN"])
            texts |= dict.fromkeys(x.strip(" ") for x in fitted.padded_gaps)
            trimmed = exp.Trim(this=exp.cast(value, "text"))
            tests.append(exp.In(this=trimmed, expressions=list(map(literal, texts))))
        elif fitted.kind in ("number", "categorical"):
            numbers = [literal(x) for x in map(as_number, markers) if x is not None]
            if numbers:
                tests.append(exp.In(this=value.copy(), expressions=numbers))
            if self.dialect != "sqlite":  # which stores NaN as NULL
                tests.append(exp.Lower(this=exp.cast(value, "text")).eq(literal("nan")))
        return exp.Paren(this=exp.or_(*tests))

    def _operand(self, position: int, values: tuple[Any, ...]) -> Any:
        """Return a column in the form in which it is compared with these values."""
        value = column(self.names[position])
        if self.dialect == "sqlite" and any(as_time(x) is not None for x in values):
            return exp.Anonymous(this="JULIANDAY", expressions=[value])  # from text
        is_text = self.encoder.types[position].stored_as == "text"
        return exp.cast(value, "text") if is_text else value  # it may be an ENUM

    def _value(self, value: Any, position: int) -> Any:
        """Write a value that is compared with a column."""
        name = self.names[position]
        time = as_time(value)
        if time is None:
            if not isinstance(value, str | int | float):
                refuse(f"column {name!r} holds values such as {value!r}")
            return literal(value)
        unit = "ms" if self.dialect == "sqlite" else "us"  # the finest that it holds
        rounded = time.astype(f"{time.dtype.kind}8[{unit}]")
        is_duration = isinstance(time, np.timedelta64)
        if rounded != time or (is_duration and self.dialect == "sqlite"):
            refuse(f"{self.dialect} cannot hold {time}, for column {name!r}")
        if is_duration:
            text = f"{rounded.astype(np.int64)} microseconds"
            return exp.cast(literal(text), "interval")
        text = str(rounded).replace("T", " ")
        if self.dialect == "sqlite":
            return exp.Anonymous(this="JULIANDAY", expressions=[literal(text)])
        if self.encoder.types[position].utc:
            return exp.cast(literal(f"{text}+00:00"), "timestamptz")
        return exp.cast(literal(text), "timestamp")
