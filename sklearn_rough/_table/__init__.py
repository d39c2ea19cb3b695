"""The table layer: from what a user passes to typed columns of integer codes."""

from ._categories import category_lookup
from ._cells import EXACT_FLOAT, Cells, from_array
from ._columns import Column, Kind, infer_column
from ._encoder import ColumnType, TableEncoder
from ._identifiers import first_of_each_row, hash_of_each_row, identifies
from ._labels import Labels, as_label, read_labels
from ._names import ColumnNames
from ._output import numbers_if_possible
from ._source import Source
from ._spelling import Spelling
from ._table import Reading, Table, check_weights, column_work
from ._target import MIN_CLASS_ROWS, read_numbers_if_meant
from ._values import (
    DEFAULT_MARKERS,
    Markers,
    as_number,
    as_quantities,
    as_time,
    normal_form,
    plain,
)

__all__ = [
    "DEFAULT_MARKERS",
    "EXACT_FLOAT",
    "MIN_CLASS_ROWS",
    "Cells",
    "Column",
    "ColumnNames",
    "ColumnType",
    "Kind",
    "Labels",
    "Markers",
    "Reading",
    "Source",
    "Spelling",
    "Table",
    "TableEncoder",
    "as_label",
    "as_number",
    "as_quantities",
    "as_time",
    "category_lookup",
    "check_weights",
    "column_work",
    "first_of_each_row",
    "from_array",
    "hash_of_each_row",
    "identifies",
    "infer_column",
    "normal_form",
    "numbers_if_possible",
    "plain",
    "read_labels",
    "read_numbers_if_meant",
]
