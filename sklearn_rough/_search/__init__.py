"""Searches over sets of columns, for any measure and any counting method."""

from ._exhaustive import all_reducts, shortest_reduct
from ._greedy import Progress, Reduct, Search, Strategy, beats_chance
from ._leave_one_out import find_core, prune, without_each

__all__ = [
    "Progress",
    "Reduct",
    "Search",
    "Strategy",
    "all_reducts",
    "beats_chance",
    "find_core",
    "prune",
    "shortest_reduct",
    "without_each",
]
