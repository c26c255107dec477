"""Reading the contracts that a market offers on a forecast's events. See docs/betting.md."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import polars as pl

from tossup.elections.election import get_election_day
from tossup.elections.election_id import get_regular_senate_class
from tossup.elections.race_keys import NATION, RaceKey
from tossup.elections.race_resolution import find_matching_races
from tossup.errors import TossupError
from tossup.forecasts.events import Clause, Event
from tossup.forecasts.forecast import Forecast
from tossup.formatting import format_list
from tossup.readers.contract_titles import translate_title
from tossup.readers.events import EventParser
from tossup.readers.field_parsers import parse_boolean
from tossup.readers.forecasts import ForecastFile
from tossup.readers.markets import (
    MARKET_ALIASES,
    Market,
    parse_market_table,
    read_market_table,
    read_price_dates,
)
from tossup.readers.parsers import parse_number
from tossup.readers.prices import ODDS_KEYS, parse_price, read_prices
from tossup.readers.race_names import resolve_race_key
from tossup.readers.schema import ColumnAliases, FieldReader
from tossup.readers.table import Source, Table
from tossup.readers.venues import VENUE_FEES, VENUE_KEYS, FeeRule, parse_venue

CONTRACT_ALIASES: ColumnAliases = {
    "event": ("event",),
    "title": ("question", "title", "marketname"),
    "contract": ("contractname", "yessubtitle"),
    "race": ("race",),
    "price": (
        *("yesaskdollars", "yesask", "bestask", "bestbuyyescost", "predictityes", "ask"),
        *("price", "priceyes", "yesprice", "closeshareprice"),
        *ODDS_KEYS,
    ),
    "bid": ("yesbiddollars", "yesbid", "bestbid", "bestsellyescost", "bid"),
    "price_no": ("noaskdollars", "noask", "bestbuynocost", "priceno", "noprice"),
    "date": MARKET_ALIASES["date"],
    "venue": ("venue",),
    "status": ("status",),
    "side": ("side", "position", "outcome"),
    # Kalshi's.
    "ticker": ("eventticker", "ticker"),
    # Polymarket's.
    "outcomes": ("outcomes",),
    "outcome_prices": ("outcomeprices",),
    "closed": ("closed",),
    "fees_enabled": ("feesenabled",),
    "fee_rate": ("feerate", "feeschedulerate"),
}
_KNOWN_KEYS = {key for keys in CONTRACT_ALIASES.values() for key in keys}
_SIGNATURE_KEYS = {"event", *CONTRACT_ALIASES["title"], "closeshareprice"}
_PRICE_FIELDS = ("price", "price_no", "bid")
_CENT_KEYS = {"yesask", "yesbid", "noask"}
_OPEN_STATUSES = (None, "open", "active")
_TICKER_YEAR = re.compile(r"-(?:20)?(\d\d)(?![\d])")  # as in SENATEAK-26 or CONTROLH-2026
_REQUIRED_COLUMNS_HINT = "A market needs 'event' and 'price'; see docs/betting.md."
_MAX_LISTED_TITLES = 3


@dataclass(frozen=True)
class Contract:
    """An offer to pay one dollar on one side of an event.

    Attributes:
        label: The event's text, preceded by "not " for a No contract.
        event: The event.
        is_yes: Whether it pays if the event occurs, rather than if it does not.
        price: The asking price in dollars, before fees.
        fee_rule: The venue's fees, or None if the market names no venue.
        title: The venue's name for the contract, or None.
        price_date: The date of the price, or None.
        is_by_party: Whether the market defines the contract by party rather than by an event. The
            two differ where an independent stands for a side.
    """

    label: str
    event: Event
    is_yes: bool
    price: float
    fee_rule: FeeRule | None = None
    title: str | None = None
    price_date: date | None = None
    is_by_party: bool = False


def read_contracts(
    source: Source, forecast: Forecast, name: str
) -> tuple[list[Contract], list[str]]:
    """Read the current offers of a market.

    Args:
        source: A path, URL or frame: events and prices, prices by race, or a venue's export.
        forecast: The forecast whose races and offices the contracts must be about.
        name: The name of the source in messages.

    Returns:
        The contracts in the order of the file, and notes.

    Raises:
        TossupError: If the source is unreadable, a price or an event is invalid, or no contract
            is about the forecast.
    """
    table, fee_rule = read_market_table(source, name, _KNOWN_KEYS)
    has_race_prices = not {*MARKET_ALIASES["price_dem"], *MARKET_ALIASES["price_rep"]}.isdisjoint(
        table.keys
    )
    if has_race_prices or _SIGNATURE_KEYS.isdisjoint(table.keys):
        contracts, notes = convert_market(parse_market_table(source, table, fee_rule), forecast)
    else:
        contracts, notes = _read_contract_rows(table, forecast)
    if not contracts:
        raise TossupError(" ".join([f"{name} offers no contract on {forecast.election}.", *notes]))
    return contracts, notes


def convert_market(market: Market, forecast: Forecast) -> tuple[list[Contract], list[str]]:
    """Convert prices by race to a contract on each side. A row for "US" is about control.

    Args:
        market: The prices.
        forecast: The forecast whose races and offices the contracts must be about.

    Returns:
        The contracts, and notes.

    Raises:
        TossupError: If a row could be about several races of the forecast.
    """
    file = market.file
    has_price = pl.any_horizontal(pl.col("p_dem", "p_rep").is_not_null())
    rows = file.rows.filter(has_price, pl.col("state").is_not_null()).sort("row")
    rows = _select_current_rows(rows, ["cycle", "office", "state", "seat", "special"], forecast)
    contracts, unmatched = [], []
    for row in rows.iter_rows(named=True):
        if (subject := _resolve_subject(file, row, forecast)) is None:
            unmatched.append(str(RaceKey(row["state"], row["seat"], row["office"])))
            continue
        for side, price in (("DEM", row["p_dem"]), ("REP", row["p_rep"])):
            if price is not None:
                clause = Clause.from_condition(subject, side)
                contract = Contract(str(clause), (clause,), True, price, market.fee_rule)
                contracts.append(replace(contract, price_date=row["date"], is_by_party=True))
    notes = list(file.notes)
    if unmatched:
        notes.append(f"{file.name}: {forecast.election} has no {format_list(unmatched)}.")
    return contracts, notes


def _resolve_subject(file: ForecastFile, row: Mapping[str, Any], forecast: Forecast) -> str | None:
    """Return the race ID or office that a row of prices is about, or None if there is none."""
    key, location = (
        RaceKey(row["state"], row["seat"], row["office"]),
        f"{file.name}, row {row['row']}",
    )
    if row["cycle"] not in (None, forecast.year):
        return None
    if key.state == NATION:
        offices = [office for office in forecast.offices if key.office in (None, office)]
        if len(offices) > 1:
            raise TossupError(
                f"{location}: US could mean control of any of several offices. Name one in a "
                "column 'office'."
            )
        return offices[0] if offices else None
    races = find_matching_races(key, forecast.variables, forecast.year)
    if len(races) == 1 and not row["special"]:
        return races[0].id
    try:
        return resolve_race_key(key, row["special"], races, forecast.election) if races else None
    except TossupError as error:
        if row["special"] and all(r.seat == get_regular_senate_class(forecast.year) for r in races):
            return None
        raise TossupError(f"{location}: {error}") from None


def _select_current_rows(
    rows: pl.DataFrame, key_columns: list[str], forecast: Forecast
) -> pl.DataFrame:
    """Select each key's rows of its latest date. A date after the election counts only if alone."""
    day = pl.col("date")
    last_day = max(get_election_day(forecast.year), forecast.as_of)
    current_day = pl.coalesce(day.filter(day <= last_day).max(), day.min()).over(key_columns)
    return rows.filter((day == current_day).fill_null(True))


def _read_contract_rows(table: Table, forecast: Forecast) -> tuple[list[Contract], list[str]]:
    """Read a row for each contract, which has an event, a title, or a race and a party."""
    fields = FieldReader.from_table(
        table, CONTRACT_ALIASES, required_columns_hint=_REQUIRED_COLUMNS_HINT
    )
    venue = next((v for v, keys in VENUE_KEYS.items() if not keys.isdisjoint(table.keys)), None)
    if not fields.has_field("outcome_prices"):
        fields.require_fields("price")
    if not fields.has_field("event") and not fields.has_field("title"):
        if not fields.has_field("race"):
            raise TossupError(
                f"{table.name} does not name its market. Pass `race`, such as senate-OH, or US "
                "for control."
            )
        fields.require_fields("contract")
    if fields.has_field("event"):
        is_other_side = fields.read("side", str.casefold) != "yes"
        fields.reject_rows(
            "side",
            is_other_side,
            "is not Yes. The column 'price' is the Yes contract's; put a No price in 'price_no'.",
        )
    if venue is None:
        fields.check_unread_columns()
    rows = pl.DataFrame(
        [
            *(fields.read(field) for field in ("event", "title", "contract", "race", "ticker")),
            *_read_prices(fields),
            read_price_dates(fields, has_publisher_layout=venue is not None),
            fields.read("venue", parse_venue).fill_null(pl.Series([venue], dtype=pl.String)),
            fields.read("status", str.casefold),
            fields.read("outcomes", _parse_first_item),
            fields.read("outcome_prices", _parse_first_price, pl.Float64),
            *(
                fields.read(field, parse_boolean, pl.Boolean)
                for field in ("closed", "fees_enabled")
            ),
            fields.read("fee_rate", parse_number, pl.Float64),
            table.row_numbers.alias("row"),
        ]
    )
    fields.reject_rows("fee_rate", ~rows["fee_rate"].is_between(0, 1), "is not from 0 to 1.")
    if venue is None:
        is_crossed = rows["bid"] > rows["price"].replace(0, None)
        fields.reject_rows("bid", is_crossed, "exceeds the asking price. Correct it.")
    if not fields.has_field("price"):  # Polymarket's midpoint, in an export with no order book.
        rows = rows.with_columns(price="outcome_prices", bid="outcome_prices")
    rows = _select_current_rows(rows, ["event", "title", "contract", "race", "venue"], forecast)

    parser = EventParser(forecast)
    contracts, unrecognized, unpriced = [], [], []
    for row in rows.iter_rows(named=True):
        title = " / ".join(filter(None, (row["title"], row["contract"]))) or None
        parsed = _parse_row_event(row, parser, forecast, table.name)
        if parsed is None:
            unrecognized.append(repr(title or f"row {row['row']}"))
        elif offers := _list_offers(row, *parsed, title):
            contracts += offers
        else:
            unpriced.append(parsed[0])
    notes = fields.notes
    if unrecognized:
        notes.append(
            f"{table.name}: skipped {len(unrecognized):,} that are not recognized as bets on a "
            f"winner in {forecast.election}: {format_list(unrecognized, _MAX_LISTED_TITLES)}. To "
            "price one, write it in a file with columns 'event' and 'price'."
        )
    if unpriced:
        notes.append(f"{table.name}: closed, or with no offer: {format_list(unpriced)}.")
    return contracts, notes


def _read_prices(fields: FieldReader) -> list[pl.Series]:
    """Read `_PRICE_FIELDS` in dollars. Kalshi's whole cents are cents even if they are all 1."""
    if fields.keys["price"] in _CENT_KEYS:
        values = [fields.read(field, parse_price, pl.Float64) for field in _PRICE_FIELDS]
        if (pl.concat(values).drop_nulls().is_in(list(map(float, range(101))))).all():
            return [column / 100 for column in values]
    # PA=D and PA=R are the two sides of one race.
    subjects = fields.read("event").str.replace(r"\s*=+\s*\p{L}+\s*$", "")
    race_keys = pl.DataFrame(
        [subjects, *(fields.read(field) for field in ("title", "race", "date", "venue"))]
    )
    return read_prices(fields, _PRICE_FIELDS, race_keys.hash_rows())


def _parse_first_item(text: str) -> str:
    """Parse the first item of a list as JSON or Python prints it, such as '["Yes", "No"]'."""
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(text.replace("'", '"'))[0])
    return text.strip("[]'\"").split(";")[0]


def _parse_first_price(text: str) -> float | None:
    item = _parse_first_item(text)
    return parse_price(item) if item else None


def _parse_row_event(
    row: Mapping[str, Any], parser: EventParser, forecast: Forecast, name: str
) -> tuple[str, Event] | None:
    """Return a row's event with its text, or None if its title is not recognized."""
    if row["event"]:
        try:
            return row["event"], parser.parse(row["event"])
        except TossupError as error:
            raise TossupError(f"{name}, row {row['row']}: {error}") from None
    ticker_year = _TICKER_YEAR.search(row["ticker"] or "")
    if ticker_year and int(ticker_year[1]) != forecast.year % 100:
        return None
    # Polymarket's prices are of its first outcome, which is "Yes", a party or a nominee.
    outcome = row["contract"] or row["outcomes"] or ""
    if row["title"]:
        spellings = translate_title(row["title"], outcome, forecast.year)
    elif row["race"]:
        race = row["race"]
        is_control = race.upper() == NATION and len(forecast.offices) == 1
        spellings = [f"{forecast.offices[0] if is_control else race}={outcome}"]
    else:
        spellings = None
    with suppress(TossupError):
        events = {parser.parse(spelling) for spelling in spellings or ()}
        if len(events) == 1:
            (event,) = events
            return str(event[0]), event
    return None


def _list_offers(
    row: Mapping[str, Any], text: str, event: Event, title: str | None
) -> list[Contract]:
    """List a row's Yes and No contracts. Buying No is selling Yes at the bid."""
    if row["closed"] or row["status"] not in _OPEN_STATUSES:
        return []
    fee_rule = VENUE_FEES.get(row["venue"])
    if row["fees_enabled"] is False:
        fee_rule = FeeRule()
    elif row["fee_rate"] is not None:
        fee_rule = FeeRule(taker_rate=row["fee_rate"])
    no_label = f"not ({text})" if len(event) > 1 else f"not {text}"
    no_price = row["price_no"]
    if no_price is None and row["bid"]:
        no_price = round(1 - row["bid"], 10)
    return [
        Contract(label, event, is_yes, price, fee_rule, title, row["date"], not row["event"])
        for label, is_yes, price in ((text, True, row["price"]), (no_label, False, no_price))
        if price
    ]
