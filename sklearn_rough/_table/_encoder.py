"""What was learned about a table's columns at fit, to read new rows in the same way."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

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

_FLAG_WORDS = ("t", "f", "y", "n", "yes", "no")


@dataclass(frozen=True)
class ColumnType:
    """How one column was read."""

    kind: Kind
    utc: bool = False
    spelling: Spelling = Spelling()
    is_identifier: bool = False
    stored_as: Literal["text", "other", "mixed"] = "other"  # what the categories are
    order: tuple[Any, ...] = ()  # all categories, if they are ordered
    texts: tuple[str, ...] = ()  # the categories to recognise, as they were spelled
    padded_gaps: tuple[str, ...] = ()  # those that SQL's TRIM would not recognise
    # Rules stored in format 1 read their columns as they did when they were learned.
    words_are_gaps: bool = False
    widens_float32: bool = False

    @classmethod
    def of(cls, column: Column, is_identifier: bool) -> "ColumnType":
        """Describe a training column."""
        stored_as: Any = "other"
        if column.texts:
            stored_as = "text" if set(map(type, column.levels)) == {str} else "mixed"
        return cls(
            column.kind,
            column.utc,
            column.spelling,
            is_identifier,
            stored_as,
            column.order,
            padded_gaps=column.padded_gaps,
        )


@dataclass(frozen=True)
class TableEncoder:
    """The fitted reader of every estimator. `Reading.read` makes one."""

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

        It keeps no others, so that a stored model is no copy of the table.
        """
        types = list(self.types)
        for j, some in values.items():
            column, fitted = columns[j], types[j]
            wanted = {without_case(str(x)) for x in (*some, *column.order)}
            texts = {
                x for x in (*column.texts, *fitted.texts) if without_case(x) in wanted
            }
            types[j] = replace(fitted, texts=tuple(sorted(texts)), order=column.order)
            if fitted.widens_float32:  # format 1 did not say what the categories are
                types[j] = replace(
                    types[j], stored_as=ColumnType.of(column, False).stored_as
                )
        return replace(self, types=tuple(types))

    def check_names(self, source: Source) -> None:
        """Raise if two frames differ in their names, of whatever type those are."""
        fitted, given = list(self.names), list(source.names)
        is_named = self.names.from_frame and source.is_frame
        # JSON stores a name such as a period as its text.
        if is_named and fitted != given and [*map(str, fitted)] != [*map(str, given)]:
            raise ValueError(
                "The column names should match those that were passed during fit, in "
                f"the same order. Expected {fitted[:20]}, got {given[:20]}."
            )

    def encode(self, source: Source, position: int) -> Column:
        """Read one column of new rows, or raise if a value does not fit it."""
        fitted, name = self.types[position], self.names.display()[position]
        cells, markers = source.cells(position), self.markers
        if fitted.kind != "categorical" and cells.levels.dtype != object:
            column = quantity_column(cells.keep(~markers.among(cells.levels)), name)
        else:
            narrow = not fitted.widens_float32
            cells, values = known_values(cells, name, markers, narrow=narrow)
            if fitted.kind == "categorical":
                _refuse_other_booleans(values, name, fitted)
                levels = np.fromiter(recognise(values, fitted.texts), object)
                texts = tuple(x for x in values if isinstance(x, str))
                return Column(
                    name,
                    "categorical",
                    levels,
                    cells.codes,
                    texts=texts,
                    order=fitted.order,
                )
            column = _read_quantities(cells, values, name, fitted)
        if len(column.levels) and _describe(column) != _describe(fitted):
            raise ValueError(
                f"Column {name!r} held {_describe(fitted)} at fit, but now holds "
                f"{_describe(column)}. Convert it to the same type."
            )
        return column

    def quantity(self, position: int, value: Any) -> Any:
        """Read one number, date or duration that is to be compared with a column."""
        fitted, name = self.types[position], self.names.display()[position]
        cells = Cells(np.empty(1, object), np.ones(1, np.uint32))
        column = _read_quantities(
            cells, [value], name, replace(fitted, words_are_gaps=False)
        )
        if column.kind != fitted.kind or not len(column.levels):
            raise ValueError(
                f"Column {name!r} holds {fitted.kind}s, and not {value!r}."
            )
        return plain(column.levels[0])


def _refuse_other_booleans(
    values: list[Any], name: Hashable, fitted: ColumnType
) -> None:
    """Raise if one reader has kept t and f as text, and another has made booleans."""
    words = values if fitted.stored_as == "other" else fitted.texts
    are_flags = all(type(x) is str and without_case(x) in _FLAG_WORDS for x in words)
    are_booleans = fitted.stored_as == "text" and set(map(type, values)) == {bool}
    if words and are_flags and (are_booleans or fitted.stored_as == "other"):
        raise ValueError(
            f"Column {name!r} is text such as {words[0]!r} in only one of the tables "
            "at fit and now. Read both in the same way."
        )


def _read_quantities(
    cells: Cells, values: list[Any], name: Hashable, fitted: ColumnType
) -> Column:
    if fitted.words_are_gaps:
        known = np.array(
            [type(x) is not str or as_number(x) is not None for x in values]
        )
        cells = cells.keep(known.astype(bool))
        values = [x for x, keep in zip(values, known, strict=True) if keep]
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
