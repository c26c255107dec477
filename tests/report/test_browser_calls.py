"""A reader's calls in a real Chromium, compared with `Forecast.given`."""

import re

import numpy as np
import polars as pl
import pytest
from scipy import special

import tossup
from tossup.forecasts.summaries import compute_histogram_window, compute_majority_path
from tossup.report import theme
from tossup.report.formatting import format_precise_probability, format_probability

# The closest states of 2016, as they voted.
NINE_CALLS = {
    **dict.fromkeys(["PA", "MI", "WI", "FL", "OH", "NC", "IA"], "R"),
    "NH": "D",
    "NV": "D",
}


def format_fragment(calls, prefix="president-"):
    return "#calls=" + ",".join(f"{prefix}{race}:{winner}" for race, winner in calls.items())


def get_control_texts(page):
    return page.locator(".control-probability").all_inner_texts()


def read_numbers(text):
    """Read each number, with the sign of a margin such as R+2.5."""
    matches = re.findall(r"(R?)\+?(\d+\.?\d*)", text.replace("Even", "0"))
    return [-float(value) if party else float(value) for party, value in matches]


def assert_page_matches(page, expected, *, probability_tolerance=0.025, margin_tolerance=0.4):
    """Compare the page's estimates with a forecast's. The tolerances cover both sampling errors."""
    estimates = pl.DataFrame(page.evaluate("pageState.summary.races"), strict=False)
    races = expected.races.join(expected.pivots, on="race", maintain_order="left")
    for key, column, tolerance in [
        ("probability", "p_dem", probability_tolerance),
        ("tippingPoint", "tipping_point", probability_tolerance),
        ("margin", "margin", margin_tolerance),
        ("low", "margin_p05", 3 * margin_tolerance),
        ("high", "margin_p95", 3 * margin_tolerance),
    ]:
        actual = estimates[key].head(races.height)
        np.testing.assert_allclose(actual, races[column], atol=tolerance, err_msg=column)
    for office, control in expected.control.items():
        actual = page.evaluate("id => pageState.summary.offices[id].probabilities", office)
        expected_pair = [control["p_dem"], control["p_rep"]]
        assert actual == pytest.approx(expected_pair, abs=probability_tolerance)


def test_normal_cdf_matches_scipy(report_opener, president_directory):
    points = [-40, -8, -3.001, -2.999, -0.5, 0, 1, 2.999, 3.001, 5]
    page = report_opener(president_directory)
    actual = page.evaluate("points => points.map(computeLogNormalCdf)", points)
    np.testing.assert_allclose(actual, special.log_ndtr(points), rtol=1e-8)


@pytest.mark.parametrize(
    "calls",
    [{"PA": "R"}, NINE_CALLS, {"TX": "D", "MN": "R"}, {"ME": "R", "ME-1": "D", "ME-2": "R"}],
)
def test_calls_match_given(report_opener, president_directory, example, calls):
    page = report_opener(president_directory, format_fragment(calls))
    assert_page_matches(page, example.given(calls), margin_tolerance=0.6)


def test_most_improbable_calls_match_given(report_opener, president_directory):
    example = tossup.forecast("president-2016", draws=200_000)
    page = report_opener(president_directory)
    underdogs = example.races.select("race", pl.when(pl.col("margin") > 0).then(pl.lit("R")))
    every_call = {race: winner or "D" for race, winner in underdogs.iter_rows()}
    for calls in ({"president-DC": "R"}, every_call):
        report_opener(president_directory, format_fragment(calls, prefix=""))
        page.wait_for_function("count => pageState.calls.size === count", arg=len(calls))
        # The margins' standard deviations are tens of points here.
        assert_page_matches(page, example.given(calls), margin_tolerance=1.5)


def test_calls_add_to_the_conditions_of_the_forecast(report_opener, example):
    conditional = example.given({"FL": -1.2, "NH": "D", "US": "D"})
    page = report_opener(tossup.save(conditional, "out"), format_fragment({"MI": "R", "NH": "R"}))
    assert_page_matches(page, conditional.given("MI=R"))
    assert page.locator("tr[data-race=president-FL] .call button").count() == 0


def test_calls_respect_a_condition_on_control(report_opener, example):
    conditional = example.given("president=R")
    page = report_opener(tossup.save(conditional, "out"), format_fragment({"PA": "D"}))
    assert get_control_texts(page) == ["<1%", ">99%"]
    assert_page_matches(page, conditional.given("PA=D"), probability_tolerance=0.04)


@pytest.mark.parametrize("device", ["phone", "desktop"])
def test_visible_content_follows_a_call(report_opener, president_directory, example):
    page, expected = report_opener(president_directory), example.given("PA=R")
    page.get_by_role("button", name="Margin").first.click()
    original_text = page.inner_text("main")
    page.get_by_role("button", name="Call Pennsylvania for Trump").click()

    assert page.inner_text("h1") == "With your calls: Trump is favoured to win"
    control, scenarios = expected.control["president"], expected.scenarios["president"]
    expected_slots = {
        "rep_probability": 100 * control["p_rep"],
        "rep_frequency": 100 * control["p_rep"],
        "dem_mean": control["mean_dem"],
        "president_vote": expected.national["margin"],
        **{key: 100 * probability for key, probability in scenarios.items()},
    }
    for slot, value in expected_slots.items():
        actual = read_numbers(page.inner_text(f"[data-slot={slot}]"))[0]
        assert actual == pytest.approx(value, abs=0.2 if slot == "president_vote" else 2), slot
    assert all(page.locator("[data-slot]").all_inner_texts())

    races = expected.races.join(expected.pivots, on="race")
    races = races.sort("tipping_point", descending=True)
    # The first two are within sampling error of each other, so their order is not compared.
    deciding_names = page.locator("[data-deciding] a").all_inner_texts()
    assert set(deciding_names[:2]) == set(races["name"][:2])
    assert deciding_names[2] == races["name"][2]
    deciding_race = races.filter(pl.col("given").is_null()).row(0, named=True)
    row = page.locator(f"tr[data-race={deciding_race['race']}]")
    power = float(row.locator(".race-power").text_content())
    assert power == pytest.approx(deciding_race["voter_power"], rel=0.2)
    margins = read_numbers(row.locator(".race-margin").inner_text())
    expected_margins = [deciding_race[key] for key in ("margin", "margin_p05", "margin_p95")]
    assert margins == pytest.approx(expected_margins, abs=0.4)
    assert page.get_attribute(".map [data-race=president-PA]", "fill") == "#f5bba7"  # R+0 to R+5
    path_row = page.locator(".majority-path tr", has_text="Pennsylvania")
    assert path_row.locator("td").nth(1).text_content().startswith("R+")
    bins = page.locator(".histogram tbody tr", has_text="Trump").locator("td:last-child")
    rep_total = sum(read_numbers(text)[0] for text in bins.all_text_contents() if "<" not in text)
    assert rep_total == pytest.approx(100 * control["p_rep"], abs=2)
    assert page.is_hidden(".control-history")

    page.get_by_role("button", name="Remove the call: Pennsylvania, Trump").click()
    assert page.inner_text("main") == original_text


def test_contradictory_call_is_refused(report_opener, president_directory):
    page = report_opener(president_directory, format_fragment({"ME-1": "D", "ME-2": "D"}))
    page.get_by_role("button", name="Call Maine for Trump").click()
    assert "Nobody can win Maine and lose each" in page.inner_text("#bottom-panel")
    assert "ME:R" not in page.url


def test_charts_match_the_python_summaries(report_opener, all_offices_directory):
    page, forecast = report_opener(all_offices_directory), tossup.load(all_offices_directory)
    for office in forecast.offices:
        bins = compute_histogram_window(forecast, office).bins.filter(pl.col("chance") > 0)
        cells = page.locator(f"#{office} .histogram tbody tr > *").all_text_contents()
        assert [read_numbers(text)[0] for text in cells[::3]] == bins["low"].to_list()
        expected = [read_numbers(format_precise_probability(p))[0] for p in bins["chance"]]
        # Python and JavaScript round a half differently.
        assert [read_numbers(t)[0] for t in cells[2::3]] == pytest.approx(expected, abs=0.11)
        names = page.locator(f"#{office} .majority-path tbody th").all_text_contents()
        assert names == compute_majority_path(forecast, office)["name"].to_list()


def test_calls_update_every_office(report_opener, all_offices_directory):
    calls = {"house-UT-4": "R", "senate-ME-2": "R", "president-FL": "R"}
    page = report_opener(all_offices_directory, format_fragment(calls, prefix=""))
    expected = tossup.load(all_offices_directory).given(calls)
    assert_page_matches(page, expected, probability_tolerance=0.04, margin_tolerance=0.8)
    actual_joint = page.locator(".joint tbody td:last-child").all_inner_texts()
    expected_joint = (100 * expected.joint_control["chance"]).to_list()[:3]
    assert [read_numbers(t)[0] for t in actual_joint[:3]] == pytest.approx(expected_joint, abs=4)
    assert all(page.locator("[data-slot]").all_inner_texts())


def test_user_model_is_filtered_and_then_approximated(report_opener):
    def simulate_sweep(inputs):
        margins = {race: [-1.0, 2.0] * 150 for race in inputs.races["race"]}
        return pl.DataFrame({**margins, "president-MI": [-3.0, 4.0, 5.0, -6.0, 7.0, 8.0] * 50})

    forecast = tossup.forecast("president-2016", model=simulate_sweep, out="out")
    page = report_opener("out", format_fragment({"MI": "D"}))
    expected = forecast.given("MI=D")
    assert get_control_texts(page)[0] == format_probability(expected.control["president"]["p_dem"])
    assert "fitted" not in page.inner_text("#calls")
    page.get_by_role("button", name="Call Pennsylvania for Clinton").click()
    page.get_by_role("button", name="Call Ohio for Trump").click()
    assert "a distribution fitted to them" in page.inner_text("#calls")
    assert page.get_attribute(".map [data-race=president-OH]", "fill") == theme.REP_COLOR
    assert "NaN" not in page.inner_html("main")
    page.click("tr[data-race=president-PA] .race-name")
    assert page.locator("dialog h3").all_inner_texts() == ["Its polls"]
