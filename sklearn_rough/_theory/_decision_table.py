"""A table that answers questions about its columns."""

from collections.abc import Hashable, Iterator
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import check_random_state, check_scalar

from .. import _objectives as objectives
from .._estimator import READING_PARAMETERS, fill_docstring
from .._granules import Granulation, Granules
from .._objectives import Measure
from .._params import check_beta, check_number, check_option
from .._relations import build_relation, gaps_as_values, radii_of
from .._search import (
    Deadline,
    Order,
    Search,
    all_reducts,
    prune,
    shortest_reduct,
    without_each,
)
from .._table import DEFAULT_MARKERS, Labels, Reading, Source, as_label
from .._threads import Threads, count_threads
from .._typing import Array
from . import _pairs_of_rows as pairs
from ._base import EncodedTable
from ._bireduct import MAX_ROWS, find_bireduct
from ._local import LocalReduct, reducts_of_row
from ._results import Approximation, Bireduct, ShortestReduct, SplitCore

_WITH_CLASS: dict[str, type[Measure]] = {
    "metric": objectives.Metric,
    "dependency": objectives.Dependency,
    "conditional_entropy": objectives.ConditionalEntropy,
    "distance_to_decision": objectives.DistanceToDecision,
}
_WITHOUT_CLASS: dict[str, type[Measure]] = {
    "entropy": objectives.ShannonEntropy,
    "liang_entropy": objectives.LiangEntropy,
    "knowledge_distance": objectives.DistanceToTable,
}
_DISTANCES = {
    "knowledge_distance": objectives.distance_between,
    "metric": objectives.metric_between,
}
# Seconds by which the first reduct may be late, as without it there is no answer.
FIRST_REDUCT_GRACE = 2


@fill_docstring(parameters=READING_PARAMETERS)
class DecisionTable(EncodedTable):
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
        self._adopt(table, build_relation(table, radii, gap_is_value, threads))
        self._radii = radii
        self._gap_is_value = gap_is_value
        self.epsilon = dict(
            zip(self.columns, radii.sizes[self._all].tolist(), strict=True)
        )

    def __repr__(self) -> str:
        table = self._table
        n_categorical = int(table.encoder.is_categorical[self._all].sum())
        kinds = f"{len(self._all) - n_categorical} numeric, {n_categorical} categorical"
        if table.encoder.is_ignored.any():
            kinds += f", {table.encoder.is_ignored.sum()} ignored as identifiers"
        n_gaps = sum(
            self.n_rows - int(table.columns[j].counts.sum()) for j in self._all
        )
        columns = f"{len(table.columns):,} columns ({kinds})"
        text = f"{self.n_rows:,} rows, {columns}, {n_gaps:,} gaps"
        if table.labels is not None:
            n_conflicting = self.n_rows - len(self.positive_region())
            text += f", {len(table.labels.classes)} classes"
            text += f", {n_conflicting:,} conflicting rows"
        return f"<DecisionTable: {text}>"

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
        outside = self._in_conflict(self._all)  # of the positive region

        def is_counted(row: int) -> Array:
            both_outside = outside[:row] & outside[row]
            if kind == "ms2":
                return both_outside
            differ = labels[:row] != labels[row]
            return differ if kind == "hu" else differ & ~both_outside

        names = list(self._table.names)
        return pairs.discernibility_matrix(self._relation, names, is_counted)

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
            name = "conditional_entropy" if kind == "shannon" else "metric"
            return self._value(name, given)
        both = sorted({*given, *self._positions(of)})
        joint = self.entropy(self._names(both), kind=kind)
        return joint - self.entropy(self._names(given), kind=kind)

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
        return objectives.metric_between(*self._sizes_of_two(P, Q))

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
        return objectives.distance_between(*self._sizes_of_two(P, Q))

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
        check_option(kind, "kind", tuple(_DISTANCES))
        between = _DISTANCES[kind]
        columns = self._positions(B)
        alone = [self._sizes([j]) for j in columns]
        distances = np.zeros((len(columns), len(columns)))
        for a, b in combinations(range(len(columns)), 2):
            together = self._sizes([columns[a], columns[b]])
            distances[a, b] = distances[b, a] = between(alone[a], alone[b], together)
        return distances

    def dependency(self, B: Any = None, *, beta: float = 0.0) -> float:
        """Return the share of the rows that are in the positive region.

        Parameters
        ----------
        B : set of columns, default=None
            The columns.
        beta : float, default=0.0
            Ziarko's variable precision: the share of other classes, below 0.5, that a
            granule may hold.

        Returns
        -------
        dependency : float
            From 0 to 1.
        """
        return len(self.positive_region(B, beta=beta)) / self.n_rows

    def positive_region(self, B: Any = None, *, beta: float = 0.0) -> Array:
        """Return the rows whose granule holds one class only.

        Parameters
        ----------
        B : set of columns, default=None
            The columns.
        beta : float, default=0.0
            Ziarko's variable precision: the share of other classes, below 0.5, that a
            granule may hold.

        Returns
        -------
        rows : ndarray of int
            Their positions.
        """
        check_beta(beta)
        if beta:
            lowers = [x.lower for x in self.approximations(B, beta=beta).values()]
            return np.sort(np.concatenate(lowers))
        return np.flatnonzero(~self._in_conflict(self._positions(B)))

    def approximations(
        self, B: Any = None, *, beta: float = 0.0
    ) -> dict[Any, Approximation]:
        """Return the lower and upper approximations of each class.

        Parameters
        ----------
        B : set of columns, default=None
            The columns.
        beta : float, default=0.0
            Ziarko's variable precision: the share of other classes, below 0.5, that a
            granule may hold.

        Returns
        -------
        approximations : dict of Approximation
            The lower, upper and boundary rows, by class.
        """
        columns = self._positions(B)
        labels = self._labels()
        check_beta(beta)
        part = Granulation(self._relation.select(columns), None, self._threads)
        result = {}
        for code, label in enumerate(labels.classes):
            empty = objectives.against_the_rest(part, labels.codes == code)
            lower, upper = objectives.approximate(empty.add(range(len(columns))), beta)
            result[as_label(label)] = Approximation(
                lower=np.flatnonzero(lower),
                upper=np.flatnonzero(upper),
                boundary=np.flatnonzero(upper & ~lower),
            )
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
        objective = self._measure(measure)
        columns = self._positions(B)
        granules = objective.empty.add(columns)

        def gain(coarse: Granules, fine: Granules) -> float:
            if isinstance(objective, objectives.DistanceToTable):
                sizes = fine.sizes()
                return objectives.distance_between(coarse.sizes(), sizes, sizes)
            fall = objective.loss(coarse) - objective.loss(fine)
            if abs(fall) <= objective.slack:
                return 0.0
            # The value is linear in the loss, but may rise as the loss falls.
            change = abs(objective.value(fall) - objective.value(0))
            return change if fall > 0 else -change

        gains = dict.fromkeys(self._all, 0.0)
        for j, rest in without_each(objective.empty, columns):
            gains[j] = gain(rest, granules)
        for j in set(self._all) - set(columns):
            gains[j] = gain(granules, granules.add([j]))
        return self._by_name(gains)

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
        sizes = self._sizes(columns)
        empty = Granulation(self._relation, None, self._threads).granules([])
        distances = {
            j: objectives.distance_between(sizes, self._sizes([j]), sizes)
            for j, rest in without_each(empty, columns)
            if np.array_equal(rest.sizes(), sizes)
        }
        return self._by_name(distances)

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
        objective = self._monotone(measure)
        return self._by_name(pairs.core_witnesses(objective, self._usable))

    def split_core(self) -> SplitCore:
        """Return the cores of the consistent and the inconsistent part of the table.

        Returns
        -------
        cores : SplitCore
            Both cores, and a pair of rows for each of their columns.
        """
        consistent = self.core_witnesses("dependency")
        inconsistent = {}
        rows = np.flatnonzero(self._in_conflict(self._all))
        if len(rows):
            part = self._relation.select(range(self._relation.n_columns), rows)
            entropy = objectives.LiangEntropy(Granulation(part, None, self._threads))
            found = pairs.core_witnesses(entropy, self._usable)
            inconsistent = self._by_name(
                {j: (int(rows[u]), int(rows[v])) for j, (u, v) in found.items()}
            )
        return SplitCore(list(consistent), list(inconsistent), consistent, inconsistent)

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
        objective = self._monotone(measure)
        columns = self._positions(B)
        limit = objective.loss(objective.empty.add(self._usable)) + objective.slack
        enough = objective.loss(objective.empty.add(columns)) <= limit
        return enough and prune(objective, columns, limit) == columns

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
        objective = self._monotone(measure)
        return map(self._names, all_reducts(objective, self._usable))

    def shortest_reduct(
        self, measure: str | None = None, *, time_limit: float | None = 60
    ) -> ShortestReduct:
        """Find a reduct with the fewest columns, by integer programming.

        Parameters
        ----------
        measure : str, default=None
            A measure that is monotone on this table.
        time_limit : float or None, default=60
            Seconds after which to return the best reduct so far. Compiling is not
            counted.

        Returns
        -------
        shortest : ShortestReduct
            The reduct, and whether it was proved to be the shortest.

        Raises
        ------
        TimeoutError
            If not even a first reduct was found, two seconds past the limit.
        RuntimeError
            If the solver failed.
        """
        time_limit = np.inf if time_limit is None else time_limit
        check_number(time_limit, "time_limit", 0, np.inf)
        deadline = Deadline(time_limit)
        grace = FIRST_REDUCT_GRACE
        threads = Threads(self._n_threads, heartbeat=lambda: deadline.check(grace))
        try:
            objective = self._monotone(measure, threads)
            order = Order((objective,))
            if isinstance(objective, objectives.DistanceToTable):  # it cannot rank
                order = Order((objectives.StepDistance(objective.granulation),))
            first = Search(order, objective).run(self._usable).columns
        except TimeoutError:
            raise TimeoutError(
                f"No reduct was found within time_limit={time_limit} seconds. Raise "
                "it, or pass None."
            ) from None
        grace = 0  # the heartbeat reads this
        best, bound = shortest_reduct(objective, self._usable, first, deadline)
        return ShortestReduct(
            columns=self._names(best),
            proved=bound >= len(best),
            lower_bound=min(bound, len(best)),
        )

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
        found = reducts_of_row(self._relation, labels, row, self._usable)
        return (LocalReduct(self, row, columns) for columns in found)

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
            raise ValueError(f"bireduct takes at most {MAX_ROWS:,} rows. Sample them.")
        if order is None:
            times = check_random_state(random_state).exponential(size=size)
            times[self.n_rows :] /= column_weight
            order = np.argsort(times)
        order = np.asarray(order)
        are_integers = order.shape == (size,) and order.dtype.kind in "iu"
        if not (are_integers and np.array_equal(np.sort(order), np.arange(size))):
            raise ValueError(
                f"order must be a permutation of 0 to {size - 1}: the {self.n_rows} "
                f"rows, and then the {len(self._all)} columns."
            )
        relation = self._relation.select(self._all)
        order = order.astype(np.int64)
        columns, rows = find_bireduct(relation, labels, order, self._threads)
        return Bireduct([self.columns[j] for j in columns], rows)

    def _by_name(self, by_position: dict[int, Any]) -> dict[Hashable, Any]:
        return {self._table.names[j]: value for j, value in by_position.items()}

    def _labels(self) -> Labels:
        if self._table.labels is None:
            raise ValueError("This needs the class. Pass y: DecisionTable(X, y).")
        return self._table.labels

    def _measure(
        self,
        name: str | None,
        columns: list[int] | None = None,
        threads: Threads | None = None,
    ) -> Measure:
        """Return a measure. Given `columns`, it sees only those, numbered from 0."""
        if name is None:
            name = "knowledge_distance" if self._table.labels is None else "metric"
        check_option(name, "measure", (*_WITH_CLASS, *_WITHOUT_CLASS))
        labels = self._labels().codes if name in _WITH_CLASS else None
        relation = self._relation if columns is None else self._relation.select(columns)
        granulation = Granulation(relation, labels, threads or self._threads)
        return (_WITH_CLASS | _WITHOUT_CLASS)[name](granulation)

    def _monotone(self, name: str | None, threads: Threads | None = None) -> Measure:
        """Return a measure, or raise if it is not monotone on this table."""
        measure = self._measure(name, threads=threads)
        if not measure.monotone:
            positions = np.flatnonzero(~self._relation.is_equivalence)
            blurred = self._names(positions.tolist())
            raise ValueError(
                f"{name!r} is not monotone on this table, so it has no core or exact "
                f"reducts: gaps or a radius in {blurred[:5]} keep the relation from "
                "being an equivalence. Use 'metric' or 'dependency', or read the table "
                "with epsilon=0 and missing='value'."
            )
        return measure

    def _value(self, name: str, columns: list[int]) -> float:
        measure = self._measure(name, columns)
        return measure.value(measure.loss(measure.empty.add(range(len(columns)))))

    def _sizes_of_two(self, P: Any, Q: Any) -> list[Array]:
        """Return the granule sizes under P, under Q, and under their union."""
        p, q = self._positions(P), self._positions(Q)
        return [self._sizes(columns) for columns in (p, q, sorted({*p, *q}))]

    def _sizes(self, columns: list[int]) -> Array:
        """Return the size of each row's granule under some columns."""
        granulation = Granulation(self._relation.select(columns), None, self._threads)
        return granulation.granules(range(len(columns))).sizes()

    def _in_conflict(self, columns: list[int]) -> Array:
        labels = self._labels().codes
        granulation = Granulation(self._relation.select(columns), labels, self._threads)
        return granulation.in_conflict(range(len(columns)))
