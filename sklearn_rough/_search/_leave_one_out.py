"""Ask, for each column of a set, whether the rest can do without it.

Halving the set shares the work: every column of one half is tested against a state
that already holds the other half. That takes k log k additions, not k squared, and
under a monotone objective a half is settled at once if the other half is enough.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .._objectives import Objective, State


def without_each(
    rest: State,
    columns: Sequence[int],
    dispensable: Callable[[State, int], bool] = lambda *_: False,
    *,
    drop: bool = False,
) -> Iterator[tuple[int, Any]]:
    """Yield each column in turn, with the state of `rest` and all the others.

    ``dispensable(state, k)`` is asked of a state that lacks k of the columns. If it is
    true, those k are not yielded. With `drop`, they are also left out of later states.
    """
    if not columns or dispensable(rest, len(columns)):
        return
    if len(columns) == 1:
        yield columns[0], rest
        return
    half = len(columns) // 2
    early, late = columns[:half], columns[half:]
    needed = []
    for column, others in without_each(rest.add(late), early, dispensable, drop=drop):
        needed.append(column)
        yield column, others
    rest = rest.add(needed if drop else early)
    yield from without_each(rest, late, dispensable, drop=drop)


def _within(objective: Objective, limit: float) -> Callable[[State, int], bool]:
    """Return a `dispensable` that tests whether the loss is within `limit`.

    Several columns are tested at once only if the answer holds for each of them, as it
    does under a monotone objective, and only if the loss is cheap.
    """
    is_monotone = objective.is_monotone_within(limit)

    def is_within(rest: State, n_lacking: int) -> bool:
        can_tell = n_lacking == 1 or (is_monotone and objective.is_at_hand(rest))
        return can_tell and objective.loss(rest) <= limit

    return is_within


def prune(
    objective: Objective,
    columns: Sequence[int],
    limit: float,
    forced: Sequence[int] = (),
) -> list[int]:
    """Drop in turn each column without which the loss stays within `limit`.

    The `forced` columns are there throughout, and are not returned.
    """
    start = objective.empty.add(forced)
    within = _within(objective, limit)
    kept = [column for column, _ in without_each(start, columns, within, drop=True)]
    if not objective.is_monotone_within(limit) and len(kept) < len(columns):
        # A column that was needed may not be, since others have been dropped.
        return prune(objective, kept, limit, forced)
    return kept


def find_core(
    objective: Objective, columns: Sequence[int], goal: float
) -> Iterator[tuple[int, Any]]:
    """Yield each column that is needed to reach `goal`, and the state without it."""
    within = _within(objective, goal + objective.slack)
    return without_each(objective.empty, columns, within)
