"""Reading results in the plain and the ballot-line layouts."""

import pytest

from tossup import TossupError
from tossup.datasets.results import load_catalog_results
from tossup.elections.election_id import parse_election_id
from tossup.readers.results import read_results

from support import write_file

BALLOT_LINES_HEADER = (
    "cycle,office_name,state_abbrev,office_seat_name,stage,special,"
    "candidate_name,ballot_party,ranked_choice_round,votes\n"
)


def read_outcomes(text):
    results = read_results(write_file(text))[0].select("state", "seat", "dem_won", "margin")
    return [(*row[:3], row[3] and round(row[3], 6)) for row in results.rows()]


@pytest.mark.parametrize(
    "text",
    [
        "state,seat,margin\nTX,7,4\nOH,1,-10",
        "Final count\n\nRace;Margin\nTX-07;D+4,0\nOhio 1;R+10",
        'state,district,dem,rep\nTX,7,"130,000","120,000"\nOH,1,900,"1,100"',
        "state,seat,dem,rep\nTX,7,48.750,45\nOH,1,45%,55%",
        "race,dem,rep,dem_won\nTX-7,0.52,0.48,yes\nOH-1,0.45,0.55,no\nOH-2,,,\n"
        "US,0.5,0.4,\nPR,1,0,1",
    ],
)
def test_plain_layout_variants_give_same_results(text):
    assert read_outcomes(text) == [("OH", 1, False, -10), ("TX", 7, True, 4)]


def test_winners_alone_and_unopposed_races_have_no_margin():
    assert read_outcomes("state,winner\nOH,R\nVA,Democrat") == [
        ("OH", None, False, None),
        ("VA", None, True, None),
    ]
    assert read_outcomes("state,dem,rep\nVA,900,0") == [("VA", None, True, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,seat\nPA,1", "has no column 'dem' or 'rep'"),
        ("state,margin,dem_won\nPA,-1,1", "row 2: the winner is not the side ahead"),
        ("state,margin\nPA,1\nOH,0", "row 3: a tie"),
        ("state,margin\nPA,1\nPA,-2", "row 3: a second result"),
        ("state,margin\nPA,44292", "row 2: 'margin' value '44292' is not from -100 to 100"),
        ("state,dem,rep\nPA,-4,5", "row 2: 'dem' value '-4' is negative"),
    ],
)
def test_invalid_results_are_rejected(text, message):
    with pytest.raises(TossupError, match=message):
        read_results(write_file(text))


def test_ballot_lines_resolve_fusion_rounds_runoffs_and_duplicate_specials():
    rows = """
        U.S. House,NY,District 1,general,false,Ann Lee,DEM,,48
        U.S. House,NY,District 1,general,false,Bo Ray,REP,,45
        U.S. House,NY,District 1,general,false,Bo Ray,CRV,,7
        U.S. House,NY,District 1,general,false,,,,60
        U.S. House,NY,District 1,general,true,Ann Lee,DEM,,90
        U.S. House,NY,District 1,primary,false,Cy Dow,DEM,,99
        U.S. House,ME,District 2,general,false,Di Fox,DEM,1,44
        U.S. House,ME,District 2,general,false,Ed Kim,REP,1,46
        U.S. House,ME,District 2,general,false,Di Fox,DEM,2,51
        U.S. House,ME,District 2,general,false,Ed Kim,REP,2,49
        U.S. House,FL,District 3,general,false,Flo Orr,REP,,
        U.S. House,PR,District 1,general,false,Gil Paz,DEM,,5
        U.S. Senate,GA,Class II,general,false,Hal Roe,REP,,49
        U.S. Senate,GA,Class II,general,false,Ida Sim,DEM,,48
        U.S. Senate,GA,Class II,runoff,false,Hal Roe,REP,,47
        U.S. Senate,GA,Class II,runoff,false,Ida Sim,DEM,,53
        U.S. Senate,NE,Class II,general,false,Jo Tam,IND,,46
        U.S. Senate,NE,Class II,general,false,Kit Ure,REP,,54
    """
    text = BALLOT_LINES_HEADER + "\n".join(
        f"2020,{row.strip()}" for row in rows.strip().splitlines()
    )
    assert read_outcomes(text) == [
        ("FL", 3, False, None),
        ("ME", 2, True, 2),
        ("NY", 1, False, -4),
        ("GA", 2, True, 6),
        ("NE", 2, False, -8),
    ]


@pytest.mark.parametrize(
    ("rows", "margin", "strong_third"),
    [
        ("ME,Angus King,I,540\nME,Al Lee,D,100\nME,Bo Ray,R,360", 20, False),
        ("ME,Angus King,I,100\nME,Al Lee,D,540\nME,Bo Ray,R,360", 20, False),
        ("AK,Lisa Murkowski,I,450\nAK,Al Lee,D,150\nAK,Bo Ray,R,400", -50, True),
        ("NY,Joseph Lieberman,I,200\nNY,Al Lee,D,100\nNY,Bo Ray,R,700", -75, True),  # a namesake
    ],
)
def test_caucusing_independent_and_party_nominee_are_not_summed(rows, margin, strong_third):
    results, _ = read_results(write_file(f"state,candidate,party,votes\n{rows}"))
    assert results["margin", "strong_third"].rows() == [(pytest.approx(margin), strong_third)]


def test_race_listed_twice_is_counted_once():
    rows = "AL,Al Lee,D,400,\nAL,Bo Ray,R,600,\n"
    results, _ = read_results(write_file(f"state,candidate,party,votes,round\n{rows}{rows}"))
    assert results["margin", "votes"].rows() == [(-20, 1000)]


def test_shipped_results_match_certified_counts():
    alabama = load_catalog_results(parse_election_id("president-2000")).filter(state="AL")
    assert alabama["votes"].item() == 692_611 + 941_173
    maine = load_catalog_results(parse_election_id("senate-2024")).filter(state="ME")
    assert maine["margin"].item() == pytest.approx(100 * (427_331 - 284_338) / 711_669)
    assert (
        load_catalog_results(parse_election_id("house-2018")).filter(state="NC", seat=9).is_empty()
    )


def test_mit_layout_is_read():
    text = """year,state,state_po,office,district,stage,special,candidate,party,candidatevotes
        2024,MINNESOTA,MN,US HOUSE,2,GEN,FALSE,ANN LEE,DEMOCRATIC-FARMER-LABOR,60
        2024,MINNESOTA,MN,US HOUSE,2,GEN,FALSE,BO RAY,REPUBLICAN,40
        2024,MINNESOTA,MN,US HOUSE,2,GEN,FALSE,CONTINUING BALLOTS,NA,100
        2024,DELAWARE,DE,US HOUSE,0,GEN,FALSE,CY BLANKLEY,DEMOCRAT,-1
        2024,ALASKA,AK,US HOUSE,0,GEN,FALSE,DI FOX,DEMOCRAT,48
        2024,ALASKA,AK,US HOUSE,0,GEN,FALSE,ED KIM,REPUBLICAN,27
        2024,ALASKA,AK,US HOUSE,0,GEN,FALSE,FLO ORR,REPUBLICAN,25"""
    assert read_outcomes(text) == [
        ("AK", 1, True, None),
        ("DE", 1, True, None),
        ("MN", 2, True, 20),
    ]


@pytest.mark.parametrize(
    ("election", "race_count", "dem_win_count"),
    [  # The Clerk of the House's counts, with independents on the side that they sat with.
        ("house-2018", 434, 235),  # NC-9 was voided.
        ("house-2020", 435, 222),
        ("house-2022", 435, 213),
        ("house-2024", 435, 215),
        ("senate-2018", 35, 24),
        ("senate-2020", 35, 15),
        ("senate-2022", 35, 15),
        ("senate-2024", 34, 19),
        ("governor-2018", 36, 16),
        ("president-2004", 56, 22),
        ("2020", 56 + 35 + 435 + 11, 28 + 15 + 222 + 3),
    ],
)
def test_catalog_results_match_official_seat_counts(
    public_data, election, race_count, dem_win_count
):
    results = load_catalog_results(parse_election_id(election))
    assert (results.height, results["dem_won"].sum()) == (race_count, dem_win_count)


def test_election_missing_from_catalog_is_rejected(public_data):
    with pytest.raises(TossupError, match="`results`"):
        load_catalog_results(parse_election_id("senate-2028"))


def test_tied_or_uncounted_ballot_lines_are_undecided():
    text = "state,candidate,party,votes\nOH,Zed,D,\nOH,Al,R,\nPA,Al,D,5\nPA,Bo,R,5\nVA,Cy,D,"
    assert read_outcomes(text) == [("VA", None, True, None)]
