"""A table that answers questions about its columns."""

import time
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .. import _measures as measures
from .._estimator import READING_PARAMETERS, fill_docstring
from .._granules import Granules, granulate
from .._measures import Measure
from .._params import check_number, check_option, count_threads
from .._search import (
    Search,
    Strategy,
    all_reducts,
    prune,
    shortest_reduct,
    without_each,
)
from .._table import (
    DEFAULT_MARKERS,
    Labels,
    Source,
    as_label,
    build_relation,
    radii_of,
    read_table,
)
from .._threads import Threads
from .._typing import Array
from . import _pairs_of_rows as pairs
from ._results import Approximation, ShortestReduct, SplitCore

_WITH_CLASS = {
    "metric": measures.metric,
    "dependency": measures.dependency,
    "conditional_entropy": measures.conditional_entropy,
    "distance_to_decision": measures.distance_to_decision,
}
_WITHOUT_CLASS = {
    "entropy": measures.shannon_entropy,
    "liang_entropy": measures.liang_entropy,
    "knowledge_distance": measures.distance_to_table,
}


@fill_docstring(parameters=READING_PARAMETERS)
class DecisionTable:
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
        missing: str = "auto",
        missing_values: Any = DEFAULT_MARKERS,
        n_jobs: int | None = None,
    ) -> None:
        self._n_threads = count_threads(n_jobs)
        self._table = table = read_table(
            Source(X),
            y,
            categorical_features=categorical_features,
            missing=missing,
            missing_values=missing_values,
            threads=self._threads,
        )
        radii = radii_of(table, epsilon, scale, self._threads)
        self._relation = build_relation(table, radii, self._threads)
        self._all = np.flatnonzero(~table.is_ignored).tolist()
        self._usable = np.flatnonzero(self._relation.separates).tolist()
        self.columns = self._names(self._all)
        self.n_rows = table.n_rows
        self.epsilon = dict(zip(self.columns, radii[self._all].tolist(), strict=True))

    def __repr__(self) -> str:
        table = self._table
        n_categorical = int(table.is_categorical[self._all].sum())
        kinds = f"{len(self._all) - n_categorical} numeric, {n_categorical} categorical"
        if table.is_ignored.any():
            kinds += f", {table.is_ignored.sum()} ignored as identifiers"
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
        return pairs.relation_matrix(
            self._relation.select(self._positions(B)), self._threads
        )

    def entropy(self, B: Any = None, *, kind: str = "shannon") -> float:
        """Return the entropy of some columns.

        Parameters
        ----------
        B : set of columns, default=None
            The columns.
        kind : {"shannon", "liang"}, default="shannon"
            Shannon's ``mean(log2(n / g))``, or Liang's ``mean(1 - g / n)``.

        Returns
        -------
        entropy : float
            In bits, for Shannon's.
        """
        check_option(kind, "kind", ("shannon", "liang"))
        name = "entropy" if kind == "shannon" else "liang_entropy"
        return self._value(name, self._positions(B))

    def conditional_entropy(
        self, B: Any = None, *, of: Any = None, kind: str = "shannon"
    ) -> float:
        """Return the entropy of the class, or of other columns, given B.

        Parameters
        ----------
        B : set of columns, default=None
            The columns that are known.
        of : set of columns, default=None
            The columns whose entropy is asked for. None is the class.
        kind : {"shannon", "liang"}, default="shannon"
            The form of the entropy.

        Returns
        -------
        entropy : float
            ``H(of | B)`` or ``IE(of | B)``.
        """
        check_option(kind, "kind", ("shannon", "liang"))
        given = self._positions(B)
        if of is None:
            return self._value(
                "conditional_entropy" if kind == "shannon" else "metric", given
            )
        both = self._names(sorted({*given, *self._positions(of)}))
        return self.entropy(both, kind=kind) - self.entropy(
            self._names(given), kind=kind
        )

    def metric(self, P: Any = None, Q: Any = None) -> float:
        """Return the metric ``d_E(P, Q) = IE(P | Q) + IE(Q | P)``.

        Parameters
        ----------
        P : set of columns, default=None
            One set.
        Q : set of columns, default=None
            The other. None is P with the class, which gives ``d_E(P, P + d)``.

        Returns
        -------
        distance : float
            The share of the pairs of rows that only one of the sets relates.
        """
        if Q is None:
            return self._value("metric", self._positions(P))
        return measures.metric_between(*self._sizes_of_two(P, Q))

    def knowledge_distance(self, P: Any = None, Q: Any = None) -> float:
        """Return the knowledge distance ``D(P, Q)``.

        Parameters
        ----------
        P : set of columns, default=None
            One set.
        Q : set of columns, default=None
            The other. None is P with the class, which gives ``D(P, P + d)``.

        Returns
        -------
        distance : float
            The mean Jaccard distance between a row's two granules.
        """
        if Q is None:
            return self._value("distance_to_decision", self._positions(P))
        return measures.distance_between(*self._sizes_of_two(P, Q))

    def column_distances(
        self, B: Any = None, *, kind: str = "knowledge_distance"
    ) -> Array:
        """Return the distance between each two columns.

        Parameters
        ----------
        B : set of columns, default=None
            The columns, in the order wanted.
        kind : {"knowledge_distance", "metric"}, default="knowledge_distance"
            The distance.

        Returns
        -------
        distances : ndarray of shape (len(B), len(B))
            Symmetric, with a zero diagonal, as SciPy's ``squareform`` requires.
        """
        check_option(kind, "kind", ("knowledge_distance", "metric"))
        between = (
            measures.metric_between if kind == "metric" else measures.distance_between
        )
        columns = self._positions(B)
        alone = [self._sizes([j]) for j in columns]
        distances = np.zeros((len(columns), len(columns)))
        for a, b in combinations(range(len(columns)), 2):
            together = self._sizes([columns[a], columns[b]])
            distances[a, b] = distances[b, a] = between(alone[a], alone[b], together)
        return distances

    def dependency(self, B: Any = None) -> float:
        """Return the share of the rows that are in the positive region.

        Parameters
        ----------
        B : set of columns, default=None
            The columns.

        Returns
        -------
        dependency : float
            From 0 to 1.
        """
        return self._value("dependency", self._positions(B))

    def positive_region(self, B: Any = None) -> Array:
        """Return the rows whose granule holds one class only.

        Parameters
        ----------
        B : set of columns, default=None
            The columns.

        Returns
        -------
        rows : ndarray of int
            Their positions.
        """
        return np.flatnonzero(
            ~self._in_conflict(self._positions(B), self._labels().codes)
        )

    def approximations(self, B: Any = None) -> dict[Any, Approximation]:
        """Return the lower and upper approximations of each class.

        Parameters
        ----------
        B : set of columns, default=None
            The columns.

        Returns
        -------
        approximations : dict of Approximation
            The lower, upper and boundary rows, by class.
        """
        columns, labels, result = self._positions(B), self._labels(), {}
        for code, label in enumerate(labels.classes):
            member = labels.codes == code
            boundary = self._in_conflict(columns, member)
            masks = member & ~boundary, member | boundary, boundary
            result[as_label(label)] = Approximation(*map(np.flatnonzero, masks))
        return result

    def significance(
        self, B: Any = None, *, measure: str | None = None
    ) -> dict[Hashable, float]:
        """Return what each column contributes to B, or would if it were added.

        Parameters
        ----------
        B : set of columns, default=None
            The columns to compare with.
        measure : str, default=None
            The measure. For "knowledge_distance" the significance is
            ``D(B + a, B - a)``, and for the others the measure's improvement from
            ``B - a`` to ``B + a``.

        Returns
        -------
        significance : dict
            A value for each column of C.
        """
        root, chosen = self._measure(measure)
        columns = self._positions(B)
        granules = root.refine(columns)

        def gain(coarse: Granules, fine: Granules) -> float:
            if chosen.reference is not None:
                return measures.distance_between(
                    coarse.sizes(), fine.sizes(), fine.sizes()
                )
            before, after = chosen.total(coarse), chosen.total(fine)
            change = abs(chosen.value(before - after) - chosen.value(0))
            return (
                0.0
                if abs(before - after) <= chosen.slack
                else change * np.sign(before - after).item()
            )

        gains = {j: gain(rest, granules) for j, rest in without_each(root, columns)}
        return {
            name: gains[j] if j in gains else gain(granules, granules.refine([j]))
            for j, name in zip(self._all, self.columns, strict=True)
        }

    def unimportance(self, B: Any = None) -> dict[Hashable, float]:
        """Return ``D(B, {a})`` for each column a that B can do without.

        Parameters
        ----------
        B : set of columns, default=None
            The columns.

        Returns
        -------
        unimportance : dict
            A value for each column whose removal leaves the granules of B unchanged.
        """
        columns = self._positions(B)
        root, sizes = (
            granulate(self._relation, threads=self._threads),
            self._sizes(columns),
        )
        return {
            self._table.names.labels[j]: measures.distance_between(
                sizes, self._sizes([j]), sizes
            )
            for j, rest in without_each(root, columns)
            if np.array_equal(rest.sizes(), sizes)
        }

    def core(self, measure: str | None = None) -> list[Hashable]:
        """Return the columns that are in every reduct.

        Parameters
        ----------
        measure : str, default=None
            A measure that is monotone on this table.

        Returns
        -------
        core : list
            The columns without which the measure of C is not reached.
        """
        return list(self.core_witnesses(measure))

    def core_witnesses(
        self, measure: str | None = None
    ) -> dict[Hashable, tuple[int, int]]:
        """Show why each core column is there.

        Parameters
        ----------
        measure : str, default=None
            A measure that is monotone on this table.

        Returns
        -------
        witnesses : dict
            For each core column, the positions of two rows that only it tells
            apart. Under a measure that uses the class, their classes differ.
        """
        root, chosen = self._monotone(measure)
        return self._by_name(pairs.core_witnesses(root, self._usable, chosen))

    def split_core(self) -> SplitCore:
        """Return the cores of the consistent and the inconsistent part of the table.

        Returns
        -------
        cores : SplitCore
            Both cores, and a pair of rows for each of their columns.
        """
        consistent, inconsistent = self.core_witnesses("dependency"), {}
        rows = np.flatnonzero(self._in_conflict(self._all, self._labels().codes))
        if len(rows):
            part = self._relation.select(range(self._relation.n_columns), rows)
            root = granulate(part, threads=self._threads)
            found = pairs.core_witnesses(
                root, self._usable, measures.liang_entropy(root)
            )
            inconsistent = self._by_name(
                {j: (int(rows[u]), int(rows[v])) for j, (u, v) in found.items()}
            )
        return SplitCore(list(consistent), list(inconsistent), consistent, inconsistent)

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
        labels, names = self._labels().codes, self._table.names.labels
        pairs.check_discernibility_size(self.n_rows, len(self._usable))
        outside = self._in_conflict(self._all, labels)
        if kind == "ms2":
            return pairs.discernibility_matrix(
                self._relation, names, None, outside, both=True
            )
        inside = ~outside | (kind == "hu")
        return pairs.discernibility_matrix(
            self._relation, names, labels, inside, both=False
        )

    def is_reduct(self, B: Any, measure: str | None = None) -> bool:
        """Tell whether B reaches the measure of C, and no smaller part of it does.

        Parameters
        ----------
        B : set of columns
            The columns.
        measure : str, default=None
            A measure that is monotone on this table.

        Returns
        -------
        is_reduct : bool
            Whether B is a reduct.
        """
        root, chosen = self._monotone(measure)
        columns = self._positions(B)
        limit = chosen.total(root.refine(self._usable)) + chosen.slack
        enough = chosen.total(root.refine(columns)) <= limit
        return enough and prune(root, columns, chosen, limit) == columns

    def all_reducts(self, measure: str | None = None) -> Iterator[list[Hashable]]:
        """Find the reducts one at a time. There can be exponentially many.

        Parameters
        ----------
        measure : str, default=None
            A measure that is monotone on this table.

        Returns
        -------
        reducts : iterator of list
            Every reduct once, in no particular order.
        """
        root, chosen = self._monotone(measure)
        return map(self._names, all_reducts(root, self._usable, chosen))

    def shortest_reduct(
        self, measure: str | None = None, *, time_limit: float | None = 60
    ) -> ShortestReduct:
        """Find a reduct with the fewest columns, by integer programming.

        Parameters
        ----------
        measure : str, default=None
            A measure that is monotone on this table.
        time_limit : float or None, default=60
            Seconds after which to return the best reduct so far. The greedy search
            that provides the first one always runs to its end.

        Returns
        -------
        shortest : ShortestReduct
            The reduct, and whether it was proved to be the shortest.
        """
        time_limit = np.inf if time_limit is None else time_limit
        check_number(time_limit, "time_limit", 0, np.inf)
        deadline = time.monotonic() + time_limit
        root, chosen = self._monotone(measure)
        step = (measures.step_distance,) if chosen.reference is not None else ()
        greedy = (
            Search(root, Strategy(lambda _: chosen, step)).run(self._usable, 0).columns
        )
        best, bound = shortest_reduct(root, self._usable, chosen, greedy, deadline)
        return ShortestReduct(
            self._names(best), bound >= len(best), min(bound, len(best))
        )

    @property
    def _threads(self) -> Threads:
        return Threads(self._n_threads)  # not kept, so that a table can be pickled

    def _positions(self, B: Any) -> list[int]:
        if B is None:
            return list(self._all)
        names = self._table.names
        single = B in names or isinstance(B, str) or not isinstance(B, Iterable)
        positions = [
            names.by_name(key, "The set of columns") for key in ([B] if single else B)
        ]
        if ignored := [names.labels[j] for j in positions if self._table.is_ignored[j]]:
            raise ValueError(
                f"{ignored} were left out as identifiers. Name them in "
                "categorical_features to keep them."
            )
        return list(dict.fromkeys(positions))

    def _names(self, positions: list[int]) -> list[Hashable]:
        return [self._table.names.labels[j] for j in positions]

    def _by_name(self, by_position: dict[int, Any]) -> dict[Hashable, Any]:
        return {self._table.names.labels[j]: value for j, value in by_position.items()}

    def _labels(self) -> Labels:
        if self._table.labels is None:
            raise ValueError("This needs the class. Pass y: DecisionTable(X, y).")
        return self._table.labels

    def _measure(
        self, name: str | None, columns: list[int] | None = None
    ) -> tuple[Granules, Measure]:
        """Return the empty set's granules and a measure, on all columns or on some."""
        if name is None:
            name = "knowledge_distance" if self._table.labels is None else "metric"
        check_option(name, "measure", (*_WITH_CLASS, *_WITHOUT_CLASS))
        labels = self._labels().codes if name in _WITH_CLASS else None
        relation = self._relation if columns is None else self._relation.select(columns)
        root = granulate(relation, labels, threads=self._threads)
        return root, (_WITH_CLASS | _WITHOUT_CLASS)[name](root)

    def _monotone(self, name: str | None) -> tuple[Granules, Measure]:
        root, measure = self._measure(name)
        if not measure.monotone:
            blurred = self._names(
                np.flatnonzero(~self._relation.is_equivalence).tolist()
            )
            raise ValueError(
                f"{name!r} is not monotone on this table, so it has no core or exact "
                f"reducts: gaps or a radius in {blurred[:5]} keep the relation from "
                "being an equivalence. Use 'metric' or 'dependency', or read the table "
                "with epsilon=0 and missing='value'."
            )
        return root, measure

    def _value(self, name: str, columns: list[int]) -> float:
        root, measure = self._measure(name, columns)
        return measure(root.refine(range(len(columns))))

    def _granules(self, columns: list[int], labels: Array | None = None) -> Granules:
        root = granulate(self._relation.select(columns), labels, threads=self._threads)
        return root.refine(range(len(columns)))

    def _sizes(self, columns: list[int]) -> Array:
        return self._granules(columns).sizes()

    def _sizes_of_two(self, P: Any, Q: Any) -> list[Array]:
        p, q = self._positions(P), self._positions(Q)
        return [self._sizes(columns) for columns in (p, q, sorted({*p, *q}))]

    def _in_conflict(self, columns: list[int], labels: Array) -> Array:
        rows = self._granules(columns, labels).counts.rows
        return np.bincount(rows, minlength=self.n_rows) > 0
