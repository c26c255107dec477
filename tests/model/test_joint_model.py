"""The joint model: against a dense solve, and as a user would expect it to behave."""

from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import tossup
from tossup.datasets.candidate_history import load_candidate_history
from tossup.datasets.districts import add_leans, load_presidential_votes, load_state_table
from tossup.datasets.look_ahead import add_fundraising
from tossup.datasets.rosters import build_roster
from tossup.elections.calendar import ELECTION_YEARS
from tossup.elections.president import build_presidential_election
from tossup.elections.race_keys import OFFICES
from tossup.elections.roster import build_election
from tossup.model.attribution import build_attribution
from tossup.model.design import build_design_data
from tossup.model.overrides import apply_overrides
from tossup.model.poll_arrays import PollArrays
from tossup.model.posterior import compute_posterior
from tossup.model.prior import build_model
from tossup.polls.cleaning import clean_polls
from tossup.readers.polls import read_polls
from tossup.storage.parameter_files import read_parameters

from dense_congress import solve_dense
from support import build_race_polls, compute_geography_covariance, simulate_polls

UNFITTED_VALUES = {"understatement": 0.1, "congress_open_seat": 1.2, "governor_open_seat": 0.8}
RACES = [
    *("president-US", "president-PA", "president-ME", "president-ME-2", "house-US", "house-US"),
    *("senate-GA-2", "senate-GA-3", "senate-ME-2", "house-ME-2", "house-TX-7", "house-AK-1"),
    *("house-CA-21", "governor-NC", "governor-VT"),
]


def run_forecast(election, **options):
    return tossup.forecast(election, **{"draws": 200, **options})


def get_margins(forecast):
    return dict(forecast.races["race", "margin"].rows())


@pytest.fixture(scope="module")
def joint_inputs(public_data):
    """The inputs of 2020, with simulated polls and with fundraising in Texas."""
    fitted = read_parameters(None, 2020, OFFICES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOSSUP_DATA", str(public_data))
        roster = build_roster(OFFICES, 2020, fitted.baseline)
        funded = add_fundraising(roster, 2020)
    polls = simulate_polls(500, year=2020, pollster_count=30).drop("state")
    return SimpleNamespace(
        roster=pl.concat([funded.filter(state="TX"), roster.filter(pl.col("state") != "TX")]),
        baseline=fitted.baseline,
        values=apply_overrides(fitted.values, UNFITTED_VALUES),
        polls=polls.with_columns(race=np.random.default_rng(0).choice(RACES, 500)),
    )


def run_filter(office, roster, baseline, values, polls):
    election = build_election(roster, office, 2020)
    states = load_state_table(2020)
    design = build_design_data(election, roster=roster, states=states, baseline=baseline)
    model = build_model(design, values)
    cleaned = clean_polls([read_polls(polls)], election, election.day)
    arrays = PollArrays.from_frame(cleaned.kept, election)
    return model, cleaned, compute_posterior(model, arrays, election.day, bound_influence=False)


def test_joint_filter_matches_dense_solver(joint_inputs):
    model, polls, posterior = run_filter(None, **vars(joint_inputs))
    dense = solve_dense(model.design, joint_inputs.roster, joint_inputs.values, polls.kept)
    late_break = posterior.daily.late_break
    attribution = build_attribution(model, posterior, polls.kept_indices.to_numpy())
    for actual, expected in [
        (posterior.distribution.mean, dense.mean),
        (posterior.distribution.covariance - late_break.T @ late_break, dense.covariance),
        (attribution.weight, dense.weights),
        (attribution.observations["house_effect"], dense.house_effect),
    ]:
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-8)


def test_single_office_is_marginal_of_joint_model_given_same_polls(joint_inputs):
    polls = joint_inputs.polls.filter(pl.col("race").str.contains("president|senate|house-US"))
    arguments = vars(joint_inputs) | {"polls": polls}
    joint_model, _, joint = run_filter(None, **arguments)
    roster = joint_inputs.roster.filter(pl.col("office") != "governor")
    model, _, senate = run_filter("senate", **arguments | {"roster": roster})
    variables = [model.design.election.variables[i] for i in senate.targets.variable_indices]
    indices = [joint_model.design.variable_indices[variable.id] for variable in variables]
    np.testing.assert_allclose(
        senate.distribution.variable_mean, joint.distribution.variable_mean[indices], atol=1e-8
    )
    np.testing.assert_allclose(
        compute_geography_covariance(senate.distribution),
        compute_geography_covariance(joint.distribution)[np.ix_(indices, indices)],
        atol=1e-8,
    )


def test_one_office_has_the_marginals_of_the_whole_ballot():
    polls = [build_race_polls(race, 50, 42, year=2028) for race in ("house-US", "president-PA")]
    whole_ballot = run_forecast("2028", polls=polls, as_of="2028-11-07").races
    for office in ("house", "senate", "governor"):
        races = run_forecast(f"{office}-2028", polls=polls, as_of="2028-11-07").races
        expected = whole_ballot.filter(office=office)
        assert races["race"].equals(expected["race"])
        columns = ["margin", "margin_sd"]
        np.testing.assert_allclose(races[columns], expected[columns], atol=1e-8)


def test_presidential_covariances_are_equal_in_joint_and_single_models(joint_inputs):
    joint, *_ = run_filter(None, **vars(joint_inputs))
    design = build_design_data(build_presidential_election(2020), baseline=joint_inputs.baseline)
    single = build_model(design, joint_inputs.values)
    for actual, expected in [
        (joint.result_covariance, single.result_covariance),
        (joint.drift_covariance, single.drift_covariance),
        (joint.error_covariance, single.error_covariance),
    ]:
        np.testing.assert_allclose(actual.to_matrix()[:54, :54], expected.to_matrix(), atol=1e-8)


@pytest.mark.usefixtures("fixed_parameters")
def test_senate_poll_shifts_its_state_most_and_then_similar_states():
    anchor = build_race_polls("house-US", 47, 45, year=2020, poll_count=20)
    before, after = (
        get_margins(
            run_forecast(
                2020, polls=[anchor, build_race_polls("senate-MI-2", dem, 100 - dem, year=2020)]
            )
        )
        for dem in (50, 60)
    )
    shifts = {race: after[race] - before[race] for race in before}
    assert (
        shifts["senate-MI-2"]
        > shifts["president-MI"]
        > shifts["president-WI"]
        > shifts["president-DC"]
    )
    # All have Democratic incumbents, as the polled race does.
    assert shifts["house-MI-8"] > shifts["house-WI-3"] > shifts["house-CA-40"]


@pytest.mark.usefixtures("fixed_parameters")
def test_generic_ballot_shifts_every_office():
    for election in ("house-2026", "senate-2026", "governor-2026"):
        low, high = (
            run_forecast(election, polls=build_race_polls("US", dem, 96 - dem, poll_count=30))
            for dem in (44, 52)
        )
        assert 8 < high.national["margin"] - low.national["margin"] < 17
        contested = low.races["unopposed"].is_null()
        assert (high.races["margin"] - low.races["margin"]).filter(contested).min() > 5
    assert run_forecast("house-2026", polls=[], environment="R+3").national[
        "margin"
    ] == pytest.approx(-3)


@pytest.mark.usefixtures("fixed_parameters")
def test_midterm_prior_penalizes_presidents_party():
    assert run_forecast("house-2022", polls=[]).national["margin"] < -2
    assert run_forecast("house-2026", polls=[]).national["margin"] > 2


def test_unopposed_seats_are_certain_and_holdovers_count():
    forecast = run_forecast("2018", polls=[], draws=4000)
    california = forecast.races.row(by_predicate=pl.col("race") == "senate-CA-1", named=True)
    assert (california["p_dem"], california["margin"], california["margin_sd"]) == (1, 100, 0)
    assert (forecast.draws["senate-CA-1"] == 100).all()
    assert (forecast.draws["house-CA-8"] == -100).all()  # two Republicans
    assert [forecast.get_total_weight(office) for office in forecast.offices] == [100, 435, 36]
    seats = 23 + (forecast.draws.select("^senate-.*$").to_numpy() > 0).sum(axis=1)
    assert forecast.control["senate"]["p_dem"] == (seats > 50).mean()  # Pence broke ties.
    assert forecast.control["senate"]["p_tie"] == 0
    assert forecast.control["senate"]["mean_dem"] == pytest.approx(seats.mean(), abs=0.2)
    later = run_forecast("senate-2022", polls=[])
    assert later.control["senate"]["p_dem"] == (later.get_dem_totals("senate") >= 50).mean()


@pytest.mark.usefixtures("fixed_parameters")
def test_senate_tie_break_follows_presidential_draw():
    options = {"polls": [], "draws": 4000, "as_of": "2020-03-01"}  # before any expert rating
    forecast = run_forecast("2020", **options)
    seats, electors = forecast.get_dem_totals("senate"), forecast.get_dem_totals("president")
    assert np.corrcoef(seats, electors)[0, 1] > 0.6
    has_control = (seats > 50) | ((seats == 50) & (electors > 269))
    assert (
        (seats > 50).mean()
        < forecast.control["senate"]["p_dem"]
        == has_control.mean()
        < (seats >= 50).mean()
    )
    alone = run_forecast("senate-2020", **options)
    assert alone.draws.width == alone.races.height == 35
    assert alone.control["senate"] == pytest.approx(forecast.control["senate"], abs=0.04)


def test_senate_history_matches_rerun(public_data):
    day = date(2022, 9, 1)
    forecast, earlier = (
        run_forecast("senate-2022", as_of=day + timedelta(20)),
        run_forecast("senate-2022", as_of=day),
    )
    past = forecast.history.filter(date=day)
    np.testing.assert_allclose(past["p_dem"][:-1], earlier.races["p_dem"], atol=1e-9)
    assert past["margin"][-1] == pytest.approx(earlier.national["margin"])
    p_dem = forecast.control_history().filter(date=day)["p_dem"].item()
    assert p_dem == pytest.approx(earlier.control["senate"]["p_dem"], abs=0.011)


@pytest.mark.parametrize(
    ("column", "low", "high"),
    [
        ("incumbent", "R", "D"),
        ("lean", "R+5", "D+5"),
        ("dem_record", "-3", "6"),
        ("rep_experience", "yes", "no"),
        ("rating", "Likely R", "Likely D"),
    ],
)
@pytest.mark.usefixtures("fixed_parameters")
def test_roster_covariate_has_expected_sign(column, low, high):
    def get_margin(value):
        edit = pl.DataFrame({"race": "MI", column: value})
        return get_margins(run_forecast("senate-2026", polls=[], races=edit))["senate-MI-2"]

    assert get_margin(high) > get_margin(low) + 0.5


@pytest.mark.usefixtures("fixed_parameters")
def test_fundraising_has_expected_sign():
    dem_funded, rep_funded = (
        get_margins(
            run_forecast(
                "senate-2026",
                polls=[],
                races=pl.DataFrame({"race": "MI", "dem_money": d, "rep_money": r}),
            )
        )
        for d, r in [("$9,000,000", "1000000"), ("1e6", "9e6")]
    )
    assert dem_funded["senate-MI-2"] > rep_funded["senate-MI-2"] + 5
    assert dem_funded["senate-MN-2"] == rep_funded["senate-MN-2"]


def test_roster_and_parameters_use_only_earlier_results(historical_data):
    before = load_candidate_history(2020)
    assert before.races["cycle"].max() < 2020
    seats = pl.DataFrame(
        {"office": ["senate", "house"], "state": "TX", "seat": [2, 2], "cycle": [2020, 2020]}
    )
    texas = load_presidential_votes().filter(state="TX", year=2016)["lean"].item()
    leans = add_leans(seats)["lean"]
    assert leans[0] == texas
    assert leans[1] == add_leans(seats.with_columns(cycle=2018))["lean"][1]
    for year in ELECTION_YEARS:
        assert read_parameters(None, year, ["house"]).last_election < year
        assert (historical_data.before(year).final_polls["year"] < year).all()
