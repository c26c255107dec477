"""A predictive check of a model's forecasts of one election, pooled over all horizons."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from tossup.stats.arrays import FloatArray
from tossup.stats.interpolation import UniformTable
from tossup.stats.scoring_rules import compute_brier_score, is_covered
from tossup.stats.student_t import StudentT

SIMULATION_COUNT = 2_000
_INTERVAL_UPPER_LEVEL = 0.95  # the upper quantile of the central 90% interval
_TABLE_LIMIT, _TABLE_POINT_COUNT = 12, 2_401  # of the table of the Student-t CDF


def simulate_check_statistics(
    forecasts: Sequence[StudentT], actual: FloatArray, seed: int
) -> FloatArray:
    """Compute two check statistics for the actual election and for simulated campaigns.

    In a simulated campaign, each forecast's error is the next forecast's error plus an increment
    for the information that arrives between them. All increments share one chi-squared mixing
    variable.

    Args:
        forecasts: Distributions of the same races with the same degrees of freedom, in date order.
        actual: The actual margins, shape (n_races,).
        seed: The random seed.

    Returns:
        Means over races and horizons, shape (2, 1 + SIMULATION_COUNT). Row 0 is the coverage of
        the 90% intervals. Row 1 is the excess Brier score, (p - y)² - p (1 - p), which has mean
        zero under the model. Column 0 is the actual election.
    """
    df = forecasts[0].df
    errors_by_horizon = _simulate_forecast_errors(forecasts, np.random.default_rng(seed))
    outcomes = np.vstack([actual, forecasts[0].mean + errors_by_horizon[0]])

    cdf_table = UniformTable.from_function(
        lambda scores: np.asarray(special.stdtr(df, scores)),
        limit=_TABLE_LIMIT,
        point_count=_TABLE_POINT_COUNT,
    )
    critical_value = float(special.stdtrit(df, _INTERVAL_UPPER_LEVEL))
    statistics = np.zeros((2, len(outcomes)))
    for forecast, errors in zip(forecasts, errors_by_horizon, strict=True):
        means = np.vstack([forecast.mean, outcomes[1:] - errors])
        marginal_scale = np.sqrt(forecast.scale.diagonal())
        half_width = critical_value * marginal_scale
        coverage = is_covered(outcomes - means, -half_width, half_width)
        p_dem = cdf_table.interpolate(means / marginal_scale)
        excess_brier = compute_brier_score(p_dem, outcomes > 0) - p_dem * (1 - p_dem)
        statistics += [coverage.mean(axis=1), excess_brier.mean(axis=1)]
    return statistics / len(forecasts)


def _simulate_forecast_errors(
    forecasts: Sequence[StudentT], rng: np.random.Generator
) -> list[FloatArray]:
    """Simulate each forecast's errors, shape (SIMULATION_COUNT, n_races), in date order."""
    df = forecasts[0].df
    mixing_scale = np.sqrt(df / rng.chisquare(df, (SIMULATION_COUNT, 1)))
    errors = np.zeros((SIMULATION_COUNT, len(forecasts[0].mean)))
    later_scale = np.zeros(1)
    errors_by_horizon = []
    for forecast in reversed(forecasts):
        # A rise in the undecided share can make the later forecast the wider one. That adds no
        # information, so negative eigenvalues are clipped to zero.
        eigenvalues, eigenvectors = np.linalg.eigh(forecast.scale - later_scale)
        loadings = eigenvectors * np.sqrt(eigenvalues.clip(0))
        increments = rng.standard_normal(errors.shape) @ loadings.T
        errors = errors + mixing_scale * increments
        errors_by_horizon.append(errors)
        later_scale = forecast.scale
    return errors_by_horizon[::-1]
