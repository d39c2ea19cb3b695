"""The evidence: what a column's granules explain of what the chosen ones leave open.

docs/methods.md has the mathematics.
"""

from ._evidence import Evidence, EvidenceState
from ._groups import within_group_correlation
from ._overlap import overlaps
from ._prior import Prior
from ._rows import Rows, Target, arrange_rows, standardised

__all__ = [
    "Evidence",
    "EvidenceState",
    "Prior",
    "Rows",
    "Target",
    "arrange_rows",
    "overlaps",
    "standardised",
    "within_group_correlation",
]
