"""Read a table for fitting: its typed columns, its target and its weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import csc_array
from sklearn.utils.validation import check_array

from .._params import warn
from .._threads import SERIAL, Threads
from .._typing import Array
from ._categories import case_variants
from ._cells import Cells
from ._columns import Column, infer_column
from ._encoder import ColumnType, TableEncoder
from ._identifiers import find_identifiers, hash_of_each_row
from ._labels import Labels, read_labels
from ._names import ColumnNames
from ._source import Source
from ._target import read_groups, read_numbers_if_meant
from ._values import DEFAULT_MARKERS, Markers

# Reading shorter columns is mostly Python, which threads do not speed up.
MIN_THREADED_ROWS = 4000


@dataclass(frozen=True)
class Table:
    """The encoded rows of a fit, with all that travels with them."""

    encoder: TableEncoder
    columns: list[Column]
    labels: Labels | None
    weights: Array | None = None  # all positive; None is 1 for every row
    groups: Array | None = None  # a code for each row
    numbers: Array | None = None  # a numeric target, in place of `labels`
    matrix: csc_array | None = None  # a sparse table, in place of `columns`

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return (
            len(self.columns[0].codes) if self.matrix is None else self.matrix.shape[0]
        )

    @property
    def names(self) -> ColumnNames:
        """The names of the columns."""
        return self.encoder.names

    def warn_of_doubts(self) -> None:
        """Name the identifiers, and the categories that may be misspelled."""
        pairs = list(zip(self.columns, self.encoder.is_ignored, strict=False))
        if names := [column.name for column, ignored in pairs if ignored]:
            warn(
                f"Left out as identifiers, since nearly all their values occur once: "
                f"{names}. To keep one, name it in categorical_features or in "
                "numeric_features."
            )
        variants = {
            column.name: found[:5]
            for column, ignored in pairs
            if column.texts and not ignored and (found := case_variants(column.levels))
        }
        if variants:
            warn(
                f"Values that differ only in case are separate categories: {variants}. "
                "If they mean the same, give them one spelling."
            )

    def spread_rows(self, count: float, *, spare_rare: bool = True) -> Array:
        """Return about so many rows, whatever their order and the columns' units.

        They are evenly spaced among each class's rows, once sorted by a hash of their
        codes. With `spare_rare`, a rare class gets more than its share.
        """
        labels = (
            np.zeros(self.n_rows, np.uint32)
            if self.labels is None
            else self.labels.codes
        )
        used = compress(self.columns, ~self.encoder.is_ignored)
        hashes = hash_of_each_row(
            [labels, *(x.codes for x in used if len(x.levels) > 1)]
        )
        order, sizes = np.argsort(hashes), np.bincount(labels)
        quota = np.maximum(
            sizes * count / self.n_rows, spare_rare * count / (4 * len(sizes))
        )
        narrow = labels.astype(np.min_scalar_type(len(sizes)))[order]
        by_class = np.split(
            order[np.argsort(narrow, kind="stable")], sizes.cumsum()[:-1]
        )
        pairs = zip(
            by_class, np.minimum(np.ceil(quota), sizes).astype(int), strict=True
        )
        return np.concatenate([x[np.arange(k) * len(x) // max(k, 1)] for x, k in pairs])

    def take(self, rows: Array) -> "Table":
        """Return the table of some rows."""
        by_row = self.weights, self.groups, self.numbers, self.matrix
        return Table(
            self.encoder,
            [column.take(rows) for column in self.columns],
            self.labels and self.labels.take(rows),
            *(None if values is None else values[rows] for values in by_row),
        )


@dataclass(frozen=True)
class Reading:
    """The user's say in how columns are typed."""

    categorical_features: Any = "auto"
    numeric_features: Any = None
    missing_values: Any = DEFAULT_MARKERS

    def read(
        self,
        source: Source,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        target_type: str = "classes",
        summarise: Callable[[Array], Cells | None] | None = None,
        threads: Threads = SERIAL,
    ) -> Table:
        """Fit an encoder on `source`, and return the table that it encodes.

        A row of weight 0 is left out, and has no say in a column's type. `summarise`
        may stand in for factorizing a column of floats, where all rows count alike.
        """
        markers, declared = Markers(self.missing_values), self.declared(source.names)
        n_rows, labels, numbers = source.n_rows, None, None
        if y is not None:
            numbers = read_numbers_if_meant(y, n_rows, target_type)
            labels = read_labels(y, n_rows, markers) if numbers is None else None
        weights, rows = check_weights(sample_weight, n_rows), None
        groups = None if groups is None else read_groups(groups, n_rows)
        matrix = _read_sparse(source, markers, declared) if source.is_sparse else None
        encoder = TableEncoder(
            source.names, (ColumnType("number"),) * len(declared), markers
        )
        table = Table(encoder, [], labels, weights, groups, numbers, matrix)
        if weights is not None and not weights.all():
            rows = np.flatnonzero(weights)
            table = table.take(rows)
        if table.weights is not None and (table.weights == 1).all():
            table = replace(table, weights=None)
        if source.is_sparse:
            return table

        is_plain = weights is None and not markers.has_numbers
        may_summarise = summarise is not None and is_plain

        def read(j: int) -> Column:
            floats = source.floats(j) if may_summarise and not declared[j] else None
            cells = None if floats is None or summarise is None else summarise(floats)
            cells = cells or source.cells(j)
            cells = cells if rows is None else cells.take(rows)
            return infer_column(cells, source.names[j], markers, declared[j])

        work = column_work(source.n_rows, source.n_columns)
        columns = threads.map(read, range(source.n_columns), work=work)
        is_ignored = find_identifiers(columns, [x is None for x in declared])
        types = tuple(
            ColumnType.of(column, ignored)
            for column, ignored in zip(columns, is_ignored, strict=True)
        )
        return replace(table, encoder=replace(encoder, types=types), columns=columns)

    def declared(self, names: ColumnNames) -> list[bool | None]:
        """Return whether each column is to be categorical; None leaves it open."""
        categorical = self.categorical_features
        numeric = [] if self.numeric_features is None else self.numeric_features
        is_numeric = names.mask(numeric, "numeric_features", "None or ")
        if isinstance(categorical, str) and categorical in ("auto", "all"):
            rest = True if categorical == "all" else None
            return [False if declared else rest for declared in is_numeric]
        mask = names.mask(categorical, "categorical_features", "'auto', 'all', or ")
        pairs = list(zip(mask, is_numeric, strict=True))
        if both := [names[j] for j, pair in enumerate(pairs) if all(pair)]:
            raise ValueError(
                f"{both} are in categorical_features and numeric_features."
            )
        return [pair[0] if any(pair) else None for pair in pairs]


def column_work(n_rows: int, n_columns: int) -> int:
    """Estimate the part of a pass over the columns that threads can share."""
    return 10 * n_rows * n_columns if n_rows >= MIN_THREADED_ROWS else 0


def _read_sparse(source: Source, markers: Markers, declared: list[Any]) -> csc_array:
    """Return a copy of the matrix in floats, with no stored zeros, and NaN for gaps."""
    if any(declared) or markers.is_gap(0):
        raise ValueError(
            "The columns of a sparse matrix are numbers, and its zeros are values. "
            "Leave categorical_features at 'auto', and 0 out of missing_values."
        )
    checked = check_array(source.data, accept_sparse="csc", ensure_all_finite=False)
    matrix = csc_array(checked, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    matrix.data[markers.among(matrix.data)] = np.nan
    if len(cells := np.flatnonzero(np.isinf(matrix.data))):
        column = matrix.indptr.searchsorted(cells[0], side="right") - 1
        raise ValueError(
            f"Column {column} contains infinity. Replace it with a number."
        )
    return matrix


def check_weights(sample_weight: Any, n_rows: int) -> Array | None:
    """Return the weights, scaled up if those that are not 0 average less than 1."""
    if sample_weight is None:
        return None
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; expected ({n_rows},)."
        )
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and not all be zero.")
    return weights / min(weights[weights > 0].mean(), 1)
