"""Reading of a poll file of any layout into two frames: its questions and their answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

import polars as pl

from tossup.elections.candidate_names import CandidateName
from tossup.elections.election import Election
from tossup.elections.race_keys import NATION
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.polls.poll_file import SUBSAMPLE, PollFile
from tossup.polls.pollster_names import normalize_pollster_name, remove_footnote_marks
from tossup.readers.field_parsers import parse_boolean, parse_population, parse_seat_from_name
from tossup.readers.parsers import parse_count, parse_year, read_dates
from tossup.readers.poll_fields import (
    INDEPENDENT,
    parse_pollster_party,
    parse_sponsor_candidate,
    parse_sponsor_name_party,
    parse_sponsor_party,
    parse_subpopulation,
    read_sample_sizes,
)
from tossup.readers.poll_layouts import (
    ESSENTIAL_COLUMN_KEYS,
    POLL_ALIASES,
    RECOGNIZED_COLUMN_KEYS,
    PollLayout,
    detect_poll_layout,
)
from tossup.readers.poll_long_answers import read_long_answers
from tossup.readers.poll_sheets import normalize_poll_sheet, remove_footnotes
from tossup.readers.poll_unread_columns import check_unread_poll_columns
from tossup.readers.poll_wide_answers import ShareColumn, find_share_columns, read_wide_answers
from tossup.readers.schema import FieldReader
from tossup.readers.table import Source, Table, read_table

_COUNTED_TOTAL_RANGE = (50, 102)  # percent of the sample that a question's counts sum to
_REQUIRED_COLUMNS_HINT = (
    "A poll file requires the columns 'state', 'pollster', 'end_date', 'dem' and 'rep'; "
    "see docs/polls.md."
)


def read_polls(
    source: Source,
    *,
    candidates: Mapping[str, str] | None = None,
    name: str | None = None,
    election: Election | None = None,
) -> PollFile:
    """Read a poll file, detecting its layout.

    Args:
        source: A path, a URL or a frame.
        candidates: The party of each candidate whose name may be a column name, in addition to
            the past presidential candidates.
        name: The file's name in messages and outputs. The default is derived from `source`.
        election: The election, which supplies the year of dates that have none, and the race of a
            table whose columns are named after its nominees.

    Returns:
        The file's questions and answers, not yet cleaned.

    Raises:
        TossupError: If the file is unreadable, lacks a required column or has a malformed value.
    """
    table = read_table(
        source,
        is_known_key=RECOGNIZED_COLUMN_KEYS.__contains__,
        required_keys=ESSENTIAL_COLUMN_KEYS,
        name=name,
    )
    return parse_poll_table(table, candidates=candidates, election=election)


def parse_poll_table(
    table: Table, *, candidates: Mapping[str, str] | None = None, election: Election | None = None
) -> PollFile:
    """Parse a table of polls, detecting its layout.

    Args:
        table: The table.
        candidates, election: As for `read_polls`.

    Returns:
        The table's questions and answers, not yet cleaned.

    Raises:
        TossupError: If the table lacks a required column or has a malformed value.
    """
    reader, layout = build_poll_reader(table)
    latest = min(election.day, date.today()) if election else None
    share_columns = []
    if layout.is_long:
        question_fields = read_question_fields(reader, layout, latest=latest)
        questions, answers = read_long_answers(reader, question_fields)
    else:
        share_columns = find_share_columns(reader, layout, candidates or {})
        if election and not (reader.has_field("race") or reader.has_field("state")):
            reader = _supply_race(reader, _find_race_of_columns(share_columns, election))
        questions = read_question_fields(reader, layout, latest=latest)
        answers = read_wide_answers(reader, share_columns)
    if layout.is_user_supplied:
        answers = _convert_counts_to_shares(answers, questions)
        share_keys = [column.key for column in share_columns]
        check_unread_poll_columns(
            reader, answers, share_keys=share_keys, candidates=candidates or {}
        )
    return PollFile(
        name=table.name,
        sha256=table.sha256,
        is_user_supplied=layout.is_user_supplied,
        questions=questions,
        answers=answers.drop_nulls("pct"),
        notes=tuple(reader.notes),
    )


def build_poll_reader(
    table: Table, *, required_columns_hint: str = _REQUIRED_COLUMNS_HINT
) -> tuple[FieldReader, PollLayout]:
    """Detect the layout of a table of polls, and map its columns to fields.

    Args:
        table: The table, as `read_table` returns it.
        required_columns_hint: The sentence on the required columns, for error messages.

    Returns:
        A reader for `read_question_fields`, and the layout.

    Raises:
        TossupError: If the table lacks the pollster or the date.
    """
    if detect_poll_layout(table.keys).is_user_supplied:
        table = remove_footnotes(table)
    layout = detect_poll_layout(table.keys)
    if layout.convert_table:
        table = layout.convert_table(table)
    aliases = {**POLL_ALIASES, **layout.alias_overrides}
    reader = FieldReader.from_table(table, aliases, required_columns_hint=required_columns_hint)
    reader.require_fields("pollster", "end_date")
    if layout.is_user_supplied:
        reader = normalize_poll_sheet(reader)
    return _supply_race(reader, layout.default_race), layout


def read_question_fields(
    reader: FieldReader, layout: PollLayout, *, latest: date | None = None
) -> pl.DataFrame:
    """Read the columns of `PollFile.questions` for every row of a table.

    Args:
        reader: The table's reader.
        layout: Its layout.
        latest: The last date that a date without a year could be. The default is today.

    Returns:
        One row for each row of the table.

    Raises:
        TossupError: If the table names no race, or has a malformed value.
    """
    table, keys = reader.table, reader.keys
    race_keys = reader.read_race_keys()
    date_keys = {
        field: keys[field] for field in ("published", "election_date") if reader.has_field(field)
    }
    dates = read_dates(
        table,
        keys["end_date"],
        reader.notes,
        published=not layout.is_user_supplied,
        latest=latest or date.today(),
        start_key=keys["start_date"] if reader.has_field("start_date") else None,
        other_keys=list(date_keys.values()),
        groups=race_keys.to_struct(),
    )
    if layout.is_user_supplied:
        _check_blank_states(reader, race_keys)

    questions = pl.DataFrame(
        [
            table.row_numbers.alias("row"),
            *race_keys.with_columns(pl.col("state").fill_null(NATION)).get_columns(),
            reader.read("cycle", parse_year, pl.Int64),
            reader.read("stage", str.casefold),
            reader.read("pollster", remove_footnote_marks),
            reader.read("pollster", normalize_pollster_name).alias("house"),
            reader.read("pollster_id", lambda text: text.removesuffix(".0")),
            dates["start"].alias("start_date"),
            dates["end"].alias("end_date"),
            *(
                dates[date_keys[field]].alias(field)
                if field in date_keys
                else reader.read(field, dtype=pl.Date)
                for field in ("published", "election_date")
            ),
            reader.read("seat_name", parse_seat_from_name, pl.Int64),
            reader.read("round", parse_count, pl.Float64),
            read_sample_sizes(table, keys["sample_size"]).alias("sample_size"),
            reader.read("population", partial(parse_population, strict=layout.is_user_supplied)),
            reader.read("subpopulation", parse_subpopulation),
            reader.read("partisan", parse_sponsor_party)
            .fill_null(reader.read("pollster", parse_pollster_party))
            .fill_null(reader.read("sponsor_candidate", parse_sponsor_name_party)),
            reader.read("sponsor_candidate", parse_sponsor_candidate),
            reader.read("hypothetical", parse_boolean, pl.Boolean).alias("is_hypothetical"),
        ]
    )
    # In the feeds, a senator's `seat_number` is not the Senate class; `seat_name` has that.
    ignores_seat = pl.col("office").eq_missing("senate") & (reader.keys["seat"] == "seatnumber")
    is_subsample = pl.col("subpopulation").is_not_null()
    # A column of any sponsors may name an independent's committee, rather than the candidate.
    names_committee = pl.col("partisan").eq_missing(INDEPENDENT) & (
        keys["sponsor_candidate"] != "sponsorcandidate"
    )
    return questions.with_columns(
        sponsor_candidate=pl.when(~names_committee).then("sponsor_candidate"),
        partisan=pl.when(pl.col("partisan") != INDEPENDENT).then("partisan"),
        has_independent_sponsor=pl.col("partisan").eq_missing(INDEPENDENT),
        seat=pl.when(~ignores_seat).then("seat").fill_null(pl.col("seat_name")),
        start_date=pl.col("start_date").fill_null(pl.col("end_date")),
        population=pl.when(is_subsample).then(pl.lit(SUBSAMPLE)).otherwise("population"),
    ).drop("subpopulation", "seat_name")


def _check_blank_states(reader: FieldReader, race_keys: pl.DataFrame) -> None:
    """Note the rows with a blank state, or reject them if they seem to continue the row above."""
    table, is_blank = reader.table, race_keys["state"].is_null()
    if is_blank.all() or not is_blank.any():
        return
    row_list = format_list([str(row) for row in table.row_numbers.filter(is_blank)])
    heading_count = (~is_blank & is_blank.shift(-1, fill_value=False)).sum()
    if not is_blank[0] and heading_count > 1 and race_keys.filter(~is_blank).is_unique().all():
        raise TossupError(
            f"{table.name} names each state once, and leaves 'state' blank in the rows below it: "
            f"{row_list}. Write the state in every row, or US for a national poll."
        )
    reader.notes.append(
        f"{table.name}: rows with a blank 'state' are read as national polls: {row_list}."
    )


def _convert_counts_to_shares(answers: pl.DataFrame, questions: pl.DataFrame) -> pl.DataFrame:
    """Divide the answers by the sample size, if every question's are numbers of respondents."""
    if not (answers["pct"] > 100).any():
        return answers
    sized_answers = answers.join(questions["row", "sample_size"], on="row", maintain_order="left")
    share = 100 * pl.col("pct") / pl.col("sample_size")
    total_share = pl.when(pl.col("pct").is_not_null()).then(share.sum().over("row"))
    if not sized_answers.select(total_share.is_between(*_COUNTED_TOTAL_RANGE).all()).item():
        return answers
    return sized_answers.with_columns(pct=share).drop("sample_size")


def _supply_race(reader: FieldReader, race: str | None) -> FieldReader:
    """Give `race`, if it is not None, to every row of a table that has no column for the race."""
    if race is None or reader.has_field("race") or reader.has_field("state"):
        return reader
    table = reader.table
    table = table.set_column("race", pl.repeat(race, len(table.row_numbers), eager=True))
    return replace(reader, table=table, keys=reader.keys | {"race": "race"})


def _find_race_of_columns(share_columns: Sequence[ShareColumn], election: Election) -> str | None:
    """Find the only race with a column for each of its nominees, or for one under a full name."""
    names = [CandidateName.parse(column.candidate) for column in share_columns if column.candidate]
    match_counts = {}
    for race_id, matchup in election.nominees.items():
        matches = [
            name
            for nominee in map(CandidateName.parse, filter(None, (matchup.dem, matchup.rep)))
            for name in names
            if name.is_compatible(nominee)
        ]
        if len(matches) > 1 or any(name.given_names for name in matches):
            match_counts[race_id] = len(matches)
    best_count = max(match_counts.values(), default=0)
    races = [race_id for race_id, count in match_counts.items() if count == best_count]
    return races[0] if len(races) == 1 else None
