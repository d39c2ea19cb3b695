"""What was learned about a table's columns at fit, to read new rows in the same way."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np

from .._params import warn
from .._typing import Array
from ._categories import recognise, without_case
from ._cells import Cells
from ._columns import (
    READERS,
    Column,
    Kind,
    as_sorted_texts,
    known_values,
    parsed_column,
    quantity_column,
    show_some,
    without,
)
from ._names import ColumnNames
from ._source import Source
from ._spelling import GAP_WORDS, Parsed, Spelling
from ._values import DEFAULT_MARKERS, Markers, as_number, normal_forms, plain

# Some readers of files turn these into booleans, and others keep them as text.
BOOLEAN_WORDS = {"t": True, "f": False, "y": True, "n": False, "yes": True, "no": False}
# No more of a column's words are kept, so that a stored model is no copy of the table.
_MAX_WORDS = 100

_Storage: TypeAlias = Literal["text", "other", "mixed", "unknown"]


@dataclass(frozen=True)
class ColumnType:
    """How one column was read at fit, and so how it is read in new rows.

    Only the JSON reader changes `marks_amounts`, `words_are_gaps` and `widens_float32`,
    so that rules from older formats read rows as they did.
    """

    kind: Kind
    utc: bool = False
    spelling: Spelling = Spelling()
    is_identifier: bool = False
    stored_as: _Storage = "other"  # whether all, none or some values were text
    order: tuple[Any, ...] = ()  # all categories, if they are ordered
    texts: tuple[str, ...] = ()  # the categories to recognise, as they were spelled
    padded_gaps: tuple[str, ...] = ()  # other spellings of the markers, for SQL
    own_markers: tuple[Any, ...] = ()  # of a gap, beside those of the whole table
    marks_amounts: bool = True  # a marker holds in any spelling or type, as in $0.00
    words: tuple[str, ...] = ()  # the text among its quantities; new words are gaps too
    is_float32: bool = False  # new numbers are rounded to float32 too
    words_are_gaps: bool = False  # even $5 is a gap, since `float` cannot read it
    widens_float32: bool = False  # a widened float32 0.1 stays 0.10000000149011612

    def with_column(self, column: Column, is_identifier: bool) -> "ColumnType":
        """Add what a training column has shown to the user's own settings."""
        return replace(
            self,
            kind=column.kind,
            utc=column.utc,
            spelling=column.spelling,
            is_identifier=is_identifier,
            stored_as=_storage_of(column),
            order=column.order,
            padded_gaps=column.padded_gaps,
            words=column.words[:_MAX_WORDS],
            is_float32=column.levels.dtype == np.float32,
        )


@dataclass(frozen=True)
class TableEncoder:
    """Reads new rows as the training table was read. Every estimator has one."""

    names: ColumnNames
    types: tuple[ColumnType, ...]
    markers: Markers

    @property
    def is_categorical(self) -> Array:
        """The mask of the categorical columns."""
        return np.array([column.kind == "categorical" for column in self.types])

    @property
    def is_ignored(self) -> Array:
        """The mask of the columns that are left out as identifiers."""
        return np.array([column.is_identifier for column in self.types])

    @property
    def missing_values(self) -> Any:
        """The markers, in the form of the estimators' parameter."""
        pairs = zip(self.names, self.types, strict=True)
        own = {name: list(x.own_markers) for name, x in pairs if x.own_markers}
        return own or tuple(self.markers.values)

    def markers_of(self, position: int) -> Markers:
        """Return what marks a gap in one column."""
        fitted = self.types[position]
        return self.markers.beside(fitted.own_markers).on_scale(fitted.order)

    def with_columns(
        self, columns: Sequence[Column], is_identifier: Sequence[bool]
    ) -> "TableEncoder":
        """Return the encoder that reads new rows as these columns were read."""
        types = map(ColumnType.with_column, self.types, columns, is_identifier)
        return replace(self, types=tuple(types))

    def with_known_values(
        self, columns: Mapping[int, Column], values: Mapping[int, Iterable[Any]]
    ) -> "TableEncoder":
        """Return an encoder that recognises some values in any spelling or case.

        `values` lists them by the position of their column. The encoder keeps no other
        values, so that a stored model is not a copy of the table.
        """
        types = list(self.types)
        for j, named in values.items():
            column, fitted = columns[j], types[j]
            wanted = {without_case(str(x)) for x in (*named, *column.order)}
            declared = (x for x in column.order if isinstance(x, str))
            seen = {*column.texts, *fitted.texts, *declared}
            texts = tuple(sorted(x for x in seen if without_case(x) in wanted))
            if fitted.stored_as == "unknown":
                fitted = replace(fitted, stored_as=_storage_of(column))
            types[j] = replace(fitted, texts=texts, order=column.order)
        return replace(self, types=tuple(types))

    def check_names(self, source: Source) -> None:
        """Raise if a frame's column names differ from those of the frame at fit."""
        if not (self.names.from_frame and source.is_frame):
            return
        fitted, given = list(self.names), list(source.names)
        # JSON stores some names as their text, so names that print alike match too.
        if fitted != given and list(map(str, fitted)) != list(map(str, given)):
            raise ValueError(
                "The column names should match those that were passed during fit, in "
                f"the same order. Expected {fitted[:20]}, got {given[:20]}."
            )

    def encode(self, source: Source, position: int) -> Column:
        """Read one column of new rows, or raise if a value does not fit it."""
        column = self.read(source, position)
        known = self.types[position].words
        new = sorted(set(column.words).difference(known))
        if new and len(known) < _MAX_WORDS:
            warn(f"New words in column {column.name!r} are gaps: {show_some(new)}.")
        return column

    def read(self, source: Source, position: int) -> Column:
        """Read one column of new rows, without a warning about new words."""
        fitted = self.types[position]
        name = self.names.display()[position]
        cells = source.cells(position)
        markers = self.markers_of(position)
        if fitted.kind != "categorical" and cells.levels.dtype != object:
            is_gap = markers.among(cells.levels)
            column = quantity_column(cells.keep(~is_gap), name)
        else:
            narrow = not fitted.widens_float32
            cells, values = known_values(cells, name, markers, narrow=narrow)
            if fitted.kind == "categorical":
                return _read_categories(cells, values, name, fitted)
            column = _read_quantities(cells, values, name, fitted)
        if len(column.levels) and _describe(column) != _describe(fitted):
            raise ValueError(
                f"Column {name!r} held {_describe(fitted)} at fit, but now holds "
                f"{_describe(column)}. Convert it to the same type."
            )
        may_be_marked = markers.has_numbers or fitted.kind != "number"
        if fitted.marks_amounts and may_be_marked and len(column.levels):
            column = replace(column, spelling=fitted.spelling).without_markers(markers)
        return _as_float32(column) if fitted.is_float32 else column

    def quantity(self, position: int, value: Any) -> Any:
        """Read one number, date or time that is to be compared with a column."""
        fitted = replace(self.types[position], words=(), words_are_gaps=False)
        if fitted.kind == "time" and isinstance(value, np.timedelta64):
            return value
        name = self.names.display()[position]
        one_cell = Cells(np.empty(1, object), np.ones(1, np.uint32))
        column = _read_quantities(one_cell, [value], name, fitted)
        if column.kind != fitted.kind or not len(column.levels):
            raise ValueError(
                f"Column {name!r} holds {fitted.kind}s, and not {value!r}."
            )
        return plain(column.levels[0])


def _storage_of(column: Column) -> _Storage:
    if not column.texts:
        return "text" if column.from_text else "other"
    return "text" if set(map(type, column.levels)) == {str} else "mixed"


def _read_categories(
    cells: Cells, values: list[Any], name: Hashable, fitted: ColumnType
) -> Column:
    _refuse_other_booleans(values, name, fitted)
    levels = np.fromiter(recognise(values, fitted.texts), object)
    texts = tuple(x for x in values if isinstance(x, str))
    return Column(
        name, "categorical", levels, cells.codes, texts=texts, order=fitted.order
    )


def _refuse_other_booleans(
    values: list[Any], name: Hashable, fitted: ColumnType
) -> None:
    """Raise if words such as t and f are text in only one of the two tables."""
    words: Sequence[Any] = ()
    if fitted.stored_as == "other":
        words = values
    elif fitted.stored_as == "text" and set(map(type, values)) == {bool}:
        words = fitted.texts
    if words and all(
        type(x) is str and without_case(x) in BOOLEAN_WORDS for x in words
    ):
        raise ValueError(
            f"Column {name!r} is text such as {words[0]!r} in only one of the tables "
            "at fit and now. Read both in the same way."
        )


def _read_quantities(
    cells: Cells, values: list[Any], name: Hashable, fitted: ColumnType
) -> Column:
    if fitted.words_are_gaps:
        known = [type(x) is not str or as_number(x) is not None for x in values]
        cells = cells.keep(np.array(known, bool))
        values = list(compress(values, known))
    gap_words = GAP_WORDS.union(DEFAULT_MARKERS)
    cells, values = without(gap_words, cells, normal_forms(values))
    read = READERS[fitted.kind if values else "number"]
    if fitted.kind == "number":
        values = [int(x) if isinstance(x, bool) else x for x in values]
    parsed = read(values, fitted.spelling)
    words = [x for x in parsed.words if type(x) is str or str(x) in fitted.words]
    if fitted.words and words:
        cells, values = without(frozenset(words), cells, values)
        parsed = READERS[fitted.kind if values else "number"](values, fitted.spelling)
    if parsed.values is None:
        raise ValueError(_why_it_does_not_fit(name, fitted, parsed))
    return replace(parsed_column(cells, name, parsed), words=as_sorted_texts(words))


def _why_it_does_not_fit(name: Hashable, fitted: ColumnType, parsed: Parsed) -> str:
    problem = parsed.doubt or (
        f"now holds {show_some(parsed.misfits + parsed.words)}. Write such values as "
        "they were written at fit or, if they are gaps, list them in missing_values "
        "or replace them with None"
    )
    return f"Column {name!r} held {_describe(fitted)} at fit, but {problem}."


def _as_float32(column: Column) -> Column:
    """Round numbers to float32, so that a database may store them in either width."""
    if column.levels.dtype == np.float32:
        return column
    largest = float(np.finfo(np.float32).max)
    rounded = (
        column.levels.astype(np.float64).clip(-largest, largest).astype(np.float32)
    )
    levels, places = np.unique(rounded, return_inverse=True)
    cells = Cells(column.levels, column.codes).recode(levels, places + 1)
    return replace(column, levels=cells.levels, codes=cells.codes)


def _describe(column: ColumnType | Column) -> str:
    zone = " with a time zone" if column.utc else " without a time zone"
    details = {"date": zone, "time": " of day"}
    return f"{column.kind}s{details.get(column.kind, '')}"
