"""What effects a column's bins may be expected to have, in log odds.

The prior is normal. It is held as a *basis*: a few values for each bin, called
*directions*, whose coefficients are independent and standard normal. So neighbouring
bins of a number share their evidence, and a small bin counts for little.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import helmert

from ..._relations import Bins
from ..._typing import Array
from ._kernels import PAIR_VARIANCE, BinPrior, Design

# The prior variances of a numeric column's slope, smooth bumps and gaps, and of a
# category's effect. They were tuned on the AUC of half of the benchmark's tables.
SLOPE_VARIANCE = 0.5
BUMP_VARIANCE = 0.28
GAP_VARIANCE = 0.5
CATEGORY_VARIANCE = 0.36
SPECIAL_VARIANCE = GAP_VARIANCE  # a special value is often the code of a gap
BUMP_CENTRES = np.array([-1.5, -0.5, 0.5, 1.5])  # in deviations; they span the bulk
BUMP_SPREAD = 0.75  # twice the variance; bumps overlap, so their sum is smooth
# Nobody knows the size of an effect, so the prior is an even mixture of these multiples
# of the variances: half, once and twice the deviation.
SCALES = np.array([0.25, 1.0, 4.0])
# A bin lies at most this many deviations out. Otherwise a rare value would be expected
# to have a huge effect.
MAX_POSITION = 4
# A direction with less than this share of a column's variance only costs time.
MIN_DIRECTION_SHARE = 0.01
# The regression's time grows with the square of its features. So a column with more
# categories than this is *many-valued*, and joins it with an effect for each instead.
MAX_DIRECTIONS = 16


class Factor(NamedTuple):
    """A value for each bin of a column."""

    column: int
    values: Array


# A value for each row: one factor, or the product of two.
Feature: TypeAlias = tuple[Factor, ...]


class Prior:
    """The prior of every column of a table.

    Without `gap_is_value` a gap has no effect of its own.
    """

    def __init__(self, bins: Bins, gap_is_value: bool = True) -> None:
        self.bins = bins
        self.gap_is_value = gap_is_value
        is_gap = np.zeros(len(bins.weights), bool)
        is_gap[bins.starts[:-1]] = True
        has_effect = (bins.weights > 0) & (gap_is_value | ~is_gap)
        n_effects = bins.by_column(has_effect.astype(np.int64))
        self.varies = n_effects > 1
        self.is_many_valued = ~bins.is_numeric & (n_effects > MAX_DIRECTIONS)

        positions = _positions(bins, is_gap)
        basis, n_directions = _numeric_basis(bins, positions, is_gap, gap_is_value)
        if gap_is_value:
            _place_lone_values(bins, positions, is_gap)
        is_category = np.repeat(~bins.is_numeric, bins.sizes)
        basis[is_category, 0] = CATEGORY_VARIANCE**0.5 * has_effect[is_category]
        self.of_bins = BinPrior(
            starts=bins.starts,
            basis=basis,
            n_directions=n_directions * bins.is_numeric,
            positions=positions,
            scales=SCALES,
        )
        self._directions: dict[int, list[Feature]] = {}

    def positions(self, column: int) -> Factor:
        """Return where a column's bins lie, with a mean of 0 and a variance near 1."""
        return Factor(column, self.of_bins.positions[self.bins.of(column)])

    def positions_of(self, columns: Sequence[int] | Array) -> Design:
        """Return the positions of some columns as features."""
        return pack([(self.positions(column),) for column in columns])

    def interaction(self, column: int, partner: int) -> Feature:
        """Return the feature by which two columns act together."""
        scaled = PAIR_VARIANCE**0.5 * self.positions(column).values
        return Factor(column, scaled), self.positions(partner)

    def directions(self, column: int) -> list[Feature]:
        """Return a column as a few centred features; none if it is many-valued."""
        if self.is_many_valued[column] or not self.varies[column]:
            return []
        if column not in self._directions:
            self._directions[column] = self._principal_directions(column)
        return self._directions[column]

    def _principal_directions(self, column: int) -> list[Feature]:
        """Turn a column's basis to its principal axes, and drop the faint ones.

        The directions of special values stay as they are.
        """
        own = self.bins.of(column)
        basis = self.of_bins.basis[own]
        n_directions = self.of_bins.n_directions[column]
        shares = self.bins.weights[own] / self.bins.weights[own].sum()
        is_numeric = self.bins.is_numeric[column]
        basis = (
            basis[:, :n_directions] if is_numeric else _contrasts(basis[:, 0], shares)
        )
        basis = basis - shares @ basis
        n_shared = basis.shape[1] - np.count_nonzero(self.bins.is_special[own])
        basis, of_special = np.hsplit(basis, [n_shared])
        # The bins are not weighted here, so that a rare one counts too.
        filled = basis[shares > 0] - basis[shares > 0].mean(axis=0)
        products = filled.T @ filled
        variances = np.diagonal(products)
        if is_numeric:
            variances, axes = np.linalg.eigh(products)
            basis = basis @ axes
        kept = basis.T[variances > MIN_DIRECTION_SHARE * variances.sum()]
        return [(Factor(column, values),) for values in [*kept, *of_special.T]]


def _contrasts(deviations: Array, shares: Array) -> Array:
    """Set each category against the more frequent ones: (n_bins, n_directions).

    These are Helmert's contrasts, after the mean. Any rotation of them would be
    principal axes too, so an eigensolver would leave the choice to rounding.
    """
    rounded = shares.astype(np.float32)  # so that ties stay ties
    order = np.argsort(-rounded, kind="stable")
    order = order[deviations[order] > 0]
    contrasts = np.zeros((len(shares), len(order)))
    contrasts[order] = helmert(len(order), full=True).T
    return deviations[:, None] * contrasts


def pack(features: Sequence[Feature]) -> Design:
    """Return features in the form that the kernel takes."""
    columns = np.full((len(features), 2), -1)
    starts = np.full((len(features), 2), -1)
    values = [np.empty(0)]
    end = 0
    for k, feature in enumerate(features):
        for place, factor in enumerate(feature):
            columns[k, place] = factor.column
            starts[k, place] = end
            values.append(factor.values)
            end += len(factor.values)
    return Design(columns, starts, np.concatenate(values, dtype=np.float32))


def _numeric_basis(
    bins: Bins, positions: Array, is_gap: Array, gap_is_value: bool
) -> tuple[Array, Array]:
    """Return the slope, bumps and gap of each bin, and how many each column uses."""
    bumps = np.exp(-((positions[:, None] - BUMP_CENTRES) ** 2) / BUMP_SPREAD)
    basis = np.column_stack(
        [
            SLOPE_VARIANCE**0.5 * positions,
            BUMP_VARIANCE**0.5 * _centred(bins, bumps, bins.weights * ~is_gap),
            GAP_VARIANCE**0.5 * (is_gap & gap_is_value),
        ]
    )
    basis[is_gap, :-1] = 0
    has_gaps = bins.weights[is_gap] > 0
    n_directions = basis.shape[1] - 1 + (has_gaps & gap_is_value)
    # Two bins differ in one direction only. This saves time on counts of words.
    is_binary = bins.is_numeric & (bins.sizes == 3) & ~has_gaps
    is_binary &= ~bins.by_column(bins.is_special).astype(bool)
    second = bins.starts[:-1][is_binary] + 2
    basis[second, 0] = np.linalg.norm(basis[second] - basis[second - 1], axis=1)
    basis[second - 1, 0] = 0
    n_directions[is_binary] = 1
    return _with_special_values(bins, basis, n_directions)


def _with_special_values(
    bins: Bins, basis: Array, n_directions: Array
) -> tuple[Array, Array]:
    """Give each special value one more direction, after its column's others."""
    special = np.flatnonzero(bins.is_special)
    columns = bins.starts.searchsorted(special, "right") - 1
    ranks = np.arange(len(special)) - columns.searchsorted(columns)
    n_special = np.bincount(columns, minlength=len(n_directions))
    basis = np.pad(basis, [(0, 0), (0, n_special.max())])
    basis[special, n_directions[columns] + ranks] = SPECIAL_VARIANCE**0.5
    return basis, n_directions + n_special


def _positions(bins: Bins, is_gap: Array) -> Array:
    """Place each bin by its standardised value plus its standardised rank.

    The sum suits both an effect that is linear in the value and a skewed column.
    """
    weights = bins.weights * ~is_gap
    totals = np.repeat(bins.by_column(weights), bins.sizes)
    shares = weights / np.maximum(totals, 1e-300)
    ranks = shares.cumsum() - shares / 2
    largest = np.maximum.reduceat(np.abs(bins.values), bins.starts[:-1])
    values = bins.values / np.repeat(np.where(largest > 0, largest, 1), bins.sizes)

    def standardised(x: Array) -> Array:
        x = _centred(bins, x[:, None], weights)[:, 0]
        spread = np.repeat(np.sqrt(bins.by_column(shares * x * x)), bins.sizes)
        varies = (spread > 1e-13) & ~is_gap  # by more than rounding
        return np.divide(x, spread, out=np.zeros(len(x)), where=varies)

    positions = standardised(standardised(values) + standardised(ranks))
    return np.clip(positions, -MAX_POSITION, MAX_POSITION)


def _place_lone_values(bins: Bins, positions: Array, is_gap: Array) -> None:
    """Set a column's only value apart from its gaps, as for "yes" or blank, in place.

    Otherwise both would lie at 0, and the column could be in no interaction.
    """
    is_known = (bins.weights > 0) & ~is_gap
    n_values = bins.by_column(is_known.astype(np.int64))
    for column in np.flatnonzero((n_values == 1) & (bins.weights[is_gap] > 0)):
        own = bins.of(int(column))
        share = np.average(is_known[own], weights=bins.weights[own])
        standardised = (is_known[own] - share) / np.sqrt(share * (1 - share))
        positions[own] = np.clip(standardised, -MAX_POSITION, MAX_POSITION)


def _centred(bins: Bins, values: Array, weights: Array) -> Array:
    """Subtract from values, (n_bins, some), their weighted mean in each column."""
    totals = np.maximum(bins.by_column(weights), 1e-300)[:, None]
    means = bins.by_column(weights[:, None] * values) / totals
    return values - np.repeat(means, bins.sizes, axis=0)
