"""The workbooks in which Sabato's Crystal Ball lists its ratings of 2006 to 2016, with dates.

Every sheet has one row for each race. In one layout, a row is a sequence of (date, rating) pairs.
In the other, each column has a date in the header, and a blank cell means no change.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from tossup.datasets.downloads import fetch_catalog_file
from tossup.elections.race_keys import parse_race_key
from tossup.readers.field_parsers import parse_rating


class _Sheet(NamedTuple):
    """One office's sheet. `date_row` is the index of its row of dates, or None if it has pairs."""

    office: str
    name: str
    date_row: int | None = None


_SHEETS = {
    2006: (
        _Sheet("senate", "2006Sen"),
        _Sheet("house", "2006House"),
        _Sheet("governor", "2006Govs"),
    ),
    2008: (
        _Sheet("senate", "2008 Senate ratings"),
        _Sheet("house", "2008 House ratings"),
        _Sheet("governor", "2008 Gov ratings"),
    ),
    2010: (
        _Sheet("senate", "Senate", 1),
        _Sheet("house", "House", 0),
        _Sheet("governor", "Gov", 1),
    ),
    2012: (
        _Sheet("senate", "2012 Senate"),
        _Sheet("house", "2012 House"),
        _Sheet("governor", "2012 Govs"),
    ),
    2014: (
        _Sheet("senate", "Senate", 0),
        _Sheet("house", "HouseFINAL", 0),
        _Sheet("governor", "Governor", 0),
    ),
    2016: (
        _Sheet("senate", "Senate", 0),
        _Sheet("house", "House", 0),
        _Sheet("governor", "Governor", 0),
    ),
}
WORKBOOK_YEARS = tuple(_SHEETS)

# Dates with a mistyped year, by (year, office). Each is out of order in a chronological sequence.
_DATE_CORRECTIONS = {
    (2006, "house"): {date(2009, 2, 17): date(2006, 2, 17)},
    (2014, "senate"): {date(2014, 4, 25): date(2013, 4, 25), date(2014, 3, 14): date(2013, 3, 14)},
}
_STATE_CORRECTIONS = {"Lousiana": "Louisiana", "New Hamsphire": "New Hampshire"}
_DATE_FORMATS = {r"\d{4}-\d\d-\d\d": "%Y-%m-%d", r"\d\d?/\d\d?/\d{4}": "%m/%d/%Y"}
_SPECIAL_SUFFIX = re.compile(r"(\*| S| Special)$")
# "I/D" is an independent who caucuses with the Democrats. Other independents' ratings do not match.
_RATING = re.compile(r"Toss-up|(?:Safe|Likely|Leans) (?:I/)?[DR]")
_SCHEMA = pl.Schema(
    {
        "office": pl.String,
        "state": pl.String,
        "district": pl.Int64,
        "is_special": pl.Boolean,
        "date": pl.Date,
        "rating": pl.String,
    }
)


def load_rating_changes(year: int) -> pl.DataFrame:
    """Load each race's first rating and every later change.

    The House sheets list only the seats that were competitive at some time, so an initial Safe
    rating would reveal a later change. A seat's rows therefore begin at its first other rating.

    Args:
        year: One of WORKBOOK_YEARS.

    Returns:
        `office`, `state`, `district` (0 except in the House), `is_special`, `date` and `rating`,
        in order of date. Some dates are later than the election.
    """
    return _read_workbook(fetch_catalog_file(f"ratings-{year}"), year)


@cache
def _read_workbook(path: Path, year: int) -> pl.DataFrame:
    import fastexcel

    workbook = fastexcel.read_excel(path)
    records = []
    for sheet in _SHEETS[year]:
        table = workbook.load_sheet(sheet.name, header_row=None, dtypes="string").to_polars()
        rows = table.select(pl.all().fill_null("").str.strip_chars()).rows()
        corrections = _DATE_CORRECTIONS.get((year, sheet.office), {})
        for label, published, rating in _extract_ratings(rows, sheet.date_row):
            race_key = _parse_race_label(label, sheet.office)
            records.append((*race_key, corrections.get(published, published), rating))

    race, rating_column = ("office", "state", "district", "is_special"), pl.col("rating")
    has_been_competitive = (~rating_column.str.starts_with("Safe")).cum_sum().over(race) > 0
    return (
        pl.DataFrame(records, _SCHEMA, orient="row")
        .sort("date", maintain_order=True)
        .filter((pl.col("office") != "house") | has_been_competitive)
        .filter(rating_column.ne_missing(rating_column.shift().over(race)))
    )


def _extract_ratings(
    rows: Sequence[Sequence[str]], date_row: int | None
) -> Iterator[tuple[str, date, str]]:
    """Yield the race label, date and rating of each cell that has a dated rating."""
    column_dates = None if date_row is None else _parse_header_dates(rows[date_row])
    for row in rows:
        dates = column_dates or [None, *map(_parse_date, row[:-1])]
        for published, text in zip(dates, row, strict=True):
            if row[0] and published and (match := _RATING.match(text)):
                yield row[0], published, parse_rating(match[0].replace("I/", ""))


def _parse_header_dates(header: Sequence[str]) -> list[date | None]:
    """Parse each column's date. A column with a blank header has the date to its left.

    In 2010, one date spans a column that repeats the race labels and a column of ratings.
    """
    left_neighbours = ["", *header[:-1]]
    return [_parse_date(text or left) for text, left in zip(header, left_neighbours, strict=True)]


def _parse_date(text: str) -> date | None:
    for pattern, date_format in _DATE_FORMATS.items():
        if match := re.search(pattern, text):
            return datetime.strptime(match[0], date_format).date()
    return None


def _parse_race_label(label: str, office: str) -> tuple[str, str, int, bool]:
    """Parse a label such as "AK-AL" or "Oklahoma S" as (office, state, district, is_special)."""
    name, suffix_count = _SPECIAL_SUFFIX.subn("", label)
    state, _, district = name.partition("-")
    state = _STATE_CORRECTIONS.get(state, state)
    district_number = int(district.replace("AL", "1")) if office == "house" else 0
    is_special = office == "senate" and suffix_count > 0
    return office, parse_race_key(state).state, district_number, is_special
