"""Read dates and durations, from objects or from text.

The patterns here say what counts as a date, since dateutil would also find one in 3-5
or 1.2.3. dateutil then reads it, in the order of day and month that the column shows.
"""

import datetime
import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from dateutil import parser

from ._spelling import Parsed, Spelling
from ._values import as_time, has_zone

# Without a day, 1234-05 may well be a code. So only the years 1600 to 2299 count.
_YEAR = r"(?:1[6-9]|2[0-2])\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
# Dates with one reading: 2024-03-04, Mon 4 Mar 24, March 4, 2024, or a month, 2024-03.
_UNAMBIGUOUS_DATE = re.compile(
    rf"""\d{{4}}([-/.])\d\d?\1\d\d?
    | (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},?\ )?
      (?: {_DAY}[-\ /]?{_MONTH},?[-\ /]?(?:\d\d){{1,2}}
        | {_MONTH}[-\ ]{_DAY}(?:,\ ?|[-\ ])\d{{4}}
        | \d{{4}}[-\ ]{_MONTH}[-\ ]\d\d? )
    | {_YEAR}[-/](?:0\d|1[0-2]) | (?:0?\d|1[0-2])/{_YEAR} | {_MONTH},?[-\ ]{_YEAR}""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Dates such as 03/04/05, whose order of fields the column must show. To rule out 1.2.10
# and the like, one needs slashes, a four-digit year, or two digits in every field.
_AMBIGUOUS_DATE = re.compile(
    r"(?=\d+/|.*\d{4}$|.{8}$)(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{4})", re.ASCII
)
_BEFORE_CLOCK = re.compile(r"(?:,? +(?:at )?|T)(?=\d\d?:\d\d)")
_CLOCK = re.compile(
    r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)?", re.I
)
_ISO_LINES = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[T ][\d:.]{5,15})?\n)*+", re.ASCII)
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
# Two-digit years on both sides of 68 and 69 come out nearly 100 years apart. A span of
# over 80 is taken for that, and a shorter one for real, as of a column of birthdays.
_LONGEST_SPAN = np.timedelta64(80 * 365, "D")
_MIXED = (
    "it mixes dates with a time zone, dates without one, or durations. Convert it to "
    "one of them, for example with pd.to_datetime(column, utc=True, format='mixed')"
)


class _Clock(NamedTuple):
    microseconds: int  # from midnight, in UTC if there is a zone
    has_zone: bool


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
    from_text = Parsed(np.empty(0))
    if texts:
        from_text = _read_texts(texts, fitted or Spelling())
    if len(texts) == len(values):
        return from_text
    # A pandas period stands for its start.
    objects = [getattr(x, "start_time", x) for x in values if type(x) is not str]
    times = list(map(as_time, objects))
    words = [x for x, time in zip(objects, times, strict=True) if time is None]
    if words or from_text.values is None:
        return Parsed(None, misfits=from_text.misfits, words=words + from_text.words)
    zoned, types = set(map(has_zone, objects)), set(map(type, times))
    if texts:
        zoned.add(from_text.utc)
        types.add(np.datetime64)
    if len(zoned) > 1 or len(types) > 1:
        return Parsed(None, doubt=_MIXED)
    of_texts, of_objects = iter(from_text.values), iter(times)
    merged = [next(of_texts if type(x) is str else of_objects) for x in values]
    return Parsed(np.array(merged), from_text.spelling, utc=zoned.pop())


def _read_texts(texts: list[str], fitted: Spelling) -> Parsed:
    """Read texts as dates.

    Each distinct day and each distinct clock time is parsed once, since a million
    timestamps have only thousands of either.
    """
    if _ISO_LINES.fullmatch("\n".join(texts) + "\n"):  # NumPy reads these much faster
        with suppress(ValueError):
            return Parsed(np.array(texts, "M8"), fitted)
    parts = [_BEFORE_CLOCK.split(text, 1) if ":" in text else [text] for text in texts]
    days = [part[0] for part in parts]
    clocks = [part[1] if len(part) > 1 else "" for part in parts]
    matches = map(_AMBIGUOUS_DATE.fullmatch, set(days))
    ambiguous = {match[0]: match for match in matches if match}
    order, doubt = fitted.date_order, ""
    if ambiguous and not order:
        order, doubt = _infer_order(list(ambiguous.values()))
    day_of = {day: _day(day, ambiguous.get(day), order or "dmy") for day in set(days)}
    clock_of = {clock: _clock(clock) for clock in set(clocks)}
    if None in day_of.values() or None in clock_of.values():
        misfits: list[str] = []
        words: list[str] = []
        for text, day, clock in zip(texts, days, clocks, strict=True):
            is_date = day_of[day] is not None or _fits_either_order(ambiguous.get(day))
            is_impossible_time = clock_of[clock] is None and _CLOCK.fullmatch(clock)
            if not is_date or is_impossible_time:
                words.append(text)
            elif day_of[day] is None or clock_of[clock] is None:
                misfits.append(text)
        return Parsed(None, misfits=misfits, words=words)

    values = np.fromiter(map(day_of.__getitem__, days), np.int64).view("M8[us]")
    zoned = {clock.has_zone for clock in clock_of.values() if clock}
    if set(clock_of) == {""}:
        values = values.astype("M8[D]")
    else:
        time_of = {text: x.microseconds for text, x in clock_of.items() if x}
        values = values + np.fromiter(map(time_of.__getitem__, clocks), np.int64)
    has_short_years = any(len(match[4]) == 2 for match in ambiguous.values())
    if has_short_years and np.ptp(values) > _LONGEST_SPAN:
        doubt = "its two-digit years leave the century in doubt. Write them in full"
    if doubt or len(zoned) > 1:
        return Parsed(None, doubt=doubt or _MIXED)
    return Parsed(values, Spelling(date_order=order), utc=zoned.pop())


def _infer_order(dates: list[re.Match[str]]) -> tuple[Any, str]:
    """Return the order of fields that fits most dates, and the doubt about it, if any.

    If several orders fit as many, the order is "". That is a doubt only if they read
    some date differently, which they do not for 03/03/2024.
    """
    n_misfits = {
        order: sum(_day_and_month(date, order) is None for date in dates)
        for order in ("dmy", "mdy", "ymd")
    }
    best, *tied = (x for x in n_misfits if n_misfits[x] == min(n_misfits.values()))
    for other in tied:
        for date in dates:
            if _day_and_month(date, best) != _day_and_month(date, other):
                what = "year" if other == "ymd" else "month"
                return "", (
                    f"day and {what} cannot be told apart in {date[0]!r} and the rest. "
                    "Convert it with pd.to_datetime(column, dayfirst=True), or False"
                )
    return ("", "") if tied else (best, "")


def _fits_either_order(date: re.Match[str] | None) -> bool:
    """Tell whether a match is a date with the day first, or with the month first."""
    return date is not None and any(_day(date[0], date, x) for x in ("dmy", "mdy"))


def _day_and_month(date: re.Match[str], order: str) -> tuple[int, int] | None:
    """Return the day and the month, if they are possible in this order."""
    if order == "ymd" and (date[2] != "-" or len(date[4]) != 2):
        return None  # a short year comes first only in the form 24-03-04
    field = dict(zip(order, map(int, date.group(1, 3, 4)), strict=True))
    possible = 1 <= field["d"] <= 31 and 1 <= field["m"] <= 12
    return (field["d"], field["m"]) if possible else None


def _day(text: str, ambiguous: re.Match[str] | None, order: str) -> int | None:
    """Return the microseconds from 1970 to the start of a day, or None for no date."""
    if ambiguous and _day_and_month(ambiguous, order):
        day_first, year_first = order == "dmy", order == "ymd"
    elif not ambiguous and _UNAMBIGUOUS_DATE.fullmatch(text):
        day_first, year_first = not text[:4].isdigit(), False
    else:
        return None
    try:
        day = _PARSER.parse(text, _EPOCH, dayfirst=day_first, yearfirst=year_first)
    except (ValueError, OverflowError):
        return None
    return (day - _EPOCH) // _MICROSECOND


def _clock(text: str) -> _Clock | None:
    """Read a time of day, or return None if it is none. Empty text is midnight."""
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
    return _Clock((local - offset) // _MICROSECOND, time.tzinfo is not None)
