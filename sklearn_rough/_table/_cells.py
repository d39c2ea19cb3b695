"""Factorize one column of any container into distinct values and codes."""

import datetime
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np

from .._typing import Array
from ._values import has_zone

EXACT_FLOAT = 2**53  # a float64 holds every whole number up to this
# Integers are counted in linear time, and not sorted, if their range is at most this
# many times their number. The counters then take about as much memory as a sort does.
_MAX_RANGE_PER_ROW = 4


@dataclass(frozen=True)
class Cells:
    """A column as stored: row ``i`` holds ``levels[codes[i] - 1]``; code 0 is a gap.

    Levels of a numeric or temporal dtype are sorted and distinct. Levels of dtype
    object are still raw: in any order, and with any spelling of a gap among them.
    """

    levels: Array
    codes: Array
    typed_categorical: bool = False  # whether the dtype is categorical or boolean
    utc: bool = False  # whether the dates had a time zone, and were converted to UTC
    order: tuple[Any, ...] = ()  # all categories, if their dtype orders them
    special: Array | None = None  # as in `Column`

    def recode(self, levels: Array, new_codes: Array) -> "Cells":
        """Return cells with new levels. `new_codes` has a code for each old level."""
        lookup = np.concatenate([[0], new_codes]).astype(np.uint32)
        return replace(self, levels=levels, codes=lookup.take(self.codes))

    def keep(self, mask: Array) -> "Cells":
        """Keep some levels. The rows of the others become gaps."""
        if mask.all():
            return self
        return self.recode(self.levels[mask], mask.cumsum() * mask)

    def take(self, rows: Array) -> "Cells":
        """Keep some rows, and the levels that occur in them."""
        codes = self.codes[rows]
        occurs = np.bincount(codes, minlength=len(self.levels) + 1)[1:] > 0
        return replace(self, codes=codes).keep(occurs)

    def spread(self, known: Array) -> "Cells":
        """Put these cells in the rows where `known` is true, and gaps in the others."""
        codes = np.zeros(len(known), np.uint32)
        codes[known] = self.codes
        return replace(self, codes=codes)


def from_array(values: Array) -> Cells:
    """Factorize a 1-D NumPy array."""
    values = np.ascontiguousarray(values)
    kind = values.dtype.kind
    if kind == "b":
        return replace(from_array(values.astype(object)), typed_categorical=True)
    if kind in "fMm" and (gaps := np.isnan(values)).any():
        return from_array(values[~gaps]).spread(~gaps)
    if kind in "iufMm":
        return from_quantities(values)
    items = values.tolist()
    distinct = dict.fromkeys(items)
    # Within one zone Python compares wall clocks, which repeat when summer time ends.
    if any(map(has_zone, distinct)):
        items = [x.astimezone(datetime.UTC) if has_zone(x) else x for x in items]
        distinct = dict.fromkeys(items)
    code_of = {item: code for code, item in enumerate(distinct, 1)}
    codes = np.fromiter(map(code_of.__getitem__, items), np.uint32, len(items))
    return Cells(np.fromiter(code_of, object, len(code_of)), codes)


def from_quantities(values: Array) -> Cells:
    """Factorize numbers or times without gaps."""
    cells = _factorize_sorted(as_integers_if_whole(values))
    levels = cells.levels
    if levels.dtype.kind == "f" and levels.itemsize not in (4, 8):
        # Through text, a float16 0.1 becomes 0.1. Long doubles may lose digits.
        levels = levels.astype(str).astype(np.float64)
        if (levels[1:] == levels[:-1]).any():
            raise TypeError("its numbers differ by less than a float64 can hold")
        return replace(cells, levels=levels)
    return cells


def as_integers_if_whole(values: Array) -> Array:
    """Return whole numbers as int64, since a gap may have made their column float."""
    if values.dtype.kind == "f" and (values == np.rint(values)).all():
        if float(np.abs(values).max(initial=0)) <= EXACT_FLOAT:
            return values.astype(np.int64)
    elif values.dtype.kind in "iu" and values.dtype != np.uint64:
        return values.astype(np.int64, copy=False)
    return values


def _factorize_sorted(values: Array) -> Cells:
    if len(values) == 1:  # a row that is predicted by itself
        return Cells(values.copy(), np.ones(1, np.uint32))
    if values.dtype.kind == "i" and len(values):
        low = values.min()
        if int(values.max()) - int(low) < _MAX_RANGE_PER_ROW * len(values):
            offsets = values - low if low else values
            present = np.bincount(offsets) > 0
            if present.all():
                codes = np.add(offsets, 1, dtype=np.uint32, casting="unsafe")
            else:
                codes = np.cumsum(present, dtype=np.uint32).take(offsets)
            return Cells(np.flatnonzero(present) + low, codes)
    levels, inverse = np.unique(values, return_inverse=True)
    return Cells(levels, np.add(inverse, 1, dtype=np.uint32, casting="unsafe"))


def from_pandas(series: Any) -> Cells:
    """Factorize a pandas Series of any dtype."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(series.to_numpy())
    if dtype.name == "category":
        cells = _from_pandas_codes(series.array.codes, dtype.categories, typed=True)
        return replace(cells, order=declared_order(series))
    if dtype.name.startswith("period"):
        return from_pandas(series.dt.to_timestamp())
    utc = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None) is not None
    if utc or dtype.kind in "iuf":
        known = series.notna().to_numpy(bool)
        series = series[known]
        if utc:
            series = series.dt.tz_convert(None)
        values = series.to_numpy(getattr(series.dtype, "numpy_dtype", None))
        return replace(from_array(values).spread(known), utc=utc)
    typed = dtype.kind == "b" or dtype.name.startswith("dictionary")
    if len(series) == 1 and not typed:  # a row that is predicted by itself
        return from_array(np.fromiter(series.tolist(), object, 1))
    codes, uniques = series.factorize()
    if dtype.name == "object" and any(map(has_zone, uniques[:1])):
        return from_array(series.to_numpy())
    cells = _from_pandas_codes(codes, uniques, typed)
    return replace(cells, order=declared_order(series)) if typed else cells


def _from_pandas_codes(codes: Array, uniques: Any, typed: bool) -> Cells:
    """Convert pandas' codes, in which -1 is a gap, and drop the unused levels."""
    codes = np.add(codes, 1, dtype=np.intp)
    used = np.bincount(codes, minlength=len(uniques) + 1)[1:] > 0
    levels = np.fromiter(uniques.tolist(), object, len(uniques))
    return Cells(levels, codes.astype(np.uint32), typed).keep(used)


def from_narwhals(series: Any) -> Cells:
    """Factorize a Polars or Arrow column, as objects if NumPy lacks its dtype."""
    dtype = series.dtype
    if has_numpy_form(dtype):
        known = ~series.is_null().to_numpy()
        cells = from_array(numpy_form(series.drop_nulls())).spread(known)
        return replace(cells, utc=getattr(dtype, "time_zone", None) is not None)
    cells = from_array(np.fromiter(series.to_list(), object, len(series)))
    typed = dtype in (nw.Categorical, nw.Enum, nw.Boolean)
    order = declared_order(series.to_native()) if typed else ()
    return replace(cells, typed_categorical=typed, order=order)


def declared_order(column: Any) -> tuple[Any, ...]:
    """Return a pandas, Polars or Arrow column's categories, if they are ordered."""
    dtype: Any = getattr(column, "dtype", None)
    if hasattr(dtype, "pyarrow_dtype"):
        column = getattr(column, "array", column).__arrow_array__()
    if getattr(getattr(column, "type", None), "ordered", False):
        whole = column.combine_chunks() if hasattr(column, "chunks") else column
        return tuple(whole.dictionary.to_pylist())
    is_ordered = getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum"
    return tuple(dtype.categories) if is_ordered else ()


def has_numpy_form(dtype: Any) -> bool:
    """Tell whether NumPy has a dtype for the values of a narwhals one."""
    if dtype.is_integer():
        return dtype not in (nw.Int128, nw.UInt128)
    return dtype.is_float() or dtype in (nw.Datetime, nw.Date, nw.Duration)


def numpy_form(series: Any) -> Array:
    """Return a Polars or Arrow column as an array; dates with a zone are in UTC."""
    if getattr(series.dtype, "time_zone", None) is not None:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return series.to_numpy()
