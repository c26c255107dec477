"""The metrics in a backtest's tables: a cheaper subset of those that `tossup.score` computes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tossup.evaluation.predictive_check import simulate_check_statistics
from tossup.scoring.alignment import AlignedForecast, restrict_to_common_races
from tossup.scoring.binary_metrics import compute_binary_metrics
from tossup.scoring.continuous_metrics import (
    compute_joint_log_likelihood,
    compute_margin_metrics,
    has_margin,
    has_varying_draws,
)
from tossup.scoring.predictive import PredictiveDistribution
from tossup.stats.arrays import FloatArray
from tossup.stats.scoring_rules import is_covered

Row = dict[str, Any]
"""Part of a row of a backtest's table, by column name. An omitted column is null."""

_EXPECTED_RANGE = (0.025, 0.975)  # quantiles of a statistic over the simulated campaigns


@dataclass(frozen=True)
class PredictiveCheck:
    """One model's calibration statistics in one election, over all horizons.

    Attributes:
        office: The office.
        model: The model's name.
        race_count: The number of races checked.
        statistics: The coverage of the 90% intervals and the excess Brier score, shape
            (2, 1 + n_simulations). The first column is the actual election.
    """

    office: str
    model: str
    race_count: int
    statistics: FloatArray


def compute_run_metrics(predictive: PredictiveDistribution) -> Row:
    """Compute a forecast's scores for `Backtest.runs`.

    Margins are scored on the contested races whose draws vary. If there is none, the forecast is
    a point forecast: every contested race is scored, and there is no likelihood.

    Args:
        predictive: A forecast with draws, and the quantile columns 'q0.05' and 'q0.95'.

    Returns:
        The values of the score columns.
    """
    forecast, binary = predictive.forecast, compute_binary_metrics(predictive)
    row: Row = {
        "races": binary.race_count,
        "brier": binary.brier_score,
        "log_loss": binary.log_loss,
    }
    race_indices = np.flatnonzero(has_varying_draws(forecast))
    if len(race_indices):
        row["joint_log_likelihood"] = compute_joint_log_likelihood(predictive, race_indices)
    else:
        race_indices = np.flatnonzero(has_margin(forecast))
    row["margin_races"] = len(race_indices)
    if len(race_indices):
        margins = compute_margin_metrics(predictive, race_indices)
        lower, upper = forecast.races.select("q0.05", "q0.95").to_numpy()[race_indices].T
        coverage = is_covered(predictive.actual_margins[race_indices], lower, upper).mean()
        row |= {"rmse": margins.rmse, "bias": margins.bias, "coverage_90": coverage}
    return row


def compute_pair_metrics(forecast: AlignedForecast, benchmark: AlignedForecast) -> Row:
    """Compare a forecast with a benchmark on their common races, for `Backtest.pairs`.

    Args:
        forecast: The model's forecast.
        benchmark: Another forecast of the same office.

    Returns:
        The benchmark's name and the values of the score columns. 'joint_lead' is omitted unless
        both forecasts have draws that vary.
    """
    (forecast, benchmark), _ = restrict_to_common_races([forecast, benchmark])
    predictive = PredictiveDistribution(forecast)
    benchmark_predictive = PredictiveDistribution(benchmark)
    row: Row = {
        "rival": benchmark.name,
        "races": forecast.races.height,
        "brier": compute_binary_metrics(predictive).brier_score,
        "rival_brier": compute_binary_metrics(benchmark_predictive).brier_score,
    }
    race_indices = np.flatnonzero(has_varying_draws(forecast) & has_varying_draws(benchmark))
    if len(race_indices):
        log_likelihood = compute_joint_log_likelihood(predictive, race_indices)
        benchmark_log_likelihood = compute_joint_log_likelihood(benchmark_predictive, race_indices)
        row["joint_lead"] = log_likelihood - benchmark_log_likelihood
    return row


def run_predictive_check(
    office: str, model: str, predictives: Sequence[PredictiveDistribution], seed: int
) -> PredictiveCheck:
    """Compute a model's calibration statistics in the actual election and in simulated ones.

    Args:
        office: The office.
        model: The model's name.
        predictives: Its forecasts of the same races, the earliest first.
        seed: The seed of the simulations.

    Returns:
        The statistics.
    """
    earliest = predictives[0]
    race_indices = np.flatnonzero(has_varying_draws(earliest.forecast))
    distributions = [predictive.get_student_t(race_indices) for predictive in predictives]
    statistics = simulate_check_statistics(
        distributions, earliest.actual_margins[race_indices], seed
    )
    return PredictiveCheck(office, model, len(race_indices), statistics)


def summarize_predictive_checks(checks: Sequence[PredictiveCheck]) -> pl.DataFrame:
    """Pool each model's checks over cycles, weighted by races, for `Backtest.calibration`.

    Args:
        checks: One for each election and model.

    Returns:
        One row for each office and model, with each statistic and its expected range.
    """
    groups: dict[tuple[str, str], list[PredictiveCheck]] = {}
    for check in checks:
        groups.setdefault((check.office, check.model), []).append(check)
    rows = []
    for (office, model), group in groups.items():
        coverage, excess_brier = np.average(
            [check.statistics for check in group],
            axis=0,
            weights=[check.race_count for check in group],
        )
        coverage_low, coverage_high = np.quantile(coverage[1:], _EXPECTED_RANGE)
        excess_low, excess_high = np.quantile(excess_brier[1:], _EXPECTED_RANGE)
        rows.append(
            {
                "office": office,
                "model": model,
                "cycles": len(group),
                "coverage_90": coverage[0],
                "coverage_90_low": coverage_low,
                "coverage_90_high": coverage_high,
                "excess_brier": excess_brier[0],
                "excess_brier_low": excess_low,
                "excess_brier_high": excess_high,
            }
        )
    return pl.DataFrame(rows)
