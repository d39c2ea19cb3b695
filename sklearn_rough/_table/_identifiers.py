"""Find the identifiers: columns that only name the rows.

Such a column tells all rows apart, so it is a reduct by itself, but it predicts
nothing.
"""

import re
from collections.abc import Hashable, Sequence
from functools import cache

import numpy as np

from .._observations import Observations
from .._typing import Array
from ._columns import Column

# Fewer texts than this could all differ by coincidence. Numbers need a name such as
# "id" as well, so fewer of them will do.
MIN_TEXTS = 10
MIN_NUMBERS = 3
UNIQUE_SHARE = 0.9  # people's names repeat now and then, and still identify rows

_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+|#")
_THINGS = (
    "account|case|client|cust|customer|employee|emp|invoice|item|loan|member|obs|order|"
    "passenger|patient|person|policy|product|record|row|sample|session|student|subject|"
    "ticket|transaction|user"
)
_SAYS_IDENTIFIER = re.compile(
    rf"""(.*\ )?(ids?|u?uid|guid|identifier)(\ .*)?
    | (?!.*\b(year|month|week|day)\b)
      (.*\ )?(no|nr|nbr|num|number|\#|key|code|ref|serial)
    | ({_THINGS})\ ?(id|no|nr|num|number|key|index|idx|names?)
    | unnamed.* | index(\ level)? | idx | row | obs | observation | record | case
    | s(no|n|l) | pk | phone""",
    re.VERBOSE,
)


def find_identifiers(columns: Sequence[Column], eligible: Sequence[bool]) -> list[bool]:
    """Return a mask of the identifiers among the eligible columns."""

    @cache
    def observations() -> Observations:
        # Only the distinct rows are needed, so the columns' types do not matter.
        codes = [x.codes for x in columns]
        return Observations.of(codes, len(codes[0]), n_numbers=[0] * len(codes))

    def is_identifier(column: Column) -> bool:
        if not (_is_text(column) or _is_numbering(column)):
            return False
        if identifies(column, column.counts):
            return True
        # A column whose values mostly repeat names a kind of row, such as a product.
        if 2 * len(column.levels) < UNIQUE_SHARE * column.counts.sum():
            return False
        # Otherwise the repeats may be due to oversampling, so equal rows count once.
        distinct_rows = observations().rows
        return identifies(column, np.bincount(column.codes[distinct_rows])[1:])

    return [ok and is_identifier(x) for x, ok in zip(columns, eligible, strict=True)]


def identifies(column: Column, counts: Array) -> bool:
    """Tell whether a column is an identifier, given how often each value occurs."""
    n_known = int(counts.sum())
    n_single = int((counts == 1).sum())
    if _is_text(column):
        return n_known >= MIN_TEXTS and n_single > UNIQUE_SHARE * n_known
    return _is_numbering(column) and n_single == n_known >= MIN_NUMBERS


def _is_text(column: Column) -> bool:
    return len(column.texts) >= len(column.levels)


def _is_numbering(column: Column) -> bool:
    """Tell whether a column holds whole numbers, under a name that says identifier."""
    levels = column.levels
    are_whole = levels.dtype.kind in "iu" or (
        levels.dtype == object and all(type(x) is int for x in levels)
    )
    return are_whole and not column.spelling.unit and _says_identifier(column.name)


def _says_identifier(name: Hashable) -> bool:
    name = name[-1] if isinstance(name, tuple) and name else name
    if not isinstance(name, str):
        return False
    words = " ".join(_WORDS.findall(name)).lower()
    return not name.strip() or bool(_SAYS_IDENTIFIER.fullmatch(words))
