"""The table layer: from what a user passes to integer codes and windows."""

from ._columns import MANY_NUMBERS, Column, Kind, read_column
from ._labels import Labels, as_label, read_labels
from ._names import Names
from ._radius import radii_of
from ._relation import Relation, build_relation
from ._source import Source
from ._table import Table, read_table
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
    "MANY_NUMBERS",
    "Column",
    "Kind",
    "Labels",
    "Markers",
    "Names",
    "Relation",
    "Source",
    "Table",
    "as_label",
    "as_number",
    "as_time",
    "build_relation",
    "category_lookup",
    "plain",
    "radii_of",
    "read_column",
    "read_labels",
    "read_table",
]
