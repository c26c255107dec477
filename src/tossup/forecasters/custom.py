"""The adapter that turns the output of a user's function into a Forecast."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tossup.elections.race_keys import NATION
from tossup.errors import InvalidModelOutputError, TossupError
from tossup.forecasters.assembly import build_forecast_from_draws
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.marginals import compute_empirical_marginals
from tossup.formatting import format_list
from tossup.limits import check_limit
from tossup.model.poll_arrays import PollArrays
from tossup.model.posterior import compute_posterior
from tossup.readers.conditions import resolve_race_id
from tossup.readers.table import PandasFrame
from tossup.stats.arrays import Float32Array
from tossup.stats.student_t import MAX_MARGIN

UserModel = Callable[[ForecastInputs], Any]
"""Returns a Forecast, or a frame of margins with a column for each race and a row for each draw."""


def run_user_model(function: UserModel, name: str, inputs: ForecastInputs) -> Forecast:
    """Call a user's model, and validate what it returns.

    Args:
        function: The model.
        name: Its name in the forecast.
        inputs: Its inputs.

    Returns:
        The forecast.

    Raises:
        InvalidModelOutputError: If the output is neither a forecast of this election nor a
            frame with finite margins for every contested race.
    """
    output = function(inputs)
    if isinstance(output, Forecast):
        if output.election != inputs.election or output.as_of > inputs.as_of:
            raise InvalidModelOutputError(
                f"The model {name!r} must forecast {inputs.election} as of {inputs.as_of} or "
                f"earlier; it returned {output.election} as of {output.as_of}."
            )
        return replace(output, model=name)
    if not isinstance(output, pl.DataFrame | PandasFrame):
        raise InvalidModelOutputError(
            f"The model {name!r} must return a Forecast, or a frame of margins with a column for "
            f"each race and a row for each draw; got {type(output).__name__}."
        )
    draws, notes = _complete_draws(_read_margins(output, name, inputs), name, inputs)
    forecast = build_forecast_from_draws(inputs, name, compute_empirical_marginals(draws), draws)
    return replace(forecast, notes=notes)


def _read_margins(frame: Any, name: str, inputs: ForecastInputs) -> dict[str, Float32Array]:
    """Read each column of a polars or pandas frame, by the ID of the variable that it names."""
    election = inputs.design.election
    variables = [election.variables[index] for index in inputs.targets.variable_indices]
    ids = {variable.id for variable in variables}
    nameable = [*election.forecast_races, *(v for v in variables if v.state == NATION)]
    if len(frame) == 0:
        raise InvalidModelOutputError(f"The model {name!r} returned a frame with no rows.")
    check_limit("numbers", len(frame) * len(variables), f"The output of the model {name!r}")
    margins = {}
    for column in frame.columns:
        problem = f"The model {name!r} returned the column {column!r}"
        try:
            race_id = (
                column if column in ids else resolve_race_id(str(column), nameable, election.name)
            )
        except TossupError as error:
            raise InvalidModelOutputError(f"{problem}: {error}") from None
        values = np.asarray(frame[column].to_numpy())
        if race_id in margins or values.ndim > 1:
            raise InvalidModelOutputError(f"{problem}, which is a second column for {race_id}.")
        if race_id in election.unopposed:
            continue
        if values.dtype.kind not in "iuf" or not np.isfinite(values).all():
            raise InvalidModelOutputError(
                f"{problem}, which has a missing, infinite or non-numeric value. Every value must "
                "be a margin in points."
            )
        margins[race_id] = values.clip(-MAX_MARGIN, MAX_MARGIN).astype(np.float32)
    required = {race.id for race in inputs.design.latent_races} - set(election.unopposed)
    if missing := [r.id for r in election.forecast_races if r.id in required - margins.keys()]:
        raise InvalidModelOutputError(
            f"The model {name!r} returned no column for {format_list(missing)}. It needs one for "
            "each race of `inputs.races`."
        )
    return margins


def _complete_draws(
    margins: dict[str, Float32Array], name: str, inputs: ForecastInputs
) -> tuple[Float32Array, tuple[str, ...]]:
    """Add the variables that a user's frame lacks, such as the national vote.

    Returns:
        Draws of shape (n_draws, n_reported), and notes.
    """
    design, targets = inputs.design, inputs.targets
    ids = [design.election.variables[index].id for index in targets.variable_indices]
    latent_ids = {race.id for race in design.latent_races}
    rows = [i for i, race_id in enumerate(ids) if race_id in margins and race_id in latent_ids]
    supplied = np.column_stack([margins[ids[row]] for row in rows])
    supplied_targets = targets.aggregation[rows].argmax(axis=1)
    notes: tuple[str, ...] = ()
    if len(rows) == len(targets.basis):
        target_draws = np.empty_like(supplied)
        target_draws[:, supplied_targets] = supplied
    else:
        # Matheron's rule: draw from the default model, and correct by the kriged differences.
        polls = PollArrays.from_frame(inputs.polls, design.election)
        posterior = compute_posterior(inputs.model, polls, inputs.as_of)
        covariance = posterior.distribution.covariance
        of_targets = replace(
            posterior.distribution, aggregation=np.eye(len(covariance)), offset=0.0
        )
        target_draws = of_targets.sample(len(supplied), inputs.seed)
        cross_covariance = covariance[supplied_targets]
        gain = np.linalg.solve(cross_covariance[:, supplied_targets], cross_covariance)
        target_draws += (supplied - target_draws[:, supplied_targets]) @ gain.astype(np.float32)
        notes = (
            f"What the model {name} does not forecast (the national vote, and any vice president) "
            "is from tossup's own model, given each of its draws.",
        )
    draws: Float32Array = target_draws @ targets.aggregation.T.astype(np.float32)
    draws += targets.offset.astype(np.float32)
    for index, race_id in enumerate(ids):
        if race_id in margins:
            draws[:, index] = margins[race_id]
    return draws.clip(-MAX_MARGIN, MAX_MARGIN), notes
