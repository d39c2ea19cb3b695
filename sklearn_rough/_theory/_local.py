"""The reducts of a single row, and their rules."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from .._objectives import Objective
from .._relations import Relation
from .._rules import Rule
from .._rules.induction import Draft, LabelledRows, Training, rules_from_rows
from .._search import all_reducts
from .._typing import Array

if TYPE_CHECKING:
    from ._decision_table import DecisionTable


class LocalReduct(list[Hashable]):
    """The list of columns that tell one row from those of other classes.

    `DecisionTable.local_reducts` makes these.

    Parameters
    ----------
    table : DecisionTable
        The table.
    row : int
        The row's position.
    positions : list of int
        The columns' positions.
    """

    def __init__(self, table: "DecisionTable", row: int, positions: list[int]) -> None:
        super().__init__(table._names(positions))
        self._owner = table
        self._row = row
        self._positions = positions

    def to_rule(self) -> Rule:
        """Return the rule of the row's values in these columns, and of its class.

        Returns
        -------
        rule : Rule
            A number with a radius gives an interval. The statistics are the table's.
        """
        owner, row = self._owner, self._row
        labels = owner._labels()
        whole = Training(
            table=owner._table,
            columns=np.array(self._positions, np.intp),
            gap_is_value=owner._gap_is_value,
            class_weights=np.ones(len(labels.classes)),
            radii=owner._radii.sizes,
        )
        one_row = replace(whole, table=whole.table.take(np.array([row])))
        drafts = rules_from_rows(one_row, owner._radii, None)
        drafts = drafts or [Draft((), labels.codes[row])]
        (rule,) = LabelledRows.of(whole).measured(drafts, optimism=0)
        # Only the statistics of this table are known, and no estimates for new rows.
        return replace(rule, weight=math.nan, probabilities=(), expected=math.nan)


@dataclass(frozen=True, eq=False)
class _UndiscernedRows:
    """The rows of other classes that some columns do not tell from one row."""

    relation: Relation
    row: int
    rows: Array
    columns: tuple[int, ...] = ()

    def add(self, columns: Sequence[int]) -> "_UndiscernedRows":
        rows = self.rows
        for column in columns:
            rows = rows[self.relation.related(self.row, rows, column)]
        return replace(self, rows=rows, columns=(*self.columns, *columns))


class _CountOfRivals(Objective):
    name = "rivals"
    monotone = True

    def __init__(self, empty: _UndiscernedRows) -> None:
        self.empty = empty

    def loss(self, state: _UndiscernedRows) -> int:
        return len(state.rows)


def reducts_of_row(
    relation: Relation, labels: Array, row: int, columns: list[int]
) -> Iterator[list[int]]:
    """Yield each minimal set that tells `row` from other classes as `columns` do."""
    rivals = _UndiscernedRows(relation, row, np.flatnonzero(labels != labels[row]))
    return all_reducts(_CountOfRivals(rivals), columns)
