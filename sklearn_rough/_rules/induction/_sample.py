"""What every learner is given, and what it returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._granules import Granulation
from ..._relations import build_relation
from ..._table import Table, hash_of_each_row, plain
from ..._typing import Array
from ..model import Condition, Operator

# A handful of rows, as in a textbook, is all signal: no rule in it could beat chance.
# So pruning fades out below this many.
FEW_ROWS = 60
# Equal rows are no copies if independent columns would give this many of them, or if
# they are so many rows and such a share of the table.
COINCIDENCE, COMMON_ROWS, COMMON_SHARE = 0.1, 10, 0.01
MAX_PIECES = 100_000  # that large weights are broken into


class Draft(NamedTuple):
    """A rule before it is measured."""

    conditions: tuple[Condition, ...]
    label: int  # its class's place among the classes


@dataclass(frozen=True)
class Limits:
    """What a rule must satisfy."""

    pruning: float = 1.0
    min_support: float = 1  # rows or, below 1, a share of them
    min_confidence: float = 0.0
    max_conditions: int | None = None
    max_rules: int | None = None
    target: int | None = None  # the only class to learn rules for

    def on(self, sample: "Sample") -> "Limits":
        """Return the limits in rows of a sample, with the pruning its size bears."""
        n_rows = float(sample.class_sizes.sum())
        return replace(
            self,
            pruning=self.pruning * min(n_rows / FEW_ROWS, 1) ** 2,
            min_support=self.min_support * (n_rows if self.min_support < 1 else 1),
        )


@dataclass(frozen=True)
class Sample:
    """A table with labels. Rules may use only `columns`."""

    table: Table
    columns: Array
    gap_is_value: Array
    class_weights: Array
    radii: Array  # NaN where a learner may cut anywhere

    @cached_property
    def labels(self) -> Array:
        """Each row's place among the classes."""
        assert self.table.labels is not None
        return self.table.labels.codes

    @cached_property
    def row_weights(self) -> Array:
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

    def in_lots(self) -> tuple["Sample", Array]:
        """Return the same rows, and a number from 0 to 1 for each, as if at random.

        Copies of a row, as from oversampling, become one row, so that no fold is tested
        on what it was trained on. Rows that are equal by coincidence are drawn apart.
        """
        codes = [self.labels, *(self.table.columns[j].codes for j in self.columns)]
        hashes = hash_of_each_row(codes)
        hashes, first, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        sizes = np.bincount(kinds, self.row_weights)
        total, repeated = sizes.sum(), np.flatnonzero(sizes > 1)
        expected = np.full(len(repeated), total)  # if the columns were independent
        for x in codes if len(repeated) else ():
            expected *= np.bincount(x, self.row_weights)[x[first[repeated]]] / total
        is_common = sizes >= max(COMMON_ROWS, COMMON_SHARE * total)
        is_common[repeated] |= expected > COINCIDENCE

        scale = min(max(len(kinds), MAX_PIECES) / total, 1)
        n_pieces = np.maximum(np.rint(sizes * scale * is_common), 1).astype(np.intp)
        kind = np.arange(len(sizes)).repeat(n_pieces)
        piece = np.arange(len(kind)) - (n_pieces.cumsum() - n_pieces)[kind]
        apart = hash_of_each_row([hashes[kind], *[piece.astype(np.uint64)] * 3])
        lots = np.where(piece > 0, apart, hashes[kind]) / 2.0**64
        if len(sizes) == len(kind) == len(kinds):
            return self, lots[kinds]
        table = replace(self.table.take(first[kind]), weights=(sizes / n_pieces)[kind])
        return replace(self, table=table), lots

    def take(self, rows: Array) -> "Sample":
        """Return the sample of some rows."""
        return replace(self, table=self.table.take(rows))

    def granulation(self, labels: Array) -> Granulation:
        """Return the granules by equality, in a table of just `columns`."""
        radii = np.zeros(len(self.table.columns))
        relation = build_relation(self.table, radii, self.gap_is_value)
        return Granulation(relation.select(self.columns), labels)

    @cached_property
    def _names(self) -> list[Any]:
        return self.table.names.display()

    def condition(
        self, position: int, operator: Operator, value: Any = None
    ) -> Condition:
        """Return a condition under its column's name."""
        utc = self.table.columns[position].utc
        return Condition(self._names[position], int(position), operator, value, utc)

    def equals(self, position: int, code: int) -> Condition:
        """Return the condition that a column has the value with this code."""
        if code == 0:
            return self.condition(position, "is missing")
        value = plain(self.table.columns[position].levels[code - 1])
        return self.condition(position, "==", value)
