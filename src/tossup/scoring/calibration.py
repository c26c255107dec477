"""Monte Carlo tests of win probabilities: cumulative calibration, and the total number of wins.

The calibration test conditions on the total, so the total has a separate test.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tossup.stats.arrays import BoolArray, Float32Array, FloatArray
from tossup.stats.copulas import Copula, EmpiricalCopula, compute_win_thresholds

SIGNIFICANCE_LEVEL = 0.05
ADEQUATE_POWER = 0.8  # the conventional minimum (Cohen, 1988)

# The verdicts, as spelled in saved scores.
NOT_REJECTED = "not rejected"
INCONCLUSIVE = "inconclusive"
UNDERCONFIDENT = "hedged"
OVERCONFIDENT = "overconfident"
UNCLEAR = "unclear"
UNTESTABLE = "untestable"

_MAX_PLOTTED_PATHS = 30
_POWER_SIMULATION_COUNT = 2_000
_TIE_TOLERANCE = 1e-3  # Gaps that differ by less are tied, so rounding cannot affect a p-value.


@dataclass(frozen=True)
class CalibrationTest:
    """The result of the cumulative calibration test.

    Attributes:
        gap: The test statistic: the largest absolute difference between the scaled cumulative
            prediction and the cumulative number of wins.
        p_value: The null probability of a gap at least as large.
        strict_p_value: The null probability of a strictly larger gap. A uniform draw between the
            two p-values randomizes ties.
        verdict: `NOT_REJECTED`, `UNDERCONFIDENT`, `OVERCONFIDENT`, or `UNTESTABLE` if the total
            determines the gap.
        curve: One row per distinct 'p_dem', with the cumulative 'predicted' (unscaled) and
            'actual' wins, and the signed 'gap'.
        band: The critical value of `gap` at `SIGNIFICANCE_LEVEL`.
        paths: The signed gaps of some simulated elections, shape (n_paths, curve.height).
    """

    gap: float
    p_value: float
    strict_p_value: float
    verdict: str
    curve: pl.DataFrame
    band: float
    paths: FloatArray


def shrink_probabilities(p_dem: FloatArray) -> FloatArray:
    """Shrink probabilities towards ½ with the Beta(½, ½) CDF, (2 / π) arcsin √p.

    Args:
        p_dem: Win probabilities, shape (n_races,).

    Returns:
        An underconfident copy, shape (n_races,).
    """
    return 2 / np.pi * np.arcsin(np.sqrt(p_dem))


def sharpen_probabilities(p_dem: FloatArray) -> FloatArray:
    """Invert `shrink_probabilities` for `p_dem`, shape (n_races,)."""
    return np.sin(np.pi / 2 * p_dem) ** 2


def run_calibration_test(p_dem: FloatArray, dem_won: BoolArray, copula: Copula) -> CalibrationTest:
    """Test calibration by comparing the cumulative predicted and actual wins.

    The races are sorted by `p_dem`, and its cumulative sum is scaled to end at the actual total.
    The null distribution is that of the forecast's own outcomes, conditional on that total. Races
    with equal probabilities are pooled, so the result does not depend on their order.

    Args:
        p_dem: Win probabilities, shape (n_races,).
        dem_won: Democratic win indicators, shape (n_races,).
        copula: The dependence between races under the null hypothesis.

    Returns:
        The test result.
    """
    total_wins = int(dem_won.sum())
    distinct_p_dem, group_sizes = np.unique(p_dem, return_counts=True)
    predicted_wins = (distinct_p_dem * group_sizes).cumsum()
    actual_wins = dem_won[np.argsort(p_dem)].cumsum()[group_sizes.cumsum() - 1]
    gaps = _compute_gaps(p_dem, dem_won, total_wins)
    statistic = float(np.abs(gaps).max())

    null_outcomes = copula.sample_given_total(p_dem, total_wins)
    null_statistics = _compute_largest_gaps(p_dem, null_outcomes)
    simulation_count = len(null_statistics)
    larger_or_tied_count = (null_statistics > statistic - _TIE_TOLERANCE).sum()
    larger_count = (null_statistics > statistic + _TIE_TOLERANCE).sum()
    p_value = float((larger_or_tied_count + 1) / (simulation_count + 1))

    if p_value > SIGNIFICANCE_LEVEL:
        verdict = NOT_REJECTED if np.ptp(null_statistics) > _TIE_TOLERANCE else UNTESTABLE
    elif (
        gaps @ group_sizes
        > _compute_gaps(p_dem, null_outcomes.mean(axis=0), total_wins) @ group_sizes
    ):
        # An underconfident forecast's low-probability events occur less often than predicted, so
        # its cumulative prediction exceeds the cumulative wins.
        verdict = UNDERCONFIDENT
    else:
        verdict = OVERCONFIDENT

    path_stride = max(1, simulation_count // _MAX_PLOTTED_PATHS)
    return CalibrationTest(
        gap=statistic,
        p_value=p_value,
        strict_p_value=float(larger_count / (simulation_count + 1)),
        verdict=verdict,
        curve=pl.DataFrame(
            {
                "p_dem": distinct_p_dem,
                "predicted": predicted_wins,
                "actual": actual_wins,
                "gap": gaps,
            }
        ),
        band=float(np.quantile(null_statistics, 1 - SIGNIFICANCE_LEVEL)),
        paths=_compute_gaps(p_dem, null_outcomes[::path_stride][:_MAX_PLOTTED_PATHS], total_wins),
    )


def estimate_power(
    p_dem: FloatArray, p_true: FloatArray, total_wins: int, band: float, copula: Copula
) -> float:
    """Estimate the probability that the calibration test rejects a forecast that is wrong.

    Args:
        p_dem: The forecast's win probabilities, shape (n_races,).
        p_true: The true win probabilities, shape (n_races,).
        total_wins: The number of Democratic wins, on which the test is conditional.
        band: The test's critical value.
        copula: The dependence between races.

    Returns:
        The fraction of elections simulated from `p_true` whose gap exceeds `band`.
    """
    if isinstance(copula, EmpiricalCopula):
        copula = replace(copula, scores=copula.scores[:_POWER_SIMULATION_COUNT])
    else:
        copula = replace(copula, simulation_count=_POWER_SIMULATION_COUNT)
    statistics = _compute_largest_gaps(p_dem, copula.sample_given_total(p_true, total_wins))
    return float((statistics > band + _TIE_TOLERANCE).mean())


def classify_unrejected(power: float) -> str:
    """Return the verdict of a test that did not reject, given its `power` to do so."""
    return NOT_REJECTED if power >= ADEQUATE_POWER else INCONCLUSIVE


def _compute_gaps(p_dem: FloatArray, wins: BoolArray | FloatArray, total_wins: int) -> FloatArray:
    """Compute the signed gap at each distinct probability.

    Args:
        p_dem: Win probabilities, shape (n_races,).
        wins: Democratic win indicators, or their means, shape (..., n_races).
        total_wins: The sum of each row of `wins`.

    Returns:
        Shape (..., n_distinct_probabilities).
    """
    distinct_p_dem, group_sizes = np.unique(p_dem, return_counts=True)
    predicted_wins = (distinct_p_dem * group_sizes).cumsum()
    actual_wins = wins[..., np.argsort(p_dem)].cumsum(axis=-1)[..., group_sizes.cumsum() - 1]
    return np.asarray(predicted_wins * total_wins / (predicted_wins[-1] or 1) - actual_wins)


def _compute_largest_gaps(p_dem: FloatArray, dem_won: BoolArray) -> Float32Array:
    """Compute the test statistic of many elections with equal totals, without storing their gaps.

    Args:
        p_dem: Win probabilities, shape (n_races,).
        dem_won: Democratic win indicators, shape (n_elections, n_races).

    Returns:
        The largest absolute gap of each election, shape (n_elections,).
    """
    scaled_predictions = _compute_gaps(p_dem, np.zeros(len(p_dem)), int(dem_won[0].sum()))
    group_ends = np.unique(p_dem, return_counts=True)[1].cumsum()
    groups = np.split(np.argsort(p_dem), group_ends[:-1])
    wins, gaps, largest = np.zeros((3, len(dem_won)), dtype=np.float32)
    for prediction, races in zip(scaled_predictions.astype(np.float32), groups, strict=True):
        for race in races:
            wins += dem_won[:, race]
        np.abs(np.subtract(prediction, wins, out=gaps), out=gaps)
        np.maximum(largest, gaps, out=largest)
    return np.asarray(largest)


def combine_verdicts(verdicts: Sequence[str]) -> str:
    """Combine the verdicts of one test under several copulas.

    Args:
        verdicts: One verdict per copula.

    Returns:
        The common verdict if all agree, and otherwise `UNCLEAR`.
    """
    return verdicts[0] if len(set(verdicts)) == 1 else UNCLEAR


def compute_two_sided_p_value(null_statistics: FloatArray, statistic: float) -> float:
    """Compute the Monte Carlo p-value 2 (k + 1) / (n + 1), where k counts the smaller tail.

    Args:
        null_statistics: The statistic in n simulations under the null hypothesis, shape (n,).
        statistic: The observed statistic. Ties count in both tails.

    Returns:
        The p-value, capped at 1.
    """
    tail_count = min((null_statistics >= statistic).sum(), (null_statistics <= statistic).sum())
    return min(1.0, float(2 * (tail_count + 1) / (len(null_statistics) + 1)))


def run_total_test(p_dem: FloatArray, dem_won: BoolArray, copula: Copula) -> tuple[float, int, int]:
    """Test the total number of Democratic wins against its forecast distribution.

    Args:
        p_dem: Win probabilities, shape (n_races,).
        dem_won: Democratic win indicators, shape (n_races,).
        copula: The dependence between races under the null hypothesis.

    Returns:
        The two-sided p-value, and the 5% and 95% quantiles of the simulated total.
    """
    null_totals = (copula.scores > compute_win_thresholds(p_dem)).sum(axis=1, dtype=np.int16)
    lower, upper = np.quantile(null_totals, [0.05, 0.95], method="inverted_cdf").tolist()
    return compute_two_sided_p_value(null_totals, dem_won.sum()), lower, upper
