"""Searches over sets of columns, for any measure and any counting method."""

from ._greedy import Progress, Reduct, Search, Strategy, beats_chance
from ._leave_one_out import find_core, prune

__all__ = [
    "Progress",
    "Reduct",
    "Search",
    "Strategy",
    "beats_chance",
    "find_core",
    "prune",
]
