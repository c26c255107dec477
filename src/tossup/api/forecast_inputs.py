"""The pipeline from a user's files and options to the inputs of a forecaster."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from tossup.api.election_context import load_election_context
from tossup.api.validation import ensure_list, validate_date, validate_margin, validate_seed
from tossup.datasets.dated_predictors import DatedPredictors, gather_dated_predictors
from tossup.datasets.districts import load_state_table
from tossup.datasets.nominees import apply_matchups
from tossup.datasets.polls import load_built_in_polls
from tossup.datasets.roster_builder import UNKNOWN_LEAN_TEXT
from tossup.datasets.roster_edits import apply_presidential_edits, apply_roster_edits
from tossup.datasets.rosters import build_roster, get_roster_hashes
from tossup.datasets.sources import load_poll_file, resolve_source
from tossup.elections.election import Election, Matchup, get_election_day
from tossup.elections.election_id import ElectionId
from tossup.elections.president import parse_matchup
from tossup.elections.roster import build_election
from tossup.elections.supported import list_modelled_offices
from tossup.errors import TossupError
from tossup.forecasters.inputs import ForecastInputs, OriginalPollLoader, get_first_forecast_date
from tossup.forecasts.notes import restrict_to_operator
from tossup.formatting import format_list
from tossup.limits import LIMITS
from tossup.model.design import build_design_data
from tossup.model.prior import build_model
from tossup.polls.cleaning import clean_polls
from tossup.polls.poll_file import PollFile
from tossup.readers.table import Source

MAX_DRAWS = 2_000_000


@dataclass(frozen=True)
class Provenance:
    """Where a forecast's inputs came from.

    Attributes:
        roster_election: The election with the roster's nominees, before polls replaced any.
        file_hashes: Each input's SHA-256, by name.
        notes: What reading the user's roster had to assume.
    """

    roster_election: Election
    file_hashes: dict[str, str]
    notes: Sequence[str]


def prepare_inputs(
    election_id: ElectionId,
    *,
    polls: Source | Sequence[Source] | None = None,
    races: Source | None = None,
    results: Source | Sequence[Source] | None = None,
    apportionment: Source | None = None,
    as_of: date | str | None = None,
    matchup: str | tuple[str, str] | None = None,
    environment: float | str | None = None,
    draws: int = 1,
    seed: int = 0,
    parameters: str | os.PathLike[str] | None = None,
    fundraising: str | os.PathLike[str] | None = None,
    load_original_polls: OriginalPollLoader | None = None,
    is_single_office: bool = False,
) -> tuple[ForecastInputs, Provenance]:
    """Validate the options, read the roster and the polls, and build the prior.

    Args:
        election_id: A supported election.
        polls, races, results, apportionment, as_of, matchup, environment, draws, seed, parameters,
            fundraising: As for `forecast`.
        load_original_polls: Loads the polls that a published model was first run on. They are
            used if the user gave no polls, roster or matchup.
        is_single_office: Whether to model only the office to be forecast, as published models do.

    Returns:
        The inputs, and their provenance.

    Raises:
        TossupError: If an option or a file is invalid.
    """
    office, year = election_id.office, election_id.year
    assert year is not None
    validate_seed(seed)
    national_margin = None if environment is None else validate_margin(environment, "environment")
    offices = [office] if office and is_single_office else list_modelled_offices(election_id)
    context = load_election_context(
        election_id, results=results, apportionment=apportionment, parameters=parameters
    )
    fitted, past, seat_counts = context.parameters, context.past, context.apportionment
    last_election = max(fitted.last_election, context.last_results_year)
    forecast_date = _validate_as_of(as_of, election_id, last_election)
    has_congress = "congress" in fitted.fits
    baseline = fitted.baseline if "president" in offices else None

    roster = built_in_roster = build_roster(
        offices, year, baseline, as_of=forecast_date, past=past, apportionment=seat_counts
    )
    notes = []
    roster_hashes = get_roster_hashes(year) if has_congress else {}
    if races is not None:
        edits = apply_roster_edits(roster, races, election_id, past)
        if baseline is not None:
            baseline, edited_matchup = apply_presidential_edits(roster, edits.roster, baseline)
            matchup = matchup or edited_matchup
        roster, notes, roster_hashes = edits.roster, edits.notes, edits.inputs | roster_hashes
    _validate_district_leans(built_in_roster, roster, election_id)
    election = build_election(roster, office, year, seat_counts)
    _validate_draws(draws, election)
    nominees = _validate_matchup(matchup, election)

    original_polls = None
    if load_original_polls and polls is None and races is None and nominees is None:
        original_polls = load_original_polls(election, forecast_date)
    cleaned_polls = original_polls or clean_polls(
        _load_polls(polls, election, nominees), election, forecast_date, nominees
    )
    roster = apply_matchups(roster, cleaned_polls.nominees, year, past)

    predictors = DatedPredictors(roster)
    if has_congress:
        predictors = gather_dated_predictors(
            roster, year, forecast_date, fundraising=fundraising, is_required=polls is None
        )
    elif fundraising is not None:
        raise TossupError(f"`fundraising` applies only to Congress; got it for {election.name}.")
    design = build_design_data(
        build_election(roster, office, year, seat_counts),
        roster=predictors.roster,
        states=load_state_table(year, past) if has_congress else None,
        baseline=baseline,
        ratings=predictors.ratings,
        fundraising_date=predictors.fundraising_date,
    )
    national_prior = fitted.national_prior
    if national_margin is not None:
        national_prior = national_prior.shift_to(national_margin)
    days_left = (election.day - forecast_date).days
    inputs = ForecastInputs(
        model=build_model(design, fitted.values, national_prior, days_left=days_left),
        roster=predictors.roster.select(roster.columns),
        cleaned_polls=cleaned_polls,
        as_of=forecast_date,
        last_election=last_election,
        president_party=context.president_party,
        draw_count=draws,
        seed=seed,
        has_original_polls=original_polls is not None,
    )
    file_hashes = {
        **cleaned_polls.inputs,
        **roster_hashes,
        **context.file_hashes,
        **predictors.file_hashes,
        **fitted.file_hashes,
    }
    return inputs, Provenance(
        election, file_hashes, [*context.notes, *restrict_to_operator(notes), *predictors.notes]
    )


def _load_polls(
    polls: Source | Sequence[Source] | None, election: Election, matchup: Matchup | None
) -> list[PollFile]:
    if polls is None:
        return load_built_in_polls(election)
    # A nominee's name may be the name of a column of shares.
    matchups = [election.nominees.get(race.id) for race in election.forecast_races] + [matchup]
    candidates = {
        name: side
        for pair in filter(None, matchups)
        for name, side in ((pair.dem, "DEM"), (pair.rep, "REP"))
        if name
    }
    sources = [resolve_source(item, f"frame {i}") for i, item in enumerate(ensure_list(polls), 1)]
    return [
        load_poll_file(source, name=name, candidates=candidates, election=election)
        for source, name in sources
    ]


def _validate_draws(draws: int, election: Election) -> None:
    max_draws = min(MAX_DRAWS, LIMITS["numbers"] // len(election.forecast_races))
    if not 1 <= draws <= max_draws:
        raise TossupError(f"`draws` must be from 1 to {max_draws:,}; got {draws:,}.")


def _validate_matchup(matchup: str | tuple[str, str] | None, election: Election) -> Matchup | None:
    if matchup is None:
        return None
    if "president" not in election.offices:
        raise TossupError(
            f"`matchup` is {matchup!r}, but {election.name} has no race for president. Edit the "
            f"nominees in the output of `tossup races {election.name}`, and pass that as `races`."
        )
    return parse_matchup(matchup, election)


def _validate_as_of(as_of: date | str | None, election_id: ElectionId, last_election: int) -> date:
    assert election_id.year is not None
    first_date = get_first_forecast_date(last_election)
    forecast_date = validate_date(as_of or max(date.today(), first_date))
    if forecast_date < first_date:
        raise TossupError(
            f"`as_of` must be {first_date} or later, because the inputs of {election_id} use "
            f"the results of {last_election}; got {forecast_date}."
        )
    return min(forecast_date, get_election_day(election_id.year))


def _validate_district_leans(
    built_in: pl.DataFrame, edited: pl.DataFrame, election_id: ElectionId
) -> None:
    """Raise if a forecast of the House has new districts whose leans the user has not set."""
    if election_id.office not in (None, "house"):
        return
    is_unset = pl.col("assumed").str.contains(UNKNOWN_LEAN_TEXT) & (
        pl.col("lean") == edited["lean"]
    )
    is_divided = pl.len().over("office", "state") > 1
    unset = built_in.with_columns(is_unset=is_unset.fill_null(False)).filter(
        pl.col("is_unset").all().over("office", "state"), is_divided
    )
    if states := unset["state"].unique().sort().to_list():
        raise TossupError(
            f"{election_id} has new district maps, and tossup has no leans for the districts of "
            f"{format_list(states)}. Set 'lean' in the output of `tossup races {election_id}`, "
            "and pass it as `races`."
        )
