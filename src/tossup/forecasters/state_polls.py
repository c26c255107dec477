"""The steps that the published presidential models share: poll selection and imputation."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from tossup.errors import TossupError
from tossup.forecasters.assembly import build_forecast_from_draws
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.marginals import compute_empirical_marginals
from tossup.stats.arrays import Float32Array, FloatArray

RECENT_POLL_WINDOW = timedelta(7)
MIN_RECENT_POLLS = 3
MAX_IMPUTED_MARGIN = 99  # points; leaves both parties a positive share


def select_recent_polls(
    inputs: ForecastInputs, model_name: str, *, one_per_pollster: bool
) -> ForecastInputs:
    """Keep the polls of the week up to each race's newest poll, or its last three if more.

    Args:
        inputs: The model's inputs.
        model_name: The model's name, for the error message.
        one_per_pollster: Whether to consider only each pollster's latest poll of a race.

    Returns:
        The inputs, with every other poll dropped.

    Raises:
        TossupError: If there are no polls.
    """
    if inputs.polls.is_empty():
        raise TossupError(
            f"The model {model_name} forecasts from polls alone, and {inputs.election} has none by "
            f"{inputs.as_of}. Pass `polls`, or a later `as_of`."
        )
    polls = inputs.polls.with_columns(question_index=inputs.cleaned_polls.kept_indices)
    polls = polls.sort("end_date", maintain_order=True)
    if one_per_pollster:
        polls = polls.unique(["race", "house"], keep="last", maintain_order=True)
    end_date = pl.col("end_date")
    is_in_window = end_date > end_date.max() - RECENT_POLL_WINDOW
    is_among_latest = end_date >= end_date.tail(MIN_RECENT_POLLS).min()
    indices = polls.filter((is_in_window | is_among_latest).over("race"))["question_index"]
    recent_polls = inputs.cleaned_polls.select(indices, "not among its race's recent polls")
    return replace(inputs, cleaned_polls=recent_polls)


def aggregate_polls(inputs: ForecastInputs, margin: pl.Expr, **statistics: pl.Expr) -> pl.DataFrame:
    """Aggregate each race's polls, and impute the margin of a race that has none.

    The imputed margin is the race's lean plus the mean swing (margin minus lean) of the polled
    races and the national vote, weighted by their numbers of polls.

    Args:
        inputs: The model's inputs.
        margin: Aggregates one race's polls to its margin.
        statistics: Other aggregations, by column name. They are null for an unpolled race.

    Returns:
        One row for each race, with the columns `race`, `lean`, `polls` (a count), `margin` and
        those of `statistics`.
    """
    election = inputs.design.election
    leans = pl.DataFrame(
        {
            "race": [variable.id for variable in election.variables],
            "lean": inputs.design.aggregation @ inputs.model.linear_predictor,
        }
    )
    polled = inputs.polls.group_by("race").agg(polls=pl.len(), margin=margin, **statistics)
    poll_count, lean = pl.col("polls"), pl.col("lean")
    swing = (pl.col("margin") - lean).dot(poll_count) / poll_count.sum()
    imputed_margin = (lean + swing).clip(-MAX_IMPUTED_MARGIN, MAX_IMPUTED_MARGIN)
    return (
        leans.join(polled, on="race", how="left", maintain_order="left")
        .with_columns(poll_count.fill_null(0), pl.col("margin").fill_null(imputed_margin))
        .head(len(election.races))
    )


def build_forecast(
    inputs: ForecastInputs, model_name: str, draws: Float32Array, point_estimates: FloatArray
) -> Forecast:
    """Build a forecast from draws of the races, adding the national vote as their mean.

    Args:
        inputs: The model's inputs.
        model_name: The model's name.
        draws: Simulated margins, shape (n_draws, n_races).
        point_estimates: The margins to report in place of the draws' means, shape (n_races,).

    Returns:
        The forecast.
    """
    turnout = np.array(inputs.turnout)
    draws = np.column_stack([draws, draws @ turnout.astype(np.float32)])
    marginals = compute_empirical_marginals(draws).with_columns(
        margin=np.append(point_estimates, point_estimates @ turnout)
    )
    return build_forecast_from_draws(inputs, model_name, marginals, draws)
