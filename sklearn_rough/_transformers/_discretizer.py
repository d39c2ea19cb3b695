"""The transformer that finds the maximal-discernibility cuts, and applies them."""

from itertools import chain, islice, pairwise
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._estimator import (
    INPUT_ATTRIBUTES,
    MARKERS_PARAMETER,
    TYPES_PARAMETERS,
    fill_docstring,
    with_parameters,
)
from .._params import check_count, check_option, check_tol, warn
from .._records import shortened
from .._rules.induction import midpoint
from .._table import Column, Source, Table, as_quantities, write_clock_time
from .._threads import Threads, count_threads
from .._typing import Array
from ._base import ColumnConverter, Converted
from ._cuts import find_cuts


@with_parameters
@fill_docstring(
    types=TYPES_PARAMETERS, markers=MARKERS_PARAMETER, attributes=INPUT_ATTRIBUTES
)
class DiscernibilityDiscretizer(ColumnConverter):
    """Cut numbers and dates so as to separate rows of different classes.

    Categorical columns and gaps pass through. A numeric column that gets no cut is
    dropped, and so is an identifier.

    Parameters
    ----------
    method : {"global", "local"}, default="global"
        "global" splits all blocks of rows by one cut at a time. "local" splits each
        block by its own best cut, as a tree does, and so gives more cuts.
    tol : "auto" or float, default="auto"
        "auto" takes only cuts that beat chance. A number is the share of the pairs of
        rows of different classes that may stay together; 0 is the exact method.
    max_cuts : int, default=None
        The most cuts, in all columns together.
    encode : {"ordinal", "labels"}, default="ordinal"
        Whether `transform` gives an interval's number, or its entry in `labels_`.
        Under `set_output`, labels are ordered categories.
    {types}
    {markers}
    n_jobs : int, default=None
        The number of threads, with joblib's meaning.

    Attributes
    ----------
    cuts_ : list of ndarray
        Each column's cuts, rising. A value on a cut belongs to the lower interval.
    labels_ : list of list of str
        The names of each column's intervals, such as "(2.45, 4.95]". Numbers are
        rounded to 7 digits, if that keeps the cuts apart.
    {attributes}

    References
    ----------
    Hung Son Nguyen, "On Efficient Handling of Continuous Attributes in Large Data
    Bases".

    Examples
    --------
    >>> from sklearn_rough import DiscernibilityDiscretizer
    >>> X, y = [[1, 1], [2, 3], [3, 2], [4, 4], [5, 1], [6, 3]], [0, 0, 1, 1, 0, 1]
    >>> discretizer = DiscernibilityDiscretizer(tol=0, encode="labels").fit(X, y)
    >>> discretizer.cuts_
    [array([2.5]), array([1.5])]
    >>> discretizer.transform([[2, 7]]).tolist()
    [['<= 2.5', '> 1.5']]
    """

    method: str = "global"
    tol: float | Literal["auto"] = "auto"
    max_cuts: int | None = None
    encode: str = "ordinal"
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Find the cuts.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A raw table: numbers, text, categories, dates and gaps.
        y : array-like of shape (n_samples,)
            The class of each row.

        Returns
        -------
        self : object
            The fitted discretizer.
        """
        check_option(self.method, "method", ("global", "local"))
        check_option(self.encode, "encode", ("ordinal", "labels"))
        check_count(self.max_cuts, "max_cuts", optional=True)
        check_tol(self.tol)
        with self._fitting():
            source = self._open_for_fit(X, y)
            threads = Threads(count_threads(self.n_jobs))
            table = self._reading().read(source, y, threads=threads)
            table.check_for_learning()
            self._adopt_encoder(table.encoder)
            self.cuts_ = self._cut(table, threads)
            self.labels_ = list(map(_name_intervals, self.cuts_, table.columns))
        return self

    def _cut(self, table: Table, threads: Threads) -> list[Array]:
        """Return each column's sorted cuts, in its own values."""
        assert table.labels is not None
        is_used = ~table.encoder.is_ignored
        numeric = np.flatnonzero(is_used & ~self.is_categorical_)
        # Copies of a row would make any cut beat chance.
        rows = table.observations.one_row_each() if self.tol == "auto" else slice(None)
        codes = [table.columns[j].codes[rows] for j in numeric]
        labels = table.labels.codes[rows]
        is_local = self.method == "local"
        cuts = find_cuts(codes, labels, is_local, self.tol, threads)
        first = list(islice(cuts, 1))
        if not first and not (is_used & self.is_categorical_).any():
            # Without a cut, transform would have no column to give.
            exact = find_cuts(codes, labels, is_local, 0, threads)
            first = list(islice(exact, 1))
            warn("No cut is needed, or none beats chance. The best, if any, is kept.")
        elif not first and len(numeric):
            warn("No cut is needed, or none beats chance. Only categories are kept.")
        found: list[set[Any]] = [set() for _ in table.columns]
        n_found = 0
        for cut in chain(first, cuts):
            j = numeric[cut.column]
            value = midpoint(table.columns[j].levels[[cut.low - 1, cut.high - 1]])
            if value not in found[j]:  # several blocks may choose the same cut
                found[j].add(value)
                n_found += 1
            if n_found == self.max_cuts:
                break
        return [np.array(sorted(values)) for values in found]

    def _kept(self) -> Array:
        check_is_fitted(self, "cuts_")
        passes = self.is_categorical_ & ~self._encoder.is_ignored
        return np.flatnonzero(passes | [len(cuts) > 0 for cuts in self.cuts_])

    def _convert(self, source: Source, position: int) -> Converted | None:
        cuts = self.cuts_[position]
        if not len(cuts):
            return None
        column = self._encoder.encode(source, position)
        levels = column.levels
        if len(levels) and levels.dtype.kind in "Mm" and levels.dtype != cuts.dtype:
            # NumPy would convert both to the finer unit, in which a far date overflows.
            cuts, levels = as_quantities(cuts), as_quantities(levels)
        places: Any = cuts.searchsorted(levels) if len(levels) else []
        names = self.labels_[position] if self.encode == "labels" else None
        return Converted(np.append(np.nan, places)[column.codes], names)


def _name_intervals(cuts: Array, column: Column) -> list[str]:
    if not len(cuts):
        return []
    if cuts.dtype.kind == "M":
        shown = np.datetime_as_string(cuts, "auto").tolist()
    elif column.kind == "time":
        shown = list(map(write_clock_time, cuts))
    else:
        short = list(map(shortened, cuts))
        values = short if len(set(short)) == len(short) else cuts
        shown = [str(x).removesuffix(".0") for x in values]
    between = (f"({low}, {high}]" for low, high in pairwise(shown))
    return [f"<= {shown[0]}", *between, f"> {shown[-1]}"]
