"""The `bet` command: price a market's contracts, and size stakes on them. It places no orders."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tossup.api.forecast_object import resolve_forecast
from tossup.api.validation import validate_budget
from tossup.datasets.sources import resolve_source
from tossup.decisions.betting import DEFAULT_KELLY_FRACTION
from tossup.decisions.betting_plan import (
    SCENARIO_BLEND,
    find_three_way_contracts,
    price_contracts,
    simulate_profits,
    size_stakes,
    summarize_profits,
)
from tossup.decisions.betting_record import MarketRecord, estimate_forecast_weight, load_record
from tossup.errors import TossupError
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.probability import ProbabilityEstimator
from tossup.formatting import format_list
from tossup.limits import check_limit
from tossup.read_options import ReadKeywords, apply_read_options
from tossup.readers.contracts import Contract, read_contracts
from tossup.readers.table import Source
from tossup.readers.venues import VENUE_FEES, FeeRule, parse_venue

_MAX_PRICE_AGE_DAYS = 1  # A larger gap between the prices and the forecast gets a note.
_SUSPICIOUS_GAP = 0.25  # in probability; more likely missing news than an edge
_MIN_RELIABLE_DRAW_COUNT = 2_000


@dataclass(frozen=True, repr=False)
class BettingPlan:
    """A forecast's view of each contract of a market, and the stakes to place.

    Attributes:
        election: The forecast's election.
        bankroll: The dollars available.
        kelly: The fraction of the Kelly stakes that is bet.
        forecast_weight: The forecast's weight in the blend with the market's probabilities.
        bets: One row for each contract: 'event', 'price', 'probability', 'fair_price', 'edge',
            'market_probability', 'blended_probability', 'blended_edge', 'stake', 'contracts' and
            the venue's 'title'. docs/betting.md defines them.
        profit: The distribution of profit in dollars under each 'scenario' ("blend", "forecast",
            "D+3" and "R+3"): 'expected_profit', 'p_loss', and quantiles from 'p05' to 'p95'.
        record: tossup's past returns, as fractions of the bankroll: 'election', 'venue',
            'forecast_return' and 'blend_return'.
        notes: Warnings and other messages.
    """

    election: str
    bankroll: float
    kelly: float
    forecast_weight: float
    bets: pl.DataFrame
    profit: pl.DataFrame
    record: pl.DataFrame
    notes: tuple[str, ...]

    @property
    def total_stake(self) -> float:
        """The dollars staked, fees included."""
        return round(float(self.bets["stake"].sum()), 2)

    @property
    def record_summary(self) -> str:
        """A statement of `record`, and of why it is better than should be expected."""
        forecast_returns, blend_returns = (
            self.record["forecast_return", "blend_return"].to_numpy().T
        )
        return (
            f"tossup's record: in {self.record.height} backtests at election-day prices, "
            f"quarter-Kelly stakes on its forecast alone lost money in "
            f"{(forecast_returns < 0).sum()}, and the default blend in "
            f"{(blend_returns < 0).sum()}, with returns from "
            f"{blend_returns.min():+.1%} to {blend_returns.max():+.1%} of the bankroll. But the "
            "model was designed knowing those results. An earlier version lost money in all three "
            "of its backtests, and the markets beat it in 2026, the only clean test."
        )

    def to_json(self) -> str:
        """Serialize the plan.

        Returns:
            A JSON object with each attribute and property, in which a table is a list of rows.
        """
        document = {
            "election": self.election,
            "bankroll": self.bankroll,
            "kelly": self.kelly,
            "forecast_weight": self.forecast_weight,
            "total_stake": self.total_stake,
            "bets": self.bets.to_dicts(),
            "profit": self.profit.to_dicts(),
            "record": self.record.to_dicts(),
            "record_summary": self.record_summary,
            "notes": self.notes,
        }
        return json.dumps(document, indent=2)

    def __repr__(self) -> str:
        return (
            f"<BettingPlan for {self.election}: ${self.total_stake:,.2f} of ${self.bankroll:,.2f} "
            f"on {(self.bets['stake'] > 0).sum()} of {self.bets.height} contracts>"
        )


def bet(
    forecast: Forecast | str | os.PathLike[str],
    *,
    market: Source,
    bankroll: float | str,
    kelly: float = DEFAULT_KELLY_FRACTION,
    forecast_weight: float | None = None,
    venue: str | None = None,
    fee: float | None = None,
    out: str | os.PathLike[str] | None = None,
    **read_keywords: Unpack[ReadKeywords],
) -> BettingPlan:
    """Price each contract of a market, and size stakes on all of them jointly.

    Args:
        forecast: A forecast, or the directory of a saved forecast.
        market: A file, URL, catalog name or frame: 'event' and 'price'; 'state' and 'price_dem'; or
            an export of Kalshi, Polymarket or PredictIt.
        bankroll: The dollars available, such as `1000` or `"$5k"`.
        kelly: The fraction of the Kelly stakes to bet, above 0 and at most 1.
        forecast_weight: The forecast's weight, from 0 to 1, in the blend with the market's
            probabilities that sizes the stakes. By default it is estimated on earlier elections.
        venue: Whose fees apply: "kalshi", "polymarket" or "predictit". By default it is the venue
            that the file identifies, if any.
        fee: A fee as a fraction of winnings, in place of any venue's.
        out: A directory to write the plan to, as CSV tables and as JSON.
        **read_keywords: How to read the market. See `ReadKeywords`.

    Returns:
        The prices, stakes and distribution of profit.

    Raises:
        TossupError: If an option or the market is invalid, or `out` cannot be written.
    """
    bankroll = _validate_bankroll(bankroll)
    if not 0 < kelly <= 1:
        raise TossupError(f"`kelly` must be above 0 and at most 1; got {kelly}.")
    if forecast_weight is not None and not 0 <= forecast_weight <= 1:
        raise TossupError(f"`forecast_weight` must be from 0 to 1; got {forecast_weight}.")
    fee_rule = _select_fee_rule(venue, fee)
    forecast = resolve_forecast(forecast)
    source, name = resolve_source(market, "the market")
    with apply_read_options(**read_keywords):
        contracts, notes = read_contracts(source, forecast, name)
    check_limit("contracts", len(contracts), name)
    if fee_rule is not None:
        contracts = [replace(contract, fee_rule=fee_rule) for contract in contracts]
    record = load_record()
    if forecast_weight is None:
        forecast_weight = estimate_forecast_weight(record, forecast.year)

    estimator = ProbabilityEstimator(forecast)
    priced = price_contracts(contracts, estimator, forecast_weight)
    is_three_way, three_way_notes = find_three_way_contracts(contracts, forecast)
    is_eligible = priced["is_best"].to_numpy() & ~is_three_way
    with threadpool_limits(1, "blas"):
        fractions, is_win = size_stakes(
            list(compress(contracts, is_eligible)), priced.filter(is_eligible), estimator.evaluator
        )
    stakes = np.zeros(len(contracts))
    stakes[is_eligible] = np.floor(100 * bankroll * kelly * fractions) / 100
    payouts, has_stake = stakes * priced["gross_return"].to_numpy(), stakes > 0
    profits = {
        SCENARIO_BLEND: payouts[has_stake] @ is_win[has_stake[is_eligible]] - stakes.sum(),
        **simulate_profits(
            forecast, list(compress(contracts, has_stake)), payouts[has_stake], stakes.sum()
        ),
    }
    bets = priced.select(
        *("event", "price", "probability", "fair_price", "edge"),
        *("market_probability", "blended_probability", "blended_edge"),
        pl.Series("stake", stakes),
        (pl.Series(stakes) / priced["cost"]).alias("contracts"),
        "title",
    )
    plan = BettingPlan(
        election=forecast.election,
        bankroll=bankroll,
        kelly=kelly,
        forecast_weight=forecast_weight,
        bets=bets,
        profit=summarize_profits(profits),
        record=_tabulate_record(record),
        notes=(*notes, *three_way_notes, *_build_notes(forecast, contracts, bets, name)),
    )
    if out is not None:
        _save_plan(plan, Path(out).expanduser(), market)
    return plan


def _save_plan(plan: BettingPlan, directory: Path, market: Source) -> None:
    from tossup.storage.result_directories import BETS_LAYOUT, check_directory, write_directory

    input_paths = [market] if isinstance(market, str | os.PathLike) else []
    check_directory(directory, BETS_LAYOUT, input_paths=input_paths)
    write_directory(
        directory,
        BETS_LAYOUT,
        metadata={"election": plan.election},
        json_text=plan.to_json(),
        tables={"bets": plan.bets, "profit": plan.profit, "record": plan.record},
    )


def _validate_bankroll(bankroll: float | str) -> float:
    try:
        return validate_budget(bankroll)
    except TossupError:
        raise TossupError(
            f"`bankroll` must be dollars above 0, such as 1000 or 5k; got {bankroll!r}."
        ) from None


def _select_fee_rule(venue: str | None, fee: float | None) -> FeeRule | None:
    """Return the rule that the options choose, or None to use the market's own."""
    if venue is not None and fee is not None:
        raise TossupError(f"Got both `venue` {venue!r} and `fee` {fee}. Pass one of them.")
    if fee is not None:
        return FeeRule(winnings_rate=fee)
    try:
        return None if venue is None else VENUE_FEES[parse_venue(venue)]
    except ValueError as error:
        raise TossupError(f"`venue` {venue!r} {error}") from None


def _tabulate_record(record: Sequence[MarketRecord]) -> pl.DataFrame:
    return pl.DataFrame(
        [(row.election, row.venue, row.forecast_return, row.blend_return) for row in record],
        ["election", "venue", "forecast_return", "blend_return"],
        orient="row",
    )


def _build_notes(
    forecast: Forecast, contracts: Sequence[Contract], bets: pl.DataFrame, name: str
) -> list[str]:
    """Describe whatever makes the edges less real than they look."""
    notes = []
    if any(contract.fee_rule is None for contract in contracts):
        notes.append(f"{name} names no venue, so no fee is charged. Pass `venue` or `fee`.")
    gap = (pl.col("probability") - pl.col("market_probability")).abs()
    if events := bets.filter(pl.col("stake") > 0, gap > _SUSPICIOUS_GAP)["event"].to_list():
        notes.append(
            f"The forecast and the market differ by over {100 * _SUSPICIOUS_GAP:.0f} points on "
            f"{format_list(events)}. Check that the forecast has the current polls and nominees."
        )
    dates = [contract.price_date for contract in contracts if contract.price_date]
    furthest = max(dates, key=lambda day: abs(day - forecast.as_of), default=forecast.as_of)
    if abs(furthest - forecast.as_of).days > _MAX_PRICE_AGE_DAYS:
        notes.append(
            f"The forecast is as of {forecast.as_of} and a price is from {furthest}, so an edge "
            "may be only the news in between."
        )
    if forecast.conditions or forecast.shift:
        notes.append("The forecast's assumed results or shift are taken as certain.")
    if (draw_count := forecast.effective_draws or forecast.draws.height) < _MIN_RELIABLE_DRAW_COUNT:
        notes.append(
            f"The forecast has only {draw_count:,.0f} effective draws, so the stakes are noisy. "
            f"Use at least {_MIN_RELIABLE_DRAW_COUNT:,}."
        )
    return notes
