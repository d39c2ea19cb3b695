"""How a column writes its numbers or dates as text."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._typing import Array

# Up to ten numbers could be codes. More of them, even with a few words, are a quantity.
MANY_VALUES = 10

# These are gaps only among numbers or dates. Elsewhere NA may well be North America.
_GAP_WORDS = (
    "na n/a n.a. null nan nat <na> NaT \\N . - -- \N{EN DASH} \N{EM DASH} "
    "#n/a #div/0! #value! #ref! #num! #name? #null!"
)
GAP_WORDS = frozenset(
    f"{_GAP_WORDS} {_GAP_WORDS.upper()} {_GAP_WORDS.title()} None".split()
)


class Spelling(NamedTuple):
    """The conventions of a column, learned at fit since one value may not show them."""

    decimal: Literal[".", ",", ""] = "."  # "" for money in which no mark was seen
    unit: str = ""  # a currency, a percent sign, or a word that the numbers carry
    date_order: Literal["", "dmy", "mdy", "ymd"] = ""  # of dates like 03/04/05
    has_short_years: bool = False  # whether some years had two digits
    has_short_months: bool = False  # whether Mar-16 is a month, as Mar-55 shows
    first_year: int = 1969  # a two-digit year is one of the hundred from this one on


@dataclass(frozen=True)
class Parsed:
    """The outcome of reading distinct values as numbers, or as times."""

    values: Array | None  # one for each value, or None if any could not be read
    spelling: Spelling = Spelling()
    utc: bool = False
    is_clock: bool = False  # whether the values are times of day
    guess: str = ""  # a reading that may be wrong, and what to do then
    # Quantities that are written in another way than the rest, such as €5 among dollars
    misfits: list[Any] = field(default_factory=list)
    words: list[Any] = field(default_factory=list)  # values that are no such quantity
    doubt: str = ""  # why the values cannot be read, although each one looks right
