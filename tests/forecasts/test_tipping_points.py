"""Tipping points, recounts and voter power, checked against direct counts of the draws."""

from collections import Counter

import numpy as np
import pytest

import tossup

DRAW_COUNT = 1_500


def iter_reference_tipping_points(forecast, office):
    """Yield each draw's tipping point and lead, by adding the winner's races from its best."""
    races, chamber = forecast.races.filter(office=office), forecast.get_chamber(office)
    total_weight = forecast.get_total_weight(office)
    tie_winners = np.zeros(forecast.draws.height)
    if office == "senate":
        tie_winners = forecast.vice_president.winners
    for margins, winner, tie_winner in zip(
        forecast.get_margin_draws(office),
        forecast.get_control_draws(office),
        tie_winners,
        strict=True,
    ):
        if winner == 0:
            continue
        side_total = chamber.dem_holdovers if winner > 0 else chamber.rep_holdovers
        rows = zip(winner * margins, races["race"], races["weight"], strict=True)
        for lead, race, weight in sorted(rows, reverse=True):
            side_total += weight
            if 2 * side_total + (tie_winner == winner) > total_weight:
                yield race, lead
                break


@pytest.mark.parametrize(("office", "year"), [("president", 2016), ("senate", 2020)])
def test_tipping_points_and_recounts_match_reference_count(request, office, year):
    if office == "senate":
        request.getfixturevalue("public_data")
    forecast = tossup.forecast(f"{office}-{year}", draws=DRAW_COUNT)
    races, leads = zip(*iter_reference_tipping_points(forecast, office), strict=True)
    expected_counts = Counter(races)
    assert list(forecast.pivots["tipping_point"] * DRAW_COUNT) == pytest.approx(
        [expected_counts[race] for race in forecast.pivots["race"]]
    )
    expected_recounts = sum(lead < 0.5 for lead in leads)
    assert forecast.scenarios[office]["recount"] * DRAW_COUNT == pytest.approx(expected_recounts)


def test_turnout_weighted_voter_power_is_one(example):
    races = example.races.join(example.pivots, on="race")
    assert races["turnout"].dot(races["voter_power"]) == pytest.approx(1)


def test_popular_vote_of_draws_matches_national_vote_and_split_scenarios(example):
    popular_margin = example.draws.to_numpy() @ example.races["turnout"].to_numpy()
    assert (popular_margin > 0).mean() == pytest.approx(example.national["p_dem"], abs=0.007)
    scenarios, dem_electors = example.scenarios["president"], example.get_dem_totals("president")
    is_dem_split = (popular_margin > 0) & (dem_electors < 269)
    assert scenarios["dem_wins_only_the_vote"] == pytest.approx(is_dem_split.mean(), abs=1e-4)
    is_rep_split = (popular_margin < 0) & (dem_electors > 269)
    assert scenarios["rep_wins_only_the_vote"] == pytest.approx(is_rep_split.mean(), abs=1e-4)
