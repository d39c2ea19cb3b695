"""Score candidates on the residuals of the regression: roughly, exactly, and in pairs.

A set of features F has the *score* ``F'r`` and the *information* ``F'HF``. Its log
Bayes factor follows from those two.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._typing import Array
from . import _kernels
from ._blocks import Block
from ._fit import Fit
from ._kernels import PAIR_VARIANCE, Design
from ._prior import MAX_DIRECTIONS, SCALES, Feature, pack
from ._regression import Regression, gram

# A candidate keeps this share of its information, however much of it the regression
# holds. Otherwise the sliver by which a near copy differs would count as a column of
# its own. It was tuned on the AUC of half of the benchmark's tables.
MIN_NOVELTY = 0.02
# A score has a heavy tail where a few surprising rows make it up, as in a rare class.
# So the information is moved this far towards what the squared residuals show. The
# share is that of Bernstein's inequality.
SURPRISE = 1 / 3


class Scorer:
    """Log Bayes factors of candidates, given a fit. `kappa` is from `clustering`."""

    def __init__(self, fit: Fit, kappa: Array) -> None:
        self.fit = fit
        self.rows = fit.rows
        self.prior = fit.prior
        self.kappa = kappa
        most = 2 * MAX_DIRECTIONS + 4  # two columns, their product, and the score
        self._scratch = _kernels.Scratch(
            np.empty((2, most, most)), np.empty(len(SCALES))
        )

    def screen(self, columns: Array, partners: Sequence[int]) -> tuple[Array, Array]:
        """Score columns alone, and in an interaction with each partner.

        It takes one histogram of each column, and so ignores how much of that column
        the regression already holds.
        """
        starts = self.prior.bins.starts_of(columns)
        positions = self.prior.positions_of(partners)
        alone = np.zeros(len(columns))
        paired = np.zeros((len(columns), len(partners)))
        sums = self.rows.sum(
            _histograms, self.fit.regressions, columns, starts, positions
        )
        for (by_bin,), effect in zip(sums, self.fit.design_effects, strict=True):
            _kernels.screen(
                by_bin,
                starts,
                columns,
                self.prior.of_bins,
                effect.discounts(self.kappa[columns]),
                self._scratch,
                alone,
                paired,
            )
        return alone, paired

    def score(self, features: list[Feature], spans: list[tuple[int, int]]) -> Array:
        """Score runs of features exactly. Each span is a run's start and its length."""
        evidence = np.zeros(len(spans))
        if not features:
            return evidence
        # A run is taken to be as clustered as its first column.
        kappa = self.kappa[[features[start][0].column for start, _ in spans]]
        sums = self.rows.sum(
            _moments, self.fit.regressions, pack(self.fit.features + features)
        )
        for pool, moments in enumerate(sums):
            scores, information = _beyond_the_regression(
                self.fit.regressions[pool], *moments
            )
            _kernels.score_spans(
                scores,
                information,
                np.array(spans, np.int64),
                self.fit.design_effects[pool].discounts(kappa),
                SCALES,
                self._scratch,
                evidence,
            )
        return evidence

    def best_pairs(self, columns: Array, count: int) -> list[tuple[int, int]]:
        """Return the pairs among `columns` whose interaction promises the most."""
        positions = self.prior.positions_of(columns)
        promise = np.zeros((len(columns), len(columns)))
        for sums in self.rows.sum(_pair_moments, self.fit.regressions, positions):
            scores, total_information, curvatures = sums
            shares = curvatures / curvatures.sum()
            precision = 1 / PAIR_VARIANCE + total_information * shares[:, None, None]
            promise += (scores**2 / precision - np.log(precision)).sum(axis=0)
        first, second = np.triu_indices(len(columns), 1)
        rounded = promise[first, second].astype(np.float32)  # so that ties stay ties
        best = np.argsort(-rounded, kind="stable")[:count]
        return [(int(columns[first[i]]), int(columns[second[i]])) for i in best]


def _beyond_the_regression(
    regression: Regression, scores: Array, joint: Array, excess: Array
) -> tuple[Array, Array]:
    """Return the candidates' scores and information, less what the regression holds."""
    n_held = len(regression.design.columns)
    cross = joint[:, n_held:, :n_held]
    own = joint[:, n_held:, n_held:]
    precision = joint[:, :n_held, :n_held] + np.diag(regression.ridge())
    projection = np.linalg.solve(precision, cross.transpose(0, 2, 1))
    # What a last Newton step would take up is not the candidates' to explain.
    gradient = scores[:, :n_held] - regression.ridge() * regression.coefficients
    scores = scores[:, n_held:] - (gradient[:, None] @ projection)[:, 0]
    information = own - (1 - MIN_NOVELTY) * (cross @ projection)
    diagonal = np.einsum("kii->ki", information)  # a view, so this changes the matrix
    diagonal *= 1 + np.maximum(excess, 0) / (np.einsum("kii->ki", own) + 1e-9)
    return scores / regression.noise, information


def _excess(block: Block, regression: Regression, r: Array, h: Array) -> Array:
    """Return what each row adds to the curvature for being surprising."""
    return SURPRISE * (r * r / (regression.noise**2 * block.weights) - h)


def _histograms(
    block: Block,
    regression: Regression,
    columns: Array,
    starts: Array,
    partners: Design,
) -> tuple[Array]:
    """Sum r and h over each bin, and r z and h z^2 for each partner's position z."""
    r, h = regression.residuals(block)
    h = h + _excess(block, regression, r, h)
    z = block.features(partners)
    n_targets, n_rows = r.shape
    values = np.empty((n_targets, len(z) + 1, 2, n_rows), np.float32)
    values[:, 0, 0] = r / regression.noise
    values[:, 0, 1] = h
    np.multiply(values[:, :1, 0], z, out=values[:, 1:, 0])
    np.multiply(h[:, None], z * z, out=values[:, 1:, 1])
    return (block.sum_by_bin(columns, starts, values.reshape(-1, n_rows)),)


def _moments(block: Block, regression: Regression, design: Design) -> tuple[Any, ...]:
    """Sum the score and the information of the held features and the candidates."""
    features = block.features(design)
    n_held = len(regression.design.columns)
    r, h = regression.residuals(block, regression.predict(block, features[:n_held]))
    excess = _excess(block, regression, r, h) @ np.square(features[n_held:]).T
    return r @ features.T, gram(features, h), excess


def _pair_moments(
    block: Block, regression: Regression, positions: Design
) -> tuple[Any, ...]:
    """Sum each product's score by target, and its information over all targets."""
    r, h = regression.residuals(block)
    z = block.features(positions)
    scores = np.stack([(z * residuals) @ z.T for residuals in r / regression.noise])
    return scores, gram(z * z, h.sum(axis=0, keepdims=True)), h.sum(axis=1)
