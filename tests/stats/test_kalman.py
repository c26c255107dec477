"""The filter and its backward pass, on a system that has nothing to do with elections."""

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import block_diag

from tossup.stats.kalman import BATCH_SIZE, Observations, StateSpaceModel, run_kalman_filter


@pytest.mark.parametrize("count", [1, BATCH_SIZE, 300])
def test_filter_and_smoother_match_dense_solver(count):
    rng = np.random.default_rng(count)
    initial_covariance, process_noise = (np.cov(rng.normal(size=(n, 20))) for n in (9, 3))
    effects = rng.uniform(0.5, 2, 60)
    model = StateSpaceModel(initial_covariance, slice(5, 8), process_noise, effects, target_count=4)
    time = np.sort(rng.integers(1, 40, count)) / 10
    # Effects are active for a limited time, so that their state indices are reused.
    effect_indices = 9 + (np.arange(count) * 50 // count + rng.integers(0, 10, count))
    index = np.column_stack([rng.integers(0, 5, count), rng.integers(5, 8, count), effect_indices])
    observations = Observations(
        time, index, rng.normal(size=(count, 3)), rng.normal(size=count), rng.uniform(1, 2, count)
    )

    loadings = np.zeros((count, 69))
    np.put_along_axis(loadings, index, observations.loadings, axis=1)
    prior = block_diag(initial_covariance, np.diag(effects))
    walk_covariance = np.minimum.outer(time, time) * (
        loadings[:, 5:8] @ process_noise @ loadings[:, 5:8].T
    )
    covariance = loadings @ prior @ loadings.T + walk_covariance + np.diag(observations.variance)

    results = run_kalman_filter(model, observations)
    weights, dual_coefficients = results.smooth()
    np.testing.assert_allclose(
        weights, np.linalg.solve(covariance, loadings @ prior[:, :4]), atol=1e-10
    )
    np.testing.assert_allclose(
        dual_coefficients, np.linalg.solve(covariance, observations.value), atol=1e-10
    )
    assert results.log_likelihood_terms.sum() == pytest.approx(
        stats.multivariate_normal(cov=covariance).logpdf(observations.value)
    )

    values = rng.normal(size=(count, 2))
    np.testing.assert_allclose(
        results.whiten(values), np.linalg.solve(np.linalg.cholesky(covariance), values), atol=1e-10
    )
