"""Convert columns to the output's container, without changing any value."""

from typing import Any

import narwhals as nw
import numpy as np

from .._typing import Array
from ._cells import EXACT_FLOAT, has_numpy_form, numpy_form


def numbers_if_possible(values: Array) -> Array:
    """Give objects a numeric dtype, where that changes no value."""
    numeric = int | float | np.integer | np.floating | np.bool_
    types = set(map(type, values.flat))
    if np.timedelta64 not in types and all(issubclass(x, numeric) for x in types):
        numbers = np.array(values.tolist())
        is_nan = numbers != numbers
        if ((numbers.astype(object) == values) | is_nan).all():
            return numbers
    return values


def pandas_to_array(frame: Any) -> Array:
    """Convert a pandas frame to an array with NaN for gaps, as estimators expect."""
    dtypes = set(frame.dtypes)
    are_numpy = all(isinstance(dtype, np.dtype) for dtype in dtypes)
    if are_numpy and len(dtypes) == 1:
        return frame.to_numpy(copy=True)
    if are_numpy and all(dtype.kind in "iuf" for dtype in dtypes):
        numbers = frame.to_numpy(copy=True)
        if _is_exact(numbers):
            return numbers
    values = frame.astype(object).to_numpy(copy=True)
    values[frame.isna().to_numpy(bool)] = np.nan
    return numbers_if_possible(values)


def narwhals_to_array(frame: Any) -> Array:
    """Convert a Polars or Arrow frame to an array with NaN for gaps."""
    if all(x.is_numeric() and has_numpy_form(x) for x in frame.schema.dtypes()):
        numbers = np.array(frame.to_numpy())
        if _is_exact(numbers):
            return numbers
    values = np.empty(frame.shape, object)
    for j, series in enumerate(frame.iter_columns()):
        values[:, j] = np.fromiter(_objects(series), object, len(series))
    return numbers_if_possible(values)


def narwhals_to_pandas(frame: Any) -> Any:
    """Convert a Polars or Arrow frame to pandas, without needing pyarrow."""
    import pandas as pd

    def convert(series: Any) -> Any:
        dtype = series.dtype
        if dtype == nw.Enum:
            return pd.Categorical(series.to_list(), dtype.categories, ordered=True)
        if dtype == nw.Categorical:
            return pd.Categorical(series.to_list())
        if zone := getattr(dtype, "time_zone", None):
            return pd.DatetimeIndex(numpy_form(series), tz="UTC").tz_convert(zone).array
        if has_numpy_form(dtype) or dtype == nw.Boolean:
            if (dtype.is_integer() or dtype == nw.Boolean) and series.null_count():
                nullable = "boolean" if dtype == nw.Boolean else str(dtype)
                return pd.array(series.to_list(), nullable)
            return numpy_form(series)
        objects = np.fromiter(series.to_list(), object, len(series))
        return objects if dtype == nw.String else pd.Series(objects).infer_objects()

    return pd.DataFrame({x.name: convert(x) for x in frame.iter_columns()})


def to_polars(frame: Any) -> Any:
    """Convert any frame to Polars, or name the column that Polars has no dtype for."""
    if frame.implementation.is_polars():
        return frame.to_native()
    columns = []
    for name in frame.columns:
        try:
            columns.append(nw.from_native(frame[:, [name]].to_polars()))
        except Exception as error:  # each library has its own
            raise TypeError(
                f"Column {name!r} cannot be converted to Polars ({error}). Convert it "
                "to text or numbers, or use set_output(transform='pandas')."
            ) from error
    return nw.concat(columns, how="horizontal").to_native()


def _is_exact(numbers: Array) -> bool:
    """Tell whether no integer can have been rounded on its way into this array."""
    if numbers.dtype.kind != "f":
        return True
    return not (np.abs(numbers) >= np.float64(EXACT_FLOAT)).any()


def _objects(series: Any) -> list[Any]:
    """Return a column as Python objects, or as NumPy times if it has nanoseconds."""
    if getattr(series.dtype, "time_unit", None) == "ns":
        times = numpy_form(series)
        if (times[~np.isnat(times)].view(np.int64) % 1000).any():
            if getattr(series.dtype, "time_zone", None):
                raise ValueError(
                    f"Column {series.name!r} has nanoseconds and a time zone, which no "
                    "array can hold. Use set_output(transform='polars') or 'pandas'."
                )
            return [np.nan if np.isnat(x) else x for x in times]
    return [np.nan if x is None else x for x in series.to_list()]
