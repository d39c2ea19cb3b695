"""Decide the type of a column: categories, numbers, dates or durations.

The last three are *quantities*. Text is read as quantities if all its values spell one.
If only a few values do not, they are taken for mistakes, and an error names them.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np

from .._typing import Array
from ._categories import merge_spellings
from ._cells import Cells, as_integers_if_whole, from_quantities
from ._dates import read_times
from ._numbers import read_numbers
from ._spelling import GAP_WORDS, MANY_VALUES, Parsed, Spelling
from ._values import DEFAULT_MARKERS, Markers, normal_forms, plain, unwidened

Kind: TypeAlias = Literal["categorical", "number", "date", "duration"]

# Among many quantities, up to this many distinct words, or this share of the distinct
# values, are mistakes. With less, a few typos would silently turn numbers into
# categories. With more, codes such as 12, 13 and 14B would be refused.
_MAX_STRAY_WORDS = 5
_MAX_STRAY_SHARE = 0.2
# To save parsing every value, a sample is tried first. At this size, a share of words
# over three times the limit above is not sampling error.
_SAMPLE_SIZE = 100
_SURELY_TEXT_SHARE = 3 * _MAX_STRAY_SHARE
_CONTINUOUS_VALUES = 128  # more than ages or percentages have

_N_SHOWN = 5  # the values that an error shows
_MAX_SUGGESTED_MARKERS = 20  # the words that it may suggest adding to `missing_values`
_INT64_DIGITS = len(str(2**63))


@dataclass(frozen=True)
class Column:
    """A typed column: row ``i`` holds ``levels[codes[i] - 1]``, and code 0 is a gap.

    At fit the levels are sorted, so codes depend on neither container nor row order.
    """

    name: Hashable
    kind: Kind
    levels: Array
    codes: Array
    utc: bool = False
    spelling: Spelling = Spelling()
    texts: tuple[str, ...] = ()  # the categories that are text, in every spelling seen
    order: tuple[Any, ...] = ()  # all categories, if they are ordered
    padded_gaps: tuple[str, ...] = ()  # gap markers padded with more than spaces

    @property
    def counts(self) -> Array:
        """The number of rows at each level."""
        return np.bincount(self.codes, minlength=len(self.levels) + 1)[1:]

    @property
    def is_continuous(self) -> bool:
        """Whether it is a quantity with so many values that few of them recur."""
        return self.kind != "categorical" and len(self.levels) > _CONTINUOUS_VALUES

    @cached_property
    def has_gaps(self) -> bool:
        """Whether any row is missing."""
        return not self.codes.all()

    def take(self, rows: Array) -> "Column":
        """Return the column of some rows, without the levels that are gone."""
        cells = Cells(self.levels, self.codes).take(rows)
        return replace(self, levels=cells.levels, codes=cells.codes)


def infer_column(
    cells: Cells, name: Hashable, markers: Markers, categorical: bool | None = None
) -> Column:
    """Type a column. If `categorical` is None, its dtype and values decide."""
    if cells.levels.dtype != object and not categorical:
        return quantity_column(cells.keep(~markers.among(cells.levels)), name)
    known, values = known_values(cells, name, markers)
    if categorical is None and (cells.typed_categorical or _is_surely_text(values)):
        categorical = True
    if not categorical:
        # The default markers count among many quantities even if the user has replaced
        # them, since they would otherwise end in an error.
        more_gaps = DEFAULT_MARKERS if len(values) > MANY_VALUES else ()
        kept, rest = without_gap_words(known, values, more_gaps)
        if categorical is False:
            rest = [int(x) if isinstance(x, bool) else x for x in rest]
        parsed = _parse(rest)
        if categorical is False or not values or not _is_text(parsed, rest):
            if parsed.values is None:
                raise ValueError(_why_unreadable(name, parsed, markers))
            return parsed_column(kept, name, parsed)

    _refuse_infinity(values, name)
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
    )


def _padded_gaps(levels: Array, markers: Markers) -> tuple[str, ...]:
    """Return the gap markers that are padded with white space other than spaces."""
    padded = (x for x in levels if isinstance(x, str) and x.strip() != x.strip(" "))
    return tuple(sorted(filter(markers.is_gap, padded)))


def known_values(
    cells: Cells, name: Hashable, markers: Markers, *, narrow: bool = True
) -> tuple[Cells, list[Any]]:
    """Turn markers into gaps. Return the cells, and their levels as plain values.

    With `narrow`, a float32 that was widened is read as the decimal that it stood for.
    """
    if cells.levels.dtype == object:
        values = cells.levels.tolist()
    else:
        cells = cells.keep(~markers.among(cells.levels))
        values = list(cells.levels)  # tolist would turn nanosecond times into integers
    if set(map(type, values)) == {str}:
        known = ~markers.among_texts(values)
    else:
        values = [unwidened(x) if narrow else x for x in map(plain, values)]
        known = np.array([not markers.is_gap(x) for x in values], bool)
        if any(isinstance(x, complex) for x in values):
            raise ValueError(
                f"Complex data not supported: column {name!r}. Split it into its real "
                "and imaginary parts."
            )
    return cells.keep(known), values if known.all() else list(compress(values, known))


def without_gap_words(
    cells: Cells, values: list[Any], more: tuple[str, ...]
) -> tuple[Cells, list[Any]]:
    """Turn words such as NA, and those in `more`, into gaps. Normalise other text."""
    values = normal_forms(values)
    words = GAP_WORDS.union(more)
    known = ~np.fromiter(map(words.__contains__, values), bool, len(values))
    return cells.keep(known), values if known.all() else list(compress(values, known))


def quantity_column(cells: Cells, name: Hashable) -> Column:
    """Return the column of cells that hold numbers, dates or durations."""
    levels = cells.levels
    _refuse_infinity([*levels[:1], *levels[-1:]], name)
    levels = as_integers_if_whole(levels)  # a marker may have been the only fraction
    kinds: dict[str, Kind] = {"M": "date", "m": "duration"}
    kind = kinds.get(levels.dtype.kind, "number")
    return Column(name, kind, levels, cells.codes, cells.utc)


def parsed_column(cells: Cells, name: Hashable, parsed: Parsed) -> Column:
    """Return the column of cells whose levels were read as quantities."""
    assert parsed.values is not None
    read = from_quantities(parsed.values)
    column = quantity_column(cells.recode(read.levels, read.codes), name)
    return replace(column, utc=parsed.utc, spelling=parsed.spelling)


def _parse(values: list[Any]) -> Parsed:
    """Read values as numbers or as times, whichever fits more of a sample of them."""
    sample = values[:: len(values) // _SAMPLE_SIZE + 1]
    n_not_numbers = len(read_numbers(sample).words)
    if n_not_numbers and len(read_times(sample).words) < n_not_numbers:
        return replace(read_times(values), are_times=True)
    return read_numbers(values)


def _is_surely_text(values: list[Any]) -> bool:
    """Tell whether a sample of many values has far too many words for quantities."""
    if len(values) < 2 * _SAMPLE_SIZE:
        return False
    sample = normal_forms(values[:: len(values) // _SAMPLE_SIZE])
    return len(_parse(sample).words) > _SURELY_TEXT_SHARE * len(sample)


def _is_text(parsed: Parsed, values: list[Any]) -> bool:
    """Tell whether values are categories, given the attempt to parse them."""
    if parsed.values is not None:
        is_not_int64 = parsed.values.dtype.kind in "fO"
        return not values or (is_not_int64 and any(map(_is_long_code, values)))
    n_words = len(parsed.words)
    are_stray = n_words <= max(_MAX_STRAY_WORDS, _MAX_STRAY_SHARE * len(values))
    are_mistakes = are_stray and len(values) - n_words > MANY_VALUES
    return n_words > 0 and not are_mistakes


def _is_long_code(value: Any) -> bool:
    """Tell whether a value is a text of more digits than an int64 holds."""
    if type(value) is not str or len(value) < _INT64_DIGITS or not value.isdecimal():
        return False
    return len(value) > _INT64_DIGITS or int(value) >= 2**63


def _why_unreadable(name: Hashable, parsed: Parsed, markers: Markers) -> str:
    keep = f"If these are categories, add {name!r} to categorical_features."
    looks = "looks like dates" if parsed.are_times else "looks numeric"
    if parsed.doubt:
        return f"Column {name!r} {looks}, but {parsed.doubt}. {keep}"
    if parsed.misfits:
        return (
            f"Column {name!r} {looks}, but {show_some(parsed.misfits)} cannot be "
            "read in the same way as the rest. Give all its values one decimal mark, "
            f"one unit, one order of day and month, and one kind of time zone. {keep}"
        )
    words = sorted(parsed.words, key=str)
    remedy = "replace them with None"
    if len(words) <= _MAX_SUGGESTED_MARKERS and all(type(x) is str for x in words):
        remedy = f"pass missing_values={[*markers.values, *words]!r}"
    return (
        f"Column {name!r} {looks}, but holds {show_some(words)}. Correct them or, if "
        f"they are gaps, {remedy}. {keep}"
    )


def show_some(values: list[Any]) -> str:
    """List the first few values for a message."""
    shown = ", ".join(map(repr, sorted(values, key=str)[:_N_SHOWN]))
    n_more = len(values) - _N_SHOWN
    return f"{shown} and {n_more:,} more" if n_more > 0 else shown


def _refuse_infinity(values: Any, name: Hashable) -> None:
    if any(isinstance(x, float | np.floating) and np.isinf(x) for x in values):
        raise ValueError(
            f"Column {name!r} contains infinity. Replace it with a finite number, or "
            "with None if it is a gap."
        )
