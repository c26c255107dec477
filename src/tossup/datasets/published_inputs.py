"""Loaders of the files that the published models were first run on."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from tossup.datasets.catalog import CATALOG, get_hashes
from tossup.datasets.catalog_tables import add_geography_columns, read_catalog_csv
from tossup.elections.candidate_names import find_name_variants
from tossup.elections.election import Election
from tossup.elections.race_keys import NATION
from tossup.polls.cleaning import CleanedPolls, wrap_uncleaned_polls
from tossup.stats.arrays import FloatArray

TWO_SIDED_FILES = ("two-sided-polls", "two-sided-votes", "two-sided-people")
POLISTAT_POLL_FILES = ("polistat-polls", "polistat-generic-ballot")
POLISTAT_DISTRICT_FILES = (
    "polistat-districts",
    "polistat-people",
    "polistat-votes-2014",
    "polistat-votes-2016",
)
DEMOGRAPHIC_CHANGE_COLUMNS = (
    "Black",
    "Hispanic",
    "Asian",
    "Female",
    "White",
    "age20",
    "age3045",
    "age4565",
)

# In the two-sided model's training data, "one week left" means 4 to 10 days before the election.
_AVERAGE_WINDOW = timedelta(7)
_AVERAGE_WINDOW_LAG = timedelta(4)

_POLISTAT_YEAR = 2018
_POLISTAT_SHIFTED_COLUMNS = slice(3, 25)
_POLISTAT_COLUMN_NAMES = {
    "obama_2012_margin": "president_2012",
    "hillary_2016_margin": "president_2016",
    "dem_2014_margin": "house_2014",
    "dem_2016_margin": "house_2016",
    "dinc14": "dem_incumbent_2014",
    "rinc14": "rep_incumbent_2014",
    "dinc16": "dem_incumbent_2016",
    "rinc16": "rep_incumbent_2016",
}


def load_two_sided_training_data(year: int) -> pl.DataFrame:
    """Load the two-sided model's training data, without DC.

    As in the published model, a demographic change is the difference from the previous row. So
    only the Democratic rows have real changes, and each state's first row is dropped.

    Args:
        year: The year to be forecast. Only earlier elections are loaded.

    Returns:
        One row for each `state`, `year` and `party` ("dem" or "rep"), with the party's late `poll`
        average and `vote`, in percent, and the DEMOGRAPHIC_CHANGE_COLUMNS.
    """
    party_votes = pl.when(party="dem").then("D").otherwise("R")
    polls = (
        read_catalog_csv("two-sided-polls")
        .filter(pl.col("year") < year, weeks_left=1)
        .group_by("year", "state", party=pl.col("party").str.head(3))
        .agg(poll=pl.col("avg_poll").mean())
        .join(read_catalog_csv("two-sided-votes"), on=["year", "state"])
        .with_columns(vote=100 * party_votes / pl.col("total"))
    )
    changes = pl.col(DEMOGRAPHIC_CHANGE_COLUMNS).diff().over("state")
    return (
        add_geography_columns(polls, "state")
        .filter(pl.col("state") != "DC")
        .join(read_catalog_csv("two-sided-people"), on=["year", "state"])
        .sort("state", "year", "party")
        .select("state", "year", "party", "poll", "vote", changes)
        .drop_nulls()
    )


def load_demographic_changes(year: int) -> pl.DataFrame:
    """Load each state's demographic changes over two years.

    Args:
        year: The year to be forecast. The two years end at the midterm before it, or at the
            file's last year if that is earlier.

    Returns:
        One row for each `state`, with the DEMOGRAPHIC_CHANGE_COLUMNS.
    """
    return (
        read_catalog_csv("two-sided-people")
        .filter(pl.col("year") <= year - 2)
        .sort("year")
        .group_by("state")
        .agg(pl.col(DEMOGRAPHIC_CHANGE_COLUMNS).diff(2).last())
    )


def load_538_poll_averages(election: Election, as_of: date) -> CleanedPolls | None:
    """Load a week of FiveThirtyEight's daily state averages, as if each were a poll.

    Args:
        election: A presidential election.
        as_of: The forecast date. The week ends then, or four days before the election if earlier.

    Returns:
        The averages, or None if the catalog has none for that week.
    """
    file_name, matchup = f"poll-averages-{election.year}", election.get_matchup(as_of)
    if file_name not in CATALOG or matchup is None:
        return None
    window_end = min(as_of, election.day - _AVERAGE_WINDOW_LAG)
    candidate = pl.col("candidate_name")
    rows = (
        _read_numbered_rows(file_name)
        .with_columns(end_date=pl.col("modeldate").str.to_date("%m/%d/%Y"))
        .filter(
            pl.col("end_date").is_between(window_end - _AVERAGE_WINDOW, window_end, "right"),
            ~candidate.str.starts_with("Convention"),
        )
    )
    if rows.is_empty():
        return None
    is_dem = candidate.is_in(find_name_variants(matchup.dem, rows["candidate_name"].unique()))
    averages = (
        add_geography_columns(rows, "state")
        .filter(pl.col("seat").is_null())
        .group_by("state", "end_date", maintain_order=True)
        .agg(
            pl.col("row").first(),
            dem=pl.col("pct_estimate").filter(is_dem).first(),
            rep=pl.col("pct_estimate").filter(~is_dem).first(),
        )
        .with_columns(
            file=pl.lit(file_name),
            race="president-" + pl.col("state"),
            pollster=pl.lit("FiveThirtyEight's average"),
        )
    )
    return wrap_uncleaned_polls(averages, election, as_of, get_hashes(file_name))


def load_polistat_polls(election: Election, as_of: date) -> CleanedPolls | None:
    """Load Polistat's district and generic ballot polls.

    They keep their file order and a `grade` column, since the model depends on both.

    Args:
        election: A House election.
        as_of: The forecast date.

    Returns:
        The polls, or None if the year is not 2018.
    """
    if election.year != _POLISTAT_YEAR:
        return None
    files = [
        _read_numbered_rows(name).with_columns(file=pl.lit(name)) for name in POLISTAT_POLL_FILES
    ]
    rows = pl.concat(files, how="diagonal_relaxed")
    rows = rows.with_columns(pl.col("district_name").fill_null(NATION))
    polls = add_geography_columns(rows, "district_name").select(
        *("file", "row", "state", "seat", "sample_size"),
        race="house-" + pl.col("geography"),
        pollster="pollster_name",
        end_date=pl.col("date").str.to_date("%m/%d/%Y"),
        dem=100 * pl.col("dem_percent"),
        rep=100 * pl.col("rep_percent"),
        grade="pollster_grade",
    )
    return wrap_uncleaned_polls(polls, election, as_of, get_hashes(*POLISTAT_POLL_FILES))


def load_polistat_districts(*, repair: bool) -> tuple[pl.DataFrame, FloatArray]:
    """Load Polistat's district table and demographics.

    Args:
        repair: Whether to move up the 22 demographic columns that the file has one row too low.
            The last district then gets each such column's median.

    Returns:
        The districts, and their demographics in the same order, shape (435, 58). The districts have
        `race`, `state`, `turnout` and `elasticity`; the past results `president_2012`,
        `president_2016`, `house_2014` and `house_2016`, as Democratic shares minus 0.5; and for
        each side, indicators such as `dem_running`, `dem_incumbent` and `dem_incumbent_2014`.
    """
    key = "district_name"
    districts = (
        read_catalog_csv("polistat-districts", null_values="N/A")
        .rename(_POLISTAT_COLUMN_NAMES)
        .join(read_catalog_csv("polistat-votes-2014"), on=key, maintain_order="left")
        .join(read_catalog_csv("polistat-votes-2016"), on=key, maintain_order="left")
    )
    dem_2014, rep_2014, total_2016 = pl.col("dem_votes"), pl.col("rep_votes"), pl.col("total_votes")
    turnout = (
        pl.when(state="PA")
        .then(total_2016.mean().floor())
        .when(dem_2014 > 0, rep_2014 > 0, pl.col("state") != "NC")
        .then(dem_2014 + rep_2014)
        .otherwise(total_2016)
    )
    districts = add_geography_columns(districts, key).with_columns(
        race="house-" + pl.col("geography"), turnout=turnout
    )
    demographics = read_catalog_csv("polistat-people", has_header=False).to_numpy().astype(float)
    if repair:
        shifted = demographics[1:, _POLISTAT_SHIFTED_COLUMNS]
        demographics[:, _POLISTAT_SHIFTED_COLUMNS] = np.vstack(
            [shifted, np.median(shifted, axis=0)]
        )
    return districts, demographics


def _read_numbered_rows(file_name: str) -> pl.DataFrame:
    """Read a catalog file, adding each `row` number. The header is row 1."""
    return read_catalog_csv(file_name).with_row_index("row", offset=2)
