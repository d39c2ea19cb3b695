"""The rule learners, one to a module, and what they share."""

from ._budget import most_useful
from ._covering import Limits, learn_rules
from ._rows import rules_from_rows
from ._sample import Sample

__all__ = ["Limits", "Sample", "learn_rules", "most_useful", "rules_from_rows"]
