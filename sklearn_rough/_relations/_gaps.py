"""Whether a gap is related to every value, or is one more value."""

import numpy as np

from .._params import check_option
from .._table import Column, Table
from .._typing import Array

# In fewer rows, one known value among gaps could be a coincidence.
MIN_TICK_BOX_ROWS = 20
# Up to this share, blank rows are strays, such as the empty lines of a spreadsheet.
STRAY_SHARE = 0.05


def gaps_as_values(table: Table, missing: str) -> Array:
    """Mask the columns in which a gap is one more value."""
    check_option(missing, "missing", ("auto", "tolerance", "value"))
    if missing != "auto":
        return np.full(len(table.columns), missing == "value")
    return np.array([_is_tick_box(column) for column in table.columns])


def without_blank_rows(table: Table, missing: str) -> Table:
    """Leave out the rows with no known value, unless their gaps are values."""
    columns = [table.columns[j] for j in np.flatnonzero(~table.encoder.is_ignored)]
    if missing == "value" or not columns or not all(c.has_gaps for c in columns):
        return table
    known = np.logical_or.reduce([column.codes > 0 for column in columns])
    n_blank = len(known) - known.sum()
    # Where there are boxes to tick, more than a stray blank row means "none ticked".
    unticked = (
        missing == "auto"
        and n_blank > STRAY_SHARE * len(known)
        and any(map(_is_tick_box, columns))
    )
    if unticked or n_blank in (0, len(known)):
        return table
    return table.take(np.flatnonzero(known))


def _is_tick_box(column: Column) -> bool:
    enough_rows = len(column.codes) >= MIN_TICK_BOX_ROWS
    return len(column.levels) == 1 and enough_rows and column.has_gaps
