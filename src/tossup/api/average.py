"""The `average` command."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Unpack

from threadpoolctl import threadpool_limits

from tossup.api.validation import ensure_list, validate_date
from tossup.averages.assembly import build_average
from tossup.averages.average import Average
from tossup.averages.chances import ELECTION_TYPES
from tossup.averages.cleaning import clean_answer_polls
from tossup.averages.national_trend import find_national_polls
from tossup.datasets.source_names import name_sources
from tossup.errors import TossupError
from tossup.read_options import ReadKeywords, apply_read_options
from tossup.readers.answer_polls import read_answer_polls
from tossup.readers.table import Source


def average(
    *polls: Source | Sequence[Source],
    answers: str | Sequence[str] | None = None,
    as_of: date | str | None = None,
    election_day: date | str | None = None,
    election_type: str | None = None,
    no_national: bool = False,
    title: str | None = None,
    out: str | os.PathLike[str] | None = None,
    **read_keywords: Unpack[ReadKeywords],
) -> Average:
    """Average the polls of any question, with any number of answers.

    Args:
        polls: Files, URLs or frames.
        answers: The answers to average, as a list or as "A,B". By default, all but the likes of
            "Other" and "Undecided".
        as_of: Use only the polls published by this date. By default, the date of the last poll.
        election_day: If given, each answer's probability of finishing first on this day is added.
        election_type: "general" or "primary": whose past polling errors to use. By default it is
            inferred from the polls, and is "primary" if they do not show it.
        no_national: Do not let a state's average follow the national polls in the same files.
        title: The heading of the page and of its charts.
        out: A directory to write the tables and the page to.
        **read_keywords: How to read the tables; see `ReadKeywords`. `race` also selects one race
            of a table that has several.

    Returns:
        The average.

    Raises:
        TossupError: If a file or an option is invalid, the polls are of several questions, or
            `out` cannot be written.
    """
    sources = [source for argument in polls for source in ensure_list(argument)]
    if not sources:
        raise TossupError("`polls` is required: pass at least one file of polls.")
    as_of = None if as_of is None else validate_date(as_of)
    if election_day is not None:
        election_day = validate_date(election_day, parameter_name="election_day")
    _validate_election(as_of, election_day, election_type)
    if out is not None:
        from tossup.storage.poll_directories import AVERAGE_LAYOUT, check_output

        check_output(Path(out).expanduser(), AVERAGE_LAYOUT, sources)

    names = answers.split(",") if isinstance(answers, str) else answers or ()
    requested = [name.strip() for name in names if name.strip()]
    race = read_keywords.pop("race", None)
    last_day = as_of or election_day or date.max
    latest = min(date.today(), election_day or date.max)
    with apply_read_options(**read_keywords):
        files = [read_answer_polls(source, answers=requested, latest=latest) for source in sources]
    cleaned_polls = clean_answer_polls(
        files, race=race, requested=requested, as_of=as_of, last_day=last_day
    )
    national_polls = None
    if not no_national:
        national_polls = find_national_polls(files, cleaned_polls, as_of=as_of, last_day=last_day)
    with threadpool_limits(1, "blas"):
        result = build_average(
            cleaned_polls,
            national_polls=national_polls,
            election_day=election_day,
            election_type=election_type,
            sources=name_sources({file.name: file.sha256 for file in files}),
        )
    if out is not None:
        from tossup.storage.poll_directories import save_average

        save_average(result, Path(out).expanduser(), title=title)
    return result


def _validate_election(
    as_of: date | None, election_day: date | None, election_type: str | None
) -> None:
    if election_type is not None and election_type not in ELECTION_TYPES:
        raise TossupError(
            f"`election_type` must be {' or '.join(ELECTION_TYPES)}; got {election_type!r}."
        )
    if election_type is not None and election_day is None:
        raise TossupError("`election_type` requires `election_day`.")
    if as_of and election_day and as_of > election_day:
        raise TossupError(f"`as_of` {as_of} is after `election_day` {election_day}.")
