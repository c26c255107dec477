"""Scores of published forecasts, against values that were computed independently of tossup."""

import numpy as np
import polars as pl
import pytest

import tossup
from tossup.datasets.downloads import fetch_catalog_file

pytestmark = pytest.mark.usefixtures("public_data")


def test_538_house_2018_matches_reference_calibration():
    # The reference counts the voided NC-9 as Republican, as the MIT Election Lab's file does.
    results = fetch_catalog_file("results-house-mit")
    scores = tossup.score(
        "forecast-2018-538", election="house-2018", results=results, only="deluxe"
    )
    (metrics,) = scores.to_dicts()
    assert (metrics["races"], metrics["actual_dem"]) == (435, 235)
    assert round(metrics["brier"], 4) == 0.0236
    keys = ("expected_dem", "calibration_gap", "hedged_gap")
    assert [round(metrics[key], 1) for key in keys] == [231.4, 5.2, 13.8]
    assert metrics["calibration_p"] > 0.01 > 0.001 > metrics["hedged_p"]


def test_outcomes_in_538_review_file_match_catalog_results():
    with_catalog, with_review_file = (
        tossup.score("forecast-2018-538", only="lite", **options).races
        for options in ({"election": "2018"}, {"results": "forecast-2018-538"})
    )
    assert with_catalog.height == 36 + 434 + 35
    # The review file marks this race as uncalled, so it does not settle it.
    called = with_catalog.filter(with_catalog["race"] != "house-CA-21")
    assert dict(called["race", "brier"].rows()) == dict(with_review_file["race", "brier"].rows())


def test_538_daily_house_2018_is_scored_on_vote_shares():
    scores = tossup.score("forecast-2018-538-house-daily", election="house-2018", only="deluxe")
    assert "The count in house-NC-9 was voided, so it is not scored." in scores.notes
    (metrics,) = scores.to_dicts()
    assert (metrics["margin_races"], metrics["days"]) == (393, 98)
    assert round(metrics["brier"], 4) == 0.0230
    assert 0.8 < metrics["coverage_80"] < 0.95


def test_shuffling_mccartan_draws_lowers_joint_likelihood_but_not_brier_score():
    draws = pl.read_csv(fetch_catalog_file("forecast-2020-mccartan"))
    shuffled_draws = np.random.default_rng(0).permuted(draws.to_numpy(), axis=0)
    original, shuffled = tossup.score(
        draws, pl.DataFrame(shuffled_draws, draws.columns), election="president-2020"
    ).to_dicts()
    assert original["brier"] == shuffled["brier"]
    assert original["joint_log_likelihood"] == pytest.approx(-149, abs=1)
    assert original["joint_log_likelihood"] > shuffled["joint_log_likelihood"] + 10


def test_economist_districts_that_copy_their_states_are_excluded():
    scores = tossup.score(
        "forecast-2020-economist", "forecast-2020-princeton", election="president-2020"
    )
    assert scores.table["races"].to_list() == [51, 51]
    assert round(scores.table["brier"][1], 4) == 0.0319


def test_538_2016_covers_all_races_and_overestimates_democrat():
    (metrics,) = tossup.score("forecast-2016-538", election="2016", only="plus").to_dicts()
    assert (metrics["races"], metrics["actual_dem"]) == (56, 22)
    assert metrics["bias"] > 3


@pytest.mark.parametrize(
    ("name", "message"),
    [("forecast-2016-pollsavvy", "sum to 0.01"), ("forecast-2020-jhk", "of biden, but Hillary")],
)
def test_inconsistent_published_forecast_raises(name, message):
    with pytest.raises(tossup.TossupError, match=message):
        tossup.score(name, election="president-2016")
