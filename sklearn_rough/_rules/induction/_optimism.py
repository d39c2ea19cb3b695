"""Measure how much worse a learner's rules do on rows that it has not seen.

The result is one number, the *optimism*, by which `LabelledRows.probabilities` draws
each rule's training figures towards the prior.
"""

from collections.abc import Callable

import numpy as np

from ..._observations import Observations
from ..._threads import Threads
from ..._typing import Array
from ._statistics import LabelledRows
from ._training import Draft, Training

# These give one number well enough, in about twice the time of a fit on so many rows.
N_FOLDS = 3
MAX_ROWS = 3000
# The values that are tried, from none to one that leaves any rule near the prior.
OPTIMISMS = np.append(0, np.geomspace(0.02, 20, 31))
# A table with few rules says little, so there is a weak prior around this value, which
# is typical of the benchmark's tables.
TYPICAL_OPTIMISM = 0.3
# No rule counts as more held-out rows, since small rules must be as honest as large.
MAX_RULE_ROWS = 5


def estimate_optimism(
    training: Training,
    learn: Callable[[Training], list[Draft]],
    in_order: bool,
    threads: Threads,
) -> float:
    """Return the optimism under which rules best predict the fold that they missed."""
    observations = training.table.observations.sample(MAX_ROWS, favour_rare=False)
    training = training.restricted_to(observations)
    whole = LabelledRows.of(training, in_order)

    def losses(fold: tuple[Observations, Observations]) -> Array:
        if not (fold[0].size and fold[1].size):
            return np.zeros(len(OPTIMISMS))
        seen, unseen = map(training.restricted_to, fold)
        drafts = learn(seen) if seen.weights.any() else []
        counts = LabelledRows.of(seen, in_order).counts(drafts)
        actual = LabelledRows.of(unseen, in_order).counts(drafts)
        actual *= training.class_weights * training.row_worth
        sizes = actual.sum(axis=1, keepdims=True)
        actual *= MAX_RULE_ROWS / np.maximum(sizes, MAX_RULE_ROWS)
        occurs = actual > 0
        estimates = (whole.probabilities(drafts, counts, x)[occurs] for x in OPTIMISMS)
        return np.array([-actual[occurs] @ np.log(x + 1e-12) for x in estimates])

    folds = training.table.observations.folds(N_FOLDS)
    total = sum(threads.map(losses, folds, work=1000 * training.table.n_rows))
    distance = np.log((OPTIMISMS + TYPICAL_OPTIMISM) / (2 * TYPICAL_OPTIMISM))
    return float(OPTIMISMS[np.argmin(total + distance**2 / 2)])
