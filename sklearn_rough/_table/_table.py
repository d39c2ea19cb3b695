"""Read a table for fitting: its typed columns, its target and its weights."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from .._threads import SERIAL, Threads
from .._typing import Array
from ._columns import Column, read_column
from ._encoder import ColumnType, TableEncoder
from ._labels import Labels, read_labels
from ._names import ColumnNames
from ._source import Source
from ._values import DEFAULT_MARKERS, Markers

# With fewer rows than this, values that all differ could be a coincidence.
MIN_IDENTIFIER_ROWS = 20
UNIQUE_SHARE = 0.9  # names repeat now and then, and still identify rows
# Reading shorter columns is mostly Python, which threads do not speed up.
MIN_THREADED_ROWS = 4000


@dataclass(frozen=True)
class Table:
    """The encoded rows of a fit, with all that travels with them."""

    encoder: TableEncoder
    columns: list[Column]
    labels: Labels | None
    weights: Array | None = None  # all positive; None is 1 for every row

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.columns[0].codes)

    @property
    def names(self) -> ColumnNames:
        """The names of the columns."""
        return self.encoder.names

    def take(self, rows: Array) -> "Table":
        """Return the table of some rows."""
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            labels=self.labels and Labels(self.labels.classes, self.labels.codes[rows]),
            weights=None if self.weights is None else self.weights[rows],
        )


@dataclass(frozen=True)
class Reading:
    """The user's say in how columns are typed."""

    categorical_features: Any = "auto"
    missing_values: Any = DEFAULT_MARKERS

    def read(
        self,
        source: Source,
        y: Any = None,
        sample_weight: Any = None,
        *,
        threads: Threads = SERIAL,
    ) -> Table:
        """Fit an encoder on `source`, and return the table that it encodes."""
        markers, declared = Markers(self.missing_values), self.declared(source.names)
        labels = None if y is None else read_labels(y, source.n_rows, markers)
        weights = _check_weights(sample_weight, source.n_rows)

        def read(j: int) -> Column:
            cells = source.cells(j)
            return read_column(cells, source.names[j], markers, declared[j] or None)

        work = column_work(source.n_rows, source.n_columns)
        columns = threads.map(read, range(source.n_columns), work=work)
        is_ignored = list(map(_is_identifier, columns))
        if any(is_ignored):
            names = [columns[j].name for j in np.flatnonzero(is_ignored)]
            warnings.warn(
                f"Left out as identifiers, since nearly all their values occur once: "
                f"{names}. Drop them, convert them if they are dates or numbers, or "
                "name them in categorical_features to keep them.",
                UserWarning,
                stacklevel=4,
            )
        types = tuple(map(ColumnType.of, columns, is_ignored))
        table = Table(
            TableEncoder(source.names, types, markers), columns, labels, weights
        )
        if weights is None or weights.all():
            return table
        return table.take(np.flatnonzero(weights))

    def declared(self, names: ColumnNames) -> list[bool]:
        """Mask the columns that were declared categorical."""
        declared = self.categorical_features
        if isinstance(declared, str) and declared in ("auto", "all"):
            return [declared == "all"] * len(names)
        return names.mask(declared, "categorical_features", "'auto', 'all', or ")


def column_work(n_rows: int, n_columns: int) -> int:
    """Estimate the part of a pass over the columns that threads can share."""
    return 10 * n_rows * n_columns if n_rows >= MIN_THREADED_ROWS else 0


def _is_identifier(column: Column) -> bool:
    if not column.inferred:
        return False
    n_known, n_single = column.counts.sum(), (column.counts == 1).sum()
    return bool(n_known >= MIN_IDENTIFIER_ROWS and n_single > UNIQUE_SHARE * n_known)


def _check_weights(sample_weight: Any, n_rows: int) -> Array | None:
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
