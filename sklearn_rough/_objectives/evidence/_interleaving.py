"""Whether several series are interleaved, as when all shops are listed for each day.

A row is then more like an earlier one of its own series than like the row before it.
So a column's steps from row to row shrink once each series is gathered. In independent
rows they stay the same, and in a sorted table or a single series they grow.

Signals have the shape (n_signals, n_rows), and a mean near zero.
"""

import numpy as np
from scipy import fft

from ..._typing import Array
from ._views import without_group_means

# The squared steps must shrink by this share, which is an autocorrelation of as much,
# and by this many of their standard errors.
MIN_SHRINKAGE = 0.2
MIN_STANDARD_ERRORS = 5


def gathering_helps(signals: Array, groups: Array) -> bool:
    """Tell whether some signal is smoother within groups than from row to row."""
    order = np.argsort(groups, kind="stable")
    is_within = np.diff(groups[order]) == 0
    n_adjacent = np.count_nonzero(np.diff(groups) == 0)
    if 2 * n_adjacent >= is_within.sum():
        return False  # most rows follow one of their own group already
    signals = without_group_means(signals, groups)
    gathered_steps = np.diff(signals[:, order])[:, is_within]
    squares = np.square(gathered_steps).mean(axis=1, keepdims=True)
    return bool(_shrinkage(signals, squares, is_within.mean()).any())


def count_series(signals: Array) -> int:
    """Return how many series take turns in a fixed order, or 1 if none do."""
    n_rows = signals.shape[1]
    lags = np.arange(1, n_rows // 2 + 1)
    squares = _squared_steps(signals, lags)
    merits = _shrinkage(signals, squares, 1 - lags / n_rows).sum(axis=0)
    if not merits.any():
        return 1
    # The steps shrink at the multiples of the right lag too, so the first peak is it.
    is_high = merits >= merits.max() / 2
    is_peak = merits >= np.append(merits[1:], 0)
    return int(lags[np.argmax(is_high & is_peak)])


def _squared_steps(signals: Array, lags: Array) -> Array:
    """Return the mean squared step between rows that are each lag apart."""
    n_rows = signals.shape[1]
    length = fft.next_fast_len(n_rows + int(lags[-1]), real=True)
    powers = np.square(np.abs(fft.rfft(signals, length)))
    products = fft.irfft(powers, length)[:, lags]
    running = np.square(signals).cumsum(axis=1, dtype=float)
    of_earlier = running[:, n_rows - 1 - lags]
    of_later = running[:, -1:] - running[:, lags - 1]
    return (of_earlier + of_later - 2 * products) / (n_rows - lags)


def _shrinkage(signals: Array, squares: Array, coverage: Array | float) -> Array:
    """Return by what share other steps are smaller than those from row to row.

    `squares` are their mean squares, (n_signals, n_orders), and `coverage` is the share
    of the rows that have such a step. A shrinkage that may be chance counts as none.
    """
    own = np.square(np.diff(signals), dtype=float)
    # A signal that seldom changes has only a few steps that count.
    n_steps = np.square(own.sum(axis=1)) / (np.square(own).sum(axis=1) + 1e-30)
    shrinkage = 1 - squares / (own.mean(axis=1, keepdims=True) + 1e-30)
    standard_errors = shrinkage * np.sqrt(n_steps[:, None] * coverage)
    is_clear = (shrinkage >= MIN_SHRINKAGE) & (standard_errors >= MIN_STANDARD_ERRORS)
    return np.where(is_clear, shrinkage * coverage, 0)
