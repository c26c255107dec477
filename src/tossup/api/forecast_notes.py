"""The notes that a reader needs before quoting a forecast."""

import polars as pl

from tossup.api.assumptions import EXCLUDED_PARTISAN, EXCLUDED_POLLSTER
from tossup.datasets.roster_notes import describe_roster_assumptions
from tossup.elections.election import Election
from tossup.elections.race_keys import NATION
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasters.poll_labels import format_user_rows
from tossup.forecasters.registry import Forecaster
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.notes import Note, add_advice, build_caption_note, restrict_to_operator
from tossup.forecasts.staleness import describe_stale_polls
from tossup.formatting import format_list
from tossup.model.poll_arrays import DEFAULT_SAMPLE_SIZE
from tossup.polls.cleaning import MISTYPED, OTHER_MATCHUP, CleanedPolls

MISSING_SAMPLE_SIZE_FRACTION = 0.05  # of the polls; above this, the reader is told


def build_notes(
    forecast: Forecast,
    forecaster: Forecaster,
    inputs: ForecastInputs,
    roster_election: Election,
    *,
    has_edited_roster: bool,
) -> list[str]:
    """Describe a forecast's model, assumptions and missing or suspect inputs.

    Args:
        forecast: The forecast.
        forecaster: Its model.
        inputs: Its inputs.
        roster_election: The election with the roster's nominees, before polls replaced any.
        has_edited_roster: Whether the user supplied a roster.

    Returns:
        The notes, most important first.
    """
    polls = inputs.cleaned_polls
    has_ratings = forecast.attribution is not None and inputs.design.ratings is not None
    notes = [
        *_describe_model(forecast, forecaster, inputs),
        *map(build_caption_note, filter(None, [describe_stale_polls(forecast)])),
        *describe_roster_assumptions(
            inputs.roster.filter(pl.col("office").is_in(forecast.offices)),
            forecast.election,
            forecast.year,
            edited=has_edited_roster,
        ),
        *restrict_to_operator([*polls.notes, *_describe_suspect_polls(forecast, polls)]),
        *_describe_missing_polls(forecast, roster_election, polls, has_ratings=has_ratings),
    ]
    if has_edited_roster:
        notes += _describe_unpolled_nominees(forecast, polls)
    notes += _describe_matchup(inputs)
    replaced = [
        f"{race}, {matchup}"
        for race, matchup in polls.nominees.items()
        if matchup != roster_election.nominees[race]
    ]
    if replaced:
        matchups = format_list(replaced, separator="; ")
        notes.append(f"These match-ups are those of the latest polls: {matchups}.")
    missing_count = forecast.polls.filter("kept")["sample_size"].null_count()
    is_common = missing_count > MISSING_SAMPLE_SIZE_FRACTION * forecast.polls_used
    if is_common and not inputs.has_original_polls:
        notes.append(
            f"Polls with no sample size ({missing_count:,}) count as {DEFAULT_SAMPLE_SIZE} people."
        )
    name_column = "name" if len(forecast.offices) == 1 else "race"
    if races := forecast.races.filter("strong_third")[name_column].to_list():
        notes.append(
            f"A third candidate is strong in {format_list(races)}, where the odds are only of "
            "whether the Democrat finishes ahead of the Republican."
        )
    return notes


def _describe_model(
    forecast: Forecast, forecaster: Forecaster, inputs: ForecastInputs
) -> list[str]:
    """Name a non-default model or setting. The list is empty for the defaults."""
    notes = []
    if forecaster.description:
        data = ", on its original data" if inputs.has_original_polls else ""
        notes.append(f"This is not tossup's own forecast. It is {forecaster.description}{data}.")
    changed = [
        f"{name.replace('_', '-')}={('off', 'on')[value] if isinstance(value, bool) else value}"
        for name, value in forecast.settings.items()
        if value != forecaster.default_settings[name]
    ]
    if changed:
        values = ", ".join(changed)
        caption = f"Changed with settings: {values}."
        notes.append(
            Note(f"Changed with `settings`: {values}.", reader_text=caption, caption=caption)
        )
    return notes


def _describe_suspect_polls(forecast: Forecast, polls: CleanedPolls) -> list[str]:
    rows_by_file = format_user_rows(forecast.polls.filter(reason=MISTYPED), polls.inputs)
    return [
        f"Left out of {file}, as {MISTYPED}: row {rows}. Check the values."
        for file, rows in rows_by_file.items()
    ]


def _describe_unpolled_nominees(forecast: Forecast, polls: CleanedPolls) -> list[str]:
    questions = forecast.polls.filter(~pl.col("kept").any().over("race"), reason=OTHER_MATCHUP)
    races = questions["race"].unique(maintain_order=True)
    matchups = [f"{race}, {polls.nominees[race]}" for race in races if race in polls.nominees]
    if not matchups:
        return []
    return [
        add_advice(
            f"Every poll is of another match-up in {format_list(matchups, 6, separator='; ')}.",
            "Check the roster's names against polls.csv.",
        )
    ]


def _describe_missing_polls(
    forecast: Forecast, election: Election, polls: CleanedPolls, *, has_ratings: bool
) -> list[str]:
    if not forecast.polls_used:
        basis = "the prior and the expert ratings" if has_ratings else "the prior alone"
        if {MISTYPED, EXCLUDED_POLLSTER, EXCLUDED_PARTISAN} & set(forecast.polls_dropped):
            return [f"No poll is left, so this is {basis}."]
        if question_count := forecast.polls.height:
            return [
                add_advice(
                    f"None of the {question_count:,} questions had been published by "
                    f"{forecast.as_of}, so this is {basis}.",
                    "Choose a later `as_of`.",
                )
            ]
        return [
            add_advice(
                f"There are no polls of {election.name}, so this is {basis}.",
                "Give some with `polls`.",
            )
        ]
    races = polls.kept.filter(pl.col("race") != f"house-{NATION}")["race"]
    polled_offices = set(races.str.split("-").list.first())
    notes = [
        f"No {office} race has a poll, so those rest on the prior and on other polls."
        for office in forecast.offices
        if office not in polled_offices
    ]
    if forecast.vice_president and election.office and "president" not in polled_offices:
        notes.append(
            "The vice president breaks a tie. With no presidential polls, that race is inferred "
            "from the others."
        )
    return notes


def _describe_matchup(inputs: ForecastInputs) -> list[str]:
    matchup, notes = inputs.cleaned_polls.matchup, []
    if matchup and not inputs.design.election.matchups:
        notes.append(f"There are no nominees yet. The match-up is {matchup}.")
    if matchup and matchup.since and matchup.since <= inputs.as_of:
        notes.append(f"The match-up became {matchup} on {matchup.since}. The history starts then.")
    return notes
