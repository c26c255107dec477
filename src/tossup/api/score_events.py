"""The part of `score` that scores forecasts of named events."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from tossup.api.score_names import check_forecast_count, disambiguate_names
from tossup.datasets.sources import resolve_source
from tossup.elections.election_id import ElectionId
from tossup.formatting import format_list
from tossup.readers.forecast_events import EventForecasts, read_event_results
from tossup.readers.table import Source
from tossup.scoring.event_alignment import align_events, resolve_events
from tossup.scoring.event_metrics import score_events
from tossup.scoring.scores import Scores

_INDEPENDENCE_NOTE = (
    "The tests take the events to be independent. If their errors are shared, as among the races "
    "of one election, the p-values are too small."
)


def score_event_files(
    files: Sequence[EventForecasts], results: Source, as_of: date | None, seed: int
) -> Scores:
    """Score forecasts of named events against a table of results.

    Args:
        files: The forecasts.
        results: A file or frame of what happened.
        as_of: The last date of a forecast to score, or None for each event's latest forecast.
        seed: The seed of the simulations behind the p-values.

    Returns:
        The metrics of each forecast.

    Raises:
        TossupError: If the results are invalid, or do not match the forecasts.
    """
    check_forecast_count(sum(file.rows["forecaster"].n_unique() for file in files))
    path, results_name = resolve_source(results, "the results")
    result_rows, notes = read_event_results(path, name=results_name)
    resolutions = resolve_events(result_rows, results_name)
    forecasts = []
    for file in files:
        file_forecasts, file_notes = align_events(file, resolutions, as_of)
        forecasts += file_forecasts
        notes += [*file.notes, *file_notes]
        if as_of is None and file.rows["date"].n_unique() > 1:
            notes.append(f"{file.name}: each event's latest forecast is scored; see `as_of`.")
    names = disambiguate_names(
        [forecast.name for forecast in forecasts], [forecast.source for forecast in forecasts]
    )
    forecasts = [
        replace(forecast, name=name) for forecast, name in zip(forecasts, names, strict=True)
    ]
    event_results, score_notes = score_events(forecasts, seed)
    forecast_events = {event for forecast in forecasts for event in forecast.events}
    if unscored_events := [
        resolution.event
        for resolution in resolutions.values()
        if resolution.winner and resolution.event not in forecast_events
    ]:
        notes.append(f"Results with no forecast: {format_list(unscored_events)}.")
    notes = list(dict.fromkeys([*notes, *score_notes, _INDEPENDENCE_NOTE]))
    return Scores(ElectionId(), [], notes, [], event_results)
