"""Give a gap that a learner cannot judge its column's typical value.

A gap fails every comparison. Where the training rows have none, or hardly any, what
that does to a row would depend on which way the rules happen to face.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..._chance import FEW_ROWS
from ..._relations import gaps_tell_the_class
from ..._table import Column, Table, category_lookup, plain
from ..._typing import Array
from ._thresholds import midpoint

# With under FEW_GAPS, their rate of a class cannot be told to within a tenth. In a
# small table they must also be under SMALL_SHARE of the rows. In a large one, gaps
# under TINY_SHARE of the rows are few as well, since they would seldom pay for a rule.
FEW_GAPS = 30
SMALL_SHARE = 0.1
TINY_SHARE = 0.01


def typical_values(
    table: Table, positions: Iterable[int], exact: bool
) -> dict[int, Any]:
    """Return the typical value of those of some columns whose gaps cannot be judged.

    With `exact`, the rules are to fit every row, and so they judge any gap.
    """
    observations = table.observations
    n_rows = observations.size
    few = max(min(FEW_GAPS, SMALL_SHARE * n_rows), TINY_SHARE * n_rows)
    if exact or n_rows < FEW_ROWS:
        few = 0

    def is_judged(column: Column) -> bool:
        if not column.has_gaps:
            return False
        n_gaps = observations.counts @ (column.codes[observations.rows] == 0)
        return bool(n_gaps >= few) or gaps_tell_the_class(table, column)

    return {
        j: _typical(table.columns[j], table.weights)
        for j in positions
        if len(table.columns[j].levels) and not is_judged(table.columns[j])
    }


def _typical(column: Column, weights: Array | None) -> Any:
    """Return a column's median or, if it has no order, its most frequent value."""
    levels = column.levels
    sizes = np.bincount(column.codes, weights, len(levels) + 1)[1:]
    if column.order:
        order = np.argsort(list(map(category_lookup(column.order), levels)))
        levels, sizes = levels[order], sizes[order]
    elif column.kind == "categorical":
        return plain(levels[sizes.argmax()])
    below = sizes.cumsum()
    middle = int(below.searchsorted(below[-1] / 2))
    if below[middle] == below[-1] / 2 and levels.dtype == np.float64:
        return midpoint(levels[middle : middle + 2])
    return plain(levels[middle])


def filled(column: Column, value: Any) -> Column:
    """Return a column with its typical value in place of its gaps."""
    if not column.has_gaps:
        return column
    levels, codes = column.levels, column.codes
    if column.kind == "categorical":
        code = category_lookup(list(levels))(value)
    else:
        place = int(levels.searchsorted(np.array(value, levels.dtype)))
        code = place + 1
        if plain(levels[place]) != value:  # a median between two values
            levels = np.insert(levels, place, value)
            codes = codes + (codes >= code)
    return replace(column, levels=levels, codes=np.where(codes, codes, np.uint32(code)))
