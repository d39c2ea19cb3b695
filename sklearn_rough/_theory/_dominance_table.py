"""A table whose columns and classes have an order."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from .._estimator import (
    DIRECTIONS_PARAMETER,
    MARKERS_PARAMETER,
    TYPES_PARAMETERS,
    fill_docstring,
)
from .._granules import Granulation
from .._objectives import Quality, lower_approximation
from .._params import check_max_error, warn
from .._relations import build_dominance, read_directions
from .._search import all_reducts, find_core
from .._table import DEFAULT_MARKERS, Reading, Source, plain
from .._threads import count_threads
from .._typing import Array
from ._base import EncodedTable
from ._pairs_of_rows import contradicting_pairs
from ._results import Approximation


@fill_docstring(
    directions=DIRECTIONS_PARAMETER, types=TYPES_PARAMETERS, markers=MARKERS_PARAMETER
)
class DominanceTable(EncodedTable):
    """A table, encoded once, and the quantities of dominance-based rough sets on it.

    A row *dominates* another if it is at least as good in every column. It should then
    have at least as high a class. A gap is as good as any value, and as bad.

    Columns go in and come out by name for a data frame, and by position for an array.
    Rows come out by position. Memory is linear in the rows, and time quadratic.

    Parameters
    ----------
    X : array-like or data frame of shape (n_samples, n_features)
        A raw table: numbers, text, categories, dates and gaps.
    y : array-like of shape (n_samples,)
        The class of each row: numbers, or an ordered categorical.
    {directions}
    max_error : float, default=0
        The tolerated error, from 0 to under 1. A row is surely "at least c" if no more
        than this share of the rows below c dominate it.
    {types}
    {markers}
    n_jobs : int, default=None
        The number of threads, with joblib's meaning.

    Attributes
    ----------
    columns : list
        All columns but the identifiers.
    n_rows : int
        The number of rows.

    References
    ----------
    Greco, Matarazzo and Słowiński, "Rough Sets Theory for Multicriteria Decision
    Analysis".

    Examples
    --------
    >>> from sklearn_rough import DominanceTable
    >>> X = [[1, 1], [2, 1], [1, 3], [2, 2], [3, 2], [3, 3]]
    >>> table = DominanceTable(X, [0, 0, 1, 1, 0, 1])
    >>> table.approximation(at_least=1).lower
    array([2, 5])
    >>> table.contradictions()
    array([[4, 3]])
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        directions: Any = None,
        max_error: float = 0,
        categorical_features: Any = "auto",
        numeric_features: Any = None,
        missing_values: Any = DEFAULT_MARKERS,
        n_jobs: int | None = None,
    ) -> None:
        check_max_error(max_error)
        self._max_error = max_error
        self._n_threads = count_threads(n_jobs)
        reading = Reading(categorical_features, numeric_features, missing_values)
        table = reading.read(Source(X), y, threads=self._threads)
        if table.labels is None:
            raise ValueError("A DominanceTable needs the class of each row as y.")
        self._classes, self._ranks = table.labels.classes, table.labels.checked_ranks()
        self._row_ranks = self._ranks[table.labels.codes]
        table.warn_of_doubts()
        table, self._directions = read_directions(table, directions)
        self._adopt(table, build_dominance(table, self._directions))
        is_blank = ~self._relation.codes[self._usable].any(axis=0)
        if self._usable and is_blank.any():
            warn(
                f"{is_blank.sum()} row(s) have no value, first at position "
                f"{is_blank.argmax()}. They contradict all rows of other classes, so "
                "you may want to drop them."
            )

    def __repr__(self) -> str:
        sizes = f"{self.n_rows:,} rows, {len(self.columns):,} columns"
        return f"<DominanceTable: {sizes}, {len(self._classes)} classes>"

    def approximation(
        self, *, at_least: Any = None, at_most: Any = None, columns: Any = None
    ) -> Approximation:
        """Return the approximation of "this class or higher", or "this one or lower".

        Parameters
        ----------
        at_least : object, default=None
            The lowest class of the union.
        at_most : object, default=None
            Or its highest. Give just one of the two.
        columns : set of columns, default=None
            The columns that rows are compared on. None is all of them.

        Returns
        -------
        approximation : Approximation
            The rows that are surely in the union, those that may be, and the
            difference.
        """
        if (at_least is None) == (at_most is None):
            raise ValueError("Give one class, as either at_least or at_most.")
        if at_most is None:
            sign, is_member = 1, self._row_ranks >= self._rank_of(at_least)
        else:
            sign, is_member = -1, self._row_ranks <= self._rank_of(at_most)
        positions = self._positions(columns)

        def lower_of(is_member: Array, sign: int) -> Array:
            cones = build_dominance(self._table, sign * self._directions)
            most_outside = self._max_error * np.count_nonzero(~is_member)
            return lower_approximation(
                cones.select(positions), is_member, most_outside, self._threads
            )

        lower = lower_of(is_member, sign)
        upper = ~lower_of(~is_member, -sign)
        return Approximation(*map(np.flatnonzero, (lower, upper, upper & ~lower)))

    def dependency(self, columns: Any = None) -> float:
        """Return the share of the rows that are in the boundary of no union.

        Parameters
        ----------
        columns : set of columns, default=None
            The columns that rows are compared on. None is all of them.

        Returns
        -------
        dependency : float
            From 0 to 1. It is also called the quality of approximation.
        """
        quality = self._quality()
        return quality.value(quality.loss(quality.empty.add(self._positions(columns))))

    def core(self) -> list[Hashable]:
        """Return the columns that are in every reduct.

        Returns
        -------
        core : list
            The columns without any one of which the dependency is lower.
        """
        quality = self._quality()
        goal = quality.loss(quality.empty.add(self._usable))
        return self._names(find_core(quality, self._usable, goal))

    def all_reducts(self) -> Iterator[list[Hashable]]:
        """Find the reducts one at a time. There can be exponentially many.

        Returns
        -------
        reducts : iterator of list
            Each minimal set of columns that has the dependency of all of them.
        """
        return map(self._names, all_reducts(self._quality(), self._usable))

    def contradictions(self, columns: Any = None) -> Array:
        """Return the pairs of rows that contradict the order, whatever `max_error` is.

        Parameters
        ----------
        columns : set of columns, default=None
            The columns that rows are compared on. None is all of them.

        Returns
        -------
        pairs : ndarray of int of shape (n_pairs, 2)
            The first row of each dominates the second, and has a lower class. They are
            sorted.

        Raises
        ------
        MemoryError
            If they would exceed scikit-learn's ``working_memory``.
        """
        return contradicting_pairs(self._granulation(), self._positions(columns))

    def _rank_of(self, label: Any) -> int:
        labels = list(map(plain, self._classes))
        if plain(label) not in labels:
            ranked = [labels[k] for k in np.argsort(self._ranks)[:20]]
            raise ValueError(f"{label!r} is not one of the classes in y, {ranked}.")
        return int(self._ranks[labels.index(plain(label))])

    def _granulation(self) -> Granulation:
        ranks, threads = self._row_ranks, self._threads
        return Granulation(self._relation, ranks, threads, is_ordinal=True)

    def _quality(self) -> Quality:
        if not self._max_error:
            return Quality(self._granulation())
        reversed_cones = build_dominance(self._table, -self._directions)
        return Quality(self._granulation(), self._max_error, reversed_cones)
