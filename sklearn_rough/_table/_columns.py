"""Decide what kind of column some cells are, and put their levels in order."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from .._typing import Array
from ._cells import EXACT_FLOAT, Cells, as_integers_if_whole, from_array
from ._values import Markers, as_number, as_time, category_key, category_lookup, plain

Kind: TypeAlias = Literal["categorical", "number", "date", "duration"]

# Up to ten numbers could be codes. More of them, with a few words, are a quantity.
MANY_NUMBERS = 10
FEW_WORDS = 5
_FORMATTED_NUMBER = re.compile(
    r"""\N{MINUS SIGN}\d[\d.,\s]*
    | [+-]? (
        \d[\d.\s']* (,\d+)+ (\.\d+)? (e[+-]?\d+)?  # 1,5 or 1.234,5 or 1,234.5
        | \d{1,3} ([\s']\d{3})+ (\.\d+)?           # 1 234
        | [$€£]\s?-?\d[\d.,\s]* | \d[\d.,\s]*[$€£%]
    )""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Column:
    """A typed column: row ``i`` holds ``levels[codes[i] - 1]``, and code 0 is a gap.

    The levels are sorted, so codes do not depend on the container or the row order.
    """

    name: Hashable
    kind: Kind
    levels: Array
    codes: Array
    inferred: bool = False  # categorical because of its text, not by dtype or request
    utc: bool = False

    @cached_property
    def counts(self) -> Array:
        """The number of rows at each level."""
        return np.bincount(self.codes, minlength=len(self.levels) + 1)[1:]

    @cached_property
    def has_gaps(self) -> bool:
        """Whether any row is missing."""
        return not self.codes.all()

    def take(self, rows: Array) -> "Column":
        """Return the column of some rows, without the levels that are gone."""
        taken = replace(self, codes=self.codes[rows])
        cells = Cells(taken.levels, taken.codes).keep(taken.counts > 0)
        return replace(self, levels=cells.levels, codes=cells.codes)


def read_column(
    cells: Cells, name: Hashable, markers: Markers, categorical: bool | None = None
) -> Column:
    """Type a column: as a category, as a quantity, or (None) as its cells suggest."""
    if categorical is None and cells.typed_categorical:
        categorical = True
    if cells.levels.dtype != object:
        cells = cells.keep(~markers.among(cells.levels))
        if not categorical:
            return _quantity(cells, name)

    values = [plain(x) for x in cells.levels]
    known = np.array([not markers.is_gap(x) for x in values], bool)
    values = [x for x, keep in zip(values, known, strict=True) if keep]
    cells = cells.keep(known)
    if any(isinstance(x, complex) for x in values):
        raise ValueError(
            f"Complex data not supported: column {name!r}. Split it into its real "
            "and imaginary parts."
        )
    if categorical is False:
        values = [int(x) if isinstance(x, bool) else x for x in values]
    if not categorical:
        quantities = _as_quantities(values)
        if quantities is not None:
            utc = any(getattr(x, "tzinfo", None) is not None for x in values)
            cells = replace(cells, utc=utc)
            return _quantity(cells.recode(quantities.levels, quantities.codes), name)
        _refuse_stray_text(values, name, must_be_numeric=categorical is False)
    return _categories(cells, values, name, inferred=categorical is None)


def _refuse_infinity(values: Any, name: Hashable) -> None:
    if any(isinstance(x, float | np.floating) and np.isinf(x) for x in values):
        raise ValueError(
            f"Column {name!r} contains infinity. Replace it with a finite number, or "
            "add np.inf and -np.inf to missing_values."
        )


def _quantity(cells: Cells, name: Hashable) -> Column:
    levels = cells.levels
    _refuse_infinity([*levels[:1], *levels[-1:]], name)
    levels = as_integers_if_whole(levels)  # they may be, now that markers are gone
    kinds: dict[str, Kind] = {"M": "date", "m": "duration"}
    kind = kinds.get(levels.dtype.kind, "number")
    return Column(name, kind, levels, cells.codes, utc=cells.utc)


def _as_quantities(values: list[Any]) -> Cells | None:
    """Factorize values that are all numbers, all dates or all durations."""
    if values and as_number(values[0]) is None:
        if as_time(values[0]) is None:
            return None
        times = [as_time(x) for x in values]
        return from_array(np.array(times)) if len(set(map(type, times))) == 1 else None
    numbers: list[Any] = [as_number(x) for x in values]
    if None in numbers:
        return None
    if all(abs(x) <= EXACT_FLOAT or x == float(x) for x in numbers):
        if not all(type(x) is int and abs(x) < 2**63 for x in numbers):
            return from_array(np.array(numbers, np.float64))
        return from_array(np.array(numbers, np.int64))
    levels, inverse = np.unique(np.array(numbers, object), return_inverse=True)
    return Cells(levels, inverse + 1)


def _refuse_stray_text(
    values: list[Any], name: Hashable, must_be_numeric: bool
) -> None:
    """Raise if a column that does not parse was still meant to hold quantities."""
    others = [x for x in values if as_number(x) is None and as_time(x) is None]
    formatted = [x for x in others if _FORMATTED_NUMBER.fullmatch(str(x).strip())]
    n_words = len(others) - len(formatted)
    n_numbers = len(values) - n_words
    mostly_numbers = n_numbers > MANY_NUMBERS and n_words <= max(
        FEW_WORDS, n_numbers / 4
    )
    if not (must_be_numeric or mostly_numbers):
        return
    words = set(others) - set(formatted)
    shown = [*sorted(formatted, key=str)[:3], *sorted(words, key=str)[:5]] or values[:5]
    remedies = ["Convert it to one type"] if not others else []
    if formatted:
        remedies.append(
            "Convert decimal commas, separators and signs first, for example with "
            'pd.read_csv(..., decimal=",")'
        )
    if words:
        remedies.append("Correct the words, or list them in missing_values")
    remedies.append("If these are categories, name it in categorical_features at fit")
    state = "was numeric at fit" if must_be_numeric else "looks numeric"
    raise ValueError(
        f"Column {name!r} {state}, but holds {', '.join(map(repr, shown))}. "
        f"{'. '.join(remedies)}."
    )


def _categories(
    cells: Cells, values: list[Any], name: Hashable, inferred: bool
) -> Column:
    _refuse_infinity(values, name)
    typed = [x for x in values if not isinstance(x, str)]
    if 0 < len(typed) < len(values):  # 1 and "1", as after joining two files
        lookup = category_lookup(typed)
        values = [typed[code - 1] if (code := lookup(x)) else x for x in values]
    keys = [category_key(x) for x in values]
    spelling: dict[tuple[int, Any], Any] = {}
    for key, value in sorted(zip(keys, values, strict=True), key=_tidiest_first):
        spelling.setdefault(key, value)
    code_of = {key: code for code, key in enumerate(spelling, 1)}
    levels = np.fromiter(spelling.values(), object, len(spelling))
    cells = cells.recode(levels, np.array([code_of[key] for key in keys], np.uint32))
    return Column(name, "categorical", levels, cells.codes, inferred=inferred)


def _tidiest_first(item: tuple[Any, Any]) -> tuple[Any, int, str]:
    key, value = item
    return key, len(str(value)), str(value)
