"""Rough-set feature selection and decision rules for scikit-learn."""

from ._rules import (
    Condition,
    Disjunction,
    Explanation,
    RoughRuleClassifier,
    Rule,
    RuleSet,
)
from ._selectors import (
    KnowledgeDistanceSelector,
    MetricReductSelector,
    NeighborhoodEntropySelector,
    PositiveRegionSelector,
)

__version__ = "0.1.0"
