"""The charts of the model `two-sided`."""

from dataclasses import replace

import altair as alt
import polars as pl

from tossup.forecasts.forecast import Forecast
from tossup.report.color_schemes import COLOR_SCHEMES
from tossup.report.maps import plot_state_map
from tossup.report.models.base import ChartSection, ModelReport, PartyTableSection, Section
from tossup.report.style import (
    DEM_COLOR,
    LEGEND,
    NEUTRAL,
    REP_COLOR,
    TEXT_COLOR,
    apply_style,
    build_chart,
)

_PARTY_SCALE = alt.Scale(domain=["Democrat", "Republican"], range=[DEM_COLOR, REP_COLOR])
# The model's author calls these states toss-ups, but the page uses that word for even odds.
_OVERLAP_LABEL = "Intervals overlap"
_WINNER_COLORS = {"Republican": REP_COLOR, _OVERLAP_LABEL: NEUTRAL, "Democrat": DEM_COLOR}
_MARGIN_SCHEME = replace(COLOR_SCHEMES["margin"], column="margin_of_all")
_CHART_WIDTH, _ROW_HEIGHT = 400, 17  # pixels


def _build_sections(forecast: Forecast) -> list[Section]:
    states = forecast.tables["states"]
    return [
        ChartSection(
            "Predicted winners",
            "A state is grey where the 90% intervals of the parties' shares overlap. Districts "
            "follow their states.",
            _plot_winner_map(forecast, legend=False),
            states.select("state", "margin_of_all", intervals_overlap="toss_up"),
            _WINNER_COLORS,
        ),
        ChartSection(
            "Margins",
            "In points of all votes. Each shade starts at the lead that is shown.",
            _plot_margin_map(forecast, legend=False),
            states.select("state", "dem_share", "rep_share", "margin_of_all"),
            _MARGIN_SCHEME.colors,
        ),
        PartyTableSection(
            "The pooled models",
            "A party's percent of all votes. Each demographic term is a change in that group's "
            "percent.",
            "Term",
            _format_coefficients(forecast.tables["coefficients"]),
        ),
        ChartSection(
            "The states' own models",
            "How well a state's late polls fit its earlier votes. A negative figure leaves the "
            "state to the pooled model, and a fit on two elections has none.",
            _plot_r_squared(forecast),
            states.select("state", "dem_r2", "rep_r2"),
        ),
        ChartSection(
            "Cross-validation",
            "Each earlier election is left out in turn. The model that calls more of them gets "
            "more weight.",
            _plot_cross_validation(forecast),
            states.select("state", "elections", "pooled_right", "state_right", "weight"),
        ),
        ChartSection(
            "Intervals",
            "The central 90% of 300 bootstrap fits, with 1,000 draws from each.",
            _plot_share_intervals(forecast),
            states.select("state", "^.*_share.*$"),
        ),
    ]


def _format_coefficients(coefficients: pl.DataFrame) -> list[list[str]]:
    """Format one row for each term of the pooled regressions, with a value for each party."""
    rows = []
    for term, *values in coefficients.pivot("party", index="term").iter_rows():
        format_spec = ".0f" if term == "rows" else ".3f"  # "rows" is the number of observations.
        rows.append([term, *("" if v is None else format(v, format_spec) for v in values)])
    return rows


def _plot_winner_map(forecast: Forecast, *, legend: bool = True) -> alt.LayerChart:
    """Map each state's predicted winner, and the toss-ups."""
    races = COLOR_SCHEMES["winner"].classify_races(forecast.races)
    category = pl.when("toss_up").then(pl.lit(_OVERLAP_LABEL)).otherwise("category")
    return plot_state_map(races.with_columns(category=category), _WINNER_COLORS, legend=legend)


def _plot_margin_map(forecast: Forecast, *, legend: bool = True) -> alt.LayerChart:
    """Map each state's margin in points of all votes, rather than of the two-party vote."""
    races = _MARGIN_SCHEME.classify_races(forecast.races)
    return plot_state_map(races, _MARGIN_SCHEME.colors, legend=legend)


def _plot_r_squared(forecast: Forecast) -> alt.LayerChart:
    """Plot the adjusted R² of each state's regression, for each party."""
    states = forecast.tables["states"].drop_nulls("rep_r2").sort("rep_r2", descending=True)
    points = (
        _build_party_chart(states, "r2")
        .mark_circle(size=70, opacity=0.85, aria=False)
        .encode(x=alt.X("r2:Q", title="Adjusted R\N{SUPERSCRIPT TWO}").axis(tickCount=5))
    )
    return _build_state_row_chart(states, points)


def _plot_cross_validation(forecast: Forecast) -> alt.LayerChart:
    """Plot each model's leave-one-election-out accuracy in each state."""
    accuracies = {
        "Pooled model": pl.col("pooled_right") / pl.col("elections"),
        "State's model": pl.col("state_right") / pl.col("elections"),
    }
    states = (
        forecast.tables["states"]
        .filter(pl.col("elections") > 0)
        .select("state", **accuracies)
        .sort(*accuracies, "state")
    )
    points = (
        build_chart(states.unpivot(index="state", variable_name="model", value_name="accuracy"))
        .mark_point(aria=False, opacity=1)
        .encode(
            x=alt.X("accuracy:Q", title="Winners called right").axis(format="%", tickCount=5),
            shape=alt.Shape("model:N", legend=LEGEND).scale(range=["circle", "cross"]),
            size=alt.Size("model:N", legend=LEGEND).scale(range=[150, 30]),
            color=alt.value(TEXT_COLOR),
        )
    )
    return _build_state_row_chart(states, points)


def _plot_share_intervals(forecast: Forecast) -> alt.LayerChart:
    """Plot each party's vote share in each state, with its 90% interval."""
    states = forecast.tables["states"].sort("margin_of_all", descending=True)
    base = _build_party_chart(states, "share", "share_p05", "share_p95").encode(yOffset="party:N")
    x = alt.X("share_p05:Q", title="Percent of all votes").scale(zero=False).axis(tickCount=8)
    return _build_state_row_chart(
        states,
        base.mark_rule(strokeWidth=2, aria=False).encode(x=x, x2="share_p95:Q"),
        base.mark_circle(size=35, opacity=1, aria=False).encode(x="share:Q"),
    )


def _build_party_chart(states: pl.DataFrame, *columns: str) -> alt.Chart:
    """Stack the `dem_` and `rep_` versions of `columns` into a chart that is coloured by party."""
    rows = pl.concat(
        states.select(
            "state", party=pl.lit(party), **{column: f"{side}_{column}" for column in columns}
        )
        for side, party in (("dem", "Democrat"), ("rep", "Republican"))
    )
    return build_chart(rows).encode(color=alt.Color("party:N", scale=_PARTY_SCALE, legend=LEGEND))


def _build_state_row_chart(states: pl.DataFrame, *layers: alt.Chart) -> alt.LayerChart:
    """Combine layers into a styled chart with one row for each state, in order."""
    y = (
        alt.Y("state:N", title=None)
        .scale(domain=states["state"].to_list())
        .axis(grid=True, ticks=False, labelPadding=6)
    )
    return apply_style(
        alt.LayerChart(
            layer=[layer.encode(y=y) for layer in layers],
            width=_CHART_WIDTH,
            height=_ROW_HEIGHT * max(states.height, 1),
        )
    )


REPORT: ModelReport = ModelReport(
    build_sections=_build_sections,
    charts={
        "toss-ups": _plot_winner_map,
        "margin-of-all": _plot_margin_map,
        "fits": _plot_r_squared,
        "validation": _plot_cross_validation,
        "intervals": _plot_share_intervals,
    },
)
