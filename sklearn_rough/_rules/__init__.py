"""Decision rules: how they are learned, applied, shown and stored."""

from ._classifier import RoughRuleClassifier
from ._model import Explanation
from ._rule import Condition, Disjunction, Rule, RuleSet

__all__ = [
    "Condition",
    "Disjunction",
    "Explanation",
    "RoughRuleClassifier",
    "Rule",
    "RuleSet",
]
