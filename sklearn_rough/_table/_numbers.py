"""Read numbers as people type them: $1,200.50, 8.9%, 1.234,5, (40), 12 kg."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from .._typing import Array
from ._cells import EXACT_FLOAT
from ._spelling import MANY_VALUES, Parsed, Spelling
from ._values import as_number

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[¢-¥฿₠-⃀]"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|kr\.?|Rs\.?|zł|Kč"
)
_AMOUNT = re.compile(
    rf"""(?P<open>\()? (?P<sign>[+-])?
    (?:(?P<before>{_CURRENCY}|%)\ ?)?
    (?(open)|(?P<late_open>\()?) (?(sign)|(?P<late>[+-])?)
    (?P<digits>[.,]?[0-9](?:[0-9.,'\ ]*[0-9])?) (?P<power>[eE][+-]?[0-9]{{1,3}})?
    (?(before)|(?:\ ?(?P<after>{_CURRENCY}|%)|\ (?P<word>(?:[^\W\d_]|[/°]){{1,12}}))?)
    (?(open)\)|(?(late_open)\)))""",
    re.VERBOSE,
)
# Thousands come in threes; in India, in twos before the last three.
_DIGITS = {
    ".": re.compile(
        r"([0-9]*|[1-9][0-9]{0,2}([,' ][0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3})"
        r"(\.[0-9]+)?"
    ),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([.' ][0-9]{3})+)(,[0-9]+)?"),
}
_AS_PYTHON = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_AS_TYPED = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")


class _Amount(NamedTuple):
    """A number in parts, before it is known which mark is the decimal one."""

    sign: str
    digits: str
    power: str
    unit: str
    unit_is_word: bool

    def number(self, decimal: str) -> int | float | None:
        if not _DIGITS[decimal].fullmatch(self.digits):
            return None
        digits = self.digits.translate(_AS_PYTHON[decimal])
        return as_number(self.sign + digits + self.power)


def read_numbers(values: list[Any], fitted: Spelling | None = None) -> Parsed:
    """Read values by the spelling that was fitted, or by the one that suits all."""
    as_python = list(map(as_number, values))
    if None not in as_python and (fitted is None or fitted.decimal == "."):
        return Parsed(_exact_array(as_python), fitted or Spelling())
    amounts = [_split(x) if isinstance(x, str) else None for x in values]
    unit = _usual_unit(amounts) if fitted is None else fitted.unit

    def read(decimal: str) -> list[Any]:
        return [
            (number if decimal == "." or not isinstance(value, str) else None)
            if amount is None
            else amount.number(decimal)
            if amount.unit in ("", unit)
            else None
            for value, number, amount in zip(values, as_python, amounts, strict=True)
        ]

    spellings = [fitted] if fitted else [Spelling(".", unit), Spelling(",", unit)]
    readings = []
    for spelling in spellings:
        readings.append(read(spelling.decimal))
        if None not in readings[-1]:
            return Parsed(_exact_array(readings[-1]), spelling)
    best = min(readings, key=lambda numbers: numbers.count(None))
    misfits: list[Any] = []
    words: list[Any] = []
    for value, number, amount in zip(values, best, amounts, strict=True):
        if number is None:
            is_number = amount and any(amount.number(x) is not None for x in ".,")
            is_word = amount and amount.unit_is_word and amount.unit != unit
            (misfits if is_number and not is_word else words).append(value)
    return Parsed(None, misfits=misfits, words=words)


def _split(text: str) -> _Amount | None:
    match = _AMOUNT.fullmatch(text.translate(_AS_TYPED))
    if match is None:
        return None
    in_brackets = match["open"] or match["late_open"]  # a loss, to an accountant
    sign = "-" if in_brackets else match["sign"] or match["late"] or ""
    unit = match["before"] or match["after"] or match["word"] or ""
    return _Amount(
        sign, match["digits"], match["power"] or "", unit, bool(match["word"])
    )


def _usual_unit(amounts: list[_Amount | None]) -> str:
    """Return the most frequent unit. A word counts as one only after many numbers."""
    counts = Counter((x.unit, x.unit_is_word) for x in amounts if x and x.unit)
    units = [
        (count, unit)
        for (unit, is_word), count in counts.items()
        if count > MANY_VALUES or not is_word
    ]
    return max(units, default=(0, ""))[1]


def _exact_array(numbers: list[Any]) -> Array:
    """Return integers or floats if either holds every number, and objects otherwise."""
    if all(type(x) is int and abs(x) < 2**63 for x in numbers):
        return np.array(numbers, np.int64)
    fits = all(abs(x) <= EXACT_FLOAT or x == float(x) for x in numbers)
    return np.array(numbers, np.float64 if fits else object)
