"""Tipping points, recounts and voter power, computed from one office's draws."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from tossup.elections.control import find_tipping_points
from tossup.stats.arrays import Float32Array, FloatArray, IntArray

RECOUNT_MARGIN = 0.5  # points; the most common threshold for a recount in state law
CLOSE_DRAW_FRACTION = 0.1  # of the draws, nearest to a tie, in which voter power is measured
_BATCH_SIZE = 1_000  # draws whose leads fit in the processor's cache


@dataclass(frozen=True)
class TippingPoints:
    """The race that gives the winning side control in each draw.

    Attributes:
        race_indices: The race's index among the office's races, shape (n_draws,). It is -1 if the
            draw is a tie, or if holdovers alone give control.
        leads: The winning side's margin in that race, shape (n_draws,).
    """

    race_indices: IntArray
    leads: Float32Array


def find_winner_tipping_points(
    margins: Float32Array,
    weights: IntArray,
    winners: IntArray,
    required_weights: Mapping[str, IntArray],
) -> TippingPoints:
    """Find the tipping point of the side that wins each draw.

    Args:
        margins: The draws, shape (n_draws, n_races).
        weights: Each race's electors or seats, shape (n_races,).
        winners: The sign of the side with control, or 0 for a tie, shape (n_draws,).
        required_weights: For "DEM" and "REP", the electors or seats that the side must win, shape
            (n_draws,).

    Returns:
        The tipping points.
    """
    race_indices = np.full(len(winners), -1)
    leads = np.zeros(len(winners), dtype=np.float32)
    required_weight = np.where(winners > 0, required_weights["DEM"], required_weights["REP"])
    signs = winners.astype(np.float32)[:, None]
    for start in range(0, len(winners), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        race_indices[batch], leads[batch] = find_tipping_points(
            np.multiply(margins[batch], signs[batch], order="C"), weights, required_weight[batch]
        )
    race_indices[winners == 0], leads[winners == 0] = -1, 0
    return TippingPoints(race_indices, leads)


def compute_pivots(
    races: pl.DataFrame, margins: Float32Array, tipping_points: TippingPoints
) -> pl.DataFrame:
    """Compute each race's tipping-point probability, recount probability and voter power.

    Voter power is the race's share of the tipping points in the closest draws, divided by its
    share of the votes.

    Args:
        races: One office's races, with 'race', 'state', 'seat' and 'turnout'.
        margins: Their draws, shape (n_draws, n_races).
        tipping_points: The tipping points of those draws.

    Returns:
        The columns 'race', 'tipping_point', 'recount' and 'voter_power'.
    """
    race_indices, leads = tipping_points.race_indices, tipping_points.leads
    has_tipping_point = race_indices >= 0
    is_close = has_tipping_point & (leads <= np.quantile(leads, CLOSE_DRAW_FRACTION))
    counts = np.bincount(race_indices[has_tipping_point], minlength=races.height)
    close_counts = np.bincount(race_indices[is_close], minlength=races.height)
    recount_counts = [np.count_nonzero(np.abs(column) < RECOUNT_MARGIN) for column in margins.T]

    # A voter in a district of Maine or Nebraska also votes for the statewide electors.
    is_split_state = pl.col("seat").is_null() & (pl.len().over("state") > 1)
    tipping_share = pl.col("tipping_share")
    state_turnout = pl.col("turnout").sum().over("state")
    statewide_power = (tipping_share * is_split_state).sum().over("state") / state_turnout
    voter_power = (
        pl.when(is_split_state)
        .then(tipping_share.sum().over("state") / state_turnout)
        .otherwise(tipping_share / pl.col("turnout") + statewide_power)
    )
    return races.with_columns(tipping_share=close_counts / max(close_counts.sum(), 1)).select(
        "race",
        tipping_point=counts / len(race_indices),
        recount=np.array(recount_counts) / len(margins),
        voter_power=voter_power,
    )


def compute_recount_probability(tipping_points: TippingPoints) -> float:
    """Compute the probability that the tipping-point race is within RECOUNT_MARGIN.

    Args:
        tipping_points: One office's tipping points.

    Returns:
        The fraction of all draws, including those with no tipping point.
    """
    has_tipping_point = tipping_points.race_indices >= 0
    return float((has_tipping_point & (tipping_points.leads < RECOUNT_MARGIN)).mean())


def compute_split_vote_probabilities(
    margins: Float32Array, turnout: FloatArray, winners: IntArray
) -> dict[str, float]:
    """Compute each side's probability of winning the popular vote but losing the election.

    Args:
        margins: The draws of the presidential races, shape (n_draws, n_races).
        turnout: Each race's share of the votes, shape (n_races,).
        winners: The sign of the side that wins the Electoral College, shape (n_draws,).

    Returns:
        The probabilities, under their keys in `Forecast.scenarios`.
    """
    popular_margin = margins @ turnout.astype(np.float32)
    return {
        "dem_wins_only_the_vote": float(((popular_margin > 0) & (winners < 0)).mean()),
        "rep_wins_only_the_vote": float(((popular_margin < 0) & (winners > 0)).mean()),
    }
