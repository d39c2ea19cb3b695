"""Rough-set feature selection and decision rules for scikit-learn."""

from . import datasets
from ._discretize import DiscernibilityDiscretizer
from ._rules import (
    Condition,
    Disjunction,
    Explanation,
    RoughRuleClassifier,
    RoughScorecardClassifier,
    Rule,
    RuleSet,
)
from ._selectors import (
    FuzzyRoughSelector,
    GranularSelector,
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
    ReductEnsembleSelector,
)
from ._theory import (
    Approximation,
    Bireduct,
    DecisionTable,
    LocalReduct,
    ShortestReduct,
    SplitCore,
)

__version__ = "0.1.0"

__all__ = [
    "Approximation",
    "Bireduct",
    "Condition",
    "DecisionTable",
    "DiscernibilityDiscretizer",
    "Disjunction",
    "Explanation",
    "FuzzyRoughSelector",
    "GranularSelector",
    "KnowledgeDistanceSelector",
    "LocalReduct",
    "MetricReductSelector",
    "NeighborhoodEntropySelector",
    "PositiveRegionSelector",
    "ReductEnsembleSelector",
    "RoughRuleClassifier",
    "RoughScorecardClassifier",
    "Rule",
    "RuleSet",
    "ShortestReduct",
    "SplitCore",
    "datasets",
]
