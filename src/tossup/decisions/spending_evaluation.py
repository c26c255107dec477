"""The gain from spending as a forecast advises. docs/scoring.md has the method."""

import math
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tossup.decisions.allocation import AllocationProblem, ResponseCurve, estimate_voter_counts
from tossup.elections.control import (
    SIDE_SIGNS,
    TOTAL_WEIGHT,
    Chamber,
    compute_control,
    compute_majority,
)
from tossup.elections.election_id import VOIDED_RACES
from tossup.scoring.matching import get_race_weights
from tossup.scoring.predictive import PredictiveDistribution
from tossup.scoring.score_result import SpendingMetrics
from tossup.stats.arrays import FloatArray
from tossup.stats.student_t import MAX_MARGIN

MAX_DRAWS = 10_000  # since the optimiser sorts each draw several times
_FULL_WEIGHT = {**TOTAL_WEIGHT, "senate": 100}  # electors or seats, holdovers included


@dataclass(frozen=True)
class LosingSide:
    """The side that lost control of an office, and so the one that spending could have helped.

    Attributes:
        side: "DEM" or "REP".
        shortfall: The electors or seats that it lacked.
    """

    side: str
    shortfall: int


def find_losing_side(
    results: pl.DataFrame, office: str, year: int, chamber: Chamber
) -> LosingSide | None:
    """Find the side that lost control of an office.

    Args:
        results: The office's results, with the columns 'office', 'state', 'seat' and 'dem_won'.
        office: The office.
        year: The election year.
        chamber: The holdovers, and the side that wins a tie.

    Returns:
        The losing side, or None if the results are incomplete or tied.
    """
    weights, dem_won = get_race_weights(results, office, year), results["dem_won"].to_numpy()
    dem_total = int(weights[dem_won].sum()) + chamber.dem_holdovers
    rep_total = int(weights[~dem_won].sum()) + chamber.rep_holdovers
    total_weight = dem_total + rep_total
    vacant_count = int(VOIDED_RACES.get(year, "").startswith(office))
    if not 0 <= _FULL_WEIGHT.get(office, total_weight) - total_weight <= vacant_count:
        return None
    tie_winner = SIDE_SIGNS.get(chamber.tie_break or "", 0)
    (winner,) = compute_control(np.array([dem_total]), total_weight, tie_winner)
    if winner == 0:
        return None
    side, side_total = ("REP", rep_total) if winner > 0 else ("DEM", dem_total)
    return LosingSide(side, compute_majority(total_weight, side == chamber.tie_break) - side_total)


def compute_spending_metrics(
    predictive: PredictiveDistribution, losing_side: LosingSide, year: int, budget: float
) -> SpendingMetrics | None:
    """Allocate a budget by a forecast's draws, and apply its effect to the actual results.

    Races that the forecast does not cover keep their actual winners.

    Args:
        predictive: A forecast with draws.
        losing_side: The side to spend for.
        year: The election year.
        budget: The dollars to allocate.

    Returns:
        The metrics, or None if the actual tipping-point race has no contested margin.
    """
    races, sign = predictive.forecast.races, SIDE_SIGNS[losing_side.side]
    weights = get_race_weights(races, predictive.forecast.office, year)
    side_won = predictive.dem_won == (sign > 0)
    required_weight = int(weights[side_won].sum()) + losing_side.shortfall
    # A race with a winner but no margin is treated as one that spending cannot change.
    actual_leads = np.where(
        races["actual_margin"].is_null(),
        np.where(side_won, MAX_MARGIN, -MAX_MARGIN),
        sign * predictive.actual_margins,
    )
    actual_problem = AllocationProblem(
        actual_leads[None].astype(np.float32),
        weights,
        np.array([required_weight]),
        estimate_voter_counts(races, year),
        ResponseCurve(),
    )

    def compute_tipping_lead(dollars: FloatArray) -> float:
        _, leads = actual_problem.find_tipping_points(dollars)
        return float(leads[0])

    baseline_lead = compute_tipping_lead(np.zeros(races.height))
    if abs(baseline_lead) >= MAX_MARGIN:
        return None
    stride = math.ceil(len(predictive.draws) / MAX_DRAWS)
    forecast_leads = sign * predictive.draws[::stride]
    forecast_problem = replace(
        actual_problem,
        leads=forecast_leads,
        required_weight=np.full(len(forecast_leads), required_weight),
    )
    allocation = forecast_problem.optimize(budget)
    return SpendingMetrics(
        side=losing_side.side,
        allocation=allocation,
        required_gain=-baseline_lead,
        advised_gain=compute_tipping_lead(allocation) - baseline_lead,
        even_split_gain=compute_tipping_lead(actual_problem.split_evenly(budget)) - baseline_lead,
        oracle_gain=actual_problem.compute_oracle_lead(budget) - baseline_lead,
    )
