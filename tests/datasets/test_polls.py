"""Tests of the built-in polls that combine several files."""

from datetime import date, timedelta

import polars as pl
import pytest

from tossup.datasets.polls import CAMPAIGN_DAYS, get_max_horizon, load_built_in_polls
from tossup.datasets.rosters import build_roster
from tossup.elections.roster import build_election
from tossup.polls.cleaning import clean_polls


@pytest.fixture
def load_kept_polls(public_data, monkeypatch):
    monkeypatch.setenv("TOSSUP_DATA", str(public_data))

    def load_polls(as_of):
        offices = ["senate", "house"] if as_of.year >= 2010 else ["senate"]
        roster = build_roster(offices, as_of.year, None)
        election = build_election(roster, None, as_of.year)
        return clean_polls(load_built_in_polls(election), election, as_of).kept

    return load_polls


def test_max_horizon_covers_whole_campaigns_only():
    for office, year in [
        ("senate", 2000),
        ("senate", 2014),
        ("house", 2010),
        ("senate", 2024),
        ("president", 2024),
    ]:
        assert get_max_horizon(office, year) == CAMPAIGN_DAYS
    assert get_max_horizon("governor", 2014) == 10


@pytest.mark.parametrize(
    "as_of", [date(2002, 10, 1), date(2014, 7, 1), date(2024, 7, 1), date(2026, 7, 1)]
)
def test_latest_poll_is_published_shortly_before_as_of(load_kept_polls, as_of):
    assert as_of - timedelta(7) <= load_kept_polls(as_of)["published"].max() <= as_of


def test_early_campaign_has_independent_nominee_and_no_misfiled_district(load_kept_polls):
    polls = load_kept_polls(date(2014, 10, 10))
    assert polls.filter(race="senate-KS-2").height > 5
    # The source files five polls of Iowa's 2nd district under its 3rd.
    assert polls.filter(race="house-IA-3").height < 5


def test_generic_ballot_files_of_2026_share_pollsters_and_no_dates(load_kept_polls):
    polls = load_kept_polls(date(2026, 9, 1)).filter(race="house-US")
    times_polls = polls.filter(file="house_polls_2026.csv")
    votehub_polls = polls.filter(file="generic_polls.csv")
    assert times_polls["end_date"].max() < votehub_polls["end_date"].min()
    assert polls.filter(pl.col("pollster").str.starts_with("Cygnal"))["house"].n_unique() == 1


def test_final_polls_include_every_office_of_2024(historical_data):
    polls = historical_data.final_polls.filter(year=2024)
    mean_errors = dict(polls.group_by("office").agg(pl.mean("error")).iter_rows())
    assert set(mean_errors) == {"president", "senate", "house", "governor"}
    assert 2 < mean_errors["president"] < 3.5
    assert historical_data.before(2024).final_polls["year"].max() == 2022
