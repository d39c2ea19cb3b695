"""The columns by which a table is sorted. They are persistent, but are no series."""

import numpy as np

from ..._relations import Bins
from ..._typing import Array
from ._blocks import Block
from ._rows import Rows
from ._views import View

# Once the keys change at more than this share of the steps, the runs between them are
# too short to show whether a further column is in order.
MAX_KEY_STEPS = 0.4


def most_changes_of_a_key(bins: Bins) -> Array:
    """Return how often each column can change its bin in rows that it sorts.

    Categories that occur once share a bin, which can come back between any two others.
    """
    n_bins_of_values = bins.sizes - 1  # one is that of the gaps
    return np.where(bins.is_numeric, n_bins_of_values, 2 * (n_bins_of_values - 1))


def with_later_keys(
    rows: Rows, view: View, bins: Bins, columns: list[int], is_key: Array
) -> Array:
    """Add to a mask of keys among some columns those that are in order given them.

    A later key moves one way for as long as the earlier ones stay the same. A column
    that then does not move at all counts too, if a key is a category: a city's average
    income is sorted whenever the city is. Beside a date, it would be a series.
    """
    has_category = not bins.is_numeric[columns][is_key].all()
    parts = rows.in_first_pool(
        _are_in_order, None, view, np.array(columns), is_key, has_category
    )
    return np.logical_and.reduce(parts)


def _are_in_order(
    block: Block, _: None, view: View, columns: Array, is_key: Array, has_category: bool
) -> Array:
    codes, places = block.codes_for(columns)
    values, groups = view.of(codes[places].astype(np.float32), block.groups)
    steps = np.diff(values)  # (n_columns, n_steps)
    steps[:, view.restarts(groups)] = 0
    is_known = (values[:, 1:] > 0) & (values[:, :-1] > 0)  # gaps may be at either end
    is_key = is_key | ~steps.any(axis=1)
    while True:
        key_changes = steps[is_key].any(axis=0)
        if key_changes.sum() > MAX_KEY_STEPS * steps.shape[1]:
            return is_key
        between = (steps * is_known)[:, ~key_changes]
        rises, falls = (between > 0).any(axis=1), (between < 0).any(axis=1)
        is_in_order = ~(rises & falls) if has_category else rises != falls
        if is_key[is_in_order].all():
            return is_key
        is_key = is_key | is_in_order
