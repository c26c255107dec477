"""One update of a forecast with the current counts and calls."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from tossup.forecasts.draws import get_variable_draws, replace_draws, replace_marginals
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.marginals import compute_marginals
from tossup.forecasts.projection_state import PROJECTION_MODEL_NAME
from tossup.forecasts.what_if import Condition, apply_conditions
from tossup.formatting import format_list
from tossup.projection import tables
from tossup.projection.counts import build_counts, select_calls
from tossup.projection.posterior import MAX_DEGREES_OF_FREEDOM, compute_posterior
from tossup.projection.units import build_units
from tossup.stats.student_t import StudentT

# Conditioning on a call that the counts all but exclude would distort every other race.
_MIN_CALLED_PROBABILITY = 0.001
# Added to the variances of a model's draws, whose sample covariance may be singular.
_RELATIVE_JITTER, _ABSOLUTE_JITTER = 0.01, 1e-4


def get_prior(forecast: Forecast) -> StudentT:
    """Get a forecast's distribution, or a Student-t with the mean and covariance of its draws."""
    if forecast.distribution is not None:
        return forecast.distribution
    margins = get_variable_draws(forecast).astype(float)
    covariance = np.cov(margins.T, ddof=0)
    covariance += np.diag(_RELATIVE_JITTER * np.diag(covariance) + _ABSOLUTE_JITTER)
    return StudentT(
        margins.mean(axis=0), covariance, MAX_DEGREES_OF_FREEDOM, np.eye(len(covariance))
    )


def update_forecast(
    forecast: Forecast, prior: StudentT, races: pl.DataFrame, rows: pl.DataFrame, draw_count: int
) -> Forecast:
    """Condition a forecast on counts, and then on calls and its own conditions.

    Args:
        forecast: The pre-election forecast.
        prior: The result of `get_prior`.
        races: The result of `describe_races`.
        rows: The result of `Ledger.select_rows`.
        draw_count: The number of draws.

    Returns:
        The projection, with the tables "counties", "counts" and "contributions". Its notes are
        only those of this update.
    """
    counts, count_notes = build_counts(rows, races, forecast.year)
    calls, call_notes = select_calls(rows)
    units = build_units(races, counts, forecast.year)
    posterior = compute_posterior(prior, units, forecast.year)
    distribution = posterior.distribution
    unconditional = replace(
        forecast,
        conditions={},
        effective_draws=None,
        races=forecast.races.drop("given", strict=False),
    )
    projection = replace_marginals(
        unconditional,
        compute_marginals(
            distribution.variable_mean, distribution.variable_variance, distribution.df
        ),
    )
    counties = tables.build_county_table(units, posterior, {})
    race_counts = tables.build_count_table(counties, projection.races)
    conditions, condition_notes = _drop_refuted_conditions(forecast.conditions | calls, race_counts)
    projection = replace(
        replace_draws(projection, distribution.sample(draw_count, forecast.seed)),
        model=PROJECTION_MODEL_NAME,
        distribution=distribution,
        updates=None,
        attribution=None,
        notes=(*count_notes, *call_notes, *condition_notes),
        figures={"call_rule": tables.CALL_RULE},
        tables={
            "counties": counties,
            "counts": race_counts,
            "contributions": tables.build_contribution_table(
                unconditional, prior.variable_mean, posterior
            ),
        },
    )
    if not conditions:
        return projection
    conditional = apply_conditions(projection, conditions.items())
    shifts = conditional.races["margin"] - projection.races["margin"]
    counties = tables.build_county_table(
        units, posterior, dict(zip(projection.races["race"], shifts, strict=True))
    )
    # Whether a race is safe to call must not depend on its own call.
    race_counts = tables.build_count_table(counties, projection.races)
    return replace(
        conditional, tables=conditional.tables | {"counties": counties, "counts": race_counts}
    )


def _drop_refuted_conditions(
    conditions: Mapping[str, Condition], race_counts: pl.DataFrame
) -> tuple[dict[str, Condition], list[str]]:
    """Drop each assumed margin of a race with votes, and each call that its count excludes."""
    p_dem = dict(race_counts["race", "p_dem"].rows())
    refuted_races = [
        race
        for race, condition in conditions.items()
        if race in p_dem
        and {"DEM": p_dem[race], "REP": 1 - p_dem[race]}.get(str(condition), 0)
        < _MIN_CALLED_PROBABILITY
    ]
    note = (
        f"The count overrides the call or assumed margin of {format_list(refuted_races)}. If a "
        "runoff or ranked choices decided the race, replace its count by the final round's."
    )
    kept = {race: condition for race, condition in conditions.items() if race not in refuted_races}
    return kept, [note] if refuted_races else []
