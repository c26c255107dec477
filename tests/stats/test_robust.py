"""The robust updates, against numerical optimization and quadrature."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from tossup.stats.robust import solve_lasso, update_student_t_prior


@pytest.mark.parametrize("seed", range(5))
def test_lasso_matches_bounded_least_squares_dual(seed):
    rng = np.random.default_rng(seed)
    gram = np.cov(rng.normal(size=(8, 12)))
    correlation, penalty = rng.normal(0, 2, 8), rng.uniform(0.5, 2, 8)
    whitening = np.linalg.inv(np.linalg.cholesky(gram))
    dual = optimize.lsq_linear(whitening, whitening @ correlation, (-penalty, penalty), "bvls").x
    actual = solve_lasso(gram, correlation, penalty, rng.normal(size=8))
    np.testing.assert_allclose(actual, np.linalg.solve(gram, correlation - dual), atol=1e-8)


@pytest.mark.parametrize("observed", [0.5, 8, 40])
def test_student_t_update_matches_quadrature(observed):
    x = np.linspace(-60, 100, 16001)
    density = stats.t.pdf(x, 5, scale=4) * stats.norm.pdf(x, observed, 3)
    total, first, second = (integrate.trapezoid(density * x**k, x) for k in range(3))
    gain, variance = update_student_t_prior(
        np.array([1 / 9]), np.array([observed / 9]), np.array([4.0]), 5
    )
    assert gain[0] * observed / 9 == pytest.approx(first / total)
    assert variance[0] == pytest.approx(second / total - (first / total) ** 2)
