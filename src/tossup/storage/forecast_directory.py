"""Saving and loading a forecast directory atomically, without losing the user's files."""

import os
from functools import partial
from pathlib import Path

from tossup.errors import TossupError
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.projection_state import is_projection, is_projection_model
from tossup.storage.atomic import is_missing_or_empty, read_consistently, replace_directory
from tossup.storage.forecast_format import (
    MAX_TABLE_NAME_LENGTH,
    get_table_files,
    is_safe_table_name,
    read_forecast,
    read_summary,
    write_forecast,
)

# The files that any forecast may have. Its model's own tables are listed in its summary.json.
_STANDARD_FILES = (
    "summary.json",
    "races.csv",
    "polls.csv",
    "history.csv",
    "pivots.csv",
    "draws.parquet",
    "national_draws.parquet",
    "report.html",
    "model/races.parquet",
    "model/polls.parquet",
    "model/roster.parquet",
    "model/prior.parquet",
    "model/observations.parquet",
    "model/neighbours.parquet",
    "model/arrays.npz",
    "model/parameters.json",
)
COUNTIES_FILE = "counties.csv"  # Only a projection has it.
_NOT_REPLACEABLE_ADVICE = "tossup will not replace it. Choose another `out`."


def save_forecast(forecast: Forecast, out: str | os.PathLike[str], *, report: bool = True) -> Path:
    """Write a forecast directory atomically.

    Args:
        forecast: The forecast.
        out: The directory. It must be new, be empty or hold an earlier forecast. Files that the
            user added to an earlier forecast are preserved.
        report: Whether to write report.html.

    Returns:
        The path of the directory.

    Raises:
        TossupError: If a table's name is not a safe file name, if `out` is not replaceable, or if
            writing fails. `out` is then unchanged.
    """
    _validate_table_names(forecast)
    directory = Path(out).expanduser()
    read_consistently(directory, partial(_check_replaceable, forecast))
    with replace_directory(directory, discard=list_forecast_files) as staging:
        write_forecast(forecast, staging)
        if is_projection(forecast):
            (staging / get_table_files("counties")[0]).rename(staging / COUNTIES_FILE)
        if report:
            (staging / "report.html").write_text(_render_report(forecast), encoding="utf-8")
    return directory


def load_forecast(directory: str | os.PathLike[str], *, with_draws: bool = True) -> Forecast:
    """Open a saved forecast, even while another process is replacing it.

    Args:
        directory: A directory that `save_forecast` wrote.
        with_draws: If False, `Forecast.draws` has no rows, and nothing may be computed from it.

    Returns:
        The forecast.

    Raises:
        TossupError: If `directory` is not a forecast directory, has a newer format or is corrupt.
    """
    return read_consistently(
        Path(directory).expanduser(), partial(read_forecast, with_draws=with_draws)
    )


def list_forecast_files(directory: Path) -> list[str]:
    """List the files that saving a forecast to a directory replaces or removes.

    Args:
        directory: The output directory, which need not exist.

    Returns:
        Relative paths: every forecast's files, and the tables of any forecast in `directory`.
    """
    try:
        summary = read_summary(directory.expanduser(), advice=_NOT_REPLACEABLE_ADVICE)
    except TossupError:
        return list(_STANDARD_FILES)
    # summary.json may have been edited. A name that tossup cannot have written identifies no file.
    table_names = summary.get("tables")
    safe_names = filter(is_safe_table_name, table_names) if isinstance(table_names, list) else ()
    files = [*_STANDARD_FILES, *(file for name in safe_names for file in get_table_files(name))]
    if is_projection_model(summary.get("model"), summary.get("figures")):
        files.append(COUNTIES_FILE)
    return files


def _render_report(forecast: Forecast) -> str:
    # The chart libraries are slow to import, and only a report needs them.
    from tossup.report.page import render_forecast_page
    from tossup.report.projection_page import render_projection_page

    return (render_projection_page if is_projection(forecast) else render_forecast_page)(forecast)


def _validate_table_names(forecast: Forecast) -> None:
    """Raise unless each table has a safe name that is distinct on any file system."""
    names_by_lowercase: dict[str, str] = {}
    for name in forecast.tables:
        if not is_safe_table_name(name):
            raise TossupError(
                f"The model {forecast.model!r} has a table named {name!r}, which is not a safe "
                f"file name. Use 1 to {MAX_TABLE_NAME_LENGTH} ASCII letters, digits, '_' or '-', "
                "and no Windows device name such as 'aux'."
            )
        first_name = names_by_lowercase.setdefault(name.lower(), name)
        if first_name != name:
            raise TossupError(
                f"The model {forecast.model!r} has tables named {first_name!r} and {name!r}, which "
                "are the same file on a case-insensitive file system. Rename one."
            )


def _check_replaceable(forecast: Forecast, directory: Path) -> None:
    """Raise if saving `forecast` to `directory` would replace something tossup did not write."""
    if is_missing_or_empty(directory):
        return
    read_summary(directory, advice=_NOT_REPLACEABLE_ADVICE)
    earlier_files = list_forecast_files(directory)
    for name in forecast.tables:
        is_top_level = name == "counties" and is_projection(forecast)
        for file in (*get_table_files(name), *([COUNTIES_FILE] if is_top_level else [])):
            if file not in earlier_files and os.path.lexists(directory / file):
                raise TossupError(
                    f"Saving the table {name!r} would replace {directory / file}, which is not "
                    "part of the earlier forecast. Move that file, or choose another `out`."
                )
