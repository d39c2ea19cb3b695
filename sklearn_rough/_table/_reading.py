"""Read what a user passes to `fit` into a `Table`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils.validation import check_array

from .._threads import SERIAL, Threads
from .._typing import Array
from ._cells import Cells
from ._columns import Column
from ._encoder import ColumnType, TableEncoder
from ._identifiers import find_identifiers
from ._inference import infer_column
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
MAX_ERRORS = 50  # nobody would read about more columns than this


@dataclass(frozen=True)
class Reading:
    """The user's say in how columns are typed."""

    categorical_features: Any = "auto"
    numeric_features: Any = None
    missing_values: Any = DEFAULT_MARKERS

    def overrides(self) -> dict[str, Any]:
        """Return the settings that are not at their defaults, by name."""
        categorical = self.categorical_features
        markers = self.missing_values
        by_column = isinstance(markers, Mapping)
        usual = list(DEFAULT_MARKERS)
        is_auto = isinstance(categorical, str) and categorical == "auto"
        is_default = {
            "categorical_features": is_auto,
            "numeric_features": self.numeric_features is None,
            "missing_values": not by_column and Markers(markers).values == usual,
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
        is used only if there are no weights, and where no number marks a gap.
        """
        encoder = self.blank_encoder(source.names)
        declared = self.declared(source.names)
        source.check_order(y=y, sample_weight=sample_weight, groups=groups)
        table, rows = _read_rows(
            encoder,
            source.n_rows,
            y=y,
            sample_weight=sample_weight,
            groups=groups,
            target_type=target_type,
        )
        if source.is_sparse:
            if any(declared):
                raise ValueError(
                    "The columns of a sparse matrix are numbers. Leave "
                    "categorical_features at 'auto'."
                )
            return replace(table, sparse=read_sparse(source.data, encoder, rows))

        summarised = []
        if sample_weight is not None:
            summarise = None

        def read_column(j: int, summarise: Summarise | None = summarise) -> Column:
            cells = None
            markers = encoder.markers_of(j)
            if summarise is not None and not declared[j] and not markers.has_numbers:
                floats = source.floats(j)
                cells = None if floats is None else summarise(floats)
            if cells is None:
                cells = source.cells(j)
            else:
                summarised.append(j)
            if rows is not None:
                cells = cells.take(rows)
            return infer_column(
                cells, source.names[j], markers, declared[j], table.weights
            )

        work = column_work(source.n_rows, source.n_columns)
        columns = read_every_column(read_column, source.n_columns, threads, work)
        if 0 < len(summarised) < MIN_SUMMARIES:
            columns[min(summarised)] = read_column(min(summarised), None)
        is_identifier = find_identifiers(columns, [x is None for x in declared])
        encoder = encoder.with_columns(columns, is_identifier)
        return replace(table, encoder=encoder, columns=columns)

    def blank_encoder(self, names: ColumnNames) -> TableEncoder:
        """Return an encoder that knows only the markers, and takes all for numbers."""
        types = [ColumnType("number")] * len(names)
        if not isinstance(self.missing_values, Mapping):
            return TableEncoder(names, tuple(types), Markers(self.missing_values))
        for name, markers in self.missing_values.items():
            own = ColumnType("number", own_markers=tuple(Markers(markers).values))
            types[names.by_name(name, "missing_values")] = own
        return TableEncoder(names, tuple(types), Markers(DEFAULT_MARKERS))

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
        is_both = np.logical_and(is_categorical, is_numeric)
        both = [names[j] for j in np.flatnonzero(is_both).tolist()]
        if both:
            raise ValueError(
                f"{both} are in categorical_features and numeric_features."
            )
        return [
            True if categorical else False if numeric else None
            for categorical, numeric in zip(is_categorical, is_numeric, strict=True)
        ]


def read_every_column(
    read: Callable[[int], Column],
    n_columns: int,
    threads: Threads = SERIAL,
    work: int = 0,
) -> list[Column]:
    """Return the columns, or raise one error about all those that cannot be read."""

    def attempt(position: int) -> Column | Exception:
        try:
            return read(position)
        except (TypeError, ValueError) as error:
            return error

    outcomes = threads.map(attempt, range(n_columns), work=work)
    errors = [x for x in outcomes if isinstance(x, Exception)]
    if errors:
        lines = list(map(str, errors[:MAX_ERRORS]))
        if len(errors) > MAX_ERRORS:
            lines.append(f"{len(errors) - MAX_ERRORS:,} more columns fail too.")
        kind = TypeError if isinstance(errors[0], TypeError) else ValueError
        raise kind("\n".join(lines))
    return [x for x in outcomes if isinstance(x, Column)]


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
