"""Read dates, durations and times of day in SQL, from a typed column or from text."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlglot import exp

from ...._table import (
    as_time,
    times_among,
    write_clock_time,
)
from ._dialects import case, column, fill, literal, refuse
from ._reading import ColumnReader, QuantityReader, replaced

_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()  # noqa: SIM905
_ISO_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?)?"
_ZONE = "(Z|[+-][0-9]{2}(:?[0-9]{2})?)"
_CLOCK = "[0-9]{1,3}:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
# SQLite has no type for dates. They are compared as whole microseconds since 1970.
_SQLITE_MICROSECONDS = """
    STRFTIME('%s', SUBSTR(S, 1, 19) || LTRIM(SUBSTR(S, 20), '.0123456789')) * 1000000
    + CASE WHEN SUBSTR(S, 20, 1) = '.' THEN ROUND(SUBSTR(S, 20, 7) * 1e6) ELSE 0 END"""


class _TimeReader(QuantityReader):
    def value(self) -> Any:
        markers = times_among(self.markers, self.fitted.kind, self.fitted.spelling)
        return self._without(markers, self._time())

    @abstractmethod
    def _time(self) -> Any:
        """Return the column's value, in which a marker may still be a time."""


class DateReader(_TimeReader):
    """Reads dates, with or without a clock time and a zone."""

    @property
    def _reorders_fields(self) -> bool:
        """Whether the column was text without a zone, in a dialect that reads text."""
        was_text = self.fitted.stored_as == "text"
        return was_text and not self.fitted.utc and self.dialect.reads_text

    def prepared(self) -> dict[str, Any]:
        """Put the fields of dates such as 31/1/2024 or Mar-1955 in ISO's order."""
        if not self._reorders_fields:
            return {}
        shape = fill("S || '/'", S=replaced(self.text, dict.fromkeys("-. ", "/")))
        branches = [(exp.not_(self._is_text()), self.text)]
        for widths in self._layouts():
            pattern = "".join("_" * width + "/" for width in widths.values())
            pattern += "%" if "d" in widths else ""  # only a day can have a clock time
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
        # Months come last, since the pattern of Jan-2018 would fit 1/2/2018 too.
        yield {"y": 4, "m": 2}
        for width in (3, 2, 1):
            yield {"m": width, "y": 4}
        if self.fitted.spelling.has_short_months:
            yield {"m": 3, "y": 2}

    def _as_iso(self, widths: dict[str, int]) -> Any:
        parts = {"d": literal("01")}  # a month stands for its first day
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
        template = """y || '-' || m || '-' || d
            || CASE WHEN S LIKE ' _:%' THEN ' 0' || LTRIM(S) ELSE S END"""
        clock = fill("SUBSTRING(S, A)", S=self.text, A=start - 1)
        return fill(template, S=clock, **parts)

    def _time(self) -> Any:
        dialect, spelling = self.dialect, self.fitted.spelling
        if not dialect.reads_text:
            if spelling.date_order or spelling.has_short_years:
                self._refuse_spelling()
            return self.cell
        text = column(f"_iso_{self.position}") if self._reorders_fields else self.text
        zone = ""
        if self.fitted.utc:
            zone = _ZONE if dialect.prints_zones else f"{_ZONE}?"
        has_zone = "(SUBSTR(S, 11) GLOB '*[Z+-]*')"
        in_sqlite = (
            "SUBSTR(S, 1, 10) = DATE(SUBSTR(S, 1, 10), '+0 days') "
            f"AND NOT DATE(S) IS NULL AND {has_zone} = {int(self.fitted.utc)}"
        )
        is_valid = self._matches(text, _ISO_DATE + zone, in_sqlite)
        if dialect.casts_quietly:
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


class DurationReader(ColumnReader):
    """Takes a column of intervals as it is."""

    def value(self) -> Any:
        if not self.dialect.has_intervals:
            refuse(f"{self.dialect.name} cannot hold the durations in {self.name!r}")
        return self.cell

    def bound(self, value: Any) -> Any:
        microseconds = _in_microseconds(value, self.name).astype(np.int64)
        return exp.cast(literal(f"{microseconds} microseconds"), "interval")


class ClockReader(_TimeReader):
    """Reads 17:45:10 as the number 174510, which keeps the order."""

    def _time(self) -> Any:
        if not self.dialect.reads_text:
            return exp.cast(self.cell, "time")
        upper = fill("UPPER(S)", S=self.text)
        clock = fill("TRIM(S)", S=replaced(upper, {"AM": "", "PM": ""}))
        in_sqlite = "S GLOB '[0-9]*:[0-5][0-9]*' AND NOT S GLOB '*[^0-9:.]*'"
        is_valid = self._matches(clock, _CLOCK, in_sqlite)
        digits = self._checked(is_valid, replaced(clock, {":": ""}))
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
        if not self.dialect.reads_text:
            return exp.cast(literal(text), "time")
        return literal(float(text.replace(":", "")))


def _in_microseconds(value: Any, name: Any) -> Any:
    time = as_time(value)
    rounded = time.astype(f"{time.dtype.kind}8[us]")
    if rounded != time:
        refuse(f"a database cannot hold {time}, for column {name!r}")
    return rounded
