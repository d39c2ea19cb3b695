"""Read dates and durations, from objects or from text.

The patterns here say what counts as a date, since dateutil would also find one in 3-5
or 1.2.3. The whole column decides the order of day and month, and the century.
"""

import datetime
import re
from contextlib import suppress
from dataclasses import replace
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
from dateutil import parser

from .._typing import Array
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
      (?: {_DAY}[-\ /]?{_MONTH},?[-\ /]?(?:'?\d\d|\d{{4}})
        | {_MONTH}[-\ ]{_DAY}(?:,\ ?|[-\ ])(?:'?\d\d|\d{{4}})
        | \d{{4}}[-\ ]{_MONTH}[-\ ]\d\d? )
    | {_YEAR}[-/](?:0\d|1[0-2]) | (?:0?\d|1[0-2])/{_YEAR} | {_MONTH},?[-\ ]{_YEAR}""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Dates such as 03/04/05, whose order of fields the column must show. To rule out 1.2.10
# and the like, one needs slashes, a four-digit year, or two digits in every field.
_AMBIGUOUS_DATE = re.compile(
    r"(?=\d+/|.*\d{4}$|.{8}$)(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{4})", re.ASCII
)
# Mar-55 is a month. Mar-16 may be a day, so the column must show that these are months.
_SHORT_MONTH = re.compile(rf"{_MONTH}[-\ ]?'?(\d\d)", re.IGNORECASE | re.ASCII)
# A season or a fiscal year, such as 2011-12, if the two digits are the next year's.
_TWO_YEARS = re.compile(r"(\d{4})[-/](\d\d)", re.ASCII)
_FULL_YEAR = re.compile(r"\d{4}")
_BEFORE_CLOCK = re.compile(r"(?:,? +(?:at )?|T)(?=\d\d?:\d\d)")
_CLOCK = re.compile(
    r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)?", re.I
)
_ISO_LINES = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[T ][\d:.]{5,15})?\n)*+", re.ASCII)
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
# Two-digit years end by this one. It leaves room for contracts that end in the future.
_LATEST_SHORT_YEAR = 2040
_EARLIEST_USUAL_YEAR = 1969  # most programs read no two-digit year as an earlier one
_CONVERT = "Convert it with pd.to_datetime and its format, such as %d/%m/%y"
_ODD_CLOCK = (
    "the time in {!r} cannot be read. Write a zone as an offset, such as -05:00, or "
    "convert the column with pd.to_datetime"
)
_MIXED = (
    "it mixes dates with a time zone, dates without one, or durations. Convert it to "
    "one of them, for example with pd.to_datetime(column, utc=True, format='mixed')"
)


class _Clock(NamedTuple):
    microseconds: int  # from midnight, in UTC if there is a zone
    has_zone: bool


def read_times(values: list[Any], fitted: Spelling | None = None) -> Parsed:
    """Read values that are all dates or all durations; text can only be a date."""
    all_text = set(map(type, values)) == {str}
    texts = values if all_text else [x for x in values if type(x) is str]
    from_text = Parsed(np.empty(0))
    if texts:
        from_text = _read_texts(texts, fitted)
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
    return replace(from_text, values=np.array(merged), utc=zoned.pop())


def _read_texts(texts: list[str], fitted: Spelling | None) -> Parsed:
    """Read texts as dates.

    Each distinct day and each distinct clock time is parsed once, since a million
    timestamps have only thousands of either.
    """
    if _ISO_LINES.fullmatch("\n".join(texts) + "\n"):  # NumPy reads these much faster
        with suppress(ValueError):
            return Parsed(np.array(texts, "M8"))
    if fitted is None and _are_seasons(texts):
        return Parsed(None, words=texts)
    parts = [_BEFORE_CLOCK.split(text, 1) if ":" in text else [text] for text in texts]
    days = [part[0] for part in parts]
    clocks = [part[1] if len(part) > 1 else "" for part in parts]
    calendar = _Calendar(set(days), fitted)
    day_of = {day: calendar.microseconds(day) for day in set(days)}
    clock_of = {clock: _clock(clock) for clock in set(clocks)}
    if None in day_of.values() or None in clock_of.values():
        misfits: list[str] = []
        words: list[str] = []
        for text, day, clock in zip(texts, days, clocks, strict=True):
            is_date = day_of[day] is not None or calendar.fits_either_order(day)
            is_impossible_time = clock_of[clock] is None and _CLOCK.fullmatch(clock)
            if not is_date or is_impossible_time:
                words.append(text)
            elif day_of[day] is None or clock_of[clock] is None:
                misfits.append(text)
        has_only_odd_clocks = not words and not any(clock_of.values())
        doubt = _ODD_CLOCK.format(min(texts)) if has_only_odd_clocks else ""
        return Parsed(None, misfits=misfits, words=words, doubt=doubt)

    values = np.fromiter(map(day_of.__getitem__, days), np.int64).view("M8[us]")
    zoned = {clock.has_zone for clock in clock_of.values() if clock}
    if set(clock_of) == {""}:
        values = values.astype("M8[D]")
    else:
        time_of = {text: x.microseconds for text, x in clock_of.items() if x}
        values = values + np.fromiter(map(time_of.__getitem__, clocks), np.int64)
    if calendar.doubt or len(zoned) > 1:
        return Parsed(None, doubt=calendar.doubt or _MIXED)
    spelling = Spelling(
        date_order=calendar.order,
        has_short_years=bool(calendar.short_years),
        has_short_months=calendar.has_short_months,
        first_year=calendar.first_year,
    )
    return Parsed(values, spelling, utc=zoned.pop(), guess=calendar.guess())


def _are_seasons(texts: list[str]) -> bool:
    """Tell whether some texts span two years, as 2011-12 does, and none is a date."""
    n_seasons = 0
    for text in texts:
        match = _TWO_YEARS.fullmatch(text)
        if match and (int(match[1]) + 1) % 100 == int(match[2]):
            n_seasons += 1
        elif _UNAMBIGUOUS_DATE.match(text) or _AMBIGUOUS_DATE.match(text):
            return False
    return n_seasons > 1


class _Calendar:
    """Reads one column's days, in the order and the century that they show together."""

    def __init__(self, days: set[str], fitted: Spelling | None) -> None:
        matches = map(_AMBIGUOUS_DATE.fullmatch, sorted(days))
        self._ambiguous = {match[0]: match for match in matches if match}
        self.order = fitted.date_order if fitted else ""
        self.doubt = ""
        if self._ambiguous and not self.order:
            self.order, self.doubt = _infer_order(list(self._ambiguous.values()))
        months = [match for match in map(_SHORT_MONTH.fullmatch, days) if match]
        self.has_short_months = any(not 1 <= int(match[1]) <= 31 for match in months)
        self.has_short_months |= bool(fitted and fitted.has_short_months)
        self._months = {match[0] for match in months if self.has_short_months}
        self._years = {day: self._written_year(day) for day in days}
        short = [int(x) for x in self._years.values() if len(x) == 2]
        full = [int(x) for x in self._years.values() if len(x) == 4]
        self.short_years = set(short)
        # A few full years may be placeholders, such as 1900 and 9999, and have no say.
        full_years = (
            {median_low(full)} if full and 2 * len(full) >= len(short) else set()
        )
        self.first_year = (
            fitted.first_year if fitted else _first_year(self.short_years, full_years)
        )

    def _written_year(self, day: str) -> str:
        """Return the two or four digits of a day's year, or "" if it is no date."""
        is_date = day in self._ambiguous or _UNAMBIGUOUS_DATE.fullmatch(day)
        if not (is_date or day in self._months):
            return ""
        if full := _FULL_YEAR.search(day):
            return full[0]
        return day[:2] if self.order == "ymd" and day in self._ambiguous else day[-2:]

    def guess(self) -> str:
        """Say what the user should check, if anything."""
        earliest = min(
            map(self.full_year, self.short_years), default=_LATEST_SHORT_YEAR
        )
        if earliest < _EARLIEST_USUAL_YEAR:
            return (
                f"its two-digit years are read from {earliest} on. If that is wrong, "
                "write them in full"
            )
        dates = list(self._ambiguous.values())
        if self.order != "dmy" or not all(_day_and_month(x, "ymd") for x in dates):
            return ""
        days, years = ({x[k] for x in dates} for k in (1, 4))
        if 1 < len(days) < len(years):  # most columns have more days than years
            return (
                f"dates such as {dates[0][0]!r} are read with the day first, but could "
                f"start with the year. {_CONVERT}"
            )
        return ""

    def full_year(self, short: int) -> int:
        """Return the year that two digits stand for."""
        return _year_from(self.first_year, short)

    def microseconds(self, day: str, order: str = "") -> int | None:
        """Return the time from 1970 to the start of a day, or None if it is no date."""
        order = order or self.order or "dmy"
        year = self._years[day]
        if not year:
            return None
        full = int(year) if len(year) == 4 else self.full_year(int(year))
        try:
            if day in self._ambiguous:
                fields = _day_and_month(self._ambiguous[day], order)
                date = fields and datetime.datetime(full, fields[1], fields[0])
            else:
                text = day if len(year) == 4 else day[:-2].rstrip("'") + str(full)
                starts_with_year = day[:4] == year
                date = parser.parse(text, default=_EPOCH, dayfirst=not starts_with_year)
        except (ValueError, OverflowError):
            return None
        return (date - _EPOCH) // _MICROSECOND if date else None

    def fits_either_order(self, day: str) -> bool:
        """Tell whether a text is a date with the day first, or with the month first."""
        readings = (self.microseconds(day, order) for order in ("dmy", "mdy"))
        return day in self._ambiguous and any(x is not None for x in readings)


def _year_from(first: int, short: int) -> int:
    """Return the first year from `first` on that ends in two digits."""
    return first + (short - first) % 100


def _first_year(short_years: set[int], full_years: set[int]) -> int:
    """Return the start of a century in which to read two-digit years.

    They come as close together as they can, the full years included, and then as late.
    The century is centred on them, so that new years are read as the nearest ones.
    """
    if not short_years:
        return Spelling().first_year

    def placed(last: int) -> list[int]:
        return [_year_from(last - 99, short) for short in short_years]

    def span(years: list[int]) -> int:
        return max([*years, *full_years]) - min([*years, *full_years])

    last_years = range(_LATEST_SHORT_YEAR, _LATEST_SHORT_YEAR - 200, -1)
    years = min(map(placed, last_years), key=span)
    spare = 99 - (max(years) - min(years))
    return min(years) - spare // 2


def century_around(dates: Array) -> int:
    """Return the start of a century that is centred on some sorted dates."""
    middle = dates[len(dates) // 2].astype("M8[Y]")
    return 1970 + int(middle.astype(np.int64)) - 50


def _infer_order(dates: list[re.Match[str]]) -> tuple[Any, str]:
    """Return the order of fields that fits most dates, and the doubt about it, if any.

    If several orders fit as many, the order is "". That is a doubt only if they read
    some date differently, which they do not for 03/03/2024.
    """
    n_misfits = {
        order: sum(_day_and_month(date, order) is None for date in dates)
        for order in ("dmy", "mdy", "ymd")
    }
    if any(date[2] != "-" for date in dates):
        # A short year seldom comes first without dashes, so many dates must show that.
        n_misfits["ymd"] += len(dates) // 5 + 1
    best, *tied = (x for x in n_misfits if n_misfits[x] == min(n_misfits.values()))
    if tied == ["mdy"] and (monthly := _order_of_monthly(dates)):
        return monthly, ""
    for other in tied:
        for date in dates:
            if _day_and_month(date, best) != _day_and_month(date, other):
                what = "year" if other == "ymd" else "month"
                return "", (
                    f"day and {what} cannot be told apart in {date[0]!r} and the rest. "
                    f"{_CONVERT}"
                )
    return ("", "") if tied else (best, "")


def _order_of_monthly(dates: list[re.Match[str]]) -> str:
    """Return the order if the dates are the first days of months over some years."""
    firsts, seconds, years = ({int(x[k]) for x in dates} for k in (1, 3, 4))
    if len(years) == 1 or firsts == seconds:
        return ""
    return "dmy" if firsts == {1} else "mdy" if seconds == {1} else ""


def _day_and_month(date: re.Match[str], order: str) -> tuple[int, int] | None:
    """Return the day and the month, if they are possible in this order."""
    if order == "ymd" and not len(date[1]) == len(date[4]) == 2:
        return None
    field = dict(zip(order, map(int, date.group(1, 3, 4)), strict=True))
    possible = 1 <= field["d"] <= 31 and 1 <= field["m"] <= 12
    return (field["d"], field["m"]) if possible else None


def _clock(text: str) -> _Clock | None:
    """Read a time of day, or return None if it is none. Empty text is midnight."""
    if text and not _CLOCK.fullmatch(text):
        return None
    try:
        clock = datetime.time.fromisoformat(text or "00:00")
        time = datetime.datetime.combine(_EPOCH, clock)
    except ValueError:
        try:
            time = parser.parse(text, default=_EPOCH, tzinfos={"UTC": 0, "GMT": 0})
        except ValueError:
            return None
    local = time.replace(tzinfo=None) - _EPOCH
    offset = time.utcoffset() or datetime.timedelta()
    return _Clock((local - offset) // _MICROSECOND, time.tzinfo is not None)
