"""Events: their syntax, their probabilities and conditioning on them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import tossup
from tossup import TossupError
from tossup.cli import main
from tossup.forecasts.draws import replace_draws
from tossup.stats.student_t import GAUSSIAN_DF, StudentT


def get_probability(forecast, event):
    return tossup.query(forecast, event)["probability"].item()


def get_indicators(forecast):
    """Evaluate several events directly in the draws."""
    pa, fl = forecast.draws["president-PA"].to_numpy(), forecast.draws["president-FL"].to_numpy()
    electors = (forecast.draws.to_numpy() > 0) @ forecast.races["weight"].to_numpy()
    national = forecast.national_draws["president-US"].to_numpy()
    return {
        "PA=R": pa <= 0,
        "Pennsylvania = Clinton": pa > 0,
        "PA>D+3": pa > 3,
        "-2<PA<=5": (pa > -2) & (pa <= 5),
        "5>FL>1": (fl > 1) & (fl < 5),
        "US>3": national > 3,
        "president=Trump": electors < 269,
        "president-electors>=300": electors >= 300,
        "President R electors \u2265 250": 538 - electors >= 250,
        "PA=D AND FL=R": (pa > 0) & (fl <= 0),
        "US=D and president=R": (national > 0) & (electors < 269),
    }


@pytest.mark.parametrize("has_distribution", [True, False])
def test_common_events_match_counts_of_draws(example, has_distribution):
    forecast = example if has_distribution else replace(example, distribution=None)
    indicators = get_indicators(forecast)
    table = tossup.query(forecast, list(indicators))
    expected = [indicator.mean() for indicator in indicators.values()]
    assert table["event"].to_list() == list(indicators)
    assert table["probability"].to_list() == pytest.approx(expected, abs=0.01 * has_distribution)


def test_one_in_a_million_margin_matches_student_t(example):
    race, df = (
        example.races.row(by_predicate=pl.col("state") == "OH", named=True),
        example.distribution.df,
    )
    marginal = stats.t(df, race["margin"], race["margin_sd"] * np.sqrt((df - 2) / df))
    threshold = marginal.isf(1e-6)
    assert get_probability(example, f"OH>{threshold}") == pytest.approx(1e-6, rel=1e-6)
    # A second clause that is all but certain forces importance sampling.
    (row,) = tossup.query(example, f"OH>{threshold} and DC>-99").to_dicts()
    assert row["method"] == "importance sampling"
    assert row["probability"] == pytest.approx(1e-6, rel=0.05)


def test_rare_total_matches_student_t_when_one_factor_drives_every_race(example):
    variable_count = len(example.distribution.aggregation)
    mean = np.linspace(-60, 30, variable_count)
    covariance = 16 * np.ones((variable_count, variable_count)) + 1e-6 * np.eye(variable_count)
    distribution = StudentT(mean, covariance, 8.0, np.eye(variable_count))
    forecast = replace_draws(
        replace(example, distribution=distribution), distribution.sample(2_000, 0)
    )
    (row,) = tossup.query(forecast, "president-electors>=538").to_dicts()
    expected = stats.t.sf(60 / (4 * np.sqrt(6 / 8)), 8)
    assert expected < 1e-6
    assert abs(row["probability"] - expected) < 4 * row["standard_error"] < 0.25 * expected


@pytest.mark.parametrize(
    "event",
    [
        "PA=R and PA=D and FL=D",
        "president=D and president=R",
        "electors>538",
        "ME=R and ME-1=D and ME-2=D",
    ],
)
def test_impossible_event_has_probability_zero(example, event):
    assert tossup.query(example, event).row(0) == (event, 0, 0, "exact")


@pytest.mark.parametrize(
    "condition", ["president=Trump", "PA>D+3", "-2<PA<=5", "US=D and president=R"]
)
@pytest.mark.parametrize("has_distribution", [True, False])
def test_condition_matches_rejection_sampling(example, condition, has_distribution):
    forecast = example if has_distribution else replace(example, distribution=None)
    conditional, indicators = forecast.given(condition), get_indicators(forecast)
    assert get_indicators(conditional)[condition].all()
    is_accepted = indicators[condition]
    expected = [indicator[is_accepted].mean() for indicator in indicators.values()]
    actual = tossup.query(conditional, list(indicators))["probability"].to_list()
    assert actual == pytest.approx(expected, abs=2.5 / np.sqrt(is_accepted.sum()))


def test_rare_event_under_conditions_follows_bayes_rule(example):
    joint, condition = (get_probability(example, event) for event in ("CA=R and PA=R", "PA=R"))
    assert get_probability(example.given("PA=R"), "CA=R") == pytest.approx(joint / condition, 0.1)


def test_conditions_of_every_kind_survive_saving(example):
    conditional = example.given({"president": "R", "OH": "<-3", "electors>=200": True, "FL": -1.1})
    loaded = tossup.load(tossup.save(conditional, "out", report=False))
    assert loaded.conditions == {
        "president": "REP",
        "president-OH<-3": True,
        "president-electors>=200": True,
        "president-FL": -1.1,
    }
    assert loaded.control["president"]["p_rep"] == 1
    assert loaded.national_draws.equals(pl.read_parquet("out/national_draws.parquet"))
    assert loaded.given("PA=R").get_dem_totals("president").min() >= 200
    assert tossup.query(loaded, "FL>=-1.1", "FL>-1.1")["probability"].to_list() == [1, 0]


def test_control_of_congress_counts_holdovers_and_the_vice_president(public_data):
    forecast = tossup.forecast("senate-2020", draws=2_000)
    assert get_probability(forecast, "senate=D") == forecast.control["senate"]["p_dem"]
    conditional = forecast.given("senate=D and senate-seats=50")
    assert set(conditional.get_dem_totals("senate")) == {50}
    assert get_probability(conditional, "president=D") == 1
    assert get_probability(forecast, "AR=R") == 1


@pytest.mark.parametrize("has_distribution", [True, False])
def test_national_vote_is_imputed_if_it_was_not_saved(example, has_distribution):
    distribution = example.distribution if has_distribution else None
    earlier_format = replace(example, auxiliary_draws=None, distribution=distribution)
    errors = (earlier_format.national_draws - example.national_draws).to_numpy()
    assert errors.std() < 0.05


def test_forecast_of_first_format_can_be_queried():
    directory = Path(__file__).parents[1] / "storage/saved/format-1"
    assert 0 < get_probability(directory, "US>0 and PA=D") < 1


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ("PA", "is not an event"),
        ("PA!=R", "is not an event"),
        ("PA=R or FL=R", "is not an event"),
        ("PA=R and ", "is not an event"),
        ("PA=2", r"probability 0. Write a band, such as 1.5<president-PA<2.5"),
        ("PA>R+3", "Write president-PA<-3 for a Republican win by more than 3"),
        ("PA>D", "must compare the margin with a number"),
        ("president>3", "for the national vote president-US>N"),
        ("president=Sanders", "must give the side that wins control"),
        ("senate=D", "president-2016 has only president"),
        ("seats>3", "must name one total"),
        ("electors>50%", "with a count"),
        ("Pensylvania=D", "Did you mean Pennsylvania"),
    ],
)
def test_invalid_event_raises(example, event, message):
    with pytest.raises(TossupError, match=message):
        tossup.query(example, event)


def test_command_prints_table_and_json(example, capsys):
    tossup.save(example, "out", report=False)
    main(["query", "out", "-2<US<2", "president=R", "--json"])
    rows = json.loads(capsys.readouterr().out)
    assert [row["event"] for row in rows] == ["-2<US<2", "president=R"]
    assert rows[1]["probability"] == example.control["president"]["p_rep"]
    main(["query", "out", "CA=R and NY=R"])
    assert "(1 in " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("tail", "other_clause", "given"),
    [(1e-6, "", None), (1e-10, "", None), (1e-6, " and PA<0", None), (1e-6, "", "PA=-3")],
)
def test_rare_total_of_independent_races_matches_poisson_binomial(
    example, tail, other_clause, given
):
    variable_count = len(example.distribution.aggregation)
    mean, weights = np.linspace(-3, 5, variable_count), example.races["weight"].to_numpy()
    distribution = StudentT(mean, 4 * np.eye(variable_count), GAUSSIAN_DF, np.eye(variable_count))
    forecast = replace_draws(
        replace(example, distribution=distribution), distribution.sample(2_000, 0)
    )
    pmf = np.ones(1)
    for race, p_dem, weight in zip(
        example.races["race"], stats.norm.cdf(mean / 2), weights, strict=False
    ):
        if race == "president-PA" and (given or other_clause):
            pmf *= 1 if given else 1 - p_dem
        else:
            pmf = np.convolve(pmf, [1 - p_dem, *[0] * (weight - 1), p_dem])
    threshold = np.searchsorted(pmf.cumsum(), tail)
    if given:
        forecast = replace(forecast, conditions={"president-PA": -3.0})
    (row,) = tossup.query(forecast, f"electors<={threshold}{other_clause}").to_dicts()
    expected = pmf[: threshold + 1].sum()
    assert abs(row["probability"] - expected) < 3 * row["standard_error"] < 0.1 * expected


def test_standard_error_of_a_symmetric_event_counts_each_antithetic_pair_once(example):
    means = {state: example.draws[f"president-{state}"].mean() for state in ("PA", "FL")}
    event = " and ".join(
        f"{state}>{mean - 2:.3f} and {state}<{mean + 2:.3f}" for state, mean in means.items()
    )
    (row,) = tossup.query(example, event).to_dicts()
    variance = row["probability"] * (1 - row["probability"])
    expected = np.sqrt(variance / (example.draws.height / 2))
    assert row["standard_error"] == pytest.approx(expected, rel=0.02)
