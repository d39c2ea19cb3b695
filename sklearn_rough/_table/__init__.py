"""The table layer: from what a user passes to typed columns of integer codes."""

from ._cells import EXACT_FLOAT
from ._columns import Column, Kind
from ._encoder import ColumnType, TableEncoder
from ._labels import Labels, as_label
from ._names import ColumnNames
from ._source import Source
from ._table import Reading, Table, column_work
from ._values import (
    DEFAULT_MARKERS,
    Markers,
    as_number,
    as_time,
    category_lookup,
    plain,
)

__all__ = [
    "DEFAULT_MARKERS",
    "EXACT_FLOAT",
    "Column",
    "ColumnNames",
    "ColumnType",
    "Kind",
    "Labels",
    "Markers",
    "Reading",
    "Source",
    "Table",
    "TableEncoder",
    "as_label",
    "as_number",
    "as_time",
    "category_lookup",
    "column_work",
    "plain",
]
