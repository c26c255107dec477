"""Posterior variances of a random walk and of the random effects, from the filter's steps.

This is the backward recursion for N in Durbin and Koopman (2012), section 4.4, by batch.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from tossup.stats.arrays import FloatArray
from tossup.stats.kalman import FilterResults, Observations, StateSpaceModel


@dataclass(frozen=True)
class SmoothedVariances:
    """Variances given all the observations.

    Attributes:
        walk: Of the first random-walk state at each requested time, shape (n_times,).
        effects: Of each random effect, shape (n_effects,).
    """

    walk: FloatArray
    effects: FloatArray


def compute_smoothed_variances(
    model: StateSpaceModel, observations: Observations, results: FilterResults, times: FloatArray
) -> SmoothedVariances:
    """Compute posterior variances, in time linear in the observations and in `times`.

    Args:
        model: The prior of the states. It must have exactly one random-walk state.
        observations: At least one observation.
        results: The forward pass of those.
        times: Non-negative and sorted, shape (n_times,).

    Returns:
        The variances.
    """
    walk, rate = model.random_walk_indices.start, model.process_noise_covariance[0, 0]
    persistent_count, state_count = len(model.initial_covariance), len(results.steps[0].gain)
    end_times = np.array([observations.time[step.batch][-1] for step in results.steps])
    start_times = np.concatenate([[0.0], end_times[:-1]])
    bounds = np.concatenate([[0], np.searchsorted(times, end_times, side="right")])

    # The covariance of the state vector with the walk, at the start of each batch.
    column = np.pad(model.initial_covariance[walk], (0, state_count - persistent_count))
    columns = []
    for step, duration in zip(results.steps, end_times - start_times, strict=True):
        column[step.activated_indices] = 0
        columns.append(column)
        column = column - step.gain @ step.gain[walk]
        column[walk] += rate * duration
    walk_variance = column[walk] + rate * (times - end_times[-1])

    # Only the upper triangle is valid. It is column-major, for the update in place.
    curvature = np.zeros((state_count, state_count), order="F")
    effect_curvature = np.zeros(persistent_count + len(model.effect_variance))
    precision = np.empty(len(observations.value))  # the diagonal of K⁻¹
    for index, step in reversed(list(enumerate(results.steps))):
        inverse_factor = np.tril(lapack.dtrtri(step.cholesky_factor, lower=True)[0])
        # Dense products are faster than indexing the states that the batch loads on.
        loadings = np.zeros(step.gain.shape)
        loadings[step.states] = step.loadings
        whitened_loadings = inverse_factor @ loadings.T
        if (selected := slice(bounds[index], bounds[index + 1])).start < selected.stop:
            elapsed = times[selected] - start_times[index]
            batch_elapsed = observations.time[step.batch] - start_times[index]
            walk_loadings = loadings[walk]
            shared = rate * walk_loadings[:, None] * np.minimum.outer(batch_elapsed, elapsed)
            gain = (whitened_loadings @ columns[index])[:, None]
            gain = gain + inverse_factor @ shared
            remaining = columns[index][:, None] - step.gain @ gain
            remaining[walk] += rate * elapsed
            reduction = (remaining * blas.dsymm(1.0, curvature, remaining)).sum(axis=0)
            reduction += (gain**2).sum(axis=0)
            walk_variance[selected] = columns[index][walk] + rate * elapsed - reduction

        gain_curvature = blas.dsymm(1.0, curvature, step.gain).T
        whitened_precision = np.eye(len(inverse_factor)) + gain_curvature @ step.gain
        precision[step.batch] = (inverse_factor * (whitened_precision @ inverse_factor)).sum(axis=0)
        gain_curvature -= whitened_precision @ whitened_loadings / 2
        blas.dsyr2k(-1.0, whitened_loadings.T, gain_curvature.T, 1.0, curvature, overwrite_c=True)
        activated = step.activated_indices
        effect_curvature[step.activated_effects] = curvature[activated, activated]
        curvature[activated] = curvature[:, activated] = 0

    # The filter holds an effect that is observed once as noise.
    is_noise = results.reindexed_observations.loadings != observations.loadings
    noise_curvature = observations.loadings**2 * precision[:, None]
    effect_curvature[observations.state_indices[is_noise]] = noise_curvature[is_noise]
    prior = model.effect_variance
    return SmoothedVariances(walk_variance, prior - prior**2 * effect_curvature[persistent_count:])


def compute_effect_means(
    model: StateSpaceModel, observations: Observations, dual_coefficients: FloatArray
) -> FloatArray:
    """Compute the posterior means of the random effects.

    Args:
        model: The prior of the states.
        observations: The observations.
        dual_coefficients: K⁻¹ times the values, shape (n_obs,) or (n_obs, n_columns).

    Returns:
        The means, shape (n_effects,) or (n_effects, n_columns).
    """
    persistent_count = len(model.initial_covariance)
    row_starts = np.arange(len(observations.loadings) + 1) * observations.loadings.shape[1]
    loadings = sparse.csc_array(
        (observations.loadings.ravel(), observations.state_indices.ravel(), row_starts),
        (persistent_count + len(model.effect_variance), len(observations.loadings)),
    )
    totals = np.asarray(loadings @ dual_coefficients)[persistent_count:]
    return np.asarray((model.effect_variance * totals.T).T)


def multiply_walk_covariance(
    times: FloatArray, observation_times: FloatArray, columns: FloatArray
) -> FloatArray:
    """Multiply a unit random walk's covariance by some columns, in linear time.

    Args:
        times: The times of the covariance's rows, shape (n_times,).
        observation_times: Those of its columns, sorted, shape (n_obs,).
        columns: Shape (n_obs, n_columns).

    Returns:
        The product, shape (n_times, n_columns).
    """
    totals, timed_totals = np.zeros((2, len(columns) + 1, columns.shape[1]))
    np.cumsum(columns, axis=0, out=totals[1:])
    np.cumsum(observation_times[:, None] * columns, axis=0, out=timed_totals[1:])
    counts = np.searchsorted(observation_times, times)
    return np.asarray(timed_totals[counts] + times[:, None] * (totals[-1] - totals[counts]))
