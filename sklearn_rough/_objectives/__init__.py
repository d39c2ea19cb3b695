"""What a search improves."""

from ._base import Objective, State, chance_level
from ._exact import DifferenceMeasure, Measure
from ._fuzzy import FuzzyDependency
from ._fuzzy_kernels import T_NORMS
from ._held_out import HeldOutLoss, distinct_rows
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
from ._precision import VariablePrecision, against_the_rest, approximate

__all__ = [
    "T_NORMS",
    "ConditionalEntropy",
    "Dependency",
    "DifferenceMeasure",
    "DistanceToDecision",
    "DistanceToTable",
    "FuzzyDependency",
    "HeldOutLoss",
    "LiangEntropy",
    "Measure",
    "Metric",
    "Objective",
    "ShannonEntropy",
    "State",
    "StepDistance",
    "VariablePrecision",
    "against_the_rest",
    "approximate",
    "chance_level",
    "distance_between",
    "distinct_rows",
    "metric_between",
]
