"""Conditional forecasts: a Forecast updated with known or assumed results."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import polars as pl
from threadpoolctl import threadpool_limits

from tossup.errors import TossupError
from tossup.forecasts.conditioning import ConditionalDraws
from tossup.forecasts.draws import get_variable_draws, replace_draws, replace_marginals
from tossup.forecasts.event_sampling import sample_event
from tossup.forecasts.events import Condition as Condition
from tossup.forecasts.events import Event, EventEvaluator, list_condition_clauses
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.marginals import compute_empirical_marginals, compute_marginals
from tossup.forecasts.notes import Note
from tossup.formatting import format_list

# Below this, a probability's standard error can exceed two percentage points.
MIN_EFFECTIVE_SAMPLE_SIZE = 500
# Identifies the note that lists the conditions, also in saved forecasts, so it must not change.
_NOTE_PREFIX = "Given "


def apply_conditions(
    forecast: Forecast, new_conditions: Iterable[tuple[str, Condition]]
) -> Forecast:
    """Condition a forecast on results, in addition to any conditions that it has.

    Args:
        forecast: The forecast.
        new_conditions: Items of `Forecast.conditions`, such as ("president-PA", "REP").

    Returns:
        The conditional forecast, which has no history; or `forecast` if no condition is new.

    Raises:
        TossupError: If the conditions contradict each other or the roster, or if the model has
            only draws and those cannot represent them.
    """
    conditions = dict(forecast.conditions)
    for race, condition in new_conditions:
        conditions[race] = _merge_conditions(race, conditions.get(race, condition), condition)
    if conditions == forecast.conditions:
        return forecast
    event = list_condition_clauses(_drop_unopposed_races(forecast, conditions))
    if forecast.distribution is None:
        sample = _filter_draws(forecast, event)
    else:
        sample = _sample_distribution(forecast, event)
    return _build_conditional_forecast(forecast, conditions, sample)


def get_condition_side(condition: Condition) -> str:
    """Get the winner that a condition implies.

    Args:
        condition: A winner or an exact margin.

    Returns:
        "DEM" or "REP".
    """
    if isinstance(condition, str):
        return condition
    return "DEM" if condition > 0 else "REP"


def format_conditions(conditions: Mapping[str, Condition]) -> list[str]:
    """Format conditions in the syntax that `Forecast.given` parses.

    Args:
        conditions: As in `Forecast.conditions`.

    Returns:
        Strings such as "president-PA=R", "senate-seats>=52" and "president-FL=+1.5".
    """
    return [str(clause) for clause in list_condition_clauses(conditions)]


def _merge_conditions(race: str, previous: Condition, new: Condition) -> Condition:
    """Return the more specific of two conditions on one race, or raise if they conflict."""
    margins = {condition for condition in (previous, new) if not isinstance(condition, str)}
    if get_condition_side(previous) != get_condition_side(new) or len(margins) > 1:
        raise TossupError(
            f"The conditions contradict each other: {race} is both {previous} and {new}. Remove "
            "one of them."
        )
    return margins.pop() if margins else new


def _drop_unopposed_races(
    forecast: Forecast, conditions: Mapping[str, Condition]
) -> dict[str, Condition]:
    """Drop the conditions on unopposed races, or raise if one names the other side."""
    unopposed = {row["race"]: row.get("unopposed") for row in forecast.races.iter_rows(named=True)}
    for race, condition in conditions.items():
        if unopposed.get(race) not in (None, get_condition_side(condition)):
            raise TossupError(
                f"The condition {race}={condition} contradicts the roster, in which only "
                f"{unopposed[race]} can win {race}. Remove it, or correct the roster with `races`."
            )
    return {race: condition for race, condition in conditions.items() if not unopposed.get(race)}


def _sample_distribution(forecast: Forecast, event: Event) -> ConditionalDraws:
    """Sample the conditional distribution, with the forecast's seed and number of draws."""
    with threadpool_limits(1, "blas"):
        sample = sample_event(forecast, event, forecast.draws.height)
    if sample is None:
        raise TossupError(
            f"The conditions {format_list([str(clause) for clause in event])} contradict each "
            "other, or are too improbable to sample. Remove one of them."
        )
    return sample


def _filter_draws(forecast: Forecast, event: Event) -> ConditionalDraws:
    """Condition by rejection, for a model that has draws but no distribution."""
    evaluator = EventEvaluator(forecast)
    for clause in event:
        if clause.is_exact_margin and not evaluator.evaluate((clause,)).all():
            raise TossupError(
                f"The model {forecast.model!r} has only draws, so a condition cannot be an exact "
                f"margin; got {clause}. Write a band, such as "
                f"{clause.value - 1:g}<{clause.subject}<{clause.value + 1:g}."
            )
    is_accepted = evaluator.evaluate(event)
    if not is_accepted.any():
        raise TossupError(
            f"None of the {len(is_accepted):,} draws of the model {forecast.model!r} satisfies the "
            "conditions. Remove a condition, or increase `draws`."
        )
    effective_size = is_accepted.sum() * (
        (forecast.effective_draws or len(is_accepted)) / len(is_accepted)
    )
    return ConditionalDraws(get_variable_draws(forecast)[is_accepted], float(effective_size), None)


def _build_conditional_forecast(
    forecast: Forecast, conditions: dict[str, Condition], sample: ConditionalDraws
) -> Forecast:
    """Replace the forecast's draws and marginals by those of `sample`."""
    margins, distribution = sample.margins, sample.distribution
    if distribution is None:
        marginals = compute_empirical_marginals(margins)
    else:
        marginals = compute_marginals(
            distribution.variable_mean, distribution.variable_variance, distribution.df
        )
    forecast = replace_marginals(replace_draws(forecast, margins), marginals)
    sides = {race: get_condition_side(condition) for race, condition in conditions.items()}
    other_notes = [note for note in forecast.notes if not note.startswith(_NOTE_PREFIX)]
    return replace(
        forecast,
        races=forecast.races.with_columns(given=pl.col("race").replace_strict(sides, default=None)),
        updates=None,
        conditions=conditions,
        effective_draws=sample.effective_sample_size,
        notes=(_build_note(conditions, sample.effective_sample_size), *other_notes),
    )


def _build_note(conditions: Mapping[str, Condition], effective_sample_size: float) -> str:
    caption = f"{_NOTE_PREFIX}{format_list(format_conditions(conditions))}."
    note = (
        f"{caption} All results are conditional on this. The effective sample size is "
        f"{effective_sample_size:,.0f} draws."
    )
    if effective_sample_size < MIN_EFFECTIVE_SAMPLE_SIZE:
        note += f" Estimates from fewer than {MIN_EFFECTIVE_SAMPLE_SIZE} are unreliable."
    return Note(note, reader_text=note, caption=caption)
