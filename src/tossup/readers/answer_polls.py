"""Reading of the polls of any question, with any answers, for an average."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

import polars as pl

from tossup.elections.race_keys import NATION
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.polls.poll_file import PollFile
from tossup.readers.answer_columns import read_answer_columns
from tossup.readers.poll_fields import parse_answer
from tossup.readers.poll_layouts import RECOGNIZED_COLUMN_KEYS
from tossup.readers.poll_long_answers import read_long_answers
from tossup.readers.polls import build_poll_reader, read_question_fields
from tossup.readers.schema import MISSING_COLUMN, FieldReader, find_candidate_columns
from tossup.readers.table import Source, read_table

_RACE_FIELDS = ("race", "state", "office", "seat")
# The keys of the columns that say what a row asks about, apart from a race.
_SUBJECT_KEYS = ("politician", "subject", "polltype", "question")
_REQUIRED_COLUMNS_HINT = (
    "Polls to average require the columns 'pollster' and 'end_date', and a column for each "
    "answer; see docs/averages.md."
)


def read_answer_polls(
    source: Source, *, answers: Sequence[str] = (), latest: date | None = None
) -> PollFile:
    """Read polls with a column or a row for each answer.

    Args:
        source: A path, a URL or a frame.
        answers: Headers to read as answers, besides those that are detected.
        latest: The last date that a date without a year could be. The default is today.

    Returns:
        The polls. `questions` also has `subject`, which names what a row asks about if that is not
        an American race. Every answer has its name in `candidate`.

    Raises:
        TossupError: If the file is unreadable, lacks a required column or has a malformed value.
    """
    table = read_table(
        source,
        is_known_key=RECOGNIZED_COLUMN_KEYS.__contains__,
        required_keys={"pollster", "enddate", "samplesize"},
    )
    reader, layout = build_poll_reader(table, required_columns_hint=_REQUIRED_COLUMNS_HINT)
    subject_keys = {key: key for key in _SUBJECT_KEYS if key in reader.unread_columns}
    reader = replace(reader, keys=reader.keys | subject_keys)
    race_reader, subject = _separate_subject(reader, list(subject_keys))
    questions = read_question_fields(race_reader, layout, latest=latest)
    if layout.is_long:
        # Rows of different subjects are different questions.
        keyed = questions.with_columns(
            subject=subject, state=pl.concat_str("state", subject, ignore_nulls=True)
        )
        first_rows, answer_rows = read_long_answers(_keep_answer_labels(reader), keyed)
        questions = questions.with_columns(subject=subject).join(
            first_rows, on="row", how="semi", maintain_order="left"
        )
    else:
        questions = questions.with_columns(subject=subject)
        answer_rows = read_answer_columns(reader, layout, answers)
    answer_rows = _infer_parties(answer_rows.drop_nulls(["candidate", "pct"]))
    if answer_rows.is_empty():
        raise TossupError(
            f"{table.name} has no column of shares from 0 to 100. {_REQUIRED_COLUMNS_HINT} "
            f"It has {format_list([repr(name) for name in table.column_names])}."
        )
    return PollFile(
        name=table.name,
        sha256=table.sha256,
        is_user_supplied=layout.is_user_supplied,
        questions=questions,
        answers=answer_rows,
        notes=tuple(reader.notes),
    )


def _separate_subject(
    reader: FieldReader, subject_fields: Sequence[str]
) -> tuple[FieldReader, pl.Series]:
    """Read each row's subject, and return a reader whose races are all American or national."""
    for free_text_fields in ((), ("race", "office"), _RACE_FIELDS):
        race_reader = replace(
            reader, keys=reader.keys | dict.fromkeys(free_text_fields, MISSING_COLUMN)
        )
        with suppress(TossupError):
            race_reader.read_race_keys()
            break
    else:
        nation = pl.repeat(NATION, len(reader.table.row_numbers), eager=True)
        table = reader.table.set_column("state", nation)
        race_reader = replace(race_reader, table=table, keys=race_reader.keys | {"state": "state"})
    blank = pl.repeat(None, len(reader.table.row_numbers), dtype=pl.String, eager=True)
    parts = pl.DataFrame([blank, *map(reader.read, (*subject_fields, *free_text_fields))])
    subject = pl.concat_str(parts.columns, separator=" ", ignore_nulls=True).replace("", None)
    return race_reader, parts.select(subject).to_series()


def _keep_answer_labels(reader: FieldReader) -> FieldReader:
    """Give every row a name and a party, so that `read_long_answers` keeps names like "Green"."""
    parties = reader.read("party")
    names = reader.read("candidate").fill_null(parties)
    table = reader.table.set_column("answer name", names)
    table = table.set_column("answer party", parties.fill_null("other"))
    keys = reader.keys | {"candidate": "answername", "party": "answerparty"}
    return replace(reader, table=table, keys=keys)


def _infer_parties(answers: pl.DataFrame) -> pl.DataFrame:
    """Fill in a major party from a label, as in "Alder (D)", or from a past nominee's name."""
    names = answers["candidate"].unique().to_list()
    nominee_parties = find_candidate_columns(names)
    parties = {name: parse_answer(name)[1] or nominee_parties.get(name) for name in names}
    party = pl.col("party")
    inferred = pl.col("candidate").replace_strict(parties, default=None, return_dtype=pl.String)
    return answers.with_columns(party=pl.when(party != "OTH").then(party).otherwise(inferred))
