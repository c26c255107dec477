"""The gradient of a state-space model's log likelihood, from one backward pass.

This is the disturbance smoother of Koopman and Shephard (1992). With K the observations'
covariance and y their values, the derivative by K is (K⁻¹ y y' K⁻¹ - K⁻¹) / 2, and the pass
contracts that with each block of the model without forming K.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from tossup.stats.arrays import FloatArray
from tossup.stats.kalman import FilterResults, Observations, StateSpaceModel


@dataclass(frozen=True)
class KalmanScore:
    """The derivatives of the log likelihood by each input of the filter.

    Attributes:
        initial_covariance: Shape (n_persistent, n_persistent).
        process_noise_covariance: Shape (n_walk, n_walk).
        effect_variance: Shape (n_effects,).
        variance: By each observation's noise variance, shape (n_obs,).
        dual_coefficients: K⁻¹ y, which is minus the derivative by the values, shape (n_obs,).
    """

    initial_covariance: FloatArray
    process_noise_covariance: FloatArray
    effect_variance: FloatArray
    variance: FloatArray
    dual_coefficients: FloatArray


def compute_kalman_score(
    model: StateSpaceModel, observations: Observations, results: FilterResults
) -> KalmanScore:
    """Differentiate the log likelihood.

    Args:
        model: The prior of the states.
        observations: The observations.
        results: The forward pass of those.

    Returns:
        The derivatives.
    """
    walk, persistent_count = model.random_walk_indices, len(model.initial_covariance)
    count, compact = len(observations.value), results.reindexed_observations
    state_count = len(results.steps[0].gain) if results.steps else persistent_count
    # Durbin and Koopman's r and N: the gradient and the curvature of the later observations' log
    # likelihood, with respect to the state mean.
    gradient, curvature = np.zeros(state_count), np.zeros((state_count, state_count))
    process_noise = np.zeros_like(model.process_noise_covariance)
    state_variance = np.zeros(persistent_count + len(model.effect_variance))
    dual_coefficients, variance = np.empty(count), np.empty(count)

    for step in reversed(results.steps):
        batch = step.batch
        states, loadings = step.states, step.loadings
        inverse_factor = np.tril(lapack.dtrtri(step.cholesky_factor, lower=True)[0])
        kalman_gain = step.gain @ inverse_factor
        gain_curvature = kalman_gain.T @ curvature
        dual = inverse_factor.T @ results.standardized_innovation[batch] - gradient @ kalman_gain
        precision = inverse_factor.T @ inverse_factor + gain_curvature @ kalman_gain
        covariance_score = (np.outer(dual, dual) - precision) / 2
        dual_coefficients[batch], variance[batch] = dual, covariance_score.diagonal()

        # Process noise enters the state at the batch's end, the observations' covariance, and
        # their covariance with that state.
        elapsed = compact.time[batch] - (compact.time[batch.start - 1] if batch.start else 0.0)
        is_walk = (states >= walk.start) & (states < walk.stop)
        rows, walk_loadings = states[is_walk] - walk.start, loadings[is_walk]
        process_noise += (
            elapsed[-1] / 2 * (np.outer(gradient[walk], gradient[walk]) - curvature[walk, walk])
        )
        shared_score = np.minimum.outer(elapsed, elapsed) * covariance_score
        process_noise[rows[:, None], rows] += walk_loadings @ shared_score @ walk_loadings.T
        cross_score = np.outer(dual, gradient[walk]) + gain_curvature[:, walk]
        process_noise[rows] += (walk_loadings * elapsed) @ cross_score

        gradient[states] += loadings @ dual
        update = -loadings @ gain_curvature
        update[:, states] += loadings @ precision @ loadings.T / 2
        curvature[states] += update
        curvature[:, states] += update.T
        activated = step.activated_indices
        state_variance[step.activated_effects] = (
            gradient[activated] ** 2 - curvature[activated, activated]
        ) / 2
        gradient[activated] = curvature[activated] = curvature[:, activated] = 0

    # The filter holds an effect that is observed once as noise.
    is_noise = compact.loadings != observations.loadings
    np.add.at(
        state_variance,
        observations.state_indices[is_noise],
        (observations.loadings**2 * variance[:, None])[is_noise],
    )
    persistent = slice(persistent_count)
    initial = (
        np.outer(gradient[persistent], gradient[persistent]) - curvature[persistent, persistent]
    )
    return KalmanScore(
        initial / 2,
        (process_noise + process_noise.T) / 2,
        state_variance[persistent_count:],
        variance,
        dual_coefficients,
    )
