"""Interpolation on a uniform grid, against np.interp."""

import numpy as np
import pytest

from tossup.stats.interpolation import UniformTable


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-12)])
def test_interpolate_matches_numpy_within_and_beyond_limits(dtype, tolerance):
    table = UniformTable.from_function(np.exp, limit=2, point_count=17)
    values = np.append(np.random.default_rng(0).normal(0, 2, 198), [-2, 2]).astype(dtype)
    grid = np.linspace(-2, 2, 17)
    actual = table.interpolate(values.reshape(10, 20))
    assert actual.dtype == dtype
    np.testing.assert_allclose(actual.ravel(), np.interp(values, grid, np.exp(grid)), tolerance)
