"""The built-in polls, from the package and the catalog."""

import hashlib
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, lru_cache
from pathlib import Path

import polars as pl

from tossup.datasets.catalog import (
    CATALOG,
    CONGRESS_POLL_FILES,
    MISDATED_ROWS,
    PRESIDENTIAL_POLL_FILES,
)
from tossup.datasets.catalog_tables import add_geography_columns, read_catalog_csv
from tossup.datasets.downloads import fetch_catalog_file
from tossup.datasets.early_campaigns import EARLY_CAMPAIGN_YEARS, load_early_campaigns
from tossup.elections.election import Election, get_election_day
from tossup.elections.offices import FEDERAL_CYCLE_YEARS
from tossup.elections.race_keys import NATION
from tossup.elections.supported import get_supported_years
from tossup.polls.poll_file import PollFile
from tossup.readers.field_parsers import parse_office
from tossup.readers.polls import parse_poll_table
from tossup.readers.table import Table, cast_to_text

CAMPAIGN_DAYS = 365
# The file of final polls covers this many days before each election of these years.
FINAL_POLL_DAYS = 21
FINAL_POLL_YEARS = range(1998, 2023, 2)
ODD_FINAL_POLL_YEARS = range(1999, 2022, 2)
# That file has only the midpoint of each poll's fieldwork. A poll is assumed to be published this
# many days later, or on the day before the election if that is sooner.
FINAL_POLL_PUBLICATION_LAG_DAYS = 3
# The years in which Stanford's file has Senate polls from before the final ones.
EARLY_SENATE_POLL_YEARS = range(2004, 2013, 2)

# The last day of fieldwork in "polls-house-2026", the Times' file, which has the generic ballot.
_TIMES_LAST_END_DATE = date(2026, 5, 18)
# The Times' names of the pollsters that VoteHub names differently.
_TIMES_POLLSTER_NAMES = {"HarrisX/Harris": "HarrisX/Harris Poll"}
# The files in which the generic ballot begins before the odd year's election.
_GENERIC_BALLOT_FILES = ("polls-generic-ballot", "polls-house-2026")
_GENERAL_ELECTION_TYPES = ["Pres-G", "Sen-G", "Gov-G", "House-G", "Sen-GS"]
_CACHED_FILE_COUNT = 16  # A backtest forecasts each election from the same files on many dates.
_ROW_NUMBER = "(row number)"


def load_built_in_polls(election: Election) -> list[PollFile]:
    """Load the built-in polls of every office that an election models.

    Args:
        election: The election.

    Returns:
        The poll files, of which there may be none.
    """
    if election.year % FEDERAL_CYCLE_YEARS:
        return _load_odd_year_polls(election)
    poll_files = []
    if "president" in election.offices:
        poll_files += _load_presidential_polls(election)
    if election.office != "president":
        poll_files += load_congress_polls(election)
    return poll_files


def load_congress_polls(election: Election) -> list[PollFile]:
    """Load an election's built-in polls for Congress and governor, and the generic ballot.

    Args:
        election: The election.

    Returns:
        The poll files. An office without polls of the whole campaign has the final polls.
    """
    poll_files = [
        _read_cycle_polls(name, fetch_catalog_file(name), election.year)
        for name, (office, years) in CONGRESS_POLL_FILES.items()
        if election.year in years and (office is None or office in election.offices)
    ]
    uncovered_offices = [
        office
        for office in election.offices
        if office != "president" and not _has_campaign_polls(office, election.year)
    ]
    if "senate" in uncovered_offices and election.year in EARLY_SENATE_POLL_YEARS:
        poll_files.append(_load_early_senate_polls(election))
    if election.year == _TIMES_LAST_END_DATE.year and "house" in election.offices:
        poll_files.append(_load_later_generic_ballot_polls())
    poll_files += load_early_campaigns(election, election.day - timedelta(FINAL_POLL_DAYS + 1))
    return poll_files + _load_final_poll_files(election, uncovered_offices)


def get_max_horizon(office: str, year: int) -> int:
    """Get the longest horizon at which the built-in polls are enough for a forecast.

    Args:
        office: The office.
        year: The year of the election.

    Returns:
        Days before the election, or 0 if there are no polls.
    """
    has_early_senate_polls = office == "senate" and year in EARLY_SENATE_POLL_YEARS
    has_early_campaign = year in EARLY_CAMPAIGN_YEARS.get(office, ())
    if _has_campaign_polls(office, year) or has_early_senate_polls or has_early_campaign:
        return CAMPAIGN_DAYS
    # Each odd year has the final polls for governor or, after they end, the generic ballot.
    return FINAL_POLL_DAYS // 2 if year in FINAL_POLL_YEARS or year % FEDERAL_CYCLE_YEARS else 0


@cache
def load_final_polls(years: range = FINAL_POLL_YEARS) -> pl.DataFrame:
    """Load the last three weeks of polls of each November general election since 1998.

    Args:
        years: The years of the elections.

    Returns:
        The file's columns, with its dates parsed, and `office`, `state`, `seat` and `geography`.
    """
    polls = read_catalog_csv("final-polls").with_columns(
        pl.col("polldate", "electiondate").str.to_date("%m/%d/%Y"),
        office=pl.col("type_simple").str.strip_suffix("-G"),
    )
    polls = polls.filter(
        pl.col("type_detail").is_in(_GENERAL_ELECTION_TYPES),
        pl.col("electiondate").is_in([get_election_day(year) for year in years]),
    )
    office_by_code = {code: parse_office(code) for code in set(polls["office"])}
    polls = polls.with_columns(pl.col("office").replace_strict(office_by_code))
    return add_geography_columns(polls, "location")


def _has_campaign_polls(office: str, year: int) -> bool:
    """Return whether the built-in polls cover the whole campaign, and not only its last weeks."""
    if office == "president":
        return year in PRESIDENTIAL_POLL_FILES
    return any(
        file_office == office and year in years
        for file_office, years in CONGRESS_POLL_FILES.values()
    )


def _load_presidential_polls(election: Election) -> list[PollFile]:
    source = PRESIDENTIAL_POLL_FILES.get(election.year)
    if source is None:
        return _load_final_poll_files(election, ["president"])
    path = fetch_catalog_file(source) if isinstance(source, str) else source
    return [_read_presidential_polls(path)]


@lru_cache(maxsize=_CACHED_FILE_COUNT)
def _read_presidential_polls(path: Path) -> PollFile:
    content = path.read_bytes()
    sha256 = hashlib.sha256(content).hexdigest()
    if path.suffix == ".parquet":
        table = pl.read_parquet(content)
    else:
        separator = "\t" if path.suffix == ".tsv" else ","
        table = pl.read_csv(content, separator=separator, infer_schema=False)
    poll_file = _parse_poll_rows(table, pl.lit(True), name=path.name, sha256=sha256)
    return replace(
        poll_file,
        questions=poll_file.questions.with_columns(pl.col("office").fill_null("president")),
        misdated_rows=MISDATED_ROWS.get(sha256, (0, 0)),
    )


@lru_cache(maxsize=_CACHED_FILE_COUNT)
def _read_cycle_polls(catalog_name: str, path: Path, year: int) -> PollFile:
    """Read one election's rows of the catalog file at `path`."""
    rows = pl.scan_csv(path, infer_schema=False, glob=False)
    return _read_poll_rows(catalog_name, rows, pl.col("cycle") == str(year))


def _load_odd_year_polls(election: Election) -> list[PollFile]:
    """Load an odd year's polls for governor, and the next election's generic ballot until then."""
    year, poll_files = election.year, []
    if _has_campaign_polls("governor", year):
        name = "polls-governor"
        poll_files.append(_read_cycle_polls(name, fetch_catalog_file(name), year))
    else:
        poll_files += _load_final_poll_files(election, ["governor"])
    is_national = pl.col("state").fill_null(NATION) == NATION
    is_generic_ballot = is_national & (pl.col("cycle") == str(year + 1))
    for name in _GENERIC_BALLOT_FILES:
        if year + 1 not in CONGRESS_POLL_FILES[name][1]:
            continue
        table = read_catalog_csv(name, infer_schema=False)
        poll_file = _read_poll_rows(name, table, is_generic_ballot)
        questions = poll_file.questions.filter(pl.col("end_date") <= election.day)
        questions = questions.with_columns(pl.col("cycle") - 1, pl.col("office").fill_null("house"))
        poll_files.append(replace(poll_file, questions=questions, is_user_supplied=False, notes=()))
    return poll_files


def _load_early_senate_polls(election: Election) -> PollFile:
    """Load Stanford's Senate polls that ended before the final polls begin.

    Its polls for governor are excluded: many have the parties swapped, or the result in the
    column for undecided voters.
    """
    table = read_catalog_csv("polls-2004", separator="\t", infer_schema=False)
    days_left = (election.day - pl.col("endDate").str.to_date()).dt.total_days()
    is_in_election = (pl.col("election") == "Sen") & (pl.col("year") == str(election.year))
    poll_file = _read_poll_rows("polls-2004", table, is_in_election & (days_left > FINAL_POLL_DAYS))
    return poll_file.impute_publication_dates()


def _load_later_generic_ballot_polls() -> PollFile:
    """Load VoteHub's generic ballot from where the Times' file ends, so that no poll repeats."""
    name = "polls-generic-ballot-2026"
    # With the Times' ID, a pollster has the same house effect in both files.
    times_polls = read_catalog_csv("polls-house-2026", infer_schema=False)
    id_by_pollster = dict(times_polls["pollster", "pollster_rating_id"].drop_nulls().iter_rows())
    pollster = pl.col("pollster").replace(_TIMES_POLLSTER_NAMES)
    table = read_catalog_csv(name, infer_schema=False).select(
        pollster,
        pollster.replace_strict(id_by_pollster, default=None).alias("pollster_rating_id"),
        "population",
        "partisan",
        "dem",
        "rep",
        start_date="date_start",
        end_date="date_end",
        sample_size="n",
        office=pl.lit("house"),
        state=pl.lit("US"),
    )
    is_later = pl.col("end_date").str.to_date() > _TIMES_LAST_END_DATE
    poll_file = _read_poll_rows(name, table, is_later).impute_publication_dates()
    return replace(poll_file, is_user_supplied=False, notes=())


def _load_final_poll_files(election: Election, offices: list[str]) -> list[PollFile]:
    """Load the final polls of `offices` as one file in the plain layout, if the year has any."""
    years = ODD_FINAL_POLL_YEARS if election.year % FEDERAL_CYCLE_YEARS else FINAL_POLL_YEARS
    if not offices or election.year not in years:
        return []
    office, poll_date = pl.col("office"), pl.col("polldate")
    is_president = office == "president"
    polls = load_final_polls(years).filter(
        office.is_in(offices), pl.col("cand1_party") != "REP", year=election.year, cand2_party="REP"
    )
    if election.year not in get_supported_years("house"):
        # These districts have no leans, so their polls would be read as news about their states.
        polls = polls.filter((office != "house") | (pl.col("location") == NATION))
    table = polls.select(
        "pollster",
        "partisan",
        "office",
        state="location",
        end_date=poll_date,
        published=pl.min_horizontal(
            poll_date + pl.duration(days=FINAL_POLL_PUBLICATION_LAG_DAYS),
            pl.col("electiondate") - pl.duration(days=1),
        ),
        sample_size="samplesize",
        dem="cand1_pct",
        rep="cand2_pct",
        other="cand3_pct",
        dem_candidate=pl.when(~is_president).then("cand1_name"),
        rep_candidate=pl.when(~is_president).then("cand2_name"),
    )
    poll_file = _read_poll_rows("final-polls", table, pl.lit(True))
    return [replace(poll_file, is_user_supplied=False)]


def _read_poll_rows(
    catalog_name: str, table: pl.DataFrame | pl.LazyFrame, predicate: pl.Expr
) -> PollFile:
    """Read the rows of `table` that match `predicate`, under a catalog file's name and hash."""
    entry = CATALOG[catalog_name]
    name = entry.path.rpartition("/")[2]
    return _parse_poll_rows(table, predicate, name=name, sha256=entry.sha256)


def _parse_poll_rows(
    table: pl.DataFrame | pl.LazyFrame, predicate: pl.Expr, *, name: str, sha256: str
) -> PollFile:
    """Parse the rows that match `predicate`, with their row numbers in the whole of `table`."""
    rows = table.lazy().with_row_index(_ROW_NUMBER, offset=2).filter(predicate).collect()
    row_numbers = rows.drop_in_place(_ROW_NUMBER).cast(pl.Int64)
    columns = cast_to_text(rows, name).get_columns()
    return parse_poll_table(Table(name, sha256, rows.columns, row_numbers, columns))
