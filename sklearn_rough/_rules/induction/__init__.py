"""The rule learners, one to a module, and what they share.

A learner takes a `Training` and returns `Draft`s. `Learner` runs it with its guards
against noise. `LabelledRows` measures the drafts, and makes a model of them.
"""

from ._bounds import fit_bounds
from ._covering import learn_covering
from ._domlem import check_domlem, learn_domlem
from ._finish import finish_rules, measure_written, with_last_else
from ._learner import Learner
from ._lem2 import learn_lem2
from ._list import learn_list
from ._rows import rules_from_rows
from ._scorecard import learn_scorecard
from ._screening import row_worth, warn_of_time_order
from ._statistics import LabelledRows
from ._thresholds import midpoint
from ._training import Draft, Limits, Training
from ._typical import typical_values
from ._written import as_drafts, warn_of_reversals, with_gaps
