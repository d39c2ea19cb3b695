"""The upper tail of a weighted sum of independent chi-squares of one degree each."""

import math

import numpy as np
from scipy.special import ndtr

from ..._jit import kernel
from ..._typing import Array

N_HALVINGS = 60  # of the interval that holds the saddlepoint: all that a float64 has


def upper_tail(statistic: float, weights: Array) -> float:
    """Return the probability that the weighted sum exceeds `statistic`.

    This is Kuonen's saddlepoint approximation, from "Saddlepoint approximations for
    distributions of quadratic forms in normal variables". It is right to within a
    tenth of the probability, however small that is.
    """
    largest = weights.max(initial=0)
    if largest <= 0 or statistic <= 1e-9 * largest:
        return 1.0
    relative = np.ravel(weights / largest).astype(np.float64)
    return float(ndtr(-_normal_deviate(float(statistic / largest), relative)))


@kernel
def _normal_deviate(
    statistic: float,
    weights: Array,  # (some,) float64, of which the largest is 1
) -> float:
    """Return the standard normal value that has the same tail as `statistic`.

    The sum has the cumulant function ``K(t) = -sum(ln(1 - 2 t w)) / 2``. The
    saddlepoint is the t at which its slope equals the statistic.
    """
    low, high = -len(weights) / (2 * statistic), 0.5
    for _ in range(N_HALVINGS):
        t = (low + high) / 2
        slope = 0.0
        for weight in weights:
            slope += weight / (1 - 2 * t * weight)
        if slope < statistic:
            low = t
        else:
            high = t
    cumulant = curvature = third = 0.0
    for weight in weights:
        cumulant -= math.log1p(-2 * low * weight) / 2
        curvature += 2 * (weight / (1 - 2 * low * weight)) ** 2
        third += 8 * weight**3
    v = low * math.sqrt(curvature)
    if abs(v) < 1e-3:  # at the mean the formula is 0 / 0, and this is its limit
        return third / (6 * curvature**1.5)
    w = math.copysign(math.sqrt(2 * (low * statistic - cumulant)), low)
    return w + math.log(v / w) / w
