"""The `project` command."""

import logging
import math
import os
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NoReturn, Unpack

import polars as pl

from tossup.api.forecast_object import Forecast, resolve_forecast, to_public_forecast
from tossup.elections.election import get_election_day
from tossup.errors import TossupError
from tossup.forecasts import forecast as data
from tossup.forecasts.notes import Note
from tossup.forecasts.projection_state import is_projection
from tossup.projection.night import ElectionNight
from tossup.projection.watcher import Watcher
from tossup.read_options import ReadKeywords, apply_read_options
from tossup.readers.returns import read_returns
from tossup.readers.table import Source
from tossup.readers.timestamps import parse_timestamp
from tossup.storage.atomic import check_inputs_not_overwritten, is_missing_or_empty
from tossup.storage.forecast_directory import (
    COUNTIES_FILE,
    list_forecast_files,
    load_forecast,
    save_forecast,
)

# A page that reloads more often than this cannot be read.
MIN_REFRESH_SECONDS = 15
_LOGGER = logging.getLogger("tossup")


def project(
    forecast: data.Forecast | str | os.PathLike[str],
    returns: Source,
    *,
    as_of: datetime | str | None = None,
    watch: float | None = None,
    out: str | os.PathLike[str] | None = None,
    report: bool = True,
    on_update: Callable[[Forecast], object] | None = None,
    on_error: Callable[[str], object] = _LOGGER.warning,
    **read_keywords: Unpack[ReadKeywords],
) -> Forecast:
    """Project the final results from partial counts.

    Args:
        forecast: The pre-election forecast, or its directory.
        returns: A file, URL or frame of counts and calls. docs/election-night.md lists its columns.
        as_of: Use only rows with a 'timestamp' up to this time, which is Eastern if it has no zone.
        watch: Reread `returns` at this interval in seconds, and rewrite `out`, until interrupted.
            The function then never returns.
        out: The directory to write. It must be new, be empty or hold an earlier projection.
        report: Whether to write `report.html`.
        on_update: With `watch`, called with each new projection. It may raise to end the loop.
        on_error: With `watch`, called with the reason why the last good projection was kept.
        **read_keywords: How to read `returns`. See `ReadKeywords`.

    Returns:
        A forecast, whose `tables` are "counties", "counts", "timeline" and "contributions". The
        timeline has earlier times only if a report is written.

    Raises:
        TossupError: If an option is invalid. Without `watch`, also if `returns` is unreadable or
            has no usable row.
    """
    forecast = resolve_forecast(forecast)
    end = None if as_of is None else _validate_time(as_of, forecast.year)
    if out is not None:
        _validate_output(Path(out).expanduser(), returns)
    if watch is not None:
        if (
            isinstance(watch, bool)
            or not isinstance(watch, int | float)
            or not 0 < watch < math.inf
        ):
            raise TossupError(f"`watch` must be a positive number of seconds; got {watch!r}.")
        if not isinstance(returns, str | os.PathLike):
            raise TossupError("`watch` needs `returns` to be a path or URL; got a frame.")
        if out is None and on_update is None:
            raise TossupError("`watch` needs `out` or `on_update`; both are None.")
        watcher = Watcher(forecast, os.fspath(returns), end, **read_keywords)
        _watch_returns(watcher, watch, out, report, on_update or (lambda _: None), on_error)

    night = ElectionNight(forecast)
    with apply_read_options(**read_keywords):
        all_returns = read_returns(returns, forecast.races, forecast.year)
    screened = night.screen_returns(all_returns, end)
    rows = screened.rows
    if rows.height and rows["problem"].null_count() == 0:
        raise TossupError(
            f"{screened.name} has no usable row: {rows['label'][0]} has this problem: "
            f"{rows['problem'][0]}. Correct it."
        )
    end = screened.latest_timestamp if end is None else end
    if end is not None and out is not None and report:
        night.replay_rows(rows, end)
    else:
        night.ledger.record(rows.with_columns(pl.col("timestamp").fill_null(0)))
    projection = to_public_forecast(night.project(screened, end))
    if out is not None:
        save_forecast(projection, out, report=report)
    return projection


def _validate_time(as_of: datetime | str, year: int) -> float:
    """Convert `as_of` to seconds since 1970."""
    try:
        return parse_timestamp(str(as_of).strip(), get_election_day(year)).timestamp()
    except ValueError as error:
        raise TossupError(f"`as_of` {as_of!r} {error}") from None


def _validate_output(out: Path, returns: Source) -> None:
    """Raise if saving to `out` would replace the returns, or anything but a projection."""
    if isinstance(returns, str | os.PathLike):
        check_inputs_not_overwritten(out, [*list_forecast_files(out), COUNTIES_FILE], [returns])
    if is_missing_or_empty(out):
        return
    if not (out / "summary.json").is_file() or not is_projection(
        load_forecast(out, with_draws=False)
    ):
        raise TossupError(
            f"{out} exists and is not a projection, so tossup will not replace it. Choose "
            "another `out`."
        )


def _watch_returns(
    watcher: Watcher,
    interval: float,
    out: str | os.PathLike[str] | None,
    report: bool,
    on_update: Callable[[Forecast], object],
    on_error: Callable[[str], object],
) -> NoReturn:
    """Poll for ever. After a failure, the last good projection is saved again with the reason."""
    refresh = {"refresh_seconds": max(math.ceil(interval), MIN_REFRESH_SECONDS)}
    projection = saved_projection = reported_problem = saved_problem = None
    while True:
        start, problem = time.monotonic(), None
        try:
            projection = watcher.poll(time.time())
        except Exception as error:  # Nothing in a feed may end the night, even a fault of tossup's.
            cause = str(error) if isinstance(error, TossupError) else f"{error!r}."
            problem = f"{cause} " + (
                "Keeping the last good projection." if projection else "Waiting for usable returns."
            )
        if projection is not None and (
            projection is not saved_projection or problem != saved_problem
        ):
            notes = projection.notes
            if problem:
                text = "The returns could not be updated, so this is the last good projection."
                notes = (Note(problem, reader_text=text), *notes)
            current = to_public_forecast(
                replace(projection, notes=notes, figures=projection.figures | refresh)
            )
            try:
                if out is not None:
                    save_forecast(current, out, report=report)
            except TossupError as error:
                problem = str(error)
            else:
                is_new = projection is not saved_projection
                saved_projection, saved_problem = projection, problem
                if is_new:
                    on_update(current)
        if problem and problem != reported_problem:
            on_error(problem)
        reported_problem = problem
        time.sleep(max(interval - (time.monotonic() - start), 0))
