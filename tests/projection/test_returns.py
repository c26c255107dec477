"""Reading, screening and saving returns."""

import json
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl
import pytest

import tossup
from tossup.cli import main
from tossup.readers.timestamps import parse_timestamp

from support import read_directory_contents, write_file

HEADER = "state,county,dem,rep,reporting\n"
GOOD_ROWS = "PA,Erie,58000,60000,100\nPA,Berks,40000,50000,52\n"


def project_text(forecast, text, **options):
    return tossup.project(forecast, write_file(text, "returns.csv"), **options)


def get_count(projection, race):
    return projection.tables["counts"].row(by_predicate=pl.col("race") == race, named=True)


@pytest.fixture(scope="module")
def expected_margins(prior):
    returns = pl.read_csv((HEADER + GOOD_ROWS).encode())
    return tossup.project(prior, returns).races["margin"].to_list()


@pytest.mark.parametrize(
    "text",
    [
        "Returns\n\nState;County Name;Dem;Rep;Reporting\n"
        'Pennsylvania;ERIE COUNTY;"58,000";60 000;100%\n'
        "Pennsylvania;berks co.;40000;50000;52%\n",
        "race,county_fips,dem,rep,reporting\npresident-PA,42049,58000,60000,1\n"
        "president-PA,42011,40000,50000,0.52\nsenate-PA,42011,1,2,0.52\n",
        HEADER + GOOD_ROWS + GOOD_ROWS + "PA,Total,98000,110000,3\n",
        HEADER.replace("reporting", "% in") + GOOD_ROWS,
    ],
)
def test_spellings_give_the_same_projection(prior, expected_margins, text):
    assert project_text(prior, text).races["margin"].to_list() == pytest.approx(expected_margins)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("PA,Atlantis,500,400,100", "no such county"),
        ("PA,Philadelphia,5840000,108000,100", "over twice the votes"),
        ("PA,Philadelphia,108000,584000,100", "swapped"),
        ("PA,Philadelphia,-5,108000,50", "negative"),
        ("PA,Philadelphia,584000,,100", "only one side"),
        ("PA,Philadelphia,584000,108000,140", "not from 0 to 100"),
    ],
)
def test_impossible_row_is_not_used(prior, expected_margins, row, problem):
    projection = project_text(prior, f"{HEADER}{GOOD_ROWS}{row}\n")
    assert projection.races["margin"].to_list() == pytest.approx(expected_margins)
    assert problem in projection.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,dem,rep\nPA,5,4\n", "no column 'reporting'"),
        (HEADER + GOOD_ROWS + "PA,Erie,1,2,3\n", "row 4 repeats"),
        ("state,dem,rep,reporting,timestamp\nPA,5,4,9,9 pm\nPA,2,3,9,9 pm\n", "row 3 repeats"),
        (HEADER + "PA,Erie,many,2,3\n", "row 2: 'dem' value 'many'"),
        (HEADER + "PA,Atlantis,1,2,3\n", "no usable row"),
        ("race,dem,rep,reporting\nsenate-PA,1,2,3\n", "no race of the forecast"),
    ],
)
def test_invalid_returns_name_the_cause(prior, text, message):
    with pytest.raises(tossup.TossupError, match=message):
        project_text(prior, text)


def test_county_with_all_precincts_and_few_votes_is_not_complete(prior):
    projection = project_text(prior, HEADER + "PA,Philadelphia,80000,20000,100\n")
    county = projection.tables["counties"].row(
        by_predicate=pl.col("county_fips") == "42101", named=True
    )
    assert county["remaining_votes"] > 400_000


def test_towns_are_summed_and_are_not_the_whole_state(prior):
    projection = project_text(
        prior, HEADER + "MA,Worcester,43000,18000,100\nMA,Boston,220000,38000,100\n"
    )
    count = get_count(projection, "president-MA")
    assert (count["dem"], count["rep"]) == (263_000, 56_000)
    assert count["reporting"] < 15
    assert projection.tables["counties"].filter(state="MA")["county"].to_list() == [None]


def test_all_of_connecticuts_regions_complete_the_state(prior):
    regions = pl.DataFrame({"county_fips": range(9110, 9200, 10)}).with_columns(
        state=pl.lit("CT"), dem=100_000, rep=75_000, reporting=100
    )
    assert get_count(tossup.project(prior, regions), "president-CT")["remaining_votes"] == 0
    assert get_count(tossup.project(prior, regions.head(4)), "president-CT")["reporting"] < 50


TIMED_RETURNS = """state,dem,rep,reporting,timestamp
PA,500000,300000,14,2016-11-08 21:00
PA,1500000,1600000,52,2016-11-08 22:00
PA,150000,1600000,52,2016-11-08 22:30
PA,2900000,2950000,99,2016-11-09 01:00
"""


@pytest.mark.parametrize(
    ("as_of", "dem"),
    [
        ("21:59", 500_000),
        ("2016-11-09T03:00Z", 1_500_000),
        ("22:39", 1_500_000),
        ("22:40", 150_000),
        (None, 2_900_000),
    ],
)
def test_as_of_uses_earlier_rows_and_holds_a_recent_fall(prior, as_of, dem):
    projection = project_text(prior, TIMED_RETURNS, as_of=as_of)
    assert get_count(projection, "president-PA")["dem"] == dem
    assert any("fell" in note for note in projection.notes) == (as_of == "22:39")


def test_as_of_requires_timestamps(prior):
    with pytest.raises(tossup.TossupError, match="`as_of` needs a column 'timestamp'"):
        project_text(prior, HEADER + GOOD_ROWS, as_of="22:00")


@pytest.mark.parametrize(
    "text",
    [
        "2022-11-09T03:38:00Z",
        "2022-11-08 22:38",
        "11/8/2022 10:38 PM",
        "8/11/2022 22:38:00",
        "10:38pm ET",
        "Nov 8, 2022, 7:38 p.m. PST",
        "44873.943055556",
        "1667965080",
        "1667965080000",
    ],
)
def test_timestamp_spellings(text):
    assert parse_timestamp(text, date(2022, 11, 8)) == datetime(2022, 11, 9, 3, 38, tzinfo=UTC)


def test_command_writes_a_forecast_directory_and_a_page(prior, capsys):
    tossup.save(prior, "before", report=False)
    write_file(
        "state,county,dem,rep,reporting,timestamp\nPA,Erie,9000,8000,15,8:30 pm\n"
        "PA,<b>Atlantis,1,2,3,8:30 pm\nPA,Erie,58000,60000,100,10 pm\n",
        "returns.csv",
    )
    main(["project", "before", "--returns", "returns.csv", "--json"])
    printed = json.loads(capsys.readouterr().out)
    projection = tossup.load("before-projection")
    assert printed["control"] == projection.control
    assert projection.tables["timeline"]["votes"].to_list() == [0, 17_000, 118_000]
    assert (
        pl.read_csv("before-projection/counties.csv")
        .filter(county="Erie County", state="PA")["dem"]
        .item()
        == 58_000
    )
    page = Path("before-projection/report.html").read_text(encoding="utf-8")
    for text in ("The odds through the night", "Philadelphia, Pennsylvania", "&lt;b&gt;Atlantis"):
        assert text in page
    assert '<meta http-equiv="refresh"' not in page
    with pytest.raises(tossup.TossupError, match="already a projection"):
        tossup.project(projection, "returns.csv")


def test_output_never_replaces_a_forecast_or_the_users_counties(prior):
    tossup.save(prior, "before", report=False)
    write_file(HEADER + GOOD_ROWS, "before/counties.csv")
    contents = read_directory_contents("before")
    with pytest.raises(tossup.TossupError, match="is not a projection"):
        project_text(prior, HEADER + GOOD_ROWS, out="before")
    with pytest.raises(tossup.TossupError, match=r"would replace .*counties\.csv"):
        tossup.save(project_text(prior, HEADER + GOOD_ROWS), "before", report=False)
    assert read_directory_contents("before") == contents


@pytest.mark.parametrize(
    ("row", "has_note"),
    [("PA,,51,46,95", True), ("PA,,58000,60000,100", True), ("PA,,58000,60000,2", False)],
)
def test_whole_race_with_implausibly_low_turnout_has_note(prior, row, has_note):
    notes = " ".join(project_text(prior, f"{HEADER}{row}\n").notes)
    assert ("usual turnout: president-PA" in notes) == has_note
