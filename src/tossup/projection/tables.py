"""The tables of a projection. docs/election-night.md describes their columns."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tossup.forecasts.contributions import SOURCE_MARGIN_LIMIT, SOURCE_SHIFT, compute_contributions
from tossup.forecasts.forecast import Forecast
from tossup.projection.posterior import Posterior
from tossup.projection.units import VOTES
from tossup.stats.arrays import FloatArray
from tossup.stats.student_t import MAX_MARGIN

# The rule for a race that is safe to call. Half a point is the usual threshold of a recount.
MIN_CALL_PROBABILITY, MIN_CALL_PERCENT_COUNTED, MIN_CALL_MARGIN = 0.995, 20, 0.5
CALL_RULE = (
    f"A race is safe to call when the favourite's chance is at least {MIN_CALL_PROBABILITY:.1%}, "
    f"at least {MIN_CALL_PERCENT_COUNTED}% of the expected vote is counted, and the projected "
    f"margin is at least {MIN_CALL_MARGIN} points. The rule ignores runoffs and ranked choices."
)
SOURCE_FORECAST = "pre-election forecast"
SOURCE_RACE_COUNT = "own count"
SOURCE_STATE_COUNTS = "other counts in the state"
SOURCE_OTHER_COUNTS = "counts in other states"

_LEAD = pl.col("dem") - pl.col("rep")


def build_county_table(
    units: pl.DataFrame, posterior: Posterior, margin_shifts: Mapping[str, float]
) -> pl.DataFrame:
    """Tabulate the count and the remaining vote of each unit.

    Args:
        units: The result of `build_units`.
        posterior: Their posterior.
        margin_shifts: The points by which calls and other conditions move each race's margin, by
            race ID. All of a race's remaining votes move alike to produce that.

    Returns:
        One row for each unit. 'county' is null for a race that is projected as a whole.
    """
    remaining_votes = pl.col("expected_votes") - VOTES
    remaining_lead = pl.col("margin") * pl.col("expected_votes") - 100 * _LEAD
    race_shift = pl.col("race").replace_strict(margin_shifts, default=0.0, return_dtype=pl.Float64)
    remaining_shift = race_shift * (pl.sum("expected_votes") / remaining_votes.sum()).over("race")
    units = units.with_columns(
        expected_votes=pl.Series(posterior.turnout).round(),
        margin=pl.Series(posterior.unit_margins),
    ).with_columns(
        remaining_votes=remaining_votes,
        remaining_margin=pl.when(remaining_votes > 0).then(
            (remaining_lead / remaining_votes + remaining_shift).clip(-MAX_MARGIN, MAX_MARGIN)
        ),
    )
    remaining_lead = pl.col("remaining_votes") * pl.col("remaining_margin").fill_null(0) / 100
    return (
        units.sort("variable_index", "fips")
        .select(
            "race",
            "state",
            pl.col("fips").cast(pl.String).str.zfill(5).alias("county_fips"),
            "county",
            pl.col("dem", "rep", "expected_votes", "remaining_votes").cast(pl.Int64),
            reporting=100 * VOTES / pl.col("expected_votes"),
            baseline_margin=pl.when(pl.col("fips").is_not_null()).then("baseline_margin"),
            counted_margin=pl.when(VOTES > 0).then(100 * _LEAD / VOTES),
            remaining_margin="remaining_margin",
            margin=100 * (_LEAD + remaining_lead) / pl.col("expected_votes"),
            remaining_lead=remaining_lead.round().cast(pl.Int64),
        )
        .with_columns(pl.col(pl.Float64).round(2))
    )


def build_count_table(counties: pl.DataFrame, races: pl.DataFrame) -> pl.DataFrame:
    """Total the units of each race that has votes, and apply `CALL_RULE`.

    Args:
        counties: The result of `build_county_table`.
        races: The projected races, before any calls.

    Returns:
        One row for each race with votes.
    """
    remaining_votes = pl.col("remaining_votes")
    is_safe = (
        (pl.max_horizontal("p_dem", 1 - pl.col("p_dem")) >= MIN_CALL_PROBABILITY)
        & (pl.col("reporting") >= MIN_CALL_PERCENT_COUNTED)
        & (pl.col("margin").abs() >= MIN_CALL_MARGIN)
    )
    favourite = pl.when(pl.col("margin") > 0).then(pl.lit("DEM")).otherwise(pl.lit("REP"))
    return (
        counties.group_by("race", maintain_order=True)
        .agg(pl.col("dem", "rep", "expected_votes", "remaining_votes", "remaining_lead").sum())
        .filter(VOTES > 0)
        .join(races["race", "p_dem", "margin"], on="race", maintain_order="left")
        .with_columns(
            reporting=100 * VOTES / pl.col("expected_votes"),
            counted_margin=100 * _LEAD / VOTES,
            remaining_margin=pl.when(remaining_votes > 0).then(
                100 * pl.col("remaining_lead") / remaining_votes
            ),
            tying_margin=pl.when(remaining_votes > 0).then(-100 * _LEAD / remaining_votes),
        )
        .with_columns(safe_call=pl.when(is_safe).then(favourite))
    )


def build_contribution_table(
    forecast: Forecast, prior_mean: FloatArray, posterior: Posterior
) -> pl.DataFrame:
    """Decompose the projected margins: the forecast's own sources, and then the counts.

    Args:
        forecast: The pre-election forecast, without conditions.
        prior_mean: The mean of each variable of its distribution, shape (n_variables,).
        posterior: The posterior.

    Returns:
        The columns of `compute_contributions`, for each race and national vote.
    """
    variables = forecast.variables
    ids, states = [race.id for race in variables], np.array([race.state for race in variables])
    is_same_race = np.equal.outer(np.arange(len(ids)), posterior.source_indices)
    is_same_state = np.equal.outer(states, states[posterior.source_indices])
    masks = {
        SOURCE_RACE_COUNT: is_same_race,
        SOURCE_STATE_COUNTS: is_same_state & ~is_same_race,
        SOURCE_OTHER_COUNTS: ~is_same_state,
    }
    points, weights = posterior.points[: len(ids)], posterior.weights[: len(ids)]
    count_rows = [
        pl.DataFrame(
            {
                "race": ids,
                "source": source,
                "weight": (mask * weights).sum(axis=1),
                "points": (mask * points).sum(axis=1),
                "polls": 0,
            }
        ).filter(pl.col("points") != 0)
        for source, mask in masks.items()
    ]
    if forecast.attribution is not None:
        # `compute_contributions` adds these sources again when it reads the table.
        is_added_later = pl.col("source").is_in([SOURCE_MARGIN_LIMIT, SOURCE_SHIFT])
        forecast_rows = compute_contributions(forecast, ids).filter(~is_added_later)
    else:
        forecast_rows = pl.DataFrame(
            {
                "race": ids,
                "source": SOURCE_FORECAST,
                "weight": 1.0,
                "points": prior_mean[: len(ids)] - forecast.shift,
                "polls": 0,
            }
        )
    forecast_weights = dict(zip(ids, 1 - weights.sum(axis=1), strict=True))
    forecast_rows = forecast_rows.with_columns(
        pl.col("weight") * pl.col("race").replace_strict(forecast_weights, return_dtype=pl.Float64)
    )
    return pl.concat([forecast_rows, *count_rows], how="vertical_relaxed")
