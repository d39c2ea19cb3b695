"""Select columns in the order of their evidence: to predict, or to be sure of them."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from .._objectives.evidence import Evidence, EvidenceState
from .._search import AtChance, AtCount, Order, Search
from .._table import are_class_codes
from ._confirm import Confirmation, confirm
from ._problem import Problem
from ._result import Findings, ScorePath, Selection, why_filled, why_stopped
from ._size import at_predictive_size, without_lucky_steps

# Whether whole numbers are classes is first tried on this many rows, which take a small
# part of the time of a large table and nearly always settle it.
DECIDING_ROWS = 5000
# One strong column gives classes more evidence even where they are in order, though
# they then miss the weak columns. So a quantity that finds every column that the
# classes find needs only this share of their evidence. Three classes are often in order
# by chance.
ORDERED_SHARE = 0.4
MIN_ORDERED_VALUES = 4


def select_by_evidence(problem: Problem, size: int | None = None) -> Selection:
    """Select the columns that predict best, or the best `size`."""
    problem = with_target_type(problem)
    evidence = problem.evidence
    state = search_by_evidence(problem, evidence, size)
    if size is None:
        columns, kept = to_predict(problem, state)
    else:
        columns = kept = problem.filled_up(state.columns, evidence.usable, size)
    to_confirm = search_without_epsilon(problem, state)
    findings = findings_of(problem, state, kept, why_filled(size, columns), to_confirm)
    reason = "chance" if size is None else "n_features_to_select"
    return _selection(problem, evidence, columns, findings, reason)


def select_confirmed(problem: Problem, alpha: float) -> Selection:
    """Select the forced columns, and those with a q-value of at most `alpha`."""
    problem = with_target_type(problem)
    evidence, forced = problem.evidence, problem.constraints.forced
    state = search_by_evidence(problem, evidence)
    kept_without_alpha = to_predict(problem, state)[1]
    to_confirm = search_without_epsilon(problem, state)
    confirmation = confirm(to_confirm, forced, kept_without_alpha)
    q_values = confirmation.q_values
    order = dict.fromkeys(
        [*state.columns, *np.argsort(q_values, kind="stable").tolist()]
    )
    is_confirmed = to_confirm.objective.usable & (q_values <= alpha)
    columns = [j for j in order if j in forced or is_confirmed[j]]
    findings = _findings(
        evidence.empty.add(columns), dict.fromkeys(columns, ""), confirmation
    )
    return _selection(
        problem, evidence, columns, replace(findings, alpha=alpha), "alpha"
    )


def search_by_evidence(
    problem: Problem, evidence: Evidence, size: int | None = None
) -> EvidenceState:
    """Add columns for as long as one beats chance, or until there are `size`."""
    search = Search(
        order=Order((evidence,), costs=problem.constraints.costs),
        enough=evidence,
        stop=AtChance if size is None else partial(AtCount, count=size),
        constraints=problem.constraints,
        progress=problem.progress,
    )
    state = search.grow(np.flatnonzero(evidence.usable).tolist()).state(evidence)
    assert isinstance(state, EvidenceState)
    return state


def search_without_epsilon(
    problem: Problem, state: EvidenceState, n_rows: float = math.inf
) -> EvidenceState:
    """Return a search on the usual bins: `state`, or a new one of about `n_rows`.

    The wide bins of a given epsilon miss a part of a real column's effect. Any column
    that follows the real one would be confirmed for that part.
    """
    usual = problem.without_epsilon()
    if usual is problem:
        return state
    is_usable = ~problem.table.encoder.is_ignored
    return search_by_evidence(usual, usual.sampled(n_rows).evidence_of(is_usable))


def to_predict(problem: Problem, state: EvidenceState) -> tuple[list[int], list[int]]:
    """Return the selected and the kept columns of a search that stopped at chance.

    They differ if nothing beat chance: then none is selected, and some stand in.
    """
    kept = list(at_predictive_size(state, problem.constraints.forced).columns)
    return kept if state.columns else [], kept


def with_target_type(problem: Problem) -> Problem:
    """Read whole numbers as classes or as a quantity, whichever has more evidence.

    A quantity that finds all the same columns needs less: see `ORDERED_SHARE`. Where
    neither has any evidence, the values decide.
    """
    labels = problem.table.labels
    if labels is None or problem.table.numbers is None:
        return problem
    parts = [problem]
    if problem.n_rows > DECIDING_ROWS:
        parts.insert(0, problem.sampled(DECIDING_ROWS))
    for part in parts:
        readings = {kind: part.read_as(kind) for kind in ("classes", "numbers")}
        kind = _better_reading(readings, len(labels.classes))
        if kind is not None:
            return readings[kind] if part is problem else problem.read_as(kind)
    are_codes = are_class_codes(labels.classes, problem.class_counts())
    return readings["classes" if are_codes else "numbers"]


def _better_reading(readings: dict[str, Problem], n_values: int) -> str | None:
    """Return the type of target that has more evidence, or None if neither has any."""
    usual = (readings[kind].without_epsilon() for kind in ("classes", "numbers"))
    classes, numbers = (search_by_evidence(x, x.evidence) for x in usual)
    if max(classes.total, numbers.total) <= 0:
        return None
    # Each class is tested against the rest, so the last one repeats the others.
    of_classes = classes.total * (1 - 1 / n_values)
    by_classes, by_numbers = (
        set(without_lucky_steps(state, spared=()).columns)
        for state in (classes, numbers)
    )
    if n_values >= MIN_ORDERED_VALUES and by_numbers >= by_classes:
        of_classes *= ORDERED_SHARE
    return "numbers" if numbers.total > of_classes else "classes"


def findings_of(
    problem: Problem,
    state: EvidenceState,
    columns: Iterable[int],
    why_added: str,
    to_confirm: EvidenceState,
) -> Findings:
    """Describe the columns after a search that reached `state`, if `columns` are kept.

    `why_added` is the reason for keeping one that did not beat chance in the search.
    The q-values come from the search `to_confirm`, which may have more rows or bins.
    """
    evidence, kept = state.objective, list(columns)
    confirmation = confirm(to_confirm, problem.constraints.forced, kept)
    beat_chance = {x.column for x in state.steps() if x.evidence > x.chance_level}
    kept = kept or [_best_alone(problem, evidence)]
    reasons = {j: "" if j in beat_chance else why_added for j in kept}
    return _findings(state, reasons, confirmation)


def _findings(
    state: EvidenceState, kept: dict[int, str], confirmation: Confirmation
) -> Findings:
    evidence, first = state.objective, state.objective.empty
    gains = np.where(evidence.usable, state.scores.evidence, 0)
    is_useful = first.scores.evidence > first.chance_level
    for step in state.steps():
        gains[step.column] = step.evidence
    for step in without_lucky_steps(state, spared=()).steps():
        is_useful[step.column] |= step.evidence > step.chance_level
    return Findings(
        kept=kept,
        gains=gains,
        is_usable=evidence.usable,
        is_useful=is_useful,
        is_still_useful=state.scores.evidence > state.chance_level,
        overlaps=evidence.overlaps,
        confirmation=confirmation,
    )


def _selection(
    problem: Problem,
    evidence: Evidence,
    columns: list[int],
    findings: Findings,
    reason: str,
) -> Selection:
    assert findings.confirmation is not None
    steps = evidence.empty.add(columns).steps()
    gains = np.array([step.evidence for step in steps])
    # The size may have been moved since the search, so the steps are those kept.
    of_steps = findings.gains.copy()
    of_steps[columns] = gains
    return Selection(
        columns=columns,
        stop_reason=why_stopped(problem, evidence.usable, reason),
        path=ScorePath(
            measure=evidence.name,
            scores=np.append(0, gains.cumsum()),
            gains=gains,
            chance_levels=np.array([step.chance_level for step in steps]),
        ),
        findings=replace(findings, gains=of_steps),
        q_values=findings.confirmation.q_values,
        target_type="classes" if problem.table.numbers is None else "numbers",
    )


def _best_alone(problem: Problem, evidence: Evidence) -> int:
    if not evidence.usable.any():
        return problem.unusable(evidence.usable)[0]
    return int(evidence.empty.scores.evidence.argmax())
