"""Loading of the forecasts, markets and results that `score` accepts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from tossup.datasets.catalog import FORECASTER_NAMES
from tossup.datasets.result_files import load_result_file
from tossup.datasets.sources import resolve_source
from tossup.elections.election_id import ElectionId
from tossup.errors import TossupError
from tossup.forecasts.forecast import Forecast
from tossup.formatting import format_list
from tossup.readers.forecast_events import EventForecasts
from tossup.readers.forecasts import ForecastFile, read_any_forecast
from tossup.readers.markets import Market, convert_forecast_to_market, read_market
from tossup.readers.table import PublicFile, Source
from tossup.scoring.conversion import convert_forecast_to_file, get_exact_distribution
from tossup.scoring.matching import filter_election
from tossup.stats.student_t import StudentT
from tossup.storage.forecast_directory import load_forecast
from tossup.storage.poll_directories import AVERAGE_LAYOUT
from tossup.storage.result_directories import has_layout

ForecastSource = Forecast | Source
"""A Forecast, a forecast directory, a file, a frame or a catalog name."""

ForecastSources = ForecastSource | Sequence[ForecastSource] | Mapping[str, ForecastSource]
"""One source, a list of them, or a dictionary of them by name."""


@dataclass(frozen=True)
class LoadedForecast:
    """The contents of a ForecastSource.

    Attributes:
        file: Its rows and draws.
        distribution: The exact distribution of the draws, if it is known.
        labels: The name for readers of each forecaster whose name is a code or a directory's.
        creation_date: For a forecast by tossup, the day on which it was computed.
    """

    file: ForecastFile
    distribution: StudentT | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    creation_date: date | None = None


def flatten_sources(
    arguments: Sequence[ForecastSources],
) -> list[tuple[str | None, ForecastSource]]:
    """Flatten the positional arguments of `score`.

    Args:
        arguments: Sources, lists of them and dictionaries of them.

    Returns:
        (name, source) pairs. The name is None unless the source was in a dictionary.

    Raises:
        TossupError: If there is no source.
    """
    named_sources: list[tuple[str | None, ForecastSource]] = []
    for argument in arguments:
        if isinstance(argument, Mapping):
            named_sources += argument.items()
        elif isinstance(argument, Sequence) and not isinstance(argument, str):
            named_sources += [(None, source) for source in argument]
        else:
            named_sources.append((None, argument))
    if not named_sources:
        raise TossupError("At least one forecast is required; got none.")
    return named_sources


def load_forecast_source(
    source: ForecastSource, *, name: str | None, position: int, is_final: bool
) -> LoadedForecast | EventForecasts:
    """Load a forecast to score.

    Args:
        source: The forecast.
        name: Replaces the forecaster's name, or prefixes each name if there are several.
        position: Its 1-based position among the sources, which names an unnamed frame.
        is_final: As for `convert_forecast_to_file`.

    Returns:
        Its rows, draws and distribution, or its named events.
    """
    if (probabilities_path := _find_average_probabilities(source)) is not None:
        source, name = probabilities_path, name or probabilities_path.resolve().parent.name
    if isinstance(source, Forecast) or _is_directory(source):
        loaded = _load_tossup_forecast(source, is_final=is_final)
    else:
        path, source_name = resolve_source(source, name or f"frame {position}")
        file = read_any_forecast(path, name=source_name)
        if isinstance(file, EventForecasts):
            return (
                file if name is None else replace(file, rows=_rename_forecasters(file.rows, name))
            )
        loaded = LoadedForecast(
            file, labels=FORECASTER_NAMES if isinstance(path, PublicFile) else {}
        )
    if name is None:
        return loaded
    rows = _rename_forecasters(loaded.file.rows, name)
    return replace(loaded, file=replace(loaded.file, rows=rows), labels={})


def _rename_forecasters(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    forecaster = pl.col("forecaster")
    new_name = pl.when(forecaster.n_unique() > 1).then(f"{name} " + forecaster)
    return rows.with_columns(forecaster=new_name.otherwise(pl.lit(name)))


def filter_forecasters(
    forecasts: Sequence[LoadedForecast | EventForecasts], only: str | Sequence[str]
) -> list[LoadedForecast | EventForecasts]:
    """Keep the rows of the forecasters whose names or labels contain any of `only`, in any case.

    Args:
        forecasts: From `load_forecast_source`.
        only: One text or several.

    Returns:
        The forecasts that still have rows.

    Raises:
        TossupError: If there is none.
    """
    patterns = [only] if isinstance(only, str) else [str(pattern) for pattern in only]
    filtered: list[LoadedForecast | EventForecasts] = []
    names = []
    for item in forecasts:
        rows, labels = (
            (item.rows, {}) if isinstance(item, EventForecasts) else (item.file.rows, item.labels)
        )
        names += rows["forecaster"].unique().sort().to_list()
        rows = rows.filter(
            pl.any_horizontal(
                text.str.contains_any(patterns, ascii_case_insensitive=True)
                for text in (pl.col("forecaster"), pl.col("forecaster").replace(labels))
            )
        )
        if rows.is_empty():
            continue
        if isinstance(item, EventForecasts):
            filtered.append(replace(item, rows=rows))
        else:
            filtered.append(replace(item, file=replace(item.file, rows=rows)))
    if not filtered:
        raise TossupError(
            f"`only` matches no forecaster; got {format_list(list(map(repr, patterns)))}. "
            f"The forecasters are: {format_list(names)}."
        )
    return filtered


def load_market(source: ForecastSource) -> Market:
    """Load the prices to bet at.

    Args:
        source: A market, or a forecast whose probabilities serve as prices.

    Returns:
        The market.
    """
    if isinstance(source, Forecast) or _is_directory(source):
        return convert_forecast_to_market(_load_tossup_forecast(source).file)
    path, name = resolve_source(source, "the market")
    return read_market(path, name=name)


def load_user_results(
    source: Source, election_id: ElectionId, files: Sequence[ForecastFile]
) -> tuple[pl.DataFrame, ElectionId, list[str]]:
    """Load a user's results, and infer whatever `election_id` leaves open from the files.

    Args:
        source: The results.
        election_id: The election, whose office and year may be None.
        files: The forecasts to score.

    Returns:
        The election's results, `election_id` with the inferred year, and notes.

    Raises:
        TossupError: If the year is ambiguous, or there is no result for the election.
    """
    forecast_keys = pl.concat(file.rows.select("cycle", "office") for file in files)
    path, name = resolve_source(source, "the results")
    year = election_id.year or _get_sole_value(forecast_keys["cycle"])
    office = election_id.office or _get_sole_value(forecast_keys["office"])
    results, notes = load_result_file(path, name=name, year=year, default_office=office)
    years = pl.concat([results["cycle"], forecast_keys["cycle"]]).drop_nulls().unique().sort()
    if year is None and len(years) > 1:
        raise TossupError(
            f"The files cover several years ({format_list(years.cast(pl.String).to_list())}). "
            "Choose one with `election`."
        )
    election_id = ElectionId(election_id.office, year or _get_sole_value(years))
    if results["office"].is_null().all():
        results = results.with_columns(office=pl.lit(office, pl.String))
    results = filter_election(results, election_id)
    if results.is_empty():
        message = f"{name} has no result for {election_id}. Check the file and `election`."
        raise TossupError(" ".join([message, *notes]))
    return results, election_id, notes


def _is_directory(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).expanduser().is_dir()


def _find_average_probabilities(source: ForecastSource) -> Path | None:
    """Return the path of the probabilities, if `source` is a directory written by `average`."""
    if not isinstance(source, str | os.PathLike):
        return None
    directory = Path(source).expanduser()
    if not has_layout(directory, AVERAGE_LAYOUT):
        return None
    if not (path := directory / "probabilities.csv").is_file():
        raise TossupError(
            f"{source} is an average with no probabilities. Run `tossup average` again with an "
            "election day."
        )
    return path


def _load_tossup_forecast(source: ForecastSource, *, is_final: bool = False) -> LoadedForecast:
    """Convert a Forecast, named after its model, or a forecast directory, named after itself."""
    if isinstance(source, Forecast):
        forecast, name, source_name = source, source.model, None
    else:
        assert isinstance(source, str | os.PathLike)
        directory = Path(source).expanduser().resolve()
        forecast, name, source_name = load_forecast(source), directory.name, str(source)
    file = convert_forecast_to_file(
        forecast, forecaster=name, source_name=source_name, is_final=is_final
    )
    return LoadedForecast(
        file, get_exact_distribution(forecast), {name: forecast.model}, forecast.created
    )


def _get_sole_value(column: pl.Series) -> Any:
    """Return the column's only distinct non-null value, or None if it has none or several."""
    values = column.drop_nulls().unique()
    return values.item() if len(values) == 1 else None
