"""Simulate the size and power of the calibration test. Prints the table in docs/scoring.md.

python benchmarks/calibration.py

It takes about ten minutes on two cores.
"""

from itertools import product

import joblib
import numpy as np
from scipy import special

from tossup.scoring.calibration import (
    SIGNIFICANCE_LEVEL,
    run_calibration_test,
    shrink_probabilities,
)
from tossup.stats.copulas import ASSUMED_CORRELATIONS, OneFactorGaussianCopula

from markdown_tables import print_header, print_row

RACE_COUNTS = (51, 435)
ELECTION_COUNT = 2_000
SIMULATION_COUNT = 999  # per test
PROBIT_SD = 2.5  # spreads the win probabilities about as widely as in a real election


def simulate_p_values(
    race_count: int, true_correlation: float, rng: np.random.Generator, copula_seed: int
) -> list[float]:
    """Simulate one election with new win probabilities, and test three forecasts of it.

    Args:
        race_count: The number of races.
        true_correlation: The correlation of the races' errors; one of ASSUMED_CORRELATIONS.
        rng: Generates the election.
        copula_seed: The seed of the tests' simulations.

    Returns:
        One p-value for each rate column of the table.
    """
    probits = rng.normal(0, PROBIT_SD, race_count)
    probabilities = special.ndtr(probits)
    shared_error = np.sqrt(true_correlation) * rng.normal()
    race_errors = np.sqrt(1 - true_correlation) * rng.normal(size=race_count)
    dem_won = probits + (shared_error + race_errors) > 0

    copulas = {
        correlation: OneFactorGaussianCopula(correlation, race_count, copula_seed, SIMULATION_COUNT)
        for correlation in ASSUMED_CORRELATIONS
    }
    tests = {
        correlation: run_calibration_test(probabilities, dem_won, copula)
        for correlation, copula in copulas.items()
    }
    p_values = [test.p_value for test in tests.values()]
    true_copula, true_test = copulas[true_correlation], tests[true_correlation]
    return [
        *p_values,
        rng.uniform(true_test.strict_p_value, true_test.p_value),
        max(p_values),
        run_calibration_test(shrink_probabilities(probabilities), dem_won, true_copula).p_value,
        run_calibration_test(special.ndtr(2 * probits), dem_won, true_copula).p_value,
    ]


def estimate_rejection_rates(race_count: int, true_correlation: float) -> np.ndarray:
    """Estimate the rates in one row of the table, over ELECTION_COUNT elections.

    Args:
        race_count, true_correlation: As for `simulate_p_values`.

    Returns:
        The fraction of the elections in which each test rejects, shape (n_tests,).
    """
    rng = np.random.default_rng([race_count, int(100 * true_correlation)])
    p_values = [
        simulate_p_values(race_count, true_correlation, rng, seed) for seed in range(ELECTION_COUNT)
    ]
    return (np.array(p_values) <= SIGNIFICANCE_LEVEL).mean(axis=0)


def main() -> None:
    """Estimate the rows in parallel, and print the table."""
    print_header(
        *("Races", "True correlation"),
        *(f"Assuming {correlation:g}" for correlation in ASSUMED_CORRELATIONS),
        *("Ties randomised", "At all three", "Underconfident", "Overconfident"),
    )
    cases = list(product(RACE_COUNTS, ASSUMED_CORRELATIONS))
    rows = joblib.Parallel(-1)(joblib.delayed(estimate_rejection_rates)(*case) for case in cases)
    for (race_count, correlation), rates in zip(cases, rows, strict=True):
        print_row(str(race_count), f"{correlation:g}", *(f"{rate:.1%}" for rate in rates))


if __name__ == "__main__":
    main()
