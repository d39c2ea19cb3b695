"""The quantities of rough-set theory, for one table."""

from ._decision_table import DecisionTable
from ._dominance_table import DominanceTable
from ._local import LocalReduct
from ._results import Approximation, Bireduct, ShortestReduct, SplitCore
