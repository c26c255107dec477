"""What counts and calls do to a forecast."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import tossup
from tossup.elections.counties import load_counties
from tossup.projection.scales import load_scales
from tossup.projection.turnout import _censor_normal

VOTES = pl.col("dem") + pl.col("rep")
MARGIN = 100 * (pl.sum("dem") - pl.sum("rep")) / VOTES.sum()


def get_race(forecast, race):
    return forecast.races.row(by_predicate=pl.col("race") == race, named=True)


def project_race(forecast, race, dem, rep, **columns):
    return tossup.project(forecast, pl.DataFrame({"race": race, "dem": dem, "rep": rep, **columns}))


def test_no_votes_leave_the_forecast_unchanged(prior):
    projection = project_race(prior, "PA", 0, 0, reporting=0)
    assert_allclose(projection.races["p_dem"], prior.races["p_dem"])
    assert projection.draws.equals(prior.draws)


def test_complete_counties_give_each_state_its_counted_margin(prior, final_returns):
    projection = tossup.project(prior, final_returns)
    # The source of the baselines has no Democratic votes for one county of Nebraska.
    races = projection.races.filter(pl.col("seat").is_null(), pl.col("state") != "NE").join(
        final_returns.group_by("state").agg(counted=MARGIN), on="state"
    )
    assert races.height == 50
    assert_allclose(races["margin"], races["counted"], atol=0.02)
    assert get_race(projection, "president-MI")["p_dem"] < 0.001
    assert projection.control["president"]["p_rep"] > 0.999
    assert projection.tables["counties"].filter(state="PA")["remaining_votes"].sum() == 0


def test_complete_race_matches_exact_conditioning(prior):
    projection = project_race(prior, "FL", 4_700_000, 5_300_000, reporting=100)
    expected = prior.given({"FL": -6.0})
    assert_allclose(projection.races["margin"], expected.races["margin"], atol=0.01)
    assert_allclose(projection.races["margin_sd"], expected.races["margin_sd"], atol=0.03)


def test_counties_of_other_states_move_a_state_towards_its_result(prior, final_returns):
    projection = tossup.project(prior, final_returns.filter(pl.col("state").is_in(["OH", "IA"])))
    before, after = (get_race(forecast, "president-WI") for forecast in (prior, projection))
    assert after["margin"] < before["margin"] - 2
    assert after["margin_sd"] < before["margin_sd"]


def test_small_counties_first_are_not_mistaken_for_the_state(prior, final_returns):
    counties = final_returns.filter(state="IL")
    rural = counties.filter(VOTES < 50_000)
    race = get_race(tossup.project(prior, rural), "president-IL")
    assert rural.select(MARGIN).item() < -25
    assert race["margin"] == pytest.approx(counties.select(MARGIN).item(), abs=8)


@pytest.mark.parametrize("gap", [-40, 40])
def test_half_counted_counties_are_not_mistaken_for_the_result(prior, final_returns, gap):
    counties = final_returns.filter(state="NC")
    moved_votes = (VOTES * gap / 800).round()
    half = counties.with_columns(
        dem=pl.col("dem") / 2 + moved_votes, rep=pl.col("rep") / 2 - moved_votes, reporting=50
    )
    projection = tossup.project(prior, half)
    final = counties.select(MARGIN).item()
    assert abs(half.select(MARGIN).item() - final) > 19
    assert abs(get_race(projection, "president-NC")["margin"] - final) < 8
    count = projection.tables["counts"].row(0, named=True)
    assert count["safe_call"] is None
    assert np.sign(count["counted_margin"] - count["remaining_margin"]) == np.sign(gap)


def test_uncertainty_falls_as_the_count_proceeds(prior):
    races = [
        get_race(
            project_race(prior, "PA", 29_000 * share, 31_000 * share, reporting=share),
            "president-PA",
        )
        for share in (10, 60, 90, 98, 100)
    ]
    sds = [race["margin_sd"] for race in races]
    assert sds == sorted(sds, reverse=True)
    assert races[0]["p_dem"] > 0.5
    assert races[3]["p_dem"] < 0.01


def test_expected_votes_equal_reporting_and_count_other_votes(prior):
    by_share = project_race(prior, "PA", 1_400_000, 1_500_000, reporting=50)
    by_votes = project_race(prior, "PA", 1_400_000, 1_500_000, other=100_000, expected_votes=6e6)
    assert_allclose(by_votes.races["margin"], by_share.races["margin"])


def test_counties_add_up_to_their_race(prior, final_returns):
    partial = (
        final_returns.filter(state="PA")
        .head(40)
        .with_columns(pl.col("dem") * 0.6, pl.col("rep") * 0.8, reporting=70)
    )
    projection = tossup.project(prior, partial)
    counties = projection.tables["counties"].filter(state="PA")
    margin = np.average(counties["margin"], weights=counties["expected_votes"])
    assert counties.height == 67
    assert margin == pytest.approx(get_race(projection, "president-PA")["margin"], abs=0.1)
    assert (counties["remaining_votes"] > 0).all()


def test_explanation_sums_to_the_margin(prior, final_returns):
    projection = tossup.project(prior, final_returns.filter(VOTES < 9_000))
    explanation = tossup.explain(projection, "WI")
    contributions = explanation.contributions
    assert contributions["points"].sum() == pytest.approx(explanation.margin)
    assert contributions["weight"].sum() == pytest.approx(1)
    assert {"own polls", "own count", "counts in other states"} <= set(contributions["source"])


def test_calls_mix_with_counts_and_earlier_conditions(prior):
    returns = pl.DataFrame(
        {
            "race": ["PA", "FL", "NC"],
            "dem": [1_000_000, None, None],
            "rep": [1_000_000, None, None],
            "reporting": [35, None, None],
            "winner": [None, "Trump", "too close to call"],
        }
    )
    projection = tossup.project(prior.given("OH=D"), returns)
    assert projection.conditions == {"president-OH": "DEM", "president-FL": "REP"}
    assert get_race(projection, "president-FL")["p_dem"] == 0
    assert 0 < get_race(projection, "president-NC")["p_dem"] < 1


@pytest.mark.parametrize("county", [None, "Allegheny"])
def test_remaining_vote_agrees_with_the_margin_after_a_call(prior, county):
    rows = [("PA", county, 330_000, 250_000, 10 if county is None else 95, None)]
    columns = ["race", "county", "dem", "rep", "reporting", "winner"]
    call = ("PA", None, None, None, None, "R")
    projection = tossup.project(prior, pl.DataFrame([*rows, call], columns, orient="row"))
    (count,) = projection.tables["counts"].to_dicts()
    assert projection.conditions == {"president-PA": "REP"}
    assert count["remaining_margin"] < count["tying_margin"]
    lead = (
        100 * (count["dem"] - count["rep"]) + count["remaining_margin"] * count["remaining_votes"]
    )
    expected = get_race(projection, "president-PA")["margin"]
    assert lead / count["expected_votes"] == pytest.approx(expected, abs=0.1)
    assert count["safe_call"] is None


def test_count_overrides_a_call_that_it_excludes(prior):
    projection = project_race(prior, "PA", 3_300_000, 2_700_000, reporting=100, winner="R")
    assert projection.conditions == {}
    assert any("overrides" in note for note in projection.notes)


def test_winner_of_a_county_is_not_a_call(prior, final_returns):
    philadelphia = final_returns.filter(county_fips=42101).with_columns(winner=pl.lit("D"))
    assert tossup.project(prior, philadelphia).conditions == {}
    called_state = final_returns.filter(state="PA").head(20).with_columns(winner=pl.lit("R"))
    assert tossup.project(prior, called_state).conditions == {"president-PA": "REP"}


def test_model_with_only_draws_is_projected():
    prior = tossup.forecast("president-2016", draws=4_000)  # 2,000 independent pairs
    draws_only = replace(prior, distribution=None, updates=None, attribution=None)
    margins = [
        project_race(forecast, "FL", 4_700_000, 5_300_000, reporting=100).races["margin"]
        for forecast in (draws_only, prior)
    ]
    assert_allclose(*margins, atol=1.0)


def test_midterm_counts_inform_other_offices(public_data):
    forecast = tossup.forecast("2022", draws=500)
    counties = load_counties(2020).filter(state="PA")
    dem_share = ((100 + pl.col("baseline_margin")) / 200 + 0.08).clip(0, 0.95)
    votes = 0.7 * pl.col("baseline_votes")
    returns = counties.select(
        race=pl.lit("senate-PA"),
        county="county",
        dem=votes * dem_share,
        rep=votes * (1 - dem_share),
        reporting=100,
    )
    house = pl.DataFrame({"race": "house-VA-7", "dem": 90_000.0, "rep": 70_000.0, "reporting": 60})
    projection = tossup.project(forecast, pl.concat([returns, house], how="diagonal_relaxed"))
    senate_margin = get_race(projection, "senate-PA-3")["margin"]
    assert senate_margin == pytest.approx(returns.select(MARGIN).item(), abs=0.02)
    for race in ("governor-PA", "house-PA-7", "senate-WI-3"):
        assert get_race(projection, race)["margin"] > get_race(forecast, race)["margin"] + 1
    assert projection.tables["counts"]["race"].to_list() == ["senate-PA-3", "house-VA-7"]


def test_scales_come_from_earlier_elections():
    assert load_scales(2020).county_order.profiles == {}
    assert load_scales(2020).swing["president"] != load_scales(2024).swing["president"]
    assert "PA" in load_scales(2022).county_order.profiles


def test_censored_moments_match_simulation():
    samples = np.maximum(np.random.default_rng(0).normal(1.0, 2.0, 400_000), 0.5)
    moments = _censor_normal(np.array([1.0]), np.array([2.0]), np.array([0.5]))
    assert_allclose(np.ravel(moments), [samples.mean(), samples.std()], atol=0.01)
