"""What a search improves."""

from ._base import Objective, State
from ._dominance import Quality, lower_approximation
from ._exact import DifferenceMeasure, Measure
from ._fuzzy import FuzzyDependency
from ._fuzzy_kernels import T_NORMS
from ._held_out import HeldOutLoss
from ._measures import (
    ConditionalEntropy,
    Dependency,
    DistanceToDecision,
    DistanceToTable,
    LiangEntropy,
    Metric,
    ShannonEntropy,
    StepDistance,
    distance_between,
    metric_between,
)
from ._precision import ALLOWANCE, VariablePrecision, against_the_rest, approximate
