"""The feature selectors."""

from ._base import BaseSelector
from ._ensemble import ReductEnsembleSelector
from ._reducts import (
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
)

__all__ = [
    "BaseSelector",
    "KnowledgeDistanceSelector",
    "MetricReductSelector",
    "NeighborhoodEntropySelector",
    "PositiveRegionSelector",
    "ReductEnsembleSelector",
]
