"""The columns of results and calls, and the selection of one election's rows."""

import re
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.readers.count_status import REPORTING_KEY, is_flag_column, is_percentage_column
from tossup.readers.field_parsers import (
    GENERAL_STAGE,
    OTHER_STAGE,
    RUNOFF_STAGE,
    parse_boolean,
    parse_office,
    parse_stage,
)
from tossup.readers.parsers import parse_year
from tossup.readers.poll_fields import parse_answer
from tossup.readers.schema import (
    MISSING_COLUMN,
    RACE_ALIASES,
    ColumnAliases,
    FieldReader,
    find_nominee_columns,
)
from tossup.readers.table import Source, Table, normalize_column_name, read_table

_DEM_PREFIXES = ("dem", "democrat", "democratic", "democrats", "d")
_REP_PREFIXES = ("rep", "republican", "gop", "republicans", "r")
_OTHER_PREFIXES = (
    "other",
    "others",
    "oth",
    "ind",
    "independent",
    "libertarian",
    "lib",
    "thirdparty",
)
# Counts precede shares, which are rounded.
_VOTE_PATTERNS = (
    *("{}votes", "{}vote", "votes{}", "{}total", "{}"),
    *("{}share", "{}pct", "{}percent", "{}voteshare", "pct{}", "per{}"),
)
_NAME_PATTERNS = ("{}candidate", "{}name", "{}nominee", "{}cand")
# Official returns include these. Some would otherwise be read as a seat in Congress or a governor.
_OTHER_OFFICE = re.compile(
    r"\bstate (sen|house|rep|leg|assem)|^(lt|lieut)|mayor|attorney|secretary|treasurer|auditor"
    r"|comptroller|commission|judge|justice|court|council|assembly|delegate|straight|registered"
    r"|ballots",
    re.IGNORECASE,
)
_DISTRICT_PATTERNS = (
    r"(?i)\b(?:dist(?:rict)?|cd)\W*(?:no\W*)?(\d+)",
    r"(?i)\b(\d\d?)(?:st|nd|rd|th)\b",
)
_TOTAL_ROW_LABEL = r"(?i)^\s*((grand|u\.?s\.?) )?totals?\s*$"
# The summary files of Clarity, which many states use, count the areas that have reported.
_CLARITY_TOTAL_KEYS = ("numprecincttotal", "numcountytotal", "numareatotal")
_YEAR_IN_DATE = r"\b((?:19|20)\d\d)\b"


def _combine_keys(patterns: Collection[str], prefixes: Collection[str]) -> tuple[str, ...]:
    return tuple(pattern.format(prefix) for pattern in patterns for prefix in prefixes)


RESULT_ALIASES: ColumnAliases = {
    **RACE_ALIASES,
    "office": (*RACE_ALIASES["office"], "officetype", "contestname", "contest"),
    "county": ("countyfips", "combinedfips", "county", "countyname", "parish"),
    "precinct": ("precinct", "precinctname", "town", "township", "municipality", "ward"),
    "margin": ("margin", "actualmargin", "demmargin"),
    "dem_won": ("demwon", "democratwon", "demwin"),
    "dem": _combine_keys(_VOTE_PATTERNS, _DEM_PREFIXES),
    "rep": _combine_keys(_VOTE_PATTERNS, _REP_PREFIXES),
    "other": _combine_keys(_VOTE_PATTERNS, _OTHER_PREFIXES),
    "dem_candidate": _combine_keys(_NAME_PATTERNS, _DEM_PREFIXES),
    "rep_candidate": _combine_keys(_NAME_PATTERNS, _REP_PREFIXES),
    "winner": (
        *("winner", "projectedwinner", "winnername", "winningcandidate"),
        *("calledfor", "call", "called", "projected", "won", "win", "iswinner", "elected"),
        *("apcall", "apwinner"),
    ),
    "leader": ("leader", "leading", "leadingparty", "leaderparty", "ahead"),
    "status": ("status", "racestatus", "callstatus", "racecallstatus", "countstatus"),
    "called": (
        "iscalled",
        "racecalled",
        "called",
        "call",
        "projected",
        "decided",
        "apcalled",
        "apcall",
    ),
    "called_at": ("calledat", "calledon", "calltime", "timecalled"),
    "uncalled": ("uncalled",),
    "final": ("final", "isfinal", "complete", "iscomplete"),
    "reporting": ("reporting", *(key.replace("total", "rptg") for key in _CLARITY_TOTAL_KEYS)),
    "expected_votes": _combine_keys(
        ("{}votes", "{}vote", "total{}votes", "{}totalvotes", "{}total", "{}turnout", "{}ballots"),
        ("expected", "estimated", "est", "projected"),
    ),
    "remaining_votes": _combine_keys(
        ("{}", "{}votes", "votes{}", "{}ballots", "ballots{}", "estvotes{}", "estimatedvotes{}"),
        ("remaining", "outstanding", "uncounted", "left", "lefttocount", "tocount"),
    ),
    "remaining_share": _combine_keys(
        ("{}pct", "pct{}", "percent{}"), ("remaining", "outstanding", "uncounted", "left")
    ),
    "total_precincts": ("totalprecincts", "precinctstotal", "precincts", *_CLARITY_TOTAL_KEYS),
    "timestamp": ("timestamp", "time"),
    "date": ("electiondate", "date"),
    "party": (
        *("ballotparty", "partydetailed", "winningparty", "winnerparty"),
        *("party", "partyname", "candidateparty", "partysimplified"),
    ),
    "candidate": ("candidatename", "candidate", "choicename", "lastname", "name"),
    "stage": ("stage",),
    "runoff": ("runoff",),
    # Long layouts have a row for each line on the ballot.
    "votes": ("candidatevotes", "votes", "votecount", "vote"),
    "share": ("voteshare", "share", "pct", "percent", "votepct"),
    "total_votes": ("totalvotes", "votestotal"),
    "party_simplified": ("partysimplified",),
    "mode": ("mode", "votemode", "votetype", "votemethod", "votingmethod", "ballottype"),
    "round": ("rankedchoiceround", "round"),
}
VOTE_KEYS = frozenset(key for field in ("dem", "rep", "votes") for key in RESULT_ALIASES[field])

# A value of one letter in a data row must not make that row look like the header.
_KNOWN_KEYS = {key for keys in RESULT_ALIASES.values() for key in keys if len(key) > 1}
_REQUIRED_COLUMNS_HINT = (
    "Results need 'state', and 'winner', or 'margin', or 'dem' and 'rep'; see docs/inputs.md."
)


def read_result_fields(
    source: Source,
    *,
    name: str | None = None,
    year: int | None = None,
    required_keys: Collection[str] = (),
    default_office: str | None = None,
) -> FieldReader:
    """Load a table of results or calls, and select the rows of general elections and runoffs.

    Args:
        source: A path, URL or frame.
        name: The name of the source in messages.
        year: If given, rows of other election cycles are skipped.
        required_keys: The keys of the columns, besides the race's, that a row must not omit.
        default_office: The office of a row that names none.

    Returns:
        A reader of the fields of `RESULT_ALIASES`, in which a January runoff has the cycle of its
        general election. Its table may have no rows.
    """
    table = read_table(
        source,
        is_known_key=lambda key: key in _KNOWN_KEYS or REPORTING_KEY.fullmatch(key) is not None,
        required_keys={"state", "race", *required_keys},
        name=name,
    )
    fields = FieldReader.from_table(
        table, _build_aliases(table), required_columns_hint=_REQUIRED_COLUMNS_HINT
    )
    is_total = table.get_values_at(0).str.contains(_TOTAL_ROW_LABEL)
    if table.keys[0] in (fields.keys["county"], fields.keys["precinct"]):
        is_total &= False
    fields = _resolve_shared_keys(replace(fields, table=fields.table.filter(~is_total)))
    fields = replace(fields, table=fields.table.filter(read_stages(fields) != OTHER_STAGE))
    fields = _extract_districts(_drop_other_offices(fields))
    fields = _assign_cycles(_mark_january_runoffs(fields, default_office))
    if year is None:
        return fields
    is_in_year = fields.read("cycle", parse_year, pl.Int64).fill_null(year) == year
    return replace(fields, table=fields.table.filter(is_in_year))


def read_stages(fields: FieldReader) -> pl.Series:
    """Read each row's stage, as `parse_stage` does. A Boolean column may also mark a runoff."""
    stages = fields.read("stage", parse_stage, pl.Int64).fill_null(GENERAL_STAGE)
    is_runoff = fields.read("runoff", parse_boolean, pl.Boolean).fill_null(False)
    return stages.set(is_runoff & (stages != OTHER_STAGE), RUNOFF_STAGE)


def reject_result_rows(
    fields: FieldReader,
    invalid_rows: pl.DataFrame,
    cause: str,
    *,
    remedy: str = "Correct or delete the row.",
) -> None:
    """Raise TossupError for the first invalid row, if there is one.

    Args:
        fields: The reader that the rows came from.
        invalid_rows: A frame with the column 'row'.
        cause: What is wrong with the row, without a final period.
        remedy: The sentence that says what to do.
    """
    if not invalid_rows.is_empty():
        raise TossupError(f"{fields.table.name}, row {invalid_rows['row'][0]}: {cause}. {remedy}")


def report_result_rows(fields: FieldReader, rows: pl.DataFrame, message: str) -> None:
    """Add a note that lists some rows, if there are any.

    Args:
        fields: The reader that the rows came from.
        rows: A frame with the column 'row'.
        message: What was assumed about the rows, without a final period.
    """
    if not rows.is_empty():
        row_numbers = format_list([str(number) for number in rows["row"].sort()])
        fields.notes.append(f"{fields.table.name}: {message}, in rows {row_numbers}.")


def _drop_other_offices(fields: FieldReader) -> FieldReader:
    """Drop local and state offices. Beside vote counts, that is any unrecognized office."""

    def is_other_office(text: str) -> bool:
        try:
            parse_office(text)
        except ValueError:
            if fields.has_field("votes"):
                return True
        return _OTHER_OFFICE.search(text) is not None

    is_other = fields.read("office", is_other_office, pl.Boolean).fill_null(False)
    if is_other.any():
        offices = fields.read("office").filter(is_other).unique(maintain_order=True).to_list()
        fields.notes.append(f"{fields.table.name}: offices not read: {format_list(offices, 3)}.")
    return replace(fields, table=fields.table.filter(~is_other))


def _extract_districts(fields: FieldReader) -> FieldReader:
    """Take the seat from an office such as "U.S. Representative, District 7"."""
    if fields.has_field("seat"):
        return fields
    offices = fields.read("office")
    seats, ordinals = (offices.str.extract(pattern) for pattern in _DISTRICT_PATTERNS)
    seats = seats.fill_null(ordinals)
    if seats.is_null().all():
        return fields
    table = fields.table.set_column("district", seats)
    return replace(fields, table=table, keys=fields.keys | {"seat": "district"})


def _build_aliases(table: Table) -> ColumnAliases:
    aliases = dict(RESULT_ALIASES)
    aliases["reporting"] += tuple(filter(REPORTING_KEY.fullmatch, table.keys))
    # "Biden votes" and "Biden %" are columns of a nominee.
    names = [re.sub(r"(?i)[\W_]*(votes?|pct|share)?\W*$", "", name) for name in table.column_names]
    for side, name in find_nominee_columns(replace(table, column_names=names)).items():
        if side != "OTH":
            aliases[side.lower()] += _combine_keys(_VOTE_PATTERNS, [normalize_column_name(name)])
    # So is "Alder (D)", if no other column has that party's label.
    answers = [parse_answer(name) for name in table.column_names]
    for side in ("DEM", "REP"):
        keys = [
            key
            for key, (name, party) in zip(table.keys, answers, strict=True)
            if name and party == side
        ]
        if len(keys) == 1:
            aliases[side.lower()] += (keys[0],)
    return aliases


def _resolve_shared_keys(fields: FieldReader) -> FieldReader:
    """Decide by its values what a column holds, if its name has two meanings."""
    keys = dict(fields.keys)
    if fields.has_field("called") and not is_flag_column(fields, "called"):
        keys["called"] = MISSING_COLUMN
    elif keys["called"] == keys["winner"]:
        keys["winner"] = MISSING_COLUMN
    for side, prefixes in (("dem", _DEM_PREFIXES), ("rep", _REP_PREFIXES)):
        # A column "Democrat" holds either votes or names.
        name_keys = [
            key
            for key in prefixes
            if key in fields.table.keys
            and key not in fields.table.original_names
            and not (values := fields.table.get_values(key)).str.contains(r"\d").any()
            and values.str.contains(r"\p{L}{2}.*\p{L}{2}").any()
        ]
        if name_keys and not fields.has_field(f"{side}_candidate"):
            keys[f"{side}_candidate"] = name_keys[0]
            if keys[side] == name_keys[0]:
                other_keys = (key for key in RESULT_ALIASES[side] if key not in name_keys)
                keys[side] = next(
                    filter(fields.table.keys.__contains__, other_keys), MISSING_COLUMN
                )
    if not is_flag_column(fields, "final"):
        keys["final"] = MISSING_COLUMN
    elif keys["reporting"] == keys["final"]:
        keys["reporting"] = MISSING_COLUMN
    # A key omits the percent sign of "% expected vote" or "Remaining %".
    for count, share in (("expected_votes", "reporting"), ("remaining_votes", "remaining_share")):
        if not fields.has_field(share) and is_percentage_column(fields, count):
            is_turnout = keys[count].endswith("turnout")
            keys[share], keys[count] = keys[share] if is_turnout else keys[count], MISSING_COLUMN
    # With a row for each candidate and no other count, "total votes" are the candidate's.
    is_long = fields.has_field("candidate") and not any(map(fields.has_field, ("votes", "dem")))
    if is_long and not fields.has_field("share") and not fields.has_field("margin"):
        keys["votes"], keys["total_votes"] = keys["total_votes"], MISSING_COLUMN
    if keys["candidate"] == "name" and not any(map(fields.has_field, ("party", "votes"))):
        keys["candidate"] = MISSING_COLUMN
    return replace(fields, keys=keys)


def _mark_january_runoffs(fields: FieldReader, default_office: str | None) -> FieldReader:
    """Mark as runoffs Georgia's Senate races of odd years, in a table that has no stages."""
    if fields.has_field("stage") or fields.has_field("runoff") or not fields.has_field("cycle"):
        return fields
    office = pl.col("office").fill_null(pl.lit(default_office, pl.String))
    is_runoff = (pl.col("state") == "GA") & (office == "senate") & (pl.col("cycle") % 2 == 1)
    flags = fields.read_races().select(is_runoff.fill_null(False)).to_series()
    if not flags.any():
        return fields
    table = fields.table.set_column("runoff", flags.cast(pl.String))
    return replace(fields, table=table, keys=fields.keys | {"runoff": "runoff"})


def _assign_cycles(fields: FieldReader) -> FieldReader:
    """Take the year from the dates of several elections, and backdate next year's runoffs."""
    cycles = fields.read("cycle", parse_year, pl.Int64)
    if not fields.has_field("cycle"):
        years = fields.read("date").str.extract(_YEAR_IN_DATE).cast(pl.Int64)
        # The dates of one election's calls may extend into the next year.
        if not (years - years.min() > 1).any():
            return fields
        cycles = years.alias("cycle")
    elif not ((cycles % 2 == 1) & (read_stages(fields) == RUNOFF_STAGE)).any():
        return fields
    cycle, is_runoff = pl.col("cycle"), pl.col("stage") == RUNOFF_STAGE
    is_late_runoff = (
        is_runoff.all().over("cycle", "office", "state")
        & (cycle % 2 == 1)
        & pl.col("office").ne_missing("governor")
    )
    rows = fields.read_race_keys().with_columns(cycles, read_stages(fields))
    texts = rows.select((cycle - is_late_runoff.fill_null(False)).cast(pl.String)).to_series()
    table = fields.table
    column_name = (
        table.get_column_name(fields.keys["cycle"]) if fields.has_field("cycle") else "cycle"
    )
    table = table.set_column(column_name, texts)
    return replace(fields, table=table, keys=fields.keys | {"cycle": table.keys[-1]})
