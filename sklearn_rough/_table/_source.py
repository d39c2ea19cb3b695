"""One view of arrays, lists of rows and data frames."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe, is_pandas_dataframe
from scipy.sparse import issparse

from .._typing import Array
from . import _cells
from ._names import ColumnNames


class Source:
    """A two-dimensional table, as the user passed it. It is never written to."""

    def __init__(self, X: Any) -> None:
        self.is_pandas = is_pandas_dataframe(X)
        self.is_frame = self.is_pandas or is_into_dataframe(X)
        self._from_rows = isinstance(X, Sequence)
        self.data: Any = X if self.is_frame else _as_array(X)
        self.n_rows, self.n_columns = shape = self.data.shape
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
            labels = X.columns if self.is_pandas else range(self.n_columns)
        self.names = ColumnNames(labels, from_frame=self.is_frame)

    def cells(self, position: int) -> _cells.Cells:
        """Factorize one column."""
        try:
            if self.is_pandas:
                return _cells.from_pandas(self.data.iloc[:, position])
            if self.is_frame:
                return _cells.from_narwhals(self._frame[:, position])
            return _cells.from_array(self.data[:, position])
        except (TypeError, NotImplementedError) as error:
            raise TypeError(
                f"Column {self.names[position]!r} holds values that cannot be "
                f"compared ({error}). Convert them to text or numbers, or drop it."
            ) from error

    def take(self, positions: Array, container: str = "default") -> Any:
        """Return a copy of some columns, as an array or as a frame of `container`."""
        if not self.is_frame:
            taken = self.data[:, positions]
            return _numbers_if_possible(taken) if self._from_rows else taken
        if self.is_pandas:
            taken = self.data.take(positions, axis=1)
            if container == "default":
                return _pandas_to_array(taken)
            if container == "polars":
                return nw.from_native(taken.rename(columns=str)).to_polars()
            return taken
        frame = self._frame[:, positions.tolist()]
        if container == "default":
            return _narwhals_to_array(frame)
        return frame.to_pandas() if container == "pandas" else frame.to_polars()


def _as_array(X: Any) -> Array:
    if issparse(X):
        raise TypeError(
            "Sparse input is not supported: rows are compared on every cell, zeros "
            "included. Use X.toarray()."
        )
    if nw.dependencies.is_polars_lazyframe(X):
        raise TypeError("X is a lazy frame. Use X.collect().")
    if np.ma.isMaskedArray(X) or getattr(getattr(X, "dtype", None), "names", None):
        X = X.tolist()  # masked cells become None, and records become rows
    array = np.asarray(X, dtype=object if isinstance(X, Sequence) else None)
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D table with rows of equal length, got {array.ndim}D input "
            "instead. Reshape your data with array.reshape(-1, 1) if it is a single "
            "column, or array.reshape(1, -1) if it is a single row."
        )
    return array


def _numbers_if_possible(values: Array) -> Array:
    """Give objects a numeric dtype, where that changes no value."""
    if all(isinstance(x, int | float | np.number) for x in values.flat):
        numbers = np.array(values.tolist())
        if ((numbers.astype(object) == values) | (numbers != numbers)).all():
            return numbers
    return values


def _pandas_to_array(frame: Any) -> Array:
    """Convert for the next estimator, which knows NaN but not ``pd.NA``."""
    dtypes = set(frame.dtypes)
    plain = all(isinstance(dtype, np.dtype) for dtype in dtypes)
    if plain and len(dtypes) == 1:
        return frame.to_numpy(copy=True)
    if plain and all(dtype.kind in "iuf" for dtype in dtypes):
        numbers = frame.to_numpy(copy=True)
        if not (np.abs(numbers) >= _cells.EXACT_FLOAT).any():
            return numbers
    values = frame.astype(object).to_numpy(copy=True)
    values[frame.isna().to_numpy(bool)] = np.nan
    return _numbers_if_possible(values)


def _narwhals_to_array(frame: Any) -> Array:
    if all(dtype.is_float() or dtype.is_integer() for dtype in frame.schema.dtypes()):
        numbers = np.array(frame.to_numpy())
        if not (np.abs(numbers) >= _cells.EXACT_FLOAT).any():
            return numbers
    values = np.empty(frame.shape, object)
    for j, series in enumerate(frame.iter_columns()):
        values[:, j] = [np.nan if x is None else x for x in series.to_list()]
    return _numbers_if_possible(values)
