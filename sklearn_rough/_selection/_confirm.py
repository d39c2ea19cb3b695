"""Give each column a q-value: how sure it is that the column adds to the others.

A column must pass two sets of tests: against the other columns of the search, in the
`Sieve`, and against the unchosen columns that are most like it. The whole procedure is
in docs/methods-evidence.md.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .._chance import q_values
from .._objectives.evidence import EvidenceState
from .._typing import Array
from ._rivals import against_rivals
from ._sieve import MAX_RATE, Sieve


class Confirmation(NamedTuple):
    """How sure a search can be of each column."""

    q_values: Array
    # The same for the lesser claim that a column, by itself, is related to the target.
    q_values_alone: Array
    needs_groups: bool  # whether neighbouring rows are dependent beyond any groups


def confirm(
    state: EvidenceState, forced: Sequence[int], kept: Iterable[int] = ()
) -> Confirmation:
    """Test the columns of `state`, those that are `kept`, and the best of the rest."""
    evidence = state.objective
    alone = np.ones(len(evidence.usable))
    if not evidence.usable.any():
        return Confirmation(alone, alone, needs_groups=False)
    sieve = Sieve(state, forced, kept)
    sieve.settle()
    found = sieve.q_values()
    passed = found <= MAX_RATE
    found[passed] = np.maximum(found[passed], q_values(against_rivals(sieve)[passed]))
    if sieve.dependence is not None:
        # Among series, a column's evidence by itself proves nothing.
        return Confirmation(found, alone, sieve.dependence.needs_groups(sieve.fit))
    # A Bayes factor has the mean 1 under noise, so its inverse is a safe p-value.
    nats = np.maximum(evidence.empty.scores.evidence[evidence.usable], 0)
    alone[evidence.usable] = q_values(np.exp(-nats))
    return Confirmation(found, alone, needs_groups=False)
