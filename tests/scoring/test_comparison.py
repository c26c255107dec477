"""The standard error of the difference between two forecasts' scores."""

import pytest
from scipy import special

from tossup.scoring.comparison import compute_difference_standard_error
from tossup.stats.copulas import OneFactorGaussianCopula
from tossup.stats.scoring_rules import compute_brier_score, compute_log_loss

from simulated_outcomes import sample_win_probabilities, simulate_outcomes


@pytest.mark.parametrize("scoring_rule", [compute_brier_score, compute_log_loss])
def test_difference_standard_error_matches_simulation(scoring_rule):
    p_first = sample_win_probabilities(51)
    p_second = special.ndtr(0.7 * special.ndtri(p_first) + 0.4)
    outcomes = simulate_outcomes((p_first + p_second) / 2, 0.4, 20_000)
    differences = (scoring_rule(p_first, outcomes) - scoring_rule(p_second, outcomes)).mean(axis=1)
    copula = OneFactorGaussianCopula(0.4, race_count=51, seed=0)
    standard_error = compute_difference_standard_error(scoring_rule, p_first, p_second, copula)
    assert standard_error == pytest.approx(differences.std(), rel=0.03)
