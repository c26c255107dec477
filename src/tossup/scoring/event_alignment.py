"""Alignment of forecasts of named events with their results."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import polars as pl
from rapidfuzz import fuzz, process

from tossup.elections.candidate_names import is_same_person
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.readers.field_parsers import parse_boolean, parse_party
from tossup.readers.forecast_events import NO, YES, EventForecasts
from tossup.scoring.row_checks import PROBABILITY_SUM_TOLERANCE

_OTHER_OUTCOME = re.compile(r"(any|all) others?|others?|(the )?field|(some|any)one else")
_MIN_TYPO_SIMILARITY = 80  # rapidfuzz's ratio, from 0 to 100, between a name and its misspelling
_COMBINING_MARKS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class EventResolution:
    """What the results say about one event.

    Attributes:
        event: The event's name, as the results spell it.
        winner: The outcome that happened, or None if no row says so.
        losers: The outcomes that are flagged as not having happened.
    """

    event: str
    winner: str | None
    losers: Sequence[str]


@dataclass(frozen=True)
class AlignedEvent:
    """One forecaster's latest forecast of one event, with its result.

    Attributes:
        probabilities: The probability of each outcome, including the winner.
        winner: The key of `probabilities` that happened.
    """

    probabilities: Mapping[str, float]
    winner: str


@dataclass(frozen=True)
class AlignedEvents:
    """One forecaster's resolved events.

    Attributes:
        name: The forecaster's name.
        source: The name of the file.
        date: The date of the latest forecast, or None if the file has no dates.
        events: The events, by their names in the results.
    """

    name: str
    source: str
    date: date | None
    events: Mapping[str, AlignedEvent]


def resolve_events(rows: pl.DataFrame, source_name: str) -> dict[str, EventResolution]:
    """Group the rows of a results table by event.

    Args:
        rows: From `read_event_results`.
        source_name: The name of the results in messages.

    Returns:
        Each event's resolution, by its normalized name.

    Raises:
        TossupError: If an event has two winners.
    """
    names: dict[str, str] = {}
    winners: dict[str, str] = {}
    losers: dict[str, dict[str, None]] = defaultdict(dict)
    for event, outcome, happened, row_number in rows.iter_rows():
        key = _normalize_name(event)
        names.setdefault(key, event)
        if not happened:
            losers[key][outcome] = None
        elif _normalize_name(winners.setdefault(key, outcome)) != _normalize_name(outcome):
            raise TossupError(
                f"{source_name}, row {row_number}: {event!r} has two outcomes, {winners[key]!r} "
                f"and {outcome!r}. Keep the one that happened, or flag it in a column 'winner'."
            )
    return {
        key: EventResolution(name, winners.get(key), list(losers[key]))
        for key, name in names.items()
    }


def align_events(
    file: EventForecasts, resolutions: Mapping[str, EventResolution], as_of: date | None
) -> tuple[list[AlignedEvents], list[str]]:
    """Split a file by forecaster, and join each event's latest forecast to its result.

    Args:
        file: The forecasts.
        resolutions: From `resolve_events`.
        as_of: The last date to keep, or None for every date.

    Returns:
        The forecasters in order of first appearance, and notes on what was left out.

    Raises:
        TossupError: If probabilities are repeated or do not sum to 1, a winner's name is ambiguous
            or seems misspelt, or a forecaster has no resolved event.
    """
    day = pl.col("date")
    rows = file.rows.filter((day <= (as_of or date.max)).fill_null(True))
    if rows.is_empty():
        raise TossupError(f"{file.name} starts after {as_of}. Check its dates and `as_of`.")
    keys = {event: _normalize_name(event) for event in rows["event"].unique()}
    rows = rows.with_columns(key=pl.col("event").replace_strict(keys))
    rows = rows.filter(day.eq_missing(day.max().over("forecaster", "key")))

    forecasts, notes = [], []
    for (name,), group in rows.group_by("forecaster", maintain_order=True):
        events, unresolved_names, unlisted_winners = {}, [], []
        by_event = group.group_by("key", maintain_order=True).agg(
            pl.col("event").first(), "row", "outcome", "probability"
        )
        for key, event, row_numbers, outcomes, values in by_event.iter_rows():
            location = f"{file.name}, row {row_numbers[0]}: {event!r}"
            probabilities = _collect_probabilities(outcomes, values, location)
            resolution = resolutions.get(key)
            winner = _find_winner(probabilities, resolution, location) if resolution else None
            if resolution is None or winner is None:
                unresolved_names.append(event)
                continue
            if winner not in probabilities:
                unlisted_winners.append(f"{winner!r} in {event}")
            events[resolution.event] = AlignedEvent(
                probabilities | {winner: probabilities.get(winner, 0.0)}, winner
            )
        if not events:
            raise TossupError(
                f"{file.name}: no result matches {format_list(unresolved_names)}. The resolved "
                f"events are {format_list([r.event for r in resolutions.values()]) or 'none'}."
            )
        if len(unlisted_winners) == len(events) > 1:
            raise TossupError(
                f"{file.name} lists none of the winners: {format_list(unlisted_winners)}. Use the "
                "same names for outcomes as the results do."
            )
        if unresolved_names:
            notes.append(f"{name}: no result for {format_list(unresolved_names)}; not scored.")
        if unlisted_winners:
            notes.append(f"{name}: no probability for {format_list(unlisted_winners)}; read as 0.")
        forecasts.append(AlignedEvents(name, file.name, group.select(day.max()).item(), events))
    return forecasts, notes


@lru_cache(maxsize=20_000)
def _normalize_name(text: str) -> str:
    """Ignore case, accents and underscores. Other symbols matter, as in "PA>3" and "PA<3"."""
    unaccented = _COMBINING_MARKS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(unaccented.replace("_", " ").split())


def _collect_probabilities(
    outcomes: Sequence[str], values: Sequence[float], location: str
) -> dict[str, float]:
    """Validate one event's probabilities. A single outcome gets its complement as a second."""
    entries: dict[str, tuple[str, float]] = {}
    for outcome, value in zip(outcomes, values, strict=True):
        if entries.setdefault(_normalize_name(outcome), (outcome, value))[1] != value:
            raise TossupError(
                f"{location} has two probabilities for {outcome!r}. Distinguish the rows with a "
                "column 'outcome', 'forecaster' or 'date'."
            )
    probabilities = dict(entries.values())
    total = sum(probabilities.values())
    if len(probabilities) == 1:
        complement = {True: NO, False: YES, None: "Other"}[_parse_answer(outcomes[0])]
        probabilities.setdefault(complement, 1 - total)
    elif round(abs(total - 1), 9) > PROBABILITY_SUM_TOLERANCE:
        raise TossupError(
            f"{location} has probabilities that sum to {total:.3g}, not 1. Correct them, or give "
            "the remainder to an outcome named Other."
        )
    return probabilities


def _find_winner(
    outcomes: Collection[str], resolution: EventResolution, location: str
) -> str | None:
    """Return the forecast's name for what happened, or the results' name if it has none."""
    winner = resolution.winner
    if winner is None:
        # Several rows without a winner are an unresolved event. One row is the answer "no".
        if len(resolution.losers) != 1 or len(outcomes) != 2:
            return None
        loser = _match_outcome(resolution.losers[0], outcomes, location)
        return next(outcome for outcome in outcomes if outcome != loser) if loser else None
    if match := _match_outcome(winner, outcomes, location):
        return match
    rivals = [outcome for outcome in outcomes if outcome not in resolution.losers]
    similar = process.extractOne(
        winner,
        rivals,
        scorer=fuzz.WRatio,
        processor=_normalize_name,
        score_cutoff=_MIN_TYPO_SIMILARITY,
    )
    answer_count = sum(_parse_answer(outcome) is not None for outcome in outcomes)
    if similar or answer_count == len(outcomes) or _parse_answer(winner) is not None:
        raise TossupError(
            f"{location} has the outcomes {format_list(list(map(repr, outcomes)))}, but its result "
            f"is {winner!r}. Use the same name in both files, or add {winner!r} with its "
            "probability."
        )
    other_outcomes = (name for name in outcomes if _OTHER_OUTCOME.fullmatch(_normalize_name(name)))
    return next(other_outcomes, winner)


def _match_outcome(text: str, outcomes: Collection[str], location: str) -> str | None:
    """Find the outcome that is the same text, answer, party or person as `text`."""
    for is_match in (_is_same_text, _is_same_answer, _is_same_party, _is_surname_of_other):
        matches = [outcome for outcome in outcomes if is_match(text, outcome)]
        if len(matches) > 1:
            raise TossupError(
                f"{location}: the result {text!r} could be {' or '.join(map(repr, matches))}. "
                "Write the full name in the results."
            )
        if matches:
            return matches[0]
    return None


def _parse_answer(text: str) -> bool | None:
    """Parse yes or no in any spelling, and anything else as None."""
    with suppress(ValueError):
        return parse_boolean(text)
    return None


def _is_same_text(first: str, second: str) -> bool:
    return _normalize_name(first) == _normalize_name(second)


def _is_same_answer(first: str, second: str) -> bool:
    return _parse_answer(first) is not None and _parse_answer(first) == _parse_answer(second)


def _is_same_party(first: str, second: str) -> bool:
    return parse_party(first) in ("DEM", "REP") and parse_party(first) == parse_party(second)


def _is_surname_of_other(first: str, second: str) -> bool:
    """Return whether one name is only the other's surname, as "Biden" is of "Joe Biden".

    Two longer names with the same last word need not be people, as with "Labour Party" and
    "Liberal Party", so they never match.
    """
    is_alphabetic = not re.search(r"[\d<>=]", first + second)
    has_bare_surname = 1 in (len(first.split()), len(second.split()))
    return is_alphabetic and has_bare_surname and is_same_person(first, second)
