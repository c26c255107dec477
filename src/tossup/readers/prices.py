"""Reading a market's prices, written as dollars, as cents or as a bookmaker's odds."""

import re
from collections.abc import Sequence
from functools import partial

import polars as pl

from tossup.readers.parsers import is_unitless, parse_fraction, parse_number
from tossup.readers.schema import FieldReader

_NOTATION_BY_WORD = {
    "decimal": "decimal",
    "american": "American",
    "moneyline": "American",
    "fractional": "fractional",
}
ODDS_KEYS = (
    *(key for word in _NOTATION_BY_WORD for key in (f"{word}odds", f"odds{word}", word)),
    "odds",
)
_FRACTIONAL_ODDS = re.compile(r"([\d.]+) ?(?:to|-to-|[/:]) ?([\d.]+)")
_GROUPING_CHARACTER = re.compile("[, ]")
_SIGNED_ODDS = re.compile(r"[-+\u2212\u2013] ?[1-9](\d{2,}|\d?([, ]\d{3})+)(\.\d+)?")
_EVEN_ODDS = ("even", "evens", "evs", "ev", "even money")
_AMERICAN_STAKE = 100  # American odds are the profit on this stake, or the stake for this profit.
# Most decimal odds are below this, and most prices in cents are above it.
_MAX_TYPICAL_DECIMAL_ODDS = 10
# The total price of a race's two sides, allowing for a third candidate or a bookmaker's margin.
_TOTAL_PRICE_BOUNDS = (0.9, 1.3)


def list_odds_keys(side: str) -> tuple[str, ...]:
    """List the keys of a column of odds on `side`, such as "demodds" and "decimaloddsdem"."""
    return tuple(key for odds in ODDS_KEYS for key in (side + odds, odds + side))


def parse_price(text: str) -> float:
    """Parse "0.61", "$0.61", "61¢", "61%", or odds that show their notation: "3/2" or "+150"."""
    if text.casefold() in _EVEN_ODDS:
        return 0.5
    if odds := _FRACTIONAL_ODDS.fullmatch(text.casefold()):
        profit, stake = map(parse_number, odds.groups())
        return stake / (profit + stake) if stake else 0.0
    if _SIGNED_ODDS.fullmatch(text):
        return _convert_american_odds(parse_number(_GROUPING_CHARACTER.sub("", text)))
    return parse_fraction(re.sub(r"(?i) ?(cents?|c|¢)$", "%", text.removeprefix("$")))


def read_prices(
    fields: FieldReader, price_fields: Sequence[str], race_keys: pl.Series
) -> list[pl.Series]:
    """Read prices, in the notation that their header states or that their values imply.

    Args:
        fields: The reader of a market. A note is added to it if a notation is inferred.
        price_fields: The fields to read. The first two are asking prices.
        race_keys: A value that the rows of one race and date share, shape (n_rows,).

    Returns:
        For each field, the dollars that a contract paying one dollar costs, shape (n_rows,).

    Raises:
        TossupError: If a price is invalid, or could be in either of two notations.
    """
    notations = {field: _find_header_notation(fields, field) for field in price_fields}
    inferred_fields = [field for field, notation in notations.items() if notation is None]
    numbers = {field: fields.read(field, _parse_bare_number, pl.Float64) for field in price_fields}
    columns = {}
    if inferred_fields:
        totals = _sum_two_sided_prices([numbers[field] for field in price_fields[:2]], race_keys)
        notation = _infer_notation(fields, [numbers[field] for field in inferred_fields], totals)
        if notation is None:
            prices = fields.read_fractions(inferred_fields, parse_price)
            columns = dict(zip(inferred_fields, prices, strict=True))
        else:
            fields.notes.append(f"{fields.table.name}: the prices are read as {notation} odds.")
            notations |= dict.fromkeys(inferred_fields, notation)
    for field, notation in notations.items():
        if notation is not None:
            (columns[field],) = fields.read_fractions([field], partial(_parse_odds, notation))
    return [columns[field] for field in price_fields]


def _find_header_notation(fields: FieldReader, field: str) -> str | None:
    key = fields.keys[field]
    header = key + fields.table.original_names.get(key, "").casefold()
    return next((name for word, name in _NOTATION_BY_WORD.items() if word in header), None)


def _parse_bare_number(text: str) -> float | None:
    """Parse a positive number that has no unit or sign. Other valid prices give None."""
    price = parse_price(text)
    is_bare = is_unitless(text) and not _SIGNED_ODDS.fullmatch(text)
    return price if is_bare and price > 0 else None


def _sum_two_sided_prices(numbers: Sequence[pl.Series], race_keys: pl.Series) -> pl.DataFrame:
    """Total each race that has two numbers, read as 'dollars', 'cents' and 'decimal' odds."""
    number = pl.col("number")
    quotes = pl.concat(pl.DataFrame({"race": race_keys, "number": column}) for column in numbers)
    return (
        quotes.drop_nulls()
        .filter(pl.len().over("race") == 2)
        .group_by("race")
        .agg(dollars=number.sum(), cents=number.sum() / 100, decimal=(1 / number).sum())
        .drop("race")
    )


def _infer_notation(
    fields: FieldReader, columns: Sequence[pl.Series], totals: pl.DataFrame
) -> str | None:
    """Infer the notation of bare numbers. None means dollars or cents.

    Args:
        fields: The reader of a market.
        columns: The bare numbers of some fields, each named after its field.
        totals: The output of `_sum_two_sided_prices`.
    """
    numbers = pl.concat(columns).drop_nulls()
    if numbers.is_empty():
        return None
    # A spreadsheet drops the plus sign of +150, and keeps the minus sign of -200.
    if _has_match(fields, columns, _SIGNED_ODDS) and (numbers >= _AMERICAN_STAKE).any():
        return "American"

    units = [
        total.name
        for total in totals
        if 2 * total.is_between(*_TOTAL_PRICE_BOUNDS).sum() > totals.height
    ]
    may_be_decimal = (numbers > 1).all()
    if len(units) == 1 and (units != ["decimal"] or may_be_decimal):
        return "decimal" if units == ["decimal"] else None

    is_small = numbers < _MAX_TYPICAL_DECIMAL_ODDS
    # No venue quotes hundredths of a cent.
    has_hundredths = ((numbers - numbers.round(1)).abs() > 1e-6).filter(is_small).any()
    resembles_decimal = may_be_decimal and (2 * is_small.sum() >= len(numbers) or has_hundredths)
    first = next(column for column in columns if column.is_not_null().any())
    has_odds_header = "odds" in fields.keys[first.name]
    # Some bookmakers write 25/1 as 25 among fractional odds. In decimal odds that would be 26.
    may_be_fractional = (numbers % 1 == 0).all() and _has_match(fields, columns, _FRACTIONAL_ODDS)
    if resembles_decimal and has_odds_header and not may_be_fractional:
        return "decimal"
    if resembles_decimal or has_odds_header:
        prefix = {"price_dem": "dem_", "price_rep": "rep_"}.get(first.name, "")
        fields.reject_rows(
            first.name,
            first.is_not_null(),
            "could be a price or odds. Write prices as 0.025 or 2.5¢, and odds as 3/2 or +150; or "
            f"name the column '{prefix}decimal_odds' or '{prefix}american_odds'.",
        )
    return None


def _has_match(fields: FieldReader, columns: Sequence[pl.Series], pattern: re.Pattern[str]) -> bool:
    """Return whether `pattern` matches any value of the fields that `columns` are named after."""
    return any(
        fields.read(column.name, lambda text: bool(pattern.fullmatch(text)), pl.Boolean).any()
        for column in columns
    )


def _parse_odds(notation: str, text: str) -> float:
    """Parse a price, of which a bare number is odds in `notation`. Return it as a fraction."""
    number = _parse_bare_number(text)
    if number is None:
        return parse_price(text)
    if notation == "decimal" and number >= 1:
        return 1 / number
    if notation == "American" and number >= _AMERICAN_STAKE:
        return _convert_american_odds(number)
    example = {"decimal": "2.50", "American": "+150 or -200", "fractional": "3/2"}[notation]
    raise ValueError(f"is not {notation} odds, such as {example}. Correct it.")


def _convert_american_odds(odds: float) -> float:
    stake = _AMERICAN_STAKE if odds > 0 else -odds
    return stake / (abs(odds) + _AMERICAN_STAKE)
