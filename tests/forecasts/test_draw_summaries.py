"""Consistency of a forecast's summaries with its draws."""

import pytest

from tossup.forecasts.summaries import compute_histogram


def test_margins_are_clipped_at_100(example):
    assert example.draws["president-DC"].max() == 100
    assert example.races["margin_p95"].max() <= 100


def test_control_probabilities_match_draw_frequencies(example):
    weights = example.races.select("race", "weight").iter_rows()
    dem_electors = sum((example.draws[race] > 0).cast(int) * weight for race, weight in weights)
    control = example.control["president"]
    assert control["p_dem"] == (dem_electors >= 270).mean()
    assert control["p_tie"] == (dem_electors == 269).mean() > 0
    assert control["p_dem"] + control["p_rep"] + control["p_tie"] == pytest.approx(1)
    assert control["mean_dem"] == pytest.approx(dem_electors.mean(), abs=0.7)

    histogram = compute_histogram(example, "president", width=10)
    for winner in ("dem", "rep", "tie"):
        probability = histogram.filter(winner=winner)["chance"].sum()
        assert probability == pytest.approx(control[f"p_{winner}"])
