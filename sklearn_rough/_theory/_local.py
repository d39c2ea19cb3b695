"""The methods of DecisionTable that choose rows as well as columns."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from .._objectives import Objective
from .._params import check_number
from .._relations import Relation
from .._rules import Rule
from .._rules.induction import Draft, LabelledRows, Training, rules_from_rows
from .._search import all_reducts
from .._typing import Array
from ._base import EncodedTable
from ._bireduct import MAX_ROWS, find_bireduct
from ._results import Bireduct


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

    def __init__(self, table: "Local", row: int, positions: list[int]) -> None:
        super().__init__(table._names(positions))
        self._table, self._row, self._positions = table, row, positions

    def to_rule(self) -> Rule:
        """Return the rule of the row's values in these columns, and of its class.

        Returns
        -------
        rule : Rule
            A number with a radius gives an interval. The statistics are the table's.
        """
        return self._table._rule(self._row, self._positions)


@dataclass(frozen=True, eq=False)
class _Rivals:
    """The rows of other classes that some columns do not tell from one row."""

    relation: Relation
    row: int
    rows: Array
    columns: tuple[int, ...] = ()

    def add(self, columns: Sequence[int]) -> "_Rivals":
        rows = self.rows
        for column in columns:
            rows = rows[self.relation.related(self.row, rows, column)]
        return replace(self, rows=rows, columns=(*self.columns, *columns))


class _CountOfRivals(Objective):
    name = "rivals"
    monotone = True

    def __init__(self, empty: _Rivals) -> None:
        self.empty = empty

    def loss(self, state: _Rivals) -> int:
        return len(state.rows)


class Local(EncodedTable):
    """Local reducts and bireducts."""

    _radii: Array
    _gap_is_value: Array

    def local_reducts(self, row: int) -> Iterator[LocalReduct]:
        """Find a row's reducts one at a time. There can be exponentially many.

        Each is a minimal set of columns that tells the row from all the rows of other
        classes that C tells it from.

        Parameters
        ----------
        row : int
            The row's position.

        Returns
        -------
        reducts : iterator of LocalReduct
            Every one once, in no particular order: a list of columns with `to_rule`.
        """
        labels = self._labels().codes
        check_scalar(row, "row", Integral, min_val=0, max_val=self.n_rows - 1)
        rivals = _Rivals(self._relation, row, np.flatnonzero(labels != labels[row]))
        found = all_reducts(_CountOfRivals(rivals), self._usable)
        return (LocalReduct(self, row, columns) for columns in found)

    def _rule(self, row: int, positions: list[int]) -> Rule:
        labels = self._labels()
        whole = Training(
            table=self._table,
            columns=np.array(positions, np.intp),
            gap_is_value=self._gap_is_value,
            class_weights=np.ones(len(labels.classes)),
            radii=self._radii,
        )
        one_row = replace(whole, table=self._table.take(np.array([row])))
        drafts = rules_from_rows(one_row, self._radii, None)
        drafts = drafts or [Draft((), labels.codes[row])]
        (rule,) = LabelledRows.of(whole).measured(drafts, optimism=0)
        # Only the statistics of this table are known, and no estimates for new rows.
        return replace(rule, weight=math.nan, probabilities=(), expected=math.nan)

    def bireduct(
        self, order: Any = None, *, column_weight: float = 1.0, random_state: Any = None
    ) -> Bireduct:
        """Return columns, and rows whose class they determine.

        No column can be removed, and no row added. It starts with all columns and no
        rows, and adds each row or removes each column in turn, wherever it can.

        Parameters
        ----------
        order : array-like of int, default=None
            A permutation of the rows and the columns, in which ``n_rows + j`` stands
            for ``columns[j]``. By default it is random.
        column_weight : float, default=1.0
            In a random order, how many times as likely as a row a column is to come
            next. More gives fewer columns, which leave out more rows.
        random_state : int, RandomState instance or None, default=None
            Seeds a random order.

        Returns
        -------
        bireduct : Bireduct
            The columns and the rows.
        """
        labels = self._labels().codes
        size = self.n_rows + len(self._all)
        check_number(column_weight, "column_weight", 1e-12, 1e12)
        if self.n_rows > MAX_ROWS:
            raise ValueError(
                f"bireduct takes at most {MAX_ROWS:,} rows. Training them."
            )
        if order is None:
            times = check_random_state(random_state).exponential(size=size)
            times[self.n_rows :] /= column_weight
            order = np.argsort(times)
        order = np.asarray(order)
        is_list = order.shape == (size,) and order.dtype.kind in "iu"
        if not (is_list and np.array_equal(np.sort(order), np.arange(size))):
            raise ValueError(
                f"order must be a permutation of 0 to {size - 1}: the {self.n_rows} "
                f"rows, and then the {len(self._all)} columns."
            )
        relation = self._relation.select(self._all)
        order = order.astype(np.int64)
        columns, rows = find_bireduct(relation, labels, order, self._threads)
        return Bireduct([self.columns[j] for j in columns], rows)
