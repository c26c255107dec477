"""Fundraising and expert ratings, as they were known on a forecast date."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from tossup.datasets.catalog import get_hashes
from tossup.datasets.fundraising import add_dated_fundraising, load_fundraising
from tossup.datasets.ratings import list_rating_files, load_dated_ratings
from tossup.errors import TossupError
from tossup.forecasts.notes import add_advice
from tossup.readers.fundraising import read_fundraising

_COVERAGE_QUANTILE = 0.98  # dates a user's file; the latest few coverage dates may be mistyped


@dataclass(frozen=True)
class DatedPredictors:
    """The dated inputs of a forecast.

    Attributes:
        roster: The roster with fundraising, and `has_dated_fundraising` where that was added.
        ratings: `race`, `date` and `rating` of each known rating, or None.
        fundraising_date: The day from which the added fundraising counts.
        file_hashes: Each file's SHA-256, by name.
        notes: What was used.
    """

    roster: pl.DataFrame
    ratings: pl.DataFrame | None = None
    fundraising_date: date | None = None
    file_hashes: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def gather_dated_predictors(
    roster: pl.DataFrame,
    year: int,
    as_of: date,
    *,
    fundraising: str | os.PathLike[str] | None = None,
    is_required: bool = True,
) -> DatedPredictors:
    """Add the fundraising and ratings known on a day. The roster's own values take precedence.

    Args:
        roster: The roster, with its final nominees.
        year: The year of the election.
        as_of: The forecast date.
        fundraising: A user's FEC file, in place of the catalog's.
        is_required: Whether a catalog file that cannot be downloaded is an error. Otherwise the
            forecast goes without it, and has a note.

    Returns:
        The predictors.

    Raises:
        TossupError: If `fundraising` is of another cycle, or postdates `as_of`; or if a required
            file is unavailable.
    """
    notes: list[str] = []
    hashes, known_on = {}, None
    if fundraising is not None:
        filings = read_fundraising(fundraising)
        known_on = _find_coverage_end(filings, str(fundraising), year, as_of)
        roster = add_dated_fundraising(roster, filings)
        hashes[str(fundraising)] = hashlib.sha256(filings.write_csv().encode()).hexdigest()
    else:
        with _skip_if_unavailable("fundraising", notes, is_required=is_required):
            if (snapshot := load_fundraising(year, as_of=as_of)) is not None:
                roster, known_on = (
                    add_dated_fundraising(roster, snapshot.filings),
                    snapshot.known_on,
                )
                hashes |= get_hashes(snapshot.name)
    if known_on is not None:
        race_count = roster["has_dated_fundraising"].sum()
        notes.append(f"Fundraising as of {known_on} is used in {race_count} races for Congress.")

    supplied = roster.drop_nulls("rating").select("race", date=as_of, rating="rating")
    ratings = supplied.clear()
    with _skip_if_unavailable("expert ratings", notes, is_required=is_required):
        ratings = load_dated_ratings(roster, year, as_of).join(supplied, on="race", how="anti")
    if ratings.height:
        hashes |= get_hashes(*list_rating_files(year, as_of))
    ratings = pl.concat([ratings, supplied])
    return DatedPredictors(
        roster, ratings if ratings.height else None, known_on, hashes, tuple(notes)
    )


@contextmanager
def _skip_if_unavailable(label: str, notes: list[str], *, is_required: bool) -> Iterator[None]:
    """Turn the failure to get an optional catalog file into an element of `notes`."""
    try:
        yield
    except TossupError as error:
        if is_required:
            raise
        notes.append(
            add_advice(
                f"This forecast lacks the built-in {label}.", f"`tossup data` reports: {error}"
            )
        )


def _find_coverage_end(filings: pl.DataFrame, name: str, year: int, as_of: date) -> date:
    """Find the end of the period that a user's file covers, and check it against the forecast."""
    ends = filings["coverage_end"].drop_nulls().sort()
    if ends.is_empty():
        return as_of
    end: date = ends[int(_COVERAGE_QUANTILE * (len(ends) - 1))]
    if not date(year - 1, 1, 1) <= end <= as_of:
        raise TossupError(
            f"`fundraising` {name} has reports up to {end}, but must be of the {year} cycle and "
            f"known by `as_of`, {as_of}."
        )
    return end
