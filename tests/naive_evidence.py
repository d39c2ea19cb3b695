"""The evidence of docs/methods.md, as dense matrices in float64. Slow and obvious."""

import numpy as np
from scipy.special import expit, logsumexp

SCALES, PENALTY, NOVELTY, SURPRISE = [0.25, 1, 4], 0.25, 0.02, 1 / 3


def log_bayes_factor(u, information, scales=SCALES):
    logs = []
    for scale in scales:
        M = np.eye(len(u)) + scale * information
        logs.append((scale * u @ np.linalg.solve(M, u) - np.linalg.slogdet(M)[1]) / 2)
    return logsumexp(logs) - np.log(len(scales))


class Model:
    """A ridge regression of each target on Z, whose first column is the intercept."""

    def __init__(self, Z, targets, w, is_logistic):
        self.Z, self.residuals = Z, []
        self.ridge = np.diag([1e-3] + [PENALTY] * (Z.shape[1] - 1))
        for y in targets.astype(float):
            beta = np.zeros(Z.shape[1])
            for _ in range(50):
                p = expit(Z @ beta)
                r, h = (
                    (y - p, p * (1 - p))
                    if is_logistic
                    else ((2 * y - Z @ beta) / 4, 0.25)
                )
                gradient = Z.T @ (w * r) - self.ridge @ beta
                beta += np.linalg.solve((Z.T * w * h) @ Z + self.ridge, gradient)
            if not is_logistic:
                r /= np.sqrt((4 * w @ r**2 + beta @ self.ridge @ beta) / w.sum())
            self.residuals.append((w * r, w * h, SURPRISE * w * (r**2 - h)))

    def evidence(self, F):
        total, Z = 0, self.Z
        for r, h, excess in self.residuals:
            raw, cross = (F.T * h) @ F, (F.T * h) @ Z
            held = cross @ np.linalg.solve((Z.T * h) @ Z + self.ridge, cross.T)
            information = raw - (1 - NOVELTY) * held
            growth = np.maximum(excess @ F**2, 0) / np.diag(raw)
            information += np.diag(np.diag(information) * growth)
            total += log_bayes_factor(F.T @ r, information)
        return total

    def rough(self, F, centred, scales=SCALES):
        """The same, as if the model held the intercept at most."""
        total = 0
        for r, h, excess in self.residuals:
            G = F - centred * np.average(F, 0, h + excess)
            total += log_bayes_factor(G.T @ r, (G.T * (h + excess)) @ G, scales)
        return total
