"""A Dask DataFrame and its target, as lazy partitions of integer codes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, compress
from operator import add
from typing import Any, NamedTuple

import numpy as np
from dask.dataframe import Series
from dask.delayed import delayed

from .._objectives.evidence import likeliest_ids, standardised
from .._observations import Observations, class_quotas, hash_rows
from .._table import (
    MIN_SUMMARIES,
    Column,
    ColumnNames,
    Labels,
    Reading,
    Source,
    Table,
    TableEncoder,
    as_quantities,
)
from .._typing import Array
from ._columns import Catalogue, catalogue_columns, room_for
from ._quantiles import quantities
from ._sketch import survey
from ._target import ClusterTarget, read_cluster_target
from ._tasks import Parts, each, join, persist, total

_ALIGN = (
    "Take both from one frame, as in X, y = df.drop(columns=name), df[name]. Do that "
    "last: a shuffle that runs once for each of them gives each another order."
)


class Part(NamedTuple):
    """The coded rows of one partition."""

    codes: Array  # (n_columns, n_rows)
    y: Array  # (n_rows,)
    fingerprints: Array  # (1, n_rows) uint64, or (0, n_rows): see `_fingerprinted`

    def take(self, rows: Array) -> "Part":
        """Return some of the rows."""
        return Part(*(x.take(rows, axis=-1) for x in self))

    def bins(self, bin_of: list[Array]) -> Array:
        """Return the bin of each cell, given that of each column's codes."""
        pairs = zip(bin_of, self.codes, strict=True)
        return np.array([x.take(column) for x, column in pairs])


@dataclass(frozen=True)
class ClusterTable:
    """A coded table. Each of its `parts` gives a `Part`."""

    encoder: TableEncoder
    catalogues: list[Catalogue]
    target: ClusterTarget
    sizes: Array  # the number of rows in each part
    parts: Parts
    # The exact values in each part of a few columns whose intervals may hide ids.
    ids: Mapping[int, Parts]

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return int(self.sizes.sum())

    @property
    def starts(self) -> Array:
        """The place in the table of each part's first row."""
        return self.sizes.cumsum() - self.sizes

    def persisted(self) -> "ClusterTable":
        """Return the table with its codes and ids held by the workers.

        They are read in one pass, since a shuffle may order the rows anew each time.
        """
        held = iter(persist([*self.parts, *chain(*self.ids.values())]))
        parts = [next(held) for _ in self.parts]
        ids = {j: [next(held) for _ in x] for j, x in self.ids.items()}
        return replace(self, parts=parts, ids=ids)

    def without_parts(self) -> "ClusterTable":
        """Return what a task may need to know of the whole table."""
        return replace(self, parts=(), ids={})

    def without_rows(self) -> Table:
        """Return a table with these types, levels and classes, but no rows."""
        return self.in_memory(np.empty((len(self.catalogues), 0)), np.empty(0))

    def observations_of(self, part: Part, share: float = 1) -> Observations:
        """Return the observations in a part that has a share of the distinct rows."""
        is_used = ~self.encoder.is_ignored
        is_used[_fingerprinted(self.catalogues)] = False
        codes = list(compress(part.codes, is_used))
        codes += [np.unique_inverse(x)[1] for x in part.fingerprints]
        n_numbers = [x.column.n_numbers for x in compress(self.catalogues, is_used)]
        n_numbers += [self.n_rows] * len(part.fingerprints)  # those hardly ever recur
        has_classes = self.target.classes is not None
        return Observations.of(
            codes,
            len(part.y),
            n_numbers,
            labels=part.y.astype(np.uint32) if has_classes else None,
            numbers=part.y,
            sampled_share=share,
        )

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

    def first_rows(self, count: int, of_each_part: int = 0) -> "ClusterTable":
        """Return the table's first `count` rows, and the first few of each part."""
        sizes = np.minimum(np.maximum(count - self.starts, of_each_part), self.sizes)
        taken = np.flatnonzero(sizes).tolist()
        parts = [delayed(_first_rows)(self.parts[k], int(sizes[k])) for k in taken]
        return replace(self, sizes=sizes[taken], parts=parts, ids={})

    def take(self, rows: Parts) -> "ClusterTable":
        """Return the table of some rows of each part."""
        sizes = total(add, each(_size_as_list, rows))
        parts = list(map(delayed(Part.take), self.parts, rows))
        ids = {j: list(map(delayed(np.take), x, rows)) for j, x in self.ids.items()}
        return replace(self, sizes=np.array(sizes), parts=parts, ids=ids)

    def fetch(self, count: float | None = None) -> Table:
        """Fetch all rows, or about `count`, of which a rare class gets more."""
        parts = self.parts
        if count is not None:
            sizes = self.target.counts
            parts = each(_thinned, parts, class_quotas(sizes, count) / sizes)
        part = Part(*total(join, parts))
        # Taking all its rows leaves the table without the levels that it lacks.
        table = self.in_memory(part.codes, part.y).take(np.arange(len(part.y)))
        if len(part.fingerprints):
            return replace(table, inherited=self.observations_of(part))
        return table

    def in_memory(self, codes: Iterable[Array], y: Array) -> Table:
        """Return a table of these types and levels, given the codes of each column."""
        columns: list[Column] = [
            replace(x.column, codes=some.astype(np.uint32, copy=False))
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
    """Type the columns and the target, in a few passes. The rows are coded lazily."""
    if not isinstance(y, Series):
        raise TypeError(f"With a Dask DataFrame, y must be a Dask Series. {_ALIGN}")
    if X.npartitions != y.npartitions:
        raise ValueError(
            f"X has {X.npartitions} partitions, and y has {y.npartitions}. {_ALIGN}"
        )
    blank = reading.blank_encoder(names)
    declared = reading.declared(names)
    target = read_cluster_target(y, blank.markers, target_type)
    # Dask's optimiser would join the partitions of narrow y, but not those of X.
    frames = X.to_delayed(optimize_graph=False)
    series = y.to_delayed(optimize_graph=False)
    sizes, sketches = survey(frames, list(map(room_for, X.dtypes, declared)))
    encoder, catalogues = catalogue_columns(frames, sketches, blank, declared)
    pairs = [delayed(pair) for pair in zip(frames, series, strict=True)]
    parts = each(_coded, pairs, encoder, catalogues, target)
    ids = _hidden_ids(frames, encoder, catalogues)
    return ClusterTable(encoder, catalogues, target, np.array(sizes), parts, ids)


def _hidden_ids(
    frames: Parts, encoder: TableEncoder, catalogues: list[Catalogue]
) -> dict[int, Parts]:
    """Read lazily the exact values of a few columns whose intervals may hide ids."""
    recurrences = {j: x.recurrence for j, x in enumerate(catalogues) if x.may_hide_ids}
    ids: dict[int, Parts] = {}
    for j in likeliest_ids(recurrences):
        origin = int(np.median(catalogues[j].column.levels))
        ids[j] = each(_exact, frames, encoder, j, origin)
    return ids


def _exact(frame: Any, encoder: TableEncoder, position: int, origin: int) -> Array:
    """Return a column's values in a partition, with gaps as the lowest of all.

    They count from an `origin` among them, since floats would merge long serial ids.
    """
    if not len(frame):
        return np.empty(0)
    column = encoder.read(Source(frame), position)
    values = (column.levels.astype(object) - origin).astype(np.float64)
    return np.append(-np.inf, values)[column.codes]


def _fingerprinted(catalogues: list[Catalogue]) -> list[int]:
    """Return the columns whose exact values are hashed into each row's fingerprint.

    Where only a few full columns are coded by intervals, different rows often have the
    same codes. The fingerprint tells them from copies.
    """
    coarse = [j for j, x in enumerate(catalogues) if x.has_intervals]
    n_without_gaps = sum(not catalogues[j].counts[0] for j in coarse)
    return coarse if n_without_gaps < MIN_SUMMARIES else []


def _coded(
    pair: Any, encoder: TableEncoder, catalogues: list[Catalogue], target: ClusterTarget
) -> Part:
    X, y = pair
    if len(X) != len(y):
        raise ValueError(
            f"A partition of X has {len(X)} rows, and that of y has {len(y)}. {_ALIGN}"
        )
    if len(X) and not X.index.equals(y.index):
        raise ValueError(
            f"A partition of X has another index than that of y, so their rows are out "
            f"of step. {_ALIGN} If the positions are right, drop both indexes with "
            "reset_index(drop=True)."
        )
    dtype = np.min_scalar_type(max(len(x.counts) for x in catalogues))
    codes = np.empty((len(catalogues), len(X)), dtype)
    coarse = _fingerprinted(catalogues)
    fingerprints = np.empty((1 if coarse else 0, len(X)), np.uint64)
    if not len(X):
        return Part(codes, np.empty(0, np.int32), fingerprints)
    source = Source(X)
    for j, catalogue in enumerate(catalogues):
        codes[j] = catalogue.code(encoder, source, j)
    if coarse:
        exact = [quantities(encoder, source, j) for j in coarse]
        fingerprints[0] = hash_rows(in_halves(exact), len(X))
    values = target.read(Source(y.to_frame("y")))
    if target.classes is not None:
        values = values.astype(np.int32)
    return Part(codes, values, fingerprints)


def _with_values(part: Part, values: Array) -> Part:
    return part._replace(y=values[part.y])


def _size_as_list(rows: Array) -> list[int]:
    return [len(rows)]


def _first_rows(part: Part, count: int) -> Part:
    return part.take(np.arange(count))


def _thinned(part: Part, shares: Array) -> Part:
    n_rows = len(part.y)
    is_taken = np.random.default_rng(n_rows).random(n_rows) < shares[part.y]
    return part.take(np.flatnonzero(is_taken))


def in_halves(columns: Iterable[Array]) -> list[Array]:
    """Cut columns of 64-bit numbers into twice as many of 32 bits, to hash them."""
    halves: list[Array] = []
    for column in columns:
        if column.dtype.kind == "f":  # all zeros and all NaNs get the same bits
            column = np.where(np.isnan(column), np.nan, column + 0.0)
        halves += list(np.ascontiguousarray(column).view(np.uint32).reshape(-1, 2).T)
    return halves
