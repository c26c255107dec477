"""The plain layout of results and calls: a row for each race, with a margin, votes or a winner."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from tossup.elections.candidate_names import find_nominee_side
from tossup.elections.president import SPLIT_STATES
from tossup.elections.sides import compute_two_party_margin
from tossup.readers.count_status import (
    MIN_FINAL_REPORTING,
    RUNOFF_MESSAGE,
    UNCALLED_VALUE,
    build_majority_predicate,
    check_unread_flags,
    list_reporting_keys,
    read_count_status,
    read_expected_votes,
)
from tossup.readers.county_results import check_unread_counties, read_counties, select_whole_races
from tossup.readers.field_parsers import parse_boolean, parse_party, parse_side
from tossup.readers.parsers import parse_count, parse_number
from tossup.readers.result_fields import read_stages, reject_result_rows, report_result_rows
from tossup.readers.schema import RACE_COLUMNS, FieldReader
from tossup.readers.table import normalize_column_name
from tossup.readers.turnout_checks import MAX_TOTAL_SHARE, check_turnout

SideParser = Callable[[str], str]
"""Converts a party or a candidate's name to "DEM" or "REP", or to other text if it cannot."""

_SIDES = ("DEM", "REP")
_SHARE = re.compile(r"\d*[.,]?\d* ?%?")
_PARTY_LABEL = re.compile(r"\s*\((?:([DRI])(?:-\w+)?|(Dem|Rep|GOP|Ind)\.?)\)\*?$", re.IGNORECASE)
_OUTCOME_SUFFIX = re.compile(r"\W+(hold|gain|flip|pickup|win)s?\)?$", re.IGNORECASE)
_LEAD_SUFFIX = re.compile(r"\W(leads?|leading|ahead)\)?$", re.IGNORECASE)
_INDEPENDENT = re.compile(r"i|ind|independent|other")
# The columns of shares, margins and totals that accompany vote counts.
_VOTE_SUMMARY_KEY = re.compile(
    r"(pct|per|percent|share|votes?)?(dem|rep|gop|[dr]$|[dr](?=pct|share|percent)|oth|ind|lib|green"
    r"|third|writein|margin|diff|point|total|twoparty|absentee|win)"
)
_MINOR_VOTES_KEY = re.compile(
    r"(ind|independent|lib|libertarian|green|oth|others?|writeins?)(votes?)?"
)
_PARTIAL_MODE = r"(?i)day|absentee|mail|early|advance|provisional|person"
_MIN_TOTAL_SHARE = 80
_MAX_ROWS_PER_COUNTY = 1.25
_NUMBER_COLUMNS = ("dem", "rep", "other", "margin")
_DEM, _REP, _MARGIN, _WINNER = pl.col("dem"), pl.col("rep"), pl.col("margin"), pl.col("winner")
_HAS_COUNTS = _DEM.is_not_null() & _REP.is_not_null()


def read_plain_races(
    fields: FieldReader,
    *,
    is_calls: bool,
    parse_winner_side: SideParser | None = None,
    default_office: str | None = None,
) -> pl.DataFrame:
    """Read the decided races.

    Args:
        fields: A reader of the fields of `RESULT_ALIASES`.
        is_calls: Whether the table holds calls, in which it is an error for a race to have only
            counties, no name, or no winner and a count for only one side.
        parse_winner_side: Resolves a winner whom the row does not identify. The default accepts
            parties and, in a file of presidential races, the nominees' names.
        default_office: The office of a row that names none, which decides if it needs a majority.

    Returns:
        A row for each race, with the columns of `RESULTS_SCHEMA` that the layout has. 'margin' is
        null if the race is unopposed or its count is not final.

    Raises:
        TossupError: If a required column is missing, or a result is invalid or contradictory.
    """
    if not any(map(fields.has_field, ("margin", "dem_won", "winner", "party"))):
        fields.require_fields(*_choose_required_fields(fields))
    rows = _read_rows(fields, parse_winner_side)
    _check_unread_columns(fields, rows)
    rows = _select_all_modes(fields, rows)
    rows = rows.filter(pl.col("stage") == pl.col("stage").max().over(RACE_COLUMNS))
    rows = rows.with_columns(votes=_DEM + _REP)
    rows = _sum_counties(fields, select_whole_races(fields, rows, is_calls=is_calls))
    rows = _discard_unfinished_counts(fields, rows, default_office)

    is_one_sided = (_DEM.is_null() != _REP.is_null()) & _MARGIN.is_null() & _WINNER.is_null()
    if is_calls:
        is_one_sided |= _WINNER.is_null() & ((_DEM == 0) != (_REP == 0))
        reject_result_rows(fields, rows.filter(is_one_sided), "only one side has a count")
    message = "one side's count is blank, so there is no result (write 0 for no opponent)"
    report_result_rows(fields, rows.filter(is_one_sided), message)

    races = _select_decided_rows(fields, _compute_margins(fields, rows))
    if is_calls:
        reject_result_rows(fields, races.filter(pl.col("state").is_null()), "a call with no race")
    reject_result_rows(
        fields,
        races.filter(~pl.struct(RACE_COLUMNS).is_first_distinct()),
        "a second result for one race. Add a column 'office' or 'seat' if they are two races",
    )
    return races


def _choose_required_fields(fields: FieldReader) -> tuple[str, ...]:
    """Ask for a winner if every unread column is text, and otherwise for two counts."""
    columns = [fields.table.get_values(key) for key in fields.unread_columns]
    is_text = bool(columns) and not any(column.str.contains(r"\d").any() for column in columns)
    has_count = fields.has_field("dem") or fields.has_field("rep")
    return ("winner",) if is_text and not has_count else ("dem", "rep")


def _read_rows(fields: FieldReader, parse_winner_side: SideParser | None) -> pl.DataFrame:
    """Read every row. 'winner' is "DEM", "REP", "OTH", "UNCALLED" or null."""
    races = fields.read_races()
    parse = parse_winner_side or _choose_side_parser(races)
    rows = races.with_columns(
        *read_counties(fields),
        *read_count_status(fields),
        *_read_votes_or_shares(fields),
        read_stages(fields),
        _read_total_votes(fields),
        *(fields.read(f"{side}_candidate", _remove_party_label) for side in ("dem", "rep")),
        dem_is_independent=fields.read("dem_candidate", _has_independent_label, pl.Boolean),
        leader=_read_sides(fields, "leader", parse),
    )
    rows = rows.with_columns(read_expected_votes(fields, pl.sum_horizontal("dem", "rep", "other")))
    # Beside two counts, a margin may be in votes or unsigned, so it is not read.
    lacks_counts = rows.select(~_HAS_COUNTS).to_series()
    (margins,) = replace(fields, table=fields.table.filter(lacks_counts)).read_margins(["margin"])
    rows = rows.join(
        pl.DataFrame({"row": rows["row"].filter(lacks_counts), "margin": margins}),
        on="row",
        how="left",
        maintain_order="left",
    )
    if fields.has_field("dem_won"):
        dem_won = fields.read("dem_won", parse_boolean, pl.Boolean)
        return rows.with_columns(winner=dem_won.replace_strict({True: "DEM", False: "REP"}))
    winner_field = "winner" if fields.has_field("winner") else "party"
    rows = rows.with_columns(winner=_read_sides(fields, winner_field, parse))
    names = fields.read("winner", _extract_name).fill_null(fields.read("candidate", _extract_name))
    return rows.with_columns(
        pl.col(f"{side.lower()}_candidate").fill_null(pl.when(_WINNER.eq(side)).then(names))
        for side in _SIDES
    )


def _check_unread_columns(fields: FieldReader, rows: pl.DataFrame) -> None:
    summary_keys = [
        key
        for key in fields.unread_columns
        if _VOTE_SUMMARY_KEY.match(key) and not re.search("count|report|expect|name|party$", key)
    ]
    # Such as the name of a county whose code is read.
    redundant_keys = [key for key in fields.unread_columns if key.startswith(("county", "state"))]
    redundant_keys = redundant_keys if fields.has_field("county") else []
    share_keys = [key for key in fields.unread_columns if _is_minor_share(fields, key, rows)]
    check_unread_flags(fields)
    fields.check_unread_columns(
        exclude=list_reporting_keys(fields),
        harmless=[*summary_keys, *redundant_keys, *share_keys],
        candidates=pl.concat([rows["dem_candidate"], rows["rep_candidate"]]).drop_nulls().to_list(),
        has_vote_counts=rows["dem"].is_not_null().any() and not fields.has_field("reporting"),
    )
    check_unread_counties(fields)


def _is_minor_share(fields: FieldReader, key: str, rows: pl.DataFrame) -> bool:
    """Return whether the sides are shares, and the column `key` fits in their remainder of 100."""
    texts = fields.table.get_values_at(fields.table.keys.index(key)).str.strip_chars(" %")
    shares = texts.str.replace(",", ".").cast(pl.Float64, strict=False)
    totals = (rows["dem"] + rows["rep"] + shares).drop_nulls()
    return not totals.is_empty() and (totals <= MAX_TOTAL_SHARE).all()


def _select_all_modes(fields: FieldReader, rows: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows of one voting mode, and reject them if no row has their total."""
    is_part = pl.lit(fields.read("mode").str.contains(_PARTIAL_MODE).fill_null(False))
    reject_result_rows(
        fields,
        rows.with_columns(is_part=is_part).filter(
            pl.col("is_part").all().over(*RACE_COLUMNS, "county", "precinct")
        ),
        "the count is of one voting mode, and no row has the total of all modes",
    )
    return rows.filter(~is_part)


def _read_sides(fields: FieldReader, field: str, parse_side_name: SideParser) -> pl.Series:
    """Resolve a column of parties or names, by the row's own candidates and party if possible."""
    columns = [fields.read(field), fields.read("party", parse_party).alias("party_side")]
    columns += [fields.read(f"{side}_candidate") for side in ("dem", "rep")]
    rows = pl.DataFrame(columns).rows()
    side_by_row = {row: _resolve_side(parse_side_name, *row) for row in set(rows)}
    sides = pl.Series([side_by_row[row] for row in rows], dtype=pl.String)
    fields.reject_rows(field, sides == "", "is not a side. Write D or R, or leave it blank.")
    return sides


def _resolve_side(
    parse_side_name: SideParser,
    text: str | None,
    party: str | None,
    dem_candidate: str | None,
    rep_candidate: str | None,
) -> str | None:
    """Return a value of the column 'winner', or "" if `text` is not recognized."""
    if text is None:
        return None
    if UNCALLED_VALUE.fullmatch(normalize_column_name(text)) or _LEAD_SUFFIX.search(text):
        return "UNCALLED"
    label = _extract_party_label(text) or _OUTCOME_SUFFIX.sub("", text)
    if (side := parse_party(label)) in _SIDES:
        return side
    nominees = zip(_SIDES, (dem_candidate, rep_candidate), strict=True)
    for side in (find_nominee_side(text, nominees), party or "", parse_side_name(text)):
        if side in _SIDES:
            return side
    return "OTH" if (party == "OTH" and _is_named(text)) or _is_independent(label) else ""


def _extract_party_label(text: str) -> str:
    match = _PARTY_LABEL.search(text)
    return match[1] or match[2] if match else ""


def _remove_party_label(text: str) -> str | None:
    name = _PARTY_LABEL.sub("", text)
    return None if name.casefold() in ("", "none", "tbd", "unopposed", "uncontested") else name


def _is_independent(label: str) -> bool:
    return _INDEPENDENT.fullmatch(normalize_column_name(label)) is not None


def _has_independent_label(text: str) -> bool:
    return _is_independent(_extract_party_label(text))


def _is_named(text: str) -> bool:
    """Return whether `text` is a full name, rather than a party or a typo of one."""
    return " " in text and parse_party(_OUTCOME_SUFFIX.sub("", text)) not in _SIDES


def _extract_name(text: str) -> str | None:
    name = _remove_party_label(text)
    is_party = name is None or parse_party(_OUTCOME_SUFFIX.sub("", name)) in _SIDES
    return None if is_party else name


def _sum_counties(fields: FieldReader, rows: pl.DataFrame) -> pl.DataFrame:
    """Replace the rows of a race's counties by one row of their totals."""
    is_part = pl.col("county").is_not_null() | pl.col("precinct").is_not_null()
    parts = rows.filter(is_part)
    if parts.is_empty():
        return rows
    if not (pl.concat([parts["dem"], parts["rep"]]) > 100).any():
        cause = "counties are summed by their vote counts, and 'dem' and 'rep' are not counts"
        reject_result_rows(fields, parts, cause)
    # A few cities have the name of a county. More repeats are two races, or updates of one.
    unit_count = pl.struct("county", "precinct").n_unique()
    is_repeated = (pl.len() > _MAX_ROWS_PER_COUNTY * unit_count).over(RACE_COLUMNS)
    cause = "a race has several rows for each county. Keep its final count, or add a column 'seat'"
    reject_result_rows(fields, parts.filter(is_repeated), cause)
    # Alaska has no counties, and some files repeat its total for each of its boroughs.
    counts = pl.struct("dem", "rep")
    is_state_total = (counts.n_unique() == 1) & _HAS_COUNTS.all() & (pl.len() > 1)
    is_extra = (is_state_total & ~counts.is_first_distinct()).over(RACE_COLUMNS)
    parts = parts.filter(~is_extra | pl.col("state").ne_missing("AK"))
    totals = parts.group_by(RACE_COLUMNS, maintain_order=True).agg(
        pl.col("row", "dem_candidate", "rep_candidate", "dem_is_independent").first(),
        pl.col("other", "expected_votes", "total_votes").sum(),
        pl.col("is_uncalled", "is_incomplete").any(),
        pl.col("is_certified").all(),
        *(pl.when(side.null_count() == 0).then(side.sum()) for side in (_DEM, _REP)),
        # A county's winner is not the race's.
        is_called=pl.lit(True),
    )
    ties = totals.filter(_DEM == _REP, _DEM > 0, ~pl.col("is_incomplete"))
    reject_result_rows(fields, ties, "the race's counties are summed, and their totals are tied")
    return pl.concat([rows.filter(~is_part), totals], how="diagonal")


def _discard_unfinished_counts(
    fields: FieldReader, rows: pl.DataFrame, default_office: str | None
) -> pl.DataFrame:
    """Drop the uncalled races, and keep only the winner of a race that is still being counted."""
    has_number = pl.any_horizontal(pl.col(_NUMBER_COLUMNS).is_not_null())
    is_uncalled = pl.col("is_uncalled") | _WINNER.eq_missing("UNCALLED")
    if any(map(fields.has_field, ("winner", "dem_won", "party"))):
        # A margin alone is a result only where it is the alternative to naming the winner.
        expects_winner = _HAS_COUNTS | (_WINNER.is_not_null() & has_number).any()
        is_uncalled |= _WINNER.is_null() & ~pl.col("is_called") & has_number & expects_winner
    report_result_rows(fields, rows.filter(is_uncalled), "no winner is called")
    rows = rows.filter(~is_uncalled)

    is_other_ahead = (pl.col("other") > pl.max_horizontal(_DEM, _REP)).fill_null(False)
    has_no_side = _WINNER.eq_missing("OTH") | (is_other_ahead & _WINNER.is_null())
    report_result_rows(fields, rows.filter(has_no_side), "neither side won, so there is no result")
    rows = rows.filter(~has_no_side)

    counted_votes = pl.sum_horizontal("dem", "rep", "other")
    # Shares that sum to under 100 imply other candidates.
    are_shares = counted_votes.is_between(_MIN_TOTAL_SHARE, 100)
    total = pl.when(are_shares).then(100).otherwise(counted_votes)
    total = (
        pl.when(counted_votes > 100).then(pl.max_horizontal(total, "total_votes")).otherwise(total)
    )
    lacks_majority = 2 * pl.max_horizontal(_DEM, _REP) <= total
    needs_runoff = build_majority_predicate(default_office) & lacks_majority
    needs_runoff &= _WINNER.is_null() & (total > _DEM + _REP)
    report_result_rows(fields, rows.filter(needs_runoff), RUNOFF_MESSAGE)
    rows = rows.filter(~needs_runoff.fill_null(False))

    is_short = counted_votes < MIN_FINAL_REPORTING * pl.col("expected_votes")
    is_incomplete = pl.col("is_incomplete") | is_short.fill_null(False)
    message = f"under {MIN_FINAL_REPORTING:.0%} is counted, so only a winner is read"
    report_result_rows(fields, rows.filter(is_incomplete & has_number), message)
    rows = rows.with_columns(is_incomplete=is_incomplete, has_winner=_WINNER.is_not_null())
    is_final = ~pl.col("is_incomplete") & ~pl.col("is_partial") & ~is_other_ahead
    return (
        check_turnout(fields, rows)
        .filter(~pl.col("is_excessive"))
        .with_columns(pl.when(is_final).then(pl.col(_NUMBER_COLUMNS)))
    )


def _compute_margins(fields: FieldReader, rows: pl.DataFrame) -> pl.DataFrame:
    """Compute 'margin' from the counts, or give an unsigned margin the sign of the side ahead."""
    side_ahead = pl.col("leader")
    # A bare 'party' need not be the winner's, so it does not reverse a margin.
    if not fields.has_field("dem_won") and (
        fields.has_field("winner") or fields.keys["party"] != "party"
    ):
        side_ahead = side_ahead.fill_null(_WINNER)
    is_unsigned = (
        not fields.table.get_values(fields.keys["margin"])
        .str.contains(r"(?i)^\s*[-\u2212\u2013(dr]")
        .any()
        and fields.keys["margin"] != "demmargin"
    )
    is_rep_lead = pl.lit(is_unsigned) & side_ahead.eq_missing("REP") & (_MARGIN > 0)
    report_result_rows(
        fields, rows.filter(is_rep_lead), "'margin' is read as the Republican's lead"
    )
    return rows.with_columns(
        margin=pl.coalesce(
            compute_two_party_margin(_DEM, _REP).fill_nan(None),
            pl.when(is_rep_lead).then(-_MARGIN).otherwise(_MARGIN),
        )
    )


def _select_decided_rows(fields: FieldReader, rows: pl.DataFrame) -> pl.DataFrame:
    """Infer 'dem_won' from the winner or the margin, and drop undecided and repeated rows."""
    dem_leads = pl.when(_MARGIN != 0).then(_MARGIN > 0)
    side_ahead = _WINNER.fill_null(pl.col("leader"))
    reject_result_rows(
        fields,
        rows.filter(dem_leads != (side_ahead == "DEM")),
        "the winner is not the side ahead, where a Republican's lead of 8 is -8 or R+8",
    )
    rows = rows.with_columns(dem_won=(_WINNER == "DEM").fill_null(dem_leads))
    is_tie = pl.col("dem_won").is_null() & (_MARGIN == 0)
    reject_result_rows(fields, rows.filter(is_tie), "a tie. Add a column 'winner' with D or R")
    return (
        rows.drop_nulls("dem_won")
        .unique([*RACE_COLUMNS, "dem_won", "margin"], keep="first", maintain_order=True)
        .with_columns(
            margin=pl.when(_MARGIN.abs() < 100).then(_MARGIN),
            votes=pl.when(_DEM + _REP > 200).then(_DEM + _REP),
        )
    )


def _choose_side_parser(races: pl.DataFrame) -> SideParser:
    """Accept nominees' names only for president: in another race, Harris may be a Republican."""
    is_house_district = pl.col("seat").is_not_null() & ~pl.col("state").is_in(SPLIT_STATES)
    has_other_office = races.select(((pl.col("office") != "president") | is_house_district).any())
    return parse_party if has_other_office.item() else parse_side


def _read_votes_or_shares(fields: FieldReader) -> list[pl.Series]:
    """Read the sides as shares if all can be (48,125 is 48.125%), and otherwise as votes."""
    parse = _parse_share
    if not all((fields.read(side, parse, pl.Float64) <= 100).all() for side in ("dem", "rep")):
        parse = parse_count
    columns = [fields.read(field, parse, pl.Float64) for field in ("dem", "rep", "other")]
    for column in columns[:2]:
        fields.reject_rows(column.name, column < 0, "is negative. Correct it.")
    return [*columns[:2], columns[2].replace(math.inf, None)]


def _read_total_votes(fields: FieldReader) -> pl.Series:
    """Read the votes of all candidates, or else add up those of the parties' columns."""
    key = fields.keys["total_votes"] if fields.has_field("total_votes") else "total"
    party_keys = [fields.keys[field] for field in ("dem", "rep", "other")]
    party_keys += filter(_MINOR_VOTES_KEY.fullmatch, fields.unread_columns)
    total, *counts = (
        fields.table.get_values(key)
        .str.replace_all(r"[,. ](\d{3})\b", "$1")
        .cast(pl.Float64, strict=False)
        for key in (key, *party_keys)
    )
    return total.fill_null(sum(column.fill_null(0) for column in counts)).alias("total_votes")


def _parse_share(text: str) -> float:
    """Parse a percentage, or return infinity for text that cannot be one."""
    return parse_number(text) if _SHARE.fullmatch(text) else math.inf
