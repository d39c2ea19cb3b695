"""What the selectors and the classifier share: their input, and its documentation."""

import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._table import Reading, Source, TableEncoder

Documented = TypeVar("Documented")

READING_PARAMETERS = """\
epsilon : "auto", float, list or dict, default="auto"
    The neighborhood radius of numeric columns: one for all, one per column, or
    a dict by name, in which case the others stay "auto". 0 is equality. "auto"
    is equality for whole numbers with at most 10 distinct values, and
    otherwise 0.5 standard deviations, measured without outliers.
scale : {"robust", "range", "std"} or None, default="robust"
    The unit of a given `epsilon`: the column's range without its wild outliers,
    its range, its standard deviation, or the column's own units (seconds for
    dates and durations).
categorical_features : "auto", "all" or array-like, default="auto"
    Names, positions or a mask of columns to read as categorical. The others are
    typed by their dtype and their values.
missing : {"auto", "tolerance", "value"}, default="auto"
    With "tolerance" a gap is related to every value, and with "value" it is one
    more value. "auto" is tolerance, except that a column with one value and
    gaps, in a table of at least 20 rows, is read as present or absent.
missing_values : scalar or sequence, default=("?", "*", "")
    What counts as a gap besides NaN, None, ``pd.NA``, NaT and null."""

INPUT_ATTRIBUTES = """\
is_categorical_ : ndarray of bool of shape (n_features,)
    Which columns were read as categorical.
ignored_features_ : ndarray of int
    Positions of the columns that were left out as identifiers.
n_features_in_ : int
    The number of columns seen in `fit`.
feature_names_in_ : ndarray of shape (n_features,)
    The names of those columns, if they are all strings."""


def fill_docstring(**sections: str) -> Callable[[Documented], Documented]:
    """Replace each ``{name}`` line of a class's docstring with a shared section."""

    def fill(documented: Documented) -> Documented:
        text = documented.__doc__ or ""
        for name, section in sections.items():
            before, marker, after = text.partition("{" + name + "}")
            if marker:
                indent = before[before.rfind("\n") + 1 :]
                text = before + textwrap.indent(section, indent).lstrip() + after
        documented.__doc__ = text
        return documented

    return fill


class TableEstimator(BaseEstimator):
    """An estimator that takes raw tables."""

    categorical_features: Any
    missing_values: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _open_for_fit(self, X: Any, y: Any) -> Source:
        source = Source(X)
        validate_data(self, source.data, y, skip_check_array=True)
        return source

    def _reading(self) -> Reading:
        return Reading(self.categorical_features, self.missing_values)

    def _adopt_encoder(self, encoder: TableEncoder) -> None:
        """Keep the encoder, and set the fitted attributes that describe the input."""
        self._encoder, names = encoder, list(encoder.names)
        self.is_categorical_ = encoder.is_categorical
        self.ignored_features_ = np.flatnonzero(encoder.is_ignored)
        self.n_features_in_ = len(names)
        if all(type(name) is str for name in names):
            self.feature_names_in_ = np.array(names, object)

    def _open_fitted(self, X: Any) -> Source:
        check_is_fitted(self, "is_categorical_")
        source = Source(X)
        validate_data(self, source.data, reset=False, skip_check_array=True)
        self._encoder.check_names(source)
        return source
