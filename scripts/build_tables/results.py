"""Build the table of results from the catalog and from the facts of 2026."""

from functools import cache
from pathlib import Path

import polars as pl

from tossup.datasets.catalog import RESULT_FILES
from tossup.datasets.catalog_tables import read_catalog_csv
from tossup.datasets.downloads import fetch_catalog_file
from tossup.datasets.past_results import FINAL, LEADING, PARTIAL, RACE_KEY, UNKNOWN, UNOFFICIAL
from tossup.elections.calendar import CONGRESS_AND_GOVERNOR
from tossup.elections.candidate_names import CandidateName
from tossup.elections.election_id import get_regular_senate_class
from tossup.elections.sides import compute_two_party_margin
from tossup.readers.results import RESULTS_SCHEMA, read_results

FACTS_DIRECTORY = Path(__file__).with_name("facts")
FACTS_YEAR = 2026
# The last year of FiveThirtyEight's House results. MIT's file has the next, and its gaps.
LAST_538_HOUSE_YEAR = 2022

_MIN_HOUSE_VOTE_RATIO = 0.5  # The lowest of a complete count is 0.57, in Georgia's runoff of 1992.
_CYCLE = pl.col("cycle").cast(pl.Int64)
_INDEPENDENT_SUFFIX = " (I)"
_STATUSES = {"partial": PARTIAL, "leading": LEADING, "unknown": UNKNOWN}  # Others are UNOFFICIAL.
# As facts/README.md lists them.
_STRONG_THIRD_RACES = ("governor-RI", "governor-WY", "senate-MT")
# The races for governor that FiveThirtyEight's file lacks. Their source has only surnames.
_RECENT_GOVERNOR_NOMINEES = {
    (2023, "KY"): ("Andy Beshear", "Daniel Cameron"),
    (2023, "MS"): ("Brandon Presley", "Tate Reeves"),
    (2025, "NJ"): ("Mikie Sherrill", "Jack Ciattarelli"),
    (2025, "VA"): ("Abigail Spanberger", "Winsome Earle-Sears"),
}


def build_results() -> pl.DataFrame:
    """Build every race of every office, with RESULTS_SCHEMA and `status`."""
    presidential = (
        read_results(fetch_catalog_file(name))[0].with_columns(office=pl.lit("president"))
        for name in RESULT_FILES["president"]
    )
    final = pl.concat([*presidential, read_ballot_races()])
    races = pl.concat([final.with_columns(status=pl.lit(FINAL)), _convert_facts()])
    return _discard_partial_counts(races.unique(RACE_KEY, keep="first")).sort(RACE_KEY)


def _discard_partial_counts(races: pl.DataFrame) -> pl.DataFrame:
    """Keep only the winner of a statewide race with far fewer votes than the state's House races.

    FiveThirtyEight's counts for the Senate in New Jersey and West Virginia in 2006, and for
    governor in Maine in 2010, are of only part of the state.
    """
    office, votes = pl.col("office"), pl.col("votes")
    house_votes = votes.filter(office == "house", ~pl.col("special")).sum().over("cycle", "state")
    min_ratio = (
        pl.when("strong_third").then(_MIN_HOUSE_VOTE_RATIO / 2).otherwise(_MIN_HOUSE_VOTE_RATIO)
    )
    is_partial = office.is_in(["senate", "governor"]) & (votes < min_ratio * house_votes)
    is_partial &= pl.col("margin").is_not_null()
    return races.with_columns(pl.when(~is_partial.fill_null(False)).then(pl.col("margin", "votes")))


@cache
def read_ballot_races(*, first_round: bool = False) -> pl.DataFrame:
    """Read the catalog's races for Congress and governor, preferring 538's to MIT's.

    Args:
        first_round: Whether to read the November ballot, before any runoff or transfer of votes.

    Returns:
        The races, with RESULTS_SCHEMA.
    """
    tables = [read_results(table, first_round=first_round)[0] for table in _load_ballot_lines()]
    races = pl.concat([*tables, _read_recent_governors()])
    return races.unique(RACE_KEY, keep="first", maintain_order=True)


@cache
def read_facts() -> pl.DataFrame:
    """Read facts/results-2026.csv, with `dem_is_independent` in place of marks on the names."""
    return pl.read_csv(FACTS_DIRECTORY / f"results-{FACTS_YEAR}.csv").with_columns(
        pl.col("dem_candidate", "rep_candidate").str.strip_suffix(_INDEPENDENT_SUFFIX),
        dem_is_independent=pl.col("dem_candidate").str.ends_with(_INDEPENDENT_SUFFIX),
    )


@cache
def load_special_candidates(year: int) -> set[tuple[str, str]]:
    """Load (state, surname) of each candidate in a special election since the last general one."""
    lines_538, _ = _load_ballot_lines()
    special_lines = lines_538.filter(_CYCLE.is_between(year - 1, year), special="true")
    rows = special_lines.select("state_abbrev", "candidate_name").drop_nulls().iter_rows()
    return {(state, CandidateName.parse(name).surname) for state, name in rows}


def _convert_facts() -> pl.DataFrame:
    """Convert the facts to results. Only a complete count of both sides gives a margin."""
    office, state = pl.col("office"), pl.col("state")
    status = pl.col("status").replace_strict(_STATUSES, default=UNOFFICIAL)
    # In Louisiana's open primary a side has several candidates, and the facts count only one.
    has_margin = (status == UNOFFICIAL) & ~((office == "house") & (state == "LA"))
    races = read_facts().with_columns(
        cycle=FACTS_YEAR,
        special=(office == "senate") & (pl.col("seat") != get_regular_senate_class(FACTS_YEAR)),
        dem_won=pl.col("winner") == "D",
        margin=pl.when(has_margin).then(compute_two_party_margin("dem", "rep")),
        votes=pl.when(has_margin).then(pl.col("dem") + pl.col("rep")),
        strong_third=pl.concat_str(office, state, separator="-").is_in(_STRONG_THIRD_RACES),
        dem_is_independent=pl.col("dem_is_independent").fill_null(False),
        status=status,
    )
    return _convert_to_schema(races).with_columns(races["status"])


@cache
def _read_recent_governors() -> pl.DataFrame:
    table = read_catalog_csv("results-governor-recent", infer_schema=False)
    rows = []
    for (year, state), names in _RECENT_GOVERNOR_NOMINEES.items():
        lines = table.filter(pl.col("date").str.ends_with(str(year)), state_po=state)
        shares = dict(lines["candidate", "voteshare"].iter_rows())
        rows.append((year, state, *names, *(float(shares[name.split()[-1]]) for name in names)))
    columns = ["cycle", "state", "dem_candidate", "rep_candidate", "dem", "rep"]
    races = pl.DataFrame(rows, columns, orient="row").with_columns(
        office=pl.lit("governor"),
        dem_won=pl.col("dem") > pl.col("rep"),
        margin=compute_two_party_margin("dem", "rep"),
        special=False,
        strong_third=False,
        dem_is_independent=False,
    )
    return _convert_to_schema(races)


def _convert_to_schema(races: pl.DataFrame) -> pl.DataFrame:
    races = pl.concat([pl.DataFrame(schema=RESULTS_SCHEMA), races], how="diagonal_relaxed")
    return races.select(*RESULTS_SCHEMA)


@cache
def _load_ballot_lines() -> tuple[pl.DataFrame, pl.DataFrame]:
    """Load FiveThirtyEight's rows by candidate and party, and MIT's rows."""
    lines_538 = pl.concat(
        read_catalog_csv(f"results-{office}", infer_schema=False)
        for office in CONGRESS_AND_GOVERNOR
    )
    lines_mit = read_catalog_csv("results-house-mit", infer_schema=False).rename({"year": "cycle"})
    # MIT's names are in upper case. The temporary space gives McClain, and not Mcclain.
    spaced_names = pl.col("candidate").str.replace_all(r"\bMC", "MC ")
    names = spaced_names.str.to_titlecase().str.replace_all(r"\bMc ", "Mc")
    return lines_538, lines_mit.with_columns(names)
