"""Find the columns that only name the rows: a reduct by themselves, and no use."""

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

import numpy as np

from .._typing import Array
from ._columns import Column

# Fewer values could all differ by coincidence; fewer numbers, even under such a name.
MIN_TEXTS = 10
MIN_NUMBERS = 3
UNIQUE_SHARE = 0.9  # names repeat now and then, and still identify rows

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
    """Mask the identifiers among the eligible columns."""

    @cache
    def distinct_rows() -> Array:
        return first_of_each_row(column.codes for column in columns)

    def is_identifier(column: Column) -> bool:
        if not (_is_text(column) or _is_numbering(column)):
            return False
        if identifies(column, column.counts):
            return True
        # Repeated rows count once, as after oversampling. But where most rows are
        # repeats, the table is one of few kinds of row, and this column is the kind.
        if len(column.levels) < UNIQUE_SHARE * column.counts.sum() / 2:
            return False
        rows = distinct_rows()
        counts = np.bincount(column.codes[rows])[1:]
        return 2 * len(rows) >= len(column.codes) and identifies(column, counts)

    return [ok and is_identifier(x) for x, ok in zip(columns, eligible, strict=True)]


def first_of_each_row(codes: Iterable[Array]) -> Array:
    """Return where each distinct row first occurs, given each column's codes."""
    return np.sort(np.unique(hash_of_each_row(codes), return_index=True)[1])


def hash_of_each_row(codes: Iterable[Array]) -> Array:
    """Return 64 well-mixed bits for each row, given each column's codes."""
    hashes = np.zeros(1, np.uint64)
    for column in codes:
        hashes = (hashes ^ hashes >> np.uint64(29)) + column + np.uint64(1)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def identifies(column: Column, counts: Array) -> bool:
    """Tell whether a column whose values occur so often is an identifier."""
    n_known, n_single = int(counts.sum()), int((counts == 1).sum())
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
