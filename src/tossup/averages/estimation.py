"""Estimation of a series' scales, and the variance that opinion accumulates over time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tossup.averages.series import PollSeries, compute_answer_correlation
from tossup.averages.state_space import ScalePrior, filter_answers
from tossup.stats.arrays import FloatArray, IntArray
from tossup.stats.scale_estimation import Score, compute_scale_score, estimate_scales

# These bound the cost of an estimate, whatever the length of the series.
_MAX_POLL_COUNT = 512
_MAX_GROUP_COUNT = 2
_WINDOW_DAYS = 730  # Older polls say little about the present volatility,
_MIN_POLL_COUNT = 100  # unless there are few others.
_MIN_NEW_FRACTION = 0.999  # 1, less the rounding error of a sum of fractions


def accumulate_jumps(jumps: Sequence[tuple[int, float]], count: int) -> FloatArray:
    """Compute the total variance of the jumps up to each index.

    Args:
        jumps: The index and the variance of each jump.
        count: The number of indices.

    Returns:
        The cumulative variance, shape (count,).
    """
    increments = np.zeros(count)
    for index, variance in jumps:
        increments[index] += variance
    return np.cumsum(increments)


def estimate_series_scales(
    polls: PollSeries, prior: ScalePrior, *, initial: FloatArray, max_iterations: int
) -> FloatArray:
    """Estimate the scales that all answers share.

    Args:
        polls: The polls, in order of publication.
        prior: The prior of the scales.
        initial: The fields of `Scales` at which the search starts.
        max_iterations: The maximum number of steps.

    Returns:
        The fields of `Scales`, shape (5,).
    """
    indices = _select_disjoint_polls(polls)
    indices = indices[_sample_polls(polls.field_day[indices])]
    sample = replace(polls.select(indices), new_fraction=np.ones(len(indices)))
    # Sorting by fieldwork can put a poll from after a jump before one from before it.
    sample = replace(sample, jump_variance=np.maximum.accumulate(sample.jump_variance))
    totals = np.nansum(sample.angles, axis=0)
    groups = sample.group_answers(max_exact_count=0)
    groups.sort(key=lambda group: -totals[group[1]].sum())
    subsets = [(sample.select(rows), answers) for rows, answers in groups[:_MAX_GROUP_COUNT]]

    def compute_score(scales: FloatArray) -> Score:
        scores = [_compute_group_score(subset, answers, scales) for subset, answers in subsets]
        gradients, informations = zip(*scores, strict=True)
        return np.sum(gradients, axis=0), np.sum(informations, axis=0)

    # One answer's gain is the others' loss, so the answers are not independent evidence. Giving the
    # likelihood a lower weight is the same as narrowing the prior.
    used_answers = np.concatenate([answers for _, answers in subsets])
    correlation = compute_answer_correlation(np.nanmean(sample.angles[:, used_answers], axis=0))
    likelihood_weight = len(correlation) / (correlation**2).sum()
    return estimate_scales(
        compute_score,
        np.array(prior.median),
        np.array(prior.log_sd) * np.sqrt(likelihood_weight),
        initial=initial,
        max_iterations=max_iterations,
    )


def _compute_group_score(polls: PollSeries, answer_indices: IntArray, scales: FloatArray) -> Score:
    filtered = filter_answers(polls, answer_indices, scales, polls.field_day)
    return compute_scale_score(
        filtered.model,
        filtered.observations,
        filtered.results,
        np.where(np.isnan(polls.angles[:, answer_indices]), np.nan, filtered.innovations),
        effect_masks=filtered.house_masks,
        noise_parts=filtered.noise_parts,
        jump_time=polls.jump_variance,
    )


def _select_disjoint_polls(polls: PollSeries) -> IntArray:
    """Thin each tracker to the releases that share no fieldwork, and return the polls' indices.

    Overlapping releases differ by little, which would pass for low noise and high drift.
    """
    is_selected = polls.new_fraction == 1
    totals = np.zeros(polls.pollster_index.max() + 1)
    for index in np.flatnonzero(np.isin(polls.pollster_index, polls.pollster_index[~is_selected])):
        pollster = polls.pollster_index[index]
        totals[pollster] += polls.new_fraction[index]
        if totals[pollster] >= _MIN_NEW_FRACTION:
            is_selected[index], totals[pollster] = True, 0
    return np.flatnonzero(is_selected)


def _sample_polls(field_day: IntArray) -> IntArray:
    """Choose a bounded number of recent polls, and return their indices in order of fieldwork."""
    order = np.argsort(field_day, kind="stable")
    recent_count = int((field_day >= field_day.max() - _WINDOW_DAYS).sum())
    order = order[-max(recent_count, _MIN_POLL_COUNT) :]
    if len(order) <= _MAX_POLL_COUNT:
        return order
    # A regular stride could alias with the pollsters' schedules.
    return order[np.sort(np.random.default_rng(0).permutation(len(order))[:_MAX_POLL_COUNT])]
