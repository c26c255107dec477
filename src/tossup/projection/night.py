"""The state of an election night: the forecast, the accepted counts, and the odds so far."""

import math
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from tossup.elections.election import get_election_day
from tossup.errors import TossupError
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.notes import restrict_to_operator
from tossup.forecasts.projection_state import is_projection
from tossup.projection.ledger import Ledger
from tossup.projection.screening import screen_rows
from tossup.projection.units import VOTES, describe_races
from tossup.projection.update import get_prior, update_forecast
from tossup.readers.returns import Returns

_SECONDS_PER_HOUR = 3_600
# A replay's earlier updates, in hours after the whole hour of its first votes.
_REPLAY_HOURS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 24, 48, 96, 192)
_REPLAY_DRAW_COUNT = 4_000
_TIMELINE_SCHEMA = pl.Schema(
    {
        "timestamp": pl.Datetime("us", "UTC"),
        "office": pl.String(),
        "p_dem": pl.Float64(),
        "p_rep": pl.Float64(),
        "p_tie": pl.Float64(),
        "mean_dem": pl.Float64(),
        "votes": pl.Int64(),
    }
)


class ElectionNight:
    """Projects successive returns from one pre-election forecast.

    Attributes:
        forecast: The pre-election forecast.
        ledger: The last good count of each unit.
    """

    def __init__(self, forecast: Forecast) -> None:
        """Start with no counts.

        Raises:
            TossupError: If `forecast` is a projection, whose counts would be used twice.
        """
        if is_projection(forecast):
            raise TossupError(
                "`forecast` is already a projection, so its counts would be used twice. Pass the "
                "pre-election forecast."
            )
        self.forecast = forecast
        self.ledger = Ledger()
        self._prior = get_prior(forecast)
        self._races = describe_races(forecast.races, forecast.year)
        self._timeline: dict[tuple[float, str], dict[str, Any]] = {}

    def screen_returns(self, returns: Returns, as_of: float | None) -> Returns:
        """Apply `screen_rows` to the rows up to `as_of`, in seconds since 1970.

        Raises:
            TossupError: If `as_of` is given and the rows have no timestamps.
        """
        rows = returns.rows
        if as_of is not None:
            if returns.latest_timestamp is None and not rows.is_empty():
                raise TossupError(
                    f"`as_of` needs a column 'timestamp', and {returns.name} has none. Omit it."
                )
            rows = rows.filter(pl.col("timestamp") <= as_of)
        rows, notes = screen_rows(rows, self._races, self.forecast.year)
        return replace(returns, rows=rows, notes=(*returns.notes, *notes))

    def replay_rows(self, rows: pl.DataFrame, end: float) -> None:
        """Record screened, timestamped rows, and the odds at intervals before the time `end`."""
        timestamp = pl.col("timestamp")
        first_timestamp = rows.select(timestamp.filter(VOTES > 0).min()).item() or end
        start = (math.ceil(first_timestamp / _SECONDS_PER_HOUR) - 1) * _SECONDS_PER_HOUR
        for hours in _REPLAY_HOURS:
            if (checkpoint := start + hours * _SECONDS_PER_HOUR) < end:
                self.ledger.record(rows.filter(timestamp <= checkpoint))
                rows = rows.filter(timestamp > checkpoint)
                self._update(checkpoint, min(_REPLAY_DRAW_COUNT, self.forecast.draws.height))
        self.ledger.record(rows)

    def project(self, returns: Returns, timestamp: float | None) -> Forecast:
        """Project from the ledger.

        Args:
            returns: The returns that were recorded last, for their name and notes.
            timestamp: The time of the counts in seconds since 1970, if it is known.

        Returns:
            The projection, with the table "timeline".
        """
        forecast = self.forecast
        projection = self._update(timestamp, forecast.draws.height)
        time_text = (
            None if timestamp is None else datetime.fromtimestamp(timestamp, UTC).isoformat()
        )
        # The note of any conditions is rewritten by the update.
        forecast_notes = [note for note in forecast.notes if not note.startswith("Given ")]
        timeline = pl.DataFrame(list(self._timeline.values()), _TIMELINE_SCHEMA)
        return replace(
            projection,
            as_of=get_election_day(forecast.year),
            inputs=forecast.inputs | {returns.name: returns.sha256},
            notes=(*projection.notes, *restrict_to_operator(returns.notes), *forecast_notes),
            figures=projection.figures
            | {"timestamp": time_text, "forecast_date": str(forecast.as_of)},
            tables=projection.tables
            | {"timeline": timeline.sort("timestamp", maintain_order=True)},
        )

    def _update(self, timestamp: float | None, draw_count: int) -> Forecast:
        """Project from the ledger, and add the odds to the timeline if `timestamp` is known."""
        rows, notes = self.ledger.select_rows(timestamp or 0)
        # On matrices this small, several threads are slower than one.
        with threadpool_limits(1, "blas"):
            projection = update_forecast(self.forecast, self._prior, self._races, rows, draw_count)
        if timestamp is not None:
            counts = projection.tables["counts"].join(self._races["race", "office"], on="race")
            for office, control in projection.control.items():
                self._timeline[timestamp, office] = {
                    "timestamp": datetime.fromtimestamp(timestamp, UTC),
                    "office": office,
                    **control,
                    "votes": counts.filter(office=office).select(VOTES.sum()).item(),
                }
        return replace(projection, notes=(*notes, *projection.notes))
