"""The feature selectors."""

from ._base import BaseSelector
from ._dominance import DominanceReductSelector
from ._ensemble import ReductEnsembleSelector
from ._fuzzy import FuzzyRoughSelector
from ._granular import GranularSelector
from ._reducts import (
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
)
