"""Tests that fundraising and ratings are used only from the date on which they were known."""

from datetime import date, timedelta
from functools import cache

import polars as pl
import pytest

from tossup.datasets.catalog import CATALOG
from tossup.datasets.dated_predictors import gather_dated_predictors
from tossup.datasets.rating_workbooks import WORKBOOK_YEARS
from tossup.datasets.ratings import load_dated_ratings
from tossup.datasets.rosters import build_roster
from tossup.elections.election import get_election_day


@pytest.fixture(autouse=True)
def data_directory(public_data, monkeypatch):
    monkeypatch.setenv("TOSSUP_DATA", str(public_data))


@cache
def build_congress_roster(year):
    offices = ["senate", "governor", "house"] if year >= 2010 else ["senate", "governor"]
    return build_roster(offices, year, None)


def load_ratings(year, as_of=date.max):
    return load_dated_ratings(build_congress_roster(year), year, as_of)


@pytest.mark.parametrize("year", [*WORKBOOK_YEARS, 2018])
def test_as_of_only_selects_ratings(year):
    election_day, ratings = get_election_day(year), load_ratings(year)
    assert ratings["date"].max() == election_day - timedelta(1)
    assert not ratings.select("race", "date").is_duplicated().any()
    for days_before in (0, 1, 2, 30, 120, 800):
        as_of = election_day - timedelta(days_before)
        assert load_ratings(year, as_of).equals(ratings.filter(pl.col("date") <= as_of))


@pytest.mark.parametrize("year", [2010, 2012, 2014, 2016])
def test_early_ratings_are_changes_and_house_seats_do_not_begin_as_safe(year):
    ratings = load_ratings(year, get_election_day(year) - timedelta(2))
    assert ratings.filter(pl.col("rating") == pl.col("rating").shift().over("race")).is_empty()
    first_ratings = ratings.filter(pl.col("race").str.starts_with("house")).group_by("race").first()
    assert first_ratings.height > 50
    assert not first_ratings["rating"].str.starts_with("Safe").any()


@pytest.mark.parametrize(
    ("race", "as_of", "expected"),
    [
        ("senate-VA-1", date(2006, 8, 1), "Likely R"),
        ("senate-MS-1", date(2008, 7, 1), "Toss-up"),  # a special beside a regular election
        ("senate-DE-2", date(2010, 9, 15), "Lean R"),  # a special election alone
        ("senate-DE-2", date(2010, 9, 16), "Likely D"),
        ("governor-MD", date(2010, 11, 1), "Likely D"),  # stale in the file of final ratings
        ("senate-IN-3", date(2016, 7, 11), "Toss-up"),
    ],
)
def test_latest_rating_matches_the_published_one(race, as_of, expected):
    assert load_ratings(as_of.year, as_of).filter(race=race)["rating"][-1] == expected


def test_file_hashes_list_only_the_files_known_by_as_of():
    roster = build_congress_roster(2016)
    early = gather_dated_predictors(roster, 2016, date(2016, 10, 25))
    assert early.file_hashes == {"ratings-2016": CATALOG["ratings-2016"].sha256}
    assert early.fundraising_date is None
    assert early.roster["dem_money"].count() == 0
    final = gather_dated_predictors(roster, 2016, date(2016, 11, 8))
    assert set(final.file_hashes) == {"ratings-2016", "ratings", "money-2016-10-26"}
    assert final.fundraising_date == date(2016, 10, 26)


def test_roster_fundraising_and_rating_take_precedence():
    race, as_of = "senate-PA-3", date(2016, 11, 8)
    is_edited = pl.col("race") == race
    roster = build_congress_roster(2016).with_columns(
        dem_money=pl.when(is_edited).then(1.0),
        rep_money=pl.when(is_edited).then(2.0),
        rating=pl.when(is_edited).then(pl.lit("Safe R")),
    )
    predictors = gather_dated_predictors(roster, 2016, as_of)
    money = predictors.roster.select("race", "dem_money", "rep_money", "has_dated_fundraising")
    assert money.filter(is_edited).rows() == [(race, 1.0, 2.0, False)]
    assert money.filter(race="senate-NH-3")["dem_money"].item() > 1e6
    assert predictors.ratings.filter(is_edited).rows() == [(race, as_of, "Safe R")]
