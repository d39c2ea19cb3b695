"""Give arrays, lists of rows, sparse matrices and data frames one interface."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_pandas, is_into_dataframe, is_pandas_dataframe
from scipy.sparse import issparse

from .._params import warn
from .._typing import Array
from . import _cells, _output
from ._names import ColumnNames


class Source:
    """A two-dimensional table, as the user passed it. It is never written to."""

    def __init__(self, X: Any, *, accept_sparse: bool = False) -> None:
        self._enums = _enums_of_relation(X)
        X = _as_eager_frame(X)
        self.is_sparse = accept_sparse and issparse(X) and X.ndim == 2
        self.is_pandas = is_pandas_dataframe(X)
        self.is_frame = self.is_pandas or is_into_dataframe(X)
        self._from_rows = isinstance(X, Sequence)
        self.data: Any = X if self.is_frame or self.is_sparse else _as_array(X)
        shape = self.data.shape
        self.n_rows, self.n_columns = shape
        for size, what in zip(shape, ("sample", "feature"), strict=True):
            if size == 0:
                raise ValueError(
                    f"Found array with 0 {what}(s) (shape={shape}) while a minimum of "
                    "1 is required."
                )
        if self.is_frame and not self.is_pandas:
            self._frame = nw.from_native(X, eager_only=True)
            labels = self._frame.columns
        else:
            labels = X.columns.tolist() if self.is_pandas else range(self.n_columns)
        self._labels = labels
        self.names = ColumnNames(labels, from_frame=self.is_frame)

    def check_order(self, **by_row: Any) -> None:
        """Warn if y, or the like, has the labels of these rows in another order."""
        if not self.is_pandas:
            return
        own = self.data.index
        for name, values in by_row.items():
            index: Any = getattr(values, "index", None)
            index = index.compute() if hasattr(index, "compute") else index  # Dask's
            if not isinstance(index, get_pandas().Index) or index.equals(own):
                continue
            if len(index) == len(own) and set(index) == set(own):
                warn(
                    f"X and {name} have the same index in another order, but rows "
                    f"are paired by position. Pass {name}.loc[X.index] to pair them by "
                    f"the index, or {name}.to_numpy() if the positions are right."
                )

    def cells(self, position: int) -> _cells.Cells:
        """Factorize one column."""
        try:
            if self.is_pandas:
                return _cells.from_pandas(self._series(position))
            if self.is_frame:
                cells = _cells.from_narwhals(self._frame[:, position])
                return replace(cells, order=self._enums.get(position, cells.order))
            return _cells.from_array(self.data[:, position])
        except MemoryError:
            raise
        except Exception as error:  # each library has its own
            raise TypeError(
                f"Column {self.names[position]!r} holds values that cannot be "
                f"compared ({error}). Convert them to text or numbers, or drop it."
            ) from error

    def _series(self, position: int) -> Any:
        """Return a pandas column: by its name, which is faster, if that is plain."""
        label = self._labels[position]
        return self.data[label] if type(label) is str else self.data.iloc[:, position]

    def floats(self, position: int) -> Array | None:
        """Return a copy of a column if NumPy stores it as floats, and else None."""
        if self.is_pandas:
            column = self._series(position)
        elif self.is_frame:
            return None
        else:
            column = self.data[:, position]
        is_float = column.dtype in (np.float64, np.float32)
        return np.array(column, np.float64) if is_float else None

    def take(self, positions: Array, container: str = "default") -> Any:
        """Return a copy of some columns, as an array or as a frame of `container`."""
        if self.is_sparse:
            matrix = self.data if self.data.format == "csc" else self.data.tocsr()
            return matrix[:, positions]
        if not len(positions) and not (self.is_pandas and container == "pandas"):
            return np.empty((self.n_rows, 0))  # other frames would lose their rows
        if not self.is_frame:
            taken = self.data[:, positions]
            return _output.numbers_if_possible(taken) if self._from_rows else taken
        if self.is_pandas:
            taken = self.data.take(positions, axis=1)
            if container == "polars":
                return _output.to_polars(nw.from_native(taken.rename(columns=str)))
            return taken if container == "pandas" else _output.pandas_to_array(taken)
        convert = {
            "default": _output.narwhals_to_array,
            "pandas": _output.narwhals_to_pandas,
            "polars": _output.to_polars,
        }
        return convert[container](self._frame[:, positions.tolist()])

    def for_validation(self) -> Any:
        """Return the input for scikit-learn's checks of the width and the names.

        They refuse names of mixed types. So a frame whose names are not all text is
        replaced by an array of its shape, and the encoder checks its names.
        """
        if self.is_frame and not all(isinstance(name, str) for name in self.names):
            return np.broadcast_to(0, (self.n_rows, self.n_columns))
        return self.data


def _as_array(X: Any) -> Array:
    if issparse(X):
        raise TypeError(
            "Sparse input is not supported: rows are compared on every cell, zeros "
            "included. Use GranularSelector, or X.toarray()."
        )
    if np.ma.isMaskedArray(X) or getattr(getattr(X, "dtype", None), "names", None):
        X = X.tolist()  # masked cells become None, and records become rows
    array = np.asarray(X, dtype=object if isinstance(X, Sequence) else None)
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D table with rows of equal length, got {array.ndim}D input "
            "instead. Reshape your data with array.reshape(-1, 1) if it is a single "
            "column, or array.reshape(1, -1) if it is a single row. One row of a frame "
            "is X[i : i + 1]."
        )
    return array


def _enums_of_relation(X: Any) -> dict[int, tuple[Any, ...]]:
    """Return the values of a DuckDB relation's enums, whose order Arrow would lose."""
    if not nw.dependencies.is_duckdb_relation(X):
        return {}
    enums: Any = ((j, dtype) for j, dtype in enumerate(X.types) if dtype.id == "enum")
    return {j: tuple(dict(dtype.children)["values"]) for j, dtype in enums}


def _as_eager_frame(X: Any) -> Any:
    """Refuse lazy frames, and collect an Arrow stream, such as a DuckDB query."""
    if nw.dependencies.is_polars_lazyframe(X):
        raise TypeError("X is a lazy frame. Use X.collect().")
    if nw.dependencies.is_dask_dataframe(X):
        raise TypeError(
            "A Dask DataFrame is taken by the fit of GranularSelector and the four "
            "crisp reduct selectors, by a selector's transform, and by a classifier's "
            "predictions. Here, use map_partitions, or a part that fits in memory: "
            "X.sample(frac=f).compute()."
        )
    is_known = is_into_dataframe(X) or nw.dependencies.is_into_series(X)
    if is_known or not hasattr(X, "__arrow_c_stream__"):
        return X
    backend: Any = "pyarrow" if find_spec("pyarrow") else "polars"
    return nw.from_arrow(X, backend=backend).to_native()
