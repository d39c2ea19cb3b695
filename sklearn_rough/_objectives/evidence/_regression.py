"""A ridge regression of one pool's targets on the chosen columns.

It is logistic for classes, and linear for a number. Here and in the scorer, r is a
row's residual and h its curvature, both times its weight. The functions that take a
block return sums over its rows, which `Rows.sum` adds up.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._typing import Array
from ._blocks import Block
from ._kernels import Design
from ._rows import Rows

# The ridge is that of the prior's widest scale. Under a tighter one, a copy of a chosen
# column would find something left to explain.
RIDGE = 0.25
INTERCEPT_RIDGE = 1e-3  # only keeps the intercept finite if there is a single class
# A number is explained as if in log odds: its noise has the curvature of a fair coin.
NUMBER_CURVATURE = 0.25
# The least share of a number's variance that is noise. Bins leave about this much even
# of a target that is one of the columns.
MIN_NOISE_SHARE = 1e-3
MAX_LOG_ODDS = 30  # more would overflow float32, and change nothing
# A fit ends with this many nats left to gain for each target. The scorer takes the last
# step itself, so it need not be closer.
CONVERGED = 0.5
MAX_PASSES = 12  # only classes that are fully separated get this far
MAX_EFFECT_STEP = 2  # in log odds; a full step overshoots for a rare category


@dataclass(frozen=True)
class Regression:
    """The coefficients of each target of a pool."""

    is_logistic: bool
    design: Design  # the first feature is the intercept
    coefficients: Array  # (n_targets, n_features)
    # For each many-valued column: the effect of each bin, and their prior variance.
    effects: dict[int, Array] = field(default_factory=dict)  # (n_targets, n_bins)
    variances: dict[int, Array] = field(default_factory=dict)  # (n_targets, 1)
    noise: float = 1.0  # the deviation of a number's residual, over its own

    def predict(self, block: Block, features: Array | None = None) -> Array:
        """Return the log odds, or the number, of shape (n_targets, n_rows)."""
        features = block.features(self.design) if features is None else features
        predicted = self.coefficients.astype(np.float32) @ features
        for column, effects in self.effects.items():
            predicted += effects.astype(np.float32)[:, block.bins_of(column)]
        if self.is_logistic:
            return predicted.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
        return predicted

    def residuals(
        self, block: Block, predicted: Array | None = None
    ) -> tuple[Array, Array]:
        """Return r and h, each of shape (n_targets, n_rows)."""
        predicted = self.predict(block) if predicted is None else predicted
        if not self.is_logistic:
            h = NUMBER_CURVATURE * block.weights[None]
            return (block.targets * NUMBER_CURVATURE**-0.5 - predicted) * h, h
        odds_against = np.exp(-predicted)
        p = 1 / (1 + odds_against)
        return (block.targets - p) * block.weights, p * p * odds_against * block.weights

    def penalty(self) -> float:
        """Return the prior's part of the loss."""
        squares = RIDGE * (self.coefficients[:, 1:] ** 2).sum()
        for column, effects in self.effects.items():
            squares += (effects**2 / self.variances[column]).sum()
        return float(squares) / 2

    def ridge(self) -> Array:
        """Return the penalty on each coefficient."""
        n_slopes = self.coefficients.shape[1] - 1
        return np.append(INTERCEPT_RIDGE, np.full(n_slopes, RIDGE))

    def step_effects(self, column: int, r: Array, h: Array) -> "Regression":
        """Take a Newton step on a column's effects, given the sums in each bin.

        Their prior variance is learned too, by a step of expectation-maximisation.
        """
        effects, variance = self.effects[column], self.variances[column]
        uncertainty = 1 / (h + 1 / variance)
        step = (r - effects / variance) * uncertainty
        effects = effects + np.clip(step, -MAX_EFFECT_STEP, MAX_EFFECT_STEP)
        squares = (effects / self.noise) ** 2 + uncertainty
        variance = squares.mean(axis=1, keepdims=True)
        return replace(
            self,
            effects=self.effects | {column: effects},
            variances=self.variances | {column: variance},
        )


def gram(features: Array, h: Array) -> Array:
    """Return ``features H features'`` for each target, with h on H's diagonal."""
    out = np.empty((len(h), len(features), len(features)), np.float32)
    scaled = np.empty_like(features)
    for root, product in zip(np.sqrt(h), out, strict=True):
        np.multiply(features, root, out=scaled)
        np.matmul(scaled, scaled.T, out=product)  # symmetric, so half the work
    return out


def refit(
    rows: Rows, regressions: list[Regression], n_rounds: int = 1
) -> list[Regression]:
    """Step the effects of each many-valued column, and then fit the coefficients."""
    for _ in range(n_rounds):
        for column in regressions[0].effects:
            sums = rows.sum(_effect_sums, regressions, column)
            regressions = [
                regression.step_effects(column, r, h)
                for regression, (r, h) in zip(regressions, sums, strict=True)
            ]
        regressions = _newton(rows, regressions)
    return regressions


def _effect_sums(
    block: Block, regression: Regression, column: int
) -> tuple[Array, ...]:
    """Sum r and h over each bin of a column."""
    n_bins = regression.effects[column].shape[1]
    values = np.concatenate(regression.residuals(block))
    return tuple(np.split(block.sum_in_column(column, n_bins, values), 2))


def _newton_sums(block: Block, regression: Regression) -> tuple[Any, ...]:
    """Sum the loss, the weight, the gradient and the curvature."""
    features = block.features(regression.design)
    predicted = regression.predict(block, features)
    r, h = regression.residuals(block, predicted)
    if regression.is_logistic:
        log_odds_against = (1 - 2 * block.targets) * predicted
        loss = np.log(1 + np.exp(log_odds_against)) @ block.weights
    else:
        loss = (r * r / h).sum(axis=1) / 2
    return loss.sum(), block.weights.sum(), r @ features.T, gram(features, h)


def _newton(rows: Rows, regressions: list[Regression]) -> list[Regression]:
    """Minimise each pool's loss, going back halfway after a step that raised it."""
    trials = list(regressions)
    accepted = list(regressions)
    losses = np.full(len(regressions), np.inf)
    for _ in range(MAX_PASSES):
        converged = True
        for pool, sums in enumerate(rows.sum(_newton_sums, trials)):
            regression = trials[pool]
            loss, weight, gradient, curvature = sums
            loss = loss + regression.penalty()
            if loss > losses[pool] * (1 + 1e-5) + CONVERGED:  # by more than rounding
                halfway = (regression.coefficients + accepted[pool].coefficients) / 2
                trials[pool] = replace(regression, coefficients=halfway)
                converged = False
                continue
            precision = curvature + np.diag(regression.ridge())
            gradient = gradient - regression.ridge() * regression.coefficients
            step = np.linalg.solve(precision, gradient[..., None])[..., 0]
            gain = (gradient * step).sum() / 2
            if regression.is_logistic:
                # A Newton step leaves about the square of the share that it gains.
                converged &= gain**2 <= CONVERGED * len(step) * loss
            else:  # the loss is quadratic, so one step is exact
                noise_share = max(2 * (loss - gain) / weight, MIN_NOISE_SHARE)
                regression = replace(regression, noise=math.sqrt(noise_share))
            losses[pool] = loss
            accepted[pool] = regression
            trials[pool] = replace(
                regression, coefficients=regression.coefficients + step
            )
        if converged:
            return trials
    return accepted
