"""A multivariate Student-t truncated to the positive orthant, which may be very improbable.

The method is sequential importance sampling with Genz's variable ordering and minimax tilting
(Botev, 2017). Let x = (r, z), where the radius r is chi-distributed and z is standard normal.
Component k of the Student-t is positive if z_k + (A x)_k > 0, for a strictly lower triangular
constraint matrix A. The proposal for each x_k is N(tilt_k, 1), truncated at that bound.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from tossup.stats.arrays import Float32Array, FloatArray, IntArray
from tossup.stats.interpolation import UniformTable

_SAMPLE_BUDGET = 2_000_000  # samples times dimensions
_MIN_SAMPLES = 4_000
_MAX_SAMPLES = 40_000
# The fraction added to each variance. The scale matrix can be singular, since a statewide margin
# is a weighted mean of its districts.
_RELATIVE_JITTER = 1e-4
_BLOCK_SIZE = 32  # components whose bounds are computed in one matrix product
# This table of log Φ is accurate to 1e-5, and several times faster than SciPy's function.
_TABLE_LIMIT, _TABLE_POINT_COUNT = 6, 3_073

_MAX_NEWTON_ITERATIONS = 60
_MAX_STEP_HALVINGS = 30
_GRADIENT_TOLERANCE = 1e-4
_MIN_TRUNCATED_VARIANCE = 1e-9  # keeps the Newton system finite


@dataclass(frozen=True)
class OrthantSample:
    """A weighted sample from a truncated Student-t.

    The sampled vectors are the columns of `mean[order, None] + √df / radius * (root @ normals)`.

    Attributes:
        order: The permutation in which the components were sampled, shape (n_dims,).
        root: The lower Cholesky factor of the permuted scale matrix, shape (n_dims, n_dims).
        radius: The square root of the chi-squared mixing variable, shape (n_samples,).
        normals: The truncated normal variables z, shape (n_dims, n_samples).
        log_weight: The log importance weights, shape (n_samples,). The mean weight is an unbiased
            estimate of the orthant probability.
    """

    order: IntArray
    root: FloatArray
    radius: FloatArray
    normals: Float32Array
    log_weight: FloatArray


def sample_orthant(
    mean: FloatArray, scale: FloatArray, df: float, sample_count: int, rng: np.random.Generator
) -> OrthantSample:
    """Sample a Student-t vector conditional on every component being positive.

    Args:
        mean: The mean before truncation, shape (n_dims,).
        scale: The scale matrix (not the covariance), shape (n_dims, n_dims).
        df: The degrees of freedom.
        sample_count: The number of importance samples.
        rng: The random generator.

    Returns:
        The weighted sample.
    """
    jittered_scale = scale + _RELATIVE_JITTER * np.diag(scale.diagonal())
    constraints, initial_x, order, cholesky_factor = _compute_pivoted_cholesky(
        mean, jittered_scale, df
    )
    tilt = _solve_minimax_tilt(constraints, initial_x, df)

    # Sample the radius by inverting its CDF. Minus a standard exponential is a log uniform.
    log_p_positive = scipy.special.log_ndtr(tilt[0])
    radius = tilt[0] - scipy.special.ndtri_exp(
        log_p_positive - rng.standard_exponential(sample_count)
    )
    # Its weight is the ratio of the chi density to the truncated normal proposal density.
    log_weight = log_p_positive + tilt[0] * (tilt[0] / 2 - radius) + (df - 1) * np.log(radius)
    log_weight += np.log(2 * np.pi) / 2 - (df / 2 - 1) * np.log(2) - scipy.special.gammaln(df / 2)

    x = rng.standard_normal((len(tilt), sample_count), dtype=np.float32)
    x[0] = radius
    log_ndtr_table = UniformTable.from_function(
        scipy.special.log_ndtr, limit=_TABLE_LIMIT, point_count=_TABLE_POINT_COUNT
    )
    constraints32, tilt32 = constraints.astype(np.float32), tilt.astype(np.float32)
    for start in range(1, len(tilt), _BLOCK_SIZE):
        block_distances = constraints32[start : start + _BLOCK_SIZE, :start] @ x[:start]
        for k, bound_distance in enumerate(block_distances, start):
            bound_distance += constraints32[k, start:k] @ x[start:k] + tilt32[k]
            log_p_feasible = log_ndtr_table.interpolate(bound_distance)
            # A normal that satisfies its bound already has the truncated distribution, so only
            # the others are resampled.
            infeasible = np.flatnonzero(x[k] <= -bound_distance)
            log_p_feasible[infeasible] = scipy.special.log_ndtr(bound_distance[infeasible])
            log_cdf = log_p_feasible[infeasible] - rng.standard_exponential(len(infeasible))
            x[k, infeasible] = -scipy.special.ndtri_exp(log_cdf)
            log_weight += log_p_feasible
            x[k] += tilt32[k]
    log_weight += tilt[1:] @ tilt[1:] / 2 - tilt32[1:] @ x[1:]
    return OrthantSample(order, cholesky_factor, radius, x[1:], log_weight)


def estimate_log_orthant_probability(
    mean: FloatArray, scale: FloatArray, df: float, seed: int
) -> tuple[float, float]:
    """Estimate the log probability that every component of a Student-t vector is positive.

    Args:
        mean: The mean, shape (n_dims,).
        scale: The scale matrix (not the covariance), shape (n_dims, n_dims).
        df: The degrees of freedom.
        seed: The random seed.

    Returns:
        The log probability, and its Monte Carlo standard error by the delta method.
    """
    sample_count = int(np.clip(_SAMPLE_BUDGET // (len(mean) + 1), _MIN_SAMPLES, _MAX_SAMPLES))
    rng = np.random.default_rng(seed)
    log_weight = sample_orthant(mean, scale, df, sample_count, rng).log_weight
    relative_weight = np.exp(log_weight - log_weight.max())
    log_probability = float(log_weight.max() + np.log(relative_weight.mean()))
    standard_error = relative_weight.std() / relative_weight.mean() / np.sqrt(sample_count)
    return min(log_probability, 0.0), float(standard_error)


def _compute_inverse_mills_ratio(bound_distance: FloatArray) -> FloatArray:
    """Compute φ(t) / Φ(t) = E[Z | Z > -t] at t = `bound_distance`, for a standard normal Z."""
    ratio: FloatArray = np.sqrt(2 / np.pi) / scipy.special.erfcx(-bound_distance / np.sqrt(2))
    return ratio


def _compute_pivoted_cholesky(
    mean: FloatArray, scale: FloatArray, df: float
) -> tuple[FloatArray, FloatArray, IntArray, FloatArray]:
    """Factorize `scale`, pivoting at each step on the component least likely to be positive.

    Returns:
        The constraint matrix A, shape (n_dims + 1, n_dims + 1); a feasible x made of successive
        truncated means, shape (n_dims + 1,); the pivot order, shape (n_dims,); and the lower
        Cholesky factor in that order, shape (n_dims, n_dims).
    """
    dimension = len(mean)
    # Column 0 holds the loadings on the radius, and the other columns the Cholesky factor.
    loadings = np.zeros((dimension, dimension + 1))
    loadings[:, 0] = mean / np.sqrt(df)
    x = np.zeros(dimension + 1)
    x[0] = np.sqrt(df)
    constraints = np.zeros((dimension + 1, dimension + 1))
    conditional_mean, conditional_variance = mean.copy(), scale.diagonal().copy()
    remaining, order = list(range(dimension)), []
    for k in range(1, dimension + 1):
        bound_distances = conditional_mean[remaining] / np.sqrt(conditional_variance[remaining])
        pivot = remaining.pop(int(bound_distances.argmin()))
        order.append(pivot)
        pivot_sd = np.sqrt(conditional_variance[pivot])
        constraints[k, :k] = loadings[pivot, :k] / pivot_sd
        x[k] = _compute_inverse_mills_ratio(bound_distances.min())
        loadings[:, k] = (scale[pivot] - loadings[:, 1:k] @ loadings[pivot, 1:k]) / pivot_sd
        conditional_mean += loadings[:, k] * x[k]
        conditional_variance -= loadings[:, k] ** 2
    return constraints, x, np.array(order), np.tril(loadings[order, 1:])


def _solve_minimax_tilt(constraints: FloatArray, x: FloatArray, df: float) -> FloatArray:
    """Find the saddle point of the log weight in (x, tilt) by damped Newton steps from `x`.

    The estimator is unbiased for any tilt, so non-convergence only increases its variance.

    Returns:
        The tilt, shape (n_dims + 1,).
    """

    def compute_gradient(x: FloatArray, tilt: FloatArray) -> FloatArray:
        inverse_mills_ratio = _compute_inverse_mills_ratio(constraints @ x + tilt)
        x_gradient = constraints.T @ inverse_mills_ratio - tilt
        x_gradient[0] += (df - 1) / x[0]
        return np.stack([x_gradient, tilt - x + inverse_mills_ratio])

    tilt = np.zeros(len(x))
    tilt[0] = x[0]
    for _ in range(_MAX_NEWTON_ITERATIONS):
        gradient = compute_gradient(x, tilt)
        gradient_norm = np.linalg.norm(gradient)
        if gradient_norm < _GRADIENT_TOLERANCE:
            break
        x_gradient, tilt_gradient = gradient

        bound_distance = constraints @ x + tilt
        inverse_mills_ratio = _compute_inverse_mills_ratio(bound_distance)
        ratio_derivative = -inverse_mills_ratio * (bound_distance + inverse_mills_ratio)
        ratio_derivative = ratio_derivative.clip(-1 + _MIN_TRUNCATED_VARIANCE, 0)
        # The Hessian's tilt block is diagonal (the truncated normals' variances), so the tilt is
        # eliminated with a Schur complement.
        tilt_hessian = 1 + ratio_derivative
        cross_hessian = ratio_derivative[:, None] * constraints - np.eye(len(x))
        schur_complement = constraints.T @ (ratio_derivative[:, None] * constraints)
        schur_complement -= cross_hessian.T @ (cross_hessian / tilt_hessian[:, None])
        schur_complement[0, 0] -= (df - 1) / x[0] ** 2
        x_step = np.linalg.solve(
            schur_complement, cross_hessian.T @ (tilt_gradient / tilt_hessian) - x_gradient
        )
        tilt_step = -(tilt_gradient + cross_hessian @ x_step) / tilt_hessian

        # Backtrack until the radius is positive and the gradient norm decreases.
        for step_size in 0.5 ** np.arange(_MAX_STEP_HALVINGS):
            new_x, new_tilt = x + step_size * x_step, tilt + step_size * tilt_step
            if new_x[0] > 0 and np.linalg.norm(compute_gradient(new_x, new_tilt)) < gradient_norm:
                x, tilt = new_x, new_tilt
                break
        else:
            break
    return tilt
