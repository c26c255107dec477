"""The `backtest` command."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tossup
from tossup import TossupError
from tossup.cli import main
from tossup.errors import InvalidModelOutputError
from tossup.evaluation.backtest_grid import build_tasks, group_tasks, resolve_backtest_model
from tossup.evaluation.backtest_results import PAIR_SCHEMA
from tossup.evaluation.predictive_check import simulate_check_statistics
from tossup.stats.student_t import StudentT


def build_lean_model(sd):
    """Build a closure that adds a shared and an independent error, each of size `sd`, to leans."""

    def simulate_margins(inputs):
        rng = np.random.default_rng(inputs.seed)
        errors = rng.normal(0, sd, (inputs.draw_count, 1 + inputs.races.height))
        margins = inputs.races["lean"].to_numpy() + errors[:, :1] + errors[:, 1:]
        return pl.DataFrame(margins, schema=inputs.races["race"].to_list())

    return simulate_margins


def test_run_matches_score_of_forecast_made_on_that_date(public_data):
    backtest = tossup.backtest("president", years=[2016], models=["tossup"], days_before=[0, 30])
    forecast = tossup.forecast("president-2016", as_of="2016-10-09")
    (expected,) = tossup.score(forecast, election="president-2016").to_dicts()
    run = backtest.runs.filter(days_before=30).row(0, named=True)
    assert run["polls"] == forecast.polls_used
    for key in ("races", "brier", "log_loss", "rmse", "coverage_90", "joint_log_likelihood"):
        assert run[key] == pytest.approx(expected[key]), key

    scores = tossup.score(
        forecast, "forecast-2016-nyt", election="president-2016", as_of="2016-10-09"
    )
    pair = backtest.pairs.filter(days_before=30, rival="The New York Times")
    assert pair["brier", "rival_brier"].row(0) == pytest.approx(tuple(scores.table["brier"]))
    assert backtest.pairs.filter(rival="538 polls-plus")["days_before"].to_list() == [0]


def test_offices_that_share_joint_forecast_get_same_scores_as_alone(public_data):
    options = {"years": [2006], "models": ["tossup", "independent"], "days_before": [7]}
    together = tossup.backtest("senate", "governor", **options)
    alone = [tossup.backtest(office, **options).runs for office in ("senate", "governor")]
    assert_frame_equal(together.runs, pl.concat(alone), rel_tol=1e-9)


def test_group_tasks_shares_only_joint_model_where_there_are_no_bets():
    models = list(map(resolve_backtest_model, ["tossup", "poll-average", "tossup+hindsight"]))
    tasks = build_tasks(["president", "senate", "house", "governor"], [2024], models, [0, 7])
    shared = {
        (task.office, days_before, model.name)
        for group in group_tasks(tasks)
        for task in group
        for days_before, task_models in task.models_by_horizon.items()
        for model in task_models
        if model.uses_all_offices
    }
    assert shared == {(office, 7, "tossup") for office in ("senate", "house", "governor")}


def test_benchmarks_include_first_model_and_exclude_retrospective_values(public_data, capsys):
    options = "--years 2020 --models tossup meta-margin cantor --days-before 0 120 --json --out out"
    main(["backtest", "president", *options.split()])
    output = json.loads(capsys.readouterr().out)
    assert output == json.loads(Path("out/backtest.json").read_text())
    early_pairs = [
        (pair["model"], pair["rival"]) for pair in output["pairs"] if pair["days_before"]
    ]
    assert early_pairs == [("meta-margin", "tossup")]
    assert [bool(run["bets"]) for run in output["runs"]] == [True, True, False, False]
    assert "chosen knowing these results" in Path("out/report.html").read_text(encoding="utf-8")
    with pytest.raises(TossupError, match="not written by `tossup score`"):
        tossup.score("forecast-2016-nyt", election="president-2016", out="out")


def test_build_tasks_covers_only_horizons_with_polls():
    default, hindsight = map(resolve_backtest_model, ["tossup", "tossup+hindsight"])
    tasks = build_tasks(["senate", "governor"], None, [default, hindsight], [0, 7, 60])
    models = {(task.office, task.year): task.models_by_horizon for task in tasks}
    assert len(models) == 13 + 26  # Governors are also elected in odd years.
    assert models["governor", 2000] == {7: [default], 0: [default]}
    assert models["senate", 2010] == {60: [default], 7: [default], 0: [default, hindsight]}
    assert [list(models["governor", year]) for year in (2002, 2018)] == [[7, 0], [60, 7, 0]]


def test_joint_and_hindsight_variants_match_equivalent_forecasts(public_data):
    models = ["tossup", "tossup+joint", "tossup+hindsight"]
    backtest = tossup.backtest("senate", years=[2012], models=models, days_before=[1])
    roster = tossup.races("senate-2012", money=True, ratings=True)
    equivalent_inputs = [("senate-2012", None), ("2012", None), ("senate-2012", roster)]
    for run, (election, races) in zip(backtest.runs.to_dicts(), equivalent_inputs, strict=True):
        forecast = tossup.forecast(election, races=races, as_of="2012-11-05", draws=4000)
        assert forecast.polls.filter("kept")["published"].max() <= forecast.as_of
        (expected,) = tossup.score(forecast, election="senate-2012").to_dicts()
        for key in ("brier", "joint_log_likelihood"):
            assert run[key] == pytest.approx(expected[key])
    assert backtest.runs["brier"].n_unique() == 3
    assert "undated" in backtest.notes[1]


def test_user_closure_runs_in_parallel_beside_renamed_built_in_model(public_data):
    models = {"mine": build_lean_model(sd=4), "baseline": "tossup"}
    backtest = tossup.backtest("president", years=[2012, 2016], models=models, days_before=[0])
    assert backtest.runs["year", "model"].rows() == [
        (2012, "mine"),
        (2012, "baseline"),
        (2016, "mine"),
        (2016, "baseline"),
    ]
    forecast = tossup.forecast("president-2016", model=models["mine"], draws=4000)
    (expected,) = tossup.score(forecast, election="president-2016").to_dicts()
    run = backtest.runs.filter(model="mine", year=2016).row(0, named=True)
    for key in ("races", "brier", "rmse", "coverage_90", "joint_log_likelihood"):
        assert run[key] == pytest.approx(expected[key]), key
    assert backtest.comparisons.filter(model="baseline", rival="mine")["cycles"].item() == 2
    assert backtest.calibration["model"].to_list() == ["baseline"]


def test_draws_with_zero_variance_are_scored_without_likelihood(public_data):
    point_model = build_lean_model(sd=0)
    models = {
        "point": point_model,
        "landslides": lambda inputs: point_model(inputs).select(pl.all().sign() * 100),
    }
    backtest = tossup.backtest("senate", years=[2018], models=models, days_before=[0], out="out")
    point, landslides = json.loads(Path("out/backtest.json").read_text())["summary"]
    forecast = tossup.forecast("senate-2018", model=point_model, draws=100)
    (expected,) = tossup.score(forecast, election="senate-2018").to_dicts()
    assert (point["brier"], point["rmse"]) == pytest.approx((expected["brier"], expected["rmse"]))
    assert (point["coverage_90"], point["joint_log_likelihood"]) == (0, None)
    assert landslides["brier"] == point["brier"]
    assert (landslides["rmse"], landslides["joint_log_likelihood"]) == (None, None)
    assert backtest.pairs["joint_lead"].is_null().all()


@pytest.mark.parametrize("years", [[2016], [2012, 2016]], ids=["in process", "in workers"])
def test_invalid_user_model_output_fails_backtest(public_data, years):
    valid_model = build_lean_model(sd=4)
    models = {"tossup": "tossup", "mine": lambda inputs: valid_model(inputs)[:, 1:]}
    with pytest.raises(InvalidModelOutputError, match=r"as of 201.*'mine' returned no column"):
        tossup.backtest("president", years=years, models=models, days_before=[0])


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"mine": 3}, "no model 3"),
        ({"": "tossup"}, "key of `models` must be a non-empty string; got ''"),
        ([lambda inputs: 1, lambda inputs: 2], "two models named 'custom'"),
    ],
)
def test_invalid_models_raise(models, message):
    with pytest.raises(TossupError, match=message):
        tossup.backtest("president", models=models)


def test_lead_standard_error_is_clustered_by_cycle():
    leads = [0.01, -0.02, 0.04]
    rows = [
        {"office": "house", "year": 2018 + index, "days_before": 0, "model": "a", "rival": "b"}
        | {"races": 435, "brier": 0.05, "rival_brier": 0.05 + lead}
        for index, lead in enumerate(leads)
    ]
    backtest = tossup.Backtest(pl.DataFrame(), pl.DataFrame(rows, PAIR_SCHEMA), pl.DataFrame(), [])
    (row,) = backtest.comparisons.to_dicts()
    assert (row["lead"], row["cycles_ahead"]) == pytest.approx((0.01, 2))
    assert row["lead_se"] == pytest.approx(np.std(leads, ddof=1) / 3**0.5)
    assert replace(backtest, pairs=backtest.pairs.head(1)).comparisons["lead_se"].item() is None


def test_predictive_check_is_calibrated_on_simulations_and_detects_large_error():
    mean, final_covariance = np.linspace(-12, 9, 20), 4 + 5 * np.eye(20)
    forecasts = [
        StudentT(mean, covariance, 8, np.eye(20))
        for covariance in (final_covariance + 16, final_covariance)
    ]
    coverage, excess_brier = simulate_check_statistics(forecasts, mean + 25, 0)
    assert coverage[1:].mean() == pytest.approx(0.9, abs=0.01)
    assert excess_brier[1:].mean() == pytest.approx(0, abs=0.005)
    assert coverage[0] == 0
    assert excess_brier[0] > np.quantile(excess_brier[1:], 0.975)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mayor", "is not an office"),
        ("house-2018", "Pass the year as --years"),
        ("senate --years 2028", "Choose from 2000, 2002, 2004"),
        ("governor --years 2002 --days-before 30", "available at --days-before 30"),
        ("senate --models cantor", "None of --models (cantor) forecasts senate"),
        ("--models oracle", "no model 'oracle'"),
        ("--days-before 900", "from 0 to 365; got 900"),
    ],
)
def test_invalid_option_is_named_in_error(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["backtest", *arguments.split()])
    assert message in capsys.readouterr().err


def test_horizon_before_a_change_of_nominee_is_skipped(public_data):
    backtest = tossup.backtest("president", years=[2024], models=["tossup"], days_before=[30, 120])
    assert backtest.runs["days_before"].to_list() == [30]
    assert any("a nominee changed later" in note for note in backtest.notes)
