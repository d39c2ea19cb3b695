"""Read what a user passes to `fit` into a `Table`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils.validation import check_array

from .._threads import SERIAL, Threads
from .._typing import Array
from ._cells import Cells
from ._columns import Column, infer_column
from ._encoder import ColumnType, TableEncoder
from ._identifiers import find_identifiers
from ._names import ColumnNames
from ._source import Source
from ._sparse import read_sparse
from ._table import Table, column_work
from ._target import read_groups, read_target
from ._values import DEFAULT_MARKERS, Markers

# Factorizes a column of floats more coarsely and quickly, or returns None if it cannot.
Summarise: TypeAlias = Callable[[Array], Cells | None]
# With fewer summaries than this, different rows could well agree in all of them, and
# copies could not be told from coincidences. One column is then read in full.
MIN_SUMMARIES = 6
# A weight under this share of the largest counts as 0. Its square would underflow.
NEGLIGIBLE_WEIGHT = 1e-150


@dataclass(frozen=True)
class Reading:
    """The user's say in how columns are typed."""

    categorical_features: Any = "auto"
    numeric_features: Any = None
    missing_values: Any = DEFAULT_MARKERS

    def overrides(self) -> dict[str, Any]:
        """Return the settings that are not at their defaults, by name."""
        categorical = self.categorical_features
        markers = Markers(self.missing_values).values
        is_auto = isinstance(categorical, str) and categorical == "auto"
        is_default = {
            "categorical_features": is_auto,
            "numeric_features": self.numeric_features is None,
            "missing_values": markers == list(DEFAULT_MARKERS),
        }
        return {name: x for name, x in vars(self).items() if not is_default[name]}

    def read(
        self,
        source: Source,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        target_type: str = "classes",
        summarise: Summarise | None = None,
        threads: Threads = SERIAL,
    ) -> Table:
        """Fit an encoder on `source`, and return the table that it encodes.

        A row of weight 0 is left out, and has no say in a column's type. `summarise`
        is used only if there are no weights, and no number marks a gap.
        """
        markers = Markers(self.missing_values)
        declared = self.declared(source.names)
        all_numbers = (ColumnType("number"),) * source.n_columns
        encoder = TableEncoder(source.names, all_numbers, markers)
        table, rows = _read_rows(
            encoder,
            source.n_rows,
            y=y,
            sample_weight=sample_weight,
            groups=groups,
            target_type=target_type,
        )
        if source.is_sparse:
            if any(declared) or markers.is_gap(0):
                raise ValueError(
                    "The columns of a sparse matrix are numbers, and its zeros are "
                    "values. Leave categorical_features at 'auto', and 0 out of "
                    "missing_values."
                )
            return replace(table, sparse=read_sparse(source.data, markers, rows))

        summarised = []
        if sample_weight is not None or markers.has_numbers:
            summarise = None

        def read_column(j: int, summarise: Summarise | None = summarise) -> Column:
            cells = None
            if summarise is not None and not declared[j]:
                floats = source.floats(j)
                cells = None if floats is None else summarise(floats)
            if cells is None:
                cells = source.cells(j)
            else:
                summarised.append(j)
            if rows is not None:
                cells = cells.take(rows)
            return infer_column(cells, source.names[j], markers, declared[j])

        work = column_work(source.n_rows, source.n_columns)
        columns = threads.map(read_column, range(source.n_columns), work=work)
        if 0 < len(summarised) < MIN_SUMMARIES:
            columns[min(summarised)] = read_column(min(summarised), None)
        is_identifier = find_identifiers(columns, [x is None for x in declared])
        types = tuple(map(ColumnType.of, columns, is_identifier))
        return replace(table, encoder=replace(encoder, types=types), columns=columns)

    def declared(self, names: ColumnNames) -> list[bool | None]:
        """Return whether each column is to be categorical; None leaves it open."""
        numeric = [] if self.numeric_features is None else self.numeric_features
        is_numeric = names.mask(numeric, "numeric_features", "None or ")
        categorical = self.categorical_features
        if isinstance(categorical, str) and categorical in ("auto", "all"):
            rest = True if categorical == "all" else None
            return [False if declared else rest for declared in is_numeric]
        is_categorical = names.mask(
            categorical, "categorical_features", "'auto', 'all', or "
        )
        pairs = list(zip(is_categorical, is_numeric, strict=True))
        both = [names[j] for j, pair in enumerate(pairs) if all(pair)]
        if both:
            raise ValueError(
                f"{both} are in categorical_features and numeric_features."
            )
        return [pair[0] if any(pair) else None for pair in pairs]


def _read_rows(
    encoder: TableEncoder,
    n_rows: int,
    *,
    y: Any,
    sample_weight: Any,
    groups: Any,
    target_type: str,
) -> tuple[Table, Array | None]:
    """Return a table without its columns yet, and its rows if some are left out."""
    labels = numbers = rows = None
    if y is not None:
        labels, numbers = read_target(y, n_rows, target_type, encoder.markers)
    weights = check_weights(sample_weight, n_rows)
    table = Table(
        encoder,
        columns=[],
        labels=labels,
        weights=weights,
        groups=None if groups is None else read_groups(groups, n_rows),
        numbers=numbers,
    )
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        table = table.take(rows)
    if table.weights is not None and (table.weights == 1).all():
        table = replace(table, weights=None)
    return table, rows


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
    weights = np.where(weights / weights.max() < NEGLIGIBLE_WEIGHT, 0, weights)
    return weights / min(weights[weights > 0].mean(), 1)
