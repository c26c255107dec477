"""Fitting: recovery of known parameters, and no use of later data."""

from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import polars as pl
import pytest

import tossup
from tossup.datasets.historical_data import HistoricalData
from tossup.elections.president import build_presidential_election
from tossup.fitting.estimate import Belief
from tossup.fitting.fit import fit_years, update_belief
from tossup.fitting.historical_priors import (
    apportion_mean_error,
    build_baseline,
    estimate_mean_undecided,
    estimate_national_error_sd,
)
from tossup.fitting.national_prior import fit_national_prior, predict_discounted_regression
from tossup.fitting.objective import (
    evaluate_polls,
    evaluate_predictions,
    evaluate_results,
    impute_results,
)
from tossup.fitting.training_data import TrainingCycle, build_training_cycle
from tossup.model.design import build_design_data, list_latent_races
from tossup.model.parameter_sets import get_default_values, list_parameters
from tossup.model.parameter_types import ParameterValues
from tossup.model.poll_arrays import PollArrays
from tossup.model.prior import build_model
from tossup.polls.cleaning import clean_polls
from tossup.readers.polls import read_polls
from tossup.storage.parameter_files import encode_fit, read_parameters

from dense import build_moments, compute_late_break
from support import read_presidential_fit, simulate_polls

ELECTION = build_presidential_election(2016)
LATENT_RACES = list_latent_races(ELECTION)


def build_values(group, **changes):
    return ParameterValues(get_default_values(group).by_key | changes)


def select_parameters(group, keys):
    return [parameter for parameter in list_parameters(group) if parameter.key in keys]


def assert_recovers(estimates, true_values):
    assert {key: estimates.by_key[key] for key in true_values} == {
        key: pytest.approx(value, abs=tolerance) for key, (value, tolerance) in true_values.items()
    }


def simulate_cycle(truth, seed):
    """Draw an election and its polls from the dense form of the model."""
    rng = np.random.default_rng([seed, 1])  # independent of the simulated campaign's stream
    baseline = read_presidential_fit(2016).baseline
    past_leans = baseline.lean + rng.normal(0, 5, (2, 54))
    baseline = replace(baseline, lagged_error=rng.normal(0, 3, 54))
    geographies = [race.geography for race in LATENT_RACES][::2] + ["US"] * 9
    frame = simulate_polls(260, seed=seed, pollster_count=25, day_count=100).with_columns(
        state=pl.Series(rng.choice(geographies, 260)), start_date="end_date"
    )
    polls = clean_polls([read_polls(frame)], ELECTION, ELECTION.day).kept
    lean = np.array([truth.by_key["lean_last"], truth.by_key["lean_before"]]) @ past_leans
    moments = build_moments(ELECTION, replace(baseline, lean=lean), truth, polls)
    deviation = rng.multivariate_normal(np.zeros(54), moments.result, method="cholesky")
    margins = rng.multivariate_normal(
        moments.mean + moments.loadings @ deviation, moments.errors, method="cholesky"
    )
    late_break = rng.normal() * compute_late_break(truth, LATENT_RACES, polls)
    baseline = replace(baseline, lean=np.zeros(54), past_leans=past_leans)
    return TrainingCycle(
        build_design_data(ELECTION, baseline=baseline),
        PollArrays.from_frame(polls.with_columns(margin=margins), ELECTION),
        moments.result_mean + deviation + late_break,
    )


def fit_cycles(cycles, values, group, keys):
    """Update the belief about the parameters in `keys` with each cycle, as if none wandered."""
    for stage, objective in (("results", evaluate_results), ("polls", evaluate_polls)):
        if free := [q for q in select_parameters(group, keys) if q.stage == stage]:
            belief = Belief.from_prior(free)
            for cycle in cycles:
                belief = update_belief(belief, objective, cycle, {group: values}, group)
            values = values.update(belief.get_mode())
    return values


def test_fit_recovers_presidential_parameters():
    # Each is (the truth, the tolerance), and each truth is well over a tolerance from the default.
    true_values = {
        "lean_last": (0.5, 0.08),
        "prior_local": (5.0, 0.7),
        "drift_national": (0.8, 0.2),
        "error_local": (4.0, 0.8),
        "persistence": (0.5, 0.2),
        "house": (3.5, 0.6),
        "house_in_race": (3.5, 0.6),
        "sponsor": (6.0, 0.9),
        "registered": (2.0, 0.9),
        "noise": (3.0, 0.4),
    }
    defaults = build_values("president", df=200)  # The simulation is Gaussian.
    truth = build_values("president", df=200, **{k: v for k, (v, _) in true_values.items()})
    cycles = [simulate_cycle(truth, seed) for seed in range(10)]
    assert_recovers(fit_cycles(cycles, defaults, "president", true_values), true_values)


def test_fit_recovers_congressional_parameters(historical_data):
    true_values = {
        "house_lean": (0.8, 0.04),
        "house_incumbency": (9.0, 1.5),
        "house_record": (0.9, 0.1),
        "house_race": (3.0, 0.3),
        "prior_local": (5.0, 1.0),
    }
    # `prior_candidates` scales the candidate coefficients by one random factor per cycle, which
    # two cycles cannot average out. It is near zero here, so that they are identifiable.
    defaults = build_values("congress", prior_candidates=0.01)
    truth = ParameterValues(defaults.by_key | {k: v for k, (v, _) in true_values.items()})
    cycles, rng = [], np.random.default_rng(0)
    for year in (2010, 2014):
        cycle = build_training_cycle(historical_data, "congress", year)
        model = build_model(cycle.design, {"congress": truth})
        covariance = model.result_covariance.to_matrix()
        results = rng.multivariate_normal(model.mean, covariance, method="cholesky")
        cycles.append(replace(cycle, results=results))
    assert_recovers(fit_cycles(cycles, defaults, "congress", true_values), true_values)


def assert_gradient_matches_finite_differences(objective, cycle, values, group, stage):
    def shift(parameter, step):
        return {**values, group: values[group].update({parameter: values[group][parameter] + step})}

    parameters = [q for q in list_parameters(group) if q.stage == stage]
    analytic = objective(cycle, values, [shift(q, 1e-7) for q in parameters]).differential / 1e-7
    expected = [
        np.subtract(*(objective(cycle, shift(q, h)).log_likelihood for h in (1e-5, -1e-5))) / 2e-5
        for q in parameters
    ]
    np.testing.assert_allclose(analytic, expected, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(
    ("objective", "stage"), [(evaluate_results, "results"), (evaluate_polls, "polls")]
)
def test_gradient_matches_finite_differences(objective, stage):
    values = build_values("president")
    assert_gradient_matches_finite_differences(
        objective, simulate_cycle(values, 0), {"president": values}, "president", stage
    )


@pytest.mark.parametrize("stage", ["fundraising", "ratings"])
def test_dated_predictor_gradient_matches_finite_differences(historical_data, stage):
    values = {group: build_values(group) for group in ("president", "congress")}
    cycle = build_training_cycle(historical_data, "congress", 2012)
    objective, cycle = {
        "fundraising": (evaluate_results, cycle.funded),
        "ratings": (evaluate_predictions, impute_results(cycle.rated, values)),
    }[stage]
    assert_gradient_matches_finite_differences(objective, cycle, values, "congress", stage)


def simulate_history(seed):
    rng = np.random.default_rng(seed)
    geographies = [race.geography for race in ELECTION.races]
    years = range(1948, 2013, 4)
    lean = dict(zip(geographies, np.linspace(-25, 25, 56), strict=True))
    approval = np.random.default_rng(0).normal(0, 3, 17)
    national = pl.DataFrame(
        {"year": years, "dem_in_office": [y % 16 < 8 for y in years], "approval": approval}
    )
    sign = 2 * pl.col("dem_in_office").cast(float) - 1
    return HistoricalData(
        results=pl.DataFrame(
            {
                "year": y,
                "geography": p,
                "margin": lean[p] + rng.normal(0, 4),
                "votes": rng.uniform(1, 9),
            }
            for y in years[11:]
            for p in geographies
        ),
        national=national.with_columns(margin=3 * sign * pl.col("approval") + rng.normal(0, 2, 17)),
        final_polls=pl.DataFrame(
            {
                "year": y,
                "office": "senate" if y % 4 else "president",
                "race": p,
                "geography": p,
                "error": rng.normal(y % 5, 3),
                "undecided": rng.uniform(4, 9),
            }
            for y in range(1998, 2013, 2)
            for p in geographies[:20]
        ),
        demographics=pl.DataFrame({"geography": geographies, "trait": np.sin(np.arange(56))}),
        polls={
            y: clean_polls(
                [read_polls(simulate_polls(25, year=y, seed=seed, day_count=9))],
                build_presidential_election(y),
                build_presidential_election(y).day,
            ).kept
            for y in years[13:]
        },
        house_votes=pl.DataFrame({"year": [1950], "margin": [0.0]}),
        approval=pl.DataFrame(
            {"published": [date(y, 6, 1) for y in years], "net_approval": 6 * approval}
        ),
    )


def splice_history(early, late, year):
    def splice_table(name):
        before = pl.col("year") < year
        return pl.concat([getattr(early, name).filter(before), getattr(late, name).filter(~before)])

    polls = {y: (early if y < year else late).polls[y] for y in early.polls}
    tables = {name: splice_table(name) for name in ("results", "national", "final_polls")}
    return replace(early, **tables, polls=polls)


def fit_entry(data, year):
    load_cycle = partial(build_training_cycle, data)
    *_, (_, _, fit) = fit_years(data, load_cycle, year, groups=["president"])
    return encode_fit(fit)


def test_fit_ignores_data_from_its_year_or_later():
    first, second = simulate_history(1), simulate_history(2)
    base = fit_entry(first, 2008)
    assert base["last_election"] == 2006
    assert fit_entry(splice_history(first, second, 2008), 2008) == base
    assert fit_entry(splice_history(first, second, 2004), 2008)["parameters"] != base["parameters"]


def test_national_error_estimate_excludes_race_noise():
    rng = np.random.default_rng(0)
    polls = pl.DataFrame(
        {
            "year": year,
            "office": "senate",
            "race": race,
            "error": national_error + rng.normal(0, 8),
            "undecided": 6.0,
        }
        for year, national_error in enumerate(rng.normal(0, 1.5, 3000))
        for race in range(16)
    )
    assert estimate_national_error_sd(polls) == pytest.approx(1.5, abs=0.1)
    assert estimate_mean_undecided(polls) == 6


def test_lagged_error_is_local_decays_and_excludes_national_error():
    def compute_lagged_error(year, national_error, ohio_error):
        polls = pl.DataFrame(
            {"year": year, "office": "senate", "race": u.geography, "geography": u.geography}
            | {"error": national_error + ohio_error * (u.geography == "OH")}
            for u in LATENT_RACES * 30
        )
        record = replace(simulate_history(0), final_polls=polls)
        estimate = build_baseline(record, 2016).lagged_error
        return dict(zip((u.geography for u in LATENT_RACES), estimate, strict=True))

    recent = compute_lagged_error(2014, 0, 10)
    assert recent["OH"] > 3 * recent["IN"] > 0 > recent["CA"]
    assert compute_lagged_error(2010, 0, 10)["OH"] == pytest.approx(recent["OH"] / 4)
    assert compute_lagged_error(2006, 0, 10)["OH"] == compute_lagged_error(2016, 0, 10)["OH"] == 0
    assert max(map(abs, compute_lagged_error(2014, 5, 0).values())) < 0.3


def test_national_prior_has_sign_of_governing_party():
    data = simulate_history(0)
    for year in (2000, 2008):  # One under each party.
        actual = data.national.filter(year=year).row(0, named=True)
        prior = fit_national_prior(data.before(year), year, year - 2)
        assert prior.mean[0] == pytest.approx(actual["margin"], abs=2 * prior.scale[0])
        assert prior.scale[0] < 4


def test_national_prior_ignores_later_approval_polls():
    data = simulate_history(0).before(2008)
    later_poll = pl.DataFrame({"published": [date(2008, 10, 5)], "net_approval": [40.0]})
    before, after = (
        fit_national_prior(replace(data, approval=approval), 2008, 2006).mean
        for approval in (data.approval, pl.concat([data.approval, later_poll]))
    )
    days_left = (date(2008, 11, 4) - date(2008, 10, 5)).days
    np.testing.assert_array_equal(before[days_left + 1 :], after[days_left + 1 :])
    assert before[0] != after[0]


def test_discounted_regression_matches_least_squares_prediction():
    rng = np.random.default_rng(0)
    x, y, x_new = rng.normal(size=(20, 3)), rng.normal(size=20), rng.normal(size=3)
    mean, variance = predict_discounted_regression(
        x[None], y, np.ones(20), np.full(3, 1e8), x_new[None]
    )
    coefficients, residual_squares, *_ = np.linalg.lstsq(x, y)
    leverage = np.square(x_new @ np.linalg.pinv(x)).sum()
    assert mean[0] == pytest.approx(x_new @ coefficients)
    assert variance[0] == pytest.approx(residual_squares[0] / 17 * (1 + leverage))


def test_fit_saves_returned_parameters_and_forecast_uses_them(public_data, fixed_parameters):
    table = tossup.fit([2008], out="refit.json")
    saved = read_parameters("refit.json", 2008, ["president", "senate"])
    president = saved.values["president"].by_key
    congress = {f"congress.{key}": value for key, value in saved.values["congress"].by_key.items()}
    assert dict(table.rows()) == president | congress
    assert saved.last_election == 2006
    forecast = tossup.forecast("president-2008", parameters="refit.json", draws=10)
    assert (
        forecast.parameters["parameters"] == president != read_presidential_fit(2008).values.by_key
    )


@pytest.mark.parametrize("year", range(2000, 2029, 4))
def test_shipped_baseline_derives_from_earlier_elections(historical_data, year):
    fit, baseline = read_presidential_fit(year), build_baseline(historical_data, year)
    weights = np.array([fit.values.by_key["lean_last"], fit.values.by_key["lean_before"]])
    for actual, expected in [
        (fit.baseline.lean, weights @ baseline.past_leans),
        (fit.baseline.turnout, baseline.turnout),
        (fit.baseline.lagged_error, baseline.lagged_error),
    ]:
        np.testing.assert_allclose(actual, expected, atol=1e-9)
    assert fit.last_election < year


@pytest.mark.parametrize(("year", "has_house"), [(2008, False), (2010, True)])
def test_training_cycle_has_house_only_where_district_leans_exist(historical_data, year, has_house):
    offices = build_training_cycle(historical_data, "congress", year).design.election.offices
    assert ("house" in offices) == has_house


def test_fit_does_not_overwrite_unrelated_file(tmp_path):
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(tossup.TossupError, match="not a file that `tossup fit` wrote"):
        tossup.fit([2008], out="other.json")


@pytest.mark.parametrize("error_similar", [1.5, 7.0])
def test_shared_errors_add_up_to_the_mean_error(error_similar):
    values = apportion_mean_error(build_values("president", error_similar=error_similar), 3.0)
    design = build_design_data(ELECTION, baseline=read_presidential_fit(2016).baseline)
    covariance = build_model(design, {"president": values}).error_covariance.to_matrix()
    break_variance = values.by_key["error_national"] ** 2 * values.by_key["undecided_share"]
    shared_variance = covariance[~np.eye(len(covariance), dtype=bool)].mean() + break_variance
    assert shared_variance**0.5 == pytest.approx(3.0, rel=0.05)
    assert break_variance == pytest.approx(0.33 * 3.0**2)
