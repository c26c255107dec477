"""The probability of an event: exact, counted in the draws, or importance-sampled if it is rare."""

import math
from dataclasses import dataclass
from functools import cached_property

import scipy

from tossup.forecasts.conditioning import ConditionalDraws, ImpossibleEventError
from tossup.forecasts.event_sampling import index_variables, sample_event
from tossup.forecasts.events import Event, EventEvaluator, list_condition_clauses
from tossup.forecasts.forecast import Forecast
from tossup.stats.arrays import BoolArray, FloatArray

METHOD_EXACT = "exact"
METHOD_DRAWS = "draws"
METHOD_IMPORTANCE_SAMPLING = "importance sampling"
# An event is rare if both hold. A count of 400 draws has a relative standard error of 5%.
_MAX_RARE_PROBABILITY = 0.01
_MAX_RARE_COUNT = 400
_IMPORTANCE_SAMPLE_COUNT = 10_000
# Above the first, a few draws carry most of the weight and the sample understates the error, so an
# error of 100% is reported. Above the second, the estimate is discarded.
_MAX_TRUSTED_RELATIVE_ERROR = 0.1
_MAX_RELATIVE_ERROR = 0.3


@dataclass(frozen=True)
class Estimate:
    """The estimated probability of an event.

    Attributes:
        probability: The estimate.
        standard_error: Its Monte Carlo standard error, which is 0 if it is exact.
        method: One of the METHOD_* labels.
    """

    probability: float
    standard_error: float
    method: str


class ProbabilityEstimator:
    """Estimates the probabilities of events under one forecast, given its conditions.

    Attributes:
        evaluator: The evaluator of events in the forecast's draws.
    """

    def __init__(self, forecast: Forecast) -> None:
        self.evaluator = EventEvaluator(forecast)
        self._forecast = forecast
        self._conditions = list_condition_clauses(forecast.conditions)
        self._indices = index_variables(forecast)

    def estimate(self, event: Event, *, sample_if_rare: bool = True) -> Estimate:
        """Estimate the probability of an event.

        Args:
            event: An event with no exact margin.
            sample_if_rare: Whether to importance-sample an event that few draws contain. That
                keeps the relative error small, and takes up to a few seconds.

        Returns:
            The estimate, by the most accurate method available.
        """
        event = tuple(clause for clause in event if clause not in self._conditions)
        if not event:
            return Estimate(1.0, 0.0, METHOD_EXACT)
        if (probability := self._compute_exact_probability(event)) is not None:
            return Estimate(probability, 0.0, METHOD_EXACT)
        is_true = self.evaluator.evaluate(event)
        probability = float(is_true.mean())
        sample_size = self._forecast.effective_draws or len(is_true)
        # Laplace's rule of succession keeps the error positive if no draw or every draw counts.
        smoothed = (probability * sample_size + 1) / (sample_size + 2)
        variance = smoothed * (1 - smoothed) + max(_compute_pair_covariance(is_true), 0.0)
        error = math.sqrt(variance / sample_size)
        is_rare = probability < min(_MAX_RARE_PROBABILITY, _MAX_RARE_COUNT / sample_size)
        if is_rare and sample_if_rare and self._forecast.distribution is not None:
            sampled = self._sample_probability(event)
            if sampled is not None and sampled.standard_error < error:
                return sampled
        return Estimate(probability, error, METHOD_DRAWS)

    @cached_property
    def _condition_sample(self) -> ConditionalDraws | None:
        return sample_event(self._forecast, self._conditions, _IMPORTANCE_SAMPLE_COUNT)

    @cached_property
    def _student_t_marginals(self) -> tuple[FloatArray, FloatArray, float] | None:
        """Each variable's location and scale, and the degrees of freedom, if it is a Student-t."""
        distribution = self._forecast.distribution
        if distribution is None or not all(c.is_exact_margin for c in self._conditions):
            return None
        if self._conditions:
            assert self._condition_sample is not None
            distribution = self._condition_sample.distribution
            assert distribution is not None
        df = distribution.df
        return (
            distribution.variable_mean,
            (distribution.variable_variance * (df - 2) / df) ** 0.5,
            df,
        )

    def _compute_exact_probability(self, event: Event) -> float | None:
        """Integrate the Student-t, if it is the distribution and `event` bounds only one margin."""
        subject = event[0].subject
        if event[0].office or any(clause.subject != subject for clause in event):
            return None
        if self._student_t_marginals is None:
            return None
        locations, scales, df = self._student_t_marginals
        location, scale = locations[self._indices[subject]], scales[self._indices[subject]]
        if not scale:
            return float(self.evaluator.evaluate(event)[0])
        lower = max((c.value for c in event if c.direction > 0), default=-math.inf)
        upper = min((c.value for c in event if c.direction < 0), default=math.inf)
        lower, upper = (lower - location) / scale, (upper - location) / scale
        if lower > 0:  # By symmetry, use the lower tail, where the CDF keeps its precision.
            lower, upper = -upper, -lower
        return max(0.0, float(scipy.special.stdtr(df, upper) - scipy.special.stdtr(df, lower)))

    def _sample_probability(self, event: Event) -> Estimate | None:
        """Estimate P(event and conditions) / P(conditions). Return None if that fails."""
        try:
            joint = sample_event(
                self._forecast, (*self._conditions, *event), _IMPORTANCE_SAMPLE_COUNT
            )
        except ImpossibleEventError:
            return Estimate(0.0, 0.0, METHOD_EXACT)
        if joint is None or not joint.probability or joint.relative_error > _MAX_RELATIVE_ERROR:
            return None
        probability, relative_error = joint.probability, joint.relative_error
        if relative_error > _MAX_TRUSTED_RELATIVE_ERROR:
            relative_error = 1.0
        if self._conditions:
            if self._condition_sample is None:
                return None
            probability = min(1.0, probability / self._condition_sample.probability)
            relative_error = math.hypot(relative_error, self._condition_sample.relative_error)
        return Estimate(probability, probability * relative_error, METHOD_IMPORTANCE_SAMPLING)


def _compute_pair_covariance(is_true: BoolArray) -> float:
    """Compute the covariance of an event's indicator between the two halves of the draws.

    `StudentT.sample` mirrors the first half in the second, so an event that is symmetric about the
    mean, such as a close result, occurs in both draws of a pair. Independent draws give about 0.
    """
    pair_count = len(is_true) // 2
    if not pair_count:
        return 0.0
    first, second = is_true[:pair_count], is_true[-pair_count:]
    return float((first & second).mean() - first.mean() * second.mean())
