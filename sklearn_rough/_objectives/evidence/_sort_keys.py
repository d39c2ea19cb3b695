"""The columns by which a table is sorted. They are persistent, but are no series."""

from typing import NamedTuple

import numpy as np

from ..._relations import Bins
from ..._typing import Array
from ._blocks import Block
from ._kernels import Design
from ._rows import BLOCK_LEVELS, Rows
from ._spectrum import STRETCH_ROWS, Spectrum, haar
from ._views import View, without_group_means

# Once the keys change at more than this share of the steps, the runs between them are
# too short to show whether a further column is in order.
MAX_KEY_STEPS = 0.4
# Keys mark out runs of rows while those stay this long on average. A shorter run would
# lose too much of a series with its mean.
MIN_RUN_ROWS = 16
# The widest bin of a date is less than this many times as wide as most of them, even if
# the rows per day triple over time. That of a normal quantity is over four times.
MAX_WIDTH_OF_TIME = 3


def most_changes_of_a_key(bins: Bins) -> Array:
    """Return how often each column can change its bin in rows that it sorts.

    Categories that occur once share a bin, which can come back between any two others.
    """
    n_bins_of_values = bins.sizes - 1  # one is that of the gaps
    return np.where(bins.is_numeric, n_bins_of_values, 2 * (n_bins_of_values - 1))


def is_evenly_spread(bins: Bins, column: int) -> bool:
    """Tell whether a column's values are spread like dates or codes, and no measure."""
    widths = np.diff(bins.values[bins.of(column)][1:])  # bin 0 is that of the gaps
    if not len(widths):
        return False
    return bool(widths.max() < MAX_WIDTH_OF_TIME * np.median(widths))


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


class BesideKeys(NamedTuple):
    """What some keys leave of the signals, and then of the targets."""

    spectrum: Spectrum
    extents: Array  # the share of the table over which each still varies
    target_is_a_key: bool


def beside_keys(rows: Rows, view: View, signals: Design, keys: Array) -> BesideKeys:
    """Take the effects of some keys out of some signals and the targets."""
    parts = rows.in_first_pool(_without_means_of_keys, None, view, signals, keys)
    *sums, by_stretch = zip(*parts, strict=True)
    energies, n_runs, n_moves = (np.sum(x, axis=0) for x in sums)
    squares = np.hstack(by_stretch)
    if_even = np.square(squares.mean(axis=1))
    rises, falls = n_moves > 0
    return BesideKeys(
        spectrum=Spectrum(energies, n_runs),
        extents=if_even / (np.square(squares).mean(axis=1) + 1e-30),
        target_is_a_key=bool((rises != falls).any()),
    )


def _without_means_of_keys(
    block: Block, _: None, view: View, signals: Design, keys: Array
) -> tuple[Array, ...]:
    """Take out the means of the keys' runs, and then those of each key's bins.

    Besides the spectrum, return how often each target rises and falls within the runs,
    and the sums of squares in stretches of rows.
    """
    values = np.vstack([block.features(signals), block.targets])
    values, groups = view.of(values, block.groups)
    codes, places = block.codes_for(keys)
    bins = view.of(codes[places].astype(np.float32), block.groups)[0]
    changes = np.diff(bins) != 0  # (n_keys, n_steps)
    marks_runs = MIN_RUN_ROWS * changes.sum(axis=1) <= changes.shape[1]
    starts_a_run = changes[marks_runs].any(axis=0)
    starts_a_run[view.restarts(groups)] = True
    steps = np.diff(values[-len(block.targets) :])[:, ~starts_a_run]
    n_moves = np.array([(steps > 0).sum(axis=1), (steps < 0).sum(axis=1)])

    runs = np.append(0, starts_a_run.cumsum())[: values.shape[1]]
    # The bins' means shift the runs a little, so those are centred again.
    for labels in (runs, *bins[~marks_runs], runs):
        values = without_group_means(values, labels, min_rows=1)
    stretches = np.arange(0, values.shape[1], STRETCH_ROWS)
    by_stretch = np.add.reduceat(np.square(values), stretches, axis=1)
    return *haar(values, BLOCK_LEVELS)[0], n_moves, by_stretch
