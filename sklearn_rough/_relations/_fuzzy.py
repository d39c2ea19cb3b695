"""Fuzzy similarity: it falls from 1 to 0 as two values get one width apart."""

import numpy as np

from .._table import Table
from .._typing import Array
from ._radius import as_floats


def positions_in_widths(table: Table, width: str, gap_is_value: Array) -> Array:
    """Place all cells, (n_columns, n_rows), so that 1 apart is wholly dissimilar.

    Categories are 2 apart, and so is a gap that is a value. Any other gap is NaN.
    """
    positions = np.empty((len(table.columns), table.n_rows))
    for j, column in enumerate(table.columns):
        places = 2.0 * np.arange(len(column.levels))
        if column.kind != "categorical" and len(places) > 1:
            places = as_floats(column.levels)
            places = places / 2 - places[0] / 2  # halves, which cannot overflow
            places /= places[-1]
            if width == "std":
                counts = np.bincount(column.codes, table.weights)[1:]
                centred = places - np.average(places, weights=counts)
                places /= np.sqrt(np.average(centred**2, weights=counts))
        positions[j] = np.append(-2 if gap_is_value[j] else np.nan, places)[
            column.codes
        ]
    return positions
