"""The mixed model that separates a pollster's effect on its polls' misses from their races'."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tossup.stats.arrays import FloatArray, IntArray
from tossup.stats.kalman import Observations, StateSpaceModel, run_kalman_filter
from tossup.stats.kalman_smoother import compute_effect_means, compute_smoothed_variances
from tossup.stats.scale_estimation import Score, compute_scale_score, estimate_scales

# The columns that identify each kind of random effect, with its prior median sd in points.
_EFFECT_MEDIANS = {
    ("house",): 1.5,
    ("house", "cycle"): 1.5,
    ("house", "cycle", "race"): 1.5,
    ("cycle", "race"): 4.0,
}
_NOISE_MEDIAN, _PRIOR_LOG_SD = 2.5, 0.7
_OFFICE_SD = 3.0  # of what all races of one office and cycle share
_INTERCEPT_SD, _AGE_SLOPE_SD = 10.0, 0.1  # The slope is in points per day before the election.
_TYPICAL_SAMPLE_SIZE = 700  # At this size, sampling is half of a poll's noise variance.
# A pollster's methods change, so a cycle this many years back has twice the variance of the last.
_VARIANCE_DOUBLING_YEARS = 6
_MAX_ESTIMATION_POLL_COUNT, _MAX_ITERATIONS = 4000, 4  # These bound the cost of estimation.
# State 0 is the intercept, 1 is the slope, and 2 is a random walk that no poll loads on.
_PERSISTENT_COUNT = 3


@dataclass(frozen=True)
class _Design:
    """The arrays of the polls.

    Attributes:
        effect_indices: Each poll's effect of each kind, shape (n_polls, n_kinds + 1). The last
            kind is the office and cycle.
        effect_kinds: The kind of each effect, shape (n_effects,).
        multipliers: Of each effect's variance, shape (n_effects,).
        days_before: Shape (n_polls,).
        relative_variance: Of each poll's noise, shape (n_polls,).
    """

    effect_indices: IntArray
    effect_kinds: IntArray
    multipliers: FloatArray
    days_before: FloatArray
    relative_variance: FloatArray


def estimate_pollster_effects(polls: pl.DataFrame, value: pl.Expr) -> pl.DataFrame:
    """Estimate each pollster's lasting effect on a value, shrunk towards zero.

    Args:
        polls: At least one poll, with `house`, `cycle`, `office`, `race`, `days_before`,
            `sample_size` and `new_share`.
        value: The value of each poll, in points.

    Returns:
        A row for each pollster, with `house` and the posterior `mean` and `sd`.
    """
    # In this order, few effects are in the filter's state at once.
    polls = polls.sort("cycle", "office", "race", "house", "days_before", value)
    values = polls.select(value).to_series().to_numpy()
    recent = slice(-_MAX_ESTIMATION_POLL_COUNT, None)
    recent_design = _build_design(polls[recent])

    def compute_score(scales: FloatArray) -> Score:
        model, observations = _build_model(recent_design, values[recent], scales)
        results = run_kalman_filter(model, observations)
        return compute_scale_score(
            model,
            observations,
            results,
            results.standardized_innovation[:, None],
            effect_masks=recent_design.effect_kinds == np.arange(len(_EFFECT_MEDIANS))[:, None],
            noise_parts=observations.variance[None],
        )

    medians = np.array([*_EFFECT_MEDIANS.values(), _NOISE_MEDIAN])
    scales = estimate_scales(
        compute_score,
        medians,
        np.full(len(medians), _PRIOR_LOG_SD),
        initial=medians,
        max_iterations=_MAX_ITERATIONS,
    )
    design = _build_design(polls)
    model, observations = _build_model(design, values, scales)
    results = run_kalman_filter(model, observations)
    means = compute_effect_means(model, observations, results.compute_dual_coefficients())
    variances = compute_smoothed_variances(model, observations, results, np.empty(0)).effects
    indices = design.effect_indices[:, 0]
    effects = polls.select("house", mean=means[indices], sd=np.sqrt(variances[indices]))
    return effects.unique("house", maintain_order=True)


def _build_design(polls: pl.DataFrame) -> _Design:
    keys = [*_EFFECT_MEDIANS, ("cycle", "office")]
    ranks = [polls.select(pl.struct(key).rank("dense")).to_series().to_numpy() for key in keys]
    counts = np.array([rank.max() for rank in ranks], dtype=np.int64)
    indices = np.column_stack(ranks).astype(np.int64) - 1 + np.cumsum(counts) - counts
    years_back = polls["cycle"].to_numpy().max() - polls["cycle"].to_numpy()
    multipliers = np.ones(counts.sum())
    # With one cycle, the ratings describe that cycle, so the whole effect counts as lasting.
    multipliers[indices[:, 1]] = years_back.any() * (1 + years_back / _VARIANCE_DOUBLING_YEARS)
    variance = (1 + _TYPICAL_SAMPLE_SIZE / polls["sample_size"]) / 2 / polls["new_share"]
    return _Design(
        effect_indices=indices,
        effect_kinds=np.repeat(np.arange(len(keys)), counts),
        multipliers=multipliers,
        days_before=polls["days_before"].to_numpy().astype(float),
        relative_variance=variance.to_numpy(),
    )


def _build_model(
    design: _Design, values: FloatArray, scales: FloatArray
) -> tuple[StateSpaceModel, Observations]:
    count = len(values)
    effect_sd = np.append(scales[:-1], _OFFICE_SD)[design.effect_kinds]
    model = StateSpaceModel(
        initial_covariance=np.diag([_INTERCEPT_SD, _AGE_SLOPE_SD, 0.0]) ** 2,
        random_walk_indices=slice(_PERSISTENT_COUNT - 1, _PERSISTENT_COUNT),
        process_noise_covariance=np.zeros((1, 1)),
        effect_variance=effect_sd**2 * design.multipliers,
        target_count=0,
    )
    state_indices = np.column_stack(
        [np.tile([0, 1], (count, 1)), _PERSISTENT_COUNT + design.effect_indices]
    )
    loadings = np.ones(state_indices.shape)
    loadings[:, 1] = design.days_before
    variance = scales[-1] ** 2 * design.relative_variance
    return model, Observations(np.zeros(count), state_indices, loadings, values, variance)
