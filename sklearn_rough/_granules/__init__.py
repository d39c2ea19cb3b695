"""The counts behind every exact measure.

A row's *granule* is the set of rows that are related to it on some columns, itself
included. Its size is g, and s is the number of its members that have the row's class.
In an *ordinal* table, the labels are ranks, and s counts the higher classes too.
"""

from ._base import CountsManySets, Granules
from ._granulation import Granulation, GranuleCounts
from ._terms import IMPURE_TERM, Form, Term, evaluate_rows
from ._tiles import Tiles, longest_lists
from .vectors import popcount
