"""Scale columns so that the fuzzy similarity of two values is 1 - their distance."""

import numpy as np

from .._table import Table
from .._typing import Array
from ._floats import as_floats


def positions_in_widths(table: Table, width: str, gap_is_value: Array) -> Array:
    """Return each cell's position, in an array of shape (n_columns, n_rows).

    The unit is the column's range, or its standard deviation if `width` is "std". Cells
    that are 1 or more apart have a similarity of 0. So categories are put 2 apart, and
    a gap that counts as a value is put at -2. Any other gap is NaN.
    """
    positions = np.empty((len(table.columns), table.n_rows))
    for j, column in enumerate(table.columns):
        places = 2.0 * np.arange(len(column.levels))
        if column.kind != "categorical" and len(places) > 1:
            places = as_floats(column.levels)
            places = places / 2 - places[0] / 2  # halved, so that it cannot overflow
            places /= places[-1]
            if width == "std":
                counts = np.bincount(column.codes, table.weights)[1:]
                centred = places - np.average(places, weights=counts)
                places /= np.sqrt(np.average(centred**2, weights=counts))
        gap = -2 if gap_is_value[j] else np.nan
        positions[j] = np.append(gap, places)[column.codes]
    return positions
