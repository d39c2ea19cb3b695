"""When two values count as alike: gaps, radii, and windows of related codes."""

from ._bins import N_QUANTILES, Bins, bin_column, bin_table, summarise
from ._fuzzy import positions_in_widths
from ._gaps import gaps_as_values, without_blank_rows
from ._radius import as_floats, given_radii, radii_of
from ._relation import Relation, build_relation
from ._sparse import SparseCodes, bin_sparse

__all__ = [
    "N_QUANTILES",
    "Bins",
    "Relation",
    "SparseCodes",
    "as_floats",
    "bin_column",
    "bin_sparse",
    "bin_table",
    "build_relation",
    "gaps_as_values",
    "given_radii",
    "positions_in_widths",
    "radii_of",
    "summarise",
    "without_blank_rows",
]
