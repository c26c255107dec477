"""The HTML report of a presidential forecast."""

import pickle
import re
from dataclasses import replace

import polars as pl
import pytest

import tossup
from tossup.forecasts.evidence import MAX_OTHER_RACES, summarize_other_races
from tossup.forecasts.notes import Note, add_advice, build_caption_note
from tossup.report import maps
from tossup.report.formatting import format_probability
from tossup.report.page import render_forecast_page
from tossup.report.reader_text import describe_assumptions, list_reader_notes
from tossup.report.rendering import _format_inline_code
from tossup.storage.forecast_notes import decode_notes


def test_page_has_headline_map_and_histogram(example):
    page = render_forecast_page(example)
    assert "Clinton is favoured to win" in page
    assert format_probability(example.control["president"]["p_dem"]) in page
    assert "FiveThirtyEight (licence: CC BY 4.0)" in page
    (state_map,) = re.findall(r"<svg.*?</svg>", page, re.DOTALL)
    labels = set(re.findall(r">([A-Z]{2}(?:-\d)?)</text>", state_map))
    assert labels == {race.removeprefix("president-") for race in example.races["race"]}
    assert not re.search(r"(src|href)=\"(?!data:|#)|url\((?!#)", page)


def test_map_assigns_each_state_a_category(example):
    spec = maps.plot_race_map(example, "president").to_dict(validate=False)
    topology = next(data for data in spec["datasets"].values() if isinstance(data, dict))
    shapes = topology["objects"]["states"]["geometries"]
    categories = {shape["id"]: shape["properties"]["category"] for shape in shapes}
    assert (len(categories), categories["CA"], categories["WY"]) == (51, "Safe D", "Safe R")


def test_candidate_names_are_escaped():
    page = render_forecast_page(
        tossup.forecast("president-2028", matchup=("<script>alert(1)</script>", "<b>Ray"), draws=99)
    )
    assert page.count("<script") == page.count("</script") == 2
    assert "<b>Ray" not in page
    assert "&lt;b&gt;Ray" in page


def test_backticked_text_is_escaped_code():
    expected = "Set <code>as_of</code>, not <code>&lt;b&gt;&amp;\\1</code>, &lt;i&gt;or ` alone."
    assert _format_inline_code("Set `as_of`, not `<b>&\\1`, <i>or ` alone.") == expected


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("There are no polls. Give some with `polls`.", ["There are no polls."]),
        ("Changed with `settings`: fat-tails=off.", ["Changed with settings: fat-tails=off."]),
        ("Left out of polls.csv, as mistyped: row 3. Check the values.", []),
        ("`polls` has 3 empty rows.", []),
        ("Set `as_of` to a later day.", []),
        ("It is old. The flag --polls adds more. It is wide.", ["It is old. It is wide."]),
        ("Given president-ME-2=R.", ["Given a win for Trump in Maine 2."]),
    ],
)
def test_notes_saved_without_audiences_omit_instructions_to_the_operator(example, note, expected):
    assert list_reader_notes(replace(example, notes=decode_notes({"notes": [note]}))) == expected


def test_audience_does_not_depend_on_wording_and_is_saved(example):
    notes = (
        "To date, no poll of Ray.json is known.",
        Note("The frame has 3 empty rows."),
        add_advice("There are no polls.", "Any will do."),
        build_caption_note("Turnout is high."),
    )
    tossup.save(replace(example, notes=notes), "out", report=False)
    forecast = pickle.loads(pickle.dumps(tossup.load("out")))
    assert forecast.notes == notes
    assert list_reader_notes(forecast) == [notes[0], "There are no polls.", "Turnout is high."]
    assert describe_assumptions(forecast) == "Turnout is high."


def test_page_omits_the_notes_on_a_frame_of_polls():
    polls = pl.DataFrame(
        {"state": "PA", "pollster": "Acme", "end_date": "2016-11-01", "sample_size": 800}
        | {"dem": 48, "rep": 44, "color": "red"}
    )
    forecast = tossup.forecast("president-2016", polls=polls, draws=99, shift=2)
    assert any("color" in note for note in forecast.notes)
    assert list_reader_notes(forecast) == [describe_assumptions(forecast)]


def test_notes_are_escaped():
    forecast = tossup.forecast("president-2028", draws=99)
    page = render_forecast_page(
        replace(forecast, notes=(add_advice("It is <b>old.", "Set `as_of`."),))
    )
    assert '<p class="note">It is &lt;b&gt;old.</p>' in page


def test_assumptions_name_the_conditions(example):
    assert describe_assumptions(example) == ""
    assert describe_assumptions(example.given("PA=R")) == "Given a win for Trump in Pennsylvania."
    unnamed = tossup.forecast("president-2028", draws=99).given("PA=R")
    assert describe_assumptions(unnamed) == "Given a win for the Republican in Pennsylvania."


def test_other_races_match_the_explanation(example):
    rows = summarize_other_races(example).filter(race="president-MN")
    expected = tossup.explain(example, "MN").other_races
    assert rows["other"].to_list() == [*expected["race"][:MAX_OTHER_RACES], None]
    assert rows["points"][0] == pytest.approx(expected["points"][0])
    totals = pl.col("points", "polls").sum()
    assert rows.select(totals).row(0) == pytest.approx(expected.select(totals).row(0))
