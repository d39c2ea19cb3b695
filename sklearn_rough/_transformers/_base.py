"""The base of transformers that convert, pass through or drop each column."""

from abc import abstractmethod
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from sklearn.base import OneToOneFeatureMixin

from .._estimator import TableTransformer
from .._table import Source, numbers_if_possible, plain
from .._typing import Array


class Converted(NamedTuple):
    """A column's new values, with NaN for gaps."""

    values: Array  # floats; with `categories`, their positions in it
    categories: list[str] | None = None
    is_ordered: bool = True

    def objects(self) -> Array:
        """Return the values, with each category by its name."""
        if self.categories is None:
            return self.values
        places = np.nan_to_num(self.values, nan=-1).astype(np.intp)
        return np.array([*self.categories, np.nan], object)[places]

    def series(self, name: Any, container: str) -> Any:
        """Return the values as a column of a "pandas" or a "polars" frame."""
        values = self.objects().astype(object)
        values[np.isnan(self.values)] = None
        dtype = nw.Float64 if self.categories is None else nw.Enum(self.categories)
        backend: Any = container
        series = nw.new_series(name, values.tolist(), dtype, backend=backend)
        # Only an Enum has fixed categories in Polars, and it is always ordered.
        if self.categories is None or self.is_ordered or container == "polars":
            return series
        return nw.from_native(series.to_native().cat.as_unordered(), series_only=True)


class ColumnConverter(OneToOneFeatureMixin, TableTransformer):
    """Subclasses say which columns stay, and what becomes of each."""

    @abstractmethod
    def _kept(self) -> Array:
        """Return the positions of the columns that are not dropped."""

    @abstractmethod
    def _convert(self, source: Source, position: int) -> Converted | None:
        """Return a column's new values, or None if it passes through."""

    def _container_for(self, source: Source) -> str:
        return self._output()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the columns that `transform` gives.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of all columns, if they are not those seen in `fit`.

        Returns
        -------
        names : ndarray of str objects
            Those of the columns that are not dropped.
        """
        return super().get_feature_names_out(input_features)[self._kept()]

    def transform(self, X: Any) -> Any:
        """Convert the columns of X.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        X_new : ndarray or data frame of shape (n_samples, n_kept)
            The columns that are not dropped, in their order.
        """
        source = self._open_fitted(X)
        kept = self._kept()
        new = [self._convert(source, j) for j in kept.tolist()]
        container = self._container_for(source)
        if container == "default":
            return _as_array(source, kept, new)
        if not len(kept):
            return source.take(kept, container)
        if source.is_frame:
            frame = nw.from_native(source.take(kept, container))
        else:
            names = self.get_feature_names_out()
            frame = _as_frame(_as_array(source, kept, new), names, container)
        for name, column in zip(frame.columns, new, strict=True):
            if column is not None:
                frame = frame.with_columns(column.series(name, container))
        return frame.to_native()


def _as_frame(cells: Array, names: Array, container: Any) -> Any:
    if container == "polars" and cells.dtype == object:
        is_gap = np.vectorize(lambda x: plain(x) is None)(cells)
        cells[is_gap] = None  # to Polars, NaN is a number
    return nw.from_numpy(cells, list(names), backend=container)


def _as_array(source: Source, kept: Array, new: list[Converted | None]) -> Array:
    are_numbers = all(x is not None and x.categories is None for x in new)
    out = np.empty((source.n_rows, len(kept)), float if are_numbers else object)
    for i, column in enumerate(new):
        out[:, i] = column.objects() if column else source.take(kept[[i]])[:, 0]
    return out if are_numbers else numbers_if_possible(out)
