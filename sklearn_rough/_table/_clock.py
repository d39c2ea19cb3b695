"""Read and write times of day, which are held as the time since midnight."""

import datetime
import re
from typing import Any

import numpy as np

from ._spelling import Parsed, Spelling

# Hours may pass 23, as they do in timetables. Only "am" or "pm" can replace minutes.
_TIME_OF_DAY = re.compile(
    r"""(?P<hours>\d{1,3}) (?=:|\ ?[ap])
    (?: :(?P<minutes>[0-5]\d) (?: :(?P<seconds>[0-5]\d(?:\.\d{1,9})?) )? )?
    (?: \ ?(?P<half>[ap])\.?m\.? )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SECOND = 10**6  # in microseconds


def read_clock_times(values: list[Any], fitted: Spelling | None = None) -> Parsed:
    """Read values such as 08:30, 17:45:10 and 9:05 PM, or `datetime.time` objects."""
    matches = [
        _TIME_OF_DAY.fullmatch(str(x)) if isinstance(x, str | datetime.time) else None
        for x in values
    ]
    if fitted is None and _mixes_minutes_and_hours([x for x in matches if x]):
        return Parsed(None, words=values)
    times = [match and _microseconds(match) for match in matches]
    words = [x for x, time in zip(values, times, strict=True) if time is None]
    if words:
        return Parsed(None, words=words)
    return Parsed(np.array(times, "m8[us]"), is_clock=True)


def _mixes_minutes_and_hours(matches: list[re.Match[str]]) -> bool:
    """Tell whether the values are like 59:30 and 1:02:10, which are no clock's."""
    short = [int(x["hours"]) for x in matches if x["minutes"] and not x["seconds"]]
    long = [int(x["hours"]) for x in matches if x["seconds"]]
    return bool(short and long) and (max(short) > 24 or min(short) > max(long))


def _microseconds(match: re.Match[str]) -> int | None:
    hours = int(match["hours"])
    if match["half"]:
        if hours > 12:
            return None
        hours = hours % 12 + 12 * (match["half"] in "pP")
    minutes = 60 * hours + int(match["minutes"] or 0)
    return 60 * minutes * _SECOND + round(float(match["seconds"] or 0) * _SECOND)


def write_clock_time(time: np.timedelta64) -> str:
    """Return the time since midnight as a clock shows it, with any seconds."""
    microseconds = int(time / np.timedelta64(1, "us"))
    minutes, rest = divmod(abs(microseconds), 60 * _SECOND)
    text = f"{'-' * (microseconds < 0)}{minutes // 60:02}:{minutes % 60:02}"
    seconds = f"{rest / _SECOND:09.6f}".rstrip("0").rstrip(".")
    return f"{text}:{seconds}" if rest else text
