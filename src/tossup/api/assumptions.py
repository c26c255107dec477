"""A user's departures from the default forecast: parameters, excluded polls and a polling miss."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tossup.api.validation import ensure_list, validate_margin
from tossup.errors import TossupError
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasters.registry import Forecaster
from tossup.forecasts.notes import build_caption_note
from tossup.formatting import format_list
from tossup.model.overrides import apply_overrides
from tossup.model.parameter_types import get_parameter_group
from tossup.model.prior import build_model
from tossup.polls.cleaning import CleanedPolls
from tossup.readers.parsers import parse_number
from tossup.readers.table import normalize_column_name

EXCLUDED_POLLSTER = "an excluded pollster"
EXCLUDED_PARTISAN = "partisan polls are excluded"


@dataclass(frozen=True)
class Assumptions:
    """What a user assumed.

    Attributes:
        shift: Points added to every contested margin.
        parameters: Values of the model's parameters, as for `apply_overrides`.
        excluded_pollsters: Names, or parts of names.
        no_partisan: Whether polls with a partisan sponsor are left out.
    """

    shift: float = 0.0
    parameters: Mapping[str, float] | None = None
    excluded_pollsters: tuple[str, ...] = ()
    no_partisan: bool = False

    def to_json(self) -> dict[str, Any]:
        """Convert those that are set to the `assumptions` of `summary.json`."""
        entries = {
            "shift": self.shift,
            "parameters": dict(self.parameters or {}),
            "excluded_pollsters": list(self.excluded_pollsters),
            "no_partisan": self.no_partisan,
        }
        return {key: value for key, value in entries.items() if value}


def parse_assumptions(
    forecaster: Forecaster,
    *,
    settings: Mapping[str, object],
    shift: float | str | None,
    exclude_pollster: str | Sequence[str] | None,
    no_partisan: bool,
) -> tuple[Assumptions, dict[str, Any]]:
    """Validate a forecast's options, and separate the model's settings from its parameters.

    Args:
        forecaster: The model.
        settings, shift, exclude_pollster, no_partisan: As for `forecast`.

    Returns:
        The assumptions, and all of the model's own settings.

    Raises:
        TossupError: If a value is invalid.
    """
    setting_names = set(map(normalize_column_name, forecaster.default_settings))
    model_settings, parameters = {}, {}
    for name, value in settings.items():
        if normalize_column_name(name) in setting_names or not forecaster.uses_parameters:
            model_settings[name] = value
            continue
        try:
            parameters[name.strip().casefold().replace("-", "_")] = parse_number(str(value).strip())
        except ValueError:
            switches = ", ".join(name.replace("_", "-") for name in forecaster.default_settings)
            raise TossupError(
                f"The model {forecaster.name} has no setting {name!r} that takes {value!r}. It "
                f"has: {switches}; and the numbers that `tossup parameters` lists."
            ) from None
    assumptions = Assumptions(
        0.0 if shift is None else validate_margin(shift, "shift"),
        parameters,
        tuple(name.strip() for name in ensure_list(exclude_pollster or [])),
        no_partisan,
    )
    return assumptions, forecaster.parse_settings(model_settings)


def apply_assumptions(
    inputs: ForecastInputs, assumptions: Assumptions
) -> tuple[ForecastInputs, list[str]]:
    """Change a forecast's parameters and polls. The shift applies afterwards, to the forecast.

    Args:
        inputs: The default inputs.
        assumptions: The assumptions.

    Returns:
        The changed inputs, and a sentence that states each assumption.

    Raises:
        TossupError: If a parameter is invalid, or a name matches no pollster.
    """
    model, polls, notes = inputs.model, inputs.cleaned_polls, []
    if shift := assumptions.shift:
        side = "Democrats" if shift > 0 else "Republicans"
        notes.append(
            f"Assumed: the {side} do {abs(shift):g} points better than forecast in every race."
        )
    if overrides := assumptions.parameters:
        values = {get_parameter_group(office.office): office.values for office in model.offices}
        model = build_model(
            model.design,
            apply_overrides(values, overrides),
            model.national_prior,
            days_left=(model.design.election.day - inputs.as_of).days,
        )
        assignments = ", ".join(f"{key} = {value:g}" for key, value in overrides.items())
        notes.append(f"Assumed: {assignments}, in place of the fitted values.")
    if assumptions.excluded_pollsters:
        houses, names = _find_pollsters(polls.questions, assumptions.excluded_pollsters)
        polls, count = _exclude_polls(polls, pl.col("house").is_in(houses), EXCLUDED_POLLSTER)
        notes.append(f"Assumed: the polls of {format_list(names)} ({count:,}) are left out.")
    if assumptions.no_partisan:
        polls, count = _exclude_polls(polls, pl.col("partisan").is_not_null(), EXCLUDED_PARTISAN)
        notes.append(f"Assumed: the polls with a partisan sponsor ({count:,}) are left out.")
    return replace(inputs, model=model, cleaned_polls=polls), list(map(build_caption_note, notes))


def _exclude_polls(
    polls: CleanedPolls, is_excluded: pl.Expr, reason: str
) -> tuple[CleanedPolls, int]:
    """Drop the kept polls that match, and count them."""
    remaining = polls.questions.with_row_index().filter(~is_excluded.fill_null(False))["index"]
    selected = polls.select(remaining, reason)
    return selected, polls.kept.height - selected.kept.height


def _find_pollsters(questions: pl.DataFrame, texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """Find the house-effect keys and the names of the pollsters whose names contain any text."""
    pollsters = questions.select("house", "pollster").drop_nulls().unique(maintain_order=True)
    keys = [normalize_column_name(name) for name in pollsters["pollster"]]
    matches = []
    for text in texts:
        query = normalize_column_name(text)
        matches.append(pollsters.filter([bool(query) and query in key for key in keys]))
        if matches[-1].is_empty():
            raise TossupError(
                f"`exclude_pollster` {text!r} is not part of any pollster's name. The pollsters "
                f"are: {format_list(sorted(set(pollsters['pollster']))) or 'none'}."
            )
    matched = pl.concat(matches)
    return matched["house"].to_list(), sorted(set(matched["pollster"]))
