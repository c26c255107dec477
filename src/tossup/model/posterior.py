"""The posterior of the results on each day of a campaign, from one pass of the filter.

The filter runs under a Gaussian reference model: a wide national prior, and the prior means of the
forecast date. Three things then differ from day to day, each in only a few directions:

1. The prior mean, as approval changes and fundraising reports arrive.
2. The outlying part of a few polls, which Huber's estimate removes.
3. The national prior, a Student-t that replaces the reference in one direction.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from scipy import sparse

from tossup.model import parameters as p
from tossup.model.daily_path import solve_daily_path, sum_known_rows
from tossup.model.influence import compute_influence_bounds
from tossup.model.national_prior import NATIONAL_PRIOR_DF
from tossup.model.observations import ObservationTable
from tossup.model.poll_arrays import PollArrays
from tossup.model.prior import Model
from tossup.model.state_space import (
    Targets,
    build_state_space,
    compute_late_break,
    project_covariance,
    regress_on_polled_states,
    to_filter_observations,
)
from tossup.stats.arrays import FloatArray
from tossup.stats.kalman import FilterResults, run_kalman_filter
from tossup.stats.robust import update_student_t_prior
from tossup.stats.student_t import StudentT


@dataclass(frozen=True)
class DailyAdjustments:
    """How each day's posterior differs from the reference model's.

    Attributes:
        mean_offsets: Added to the targets' means, shape (n_days, n_targets).
        national_loadings: The regression of the targets on the national vote, likewise.
        national_variance_change: Added to that vote's variance, shape (n_days,).
        late_break: The loadings of the late break, shape (n_days, n_targets).
    """

    mean_offsets: FloatArray
    national_loadings: FloatArray
    national_variance_change: FloatArray
    late_break: FloatArray


@dataclass(frozen=True)
class Posterior:
    """The election-day results given the observations.

    Attributes:
        distribution: The joint distribution of the targets on the forecast date.
        targets: The targets.
        observations: The observations in date order, without their outlying parts.
        outlying_parts: What was subtracted from each to bound its influence, shape (n_obs,).
        filter_results: The reference model's updates of the polled states.
        regression: That of the targets, and last of the national vote, on the polled states,
            shape (n_observed, n_targets + 1).
        daily: The adjustments on each requested day.
        national_weight_change: The relative change that the national prior makes to every
            observation's weight in the national vote.
        national_variance: That vote's variance under the reference posterior.
    """

    distribution: StudentT
    targets: Targets
    observations: ObservationTable
    outlying_parts: FloatArray
    filter_results: FilterResults
    regression: FloatArray
    daily: DailyAdjustments
    national_weight_change: float
    national_variance: float

    def smooth(self) -> tuple[FloatArray, FloatArray]:
        """Compute each observation's weights and dual coefficient, as `FilterResults.smooth`.

        Returns:
            Shapes (n_obs, n_targets) and (n_obs,). The posterior mean is the prior mean plus the
            observations' residuals times these weights.
        """
        results, regression = self.filter_results, self.regression
        # The backward pass costs the same for each column, so it takes the narrower matrix.
        if len(regression) < regression.shape[1]:
            state_weights, dual = results.smooth()
            weights = state_weights @ regression
        else:
            weights, dual = replace(results, gain=results.gain @ regression).smooth()
        change = self.national_weight_change * weights[:, -1]
        national_shift = change @ self.observations.residual
        return (
            weights[:, :-1] + np.outer(change, self.daily.national_loadings[-1]),
            dual - weights[:, -1] * national_shift / self.national_variance,
        )


def compute_posterior(
    model: Model,
    polls: PollArrays,
    as_of: date,
    *,
    history: Sequence[date] = (),
    bound_influence: bool = True,
) -> Posterior:
    """Condition the results on the polls and ratings known on a day.

    Args:
        model: The model, built for `as_of`.
        polls: The polls published by `as_of`.
        as_of: The forecast date.
        history: The days to compute adjustments for, in order and ending with `as_of`. By default
            only `as_of`.
        bound_influence: Whether to bound each poll's influence.

    Returns:
        The posterior.
    """
    days, design = history or [as_of], model.design
    days_left = np.array([(design.election.day - day).days for day in days])
    targets = Targets.from_design(design)
    national_weights = design.aggregation[len(design.election.races)]
    basis = sparse.csr_array(np.vstack([targets.basis, national_weights]))
    state_space, layout, table = build_state_space(model, polls)
    results = run_kalman_filter(state_space, to_filter_observations(table))
    regression = regress_on_polled_states(model, state_space, layout, basis)
    covariance = project_covariance(model.result_covariance.to_matrix(), basis)

    known_counts = np.searchsorted(-table.days_left, -days_left, "right")
    shifts, amounts = model.compute_dated_shifts(days_left)
    path = solve_daily_path(
        table,
        results,
        compute_influence_bounds(model, table) if bound_influence else None,
        known_counts=known_counts,
        shifts=(design.sparse_aggregation @ shifts)[table.variable_index],
        amounts=amounts,
    )
    corrected = replace(results, standardized_innovation=path.standardized_innovation)
    daily_deviation = path.deviation @ regression
    # The same, with the residuals as they stand on the last day; and what the observations took
    # off the covariance with the national vote.
    final_data_deviation, national_reduction = (
        sum_known_rows(results.gain, weights, known_counts) @ regression
        for weights in (path.standardized_innovation, results.gain @ regression[:, -1])
    )

    # The national prior is of the result, which includes the late break.
    late_break = compute_late_break(model, polls, days) @ basis.T
    break_covariance = late_break * late_break[:, -1:]
    national_covariance = covariance[-1] - national_reduction + break_covariance
    variance, deviation = national_covariance[:, -1], daily_deviation[:, -1]
    gain, new_variance = variance, variance
    if model.national_prior is not None:
        gain, new_variance = update_student_t_prior(
            (1 / variance - 1 / (covariance[-1, -1] + break_covariance[:, -1])).clip(0),
            deviation / variance,
            model.national_prior.get_scale(days_left),
            NATIONAL_PRIOR_DF,
        )
    weight_change, loadings = gain / variance - 1, national_covariance / variance[:, None]
    offsets = amounts @ (basis @ shifts).T + daily_deviation - final_data_deviation
    offsets += loadings * (weight_change * deviation)[:, None]
    daily = DailyAdjustments(
        offsets[:, :-1],
        loadings[:, :-1],
        new_variance - variance,
        late_break[:, :-1],
    )

    mean = basis @ model.mean + final_data_deviation[-1] + offsets[-1]
    covariance -= regression.T @ (results.gain.T @ results.gain) @ regression
    covariance = (covariance + covariance.T)[:-1, :-1] / 2
    national = daily.national_loadings[-1]
    covariance += daily.national_variance_change[-1] * np.outer(national, national)
    covariance += np.outer(daily.late_break[-1], daily.late_break[-1])
    df = model.offices[0].values[p.DEGREES_OF_FREEDOM]
    return Posterior(
        StudentT(mean[:-1], covariance, df, targets.aggregation, targets.offset),
        targets,
        replace(table, residual=table.residual - path.outlying_parts),
        path.outlying_parts,
        corrected,
        regression,
        daily,
        float(weight_change[-1]),
        float(variance[-1]),
    )
