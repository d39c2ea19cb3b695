"""How many columns predict best.

In a small table little beats chance, and yet a few more columns predict better. A
column that is related to the target by itself does no harm even if it adds little,
since a model can average out its noise. A column of pure noise does harm. So the end of
a search is moved, either way, by how likely each column is to be related to the target
at all.
"""

from collections.abc import Sequence

import numpy as np

from .._chance import log_odds_of_relevance, odds_against_candidate
from .._objectives.evidence import EvidenceState
from .._typing import Array

# These were tuned on the AUC of the small and the classic benchmark tables, and on the
# columns kept from simulated ones. Nearby values do as well.
MIN_LOG_ODDS = -0.5  # that a column is related to the target
MIN_EVIDENCE = -1.0  # with less, the rows speak against a column beside the chosen ones
SMALL_TABLE_ROWS = 500  # beyond this, the columns that beat chance are enough
MAX_COLUMNS = 30
MAX_SHARE = 0.5  # of the columns; weak evidence is no reason to keep most of a table
# If no column has this much evidence, no one can tell which are related. The best few
# then stand in.
CLEAR_EVIDENCE = 7.0
CLEAR_EVIDENCE_PER_ROW = 0.125  # for a few dozen rows; a perfect column has about 0.2
N_STAND_INS = 5


def at_predictive_size(state: EvidenceState, forced: Sequence[int]) -> EvidenceState:
    """Shorten or continue a search that has stopped at chance, to predict best."""
    evidence = state.objective
    if not evidence.usable.any():
        return state
    is_likely = log_odds_of_relevance(evidence.empty.scores.evidence) > MIN_LOG_ODDS
    clear = min(CLEAR_EVIDENCE, CLEAR_EVIDENCE_PER_ROW * evidence.n_rows)
    is_clear = any(step.evidence >= clear for step in state.steps())
    if is_clear:
        state = without_lucky_steps(state, [*forced, *np.flatnonzero(is_likely)])
    if evidence.n_rows > SMALL_TABLE_ROWS:
        return state
    if not is_clear:
        state = _continued(state, evidence.usable, N_STAND_INS)
    return _continued(state, is_likely, MAX_COLUMNS)


def without_lucky_steps(state: EvidenceState, spared: Sequence[int]) -> EvidenceState:
    """Take back the last steps for as long as luck could explain them.

    A search in a small table is lenient, and takes such steps. Going back ends at one
    of the `spared` columns.
    """
    while state.previous is not None and state.columns[-1] not in spared:
        previous = state.previous
        level = odds_against_candidate(len(previous.columns), len(previous.candidates))
        if state.total - previous.total > level:
            break
        state = previous
    return state


def _continued(state: EvidenceState, is_eligible: Array, size: int) -> EvidenceState:
    """Add eligible columns, up to a size, while the rows do not speak against them."""
    evidence = state.objective
    while len(state.columns) < min(size, int(MAX_SHARE * evidence.usable.sum())):
        surplus = state.scores.evidence - MIN_EVIDENCE
        merits = np.where(is_eligible, surplus / evidence.costs, 0)
        if merits.max() <= 0:
            break
        state = state.add([int(merits.argmax())])
    return state
