"""Posterior variances, and the estimation of scales, against dense solvers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

from tossup.stats.kalman import BATCH_SIZE, Observations, StateSpaceModel, run_kalman_filter
from tossup.stats.kalman_missing import whiten_incomplete
from tossup.stats.kalman_smoother import compute_effect_means, compute_smoothed_variances
from tossup.stats.scale_estimation import compute_scale_score, estimate_scales


def build_system(count, rate=0.7, effect_sd=1.0):
    """Return a model with reused and single-use effects, its loadings and its dense covariance."""
    rng = np.random.default_rng(count)
    time = np.sort(rng.integers(0, 60, count)).astype(float)
    effect_variance = effect_sd**2 * rng.uniform(0.5, 2, 100)
    model = StateSpaceModel(np.diag([0.0, 9]), slice(1, 2), np.array([[rate]]), effect_variance, 0)
    effects = np.arange(count) * 90 // count + rng.integers(0, 10, count)
    indices = np.column_stack([np.ones(count, int), 2 + effects])
    values = rng.normal(size=count) + np.sin(time / 5) * 3
    observations = Observations(
        time, indices, np.ones((count, 2)), values, rng.uniform(1, 2, count)
    )
    cross = np.eye(100)[effects] * effect_variance
    covariance = 9 + rate * np.minimum.outer(time, time) + cross[:, effects]
    return model, observations, cross, covariance + np.diag(observations.variance)


@pytest.mark.parametrize("count", [1, BATCH_SIZE, 300])
def test_smoothed_moments_match_dense_solver(count):
    model, observations, effect_cross, covariance = build_system(count)
    times = np.arange(0, 70, 0.5)
    results = run_kalman_filter(model, observations)

    variances = compute_smoothed_variances(model, observations, results, times)
    means = compute_effect_means(model, observations, results.compute_dual_coefficients())

    walk_cross = 9 + 0.7 * np.minimum.outer(observations.time, times)
    for actual, prior, cross in (
        (variances.walk, 9 + 0.7 * times, walk_cross),
        (variances.effects, model.effect_variance, effect_cross),
    ):
        expected = prior - (cross * np.linalg.solve(covariance, cross)).sum(axis=0)
        np.testing.assert_allclose(actual, expected, atol=1e-9)
    expected_means = effect_cross.T @ np.linalg.solve(covariance, observations.value)
    np.testing.assert_allclose(means, expected_means, atol=1e-9)


def test_estimated_scales_are_near_the_dense_posterior_mode():
    medians, log_sds = np.array([2.0, 1.5]), np.array([1.0, 0.5])

    def compute_score(scales):
        model, observations = build_system(120, 1.0, scales[1])[:2]
        observations = replace(observations, time=scales[0] ** 2 * observations.time)
        results = run_kalman_filter(model, observations)
        return compute_scale_score(
            model,
            observations,
            results,
            results.standardized_innovation[:, None],
            effect_masks=np.ones((1, 100), bool),
            noise_parts=np.empty((0, 120)),
            jump_time=np.zeros(120),
        )

    def compute_loss(log_scales):
        _, observations, _, covariance = build_system(120, *np.exp(log_scales * [2, 1]))
        log_prior = stats.norm.logpdf(log_scales, np.log(medians), log_sds).sum()
        return -stats.multivariate_normal.logpdf(observations.value, cov=covariance) - log_prior

    scales = estimate_scales(compute_score, medians, log_sds, initial=medians, max_iterations=10)
    minimum = optimize.minimize(compute_loss, np.log(medians)).fun
    assert compute_loss(np.log(medians)) > minimum + 5
    assert compute_loss(np.log(scales)) < minimum + 0.1


def test_scale_gradient_matches_finite_differences():
    model, observations = build_system(120, 1.0, 6.0)[:2]
    effect_masks = np.arange(100) % 3 == [[0], [1]]
    jump_time = 5.0 * (np.arange(120) >= 70)
    values = np.column_stack([observations.value, np.cos(observations.time)])

    def run_filter(log_factors):
        factors = np.exp(2 * log_factors)
        effect_variance = model.effect_variance * (1 + (factors[1:3] - 1) @ effect_masks)
        time, variance = (
            factors[0] * observations.time + jump_time,
            factors[3] * observations.variance,
        )
        system = (
            replace(model, effect_variance=effect_variance),
            replace(observations, time=time, variance=variance),
        )
        results = run_kalman_filter(*system)
        return *system, results, results.whiten(values)

    def compute_log_likelihood(log_factors):
        *_, results, innovations = run_filter(log_factors)
        return -2 * np.log(results.innovation_sd).sum() - (innovations**2).sum() / 2

    gradient, information = compute_scale_score(
        *run_filter(np.zeros(4)),
        effect_masks=effect_masks,
        noise_parts=observations.variance[None],
        jump_time=jump_time,
    )
    expected = optimize.approx_fprime(np.zeros(4), compute_log_likelihood, 1e-6)
    np.testing.assert_allclose(gradient, expected, atol=1e-3)
    assert np.linalg.eigvalsh(information).min() > 0


def test_missing_value_counts_as_its_prediction():
    model, observations, _, covariance = build_system(150)
    values = np.column_stack([observations.value, observations.value])
    values[[3, 63, 64, 100], 1] = np.nan

    actual = whiten_incomplete(run_kalman_filter(model, observations), values)

    for index in np.flatnonzero(np.isnan(values[:, 1])):
        weights = np.linalg.solve(covariance[:index, :index], covariance[:index, index])
        values[index, 1] = weights @ values[:index, 1]
    expected = np.linalg.solve(np.linalg.cholesky(covariance), values)
    np.testing.assert_allclose(actual, expected, atol=1e-9)
