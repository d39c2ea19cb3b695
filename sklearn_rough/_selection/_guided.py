"""Complete some columns to a reduct, with a sample as the guide where steps are costly.

While granules are large, each exact step of a search compares nearly all pairs of
rows. A few rows, each against all rows, choose about as well at a small part of the
cost. On a cluster, where each step is a shuffle, some of the conflicting rows choose.
Exact passes then decide which of their columns to keep.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from .._granules import GranuleCounts, Granules, longest_lists
from .._objectives import Dependency
from .._search import AtGoal, Path, Reduct, Search, losses_without_each
from ._problem import Problem, in_lowest_terms

# The rows of the sample. They make two tiles, so that two threads share the work.
GUIDING_ROWS = 1024
# With fewer of them in conflict, the sample chooses by chance. The exact steps then
# count only a sixteenth of the table.
MIN_CONFLICTING = 64
# On fewer rows than this, the exact search takes a fraction of a second.
MIN_GUIDED_ROWS = 5000


def complete(
    problem: Problem,
    make_search: Callable[[GranuleCounts], Search],
    search: Search,
    proposed: list[int],
    tol: float,
) -> Reduct:
    """Return an exact, minimal reduct by `search`, starting from the `proposed`.

    `make_search` gives the same search on a sample, with no tolerance.
    """
    columns = problem.usable
    if problem.is_on_cluster:
        proposed = _by_fetched_conflicts(
            problem, make_search, search, columns, proposed
        )
    if not problem.granulation.is_quadratic:
        return search.run(columns, proposed)
    n_rows = _n_rows_in_lowest_terms(problem)
    if n_rows < MIN_GUIDED_ROWS:
        return search.run(columns, proposed)

    sample = problem.sampled_granulation(GUIDING_ROWS)
    in_conflict = Dependency(sample)
    stop = partial(_WhileSampleTells, tol=tol, in_conflict=in_conflict)
    guide = replace(make_search(sample), stop=stop)
    path = guide.grow(columns, proposed)
    if _is_dense(path.state(in_conflict), n_rows):  # no exact step would be cheap
        return _best_prefix_pruned(search, guide, columns, list(path.columns))
    return search.run(columns, path.columns)


def _n_rows_in_lowest_terms(problem: Problem) -> int:
    """Count the rows, so that a table given twice over is treated as it is once."""
    counts = in_lowest_terms(problem.table.ungrouped_observations.weights)
    n_rows = problem.granulation.n_rows
    return n_rows if counts is None else int(min(counts.sum(dtype=float), n_rows))


def _by_fetched_conflicts(
    problem: Problem,
    make_search: Callable[[GranuleCounts], Search],
    search: Search,
    columns: list[int],
    proposed: list[int],
) -> list[int]:
    """Let some of a cluster's conflicts choose columns, until there are enough.

    Each round may add twice as many as the last. So the rounds are few, and not many
    columns are added past the goal.
    """
    rule = search.stop(search.enough, search.empty, columns)
    proposed = list(dict.fromkeys([*search.constraints.forced, *proposed]))
    most = 1
    while (sample := problem.fetch_conflicts(proposed)) is not None:
        if rule.is_done(search.empty.add(proposed)):
            break
        guide = make_search(sample)
        own_rule = guide.stop(guide.enough, guide.empty, columns)
        steps = guide.steps(guide.empty.add(proposed), columns, own_rule)
        added = [path.columns[-1] for path in islice(steps, most)]
        if not added:  # a thinned sample has lost its conflicts
            added = [next(j for j in columns if j not in proposed)]
        proposed += added
        most *= 2
    return proposed


@dataclass(kw_only=True)
class _WhileSampleTells(AtGoal):
    """Stop at the goal, or once too few rows are in conflict to choose by."""

    in_conflict: Dependency

    def is_done(self, path: Path) -> bool:
        return path.loss(self.in_conflict) < MIN_CONFLICTING or super().is_done(path)


def _is_dense(sample: Granules, n_rows: int) -> bool:
    """Tell whether the granules that hold several classes are too large to list.

    Results depend on this, so it goes by the rows' content, and not by their order or
    by the memory at hand, as the choice of a way to count may.
    """
    share_of_pairs = sample.counts.size.sum() / (GUIDING_ROWS * sample.layout.n_rows)
    return bool(share_of_pairs * n_rows > longest_lists(n_rows))


def _best_prefix_pruned(
    search: Search, guide: Search, columns: list[int], leading: list[int]
) -> Reduct:
    """Put the other columns after the `leading` ones, and prune the best prefix.

    All columns are one of the prefixes, so the best is at least as good as they are.
    """
    measure, empty = search.enough, search.empty
    costs = search.constraints.costs
    cheapest_first = (
        columns if costs is None else sorted(columns, key=costs.__getitem__)
    )
    order = list(dict.fromkeys([*leading, *cheapest_first]))
    losses = np.array(empty.losses_along(measure, order))
    empty.add(order).lend_loss(measure, columns)

    search.progress("pruning", 0)
    n_forced = len(search.constraints.forced)
    best = order[: n_forced + int(losses[n_forced:].argmin())]
    rule = search.stop(measure, empty, best)
    _, limit = rule.settle(empty.add(best))
    length = n_forced + int((losses[n_forced:] <= limit).argmax())
    needed = order[:n_forced]
    if measure.monotone and limit == losses[length]:  # then any rise is too much
        needed += _needed_by_sample(guide, needed, order[n_forced:length])
    kept = _pruned_in_bulk(search, order[:length], limit, needed)
    return Reduct(kept, rule.reason(kept), core=[])


def _needed_by_sample(guide: Search, forced: list[int], free: list[int]) -> list[int]:
    """Return the free columns without which a monotone measure rises on the sample.

    It then rises on the whole table too, since it falls on no row.
    """
    measure = guide.enough
    losses = losses_without_each(measure, measure.empty.add(forced), free)
    rises = losses > guide.empty.add([*forced, *free]).loss(measure)
    return [column for column, is_needed in zip(free, rises, strict=True) if is_needed]


def _pruned_in_bulk(
    search: Search, columns: list[int], limit: float, needed: list[int]
) -> list[int]:
    """Drop columns until each is needed to keep the loss within `limit`.

    Those in `needed` are known to be. Each round finds the columns that could go by
    themselves, and drops as many of them as can go together. The dearest go first, and
    among equally dear ones those without which the loss is lowest.
    """
    measure, costs = search.enough, search.constraints.costs
    while free := [column for column in columns if column not in needed]:
        losses = losses_without_each(measure, measure.empty.add(needed), free)
        loss_without = dict(zip(free, losses, strict=True))
        spare = [column for column in free if loss_without[column] <= limit]
        if not spare:
            break
        spare.sort(key=lambda j: (0 if costs is None else costs[j], -loss_without[j]))
        others = [column for column in columns if column not in spare]
        n_kept = 0
        if len(spare) > 1:
            along = search.empty.add(others).losses_along(measure, spare[:-1])
            n_kept = int((np.array(along) <= limit).argmax())
        columns = [column for column in columns if column not in spare[n_kept:]]
        if measure.monotone:
            needed = others  # and they stay needed, whatever else is dropped
    return columns
