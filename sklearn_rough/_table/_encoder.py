"""What was learned about a table's columns at fit, to read new rows in the same way."""

from dataclasses import dataclass

import numpy as np

from .._typing import Array
from ._columns import MANY_NUMBERS, Column, Kind, read_column
from ._names import ColumnNames
from ._source import Source
from ._values import Markers


@dataclass(frozen=True)
class ColumnType:
    """How one column was read."""

    kind: Kind
    utc: bool
    few_values: bool  # so few numbers that a word among them would be a category
    is_identifier: bool = False

    @classmethod
    def of(cls, column: Column, is_identifier: bool) -> "ColumnType":
        """Describe a training column."""
        few = column.kind == "number" and len(column.levels) <= MANY_NUMBERS
        return cls(column.kind, column.utc, few, is_identifier)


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

    def check_names(self, source: Source) -> None:
        """Raise if two frames differ in their names, of whatever type those are."""
        fitted, given = list(self.names), list(source.names)
        if self.names.from_frame and source.is_frame and fitted != given:
            raise ValueError(
                "The column names should match those that were passed during fit, in "
                f"the same order. Expected {fitted[:20]}, got {given[:20]}."
            )

    def encode(self, source: Source, position: int) -> Column:
        """Read one column of new rows."""
        fitted, name = self.types[position], self.names.display()[position]
        markers = Markers(self.markers.values, words=fitted.few_values)
        categorical = fitted.kind == "categorical"
        column = read_column(source.cells(position), name, markers, categorical)
        if len(column.levels) and _describe(column) != _describe(fitted):
            raise ValueError(
                f"Column {name!r} held {_describe(fitted)} at fit, but now holds "
                f"{_describe(column)}. Convert it to the same type."
            )
        return column


def _describe(column: ColumnType | Column) -> str:
    zone = " with a time zone" if column.utc else " without a time zone"
    return f"{column.kind}s" + (zone if column.kind == "date" else "")
