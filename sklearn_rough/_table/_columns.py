"""A typed column, and how the type of one is decided."""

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

# Among many numbers or dates, this many distinct words, or this share, are mistakes.
FEW_WORDS = 5
STRAY_SHARE = 0.2
# So many values, evenly spaced, show plain text for what it is.
_SAMPLE_SIZE = 100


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
    padded_gaps: tuple[str, ...] = ()  # markers of a gap with a tab or the like

    @property
    def counts(self) -> Array:
        """The number of rows at each level."""
        return np.bincount(self.codes, minlength=len(self.levels) + 1)[1:]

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
    """Type a column: as a category, as a quantity, or (None) as its cells suggest."""
    if cells.levels.dtype != object and not categorical:
        return quantity_column(cells.keep(~markers.among(cells.levels)), name)
    stored, (cells, values) = cells.levels, known_values(cells, name, markers)
    if categorical is None and (cells.typed_categorical or _is_plain_text(values)):
        categorical = True
    if not categorical:
        # Markers that the user's own have replaced would otherwise end in an error.
        markers_too = DEFAULT_MARKERS if len(values) > MANY_VALUES else ()
        kept, rest = without_gap_words(cells, values, markers_too)
        if categorical is False:
            rest = [int(x) if isinstance(x, bool) else x for x in rest]
        parsed = _parse(rest)
        is_text = categorical is None and bool(values) and _is_text(parsed, rest)
        if parsed.values is not None and not is_text:
            return parsed_column(kept, name, parsed)
        if not is_text:
            raise ValueError(_why_unreadable(name, parsed, markers))
    _refuse_infinity(values, name)
    levels, codes = merge_spellings(values)
    texts = tuple(x for x in values if isinstance(x, str))
    declared = (unwidened(plain(x)) for x in cells.order)
    order = tuple(x for x in declared if not markers.is_gap(x))
    codes = cells.recode(levels, codes).codes
    column = Column(name, "categorical", levels, codes, texts=texts, order=order)
    some = stored if len(values) < len(stored) else ()
    padded = (x for x in some if isinstance(x, str) and x.strip() != x.strip(" "))
    return replace(column, padded_gaps=tuple(sorted(filter(markers.is_gap, padded))))


def known_values(
    cells: Cells, name: Hashable, markers: Markers, *, narrow: bool = True
) -> tuple[Cells, list[Any]]:
    """Return the cells without their gaps, and their levels as plain values."""
    if cells.levels.dtype != object:
        cells = cells.keep(~markers.among(cells.levels))
    values = cells.levels.tolist() if cells.levels.dtype == object else [*cells.levels]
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
    """Make gaps of NA and the like, and put the other text in its normal form."""
    values = normal_forms(values)
    words = GAP_WORDS.union(more)
    known = ~np.fromiter(map(words.__contains__, values), bool, len(values))
    return cells.keep(known), values if known.all() else list(compress(values, known))


def quantity_column(cells: Cells, name: Hashable) -> Column:
    """Return the column of cells that hold numbers, dates or durations."""
    levels = cells.levels
    _refuse_infinity([*levels[:1], *levels[-1:]], name)
    levels = as_integers_if_whole(levels)  # they may be, now that markers are gone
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
    """Read values as whichever of numbers and times more of a sample are."""
    sample = values[:: len(values) // _SAMPLE_SIZE + 1]
    numbers = read_numbers(sample)
    are_times = numbers.words and len(read_times(sample).words) < len(numbers.words)
    if are_times:
        return replace(read_times(values), are_times=True)
    return read_numbers(values)


def _is_plain_text(values: list[Any]) -> bool:
    """Tell from a sample that a long column is far from being one of quantities."""
    if len(values) < 2 * _SAMPLE_SIZE:
        return False
    sample = normal_forms(values[:: len(values) // _SAMPLE_SIZE])
    return len(_parse(sample).words) > 3 * STRAY_SHARE * len(sample)


def _is_text(parsed: Parsed, values: list[Any]) -> bool:
    """Tell whether values are categories, however much they look like quantities."""
    if parsed.values is not None:
        could_be_long = parsed.values.dtype.kind in "fO"
        return not values or (could_be_long and any(map(_is_long_digits, values)))
    n_words, n_quantities = len(parsed.words), len(values) - len(parsed.words)
    are_stray = n_words <= max(FEW_WORDS, STRAY_SHARE * len(values))
    return n_words > 0 and not (are_stray and n_quantities > MANY_VALUES)


def _is_long_digits(value: Any) -> bool:
    is_long = type(value) is str and len(value) > 18 and value.isdecimal()
    return is_long and (len(value) > 19 or int(value) >= 2**63)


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
    can_list = len(words) <= 4 * FEW_WORDS and all(type(x) is str for x in words)
    as_gaps = f"pass missing_values={[*markers.values, *words]!r}"
    return (
        f"Column {name!r} {looks}, but holds {show_some(words)}. Correct them or, if "
        f"they are gaps, {as_gaps if can_list else 'replace them with None'}. {keep}"
    )


def show_some(values: list[Any]) -> str:
    """List the first few values for a message."""
    shown = ", ".join(map(repr, sorted(values, key=str)[:FEW_WORDS]))
    return shown + (
        f" and {len(values) - FEW_WORDS:,} more" * (len(values) > FEW_WORDS)
    )


def _refuse_infinity(values: Any, name: Hashable) -> None:
    if any(isinstance(x, float | np.floating) and np.isinf(x) for x in values):
        raise ValueError(
            f"Column {name!r} contains infinity. Replace it with a finite number, or "
            "with None if it is a gap."
        )
