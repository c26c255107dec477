"""The charts of the model `meta-margin`."""

import altair as alt
import polars as pl

from tossup.elections.control import compute_majority
from tossup.forecasts.forecast import Forecast
from tossup.report.forecast_text import format_total_label, get_side_names
from tossup.report.models.base import ChartSection, ModelReport, Section
from tossup.report.style import DEM_COLOR, REP_COLOR, TEXT_COLOR, build_chart, build_wide_chart

# Totals of electors that are less probable than these are left out.
_MIN_PLOTTED_PROBABILITY = 1e-5
_MIN_TABULATED_PROBABILITY = 0.0005


def _build_sections(forecast: Forecast) -> list[Section]:
    dem_name, _ = get_side_names(forecast, "president")
    return [
        ChartSection(
            "The exact distribution of electors",
            "Each state is won with the chance that its median poll gives, independently of the "
            "others.",
            _plot_elector_distribution(forecast),
            forecast.tables["electors"].filter(pl.col("chance") > _MIN_TABULATED_PROBABILITY),
        ),
        ChartSection(
            "The chance as the error grows",
            f"{dem_name}'s chance of winning. The dot is this forecast.",
            _plot_error_curve(forecast),
            forecast.tables["error_curve"],
        ),
    ]


def _plot_elector_distribution(forecast: Forecast) -> alt.LayerChart:
    """Plot the exact distribution of the Democratic electors."""
    distribution = forecast.tables["electors"].filter(pl.col("chance") > _MIN_PLOTTED_PROBABILITY)
    majority = compute_majority(forecast.get_total_weight("president"))
    x = alt.X("electors:Q", title=format_total_label(forecast, "president")).scale(zero=False)
    bars = (
        build_chart(distribution)
        .mark_rule(strokeWidth=3, aria=False)
        .encode(
            x=x.axis(grid=False, tickCount=8),
            y=alt.Y("chance:Q", title=None).axis(format="%", tickCount=4),
            color=alt.condition(
                f"datum.electors >= {majority}", alt.value(DEM_COLOR), alt.value(REP_COLOR)
            ),
        )
    )
    majority_line = (
        build_chart([{"electors": majority - 0.5}])
        .mark_rule(color=TEXT_COLOR)
        .encode(x="electors:Q")
    )
    return build_wide_chart(bars, majority_line)


def _plot_error_curve(forecast: Forecast) -> alt.LayerChart:
    """Plot the Democratic win probability against the assumed error of the Meta-Margin."""
    x = alt.X("error:Q", title="Error of the Meta-Margin, in points").axis(tickCount=6)
    y = alt.Y("p_dem:Q", title=None).scale(zero=False).axis(format="%", tickCount=5)
    forecast_point = {"error": forecast.settings["error"], "p_dem": forecast.figures["p_dem"]}
    return build_wide_chart(
        build_chart(forecast.tables["error_curve"])
        .mark_line(color=DEM_COLOR, aria=False)
        .encode(x=x, y=y),
        build_chart([forecast_point])
        .mark_circle(color=TEXT_COLOR, size=90, opacity=1, aria=False)
        .encode(x=x, y=y),
    )


REPORT: ModelReport = ModelReport(
    build_sections=_build_sections,
    charts={"electors": _plot_elector_distribution, "error": _plot_error_curve},
)
