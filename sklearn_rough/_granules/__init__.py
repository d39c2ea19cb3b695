"""The counts behind every measure.

For each row, g is the size of its granule, and s the members that have its class.
"""

from .._table import Relation
from .._threads import SERIAL, Threads
from .._typing import Array
from ._base import Counts, Granules, Layout
from ._partition import Partition
from ._terms import Form, Term
from ._tiles import Tiles
from ._vectors import popcount

__all__ = ["Counts", "Form", "Granules", "Term", "granulate", "popcount"]


def granulate(
    relation: Relation,
    labels: Array | None = None,
    *,
    keep_pure: bool = False,
    threads: Threads = SERIAL,
) -> Granules:
    """Return the granules of the empty set of columns, to be refined from there.

    A row is dropped from the counts once its granule is pure, or with `keep_pure`
    once it is alone. Without labels all rows are of one class, and pure rows stay.
    """
    layout = Layout(relation, labels, keep_pure, threads)
    method = Partition if relation.is_equivalence.all() else Tiles
    return method.whole(layout)
