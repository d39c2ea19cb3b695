"""The relation between rows, as plain integers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._table import Column, Table, column_work
from .._threads import SERIAL, Threads
from .._typing import Array
from ._radius import last_within


@dataclass(frozen=True)
class Relation:
    """Which rows are related on each column.

    Rows u and v are related on column a when ``codes[a, v]`` is 0 (a gap) or lies in
    u's window, from ``first[a, u]`` to ``last[a, u]``. A gap's window holds every code.
    """

    codes: Array  # (n_columns, n_rows) uint32
    first: Array  # the same
    last: Array  # the same
    n_codes: Array  # (n_columns,) uint32, with the code of a gap
    is_equivalence: Array  # the column's windows are its codes
    separates: Array  # the column tells some two rows apart

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return int(self.codes.shape[1])

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return len(self.codes)

    def writable(self) -> "Relation":
        """Return it with copies of any read-only arrays, such as joblib's memory maps.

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
        exact = self.is_equivalence[columns]
        first, last = (
            (codes,) * 2 if exact.all() else (take(self.first), take(self.last))
        )
        return Relation(
            codes, first, last, self.n_codes[columns], exact, self.separates[columns]
        )

    def related(self, row: int, others: Array, column: int) -> Array:
        """Mask the `others` that are related to `row` on one column."""
        codes = self.codes[column, others]
        inside = (self.first[column, row] <= codes) & (codes <= self.last[column, row])
        return inside | (codes == 0)


def build_relation(
    table: Table, radii: Array, gap_is_value: Array, threads: Threads = SERIAL
) -> Relation:
    """Return the relation of a table whose columns have these radii."""
    n_columns, is_ignored = len(table.columns), table.encoder.is_ignored
    shape = n_columns, table.n_rows
    # Untouched pages cost nothing, and a table of equivalences leaves the windows so.
    codes, first, last = (np.empty(shape, np.uint32) for _ in range(3))
    n_codes = np.empty(n_columns, np.uint32)
    exact, separates = np.empty(n_columns, bool), np.empty(n_columns, bool)

    def encode(j: int) -> None:
        column = table.columns[j]
        code_of, low, high = _windows(column, radii[j], gap_is_value[j])
        n_codes[j] = len(low)
        separates[j] = len(low) > 2 and high[1] < len(low) - 1 and not is_ignored[j]
        blurred = column.has_gaps and code_of[0] == 0
        exact[j] = not blurred and np.array_equal(low[1:], high[1:])
        if not separates[j]:
            codes[j], n_codes[j], exact[j] = 1, 2, True
            return
        if code_of[0] == 0 and code_of[-1] == len(column.levels):  # nothing was merged
            codes[j] = column.codes
        else:
            code_of.take(column.codes, out=codes[j], mode="clip")
        if not exact[j]:
            low.take(codes[j], out=first[j], mode="clip")
            high.take(codes[j], out=last[j], mode="clip")

    threads.map(encode, range(n_columns), work=column_work(table.n_rows, n_columns))
    if exact.all():
        first = last = codes
    else:
        first[exact] = last[exact] = codes[exact]
    return Relation(codes, first, last, n_codes, exact, separates)


def _windows(column: Column, radius: float, gap_is_value: bool) -> tuple[Array, ...]:
    """Return the new code of each of the column's codes, and each new code's window."""
    codes = high = np.arange(1, len(column.levels) + 1)
    if radius > 0 and len(codes) > 1:
        high = last_within(column.levels, radius) + 1
        if np.array_equal(high[high - 1], high):  # clusters: equivalence after all
            ends, cluster = np.unique(high, return_inverse=True)
            codes, high = cluster + 1, np.arange(1, len(ends) + 1)
    gap = 0
    if gap_is_value and column.has_gaps:
        gap = len(high) + 1
        high = np.append(high, gap)
    # Deriving one end from the other is what keeps the relation symmetric.
    low = np.cumsum(np.bincount(high, minlength=1))[: len(high)] + 1
    return tuple(
        np.concatenate([[of_gap], of_levels]).astype(np.uint32)
        for of_gap, of_levels in ((gap, codes), (0, low), (len(high), high))
    )
