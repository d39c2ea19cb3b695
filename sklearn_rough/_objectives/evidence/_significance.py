"""The p-value of a term: how often noise would add as much to the other terms.

Under that hypothesis a term's scores are nearly normal, so a weighted sum of their
squares follows a weighted chi-square distribution, and nothing needs to be shuffled.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._typing import Array
from ._blocks import Block
from ._centring import CentredDesign, centred
from ._chi_square import upper_tail
from ._fit import Fit, Term, features_of
from ._prior import pack
from ._regression import Regression, gram
from ._scorer import MIN_NOVELTY, SURPRISE

# The squares are weighted as in the Bayes factor, for a prior under which the leading
# direction has this signal-to-noise ratio. That is an effect at the edge of detection,
# which is where the weights matter. It was tuned on the power in simulations.
DETECTABLE = 30
# The given terms are projected out almost without a ridge, or a term would get credit
# for what the ridge left of their effects. This only keeps the matrix invertible.
FAINT_RIDGE = 1e-3
# However many coefficients there are, a fit is taken to leave this share of the noise.
MIN_NOISE_LEFT = 0.2
# Bins lose about this share of a number's effect. A column that is like that number
# recovers some of it, which in many rows would look like an effect of its own.
BINNING_LOSS = 0.015


class _Moments(NamedTuple):
    """The scores and information of terms with equally many features, in one pool.

    The last axis of a many-valued column is its bins. They stand alone, so of its
    matrices only the diagonals are kept, as one row.
    """

    scores: Array  # (n_terms, n_targets, n_directions)
    information: Array  # (n_terms, n_targets, n_directions, n_directions)
    squares: Array  # the same, with squared residuals in place of curvatures


class _Scores(NamedTuple):
    """The scores of `_Moments`, in directions that are uncorrelated."""

    standardised: Array  # (n_terms, n_targets, n_directions): of variance 1 under noise
    information: Array  # the same shape, on the scale of the prior


class Tests:
    """Tests of terms against each other, from one pass over the residuals of a fit.

    `others` are terms that the fit does not have. A term that it has is tested as if it
    had been left out, by a quadratic approximation, which makes that a Wald test.
    `of_order` has the design effect that the order of the rows gives some columns.
    The fit's many-valued columns are given in every test, and so are those `within`.
    """

    def __init__(
        self,
        fit: Fit,
        others: Sequence[Term],
        kappa: Array,
        of_order: Mapping[int, float],
        within: Sequence[int] = (),
    ) -> None:
        self.fit = fit
        self.kappa = kappa
        self.of_order = of_order
        features, self._places = features_of(fit.prior, [*fit.terms, *others])
        design = centred(fit, pack(features), [*fit.regressions[0].effects, *within])
        sums = fit.rows.sum(_moments, fit.regressions, design)
        self._pools = [
            _Pool(regression, *own)
            for regression, own in zip(fit.regressions, sums, strict=True)
        ]

    def p_value(self, term: Term, given: Sequence[Term]) -> float:
        """Return the p-value of what a term adds to the `given` ones."""
        return self.p_values([term], given)[term]

    def p_values(
        self, terms: Sequence[Term], given: Sequence[Term]
    ) -> dict[Term, float]:
        """Return the p-value of what each term adds to the other `given` ones."""
        held = np.concatenate([[0], *(self._places[x] for x in given)])
        inverses = [pool.inverse(held) for pool in self._pools]
        found: dict[Term, float] = {}
        # Terms of one size are tested together, which saves most of the time.
        batches: dict[tuple[int, bool], list[Term]] = {}
        for term in terms:
            if self.fit.is_many_valued(term):
                found |= self._p_values([term], self._by_bin(term[0]))
            else:
                key = len(self._places[term]), term in given
                batches.setdefault(key, []).append(term)
        for batch in batches.values():
            own = np.array([self._places[term] for term in batch])
            pairs = zip(self._pools, inverses, strict=True)
            moments = [pool.beyond(own, held, inverse) for pool, inverse in pairs]
            found |= self._p_values(batch, moments)
        return found

    def _p_values(
        self, terms: list[Term], moments: list[_Moments]
    ) -> dict[Term, float]:
        kappa = np.array([self.kappa[list(term)].min() for term in terms])
        of_order = np.array([max(self.of_order.get(j, 1) for j in x) for x in terms])
        is_fitted = np.array([term in self.fit.terms for term in terms])
        by_pool = []
        for pool, effect, own in zip(
            self._pools, self.fit.design_effects, moments, strict=True
        ):
            is_logistic = pool.regression.is_logistic
            # The variance of a class follows from its probability. That of a number, or
            # of weighted rows, must be read off the residuals.
            is_robust = self.fit.rows.has_unequal_weights or not is_logistic
            squares = own.squares / effect.of_weights[:, None, None]
            found = _standardised(own._replace(squares=squares), is_robust)
            # Groups and long runs of rows measure the same dependence.
            in_order = 1 / np.outer(effect.of_weights, of_order)
            worth = np.minimum(effect.discounts(kappa), in_order) * pool.worth
            if is_logistic:
                # A logistic fit with many coefficients also exaggerates each of them.
                # This power was the least to hold the rate in 200 simulated rows.
                worth = worth * np.where(is_fitted, np.sqrt(pool.worth), 1)
            worth = worth.T[..., None]
            by_pool.append(
                _Scores(found.standardised * np.sqrt(worth), found.information * worth)
            )
        tails = _tails(by_pool, [pool.spectrum for pool in self._pools])
        return dict(zip(terms, tails, strict=True))

    def _by_bin(self, column: int) -> list[_Moments]:
        """Return the moments of a many-valued column."""
        n_bins = self.fit.prior.bins.sizes[column]
        sums = self.fit.rows.sum(_bin_moments, self.fit.regressions, column, n_bins)
        return [
            _Moments(r[None], h[None, :, None], squares[None, :, None])
            for r, h, squares in sums
        ]


class _Pool:
    """The sums over one pool's rows that all tests are made of."""

    def __init__(
        self,
        regression: Regression,
        scores: Array,  # (n_targets, n_features)
        information: Array,  # (n_targets, n_features, n_features)
        squares: Array,  # the same, with squared residuals in place of curvatures
        removed: Array,  # (n_targets, n_features): the information lost by centring
        products: Array,  # (n_targets, n_targets): of the targets' residuals
        n_rows: Array,
        totals: Array,  # (n_targets,): the sum of each target
        powers: Array,  # (2,): the sums of the squared and the cubed weights
    ) -> None:
        self.regression = regression
        self.information = information
        self.squares = squares
        self.removed = removed
        n_held = regression.coefficients.shape[1]
        # These are the scores that the features would have without any coefficients.
        fitted = information[:, :, :n_held] @ regression.coefficients[..., None]
        self.scores = (scores + fitted[..., 0]) / regression.noise
        held = information[:, :n_held, :n_held]
        self.worth = _worth(regression, held, n_rows, totals, powers[1] / powers[0])
        # The classes' residuals are correlated, since a row has just one class.
        deviations = np.sqrt(np.diagonal(products)) + 1e-30
        correlations = products / np.outer(deviations, deviations)
        self.spectrum = np.linalg.eigvalsh(correlations).clip(0)

    def inverse(self, held: Array) -> Array:
        """Return the inverse of the information of some features, for each target."""
        ridge = FAINT_RIDGE * np.eye(len(held))
        return np.linalg.inv(self.information[:, held[:, None], held] + ridge)

    def beyond(self, own: Array, held: Array, inverse: Array) -> _Moments:
        """Return the moments of some terms, less what the other held features explain.

        `own` has the features of each term: (n_terms, n_directions).
        """
        mixing = self._mixing(own, held, inverse)
        own_rows = self.information[:, own].swapaxes(0, 1)
        alone = self.information[:, own[:, :, None], own[:, None]].swapaxes(0, 1)
        information = own_rows @ mixing
        scores = (self.scores[:, None] @ mixing)[:, :, 0]

        shared = self.scores[:, own].swapaxes(0, 1) - scores
        of_intercept = self.scores[:, :1] / (self.information[:, 0, :1] + FAINT_RIDGE)
        bias = BINNING_LOSS * (shared - own_rows[..., 0] * of_intercept)
        floor = MIN_NOVELTY * (alone - information)
        removed = self.removed[:, own].swapaxes(0, 1)
        floor += MIN_NOVELTY * removed[..., None] * np.eye(own.shape[1])
        floor += bias[..., None] * bias[..., None, :]
        squares = mixing.mT @ (self.squares @ mixing)
        return _Moments(scores, information + floor, squares + floor)

    def _mixing(self, own: Array, held: Array, inverse: Array) -> Array:
        """Write what the held features leave of each own one as a sum of features.

        The result has the shape (n_terms, n_targets, n_features, n_directions). Either
        all the terms are among the held ones, or none is.
        """
        n_terms, n_directions = own.shape
        mixing = np.zeros((n_terms, *self.scores.shape, n_directions))
        place_of = np.full(self.scores.shape[1], -1)
        place_of[held] = np.arange(len(held))
        places = place_of[own]
        if (places < 0).any():
            cross = self.information[:, held[:, None], own[:, None]].swapaxes(0, 1)
            mixing[:, :, held] = -inverse @ cross
            terms = np.arange(n_terms)[:, None]
            mixing[terms, :, own, np.arange(n_directions)] = 1
        else:  # the inverse has each feature's regression on the others, up to a factor
            rows = inverse[:, places]
            factors = inverse[:, places[:, :, None], places[:, None]]
            mixing[:, :, held] = np.linalg.solve(factors, rows).swapaxes(0, 1).mT
        return mixing


def _worth(
    regression: Regression,
    held: Array,
    n_rows: Array,
    totals: Array,
    typical_weight: float,
) -> Array:
    """Return what the residuals' variance is, as a share of that on new rows.

    Each coefficient takes up the noise of one row. A row's residual is then smaller by
    its leverage than if it had been left out, as in the HC3 estimator of a variance.
    Rows count by their variance here, since a rare class has few that matter. A heavy
    row has more leverage, and `typical_weight` is that of the rows behind the variance.
    """
    n_coefficients = np.einsum(
        "kii->k", np.linalg.solve(held + np.diag(regression.ridge()), held)
    )
    if regression.is_logistic:
        # The rows count as many tosses of a fair coin, whose variance is 1/4.
        n_rows = 4 * totals * (1 - totals / n_rows) + 1e-9
    leverage = typical_weight * n_coefficients / n_rows
    return np.maximum(1 - leverage, MIN_NOISE_LEFT)[:, None] ** 2


def _standardised(moments: _Moments, is_robust: bool) -> _Scores:
    """Give scores a variance of 1, and a tail that is no heavier than the normal one.

    Where the squared residuals exceed the information, a few surprising rows make up
    the score, or the noise is larger there. The first calls for the share `SURPRISE` of
    the excess, and the second, with `is_robust`, for all of it.
    """

    def deviations(ratios: Array) -> Array:
        excess = ratios - 1
        share = np.where((excess > 0) & is_robust, 1, SURPRISE)
        return np.sqrt(1 + share * excess)

    scores, information, squares = moments
    if information.shape[-2] != scores.shape[-1]:  # only the diagonals were given
        variances = np.maximum(information[..., 0, :], 1e-9)
        ratios = squares[..., 0, :] / variances
        return _Scores(scores / np.sqrt(variances) / deviations(ratios), variances)
    variances, axes = np.linalg.eigh(information)
    whitening = axes / np.sqrt(np.maximum(variances, 1e-9))[..., None, :]
    ratios, turn = np.linalg.eigh(whitening.mT @ squares @ whitening)
    turned = (scores[..., None, :] @ whitening @ turn)[..., 0, :]
    turned /= deviations(ratios.clip(0))
    return _Scores((turn @ turned[..., None])[..., 0], variances.clip(0))


def _tails(by_pool: list[_Scores], spectra: list[Array]) -> list[float]:
    """Return the tail of each term's weighted sum of squares over all targets."""
    largest = np.max([x.information.max(axis=(1, 2), initial=0) for x in by_pool], 0)
    scales = DETECTABLE / np.maximum(largest, 1e-9)[:, None, None]
    statistics = np.zeros(len(scales))
    null_weights = []
    for scores, spectrum in zip(by_pool, spectra, strict=True):
        weights = 1 - 1 / (1 + scales * scores.information)
        statistics += (weights * scores.standardised**2).sum(axis=(1, 2))
        # Pairing the largest weights with the largest eigenvalues is the safe way.
        paired = np.sort(weights, axis=1) * spectrum[:, None]
        null_weights.append(paired.reshape(len(scales), -1))
    return list(map(upper_tail, statistics, np.hstack(null_weights)))


def _squared_residuals(block: Block, regression: Regression, r: Array) -> Array:
    """Return what each row's observations add to the variance of a score."""
    return r * r * (block.unit_weights / (block.weights * regression.noise**2))


def _moments(
    block: Block, regression: Regression, design: CentredDesign
) -> tuple[Any, ...]:
    features, removed = block.features(design.design), design.removed(block)
    held = features[: len(regression.design.columns)]
    r, h = regression.residuals(block, regression.predict(block, held))
    removed_information = np.zeros((len(h), len(features)))
    if removed is not None:
        features -= removed
        removed_information = h @ np.square(removed).T
    return (
        r @ features.T,
        gram(features, h),
        gram(features, _squared_residuals(block, regression, r)),
        removed_information,
        (r * (block.unit_weights / block.weights)) @ r.T,
        block.weights.sum(),
        block.targets @ block.weights,
        np.array([(block.weights * block.unit_weights**k).sum() for k in (1, 2)]),
    )


def _bin_moments(
    block: Block, regression: Regression, column: int, n_bins: int
) -> tuple[Array, ...]:
    r, h = regression.residuals(block)
    values = np.vstack(
        [r / regression.noise, h, _squared_residuals(block, regression, r)]
    )
    return tuple(np.split(block.sum_in_column(column, n_bins, values), 3))
