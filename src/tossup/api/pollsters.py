"""The `pollsters` command."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Unpack

import polars as pl
from threadpoolctl import threadpool_limits

from tossup.api.validation import ensure_list, validate_date
from tossup.datasets.catalog import get_credits, get_hashes
from tossup.datasets.results import load_catalog_results
from tossup.datasets.source_names import name_sources
from tossup.elections.election import get_election_day
from tossup.elections.election_id import ElectionId, parse_election_id
from tossup.errors import TossupError
from tossup.pollster_ratings.misses import match_polls_to_results, unify_pollsters
from tossup.pollster_ratings.ratings import PollsterRatings, rate_pollsters
from tossup.pollster_ratings.record import LATER_YEARS, load_final_misses, load_later_misses
from tossup.read_options import ReadKeywords, apply_read_options, suspend_read_options
from tossup.readers.polls import read_polls
from tossup.readers.results import read_results
from tossup.readers.table import Source

MAX_POLLSTER_COUNT = 2_000  # The filter's cost grows with the square of this.
MAX_POLLS_TIMES_POLLSTERS = 10_000_000  # twice the public record; up to about 30 CPU seconds


def pollsters(
    *,
    polls: Source | Sequence[Source] | None = None,
    results: Source | None = None,
    election: str | int | None = None,
    as_of: date | str | None = None,
    out: str | os.PathLike[str] | None = None,
    **read_keywords: Unpack[ReadKeywords],
) -> PollsterRatings:
    """Measure how polls missed, and rate each pollster against the others in the same races.

    Args:
        polls: Files, URLs or frames to use instead of the built-in polls.
        results: The results of those polls' races. By default, the catalog's for `election`.
        election: Only this election, office or year, such as "senate-2020", "senate" or 2020.
        as_of: Use only the elections held before this date.
        out: A directory to write the tables and the page to.
        **read_keywords: How to read the tables. See `ReadKeywords`.

    Returns:
        The ratings.

    Raises:
        TossupError: If a file or an option is invalid, no poll has a result, or `out` cannot be
            written.
    """
    as_of = None if as_of is None else validate_date(as_of)
    election_id = ElectionId() if election is None else parse_election_id(election)
    sources = [] if polls is None else list(ensure_list(polls))
    if results is not None and not sources:
        raise TossupError("`results` requires `polls`; the built-in polls have their own results.")
    if out is not None:
        from tossup.storage.poll_directories import POLLSTERS_LAYOUT, check_output

        check_output(Path(out).expanduser(), POLLSTERS_LAYOUT, [*sources, results])

    with apply_read_options(**read_keywords):
        if sources:
            misses, source_names, notes = _read_misses(sources, results, election_id)
        else:
            (misses, source_names), notes = _load_misses(election_id, as_of), []
    misses = misses.filter(
        pl.col("election_date") < (as_of or date.max),
        election_id.year is None or pl.col("cycle") == election_id.year,
        election_id.office is None or pl.col("office") == election_id.office,
    )
    if misses.is_empty():
        scope = f" of {election}" if election else ""
        scope += f" held before `as_of` {as_of}" if as_of else ""
        raise TossupError(
            f"No poll has a result in any election{scope}. "
            + (" ".join(notes) if sources else "The built-in polls start in 1998.")
        )
    misses = unify_pollsters(misses).sort("election_date", "race", "end_date", "house", "margin")
    if (count := misses["house"].n_unique()) > MAX_POLLSTER_COUNT:
        raise TossupError(
            f"The polls have {count:,} pollsters; the maximum is {MAX_POLLSTER_COUNT:,}."
        )
    if misses.height * count > MAX_POLLS_TIMES_POLLSTERS:
        raise TossupError(
            f"There are {misses.height:,} polls by {count:,} pollsters; the maximum of their "
            f"product is {MAX_POLLS_TIMES_POLLSTERS:,}. Choose some with `election`."
        )
    with threadpool_limits(1, "blas"):
        table = rate_pollsters(misses).drop("house")
    ratings = PollsterRatings(table, misses, as_of, tuple(source_names), tuple(notes))
    if out is not None:
        from tossup.storage.poll_directories import save_pollster_ratings

        save_pollster_ratings(ratings, Path(out).expanduser())
    return ratings


def _load_misses(election_id: ElectionId, as_of: date | None) -> tuple[pl.DataFrame, list[str]]:
    """Load the built-in misses, skipping the files of later elections that are not needed."""
    frames, names = [load_final_misses()], ["final-polls"]
    for year in LATER_YEARS:
        if election_id.year in (None, year) and get_election_day(year) < (as_of or date.max):
            misses, file_names = load_later_misses(year, election_id.office)
            frames.append(misses)
            names += file_names
    return pl.concat(frames), get_credits(get_hashes(*names).values())


def _read_misses(
    sources: Sequence[Source], results: Source | None, election_id: ElectionId
) -> tuple[pl.DataFrame, list[str], list[str]]:
    """Match a user's polls to results. Return the misses, the sources' names and notes."""
    notes: list[str] = []
    if results is not None:
        races, notes = read_results(results, year=election_id.year)
    elif election_id.year is not None:
        with suspend_read_options():
            races = load_catalog_results(election_id)
    else:
        raise TossupError("`polls` requires `results`, or an `election` such as senate-2020.")
    races = races.with_columns(
        pl.col("cycle").fill_null(pl.lit(election_id.year, pl.Int64)),
        pl.col("office").fill_null(pl.lit(election_id.office, pl.String)),
    )
    files = [read_polls(source) for source in sources]
    misses, dropped_notes = match_polls_to_results(files, races)
    notes += [note for file in files for note in file.notes]
    return misses, name_sources({file.name: file.sha256 for file in files}), notes + dropped_notes
