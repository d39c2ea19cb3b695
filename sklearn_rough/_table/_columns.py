"""A typed column, and the steps from stored cells to one, at fit and afterwards."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np

from .._typing import Array
from ._cells import Cells, as_integers_if_whole, from_quantities
from ._clock import read_clock_times
from ._dates import read_times
from ._numbers import read_numbers
from ._spelling import Parsed, Spelling
from ._values import DEFAULT_MARKERS, Markers, plain, unwidened

Kind: TypeAlias = Literal["categorical", "number", "date", "duration", "time"]
Reader: TypeAlias = Callable[[list[Any], Spelling | None], Parsed]
READERS: dict[Kind, Reader] = {
    "number": read_numbers,
    "date": read_times,
    "duration": read_times,
    "time": read_clock_times,
}

_N_SHOWN = 5  # the values that a message shows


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
    padded_gaps: tuple[str, ...] = ()  # other spellings of the markers, such as ?\t
    from_text: bool = False  # whether quantities were read from text
    words: tuple[str, ...] = ()  # the other text among those, which was read as gaps
    guess: str = ""  # a reading that may be wrong, and what to do then
    # If some levels stand for intervals: the special values, found among all values.
    special: Array | None = None

    @property
    def counts(self) -> Array:
        """The number of rows at each level."""
        return np.bincount(self.codes, minlength=len(self.levels) + 1)[1:]

    @property
    def n_numbers(self) -> int:
        """The number of distinct values if it is a quantity, or else 0."""
        return 0 if self.kind == "categorical" else len(self.levels)

    @property
    def is_whole(self) -> bool:
        """Whether it holds only whole numbers."""
        if self.kind != "number":
            return False
        return bool((self.levels == self.levels.round()).all())

    @cached_property
    def has_gaps(self) -> bool:
        """Whether any row is missing."""
        return not self.codes.all()

    def without_markers(self, markers: Markers) -> "Column":
        """Return the column with gaps in place of the quantities that mark one."""
        is_marker = markers.among(self.levels)
        for time in times_among(markers, self.kind, self.spelling):
            is_marker |= self.levels == time
        if not is_marker.any():
            return self
        cells = Cells(self.levels, self.codes).keep(~is_marker)
        return replace(self, levels=cells.levels, codes=cells.codes)

    def take(self, rows: Array) -> "Column":
        """Return the column of some rows, without the levels that are gone."""
        cells = Cells(self.levels, self.codes).take(rows)
        return replace(self, levels=cells.levels, codes=cells.codes)


def times_among(markers: Markers, kind: Kind, spelling: Spelling) -> list[Any]:
    """Return the markers that are dates or times of day, as a column's would be."""
    if kind not in ("date", "time"):
        return []
    texts = (
        x for x in markers.values if isinstance(x, str) and x not in DEFAULT_MARKERS
    )
    parsed = (READERS[kind]([text], spelling).values for text in texts)
    return [values[0] for values in parsed if values is not None]


def as_sorted_texts(values: Iterable[Any]) -> tuple[str, ...]:
    """Return the distinct values as text."""
    return tuple(sorted(set(map(str, values))))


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


def without(
    words: frozenset[Any], cells: Cells, values: list[Any]
) -> tuple[Cells, list[Any]]:
    """Turn some words into gaps, among the values that the cells' levels stand for."""
    known = ~np.fromiter(map(words.__contains__, values), bool, len(values))
    return cells.keep(known), values if known.all() else list(compress(values, known))


def quantity_column(cells: Cells, name: Hashable) -> Column:
    """Return the column of cells that hold numbers, dates or durations."""
    levels = cells.levels
    refuse_infinity([*levels[:1], *levels[-1:]], name)
    levels = as_integers_if_whole(levels)  # a marker may have been the only fraction
    kinds: dict[str, Kind] = {"M": "date", "m": "duration"}
    kind = kinds.get(levels.dtype.kind, "number")
    return Column(name, kind, levels, cells.codes, cells.utc, special=cells.special)


def parsed_column(cells: Cells, name: Hashable, parsed: Parsed) -> Column:
    """Return the column of cells whose levels were read as quantities."""
    assert parsed.values is not None
    read = from_quantities(parsed.values)
    column = quantity_column(cells.recode(read.levels, read.codes), name)
    return replace(
        column,
        kind="time" if parsed.is_clock else column.kind,
        utc=parsed.utc,
        spelling=parsed.spelling,
        guess=parsed.guess,
    )


def show_some(values: Sequence[Any]) -> str:
    """List the first few values for a message."""
    shown = ", ".join(map(repr, sorted(values, key=str)[:_N_SHOWN]))
    n_more = len(values) - _N_SHOWN
    return f"{shown} and {n_more:,} more" if n_more > 0 else shown


def refuse_infinity(values: Any, name: Hashable) -> None:
    """Raise if some values of a column include infinity."""
    if any(isinstance(x, float | np.floating) and np.isinf(x) for x in values):
        raise ValueError(
            f"Column {name!r} contains infinity. Replace it with a finite number, or "
            "with None if it is a gap."
        )
