"""Properties of the presidential model, through the public API."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tossup
from tossup.model import poll_arrays

from support import read_presidential_fit, simulate_polls

MARGINAL_COLUMNS = ["race", "p_dem", "margin", "margin_p05", "margin_p95", "margin_sd"]


def run_forecast(polls, year=2016, **options):
    return tossup.forecast(f"president-{year}", polls=polls, **{"draws": 500} | options)


def get_marginal(forecast, geography, column="margin"):
    return forecast.races.filter(race=f"president-{geography}")[column].item()


def build_polls(geography, dem=52.0, rep=40.0, count=6, **columns):
    day = date(2016, 11, 1)
    common_columns = {
        "state": geography,
        "start_date": day,
        "end_date": day,
        "sample_size": 900,
        "dem": dem,
        "rep": rep,
    }
    return pl.DataFrame(
        [common_columns | {"pollster": f"Firm {i}"} | columns for i in range(count)]
    )


def test_forecast_ignores_polls_published_after_as_of():
    polls, as_of = simulate_polls(500), date(2016, 9, 15)
    later = pl.col("published") > as_of
    changed = polls.with_columns(dem=pl.when(later).then(20.0).otherwise("dem"))
    base = run_forecast(polls, as_of=as_of)
    for other in (
        run_forecast(changed, as_of=as_of),
        run_forecast(polls.filter(~later), as_of=as_of),
    ):
        assert_frame_equal(other.races, base.races, check_exact=True)
        assert_frame_equal(other.draws, base.draws, check_exact=True)
        assert_frame_equal(other.history, base.history, check_exact=True)


def assert_history_equals_reruns(final, days, rerun):
    control_history = final.control_history()
    for day in days:
        rerun_forecast = rerun(day)
        saved = final.history.filter(date=day)
        assert_frame_equal(
            saved.head(56).select(MARGINAL_COLUMNS),
            rerun_forecast.races.select(MARGINAL_COLUMNS),
            rel_tol=0,
            abs_tol=1e-8,
        )
        assert saved.row(-1, named=True)["margin"] == pytest.approx(
            rerun_forecast.national["margin"], abs=1e-8
        )
        assert (
            control_history.filter(date=day)["p_dem"].item()
            == rerun_forecast.control["president"]["p_dem"]
        )


def test_history_matches_reruns_on_2016_polls():
    days = [
        date(2015, 12, 1),
        date(2016, 7, 30),
        date(2016, 7, 31),
        date(2016, 10, 9),
        date(2016, 11, 8),
    ]
    assert_history_equals_reruns(
        run_forecast(None), days, lambda day: run_forecast(None, as_of=day)
    )


def test_history_matches_reruns_with_evicted_effects(monkeypatch):
    monkeypatch.setattr(poll_arrays, "MAX_ACTIVE_POLLSTERS", 3)
    monkeypatch.setattr(poll_arrays, "MAX_ACTIVE_POLLSTER_RACES", 5)
    polls = simulate_polls(60)
    final = run_forecast(polls)
    days = final.history["date"].unique().sort().gather_every(9)
    assert_history_equals_reruns(final, days, lambda day: run_forecast(polls, as_of=day))


def test_history_restarts_with_a_new_nominee():
    polls = simulate_polls(200, year=2024, day_count=250)
    assert run_forecast(polls, 2024).history["date"].min() == date(2024, 7, 21)
    before = run_forecast(polls, 2024, as_of="2024-07-20")
    assert before.history["date"].min() < date(2024, 4, 1)
    assert "Biden" in before.races["dem_candidate"][0]


def test_draws_are_determined_by_seed():
    first, again, other = (run_forecast(simulate_polls(100), seed=seed) for seed in (7, 7, 8))
    assert first.draws.equals(again.draws)
    assert first.control == again.control
    assert not first.draws.equals(other.draws)


@pytest.mark.usefixtures("fixed_parameters")
def test_state_poll_shifts_similar_states_most():
    prior, polled = (
        run_forecast([], environment=0),
        run_forecast([build_polls("WI", 56, 36), build_polls("US", 46, 46)], environment=0),
    )
    shifts = {
        geography: get_marginal(polled, geography) - get_marginal(prior, geography)
        for geography in ("WI", "MN", "TX")
    }
    assert shifts["WI"] > shifts["MN"] > shifts["TX"]
    assert shifts["WI"] > 10


@pytest.mark.usefixtures("fixed_parameters")
def test_systematic_error_remains_with_many_polls():
    forecast = run_forecast(build_polls("US", count=3000, sample_size=100_000))
    assert (
        forecast.national["margin_sd"] > 0.9 * forecast.parameters["parameters"]["error_national"]
    )


@pytest.mark.usefixtures("fixed_parameters")
def test_undecided_share_widens_forecast_and_favours_the_prior():
    few_undecided, many_undecided = (
        run_forecast(build_polls("PA", undecided=share, dem=40, rep=35)) for share in (2, 24)
    )
    assert (
        get_marginal(many_undecided, "PA", "margin_sd")
        > get_marginal(few_undecided, "PA", "margin_sd") + 1
    )
    prior = get_marginal(run_forecast([]), "PA")
    assert prior < get_marginal(many_undecided, "PA") < get_marginal(few_undecided, "PA")


@pytest.mark.usefixtures("fixed_parameters")
def test_single_pollster_and_tracking_poll_are_less_informative():
    days = pl.Series([date(2016, 10, 20) + timedelta(i) for i in range(12)])
    many_pollsters = build_polls("PA", count=12).with_columns(start_date=days, end_date=days)
    one_pollster = many_pollsters.with_columns(pollster=pl.lit("Solo"))
    tracker = one_pollster.with_columns(start_date=days - timedelta(9))
    margin_sds = [
        get_marginal(run_forecast(polls), "PA", "margin_sd")
        for polls in (many_pollsters, one_pollster, tracker)
    ]
    assert margin_sds == sorted(margin_sds)


@pytest.mark.usefixtures("fixed_parameters")
def test_sponsor_bias_is_subtracted():
    margins = [
        get_marginal(run_forecast(build_polls("PA", partisan=side)), "PA")
        for side in ("D", "", "R")
    ]
    assert margins[0] + 1 < margins[1] < margins[2] - 1


@pytest.mark.usefixtures("fixed_parameters")
def test_old_polls_are_less_informative():
    day = date(2016, 3, 1)
    old, new = (
        run_forecast(build_polls("US", start_date=day, end_date=day)),
        run_forecast(build_polls("US")),
    )
    assert old.national["margin_sd"] > new.national["margin_sd"] + 1


def test_maine_and_nebraska_are_weighted_means_of_districts(example):
    for state, seats in (("ME", 2), ("NE", 3)):
        districts = example.draws.select(
            f"president-{state}-{i + 1}" for i in range(seats)
        ).to_numpy()
        weights, residual, *_ = np.linalg.lstsq(
            districts.astype(float), example.draws[f"president-{state}"]
        )
        assert residual < 1e-3
        assert weights.sum() == pytest.approx(1)
        np.testing.assert_allclose(weights, 1 / seats, atol=0.05)


@pytest.mark.parametrize("year", range(2004, 2029, 4))
def test_environment_sets_national_prior_mean(year):
    forecast = run_forecast([], year, environment="R+3")
    assert forecast.national["margin"] == pytest.approx(-3)
    assert "prior alone" in forecast.notes[0]


def test_national_prior_follows_approval_without_a_jump():
    for year in range(2000, 2029, 4):
        prior = read_presidential_fit(year).national_prior
        assert np.abs(np.diff(prior.mean)).max() < 0.1 * prior.scale.min()
    prior = read_presidential_fit(2016).national_prior
    for day in (date(2016, 3, 1), date(2016, 7, 31)):
        expected = prior.mean[(date(2016, 11, 8) - day).days]
        assert run_forecast([], as_of=day).national["margin"] == pytest.approx(expected)


@pytest.mark.usefixtures("fixed_parameters")
def test_better_poll_never_lowers_win_probability():
    probabilities = [
        get_marginal(
            run_forecast(
                [build_polls("PA", 45, 45, 2), build_polls("PA", dem, 90 - dem, 1, pollster="Solo")]
            ),
            "PA",
            "p_dem",
        )
        for dem in (20, 40, 49, 53, 57, 70, 85)
    ]
    assert np.diff(probabilities).min() > -1e-9
    assert probabilities[-1] > probabilities[0] + 0.1


def test_order_of_extreme_polls_does_not_change_forecast():
    polls = build_polls("PA", count=4).with_columns(dem=pl.Series([80, 46, 15, 48]))
    polls = polls.with_columns(rep=92 - pl.col("dem"))
    forward, backward = (run_forecast(rows).races for rows in (polls, polls.reverse()))
    np.testing.assert_allclose(forward["margin"], backward["margin"], atol=1e-8)


def test_2016_forecast_flags_utah_and_has_positive_covariance(example):
    assert example.races.filter("strong_third")["state"].to_list() == ["UT"]
    assert example.distribution.covariance.min() > 0


def test_history_is_unchanged_if_many_more_polls_are_suspects(monkeypatch, example):
    monkeypatch.setattr("tossup.model.influence._SUSPECT_FRACTION", 0.5)
    monkeypatch.setattr("tossup.model.influence.MAX_SUSPECTS", 2_000)
    expected = tossup.forecast("president-2016", draws=1).history
    np.testing.assert_allclose(example.history["margin"], expected["margin"], atol=1e-8)
