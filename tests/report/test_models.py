"""What each model adds to a report, and the report of a user's model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tossup
from tossup.cli.forecasts import print_forecast
from tossup.forecasters.registry import FORECASTERS
from tossup.report.formatting import format_probability
from tossup.report.models.findings import MODEL_FINDINGS
from tossup.report.models.registry import MODEL_REPORTS
from tossup.report.page import render_forecast_page

COMMON_CHARTS = "probability, winner, margin, distribution, path"


def simulate_margins(inputs):
    """Return draws that favour the Republican side, with one shared error."""
    rng = np.random.default_rng(0)
    race_ids = inputs.races["race"].to_list()
    margins = rng.normal(-3, 4, (300, 1)) + rng.normal(0, 2, (300, len(race_ids)))
    return pl.DataFrame(margins, race_ids, orient="row")


def test_every_model_report_belongs_to_a_built_in_model():
    assert MODEL_REPORTS.keys() | MODEL_FINDINGS.keys() <= FORECASTERS.keys()


def test_model_findings_and_charts_are_omitted_from_a_conditional_forecast():
    forecast = tossup.forecast("president-2016", model="meta-margin", draws=2_000)
    texts = ("The Meta-Margin is", "The exact distribution of electors")
    page = render_forecast_page(forecast)
    assert all(text in page for text in texts)
    assert tossup.chart(forecast, "electors").to_dict(validate=True)["layer"]

    conditional_forecast = forecast.given("FL=D")
    page = render_forecast_page(conditional_forecast)
    assert not any(text in page for text in texts)
    with pytest.raises(tossup.TossupError, match=f"one of {COMMON_CHARTS}; got"):
        tossup.chart(conditional_forecast, "electors")


@pytest.mark.parametrize(
    ("name", "html_name", "terminal_name"),
    [
        ("meta-margin", "meta-margin (custom)", "meta-margin (custom)"),
        ("<b>{0}\x1b", "&lt;b&gt;{0}", "<b>{0}?"),
    ],
)
def test_user_model_gets_only_the_common_report(
    name, html_name, terminal_name, monkeypatch, capsys
):
    monkeypatch.setattr(simulate_margins, "__name__", name)
    forecast = tossup.forecast("president-2016", model=simulate_margins, out="out")
    page = Path("out/report.html").read_text(encoding="utf-8").partition("<script")[0]
    assert f"2016 presidential forecast by the model {html_name}" in page
    assert "Trump is favoured to win" in page
    assert f">{format_probability(forecast.control['president']['p_rep'])}</b>" in page
    assert (page.count("<figure"), page.count("<tr data-race")) == (3, 56)
    unavailable = ("Meta-Margin", "over time", "its trend", "pollsters lean", "miss together")
    assert not any(text in page for text in unavailable)
    with pytest.raises(tossup.TossupError, match=f"one of {COMMON_CHARTS}; got"):
        tossup.chart(forecast, "electors")
    print_forecast(forecast)
    assert f", by the model {terminal_name}\n" in capsys.readouterr().out


def test_user_model_report_has_every_office(public_data):
    forecast = tossup.forecast(2020, model=simulate_margins)
    page = render_forecast_page(forecast)
    assert page.count("<figure") == 3 * len(forecast.offices) == 12
    assert page.count("<tr data-race") == forecast.races.height


@pytest.mark.parametrize(
    ("columns", "is_explained"),
    [
        ({"donor": ["Ana"], "dollars": [5]}, False),
        ({"race": [1], "source": ["x"], "points": [1.0]}, False),
        ({"race": ["president-PA"], "source": ["x"], "points": ["many"]}, False),
        ({"race": ["president-PA"], "source": ["x"], "points": [float("nan")]}, False),
        ({"points": [2], "source": ["my index"], "race": ["president-PA"], "extra": [0]}, True),
    ],
)
def test_user_table_named_contributions_may_have_any_columns(columns, is_explained):
    def add_table(inputs):
        forecast = tossup.forecast("president-2028", model=simulate_margins)
        tables = {"contributions": pl.DataFrame(columns), "neighbours": pl.DataFrame({"x": [1]})}
        return replace(forecast, tables=tables)

    tossup.forecast("president-2028", model=add_table, out="out")
    assert ("my index" in Path("out/report.html").read_text(encoding="utf-8")) == is_explained
    if is_explained:
        assert tossup.explain("out", "PA").contributions["source", "points"].rows() == [
            ("my index", 2)
        ]
    else:
        with pytest.raises(tossup.TossupError, match="records no contributions"):
            tossup.explain("out", "PA")
