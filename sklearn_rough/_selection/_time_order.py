"""Tell the user when rows are in an order that calls for `groups`."""

from .._objectives.evidence import find_dependence, may_wander
from .._params import warn
from .._typing import Array
from ._by_evidence import search_by_evidence
from ._problem import Problem


def classes_wander(problem: Problem, is_usable: Array) -> bool:
    """Tell whether the classes drift from row to row, beside columns that do too."""
    table = problem.table
    if not may_wander(problem.labels, table.groups):
        return False
    evidence = problem.evidence_of(is_usable)
    if not evidence.usable.any():
        return False
    state = search_by_evidence(problem, evidence)
    dependence = find_dependence(state, state.columns)
    return dependence is not None and dependence.needs_groups(state.fit)


def ask_for_groups(consequence: str) -> None:
    """Warn that neighbouring rows are dependent, with a sentence on what that does."""
    warn(
        "Neighbouring rows are dependent, as in a time series, so they are worth less "
        f"than independent ones. {consequence} Pass groups to fit, with one value for "
        "each unit, or for each period that is longer than the rows' memory."
    )
