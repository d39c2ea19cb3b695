"""What all the estimators share: parameters, input, and the docs of both."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import make_dataclass
from inspect import get_annotations
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np
from narwhals.dependencies import get_pandas, is_dask_dataframe
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._table import DEFAULT_MARKERS, Reading, Source, TableEncoder

Class = TypeVar("Class", bound=type)

_RADIUS_PARAMETERS = """\
epsilon : "auto", float, list or dict, default="auto"
    The neighborhood radius of numeric columns: one for all, one per column, or
    a dict by name, in which case the others stay "auto". 0 is equality. "auto"
    is equality on a column of at most 10 distinct values, and otherwise 0.5
    standard deviations, measured without outliers; less on a skewed column. It
    keeps codes such as 9998 apart from all other values. A given radius is also
    the width of the evidence's granules.
scale : {"robust", "range", "std"} or None, default="robust"
    The unit of a given `epsilon`: the column's range without its wild outliers,
    its range, its standard deviation, or the column's own units (seconds for
    dates and durations)."""

TYPES_PARAMETERS = """\
categorical_features : "auto", "all" or array-like, default="auto"
    Names, positions or a mask of columns to read as categorical. The others are
    typed by their dtype and their values.
numeric_features : array-like, default=None
    Names, positions or a mask of columns to read as numbers or dates, even if
    they look like identifiers or have a category dtype."""

_GAPS_PARAMETER = """\
missing : {"auto", "tolerance", "value"}, default="auto"
    With "tolerance" a gap is related to every value, and with "value" it is one
    more value. "auto" is "value" for the evidence, the ensemble and learned
    rules. For reducts and rules from rows it is tolerance, except in a column whose
    gaps tell the class, or that has just one value and gaps. Rules that prune take
    a gap as the column's typical value, if `fit` saw too few gaps to judge them."""

MARKERS_PARAMETER = """\
missing_values : scalar, sequence or dict, default=("?", "*", "")
    What counts as a gap besides NaN, None, ``pd.NA``, NaT and null. A dict by
    name, such as ``{"glucose": [0]}``, gives some columns markers beside the
    default ones."""

DIRECTIONS_PARAMETER = """\
directions : array-like or dict, default=None
    For each column, 1 if more is better, -1 if less is, and 0 to compare it by
    equality. None, and a dict by name, give 1 to the rest. Categories without an
    order are always compared by equality."""

TYPING_PARAMETERS = f"{TYPES_PARAMETERS}\n{_GAPS_PARAMETER}\n{MARKERS_PARAMETER}"
READING_PARAMETERS = f"{_RADIUS_PARAMETERS}\n{TYPING_PARAMETERS}"

INPUT_ATTRIBUTES = """\
is_categorical_ : ndarray of bool of shape (n_features,)
    Which columns were read as categorical.
ignored_features_ : ndarray of int
    Positions of the columns that were left out as identifiers.
n_features_in_ : int
    The number of columns seen in `fit`.
feature_names_in_ : ndarray of shape (n_features,)
    The names of those columns, if they are all strings."""


def fill_docstring(**sections: str) -> Callable[[Class], Class]:
    """Replace each ``{name}`` line of a class's docstring with a shared section."""

    def fill(documented: Class) -> Class:
        text = documented.__doc__ or ""
        for name, section in sections.items():
            before, marker, after = text.partition("{" + name + "}")
            if marker:
                indent = before[before.rfind("\n") + 1 :]
                text = before + textwrap.indent(section, indent).lstrip() + after
        documented.__doc__ = text
        return documented

    return fill


@dataclass_transform(kw_only_default=True, eq_default=False)
def with_parameters(estimator: Class) -> Class:
    """Give an estimator the ``__init__`` that scikit-learn asks for.

    Its keyword-only parameters are the public annotated attributes of the class and of
    its bases. The class itself does not become a dataclass, since Dask would then take
    two fitted models with the same parameters to be the same.
    """
    fields = {
        name: (name, annotation, getattr(estimator, name))
        for base in estimator.__mro__
        if base.__module__.startswith(f"{__package__}.") or base is estimator
        for name, annotation in get_annotations(base).items()
        if not name.startswith("_")
    }
    holder = make_dataclass(estimator.__name__, fields.values(), kw_only=True)
    estimator.__init__ = vars(holder)["__init__"]  # type: ignore[misc]
    return estimator


def outline(X: Any) -> Any:
    """Return X or, for a Dask frame, a made-up row under the same column names."""
    if not is_dask_dataframe(X):
        return X
    return get_pandas().DataFrame(index=[0], columns=X.columns)


@with_parameters
class TableEstimator(BaseEstimator):
    """An estimator that takes raw tables."""

    categorical_features: Any = "auto"
    numeric_features: Any = None
    missing_values: Any = DEFAULT_MARKERS

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Forget the last fit, but bring it back whole if this one fails."""
        before = dict(vars(self))
        for name in before:
            if name.endswith("_") and not name.startswith("_"):
                delattr(self, name)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _open(self, X: Any) -> Source:
        return Source(X, accept_sparse=self.__sklearn_tags__().input_tags.sparse)

    def _open_for_fit(self, X: Any, y: Any) -> Source:
        source = self._open(X)
        validate_data(self, source.for_validation(), y, skip_check_array=True)
        return source

    def _reading(self) -> Reading:
        return Reading(
            self.categorical_features, self.numeric_features, self.missing_values
        )

    def _adopt_encoder(self, encoder: TableEncoder) -> None:
        """Keep the encoder, and set the fitted attributes that describe the input."""
        names = list(encoder.names)
        self._encoder = encoder
        self.is_categorical_ = encoder.is_categorical
        self.ignored_features_ = np.flatnonzero(encoder.is_ignored)
        self.n_features_in_ = len(names)
        if all(type(name) is str for name in names):
            self.feature_names_in_ = np.array(names, object)

    def _open_fitted(self, X: Any) -> Source:
        check_is_fitted(self, "is_categorical_")
        source = self._open(X)
        names = getattr(self, "feature_names_in_", None)
        if names is not None and list(source.names) == names.tolist():
            return source  # the checks below are a fifth of the time for one row
        validate_data(self, source.for_validation(), reset=False, skip_check_array=True)
        self._encoder.check_names(source)
        return source


@with_parameters
class RadiusParameters:
    """The parameters of the estimators that compare numbers within a radius."""

    epsilon: Any = "auto"
    scale: str | None = "robust"


class TableTransformer(TransformerMixin, TableEstimator):
    """A transformer that builds the frame of `set_output` itself, to keep dtypes."""

    _container: str | None = None

    def set_output(self, *, transform: str | None = None) -> Self:
        """Set the container that `transform` returns.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, default=None
            The container. None leaves the setting as it is.

        Returns
        -------
        self : object
            This transformer.
        """
        # Noted here too, since scikit-learn has no public way to ask for it.
        self._container = transform or self._container
        return super().set_output(transform=transform)

    def __sklearn_clone__(self) -> Self:
        copy: Self = super().__sklearn_clone__()
        return copy.set_output(transform=self._container) if self._container else copy

    def _output(self) -> str:
        return self._container or get_config()["transform_output"]
