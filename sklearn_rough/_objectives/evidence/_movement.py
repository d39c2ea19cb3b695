"""How some columns and the targets move from row to row, in one pass over the rows."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ..._typing import Array
from ._blocks import Block
from ._rows import BLOCK_LEVELS, Rows
from ._signals import Signals
from ._spectrum import Spectrum, haar
from ._views import View, without_group_means

# A column's variance must be spread over about this many rows. A rare value that falls
# on two neighbouring rows by chance would look like a series.
MIN_SPREAD_ROWS = 10
# The share of a sort key's moves that may go the other way. A second key starts again
# at each new value of the first, which with 32 bins is one move in 32. A series turns
# back in every second move.
MAX_JUMPS = 0.1


class Moves(NamedTuple):
    """How often each of some columns steps up from one row to the next, and down."""

    up: Array
    down: Array

    @property
    def n_changes(self) -> Array:
        """The number of steps either way."""
        return self.up + self.down

    @property
    def n_reversals(self) -> Array:
        """The number of steps against each one's usual direction."""
        return np.minimum(self.up, self.down)

    @property
    def is_one_way(self) -> Array:
        """The mask of those that seldom turn back."""
        return self.n_reversals <= np.maximum(MAX_JUMPS * self.n_changes, 1)


class Movement(NamedTuple):
    """What the rows show of the signals, of their columns and of the targets."""

    spectrum: Spectrum  # of what the target leaves of the signals
    squares: Array  # (n_signals,): their whole sums of squares
    is_spread: Array  # (n_signals,): whether enough rows share that variance
    of_columns: Moves
    of_targets: Moves
    n_restarts: int  # the steps to the next group, where a sort would start again


def movement_of(rows: Rows, view: View, signals: Signals) -> Movement:
    """Add up the movement in all the blocks of some rows."""
    parts = rows.in_first_pool(_movement_in_block, None, view, signals)
    energies, n_runs, squares, fourth_powers, of_columns, of_targets, n_restarts = (
        np.sum(x, axis=0) for x in zip(*parts, strict=True)
    )
    return Movement(
        spectrum=Spectrum(energies, n_runs),
        squares=squares,
        is_spread=np.square(squares) >= MIN_SPREAD_ROWS * fourth_powers,
        of_columns=Moves(*of_columns),
        of_targets=Moves(*of_targets),
        n_restarts=int(n_restarts),
    )


def _movement_in_block(
    block: Block, _: None, view: View, signals: Signals
) -> tuple[Array | Moves | int, ...]:
    values, groups = view.of(block.features(signals.design), block.groups)
    y, _groups = view.of(block.targets, block.groups)
    n_rows = values.shape[1]
    ranks = rankdata(y[0]) / n_rows  # as in a column's positions
    targets = np.vstack([y, ranks, np.ones(n_rows)])
    inverse = np.linalg.pinv(targets, rtol=1e-6).astype(values.dtype)
    explained = values @ inverse @ targets.astype(values.dtype)
    left = without_group_means(values - explained, groups)
    spectrum, _sums = haar(left, BLOCK_LEVELS)
    squares = np.square(values - values.sum(axis=1, keepdims=True) / max(n_rows, 1))
    restarts = view.restarts(groups)
    return (
        *spectrum,
        squares.sum(axis=1, dtype=float),
        np.square(squares).sum(axis=1, dtype=float),
        _moves(values[: len(signals.positions.columns)], restarts),
        _moves(y, restarts),
        len(restarts),
    )


def _moves(values: Array, restarts: Array) -> Moves:
    steps = np.diff(values)
    steps[:, restarts] = 0
    return Moves(up=(steps > 0).sum(axis=1), down=(steps < 0).sum(axis=1))
