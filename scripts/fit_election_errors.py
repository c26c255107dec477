"""Fit the errors behind `tossup average --election-day`, and write the package's table of them.

Each race in the file of final polls is averaged at several horizons. The error is that of the lead
of the first of its two candidates. There is one fit for each presidential year, on the elections up
to that year, so that a past election can be forecast with earlier errors only.
"""

import json
from dataclasses import asdict

import numpy as np
import polars as pl
from scipy import optimize, stats

from tossup.averages.chances import (
    ERRORS_PATH,
    ElectionErrors,
    compute_squared_scale,
)
from tossup.averages.series import PollSeries, compute_answer_correlation, to_angle
from tossup.averages.state_space import INITIAL_VARIANCE, PRIOR_MEDIAN, filter_answers
from tossup.datasets.catalog_tables import read_catalog_csv

HORIZONS = (1, 7, 14)  # days before the election


def average_race(polls: pl.DataFrame) -> dict[str, float]:
    """Average a race's polls on election day, at the prior scales, and compare with the result."""
    day = (polls["days_before"].max() - polls["days_before"]).to_numpy()
    zeros = np.zeros(polls.height, np.int64)
    series = PollSeries.from_arrays(
        angles=to_angle(polls["cand1_pct", "cand2_pct"].to_numpy()),
        field_day=day,
        published_day=day,
        sample_size=polls["samplesize"].fill_null(600).to_numpy(),
        new_fraction=np.ones(polls.height),
        pollster_index=np.unique(polls["pollster_rating_id"], return_inverse=True)[1],
        population_index=zeros,
        sponsor_index=zeros,
    )
    daily_variance = PRIOR_MEDIAN.drift**2
    filtered = filter_answers(series, np.arange(2), np.array(PRIOR_MEDIAN), day)
    mean = filtered.prior_mean + filtered.gain @ filtered.innovations
    weights = filtered.results.solve_transposed(filtered.gain[:, None].copy())[:, 0]
    errors = to_angle(np.array(polls["cand1_actual", "cand2_actual"].row(0))) - mean
    walk_variance = INITIAL_VARIANCE + daily_variance * polls["days_before"].max()
    return {
        "error": errors[0] - errors[1],
        "variance": walk_variance - filtered.gain @ filtered.gain,
        "poll_age": weights @ polls["days_before"].to_numpy(),
        "lead_factor": 2 - 2 * compute_answer_correlation(mean)[0, 1],
    }


def list_errors() -> pl.DataFrame:
    """Compute the error of each race's average at each horizon by which it has a poll."""
    polls = read_catalog_csv("final-polls").with_columns(
        pl.col("polldate", "electiondate").str.to_date("%m/%d/%Y")
    )
    polls = polls.with_columns(
        days_before=(pl.col("electiondate") - pl.col("polldate")).dt.total_days(),
        type=pl.when(type_simple="Pres-P").then(pl.lit("primary")).otherwise(pl.lit("general")),
    ).sort("polldate", "question_id")
    keys = ["type", "year", "race_id", "cand1_name", "cand2_name"]
    return pl.DataFrame(
        dict(zip(keys, key, strict=True)) | average_race(race)
        for horizon in HORIZONS
        for key, race in polls.filter(pl.col("days_before") >= horizon).group_by(keys)
    )


def fit_errors(races: pl.DataFrame) -> ElectionErrors:
    """Maximize the Student-t likelihood of the errors, with a Gamma(2, 0.1) prior on df - 2."""
    error, variance, poll_age, lead_factor = (
        races["error", "variance", "poll_age", "lead_factor"].to_numpy().T
    )
    counts = races["race_id"].n_unique(), races["year"].max()

    def compute_loss(point: np.ndarray) -> float:
        scale, drift, excess_df = np.exp(point)
        errors = ElectionErrors(scale, drift, 2 + excess_df, *counts)
        squared_scale = compute_squared_scale(
            variance, errors, series_drift=PRIOR_MEDIAN.drift, poll_age=poll_age, days_left=0
        )
        log_density = stats.t.logpdf(error, errors.df, scale=np.sqrt(lead_factor * squared_scale))
        return -log_density.sum() / len(HORIZONS) - stats.gamma.logpdf(excess_df, 2, scale=10)

    point = optimize.minimize(compute_loss, np.log([2, 0.6, 4]), method="Nelder-Mead").x
    scale, drift, excess_df = np.exp(point).round(3).tolist()
    return ElectionErrors(scale, drift, round(2 + excess_df, 3), *counts)


if __name__ == "__main__":
    fits = {}
    for (election_type,), races in list_errors().sort("type").group_by("type", maintain_order=True):
        last_year = races["year"].max()
        years = sorted({*range(2004, last_year, 4), last_year})
        fits[election_type] = [
            asdict(fit_errors(races.filter(pl.col("year") <= year))) for year in years
        ]
    ERRORS_PATH.write_text(json.dumps(fits, indent=1) + "\n", encoding="utf-8")
