"""What the parts of DecisionTable share: the encoded table, and its measures."""

from collections.abc import Hashable, Iterable
from typing import Any

from .. import _objectives as objectives
from .._granules import Granulation
from .._objectives import Measure
from .._params import check_option
from .._relations import Relation
from .._table import Labels, Table
from .._threads import Threads
from .._typing import Array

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


class EncodedTable:
    """The base of DecisionTable's parts. It translates column names to positions."""

    columns: list[Hashable]
    n_rows: int
    _table: Table
    _relation: Relation
    _n_threads: int
    _all: list[int]  # the positions of `columns`
    _usable: list[int]  # the positions of the columns that tell some rows apart

    @property
    def _threads(self) -> Threads:
        return Threads(self._n_threads)  # not kept, so that a table can be pickled

    def _positions(self, B: Any) -> list[int]:
        """Return the positions of a user's set of columns, each once."""
        if B is None:
            return list(self._all)
        names = self._table.names
        if B in names or isinstance(B, str) or not isinstance(B, Iterable):
            B = [B]
        positions = [names.by_name(key, "The set of columns") for key in B]
        ignored = [names[j] for j in positions if self._table.encoder.is_ignored[j]]
        if ignored:
            raise ValueError(
                f"{ignored} were left out as identifiers. Name them in "
                "categorical_features or numeric_features to keep them."
            )
        return list(dict.fromkeys(positions))

    def _names(self, positions: list[int]) -> list[Hashable]:
        return [self._table.names[j] for j in positions]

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

    def _sizes(self, columns: list[int]) -> Array:
        """Return the size of each row's granule under some columns."""
        granulation = Granulation(self._relation.select(columns), None, self._threads)
        return granulation.granules(range(len(columns))).sizes()

    def _in_conflict(self, columns: list[int], labels: Array) -> Array:
        granulation = Granulation(self._relation.select(columns), labels, self._threads)
        return granulation.in_conflict(range(len(columns)))
