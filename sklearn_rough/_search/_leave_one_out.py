"""Ask, for each column of a set, whether the rest can do without it.

Halving the set shares the work: every column of one half is tested against granules
that already hold the other half. That takes k log k refinements, not k squared, and
under a monotone measure a half is settled at once if the other half is enough.
"""

from collections.abc import Callable, Iterator, Sequence

from .._granules import Granules
from .._measures import Measure


def without_each(
    rest: Granules,
    columns: Sequence[int],
    dispensable: Callable[[Granules, int], bool] = lambda *_: False,
    *,
    drop: bool = False,
) -> Iterator[tuple[int, Granules]]:
    """Yield each column in turn, with the granules of all the others.

    ``dispensable(granules, k)`` passes over the k columns that the granules lack.
    With `drop`, those also stay out of the granules that follow.
    """
    if not columns or dispensable(rest, len(columns)):
        return
    if len(columns) == 1:
        yield columns[0], rest
        return
    half = len(columns) // 2
    early, late, needed = columns[:half], columns[half:], []
    for column, others in without_each(
        rest.refine(late), early, dispensable, drop=drop
    ):
        needed.append(column)
        yield column, others
    rest = rest.refine(needed if drop else early)
    yield from without_each(rest, late, dispensable, drop=drop)


def _within(measure: Measure, limit: int) -> Callable[[Granules, int], bool]:
    return lambda rest, k: (measure.monotone or k == 1) and measure.total(rest) <= limit


def prune(
    root: Granules, columns: Sequence[int], measure: Measure, limit: int
) -> list[int]:
    """Drop in turn each column without which the total stays within `limit`."""
    needed = without_each(root, columns, _within(measure, limit), drop=True)
    kept = [column for column, _ in needed]
    if not measure.monotone and len(kept) < len(columns):
        return prune(root, kept, measure, limit)
    return kept


def find_core(
    root: Granules, columns: Sequence[int], measure: Measure, goal: int
) -> Iterator[tuple[int, Granules]]:
    """Yield each column that `goal` needs, with the granules of the others."""
    return without_each(root, columns, _within(measure, goal + measure.slack))
