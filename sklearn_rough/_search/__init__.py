"""Searches over sets of columns, for any objective."""

from ._exhaustive import all_reducts
from ._forward import Constraints, Order, Reduct, Search
from ._leave_one_out import find_core, losses_without_each, prune, without_each
from ._path import Path
from ._shortest import Deadline, shortest_reduct
from ._stopping import AtChance, AtCount, AtGoal, StoppingRule, WhileImproving
