"""The evidence: what a column's granules explain of what the chosen ones leave open.

docs/methods.md has the mathematics.
"""

from ._blocks import DenseBlock
from ._evidence import Evidence, EvidenceState
from ._groups import within_group_correlation
from ._overlap import overlaps
from ._prior import Prior
from ._rows import Rows, Target, add_up, arrange_rows, clipping_bounds, standardised

__all__ = [
    "DenseBlock",
    "Evidence",
    "EvidenceState",
    "Prior",
    "Rows",
    "Target",
    "add_up",
    "arrange_rows",
    "clipping_bounds",
    "overlaps",
    "standardised",
    "within_group_correlation",
]
