"""The betting venues: their fee rules, and their JSON exports as frames of text."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from tossup.elections.offices import OFFICE_RULES
from tossup.errors import TossupError
from tossup.limits import check_limit
from tossup.readers.table import Source, get_stem, get_suffix, normalize_column_name, read_bytes


@dataclass(frozen=True)
class FeeRule:
    """What a venue charges the buyer of a contract that is held until it settles.

    Attributes:
        taker_rate: At purchase, each contract costs this times price * (1 - price) more.
        winnings_rate: The fraction of a winning contract's profit that the venue keeps, which
            users give as `fee`. It is at least 0 and below 1.
    """

    taker_rate: float = 0.0
    winnings_rate: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.winnings_rate < 1:
            raise TossupError(
                f"`fee` must be at least 0 and below 1, such as 0.1; got {self.winnings_rate}."
            )

    def __str__(self) -> str:
        if self.taker_rate:
            return f"{self.taker_rate:g} x price x (1 - price) a contract"
        return f"{self.winnings_rate:.0%} of winnings"


# docs/betting.md gives the source of each rule.
VENUE_FEES = {
    "kalshi": FeeRule(taker_rate=0.07),
    "polymarket": FeeRule(taker_rate=0.04),
    "predictit": FeeRule(winnings_rate=0.1),
}
# The column keys that only one venue's export has.
VENUE_KEYS = {
    "kalshi": {"yesask", "yesaskdollars", "eventticker"},
    "polymarket": {"outcomeprices", "conditionid", "clobtokenids", "feesenabled"},
    "predictit": {"bestbuyyescost", "bestbuynocost", "predictityes", "closeshareprice"},
}
_CONTRACT_KEYS = {"bestask", "price", "pricedem"}.union(*VENUE_KEYS.values())
_EASTERN_OFFSET = timedelta(hours=-5)  # US Eastern Standard Time, as on election day
_POLYMARKET_FIRST_FEE_YEAR = 2026  # Its political markets had no fee in earlier elections.


@dataclass(frozen=True)
class VenueExport:
    """A venue's JSON file, as a table.

    Attributes:
        frame: A row for each contract, under the venue's own field names; or a row for each race
            and date, in the plain layout.
        fee_rule: The fees, if the frame's columns do not identify the venue.
    """

    frame: pl.DataFrame
    fee_rule: FeeRule | None = None


def parse_venue(text: str) -> str:
    """Parse `text` as a key of VENUE_FEES, or raise ValueError."""
    if (venue := normalize_column_name(text)) not in VENUE_FEES:
        raise ValueError(f"is not a known venue. Write one of {', '.join(VENUE_FEES)}.")
    return venue


def read_venue_export(source: Source, name: str) -> VenueExport | None:
    """Read a JSON response of Kalshi's, Polymarket's or PredictIt's API.

    Args:
        source: A path, URL or frame.
        name: The name of the source in messages.

    Returns:
        The export, or None if `source` is not such a file.

    Raises:
        TossupError: If the file is unreadable or too large, or a price history is malformed.
    """
    if not isinstance(source, str | os.PathLike) or get_suffix(source) != ".json":
        return None
    try:
        document = json.loads(read_bytes(source, name))
        records = list(_find_contracts(document, {}))
    except (ValueError, RecursionError):
        return None  # The table reader reports the syntax error, or reads JSON Lines.
    if records:
        check_limit("rows", len(records), name)
        return VenueExport(pl.DataFrame(records, infer_schema_length=None))
    if not isinstance(document, dict) or not document:
        return None
    try:
        if "senate_control" in document:
            return VenueExport(_convert_kalshi_summary(document), VENUE_FEES["kalshi"])
        if all(isinstance(v, list) and "t" in (v or ["t"])[0] for v in document.values()):
            return _convert_price_histories(document, get_stem(source))
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, OSError) as error:
        raise TossupError(f"{name} has a malformed price ({error!r}). Download it again.") from None
    return None


def _find_contracts(value: Any, parent: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """Find the objects that have a contract's prices, at any depth, and flatten each."""
    if isinstance(value, list):
        for item in value:
            yield from _find_contracts(item, parent)
    elif isinstance(value, dict):
        has_children = isinstance(value.get("markets"), list)
        if has_children or _CONTRACT_KEYS.isdisjoint(map(normalize_column_name, value)):
            for member in value.values():
                yield from _find_contracts(member, value)
            return
        record = dict(value)
        if "bestBuyYesCost" in value:  # PredictIt's question is the enclosing market's name.
            record |= {"market_name": parent.get("name"), "contract_name": value.get("name")}
        if isinstance(value.get("feeSchedule"), dict):
            record["fee_rate"] = value["feeSchedule"].get("rate")
        yield {
            key: json.dumps(item) if isinstance(item, list) else str(item)
            for key, item in record.items()
            if item is not None and not isinstance(item, dict)
        }


def _convert_kalshi_summary(document: Mapping[str, Any]) -> pl.DataFrame:
    """Convert us-elections-2026.github.io's file: last prices in cents, by office and state."""
    rows = []
    for office in OFFICE_RULES:
        races = {"US": document.get(f"{office}_control"), **document.get(office, {})}
        rows += [
            (document["as_of"], office, state, *(_format_cents(prices, s) for s in ("dem", "rep")))
            for state, prices in races.items()
            if prices
        ]
    return pl.DataFrame(rows, ["date", "office", "state", "price_dem", "price_rep"], orient="row")


def _format_cents(prices: Mapping[str, Any], side: str) -> str:
    return f"{prices.get(side) or 0}c"


def _convert_price_histories(document: Mapping[str, Any], file_stem: str) -> VenueExport:
    """Convert Polymarket's histories of the Democratic price, by state, to each day's first price.

    The first price of election day precedes any result. Only the file's name has the office.
    """
    offices = [office for office in OFFICE_RULES if re.search(office, file_stem, re.IGNORECASE)]
    office = offices[0] if len(offices) == 1 else ""
    prices: dict[tuple[str, str], float] = {}
    for state, history in document.items():
        for point in sorted(history, key=lambda point: point["t"]):
            day = (datetime.fromtimestamp(point["t"], UTC) + _EASTERN_OFFSET).date()
            prices.setdefault((state, day.isoformat()), float(point["p"]))
    frame = pl.DataFrame(
        [(*key, price) for key, price in prices.items()],
        ["state", "date", "price_dem"],
        orient="row",
    ).with_columns(office=pl.lit(office), special=pl.lit(False if office == "senate" else None))
    has_fee = max(day for _, day in prices) >= str(_POLYMARKET_FIRST_FEE_YEAR)
    return VenueExport(frame, VENUE_FEES["polymarket"] if has_fee else FeeRule())
