"""Read numbers as people type them: $1,200.50, 8.9%, 1.234,5, (40), 12 kg."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from .._typing import Array
from ._cells import EXACT_FLOAT
from ._spelling import MANY_VALUES, Parsed, Spelling
from ._values import as_number

# None of these has thousandths, as the dinars do.
_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[¢-¥฿₠-⃀]"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|kr\.?|Rs\.?|zł|Kč"
    r"|ARS|CLP|COP|CZK|HUF|IDR|KRW|MXN|RON|RUB|TRY|VND|ZAR|Ft|Rp\.?|TL|lei|[Ee]uros?"
)
# A sign or an opening bracket may come before the currency or after it ("late"), and a
# unit before the digits or after them. The conditional groups allow only one of each.
_AMOUNT = re.compile(
    rf"""(?P<open>\()? (?P<sign>[+-])?
    (?:(?P<before>{_CURRENCY}|%)\ ?)?
    (?(open)|(?P<late_open>\()?) (?(sign)|(?P<late>[+-])?)
    (?P<digits>[.,]?[0-9](?:[0-9.,'\ ]*[0-9])?) (?P<power>[eE][+-]?[0-9]{{1,3}})?
    (?(before)|(?:\ ?(?P<after>{_CURRENCY}|%)|\ (?P<word>(?:[^\W\d_]|[/°]){{1,12}}))?)
    (?(open)\)|(?(late_open)\)))""",
    re.VERBOSE,
)
# The valid digits for each decimal mark. They are grouped in threes or, as in India, in
# twos before the last three. SQL's regular expressions can read these too.
DIGITS = {
    ".": "([0-9]*|[1-9][0-9]{0,2}([,' ][0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3})"
    "([.][0-9]+)?",
    ",": "([0-9]*|[1-9][0-9]{0,2}([.' ][0-9]{3})+)(,[0-9]+)?",
}
GROUP_MARKS = {".": ",' ", ",": ".' "}
_IS_VALID = {mark: re.compile(digits).fullmatch for mark, digits in DIGITS.items()}
_AS_PYTHON = {x: str.maketrans(x, ".", marks) for x, marks in GROUP_MARKS.items()}
_THOUSANDS_OR_NOT = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_AS_ASCII = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")


class _Amount(NamedTuple):
    """A number in parts, before it is known which mark is the decimal one."""

    sign: str
    digits: str
    power: str
    unit: str
    unit_is_word: bool

    @property
    def has_mark(self) -> bool:
        """Whether the digits hold a point or a comma."""
        return "." in self.digits or "," in self.digits

    def number(self, decimal: str) -> int | float | None:
        """Return the number under a decimal mark, or None if that does not fit."""
        decimal = decimal or _decimal_of_money([self])
        if not _IS_VALID[decimal](self.digits):
            return None
        digits = self.digits.translate(_AS_PYTHON[decimal])
        return as_number(self.sign + digits + self.power)


def read_numbers(values: list[Any], fitted: Spelling | None = None) -> Parsed:
    """Read values as numbers, in the `fitted` spelling or in one that fits them all."""
    as_python = list(map(as_number, values))
    if None not in as_python and (fitted is None or fitted.decimal == "."):
        return Parsed(_exact_array(as_python), fitted or Spelling())
    amounts = [_split(x) if isinstance(x, str) else None for x in values]
    unit = _usual_unit(amounts) if fitted is None else fitted.unit
    units = forms_of_unit(unit)

    def read(decimal: str) -> list[Any]:
        numbers = []
        for value, number, amount in zip(values, as_python, amounts, strict=True):
            if amount is not None:
                number = amount.number(decimal) if amount.unit in ("", *units) else None
            elif decimal == "," and isinstance(value, str):
                number = None  # Python's reading of it assumed a decimal point
            numbers.append(number)
        return numbers

    spellings = [fitted] if fitted else _spellings(unit, [x for x in amounts if x])
    readings = []
    for spelling in spellings:
        numbers = read(spelling.decimal)
        if None not in numbers:
            guess = _guess_about_money(spelling, [x for x in amounts if x])
            return Parsed(_exact_array(numbers), spelling, guess=guess)
        readings.append(numbers)
    best = min(readings, key=lambda numbers: numbers.count(None))
    misfits: list[Any] = []
    words: list[Any] = []
    for value, number, amount in zip(values, best, amounts, strict=True):
        if number is None and _is_misfit(amount, units):
            misfits.append(value)
        elif number is None:
            words.append(value)
    return Parsed(None, misfits=misfits, words=words)


def forms_of_unit(unit: str) -> list[str]:
    """Return a unit's plural and singular, as in months and month, or else just it."""
    singular = unit.removesuffix("s")
    is_word = len(singular) > 1 and singular.isalpha()  # ms is no plural of m
    return [f"{singular}s", singular] if is_word and not unit.isupper() else [unit]


def is_currency(unit: str) -> bool:
    """Tell whether a unit is money."""
    return re.fullmatch(_CURRENCY, unit) is not None


def _spellings(unit: str, amounts: list[_Amount]) -> list[Spelling]:
    """Return the spellings that some amounts may have, the likeliest first."""
    if is_currency(unit) and not any(x.has_mark for x in amounts):
        return [Spelling("", unit)]
    if is_currency(unit) and _decimal_of_money(amounts) == ",":
        return [Spelling(",", unit), Spelling(".", unit)]
    return [Spelling(".", unit), Spelling(",", unit)]


def _decimal_of_money(amounts: list[_Amount]) -> str:
    """Return a decimal mark under which the amounts have no thousandths, if any."""
    fits_comma = all(_IS_VALID[","](x.digits) for x in amounts)
    has_thousandths = any(x.digits[-4:-3] == "," for x in amounts)
    return "," if fits_comma and not has_thousandths else "."


def _guess_about_money(spelling: Spelling, amounts: list[_Amount]) -> str:
    """Warn of amounts such as 1.200, unless the rest show that they are thousands."""
    if not is_currency(spelling.unit):
        return ""
    doubtful = [x.digits for x in amounts if _THOUSANDS_OR_NOT.fullmatch(x.digits)]
    if not doubtful or (spelling.decimal == "," and len(doubtful) < len(amounts)):
        return ""
    reading = "thousands" if spelling.decimal == "," else "decimals"
    return (
        f"the point in amounts such as {min(doubtful)} is taken to mark {reading}. If "
        "that is wrong, write them as plain numbers"
    )


def _is_misfit(amount: _Amount | None, units: list[str]) -> bool:
    """Tell whether an unread value is a number in another currency or decimal mark."""
    if amount is None or (amount.unit_is_word and amount.unit not in units):
        return False
    return any(amount.number(decimal) is not None for decimal in ".,")


def _split(text: str) -> _Amount | None:
    match = _AMOUNT.fullmatch(text.translate(_AS_ASCII))
    if match is None:
        return None
    in_brackets = match["open"] or match["late_open"]  # accountants write -40 as (40)
    return _Amount(
        sign="-" if in_brackets else (match["sign"] or match["late"] or ""),
        digits=match["digits"],
        power=match["power"] or "",
        unit=match["before"] or match["after"] or match["word"] or "",
        unit_is_word=bool(match["word"]),
    )


def _usual_unit(amounts: list[_Amount | None]) -> str:
    """Return the most frequent unit. A word is a unit only if many values carry it."""
    counts = Counter((x.unit, x.unit_is_word) for x in amounts if x and x.unit)
    units = [
        (count, unit)
        for (unit, is_word), count in counts.items()
        if not is_word
        or sum(counts[x, True] for x in forms_of_unit(unit)) > MANY_VALUES
    ]
    return max(units, default=(0, ""))[1]


def _exact_array(numbers: list[Any]) -> Array:
    """Return integers or floats if either holds every number, and objects otherwise."""
    if all(type(x) is int and abs(x) < 2**63 for x in numbers):
        return np.array(numbers, np.int64)
    fits = all(abs(x) <= EXACT_FLOAT or x == float(x) for x in numbers)
    return np.array(numbers, np.float64 if fits else object)
