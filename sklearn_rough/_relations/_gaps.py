"""Whether a gap is related to every value, or is one more value."""

import math
from itertools import compress

import numpy as np
from scipy.special import gammaln

from .._params import check_option
from .._table import Column, Table
from .._typing import Array

# In fewer rows, one known value among gaps could be a coincidence.
MIN_TICK_BOX_ROWS = 20
# Up to this share, blank rows are strays, such as the empty lines of a spreadsheet.
STRAY_SHARE = 0.05
# In at most this share of tables are any random gaps taken to tell the class.
FALSE_ALARM_RATE = 0.05
# The prior on the classes of the gaps: the table's shares, with the weight of so
# many rows. A weak one, since gaps that tell anything tend to tell much.
PRIOR_ROWS = 4


def gaps_as_values(table: Table, missing: str, *, prefer_tolerance: bool) -> Array:
    """Mask the columns in which a gap is one more value.

    Under "auto" that is all of them or, with `prefer_tolerance`, those where tolerance
    would hide something: tick boxes, and gaps that tell the class.
    """
    check_option(missing, "missing", ("auto", "tolerance", "value"))
    if missing != "auto" or not prefer_tolerance:
        return np.full(len(table.columns), missing != "tolerance")
    bar = _chance_level(table)
    return np.array(
        [
            x.has_gaps and (_is_tick_box(x) or _evidence(table, x.codes == 0) > bar)
            for x in table.columns
        ]
    )


def without_blank_rows(table: Table, missing: str) -> Table:
    """Leave out the rows with no known value, unless being blank says something."""
    columns = list(compress(table.columns, ~table.encoder.is_ignored))
    if missing == "value" or not columns or not all(c.has_gaps for c in columns):
        return table
    blank = np.logical_and.reduce([column.codes == 0 for column in columns])
    if not 0 < blank.sum() < len(blank):
        return table
    # Where there are boxes to tick, more than a stray blank row means "none ticked".
    unticked = blank.mean() > STRAY_SHARE and any(map(_is_tick_box, columns))
    if missing == "auto" and (
        unticked or _evidence(table, blank) > _chance_level(table)
    ):
        return table
    return table.take(np.flatnonzero(~blank))


def _is_tick_box(column: Column) -> bool:
    enough_rows = len(column.codes) >= MIN_TICK_BOX_ROWS
    return len(column.levels) == 1 and enough_rows and column.has_gaps


def _chance_level(table: Table) -> float:
    n_tests = sum(column.has_gaps for column in table.columns)
    return math.log(max(n_tests, 1) / FALSE_ALARM_RATE)


def _evidence(table: Table, marked: Array) -> float:
    """Return the log Bayes factor that some rows have class shares of their own.

    It compares a Dirichlet mixture of shares with drawing the rows at random, under
    which the factor exceeds t with a probability of at most 1 / t.
    """
    if table.numbers is not None:
        codes = np.quantile(table.numbers, [0.25, 0.5, 0.75]).searchsorted(
            table.numbers
        )
    elif table.labels is not None:
        codes = table.labels.codes
    else:
        return 0.0
    weights = table.weights
    sizes = np.bincount(codes, weights)
    drawn = np.bincount(codes, marked if weights is None else marked * weights)
    drawn, sizes = drawn[sizes > 0], sizes[sizes > 0]
    if 2 * drawn.sum() > sizes.sum():
        drawn = np.maximum(sizes - drawn, 0)
    prior, n, k = PRIOR_ROWS * sizes / sizes.sum(), sizes.sum(), drawn.sum()
    own = (gammaln(prior + drawn) - gammaln(prior)).sum()
    own -= gammaln(PRIOR_ROWS + k) - gammaln(PRIOR_ROWS)
    at_random = (gammaln(sizes + 1) - gammaln(sizes - drawn + 1)).sum()
    at_random -= gammaln(n + 1) - gammaln(n - k + 1)
    return float(own - at_random)
