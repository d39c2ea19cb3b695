"""The rule model: conditions, rules, and how they predict."""

from ._matching import Matcher
from ._rule import Condition, Disjunction, Operator, Rule, RuleSet, show
from ._vote import Explanation, Fallback, Model

__all__ = [
    "Condition",
    "Disjunction",
    "Explanation",
    "Fallback",
    "Matcher",
    "Model",
    "Operator",
    "Rule",
    "RuleSet",
    "show",
]
