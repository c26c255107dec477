"""The average of each day given all the polls: the smoother, run in order of fieldwork."""

from dataclasses import dataclass

import numpy as np

from tossup.averages.estimation import accumulate_jumps
from tossup.averages.field import AnswerField
from tossup.averages.history import History
from tossup.averages.reallocation import convert_to_field
from tossup.averages.series import PollSeries
from tossup.averages.state_space import (
    FIRST_POLLSTER_EFFECT,
    INITIAL_VARIANCE,
    LASTING_TERMS,
    Scales,
    filter_answers,
)
from tossup.stats.arrays import BoolArray, FloatArray
from tossup.stats.kalman_smoother import (
    compute_effect_means,
    compute_smoothed_variances,
    multiply_walk_covariance,
)


@dataclass(frozen=True)
class SmoothedSeries:
    """The posterior given all the polls, in the units of `to_angle`.

    Attributes:
        mean: NaN on the days when an answer is not active, shape (n_days, n_answers).
        variance: Shape (n_days, n_answers).
        is_member: Whether the answer is in the field, shape (n_days, n_answers).
        effect_mean: Of the populations, the sponsors and the pollsters, in that order. NaN if no
            poll with the effect has the answer. Shape (n_effects, n_answers).
        effect_variance: Shape (n_effects, n_answers).
        weights: Each poll's weight in the last day's mean, shape (n_polls, n_answers).
        scales: The estimated scales.
        shift_days: The first day of each sudden shift.
    """

    mean: FloatArray
    variance: FloatArray
    is_member: BoolArray
    effect_mean: FloatArray
    effect_variance: FloatArray
    weights: FloatArray
    scales: Scales
    shift_days: list[int]


def smooth_series(polls: PollSeries, field: AnswerField, history: History) -> SmoothedSeries:
    """Estimate opinion on every day.

    Args:
        polls: The polls, in order of publication.
        field: Their field of answers.
        history: Their history, which has the scales, the shifts and the outliers.

    Returns:
        The posterior.
    """
    (day_count, answer_count), scales = history.mean.shape, history.scales
    days, order = np.arange(day_count), np.argsort(polls.field_day, kind="stable")
    is_member = field.compute_membership_by_day(polls.field_day[order])
    converted = convert_to_field(polls, field, order, is_member)
    jumps = [
        (int(polls.field_day[shift.start_index : shift.detection_index + 1].min()), shift.variance)
        for shift in history.shifts
    ]
    series = converted.polls.add_variance(
        history.outlier_variance[order], accumulate_jumps(jumps, day_count)[polls.field_day[order]]
    )
    latest = np.searchsorted(series.field_day, days, side="right") - 1
    day_variance = scales[0] ** 2 * days + series.jump_variance[latest]

    mean, variance = np.full((2, day_count, answer_count), np.nan)
    effect_count = FIRST_POLLSTER_EFFECT + int(polls.pollster_index.max()) + 1
    effect_mean, effect_variance = np.full((2, effect_count, answer_count), np.nan)
    weights = np.zeros(polls.angles.shape)
    for rows, answers in series.group_answers():
        filtered = filter_answers(series.select(rows), answers, scales, series.field_day[rows])
        model, observations = filtered.model, filtered.observations
        solution = filtered.results.solve_transposed(
            np.column_stack([filtered.innovations, filtered.gain])
        )
        dual_coefficients, group_weights = solution[:, :-1], solution[:, -1]
        variances = compute_smoothed_variances(model, observations, filtered.results, day_variance)
        mean[:, answers] = filtered.prior_mean + multiply_walk_covariance(
            INITIAL_VARIANCE + day_variance, INITIAL_VARIANCE + observations.time, dual_coefficients
        )
        variance[:, answers] = variances.walk[:, None]
        poll_effects = observations.state_indices[:, LASTING_TERMS] - len(model.initial_covariance)
        effect_means = compute_effect_means(model, observations, dual_coefficients)
        for answer, means in zip(answers, effect_means.T, strict=True):
            is_asked = ~np.isnan(series.angles[rows, answer])
            scale = group_weights.sum() / group_weights[is_asked].sum()
            weights[order[rows], answer] = scale * group_weights * is_asked
            effects = np.flatnonzero(np.bincount(poll_effects[is_asked].ravel()))
            effect_variance[effects, answer] = variances.effects[effects]
            effect_mean[effects, answer] = means[effects]

    is_member = field.compute_membership_by_day(days)[:, :answer_count]
    is_listed = _find_listed_days(polls, field, is_member)
    return SmoothedSeries(
        mean=np.where(is_listed, mean + converted.offsets[latest], np.nan),
        variance=np.where(is_listed, variance, np.nan),
        is_member=is_member,
        effect_mean=effect_mean,
        effect_variance=effect_variance,
        weights=weights,
        scales=Scales(*scales.tolist()),
        shift_days=sorted({day for day, _ in jumps}),
    )


def _find_listed_days(polls: PollSeries, field: AnswerField, is_member: BoolArray) -> BoolArray:
    """Flag the days from each answer's first poll until it drops out, shape (n_days, n_answers)."""
    days, answer_count = np.arange(len(is_member)), is_member.shape[1]
    asked_days = np.where(np.isnan(polls.angles), np.nan, polls.field_day[:, None])
    is_current = np.where(
        is_member.any(axis=0), is_member, days[:, None] <= np.nanmax(asked_days, axis=0)
    )
    is_current = np.logical_or.accumulate(is_current[::-1])[::-1]
    is_started = days[:, None] >= np.nanmin(asked_days, axis=0)
    return np.asarray(is_started & (is_current | field.was_listed[-1, :answer_count]))
