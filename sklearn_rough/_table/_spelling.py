"""How a column writes its numbers or dates as text."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._typing import Array

# Up to ten numbers could be codes. More of them, even with a few words, are a quantity.
MANY_VALUES = 10

# Gaps in a column of numbers or dates. Elsewhere NA may well be North America.
GAP_WORDS = frozenset(
    spelled
    for word in (
        *("na", "n/a", "n.a.", "null", "nan", "nat", "<na>", "NaT", r"\N", "."),
        *("-", "--", "\N{EN DASH}", "\N{EM DASH}"),
        *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    )
    for spelled in (word, word.upper(), word.title())
) | {"None"}


class Spelling(NamedTuple):
    """What the whole column had to be seen to know."""

    decimal: Literal[".", ","] = "."
    unit: str = ""  # a currency, a percent sign, or a word that the numbers carry
    date_order: Literal["", "dmy", "mdy", "ymd"] = ""  # of dates like 03/04/05


@dataclass(frozen=True)
class Parsed:
    """The outcome of reading distinct values as numbers, or as times."""

    values: Array | None  # one for each, if all of them could be read
    spelling: Spelling = Spelling()
    utc: bool = False
    are_times: bool = False
    misfits: list[Any] = field(default_factory=list)  # of the kind, spelled otherwise
    words: list[Any] = field(default_factory=list)  # not of the kind at all
    doubt: str = ""  # why values that all look right still cannot be read
