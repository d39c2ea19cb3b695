"""Select columns in the order of their evidence."""

from functools import partial

import numpy as np

from .._objectives.evidence import Evidence, EvidenceState
from .._observations import Observations
from .._search import AtChance, AtCount, Order, Search
from ._problem import Problem
from ._result import Findings, ScorePath, Selection, why_filled, why_stopped


def select_by_evidence(
    problem: Problem, observations: Observations | None = None, size: int | None = None
) -> Selection:
    """Select the columns that beat chance, or the best `size`, on all rows or some."""
    evidence = problem.evidence(observations)
    state = search_by_evidence(problem, evidence, size)
    columns = problem.filled_up(state.columns, evidence.usable, size)
    gains, levels = np.zeros((2, len(columns)))
    for place, step in enumerate(state.steps()):
        gains[place] = step.evidence
        levels[place] = step.chance_level
    scores = np.append(0, gains.cumsum())
    reason = "chance" if size is None else "n_features_to_select"
    return Selection(
        columns=columns,
        stop_reason=why_stopped(problem, evidence.usable, reason),
        path=ScorePath(evidence.name, scores, gains, chance_levels=levels),
        findings=findings_of(problem, state, columns, why_filled(size)),
        target_type="classes" if problem.table.numbers is None else "numbers",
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


def findings_of(
    problem: Problem, state: EvidenceState, columns: list[int], otherwise: str
) -> Findings:
    """Describe the columns after a search that reached `state`.

    `otherwise` is the reason for keeping one of `columns` that did not beat chance.
    """
    evidence, first = state.objective, state.objective.empty
    gains = np.where(evidence.usable, state.scores.evidence, 0)
    beats_chance = np.zeros(len(gains), bool)
    for step in state.steps():
        gains[step.column] = step.evidence
        beats_chance[step.column] = step.evidence > step.chance_level
    kept = columns or [_best_alone(problem, evidence)]
    return Findings(
        kept={j: "beats chance" if beats_chance[j] else otherwise for j in kept},
        gains=gains,
        is_usable=evidence.usable,
        is_useful=beats_chance | (first.scores.evidence > first.chance_level),
        is_still_useful=state.scores.evidence > state.chance_level,
        overlaps=evidence.overlaps,
    )


def _best_alone(problem: Problem, evidence: Evidence) -> int:
    if not evidence.usable.any():
        return problem.unusable(evidence.usable)[0]
    return int(evidence.empty.scores.evidence.argmax())
