"""Convert single cells from any library to plain values, and recognise gaps."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._typing import Array

DEFAULT_MARKERS = ("?", "*", "")

# With at most 300 digits, an integer can still be converted to a float.
_INTEGER = re.compile(r"[+-]?[0-9]{1,300}")
_FLOAT = re.compile(
    r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf(inity)?)", re.I
)
NAN_AS_TEXT = ("nan", "NaN")  # what NumPy makes of a gap in an array of text


def plain(value: Any) -> Any:
    """Return `value` as a Python object or a NumPy time; None for NaN, NaT and NA."""
    if isinstance(value, str):
        return str.__str__(value)  # the bare text of a subclass, such as an enum
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    equal = value == value  # false for NaN and NaT, and NA for NA
    if equal is not True and equal is not np.True_:
        return None
    if isinstance(value, np.floating):
        value = float(str(value))  # a float32 0.1 is 0.1
    elif isinstance(value, np.datetime64 | np.timedelta64):
        return value
    elif isinstance(value, np.generic):
        return value.item()
    elif isinstance(value, Decimal | Real) and not isinstance(value, int | float):
        number: Any = value
        whole = abs(number) < np.inf and number == int(number)
        value = int(number) if whole else float(number)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def unwidened(value: Any) -> Any:
    """Return 0.1 for 0.10000000149011612, which is a float32 that was widened."""
    # Such a value prints with many digits. Past 1e38 a float32 may overflow.
    if type(value) is float and len(repr(value)) > 15 and abs(value) < 1e38:
        narrow = np.float32(value)
        return plain(narrow) if float(narrow) == value else value
    return value


def normal_form(text: str) -> str:
    """Return text without its padding, and with one spelling for each character."""
    if text.isascii():
        return text.strip()
    # The compatibility form would turn ten squared into 102.
    has_powers = any(c.isdigit() and not c.isdecimal() for c in text)
    return unicodedata.normalize("NFC" if has_powers else "NFKC", text).strip()


def normal_forms(values: list[Any]) -> list[Any]:
    """Return the values with each text in its normal form."""
    with suppress(TypeError):  # a fast path, if all are ASCII text
        if all(map(str.isascii, values)):
            return list(map(str.strip, values))
    return [normal_form(x) if type(x) is str else x for x in values]


def as_number(value: Any) -> int | float | None:
    """Return a plain value as a number, or None. Text must be in Python's syntax."""
    if isinstance(value, str):
        text = value.strip()
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _FLOAT.fullmatch(text) else None
    return value if type(value) in (int, float) else None


def as_time(value: Any) -> Any:
    """Return a date or duration as a NumPy time, or None. A zone is turned to UTC."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value
    if hasattr(value, "asm8"):  # pandas, which keeps nanoseconds
        return value.asm8
    if has_zone(value):
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, datetime.date):
        return np.datetime64(value)
    return np.timedelta64(value) if isinstance(value, datetime.timedelta) else None


def has_zone(value: Any) -> bool:
    """Tell whether a value is a date with a time zone."""
    return isinstance(value, datetime.datetime) and value.tzinfo is not None


def _as_marker(value: Any) -> Any:
    """Return a date or a time of day as its text, and any other marker as it is."""
    is_time = isinstance(value, datetime.date | datetime.time | np.datetime64)
    return str(value) if is_time else value


class Markers:
    """Some values that count as gaps, as listed in `missing_values`."""

    def __init__(self, missing_values: Any) -> None:
        is_text = isinstance(missing_values, str | bytes)
        if is_text or not isinstance(missing_values, Iterable):
            missing_values = [missing_values]
        self.values = [
            _as_marker(x) for x in map(plain, missing_values) if x is not None
        ]
        for value in self.values:
            if not isinstance(value, str | int | float):
                raise TypeError(
                    f"missing_values must hold text, numbers or dates; got {value!r}."
                )
        self._texts = {x.strip() for x in self.values if isinstance(x, str)}
        self._texts.update(NAN_AS_TEXT)
        self._numbers = {as_number(x) for x in self.values} - {None}
        self.has_numbers = bool(self._numbers)

    def beside(self, own: tuple[Any, ...]) -> "Markers":
        """Return these markers together with a column's own."""
        return Markers([*self.values, *own]) if own else self

    def on_scale(self, order: tuple[Any, ...]) -> "Markers":
        """Return the markers of ordered categories: among stars, one star is no gap."""
        if "**" not in order:
            return self
        return Markers([x for x in self.values if x != "*"])

    def is_gap(self, value: Any) -> bool:
        """Tell whether a plain value is missing."""
        if value is None or (isinstance(value, str) and value.strip() in self._texts):
            return True
        return self.has_numbers and as_number(value) in self._numbers

    def among_texts(self, texts: list[str]) -> Array:
        """Return `is_gap` of each text, faster than by calling it on each."""
        test = self.is_gap if self.has_numbers else self._texts.__contains__
        return np.fromiter(map(test, map(str.strip, texts)), bool, len(texts))

    def among(self, numbers: Array) -> Array:
        """Return the mask of the markers in an array of a numeric dtype."""
        found = np.zeros(len(numbers), bool)
        if numbers.dtype.kind in "iuf":
            for marker in self._numbers:
                found |= numbers == marker
        return found


def as_quantities(levels: Array) -> Array:
    """Return numbers or times as floats, with time in seconds since 1970."""
    if levels.dtype.kind == "M" and np.datetime_data(levels.dtype)[0] in ("Y", "M"):
        levels = levels.astype("M8[D]")  # a month has no fixed number of seconds
    if levels.dtype.kind in "Mm":
        return (levels - np.zeros((), levels.dtype)) / np.timedelta64(1, "s")
    return levels.astype(np.float64)
