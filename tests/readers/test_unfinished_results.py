"""Results and calls: unknown is not zero, unfinished is not final, and the winner is right."""

from pathlib import Path

import polars as pl
import pytest

from tossup import TossupError
from tossup.datasets.results import load_catalog_results
from tossup.datasets.shipped_tables import load_shipped_table
from tossup.elections.election_id import parse_election_id
from tossup.read_options import apply_read_options
from tossup.readers.calls import read_calls
from tossup.readers.field_parsers import parse_side
from tossup.readers.results import read_results

from support import write_file

LONG = "state,candidate,party,votes"


def list_outcomes(races):
    """Return each race's margin, or its winner if it has none, by state."""
    return {
        state: ("D" if dem_won else "R") if margin is None else round(margin, 1)
        for state, dem_won, margin in races["state", "dem_won", "margin"].rows()
    }


def read_as_results(text, **options):
    return list_outcomes(read_results(write_file(text), **options)[0])


def read_as_calls(text):
    return list_outcomes(read_calls(write_file(text), year=2020, parse_winner_side=parse_side)[0])


@pytest.mark.parametrize("read", [read_as_results, read_as_calls])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (f"state,winner,dem,rep\nPA,{winner},2290,2965\nOH,R,450,550", {"OH": -10})
            for winner in ("too close to call", "Too early", "runoff", "", "I")
        ),
        *(
            (f"state,dem,rep,{header}\nPA,2290,2965,64\nVA,5,6,\nOH,450,550,100", {"OH": -10})
            for header in ("eevp", "% in", "pct_counted", "Est. vote in", "Precincts reporting %")
        ),
        ("state,winner,dem,rep\nPA,,2290,2965", {}),
        ("state,dem,rep,eevp,precincts_reporting\nPA,2290,2965,64,100", {}),
        ("state,dem,rep,reporting,precincts\nPA,290,965,100,300\nOH,450,550,9,9", {"OH": -10}),
        ("state,dem,rep,expected_votes\nPA,290,965,3000\nOH,450,550,1000", {"OH": -10}),
        ("state,winner,dem,rep,reporting\nPA,D,2290,2965,Est. 64% in", {"PA": "D"}),
        ("state,dem,rep,remaining\nPA,290,965,900\nOH,450,550,0", {"OH": -10}),
        ("state,dem,rep,called_at\nPA,290,965,\nOH,450,550,11:02 PM", {"OH": -10}),
        ("state,dem,rep,projected\nPA,290,965,no\nOH,450,550,yes", {"OH": -10}),
        ("state,winner\nPA,Trump leads\nOH,R (flip)", {"OH": "R"}),
        ("state,winner,dem,rep\nPA,R,,2965", {"PA": "R"}),
        ("state,dem,rep,called\nPA,2290,2965,no\nOH,450,550,yes", {"OH": -10}),
        (
            "state,winner,status,dem,rep\nMS,,counting,301,299\nMN,D,leading,301,299\n"
            "CA,D,partial,700,300\nNC,D,called,550,450",
            {"CA": "D", "NC": 10},
        ),
        ("race,winner,margin\nPA,R,\nOH,,R+8\nMI,,", {"PA": "R", "OH": -8}),
        ("state,leader,margin\nFL,R,3.4\nVA,D,10", {"FL": -3.4, "VA": 10}),
        ("state,winner,margin\nFL,Trump,3.4\nVA,Biden,10\nPA,,2", {"FL": -3.4, "VA": 10}),
        ("state,dem,rep,margin\nOH,450,550,10", {"OH": -10}),
        ("state,dem,rep,ind\nME,110,340,520\nOH,450,550,9", {"OH": -10}),
        (
            "office,state,dem,rep,other\nsenate,GA,4800,4950,250\nsenate,NC,4800,4950,250",
            {"NC": -1.5},
        ),
        ("race,state,Biden votes,Trump votes\nPresident,OH,450,550", {"OH": -10}),
        ("district_id,dem_votes,rep_votes,winner_party\nOH-01,1600,1400,D", {"OH": 6.7}),
        ("office,seat,winner,source\ngovernor,NM,D,Wire desk", {"NM": "D"}),
        (f"{LONG},reporting\nPA,Biden,DEM,2290,64%\nPA,Trump,REP,2965,64%", {}),
        (f"{LONG},reporting,winner\nPA,Al,D,2290,64%,X\nPA,Bo,R,2965,64%,", {"PA": "D"}),
        (f"{LONG},winner\nPA,Al,D,2290,false\nPA,Bo,R,2965,false", {}),
        (f"{LONG},winner\nPA,Al,D,2290,too close to call\nPA,Bo,R,2965,too close to call", {}),
        (f"{LONG}\nPA,Al,D,\nPA,Bo,R,2965", {}),
        (f"{LONG}\nPA,Al,,600\nPA,Bo,,400", {}),
        (f"{LONG}\nPA,,D,600\nPA,Bo,R,400", {"PA": 20}),
        (f"{LONG}\nNY,Al,ORCHARD / DEMOCRAT,600\nNY,Bo,MEADOW / REPUBLICAN,400", {"NY": 20}),
        (f"{LONG},party_simplified\nVT,Al,,200,DEMOCRAT\nVT,Bo,,100,REPUBLICAN", {"VT": 33.3}),
        ("state,candidate,votes\nOH,Joe Biden,450\nOH,Donald Trump,550", {"OH": -10}),
        ("state,candidate,party,pct\nOH,Al,D,45%\nOH,Bo,R,55%", {"OH": -10}),
        (
            f"{LONG},mode\nOH,Al,D,450,TOTAL\nOH,Al,D,300,MAIL\nOH,Bo,R,500,MAIL\nOH,Bo,R,50,DAY",
            {"OH": -10},
        ),
        (f"{LONG},time\nOH,Al,D,450,2\nOH,Bo,R,550,2\nOH,Al,D,300,1\nOH,Bo,R,90,1", {"OH": -10}),
        (
            f"{LONG},totalvotes\nME,Al,D,900,2000\nME,Bo,R,940,2000\nME,Cy,I,160,2000\n"
            "ME,Al,D,1010,2000\nME,Bo,R,990,2000",
            {"ME": 1},
        ),
        (
            f"year,office,stage,{LONG}\n2020,senate,gen,GA,Al,D,480\n2020,senate,gen,GA,Bo,R,495\n"
            "2021,senate,runoff,GA,Al,D,4590\n2021,senate,runoff,GA,Bo,R,4410",
            {"GA": 2},
        ),
        ("state,county,dem,rep\nOH,Erie,200,100\nOH,Total,450,550", {"OH": -10}),
    ],
)
def test_only_finished_counts_and_called_winners_are_read(read, text, expected):
    assert read(text) == expected


def test_blank_count_is_not_zero():
    assert read_as_results("state,dem,rep\nVA,n/a,1769\nOH,0,2841") == {"OH": "R"}
    assert read_as_calls(f"{LONG}\nPA,Al,D,2290") == {}
    for count in ("", "0"):
        with pytest.raises(TossupError, match="only one side has a count"):
            read_as_calls(f"state,dem,rep\nVA,{count},1769")


def test_counties_are_summed_in_results_and_rejected_in_calls():
    text = "state,county,dem,rep\nOH,Alder,400,600\nOH,,100,50\nOH,Birch,400,450\nPA,Erie,500,600"
    results, notes = read_results(write_file(text))
    assert list_outcomes(results) == {"OH": -10}
    assert "counties are summed" in notes[0]
    assert "no result, in PA" in notes[1]
    with pytest.raises(TossupError, match="'Alder' is a county"):
        read_as_calls(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (  # Kaggle's files, in which 'won' is by county
            "county,candidate,party,total_votes,won\nAlder,Al,DEM,300,True\nAlder,Bo,REP,200,False\n"
            "Birch,Al,DEM,150,False\nBirch,Bo,REP,350,True",
            [(None, None, -10)],
        ),
        (  # OpenElections
            "county,precinct,office,district,party,candidate,votes\n"
            "Alder,1,U.S. House,2,DEM,Al,300\nAlder,1,U.S. House,2,REP,Bo,200\n"
            "Birch,1,U.S. House,2,DEM,Al,150\nBirch,1,U.S. House,2,REP,Bo,350\n"
            "Alder,1,State House,2,DEM,Cy,900\nAlder,1,Proposition 5,,,Yes,900",
            [("house", 2, -10)],
        ),
        (  # Clarity
            "contest name,choice name,party name,total votes,percent of votes,num Area total,"
            "num Area rptg\n"
            "Representative to the 119th Congress - District 3,Al,DEM,450,45.0,9,9\n"
            "Representative to the 119th Congress - District 3,Bo,REP,550,55.0,9,9\n"
            "United States Senator,Cy,DEM,450,45.0,64,39\n"
            "United States Senator,Di,REP,550,55.0,64,39",
            [("house", 3, -10)],
        ),
        (  # The Cook Political Report's tracker
            "state,called,final,dem_votes,rep_votes,dem_percent,margin_shift,EV\n"
            "U.S. Total,,,900,1100,45%,2%,538\nOhio,R,yes,450,550,45%,2%,18\n"
            "Iowa,R,,450,550,45%,1%,6",
            [(None, None, None), (None, None, -10)],
        ),
    ],
)
def test_publishers_layouts_are_read(text, expected):
    with apply_read_options(race="OH"):
        results, _ = read_results(write_file(text))
    assert results["office", "seat", "margin"].rows() == expected


@pytest.mark.parametrize(
    "counties", [["Kent", "Sussex County", "New Castle"], ["10001", "10005", "10003"]]
)
def test_state_with_missing_county_has_no_result(counties):
    rows = [f"DE,{county},450,550" for county in counties]
    assert read_as_results("\n".join(["state,county,dem,rep", *rows])) == {"DE": -10}
    assert read_as_results("\n".join(["state,county,dem,rep", *rows[:2]])) == {}


def test_repeated_candidates_without_explanation_are_rejected():
    with pytest.raises(TossupError, match="several rows in one race"):
        read_as_results(f"{LONG}\nME,Al,D,90\nME,Bo,R,94\nME,Al,D,101\nME,Bo,R,99")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("race,dem_name,rep_name,winner\nNE Senate,Al Li (I),Bo Ray,Li", ("Al Li", "Bo Ray", True)),
        (
            "race,Democrat,Republican,winner\nNE Senate,Al Lin,Bo Rayl,D",
            ("Al Lin", "Bo Rayl", False),
        ),
        ("race,winner,party\nNE Senate,Al Li,D", ("Al Li", None, None)),
        ("race,winner\nNE Senate,Al Li (D)", ("Al Li", None, None)),
        ("race,candidate,party\nNE Senate,Al Li,D", ("Al Li", None, None)),
        ("race,party,votes\nNE Senate,D,60\nNE Senate,R,40", (None, None, False)),
    ],
)
def test_candidate_names_are_read(text, expected):
    results, _ = read_results(write_file(text))
    names = results["dem_won", "dem_candidate", "rep_candidate", "dem_is_independent"]
    assert names.rows() == [(True, *expected)]


def test_file_that_ends_within_count_is_rejected():
    rows = "".join(f"TX,{seat},150000,160000\n" for seat in range(1, 13))
    with pytest.raises(TossupError, match="truncated in row 13"):
        read_as_results(f"state,seat,dem,rep\n{rows}"[:-3])


def test_stray_byte_and_control_character_are_tolerated():
    Path("r.csv").write_bytes(
        f"{LONG}\nOR,A\x01l,D,600\nOR,Bo,R,400\nOR,Cy ".encode() + b"\x81,I,1"
    )
    results, _ = read_results("r.csv")
    assert results["margin", "dem_candidate"].rows() == [(20, "Al")]


_COUNTY_FILES = "BPR-Data-Team/Election-Night/cleaned_data/Preparatory Data"
_TONMCG = "tonmcg/US_County_Level_Election_Results_08-24"
PUBLIC_RESULTS = [  # The path, the election, and the number of races that the file decides.
    ("MEDSL/2024-elections-official/2024-senate-county.csv", "senate-2024", 33),
    ("TheEconomist/us-potus-model/data/potus_results_76_16.csv", "president-2016", 51),
    ("markjrieke/2024-potus/data/static/statewide_results.csv", "president-2020", 56),
    ("fivethirtyeight/data/forecast-review/forecast_results_2018.csv", "house-2018", 433),
    ("fivethirtyeight/election-results/races.csv", "senate-2016", 34),
    (
        "grantbw4/2026-midterms-forecast/data/MIT_Election_files/1976-2024-house.tab",
        "house-2022",
        435,
    ),
    ("jacksonjude/USA-Election-Map/csv-sources/past-governor.csv", "governor-2022", 35),
    *(
        (f"{_TONMCG}/{year}_US_County_Level_Presidential_Results.csv", f"president-{year}", 51)
        for year in (2016, 2020, 2024)
    ),
    *(
        (f"{_COUNTY_FILES}/{office} by Precinct/{year} {office}.csv", f"{name}-{year}", count)
        for office, name, counts in [
            ("Senate", "senate", (31, 28, 31)),  # They add up the two races of MN, MS and GA.
            ("Gubernatorial", "governor", (12, 35, 11)),
        ]
        for year, count in zip((2016, 2018, 2020), counts, strict=True)
    ),
]


@pytest.mark.parametrize(("path", "election", "race_count"), PUBLIC_RESULTS)
def test_public_results_give_catalog_winners(public_data, path, election, race_count):
    if not (public_data / path).is_file():
        pytest.skip("needs a public file that is not in the catalog")
    election_id = parse_election_id(election)
    results, _ = read_results(public_data / path, year=election_id.year)
    results = results.filter(pl.col("office").fill_null(election_id.office) == election_id.office)
    key = pl.col("special").fill_null(False) if election_id.office == "senate" else pl.col("seat")
    catalog = load_catalog_results(election_id).with_columns(key=key)
    pairs = results.with_columns(key=key).join(catalog, on=["state", "key"], nulls_equal=True)
    assert pairs["dem_won"].to_list() == pairs["dem_won_right"].to_list()
    assert pairs.height == race_count


@pytest.mark.parametrize(
    ("header", "partial", "complete"),
    [
        ("Votes left", "1800", "0"),
        ("Ballots remaining", '"1,800"', "0"),
        ("Est. total votes", "6900", "1000"),
        ("Remaining %", "36", "0"),
        ("pct_outstanding", "36%", "0%"),
        ("% expected vote", "64", "100"),
        ("AP called", "FALSE", "TRUE"),
        ("AP call", "", "Trump"),
        ("Status", "Awaiting results", "Race called"),
        ("Winner", "Run-off (Dec 6)", "R"),
    ],
)
def test_unfinished_count_is_recognized_under_other_names(header, partial, complete):
    text = f"state,dem,rep,{header}\nPA,2290,2965,{partial}\nOH,450,550,{complete}"
    assert read_as_calls(text) == {"OH": -10}


@pytest.mark.parametrize(
    ("columns", "first_row", "second_row", "field"),
    [
        ("dem,rep,Certified", "2290,2965,no", "450,550,yes", "final"),
        ("dem,rep,Desk call", "2290,2965,", "450,550,X", "called"),
        ("dem,rep,Counted so far", "43.1,55.7,64%", "45,55,100%", "reporting"),
        ("dem,rep,Turnout counted", "2290,2965,64", "450,550,100", "reporting"),
        ("dem,rep,Area", "600,1800,Cameron", "450,550,", "county"),
        ("dem,rep,FIPS", "600,1800,42023", "450,550,", "county"),
    ],
)
def test_unread_column_of_partial_counts_is_rejected_until_mapped(
    columns, first_row, second_row, field
):
    text, header = f"state,{columns}\nPA,{first_row}\nOH,{second_row}", columns.split(",")[-1]
    with pytest.raises(TossupError, match=f"FIELD={header}', where FIELD is .*'{field}'"):
        read_as_results(text)
    with apply_read_options(column={field: header}):
        assert read_as_results(text) == {"OH": -10}


@pytest.mark.parametrize(
    "text",
    [
        "state,dem,rep,Jones,EV,Turnout\nNY,54,36,10,28,61",
        "state,dem,rep,Label,FIPS,Certified\nNY,600,400,New York,36,yes",
        "state,dem,rep,Est. turnout\nNY,600,400,61%",
        "state,dem,rep,Vote type\nNY,100,300,Election Day\nNY,600,400,Total",
    ],
)
def test_harmless_columns_leave_result_final(text):
    assert read_as_results(text) == {"NY": 20}


def test_single_voting_mode_is_rejected():
    with pytest.raises(TossupError, match="row 2: the count is of one voting mode"):
        read_as_calls("state,mode,dem,rep\nPA,Election Day,1400,2700")


@pytest.mark.parametrize(
    "text",
    [
        "state,dem,rep,other\n{0},480,490,30",
        "state,dem,rep,Libertarian\n{0},480,490,30",
        'state,dem,rep,Total votes\n{0},480,490,"1,000"',
        LONG + "\n{0},Ann Alder,D,480\n{0},Bo Birch,R,490\n{0},Cy Cedar,L,30",
    ],
)
@pytest.mark.parametrize(
    ("state", "office", "is_decided"),
    [
        ("GA", "senate", False),
        ("GA", "president", True),
        ("MS", "governor", False),
        ("MS", "senate", True),
    ],
)
def test_runoff_rule_applies_to_default_office(text, state, office, is_decided):
    outcomes = read_as_results(text.format(state), default_office=office)
    assert outcomes == ({state: -1} if is_decided else {})


def test_party_name_in_data_row_is_not_header():
    text = "District,Winner\nLA-05,Republican\nOH-09,Dem\nPA-07,GOP"
    assert read_as_results(text) == {"LA": "R", "OH": "D", "PA": "R"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("state,stage,dem,rep\nGA,G,490,510\nGA,Run-off election,510,490", {"GA": 2}),
        ("state,stage,dem,rep\nGA,First round,490,510\nGA,Second round,510,490", {"GA": 2}),
        ("state,year,dem,rep\nGA,2020,490,510\nGA,2021,510,490", {"GA": 2}),
        ("state,dem,rep\nGA,47.9,49.7\nLA,38,57", {"LA": -20}),
        ("state,Alder (D),Birch (R)\nMI,600,400", {"MI": 20}),
        ("state,candidate,votes\nMI,Ann Alder (D),600\nMI,Bo Birch (R),400", {"MI": 20}),
        (f"{LONG}\nNY,Ann Alder,DEM WOR,600\nNY,Bo Birch,REP CON,400", {"NY": 20}),
        (
            f"{LONG}\nWA,Alder,(Prefers Democratic Party),600\nWA,Birch,(Prefers GOP Party),400",
            {"WA": 20},
        ),
        *(
            (f"{LONG}\nNY,Ann Alder,{party},4000\nNY,Bo Birch,R,3000\nNY,Cy Cedar,D,30", {})
            for party in ("", "Independent")
        ),
    ],
)
def test_senate_results_in_other_spellings_give_right_winner(text, expected):
    assert read_as_results(text, year=2020, default_office="senate") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{LONG}\nOH,Ann Alder,D,400\n,Bo Birch,R,600", "row 3: a candidate has no race"),
        ("state,stage,dem,rep\nGA,general,490,510\nGA,December,510,490", "is not a stage"),
    ],
)
def test_row_that_could_change_winner_is_not_skipped(text, message):
    with pytest.raises(TossupError, match=message):
        read_as_results(text)


@pytest.mark.parametrize("read", [read_as_results, read_as_calls])
@pytest.mark.parametrize(
    "text",
    [
        "state,dem,rep\nPA,2290,2965\nOH,2700001,3300001",
        "state,seat,dem,rep\nPA,7,2290,2965",
        f"{LONG}\nPA,Al,D,2290\nPA,Bo,R,2965",
    ],
)
def test_small_count_with_no_other_sign_is_rejected(read, text):
    with pytest.raises(TossupError, match=r"row 2: 5,255 votes are too few .* 'reporting'"):
        read(text)


def test_small_count_of_a_territory_does_not_reject_the_file():
    text = "office,state,seat,dem,rep\nhouse,AS,0,1833,9881\nhouse,PA,1,165809,201571"
    results, _ = read_results(write_file(text))
    assert results["state"].to_list() == ["PA"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("state,dem,rep,winner\nPA,2290,2965,R", {"PA": "R"}),
        (f"{LONG},winner\nPA,Al,D,2290,\nPA,Bo,R,2965,X", {"PA": "R"}),
        ("state,dem,rep,status\nPA,2290,2965,final", {"PA": -12.8}),
        ("state,dem,rep,reporting\nPA,2290,2965,100", {"PA": -12.8}),
        ("state,dem,rep\nWY,45001,55001\nMN,2834001,2035001", {"WY": -10}),
        ("state,office,dem,rep,ind,green\nGA,senate,1920001,1990001,30001,60001", {}),
    ],
)
def test_count_is_compared_with_the_electorate(text, expected):
    assert read_as_results(text) == expected


def test_turnout_check_admits_every_shipped_result_since_2000():
    shipped = load_shipped_table("results").filter(pl.col("cycle") >= 2000).drop_nulls("margin")
    dem = (pl.col("votes") * (100 + pl.col("margin")) / 200).round()
    counts = shipped.drop_nulls("votes").select(
        "cycle", "office", "state", "seat", dem=dem, rep=pl.col("votes") - dem
    )
    assert read_results(counts)[0]["margin"].count() == counts.height


@pytest.mark.parametrize("header", ["Polls", "Poll status", "x"])
def test_unread_column_of_open_and_closed_is_rejected(header):
    with pytest.raises(TossupError, match="holds statuses"):
        read_as_calls(f"state,dem,rep,{header}\nPA,52,47,open\nOH,45,55,closed")


def test_unread_column_of_open_seats_is_accepted():
    assert read_as_calls("state,dem,rep,Seat status\nOH,45,55,open") == {"OH": -10}
