"""The maps as Altair charts."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl

from tossup.forecasts.forecast import Forecast
from tossup.report.color_schemes import COLOR_SCHEMES, TEXT_COLORS_BY_FILL
from tossup.report.house_cartograms import load_cartogram
from tossup.report.map_layout import (
    MAP_HEIGHT,
    MAP_WIDTH,
    StateLabel,
    build_state_labels,
    compute_map_width,
)
from tossup.report.outlines import load_topology
from tossup.report.style import FONT, FONT_SIZE, LEGEND, TEXT_COLOR, apply_style, build_chart
from tossup.report.theme import NO_RACE_STROKE_COLOR

_PROJECTION = alt.Projection(type="identity", scale=1, translate=[0, 0])


def plot_race_map(
    forecast: Forecast, office: str, *, scheme_name: str = "probability", legend: bool = True
) -> alt.LayerChart:
    """Map an office's races: a cartogram for the House, and the states otherwise.

    Args:
        forecast: The forecast.
        office: One of its offices.
        scheme_name: A key of `COLOR_SCHEMES`.
        legend: Whether to draw a legend.

    Returns:
        The chart.
    """
    scheme = COLOR_SCHEMES[scheme_name]
    races = scheme.classify_races(forecast.races.filter(office=office))
    plot_map = plot_seat_cartogram if office == "house" else plot_state_map
    return plot_map(races, scheme.colors, legend=legend)


def plot_state_map(
    races: pl.DataFrame, colors: Mapping[str, str], *, legend: bool
) -> alt.LayerChart:
    """Map statewide races. A state that has no race is an empty outline.

    Args:
        races: The columns `race`, `office`, `state`, `name` and `category`.
        colors: The colour of each category, from the Republican end.
        legend: Whether to draw a legend.

    Returns:
        The chart.
    """
    topology = load_topology()
    state_properties = {
        shape["id"]: shape["properties"] for shape in topology["objects"]["states"]["geometries"]
    }
    state_labels = build_state_labels(races)
    categories = dict(races["race", "category"].iter_rows())
    labels = [_build_label_row(label, categories[label.race], colors) for label in state_labels]
    for label in labels:
        if label["geography"] in state_properties:
            state_properties[label["geography"]] |= {
                "category": label["category"],
                "race": label["race"],
            }

    empty_states = (
        alt.Chart()
        .transform_filter("!datum.properties.category")
        .mark_geoshape(fill="white", stroke=NO_RACE_STROKE_COLOR, strokeWidth=1, aria=False)
    )
    filled_states = (
        alt.Chart()
        .transform_filter("datum.properties.category")
        .mark_geoshape(stroke="white", strokeWidth=1)
        .encode(
            color=_build_color_encoding("properties.category", colors, legend=legend),
            description="properties.race:N",
        )
    )
    label_base = build_chart(labels).encode(longitude="x:Q", latitude="y:Q")
    squares = (
        label_base.transform_filter("datum.has_square")
        .mark_point(
            shape="M-1.2,-1H1.2V1H-1.2Z",
            size=1150,
            filled=True,
            opacity=1,
            stroke="white",
            strokeWidth=1,
        )
        .encode(
            color=_build_color_encoding("category", colors, legend=legend),
            description="race:N",
        )
    )
    label_text = label_base.mark_text(font=FONT, fontSize=FONT_SIZE, fontWeight="bold").encode(
        text="geography:N",
        fill=alt.Fill("text_color:N", scale=None),
    )
    chart = alt.LayerChart(
        layer=[empty_states, filled_states, squares, label_text],
        projection=_PROJECTION,
        width=compute_map_width(state_labels),
        height=MAP_HEIGHT,
    )
    chart = apply_style(chart.properties(padding=0, autosize="pad" if legend else "none"))
    # The data is attached last, because each of Altair's methods would copy every coordinate.
    chart.data = {"values": topology, "format": {"type": "topojson", "feature": "states"}}
    return chart


def plot_seat_cartogram(
    races: pl.DataFrame, colors: Mapping[str, str], *, legend: bool
) -> alt.LayerChart:
    """Map the House as one tile for each seat.

    Args:
        races: The columns `race`, `state`, `seat` and `category`.
        colors: The colour of each category, from the Republican end.
        legend: Whether to draw a legend.

    Returns:
        The chart.
    """
    seat_counts = dict(races["state"].value_counts().iter_rows())
    layout = load_cartogram(seat_counts)
    tiles = []
    for race_id, state, seat, category in races["race", "state", "seat", "category"].iter_rows():
        x, y = layout.tiles[state, seat]
        tiles.append(
            {
                "x": x,
                "y": y,
                "race": race_id,
                "seat": seat,
                "category": category,
                "text_color": TEXT_COLORS_BY_FILL[colors[category]],
            }
        )
    labels = [{"x": x, "y": y, "state": state} for state, (x, y) in layout.labels.items()]

    tile_size = MAP_WIDTH / layout.width
    position = (
        alt.X("x:Q", axis=None).scale(domain=[0, layout.width], nice=False),
        alt.Y("y:Q", axis=None).scale(domain=[layout.height, 0], nice=False),
    )
    tile_base = build_chart(tiles).encode(*position, description="race:N")
    squares = (
        tile_base.transform_calculate(right="datum.x + 1", bottom="datum.y + 1")
        .mark_rect(stroke="white", strokeWidth=1)
        .encode(
            x2="right:Q",
            y2="bottom:Q",
            color=_build_color_encoding("category", colors, legend=legend),
        )
    )
    district_numbers = tile_base.mark_text(
        font=FONT, fontSize=0.6 * tile_size, dx=tile_size / 2, dy=0.55 * tile_size
    ).encode(text="seat:N", fill=alt.Fill("text_color:N", scale=None))
    state_labels = (
        build_chart(labels)
        .mark_text(
            font=FONT,
            fontSize=0.85 * tile_size,
            fontWeight="bold",
            color=TEXT_COLOR,
            align="left",
            dy=tile_size / 2,
            aria=False,
        )
        .encode(*position, text="state:N")
    )
    chart = alt.LayerChart(
        layer=[squares, district_numbers, state_labels],
        width=MAP_WIDTH,
        height=layout.height * tile_size,
    )
    return apply_style(chart.properties(padding=0))


def _build_color_encoding(field: str, colors: Mapping[str, str], *, legend: bool) -> alt.Color:
    """Build a colour channel whose legend starts at the Democratic end."""
    scale = alt.Scale(domain=list(colors)[::-1], range=list(colors.values())[::-1])
    map_legend = LEGEND.copy()
    map_legend.symbolType, map_legend.symbolSize, map_legend.labelFontSize = "square", 400, 18
    return alt.Color(f"{field}:N", scale=scale, legend=map_legend if legend else None)


def _build_label_row(label: StateLabel, category: str, colors: Mapping[str, str]) -> dict[str, Any]:
    return {
        "geography": label.geography,
        "race": label.race,
        "category": category,
        "x": label.x,
        "y": label.y,
        "has_square": label.has_square,
        "text_color": TEXT_COLOR if label.is_offshore else TEXT_COLORS_BY_FILL[colors[category]],
    }
