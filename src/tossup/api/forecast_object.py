"""The public `Forecast` class, and the functions that save and load it."""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Unpack

from tossup.forecasts import forecast as data
from tossup.forecasts.notes import restrict_to_operator
from tossup.read_options import ReadKeywords, apply_read_options
from tossup.readers.conditions import ConditionSource, read_conditions
from tossup.storage.forecast_directory import load_forecast, save_forecast


class Forecast(data.Forecast):
    """A forecast: the joint distribution of every race's margin, with its draws and history.

    The base class holds the data and knows nothing of files. This class adds `given`, which reads
    users' conditions.
    """

    def given(
        self, conditions: ConditionSource, **read_keywords: Unpack[ReadKeywords]
    ) -> "Forecast":
        """Condition the forecast on known results.

        Args:
            conditions: A mapping such as `{"PA": "R", "MI": 1.5}`, an event such as
                `"senate=D and PA>3"`, a file or frame of calls, or a list of those.
            **read_keywords: How to read a file of calls. See `ReadKeywords`.

        Returns:
            The conditional forecast.
        """
        # Most commands set no conditions, and so need not import the samplers and SciPy.
        from tossup.forecasts.what_if import apply_conditions

        with apply_read_options(**read_keywords):
            pairs, warnings = read_conditions(conditions, self)
        forecast = self
        if warnings:
            notes = [*self.notes, *restrict_to_operator(warnings)]
            forecast = replace(self, notes=tuple(dict.fromkeys(notes)))
        return to_public_forecast(apply_conditions(forecast, pairs))


def to_public_forecast(forecast: data.Forecast) -> Forecast:
    """Convert forecast data to the public class.

    Args:
        forecast: The data, which is shared and not copied.

    Returns:
        The same forecast as a `tossup.Forecast`.
    """
    if isinstance(forecast, Forecast):
        return forecast
    return Forecast(**{field.name: getattr(forecast, field.name) for field in fields(forecast)})


def save(forecast: data.Forecast, out: str | os.PathLike[str], *, report: bool = True) -> Path:
    """Write a forecast directory atomically.

    Args:
        forecast: The forecast to save.
        out: The directory. It may replace an empty directory, or an earlier forecast whose
            other files are kept.
        report: Whether to write `report.html`.

    Returns:
        The path of the directory.
    """
    return save_forecast(forecast, out, report=report)


def load(directory: str | os.PathLike[str]) -> Forecast:
    """Open a saved forecast.

    Args:
        directory: A directory that `save` or `tossup forecast` wrote.

    Returns:
        The forecast.
    """
    return to_public_forecast(load_forecast(directory))


def resolve_forecast(
    source: data.Forecast | str | os.PathLike[str], *, with_draws: bool = True
) -> data.Forecast:
    """Load `source` if it is a path.

    Args:
        source: A forecast, or its directory.
        with_draws: See `load_forecast`.

    Returns:
        The forecast.
    """
    if isinstance(source, data.Forecast):
        return source
    return load_forecast(source, with_draws=with_draws)
