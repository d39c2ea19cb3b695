"""Ask, for each column of a set, whether the rest can do without it.

Halving the set shares the work: every column of one half is tested against granules
that already hold the other half. That takes k log k refinements, not k squared, and
under a monotone measure a half is settled at once if the other half is enough.
"""

from collections.abc import Sequence

from .._granules import Granules
from .._measures import Measure


def prune(
    root: Granules, columns: Sequence[int], measure: Measure, limit: int
) -> list[int]:
    """Drop in turn each column without which the total stays within `limit`."""
    kept = _needed(root, list(columns), measure, limit, drop=True)
    if not measure.monotone and len(kept) < len(columns):
        return prune(root, kept, measure, limit)
    return kept


def find_core(root: Granules, columns: Sequence[int], measure: Measure) -> list[int]:
    """Return the columns that are in every reduct of a monotone measure."""
    limit = measure.total(root.refine(columns)) + measure.slack
    return _needed(root, list(columns), measure, limit, drop=False)


def _needed(
    rest: Granules, columns: list[int], measure: Measure, limit: int, *, drop: bool
) -> list[int]:
    if not columns:
        return []
    if (measure.monotone or len(columns) == 1) and measure.total(rest) <= limit:
        return []
    if len(columns) == 1:
        return columns
    half = len(columns) // 2
    early, late = columns[:half], columns[half:]
    needed = _needed(rest.refine(late), early, measure, limit, drop=drop)
    rest = rest.refine(needed if drop else early)
    return needed + _needed(rest, late, measure, limit, drop=drop)
