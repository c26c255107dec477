"""A multivariate Student-t approximation to a forecast's draws, which gives them a density."""

import numpy as np
import scipy

from tossup.stats.arrays import Float32Array, FloatArray
from tossup.stats.student_t import StudentT, compute_log_density

_SHRINKAGE_GRID = np.geomspace(1e-4, 1, 25)
_DF_GRID = 2 + np.geomspace(0.5, 200, 25)
_HOLDOUT_STRIDE = 5  # Every fifth draw is held out.
_MAX_HOLDOUT_DRAWS = 2_000
_MAX_TARGET_CORRELATION = 0.99  # keeps the shrinkage target positive definite
_BLOCK_SIZE = 4_096  # draws converted to float64 at a time


def fit_student_t(draws: Float32Array) -> StudentT:
    """Fit a multivariate Student-t with the means and variances of `draws`.

    The correlation matrix is (1 - s) C + s T, where C is the sample correlation and the target T
    has the mean of C's off-diagonal entries for every pair (as in Ledoit and Wolf, 2004). This
    target preserves the error that all races share. A grid search selects the shrinkage s and the
    degrees of freedom that maximize the log density of held-out draws.

    Args:
        draws: Margins, shape (n_draws, n_races). No column may be constant.

    Returns:
        The fitted distribution, with identity aggregation.
    """
    mean = draws.mean(axis=0, dtype=float)
    centered = draws - mean.astype(np.float32)
    scatter = _compute_scatter_matrix(centered)
    sd = np.sqrt(scatter.diagonal() / len(draws))
    holdout = centered[::_HOLDOUT_STRIDE][:_MAX_HOLDOUT_DRAWS]
    training_scatter = scatter - _compute_scatter_matrix(holdout)
    training_correlation = training_scatter / np.outer(sd, sd) / (len(draws) - len(holdout))
    correlation = scatter / np.outer(sd, sd) / len(draws)
    target = _build_equicorrelation_matrix(correlation)

    # In the generalized eigenbasis the target is the identity and the training correlation is
    # diagonal, so one decomposition serves every shrinkage.
    eigenvalues, eigenvectors = scipy.linalg.eigh(training_correlation, target)
    shrunk_eigenvalues = np.outer(eigenvalues.clip(0), 1 - _SHRINKAGE_GRID) + _SHRINKAGE_GRID
    mahalanobis_squared = (holdout / sd @ eigenvectors) ** 2 @ (1 / shrunk_eigenvalues)
    log_determinant = np.log(shrunk_eigenvalues).sum(axis=0)
    holdout_log_density = np.array(
        [
            compute_log_density(mahalanobis_squared, log_determinant, len(sd), df).mean(axis=0)
            for df in _DF_GRID
        ]
    )
    df_index, shrinkage_index = np.unravel_index(
        holdout_log_density.argmax(), holdout_log_density.shape
    )
    shrinkage = _SHRINKAGE_GRID[shrinkage_index]
    shrunk_correlation = (1 - shrinkage) * correlation + shrinkage * target
    covariance = shrunk_correlation * np.outer(sd, sd)
    return StudentT(mean, covariance, float(_DF_GRID[df_index]), np.eye(len(sd)))


def _compute_scatter_matrix(centered: Float32Array) -> FloatArray:
    """Compute `centered.T @ centered` in float64, without converting all draws at once."""
    race_count = centered.shape[1]
    scatter = np.zeros((race_count, race_count))
    for start in range(0, len(centered), _BLOCK_SIZE):
        block = centered[start : start + _BLOCK_SIZE].astype(float)
        scatter += block.T @ block
    return scatter


def _build_equicorrelation_matrix(correlation: FloatArray) -> FloatArray:
    """Replace every off-diagonal entry of `correlation` by their clipped mean."""
    race_count = len(correlation)
    pair_count = max(race_count * (race_count - 1), 1)
    mean_correlation = np.clip(
        (correlation.sum() - race_count) / pair_count, 0, _MAX_TARGET_CORRELATION
    )
    target: FloatArray = mean_correlation + (1 - mean_correlation) * np.eye(race_count)
    return target
