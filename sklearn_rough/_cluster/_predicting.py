"""Predict on each partition of a Dask frame, lazily."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._table import as_label
from .._typing import Array


def lazy_labels(predict_codes: Callable[[Any], Array], X: Any, classes: Array) -> Any:
    """Return a lazy series of labels, given each row's position in `classes`."""
    labels = pd.Series(classes, name="prediction").infer_objects()
    if labels.dtype.kind in "OS" and isinstance(labels.dtype, np.dtype):
        # Dask cannot tell what objects are, and so could not write them.
        labels = _as_arrow(labels)
    function = _OnPartition(partial(_labels, predict_codes, labels), labels[:0])
    return X.map_partitions(function, meta=labels[:0])


def lazy_numbers(predict: Callable[[Any], Array], X: Any, classes: Array | None) -> Any:
    """Return a lazy series, or a frame with a column for each of `classes`."""
    if classes is None:
        wrap = partial(pd.Series, name="prediction", dtype=float)
    else:
        names = [str(as_label(label)) for label in classes]  # Parquet's must be text
        wrap = partial(pd.DataFrame, columns=names, dtype=float)
    meta = wrap([])
    function = _OnPartition(partial(_numbers, predict, wrap), meta)
    return X.map_partitions(function, meta=meta)


def _as_arrow(labels: Any) -> Any:
    import pyarrow as pa  # Dask's frames need it too

    values = pa.array(labels.tolist())
    is_text = pa.types.is_string(values.type)
    return labels.astype("string" if is_text else pd.ArrowDtype(values.type))


def _labels(predict_codes: Callable[[Any], Array], labels: Any, part: Any) -> Any:
    return labels.take(predict_codes(part))


def _numbers(predict: Callable[[Any], Array], wrap: Any, part: Any) -> Any:
    return wrap(predict(part))


class _OnPartition:
    """Gives a result the index of its partition. `empty` is the result for no rows."""

    def __init__(self, function: Callable[[Any], Any], empty: Any) -> None:
        self.function = function
        self.empty = empty

    def __call__(self, part: Any) -> Any:
        return (self.function(part) if len(part) else self.empty).set_axis(part.index)
