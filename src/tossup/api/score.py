"""The `score` command."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Unpack

import polars as pl

from tossup.api.score_names import assign_distinct_names, check_forecast_count
from tossup.api.score_sources import (
    ForecastSource,
    ForecastSources,
    LoadedForecast,
    filter_forecasters,
    flatten_sources,
    load_forecast_source,
    load_market,
    load_user_results,
)
from tossup.api.validation import validate_budget, validate_date, validate_seed
from tossup.datasets.catalog import RESULT_FILES, get_credits, get_hashes
from tossup.datasets.results import describe_catalog_results, load_catalog_results
from tossup.datasets.rosters import build_roster
from tossup.decisions.betting import DEFAULT_KELLY_FRACTION
from tossup.decisions.spending_evaluation import compute_spending_metrics, find_losing_side
from tossup.elections.calendar import (
    ELECTION_YEARS,
    PRESIDENTIAL_WINNERS,
    get_last_presidential_year,
)
from tossup.elections.control import Chamber
from tossup.elections.election import get_election_day
from tossup.elections.election_id import VOIDED_RACES, ElectionId, parse_election_id
from tossup.elections.race_keys import NATION
from tossup.elections.roster import build_chambers
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.read_options import ReadKeywords, apply_read_options
from tossup.readers.forecast_events import EventForecasts
from tossup.readers.forecast_ratings import convert_ratings, resolve_rating_probabilities
from tossup.readers.forecasts import reject_forecast_rows
from tossup.readers.markets import Market
from tossup.readers.table import Source
from tossup.readers.venues import FeeRule
from tossup.scoring.alignment import AlignedForecast, align_forecasts, align_rows
from tossup.scoring.headline import find_actual_control
from tossup.scoring.matching import add_race_ids, filter_election
from tossup.scoring.predictive import ScoreSettings
from tossup.scoring.score_result import ScoreResult
from tossup.scoring.scores import Scores, score_forecasts
from tossup.stats.copulas import ASSUMED_CORRELATIONS
from tossup.storage.result_directories import SCORES_LAYOUT, check_directory, save_scores

DEFAULT_BUDGET = 100e6  # dollars
MAX_CORRELATION = 0.95


def score(
    *forecasts: ForecastSources,
    election: str | int | None = None,
    results: Source | None = None,
    market: ForecastSource | None = None,
    correlation: float = 0.25,
    as_of: date | str | None = None,
    only: str | Sequence[str] | None = None,
    fee: float | None = None,
    kelly: float = DEFAULT_KELLY_FRACTION,
    budget: float | str = DEFAULT_BUDGET,
    exact: bool = False,
    seed: int = 0,
    rating: Mapping[str, float | str] | None = None,
    out: str | os.PathLike[str] | None = None,
    **read_keywords: Unpack[ReadKeywords],
) -> Scores:
    """Score forecasts against the results, on the races or named events that they all cover.

    Args:
        forecasts: Forecasts, forecast directories, files, frames or catalog names; lists of
            them; or dictionaries of them by name.
        election: Such as "house-2018", or a year for every office.
        results: A file or frame of results, in place of the catalog's.
        market: Prices to bet at, or another forecast whose probabilities serve as prices.
        correlation: The correlation between races to assume for a forecast without draws.
        as_of: Score each daily forecast as it stood on this date. Election day by default.
        only: Keep the forecasters whose names contain any of these strings.
        fee: The fraction of each bet's winnings that the market keeps. By default the venue's own
            rule, 0.1 if the venue is unknown, or 0 if `market` is a forecast.
        kelly: The fraction of the Kelly stakes to bet.
        budget: The dollars that each forecast with draws allocates for the losing side.
        exact: Whether the energy and variogram scores use every draw, however many there are.
        seed: The seed of the simulations behind the p-values.
        rating: The favourite's probability to assume at a level of rating, as {"Lean": 0.75}.
        out: A directory for the tables and the report. Without it, nothing is written.
        **read_keywords: How to read the files; see `ReadKeywords`.

    Returns:
        The metrics of each forecast.

    Raises:
        TossupError: If an option or a file is invalid. The message names the cause and the fix.
    """
    _validate_range("correlation", correlation, MAX_CORRELATION)
    fee_rule = None if fee is None else FeeRule(winnings_rate=fee)
    _validate_range("kelly", kelly, 1)
    if election is None and results is None:
        raise TossupError("One of `election` or `results` is required; got neither.")
    validate_seed(seed)
    budget = validate_budget(budget)
    as_of = None if as_of is None else validate_date(as_of)
    election_id = ElectionId() if election is None else parse_election_id(election)
    rating_probabilities = resolve_rating_probabilities(rating or {})
    named_sources = flatten_sources(forecasts)
    output_directory = None if out is None else Path(out).expanduser()
    if output_directory is not None:
        sources = [results, market, *(source for _, source in named_sources)]
        input_paths = [source for source in sources if isinstance(source, str | os.PathLike)]
        check_directory(output_directory, SCORES_LAYOUT, input_paths=input_paths)

    with apply_read_options(**read_keywords):
        all_forecasts = [
            load_forecast_source(source, name=name, position=position, is_final=as_of is None)
            for position, (name, source) in enumerate(named_sources, 1)
        ]
        if only:
            all_forecasts = filter_forecasters(all_forecasts, only)
        loaded_forecasts = [item for item in all_forecasts if isinstance(item, LoadedForecast)]
        event_files = [item for item in all_forecasts if isinstance(item, EventForecasts)]
        if event_files:
            from tossup.api.score_events import score_event_files  # Races need none of its imports.

            results = _validate_event_options(event_files, loaded_forecasts, results, market)
            as_of = as_of or (get_election_day(election_id.year) if election_id.year else None)
            scores = score_event_files(event_files, results, as_of, seed)
        elif results is not None:
            files = [loaded.file for loaded in loaded_forecasts]
            outcomes, election_id, notes = load_user_results(results, election_id, files)
        loaded_market = None if market is None else load_market(market)
    if event_files:
        return _save_if_requested(scores, output_directory)
    caveats = describe_catalog_results(election_id) if results is None else []
    if results is None:
        outcomes, notes = load_catalog_results(election_id), list(caveats)

    outcomes = add_race_ids(outcomes)
    loaded_forecasts = [_apply_ratings(item, rating_probabilities) for item in loaded_forecasts]
    chambers = _build_chambers(loaded_forecasts, outcomes, election_id.year)
    aligned, alignment_notes = _align_all(loaded_forecasts, outcomes, election_id, as_of, chambers)
    settings = ScoreSettings(correlation, seed, exact)
    score_results, score_notes = score_forecasts(aligned, election_id, settings)
    notes += alignment_notes + score_notes
    notes += _describe_assumptions(aligned, outcomes, election_id, correlation)
    notes += _describe_ratings(aligned, rating_probabilities)
    score_results = [
        _add_spending(result, outcomes, election_id.year, budget, chambers)
        for result in score_results
    ]
    if any(result.spending for result in score_results):
        notes.append(
            f"The spending evaluation allocates ${budget:,.0f}, with the default response curve "
            "of `tossup allocate`."
        )
    if loaded_market is not None:
        score_results, betting_notes = _add_betting(
            score_results, loaded_market, outcomes, election_id, as_of, fee_rule, kelly
        )
        notes += betting_notes
    for result in score_results:
        notes += [f"{result.forecast.label}: {note}" for note in result.notes]

    # Unofficial results are not from the catalog's files, and a note gives their origin.
    result_credits = _get_result_credits(aligned) if results is None and not caveats else []
    scores = Scores(
        election_id, score_results, list(dict.fromkeys(notes)), result_credits, caveats=caveats
    )
    return _save_if_requested(scores, output_directory)


def _save_if_requested(scores: Scores, output_directory: Path | None) -> Scores:
    if output_directory is not None:
        save_scores(scores, output_directory)
    return scores


def _validate_event_options(
    files: Sequence[EventForecasts],
    race_forecasts: Sequence[LoadedForecast],
    results: Source | None,
    market: ForecastSource | None,
) -> Source:
    """Check that forecasts of named events can be scored, and return `results`."""
    subject = f"{files[0].name} forecasts named events"
    if race_forecasts:
        raise TossupError(
            f"{subject}, and {race_forecasts[0].file.name} forecasts races. Score them separately."
        )
    if results is None:
        raise TossupError(
            f"{subject}, so it needs `results` with the columns 'event' and 'outcome'. If its rows "
            "are candidates in general elections, add a column 'party' instead."
        )
    if market is not None:
        raise TossupError(f"{subject}, and `market` applies only to races. Omit it.")
    return results


def _validate_range(parameter: str, value: float, maximum: float) -> None:
    if not 0 <= value <= maximum:
        raise TossupError(f"`{parameter}` must be from 0 to {maximum}; got {value}.")


def _apply_ratings(loaded: LoadedForecast, probabilities: Mapping[str, float]) -> LoadedForecast:
    """Set the probability of each rated race."""
    rows = loaded.file.rows.with_columns(
        p_dem=convert_ratings(probabilities).fill_null(pl.col("p_dem"))
    )
    return replace(loaded, file=replace(loaded.file, rows=rows))


def _build_chambers(
    loaded_forecasts: Sequence[LoadedForecast],
    outcomes: pl.DataFrame,
    year: int | None,
) -> dict[str, Chamber]:
    """Build the chamber of each office that has results, if its holdovers are needed and known."""
    offices = outcomes["office"].drop_nulls().unique(maintain_order=True)
    chambers = {office: Chamber() for office in offices if office != "senate"}
    if "senate" not in offices or year is None or year not in ELECTION_YEARS:
        return chambers
    needs_control = any(
        loaded.file.draws is not None or NATION in loaded.file.rows["state"]
        for loaded in loaded_forecasts
    )
    if needs_control:
        chamber = build_chambers(build_roster(["senate"], year), year)["senate"]
        vice_president_side = PRESIDENTIAL_WINNERS.get(get_last_presidential_year(year + 1))
        chambers["senate"] = replace(chamber, tie_break=vice_president_side)
    return chambers


def _align_all(
    loaded_forecasts: Sequence[LoadedForecast],
    outcomes: pl.DataFrame,
    election_id: ElectionId,
    as_of: date | None,
    chambers: Mapping[str, Chamber],
) -> tuple[list[AlignedForecast], list[str]]:
    """Align every file with the results. Return the forecasts, with distinct names, and notes."""
    year, dem_control = election_id.year, {}
    for office, chamber in chambers.items():
        control = find_actual_control(outcomes.filter(office=office), office, year, chamber)
        if control is not None:
            dem_control[office] = control
    forecasts, notes = [], []
    for loaded in loaded_forecasts:
        file_forecasts, file_notes = align_forecasts(
            loaded.file,
            outcomes,
            election_id,
            as_of,
            distribution=loaded.distribution,
            dem_control=dem_control,
        )
        is_backtest = bool(
            loaded.creation_date and year and loaded.creation_date > get_election_day(year)
        )
        forecasts += [
            replace(item, label=loaded.labels.get(item.name, item.name), is_backtest=is_backtest)
            for item in file_forecasts
        ]
        notes += [*loaded.file.notes, *file_notes]
    check_forecast_count(len(forecasts))
    return assign_distinct_names(forecasts), notes


def _describe_ratings(
    forecasts: Sequence[AlignedForecast], probabilities: Mapping[str, float]
) -> list[str]:
    """Build the note on the probabilities assumed for ratings, if any forecast has ratings."""
    if not any(forecast.has_ratings for forecast in forecasts):
        return []
    levels = ", ".join(f"{level} {value:.1%}" for level, value in probabilities.items())
    return [
        f"Ratings are scored as these probabilities for the favourite: Toss-up 50%, {levels}. "
        "Change them with `rating`."
    ]


def _describe_assumptions(
    forecasts: Sequence[AlignedForecast],
    outcomes: pl.DataFrame,
    election_id: ElectionId,
    correlation: float,
) -> list[str]:
    """Build the notes on unscored results, a voided race and the assumed correlation."""
    notes = []
    if any(forecast.is_backtest for forecast in forecasts):
        notes.append(
            "A forecast that tossup computed, or whose directory was written, after election day "
            "is marked as a backtest."
        )
    forecasts = [forecast for forecast in forecasts if not forecast.is_headline_only]
    offices = {forecast.office for forecast in forecasts}
    scored_ids = {race_id for forecast in forecasts for race_id in forecast.races["race"]}
    unscored_ids = [
        race_id
        for race_id, office in outcomes.select("race", "office").iter_rows()
        if race_id not in scored_ids and (office in offices or (office is None and offices))
    ]
    if unscored_ids:
        notes.append(f"Results with no forecast: {format_list(unscored_ids)}.")
    if (voided_id := VOIDED_RACES.get(election_id.year or 0)) in scored_ids:
        notes.append(f"The count in {voided_id} was voided. It is scored as `results` gives it.")
    elif voided_id and voided_id.partition("-")[0] in offices:
        notes.append(f"The count in {voided_id} was voided, so it is not scored.")
    if any(forecast.draws is None for forecast in forecasts):
        notes.append(
            "Where a forecast has no draws, its races are assumed to have a correlation of "
            f"{correlation:g}. A verdict is given only if it holds from "
            f"{min(ASSUMED_CORRELATIONS):g} to {max(ASSUMED_CORRELATIONS):g}."
        )
    return notes


def _add_spending(
    result: ScoreResult,
    outcomes: pl.DataFrame,
    year: int | None,
    budget: float,
    chambers: Mapping[str, Chamber],
) -> ScoreResult:
    """Add the spending evaluation, if the forecast has draws and its office has a losing side."""
    office = result.forecast.office
    if (
        result.forecast.draws is None
        or year is None
        or not ELECTION_YEARS[0] <= year <= ELECTION_YEARS[-1]
    ):
        return result
    if office is None or (chamber := chambers.get(office)) is None:
        return result
    office_outcomes = filter_election(outcomes, ElectionId(office))
    losing_side = find_losing_side(office_outcomes, office, year, chamber)
    if losing_side is None:
        return result
    spending = compute_spending_metrics(result.predictive, losing_side, year, budget)
    return replace(result, spending=spending)


def _add_betting(
    score_results: Sequence[ScoreResult],
    market: Market,
    outcomes: pl.DataFrame,
    election_id: ElectionId,
    as_of: date | None,
    user_fee_rule: FeeRule | None,
    kelly_fraction: float,
) -> tuple[list[ScoreResult], list[str]]:
    """Add each forecast's bets. Return the new results, and notes on the market."""
    # This imports scipy.optimize, which is slow.
    from tossup.decisions.betting_evaluation import compute_betting_metrics, select_fee_rule

    market_rows, alignment_notes = align_rows(market.file, outcomes, election_id, as_of)
    if len({result.forecast.office for result in score_results}) > 1:
        reject_forecast_rows(
            market.file,
            market_rows.filter(pl.col("office").is_null(), race=NATION),
            "US could mean control of any of several offices. Name one in a column 'office'.",
        )
    fee_rule = user_fee_rule or select_fee_rule(market)
    updated_results = []
    for result in score_results:
        betting, notes = compute_betting_metrics(
            result.predictive,
            market_rows,
            outcomes,
            election_id.year,
            fee=fee_rule,
            kelly_fraction=kelly_fraction,
        )
        updated_results.append(replace(result, betting=betting, notes=(*result.notes, *notes)))
    if all(result.betting is None for result in updated_results):
        raise TossupError(
            f"{market.file.name} offers no bet on the races scored. Races with a strong third "
            "candidate are excluded. A bet on control needs results for president or the House, "
            "and a forecast that has every race or a row for US."
        )
    terms_note = (
        f"Bets are at the prices of {market.file.name}, less {fee_rule}. Flat stakes "
        f"are $1 a bet; the others are {kelly_fraction:g} of the Kelly stakes."
    )
    return updated_results, [*market.file.notes, *alignment_notes, terms_note]


def _get_result_credits(forecasts: Sequence[AlignedForecast]) -> Sequence[str]:
    """Get the publishers of the catalog's results for the offices scored."""
    offices = {forecast.office for forecast in forecasts}
    names = [name for office, files in RESULT_FILES.items() if office in offices for name in files]
    return get_credits(get_hashes(*names).values())
