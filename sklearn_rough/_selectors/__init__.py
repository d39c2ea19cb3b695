"""The feature selectors."""

from ._ensemble import ReductEnsembleSelector
from ._papers import (
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
)

__all__ = [
    "KnowledgeDistanceSelector",
    "MetricReductSelector",
    "NeighborhoodEntropySelector",
    "PositiveRegionSelector",
    "ReductEnsembleSelector",
]
