"""Store which rows are related on each column, as windows of integer codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._table import Column, Table, column_work
from .._threads import SERIAL, Threads
from .._typing import Array
from ._radius import Radii, last_within


@dataclass(frozen=True)
class Relation:
    """Which rows are related on each column.

    Rows u and v are related on column a when ``codes[a, v]`` is 0 (a gap) or lies in
    u's window, from ``first[a, u]`` to ``last[a, u]``. A gap's window holds every code.
    """

    codes: Array  # (n_columns, n_rows) uint32
    first: Array  # (n_columns, n_rows) uint32
    last: Array  # (n_columns, n_rows) uint32
    n_codes: Array  # (n_columns,) uint32, counting the code of a gap
    is_equivalence: Array  # (n_columns,) bool: each window holds just the row's code
    separates: Array  # (n_columns,) bool: some two rows are not related on the column

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return int(self.codes.shape[1])

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return len(self.codes)

    def writable(self) -> "Relation":
        """Return the relation with its read-only arrays, such as memory maps, copied.

        To numba those are another type, for which it would compile each kernel again.
        """
        arrays = vars(self).values()
        return Relation(*(x if x.flags.writeable else np.array(x) for x in arrays))

    def select(self, columns: Any, rows: Array | None = None) -> "Relation":
        """Return the relation on some columns, and on some rows if given."""
        columns = np.asarray(columns, np.intp)
        if rows is None and np.array_equal(columns, np.arange(self.n_columns)):
            return self

        def take(table: Array) -> Array:
            return table[columns] if rows is None else table[np.ix_(columns, rows)]

        codes = take(self.codes)
        is_equivalence = self.is_equivalence[columns]
        return Relation(
            codes=codes,
            first=codes if is_equivalence.all() else take(self.first),
            last=codes if is_equivalence.all() else take(self.last),
            n_codes=self.n_codes[columns],
            is_equivalence=is_equivalence,
            separates=self.separates[columns],
        )

    def related(self, row: int, others: Array, column: int) -> Array:
        """Return a mask of the `others` that are related to `row` on one column."""
        codes = self.codes[column, others]
        inside = (self.first[column, row] <= codes) & (codes <= self.last[column, row])
        return inside | (codes == 0)


def build_relation(
    table: Table, radii: Radii, gap_is_value: Array, threads: Threads = SERIAL
) -> Relation:
    """Return the relation of a table whose columns have these radii."""
    n_columns = len(table.columns)
    is_ignored = table.encoder.is_ignored
    shape = n_columns, table.n_rows
    # If all columns are equivalences, the windows are never written and take no memory.
    codes, first, last = (np.empty(shape, np.uint32) for _ in range(3))
    n_codes = np.empty(n_columns, np.uint32)
    is_equivalence, separates = np.empty(n_columns, bool), np.empty(n_columns, bool)

    def encode(j: int) -> None:
        column = table.columns[j]
        code_of, low, high = _windows(
            column, radii.sizes[j], radii.apart.get(j), gap_is_value[j]
        )
        top = len(low) - 1  # the highest code
        # Some rows are unrelated exactly when the lowest and the highest code are.
        separates[j] = top > 1 and high[1] < top and not is_ignored[j]
        if not separates[j]:  # store it as a constant column
            codes[j] = 1
            n_codes[j] = 2
            is_equivalence[j] = True
            return
        n_codes[j] = top + 1
        keeps_gaps = column.has_gaps and code_of[0] == 0
        is_equivalence[j] = not keeps_gaps and np.array_equal(low[1:], high[1:])
        is_recoded = code_of[0] or code_of[-1] < len(column.levels) or j in radii.apart
        if not is_recoded:
            codes[j] = column.codes
        else:
            code_of.take(column.codes, out=codes[j], mode="clip")
        if not is_equivalence[j]:
            low.take(codes[j], out=first[j], mode="clip")
            high.take(codes[j], out=last[j], mode="clip")

    def copy_codes(j: int) -> None:
        first[j] = last[j] = codes[j]

    threads.map(encode, range(n_columns), work=column_work(table.n_rows, n_columns))
    if is_equivalence.all():
        first = last = codes
    else:
        exact = np.flatnonzero(is_equivalence).tolist()
        threads.map(copy_codes, exact, work=len(exact) * table.n_rows)
    return Relation(codes, first, last, n_codes, is_equivalence, separates)


def _windows(
    column: Column, radius: float, apart: Array | None, gap_is_value: bool
) -> tuple[Array, ...]:
    """Return the new code for each old code, and both ends of each new code's window.

    If the levels fall into clusters, each within the radius and out of reach of the
    next, a cluster gets one code. The values that are `apart` come after the others,
    each related only to itself. A gap that is a value gets the highest code.
    """
    is_apart = None if apart is None else np.isin(column.levels, apart)
    levels = column.levels if is_apart is None else column.levels[~is_apart]
    codes = high = np.arange(1, len(levels) + 1)
    if radius > 0 and len(codes) > 1:
        high = last_within(levels, radius) + 1
        if np.array_equal(high[high - 1], high):  # no window's end reaches further
            ends, cluster = np.unique(high, return_inverse=True)
            codes = cluster + 1
            high = np.arange(1, len(ends) + 1)
    if is_apart is not None:
        own_codes = len(high) + 1 + np.arange(is_apart.sum())
        high = np.append(high, own_codes)
        of_all = np.empty(len(is_apart), np.intp)
        of_all[~is_apart], of_all[is_apart] = codes, own_codes
        codes = of_all
    gap_code = 0
    if gap_is_value and column.has_gaps:
        gap_code = len(high) + 1
        high = np.append(high, gap_code)
    # A window starts at the first code that reaches it, so the relation is symmetric.
    low = np.cumsum(np.bincount(high, minlength=1))[: len(high)] + 1
    return (
        np.append(gap_code, codes).astype(np.uint32),
        np.append(0, low).astype(np.uint32),
        np.append(len(high), high).astype(np.uint32),
    )
