"""The `query` command: the probability of any event."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from tossup.api.forecast_object import resolve_forecast
from tossup.api.validation import ensure_list
from tossup.errors import TossupError
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.probability import ProbabilityEstimator
from tossup.limits import check_limit
from tossup.readers.events import EventParser

_SCHEMA = {
    "event": pl.String,
    "probability": pl.Float64,
    "standard_error": pl.Float64,
    "method": pl.String,
}


def query(
    forecast: Forecast | str | os.PathLike[str],
    *events: str | Sequence[str],
    out: str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """Compute the probability of each event, given any conditions of the forecast.

    Args:
        forecast: A forecast, or the directory of a saved forecast.
        *events: Events or lists of events, such as "PA=R", "US>3", "senate=D" or
            "president-electors>=300 and FL=R". docs/scenarios.md has the syntax.
        out: A directory to write the result to, as CSV and as JSON.

    Returns:
        One row for each event: 'event' as it was written, 'probability', its Monte Carlo
        'standard_error', and the 'method': "exact", "draws" or "importance sampling".

    Raises:
        TossupError: If there is no event or too many, one is invalid, or `out` cannot be written.
    """
    texts = [text for item in events for text in ensure_list(item)]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise TossupError(
            f"`events` must be one or more events, such as 'PA=R' or 'senate=D'; got {texts!r}."
        )
    check_limit("events", len(texts), "The query")
    forecast = resolve_forecast(forecast)
    parser, estimator = EventParser(forecast), ProbabilityEstimator(forecast)
    parsed_events = [parser.parse(text) for text in texts]
    with threadpool_limits(1, "blas"):
        estimates = [estimator.estimate(event) for event in parsed_events]
    rows = [
        (text, estimate.probability, estimate.standard_error, estimate.method)
        for text, estimate in zip(texts, estimates, strict=True)
    ]
    probabilities = pl.DataFrame(rows, _SCHEMA, orient="row")
    if out is not None:
        from tossup.storage.result_directories import QUERY_LAYOUT, write_directory

        write_directory(
            Path(out).expanduser(),
            QUERY_LAYOUT,
            metadata={"election": forecast.election},
            json_text=json.dumps(probabilities.to_dicts(), indent=2),
            tables={"query": probabilities},
        )
    return probabilities
