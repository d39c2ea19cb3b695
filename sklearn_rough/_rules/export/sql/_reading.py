"""Read a column in SQL as the encoder does, whether it is typed or is text.

A value comes out as NULL for a gap, and else in a form that compares rightly. Text that
is not spelled as it was at fit stops the query, with a message.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from ...._table import (
    BOOLEAN_WORDS,
    DEFAULT_MARKERS,
    DIGITS,
    EXACT_FLOAT,
    GAP_WORDS,
    GROUP_MARKS,
    TableEncoder,
    as_number,
    as_time,
    is_currency,
    write_clock_time,
)
from ._dialects import Dialect, case, column, fill, literal, refuse

_NAN_TEXTS = ("nan", "NaN")
_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()  # noqa: SIM905
_ISO_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?)?"
_ZONE = "(Z|[+-][0-9]{2}(:?[0-9]{2})?)"
_CLOCK = "[0-9]{1,3}:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
# The characters that the encoder reads as others, and an accountant's brackets.
_AS_PLAIN = {
    "\xa0": " ",
    "\u202f": " ",
    "\u2212": "-",
    "\u2019": "'",
    "(": "-",
    ")": "",
}
_TYPED_AS_TEXT = """CASE LOWER(S) WHEN 'nan' THEN NULL WHEN '-nan' THEN NULL
    WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE S END"""
# In SQLite, text equals a number only if all of it spells that number.
_SQLITE_IS_NUMBER = "CAST(S AS REAL) = S OR CAST(S AS INTEGER) = S"
# SQLite has no type for dates. They are compared as whole microseconds since 1970.
_SQLITE_MICROSECONDS = """
    STRFTIME('%s', SUBSTR(S, 1, 19) || LTRIM(SUBSTR(S, 20), '.0123456789')) * 1000000
    + CASE WHEN SUBSTR(S, 20, 1) = '.' THEN ROUND(SUBSTR(S, 20, 7) * 1e6) ELSE 0 END"""


class ColumnReader:
    """Reads one column as text. The subclasses read it as a quantity."""

    def __init__(
        self,
        encoder: TableEncoder,
        position: int,
        values: Sequence[Any],
        dialect: Dialect,
    ) -> None:
        """`values` are those that the column is compared with."""
        self.name = encoder.names.display()[position]
        self.position = position
        self.fitted = encoder.types[position]
        self.markers = encoder.markers_of(position).values
        self.values = values
        self.dialect = dialect
        self.cell = column(dialect.stored_name(self.name))
        self.text = fill("TRIM(S)", S=dialect.fill(dialect.as_text, X=self.cell))

    def prepared(self) -> dict[str, Any]:
        """Return any columns that `value` needs from an inner SELECT, by name."""
        return {}

    def value(self) -> Any:
        """Return the column's value."""
        if self.dialect.ignores_case:
            refuse(f"{self.dialect.name} compares {self.name!r} without its case")
        known = [x for x in self.fitted.texts if x.strip(" ") == x.strip()]
        branches = [(self._is_gap(), exp.Null())]
        for text in dict.fromkeys(x.strip(" ") for x in known):
            if (test := self._is_typed_form(text)) is not None:
                branches.append((test, literal(text)))
        return case(branches, self.text)

    def bound(self, value: Any) -> Any:
        """Write a value that `value` is compared with."""
        if not isinstance(value, str):
            refuse(f"column {self.name!r} holds values such as {value!r}")
        return literal(value.strip(" "))

    def _is_typed_form(self, text: str) -> Any:
        """Test for a category that the database has made a boolean or a number."""
        words = BOOLEAN_WORDS | {"true": True, "false": False}
        truth, number = words.get(text.lower()), as_number(text)
        dialect = self.dialect
        if truth is not None:
            spelled = [str(truth).lower(), *[str(int(truth))] * bool(dialect.is_text)]
            test = self.text.isin(*map(literal, spelled))
        elif number is not None and abs(number) < EXACT_FLOAT and dialect.is_text:
            test = dialect.fill(dialect.as_number, S=self.text).eq(literal(number))
        else:
            return None
        if not dialect.is_text:
            return test
        # Only a CASE is sure to skip the cast where the column is text.
        flag = case([(self._is_text(), literal(0)), (test, literal(1))], literal(0))
        return flag.eq(1)

    def _is_text(self) -> Any:
        return exp.paren(self.dialect.fill(self.dialect.is_text, X=self.cell))

    def _is_gap(self, more: Iterable[str] = ()) -> Any:
        """Test for NULL, and for the text of a gap."""
        texts = [*(str(x).strip() for x in self.markers), *_NAN_TEXTS, *more]
        texts += [x.strip(" ") for x in self.fitted.padded_gaps]
        listed = map(literal, dict.fromkeys(texts))
        return exp.or_(self.cell.is_(exp.Null()), self.text.isin(*listed))


class _QuantityReader(ColumnReader):
    def _is_gap(self, more: Iterable[str] = ()) -> Any:
        words = [*more, *self.fitted.words]
        if self.fitted.kind != "categorical":
            words += DEFAULT_MARKERS
            words += sorted(GAP_WORDS) if self.fitted.stored_as == "text" else []
        return super()._is_gap(words)

    def _matches(self, text: Any, pattern: str, in_sqlite: str) -> Any:
        """Test text for a regular expression. SQLite has none, and takes a template."""
        if self.dialect.name == "sqlite":
            return exp.paren(self.dialect.fill(in_sqlite, S=text))
        return exp.RegexpLike(this=text.copy(), expression=literal(f"^{pattern}$"))

    def _checked(self, is_valid: Any, text: Any) -> Any:
        """Return text, or NULL for a gap. Stop the query where it is not valid."""
        start = f"Column {self.name} cannot be read as it was at fit: "
        message = exp.DPipe(this=literal(start), expression=self.text.copy())
        failure = self.dialect.fill(self.dialect.fail, S=message)
        return case([(self._is_gap(), exp.Null()), (is_valid, text)], failure)

    def _refuse_spelling(self) -> None:
        refuse(
            f"{self.dialect.name} could misread the text in {self.name!r}. Give the "
            "column its type before fit"
        )


class _NumberReader(_QuantityReader):
    def value(self) -> Any:
        dialect = self.dialect
        is_long = any(type(x) is int and abs(x) >= EXACT_FLOAT for x in self.values)
        cast = dialect.as_long_number if is_long else dialect.as_number
        typed = self.cell
        if dialect.is_text and dialect.floats_print_whole:
            # Through its text, a float32 1.7 becomes 1.7 and not 1.7000000477.
            typed = fill(_TYPED_AS_TEXT, S=self.text)
        branches = self._booleans()
        if dialect.is_text:
            from_text = dialect.fill(cast, S=self._from_text())
            branches.append((self._is_text(), from_text))
        elif self.fitted.spelling.decimal == ",":
            self._refuse_spelling()
        else:
            branches.append((self._is_gap(["Nan"]), exp.Null()))  # as Oracle prints it
        return self._without_markers(case(branches, dialect.fill(cast, S=typed)))

    def bound(self, value: Any) -> Any:
        if not isinstance(value, int | float):
            refuse(f"column {self.name!r} holds values such as {value!r}")
        return literal(int(value) if isinstance(value, bool) else value)

    def _booleans(self) -> list[tuple[Any, Any]]:
        if self.fitted.kind != "categorical":
            return []
        word = fill("LOWER(S)", S=self.text)
        return [(word.eq("true"), literal(1)), (word.eq("false"), literal(0))]

    def _without_markers(self, number: Any) -> Any:
        markers = [x for x in map(as_number, self.markers) if x is not None]
        is_text = self.fitted.stored_as == "text"
        if markers and is_text and not self.fitted.marks_amounts:
            refuse(f"the markers of {self.name!r} depend on how a number is spelled")
        if self.fitted.is_float32:
            markers += [float(np.float32(x)) for x in markers]
        for marker in dict.fromkeys(markers):
            number = exp.Nullif(this=number, expression=literal(marker))
        return number

    def _from_text(self) -> Any:
        """Return the text as a plain number. Another unit or mark is not valid."""
        decimal, unit = self.fitted.spelling[:2]
        if self.fitted.stored_as != "text":
            pattern = "[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?"
            is_number = self._matches(self.text, pattern, _SQLITE_IS_NUMBER)
            return self._checked(is_number, self.text)
        units = [f" {unit}"] if unit else []
        if is_currency(unit) or unit == "%":
            units += [f"{unit} ", unit]
        bare = _replaced(self.text, _AS_PLAIN | dict.fromkeys(units, ""))
        mark = decimal or "."
        to_plain = dict.fromkeys(GROUP_MARKS[mark], "")
        plain = _replaced(bare, to_plain | ({",": "."} if mark == "," else {}))
        pattern = f"[+-]?{DIGITS[mark]}([eE][+-]?[0-9]+)?"
        is_valid = self._matches(bare, pattern, _well_grouped(mark))
        has_digits = self._matches(plain, ".*[0-9]", _SQLITE_IS_NUMBER)
        is_valid = exp.and_(is_valid, has_digits)
        if not decimal:  # 1.200 may then be more than 1.2
            is_valid = exp.and_(is_valid, fill("NOT S LIKE '%.___'", S=bare))
        return self._checked(is_valid, plain)


def _well_grouped(decimal: str) -> str:
    """Return SQLite's test that marks of thousands stand where they may."""
    mark = "[" + GROUP_MARKS[decimal].replace("'", "''") + "]"
    wrong = [
        f"*{mark}[^0-9]*",
        f"*{mark}?[^0-9]*",
        f"*{mark}??[^0-9,]*" if decimal == "." else f"*{mark}??[^0-9]*",
        f"*{mark}[0-9][0-9][0-9][0-9]*",
        f"*[0-9][0-9][0-9][0-9]{mark}*",
        f"*{decimal}*{mark}*",
        f"0*{mark}*",
    ]
    return " AND ".join(f"NOT (S || '|') GLOB '{pattern}'" for pattern in wrong)


class _BooleanReader(ColumnReader):
    """For the databases that are given typed columns only. Some cannot cast these."""

    def value(self) -> Any:
        return self.cell

    def bound(self, value: Any) -> Any:
        return literal(value)


class _DateReader(_QuantityReader):
    def prepared(self) -> dict[str, Any]:
        """Put the fields of dates such as 31/1/2024 or 16-Mar-55 in ISO's order."""
        if (
            self.fitted.stored_as != "text"
            or self.fitted.utc
            or not self.dialect.is_text
        ):
            return {}
        shape = fill("S || ' '", S=_replaced(self.text, {"-": "/", ".": "/"}))
        branches = [(exp.not_(self._is_text()), self.text)]
        for widths in self._layouts():
            pattern = "/".join("_" * width for width in widths.values()) + " %"
            branches.append((shape.like(literal(pattern)), self._as_iso(widths)))
        return {f"_iso_{self.position}": case(branches, self.text)}

    def _layouts(self) -> Iterator[dict[str, int]]:
        """Yield the widths of the day, month and year, in the order of the text."""
        yield {"y": 4, "m": 2, "d": 2}
        order = self.fitted.spelling.date_order
        widths = {"d": (2, 1), "m": (2, 1) if order else (3,), "y": (4, 2)}
        fields = order or "dmy"
        for chosen in itertools.product(*(widths[field] for field in fields)):
            yield dict(zip(fields, chosen, strict=True))

    def _as_iso(self, widths: dict[str, int]) -> Any:
        parts = {}
        start = 1
        for field, width in widths.items():
            part = fill("SUBSTRING(S, A, N)", S=self.text, A=start, N=width)
            parts[field] = fill("'0' || S", S=part) if width == 1 else part
            start += width + 1
        if widths["m"] == 3:
            ifs = [
                exp.If(this=literal(name), true=literal(f"{number:02}"))
                for number, name in enumerate(_MONTHS, 1)
            ]
            name = fill("UPPER(S)", S=parts["m"])
            parts["m"] = exp.Case(this=name, ifs=ifs, default=literal("?"))
        if widths["y"] == 2:
            century, first = divmod(self.fitted.spelling.first_year, 100)
            parts["y"] = fill(
                "CASE WHEN S >= FROM_YEAR THEN EARLY ELSE LATE END || S",
                S=parts["y"],
                FROM_YEAR=f"{first:02}",
                EARLY=str(century),
                LATE=str(century + 1),
            )
        template = "y || '-' || m || '-' || d || SUBSTRING(S, A)"
        return fill(template, S=self.text, A=start - 1, **parts)

    def value(self) -> Any:
        dialect, spelling = self.dialect, self.fitted.spelling
        if not dialect.is_text:
            if spelling.date_order or spelling.has_short_years:
                self._refuse_spelling()
            return self.cell
        text = column(f"_iso_{self.position}") if self.prepared() else self.text
        zone = ""
        if self.fitted.utc:
            zone = _ZONE if dialect.prints_zones else f"{_ZONE}?"
        has_zone = "(SUBSTR(S, 11) GLOB '*[Z+-]*')"
        in_sqlite = (
            "SUBSTR(S, 1, 10) = DATE(SUBSTR(S, 1, 10), '+0 days') "
            f"AND NOT DATE(S) IS NULL AND {has_zone} = {int(self.fitted.utc)}"
        )
        is_valid = self._matches(text, _ISO_DATE + zone, in_sqlite)
        if dialect.fail != "S" and dialect.name != "sqlite":  # February 30 gives NULL
            date = dialect.fill(dialect.as_zoned_timestamp, S=text)
            is_valid = exp.and_(is_valid, date.is_(exp.Null()).not_())
        checked = self._checked(is_valid, text)
        if dialect.name == "sqlite":
            return case(
                [(checked.is_(exp.Null()), exp.Null())],
                dialect.fill(_SQLITE_MICROSECONDS, S=text),
            )
        if not self.fitted.utc:
            return dialect.fill(dialect.as_timestamp, S=checked)
        # The text of a typed column may have lost its zone.
        from_text = dialect.fill(dialect.as_zoned_timestamp, S=checked)
        if dialect.prints_zones:
            return from_text
        typed = dialect.fill(dialect.as_zoned_timestamp, S=self.cell)
        return case([(self._is_text(), from_text)], typed)

    def bound(self, value: Any) -> Any:
        time = _in_microseconds(value, self.name)
        if self.dialect.name == "sqlite":
            return literal(int(time.astype(np.int64)))
        text = str(time).replace("T", " ")
        if self.fitted.utc:
            return self.dialect.fill(self.dialect.as_zoned_timestamp, S=f"{text}+00:00")
        return self.dialect.fill(self.dialect.as_timestamp, S=text)


class _DurationReader(ColumnReader):
    def value(self) -> Any:
        if not self.dialect.has_intervals:
            refuse(f"{self.dialect.name} cannot hold the durations in {self.name!r}")
        return self.cell

    def bound(self, value: Any) -> Any:
        microseconds = _in_microseconds(value, self.name).astype(np.int64)
        return exp.cast(literal(f"{microseconds} microseconds"), "interval")


class _ClockReader(_QuantityReader):
    """Reads 17:45:10 as the number 174510, which keeps the order."""

    def value(self) -> Any:
        if not self.dialect.is_text:
            return exp.cast(self.cell, "time")
        upper = fill("UPPER(S)", S=self.text)
        clock = fill("TRIM(S)", S=_replaced(upper, {"AM": "", "PM": ""}))
        in_sqlite = "S GLOB '[0-9]*:[0-5][0-9]*' AND NOT S GLOB '*[^0-9:.]*'"
        is_valid = self._matches(clock, _CLOCK, in_sqlite)
        digits = self._checked(is_valid, _replaced(clock, {":": ""}))
        return fill(
            """(N) * CASE WHEN S LIKE '%:%:%' THEN 1 ELSE 100 END + CASE
                WHEN S LIKE '12:%AM' THEN -120000
                WHEN S LIKE '%PM' AND NOT S LIKE '12:%' THEN 120000 ELSE 0 END""",
            N=self.dialect.fill(self.dialect.as_number, S=digits),
            S=upper,
        )

    def bound(self, value: Any) -> Any:
        text = write_clock_time(value)
        text += ":00" * (text.count(":") == 1)
        if not self.dialect.is_text:
            return exp.cast(literal(text), "time")
        return literal(float(text.replace(":", "")))


def reader_of(
    encoder: TableEncoder, position: int, values: Sequence[Any], dialect: Dialect
) -> ColumnReader:
    """Return the reader for a column that is compared with some values."""
    fitted = encoder.types[position]
    kind: str = fitted.kind
    if kind == "categorical" and fitted.stored_as in ("mixed", "unknown"):
        name = encoder.names.display()[position]
        refuse(f"column {name!r} mixes text and other values")
    if kind == "categorical" and fitted.stored_as == "other" and values:
        time = as_time(values[0])
        if time is not None:
            kind = "duration" if isinstance(time, np.timedelta64) else "date"
        elif isinstance(values[0], bool) and not dialect.is_text:
            kind = "boolean"
        else:
            kind = "number"
    return _READERS[kind](encoder, position, values, dialect)


_READERS = {
    "categorical": ColumnReader,
    "number": _NumberReader,
    "boolean": _BooleanReader,
    "date": _DateReader,
    "duration": _DurationReader,
    "time": _ClockReader,
}


def _replaced(text: Any, replacements: dict[str, str]) -> Any:
    for old, new in replacements.items():
        text = fill("REPLACE(S, A, B)", S=text, A=old, B=new)
    return text


def _in_microseconds(value: Any, name: Any) -> Any:
    time = as_time(value)
    rounded = time.astype(f"{time.dtype.kind}8[us]")
    if rounded != time:
        refuse(f"a database cannot hold {time}, for column {name!r}")
    return rounded
