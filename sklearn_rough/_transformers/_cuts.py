"""Nguyen's maximal-discernibility cuts.

A *block* is a set of rows that no cut so far separates. Each round finds the cut that
separates the most pairs of rows of different classes within the blocks, and splits the
blocks by it. In the global method a round has one cut for all blocks. In the local
method it has one for each block.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from .._chance import chance_level
from .._jit import kernel
from .._threads import Threads
from .._typing import Array

# The class shares on each side of a cut are shrunk towards the table's, with the weight
# of this many rows. For two classes of equal size, that is the uniform prior.
PRIOR_ROWS = 2.0


class Cut(NamedTuple):
    """A cut between two codes of a column."""

    column: int
    low: int
    high: int


class _Blocks(NamedTuple):
    """The blocks that hold several classes. A *cell* is one class of one block."""

    cell_of: Array  # (n_rows,) int32; -1 for a row that is in none of them
    block_of: Array  # (n_cells,) int64
    sizes: Array  # (n_cells,) int64
    priors: Array  # (n_cells,) float64: the prior's rows of the cell's class


class _Round(NamedTuple):
    """The cuts of one round. Each array has the shape (n_cuts,)."""

    columns: Array
    gains: Array  # the pairs that the cut separates; 0 if none was found
    lows: Array  # the code below the cut
    highs: Array  # the next code that occurs in the cut's blocks


def find_cuts(
    codes: Sequence[Array],
    labels: Array,
    is_local: bool,
    tol: float | Literal["auto"],
    threads: Threads,
) -> Iterator[Cut]:
    """Yield the cuts, the best of each round first; code 0 is a gap."""
    orders = threads.map(np.argsort, codes, work=100 * len(codes) * len(labels))
    shares = np.bincount(labels) / len(labels)
    level = chance_level(len(codes)) if tol == "auto" else -math.inf
    blocks, n_pairs = _impure_blocks(np.zeros(len(labels), np.int64), labels, shares)
    allowed = 0 if tol == "auto" else n_pairs * tol
    while codes and n_pairs > allowed:
        is_open = blocks.cell_of >= 0
        if 2 * is_open.sum() < len(orders[0]):  # most of a sweep would be skipped rows
            orders = [order[is_open[order]] for order in orders]
        best = _best_cuts(codes, orders, blocks, is_local, level, threads)
        if not best.gains.any():
            return
        ranking = np.argsort(-best.gains, kind="stable")
        for i in ranking[: np.count_nonzero(best.gains)].tolist():
            high = best.highs[i] if is_local else best.lows[i] + 1
            yield Cut(int(best.columns[i]), int(best.lows[i]), int(high))
            n_pairs -= int(best.gains[i])
            if n_pairs <= allowed:
                return
        parts = _split(codes, blocks, best, is_local)
        blocks, n_pairs = _impure_blocks(parts, labels, shares)


def _split(
    codes: Sequence[Array], blocks: _Blocks, best: _Round, is_local: bool
) -> Array:
    """Return a number for each row's new block, or -1 if it needs no further cut.

    A block splits in three: the gaps, the rows below its cut, and those above.
    """
    block = blocks.block_of[blocks.cell_of]
    cut = block if is_local else np.zeros_like(block)
    is_split = (blocks.cell_of >= 0) & (best.gains > 0)[cut]
    code = np.zeros_like(block)  # each row's, in the column of its cut
    for j in np.unique(best.columns[best.gains > 0]):
        rows = np.flatnonzero(is_split & (best.columns == j)[cut])
        code[rows] = codes[j][rows]
    return np.where(is_split, 3 * block + (code > 0) + (code > best.lows[cut]), -1)


def _impure_blocks(parts: Array, labels: Array, shares: Array) -> tuple[_Blocks, int]:
    """Return the parts with several classes, and their pairs of different classes."""
    n_classes = len(shares)
    keys = np.where(parts < 0, -1, parts * n_classes + labels)
    keys, cell_of, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    _, part_of, n_cells = np.unique(
        keys // n_classes, return_inverse=True, return_counts=True
    )
    # Renumber the impure parts and their cells from 0.
    is_impure = n_cells > 1
    is_kept = is_impure[part_of]
    block_of = (is_impure.cumsum() - 1)[part_of][is_kept]
    new_cell = np.where(is_kept, is_kept.cumsum() - 1, -1).astype(np.int32)
    sizes = sizes[is_kept]
    priors = PRIOR_ROWS * shares[keys[is_kept] % n_classes]
    totals = np.bincount(block_of, sizes).astype(np.int64)
    n_pairs = int(totals @ totals - sizes @ sizes) // 2
    return _Blocks(new_cell[cell_of], block_of, sizes, priors), n_pairs


def _best_cuts(
    codes: Sequence[Array],
    orders: list[Array],
    blocks: _Blocks,
    is_local: bool,
    level: float,
    threads: Threads,
) -> _Round:
    """Sweep every column, and take each of the round's cuts from the best one."""
    n_blocks = int(blocks.block_of[-1]) + 1
    n_cuts = n_blocks if is_local else 1

    def sweep(j: int) -> Array:
        best = np.zeros((3, n_cuts), np.int64)
        _sweep(
            orders[j],
            codes[j],
            blocks,
            is_local,
            level,
            np.zeros((len(blocks.sizes), 2), np.int64),
            np.zeros((n_blocks, 2), np.int64),
            np.zeros((n_cuts, 2), np.int64),
            np.zeros(n_cuts),
            best,
        )
        return best

    work = 10 * len(codes) * len(orders[0])
    found = np.array(threads.map(sweep, range(len(codes)), work=work))
    columns = found[:, 0].argmax(axis=0)
    gains, lows, highs = found[columns, :, np.arange(n_cuts)].T
    return _Round(columns, gains, lows, highs)


@kernel
def _sweep(
    order: Array,  # (some,) int64: at least the blocks' rows, by rising code
    codes: Array,  # (n_rows,) uint32
    blocks: _Blocks,
    is_local: bool,
    level: float,  # the evidence that a cut needs, or -inf
    by_cell: Array,  # (n_cells, 2) int64 zeros: the known rows left and right
    by_block: Array,  # (n_blocks, 2) int64 zeros: the same
    by_cut: Array,  # (n_cuts, 2) int64 zeros: the pairs separated, the latest code
    evidence: Array,  # (n_cuts,) float64 zeros
    best: Array,  # (3, n_cuts) int64 zeros, output: the pairs, the low and high code
) -> None:
    """Find a column's best cuts, by moving its rows from right to left in turn.

    A row that moves is separated from the rows of other classes on the right, and joins
    those on the left. The evidence is the log Bayes factor that each side has its own
    class shares. It changes by how much better the left side predicts the row's
    class than the right side did.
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
        cut = block * is_local  # the global method has only cut 0
        pairs, latest = by_cut[cut, 0], by_cut[cut, 1]
        if code != latest and pairs > best[0, cut] and evidence[cut] > level:
            best[0, cut], best[1, cut], best[2, cut] = pairs, latest, code
        left, own_left = by_block[block, 0], by_cell[cell, 0]
        right, own_right = by_block[block, 1], by_cell[cell, 1]
        by_cut[cut, 0] = pairs + (right - own_right) - (left - own_left)
        by_cut[cut, 1] = code
        by_block[block, 0], by_cell[cell, 0] = left + 1, own_left + 1
        if level > -np.inf:
            prior = blocks.priors[cell]
            evidence[cut] += math.log(
                (own_left + prior)
                * (right + PRIOR_ROWS)
                / ((left + PRIOR_ROWS) * (own_right + prior))
            )
