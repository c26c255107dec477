"""The HTML report of a forecast.

mypy cannot check a template. So the templates get only text, charts, frames and dictionaries with
explicit keys, and every attribute and function of the library is reached from Python.
"""

from typing import Any

from threadpoolctl import threadpool_limits

from tossup.datasets.catalog import get_credits
from tossup.forecasts.evidence import (
    compute_control_history,
    list_weighted_polls,
    select_history_dates,
    select_notable_pollsters,
    summarize_house_effects,
)
from tossup.forecasts.forecast import Forecast
from tossup.report import reader_text
from tossup.report.color_schemes import COLOR_SCHEMES
from tossup.report.forecast_text import describe_data_coverage, format_title
from tossup.report.formatting import PARTY_NAMES, TERMS, format_margin, format_probability
from tossup.report.models.base import ChartSection, Section
from tossup.report.models.findings import describe_findings
from tossup.report.models.registry import get_model_report
from tossup.report.office_context import build_office_context
from tossup.report.rendering import render_page
from tossup.report.script_data import MAX_DROPPED_POLLS, build_script_data

MAX_JOINT_OUTCOMES = 6
MIN_JOINT_PROBABILITY = 0.01
# These are concatenated into one script, in this order.
_SCRIPT_FILES = (
    "common.js",
    "truncated_t.js",
    "draws.js",
    "summary.js",
    "plot.js",
    "charts.js",
    "map.js",
    "race_table.js",
    "race_dialog.js",
    "office.js",
    "calls.js",
    "navigation.js",
)


def render_forecast_page(forecast: Forecast, *, template: str = "page.html", **context: Any) -> str:
    """Render a forecast's report.

    Args:
        forecast: The forecast, by any model.
        template: page.html, or a template that extends it.
        context: More variables for `template`.

    Returns:
        A self-contained HTML page. Its script draws the charts, except a published model's own,
        which need vl-convert.
    """
    with threadpool_limits(1, "blas"):
        polls = list_weighted_polls(forecast)
        has_history = bool(select_history_dates(forecast))
        control_history = compute_control_history(forecast) if has_history else None
        script_data = build_script_data(forecast, polls, control_history)
    model_report = get_model_report(forecast)
    offices = forecast.offices
    house_effects = summarize_house_effects(polls)
    dateline = reader_text.format_dateline(forecast)
    script_data |= {
        "assumptions": reader_text.describe_assumptions(forecast),
        "houseEffects": select_notable_pollsters(house_effects)["pollster", "house_effect"].rows(),
        "jointControl": {
            "officeIds": [office for office in offices if office != "governor"],
            "maxOutcomes": MAX_JOINT_OUTCOMES,
            "minProbability": MIN_JOINT_PROBABILITY,
        },
    }
    return render_page(
        template,
        {},
        scripts=_SCRIPT_FILES,
        export_date=dateline,
        export_source=reader_text.format_poll_source(forecast),
        dateline=dateline,
        title=format_title(forecast),
        year=forecast.year,
        as_of=forecast.as_of,
        data_coverage=describe_data_coverage(forecast),
        findings=describe_findings(forecast),
        notes=reader_text.list_reader_notes(forecast),
        joint_control=_build_joint_control_context(forecast) if len(offices) > 1 else None,
        offices=[build_office_context(forecast, office) for office in offices],
        legends={name: scheme.colors for name, scheme in COLOR_SCHEMES.items()},
        model_sections=list(map(_build_section_context, model_report.build_sections(forecast))),
        house_effects=[
            (pollster, poll_count, format_margin(effect))
            for pollster, poll_count, effect in house_effects[
                "pollster", "polls", "house_effect"
            ].rows()
        ],
        dropped_counts=forecast.polls_dropped,
        max_dropped_polls=MAX_DROPPED_POLLS,
        seed=forecast.seed,
        input_names=list(forecast.inputs),
        credits=get_credits(forecast.inputs.values()),
        script_data=script_data,
        **context,
    )


def _build_joint_control_context(forecast: Forecast) -> dict[str, Any]:
    """Build the table of the likeliest combinations of winners."""
    joint_control = forecast.joint_control
    outcomes = [
        {
            "winners": [(winner.lower(), PARTY_NAMES.get(winner, "A tie")) for winner in winners],
            "probability": format_probability(probability),
        }
        for *winners, probability in joint_control.head(MAX_JOINT_OUTCOMES).iter_rows()
        if probability >= MIN_JOINT_PROBABILITY
    ]
    headers = [TERMS[office].title for office in joint_control.columns[:-1]]
    return {"headers": headers, "outcomes": outcomes}


def _build_section_context(section: Section) -> dict[str, Any]:
    context = {"heading": section.heading, "caption": section.caption}
    if isinstance(section, ChartSection):
        return {**context, "chart": section.chart, "data": section.data, "legend": section.legend}
    return {**context, "chart": None, "row_header": section.row_header, "rows": section.rows}
