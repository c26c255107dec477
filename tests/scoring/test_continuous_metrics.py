"""The metrics of forecast margins."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import scoringrules
from scipy import stats

import tossup
from tossup.scoring.margin_calibration import compute_pit, interpolate_quantiles
from tossup.stats.scoring_rules import compute_crps
from tossup.stats.student_t import GAUSSIAN_DF


def test_two_quantiles_interpolate_to_normal_distribution():
    mean, sd, outcome = np.array([3.0, -20]), np.array([4.0, 9]), np.array([-2.0, -15])
    input_quantiles = np.column_stack(
        [stats.norm.ppf(level, mean, sd) for level in (0.1, np.nan, 0.975)]
    )
    quantiles = interpolate_quantiles([0.1, 0.5, 0.975], input_quantiles)
    expected_crps = scoringrules.crps_normal(outcome, mean, sd)
    np.testing.assert_allclose(compute_crps(quantiles, outcome), expected_crps, rtol=1e-3)
    expected_pit = stats.norm.cdf(outcome, mean, sd)
    np.testing.assert_allclose(compute_pit(quantiles, outcome), expected_pit, atol=5e-4)


def test_results_far_in_either_tail_give_finite_metrics(example):
    narrow = replace(example.distribution, covariance=example.distribution.covariance / 400)
    forecast = replace(example, distribution=replace(narrow, df=GAUSSIAN_DF), updates=None)
    errors = np.resize([30, -30, 1], example.races.height)
    results = example.races.select("race", margin=(pl.col("margin") + errors).clip(-99, 99))
    scores = tossup.score(forecast, results=results)
    assert 0 < scores.races["pit"].min() < 1e-14
    assert 1 - 1e-14 < scores.races["pit"].max() < 1
    (metrics,) = json.loads(scores.to_json())
    assert np.isfinite([metrics["swing"], metrics["width"]]).all()
    assert metrics["width_verdict"] == "overconfident"
