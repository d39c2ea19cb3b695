"""Run a learner with its guards against noise: screening before, and folds after."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._progress import no_progress
from ..._threads import SERIAL, Threads
from ._bounds import estimate_bounds_shrinkage
from ._held_out import (
    FOLD_ROWS,
    TYPICAL_OPTIMISM,
    Fold,
    beats_the_base_rate,
    estimate_optimism,
    estimate_shrinkage,
    held_out_loss,
    learn_in_folds,
)
from ._screening import with_promising_columns, with_reliable_categories
from ._training import Draft, Limits, Training

# With less pruning than this, the user wants rules that follow the rows closely, and
# nothing is screened.
MIN_PRUNING_TO_SCREEN = 0.5
# A scorecard's rules are few and broad. In more rows than this they owe too little to
# luck to be worth the folds.
MAX_SHRUNK_ROWS = 5000
# Luck depends on the rows outside the largest class. With up to this many, a scorecard
# has folds at any size, and they need all the rows. On public tables, the points held
# to within a tenth from about 500 such rows.
MAX_RARE_ROWS = 1000
# With more classes, a fold lacks many of them, and fitting points is slow.
MAX_CLASSES = 20
# The evidence sees columns and pairs, and so misses a parity of three. A learner may
# find one among up to this many columns. It gets them all if its held-out loss then
# falls below CLEARLY_LOWER_SHARE of what it was, and by over CLEARLY_LOWER_NATS.
MAX_UNSCREENED = 20
CLEARLY_LOWER_SHARE = 0.9
CLEARLY_LOWER_NATS = 5
# Rules that were kept only for doing well on the folds owe some of that to luck too. So
# their optimism is multiplied by this, as tuned on the benchmark's small tables.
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
    screens: bool = True  # the papers' learners use every column
    in_order: bool = False
    has_points: bool = False
    has_bounds: bool = False

    def learn(self, training: Training, threads: Threads) -> Learned:
        """Return the rules, or none if they are no better than the base rate."""
        training.progress("screening columns", 0)
        offered = self._screened(training)
        if not self._needs_folds(offered):
            return Learned(self._drafts(offered, threads), TYPICAL_OPTIMISM)
        folds = self._folds(training, self._screened, threads)
        if folds and self._may_hide_parity(offered):
            # One fold is enough to rule it out, as it nearly always does.
            first = self._folds(training, with_reliable_categories, threads, count=1)
            if held_out_loss(first) < CLEARLY_LOWER_SHARE * held_out_loss(folds[:1]):
                others = self._folds(training, with_reliable_categories, threads)
                if _is_clearly_lower(held_out_loss(others), held_out_loss(folds)):
                    offered, folds = with_reliable_categories(training), others
        if offered.may_be_noise and not beats_the_base_rate(folds):
            no_columns = replace(offered, columns=offered.columns[:0])
            drafts = self._drafts(no_columns, threads)
            return Learned(drafts, TYPICAL_OPTIMISM)

        optimism = estimate_optimism(folds)
        shrinkage = 1.0
        if self.has_points and self.limits.pruning > 0:
            shrinkage = estimate_shrinkage(folds)
        elif self.has_bounds:
            shrinkage = estimate_bounds_shrinkage(folds)
        return Learned(
            drafts=self._drafts(offered, threads),
            optimism=optimism * (WINNERS_CURSE if offered.may_be_noise else 1),
            shrinkage=shrinkage,
        )

    def _drafts(self, training: Training, threads: Threads) -> list[Draft]:
        training.progress("learning rules", 0)
        return self.draft(training, self.limits, threads)

    def _screened(self, training: Training) -> Training:
        pruning = self.limits.on(training).pruning
        is_strict = self.screens and pruning >= MIN_PRUNING_TO_SCREEN
        if not is_strict or np.count_nonzero(training.class_sizes) < 2:
            return training
        return with_reliable_categories(with_promising_columns(training))

    def _folds(
        self,
        training: Training,
        screen: Callable[[Training], Training],
        threads: Threads,
        count: int | None = None,
    ) -> list[Fold]:
        """Screen each fold anew, or its held-out rows would have had a say."""

        def learn(seen: Training) -> list[Draft]:
            return self.draft(screen(seen), self.limits, SERIAL)

        training.progress("checking on folds", 0)
        unshown = replace(training, is_fold=True, progress=no_progress)
        needs_all = self.has_points and _has_few_events(training)
        n_rows = math.inf if needs_all else FOLD_ROWS
        return learn_in_folds(unshown, learn, n_rows, self.in_order, threads, count)

    def _needs_folds(self, offered: Training) -> bool:
        if offered.may_be_noise or not self.has_points:
            return True
        is_small = offered.row_weights.sum() <= MAX_SHRUNK_ROWS
        owes_to_luck = bool(is_small) or _has_few_events(offered)
        return owes_to_luck and len(offered.prior) <= MAX_CLASSES

    def _may_hide_parity(self, offered: Training) -> bool:
        """Tell whether to try the columns that were screened out, too."""
        n_columns = len(offered.columns) + offered.n_screened_out
        is_quick = n_columns <= MAX_UNSCREENED and len(offered.prior) <= MAX_CLASSES
        return is_quick and offered.n_screened_out > 0


def _has_few_events(training: Training) -> bool:
    """Tell whether a large table has few rows outside its largest class."""
    sizes = training.class_sizes
    is_large = sizes.sum() > MAX_SHRUNK_ROWS
    return bool(is_large and sizes.sum() - sizes.max() <= MAX_RARE_ROWS)


def _is_clearly_lower(loss: float, other: float) -> bool:
    return loss < min(CLEARLY_LOWER_SHARE * other, other - CLEARLY_LOWER_NATS)
