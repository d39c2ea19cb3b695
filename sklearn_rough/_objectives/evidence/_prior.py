"""What effects a column's bins may be expected to have, in log odds."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..._relations import Bins
from ..._typing import Array
from ._kernels import PAIR_VARIANCE, BinPrior, Design

# Prior variances. A numeric column has a slope, smooth bumps, and an effect of its
# gaps.
SLOPE_VARIANCE = 0.5
BUMP_VARIANCE = 0.28
GAP_VARIANCE = 0.5
CATEGORY_VARIANCE = 0.36
BUMP_CENTRES = np.array([-1.5, -0.5, 0.5, 1.5])  # in deviations; they span the bulk
BUMP_WIDTH = 0.75  # neighbours overlap, so that their sum is smooth
# Nobody knows the size of an effect, so the prior is an even mixture of these
# multiples.
SCALES = np.array([0.25, 1.0, 4.0])
FURTHEST = 4  # deviations: a rare value is not expected to have a huge effect
FAINTEST = 0.01  # directions with less of a column's variance than this are left out
# A column with more categories joins the model with an effect for each, not as
# features.
MAX_DIRECTIONS = 16


class Factor(NamedTuple):
    """A value for each bin of a column."""

    column: int
    values: Array


# One factor, or the product of two.
Feature: TypeAlias = tuple[Factor, ...]


class Prior:
    """The prior of every column of a table.

    Without `gap_is_value` a gap has no effect of its own.
    """

    def __init__(self, bins: Bins, gap_is_value: bool = True) -> None:
        self.bins = bins
        is_gap = np.zeros(len(bins.weights), bool)
        is_gap[bins.starts[:-1]] = True
        counts = bins.weights * (gap_is_value | ~is_gap)
        n_filled = bins.by_column((counts > 0).astype(np.int64))
        self.varies = n_filled > 1
        self.is_wide = ~bins.is_numeric & (n_filled > MAX_DIRECTIONS)
        z = _positions(bins, is_gap)
        bumps = np.exp(-((z[:, None] - BUMP_CENTRES) ** 2) / BUMP_WIDTH)
        basis = np.column_stack(
            [
                SLOPE_VARIANCE**0.5 * z,
                BUMP_VARIANCE**0.5 * _centred(bins, bumps, bins.weights * ~is_gap),
                GAP_VARIANCE**0.5 * (is_gap & gap_is_value),
            ]
        )
        basis[is_gap, :-1] = 0
        has_gaps = counts[bins.starts[:-1]] > 0
        n_directions = np.where(bins.is_numeric, basis.shape[1] - 1 + has_gaps, 0)
        # Two bins differ in one direction only, and most columns of words have two.
        is_binary = bins.is_numeric & (bins.sizes == 3) & (bins.weights[is_gap] == 0)
        second = bins.starts[:-1][is_binary] + 2
        basis[second, 0] = np.linalg.norm(basis[second] - basis[second - 1], axis=1)
        basis[second - 1, 0], n_directions[is_binary] = 0, 1
        is_category = np.repeat(~bins.is_numeric, bins.sizes)
        basis[is_category, 0] = CATEGORY_VARIANCE**0.5 * (counts[is_category] > 0)
        self.of_bins = BinPrior(bins.starts, basis, n_directions, z, SCALES)
        self._directions: dict[int, list[Feature]] = {}

    def leading(self, column: int) -> Factor:
        """Return a column's positions, with a mean of 0 and a variance of about 1."""
        return Factor(column, self.of_bins.leading[self.bins.of(column)])

    def pair(self, column: int, partner: int) -> Feature:
        """Return the feature by which two columns act together."""
        scaled = PAIR_VARIANCE**0.5 * self.leading(column).values
        return Factor(column, scaled), self.leading(partner)

    def directions(self, column: int) -> list[Feature]:
        """Return few centred features whose effects have a standard normal prior."""
        if self.is_wide[column] or not self.varies[column]:
            return []
        if column not in self._directions:
            basis = self.of_bins.basis[self.bins.of(column)]
            d, weights = self.of_bins.n_directions[column], self.bins.weights
            shares = weights[self.bins.of(column)] / weights[self.bins.of(column)].sum()
            root = basis[:, :d] if d else np.diag(basis[:, 0])
            root = root - shares @ root
            # Turn to the principal axes; with each bin alike, a rare one counts too.
            filled = root[shares > 0] - root[shares > 0].mean(axis=0)
            variances, axes = np.linalg.eigh(filled.T @ filled)
            kept = (root @ axes).T[variances > FAINTEST * variances.sum()]
            self._directions[column] = [(Factor(column, x),) for x in kept]
        return self._directions[column]


def pack(features: Sequence[Feature]) -> Design:
    """Return features in the form that the kernel takes."""
    columns, starts = np.full((2, len(features), 2), -1)
    values, end = [np.empty(0)], 0
    for k, feature in enumerate(features):
        for place, factor in enumerate(feature):
            columns[k, place], starts[k, place] = factor.column, end
            values.append(factor.values)
            end += len(factor.values)
    return Design(columns, starts, np.concatenate(values, dtype=np.float32))


def _positions(bins: Bins, is_gap: Array) -> Array:
    """Place each bin by its standardised value plus its standardised rank."""
    weights = bins.weights * ~is_gap
    totals = np.repeat(bins.by_column(weights), bins.sizes)
    shares = weights / np.maximum(totals, 1e-300)
    ranks = shares.cumsum() - shares / 2
    size = np.maximum.reduceat(np.abs(bins.values), bins.starts[:-1])
    values = bins.values / np.repeat(np.where(size > 0, size, 1), bins.sizes)

    def standardised(x: Array) -> Array:
        x = _centred(bins, x[:, None], weights)[:, 0]
        spread = np.repeat(np.sqrt(bins.by_column(shares * x * x)), bins.sizes)
        return np.where(spread > 1e-13, x / np.maximum(spread, 1e-13), 0) * ~is_gap

    z = standardised(standardised(values) + standardised(ranks))
    return np.clip(z, -FURTHEST, FURTHEST)


def _centred(bins: Bins, values: Array, weights: Array) -> Array:
    totals = np.maximum(bins.by_column(weights), 1e-300)[:, None]
    means = bins.by_column(weights[:, None] * values) / totals
    return values - np.repeat(means, bins.sizes, axis=0)
