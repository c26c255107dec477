"""Presidential elections: dates, electors and nominees."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from tossup import TossupError
from tossup.elections.control import count_dem_total
from tossup.elections.president import (
    PRESIDENTIAL_YEARS,
    build_presidential_election,
    parse_matchup,
)


def test_election_day_matches_calendar():
    days = [build_presidential_election(year).day.day for year in PRESIDENTIAL_YEARS]
    assert days == [7, 2, 4, 6, 8, 3, 5, 7]


@pytest.mark.parametrize("year", PRESIDENTIAL_YEARS)
def test_56_races_share_538_electors(year):
    weights = {race.id: race.weight for race in build_presidential_election(year).races}
    assert (len(weights), sum(weights.values())) == (56, 538)
    assert [weights[f"president-{geography}"] for geography in ("ME", "ME-2", "NE-3", "DC")] == [
        2,
        1,
        1,
        3,
    ]


def test_apportionment_changes_two_years_after_census():
    texas_electors = [
        next(race.weight for race in build_presidential_election(year).races if race.state == "TX")
        for year in PRESIDENTIAL_YEARS
    ]
    assert texas_electors == [32, 34, 34, 38, 38, 38, 40, 40]


@pytest.mark.parametrize(
    ("year", "electors"),
    [(2000, 267), (2004, 252), (2008, 365), (2012, 332), (2016, 232), (2020, 306), (2024, 226)],
)
def test_historical_results_give_pledged_electors(historical_data, year, electors):
    races = build_presidential_election(year).races
    margins_by_geography = dict(
        historical_data.results.filter(pl.col("year") == year).select("geography", "margin").rows()
    )
    margins = np.array([[margins_by_geography[race.geography] for race in races]])
    assert count_dem_total(margins, np.array([race.weight for race in races])) == [electors]


def test_matchup_depends_on_date():
    election = build_presidential_election(2024)
    assert str(election.get_matchup(date(2024, 7, 20))) == "Biden against Trump"
    assert str(election.get_matchup(date(2024, 7, 21))) == "Harris against Trump"
    assert build_presidential_election(2028).get_matchup(date(2028, 11, 7)) is None
    assert parse_matchup("harris, trump", election) == election.matchups[1]


@pytest.mark.parametrize("text", ["Harris", "A,B,C", "Trump,Trump", ",Trump"])
def test_parse_matchup_requires_two_candidates(text):
    with pytest.raises(TossupError, match="two candidates"):
        parse_matchup(text, build_presidential_election(2028))
