"""Decision rules: how they are learned, applied, shown and stored."""

from ._classifier import RoughRuleClassifier
from ._scorecard import RoughScorecardClassifier
from .model import Condition, Disjunction, Explanation, Rule, RuleSet
