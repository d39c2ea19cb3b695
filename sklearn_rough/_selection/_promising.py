"""What the evidence can tell a learner that has its own guard against noise."""

import numpy as np

from .._chance import log_odds_of_relevance, luck
from .._typing import Array
from ._by_evidence import search_by_evidence
from ._problem import Problem

MAX_COLUMNS = 30  # the search goes past chance only up to here, to bound its time


def promising_columns(problem: Problem, is_usable: Array) -> tuple[list[int], bool]:
    """Return the columns that have any evidence, and whether one has more than luck.

    They are those along the search for as long as its total rises, and those that are
    more likely than not to be related to the target by themselves.
    """
    evidence = problem.evidence_of(is_usable)
    if not evidence.usable.any():
        return [], False
    alone = evidence.empty.scores.evidence
    stands_out = bool(alone.max() > luck(evidence.usable.sum()))
    state = search_by_evidence(problem, evidence)
    while len(state.columns) < MAX_COLUMNS and state.scores.evidence.max() > 0:
        state = state.add([int(state.scores.evidence.argmax())])
    is_promising = log_odds_of_relevance(alone) > 0
    is_promising[list(state.columns)] = True
    return np.flatnonzero(is_promising).tolist(), stands_out


def group_discount(problem: Problem, is_usable: Array) -> float:
    """Return the share of a row's evidence that its group leaves, over all columns.

    A column that varies within the groups loses little, and one that is constant in
    them loses much. Each column counts by its evidence.
    """
    evidence = problem.evidence_of(is_usable)
    if not evidence.usable.any():
        return 1.0
    effect = evidence.empty.fit.design_effects[0]
    kappa = evidence.kappa[evidence.usable]
    discounts = (effect.discounts(kappa) / effect.discounts(np.ones(1))).mean(axis=0)
    alone = evidence.empty.scores.evidence[evidence.usable]
    return float(np.average(discounts, weights=np.maximum(alone, 0) + 1e-9))
