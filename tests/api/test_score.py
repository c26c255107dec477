"""The `score` command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import tossup
from tossup import TossupError
from tossup.cli import main

from support import write_file

RESULTS_CSV = "state,margin\nPA,-1\nMI,-0.3\nVA,5\nOH,-8"
FORECAST_CSV = "state,p_dem\nPA,0.8\nMI,0.9\nVA,0.95\nOH,0.3"
EXPECTED_BRIER = (0.64 + 0.81 + 0.0025 + 0.09) / 4


def score_csv(text, results=RESULTS_CSV, **options):
    return tossup.score(write_file(text, "f.csv"), results=write_file(results, "r.csv"), **options)


def compute_metrics(text, results=RESULTS_CSV, **options):
    (metrics,) = score_csv(text, results, **options).to_dicts()
    return metrics


def test_json_metrics_of_probabilities_match_manual_calculation(capsys):
    write_file(FORECAST_CSV, "f.csv")
    write_file(RESULTS_CSV, "r.csv")
    main(["score", "f.csv", "--results", "r.csv", "--correlation", "0", "--json"])
    (metrics,) = json.loads(capsys.readouterr().out)
    assert [metrics[key] for key in ("name", "races", "actual_dem", "called")] == ["f", 4, 1, 2]
    map_log_likelihood = np.log(0.2 * 0.1 * 0.95 * 0.7)
    keys = ("expected_dem", "brier", "log_loss", "map_log_likelihood")
    assert [metrics[key] for key in keys] == pytest.approx(
        [2.95, EXPECTED_BRIER, -map_log_likelihood / 4, map_log_likelihood]
    )
    unsupported_keys = (
        "joint_log_likelihood",
        "rmse",
        "coverage_90",
        "crps",
        "energy",
        "variogram",
    )
    assert {metrics[key] for key in unsupported_keys} == {None}


@pytest.mark.parametrize(
    "text",
    [
        "My forecast\n\nState;P Dem\nPenn.;80%\nmichigan;90%\n\nVA;95%\nOH;30%",
        "race,p_dem,p_rep\nOH,30,70\nPA,80,20\nMI,90,10\nVA,95,5\nUS,99,1\nPA,80,20",
        "state,Trump,Clinton\nPA,.2,.8\nMI,.1,.9\nVA,.05,.95\nOH,.7,.3",
        "state,party,win_prob\nPA,D,.8\nPA,R,.2\nMI,D,.5\nMI,D,.4\nMI,R,.1\n"
        "VA,D,.95\nVA,R,.04\nVA,L,.01\nOH,R,.7\nOH,D,.3",
        "district,winner_Dparty,winner_Rparty\nPA-S3,.8,.2\nMI-S1,.9,.1\nVA-S2,.95,.05\nOH-S3,.3,.7",
    ],
)
def test_equivalent_probability_layouts_give_same_brier_score(text):
    assert compute_metrics(text)["brier"] == pytest.approx(EXPECTED_BRIER)


def test_frames_workbooks_and_parquet_are_scored_under_distinct_names():
    frame = pl.read_csv(FORECAST_CSV.encode())
    frame.write_excel("f.xlsx")
    frame.write_parquet("f.parquet")
    results = pd.read_csv(write_file(RESULTS_CSV))
    scores = tossup.score(
        frame, pd.read_csv(write_file(FORECAST_CSV)), "f.xlsx", "f.parquet", results=results
    )
    assert scores.table["brier"].to_list() == pytest.approx([EXPECTED_BRIER] * 4)
    assert scores.table["name"].to_list() == ["frame 1", "frame 2", "f (f.xlsx)", "f (f.parquet)"]


@pytest.mark.parametrize(
    "text",
    [  # Each is a mean of D+4 with a standard deviation of 3.
        "state,p_dem,margin,margin_sd\nPA,.9,4,3",
        "state,p_dem,margin,margin_p05,margin_p95\nPA,.9,D+4,R+0.935,8.935",
        "state,p_dem,dem_mean,dem_q025,dem_q97.5\nPA,.9,.52,.4906,.5494",
        "state,winstate_inc,winstate_chal,voteshare_inc,voteshare_chal,margin,margin_hi,margin_lo\n"
        "PA,.1,.9,43.2,46.8,-3.6,-0.14,-7.06",
        "state,party,win_probability,voteshare,p10_voteshare,p90_voteshare\n"
        "PA,D,.9,52,50.078,53.922\nPA,R,.1,48,46.078,49.922",
    ],
)
def test_equivalent_distribution_layouts_give_same_margin_metrics(text):
    scores = score_csv(text)
    (metrics,) = scores.to_dicts()
    assert (metrics["rmse"], metrics["bias"]) == pytest.approx((5, 5))
    assert (metrics["coverage_90"], metrics["coverage_95"]) == (0, 1)
    assert scores.races["pit"].item() == pytest.approx(stats.norm.cdf(-5 / 3), abs=1e-3)


def test_draws_give_same_metrics_in_any_unit():
    rng = np.random.default_rng(0)
    margins = [3, 4, 7, -4] + 3 * rng.normal(size=(500, 1)) + 2 * rng.normal(size=(500, 4))
    metrics_by_unit = []
    for values in (margins, margins / 100, 50 + margins / 2, 0.5 + margins / 200):
        frame = pl.DataFrame(values, ["president-PA", "president-MI", "Virginia", "president-OH"])
        metrics_by_unit.append(compute_metrics(frame.with_row_index("id").write_csv()))
    metrics_by_unit.append(compute_metrics(frame.write_csv(separator=";", decimal_comma=True)))
    for key in ("brier", "joint_log_likelihood", "map_log_likelihood", "crps", "energy"):
        assert [metrics[key] for metrics in metrics_by_unit] == pytest.approx(
            [metrics_by_unit[0][key]] * 5, rel=1e-4
        )
    truth = stats.multivariate_normal([3, 4, 7, -4], 9 + 4 * np.eye(4))
    assert metrics_by_unit[0]["joint_log_likelihood"] == pytest.approx(
        truth.logpdf([-1, -0.3, 5, -8]), abs=0.3
    )


def test_unopposed_race_is_excluded_from_margin_metrics():
    draws = pl.DataFrame({"PA": np.linspace(-9, 11, 50), "VA": 100.0})
    metrics = compute_metrics(draws.write_csv())
    assert (metrics["races"], metrics["interval_races"], metrics["rmse"]) == (
        2,
        1,
        pytest.approx(2),
    )
    assert -1.2 < metrics["map_log_likelihood"] < -0.6


def test_forecast_and_its_directory_match_scipy_and_draw_frequencies(example):
    results = pl.DataFrame({"race": example.draws.columns, "margin": example.draws.row(3)})
    tossup.save(example, "saved", report=False)
    in_memory, saved = tossup.score(example, "saved", results=results).to_dicts()
    assert (in_memory["name"], saved["name"], saved["brier_behind"]) == ("tossup", "saved", 0)
    assert all(
        in_memory[key] == saved[key] for key in ("map_log_likelihood", "energy", "mean_brier")
    )

    distribution, actual = example.distribution, results["margin"].to_numpy()
    is_free = ~results["race"].is_in(["president-ME", "president-NE"]).to_numpy()
    log_density = stats.multivariate_t(
        distribution.mean, distribution.scale, distribution.df
    ).logpdf(actual[is_free])
    assert in_memory["joint_log_likelihood"] == pytest.approx(log_density)
    brier = (example.races["p_dem"].to_numpy() - (actual > 0)) ** 2
    assert in_memory["brier_weighted"] == pytest.approx(
        brier @ example.races["weight"].to_numpy() / 538
    )

    mean_margins = example.races.select("race", "margin")
    matches = ((example.draws.to_numpy() > 0) == (mean_margins["margin"] > 0).to_numpy()).all(
        axis=1
    )
    (metrics,) = tossup.score(example, results=mean_margins).to_dicts()
    tolerance = 3 / np.sqrt(matches.sum())
    assert metrics["map_log_likelihood"] == pytest.approx(np.log(matches.mean()), abs=tolerance)


def test_output_keys_are_the_same_for_every_forecast_and_documented(example):
    scores = tossup.score(
        example, write_file(FORECAST_CSV, "f.csv"), results=write_file(RESULTS_CSV)
    )
    with_draws, without_draws = scores.to_dicts()
    assert list(with_draws) == list(without_draws)
    manual = (Path(__file__).parents[2] / "docs" / "scoring.md").read_text(encoding="utf-8")
    assert [key for key in with_draws if f"`{key}`" not in manual] == []


def test_at_large_district_matches_statewide_presidential_result():
    metrics = compute_metrics(
        "race,p_dem\nWY-1,0.1", "state,dem_won\nWY,0", election="president-2020"
    )
    assert metrics["brier"] == pytest.approx(0.01)


def test_state_weight_includes_electors_of_unscored_districts():
    metrics = compute_metrics(
        "state,p_dem\nNE,1\nWY,0", "state,dem_won\nNE,0\nWY,0", election="president-2020"
    )
    assert (metrics["brier_weighted"], metrics["floored"]) == (5 / 8, ["president-NE"])


DAILY_CSV = """forecaster,date,state,p_dem
a,2016-10-01,PA,0.6
a,2016-10-01,VA,0.7
a,2016-11-07,PA,0.8
a,2016-11-09,PA,0
a,2016-11-07,TX,0.1
b,2016-11-06,PA,0.5
b,2016-11-06,VA,0.5
b,2016-11-06,OH,0.5"""


def test_file_is_split_by_forecaster_and_date_and_scored_on_common_races():
    scores = score_csv(DAILY_CSV, election="president-2016")
    assert scores.table.select("name", "races", "best").rows() == [("a", 2, "b"), ("b", 2, None)]
    assert scores.daily["brier"].to_list() == pytest.approx([0.225, 0.365])
    notes = " ".join(scores.notes)
    for text in (
        "no result matches president-TX",
        "Left out: president-OH",
        "no forecast: president-MI",
    ):
        assert text in notes
    assert compute_metrics(DAILY_CSV, as_of="2016-10-15", only="A")["brier"] == pytest.approx(0.225)


def test_rows_match_results_by_office_special_election_and_at_large_seat():
    results = "race,dem_won\nsenate-GA-2,1\nsenate-GA-3,0\nhouse-AK-1,0\nsenate-AK-2,1"
    text = "office,state,special,p_dem\nSenate,GA,1,.1\nSenate,GA,0,.2\nHouse,AK-AL,,.3\nS,AK,,.4"
    scores = score_csv(text, results, election="2020")
    assert scores.races.select("name", "race", "p_dem").sort("p_dem").rows() == [
        ("f (senate)", "senate-GA-3", 0.1),
        ("f (senate)", "senate-GA-2", 0.2),
        ("f (house)", "house-AK-1", 0.3),
        ("f (senate)", "senate-AK-2", 0.4),
    ]
    with pytest.raises(TossupError, match="row 2: it could be senate-GA-2 or senate-GA-3"):
        score_csv("state,p_dem\nGA,0.5", results, election="senate-2020")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("state,margin\nPA,1", {}, "has no column 'p_dem'"),
        (
            "state,p_dem\nPA,0.5\nMI,0.4\nVA,7.5",
            {},
            "row 4: 'p_dem' value '7.5' is not from 0 to 1",
        ),
        ("state,p_dem,p_rep\nPA,0.008,0.002", {}, "row 2: the probabilities in PA sum to 0.01"),
        ("state,p_dem\nPA,0.5\nPA,0.6", {}, "row 3: a second value"),
        ("state,p_dem\nTX,0.5", {}, "no result matches TX"),
        ("state,p_dem\nPA,", {}, "has no win probability"),
        ("state,p_dem,margin_p05,margin_p95\nPA,0.5,4,-4", {}, "row 2: its quantiles decrease"),
        ("model,state,p_dem\na,PA,0.5\nb,VA,0.5", {}, "no race in common"),
        ("year,state,p_dem\n2020,PA,0.5", {"election": "2016"}, "covers 2020, not 2016"),
        ("year,state,p_dem\n2020,PA,0.5\n2016,PA,0.5", {}, "several years"),
        (DAILY_CSV, {"election": "president-2020"}, "ends on 2016-11-09"),
        (DAILY_CSV, {"as_of": "2016-01-01"}, "starts on 2016-10-01"),
        (DAILY_CSV, {"only": "z"}, "The forecasters are: a, b"),
        ("date,state,p_dem\n3/10/16,PA,0.5\n4/10/16,PA,0.5", {}, "month/day or day/month"),
        ("PA,VA\n1,2\n3,4", {}, "has 2 draws"),
        ("PA,VA\n" + "1,-2\n" * 30 + "1,", {}, "draw 31: 'VA' is blank"),
        (FORECAST_CSV, {"correlation": 1}, "`correlation` must be from 0 to 0.95; got 1"),
        (FORECAST_CSV, {"kelly": float("nan")}, "`kelly` must be from 0 to 1; got nan"),
        (FORECAST_CSV, {"election": "president-2018"}, "is not an election"),
    ],
)
def test_invalid_input_raises(text, options, message):
    with pytest.raises(TossupError, match=message):
        score_csv(text, **options)


def test_output_directory_escapes_names_and_keeps_other_files(capsys):
    name = "=<script>alert(1)</script>{races}"
    write_file(DAILY_CSV.replace("a,", f"{name},"), "f.csv")
    write_file(RESULTS_CSV, "r.csv")
    for _ in range(2):
        main(["score", "f.csv", "--results", "r.csv", "--out", "o"])
        Path("o/mine.txt").touch()
    assert f"{name}: " in capsys.readouterr().out
    assert pl.read_csv("o/scores.csv")["name"].to_list() == [f"'{name}", "b"]
    page = Path("o/report.html").read_text(encoding="utf-8")
    assert (page.count("<script"), "<script>alert" in page) == (1, False)
    assert page.count('role="img"') == 7
    assert {path.name for path in Path("o").iterdir()} >= {"mine.txt", "races.csv", "daily.csv"}


def test_output_does_not_replace_forecast_directory_or_input(example):
    tossup.save(example, "saved", report=False)
    with pytest.raises(TossupError, match="not written by `tossup score`"):
        score_csv(FORECAST_CSV, out="saved")
    score_csv(FORECAST_CSV, out="o")
    with pytest.raises(TossupError, match=r"would replace o/races\.csv"):
        tossup.score("o/races.csv", results="r.csv", out="o")
    with pytest.raises(TossupError, match="not a forecast directory"):
        tossup.save(example, "o")


def test_percent_unit_applies_to_all_probability_columns():
    text = "state,p_dem,p_rep,p_other\nPA,80,19.5,0.5\nMI,90%,10,\nVA,95,5,0\nOH,30,69.6,0.4"
    scores = score_csv(text)
    assert scores.table["brier"].item() == pytest.approx(EXPECTED_BRIER)
    assert not scores.races["strong_third"].any()


def test_forecaster_names_ignore_case_and_unicode_minus_is_negative():
    metrics = compute_metrics("model,state,p_dem,margin\nAlpha,PA,.4,\u22124\nALPHA,OH,.2,(5)")
    assert (metrics["name"], metrics["races"], metrics["rmse"]) == ("Alpha", 2, 3)


def test_failed_certainty_is_overconfident_and_constant_probability_is_untestable():
    assert compute_metrics("state,p_dem\nPA,1\nMI,1\nVA,1\nOH,0")["verdict"] == "overconfident"
    assert compute_metrics("state,p_dem\nPA,.9\nMI,.9\nVA,.9\nOH,.9")["verdict"] == "untestable"


def test_brier_difference_in_one_race_is_not_significant():
    scores = score_csv("model,state,p_dem\na,PA,.78\na,VA,.9\nb,PA,.82\nb,VA,.9")
    assert scores.to_dicts()[1]["behind_p"] == pytest.approx(0.2, abs=0.015)


@pytest.mark.parametrize("draw_count", [25, 600])
def test_perfectly_correlated_draws_with_shares_above_one_are_scored(example, draw_count):
    states = example.races.filter(pl.col("seat").is_null())["state"].to_list()
    mean = np.linspace(-30, 97, 51)
    shares = 0.5 + (mean + 3 * np.random.default_rng(0).normal(size=(draw_count, 1))) / 200
    results = pl.DataFrame({"state": states, "margin": mean - 25})
    (metrics,) = tossup.score(pl.DataFrame(shares, states), results=results).to_dicts()
    assert shares.max() > 1
    assert (metrics["rmse"], metrics["total_verdict"]) == (pytest.approx(25, abs=1), "unlikely")


def test_district_number_matches_neither_senate_class_nor_governor():
    results = "race,dem_won\nsenate-MN-1,1\nsenate-MN-2,1\nhouse-MN-2,1\ngovernor-MN,1"
    text = "race,p_dem\nMN-S1,.9\nMN-02,.2"
    assert compute_metrics(text, results, election="senate-2018")["brier"] == pytest.approx(0.01)
    with pytest.raises(TossupError, match="no result matches"):
        score_csv("race,p_dem\nMN-1,.9", results, election="governor-2018")


@pytest.mark.parametrize("rows", ["GA,,.2\nGA,yes,.1", "GA,,.2\nGeorgia (special),,.1"])
def test_special_election_is_recognized_in_column_or_state_name(rows):
    results = "race,dem_won\nsenate-GA-2,1\nsenate-GA-3,0"
    metrics = compute_metrics(f"state,special,p_dem\n{rows}", results, election="senate-2020")
    assert metrics["brier"] == pytest.approx((0.64 + 0.01) / 2)


def test_rows_dated_outside_election_cycle_are_not_scored():
    assert (
        compute_metrics("date,state,p_dem\n2020-11-02,VA,.6\n2020-11-07,VA,1")["expected_dem"]
        == 0.6
    )
    text = "date,state,p_dem\n2020-11-02,VA,>99%\n2016-11-07,PA,1"
    assert compute_metrics(text, election="president-2020")["expected_dem"] == 0.995


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("state,p_dem,margin\nPA,.8,4\nOH,.1,9", {}, "row 3: the sign of 'margin' contradicts"),
        ("state,chance\nPA,.8", {}, "has no column 'p_dem'"),
        ("model,PA,VA\n" + "a,1,-2\nb,3,4\n" * 15, {}, "more than one 'model'"),
        (
            FORECAST_CSV,
            {"results": "state,party,margin\nOH,R,8"},
            "the winner is not the side ahead",
        ),
        (
            FORECAST_CSV,
            {"market": pl.DataFrame({"state": "PA", "price_dem": 0.15, "price_rep": 0.25})},
            "row 2: its prices sum to less than 0.5",
        ),
    ],
)
def test_ambiguous_input_raises(text, options, message):
    with pytest.raises(TossupError, match=message):
        score_csv(text, **options)
