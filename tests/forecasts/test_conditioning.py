"""Conditioning a Student-t, checked against closed forms, quadrature and rejection sampling."""

import numpy as np
import pytest
from scipy import integrate, stats

from tossup.forecasts.conditioning import condition_on_margins, sample_conditional
from tossup.stats.student_t import StudentT

COVARIANCE = np.array([[16.0, 9, 4, 2], [9, 25, 6, 3], [4, 6, 9, 1], [2, 3, 1, 36]])
DISTRIBUTION = StudentT(np.array([3.0, -1, 6, 2]), COVARIANCE, 6, np.eye(4))


def test_conditional_density_equals_joint_over_marginal():
    mean, scale = DISTRIBUTION.mean, DISTRIBUTION.scale
    conditional = condition_on_margins(DISTRIBUTION, {2: -9.0, 0: 1.5})
    point = np.array([1.5, 4, -9, -7])
    log_joint = stats.multivariate_t(mean, scale, 6).logpdf(point)
    log_marginal = stats.multivariate_t(mean[::2], scale[::2, ::2], 6).logpdf(point[::2])
    free_variables = conditional.select_variables(np.array([1, 3]))
    log_conditional = free_variables.compute_log_density_terms(point[1::2]).sum()
    assert log_conditional == pytest.approx(log_joint - log_marginal)


def test_sample_given_signs_and_margin_matches_rejection_sampling():
    proposals = condition_on_margins(DISTRIBUTION, {3: 10.0}).sample(2_000_000, 1)
    accepted = proposals[(proposals[:, 0] < 0) & (proposals[:, 1] > 0)]
    sample = sample_conditional(DISTRIBUTION, {0: -1, 1: 1}, {3: 10.0}, 100_000, 0)
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    np.testing.assert_allclose(
        np.quantile(sample.margins, levels, axis=0),
        np.quantile(accepted, levels, axis=0),
        atol=0.12,
    )
    assert 30_000 < sample.effective_sample_size < 100_000


@pytest.mark.parametrize("df", [6, 1e6])
def test_sample_given_one_in_a_million_event_matches_quadrature(df):
    scale = DISTRIBUTION.scale[:2, :2]
    first_mean = stats.t(df).isf(1e-6) * scale[0, 0] ** 0.5
    second_mean = 0.6 * first_mean
    bivariate = StudentT(np.array([first_mean, second_mean]), scale * df / (df - 2), df, np.eye(2))
    first_marginal = stats.t(df, first_mean, scale[0, 0] ** 0.5)
    slope = scale[0, 1] / scale[0, 0]

    def compute_integrand(first_margin):
        """Compute P(second > 0 | first) times the density of the first, given first < 0."""
        residual = first_margin - first_mean
        inflation = (df + residual**2 / scale[0, 0]) / (df + 1)
        conditional_scale = np.sqrt(inflation * (scale[1, 1] - slope * scale[0, 1]))
        probability = stats.t(df + 1).cdf((second_mean + slope * residual) / conditional_scale)
        return probability * first_marginal.pdf(first_margin) * 1e6

    expected = integrate.quad(compute_integrand, -np.inf, 0)[0]
    sample = sample_conditional(bivariate, {0: -1}, {}, 40_000, 0)
    assert (sample.margins[:, 0] < 0).all()
    assert (sample.margins[:, 1] > 0).mean() == pytest.approx(expected, abs=0.012)
    assert 0.1 < expected < 0.9


def test_sample_given_400_signs_matches_quadrature():
    """In a one-factor model, races are independent given the factor and the mixing variable."""
    rng, df, factor_scale, race_scale = np.random.default_rng(0), 8, 3.0, 4.0
    mean = np.append(rng.normal(0, 15, 400), [-2.0, 4.0])
    signs = np.where(mean[:400] + 3 + rng.normal(0, 5, 400) > 0, 1, -1)
    scale = factor_scale**2 + race_scale**2 * np.eye(402)
    distribution = StudentT(mean, scale * df / (df - 2), df, np.eye(402))
    sample = sample_conditional(distribution, dict(enumerate(signs)), {}, 40_000, 0)

    grids = np.meshgrid(np.linspace(-3, 4, 90), np.linspace(1, 5, 90))
    factor, radius = (grid.ravel() for grid in grids)
    z_scores = (mean * radius[:, None] / df**0.5 + factor_scale * factor[:, None]) / race_scale
    log_likelihood = stats.norm.logcdf(signs * z_scores[:, :400]).sum(axis=1)
    prior_density = stats.norm.pdf(factor) * stats.chi(df).pdf(radius)
    weights = np.exp(log_likelihood - log_likelihood.max()) * prior_density
    expected = weights @ stats.norm.cdf(z_scores[:, 400:]) / weights.sum()
    assert (np.sign(sample.margins[:, :400]) == signs).all()
    np.testing.assert_allclose((sample.margins[:, 400:] > 0).mean(axis=0), expected, atol=0.012)
    assert sample.effective_sample_size > 5_000
