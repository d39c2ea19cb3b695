"""Nguyen's maximal-discernibility cuts.

The rows are kept in blocks, which no cut so far parts. A *team* is the rows that share
one cut in a round: all of them in the global method, and each block in the local one.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from .._jit import kernel
from .._objectives import chance_level
from .._threads import Threads
from .._typing import Array

PRIOR_ROWS = 2.0  # the weight of the prior on a block's classes, which is the table's


class Cut(NamedTuple):
    """A cut between two codes of a column."""

    column: int
    low: int
    high: int


class _Blocks(NamedTuple):
    """The blocks that hold several classes. A *cell* is one class of one block."""

    cell_of: Array  # (n_rows,) int32; -1 for a row in a pure block
    block_of: Array  # (n_cells,) int64
    sizes: Array  # (n_cells,) int64
    priors: Array  # (n_cells,) float64


def find_cuts(
    codes: Sequence[Array],
    labels: Array,
    is_local: bool,
    tol: float | Literal["auto"],
    threads: Threads,
) -> Iterator[Cut]:
    """Yield the cuts, the best of each round first; code 0 is a gap."""
    orders = threads.map(np.argsort, codes, work=100 * len(codes) * len(labels))
    shares, parts = np.bincount(labels) / len(labels), np.zeros(len(labels), np.int64)
    level = chance_level(len(codes)) if tol == "auto" else -math.inf
    allowed = None
    while codes:
        blocks, n_pairs = _open_blocks(parts, labels, shares)
        allowed = (
            n_pairs * (0 if tol == "auto" else tol) if allowed is None else allowed
        )
        if n_pairs <= allowed:
            return
        is_open = blocks.cell_of >= 0
        if 2 * is_open.sum() < len(orders[0]):
            orders = [order[is_open[order]] for order in orders]
        columns, gains, lows, highs = _best(
            codes, orders, blocks, is_local, level, threads
        )
        teams = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)]
        if not len(teams):
            return
        for team in teams.tolist():
            high = highs[team] if is_local else lows[team] + 1
            yield Cut(int(columns[team]), int(lows[team]), int(high))
            if (n_pairs := n_pairs - int(gains[team])) <= allowed:
                return
        block = blocks.block_of[blocks.cell_of]
        team_of = block * is_local
        goes_on, values = is_open & (gains > 0)[team_of], np.zeros_like(block)
        for j in np.unique(columns[teams]):
            rows = np.flatnonzero(goes_on & (columns == j)[team_of])
            values[rows] = codes[j][rows]
        parts = np.where(
            goes_on, 3 * block + (values > 0) + (values > lows[team_of]), -1
        )


def _open_blocks(parts: Array, labels: Array, shares: Array) -> tuple[_Blocks, int]:
    """Return the impure ones among the parts from 0 up, and their conflicting pairs."""
    keys = np.where(parts < 0, -1, parts * len(shares) + labels)
    keys, cell_of, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    _, part_of, n_cells = np.unique(
        keys // len(shares), return_inverse=True, return_counts=True
    )
    is_open = (n_cells > 1)[part_of]
    block_of, sizes = ((n_cells > 1).cumsum() - 1)[part_of][is_open], sizes[is_open]
    cell_of = (is_open.cumsum() * is_open - 1).astype(np.int32)[cell_of]
    totals = np.bincount(block_of, sizes).astype(np.int64)
    priors = PRIOR_ROWS * shares[keys[is_open] % len(shares)]
    n_pairs = int(totals @ totals - sizes @ sizes) // 2
    return _Blocks(cell_of, block_of, sizes, priors), n_pairs


def _best(
    codes: Sequence[Array],
    orders: list[Array],
    blocks: _Blocks,
    is_local: bool,
    level: float,
    threads: Threads,
) -> tuple[Array, ...]:
    """Return each team's best column, its gain, and the codes around its cut."""
    n_blocks = int(blocks.block_of[-1]) + 1
    n_teams = n_blocks if is_local else 1

    def sweep(j: int) -> Array:
        by_cell = np.zeros((len(blocks.sizes), 2), np.int64)
        by_block, by_team = (np.zeros((n, 2), np.int64) for n in (n_blocks, n_teams))
        best, evidence = np.zeros((3, n_teams), np.int64), np.zeros(n_teams)
        scratch = by_cell, by_block, by_team, evidence
        _sweep(orders[j], codes[j], blocks, is_local, level, *scratch, best)
        return best

    work = 10 * len(codes) * len(orders[0])
    found = np.array(threads.map(sweep, range(len(codes)), work=work))
    columns = found[:, 0].argmax(axis=0)
    return columns, *found[columns, :, np.arange(n_teams)].T


@kernel
def _sweep(
    order: Array,  # (some,) int64: all open rows and maybe others, by rising code
    codes: Array,  # (n_rows,) uint32
    blocks: _Blocks,
    is_local: bool,
    level: float,  # the evidence that a cut needs, or -inf
    by_cell: Array,  # (n_cells, 2) int64 zeros: the known rows left and right
    by_block: Array,  # (n_blocks, 2) int64 zeros: the same
    by_team: Array,  # (n_teams, 2) int64 zeros: the pairs parted, and the latest code
    evidence: Array,  # (n_teams,) float64 zeros
    best: Array,  # (3, n_teams) int64 zeros, output: the pairs, the low and high code
) -> None:
    """Move the rows from right to left of a cut, and update what the cut is worth.

    A row is parted from the other classes on the right, and joins those on the left.
    The evidence is the log Bayes factor that the two sides have their own class shares:
    it changes by how much better the left side predicts the row than the right did.
    """
    for cell in range(len(blocks.sizes)):
        by_cell[cell, 1] = blocks.sizes[cell]
        by_block[blocks.block_of[cell], 1] += blocks.sizes[cell]
    for row in order:
        cell = blocks.cell_of[row]
        if cell < 0:
            continue
        block, code = blocks.block_of[cell], codes[row]
        by_cell[cell, 1] -= 1
        by_block[block, 1] -= 1
        if code == 0:
            continue
        team = block * is_local
        pairs, latest = by_team[team, 0], by_team[team, 1]
        if code != latest and pairs > best[0, team] and evidence[team] > level:
            best[0, team], best[1, team], best[2, team] = pairs, latest, code
        left, own_left = by_block[block, 0], by_cell[cell, 0]
        right, own_right = by_block[block, 1], by_cell[cell, 1]
        by_team[team, 0] = pairs + (right - own_right) - (left - own_left)
        by_team[team, 1] = code
        by_block[block, 0], by_cell[cell, 0] = left + 1, own_left + 1
        if level > -np.inf:
            prior = blocks.priors[cell]
            evidence[team] += math.log(
                (own_left + prior)
                * (right + PRIOR_ROWS)
                / ((left + PRIOR_ROWS) * (own_right + prior))
            )
