"""The state-space model of one answer: a random walk, seen through each poll's effects."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tossup.averages.series import PollSeries
from tossup.stats.arrays import BoolArray, FloatArray, IntArray
from tossup.stats.kalman import FilterResults, Observations, StateSpaceModel, run_kalman_filter
from tossup.stats.kalman_missing import whiten_incomplete


class Scales(NamedTuple):
    """The standard deviations that are estimated from a series, in the units of `to_angle`.

    Attributes:
        drift: Of one day's change in opinion.
        house: Of a pollster's lasting effect.
        house_period: Of a pollster's further effect in one period of `HOUSE_PERIOD_DAYS`.
        sampling: A multiple of the standard error of a simple random sample.
        noise: Of a poll's error apart from sampling.
    """

    drift: float
    house: float
    house_period: float
    sampling: float
    noise: float


class ScalePrior(NamedTuple):
    """Independent log-normal priors: each scale's median, and the sd of its logarithm."""

    median: Scales
    log_sd: Scales


# About half of the forecast model's fitted scales, which are of a margin and not of one share.
PRIOR_MEDIAN = Scales(drift=0.2, house=1.5, house_period=0.5, sampling=0.9, noise=0.6)
# The drift's prior is wide enough for both approval (0.1) and a primary's last month (1.5).
PRIOR_LOG_SD = Scales(drift=0.8, house=0.5, house_period=0.7, sampling=0.2, noise=0.7)
DEFAULT_PRIOR = ScalePrior(PRIOR_MEDIAN, PRIOR_LOG_SD)
# A state moves little apart from the nation. These were chosen on the state polls of 2020.
RELATIVE_PRIOR = ScalePrior(PRIOR_MEDIAN._replace(drift=0.07), PRIOR_LOG_SD._replace(drift=0.4))
HOUSE_PERIOD_DAYS = 60
POPULATION_COUNT, SPONSOR_COUNT = 4, 3
POPULATION_SD = 1.5  # Likely and registered voters differ by a point or two in a share.
SPONSOR_SD = 1.0
INITIAL_VARIANCE = 30.0**2  # diffuse: the walk's prior mean is the first poll
_SAMPLING_VARIANCE = 2500  # of `to_angle` for one respondent
# The filter points unused terms at state 0, so the walk is state 1.
_WALK_STATE, _PERSISTENT_COUNT = 1, 2
# A poll's terms are the walk, three lasting effects, its period's effect, and then its transfers.
LASTING_TERMS, _COMMON_TERM_COUNT = slice(1, 4), 5
# The order of the effects: populations, sponsors, pollsters, pollsters by period, then transfers.
FIRST_SPONSOR_EFFECT = POPULATION_COUNT
FIRST_POLLSTER_EFFECT = POPULATION_COUNT + SPONSOR_COUNT


@dataclass(frozen=True)
class FilteredAnswers:
    """One run of the filter, for answers that were asked in the same polls.

    Attributes:
        model: The prior of the states. Its unit of time is one unit of the walk's variance.
        observations: The polls.
        results: The forward pass.
        prior_mean: Of each answer, shape (n_answers,).
        innovations: Standardized, and 0 for a missing answer, shape (n_polls, n_answers).
        gain: The change in the latest opinion per standardized innovation, shape (n_polls,).
        house_masks: The effects of pollsters, and those of their periods, shape (2, n_effects).
        noise_parts: The sampling variance, and that of other noise, shape (2, n_polls).
    """

    model: StateSpaceModel
    observations: Observations
    results: FilterResults
    prior_mean: FloatArray
    innovations: FloatArray
    gain: FloatArray
    house_masks: BoolArray
    noise_parts: FloatArray


def filter_answers(
    polls: PollSeries, answer_indices: IntArray, scales: FloatArray, days: IntArray
) -> FilteredAnswers:
    """Run the filter once for several answers.

    Args:
        polls: Polls that all, or nearly all, ask those answers.
        answer_indices: The answers.
        scales: The fields of `Scales`, shape (5,).
        days: The day of opinion that each poll observes, non-decreasing, shape (n_polls,).

    Returns:
        The forward pass.
    """
    drift, house, house_period, sampling, noise = scales
    pollster_count = int(polls.pollster_index.max()) + 1
    period_keys = polls.field_day // HOUSE_PERIOD_DAYS * pollster_count + polls.pollster_index
    periods, period_index = np.unique(period_keys, return_inverse=True)
    effect_sd = np.concatenate(
        [
            POPULATION_SD * (np.arange(POPULATION_COUNT) > 0),
            SPONSOR_SD * (np.arange(SPONSOR_COUNT) > 0),
            np.full(pollster_count, house),
            np.full(len(periods), house_period),
            np.ones(polls.transfer_index.max(initial=-1) + 1),
        ]
    )
    model = StateSpaceModel(
        initial_covariance=np.diag([0.0, INITIAL_VARIANCE]),
        random_walk_indices=slice(_WALK_STATE, _WALK_STATE + 1),
        process_noise_covariance=np.ones((1, 1)),
        effect_variance=effect_sd**2,
        target_count=0,
    )
    first_period = _PERSISTENT_COUNT + FIRST_POLLSTER_EFFECT + pollster_count
    state_indices = np.column_stack(
        [
            np.full(len(polls), _WALK_STATE),
            _PERSISTENT_COUNT + polls.population_index,
            _PERSISTENT_COUNT + FIRST_SPONSOR_EFFECT + polls.sponsor_index,
            _PERSISTENT_COUNT + FIRST_POLLSTER_EFFECT + polls.pollster_index,
            first_period + period_index,
            (first_period + len(periods) + polls.transfer_index) * (polls.transfer_loading != 0),
        ]
    )
    loadings = np.ones(state_indices.shape)
    loadings[:, _COMMON_TERM_COUNT:] = polls.transfer_loading

    angles = polls.angles[:, answer_indices]
    prior_mean = angles[np.isnan(angles).argmin(axis=0), np.arange(len(answer_indices))]
    walk_variance = drift**2 * days + polls.jump_variance
    sampling_variance = sampling**2 * _SAMPLING_VARIANCE / polls.sample_size
    noise_parts = np.array([sampling_variance, np.full(len(polls), noise**2)]) / polls.new_fraction
    observations = Observations(
        time=walk_variance,
        state_indices=state_indices,
        loadings=loadings,
        # A poll's covariance with opinion is the same on every day after it, and whitening that
        # gives the gain.
        value=INITIAL_VARIANCE + walk_variance,
        variance=noise_parts.sum(axis=0) + polls.extra_variance,
    )
    results = run_kalman_filter(model, observations)
    innovations = whiten_incomplete(results, angles - prior_mean)
    bounds = FIRST_POLLSTER_EFFECT + np.cumsum([0, pollster_count, len(periods)])
    house_masks = np.searchsorted(bounds, np.arange(len(effect_sd)), side="right") == [[1], [2]]
    gain = results.standardized_innovation
    return FilteredAnswers(
        model, observations, results, prior_mean, innovations, gain, house_masks, noise_parts
    )
