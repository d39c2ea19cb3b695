"""Score candidates against the model so far: roughly, exactly, and in pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._typing import Array
from . import _kernels
from ._blocks import Block
from ._groups import clustering, residual_correlations
from ._kernels import PAIR_VARIANCE, Design
from ._model import Model, gram
from ._prior import MAX_DIRECTIONS, SCALES, Feature, Prior, pack
from ._rows import Rows

# A candidate keeps this share of its information however much of it the model holds.
# Otherwise the sliver by which a near copy differs would count as a column of its own.
LEAST_NOVELTY = 0.02
# A score is heavy-tailed where a few surprising rows make it up, as in a rare class. So
# the information is moved this far towards what the residuals show, as in Bernstein's
# inequality.
SURPRISE = 1 / 3


class Scorer:
    """Log Bayes factors of features, given one fitted model for each pool."""

    def __init__(
        self,
        rows: Rows,
        prior: Prior,
        features: list[Feature],
        models: list[Model],
        kappa: Array | None = None,
    ) -> None:
        self.rows, self.prior = rows, prior
        self.features, self.models = features, models
        self._rho = [np.zeros(len(model.coefficients)) for model in models]
        self.kappa = np.ones(len(prior.varies)) if kappa is None else kappa
        if rows.n_groups:
            self._rho = residual_correlations(rows, models)
            self.kappa = clustering(rows, prior) if kappa is None else kappa
        self._work = np.empty((2, 2 * MAX_DIRECTIONS + 4, 2 * MAX_DIRECTIONS + 4))
        self._logs = np.empty(len(SCALES))

    def _discounts(self, pool: int, kappa: Array) -> Array:
        return 1 / (1 + np.outer(self._rho[pool], kappa - 1))

    def screen(self, columns: Array, partners: Sequence[int]) -> tuple[Array, Array]:
        """Score columns alone, and with each partner, from one histogram of each.

        This ignores how much of a column the model already holds.
        """
        starts = np.append(0, self.prior.bins.sizes[columns].cumsum())
        leading = pack([(self.prior.leading(j),) for j in partners])
        alone, paired = np.zeros(len(columns)), np.zeros((len(columns), len(partners)))
        sums = self.rows.sum(_histograms, self.models, columns, starts, leading)
        for pool, (by_bin,) in enumerate(sums):
            discounts = self._discounts(pool, self.kappa[columns])
            _kernels.screen(
                *(by_bin, starts, columns, self.prior.of_bins, discounts),
                *(self._work, self._logs, alone, paired),
            )
        return alone, paired

    def examine(self, features: list[Feature], spans: list[tuple[int, int]]) -> Array:
        """Score runs of features, each given by its start and length, exactly."""
        out = np.zeros(len(spans))
        if not features:
            return out
        design, runs = pack(self.features + features), np.array(spans, np.int64)
        # A term is as clustered as the first column in it.
        kappa = self.kappa[[features[start][0].column for start, _ in spans]]
        sums = self.rows.sum(_moments, self.models, design)
        for pool, (scores, joint, excess) in enumerate(sums):
            model, d = self.models[pool], len(self.models[pool].ridge())
            cross, raw = joint[:, d:, :d], joint[:, d:, d:]
            precision = joint[:, :d, :d] + np.diag(model.ridge())
            held = np.linalg.solve(precision, cross.transpose(0, 2, 1))
            # What a last Newton step would take up is not the candidates' to explain.
            gradient = scores[:, :d] - model.ridge() * model.coefficients
            scores = (scores[:, d:] - (gradient[:, None] @ held)[:, 0]) / model.noise
            information = raw - (1 - LEAST_NOVELTY) * (cross @ held)
            diagonal = np.einsum("kii->ki", information)
            diagonal += (
                np.maximum(excess, 0) * diagonal / (np.einsum("kii->ki", raw) + 1e-9)
            )
            _kernels.score_blocks(
                *(scores, information, runs, self._discounts(pool, kappa)),
                *(SCALES, self._work, self._logs, out),
            )
        return out

    def best_pairs(self, columns: Array, count: int) -> list[tuple[int, int]]:
        """Return the pairs among `columns` whose product promises the most."""
        leading = pack([(self.prior.leading(j),) for j in columns])
        promise = np.zeros((len(columns), len(columns)))
        for scores, information, shares in self.rows.sum(
            _pair_moments, self.models, leading
        ):
            precision = (
                1 / PAIR_VARIANCE + information * (shares / shares.sum())[:, None, None]
            )
            promise += (scores**2 / precision - np.log(precision)).sum(axis=0)
        first, second = np.triu_indices(len(columns), 1)
        best = np.argsort(-promise[first, second].astype(np.float32), kind="stable")[
            :count
        ]
        return [(int(columns[first[i]]), int(columns[second[i]])) for i in best]


def _histograms(
    block: Block, model: Model, columns: Array, starts: Array, partners: Design
) -> tuple[Array]:
    r, h = model.residuals(block)
    z = block.features(partners)
    values = np.empty((len(r), len(z) + 1, 2, r.shape[1]), np.float32)
    h = h + _excess(block, model, r, h)
    values[:, 0, 0], values[:, 0, 1] = r / model.noise, h
    np.multiply(values[:, :1, 0], z, out=values[:, 1:, 0])
    np.multiply(h[:, None], z * z, out=values[:, 1:, 1])
    return (block.sum_by_bin(columns, starts, values.reshape(-1, r.shape[1])),)


def _moments(block: Block, model: Model, design: Design) -> tuple[Any, ...]:
    """Sum over the model's features, followed by those of the candidates."""
    features, d = block.features(design), len(model.design.columns)
    r, h = model.residuals(block, model.predictor(block, features[:d]))
    excess = _excess(block, model, r, h) @ np.square(features[d:]).T
    return r @ features.T, gram(features, h), excess


def _excess(block: Block, model: Model, r: Array, h: Array) -> Array:
    return SURPRISE * (r * r / (model.noise**2 * block.weights) - h)


def _pair_moments(block: Block, model: Model, leading: Design) -> tuple[Any, ...]:
    """Sum each product's score, and its information, whose shape the targets share."""
    r, h = model.residuals(block)
    z = block.features(leading)
    scores = np.stack([(z * x) @ z.T for x in r / model.noise])
    return scores, gram(z * z, h.sum(axis=0, keepdims=True)), h.sum(axis=1)
