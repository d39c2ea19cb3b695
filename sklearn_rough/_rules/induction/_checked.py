"""Run a learner with its guards against noise: screening before, and folds after."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._threads import SERIAL, Threads
from ._held_out import (
    TYPICAL_OPTIMISM,
    beats_the_base_rate,
    estimate_optimism,
    estimate_shrinkage,
    learn_in_folds,
)
from ._screening import screened
from ._statistics import LabelledRows
from ._training import Draft, Limits, Training

# A scorecard's rules are few and broad. In more rows than this they owe too little to
# luck to be worth the folds. With more classes, folds lack many of them, and are slow.
MAX_SHRUNK_ROWS = 5000
MAX_SHRUNK_CLASSES = 20
# Rules that were kept only for doing well on the folds owe some of that to luck too. Of
# 1 and 3, this factor on their optimism held better on the benchmark's small tables.
WINNERS_CURSE = 3


class Learned(NamedTuple):
    """Some rules, and how far they are to be discounted."""

    drafts: list[Draft]
    optimism: float
    shrinkage: float = 1.0


@dataclass(frozen=True)
class Learner:
    """A way to draft rules, and what is known of the rules that it gives."""

    draft: Callable[[Training, Limits, Threads], list[Draft]]
    limits: Limits
    prunes: bool = True  # the papers' learners do not, and so use every column
    in_order: bool = False
    has_points: bool = False

    def learn(self, training: Training, threads: Threads) -> Learned:
        """Return the rules, or none if they are no better than the base rate."""
        offered = self._offered(training)
        drafts = self.draft(offered, self.limits, threads)
        has_rules = any(draft.conditions for draft in drafts)
        if not has_rules or not self._needs_folds(offered):
            return Learned(drafts, TYPICAL_OPTIMISM)
        folds = learn_in_folds(training, self._on_fold, self.in_order, threads)
        if offered.may_be_noise and not beats_the_base_rate(folds):
            no_columns = replace(offered, columns=offered.columns[:0])
            return Learned(
                self.draft(no_columns, self.limits, threads), TYPICAL_OPTIMISM
            )
        optimism = estimate_optimism(folds, LabelledRows.of(training))
        if offered.may_be_noise:
            optimism *= WINNERS_CURSE
        if self.has_points and self.limits.pruning:
            return Learned(drafts, optimism, estimate_shrinkage(folds))
        return Learned(drafts, optimism)

    def _offered(self, training: Training) -> Training:
        return screened(training, self.limits) if self.prunes else training

    def _on_fold(self, training: Training) -> list[Draft]:
        """Screen anew, or the held-out rows would have had a say in the columns."""
        return self.draft(self._offered(training), self.limits, SERIAL)

    def _needs_folds(self, offered: Training) -> bool:
        if offered.may_be_noise or not self.has_points:
            return True
        is_small = offered.row_weights.sum() <= MAX_SHRUNK_ROWS
        return bool(is_small and np.count_nonzero(offered.prior) <= MAX_SHRUNK_CLASSES)
