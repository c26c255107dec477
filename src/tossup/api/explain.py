"""The `explain` command."""

import os
from datetime import date
from pathlib import Path

from tossup.api.forecast_object import resolve_forecast
from tossup.api.validation import validate_date
from tossup.errors import TossupError
from tossup.forecasts.explanation import Explanation, compare_with_earlier_forecast, explain_race
from tossup.forecasts.forecast import Forecast
from tossup.readers.conditions import resolve_race_id


def explain(
    forecast: Forecast | str | os.PathLike[str],
    race: str,
    *,
    since: date | Forecast | str | os.PathLike[str] | None = None,
) -> Explanation:
    """Decompose one race's forecast margin exactly into its sources.

    Args:
        forecast: A forecast, or its directory.
        race: Such as "house-TX-7", or "PA" if that identifies one race. "US" is the national vote.
        since: A date, an earlier forecast or its directory. The change in the margin since then
            is also decomposed.

    Returns:
        The explanation.

    Raises:
        TossupError: If `race` does not identify one race, if `since` is later than the forecast or
            is of another election, or if the model records no contributions.
    """
    forecast = resolve_forecast(forecast, with_draws=False)
    race_id = resolve_race_id(race, forecast.variables, forecast.election)
    earlier_forecast = None
    if isinstance(since, Forecast | os.PathLike) or (
        isinstance(since, str) and Path(since, "summary.json").expanduser().is_file()
    ):
        earlier_forecast = resolve_forecast(since, with_draws=False)
        if earlier_forecast.election != forecast.election:
            raise TossupError(
                f"`since` must be a forecast of {forecast.election}; got one of "
                f"{earlier_forecast.election}."
            )
        since = earlier_forecast.as_of
    since_date = None if since is None else validate_date(since, parameter_name="since")
    if since_date is not None and since_date > forecast.as_of:
        raise TossupError(
            f"`since` must not be after the forecast's date, {forecast.as_of}; got {since_date}."
        )
    explanation = explain_race(forecast, race_id, since=since_date)
    if earlier_forecast is None:
        return explanation
    return compare_with_earlier_forecast(explanation, earlier_forecast)
