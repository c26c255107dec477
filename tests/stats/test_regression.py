"""Least squares on resampled rows."""

import numpy as np
import pytest

from tossup.stats.regression import fit_least_squares


def test_fit_with_counts_matches_lstsq_on_repeated_rows():
    rng = np.random.default_rng(0)
    x, y, counts = rng.normal(40, 5, (30, 3)), rng.normal(size=30), rng.integers(0, 4, (2, 30))
    fits = fit_least_squares(x, y, counts.astype(float))

    indices = np.repeat(np.arange(30), counts[1])
    design_matrix = np.column_stack([np.ones(len(indices)), x[indices]])
    coefficients, (residual_sum_of_squares,), *_ = np.linalg.lstsq(design_matrix, y[indices])
    residual_variance = residual_sum_of_squares / (len(indices) - 4)
    np.testing.assert_allclose([fits.intercept[1], *fits.slopes[1]], coefficients)
    assert fits.residual_sd[1] == pytest.approx(residual_variance**0.5)
    assert fits.adjusted_r2[1] == pytest.approx(1 - residual_variance / y[indices].var(ddof=1))


def test_fit_on_one_distinct_row_predicts_its_response():
    x, y, counts = np.array([[44.0], [50.0]]), np.array([47.0, 55.0]), np.array([[3.0, 0]])
    assert fit_least_squares(x, y, counts).predict(np.array([60.0])) == pytest.approx([47])
