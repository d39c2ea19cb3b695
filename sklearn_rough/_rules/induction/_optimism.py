"""Measure how much worse a learner's rules do on rows that it has not seen."""

from collections.abc import Callable

import numpy as np

from ..._threads import Threads
from ..._typing import Array
from ._sample import Draft, Sample
from ._statistics import Census

N_FOLDS = 3
MAX_ROWS = 3000  # it is one number that is wanted, and these give it well enough
# The candidates, and a weak prior on them for tables with few rules.
OPTIMISMS = np.append(0, np.geomspace(0.02, 20, 31))
TYPICAL = 0.3
RULE_ROWS = (
    5  # no rule counts as more rows, since small ones are to be as honest as large
)


def estimate_optimism(
    sample: Sample,
    learn: Callable[[Sample], list[Draft]],
    in_order: bool,
    threads: Threads,
) -> float:
    """Learn on each two folds, and return the discount that best predicts the third."""
    sample, lots = sample.in_lots()
    lots = lots / min(MAX_ROWS / len(lots), 1)
    if lots.max() > 1:
        sample, lots = sample.take(np.flatnonzero(lots < 1)), lots[lots < 1]
    folds, census = (lots * N_FOLDS).astype(int), Census.of(sample, in_order)

    def losses(fold: int) -> Array:
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if not sample.weights[seen].any() or not len(unseen):
            return np.zeros(len(OPTIMISMS))
        drafts = learn(sample.take(seen))
        counts = census.counts(drafts, seen)
        actual = census.counts(drafts, unseen) * sample.class_weights
        actual *= np.minimum(
            RULE_ROWS / actual.sum(axis=1, keepdims=True).clip(1e-9), 1
        )
        occurs = actual > 0
        estimates = (census.probabilities(drafts, counts, x)[occurs] for x in OPTIMISMS)
        return np.array([-actual[occurs] @ np.log(x + 1e-12) for x in estimates])

    total = sum(threads.map(losses, range(N_FOLDS), work=1000 * len(lots)))
    prior = np.log((OPTIMISMS + TYPICAL) / (2 * TYPICAL)) ** 2 / 2
    return float(OPTIMISMS[np.argmin(total + prior)])
