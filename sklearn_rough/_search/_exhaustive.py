"""All reducts, and the shortest one, under a monotone measure.

A *clause* is a set of columns of which every reduct has one: those that tell a
violated pair of rows apart. The reducts are the minimal sets that meet every clause.
There can be a clause for each pair of rows, so they are found only as they are needed,
from sets of columns that turn out not to be enough.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from .._granules import Granules
from .._measures import Measure
from ._leave_one_out import prune

Columns: TypeAlias = frozenset[int]


class _Clauses:
    def __init__(
        self, root: Granules, columns: Sequence[int], measure: Measure
    ) -> None:
        self.root, self.columns, self.measure = root, columns, measure
        self.limit = measure.total(root.refine(columns)) + measure.slack
        self.known: list[Columns] = []
        self._uses: Counter[int] = Counter()

    def is_enough(self, granules: Granules) -> bool:
        return self.measure.total(granules) <= self.limit

    def complete(self, chosen: Sequence[int]) -> list[int]:
        """Add columns to `chosen` until it is enough, learning a clause for each."""
        granules = self.root.refine(chosen)
        while not self.is_enough(granules):
            rest = sorted(set(self.columns) - set(granules.columns))
            # Columns that are in many clauses go first, which keeps them out of this.
            rest.sort(key=lambda column: -self._uses[column])
            clause = self._separators(granules, rest)[1]
            self.known.append(frozenset(clause))
            self._uses.update(clause)
            granules = granules.refine(clause[:1])
        return list(granules.columns)

    def _separators(
        self, granules: Granules, rest: list[int]
    ) -> tuple[Granules, list[int]]:
        """Add all of `rest` that keep the granules short; return those that do not."""
        refined = granules.refine(rest)
        if not self.is_enough(refined):
            return refined, []
        if len(rest) == 1:
            return granules, rest
        granules, early = self._separators(granules, rest[: len(rest) // 2])
        granules, late = self._separators(granules, rest[len(rest) // 2 :])
        return granules, early + late


def all_reducts(
    root: Granules, columns: Sequence[int], measure: Measure
) -> Iterator[list[int]]:
    """Yield every reduct once.

    A minimal set that meets the known clauses is a reduct if it is enough. If it is
    not, it teaches new clauses, and the listing starts again.
    """
    clauses, found = _Clauses(root, columns, measure), set()
    while True:
        for chosen in _minimal_covers(list(clauses.known), frozenset(columns), {}):
            if chosen not in found:
                if len(clauses.complete(sorted(chosen))) > len(chosen):
                    break
                found.add(chosen)
                yield sorted(chosen)
        else:
            return


def _minimal_covers(
    unmet: list[Columns], allowed: Columns, only_by: dict[int, list[Columns]]
) -> Iterator[Columns]:
    """Yield the minimal sets that meet all clauses.

    `only_by` maps each column chosen so far to the clauses that it alone meets. A
    branch ends when one of them has none left.
    """
    if not unmet:
        yield frozenset(only_by)
        return
    options = min((clause & allowed for clause in unmet), key=len)
    allowed -= options
    for column in sorted(options):
        left = {a: [c for c in own if column not in c] for a, own in only_by.items()}
        if all(left.values()):
            left[column] = [clause for clause in unmet if column in clause]
            yield from _minimal_covers(
                [c for c in unmet if column not in c], allowed, left
            )
        allowed |= {column}


def shortest_reduct(
    root: Granules,
    columns: Sequence[int],
    measure: Measure,
    start: list[int],
    deadline: float,
) -> tuple[list[int], int]:
    """Improve on the reduct `start`; return the best, and a lower bound on any size."""
    clauses, best = _Clauses(root, columns, measure), start
    bound = min(len(start), 1)
    chosen: list[int] = []
    while bound < len(best) and time.monotonic() < deadline:
        reduct = prune(root, clauses.complete(chosen), measure, clauses.limit)
        best = min(best, reduct, key=len)
        # The near misses around a reduct teach many clauses per call of the solver.
        for column in reduct:
            if time.monotonic() < deadline:
                clauses.complete([other for other in reduct if other != column])
        meets = np.array(
            [[column in clause for column in columns] for clause in clauses.known]
        )
        solution = milp(
            np.ones(len(columns)),
            integrality=np.ones(len(columns)),
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(meets.astype(float), lb=1),
            options={
                "time_limit": max(deadline - time.monotonic(), 0),
                "mip_rel_gap": 0,
            },
        )
        if not solution.success:  # out of time
            return sorted(best), max(bound, _whole(solution.mip_dual_bound))
        chosen = [
            column for column, x in zip(columns, solution.x, strict=True) if x > 0.5
        ]
        bound = len(chosen)
    return sorted(best), bound


def _whole(bound: float | None) -> int:
    return math.ceil(bound - 1e-6) if bound is not None and math.isfinite(bound) else 0
