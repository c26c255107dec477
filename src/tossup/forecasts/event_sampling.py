"""Sampling a forecast's distribution inside an event, which may be very improbable.

Exact margins are conditioned on in closed form, and one bound on each other margin by the
truncated Student-t sampler. The remaining clauses (control, totals and a band's second bound) are
imposed by rejection, or by cross-entropy importance sampling where rejection accepts too few draws.
"""

import math
from itertools import combinations, groupby

import numpy as np
from scipy import special

from tossup.forecasts.conditioning import (
    ConditionalDraws,
    ImpossibleEventError,
    resample_weighted,
    sample_conditional,
)
from tossup.forecasts.draws import replace_draws
from tossup.forecasts.events import COMPARISONS, Clause, Event, EventEvaluator
from tossup.forecasts.forecast import Forecast
from tossup.stats.arrays import BoolArray, Float32Array, FloatArray
from tossup.stats.cross_entropy import Proposal, ShiftedProposal, sample_rare_set
from tossup.stats.student_t import MAX_MARGIN, StudentT
from tossup.stats.tilted_winners import TiltedWinnerProposal, is_uncorrelated

_MAX_REJECTION_BATCHES = 6
_MIN_BATCH_SIZE = 10_000


def index_variables(forecast: Forecast) -> dict[str, int]:
    """Get the index in the distribution of each race and national vote, by ID."""
    return {variable.id: index for index, variable in enumerate(forecast.variables)}


def sample_event(forecast: Forecast, event: Event, draw_count: int) -> ConditionalDraws | None:
    """Sample a forecast's distribution, without the forecast's conditions, given an event.

    Args:
        forecast: A forecast that has a distribution. Its seed is used.
        event: The event, with at most one exact margin for each variable.
        draw_count: The number of draws.

    Returns:
        The draws, and the probability of the event given its exact margins. None if the event is
        so improbable that no draw was found.

    Raises:
        ImpossibleEventError: If the clauses are found to contradict each other or the roster.
    """
    distribution = forecast.distribution
    assert distribution is not None
    indices = index_variables(forecast)
    event = _drop_constant_clauses(distribution, indices, event)
    _check_pairs_compatible(event)
    _check_totals_attainable(forecast, distribution, event)
    margins = {indices[clause.subject]: clause.value for clause in event if clause.is_exact_margin}
    bounds = _select_bounds(distribution, indices, event)
    remaining = tuple(c for c in event if not c.is_exact_margin and c not in bounds.values())
    signs = {index: clause.direction for index, clause in bounds.items()}
    thresholds = {index: clause.value for index, clause in bounds.items()}

    def sample_batch(batch_index: int, count: int) -> ConditionalDraws:
        seed = forecast.seed + batch_index
        return sample_conditional(distribution, signs, margins, count, seed, thresholds=thresholds)

    if not remaining:
        return sample_batch(0, draw_count)
    batch_size = max(draw_count, _MIN_BATCH_SIZE)
    batches = [_reject_draws(forecast, sample_batch(0, batch_size), remaining)]
    if len(batches[0].margins) * _MAX_REJECTION_BATCHES < batch_size:
        given_margins = sample_conditional(distribution, {}, margins, 1, 0).distribution
        assert given_margins is not None
        inequalities = tuple(clause for clause in event if not clause.is_exact_margin)
        tilted = _sample_tilted(forecast, given_margins, inequalities, batch_size, draw_count)
        rejection_size = min(batches[0].effective_sample_size * _MAX_REJECTION_BATCHES, draw_count)
        if tilted is not None and tilted.effective_sample_size > rejection_size:
            return tilted
    while len(batches) < _MAX_REJECTION_BATCHES and _count_draws(batches) < draw_count:
        batches.append(_reject_draws(forecast, sample_batch(len(batches), batch_size), remaining))
    return _pool_batches(batches, draw_count)


def _drop_constant_clauses(distribution: StudentT, indices: dict[str, int], event: Event) -> Event:
    """Drop the clauses on margins that are constant or exactly given, or raise if one is false."""
    is_constant, mean = distribution.variable_variance == 0, distribution.variable_mean
    constants = {subject: mean[index] for subject, index in indices.items() if is_constant[index]}
    exact = {c.subject: c for c in event if c.is_exact_margin and c.subject not in constants}
    constants |= {subject: clause.value for subject, clause in exact.items()}
    for clause in event:
        margin = constants.get(clause.subject)
        if margin is not None and not COMPARISONS[clause.operator](margin, clause.value):
            raise ImpossibleEventError(
                f"The condition {clause} contradicts the margin of {clause.subject}, which is "
                f"fixed at {margin:+.4g}. Remove one condition."
            )
    return (*exact.values(), *(clause for clause in event if clause.subject not in constants))


def _check_pairs_compatible(event: Event) -> None:
    """Raise if no value of a subject satisfies two of its clauses."""
    for _, clauses in groupby(sorted(event), key=lambda clause: clause.subject):
        for pair in combinations(clauses, 2):
            low, high = sorted(clause.value for clause in pair)
            candidates = (low - 1, low, (low + high) / 2, high, high + 1)
            if not any(all(COMPARISONS[c.operator](x, c.value) for c in pair) for x in candidates):
                raise ImpossibleEventError(
                    f"The conditions {pair[0]} and {pair[1]} contradict each other. Remove one."
                )


def _check_totals_attainable(forecast: Forecast, distribution: StudentT, event: Event) -> None:
    """Raise if a clause on control or a total fails even with every open race in its favor."""
    is_open = distribution.aggregation.any(axis=1)
    extremes = np.where(is_open, [[MAX_MARGIN], [-MAX_MARGIN]], distribution.variable_mean)
    indices = index_variables(forecast)
    for clause in event:
        if clause.office is None:
            column = extremes[:, indices[clause.subject]]
            lower = clause.value if clause.direction >= 0 else -MAX_MARGIN
            upper = clause.value if clause.direction <= 0 else MAX_MARGIN
            column.clip(lower, upper, out=column)
    one_sided = [clause for clause in event if clause.office and clause.direction]
    evaluator = EventEvaluator(replace_draws(forecast, extremes.astype(np.float32)))
    for clause in one_sided:
        if not evaluator.evaluate((clause,)).any():
            raise ImpossibleEventError(
                f"The condition {clause} contradicts the seats at stake in {forecast.election}, "
                "or the other conditions. Remove one condition."
            )


def _select_bounds(
    distribution: StudentT, indices: dict[str, int], event: Event
) -> dict[int, Clause]:
    """Select the most restrictive inequality on each margin, by variable index."""
    mean = distribution.variable_mean
    bounds: dict[int, Clause] = {}
    for clause in event:
        if clause.office is None and clause.direction:
            index = indices[clause.subject]
            candidates = (bounds.get(index, clause), clause)
            slacks = [bound.direction * (mean[index] - bound.value) for bound in candidates]
            bounds[index] = candidates[int(np.argmin(slacks))]
    return bounds


def _reject_draws(forecast: Forecast, sample: ConditionalDraws, event: Event) -> ConditionalDraws:
    """Keep the draws in which `event` occurs, and update the estimate of the probability."""
    is_accepted = EventEvaluator(replace_draws(forecast, sample.margins)).evaluate(event)
    rate = float(is_accepted.mean())
    accepted_size = rate * sample.effective_sample_size
    return ConditionalDraws(
        sample.margins.T[:, is_accepted].T,
        accepted_size,
        None,
        sample.probability * rate,
        math.hypot(sample.relative_error, math.sqrt((1 - rate) / max(accepted_size, 1))),
    )


def _count_draws(batches: list[ConditionalDraws]) -> int:
    return sum(len(batch.margins) for batch in batches)


def _pool_batches(batches: list[ConditionalDraws], draw_count: int) -> ConditionalDraws | None:
    """Pool independent batches, and truncate or repeat their draws to `draw_count`."""
    accepted_count = _count_draws(batches)
    if not accepted_count:
        return None
    margins = np.hstack([batch.margins.T for batch in batches])
    effective_size = sum(batch.effective_sample_size for batch in batches)
    probability_sum = sum(batch.probability for batch in batches)
    error_of_sum = math.hypot(*(batch.probability * batch.relative_error for batch in batches))
    return ConditionalDraws(
        margins.take(np.arange(draw_count) % accepted_count, axis=1).T,
        effective_size * min(1, draw_count / accepted_count),
        None,
        probability_sum / len(batches),
        error_of_sum / probability_sum if probability_sum else 1.0,
    )


def _sample_tilted(
    forecast: Forecast, distribution: StudentT, event: Event, sample_count: int, draw_count: int
) -> ConditionalDraws | None:
    """Importance-sample `event` by the cross-entropy method, and resample to equal weights."""
    indices, variable_count = index_variables(forecast), len(distribution.aggregation)
    margin_indices = [indices[clause.subject] for clause in event if clause.office is None]
    race_offices = forecast.races["office"].to_numpy()
    office_weights = np.zeros((len(forecast.offices), variable_count))
    for row, office in zip(office_weights, forecast.offices, strict=True):
        row[: len(race_offices)] = (race_offices == office) * forecast.races["weight"].to_numpy()
    if forecast.vice_president is not None:
        office_weights = np.vstack([office_weights, forecast.vice_president.electors])
    margin_weights = np.eye(variable_count)[sorted(set(margin_indices))]
    sd = np.sqrt(distribution.variable_variance)

    def compute_scores(margins: Float32Array) -> tuple[Float32Array, BoolArray]:
        evaluator = EventEvaluator(replace_draws(forecast, margins))
        return evaluator.compute_scores(event), evaluator.evaluate(event)

    def compute_gradients(margins: Float32Array) -> FloatArray:
        # A total responds to each margin in proportion to that margin's density at zero.
        with np.errstate(divide="ignore", invalid="ignore"):
            p_dem = special.ndtr(margins.mean(axis=0) / sd)
            densities = np.nan_to_num(p_dem * (1 - p_dem) / sd)
        is_used = office_weights > 0
        gradients = np.vstack([office_weights * densities, is_used, margin_weights])
        normalized: FloatArray = gradients / gradients.max(axis=1, keepdims=True).clip(1e-300)
        return normalized

    proposal: Proposal = (
        TiltedWinnerProposal(distribution, office_weights, margin_weights)
        if is_uncorrelated(distribution) and any(clause.office for clause in event)
        else ShiftedProposal(distribution, compute_gradients)
    )
    rng = np.random.default_rng(forecast.seed)
    sample = sample_rare_set(proposal, compute_scores, sample_count, rng)
    is_inside = compute_scores(sample.margins)[1]
    if not is_inside.any():
        return None
    log_weight = np.where(is_inside, sample.log_weight, -np.inf)
    resampling = resample_weighted(log_weight, draw_count, rng)
    return resampling.build_draws(sample.margins.T.take(resampling.indices, axis=1).T)
