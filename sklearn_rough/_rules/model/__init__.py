"""The rule model: conditions, rules, and how they predict."""

from ._combiners import (
    DIGITS,
    Bound,
    Bounds,
    Combiner,
    FirstMatch,
    Points,
    Vote,
    allowed_ranks,
    tightest_bounds,
)
from ._condition import (
    Condition,
    Operator,
    clauses,
    condition_on,
    conjunction,
    note_on_gaps,
    values_by_column,
)
from ._contributions import Background, by_column, columns_passed
from ._direction import required_sign
from ._explaining import contributions, explain
from ._explanation import Explanation
from ._matching import Matcher, categories_of, comparable, passes_a_gap
from ._model import Model
from ._rule import Disjunction, Rule, RuleSet, bounded, conclusion, with_statistics
