"""Read the class column."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe
from sklearn.utils.validation import column_or_1d

from .._params import warn
from .._typing import Array
from ._categories import case_variants, category_lookup
from ._cells import declared_order, from_array
from ._source import Source
from ._values import Markers, as_number, as_time, normal_form, plain

MANY_CLASSES = 20  # more numbers than this are seldom meant as classes
_MIN_ROWS_PER_CLASS = 4  # nor are numbers that repeat less often than this, on average
_BIN_IT = "use GranularSelector(target_type='numbers'), or bin it with pd.qcut(y, 4)."


@dataclass(frozen=True)
class Labels:
    """Row ``i`` is of class ``classes[codes[i]]``; `classes` is ``np.unique(y)``."""

    classes: Array
    codes: Array
    ranks: Array | None = None  # each class's place from the lowest, if y has an order

    def take(self, rows: Array) -> "Labels":
        """Return the labels of some rows, with all the classes."""
        return replace(self, codes=self.codes[rows])

    def checked_ranks(self) -> Array:
        """Return the ranks, or raise if the classes have no order."""
        if self.ranks is None:
            raise ValueError(
                f"The classes {list(map(as_label, self.classes[:20]))} have no order, "
                "and the alphabet is none. Pass y as numbers, or as "
                "pd.Categorical(y, categories=[lowest, ..., highest], ordered=True)."
            )
        return self.ranks


def as_label(label: Any) -> Any:
    """Return an entry of ``classes_`` as a Python object, unless it is a NumPy time."""
    if isinstance(label, np.generic) and label.dtype.kind not in "Mm":
        return label.item()
    return label


def as_vector(y: Any, n_rows: int, name: str = "y") -> Array:
    """Return y as a 1-D array of `n_rows` values, without converting any of them."""
    series = nw.from_native(y, series_only=True, pass_through=True)
    if isinstance(series, nw.Series) and series.null_count():
        y = series.to_list()  # on the way to NumPy, Arrow would fill the gaps in
    values = np.asarray(y)
    if values.dtype.kind in "US" and not hasattr(y, "dtype"):
        objects = np.asarray(y, dtype=object)  # NumPy would turn [1, "a"] into text
        if len(set(map(type, objects.flat))) != 1:
            values = objects
    if name == "groups" and values.ndim == 2 and values.shape[1] > 1:
        raise ValueError(
            "groups must have one value for each row. To combine several columns, pass "
            "frame.groupby(columns).ngroup()."
        )
    if values.ndim != 1:  # scikit-learn checks positions, as it might convert values
        rows = np.arange(values.size).reshape(values.shape)
        values = values.ravel()[column_or_1d(rows, warn=True)]
    if len(values) != n_rows:
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {n_rows} and "
            f"{len(values)}. Pass one value per row."
        )
    return values


def read_labels(y: Any, n_rows: int, markers: Markers) -> Labels:
    """Encode class labels, or raise if they are not one known class per row."""
    values = as_vector(y, n_rows)
    if values.dtype.kind == "f":  # before factorizing, which is slow for such a y
        _refuse_continuous(values[~np.isnan(values)].tolist())
    cells = from_array(values)
    labels = list(map(plain, cells.levels))
    # A 0 or -1 that marks a gap in X is an ordinary label.
    markers = Markers([x for x in markers.values if as_number(x) is None])
    is_gap = np.array([True, *map(markers.is_gap, labels)])
    refuse_gaps(values, np.flatnonzero(is_gap[cells.codes]), markers)
    _refuse_continuous(labels)
    _check_spellings(labels)
    many = len(labels) > max(MANY_CLASSES, n_rows / _MIN_ROWS_PER_CLASS)
    if many and all(as_number(x) is not None or as_time(x) is not None for x in labels):
        warn(
            f"y has {len(labels)} distinct numbers in {n_rows} rows, and each is taken "
            f"as a class. If it is a regression target: {_BIN_IT}"
        )
    codes = cells.codes - np.uint32(1)
    row_of_class = np.empty(len(labels), np.intp)
    row_of_class[codes] = np.arange(n_rows)
    classes = values[row_of_class]
    if classes.dtype == object and all(isinstance(x, int) for x in labels):
        classes = np.array(labels)  # scikit-learn's metrics refuse integer objects
    order = np.argsort(classes, kind="stable")
    return Labels(
        classes=classes[order],
        codes=np.argsort(order).astype(np.uint32).take(codes),
        ranks=_ranks([labels[k] for k in order], y),
    )


def _ranks(labels: list[Any], y: Any) -> Array | None:
    """Rank sorted labels as y's dtype orders them, or else if they are quantities."""
    order = Source(y).cells(0).order if is_into_dataframe(y) else declared_order(y)
    if order:
        places = map(category_lookup(list(map(plain, order))), labels)
        return np.argsort(np.argsort(list(places)))
    are_quantities = all(isinstance(x, Real) or as_time(x) is not None for x in labels)
    return np.arange(len(labels)) if are_quantities else None


def refuse_gaps(values: Array, gap_rows: Array, markers: Markers) -> None:
    """Raise if any rows of y are gaps."""
    if not len(gap_rows):
        return
    label = as_label(values[gap_rows[0]])
    remedy = "Drop those rows"
    others = [x for x in markers.values if x != str(plain(label)).strip()]
    if others != markers.values:
        remedy += f" or, if that is a class, pass missing_values={others}"
    raise ValueError(
        f"y contains NaN or another missing label in {len(gap_rows)} row(s), first "
        f"{label!r} at position {gap_rows[0]}. {remedy}."
    )


def _check_spellings(labels: list[Any]) -> None:
    texts = [x for x in labels if isinstance(x, str)]
    if 0 < len(texts) < len(labels):
        raise ValueError(
            f"y mixes text and other labels: {labels[:10]}. Convert it to one type."
        )
    first: dict[str, str] = {}
    for text in texts:
        other = first.setdefault(normal_form(text), text)
        if other != text:
            raise ValueError(
                f"y has the labels {other!a} and {text!a}, which differ only in spaces "
                "or in how a character is stored. Tidy it first, for example with "
                "pd.Series(y).str.normalize('NFKC').str.strip()."
            )
    if variants := case_variants(texts):
        warn(f"Labels that differ only in case are separate classes: {variants[:5]}.")


def _refuse_continuous(labels: list[Any]) -> None:
    for label in labels:
        if isinstance(label, float | np.floating) and not float(label).is_integer():
            raise ValueError(
                f"Unknown label type: continuous. y contains {label}, and is to be "
                "read as classes. If its values are classes, pass y.astype(str). If it "
                f"is a quantity: {_BIN_IT}"
            )
