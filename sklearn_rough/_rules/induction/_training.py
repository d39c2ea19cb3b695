"""What every learner is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._chance import FEW_ROWS, RulePrices
from ..._granules import Granulation
from ..._observations import Observations
from ..._progress import Progress, no_progress
from ..._relations import Radii, build_relation
from ..._table import Table, plain
from ..._typing import Array
from ..model import Bound, Condition, Operator, condition_on
from ._thresholds import unrounded_between
from ._typical import filled, typical_values

# The thresholds on booleans that leave just one value.
_AS_EQUALITY: dict[tuple[Operator, bool], tuple[Operator, bool]] = {
    (">", False): ("==", True),
    (">=", True): ("==", True),
    ("<", True): ("==", False),
    ("<=", False): ("==", False),
}


class Draft(NamedTuple):
    """A rule before it is measured."""

    conditions: tuple[Condition, ...]
    label: int  # its class's place among the classes
    bound: Bound = "=="


@dataclass(frozen=True)
class Limits:
    """What a rule must satisfy."""

    pruning: float = 1.0
    min_support: float = 1  # rows or, below 1, a share of them
    min_confidence: float = 0.0
    max_conditions: int | None = None
    max_rules: int | None = None
    target: int | None = None  # the only class to learn rules for

    @property
    def prices(self) -> RulePrices:
        """What the parts of a rule must gain."""
        return RulePrices(self.pruning)

    def on(self, training: "Training") -> "Limits":
        """Return the limits for some rows: support as a count, and pruning faded."""
        n_rows = float(training.row_counts.sum())
        n_observations = float(training.table.observations.effective.weights.sum())
        fade = min(n_observations / FEW_ROWS, 1) ** 2
        return replace(
            self,
            pruning=self.pruning * fade,
            min_support=self.min_support * (n_rows if self.min_support < 1 else 1),
        )


@dataclass(frozen=True)
class Training:
    """A table with labels to learn from. Rules may use only `columns`."""

    table: Table
    columns: Array
    gap_is_value: Array
    class_weights: Array
    radii: Array  # NaN where a learner may cut anywhere
    row_worth: float = 1.0  # the evidence of a row; below 1 if rows are dependent
    # The value that stands in `table` for the gaps of some columns.
    typical: Mapping[int, Any] = field(default_factory=dict)
    # For some columns, the mask of the codes that a condition may name.
    may_name: Mapping[int, Array] = field(default_factory=dict)
    n_screened_out: int = 0  # columns; they too had their chance to be lucky
    may_be_noise: bool = False  # whether screening found no column with more than luck
    directions: Array | None = None  # by column, if the rules must be monotone
    is_fold: bool = False  # then the rules are only tried out, and nobody reads them
    progress: Progress = no_progress

    @cached_property
    def labels(self) -> Array:
        """Each row's place among the classes."""
        assert self.table.labels is not None
        return self.table.labels.codes

    @cached_property
    def row_weights(self) -> Array:
        """How many independent rows each row is worth."""
        return self.row_worth * self.row_counts

    @cached_property
    def row_counts(self) -> Array:
        """How many rows each row stands for."""
        weights = self.table.weights
        return np.ones(self.table.n_rows) if weights is None else weights

    @cached_property
    def class_sizes(self) -> Array:
        """The sum of the row weights in each class."""
        return np.bincount(self.labels, self.row_weights, len(self.class_weights))

    @cached_property
    def weights(self) -> Array:
        """Each row's weight times that of its class."""
        return self.row_weights * self.class_weights[self.labels]

    @cached_property
    def prior(self) -> Array:
        """Each class's share of the weight."""
        weighted = self.class_sizes * self.class_weights
        return weighted / (weighted.sum() or 1)

    @cached_property
    def shuffled_places(self) -> Array:
        """Each row's place in an order that looks random, and follows from content."""
        rows = self.table.observations.rows
        places = np.zeros(self.table.n_rows, np.int32)
        places[rows] = np.arange(len(rows))
        return places

    def count_rule(self) -> None:
        """Show that a learner has drafted one more rule."""
        self.progress("learning rules", 1)

    def restricted_to(self, observations: Observations) -> "Training":
        """Return the same for a sample or a fold of the table."""
        return replace(self, table=self.table.restricted_to(observations))

    def merged(self) -> "Training":
        """Return the same with equal rows as one, so that repeats are like weights."""
        observations = self.table.observations
        if len(observations.rows) == self.table.n_rows:
            return self
        return self.restricted_to(observations)

    def with_typical_gaps(self, exact: bool) -> "Training":
        """Return the same with typical values for the gaps that cannot be judged."""
        table = self.table
        typical = typical_values(table, self.columns.tolist(), exact)
        columns = [
            filled(column, typical[j]) if j in typical else column
            for j, column in enumerate(table.columns)
        ]
        table = replace(table, columns=columns, inherited=table.observations)
        return replace(self, table=table, typical=typical)

    def granulation(self, labels: Array) -> Granulation:
        """Return the granules by equality, in a table of just `columns`."""
        radii = Radii(np.zeros(len(self.table.columns)))
        relation = build_relation(self.table, radii, self.gap_is_value)
        return Granulation(relation.select(self.columns), labels)

    @cached_property
    def _names(self) -> list[Any]:
        return self.table.names.display()

    def condition(
        self, position: int, operator: Operator, value: Any = None
    ) -> Condition:
        """Return a condition under its column's name."""
        column, name = self.table.columns[position], self._names[position]
        if column.order == (False, True) and isinstance(value, bool):
            operator, value = _AS_EQUALITY.get((operator, value), (operator, value))
        condition = condition_on(column, name, int(position), operator, value)
        return replace(condition, fill_value=self.typical.get(position))

    def threshold(self, pair: Array, readable: Callable[[Array], Any]) -> Any:
        """Return a value between two others: a `readable` one, except in a fold.

        There a round number would let the column's unit decide some held-out rows.
        """
        return unrounded_between(pair) if self.is_fold else readable(pair)

    def equals(self, position: int, code: int) -> Condition:
        """Return the condition that a column has the value with this code."""
        if code == 0:
            return self.condition(position, "is missing")
        value = plain(self.table.columns[position].levels[code - 1])
        return self.condition(position, "==", value)
