"""The profit from betting on a forecast at a market's prices. docs/scoring.md has the method."""

from datetime import date

import numpy as np
import polars as pl

from tossup.decisions.betting import DEFAULT_KELLY_FRACTION, select_bets
from tossup.elections.control import TOTAL_WEIGHT, compute_control, compute_majority
from tossup.elections.election_id import ElectionId
from tossup.elections.race_keys import NATION
from tossup.readers.markets import Market
from tossup.readers.venues import VENUE_FEES, FeeRule
from tossup.scoring.alignment import select_latest_rows
from tossup.scoring.matching import filter_election, get_race_weights
from tossup.scoring.predictive import PredictiveDistribution
from tossup.scoring.score_result import BettingMetrics
from tossup.stats.arrays import FloatArray
from tossup.stats.copulas import compute_win_thresholds

DEFAULT_MARKET_FEE = VENUE_FEES["predictit"].winnings_rate  # for a market of unknown venue
_MAX_PRICE_AGE_DAYS = 1  # An older price gets a note.
_TIE_BREAK_DIVISOR = 100  # makes a mean normal score smaller than one seat


def select_fee_rule(market: Market) -> FeeRule:
    """Select the fees of a backtest: those of `market`, or else DEFAULT_MARKET_FEE."""
    return market.fee_rule or FeeRule(winnings_rate=DEFAULT_MARKET_FEE)


def compute_betting_metrics(
    predictive: PredictiveDistribution,
    market_rows: pl.DataFrame,
    results: pl.DataFrame,
    year: int | None,
    *,
    fee: float | FeeRule = DEFAULT_MARKET_FEE,
    kelly_fraction: float = DEFAULT_KELLY_FRACTION,
) -> tuple[BettingMetrics | None, list[str]]:
    """Place every bet that a forecast expects to be profitable, and settle it.

    Races with a strong third candidate are excluded. A market row for "US" is a bet on control.

    Args:
        predictive: The forecast.
        market_rows: A market's rows from `align_rows`, with prices in 'p_dem' and 'p_rep'.
        results: The results, which settle a bet on control.
        year: The election year, or None if it is unknown.
        fee: The market's fees, or the fraction of each bet's winnings that it keeps.
        kelly_fraction: The fraction of the Kelly stakes to bet.

    Returns:
        The metrics, or None if the market offers no bet, and notes.
    """
    forecast, notes = predictive.forecast, []
    prices = _select_prices(
        filter_election(market_rows, ElectionId(forecast.office)), forecast.date
    )
    p_rep = pl.min_horizontal("p_rep", 1 - pl.col("p_dem")).alias("p_rep")
    events = forecast.races.select("race", "p_dem", p_rep, "dem_won", "strong_third")
    normal_scores = predictive.copulas[0].scores
    if NATION in prices["race"]:
        p_control, control_scores = _simulate_control(predictive, year)
        dem_has_control = _get_actual_control(results, forecast.office, year)
        if p_control is None or dem_has_control is None:
            notes.append("It has no bet on control, which these races do not determine.")
        else:
            control_row = (NATION, p_control, 1 - p_control, dem_has_control, False)
            events = events.vstack(pl.DataFrame([control_row], events.schema, orient="row"))
            normal_scores = np.column_stack([normal_scores, control_scores])

    offers = events.with_row_index("event_index").join(prices, on="race", maintain_order="left")
    if excluded_ids := offers.filter("strong_third")["race"].to_list():
        notes.append(f"No bet on {', '.join(excluded_ids)}, where a third candidate was strong.")
    offers = offers.filter(~pl.col("strong_third"))
    if offers.is_empty():
        return None, notes
    oldest_date = offers.select(pl.col("priced").min()).item()
    if forecast.date and oldest_date and (forecast.date - oldest_date).days > _MAX_PRICE_AGE_DAYS:
        notes.append(f"It is newer than some prices. The oldest is from {oldest_date}.")

    offer_scores = normal_scores[:, offers["event_index"].to_numpy()]
    if not isinstance(fee, FeeRule):
        fee = FeeRule(winnings_rate=fee)
    bets = select_bets(offers, offer_scores, fee_rule=fee, kelly=kelly_fraction)
    metrics = BettingMetrics(
        bets=bets,
        flat_profit=float(bets["flat_profit"].sum()),
        flat_expected_profit=float(bets["expected"].sum()),
        kelly_stake=float(bets["kelly_stake"].sum()),
        kelly_profit=float(bets["kelly_profit"].sum()),
    )
    return metrics, notes


def _select_prices(market_rows: pl.DataFrame, forecast_date: date | None) -> pl.DataFrame:
    """Select each race's first price on or after `forecast_date`, or else its last price."""
    rows = market_rows.filter(pl.any_horizontal(pl.col("p_dem", "p_rep").is_not_null()))
    if forecast_date is not None:
        first_date = pl.col("date").filter(pl.col("date") >= forecast_date).min().over("race")
        rows = rows.filter((pl.col("date") <= first_date).fill_null(True))
    return select_latest_rows(rows).select(
        "race", priced="date", price_dem="p_dem", price_rep="p_rep"
    )


def _simulate_control(
    predictive: PredictiveDistribution, year: int | None
) -> tuple[float | None, FloatArray]:
    """Simulate control of the forecast's office.

    Returns:
        The probability of Democratic control, or None if the forecast has neither a national row
        nor every race; and a score of shape (n_simulations,) that orders the simulations by it.
    """
    forecast, normal_scores = predictive.forecast, predictive.copulas[0].scores
    weights = get_race_weights(forecast.races, forecast.office, year)
    dem_wins = normal_scores > compute_win_thresholds(predictive.p_dem)
    dem_totals = dem_wins @ (weights if weights.any() else np.ones_like(weights))
    p_control, total_weight = forecast.p_control, int(weights.sum())
    if p_control is None and total_weight == TOTAL_WEIGHT.get(forecast.office or ""):
        p_control = float((compute_control(dem_totals, total_weight) > 0).mean())
    # Control follows the total, and the mean normal score orders simulations with equal totals.
    return p_control, dem_totals + normal_scores.mean(axis=1) / _TIE_BREAK_DIVISOR


def _get_actual_control(results: pl.DataFrame, office: str | None, year: int | None) -> bool | None:
    """Return whether the Democratic side won control, or None if neither side has a majority."""
    if office not in TOTAL_WEIGHT:
        return None
    office_results = filter_election(results, ElectionId(office))
    weights = get_race_weights(office_results, office, year)
    dem_won = office_results["dem_won"].to_numpy()
    # The results may be incomplete, so one side's total does not imply the other's.
    majority = compute_majority(TOTAL_WEIGHT[office])
    dem_has_majority = bool(weights[dem_won].sum() >= majority)
    rep_has_majority = bool(weights[~dem_won].sum() >= majority)
    return dem_has_majority if dem_has_majority != rep_has_majority else None
