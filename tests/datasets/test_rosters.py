"""The built-in rosters, and users' edits of them."""

import polars as pl
import pytest

import tossup
from tossup import TossupError
from tossup.cli import main
from tossup.datasets.downloads import fetch_catalog_file
from tossup.datasets.results import load_catalog_results
from tossup.elections.calendar import CONGRESS_AND_GOVERNOR, list_seats
from tossup.elections.election_id import ElectionId

from support import build_race_polls, write_file

BEFORE_PRIMARIES = "2026-05-20"


def get_row(table, race_id):
    return table.row(by_predicate=pl.col("race") == race_id, named=True)


def forecast_with_roster(text, election="senate-2026", **options):
    """Forecast with `text` as the roster file, and by default without polls."""
    options = {"polls": [], "draws": 100, **options}
    return tossup.forecast(election, races=write_file(text, "roster.csv"), **options)


# The Senate's official counts, including the independents who caucused with the Democrats.
@pytest.mark.parametrize(
    ("year", "dem_count", "rep_count"),
    [
        (2018, 23, 42),
        (2020, 35, 30),
        (2022, 36, 29),
        (2024, 28, 38),
        (2026, 34, 31),
        (2028, 40, 26),
    ],
)
def test_holdover_counts_match_senate_records(year, dem_count, rep_count):
    roster = tossup.races(f"senate-{year}")
    assert roster.height == 100
    holdover_counts = dict(roster.filter("holdover")["held_by"].value_counts().rows())
    assert holdover_counts == {"DEM": dem_count, "REP": rep_count}


@pytest.mark.parametrize("year", range(2018, 2025, 2))
def test_calendar_seats_match_catalog_results(year):
    for office in CONGRESS_AND_GOVERNOR:
        results = load_catalog_results(ElectionId(office, year))
        voided_seats = {("NC", 9)} if (office, year) == ("house", 2018) else set()
        assert set(list_seats(office, year)) - voided_seats == set(results["state", "seat"].rows())


def test_modifying_roster_does_not_affect_later_calls():
    expected_columns = tossup.races("senate-2022").columns
    tossup.races("senate-2022").drop_in_place("lean")
    assert tossup.races("senate-2022").columns == expected_columns


def test_past_roster_has_actual_nominees_and_incumbents():
    roster = tossup.races(2022)
    assert get_row(roster, "senate-UT-3")["dem_candidate"] == "Evan McMullin"
    assert get_row(roster, "senate-AK-3")["unopposed"] is None  # Only its last round had one party.
    assert get_row(roster, "house-AK-1")["incumbent"] == "DEM"  # by a special election
    assert (
        get_row(roster, "house-HI-2")["incumbent"] is None
    )  # though the list of incumbents has one
    assert get_row(roster, "house-PA-12")["incumbent"] is None  # another Mike Doyle
    assert get_row(roster, "governor-VT")["rep_record"] > 40
    assert get_row(roster, "governor-NY")["incumbent"] is None  # She had not been elected.
    assert roster["dem_money"].count() == roster["rating"].count() == 0


def test_past_roster_has_fundraising_and_ratings_on_request(public_data):
    look_ahead_roster = tossup.races("senate-2022", money=True, ratings=True)
    assert (
        get_row(look_ahead_roster, "senate-GA-3")["dem_money"]
        > get_row(look_ahead_roster, "senate-GA-3")["rep_money"]
        > 1e7
    )
    assert get_row(look_ahead_roster, "senate-OK-2")["rating"] == "Safe R"


def test_future_roster_states_its_assumptions(capsys):
    roster = tossup.races(2028)
    assert "term-limited" in get_row(roster, "governor-MT")["assumed"]
    assert "demographics" in get_row(roster, "house-TX-9")["assumed"]
    main(["races", "senate-2028"])
    assert "2026 are unofficial counts, model-transcribed" in capsys.readouterr().err
    assert "assumed to run again" in tossup.forecast("2028", draws=10).notes[0]


@pytest.mark.parametrize("election", ["2024", "senate-2026", "president-2028"])
def test_unedited_roster_leaves_forecast_unchanged(election, capfd):
    main(["races", election])
    forecast = forecast_with_roster(capfd.readouterr().out, election)
    assert forecast.races.equals(tossup.forecast(election, polls=[], draws=100).races)


def test_edits_change_holdovers_and_add_special_election():
    forecast = forecast_with_roster("race,held_by,holdover\nsenate-PA-3,R,\nsenate-WI-1,D,no")
    senate = forecast.chambers["senate"]
    assert (senate.dem_holdovers, senate.rep_holdovers) == (32, 32)
    assert get_row(forecast.races, "senate-WI-1")["name"] == "Wisconsin (special)"
    assert forecast.get_total_weight("senate") == 100


def test_edited_nominee_is_final_and_replaces_candidate_features():
    polls = [
        build_race_polls("TX", 45, 44, dem_candidate="James Talarico", rep_candidate="John Cornyn"),
        build_race_polls("NC", 48, 44),
    ]
    forecast = forecast_with_roster(
        "state,rep_candidate\nTX,Pat Doe\nNM,Max Pine", polls=pl.concat(polls, how="diagonal")
    )
    assert forecast.polls_dropped == {"another match-up": 5}
    texas_row = get_row(forecast.roster, "senate-TX-2")
    assert (texas_row["incumbent"], texas_row["rep_record"], texas_row["provisional"]) == (
        None,
        0,
        False,
    )
    assert 0 < get_row(forecast.races, "senate-NM-2")["p_dem"] < 1


def test_replacing_incumbent_in_full_roster_opens_seat():
    roster_text = tossup.races("senate-2026").write_csv().replace("Susan Collins", "Pat Doe")
    forecast = forecast_with_roster(roster_text)
    expected = forecast_with_roster("race,rep_candidate\nME,Pat Doe")
    assert get_row(forecast.roster, "senate-ME-2")["incumbent"] is None
    assert forecast.races["margin"].equals(expected.races["margin"])
    assert any("Pat Doe replaces the incumbent" in note for note in forecast.notes)


@pytest.mark.parametrize(
    ("line", "expected_side"),
    [
        ("ME,Pat Doe,Doe", "REP"),  # by name
        ("ME,Sue Collins,R", "REP"),  # the same person
        ("ME,,R", "REP"),  # unnamed
        ("NC,Pat Doe,R", "REP"),  # The seat was open, so the user entered this value.
        ("ME,Pat Doe,Jackson", "DEM"),
    ],
)
def test_explicit_incumbent_is_kept(line, expected_side):
    forecast = forecast_with_roster(f"race,rep_candidate,incumbent\n{line}")
    assert get_row(forecast.roster, f"senate-{line[:2]}-2")["incumbent"] == expected_side


def test_incumbent_replaced_by_polls_has_no_incumbency_effect():
    polls = build_race_polls("ME", 45, 44, dem_candidate="Graham Platner", rep_candidate="Pat Doe")
    polls = polls.with_columns(pl.col("end_date").dt.offset_by("-6mo"))
    forecast = tossup.forecast("senate-2026", polls=polls, as_of=BEFORE_PRIMARIES, draws=10)
    assert get_row(forecast.races, "senate-ME-2")["incumbent"] is None
    assert "incumbency" not in tossup.explain(forecast, "ME").prior["source"]
    assert any("senate-ME-2, Platner against Doe" in note for note in forecast.notes)


def test_edits_set_presidential_lean_and_nominees():
    forecast = forecast_with_roster(
        "race,lean,dem_candidate,rep_candidate\nPA,D+20,Ann Lee,Bo Ray", "president-2028"
    )
    assert get_row(forecast.races, "president-PA")["margin"] == pytest.approx(
        20 + forecast.parameters["national_prior"]["mean"]
    )
    assert get_row(forecast.races, "president-OH")["dem_candidate"] == "Ann Lee"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("race,incumbent\nTX,maybe", "row 2: 'incumbent' must be D, R or .*; got 'maybe'"),
        ("race,lean\nTX,3\nTexas,4", "row 3: duplicate row for senate-TX-2"),
        ("race,lean\nsenate-TX-3,3", "senate-TX-3 is not a seat of senate-2026"),
        ("race,lean\ngovernor-TX,3", "has no race of senate-2026"),
        ("race,lean\nPA,3", "could be senate-PA-1 or senate-PA-3"),
        ("race,year,lean\nTX,2020,3", "is not 2026"),
        ("race,holdover\nTX,yes", "is up for election"),
        ("race,held_by\nsenate-PA-3,none", "'held_by' is none"),
        ("race,dem_money\nTX,500", "'rep_money' is blank.*both sides"),
        ("race,rating\nTX,Hot", "is not a rating"),
        ("race,lean\nTX,520", "is not from -120 to 120"),
        ("race,colour\nTX,red", "no editable roster column"),
    ],
)
def test_invalid_roster_raises(text, message):
    with pytest.raises(TossupError, match=message):
        forecast_with_roster(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("race,dem_record\nPA,4", "'dem_record' does not apply to a presidential race; got 4"),
        ("race,lean\nME,4", "'lean' cannot be set for president-ME"),
    ],
)
def test_invalid_presidential_edit_raises(text, message):
    with pytest.raises(TossupError, match=message):
        forecast_with_roster(text, "president-2028")


def test_new_york_times_poll_file_is_read_unmodified(public_data, capsys):
    poll_path = str(fetch_catalog_file("polls-senate-2026"))
    main(
        ["forecast", "senate-2026", "--polls", poll_path, "--as-of", "2026-05-20", "--draws", "500"]
    )
    stdout, stderr = capsys.readouterr()
    forecast = tossup.load("senate-2026")
    assert forecast.races.height == 35
    assert forecast.polls_used > 100
    assert get_row(forecast.races, "senate-NE-2")["polls"] == 3
    assert "Schmidt against Marshall" in stderr
    assert get_row(forecast.races, "senate-VA-2")["rep_candidate"] is None  # one poll, of 2025
    assert "Senate" in stdout
