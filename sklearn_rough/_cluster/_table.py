"""A Dask DataFrame and its target, as lazy partitions of integer codes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dask.dataframe import Series
from dask.delayed import delayed

from .._objectives.evidence import standardised
from .._observations import class_quotas
from .._table import (
    Column,
    ColumnNames,
    Labels,
    Markers,
    Reading,
    Source,
    Table,
    TableEncoder,
    as_quantities,
)
from .._typing import Array
from ._columns import Catalogue, catalogue_columns, room_for
from ._sketch import survey
from ._target import ClusterTarget, read_cluster_target
from ._tasks import Parts, each, persist, total

_ALIGN = "Take both from one frame, as in X, y = df.drop(columns=name), df[name]."


@dataclass(frozen=True)
class ClusterTable:
    """A coded table. Each of its parts is codes, (n_columns, n_rows), and their y."""

    encoder: TableEncoder
    catalogues: list[Catalogue]
    target: ClusterTarget
    n_rows: int
    parts: Parts

    def persisted(self) -> "ClusterTable":
        """Return the table with its codes held by the workers."""
        return replace(self, parts=persist(self.parts))

    def outline(self) -> Table:
        """Return a table with these types, levels and classes, but no rows."""
        return self._table(np.empty((len(self.catalogues), 0)), np.empty(0))

    def as_numbers(self) -> "ClusterTable":
        """Return the table with its classes, which are whole numbers, as a quantity."""
        assert self.target.classes is not None
        values = standardised(as_quantities(self.target.classes), self.target.counts)
        target = self.target._replace(classes=None, may_be_numbers=False)
        return replace(
            self, target=target, parts=each(_with_values, self.parts, values)
        )

    def as_classes(self) -> "ClusterTable":
        """Return the table with its whole numbers as classes."""
        return replace(self, target=self.target._replace(may_be_numbers=False))

    def fetch(self, count: float | None = None) -> Table:
        """Fetch all rows, or about `count`, of which a rare class gets more."""
        parts = self.parts
        if count is not None:
            sizes = self.target.counts
            parts = each(_thinned, parts, class_quotas(sizes, count) / sizes)
        table = self._table(*total(join, parts))
        return table.take(np.arange(table.n_rows))  # without the levels that it lacks

    def _table(self, codes: Array, y: Array) -> Table:
        columns: list[Column] = [
            replace(x.column, codes=some.astype(np.uint32))
            for x, some in zip(self.catalogues, codes, strict=True)
        ]
        if self.target.classes is None:
            return Table(self.encoder, columns, None, numbers=y)
        labels = Labels(self.target.classes, y.astype(np.uint32))
        numbers = None
        if self.target.may_be_numbers:
            numbers = as_quantities(labels.classes)[labels.codes]
        return Table(self.encoder, columns, labels, numbers=numbers)


def read_cluster_table(
    X: Any, y: Any, names: ColumnNames, reading: Reading, target_type: str
) -> ClusterTable:
    """Type the columns and the target, in up to three passes over the table."""
    if not isinstance(y, Series):
        raise TypeError(f"With a Dask DataFrame, y must be a Dask Series. {_ALIGN}")
    if X.npartitions != y.npartitions:
        raise ValueError(
            f"X has {X.npartitions} partitions, and y has {y.npartitions}. {_ALIGN}"
        )
    markers = Markers(reading.missing_values)
    declared = reading.declared(names)
    target = read_cluster_target(y, markers, target_type)
    # Dask's optimiser would join the partitions of narrow y, but not those of X.
    frames = X.to_delayed(optimize_graph=False)
    series = y.to_delayed(optimize_graph=False)
    n_rows, sketches = survey(frames, list(map(room_for, X.dtypes, declared)))
    encoder, catalogues = catalogue_columns(frames, sketches, names, markers, declared)
    pairs = [delayed(pair) for pair in zip(frames, series, strict=True)]
    parts = each(_coded, pairs, encoder, catalogues, target)
    return ClusterTable(encoder, catalogues, target, n_rows, parts)


def _coded(
    pair: Any, encoder: TableEncoder, catalogues: list[Catalogue], target: ClusterTarget
) -> tuple[Array, Array]:
    X, y = pair
    if len(X) != len(y):
        raise ValueError(
            f"A partition of X has {len(X)} rows, and that of y has {len(y)}. {_ALIGN}"
        )
    dtype = np.min_scalar_type(max(len(x.counts) for x in catalogues))
    codes = np.empty((len(catalogues), len(X)), dtype)
    if not len(X):
        return codes, np.empty(0, np.int32)
    source = Source(X)
    for j, catalogue in enumerate(catalogues):
        codes[j] = catalogue.code(encoder, source, j)
    values = target.read(Source(y.to_frame("y")))
    return codes, values if target.classes is None else values.astype(np.int32)


def _with_values(part: tuple[Array, Array], values: Array) -> tuple[Array, Array]:
    codes, labels = part
    return codes, values[labels]


def _thinned(part: tuple[Array, Array], shares: Array) -> tuple[Array, Array]:
    codes, y = part
    is_taken = np.random.default_rng(len(y)).random(len(y)) < shares[y]
    return codes[:, is_taken], y[is_taken]


def join(*parts: tuple[Array, ...]) -> tuple[Array, ...]:
    """Concatenate some parts, array by array, along the last axis."""
    return tuple(np.concatenate(x, axis=-1) for x in zip(*parts, strict=True))
