"""The default model's three switches, and the model `independent` that turns them off."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import tossup

from support import build_race_polls


def forecast_with_switches(*enabled_switches, **options):
    settings = dict.fromkeys(enabled_switches, True)
    return tossup.forecast("president-2016", model="independent", settings=settings, **options)


def test_independent_with_all_switches_on_equals_default_model(example):
    forecast = forecast_with_switches("fat_tails", "correlation", "undecided")
    assert forecast.races.equals(example.races)


def test_default_model_with_two_switches_off_equals_independent_with_third_on():
    forecast = tossup.forecast("president-2016", settings={"Fat-Tails": "off", "undecided": "no"})
    assert forecast.races.equals(forecast_with_switches("correlation").races)


@pytest.mark.usefixtures("fixed_parameters")
def test_each_switch_changes_only_its_feature():
    baseline = forecast_with_switches()
    wisconsin, michigan = baseline.draws["president-WI", "president-MI"].to_numpy().T
    assert abs(np.corrcoef(wisconsin, michigan)[0, 1]) < 0.02
    assert abs(stats.kurtosis(wisconsin)) < 0.1

    fat_tailed = forecast_with_switches("fat_tails")
    assert stats.kurtosis(fat_tailed.draws["president-WI"]) > 0.5
    assert fat_tailed.races["margin", "margin_sd"].equals(baseline.races["margin", "margin_sd"])

    with_undecided = forecast_with_switches("undecided")
    # The late break gives the national prior more weight, which moves every race the same way.
    moves = with_undecided.races["margin"] - baseline.races["margin"]
    assert moves.sign().n_unique() == 1
    assert (with_undecided.races["margin_sd"] > baseline.races["margin_sd"]).all()


@pytest.mark.usefixtures("fixed_parameters")
def test_many_polls_remove_uncertainty_only_without_systematic_error():
    poll = build_race_polls("PA", 51, 49, year=2016, poll_count=1).drop("pollster")
    pollsters = pl.DataFrame({"pollster": [f"Firm {index}" for index in range(200)]})
    polls = pollsters.join(poll, how="cross")
    independent = forecast_with_switches(polls=polls)
    correlated = forecast_with_switches("correlation", polls=polls)
    assert independent.races.filter(state="PA")["margin_sd"].item() < 0.7
    assert correlated.races.filter(state="PA")["margin_sd"].item() > 3
