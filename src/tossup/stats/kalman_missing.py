"""One run of the Kalman filter for several columns of values that have a few missing."""

import numpy as np
from scipy.linalg import blas

from tossup.stats.arrays import FloatArray
from tossup.stats.kalman import FilterResults


def whiten_incomplete(results: FilterResults, values: FloatArray) -> FloatArray:
    """Whiten columns in which each missing value counts as equal to its prediction.

    This approximates a filter of each column's own observations. It is unbiased, and its gains are
    too small by about half the fraction that is missing.

    Args:
        results: The forward pass of all the observations.
        values: NaN where missing, shape (n_obs, n_columns).

    Returns:
        The standardized innovations, which are 0 where missing, shape (n_obs, n_columns).
    """
    is_missing = np.isnan(values)
    if not is_missing.any():
        return results.whiten(values)
    whitened = np.nan_to_num(values)
    # Division by an infinite diagonal element gives an innovation of zero.
    diagonals = np.where(is_missing, np.inf, results.innovation_sd[:, None])
    mean = np.zeros((len(results.steps[0].gain), values.shape[1]))
    for step in results.steps:
        mean[step.activated_indices] = 0
        block = whitened[step.batch]
        innovations = block - step.loadings.T @ mean[step.states]
        factor = np.array(step.cholesky_factor, order="F")
        diagonal = np.einsum("ii->i", factor)
        for column, column_diagonal in enumerate(diagonals[step.batch].T):
            diagonal[:] = column_diagonal
            block[:, column] = blas.dtrsv(factor, innovations[:, column], lower=True)
        mean += step.gain @ block
    return whitened
