"""When two values count as alike: gaps, radii, and windows of related codes."""

from ._gaps import gaps_as_values, without_blank_rows
from ._radius import radii_of
from ._relation import Relation, build_relation

__all__ = [
    "Relation",
    "build_relation",
    "gaps_as_values",
    "radii_of",
    "without_blank_rows",
]
