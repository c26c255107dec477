"""Reading prices to bet at: a prediction market's, or those implied by another forecast."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from tossup.elections.control import SIDE_SIGNS
from tossup.elections.offices import OFFICE_RULES
from tossup.elections.race_keys import NATION, parse_race_key
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.readers.draws import is_draws_header
from tossup.readers.field_parsers import parse_party, parse_side
from tossup.readers.forecast_archives import read_forecast_archive
from tossup.readers.forecast_layouts import FORECAST_ALIASES
from tossup.readers.forecasts import (
    ForecastFile,
    complete_forecast_rows,
    is_forecast_column,
    parse_forecast_table,
    read_forecast,
    read_races_and_dates,
    reject_forecast_rows,
)
from tossup.readers.parsers import read_dates
from tossup.readers.prices import ODDS_KEYS, list_odds_keys, read_prices
from tossup.readers.schema import (
    RACE_ALIASES,
    RACE_COLUMNS,
    SPECIAL_SUFFIX,
    ColumnAliases,
    FieldReader,
)
from tossup.readers.table import Source, Table, read_table
from tossup.readers.venues import VENUE_FEES, VENUE_KEYS, FeeRule, read_venue_export

MIN_IMPLIED_PRICE = 0.01  # A forecast probability of 0, as a price, would pay without limit.
_MIN_PRICE_SUM = 0.5  # Of a race's two prices. A smaller sum means a mistaken unit.

MARKET_ALIASES: ColumnAliases = {
    **RACE_ALIASES,
    "date": (*FORECAST_ALIASES["date"], "dateutc"),
    "price_dem": ("pricedem", "demprice", *list_odds_keys("dem")),
    "price_rep": (
        "pricerep",
        "repprice",
        "pricegop",
        *list_odds_keys("rep"),
        *list_odds_keys("gop"),
    ),
    # PredictIt has a row for each party's contract.
    "contract": ("contractname", "contract", "party", "side"),
    "price_yes": ("bestbuyyescost", "predictityes", "price", *ODDS_KEYS),
    "price_no": ("bestbuynocost",),
}
_PRICE_KEYS = {
    key for field in ("price_dem", "price_rep", "price_yes") for key in MARKET_ALIASES[field]
}
_WINNER_EVENT = re.compile(r"([^<>=]+?) *==? *([^<>=\d]+)")
_MARKET_FORECASTER = re.compile("market|predictit", re.IGNORECASE)
_REQUIRED_COLUMNS_HINT = (
    "A market needs 'state' and 'price_dem', or 'event' and 'price'; see docs/betting.md."
)


@dataclass(frozen=True)
class Market:
    """The prices of contracts that pay one dollar if a side wins.

    Attributes:
        file: The prices, in its columns 'p_dem' and 'p_rep'; null where there is no offer.
        is_forecast: Whether the prices are a forecaster's probabilities and not a real market's.
        fee_rule: The fees, or None if the venue is unknown.
    """

    file: ForecastFile
    is_forecast: bool
    fee_rule: FeeRule | None = None


def read_market(source: Source, *, name: str) -> Market:
    """Read a table of prices, or a forecast to use as one.

    Args:
        source: A path, URL or frame.
        name: The name of the source in messages.

    Returns:
        The prices for each race and date.

    Raises:
        TossupError: If the source is unreadable, or a price is invalid.
    """
    table, fee_rule = read_market_table(source, name)
    return parse_market_table(source, table, fee_rule)


def read_market_table(
    source: Source, name: str, other_keys: Collection[str] = ()
) -> tuple[Table, FeeRule | None]:
    """Load a market of any layout as a table.

    Args:
        source: A path, URL or frame.
        name: The name of the source in messages.
        other_keys: Further column keys that identify the header.

    Returns:
        The table, and the fees if only the file's format identifies the venue.
    """
    export = read_venue_export(source, name)
    source = export.frame if export else read_forecast_archive(source, name)
    known_keys = {*_PRICE_KEYS, "event", *other_keys}
    table = read_table(
        source,
        is_known_key=lambda key: key in known_keys or is_forecast_column(key),
        required_keys={"state", "race", "event"},
        name=name,
    )
    return table, export.fee_rule if export else None


def parse_market_table(source: Source, table: Table, fee_rule: FeeRule | None) -> Market:
    """Parse prices by race, or a forecast to use as such prices.

    Args:
        source: The source of `table`.
        table: The table.
        fee_rule: The fees, if they are known.

    Returns:
        The prices for each race and date.

    Raises:
        TossupError: If a price is invalid.
    """
    name = table.name
    notes: list[str] = []
    if "event" in table.keys and not {"price", *ODDS_KEYS}.isdisjoint(table.keys):
        table, notes = _convert_winner_events(table)
    elif not VENUE_KEYS["predictit"].isdisjoint(table.keys):
        fee_rule = VENUE_FEES["predictit"]
    if _PRICE_KEYS.isdisjoint(table.keys):
        if is_draws_header(table.column_names):
            return convert_forecast_to_market(read_forecast(source, name=name))
        return convert_forecast_to_market(
            parse_forecast_table(table, name, required_columns_hint=_REQUIRED_COLUMNS_HINT)
        )

    fields = FieldReader.from_table(
        table, MARKET_ALIASES, required_columns_hint=_REQUIRED_COLUMNS_HINT
    )
    has_contract_rows = fields.has_field("price_yes") and not fields.has_field("price_dem")
    races = read_races_and_dates(fields, has_publisher_layout=fee_rule is not None)
    if has_contract_rows:
        prices = _read_contract_rows(fields, races)
    else:
        prices = _read_race_rows(fields, races)
        fields.report_unread_columns()
    file = ForecastFile(name, complete_forecast_rows(prices, name), notes=(*notes, *fields.notes))
    reject_forecast_rows(
        file,
        file.rows.filter(pl.col("p_dem") + pl.col("p_rep") < _MIN_PRICE_SUM),
        f"its prices sum to less than {_MIN_PRICE_SUM}. Write the price of a contract that pays "
        "$1, or odds such as 3 to 2.",
    )
    return Market(file, is_forecast=False, fee_rule=fee_rule)


def convert_forecast_to_market(file: ForecastFile) -> Market:
    """Use a forecast's win probabilities as prices.

    Args:
        file: One forecaster's rows, or several forecasters' of which one is named as a market.

    Returns:
        The prices, which are at least `MIN_IMPLIED_PRICE`.

    Raises:
        TossupError: If it is ambiguous which forecaster to use.
    """
    forecasters = file.rows["forecaster"].unique(maintain_order=True).to_list()
    # A lone forecaster may be named after its file, which says nothing about what it is.
    market_names = list(filter(_MARKET_FORECASTER.search, forecasters * (len(forecasters) > 1)))
    eligible_names = market_names or forecasters
    if len(eligible_names) != 1:
        raise TossupError(
            f"{file.name} holds several forecasts ({format_list(forecasters)}). "
            "`market` must be a file with one."
        )
    p_dem = pl.col("p_dem")
    prices = file.rows.filter(forecaster=eligible_names[0]).with_columns(
        p_dem=p_dem.clip(MIN_IMPLIED_PRICE),
        p_rep=pl.col("p_rep").fill_null(1 - p_dem).clip(MIN_IMPLIED_PRICE),
    )
    fee_rule = None if market_names else FeeRule()
    return Market(ForecastFile(file.name, prices), not market_names, fee_rule)


def read_price_dates(fields: FieldReader, *, has_publisher_layout: bool) -> pl.Series:
    """Read the field 'date', which is null if it is absent. A venue writes the month first."""
    if not fields.has_field("date"):
        return fields.read("date", dtype=pl.Date)
    dates = read_dates(
        fields.table, fields.keys["date"], fields.notes, published=has_publisher_layout
    )
    return dates["end"].alias("date")


def _convert_winner_events(table: Table) -> tuple[Table, list[str]]:
    """Convert the events on a party's win to rows of contracts by race, and drop the others."""
    winners = [_split_winner_event(text) for text in table.get_values("event")]
    is_winner = pl.Series([winner is not None for winner in winners])
    if not is_winner.any():
        raise TossupError(
            f"{table.name} has no event such as PA=R or house=D, the only kind that is settled."
        )
    notes = []
    if others := table.get_values("event").filter(~is_winner).to_list():
        notes.append(
            f"{table.name}: only bets on a party's win are settled, not {format_list(others)}."
        )
    races, sides = zip(*filter(None, winners), strict=True)
    table = table.filter(is_winner)
    table = table.set_column("race", pl.Series(races)).set_column("contract_name", pl.Series(sides))
    return table, notes


def _split_winner_event(text: str) -> tuple[str, str] | None:
    """Split "PA=R" into a race and a party. The race of control is its office's "US" row."""
    match = _WINNER_EVENT.fullmatch(text)
    if match is None or parse_party(match[2]) not in SIDE_SIGNS:
        return None
    try:
        is_national = parse_race_key(SPECIAL_SUFFIX.sub("", match[1])).state == NATION
    except ValueError:
        return None
    return None if is_national and match[1].casefold() not in OFFICE_RULES else (match[1], match[2])


def _read_prices(fields: FieldReader, races: pl.DataFrame, *price_fields: str) -> list[pl.Series]:
    """Read prices from 0 to 1. A price of 0 means that there is no offer, and becomes null."""
    race_keys = races.select("date", *RACE_COLUMNS).hash_rows()
    return [prices.replace(0, None) for prices in read_prices(fields, price_fields, race_keys)]


def _read_race_rows(fields: FieldReader, races: pl.DataFrame) -> pl.DataFrame:
    """Read a row for each race. One side's price may be implied by the other's."""
    dem_price, rep_price = _read_prices(fields, races, "price_dem", "price_rep")
    prices = races.with_columns(
        p_dem=dem_price if fields.has_field("price_dem") else 1 - rep_price,
        p_rep=rep_price.fill_null(1 - dem_price),
    )
    return prices.with_columns(pl.col("p_dem", "p_rep").replace(0, None))


def _read_contract_rows(fields: FieldReader, races: pl.DataFrame) -> pl.DataFrame:
    """Read a row for each party's contract, and aggregate by race and date."""
    fields.require_fields("contract")
    contracts = races.with_columns(
        fields.read("contract", parse_side), *_read_prices(fields, races, "price_yes", "price_no")
    )
    return contracts.group_by("date", *RACE_COLUMNS).agg(
        pl.col("row").min(),
        p_dem=_select_best_price("DEM", "REP"),
        p_rep=_select_best_price("REP", "DEM"),
    )


def _select_best_price(side: str, opposing_side: str) -> pl.Expr:
    """Select the cheaper of Yes on a side and No on its opponent."""
    contract = pl.col("contract")
    return (
        pl.when(contract == side).then("price_yes").when(contract == opposing_side).then("price_no")
    ).min()
