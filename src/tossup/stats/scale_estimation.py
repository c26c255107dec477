"""Estimation of a filter's scale parameters by Fisher scoring, under log-normal priors."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tossup.stats.arrays import BoolArray, FloatArray
from tossup.stats.kalman import FilterResults, Observations, StateSpaceModel
from tossup.stats.kalman_score import compute_kalman_score
from tossup.stats.kalman_smoother import compute_effect_means, multiply_walk_covariance

_MAX_STEP = 1.0  # in a log scale; the quadratic approximation does not hold further
_TOLERANCE = 0.25  # Steps shorter than half a posterior standard deviation end the search.
_MAX_INNOVATION = 4  # An outlier counts as an innovation of this many standard deviations.

Score = tuple[FloatArray, FloatArray]
"""The log likelihood's gradient, shape (n,), and information, shape (n, n), by n log scales."""


def estimate_scales(
    compute_score: Callable[[FloatArray], Score],
    prior_median: FloatArray,
    prior_log_sd: FloatArray,
    *,
    initial: FloatArray,
    max_iterations: int,
) -> FloatArray:
    """Find the posterior mode of the log scales.

    Args:
        compute_score: Maps the scales to their score.
        prior_median: Of each scale, shape (n_scales,).
        prior_log_sd: The prior standard deviation of each scale's logarithm, shape (n_scales,).
        initial: The scales at which the search starts, shape (n_scales,).
        max_iterations: The maximum number of steps.

    Returns:
        The scales, shape (n_scales,).
    """
    log_scales, prior_precision = np.log(initial), prior_log_sd**-2.0
    step, damping = np.zeros(len(initial)), 1.0
    for _ in range(max_iterations):
        gradient, information = compute_score(np.exp(log_scales))
        gradient = gradient - prior_precision * (log_scales - np.log(prior_median))
        if step @ gradient < 0:  # The last step overshot: the curvature exceeds the information.
            damping /= 2
        step = damping * np.linalg.solve(information + np.diag(prior_precision), gradient)
        log_scales = log_scales + step / max(1.0, np.abs(step).max() / _MAX_STEP)
        if step @ gradient < _TOLERANCE:
            break
    return np.asarray(np.exp(log_scales))


def compute_scale_score(
    model: StateSpaceModel,
    observations: Observations,
    results: FilterResults,
    innovations: FloatArray,
    *,
    effect_masks: BoolArray,
    noise_parts: FloatArray,
    jump_time: FloatArray | None = None,
) -> Score:
    """Compute the score of scales that multiply parts of the covariance, from a backward pass.

    The information is the average information of Gilmour, Thompson and Cullis (1995).

    Args:
        model: The prior of the states.
        observations: The observations.
        results: Their forward pass.
        innovations: The standardized innovations of independent columns of values, NaN where
            missing, shape (n_obs, n_columns).
        effect_masks: The effects that each scale multiplies, shape (n_effect_scales, n_effects).
        noise_parts: The noise variance that each scale multiplies, shape (n_noise_scales, n_obs).
        jump_time: If given, every observation has a loading of 1 on a unit random walk, whose
            scale multiplies all of `observations.time` but this part, shape (n_obs,).

    Returns:
        The score of the walk's scale, if any, then of the effects' and then of the noise's.
    """
    count = len(innovations)
    clipped = np.clip(np.nan_to_num(innovations), -_MAX_INNOVATION, _MAX_INNOVATION)
    duals = results.solve_transposed(clipped)
    # With no innovations, the score by a part P of the covariance K is -tr(K⁻¹ P) / 2.
    score = compute_kalman_score(
        model, observations, replace(results, standardized_innovation=np.zeros(count))
    )
    traces = -2 * np.concatenate(
        [
            effect_masks @ (score.effect_variance * model.effect_variance),
            noise_parts @ score.variance,
        ]
    )
    # Each part of the covariance times the dual coefficients, shape (n_obs, n_columns).
    effect_means = compute_effect_means(model, observations, duals)
    persistent_means = np.zeros((len(model.initial_covariance), duals.shape[1]))
    products = [
        np.einsum("it,itc->ic", observations.loadings, means[observations.state_indices])
        for means in (
            np.vstack([persistent_means, effect_means * mask[:, None]]) for mask in effect_masks
        )
    ]
    products += [part[:, None] * duals for part in noise_parts]
    if jump_time is not None:
        drift_time = np.maximum.accumulate(observations.time - jump_time)
        products.insert(0, multiply_walk_covariance(drift_time, drift_time, duals))
        jumps = np.diff(jump_time, prepend=0)
        steps = np.arange(count)[:, None] >= np.flatnonzero(jumps)
        jump_trace = (results.whiten(steps * np.sqrt(jumps[jumps != 0])) ** 2).sum()
        traces = np.append(-2 * score.process_noise_covariance[0, 0] - jump_trace, traces)

    column_count = np.count_nonzero(~np.isnan(innovations)) / count
    gradient = np.einsum("kic,ic->k", products, duals) - column_count * traces
    whitened = results.whiten(np.hstack(products)).reshape(count, len(products), -1)
    return gradient, 2 * np.einsum("ikc,ilc->kl", whitened, whitened)
