"""The `chart` command."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import altair as alt
import polars as pl

from tossup.api.forecast_object import resolve_forecast
from tossup.api.validation import validate_office
from tossup.elections.race_keys import NATION
from tossup.errors import TossupError
from tossup.forecasts.evidence import (
    compute_control_history,
    list_weighted_polls,
    select_history_dates,
    select_margin_history,
    summarize_house_effects,
)
from tossup.forecasts.forecast import Forecast
from tossup.readers.conditions import resolve_race_id
from tossup.report import charts, images, reader_text
from tossup.report.color_schemes import COLOR_SCHEMES
from tossup.report.forecast_text import format_total_label
from tossup.report.formatting import TERMS
from tossup.report.maps import plot_race_map
from tossup.report.models.registry import get_model_report
from tossup.report.rendering import format_source
from tossup.report.style import add_title

if TYPE_CHECKING:
    from tossup.scoring.scores import Scores

PlotFunctions = dict[str, Callable[[], alt.LayerChart]]


def chart(
    source: "Forecast | Scores | str | os.PathLike[str]",
    name: str,
    *,
    office: str | None = None,
    race: str | None = None,
    forecaster: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> alt.LayerChart:
    """Build one of a report's charts, and optionally save it as an image.

    Args:
        source: A forecast, a forecast directory, or scores.
        name: The chart's name, such as "probability". docs/report.md lists them.
        office: The office to chart. By default the forecast's first.
        race: The race of the chart "trend", such as "PA", or "US" for the national vote.
        forecaster: The forecaster whose scores to chart. By default the best.
        out: A `.svg` or `.png` file that does not exist yet. This needs vl-convert.

    Returns:
        An Altair chart with a title, date and source, which a notebook displays.

    Raises:
        TossupError: If `source` has no chart called `name`, or `out` cannot be written.
    """
    if isinstance(source, Forecast | str | os.PathLike):
        is_map = name.casefold() in COLOR_SCHEMES  # A map shows only each race's marginal.
        forecast = resolve_forecast(source, with_draws=not is_map)
        result = _build_forecast_chart(forecast, name, office, race)
    else:
        result = _build_score_chart(source, name, forecaster)
    if out is not None:
        _save_image(result, Path(out).expanduser())
    return result


def _select_chart(plot_functions: PlotFunctions, name: str) -> alt.LayerChart:
    if name.casefold() not in plot_functions:
        raise TossupError(f"`name` must be one of {', '.join(plot_functions)}; got {name!r}.")
    return plot_functions[name.casefold()]()


def _build_score_chart(scores: "Scores", name: str, forecaster: str | None) -> alt.LayerChart:
    """Build a chart of scores, with its title, date and source."""
    # These modules are slow to import, and a forecast's charts do not need them.
    from tossup.report.score_charts import list_score_charts
    from tossup.scoring.scores import Scores

    if not isinstance(scores, Scores):
        raise TossupError(
            "`source` must be a forecast, a forecast directory or scores; got "
            f"{type(scores).__name__}."
        )
    result = _select_chart(list_score_charts(scores, forecaster), name)
    if result.title is not alt.Undefined:
        return result
    subject = ", ".join(filter(None, [name.replace("-", " ").capitalize(), forecaster]))
    data_source = format_source("; ".join(scores.credits))
    return add_title(result, subject, date=f"Scores for {scores.election_id}", source=data_source)


def _build_forecast_chart(
    forecast: Forecast, name: str, office: str | None, race: str | None
) -> alt.LayerChart:
    """Build a forecast's chart, with its title, date, assumptions and source."""
    selected_office = validate_office(office, forecast)
    race_id = None
    if name.casefold() == "trend" and race is not None:
        race_id = _resolve_variable_id(forecast, race, office and selected_office)
    result = _select_chart(_list_forecast_charts(forecast, selected_office, race_id), name)
    office_title = TERMS[selected_office].title
    race_name = reader_text.index_race_names(forecast).get(race_id or "")
    titles = {
        **{scheme: f"{office_title}: each race, by {scheme}" for scheme in COLOR_SCHEMES},
        "distribution": f"{office_title}: {format_total_label(forecast, selected_office)}",
        "path": f"{office_title}: the path to a majority",
        "odds": f"{office_title}: the odds over time",
        "trend": f"{race_name}: the margin over time",
        "pollsters": "How the pollsters lean",
    }
    title = titles.get(name.casefold(), f"{office_title}: {name.casefold().replace('-', ' ')}")
    date = f"{reader_text.format_dateline(forecast)}. {reader_text.describe_assumptions(forecast)}"
    source = format_source(reader_text.format_poll_source(forecast))
    return add_title(result, title, date=date, source=source)


def _resolve_variable_id(forecast: Forecast, race: str, office: str | None) -> str:
    """Resolve a race or national vote. `office` selects among those that `race` could name."""
    variables = forecast.variables
    if race.strip().upper() == NATION:
        has_vote = office in forecast.national_votes
        return f"{office if has_vote else next(iter(forecast.national_votes))}-{NATION}"
    if office is not None:
        variables = [variable for variable in variables if variable.office == office]
    return resolve_race_id(race, variables, forecast.election)


def _list_forecast_charts(forecast: Forecast, office: str, race_id: str | None) -> PlotFunctions:
    """Return the function that plots each chart that `forecast` has, by the chart's name."""
    plot_functions: PlotFunctions = {
        name: partial(plot_race_map, forecast, office, scheme_name=name) for name in COLOR_SCHEMES
    }
    plot_functions["distribution"] = partial(charts.plot_total_distribution, forecast, office)
    plot_functions["path"] = partial(charts.plot_majority_path, forecast, office)
    polls = list_weighted_polls(forecast)
    if select_history_dates(forecast):
        plot_functions["odds"] = partial(_plot_control_history, forecast, office)
        plot_functions["trend"] = partial(_plot_race_history, forecast, race_id, polls)
    house_effects = summarize_house_effects(polls)
    if not house_effects.is_empty():
        plot_functions["pollsters"] = partial(charts.plot_house_effects, house_effects)
    for name, plot in get_model_report(forecast).charts.items():
        plot_functions[name] = partial(plot, forecast)
    return plot_functions


def _plot_control_history(forecast: Forecast, office: str) -> alt.LayerChart:
    return charts.plot_control_history(forecast, office, compute_control_history(forecast))


def _plot_race_history(
    forecast: Forecast, race_id: str | None, polls: pl.DataFrame
) -> alt.LayerChart:
    if race_id is None:
        raise TossupError("The chart 'trend' requires `race`, such as PA or US.")
    is_first_vote = race_id == f"{next(iter(forecast.national_votes))}-{NATION}"
    margin_history = select_margin_history(forecast).filter(
        race=NATION if is_first_vote else race_id
    )
    return charts.plot_margin_history(margin_history, polls.filter(race=race_id))


def _save_image(chart: alt.LayerChart, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".svg", ".png"):
        raise TossupError(f"`out` must end in .svg or .png; got {path}.")
    if not images.is_renderer_available():
        raise TossupError(
            f"Cannot write `out` {path}: saving a chart needs {images.RENDERER_REQUIREMENT}. "
            "Install that extra."
        )
    image = images.render_svg(chart).encode() if suffix == ".svg" else images.render_png(chart)
    try:
        with path.open("xb") as file:
            file.write(image)
    except OSError as error:
        raise TossupError(
            f"Cannot write `out` {path}: {error.strerror}. Choose a new file."
        ) from None
