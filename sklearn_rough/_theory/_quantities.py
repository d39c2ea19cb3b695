"""The methods of DecisionTable that measure a set of columns."""

from collections.abc import Hashable
from itertools import combinations
from typing import Any

import numpy as np

from .. import _objectives as objectives
from .._granules import Granulation, Granules
from .._params import check_beta, check_option
from .._search import without_each
from .._table import as_label
from .._typing import Array
from ._base import EncodedTable
from ._results import Approximation

_DISTANCES = {
    "knowledge_distance": objectives.distance_between,
    "metric": objectives.metric_between,
}


class Quantities(EncodedTable):
    """Entropies, distances, approximations and significance."""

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
        in_conflict = self._in_conflict(self._positions(B), self._labels().codes)
        return np.flatnonzero(~in_conflict)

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

        inside = without_each(objective.empty, columns)
        gains = {j: gain(rest, granules) for j, rest in inside}
        for j in self._all:
            if j not in gains:
                gains[j] = gain(granules, granules.add([j]))
        return self._by_name({j: gains[j] for j in self._all})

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

    def _value(self, name: str, columns: list[int]) -> float:
        measure = self._measure(name, columns)
        return measure.value(measure.loss(measure.empty.add(range(len(columns)))))

    def _sizes_of_two(self, P: Any, Q: Any) -> list[Array]:
        """Return the granule sizes under P, under Q, and under their union."""
        p, q = self._positions(P), self._positions(Q)
        return [self._sizes(columns) for columns in (p, q, sorted({*p, *q}))]
