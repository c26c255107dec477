"""End-of-cycle fundraising and final expert ratings, regardless of the forecast date."""

import polars as pl

from tossup.datasets.catalog import CATALOG
from tossup.datasets.fundraising import add_dated_fundraising, load_filings
from tossup.datasets.ratings import RATING_YEARS, load_final_ratings
from tossup.errors import TossupError

FUNDRAISING_YEARS = range(2010, 2025, 2)


def add_fundraising(roster: pl.DataFrame, year: int) -> pl.DataFrame:
    """Fill in each nominee's individual contributions over the whole cycle.

    Args:
        roster: The roster.
        year: The year of the election.

    Returns:
        The roster with `dem_money` and `rep_money` in each race for Congress that has both
        nominees and no totals yet. A nominee with no filing has 0.

    Raises:
        TossupError: If the catalog has no fundraising for `year`.
    """
    catalog_name = f"money-{year}"
    if catalog_name not in CATALOG:
        raise TossupError(
            f"`money` needs an election from {FUNDRAISING_YEARS[0]} to {FUNDRAISING_YEARS[-1]}; "
            f"got {year}. Fill in the roster's 'dem_money' and 'rep_money' columns instead."
        )
    return add_dated_fundraising(roster, load_filings(catalog_name)).drop("has_dated_fundraising")


def add_ratings(roster: pl.DataFrame, year: int) -> pl.DataFrame:
    """Fill in the final ratings of Sabato's Crystal Ball, which lists few safe House seats.

    Args:
        roster: The roster.
        year: The year of the election.

    Returns:
        The roster with `rating`, which is null for president, holdovers and unlisted races.

    Raises:
        TossupError: If the catalog has no ratings for `year`.
    """
    if year not in RATING_YEARS:
        raise TossupError(
            f"`ratings` needs an election from {RATING_YEARS[0]} to {RATING_YEARS[-1]}; "
            f"got {year}. Fill in the roster's 'rating' column instead."
        )
    rating_by_race = dict(load_final_ratings(roster, year).iter_rows())
    ratings = [rating_by_race.get(race_id) for race_id in roster["race"]]
    return roster.with_columns(rating=pl.Series(ratings, dtype=pl.String))
