"""Rough-set feature selection and decision rules for scikit-learn."""

from . import datasets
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
    DominanceReductSelector,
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
    DominanceTable,
    LocalReduct,
    ShortestReduct,
    SplitCore,
)
from ._transformers import ColumnTyper, DiscernibilityDiscretizer

__version__ = "0.3.0"

__all__ = [
    "Approximation",
    "Bireduct",
    "ColumnTyper",
    "Condition",
    "DecisionTable",
    "DiscernibilityDiscretizer",
    "Disjunction",
    "DominanceReductSelector",
    "DominanceTable",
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
