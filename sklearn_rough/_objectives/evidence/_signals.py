"""The *signals* of a column: the things about it that can last from row to row.

The first is its position: how high or low it is. But a column can also look related to
a drifting target because it has calm and wild spells, or spells of gaps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._typing import Array
from ._kernels import Design
from ._prior import Factor, Prior, pack


class Signals(NamedTuple):
    """The positions of some columns, followed by their other signals."""

    design: Design
    owners: Array  # (n_signals,): the place of each one's column among those columns
    positions: Design  # the first signals alone


def signals_of(prior: Prior, columns: Sequence[int]) -> Signals:
    """Return each column's position, its distance from the middle, and its gaps."""
    positions = [prior.positions(column) for column in columns]
    signals = list(enumerate(positions))
    for place, (column, values) in enumerate(positions):
        weights = prior.bins.weights[prior.bins.of(column)]
        is_gap = np.arange(len(values)) == 0
        if np.count_nonzero(weights[1:]) > 2:
            distances = np.abs(values)
            distances -= distances[1:] @ weights[1:] / weights[1:].sum()
            signals.append((place, Factor(column, distances * ~is_gap)))
        if weights[0] and prior.gap_is_value:
            signals.append((place, Factor(column, is_gap - weights[0] / weights.sum())))
    return Signals(
        design=pack([(factor,) for _, factor in signals]),
        owners=np.array([place for place, _ in signals], np.intp),
        positions=prior.positions_of(columns),
    )
