"""The one-factor Gaussian copula, against SciPy and against enumeration."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from tossup.stats.copulas import OneFactorGaussianCopula

P_DEM = np.array([0.03, 0.2, 0.35, 0.6, 0.7, 0.98])


@pytest.mark.parametrize("correlation", [0, 0.25, 0.9])
def test_map_log_likelihood_matches_scipy(correlation):
    dem_won = np.array([0, 1, 0, 0, 1, 1], dtype=bool)
    signs = np.where(dem_won, 1, -1)
    covariance = (correlation + (1 - correlation) * np.eye(6)) * np.outer(signs, signs)
    normal = stats.multivariate_normal(cov=covariance, seed=0, abseps=1e-7)
    expected = np.log(normal.cdf(signs * special.ndtri(P_DEM)))
    copula = OneFactorGaussianCopula(correlation, race_count=6, seed=0)
    assert copula.compute_map_log_likelihood(P_DEM, dem_won) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("correlation", "total"), [(0, 2), (0.5, 2), (0.5, 5)])
def test_sample_given_total_matches_enumeration(correlation, total):
    copula = OneFactorGaussianCopula(correlation, race_count=6, seed=0, simulation_count=40_000)
    all_outcomes = np.array(list(itertools.product([False, True], repeat=6)))
    outcomes = all_outcomes[all_outcomes.sum(axis=1) == total]
    expected = special.softmax(
        [copula.compute_map_log_likelihood(P_DEM, dem_won) for dem_won in outcomes]
    )
    samples = copula.sample_given_total(P_DEM, total)
    frequencies = [(samples == dem_won).all(axis=1).mean() for dem_won in outcomes]
    np.testing.assert_allclose(frequencies, expected, atol=0.008)
    assert sum(frequencies) == pytest.approx(1)


def test_sample_given_total_accepts_total_with_zero_forecast_probability():
    copula = OneFactorGaussianCopula(0, race_count=435, seed=0, simulation_count=50)
    assert (copula.sample_given_total(np.zeros(435), 400).sum(axis=1) == 400).all()


@pytest.mark.parametrize("total", [3, 180, 390])
def test_sample_given_total_matches_hypergeometric_moments_for_many_equal_races(total):
    copula = OneFactorGaussianCopula(0.25, race_count=400, seed=0)
    dem_won = copula.sample_given_total(np.full(400, 0.4), total)
    assert (dem_won.sum(axis=1) == total).all()
    wins, expected = dem_won[:, :150].sum(axis=1), stats.hypergeom(400, total, 150)
    assert wins.mean() == pytest.approx(expected.mean(), abs=0.04 * expected.std())
    assert wins.std() == pytest.approx(expected.std(), rel=0.03)
