"""What a single cell means: a gap, a number, a date or a category."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._typing import Array

DEFAULT_MARKERS = ("?", "*", "")

_INTEGER = re.compile(r"[+-]?[0-9]{1,300}")
_FLOAT = re.compile(
    r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf(inity)?)", re.I
)
_NAN_AS_TEXT = ("nan", "NaN")  # what NumPy makes of a gap in an array of text


def plain(value: Any) -> Any:
    """Return `value` as an ordinary Python object, or None for NaN and its kin."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    equal = value == value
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


def as_number(value: Any) -> int | float | None:
    """Return the number that a plain value is or spells, if any."""
    if isinstance(value, str):
        text = value.strip()
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _FLOAT.fullmatch(text) else None
    return value if type(value) in (int, float) else None


def as_time(value: Any) -> Any:
    """Return a date (in UTC, if it has a zone) or duration in NumPy's form, if any."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value
    if hasattr(value, "asm8"):  # pandas, which keeps nanoseconds
        return value.asm8
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, datetime.date):
        return np.datetime64(value)
    return np.timedelta64(value) if isinstance(value, datetime.timedelta) else None


def category_key(value: Any) -> tuple[int, Any]:
    """Return what identifies and orders a category, whatever its type."""
    if isinstance(value, str):
        return 2, value.strip()
    if isinstance(value, int | float):
        return 0, value
    time = as_time(value)
    if time is None:
        return 2, str(value)
    ticks = time.astype(time.dtype.kind + "8[us]").astype(np.int64)
    return 1, int(ticks)


def _loose_key(value: Any) -> tuple[int, Any]:
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        return 0, value.strip().lower() == "true"
    number = as_number(value)
    return category_key(value if number is None else number)


def category_lookup(levels: Sequence[Any]) -> Callable[[Any], int]:
    """Return a function from a value to its code among `levels`, or 0.

    The same file can give 1, 1.0 or "01" in one column, depending on what else is
    in it. So a value without an exact match is matched across types, though never
    as text against other text.
    """
    exact = {category_key(x): code for code, x in enumerate(levels, 1)}
    loose = {_loose_key(x): code for code, x in enumerate(levels, 1)}

    def lookup(value: Any) -> int:
        if (key := category_key(value)) in exact:
            return exact[key]
        code = loose.get(_loose_key(value), 0)
        both_text = (
            code > 0 and isinstance(value, str) and isinstance(levels[code - 1], str)
        )
        return 0 if both_text else code

    return lookup


class Markers:
    """The values that stand for a gap; with `words`, all text that is not a number."""

    def __init__(self, missing_values: Any, *, words: bool = False) -> None:
        self._words = words
        if isinstance(missing_values, str | bytes) or not isinstance(
            missing_values, Iterable
        ):
            missing_values = [missing_values]
        self.values = [x for x in map(plain, missing_values) if x is not None]
        for value in self.values:
            if not isinstance(value, str | int | float):
                raise TypeError(
                    f"missing_values must hold text or numbers; got {value!r}."
                )
        self._texts = {x.strip() for x in self.values if isinstance(x, str)}
        self._texts.update(_NAN_AS_TEXT)
        self._numbers = {as_number(x) for x in self.values} - {None}

    def is_gap(self, value: Any) -> bool:
        """Tell whether a plain value is missing."""
        if value is None or (isinstance(value, str) and value.strip() in self._texts):
            return True
        if self._words and isinstance(value, str) and as_number(value) is None:
            return True
        return bool(self._numbers) and as_number(value) in self._numbers

    def among(self, numbers: Array) -> Array:
        """Return the mask of the markers in an array of a numeric dtype."""
        found = np.zeros(len(numbers), bool)
        if numbers.dtype.kind in "iuf":
            for marker in self._numbers:
                found |= numbers == marker
        return found
