"""Decide whether a gap is related to every value (tolerance), or is one more value.

Tolerance would hide two things. One is gaps that tell the class. The other is a *tick
box*: a column with a single value, in which a gap means "no".
"""

import numpy as np
from scipy.special import gammaln

from .._chance import chance_level
from .._params import check_option
from .._table import Column, Table
from .._typing import Array

# In fewer rows, a single value among gaps could be a coincidence, as in the papers'
# tables of half a dozen rows.
MIN_TICK_BOX_ROWS = 20
# Up to this share, blank rows are strays, such as the empty lines of a spreadsheet.
STRAY_SHARE = 0.05
# The prior on the classes of the gaps is the table's shares, with the weight of this
# many rows. It is weak, since gaps that tell anything tend to tell much.
PRIOR_ROWS = 4


def gaps_as_values(table: Table, missing: str, *, prefer_tolerance: bool) -> Array:
    """Return a mask of the columns in which a gap is one more value.

    Under "auto" that is all of them or, with `prefer_tolerance`, only those where
    tolerance would hide something.
    """
    check_option(missing, "missing", ("auto", "tolerance", "value"))
    if missing != "auto" or not prefer_tolerance:
        return np.full(len(table.columns), missing != "tolerance")
    return np.array(
        [
            column.has_gaps
            and (_is_tick_box(column) or gaps_tell_the_class(table, column))
            for column in table.columns
        ]
    )


def gaps_tell_the_class(table: Table, column: Column) -> bool:
    """Tell whether the rows with a gap in a column differ in class beyond chance."""
    return _evidence(table, column.codes == 0) > _chance_level(table)


def without_blank_rows(table: Table, missing: str) -> Table:
    """Leave out the rows with no known value, unless being blank says something."""
    columns = table.used_columns()
    if missing == "value" or not columns or not all(c.has_gaps for c in columns):
        return table
    is_blank = np.logical_and.reduce([column.codes == 0 for column in columns])
    if is_blank.all() or not is_blank.any():
        return table
    if blank_rows_say_something(table, is_blank, missing):
        return table
    return table.take(np.flatnonzero(~is_blank))


def blank_rows_say_something(table: Table, is_blank: Array, missing: str) -> bool:
    """Tell whether the rows with no known value are more than strays."""
    if missing != "auto":
        return missing == "value"
    # Where there are boxes to tick, more than a stray blank row means "none".
    if is_blank.mean() > STRAY_SHARE and any(map(_is_tick_box, table.used_columns())):
        return True
    return _evidence(table, is_blank) > _chance_level(table)


def _is_tick_box(column: Column) -> bool:
    """Tell whether a column that has gaps is one value or else blank."""
    enough_rows = len(column.codes) >= MIN_TICK_BOX_ROWS
    return len(column.levels) == 1 and enough_rows


def _chance_level(table: Table) -> float:
    return chance_level(table.n_columns_with_gaps)


def _evidence(table: Table, is_marked: Array) -> float:
    """Return the log Bayes factor that the marked rows have class shares of their own.

    It compares a Dirichlet mixture of shares with drawing the rows at random. The
    quartiles of a numeric target serve as its classes.
    """
    if table.labels is None and table.numbers is None:
        return 0.0
    observations = table.observations.effective
    classes = observations.classes
    if table.numbers is not None:
        quartiles = np.quantile(table.numbers, [0.25, 0.5, 0.75])
        classes = quartiles.searchsorted(table.numbers[observations.rows])
    sizes = np.bincount(classes, observations.weights)
    drawn = np.bincount(classes, is_marked[observations.rows] * observations.weights)
    drawn, sizes = drawn[sizes > 0], sizes[sizes > 0]
    if 2 * drawn.sum() > sizes.sum():  # the smaller side is the one that was drawn
        drawn = np.maximum(sizes - drawn, 0)
    n_rows, n_drawn = sizes.sum(), drawn.sum()
    prior = PRIOR_ROWS * sizes / n_rows
    own = (gammaln(prior + drawn) - gammaln(prior)).sum()
    own -= gammaln(PRIOR_ROWS + n_drawn) - gammaln(PRIOR_ROWS)
    at_random = (gammaln(sizes + 1) - gammaln(sizes - drawn + 1)).sum()
    at_random -= gammaln(n_rows + 1) - gammaln(n_rows - n_drawn + 1)
    return float(own - at_random)
