"""What one row adds to a measure, as an integer.

Integer sums do not depend on the order of rows or on how threads split them.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .._jit import helper, kernel
from .._typing import Array


class Form(IntEnum):
    """The formula of a term. Two of them compare g with a row's `reference` count."""

    TABLES = 0  # size_table[g] - same_table[class_offsets[class] + s]
    IS_IMPURE = 1  # 1 if s < g, else 0
    SHRINKAGE = 2  # -unit * (1 - g / reference), which is g before the last column
    IMPURITY = 3  # unit * (1 - s / g)
    EXCESS = 4  # unit * (1 - reference / g), which is g under all columns


class Term(NamedTuple):
    """A function of a row's counts, which is 0 for a row alone in its granule."""

    form: int
    unit: int  # the integer that stands for 1
    size_table: Array = np.empty(0, np.int64)
    same_table: Array = np.empty(0, np.int64)
    class_offsets: Array = np.empty(0, np.int64)

    def is_zero_when_pure(self) -> bool:
        """Tell whether the term is 0 for every row whose granule is pure (s = g)."""
        if self.form == Form.TABLES:
            same_for_all = not self.class_offsets.any()
            return same_for_all and np.array_equal(self.size_table, self.same_table)
        return self.form in (Form.IS_IMPURE, Form.IMPURITY)


IMPURE_TERM = Term(int(Form.IS_IMPURE), 1)  # its sum is the number of rows in conflict

# Kernels compare `Term.form` with plain integers.
_TABLES = int(Form.TABLES)
_IS_IMPURE = int(Form.IS_IMPURE)
_SHRINKAGE = int(Form.SHRINKAGE)
_EXCESS = int(Form.EXCESS)


@helper
def evaluate(term: Term, size: int, same: int, reference: int, label: int) -> int:
    """Return the term of one row.

    Here and in the other kernels an index is cast to unsigned, which spares the test
    that numba would make for a negative one.
    """
    if term.form == _TABLES:
        entry = np.uint64(term.class_offsets[np.uint64(label)] + same)
        return term.size_table[np.uint64(size)] - term.same_table[entry]
    if term.form == _IS_IMPURE:
        return int(same < size)
    if term.form == _SHRINKAGE:
        return -int(term.unit * ((reference - size) / reference))
    if term.form == _EXCESS:
        return int(term.unit * ((size - reference) / size))
    return int(term.unit * ((size - same) / size))


@kernel
def evaluate_rows(
    term: Term,
    size: Array,  # (n_open,) uint32: g
    same: Array,  # (n_open,) uint32: s
    reference: Array,  # (n_open,) uint32: see `Form`
    labels: Array,  # (n_open,) uint32
    out: Array,  # (n_open,) int64
) -> None:
    """Write the term of each row to `out`."""
    for i in range(len(out)):
        g, s = np.int64(size[i]), np.int64(same[i])
        out[i] = evaluate(term, g, s, np.int64(reference[i]), np.int64(labels[i]))
