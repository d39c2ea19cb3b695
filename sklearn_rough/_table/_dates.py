"""Read dates and durations, from objects or from text.

The patterns here say what counts as a date, since dateutil would also find one in 3-5
or 1.2.3. dateutil then reads it, in the order of day and month that the column shows.
"""

import datetime
import re
from contextlib import suppress
from typing import Any

import numpy as np
from dateutil import parser

from ._spelling import Parsed, Spelling
from ._values import as_time, has_zone

_YEAR = r"(?:1[6-9]|2[0-2])\d\d"  # where a bare month leaves it in doubt what this is
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_PLAIN_DATE = re.compile(
    rf"""\d{{4}}([-/.])\d\d?\1\d\d?
    | (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},?\ )?
      (?: {_DAY}[-\ /]?{_MONTH},?[-\ /]?(?:\d\d){{1,2}}
        | {_MONTH}[-\ ]{_DAY}(?:,\ ?|[-\ ])\d{{4}}
        | \d{{4}}[-\ ]{_MONTH}[-\ ]\d\d? )
    | {_YEAR}[-/](?:0\d|1[0-2]) | (?:0?\d|1[0-2])/{_YEAR} | {_MONTH},?[-\ ]{_YEAR}""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Dates that need the column's order. Only with slashes may a short one lack its zeros.
_ORDERED_DATE = re.compile(
    r"(?=\d+/|.*\d{4}$|.{8}$)(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{4})", re.ASCII
)
_BEFORE_CLOCK = re.compile(r"(?:,? +(?:at )?|T)(?=\d\d?:\d\d)")
_CLOCK = re.compile(
    r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)?", re.I
)
_ISO_LINES = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[T ][\d:.]{5,15})?\n)*+", re.ASCII)
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
# Two-digit years that span more than this have wrapped around the end of a century.
_LONGEST_SPAN = np.timedelta64(80 * 365, "D")


class _FixedCentury(parser.parserinfo):
    """Reads 69 as 1969 and 68 as 2068, as POSIX does, whatever today's date is."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        if century_specified or year >= 100:
            return year
        return year + (1900 if year >= 69 else 2000)


_PARSER = parser.parser(_FixedCentury())


def read_times(values: list[Any], fitted: Spelling | None = None) -> Parsed:
    """Read values that are all dates or all durations; text can only be a date."""
    all_text = set(map(type, values)) == {str}
    texts = values if all_text else [x for x in values if type(x) is str]
    spelled = _read_texts(texts, fitted or Spelling()) if texts else Parsed(np.empty(0))
    if len(texts) == len(values):
        return spelled
    # A pandas period stands for its start.
    objects = [getattr(x, "start_time", x) for x in values if type(x) is not str]
    times = list(map(as_time, objects))
    words = [x for x, time in zip(objects, times, strict=True) if time is None]
    if words or spelled.values is None:
        return Parsed(None, misfits=spelled.misfits, words=words + spelled.words)
    zoned = {*map(has_zone, objects), *([spelled.utc] if texts else [])}
    if len(zoned) > 1 or len({*map(type, [*times, *spelled.values[:1]])}) > 1:
        return Parsed(None, doubt=_MIXED)
    sources = iter(times), iter(spelled.values)
    merged = np.array([next(sources[type(x) is str]) for x in values])
    return Parsed(merged, spelled.spelling, zoned.pop())


_MIXED = (
    "it mixes dates with a time zone, dates without one, or durations. Convert it to "
    "one of them, for example with pd.to_datetime(column, utc=True, format='mixed')"
)


def _read_texts(texts: list[str], fitted: Spelling) -> Parsed:
    """Read days and clock times apart: a million stamps have only thousands of each."""
    if _ISO_LINES.fullmatch("\n".join(texts) + "\n"):
        with suppress(ValueError):
            return Parsed(np.array(texts, "M8"), fitted)
    parts = [_BEFORE_CLOCK.split(text, 1) if ":" in text else [text] for text in texts]
    days = [part[0] for part in parts]
    clocks = [part[1] if len(part) > 1 else "" for part in parts]
    ordered = {day: m for day in set(days) if (m := _ORDERED_DATE.fullmatch(day))}
    order, doubt = _order(list(ordered.values()), fitted.date_order)
    day_of = {day: _day(day, ordered.get(day), order or "dmy") for day in set(days)}
    clock_of = {clock: _clock(clock) for clock in set(clocks)}
    if None in day_of.values() or None in clock_of.values():
        misfits: list[str] = []
        words: list[str] = []
        for text, day, clock in zip(texts, days, clocks, strict=True):
            if day_of[day] is None or clock_of[clock] is None:
                is_like_date = day_of[day] is not None or any(
                    _day(day, ordered[day], x) for x in ("dmy", "mdy") if day in ordered
                )
                (misfits if is_like_date else words).append(text)
        return Parsed(None, misfits=misfits, words=words)

    values = np.fromiter(map(day_of.__getitem__, days), np.int64).view("M8[us]")
    zoned = {clock[1] for clock in clock_of.values() if clock}
    if set(clock_of) == {""}:
        values = values.astype("M8[D]")
    else:
        offset_of = {text: clock[0] for text, clock in clock_of.items() if clock}
        values = values + np.fromiter(map(offset_of.__getitem__, clocks), np.int64)
    has_short_years = any(len(match[4]) == 2 for match in ordered.values())
    if has_short_years and np.ptp(values) > _LONGEST_SPAN:
        doubt = "its two-digit years leave the century in doubt. Write them in full"
    if doubt or len(zoned) > 1:
        return Parsed(None, doubt=doubt or _MIXED)
    return Parsed(values, Spelling(date_order=order), zoned.pop())


def _order(dates: list[re.Match[str]], fitted: Any) -> tuple[Any, str]:
    """Return the order that fits most of these dates, or why none can be chosen."""
    if fitted or not dates:
        return fitted, ""
    misfits = {
        order: sum(_fields(date, order) is None for date in dates)
        for order in ("dmy", "mdy", "ymd")
    }
    best, *others = (x for x in misfits if misfits[x] == min(misfits.values()))
    for other in others:
        for date in dates:
            if _fields(date, best) != _fields(date, other):
                what = "year" if other == "ymd" else "month"
                return "", (
                    f"day and {what} cannot be told apart in {date[0]!r} and the rest. "
                    "Convert it with pd.to_datetime(column, dayfirst=True), or False"
                )
    return "" if others else best, ""


def _fields(date: re.Match[str], order: str) -> tuple[int, int] | None:
    """Return the day and the month, if they are possible in this order."""
    if order == "ymd" and (date[2] != "-" or len(date[4]) != 2):  # nobody writes that
        return None
    field = dict(zip(order, map(int, date.group(1, 3, 4)), strict=True))
    possible = 1 <= field["d"] <= 31 and 1 <= field["m"] <= 12
    return (field["d"], field["m"]) if possible else None


def _day(text: str, ordered: re.Match[str] | None, order: str) -> int | None:
    """Return the microseconds from 1970 to the start of a day, if it is one."""
    if not (_fields(ordered, order) if ordered else _PLAIN_DATE.fullmatch(text)):
        return None
    day_first = order == "dmy" if ordered else not text[:4].isdigit()
    year_first = bool(ordered) and order == "ymd"
    try:
        day = _PARSER.parse(text, _EPOCH, dayfirst=day_first, yearfirst=year_first)
    except (ValueError, OverflowError):
        return None
    return (day - _EPOCH) // _MICROSECOND


def _clock(text: str) -> tuple[int, bool] | None:
    """Return the microseconds from midnight (in UTC), and whether there is a zone."""
    if text and not _CLOCK.fullmatch(text):
        return None
    try:
        clock = datetime.time.fromisoformat(text or "00:00")
        time = datetime.datetime.combine(_EPOCH, clock)
    except ValueError:
        try:
            time = _PARSER.parse(text, _EPOCH, tzinfos={"UTC": 0, "GMT": 0})
        except ValueError:
            return None
    local = time.replace(tzinfo=None) - _EPOCH
    offset = time.utcoffset() or datetime.timedelta()
    return (local - offset) // _MICROSECOND, time.tzinfo is not None
