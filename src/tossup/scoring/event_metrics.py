"""Scores and tests of forecasts of named events, which are taken to be independent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.scoring.calibration import (
    OVERCONFIDENT,
    SIGNIFICANCE_LEVEL,
    UNDERCONFIDENT,
    UNTESTABLE,
    classify_unrejected,
    compute_two_sided_p_value,
)
from tossup.scoring.event_alignment import AlignedEvents
from tossup.stats.arrays import BoolArray, FloatArray, IntArray
from tossup.stats.scoring_rules import PROBABILITY_FLOOR, compute_brier_score, is_below_floor

SIMULATION_COUNT = 10_000
# A sum over more events than this is sampled from its normal approximation.
MAX_SIMULATED_EVENTS = 200
# The power is against true probabilities proportional to p to this power, or to its reciprocal.
ALTERNATIVE_EXPONENT = 2
_DECIMALS = 9  # Sums are rounded to this, so that equal ones tie.


@dataclass(frozen=True)
class EventCalibration:
    """The test of the log loss against the log loss that the forecast expected.

    Attributes:
        expected_log_loss: The mean entropy of the forecasts.
        p_value: Two-sided.
        underconfidence_power: The probability that the test detects an underconfident forecast.
        overconfidence_power: The probability that it detects an overconfident one.
        verdict: One of the verdicts of `scoring.calibration`.
    """

    expected_log_loss: float
    p_value: float
    underconfidence_power: float
    overconfidence_power: float
    verdict: str


@dataclass(frozen=True)
class EventComparison:
    """A forecast's mean Brier score minus that of the best forecast.

    Attributes:
        best_name: The name of the best forecast.
        brier_difference: The mean difference.
        standard_error: Its standard error if the two forecasts are equally good.
        p_value: Two-sided, from random changes of the sign of each event's difference.
    """

    best_name: str
    brier_difference: float
    standard_error: float
    p_value: float

    @property
    def is_significant(self) -> bool:
        """Whether the difference is significant at SIGNIFICANCE_LEVEL."""
        return self.p_value <= SIGNIFICANCE_LEVEL


@dataclass(frozen=True, eq=False)
class EventResult:
    """The metrics of one forecast of named events.

    Attributes:
        forecast: The forecast that was scored.
        outcomes: One row for each event and outcome, with 'event', 'outcome', 'probability' and
            'happened'.
        events: One row for each event, with 'event', 'outcome' (what happened), its 'probability',
            'called', 'brier' and 'log_loss'.
        calibration: The calibration test.
        comparison: Its difference from the best forecast, unless it is the best.
    """

    forecast: AlignedEvents
    outcomes: pl.DataFrame
    events: pl.DataFrame
    calibration: EventCalibration
    comparison: EventComparison | None = None

    @property
    def brier_score(self) -> float:
        """The mean Brier score."""
        return float(self.events["brier"].to_numpy().mean())

    def to_dict(self) -> dict[str, Any]:
        """Flatten the metrics to the keys that docs/events.md documents."""
        events, calibration, comparison = self.events, self.calibration, self.comparison
        is_floored = is_below_floor(events["probability"].to_numpy())
        return {
            "name": self.forecast.name,
            "date": self.forecast.date,
            "events": events.height,
            "called": int(events["called"].sum()),
            "brier": self.brier_score,
            "log_loss": float(events["log_loss"].to_numpy().mean()),
            "floored": events["event"].filter(is_floored).to_list(),
            "floor": PROBABILITY_FLOOR,
            "expected_log_loss": calibration.expected_log_loss,
            "calibration_p": calibration.p_value,
            "power_hedged": calibration.underconfidence_power,
            "power_overconfident": calibration.overconfidence_power,
            "verdict": calibration.verdict,
            "best": comparison and comparison.best_name,
            "brier_behind": comparison and comparison.brier_difference,
            "brier_behind_se": comparison and comparison.standard_error,
            "behind_p": comparison and comparison.p_value,
            "clearly_behind": comparison and comparison.is_significant,
        }


def score_events(
    forecasts: Sequence[AlignedEvents], seed: int
) -> tuple[list[EventResult], list[str]]:
    """Score forecasts on the events that they all cover.

    Args:
        forecasts: Forecasts with distinct names.
        seed: The seed of the simulations.

    Returns:
        The result of each forecast, in order, and a note on any event that was left out.

    Raises:
        TossupError: If the forecasts have no event in common.
    """
    all_names = dict.fromkeys(name for forecast in forecasts for name in forecast.events)
    is_common = {name: all(name in forecast.events for forecast in forecasts) for name in all_names}
    common_names = [name for name in all_names if is_common[name]]
    if not common_names:
        names = format_list([forecast.name for forecast in forecasts])
        raise TossupError(f"{names} have no event in common. Score them separately.")
    notes = []
    if dropped_names := [name for name in all_names if not is_common[name]]:
        notes.append(
            f"Scored on the {len(common_names)} events that every forecast covers. "
            f"Left out: {format_list(dropped_names)}."
        )
    results = [_score_forecast(forecast, common_names, seed) for forecast in forecasts]
    best = min(results, key=lambda result: result.brier_score)
    return [
        result if result is best else replace(result, comparison=_compare(result, best, seed))
        for result in results
    ], notes


def _score_forecast(forecast: AlignedEvents, event_names: Sequence[str], seed: int) -> EventResult:
    events = [forecast.events[name] for name in event_names]
    event_indices = np.repeat(range(len(events)), [len(event.probabilities) for event in events])
    probabilities = np.array([p for event in events for p in event.probabilities.values()])
    happened = np.array([name == event.winner for event in events for name in event.probabilities])
    outcomes = pl.DataFrame(
        {
            "event": pl.Series(event_names).gather(event_indices),
            "outcome": [name for event in events for name in event.probabilities],
            "probability": probabilities,
            "happened": happened,
        }
    )
    losses = np.log(1 / probabilities.clip(PROBABILITY_FLOOR))
    at_least_as_likely_counts = np.bincount(
        event_indices, probabilities >= probabilities[happened][event_indices]
    )
    scores = (
        outcomes.filter("happened")
        .drop("happened")
        .with_columns(
            called=at_least_as_likely_counts == 1,
            # Halving makes the score of two outcomes equal that of a race.
            brier=np.bincount(event_indices, compute_brier_score(probabilities, happened)) / 2,
            log_loss=losses[happened],
        )
    )
    calibration = _test_calibration(event_indices, probabilities, losses, happened, seed)
    return EventResult(forecast, outcomes, scores, calibration)


def _test_calibration(
    event_indices: IntArray,
    probabilities: FloatArray,
    losses: FloatArray,
    happened: BoolArray,
    seed: int,
) -> EventCalibration:
    """Test the total log loss. Every array has shape (n_outcomes,), sorted by event."""
    null_losses, hedged_losses, overconfident_losses = (
        _sample_sums(event_indices, probabilities**exponent, losses, seed)
        for exponent in (1, ALTERNATIVE_EXPONENT, 1 / ALTERNATIVE_EXPONENT)
    )
    total_loss = float(losses[happened].sum().round(_DECIMALS))
    p_value = compute_two_sided_p_value(null_losses, total_loss)
    lower, upper = np.quantile(null_losses, [SIGNIFICANCE_LEVEL / 2, 1 - SIGNIFICANCE_LEVEL / 2])
    powers = float((hedged_losses < lower).mean()), float((overconfident_losses > upper).mean())
    expected_loss = float(probabilities @ losses)
    if is_below_floor(probabilities[happened]).any():
        verdict = OVERCONFIDENT
    elif p_value <= SIGNIFICANCE_LEVEL:
        verdict = OVERCONFIDENT if total_loss > expected_loss else UNDERCONFIDENT
    else:
        verdict = classify_unrejected(min(powers)) if np.ptp(null_losses) else UNTESTABLE
    return EventCalibration(expected_loss / int(happened.sum()), p_value, *powers, verdict)


def _compare(result: EventResult, best: EventResult, seed: int) -> EventComparison:
    """Run a paired sign-flip test on the events' Brier scores."""
    differences = (result.events["brier"] - best.events["brier"]).to_numpy()
    event_count = len(differences)
    signed_differences = np.column_stack([differences, -differences]).ravel()
    null_sums = _sample_sums(
        np.arange(event_count).repeat(2), np.ones(2 * event_count), signed_differences, seed
    )
    return EventComparison(
        best_name=best.forecast.name,
        brier_difference=float(differences.mean()),
        standard_error=float(np.linalg.norm(differences) / event_count),
        p_value=compute_two_sided_p_value(null_sums, differences.sum().round(_DECIMALS)),
    )


def _sample_sums(
    event_indices: IntArray, weights: FloatArray, values: FloatArray, seed: int
) -> FloatArray:
    """Sample the sum over independent events of the value of the outcome that happens.

    Args:
        event_indices: Each outcome's event, in increasing order from 0, shape (n_outcomes,).
        weights: Proportional to the outcomes' probabilities within an event, shape (n_outcomes,).
        values: Each outcome's value, shape (n_outcomes,).
        seed: The seed.

    Returns:
        Shape (SIMULATION_COUNT,).
    """
    probabilities = weights / np.bincount(event_indices, weights)[event_indices]
    event_count = event_indices[-1] + 1
    if event_count > MAX_SIMULATED_EVENTS:
        means = np.bincount(event_indices, probabilities * values)
        variance = probabilities @ (values - means[event_indices]) ** 2
        levels = (np.arange(SIMULATION_COUNT) + 0.5) / SIMULATION_COUNT
        sums = means.sum() + np.sqrt(variance) * special.ndtri(levels)
    else:
        sums = np.zeros(SIMULATION_COUNT)
        event_ends = np.bincount(event_indices).cumsum().tolist()
        bounds = pairwise([0, *event_ends])
        for uniforms, (start, end) in zip(_sample_uniforms(event_count, seed), bounds, strict=True):
            # For a few outcomes, these comparisons are ten times faster than a binary search.
            outcomes = np.zeros(SIMULATION_COUNT, dtype=np.min_scalar_type(end - start))
            for threshold in probabilities[start : end - 1].cumsum():
                outcomes += uniforms >= threshold
            sums += values[start:end].take(outcomes)
    return np.asarray(sums.round(_DECIMALS))


@lru_cache(maxsize=1)
def _sample_uniforms(event_count: int, seed: int) -> FloatArray:
    """Sample uniforms, shape (event_count, SIMULATION_COUNT), cached so that tests share them."""
    return np.random.default_rng(seed).random((event_count, SIMULATION_COUNT))
