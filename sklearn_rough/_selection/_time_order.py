"""Notice rows in time order, for those who otherwise see only a sample's evidence.

A sample tears series apart, so the question goes to all the rows.
"""

from typing import NamedTuple

from .._objectives.evidence import (
    Dependence,
    EvidenceState,
    columns_to_look_at,
    find_dependence,
    signals_of,
)
from .._params import warn
from .._typing import Array
from ._by_evidence import search_by_evidence, search_without_epsilon
from ._problem import Problem

# An excerpt of this many rows must show series before a longer table is searched. That
# keeps the cost low where the rows are independent, or merely sorted.
EXCERPT_ROWS = 2**13


class _Series(NamedTuple):
    """A search of rows in which some columns are series."""

    state: EvidenceState
    dependence: Dependence


def classes_wander(problem: Problem) -> bool:
    """Tell whether the classes drift from row to row, beside columns that do too."""
    found = _search_if_series(problem, ~problem.table.encoder.is_ignored)
    return found is not None and found.dependence.needs_groups(found.state.fit)


def search_to_confirm(
    problem: Problem, state: EvidenceState, n_sampled: float
) -> EvidenceState:
    """Return the search for the q-values, given `state`, which is that of a sample.

    It has the usual bins, and all the rows if they are series.
    """
    state = search_without_epsilon(problem, state, n_sampled)
    if problem.n_rows <= n_sampled:
        return state
    found = _search_if_series(problem.without_epsilon(), state.objective.usable)
    return state if found is None else found.state


def ask_for_groups(consequence: str) -> None:
    """Warn that neighbouring rows are dependent, with a sentence on what that does."""
    warn(
        "Neighbouring rows are dependent, as in a time series, so they are worth less "
        f"than independent ones. {consequence} Pass groups to fit, with one value for "
        "each unit, or for each period that is longer than the rows' memory."
    )


def _search_if_series(problem: Problem, is_usable: Array) -> _Series | None:
    if problem.n_rows > EXCERPT_ROWS:
        excerpts = problem.excerpts(EXCERPT_ROWS)
        if not any(_search_all_rows(x, is_usable) for x in excerpts):
            return None
    return _search_all_rows(problem, is_usable)


def _search_all_rows(problem: Problem, is_usable: Array) -> _Series | None:
    if problem.has_one_class():
        return None
    evidence = problem.evidence_of(is_usable)
    columns = columns_to_look_at(evidence)
    if not columns:
        return None
    if not evidence.arrange_in_order(signals_of(evidence.prior, columns)):
        return None  # the order plainly means nothing, which saves the search
    state = search_by_evidence(problem, evidence)
    dependence = find_dependence(state, state.columns)
    return None if dependence is None else _Series(state, dependence)
