"""The rule model: conditions, rules, and how they predict."""

from ._combiners import DIGITS, Combiner, FirstMatch, Points, Vote
from ._condition import Condition, Operator, conjunction
from ._explanation import Explanation
from ._matching import Matcher, categories_of, comparable
from ._model import Model
from ._rule import Disjunction, Rule, RuleSet
