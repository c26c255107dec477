"""The types with which a model's module declares what it adds to a report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import polars as pl

from tossup.forecasts.forecast import Forecast

if TYPE_CHECKING:
    import altair as alt


@dataclass(frozen=True)
class ChartSection:
    """A section of the page with a chart and the table of its data.

    Attributes:
        heading: The section's heading.
        caption: The text under the heading.
        chart: The chart.
        data: The table.
        legend: For a map, the colour of each category, from the Republican end.
    """

    heading: str
    caption: str
    chart: "alt.LayerChart"
    data: pl.DataFrame
    legend: Mapping[str, str] | None = None


@dataclass(frozen=True)
class PartyTableSection:
    """A section of the page with a table that has a column for each party.

    Attributes:
        heading: The section's heading.
        caption: The text under the heading.
        row_header: The heading of the column of labels.
        rows: Each row's label, Democratic value and Republican value.
    """

    heading: str
    caption: str
    row_header: str
    rows: Sequence[Sequence[str]]


Section = ChartSection | PartyTableSection


@dataclass(frozen=True)
class ModelReport:
    """What a model adds to the report that every forecast has. By default, nothing.

    Attributes:
        build_sections: Returns the sections that follow the offices.
        charts: The function that plots each chart of `tossup.chart`, by the chart's name.
    """

    build_sections: Callable[[Forecast], list[Section]] = lambda forecast: []
    charts: Mapping[str, Callable[[Forecast], "alt.LayerChart"]] = field(default_factory=dict)
