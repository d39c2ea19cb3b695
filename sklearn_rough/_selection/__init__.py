"""Selection as plain functions, from a `Problem` to a frozen `Selection`.

Nothing here knows of an estimator, so rule learners can run a selection too.
"""

from ._by_evidence import select_by_evidence, select_confirmed
from ._ensemble import select_by_ensemble
from ._members import Sampling
from ._problem import MAX_COPIES, Problem, Similarity, read_constraints
from ._promising import group_discount, promising_columns
from ._reducts import (
    Strategy,
    can_be_copies,
    grow_without_pruning,
    reduct_by_evidence,
    reduct_by_heuristic,
)
from ._report import ONLY_RELATED, Report, make_report
from ._result import Selection
from ._time_order import ask_for_groups, classes_wander
