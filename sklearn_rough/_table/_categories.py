"""When two values are the same category."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._typing import Array
from ._values import as_number, as_time, normal_form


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


def merge_spellings(values: list[Any]) -> tuple[Array, Array]:
    """Return the sorted categories in their tidiest spellings, and a code for each."""
    typed = [x for x in values if not isinstance(x, str)]
    if 0 < len(typed) < len(values):  # 1 and "1", as after joining two files
        lookup = category_lookup(typed)
        values = [typed[code - 1] if (code := lookup(x)) else x for x in values]
    keys = [(2, normal_form(x)) if type(x) is str else category_key(x) for x in values]
    tidiest: dict[tuple[int, Any], Any] = {}
    for key, value in zip(keys, values, strict=True):
        known = tidiest.setdefault(key, value)
        if known is not value:
            tidiest[key] = min(known, value, key=lambda x: (len(str(x)), str(x)))
    code_of = {key: code for code, key in enumerate(sorted(tidiest), 1)}
    levels = np.fromiter(map(tidiest.__getitem__, code_of), object, len(code_of))
    return levels, np.fromiter(map(code_of.__getitem__, keys), np.uint32, len(keys))


def without_case(text: str) -> str:
    """Return what all spellings of a text share, in whatever letter case."""
    return normal_form(text).casefold()


def case_variants(levels: Iterable[Any]) -> list[list[str]]:
    """Return the groups of categories that differ only in letter case."""
    groups: dict[str, list[str]] = {}
    for level in levels:
        if isinstance(level, str):
            groups.setdefault(without_case(level), []).append(level)
    return [group for group in groups.values() if len(group) > 1]


def recognise(values: list[Any], known: Sequence[str]) -> list[Any]:
    """Replace each value that is another spelling of just one known text by that."""
    levels = merge_spellings(list(known))[0].tolist()
    in_doubt = {level for group in case_variants(levels) for level in group}
    exact = {normal_form(level): level for level in levels}
    loose = {without_case(level): level for level in levels if level not in in_doubt}
    return [
        exact.get(normal_form(x), loose.get(without_case(x), x))
        if isinstance(x, str)
        else x
        for x in values
    ]
