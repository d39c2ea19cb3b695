"""Notice rows in time order, for those who otherwise see only a sample's evidence.

A sample tears series apart, so the question goes to all the rows.
"""

from .._objectives.evidence import (
    EvidenceState,
    columns_to_look_at,
    find_dependence,
    may_wander,
)
from .._params import warn
from .._typing import Array
from ._by_evidence import search_by_evidence
from ._problem import Problem

# Unless the classes drift, this many of the first rows must hint at series before all
# the rows are searched. That keeps the cost low in a table of independent rows.
FIRST_ROWS = 2**13


def needs_groups(problem: Problem) -> bool:
    """Tell whether the classes drift from row to row, beside columns that do too."""
    state = _search_if_suspect(problem, ~problem.table.encoder.is_ignored)
    if state is None:
        return False
    dependence = find_dependence(state, state.columns)
    return dependence is not None and dependence.needs_groups(state.fit)


def search_to_confirm(
    problem: Problem, state: EvidenceState, n_sampled: float
) -> EvidenceState:
    """Return a search of all rows if they are series, or else `state`, of a sample."""
    if problem.n_rows <= n_sampled:
        return state
    whole = _search_if_suspect(problem, state.objective.usable)
    if whole is None or find_dependence(whole, whole.columns) is None:
        return state
    return whole


def ask_for_groups(consequence: str) -> None:
    """Warn that neighbouring rows are dependent, with a sentence on what that does."""
    warn(
        "Neighbouring rows are dependent, as in a time series, so they are worth less "
        f"than independent ones. {consequence} Pass groups to fit, with one value for "
        "each unit, or for each period that is longer than the rows' memory."
    )


def _search_if_suspect(problem: Problem, is_usable: Array) -> EvidenceState | None:
    """Search all the rows, unless a quick look shows that their order means nothing."""
    classes_drift = may_wander(problem.labels, problem.table.groups)
    if not classes_drift and not _starts_with_series(problem, is_usable):
        return None
    evidence = problem.evidence_of(is_usable)
    return search_by_evidence(problem, evidence) if evidence.usable.any() else None


def _starts_with_series(problem: Problem, is_usable: Array) -> bool:
    problem = problem.first_rows(FIRST_ROWS)
    if problem.has_one_class():
        return False
    evidence = problem.evidence_of(is_usable)
    columns = columns_to_look_at(evidence)
    if not columns:
        return False
    return bool(evidence.arrange_in_order(evidence.prior.positions_of(columns)))
