"""What was learned about a table's columns at fit, to read new rows in the same way."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np

from .._typing import Array
from ._categories import recognise, without_case
from ._cells import Cells
from ._columns import (
    Column,
    Kind,
    known_values,
    parsed_column,
    quantity_column,
    show_some,
    without_gap_words,
)
from ._dates import read_times
from ._names import ColumnNames
from ._numbers import read_numbers
from ._source import Source
from ._spelling import Spelling
from ._values import DEFAULT_MARKERS, Markers, as_number, plain

# Some readers of files turn these into booleans, and others keep them as text.
_BOOLEAN_WORDS = ("t", "f", "y", "n", "yes", "no")

_Storage: TypeAlias = Literal["text", "other", "mixed", "unknown"]


@dataclass(frozen=True)
class ColumnType:
    """How one column was read at fit, and so how it is read in new rows."""

    kind: Kind
    utc: bool = False
    spelling: Spelling = Spelling()
    is_identifier: bool = False
    stored_as: _Storage = "other"  # whether all, none or some categories are text
    order: tuple[Any, ...] = ()  # all categories, if they are ordered
    texts: tuple[str, ...] = ()  # the categories to recognise, as they were spelled
    padded_gaps: tuple[str, ...] = ()  # gap markers with padding that SQL's TRIM leaves
    words_are_gaps: bool = False  # among numbers, other text is a gap and not an error
    widens_float32: bool = False  # a widened float32 0.1 stays 0.10000000149011612

    @classmethod
    def of(cls, column: Column, is_identifier: bool) -> "ColumnType":
        """Describe a training column."""
        return cls(
            kind=column.kind,
            utc=column.utc,
            spelling=column.spelling,
            is_identifier=is_identifier,
            stored_as=_storage_of(column),
            order=column.order,
            padded_gaps=column.padded_gaps,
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

    def knowing(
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
            seen = {*column.texts, *fitted.texts}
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
        fitted = self.types[position]
        name = self.names.display()[position]
        cells = source.cells(position)
        if fitted.kind != "categorical" and cells.levels.dtype != object:
            is_gap = self.markers.among(cells.levels)
            column = quantity_column(cells.keep(~is_gap), name)
        else:
            narrow = not fitted.widens_float32
            cells, values = known_values(cells, name, self.markers, narrow=narrow)
            if fitted.kind == "categorical":
                return _read_categories(cells, values, name, fitted)
            column = _read_quantities(cells, values, name, fitted)
        if len(column.levels) and _describe(column) != _describe(fitted):
            raise ValueError(
                f"Column {name!r} held {_describe(fitted)} at fit, but now holds "
                f"{_describe(column)}. Convert it to the same type."
            )
        return column

    def quantity(self, position: int, value: Any) -> Any:
        """Read one number, date or duration that is to be compared with a column."""
        fitted = replace(self.types[position], words_are_gaps=False)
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
        return "other"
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
        type(x) is str and without_case(x) in _BOOLEAN_WORDS for x in words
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
    cells, values = without_gap_words(cells, values, DEFAULT_MARKERS)
    if fitted.kind == "number" or not values:
        values = [int(x) if isinstance(x, bool) else x for x in values]
        parsed = read_numbers(values, fitted.spelling)
    else:
        parsed = read_times(values, fitted.spelling)
    if parsed.values is not None:
        return parsed_column(cells, name, parsed)
    problem = parsed.doubt or (
        f"now holds {show_some(parsed.misfits + parsed.words)}. Write such values as "
        "they were written at fit, or replace them with None if they are gaps"
    )
    raise ValueError(f"Column {name!r} held {_describe(fitted)} at fit, but {problem}.")


def _describe(column: ColumnType | Column) -> str:
    zone = " with a time zone" if column.utc else " without a time zone"
    return f"{column.kind}s" + (zone if column.kind == "date" else "")
