"""Type a raw table as the selectors do, for other estimators to use."""

from typing import Any, Self

import numpy as np
from narwhals.dependencies import is_polars_dataframe
from sklearn.utils.validation import check_is_fitted

from .._estimator import (
    INPUT_ATTRIBUTES,
    MARKERS_PARAMETER,
    TYPES_PARAMETERS,
    fill_docstring,
    with_parameters,
)
from .._table import Source, as_quantities, category_lookup
from .._typing import Array
from ._base import ColumnConverter, Converted


@with_parameters
@fill_docstring(
    types=TYPES_PARAMETERS, markers=MARKERS_PARAMETER, attributes=INPUT_ATTRIBUTES
)
class ColumnTyper(ColumnConverter):
    """Give each column of a raw table the type that the selectors read it as.

    Categories get a category dtype, in which an unseen value is a gap. In Polars that
    is an Enum, which is always ordered. Numbers, also those in text, become floats, and
    so do dates and times of day, as seconds since 1970 or since midnight. Identifiers
    are dropped, and a column that was empty at `fit` stays empty. A frame gives a
    frame, ready for an encoder or for gradient boosting.

    Parameters
    ----------
    {types}
    {markers}

    Attributes
    ----------
    categories_ : list of list
        The values of each categorical column. They are given out as text.
    {attributes}

    Examples
    --------
    >>> from sklearn_rough import ColumnTyper
    >>> ColumnTyper().fit_transform([["$1,200", " red"], ["?", "red"]]).tolist()
    [[1200.0, 'red'], [nan, 'red']]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Decide the type of each column.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A raw table: numbers, text, categories, dates and gaps.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        with self._fitting():
            table = self._reading().read(self._open_for_fit(X, None))
            table.warn_of_doubts()
            self._adopt_encoder(table.encoder)
            has_values = self.is_categorical_ & ~table.encoder.is_ignored
            self.categories_ = [
                list(column.order or column.levels) if has else []
                for column, has in zip(table.columns, has_values, strict=True)
            ]
            self._was_empty = [
                column.kind != "categorical" and not len(column.levels)
                for column in table.columns
            ]
            columns = dict(enumerate(table.columns))
            values = dict(enumerate(self.categories_))
            self._encoder = table.encoder.with_known_values(columns, values)
        return self

    def _kept(self) -> Array:
        check_is_fitted(self, "categories_")
        return np.flatnonzero(~self._encoder.is_ignored)

    def _container_for(self, source: Source) -> str:
        if self._output() != "default" or not source.is_frame:
            return self._output()
        return "polars" if is_polars_dataframe(source.data) else "pandas"

    def _convert(self, source: Source, position: int) -> Converted:
        if self._was_empty[position]:  # then every value is an unseen one
            return Converted(np.full(source.n_rows, np.nan))
        column = self._encoder.encode(source, position)
        if column.kind != "categorical":
            value_of = np.append(np.nan, as_quantities(column.levels))
            return Converted(value_of[column.codes])
        known = self.categories_[position]
        codes = np.array([0, *map(category_lookup(known), column.levels)])
        places = np.where(codes > 0, codes - 1, np.nan)
        names = list(map(str, known))
        return Converted(places[column.codes], names, is_ordered=bool(column.order))
