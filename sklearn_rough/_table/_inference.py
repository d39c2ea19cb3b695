"""Decide the type of a column: categories, numbers, dates, durations or times of day.

The last four are *quantities*. Text is read as quantities if nearly all its values
spell one. The few words among them are then gaps.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from .._typing import Array
from ._categories import merge_spellings
from ._cells import Cells
from ._columns import (
    READERS,
    Column,
    Kind,
    as_sorted_texts,
    known_values,
    parsed_column,
    quantity_column,
    refuse_infinity,
    show_some,
    without,
)
from ._dates import century_around
from ._spelling import GAP_WORDS, MANY_VALUES, Parsed
from ._values import Markers, normal_forms, plain, unwidened

# Among quantities, up to this many distinct words, or this share of the distinct
# values, are gaps. With less, a few typos would turn numbers into categories. With
# more, codes such as 12, 13 and 14B would be taken for numbers.
_MAX_STRAY_WORDS = 5
_MAX_STRAY_SHARE = 0.2
# Among a few quantities, words that fill many rows are values of the same scale, as 3+
# is after 0, 1 and 2. For up to so many quantities, this share of the rows may be gaps.
_MAX_SHARE_OF_ROWS = {MANY_VALUES: 0.05, 2 * MANY_VALUES: 0.25}
# To save parsing every value, a sample is tried first. At this size, a share of words
# over three times the limit above is not sampling error.
_SAMPLE_SIZE = 100
_SURELY_TEXT_SHARE = 3 * _MAX_STRAY_SHARE
# A fold may have a smaller share of words than its table, but hardly by this factor.
# So a column that would be refused under limits so much wider gets a warning.
_CLOSE_CALL = 2
_INT64_DIGITS = len(str(2**63))


def infer_column(
    cells: Cells,
    name: Hashable,
    markers: Markers,
    categorical: bool | None = None,
    weights: Array | None = None,
) -> Column:
    """Type a column. If `categorical` is None, its dtype and values decide."""
    if cells.levels.dtype != object and not categorical:
        column = quantity_column(cells.keep(~markers.among(cells.levels)), name)
        if column.kind == "date":
            return _with_century(column.without_markers(markers))
        return column
    markers = markers.on_scale(cells.order)
    known, values = known_values(cells, name, markers)
    if categorical is None and (cells.typed_categorical or _is_surely_text(values)):
        categorical = True
    guess = ""
    if not categorical:
        is_declared = categorical is False or not values
        if read := _as_quantities(known, values, name, is_declared, weights):
            return _with_century(read.without_markers(markers))
        guess = _close_call(known, values, name, weights)

    refuse_infinity(values, name)
    levels, codes = merge_spellings(values)
    declared_order = (unwidened(plain(x)) for x in cells.order)
    found_gaps = len(values) < len(cells.levels)
    return Column(
        name=name,
        kind="categorical",
        levels=levels,
        codes=known.recode(levels, codes).codes,
        texts=tuple(x for x in values if isinstance(x, str)),
        order=tuple(x for x in declared_order if not markers.is_gap(x)),
        padded_gaps=_padded_gaps(cells.levels, markers) if found_gaps else (),
        guess=guess,
    )


def _as_quantities(
    cells: Cells,
    values: list[Any],
    name: Hashable,
    is_declared: bool,
    weights: Array | None,
    leniency: int = 1,  # multiplies the limits on words
) -> Column | None:
    """Read values as quantities, or return None if they are categories.

    Words never lead to an error. Only quantities that contradict each other do, unless
    so many words stand beside them that the column is text.
    """
    from_text = str in set(map(type, values))
    cells, values = without(GAP_WORDS, cells, normal_forms(values))
    if is_declared:
        values = [int(x) if isinstance(x, bool) else x for x in values]
    kind = _likeliest_kind(values)
    parsed = READERS[kind](values, None)
    if not is_declared and _is_text(parsed, values, leniency):
        return None
    words = parsed.words
    if 0 < len(words) < len(values):
        filled = np.average(cells.codes > 0, weights=weights)
        cells, values = without(frozenset(words), cells, values)
        share = 1 - np.average(cells.codes > 0, weights=weights) / filled
        if not is_declared and _are_categories(len(values), share / leniency):
            return None
        parsed = READERS[kind](values, None)
    if parsed.values is None:
        raise ValueError(_why_unreadable(name, kind, parsed))
    column = parsed_column(cells, name, parsed)
    return replace(column, from_text=from_text, words=as_sorted_texts(words))


def _close_call(
    cells: Cells, values: list[Any], name: Hashable, weights: Array | None
) -> str:
    """Warn of categories that, with fewer words, would be refused as quantities."""
    try:
        _as_quantities(cells, values, name, False, weights, leniency=_CLOSE_CALL)
    except ValueError as error:
        return (
            "the values are read as categories only for a few words among them. A part "
            f"of the table could be refused: {str(error).removesuffix('.')}"
        )
    return ""


def _with_century(column: Column) -> Column:
    """Let later two-digit years be read as the nearest to dates that had none."""
    if (
        column.kind != "date"
        or column.spelling.has_short_years
        or not len(column.levels)
    ):
        return column
    spelling = column.spelling._replace(first_year=century_around(column.levels))
    return replace(column, spelling=spelling)


def _padded_gaps(levels: Array, markers: Markers) -> tuple[str, ...]:
    """Return the gaps that differ from every marker's text by more than spaces."""
    usual = {str(x).strip() for x in markers.values}
    others = (x for x in levels if isinstance(x, str) and x.strip(" ") not in usual)
    return tuple(sorted(filter(markers.is_gap, others)))


def _likeliest_kind(values: list[Any]) -> Kind:
    """Return the kind of quantity that fits most of a sample of the values."""
    sample = values[:: len(values) // _SAMPLE_SIZE + 1]
    n_words: dict[Kind, int] = {}
    kind: Kind
    for kind in ("number", "date", "time"):
        n_words[kind] = len(READERS[kind](sample, None).words)
        if not n_words[kind]:
            break
    return min(n_words, key=n_words.__getitem__)


def _is_surely_text(values: list[Any]) -> bool:
    """Tell whether a sample of many values has far too many words for quantities."""
    if len(values) < 2 * _SAMPLE_SIZE:
        return False
    sample = normal_forms(values[:: len(values) // _SAMPLE_SIZE])
    parsed = READERS[_likeliest_kind(sample)](sample, None)
    return len(parsed.words) > _SURELY_TEXT_SHARE * len(sample)


def _is_text(parsed: Parsed, values: list[Any], leniency: int) -> bool:
    """Tell whether values are categories, given the attempt to parse them."""
    if parsed.values is not None:
        is_not_int64 = parsed.values.dtype.kind in "fO"
        return not values or (is_not_int64 and any(map(_is_long_code, values)))
    most = leniency * max(_MAX_STRAY_WORDS, _MAX_STRAY_SHARE * len(values))
    return len(parsed.words) > most or len(parsed.words) == len(values)


def _are_categories(n_quantities: int, share_of_words: float) -> bool:
    """Tell whether words fill too many rows to be gaps among so few quantities."""
    limits = _MAX_SHARE_OF_ROWS.items()
    return any(n_quantities <= n and share_of_words > most for n, most in limits)


def _is_long_code(value: Any) -> bool:
    """Tell whether a value is a text of more digits than an int64 holds."""
    if type(value) is not str or len(value) < _INT64_DIGITS or not value.isdecimal():
        return False
    return len(value) > _INT64_DIGITS or int(value) >= 2**63


def _why_unreadable(name: Hashable, kind: Kind, parsed: Parsed) -> str:
    keep = f"If these are categories, add {name!r} to categorical_features."
    looks = "looks numeric" if kind == "number" else f"looks like {kind}s"
    if parsed.doubt:
        return f"Column {name!r} {looks}, but {parsed.doubt}. {keep}"
    if parsed.misfits:
        return (
            f"Column {name!r} {looks}, but {show_some(parsed.misfits)} cannot be "
            "read in the same way as the rest. Give all its values one decimal mark, "
            f"one unit, one order of day and month, and one kind of time zone. {keep}"
        )
    return f"Column {name!r} is to be numeric, but holds {show_some(parsed.words)}."
