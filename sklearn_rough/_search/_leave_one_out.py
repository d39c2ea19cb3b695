"""Ask, for each column of a set, whether the rest can do without it.

Halving the set shares the work: every column of one half is tested against a state
that already holds the other half. That takes k log k additions, not k squared, and
under a monotone objective a half is settled at once if the other half is enough.

Where an addition would compare all pairs of rows again, or shuffle a cluster, halving
saves nothing. One pass then gives the loss without each column of the half.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from .._objectives import Objective, State
from .._typing import Array

# If this many columns in a row could each go, one more pass finds how many of them can
# go together. For fewer, it would seldom save more passes than it costs.
MIN_RUN = 3


def without_each(rest: State, columns: Sequence[int]) -> Iterator[tuple[int, Any]]:
    """Yield each column in turn, with the state of `rest` and all the others."""
    if len(columns) == 1:
        yield columns[0], rest
    elif columns:
        early, late = _halves(columns)
        yield from without_each(rest.add(late), early)
        yield from without_each(rest.add(early), late)


def losses_without_each(
    objective: Objective, rest: State, columns: Sequence[int]
) -> Array:
    """Return, for each column, the loss of `rest` and all the others."""
    if columns and objective.counts_many_sets(rest):
        return objective.losses_without_each(rest, columns)
    return np.array([objective.loss(x) for _, x in without_each(rest, columns)])


def prune(
    objective: Objective,
    columns: Sequence[int],
    limit: float,
    forced: Sequence[int] = (),
) -> list[int]:
    """Drop in turn each column without which the loss stays within `limit`.

    The `forced` columns are there throughout, and are not returned.
    """
    trial = _Trial(objective, limit, drops=True)
    kept = trial.needed(objective.empty.add(forced), columns)
    if not objective.is_monotone_within(limit) and len(kept) < len(columns):
        # A column that was needed may not be, since others have been dropped.
        return prune(objective, kept, limit, forced)
    return kept


def find_core(objective: Objective, columns: Sequence[int], goal: float) -> list[int]:
    """Return the columns without any one of which the others do not reach `goal`."""
    trial = _Trial(objective, goal + objective.slack, drops=False)
    return trial.needed(objective.empty, columns)


@dataclass(frozen=True)
class _Trial:
    """Tests columns in turn. One is needed if without it the loss is over `limit`."""

    objective: Objective
    limit: float
    drops: bool  # whether a column that is not needed is left out of the later tests

    def needed(self, rest: State, columns: Sequence[int]) -> list[int]:
        """Return those of `columns` that are needed beside `rest` and the others."""
        if not columns or self._is_enough(rest, n_lacking=len(columns)):
            return []
        if len(columns) == 1:
            return list(columns)
        # With under half of the columns in hand, halving may yet make additions cheap.
        if len(rest.columns) >= len(columns) and self.objective.counts_many_sets(rest):
            return self._needed_by_one_pass(rest, columns)
        early, late = _halves(columns)
        kept = self.needed(rest.add(late), early)
        return kept + self.needed(rest.add(kept if self.drops else early), late)

    def _is_enough(self, rest: State, n_lacking: int) -> bool:
        """Tell whether `rest` shows that none of the columns that it lacks is needed.

        It can show that for several only under a monotone objective, and is then asked
        only if its loss is cheap.
        """
        objective = self.objective
        is_monotone = objective.is_monotone_within(self.limit)
        can_tell = n_lacking == 1 or (is_monotone and objective.is_at_hand(rest))
        return can_tell and objective.loss(rest) <= self.limit

    def _needed_by_one_pass(self, rest: State, columns: Sequence[int]) -> list[int]:
        """Test all columns at once, and drop the first that are not needed.

        A drop may change the verdicts after it, so those columns are tested again.
        """
        is_needed = self.objective.losses_without_each(rest, columns) > self.limit
        needed = [j for j, verdict in zip(columns, is_needed, strict=True) if verdict]
        if not self.drops or is_needed.all():
            return needed
        if not self.objective.is_monotone_within(self.limit):
            # A drop may make later columns needless, so only the earlier ones are sure.
            needed = needed[: int(is_needed.argmin())]
        undecided = [j for j in columns if j not in needed]
        is_spare = dict(zip(columns, ~is_needed, strict=True))
        n_spare = len(list(takewhile(is_spare.__getitem__, undecided)))
        n_dropped = self._n_drops_in_a_row(rest, needed, undecided, n_spare)
        if n_dropped < len(undecided):
            needed += self.needed(rest.add(needed), undecided[n_dropped:])
        return [j for j in columns if j in needed]

    def _n_drops_in_a_row(
        self, rest: State, needed: list[int], undecided: list[int], n_spare: int
    ) -> int:
        """Return how many of the first `undecided` to drop now, which is at least one.

        Each of the first `n_spare` could go by itself.
        """
        if n_spare < MIN_RUN:
            return 1
        # Added in reverse, each prefix is what is left after some drops in a row.
        losses = self.objective.losses_along(rest, [*needed, *undecided[:0:-1]])
        after_each_drop = losses[::-1][:n_spare]
        return len(list(takewhile(lambda loss: loss <= self.limit, after_each_drop)))


def _halves(columns: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
    half = len(columns) // 2
    return columns[:half], columns[half:]
