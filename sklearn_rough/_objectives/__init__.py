"""What a search improves."""

from ._base import Objective, State, chance_level
from ._exact import DifferenceMeasure, Measure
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

__all__ = [
    "ConditionalEntropy",
    "Dependency",
    "DifferenceMeasure",
    "DistanceToDecision",
    "DistanceToTable",
    "HeldOutLoss",
    "LiangEntropy",
    "Measure",
    "Metric",
    "Objective",
    "ShannonEntropy",
    "State",
    "StepDistance",
    "chance_level",
    "distance_between",
    "distinct_rows",
    "metric_between",
]
