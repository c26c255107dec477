"""The expert ratings of Sabato's Crystal Ball, matched to a roster's races."""

from datetime import date, timedelta

import polars as pl

from tossup.datasets.catalog_tables import read_catalog_csv
from tossup.datasets.rating_workbooks import WORKBOOK_YEARS, load_rating_changes
from tossup.elections.election import get_election_day
from tossup.elections.election_id import get_regular_senate_class
from tossup.elections.roster import select_contested_seats
from tossup.readers.field_parsers import parse_rating

RATING_YEARS = range(2002, 2025, 2)
FINAL_RATING_LEAD = timedelta(1)  # The final ratings are published on election eve.

_RACE_KEY = ["office", "state", "district", "is_special"]
# In these years, the file of final ratings has the governors' ratings of months earlier.
_STALE_GOVERNOR_YEARS = (2006, 2010)
_DATED_RATINGS_SCHEMA = pl.Schema({"race": pl.String, "date": pl.Date, "rating": pl.String})


def load_dated_ratings(roster: pl.DataFrame, year: int, as_of: date) -> pl.DataFrame:
    """Load the ratings that were published by a day, and before election day.

    Args:
        roster: The roster.
        year: The year of the election.
        as_of: The day. It selects rows, and never changes one.

    Returns:
        `race`, `date` and `rating`, in order of date. In WORKBOOK_YEARS, a race has a row for its
        first rating and for each change. In RATING_YEARS, it has one for its final rating, on
        election eve, even if that is no change.
    """
    ratings = _DATED_RATINGS_SCHEMA.to_frame()
    if select_contested_seats(roster).is_empty():
        return ratings
    final_date = get_election_day(year) - FINAL_RATING_LEAD
    if year in WORKBOOK_YEARS:
        changes = load_rating_changes(year).filter(pl.col("date") <= min(as_of, final_date))
        ratings = _match_races(changes, roster, year).select(ratings.columns)
    if year in RATING_YEARS and as_of >= final_date:
        final_ratings = load_final_ratings(roster, year).insert_column(
            1, pl.lit(final_date).alias("date")
        )
        ratings = pl.concat([ratings, final_ratings]).unique(["race", "date"], keep="last")
    return ratings.sort("date", "race")


def load_final_ratings(roster: pl.DataFrame, year: int) -> pl.DataFrame:
    """Load the final ratings, which list few safe House seats.

    Args:
        roster: The roster.
        year: One of RATING_YEARS.

    Returns:
        `race` and `rating` of each listed race.
    """
    table = read_catalog_csv("ratings").filter(year=year)
    is_house = pl.col("race") == "House"
    ratings = table.select(
        office=pl.col("race").str.to_lowercase(),
        state="State",
        district=pl.when(is_house).then(pl.col("District").clip(1)).otherwise(0),
        is_special=(pl.col("race") == "Senate") & pl.col("special"),
        rating=pl.Series([parse_rating(text) for text in table["final_rating"]], dtype=pl.String),
    )
    if year in _STALE_GOVERNOR_YEARS:
        changes = load_rating_changes(year).filter(office="governor")
        latest = changes.unique(_RACE_KEY, keep="last").drop("date")
        ratings = ratings.update(latest, on=_RACE_KEY)
    matched = _match_races(ratings, roster, year).select("race", "rating")
    return matched.unique("race", keep="last", maintain_order=True)


def list_rating_files(year: int, as_of: date) -> list[str]:
    """List the catalog files that `load_dated_ratings` reads.

    Args:
        year: The year of the election.
        as_of: The forecast date.

    Returns:
        Their catalog names.
    """
    names = [f"ratings-{year}"] if year in WORKBOOK_YEARS else []
    if year in RATING_YEARS and as_of >= get_election_day(year) - FINAL_RATING_LEAD:
        names.append("ratings")
    return names


def _match_races(ratings: pl.DataFrame, roster: pl.DataFrame, year: int) -> pl.DataFrame:
    """Add `race` to `ratings`, which has _RACE_KEY, and drop the rows of races not in `roster`.

    The sources' `is_special` is reliable only where a state has two Senate races, and is ignored
    elsewhere.
    """
    office, seat = pl.col("office"), pl.col("seat")
    races = select_contested_seats(roster).select(
        "race",
        "office",
        "state",
        district=pl.when(office == "house").then(seat).otherwise(0),
        is_special_race=seat != get_regular_senate_class(year),
    )
    has_two_races = pl.struct("office", "state", "district").is_duplicated()
    return (
        races.with_columns(has_two_races=has_two_races)
        .join(ratings, on=["office", "state", "district"], maintain_order="left_right")
        .filter(~pl.col("has_two_races") | (pl.col("is_special") == pl.col("is_special_race")))
    )
