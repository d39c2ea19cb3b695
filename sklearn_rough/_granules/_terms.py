"""What one row adds to a measure, as an integer.

Integer sums do not depend on the order of rows or on how threads split them.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .._jit import helper, kernel
from .._typing import Array


class Form(IntEnum):
    """How a term depends on g, on s, and on g before the last column was added."""

    TABLES = 0  # of_size[g] - of_same[class_start[class] + s]
    IMPURITY = 1  # unit * (1 - s / g)
    IS_IMPURE = 2  # 1 if s < g, else 0
    SHRINKAGE = 3  # -unit * (1 - g / before)


class Term(NamedTuple):
    """A function of a row's counts. It must be 0 for rows that have been dropped."""

    form: int
    unit: int
    of_size: Array = np.empty(0, np.int64)
    of_same: Array = np.empty(0, np.int64)
    class_start: Array = np.empty(0, np.int64)


_TABLES, _IMPURITY, _IS_IMPURE = (
    int(Form.TABLES),
    int(Form.IMPURITY),
    int(Form.IS_IMPURE),
)


@helper
def evaluate(term: Term, size: int, same: int, before: int, label: int) -> int:
    """Return the term of one row."""
    if term.form == _TABLES:
        start = term.class_start[np.uint64(label)]
        return term.of_size[np.uint64(size)] - term.of_same[np.uint64(start + same)]
    if term.form == _IMPURITY:
        return int(term.unit * ((size - same) / size))
    if term.form == _IS_IMPURE:
        return int(same < size)
    return -int(term.unit * ((before - size) / before))


@kernel
def evaluate_rows(
    term: Term, size: Array, same: Array, before: int, labels: Array, out: Array
) -> None:
    """Write the term of each row to `out`."""
    for i in range(len(out)):
        g, s = np.int64(size[i]), np.int64(same[i])
        out[i] = evaluate(term, g, s, before, np.int64(labels[i]))
