"""The rule learners, one to a module, and what they share."""

from ._covering import learn_covering
from ._lem2 import learn_lem2
from ._list import learn_list
from ._optimism import estimate_optimism
from ._rows import rules_from_rows
from ._sample import Draft, Limits, Sample
from ._scorecard import learn_scorecard
from ._settle import settle, with_last_else
from ._statistics import Census
from ._thresholds import midpoint
from ._written import as_drafts

__all__ = [
    "Census",
    "Draft",
    "Limits",
    "Sample",
    "as_drafts",
    "estimate_optimism",
    "learn_covering",
    "learn_lem2",
    "learn_list",
    "learn_scorecard",
    "midpoint",
    "rules_from_rows",
    "settle",
    "with_last_else",
]
