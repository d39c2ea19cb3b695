"""The table layer: from what a user passes to integer codes and windows."""

from ._columns import Column, Kind, read_column
from ._labels import Labels, read_labels
from ._names import Names
from ._relation import Relation, build_relation
from ._source import Source
from ._table import Table, read_table
from ._values import DEFAULT_MARKERS, Markers, category_lookup

__all__ = [
    "DEFAULT_MARKERS",
    "Column",
    "Kind",
    "Labels",
    "Markers",
    "Names",
    "Relation",
    "Source",
    "Table",
    "build_relation",
    "category_lookup",
    "read_column",
    "read_labels",
    "read_table",
]
