"""Decide when two values are the same category, however they are typed or spelled."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._typing import Array
from ._values import as_number, as_time, normal_form

_NUMBER, _TIME, _TEXT = range(3)  # the order in which mixed categories sort


def category_key(value: Any) -> tuple[int, Any]:
    """Return a key by which categories of any type are compared and sorted."""
    if isinstance(value, str):
        return _TEXT, value.strip()
    if isinstance(value, int | float):
        return _NUMBER, value
    time = as_time(value)
    if time is None:
        return _TEXT, str(value)
    ticks = time.astype(time.dtype.kind + "8[us]").astype(np.int64)
    return _TIME, int(ticks)


def _loose_key(value: Any) -> tuple[int, Any]:
    """Return the key of a value, with text read as a number or boolean if it is one."""
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        return _NUMBER, value.strip().lower() == "true"
    number = as_number(value)
    return category_key(value if number is None else number)


def category_lookup(levels: Sequence[Any]) -> Callable[[Any], int]:
    """Return a function that gives a value's code among `levels`, or 0 if it has none.

    One cell of a file may be read as 1, 1.0 or "01", depending on the rest of its
    column. So a value without an exact match may match a level of another type. Two
    texts must match exactly: "01" is not "1".
    """
    exact = {category_key(x): code for code, x in enumerate(levels, 1)}
    loose = {_loose_key(x): code for code, x in enumerate(levels, 1)}

    def lookup(value: Any) -> int:
        key = category_key(value)
        if key in exact:
            return exact[key]
        code = loose.get(_loose_key(value), 0)
        if code and isinstance(value, str) and isinstance(levels[code - 1], str):
            return 0
        return code

    return lookup


def merge_spellings(values: list[Any]) -> tuple[Array, Array]:
    """Return the sorted categories, each in its shortest spelling, and the codes."""
    others = [x for x in values if not isinstance(x, str)]
    if 0 < len(others) < len(values):  # such as 1 and "1", after joining two files
        matches = zip(values, map(category_lookup(others), values), strict=True)
        values = [others[code - 1] if code else x for x, code in matches]
    keys = [
        (_TEXT, normal_form(x)) if type(x) is str else category_key(x) for x in values
    ]
    shortest: dict[tuple[int, Any], Any] = {}
    for key, value in zip(keys, values, strict=True):
        known = shortest.setdefault(key, value)
        if known is not value:
            shortest[key] = min(known, value, key=lambda x: (len(str(x)), str(x)))
    code_of = {key: code for code, key in enumerate(sorted(shortest), 1)}
    levels = np.fromiter(map(shortest.__getitem__, code_of), object, len(code_of))
    return levels, np.fromiter(map(code_of.__getitem__, keys), np.uint32, len(keys))


def without_case(text: str) -> str:
    """Return the normal form of a text, with its letter case folded."""
    return normal_form(text).casefold()


def case_variants(levels: Iterable[Any]) -> list[list[str]]:
    """Return the groups of categories that differ only in letter case."""
    groups: dict[str, list[str]] = {}
    for level in levels:
        if isinstance(level, str):
            groups.setdefault(without_case(level), []).append(level)
    return [group for group in groups.values() if len(group) > 1]


def recognise(values: list[Any], known: Sequence[str]) -> list[Any]:
    """Replace each text among `values` by the known category that it spells, if any.

    Letter case is ignored, except where known categories differ only in case.
    """
    levels = merge_spellings(list(known))[0].tolist()
    ambiguous = {level for group in case_variants(levels) for level in group}
    exact = {normal_form(level): level for level in levels}
    loose = {without_case(level): level for level in levels if level not in ambiguous}

    def known_form(text: str) -> str:
        return exact.get(normal_form(text), loose.get(without_case(text), text))

    return [known_form(x) if isinstance(x, str) else x for x in values]
