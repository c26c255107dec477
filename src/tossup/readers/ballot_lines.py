"""The long layout of results: a row for each line on the ballot, as MIT and 538 publish them."""

import re

import polars as pl

from tossup.elections.candidate_names import find_nominee_side
from tossup.elections.sides import (
    IS_DEM,
    IS_OTHER,
    IS_REP,
    assign_sides,
    build_displaced_predicate,
    compute_two_party_margin,
)
from tossup.elections.states import STATES
from tossup.readers.count_status import (
    MIN_FINAL_REPORTING,
    RUNOFF_MESSAGE,
    UNCALLED_VALUE,
    build_majority_predicate,
    check_unread_flags,
    is_flag_column,
    list_reporting_keys,
    read_count_status,
    read_expected_votes,
)
from tossup.readers.county_results import check_unread_counties, read_counties, select_whole_races
from tossup.readers.field_parsers import parse_flag, parse_party, parse_side
from tossup.readers.parsers import parse_count, parse_number
from tossup.readers.poll_fields import parse_answer
from tossup.readers.result_fields import read_stages, reject_result_rows, report_result_rows
from tossup.readers.schema import RACE_COLUMNS, FieldReader
from tossup.readers.table import normalize_column_name
from tossup.readers.turnout_checks import check_turnout

MIN_STRONG_THIRD_SHARE = 0.2
# No district has this many voters. Larger totals in MIT's file are data-entry errors.
MAX_HOUSE_VOTES = 1_000_000
# MIT's file lists these among the candidates.
_NON_CANDIDATE_PATTERN = (
    r"(?i)^(blanks?|void|spoiled|(blank|void|under|over) ?votes?|\w+ ballots?|scatter(ing)?)$"
    r"|^(blank|void)\b.*/|^write-?in|^totals?\b|^(all )?others?\b|^(ballots cast|registered voters)"
)
_SIDES = ["DEM", "REP"]
_IS_MAJOR_PARTY = pl.col("party").is_in(_SIDES).fill_null(False)
# A race with more than this multiple of its stated total has a set of rows for each round.
_MAX_VOTES_PER_TOTAL = 1.5
# The columns of these layouts that repeat what is read.
_REDUNDANT_KEY = re.compile(
    r"(county|jurisdiction|precinct)(name|fips)?|party|candidate|linenumber|(first|last)name|(percent|pct)(ofvotes?)?"
)


def has_ballot_lines(fields: FieldReader) -> bool:
    """Return whether the table of `fields` has a row for each candidate rather than each race."""
    if fields.has_field("dem") and fields.has_field("rep"):
        return False
    has_outcomes = any(map(fields.has_field, ("votes", "share"))) or is_flag_column(
        fields, "winner"
    )
    if fields.has_field("winner") and not is_flag_column(fields, "winner"):
        return has_outcomes and fields.has_field("candidate")
    return has_outcomes


def aggregate_ballot_lines(
    fields: FieldReader,
    *,
    is_calls: bool = False,
    first_round: bool = False,
    default_office: str | None = None,
) -> pl.DataFrame:
    """Total the ballot lines of each race.

    Args:
        fields: A reader of the fields of `RESULT_ALIASES`.
        is_calls: Whether the table holds calls, in which counties are never summed.
        first_round: Whether to use each race's first stage and ranked-choice round, rather than
            its last.
        default_office: The office of a row that names none, which decides if it needs a majority.

    Returns:
        A row for each decided race, with the columns of `RESULTS_SCHEMA`.

    Raises:
        TossupError: If a required column is missing or a value is invalid.
    """
    # FiveThirtyEight's 'winner' also marks whoever advances to a runoff, so it is not a call.
    is_published = not {"ballotparty", "statefips"}.isdisjoint(fields.table.keys)
    lines = _read_lines(fields, reads_winner="ballotparty" not in fields.table.keys)
    if not is_published:
        check_unread_flags(fields)
        fields.check_unread_columns(
            exclude=list_reporting_keys(fields),
            harmless=list(filter(_REDUNDANT_KEY.fullmatch, fields.unread_columns)),
            has_vote_counts=not fields.has_field("reporting"),
        )
        check_unread_counties(fields)
        cause = "a candidate has no race. Write the state in every row, not only in a race's first"
        reject_result_rows(fields, lines.filter(pl.col("state").is_null(), "is_named"), cause)
    lines = _select_counted_lines(lines, first_round=first_round)
    lines = select_whole_races(fields, lines, is_calls=is_calls)
    if not fields.has_field("votes"):
        cause = "counties are summed by their vote counts, and there is no column 'votes'"
        reject_result_rows(fields, lines.filter(pl.col("county").is_not_null()), cause)
    lines = _select_one_round(fields, lines, first_round=first_round)
    candidates = assign_sides(_aggregate_by_candidate(lines), RACE_COLUMNS)
    is_displaced = build_displaced_predicate(RACE_COLUMNS, ["is_winner", "votes"])
    candidates = candidates.with_columns(
        side=pl.when(is_displaced).then(pl.lit("OTH")).otherwise("side")
    )
    if is_calls:
        # The other side's row may be missing, and an unopposed race needs no call.
        has_both_sides = IS_DEM.any() & IS_REP.any()
        is_call = (has_both_sides | pl.col("is_winner").any()).over(RACE_COLUMNS)
        one_sided_races = candidates.filter(~is_call).sort("row").unique(RACE_COLUMNS, keep="first")
        report_result_rows(fields, one_sided_races, "a count for only one side is not a call")
        candidates = candidates.filter(is_call)
    if not is_published:
        candidates = _apply_turnout_check(fields, candidates)
    if not first_round:
        candidates = _drop_races_without_majority(fields, candidates, default_office)
    races = _aggregate_by_race(_select_decided_races(fields, candidates, is_published=is_published))
    return races if fields.has_field("votes") else races.drop("votes")


def _read_lines(fields: FieldReader, *, reads_winner: bool) -> pl.DataFrame:
    """Read every row. 'is_winner' is null if the table does not mark winners."""
    if not fields.has_field("candidate"):
        fields.require_fields("party")
    votes = fields.read("votes", parse_count, pl.Float64).clip(0)
    is_house = pl.col("office") == "house"
    lines = fields.read_races().with_columns(
        *read_counties(fields),
        *read_count_status(fields),
        read_stages(fields),
        votes,
        fields.read("share", _parse_share, pl.Float64),
        _read_parties(fields),
        fields.read("party").alias("party_label"),
        fields.read("party_simplified", parse_party),
        fields.read("candidate"),
        fields.read("mode", lambda text: text.casefold().startswith("total"), pl.Boolean),
        fields.read("timestamp"),
        fields.read("total_votes", parse_count, pl.Float64),
        fields.read("round", parse_count, pl.Float64).fill_null(0),
        seat=pl.when(is_house).then(pl.col("seat").fill_null(1)).otherwise("seat"),
    )
    party, candidate = pl.col("party"), pl.col("candidate")
    has_no_counts = pl.col("votes").is_null().all().over(RACE_COLUMNS)
    uses_simplified = ~_IS_MAJOR_PARTY & pl.col("party_simplified").is_in(_SIDES)
    lines = lines.with_columns(
        read_expected_votes(fields, pl.col("votes").sum().over(RACE_COLUMNS)),
        party=pl.when(uses_simplified).then("party_simplified").otherwise(party),
        votes=pl.when(has_no_counts).then("share").otherwise("votes"),
    )
    lines = _infer_nominee_parties(fields, lines)
    needs_name = _IS_MAJOR_PARTY | pl.lit(not fields.has_field("candidate"))
    lines = lines.with_columns(
        is_named=candidate.is_not_null(),
        candidate=candidate.fill_null(pl.when(needs_name).then("party_label")),
    )
    if not (reads_winner and fields.has_field("winner")):
        return lines.with_columns(is_winner=pl.lit(None, pl.Boolean))
    # A county's winner is not the race's.
    is_whole = pl.col("county").is_null() & pl.col("precinct").is_null()
    return lines.with_columns(is_winner=pl.when(is_whole).then(_read_winner_marks(fields, lines)))


def _read_parties(fields: FieldReader) -> pl.Series:
    """Read 'party', or in its absence the label of a name such as "Ann Alder (D)"."""
    if fields.has_field("party"):
        return fields.read("party", _parse_ballot_party)
    return fields.read("candidate", lambda text: parse_answer(text)[1]).alias("party")


def _parse_share(text: str) -> float:
    return parse_number(text.lstrip("<>"))


def _parse_ballot_party(text: str) -> str:
    """Parse a party. A fused label, such as "Conservative / Republican", has its major party."""
    # Washington's ballots say "Prefers Democratic Party", and New York's "DEM WOR".
    labels = re.split(r"[/,;&+]| and |prefers ", text.casefold().replace("gop party", "gop"))
    parties = [parse_party(label) for label in (*labels, *re.findall(r"\b(?:DEM|REP)\b", text))]
    return next((party for party in parties if party in _SIDES), parse_party(text))


def _infer_nominee_parties(fields: FieldReader, lines: pl.DataFrame) -> pl.DataFrame:
    """Give the presidential nominees their parties, in races in which no line has a major party."""
    may_be_president = pl.col("office").fill_null("president") == "president"
    lacks_parties = ~_IS_MAJOR_PARTY.any().over(RACE_COLUMNS) & may_be_president
    names = lines.filter(lacks_parties)["candidate"].drop_nulls().unique()
    side_by_name = {name: parse_side(re.split("/| and ", name)[0]) for name in names}
    side = pl.col("candidate").replace_strict(side_by_name, default=None, return_dtype=pl.String)
    has_both = ((side == "DEM").any() & (side == "REP").any()).over(RACE_COLUMNS)
    lines = lines.with_columns(
        party=pl.when(lacks_parties & has_both).then(side).otherwise("party")
    )
    if lines["party"].is_null().all():
        fields.require_fields("party")
    return lines


def _read_winner_marks(fields: FieldReader, lines: pl.DataFrame) -> pl.Series:
    """Read whether each line is the winner's, from a mark or from the winner's name or party."""
    if is_flag_column(fields, "winner"):
        return fields.read("winner", parse_flag, pl.Boolean).fill_null(False)
    winners = fields.read("winner")
    marks = [
        winner is not None
        and not UNCALLED_VALUE.fullmatch(normalize_column_name(winner))
        and (
            parse_party(winner) == party in _SIDES
            or bool(find_nominee_side(winner, [("winner", candidate)]))
        )
        for winner, party, candidate in lines.select(winners, "party", "candidate").iter_rows()
    ]
    return pl.Series(marks, dtype=pl.Boolean)


def _select_counted_lines(lines: pl.DataFrame, *, first_round: bool) -> pl.DataFrame:
    """Keep the candidates' lines from one stage and round of each race, each vote counted once."""
    # A special election for the last weeks of a term duplicates the seat's regular election.
    has_regular_election = (~pl.col("special")).any().over("cycle", "office", "state", "seat")
    is_duplicate = pl.col("special") & has_regular_election & pl.col("seat").is_not_null()
    select_extreme = pl.Expr.min if first_round else pl.Expr.max
    lines = (
        lines.filter(~pl.col("candidate").str.contains(_NON_CANDIDATE_PATTERN))
        .filter(~is_duplicate.fill_null(False))
        .filter(pl.col("stage") == select_extreme(pl.col("stage")).over(RACE_COLUMNS))
        .filter(pl.col("round") == select_extreme(pl.col("round")).over(RACE_COLUMNS))
    )
    line_key = [*RACE_COLUMNS, "county", "precinct", "candidate"]
    # A line may have a row for each voting mode and another for their total.
    is_total = pl.col("mode").fill_null(False)
    if not lines["mode"].all():
        has_total = (is_total & (pl.col("votes") > 0)).any().over(line_key)
        lines = lines.filter((is_total == has_total) | is_total.all().over(line_key))
    # A log of the count has a row for each update, and the last has the most votes.
    if lines["timestamp"].n_unique() > 1:
        update_key = [*RACE_COLUMNS, "county", "precinct"]
        total = pl.col("votes").sum().over(*update_key, "timestamp")
        lines = lines.with_columns(update_votes=total)
        last_timestamp = pl.col("timestamp").sort_by("update_votes", "row").last().over(update_key)
        is_log = pl.struct(*line_key, "party_label").is_duplicated().any().over(update_key)
        lines = lines.filter(pl.col("timestamp").eq_missing(last_timestamp) | ~is_log)
    # A race that is listed twice repeats every line with the same count, unlike rounds or modes.
    line = pl.struct(*line_key, "party_label", "votes")
    is_whole = (
        pl.col("county").is_null() & pl.col("precinct").is_null() & pl.col("mode").fill_null(True)
    )
    is_copied = (is_whole & line.is_duplicated()).all().over(RACE_COLUMNS)
    return lines.filter(~is_copied | line.is_first_distinct())


def _select_one_round(
    fields: FieldReader, lines: pl.DataFrame, *, first_round: bool
) -> pl.DataFrame:
    """Keep one of the ranked-choice rounds of a race that repeats its lines without numbers."""
    votes, total_votes = pl.col("votes"), pl.col("total_votes")
    line_key = [*RACE_COLUMNS, "candidate", "party_label"]
    is_whole = pl.col("county").is_null() & pl.col("precinct").is_null()
    is_repeated = is_whole & pl.col("mode").fill_null(True) & (pl.len().over(line_key) > 1)
    lines = lines.with_columns(is_repeated=is_repeated, round_count=pl.len().over(line_key))
    repeated_count = pl.col("candidate").filter("is_repeated", _IS_MAJOR_PARTY).n_unique()
    lines = lines.with_columns(has_rounds=repeated_count.over(RACE_COLUMNS) > 1)
    if not lines["has_rounds"].any():
        return lines
    # FiveThirtyEight numbers its rounds.
    is_unexplained = pl.lit(not fields.has_field("round"))
    reject_result_rows(
        fields,
        lines.filter("has_rounds", "is_repeated", total_votes.is_null(), is_unexplained),
        "a candidate has several rows in one race. If they are rounds, counties or races, name "
        "that column with `column` as 'round', 'county', 'seat' or 'office'",
    )
    exceeds_total = (votes.sum() > _MAX_VOTES_PER_TOTAL * total_votes.max()).over(RACE_COLUMNS)
    has_rounds = pl.col("has_rounds") & exceeds_total.fill_null(False)
    # A candidate's votes only grow from round to round.
    rank = votes.rank("ordinal", descending=not first_round).over(line_key)
    is_in_round = rank == 1
    if not first_round:
        is_in_round &= pl.col("round_count") == pl.col("round_count").max().over(RACE_COLUMNS)
    message = "repeated candidates are read as ranked-choice rounds, of which one counts"
    report_result_rows(fields, lines.filter(has_rounds), message)
    return lines.filter(~has_rounds | is_in_round)


def _aggregate_by_candidate(lines: pl.DataFrame) -> pl.DataFrame:
    votes = pl.col("votes")
    # New York gives a candidate a line for each party. The largest major party decides the side.
    return (
        lines.sort(_IS_MAJOR_PARTY, "votes", descending=True, nulls_last=True)
        .group_by(*RACE_COLUMNS, "candidate")
        .agg(
            pl.col("party", "is_named").first(),
            pl.col("row").min(),
            pl.col("expected_votes").max(),
            pl.col("is_uncalled", "is_called", "is_certified", "is_incomplete").any(),
            pl.col("is_winner").max(),
            votes.sum(),
            is_blank=votes.is_null().all(),
        )
        .with_columns(share=(votes / votes.sum().over(RACE_COLUMNS)).fill_nan(None))
    )


def _apply_turnout_check(fields: FieldReader, candidates: pl.DataFrame) -> pl.DataFrame:
    """Mark the counts that `check_turnout` finds partial, and drop those that are excessive."""
    votes, is_winner = pl.col("votes"), pl.col("is_winner")
    is_unmarked = is_winner.is_not_null().any() & ~is_winner.any()
    races = candidates.group_by(RACE_COLUMNS).agg(
        pl.col("row").min(),
        pl.col("is_certified").any(),
        is_incomplete=pl.col("is_incomplete").any() | pl.col("is_uncalled").all() | is_unmarked,
        has_winner=is_winner.any(),
        dem=votes.filter(IS_DEM).sum(),
        rep=votes.filter(IS_REP).sum(),
    )
    races = check_turnout(fields, races.sort("row")).filter(~pl.col("is_excessive"))
    return candidates.join(
        races.select(*RACE_COLUMNS, "is_partial"), on=RACE_COLUMNS, nulls_equal=True
    ).with_columns(pl.col("is_incomplete") | pl.col("is_partial"))


def _drop_races_without_majority(
    fields: FieldReader, candidates: pl.DataFrame, default_office: str | None
) -> pl.DataFrame:
    lacks_majority = (pl.col("share").max() < 0.5) & ~pl.col("is_winner").any()
    requires_majority = build_majority_predicate(default_office)
    needs_runoff = (requires_majority & lacks_majority.over(RACE_COLUMNS)).fill_null(False)
    races = candidates.filter(needs_runoff).sort("row").unique(RACE_COLUMNS, keep="first")
    report_result_rows(fields, races, RUNOFF_MESSAGE)
    return candidates.filter(~needs_runoff)


def _select_decided_races(
    fields: FieldReader, candidates: pl.DataFrame, *, is_published: bool
) -> pl.DataFrame:
    """Drop the races with no known winner, and set 'is_final' where the count is complete."""
    votes, is_winner = pl.col("votes"), pl.col("is_winner")
    has_blank_side = pl.any_horizontal(
        side.any() & pl.col("is_blank").filter(side).all() for side in (IS_DEM, IS_REP)
    )
    is_short = votes.sum() < MIN_FINAL_REPORTING * pl.col("expected_votes").max()
    is_incomplete = pl.col("is_incomplete").any() | is_short.fill_null(False)
    is_incomplete |= has_blank_side & IS_DEM.any() & IS_REP.any()
    is_unmarked = is_winner.is_not_null().any() & ~is_winner.any() & ~pl.col("is_called").any()
    is_uncalled = pl.col("is_uncalled").all() | is_unmarked
    # With no party, the leader could be on either side.
    has_unknown_leader = (IS_OTHER & pl.col("party").is_null() & (votes == votes.max())).any()
    has_unknown_leader = (has_unknown_leader & (votes.max() > 0)) | (IS_OTHER & is_winner).any()
    has_unknown_leader &= ~(IS_DEM.any() & IS_REP.any())
    if not is_published:
        # Otherwise a third candidate's win would count as a Republican's.
        is_leader = ~is_winner.any() & (votes == votes.max()) & (votes > 0)
        has_unknown_leader |= (IS_OTHER & (is_winner | is_leader)).any()
    candidates = candidates.with_columns(
        is_final=~is_incomplete.over(RACE_COLUMNS),
        is_undecided=(is_uncalled | (is_incomplete & ~is_winner.any())).over(RACE_COLUMNS),
        has_unknown_leader=(has_unknown_leader | IS_OTHER.all()).over(RACE_COLUMNS),
    )
    races = candidates.filter(pl.col("state").is_in(list(STATES)))
    races = races.sort("row").unique(RACE_COLUMNS, keep="first")
    for predicate, message in (
        (pl.col("is_undecided"), "the race is uncalled or its count is unfinished"),
        (
            ~pl.col("is_undecided") & ~pl.col("is_final"),
            "only the winner of a partial count is read",
        ),
        (pl.col("has_unknown_leader"), "the leader's side is unknown, so there is no result"),
    ):
        report_result_rows(fields, races.filter(predicate), message)
    return candidates.filter(~pl.col("is_undecided"), ~pl.col("has_unknown_leader"))


def _aggregate_by_race(candidates: pl.DataFrame) -> pl.DataFrame:
    votes = pl.col("votes")
    dem_votes, rep_votes = votes.filter(IS_DEM).sum(), votes.filter(IS_REP).sum()
    is_contested = (dem_votes > 0) & (rep_votes > 0) & pl.col("is_final").all()
    name = pl.when("is_named").then("candidate")
    races = (
        candidates.sort("is_winner", "votes", "candidate", descending=True)
        .group_by(RACE_COLUMNS)
        .agg(
            dem_won=IS_DEM.first(),
            # Also true of a race that has not been counted yet.
            is_tied=(IS_DEM.filter(votes == votes.max()).n_unique() > 1)
            & (IS_DEM.filter("is_winner").n_unique() != 1),
            margin=pl.when(is_contested).then(compute_two_party_margin(dem_votes, rep_votes)),
            votes=dem_votes + rep_votes,
            strong_third=(IS_OTHER & (pl.col("share") >= MIN_STRONG_THIRD_SHARE)).any(),
            dem_candidate=name.filter(IS_DEM).first(),
            rep_candidate=name.filter(IS_REP).first(),
            dem_is_independent=pl.col("party").ne_missing("DEM").filter(IS_DEM).first(),
        )
    )
    # Without its transfers or its runoff, a first round can have the loser's side ahead.
    contradicts_winner = (pl.col("margin") > 0) != pl.col("dem_won")
    has_impossible_total = pl.col("office").eq_missing("house") & (votes > MAX_HOUSE_VOTES)
    return (
        races.filter(~pl.col("is_tied"))
        .drop("is_tied")
        .with_columns(margin=pl.when(~contradicts_winner & ~has_impossible_total).then("margin"))
    )
