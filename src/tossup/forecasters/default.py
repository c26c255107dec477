"""tossup's own model, with switches for three features that FiveThirtyEight credited in 2016."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from tossup.forecasters.assembly import build_forecast_from_distribution
from tossup.forecasters.inputs import ForecastInputs, get_first_forecast_date
from tossup.forecasters.poll_labels import format_user_rows
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.history import FilterUpdates, list_dates
from tossup.forecasts.notes import Note
from tossup.model import parameters as p
from tossup.model.attribution import build_attribution
from tossup.model.kernels import Scales
from tossup.model.poll_arrays import PollArrays
from tossup.model.posterior import Posterior, compute_posterior
from tossup.model.prior import OfficePrior, compute_observable_error_sd
from tossup.polls.cleaning import CleanedPolls
from tossup.stats.student_t import GAUSSIAN_DF

NAME = "tossup"
INDEPENDENT_NAME = "independent"
_NOTED_OUTLYING_PART = 5  # points; the user is told of a poll that is discounted by more
_NOTED_SHORTFALL = 5  # points of `PollArrays.shortfall`, likewise


def forecast(
    inputs: ForecastInputs,
    *,
    fat_tails: bool = True,
    correlation: bool = True,
    undecided: bool = True,
) -> Forecast:
    """Forecast with the Kalman filter.

    Args:
        inputs: The inputs.
        fat_tails: Whether the distribution is a Student-t, and not a normal.
        correlation: Whether races are correlated, and polls have a systematic error.
        undecided: Whether the late break of the undecided grows with their share.

    Returns:
        The forecast, with its attribution and, if `correlation` is true, its history.
    """
    offices = tuple(
        _apply_switches(office, fat_tails=fat_tails, correlation=correlation, undecided=undecided)
        for office in inputs.model.offices
    )
    model, polls = replace(inputs.model, offices=offices), inputs.cleaned_polls
    inputs, poll_arrays = (
        replace(inputs, model=model),
        PollArrays.from_frame(polls.kept, model.design.election),
    )
    has_history = correlation and inputs.needs_explanation
    history = _list_history_dates(inputs, poll_arrays) if has_history else []
    # With no systematic error the filter is overconfident, and would discount correct polls.
    posterior = compute_posterior(
        model, poll_arrays, inputs.as_of, history=history, bound_influence=correlation
    )
    distribution = posterior.distribution
    if not correlation:
        distribution = replace(distribution, covariance=np.diag(distribution.covariance.diagonal()))
    result = build_forecast_from_distribution(inputs, NAME, distribution)
    if not inputs.needs_explanation:
        return result
    return replace(
        result,
        updates=_build_updates(inputs, posterior, history[0]) if has_history else None,
        attribution=build_attribution(model, posterior, polls.kept_indices.to_numpy()),
        notes=_describe_outliers(polls, poll_arrays, posterior),
    )


def forecast_independent(
    inputs: ForecastInputs,
    *,
    fat_tails: bool = False,
    correlation: bool = False,
    undecided: bool = False,
) -> Forecast:
    """Forecast with the switches off by default.

    Args:
        inputs, fat_tails, correlation, undecided: As for `forecast`.

    Returns:
        The forecast.
    """
    result = forecast(inputs, fat_tails=fat_tails, correlation=correlation, undecided=undecided)
    return replace(result, model=INDEPENDENT_NAME)


def _apply_switches(
    office: OfficePrior, *, fat_tails: bool, correlation: bool, undecided: bool
) -> OfficePrior:
    values = office.values
    if not fat_tails:
        values = values.update({p.DEGREES_OF_FREEDOM: GAUSSIAN_DF})
    if not undecided:
        values = values.update({p.LATE_BREAK_FRACTION: 0.0})
    if correlation:
        error_scales = replace(office.error_scales, national=compute_observable_error_sd(values))
        return replace(office, values=values, error_scales=error_scales)
    # The systematic error is what correlates the races' errors, so it goes too.
    return replace(
        office,
        values=values.update({p.GENERIC_BALLOT_BIAS: 0.0}),
        error_scales=Scales(),
        polling_bias=np.zeros_like(office.polling_bias),
    )


def _list_history_dates(inputs: ForecastInputs, polls: PollArrays) -> list[date]:
    """List the days from the first poll, or from a change of nominee, to the forecast date."""
    as_of, matchup = inputs.as_of, inputs.cleaned_polls.matchup
    election_day = inputs.design.election.day
    first_poll = election_day - timedelta(
        int(polls.days_left.max(initial=(election_day - as_of).days))
    )
    start = max(get_first_forecast_date(inputs.last_election), first_poll)
    if matchup and matchup.since and matchup.since <= as_of:
        start = matchup.since
    return list_dates(start, (as_of - start).days + 1)


def _build_updates(inputs: ForecastInputs, posterior: Posterior, start: date) -> FilterUpdates:
    """Record each observation's update, from which every earlier day's forecast is recovered."""
    results, daily = posterior.filter_results, posterior.daily
    return FilterUpdates(
        inputs.design.election.day.toordinal() - posterior.observations.days_left,
        results.gain @ posterior.regression[:, :-1],
        results.standardized_innovation,
        start,
        daily.late_break,
        daily.mean_offsets,
        daily.national_loadings,
        daily.national_variance_change,
    )


def _describe_outliers(
    polls: CleanedPolls, poll_arrays: PollArrays, posterior: Posterior
) -> tuple[str, ...]:
    """Name the polls of the user's files that were heavily discounted."""
    outlying_parts = posterior.outlying_parts[posterior.observations.is_poll]
    is_short = poll_arrays.shortfall > _NOTED_SHORTFALL
    outliers = polls.kept.filter(is_short | (np.abs(outlying_parts) > _NOTED_OUTLYING_PART))
    return tuple(
        Note(
            f"These polls of {file} are far from the other evidence, or have shares with a low "
            f"total, so they count for less: row {rows}. Check the values."
        )
        for file, rows in format_user_rows(outliers.sort("file", "row"), polls.inputs).items()
    )
