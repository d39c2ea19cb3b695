"""VC-DomLEM: rules such as "at least fair", for columns and classes with an order.

It follows Błaszczyński, Słowiński and Szeląg, "Sequential Covering Rule Induction
Algorithm for Variable Consistency Rough Set Approaches". The rules for "at most" are
those for "at least" in the table with all its orders reversed.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from ..._granules import Granulation
from ..._objectives import ALLOWANCE, lower_approximation
from ..._records import shortened
from ..._relations import Relation, build_dominance, in_order
from ..._selection import MAX_COPIES, can_be_copies
from ..._table import plain
from ..._threads import Threads
from ..._typing import Array
from ..model import Bound, Condition, Operator
from ._budget import needed
from ._training import Draft, Training

# Noise needs a rule for every few rows, so time grows with the square of the rows, and
# with the unions. The worst tables at this limit take a minute or two.
MAX_CELLS = 500_000  # rows times columns, times one less than the classes
MAX_CLASSES = 20  # a model holds probabilities for each pair of bounds
_OPERATORS: dict[int, Operator] = {1: ">=", -1: "<=", 0: "=="}


class _Rule(NamedTuple):
    codes: dict[int, int]  # for some columns, the least code, or the one to equal
    covered: Array  # the rows that meet it
    error: float  # those outside the union, as a share of all that are outside
    support: float  # those in the union


def check_domlem(training: Training, max_error: float) -> None:
    """Raise if a table is too large, or has weights that cones cannot count."""
    n_classes, weights = len(training.class_weights), training.table.weights
    n_cells = training.table.n_rows * len(training.columns)
    if n_classes > MAX_CLASSES:
        raise ValueError(
            f"algorithm='domlem' takes at most {MAX_CLASSES} classes, and y has "
            f"{n_classes}. Merge neighbouring ones."
        )
    if n_cells * (n_classes - 1) > MAX_CELLS:
        raise ValueError(
            f"With {n_classes} classes, algorithm='domlem' takes at most "
            f"{MAX_CELLS // (n_classes - 1):,} cells, and this table has {n_cells:,}. "
            "Use a selector, or a sample of the rows."
        )
    if max_error and not can_be_copies(weights):
        raise ValueError(
            "With max_error, sample_weight must be whole numbers of copies, and at "
            f"most {MAX_COPIES:,} further rows."
        )


def learn_domlem(training: Training, max_error: float, threads: Threads) -> list[Draft]:
    """Cover the lower approximation of each union, from the smallest up."""
    assert training.table.labels is not None
    assert training.directions is not None
    ranks = training.table.labels.checked_ranks()
    drafts = []
    bounds: dict[Bound, int] = {">=": 1, "<=": -1}
    for bound, sign in bounds.items():
        directions = sign * training.directions
        cones = build_dominance(training.table, directions)
        columns = training.columns[cones.separates[training.columns]]
        cones = cones.select(columns)
        # A row without any value would contradict every other one.
        rows = np.flatnonzero(cones.codes.any(axis=0))
        cones = cones.select(range(len(columns)), rows)
        is_ordered = directions[columns] != 0
        row_ranks = sign * ranks[training.labels[rows]]
        of_smaller_unions: list[_Rule] = []
        for rank in np.unique(row_ranks)[:0:-1]:
            is_member = row_ranks >= rank
            weights = training.row_counts[rows]
            union = _Union(cones, is_ordered, is_member, weights, max_error, threads)
            rules = _not_implied(union.cover(training), of_smaller_unions, is_ordered)
            of_smaller_unions += rules
            label = int(np.flatnonzero(sign * ranks == rank)[0])
            for rule in rules:
                conditions = (
                    _condition(training, int(columns[j]), directions[columns[j]], code)
                    for j, code in rule.codes.items()
                )
                drafts.append(Draft(tuple(conditions), label, bound))
    return drafts


def _condition(
    training: Training, position: int, direction: int, code: int
) -> Condition:
    levels = in_order(training.table.columns[position])[1]
    value = levels[-code] if direction < 0 else levels[code - 1]
    value = shortened(value) if levels.dtype.kind in "Mm" else plain(value)
    return training.condition(position, _OPERATORS[direction], value)


class _Union:
    """The rows of one class and all higher ones, and the search for their rules."""

    def __init__(
        self,
        cones: Relation,
        is_ordered: Array,
        is_member: Array,
        weights: Array,
        max_error: float,
        threads: Threads,
    ) -> None:
        self.codes = cones.codes  # (n_columns, n_rows); a gap is 0, and meets nothing
        self.is_ordered = is_ordered
        self.is_member = is_member
        copies = np.arange(len(weights))
        if max_error:  # only then does it matter how many rows a cone holds
            counts = np.rint(weights).astype(np.int64)
            weights = counts // np.gcd.reduce(counts)
            copies = copies.repeat(weights)
        self.weights = weights
        self.weight_outside = weights[~is_member].sum()
        self.most_outside = max_error * self.weight_outside
        columns = range(cones.n_columns)
        self.lower = np.empty(len(weights), bool)
        self.lower[copies] = lower_approximation(
            cones.select(columns, copies), is_member[copies], self.most_outside, threads
        )
        # A rule may cover the union, and the cones of its lower approximation.
        by_lower = Granulation(cones, self.lower, threads, is_ordinal=True)
        self.is_barred = ~is_member & ~by_lower.in_conflict(columns)

    def cover(self, training: Training) -> list[_Rule]:
        """Return rules that cover the lower approximation, none of them needless."""
        rules = []
        is_left = self.lower.copy()
        while is_left.any():
            rules.append(self._shortened(self._grown(np.flatnonzero(is_left))))
            is_left[rules[-1].covered] = False
            training.count_rule()
        own_rows = [rule.covered[self.lower[rule.covered]] for rule in rules]
        # The least support goes first, then the highest error, and then the oldest.
        order = np.lexsort(([-x.error for x in rules], [x.support for x in rules]))
        return list(compress(rules, needed(own_rows, order, len(is_left))))

    def _is_acceptable(self, covered: Array) -> bool:
        outside = covered[~self.is_member[covered]]
        is_few = self.weights[outside].sum() <= self.most_outside + ALLOWANCE
        return bool(is_few and not self.is_barred[outside].any())

    def _passing(self, rows: Array, column: int, code: int) -> Array:
        codes = self.codes[column].take(rows)
        return rows[codes >= code if self.is_ordered[column] else codes == code]

    def _grown(self, goal: Array) -> dict[int, int]:
        """Add conditions that some rows of the goal meet, until the rule will do."""
        rule: dict[int, int] = {}
        inside = np.flatnonzero(self.is_member)
        outside = np.flatnonzero(~self.is_member)
        while not rule or not self._is_acceptable(outside):
            candidates = [
                (self.weights[passing].sum().round(9), column, code)
                for column in range(len(self.codes))
                if column not in rule
                for code, passing in self._best_codes(column, goal, outside)
            ]
            least = min(error for error, _, _ in candidates)
            tied = [(j, code) for error, j, code in candidates if error == least]
            supports = [self.weights[self._passing(inside, *x)].sum() for x in tied]
            column, code = tied[int(np.argmax(np.round(supports, 9)))]
            rule[column] = code
            goal, inside, outside = (
                self._passing(rows, column, code) for rows in (goal, inside, outside)
            )
        return rule

    def _best_codes(
        self, column: int, goal: Array, outside: Array
    ) -> list[tuple[int, Array]]:
        """Return the conditions on a column that let in the fewest rows from outside.

        Each comes with those rows. Of several thresholds, only the weakest is returned.
        """
        offered = self.codes[column].take(goal)
        others = self.codes[column].take(outside)
        if not offered.any():
            return []
        if self.is_ordered[column]:
            passes = others >= offered.max()
            highest_failing = others.max(where=~passes, initial=0)
            return [(int(offered[offered > highest_failing].min()), outside[passes])]
        values = np.unique(offered[offered > 0])
        errors = np.bincount(others, self.weights[outside], values[-1] + 1)[values]
        best = values[errors <= errors.min() + ALLOWANCE].tolist()
        return [(code, outside[others == code]) for code in best]

    def _shortened(self, codes: dict[int, int]) -> _Rule:
        """Drop, in the order of the columns, the conditions that are not needed."""
        outside = np.flatnonzero(~self.is_member)
        for column in sorted(codes):
            others = {j: code for j, code in codes.items() if j != column}
            if others and self._is_acceptable(self._meeting(outside, others)):
                codes = others
        covered = self._meeting(np.arange(len(self.weights)), codes)
        weights, is_member = self.weights[covered], self.is_member[covered]
        error = weights[~is_member].sum() / self.weight_outside
        return _Rule(codes, covered, error, weights[is_member].sum().round(9))

    def _meeting(self, rows: Array, codes: dict[int, int]) -> Array:
        for column, code in codes.items():
            rows = self._passing(rows, column, code)
        return rows


def _not_implied(
    rules: list[_Rule], stronger: list[_Rule], is_ordered: Array
) -> list[_Rule]:
    """Drop each rule if a `stronger` one asks no more of a row, and errs no more."""

    def as_row(rule: _Rule) -> list[int]:
        return [rule.codes.get(column, 0) for column in range(len(is_ordered))]

    asked = np.array(list(map(as_row, stronger))).reshape(-1, len(is_ordered))
    errors = np.array([rule.error for rule in stronger])

    def is_implied(rule: _Rule) -> bool:
        own = np.array(as_row(rule))
        is_no_stricter = np.where(
            is_ordered, asked <= own, (asked == own) | (asked == 0)
        )
        return bool((is_no_stricter.all(axis=1) & (errors <= rule.error)).any())

    return [rule for rule in rules if not is_implied(rule)]
