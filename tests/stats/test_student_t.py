"""The multivariate Student-t, against SciPy and against its own draws."""

import numpy as np
import pytest
from scipy import stats

from tossup.forecasts.marginals import compute_marginals
from tossup.stats.student_t import StudentT

from support import compute_geography_covariance

COVARIANCE = np.array([[9.0, 4.0, 0.0], [4.0, 16.0, 0.0], [0.0, 0.0, 4.0]])
DISTRIBUTION = StudentT(
    mean=np.array([3.0, -5.0, 1.0]),
    covariance=COVARIANCE,
    df=6.0,
    aggregation=np.vstack([np.eye(3), [0.7, 0.3, 0]]),
)


def test_log_density_matches_scipy():
    margins = np.array([1.0, 2.0, -6.0])
    expected = stats.multivariate_t(DISTRIBUTION.mean, COVARIANCE * 4 / 6, df=6).logpdf(margins)
    assert DISTRIBUTION.compute_log_density_terms(margins).sum() == pytest.approx(expected)


def test_draws_match_analytic_covariance_and_marginals():
    draws = DISTRIBUTION.sample(300_000, seed=1)
    covariance = compute_geography_covariance(DISTRIBUTION)
    marginals = compute_marginals(DISTRIBUTION.variable_mean, np.diag(covariance), DISTRIBUTION.df)
    np.testing.assert_allclose(np.cov(draws.T), covariance, atol=0.25)
    np.testing.assert_allclose((draws > 0).mean(axis=0), marginals["p_dem"], atol=0.003)
    intervals = np.quantile(draws, [0.05, 0.95], axis=0).T
    np.testing.assert_allclose(intervals, marginals["margin_p05", "margin_p95"], atol=0.06)
    np.testing.assert_allclose(draws[:, 3], draws[:, :2] @ [0.7, 0.3], atol=1e-4)


def test_uncorrelated_races_have_tail_dependence():
    absolute_errors = np.abs(DISTRIBUTION.sample(100_000, seed=2) - DISTRIBUTION.variable_mean)
    first_errors, third_errors = absolute_errors[:, 0], absolute_errors[:, 2]
    is_extreme = first_errors > np.quantile(first_errors, 0.99)
    assert third_errors[is_extreme].mean() > 1.5 * third_errors.mean()


@pytest.mark.parametrize("draw_count", [1, 6, 7])
def test_second_half_of_draws_mirrors_the_first(draw_count):
    deviations = DISTRIBUTION.sample(draw_count, seed=0) - DISTRIBUTION.variable_mean
    first_half, second_half = np.array_split(deviations, 2)
    assert len(deviations) == draw_count
    assert np.abs(first_half).min() > 0
    np.testing.assert_allclose(second_half, -first_half[: draw_count // 2], atol=1e-5)
