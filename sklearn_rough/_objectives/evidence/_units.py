"""The columns that may name a *unit*: a shop or a person that has several rows.

Codes are a column's own here, and not its bins. Code 0 is a gap.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from ..._jit import kernel
from ..._table import Table
from ..._typing import Array

MAX_POSSIBLE_UNITS = 500
MAX_TRIED_IDS = 5  # each takes a pass over the whole table
# In at least this share of the rows, a unit must come back after other units' rows. Two
# units whose rows arrive at random have twice as many.
MIN_RETURNING_SHARE = 1 / 4

# A value comes back *early* if it does so within this share of the median wait. If the
# values come at random, a sixth of them do. If each comes once a date, even in another
# order each time, under a twentieth do.
EARLY_WAIT = 1 / 4
TURNS_SIGNIFICANCE = 1e-3


def possible_units(table: Table, n_rows: int) -> Array:
    """Return the columns that may name a unit, whose values can recur in some rows.

    Categories come first, and whole numbers next. Then it goes by the number of values.
    """
    n_values, encoder = table.n_values, table.encoder
    can_recur = (n_values >= 2) & (n_values <= (1 - MIN_RETURNING_SHARE) * n_rows)
    columns = np.flatnonzero(can_recur & ~encoder.is_ignored)
    is_many_categories = encoder.is_categorical[columns] & (n_values[columns] > 2)
    keys = -n_values[columns], ~table.are_whole(columns), ~is_many_categories
    return columns[np.lexsort(keys)[:MAX_POSSIBLE_UNITS]]


class Recurrence(NamedTuple):
    """How a column's values recur. Columns sort by this, with the likeliest id first.

    Nearly all ids recur, whereas amounts have a long tail of values that occur once.
    """

    is_number: bool
    share_once: float  # of the distinct values
    rows_per_value: float

    @classmethod
    def of(cls, counts: Array, is_number: bool) -> "Recurrence":
        """Describe a column by the rows of each of its values, or of a fair sample."""
        n_values = int(np.count_nonzero(counts)) or 1
        n_once = int(np.count_nonzero(counts == 1))
        return cls(is_number, n_once / n_values, float(counts.sum()) / n_values)


def likeliest_ids(recurrences: Mapping[int, Recurrence]) -> list[int]:
    """Return the few among some columns that are worth trying as the ids of units."""
    return sorted(recurrences, key=recurrences.__getitem__)[:MAX_TRIED_IDS]


def possible_ids(table: Table, n_rows: int, n_units: int) -> list[int]:
    """Return the columns of categories or whole numbers with over `n_units` values.

    Those values must be few enough to recur in `n_rows` rows.
    """
    columns = possible_units(table, n_rows)
    columns = columns[table.n_values[columns] > n_units]
    has_right_type = table.encoder.is_categorical[columns] | table.are_whole(columns)
    return np.sort(columns[has_right_type]).tolist()


def likeliest_ids_of(table: Table, n_rows: int, n_units: int) -> list[int]:
    """Return the likeliest of the `possible_ids` of a table in memory."""

    def recurrence(column: int) -> Recurrence:
        (codes,) = table.codes_of(np.arange(table.n_rows), np.array([column]))
        is_number = not table.encoder.is_categorical[column]
        return Recurrence.of(np.bincount(codes)[1:], is_number)

    columns = possible_ids(table, n_rows, n_units)
    return likeliest_ids({j: recurrence(j) for j in columns})


def rows_of_some_units(units: Array, count: int) -> Array:
    """Return at most `count` rows in order, from the units with the highest values.

    The last unit to be taken may give only its first rows.
    """
    if len(units) <= count:
        return np.arange(len(units))
    lowest = np.partition(units, -count)[-count]
    is_taken = units > lowest
    is_taken[np.flatnonzero(units == lowest)[: count - is_taken.sum()]] = True
    return np.flatnonzero(is_taken)


def take_turns(codes: Array) -> bool:
    """Tell whether values come back more regularly than they would at random.

    That marks the units of a table that lists them for one date after another.
    """
    waits = _waits(codes)
    if not len(waits):
        return False
    median = np.median(waits)
    longest_early = np.ceil(EARLY_WAIT * median)
    n_early = np.count_nonzero(waits <= longest_early)
    share_at_random = 1 - 0.5 ** (longest_early / median)
    if 2 * n_early > share_at_random * len(waits):
        return False
    return bool(bdtr(n_early, len(waits), share_at_random) < TURNS_SIGNIFICANCE)


def _waits(codes: Array) -> Array:
    """Return how many turns of other units lie between two turns of the same one.

    A turn is a run of rows with one code. Gaps are skipped.
    """
    last_turns = np.zeros(int(codes.max(initial=0)) + 1, np.int64)
    waits = np.empty(len(codes), np.int64)
    n_waits = _note_waits(np.array(codes, np.uint32), last_turns, waits)
    return waits[:n_waits]


@kernel
def _note_waits(
    codes: Array,  # (n_rows,) uint32
    last_turns: Array,  # (n_codes,) int64: scratch, 0 at first
    waits: Array,  # (n_rows,) int64: the result, in its first places
) -> int:
    """Fill in the waits by keeping each code's last turn, and count them."""
    n_waits = n_turns = 0
    for code in codes:
        was_seen = last_turns[code] > 0
        wait = n_turns - last_turns[code]
        if code == 0 or (was_seen and wait == 0):
            continue
        if was_seen:
            waits[n_waits] = wait
            n_waits += 1
        n_turns += 1
        last_turns[code] = n_turns
    return n_waits
