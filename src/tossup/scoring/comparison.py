"""Sampling uncertainty of the difference between two forecasts' mean scores.

Under the null hypothesis, outcomes are drawn from the mean of the two forecasts' probabilities,
at which their expected Brier scores are equal.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from tossup.stats.arrays import BoolArray, FloatArray
from tossup.stats.copulas import FACTOR_GRID_STEP, OneFactorGaussianCopula, compute_win_thresholds
from tossup.stats.scoring_rules import compute_brier_score

ScoringRule = Callable[[FloatArray, BoolArray], FloatArray]

_TIE_TOLERANCE = 1e-7  # covers the float32 rounding of the simulated differences


def compute_difference_standard_error(
    scoring_rule: ScoringRule,
    p_first: FloatArray,
    p_second: FloatArray,
    copula: OneFactorGaussianCopula,
) -> float:
    """Compute the null standard error of the difference D in mean score.

    Outcomes are independent conditional on the common factor F, so the law of total variance,
    Var D = Var E[D | F] + E Var[D | F], needs only a quadrature over F.

    Args:
        scoring_rule: Maps win probabilities and win indicators to a score per race.
        p_first: The first forecast's win probabilities, shape (n_races,).
        p_second: The second forecast's win probabilities, shape (n_races,).
        copula: The dependence between races under the null hypothesis.

    Returns:
        The standard error.
    """
    coefficients = _compute_outcome_coefficients(scoring_rule, p_first, p_second)
    factor_values, log_weights = copula.build_factor_grid(FACTOR_GRID_STEP)
    weights = np.exp(log_weights)
    p_null = (p_first + p_second) / 2
    p_conditional = special.ndtr(copula.compute_conditional_probits(p_null, factor_values))
    conditional_means = p_conditional @ coefficients
    conditional_variances = p_conditional * (1 - p_conditional) @ coefficients**2
    squared_deviations = (conditional_means - weights @ conditional_means) ** 2
    return float(np.sqrt(weights @ (squared_deviations + conditional_variances)))


def compute_brier_p_value(
    p_first: FloatArray, p_second: FloatArray, dem_won: BoolArray, copula: OneFactorGaussianCopula
) -> float:
    """Compute the two-sided p-value of the difference in mean Brier score.

    The null distribution is simulated, because a few races can dominate the difference, which
    makes a normal approximation inaccurate.

    Args:
        p_first: The first forecast's win probabilities, shape (n_races,).
        p_second: The second forecast's win probabilities, shape (n_races,).
        dem_won: Democratic win indicators, shape (n_races,).
        copula: The dependence between races under the null hypothesis.

    Returns:
        The null probability of an absolute difference at least as large as the observed one.
    """
    coefficients = _compute_outcome_coefficients(compute_brier_score, p_first, p_second)
    p_null = (p_first + p_second) / 2
    null_outcomes = copula.scores > compute_win_thresholds(p_null)
    # Unlike a matrix product, this never converts all the indicators to floats at once.
    null_sums = np.einsum("dr,r->d", null_outcomes, coefficients.astype(np.float32))
    null_differences = null_sums - p_null @ coefficients
    observed_difference = (dem_won - p_null) @ coefficients
    return float((np.abs(null_differences) >= abs(observed_difference) - _TIE_TOLERANCE).mean())


def _compute_outcome_coefficients(
    scoring_rule: ScoringRule, p_first: FloatArray, p_second: FloatArray
) -> FloatArray:
    """Compute the coefficient of each win indicator in the difference in mean score."""
    race_count = len(p_first)
    all_won = np.ones(race_count, dtype=bool)
    return (
        scoring_rule(p_first, all_won)
        - scoring_rule(p_second, all_won)
        - scoring_rule(p_first, ~all_won)
        + scoring_rule(p_second, ~all_won)
    ) / race_count
