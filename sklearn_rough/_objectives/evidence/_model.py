"""The model so far: a ridge regression on the chosen columns, for one pool.

The functions of a block return sums over its rows, which `Rows.sum` adds up.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._typing import Array
from ._blocks import Block
from ._kernels import Design
from ._prior import CATEGORY_VARIANCE
from ._rows import Rows

# Chosen columns are held loosely, so that a copy of one finds nothing left to explain.
PENALTY = 0.25
# A number is explained as if in log odds: its noise has the information of a fair coin.
NUMBER_WEIGHT = 0.25
LEAST_NOISE = 1e-3  # of the target's variance; below this, bins and rounding dominate
SUREST = 30  # log odds; more would overflow float32, and change nothing
CONVERGED = 0.5  # nats that may be left to gain, for each target
MAX_PASSES = 12  # only classes that are fully separated get this far


@dataclass(frozen=True)
class Model:
    """The effects on each target of a pool."""

    is_logistic: bool
    design: Design  # the first feature is the intercept
    coefficients: Array  # (n_targets, n_features)
    # For columns of many categories: an effect of each bin, and their prior variance.
    effects: dict[int, Array] = field(default_factory=dict)  # (n_targets, n_bins)
    variances: dict[int, Array] = field(default_factory=dict)  # (n_targets, 1)
    noise: float = 1.0  # the deviation of a number's residual, over its own

    def predictor(self, block: Block, features: Array) -> Array:
        """Return the log odds, or the number, of shape (n_targets, n_rows)."""
        predictor = self.coefficients.astype(np.float32) @ features
        for column, effects in self.effects.items():
            codes, (place,) = block.codes_for(np.array([column]))
            predictor += effects.astype(np.float32)[:, codes[place]]
        return predictor.clip(-SUREST, SUREST) if self.is_logistic else predictor

    def residuals(
        self, block: Block, predictor: Array | None = None
    ) -> tuple[Array, Array]:
        """Return r and h, times the rows' weights."""
        if predictor is None:
            predictor = self.predictor(block, block.features(self.design))
        if not self.is_logistic:
            h = NUMBER_WEIGHT * block.weights[None]
            return (block.targets * NUMBER_WEIGHT**-0.5 - predictor) * h, h
        odds_against = np.exp(-predictor)
        p = 1 / (1 + odds_against)
        return (block.targets - p) * block.weights, p * p * odds_against * block.weights

    def penalty(self) -> float:
        """Return the prior's part of the loss."""
        wide = sum((x**2 / self.variances[j]).sum() for j, x in self.effects.items())
        return float(PENALTY * (self.coefficients[:, 1:] ** 2).sum() + wide) / 2

    def ridge(self) -> Array:
        """Return each coefficient's penalty; the intercept has next to none."""
        return np.append(1e-3, np.full(self.coefficients.shape[1] - 1, PENALTY))

    def widened(self, design: Design, wide: dict[int, int]) -> "Model":
        """Return the model with more features, and more columns of so many bins."""
        n_targets, n_features = self.coefficients.shape
        more = np.zeros((n_targets, len(design.columns) - n_features))
        variance = np.full((n_targets, 1), CATEGORY_VARIANCE)
        return replace(
            self,
            design=design,
            coefficients=np.hstack([self.coefficients, more]),
            effects=self.effects
            | {j: np.zeros((n_targets, n)) for j, n in wide.items()},
            variances=self.variances | dict.fromkeys(wide, variance),
        )


def gram(features: Array, h: Array) -> Array:
    """Return ``features H features'`` for each target."""
    out, scaled = (
        np.empty((len(h), *2 * [len(features)]), np.float32),
        np.empty_like(features),
    )
    for root, product in zip(np.sqrt(h), out, strict=True):
        np.multiply(features, root, out=scaled)
        np.matmul(scaled, scaled.T, out=product)  # symmetric, so half the work
    return out


def _newton_sums(block: Block, model: Model) -> tuple[Any, ...]:
    features = block.features(model.design)
    predictor = model.predictor(block, features)
    r, h = model.residuals(block, predictor)
    if model.is_logistic:
        against = (1 - 2 * block.targets) * predictor
        loss = np.log(1 + np.exp(against)) @ block.weights
    else:
        loss = (r * r / h).sum(axis=1) / 2
    return loss.sum(), block.weights.sum(), r @ features.T, gram(features, h)


def _effect_sums(block: Block, model: Model, column: int) -> tuple[Array]:
    starts = np.array([0, model.effects[column].shape[1]])
    values = np.concatenate(model.residuals(block))
    return (block.sum_by_bin(np.array([column]), starts, values).T,)


def refit(rows: Rows, models: list[Model], n_rounds: int = 1) -> list[Model]:
    """Fit the effects of each wide column in turn, and then the coefficients."""
    for _ in range(n_rounds):
        for column in models[0].effects:
            sums = rows.sum(_effect_sums, models, column)
            models = [
                _step_effects(model, column, *np.split(x, 2))
                for model, (x,) in zip(models, sums, strict=True)
            ]
        models = _newton(rows, models)
    return models


def _step_effects(model: Model, column: int, r: Array, h: Array) -> Model:
    """Take a Newton step, of bounded size, and learn the effects' variance by EM."""
    effects, variance = model.effects[column], model.variances[column]
    uncertainty = 1 / (h + 1 / variance)
    effects = effects + np.clip((r - effects / variance) * uncertainty, -2, 2)
    variance = (effects**2 / model.noise**2 + uncertainty).mean(axis=1, keepdims=True)
    return replace(
        model,
        effects=model.effects | {column: effects},
        variances=model.variances | {column: variance},
    )


def _newton(rows: Rows, models: list[Model]) -> list[Model]:
    """Minimise each pool's loss, going back halfway after a step that raised it."""
    models, accepted = list(models), list(models)
    losses = np.full(len(models), np.inf)
    for _ in range(MAX_PASSES):
        converged = True
        for pool, sums in enumerate(rows.sum(_newton_sums, models)):
            model, (loss, weight, gradient, curvature) = models[pool], sums
            loss = loss + model.penalty()
            if loss > losses[pool] * (1 + 1e-5) + CONVERGED:
                halfway = (model.coefficients + accepted[pool].coefficients) / 2
                models[pool], converged = replace(model, coefficients=halfway), False
                continue
            precision = curvature + np.diag(model.ridge())
            gradient = gradient - model.ridge() * model.coefficients
            step = np.linalg.solve(precision, gradient[..., None])[..., 0]
            gain, noise = (gradient * step).sum() / 2, 1.0
            if model.is_logistic:
                # A Newton step leaves about the square of the share that it gains.
                converged &= gain**2 <= CONVERGED * len(step) * loss
            else:  # the loss is quadratic, so one step is exact
                noise = math.sqrt(max(2 * (loss - gain) / weight, LEAST_NOISE))
            losses[pool] = loss
            accepted[pool] = replace(model, noise=noise)
            models[pool] = replace(
                accepted[pool], coefficients=model.coefficients + step
            )
        if converged:
            return models
    return accepted
