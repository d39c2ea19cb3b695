"""The evidence of docs/methods-evidence.md, as slow and obvious dense matrices."""

import numpy as np
from scipy.linalg import eigh
from scipy.special import expit, logsumexp

SCALES = [0.25, 1, 4]
RIDGE = 0.25
NOVELTY = 0.02
SURPRISE = 1 / 3


def standardised(y, weights):
    shares = [1 / 64, 63 / 64]
    y = np.clip(y, *np.quantile(y, shares, weights=weights, method="inverted_cdf"))
    y = y - np.average(y, weights=weights)
    return y / np.sqrt(np.average(y**2, weights=weights))


def log_bayes_factor(score, information, scales=SCALES):
    logs = []
    for scale in scales:
        M = np.eye(len(score)) + scale * information
        quadratic = scale * score @ np.linalg.solve(M, score)
        logs.append((quadratic - np.linalg.slogdet(M)[1]) / 2)
    return logsumexp(logs) - np.log(len(scales))


class Regression:
    """A ridge regression of each target on Z, whose first column is the intercept.

    Each row is one observation.
    """

    def __init__(self, Z, targets, weights, is_logistic):
        w = weights * weights.sum() / (weights @ weights)
        self.Z = Z
        self.targets = targets
        self.is_logistic = is_logistic
        self.ridge = np.diag([1e-3] + [RIDGE] * (Z.shape[1] - 1))
        self.residuals = []
        for y in targets.astype(float):
            beta = np.zeros(Z.shape[1])
            for _ in range(50):
                if is_logistic:
                    p = expit(Z @ beta)
                    r, h = y - p, p * (1 - p)
                else:
                    r, h = (2 * y - Z @ beta) / 4, 0.25
                gradient = Z.T @ (w * r) - self.ridge @ beta
                beta += np.linalg.solve((Z.T * w * h) @ Z + self.ridge, gradient)
            if not is_logistic:
                r /= np.sqrt((4 * w @ r**2 + beta @ self.ridge @ beta) / w.sum())
            design_effect = w**2 @ r**2 / (w @ r**2)
            excess = SURPRISE * w * (r**2 - h)
            self.residuals.append((w * r, w * h, excess, design_effect))

    def evidence(self, F):
        total, Z = 0, self.Z
        for r, h, excess, design_effect in self.residuals:
            own, cross = (F.T * h) @ F, (F.T * h) @ Z
            held = cross @ np.linalg.solve((Z.T * h) @ Z + self.ridge, cross.T)
            information = own - (1 - NOVELTY) * held
            growth = np.maximum(excess @ F**2, 0) / np.diag(own)
            information += np.diag(np.diag(information) * growth)
            score = F.T @ r
            total += log_bayes_factor(
                score / design_effect, information / design_effect
            )
        return total

    def rough(self, F, centred, scales=SCALES):
        """The same, as if the regression held the intercept at most."""
        total = 0
        for r, h, excess, design_effect in self.residuals:
            G = F - centred * np.average(F, 0, h + excess)
            score, information = G.T @ r, (G.T * (h + excess)) @ G
            total += log_bayes_factor(
                score / design_effect, information / design_effect, scales
            )
        return total

    def weighted_squares(self, F):
        """Return the statistic of a test of F and its null weights, for one target."""
        ((r, h, _, _),), Z = self.residuals, self.Z
        h = np.broadcast_to(h, len(r))
        held = (Z.T * h) @ Z
        explained = Z @ np.linalg.solve(held, (Z.T * h) @ F)
        G, floor = F - explained, NOVELTY * (explained.T * h) @ explained
        information, squares = (G.T * h) @ G + floor, (G.T * r**2) @ G + floor
        variances, axes = np.linalg.eigh(information)
        whitening = axes / np.sqrt(variances)
        ratios, turn = eigh(whitening.T @ squares @ whitening)
        shares = np.where((ratios > 1) & (not self.is_logistic), 1, SURPRISE)
        z = turn @ (r @ G @ whitening @ turn / np.sqrt(1 + shares * (ratios - 1)))
        n_rows = len(r) * (4 * self.targets.var() if self.is_logistic else 1)
        z *= 1 - np.trace(np.linalg.solve(held + self.ridge, held)) / n_rows
        weights = 1 - 1 / (1 + 30 * variances / variances.max())
        return weights @ z**2, weights
