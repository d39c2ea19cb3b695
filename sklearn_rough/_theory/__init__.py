"""The quantities of rough-set theory, for one table."""

from ._decision_table import DecisionTable
from ._results import Approximation, ShortestReduct, SplitCore

__all__ = ["Approximation", "DecisionTable", "ShortestReduct", "SplitCore"]
