"""All reducts under a monotone objective.

A *clause* is a set of columns of which every reduct has at least one, such as the
columns that tell two rows of different classes apart. The reducts are the minimal
hitting sets of the clauses: the minimal sets that meet them all. There can be a clause
for each pair of rows, so clauses are learned only as they are needed, from sets of
columns that turn out not to be enough.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from .._objectives import Objective, State

Columns: TypeAlias = frozenset[int]


class Clauses:
    """The clauses that have been learned so far, in `known`."""

    def __init__(self, objective: Objective, columns: Sequence[int]) -> None:
        self.objective = objective
        self.columns = columns
        self.limit = objective.loss(objective.empty.add(columns)) + objective.slack
        self.known: list[Columns] = []
        self._uses: Counter[int] = Counter()

    def complete(self, chosen: Sequence[int]) -> list[int]:
        """Add columns to `chosen` until it is enough, learning a clause for each."""
        state = self.objective.empty.add(chosen)
        while not self._is_enough(state):
            rest = sorted(set(self.columns) - set(state.columns))
            # Early columns tend to stay out of the clause. Putting those first that are
            # in many clauses makes the new clause unlike the known ones.
            rest.sort(key=lambda column: -self._uses[column])
            _, clause = self._find_clause(state, rest)
            self.known.append(frozenset(clause))
            self._uses.update(clause)
            state = state.add(clause[:1])
        return list(state.columns)

    def _is_enough(self, state: State) -> bool:
        return self.objective.loss(state) <= self.limit

    def _find_clause(self, state: State, rest: list[int]) -> tuple[State, list[int]]:
        """Add each column of `rest` in turn, unless it would make the state enough.

        Returns that state and the columns that were left out, which form a clause.
        """
        refined = state.add(rest)
        if not self._is_enough(refined):
            return refined, []
        if len(rest) == 1:
            return state, rest
        state, early = self._find_clause(state, rest[: len(rest) // 2])
        state, late = self._find_clause(state, rest[len(rest) // 2 :])
        return state, early + late


def all_reducts(objective: Objective, columns: Sequence[int]) -> Iterator[list[int]]:
    """Yield every reduct once.

    A minimal set that meets the known clauses is a reduct if it is enough. If it is
    not, it teaches new clauses, and the listing starts again.
    """
    clauses = Clauses(objective, columns)
    found = set()
    while True:
        for chosen in minimal_hitting_sets(list(clauses.known)):
            if chosen not in found:
                if len(clauses.complete(sorted(chosen))) > len(chosen):
                    break
                found.add(chosen)
                yield sorted(chosen)
        else:
            return


class _Branch(NamedTuple):
    unmet: list[Columns]  # the clauses that no chosen column is in
    allowed: Columns  # the columns that may still be chosen
    met_only_by: dict[int, list[Columns]]  # for each chosen column, its own clauses


def minimal_hitting_sets(clauses: list[Columns]) -> Iterator[Columns]:
    """Yield each minimal set that meets all the clauses, depth first."""
    # A stack in place of recursion, since a set can have thousands of columns.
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
    """Yield a branch for each column of the unmet clause with the fewest allowed.

    A column is skipped if it would make a chosen one redundant. A branch may not
    choose the later columns of that clause, so no set is reached twice.
    """
    options = min((clause & allowed for clause in unmet), key=len)
    allowed -= options
    for column in sorted(options):
        still_only_by = {
            chosen: [clause for clause in own if column not in clause]
            for chosen, own in met_only_by.items()
        }
        if all(still_only_by.values()):
            still_only_by[column] = [clause for clause in unmet if column in clause]
            still_unmet = [clause for clause in unmet if column not in clause]
            yield _Branch(still_unmet, allowed, still_only_by)
        allowed |= {column}
