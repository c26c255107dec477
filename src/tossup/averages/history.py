"""The average as known on each day: the filter, run in order of publication.

The polls are taken in segments. Each segment's run starts from the first poll, with the scales,
the field and the shifts that were known at the segment's start.
"""

from dataclasses import dataclass, replace

import numpy as np

from tossup.averages.breaks import MAX_SHIFT_WINDOW, Shift, compute_outlier_factors, find_shifts
from tossup.averages.estimation import accumulate_jumps, estimate_series_scales
from tossup.averages.field import AnswerField
from tossup.averages.reallocation import convert_to_field
from tossup.averages.series import PollSeries
from tossup.averages.state_space import (
    INITIAL_VARIANCE,
    FilteredAnswers,
    ScalePrior,
    filter_answers,
)
from tossup.stats.arrays import BoolArray, FloatArray, IntArray
from tossup.stats.kalman_missing import whiten_incomplete

# The scales are estimated at these numbers of polls. The growth keeps the total cost linear.
_REFIT_COUNTS = (4, 6, 9, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320, 450, 640, 2560, 10_240)
_LARGE_REFIT_COUNTS = tuple(_REFIT_COUNTS[-1] * 4**power for power in range(1, 4))
# Each search starts from the previous estimate, which one step corrects once it has many polls.
_SINGLE_STEP_COUNT = 100
# Up to this poll, a shift or a retracted exit starts a new segment. Later, the walk jumps where it
# is detected.
_MAX_RESTART_INDEX = 640


@dataclass(frozen=True)
class History:
    """The estimates of each day, from the polls published by then, in the units of `to_angle`.

    Attributes:
        mean: NaN when an answer is not listed, shape (n_days, n_answers).
        variance: Shape (n_days, n_answers).
        is_member: Whether the answer was in the field, shape (n_days, n_answers).
        before: The mean just before each poll, shape (n_polls, n_answers).
        after: The mean just after each poll, shape (n_polls, n_answers).
        shifts: The sudden shifts that were detected.
        outlier_variance: The extra variance of each poll that is an outlier, shape (n_polls,).
        scales: The latest estimate of the fields of `Scales`.
    """

    mean: FloatArray
    variance: FloatArray
    is_member: BoolArray
    before: FloatArray
    after: FloatArray
    shifts: list[Shift]
    outlier_variance: FloatArray
    scales: FloatArray


@dataclass(frozen=True)
class _Run:
    """The filter of some answers, and the indices of its polls and of those answers."""

    rows: IntArray
    answers: IntArray
    filtered: FilteredAnswers


def compute_history(
    polls: PollSeries, field: AnswerField, prior: ScalePrior, day_count: int
) -> History:
    """Compute the average as known on each day.

    Args:
        polls: The polls, in order of publication.
        field: Their field of answers.
        prior: The prior of the scales.
        day_count: The number of days.

    Returns:
        The history. No value of a day depends on a poll published after it.
    """
    count, answer_count = polls.angles.shape
    refit_indices = [n - 1 for n in (*_REFIT_COUNTS, *_LARGE_REFIT_COUNTS) if n <= count]
    retractions = [change.retraction_index for change in field.changes]
    boundaries = [count, *refit_indices, *(i for i in retractions if i < _MAX_RESTART_INDEX)]
    after, after_variance = np.full((2, count, answer_count), np.nan)
    drift, outlier_variance = np.zeros((2, count))
    scales, start = np.array(prior.median), 0
    shifts: list[Shift] = []
    while start < count:
        stop = min(index for index in boundaries if index > start)
        is_member = field.compute_membership_by_index(start + 1, stop)
        converted = convert_to_field(polls, field, np.arange(stop), is_member)
        jumps = [(shift.start_index, shift.variance) for shift in shifts]
        series = converted.polls.add_variance(
            outlier_variance[:stop], accumulate_jumps(jumps, stop)
        )
        if start in refit_indices:
            scales = estimate_series_scales(
                series.select(slice(start + 1)),
                prior,
                initial=scales,
                max_iterations=1 if start >= _SINGLE_STEP_COUNT else 2,
            )
        runs = _run_filters(series, scales)
        new_shifts = _detect_shifts(series, runs, start, shifts)
        if new_shifts and start + 1 < _MAX_RESTART_INDEX:
            new_shifts, stop = new_shifts[:1], new_shifts[0].detection_index
        elif new_shifts:
            jumps = [(shift.detection_index, shift.variance) for shift in new_shifts]
            series = series.add_variance(0, accumulate_jumps(jumps, stop))
            runs = _run_filters(series, scales)

        factors = np.ones(len(series))
        for run in runs:
            run_factors = compute_outlier_factors(run.filtered.innovations)
            factors[run.rows] = np.maximum(factors[run.rows], run_factors)
        factors[:start] = factors[stop:] = 1
        for shift in shifts[-1:]:
            factors[: shift.detection_index + 1] = 1
        segment = np.arange(start, stop)
        for run in runs:
            extra = (factors[run.rows] - 1) * run.filtered.results.innovation_sd**2
            outlier_variance[run.rows] = np.maximum(outlier_variance[run.rows], extra)
            means, variances = _compute_estimates(series, run, factors[run.rows], scales, segment)
            cells = np.ix_(segment, run.answers)
            after[cells], after_variance[cells] = means + converted.offsets[cells], variances
        for shift in new_shifts:
            outlier_variance[shift.start_index : shift.detection_index + 1] = 0
        shifts += new_shifts
        drift[segment], start = scales[0], stop

    is_asked = ~np.isnan(polls.angles)
    after[~np.logical_or.accumulate(is_asked)] = np.nan
    before = np.where(is_asked, np.vstack([np.full(answer_count, np.nan), after[:-1]]), np.nan)
    days = np.arange(day_count)
    latest = np.searchsorted(polls.published_day, days, side="right") - 1
    is_listed = field.was_listed[latest, :answer_count] & (latest >= 0)[:, None]
    elapsed_days = days - np.maximum.accumulate(polls.field_day)[latest]
    variance = after_variance[latest] + (drift[latest] ** 2 * elapsed_days)[:, None]
    mean, variance = (np.where(is_listed, values, np.nan) for values in (after[latest], variance))
    is_member = field.compute_membership_by_index(0, count)[latest, :answer_count]
    return History(mean, variance, is_member, before, after, shifts, outlier_variance, scales)


def _run_filters(polls: PollSeries, scales: FloatArray) -> list[_Run]:
    # The filter cannot go back in time. So a poll that is older than one published before it
    # counts as being of that one's day, with the drift between the two days as extra noise.
    filter_day = np.maximum.accumulate(polls.field_day)
    polls = polls.add_variance(scales[0] ** 2 * (filter_day - polls.field_day), 0)
    return [
        _Run(rows, answers, filter_answers(polls.select(rows), answers, scales, filter_day[rows]))
        for rows, answers in polls.group_answers()
    ]


def _compute_estimates(
    polls: PollSeries, run: _Run, outlier_factors: FloatArray, scales: FloatArray, indices: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Compute the mean and the variance of a run's answers just after the polls at `indices`."""
    filtered, innovations = run.filtered, run.filtered.innovations
    if (outlier_factors > 1).any():
        # Moving an outlier towards its prediction has the effect of inflating its variance.
        excess = (1 - 1 / outlier_factors) * filtered.results.innovation_sd
        values = polls.angles[np.ix_(run.rows, run.answers)] - filtered.prior_mean
        innovations = whiten_incomplete(filtered.results, values - excess[:, None] * innovations)
    means = filtered.prior_mean + np.cumsum(filtered.gain[:, None] * innovations, axis=0)
    last = np.searchsorted(run.rows, indices, side="right") - 1
    walk_variance = scales[0] ** 2 * np.maximum.accumulate(polls.field_day) + polls.jump_variance
    variance = INITIAL_VARIANCE + walk_variance[indices] - np.cumsum(filtered.gain**2)[last]
    return means[last], variance[:, None]


def _detect_shifts(
    polls: PollSeries, runs: list[_Run], start_index: int, known_shifts: list[Shift]
) -> list[Shift]:
    """Find the shifts in any answer that are detected from `start_index` on."""
    first_index = max(
        start_index - MAX_SHIFT_WINDOW, known_shifts[-1].detection_index + 1 if known_shifts else 0
    )
    candidates = []
    for run in runs:
        recent = slice(np.searchsorted(run.rows, first_index), None)
        rows, sd = run.rows[recent], run.filtered.results.innovation_sd[recent]
        candidates += [
            replace(
                shift,
                start_index=int(rows[shift.start_index]),
                detection_index=int(rows[shift.detection_index]),
            )
            for shift in find_shifts(
                run.filtered.innovations[recent],
                sd,
                polls.pollster_index[rows],
                np.maximum.accumulate(polls.field_day[rows]),
                answer_count=polls.angles.shape[1],
            )
        ]
    # Several answers show the same shift, so keep the first detection of overlapping runs.
    shifts: list[Shift] = []
    for shift in sorted(candidates, key=lambda shift: (shift.detection_index, -shift.variance)):
        is_new = not shifts or shift.start_index > shifts[-1].detection_index
        if is_new and shift.detection_index >= start_index:
            shifts.append(shift)
    return shifts
