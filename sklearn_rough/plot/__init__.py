"""Plots of fitted selectors, grid searches and rules. These need matplotlib."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        "sklearn_rough.plot needs matplotlib. Install it, or the 'plot' extra."
    ) from error

from ._contributions import ContributionDisplay
from ._epsilon import EpsilonDisplay
from ._importance import ImportanceDisplay
from ._path import SelectionPathDisplay
from ._rules import RuleDisplay
from ._scorecard import ScorecardDisplay

__all__ = [
    "ContributionDisplay",
    "EpsilonDisplay",
    "ImportanceDisplay",
    "RuleDisplay",
    "ScorecardDisplay",
    "SelectionPathDisplay",
]
