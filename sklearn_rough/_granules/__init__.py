"""The counts behind every exact measure.

For each row, g is the size of its granule, and s the members that have its class.
"""

from ._base import Granules
from ._granulation import Granulation
from ._terms import Form, Term, evaluate_rows
from .vectors import popcount

__all__ = ["Form", "Granulation", "Granules", "Term", "evaluate_rows", "popcount"]
