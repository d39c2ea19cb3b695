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
    GranularSelector,
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
    ReductEnsembleSelector,
)
from ._theory import Approximation, DecisionTable, ShortestReduct, SplitCore

__version__ = "0.1.0"

__all__ = [
    "Approximation",
    "Condition",
    "DecisionTable",
    "Disjunction",
    "Explanation",
    "GranularSelector",
    "KnowledgeDistanceSelector",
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
