"""A table that answers questions about its columns."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._estimator import READING_PARAMETERS, fill_docstring
from .._params import check_option
from .._relations import build_relation, gaps_as_values, radii_of
from .._table import DEFAULT_MARKERS, Reading, Source
from .._threads import count_threads
from .._typing import Array
from . import _pairs_of_rows as pairs
from ._local import Local
from ._quantities import Quantities
from ._reducts import Reducts


@fill_docstring(parameters=READING_PARAMETERS)
class DecisionTable(Quantities, Reducts, Local):
    """A table, encoded once, and the quantities of rough-set theory on it.

    Columns go in and come out by name for a data frame, and by position for an array.
    A set of columns is one column, a list of them, or None for all of them (C). Rows
    come out by position.

    A `measure` is one of these. The default is "metric", or without y
    "knowledge_distance".

    - With y: "metric", "dependency", "conditional_entropy", "distance_to_decision".
      The last two are monotone only where the relation is an equivalence.
    - With or without y, which they ignore: "entropy", "liang_entropy",
      "knowledge_distance".

    Parameters
    ----------
    X : array-like or data frame of shape (n_samples, n_features)
        A raw table: numbers, text, categories, dates and gaps.
    y : array-like of shape (n_samples,), default=None
        The class of each row.
    {parameters}
    n_jobs : int, default=None
        The number of threads, with joblib's meaning.

    Attributes
    ----------
    columns : list
        The condition columns C: all but the identifiers.
    n_rows : int
        The number of rows.
    epsilon : dict
        The radius of each column of C, in its own units.

    Examples
    --------
    >>> from sklearn_rough import DecisionTable
    >>> from sklearn_rough.datasets import load_cars
    >>> table = DecisionTable(*load_cars(return_X_y=True, as_frame=True))
    >>> table.core()
    ['Size']
    >>> sorted(table.all_reducts())
    [['Power', 'Size'], ['Size', 'Max-Speed']]
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        epsilon: Any = "auto",
        scale: str | None = "robust",
        categorical_features: Any = "auto",
        numeric_features: Any = None,
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
        n_jobs: int | None = None,
    ) -> None:
        self._n_threads = count_threads(n_jobs)
        reading = Reading(categorical_features, numeric_features, missing_values)
        threads = self._threads
        table = reading.read(Source(X), y, threads=threads)
        table.warn_of_doubts()
        radii = radii_of(table, epsilon, scale, threads)
        gap_is_value = gaps_as_values(table, missing, prefer_tolerance=True)
        self._relation = build_relation(table, radii, gap_is_value, threads)
        self._table = table
        self._radii = radii
        self._gap_is_value = gap_is_value
        self._all = np.flatnonzero(~table.encoder.is_ignored).tolist()
        self._usable = np.flatnonzero(self._relation.separates).tolist()
        self.columns = self._names(self._all)
        self.n_rows = table.n_rows
        self.epsilon = dict(zip(self.columns, radii[self._all].tolist(), strict=True))

    def __repr__(self) -> str:
        table = self._table
        n_categorical = int(table.encoder.is_categorical[self._all].sum())
        kinds = f"{len(self._all) - n_categorical} numeric, {n_categorical} categorical"
        if table.encoder.is_ignored.any():
            kinds += f", {table.encoder.is_ignored.sum()} ignored as identifiers"
        n_gaps = sum(
            self.n_rows - int(table.columns[j].counts.sum()) for j in self._all
        )
        parts = [f"{self.n_rows:,} rows", f"{len(table.columns):,} columns ({kinds})"]
        parts.append(f"{n_gaps:,} gaps")
        if table.labels is not None:
            n_conflicting = self.n_rows - len(self.positive_region())
            parts += [
                f"{len(table.labels.classes)} classes",
                f"{n_conflicting:,} conflicting rows",
            ]
        return f"<DecisionTable: {', '.join(parts)}>"

    def relation(self, B: Any = None) -> csr_array:
        """Return the tolerance or neighborhood matrix.

        Parameters
        ----------
        B : set of columns, default=None
            The columns that rows must be related on.

        Returns
        -------
        related : sparse array of bool of shape (n_rows, n_rows)
            Row u holds the granule of u.

        Raises
        ------
        MemoryError
            If it would exceed scikit-learn's ``working_memory``.
        """
        relation = self._relation.select(self._positions(B))
        return pairs.relation_matrix(relation, self._threads)

    def discernibility_matrix(self, kind: str = "hu") -> Array:
        """Return, for pairs of rows, the columns that tell them apart.

        Parameters
        ----------
        kind : {"hu", "ms1", "ms2"}, default="hu"
            Which pairs count: all those of different classes; those of different
            classes with a row in the positive region; or those with both rows
            outside it.

        Returns
        -------
        matrix : ndarray of frozenset of shape (n_rows, n_rows)
            Symmetric. The entry of a pair that does not count is empty.

        Raises
        ------
        MemoryError
            If it could exceed scikit-learn's ``working_memory``.
        """
        kind = kind.lower() if isinstance(kind, str) else kind
        check_option(kind, "kind", ("hu", "ms1", "ms2"))
        labels = self._labels().codes
        pairs.check_discernibility_size(self.n_rows, len(self._usable))
        outside = self._in_conflict(self._all, labels)  # of the positive region

        def is_counted(row: int) -> Array:
            both_outside = outside[:row] & outside[row]
            if kind == "ms2":
                return both_outside
            differ = labels[:row] != labels[row]
            return differ if kind == "hu" else differ & ~both_outside

        names = list(self._table.names)
        return pairs.discernibility_matrix(self._relation, names, is_counted)
