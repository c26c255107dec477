"""The log likelihoods of one training cycle, with their gradients.

Each is Gaussian, with mean m and covariance K. For a change (dm, dK) and a = K⁻¹(y - m), the
differential is a'dm + tr((aa' - K⁻¹) dK) / 2. The expensive factors, a and K⁻¹, are computed once,
so a further parameter costs only the elementwise change that it makes to the means and scales.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg

from tossup.fitting.estimate import Evaluation
from tossup.fitting.training_data import TrainingCycle
from tossup.model import parameters as p
from tossup.model.parameter_sets import GroupValues
from tossup.model.prior import Model, build_model
from tossup.model.state_space import (
    build_observations,
    build_state_space,
    project_covariance,
    to_filter_observations,
)
from tossup.stats.arrays import FloatArray, IntArray
from tossup.stats.kalman import run_kalman_filter
from tossup.stats.kalman_score import compute_kalman_score


def evaluate_results(
    cycle: TrainingCycle, values: GroupValues, nearby: Sequence[GroupValues] = ()
) -> Evaluation:
    """Evaluate the likelihood of the results under the prior, up to a constant.

    Args:
        cycle: The cycle.
        values: The parameter values.
        nearby: Slightly different values, to differentiate towards.

    Returns:
        The log likelihood and its derivatives.
    """
    model, known = build_model(cycle.design, values), np.flatnonzero(~np.isnan(cycle.results))
    block, count = np.ix_(known, known), len(cycle.results)
    factor = linalg.cholesky(model.result_covariance.to_matrix()[block], lower=True)
    precision = np.zeros((count, count))
    precision[block] = linalg.cho_solve((factor, True), np.eye(len(known)))
    residual = np.nan_to_num(cycle.results - model.mean)
    dual = precision @ residual
    covariance_score = (np.outer(dual, dual) - precision) / 2

    differential = np.zeros(len(nearby))
    mean_changes, variates = np.zeros((2, len(nearby), count))
    for index, other_values in enumerate(nearby):
        other = build_model(cycle.design, other_values)
        mean_changes[index] = other.mean - model.mean
        differential[index] = dual @ mean_changes[index]
        change = model.result_covariance.differentiate(other.result_covariance)
        if change is not None:
            differential[index] += np.vdot(covariance_score, change)
            variates[index] = change @ dual
    return Evaluation(
        float(-np.log(factor.diagonal()).sum() - residual @ dual / 2),
        differential,
        mean_changes @ precision @ mean_changes.T + variates @ precision @ variates.T / 2,
    )


def evaluate_polls(
    cycle: TrainingCycle, values: GroupValues, nearby: Sequence[GroupValues] = ()
) -> Evaluation:
    """Evaluate the likelihood of the polls, given the results.

    Args:
        cycle: A cycle with every result known or imputed.
        values: The parameter values.
        nearby: Slightly different values, to differentiate towards.

    Returns:
        The log likelihood and its derivatives.
    """
    return _evaluate_observations(cycle, values, nearby, cycle.results)


def evaluate_predictions(
    cycle: TrainingCycle, values: GroupValues, nearby: Sequence[GroupValues] = ()
) -> Evaluation:
    """Evaluate the likelihood of the results given the polls and ratings, up to their prior.

    Raters choose which races to list, and a category is an interval, so the likelihood of the
    ratings themselves is misspecified. Conditioning on them is valid under either. By Bayes' rule,
    that is their likelihood given the results, over their marginal likelihood.

    Args:
        cycle: A cycle with every result known or imputed.
        values: The parameter values.
        nearby: Slightly different values, with the same prior of the results.

    Returns:
        The log likelihood and its derivatives.
    """
    conditional, marginal = (
        _evaluate_observations(cycle, values, nearby, results) for results in (cycle.results, None)
    )
    # The difference is positive semidefinite in expectation, but need not be in one cycle.
    eigenvalues, eigenvectors = np.linalg.eigh(conditional.information - marginal.information)
    return Evaluation(
        conditional.log_likelihood - marginal.log_likelihood,
        conditional.differential - marginal.differential,
        eigenvectors * np.abs(eigenvalues) @ eigenvectors.T,
    )


def _evaluate_observations(
    cycle: TrainingCycle,
    values: GroupValues,
    nearby: Sequence[GroupValues],
    margins: FloatArray | None,
) -> Evaluation:
    """Evaluate the observations' likelihood given `margins` or, if that is None, marginally."""
    model = _build_model_given_results(cycle, values)
    state_space, layout, table = build_state_space(model, cycle.polls, results=margins)
    observations = to_filter_observations(table)
    results = run_kalman_filter(state_space, observations)
    score = compute_kalman_score(state_space, observations, results)
    dual, offsets = score.dual_coefficients, layout.find_offsets(table.variable_index)
    polled, drift = slice(layout.gap_start), state_space.process_noise_covariance

    # K times `dual` is linear in each block of the model, through these sums.
    indices, loadings = table.state_indices, table.loadings
    state_count = layout.effect_start + len(state_space.effect_variance)
    state_sums = np.bincount(indices.ravel(), (loadings * dual[:, None]).ravel(), state_count)
    walk_sums = _sum_walk_terms(observations.time, table.days_left, dual, offsets, len(drift))
    is_effect = (indices >= layout.effect_start) & (loadings != 0)

    observed_rows = cycle.design.sparse_aggregation[layout.observed_variables]
    differential = np.zeros(len(nearby))
    mean_changes, variates = np.zeros((2, len(nearby), len(dual)))
    for index, other_values in enumerate(nearby):
        other = _build_model_given_results(cycle, other_values)
        drift_variance = drift.diagonal()
        if (change := model.drift_covariance.differentiate(other.drift_covariance)) is not None:
            change = project_covariance(change, observed_rows)
            drift_variance = drift_variance + change.diagonal()
            differential[index] += np.vdot(score.process_noise_covariance, change)
            variates[index] += np.einsum("ov,ov->o", change[offsets], walk_sums)
        if (change := model.error_covariance.differentiate(other.error_covariance)) is not None:
            change = project_covariance(change, observed_rows)
            differential[index] += np.vdot(score.initial_covariance[polled, polled], change)
            variates[index] += (change @ state_sums[polled])[offsets]
        changed = build_observations(other, cycle.polls, layout, drift_variance, margins)
        mean_changes[index] = table.residual - changed.residual
        variance_change = changed.variance - table.variance
        # All of an effect's loadings change by one factor, which is a change of its variance.
        effect_change = np.zeros(state_count)
        effect_change[indices[is_effect]] = 2 * (
            changed.loadings[is_effect] / loadings[is_effect] - 1
        )
        differential[index] += (
            dual @ mean_changes[index]
            + score.variance @ variance_change
            + score.effect_variance @ effect_change[layout.effect_start :]
        )
        variates[index] += variance_change * dual
        if effect_change.any():
            variates[index] += (loadings * (effect_change * state_sums)[indices]).sum(axis=1)
    whitened = results.whiten(np.vstack([mean_changes, variates / math.sqrt(2)]).T)
    information = sum(part.T @ part for part in np.hsplit(whitened, 2))
    log_likelihood = float(results.log_likelihood_terms.sum())
    return Evaluation(log_likelihood, differential, np.asarray(information))


def impute_results(cycle: TrainingCycle, values: GroupValues) -> TrainingCycle:
    """Give each race with no margin its conditional mean, so that the House vote is defined.

    Args:
        cycle: The cycle.
        values: The parameter values.

    Returns:
        The cycle with no missing result.
    """
    model, is_known = build_model(cycle.design, values), ~np.isnan(cycle.results)
    covariance = model.result_covariance.to_matrix()[:, is_known]
    residual = (cycle.results - model.mean)[is_known]
    conditional_mean = model.mean + covariance @ np.linalg.solve(covariance[is_known], residual)
    return replace(cycle, results=np.where(is_known, cycle.results, conditional_mean))


def _build_model_given_results(cycle: TrainingCycle, values: GroupValues) -> Model:
    """Build the model with the late break as national error, which is all that results show."""
    no_break = {group: values[group].update({p.LATE_BREAK_FRACTION: 0.0}) for group in values}
    return build_model(cycle.design, no_break)


def _sum_walk_terms(
    time: FloatArray, loading: IntArray, dual: FloatArray, walk_index: IntArray, walk_count: int
) -> FloatArray:
    """Compute loading[i] * sum(min(time[i], time[j]) * loading[j] * dual[j]) over each walk's j."""
    terms = np.zeros((len(time), walk_count))
    terms[np.arange(len(time)), walk_index] = loading * dual
    later = terms.sum(axis=0) - terms.cumsum(axis=0)
    sums: FloatArray = (terms * time[:, None]).cumsum(axis=0) + time[:, None] * later
    return loading[:, None] * sums
