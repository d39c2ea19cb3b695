"""How alike the rows of one group are."""

import numpy as np

from .._typing import Array


def within_group_correlation(
    group_sums: Array, own_squares: Array, variances: Array, n_pairs: float
) -> Array:
    """Return, for each target, the correlation of two residuals in one group: 0 to 1.

    Parameters
    ----------
    group_sums : ndarray of shape (n_targets, n_groups)
        The weighted sum of the residuals in each group.
    own_squares : ndarray of shape (n_targets,)
        The sum over the observations of the square of their weighted residual.
    variances : ndarray of shape (n_targets,)
        The weighted mean of the squared residuals.
    n_pairs : float
        The weight of the ordered pairs of different observations in one group.
    """
    if n_pairs < 1:
        return np.zeros(len(group_sums))
    covariances = ((group_sums**2).sum(axis=1) - own_squares) / n_pairs
    return np.clip(covariances / np.maximum(variances, 1e-300), 0, 1)
