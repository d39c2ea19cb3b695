"""The encoded rows of one fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from .._observations import Observations, SparseCodes
from .._params import warn
from .._typing import Array
from ._categories import case_variants
from ._columns import Column, show_some
from ._encoder import TableEncoder
from ._labels import Labels
from ._names import ColumnNames
from ._sparse import SparseColumns
from ._target import refuse_distinct_text

# Work on shorter columns is mostly Python, which threads do not speed up.
MIN_THREADED_ROWS = 4000


@dataclass(frozen=True)
class Table:
    """Typed columns of integer codes, with each row's target, weight and group."""

    encoder: TableEncoder
    columns: list[Column]
    labels: Labels | None
    weights: Array | None = None  # all positive; None is 1 for every row
    groups: Array | None = None  # a code for each row
    # A numeric target. If there are `labels` too, the target may be either.
    numbers: Array | None = None
    sparse: SparseColumns | None = None  # a sparse table, in place of `columns`
    # A part of a table keeps what the whole showed about copies and coincidences.
    inherited: Observations | None = None

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        if self.sparse is not None:
            return int(self.sparse.codes.stored.shape[0])
        return len(self.columns[0].codes)

    @property
    def names(self) -> ColumnNames:
        """The names of the columns."""
        return self.encoder.names

    @cached_property
    def n_columns_with_gaps(self) -> int:
        """The number of columns that have a gap."""
        return sum(column.has_gaps for column in self.columns)

    @cached_property
    def observations(self) -> Observations:
        """The independent observations. Identifiers and constants have no say."""
        if self.inherited is not None:
            return self.inherited
        codes, n_numbers = self._varying()
        return Observations.of(
            codes,
            self.n_rows,
            n_numbers,
            labels=None if self.labels is None else self.labels.codes,
            numbers=self.numbers,
            weights=self.weights,
            groups=self.groups,
        )

    def _varying(self) -> tuple[list[Array] | SparseCodes, Array]:
        """Return the codes of the used columns that vary, and their `n_numbers`."""
        if self.sparse is not None:
            return self.sparse.varying()
        varying = [x for x in self.used_columns() if len(x.levels) + x.has_gaps > 1]
        return [x.codes for x in varying], np.array([x.n_numbers for x in varying])

    @cached_property
    def ungrouped_observations(self) -> Observations:
        """The observations without their groups, which exact measures do not use."""
        if self.groups is None:
            return self.observations
        return replace(self, groups=None, inherited=None).observations

    @property
    def n_values(self) -> Array:
        """The number of distinct values in each column."""
        if self.sparse is not None:
            return np.diff(self.sparse.starts)
        return np.array([len(column.levels) for column in self.columns])

    def are_whole(self, columns: Array) -> Array:
        """Return a mask of which of some columns hold only whole numbers."""
        if self.sparse is not None:
            levels, starts = self.sparse.levels, self.sparse.starts
            n_fractions = np.append(0, np.cumsum(levels != np.round(levels)))
            return np.diff(n_fractions[starts])[columns] == 0
        return np.array([self.columns[j].is_whole for j in columns], bool)

    def codes_of(self, rows: Array, columns: Array) -> Array:
        """Return the codes of some cells, of shape (n_columns, n_rows)."""
        if self.sparse is not None:
            return self.sparse.codes.take(rows).dense(columns)
        return np.array([self.columns[j].codes[rows] for j in columns])

    def take(self, rows: Array) -> "Table":
        """Return the table of some rows."""
        return Table(
            encoder=self.encoder,
            columns=[column.take(rows) for column in self.columns],
            labels=None if self.labels is None else self.labels.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            numbers=None if self.numbers is None else self.numbers[rows],
            sparse=None if self.sparse is None else self.sparse.take(rows),
        )

    def restricted_to(self, observations: Observations) -> "Table":
        """Return the table of a sample or a fold: its distinct rows, weighted."""
        order = np.argsort(observations.rows)  # the rows keep their order
        weights = observations.weights[order]
        return replace(
            self.take(observations.rows[order]),
            weights=None if (weights == 1).all() else weights,
            inherited=observations.renumbered(np.argsort(order)),
        )

    def read_as(self, target_type: str) -> "Table":
        """Return the table with its whole numbers as just "classes" or "numbers"."""
        return replace(
            self,
            labels=self.labels if target_type == "classes" else None,
            numbers=self.numbers if target_type == "numbers" else None,
            inherited=self.observations,
        )

    def check_for_learning(self) -> None:
        """Refuse labels that cannot be learned, and warn of doubtful columns."""
        if self.labels is not None:
            refuse_distinct_text(self.labels.classes, np.bincount(self.labels.codes))
        self.warn_of_doubts()

    def warn_of_doubts(self) -> None:
        """Name the identifiers, and what the user should check in the others."""
        identifiers = list(compress(self.names, self.encoder.is_ignored))
        if identifiers:
            warn(
                f"Left out as identifiers, since nearly all their values occur once: "
                f"{identifiers}. To keep one, name it in categorical_features or in "
                "numeric_features."
            )
        self._warn_of_guesses()
        variants = {
            column.name: found[:5]
            for column in self.used_columns()
            if column.texts and (found := case_variants(column.levels))
        }
        if variants:
            warn(
                f"Values that differ only in case are separate categories: {variants}. "
                "If they mean the same, give them one spelling."
            )

    def _warn_of_guesses(self) -> None:
        columns = self.used_columns()
        words = [f"{x.name!r} has {show_some(x.words)}" for x in columns if x.words]
        if words:
            warn(
                f"Words among numbers or dates are read as gaps: {'; '.join(words)}. "
                "If that is right, list them in missing_values. If such a column "
                "holds codes, name it in categorical_features."
            )
        guesses = [f"In column {x.name!r}, {x.guess}." for x in self.columns if x.guess]
        if guesses:
            warn("\n".join(guesses))

    def used_columns(self) -> list[Column]:
        """Return the columns that are no identifiers."""
        return list(compress(self.columns, ~self.encoder.is_ignored))


def column_work(n_rows: int, n_columns: int) -> int:
    """Estimate the part of a pass over the columns that threads can share."""
    # A cell takes about ten operations.
    return 10 * n_rows * n_columns if n_rows >= MIN_THREADED_ROWS else 0
