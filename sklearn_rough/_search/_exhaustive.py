"""All reducts under a monotone objective.

A *clause* is a set of columns of which every reduct has one: those that tell a
violated pair of rows apart. The reducts are the minimal sets that meet every clause.
There can be a clause for each pair of rows, so they are found only as they are needed,
from sets of columns that turn out not to be enough.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from .._objectives import Objective, State

Columns: TypeAlias = frozenset[int]


class Clauses:
    """The clauses that have been learned so far, in `known`."""

    def __init__(self, objective: Objective, columns: Sequence[int]) -> None:
        self.objective, self.columns = objective, columns
        self.limit = objective.loss(objective.empty.add(columns)) + objective.slack
        self.known: list[Columns] = []
        self._uses: Counter[int] = Counter()

    def complete(self, chosen: Sequence[int]) -> list[int]:
        """Add columns to `chosen` until it is enough, learning a clause for each."""
        state = self.objective.empty.add(chosen)
        while not self._is_enough(state):
            rest = sorted(set(self.columns) - set(state.columns))
            # Columns that are in many clauses go first, which keeps them out of this.
            rest.sort(key=lambda column: -self._uses[column])
            clause = self._separators(state, rest)[1]
            self.known.append(frozenset(clause))
            self._uses.update(clause)
            state = state.add(clause[:1])
        return list(state.columns)

    def _is_enough(self, state: State) -> bool:
        return self.objective.loss(state) <= self.limit

    def _separators(self, state: State, rest: list[int]) -> tuple[State, list[int]]:
        """Add all of `rest` that keep the state short; return those that do not."""
        refined = state.add(rest)
        if not self._is_enough(refined):
            return refined, []
        if len(rest) == 1:
            return state, rest
        state, early = self._separators(state, rest[: len(rest) // 2])
        state, late = self._separators(state, rest[len(rest) // 2 :])
        return state, early + late


def all_reducts(objective: Objective, columns: Sequence[int]) -> Iterator[list[int]]:
    """Yield every reduct once.

    A minimal set that meets the known clauses is a reduct if it is enough. If it is
    not, it teaches new clauses, and the listing starts again.
    """
    clauses, found = Clauses(objective, columns), set()
    while True:
        for chosen in minimal_covers(list(clauses.known)):
            if chosen not in found:
                if len(clauses.complete(sorted(chosen))) > len(chosen):
                    break
                found.add(chosen)
                yield sorted(chosen)
        else:
            return


class _Branch(NamedTuple):
    unmet: list[Columns]
    allowed: Columns
    met_only_by: dict[int, list[Columns]]  # for each column chosen so far


def minimal_covers(clauses: list[Columns]) -> Iterator[Columns]:
    """Yield each minimal set that meets all the clauses, depth first."""
    # A stack in place of recursion, since a cover can have thousands of columns.
    stack = [iter([_Branch(clauses, frozenset().union(*clauses), {})])]
    while stack:
        branch = next(stack[-1], None)
        if branch is None:
            stack.pop()
        elif branch.unmet:
            stack.append(_branches(*branch))
        else:
            yield frozenset(branch.met_only_by)


def _branches(
    unmet: list[Columns], allowed: Columns, met_only_by: dict[int, list[Columns]]
) -> Iterator[_Branch]:
    """Meet the tightest clause in each way that leaves every chosen column needed."""
    options = min((clause & allowed for clause in unmet), key=len)
    allowed -= options
    for column in sorted(options):
        left = {
            a: [c for c in own if column not in c] for a, own in met_only_by.items()
        }
        if all(left.values()):
            left[column] = [clause for clause in unmet if column in clause]
            yield _Branch([c for c in unmet if column not in c], allowed, left)
        allowed |= {column}
