"""Measure how much worse a learner's rules do on rows that it has not seen.

The learner runs on a few folds. They give the *optimism*, by which each rule's training
figures are drawn towards the prior, and the *shrinkage* of a scorecard's points.

Held-out groups may have other class shares than the rest. That is no fault of the
rules, so both estimates leave it out.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from ..._chance import HELD_OUT_NATS
from ..._observations import Observations
from ..._threads import Threads
from ..._typing import Array
from ._points import totals_of
from ._statistics import LabelledRows
from ._training import Draft, Training

# These give one number well enough, in about twice the time of a fit on the sample.
N_FOLDS = 3
FOLD_ROWS = 3000

# The values that are tried, from none to one that leaves any rule near the prior.
OPTIMISMS = np.append(0, np.geomspace(0.02, 20, 31))
# A table with few rules says little, so there is a weak prior around this value, which
# is typical of the benchmark's tables.
TYPICAL_OPTIMISM = 0.3
# A rule counts as at most this many held-out rows, so that small ones have a say too.
MAX_RULE_ROWS = 5
ROW_VARIANCE = 0.1  # of whether a rule is right, at a confidence of about 0.9

SHRINKAGES = np.arange(21) / 20  # the factors that are tried


class Fold(NamedTuple):
    """The rules that were learned from some rows, and the rows that were held out."""

    drafts: list[Draft]
    seen: LabelledRows
    unseen: LabelledRows


def learn_in_folds(
    training: Training,
    learn: Callable[[Training], list[Draft]],
    n_rows: float,
    in_order: bool,
    threads: Threads,
    count: int | None = None,
) -> list[Fold]:
    """Run a learner on the folds of up to `n_rows` rows: all or the first `count`."""

    def run(split: tuple[Observations, Observations]) -> Fold:
        seen, unseen = map(training.restricted_to, split)
        drafts = learn(seen) if seen.weights.any() else []
        return Fold(
            drafts, LabelledRows.of(seen, in_order), LabelledRows.of(unseen, in_order)
        )

    sample = training.table.observations.sample(n_rows, favour_rare=False)
    splits = [x for x in sample.folds(N_FOLDS) if x[0].size and x[1].size]
    return threads.map(run, splits[:count], work=1000 * len(sample.rows))


def estimate_optimism(folds: list[Fold]) -> float:
    """Return the optimism under which rules are right as often as they expect to be."""
    excess = np.zeros(len(OPTIMISMS))
    n_rows = 1.0
    for drafts, seen, unseen in folds:
        counts = seen.counts(drafts)
        as_seen = seen.prior / np.maximum(unseen.prior, 1e-300)
        worth = unseen.class_weights * unseen.row_worth * as_seen
        actual = unseen.counts(drafts) * worth
        sizes = actual.sum(axis=1, keepdims=True)
        actual *= MAX_RULE_ROWS / np.maximum(sizes, MAX_RULE_ROWS)
        # A rule is judged on the class whose share it raises most.
        lifts = seen.probabilities(drafts, counts, 0) / np.maximum(seen.prior, 1e-300)
        own = np.arange(len(drafts)), lifts.argmax(axis=1)
        for k, optimism in enumerate(OPTIMISMS):
            expected = seen.probabilities(drafts, counts, optimism)[own]
            excess[k] += expected @ actual.sum(axis=1) - actual[own].sum()
        n_rows += actual.sum()
    distance = np.log((OPTIMISMS + TYPICAL_OPTIMISM) / (2 * TYPICAL_OPTIMISM))
    surprise = excess**2 / (ROW_VARIANCE * n_rows) + distance**2
    return float(OPTIMISMS[surprise.argmin()])


def likely_shrinkage(losses: Array) -> float:
    """Return the posterior mean of `SHRINKAGES`, given the held-out loss of each."""
    return float(np.average(SHRINKAGES, weights=np.exp(losses.min() - losses)))


def estimate_shrinkage(folds: list[Fold]) -> float:
    """Return the factor on a card's points that best predicts the held-out rows."""
    of_folds = likely_shrinkage(_losses_by_shrinkage(folds))
    # A fold has fewer rows than the table, and so more luck. With the root, the
    # calibration slope is near 1 on the benchmark's tables.
    return round(float(of_folds) ** 0.5, 2)


def held_out_loss(folds: list[Fold]) -> float:
    """Return the log loss, in nats, of the rules with the best shrunken points."""
    return float(_losses_by_shrinkage(folds).min())


def beats_the_base_rate(folds: list[Fold]) -> bool:
    """Tell whether the rules, given points, clearly help on the held-out rows."""
    losses = _losses_by_shrinkage(folds)
    return bool(losses[0] - losses.min() > HELD_OUT_NATS)


def _losses_by_shrinkage(folds: list[Fold]) -> Array:
    """Return the held-out log loss, with the totals drawn towards the base rate."""
    losses = np.zeros(len(SHRINKAGES))
    for drafts, seen, unseen in folds:
        labels = np.array([draft.label for draft in drafts], np.intp)
        totals = totals_of(unseen.fired(drafts), labels, *seen.points(drafts))
        effects = totals - seen.points([])[1][:, None]
        base = unseen.points([])[1][:, None]
        rows = np.arange(len(unseen.labels))
        for k, shrinkage in enumerate(SHRINKAGES):
            logs = log_softmax(base + shrinkage * effects, axis=0)
            losses[k] -= unseen.weights @ logs[unseen.labels, rows]
    return losses
