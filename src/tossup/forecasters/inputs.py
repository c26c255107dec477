"""What every forecaster is given."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import polars as pl

from tossup.elections.election import Election, get_election_day
from tossup.model.design import DesignData
from tossup.model.prior import Model
from tossup.model.state_space import Targets
from tossup.polls.cleaning import CleanedPolls

OriginalPollLoader = Callable[[Election, date], CleanedPolls | None]
"""Loads the polls that a published model was first run on, as of a date, if there are any."""


@dataclass(frozen=True, repr=False)
class ForecastInputs:
    """The inputs of a model, with nothing that was unknown on the forecast date.

    A user's model can rely on `election`, `as_of`, `races`, `polls`, `draw_count` and `seed`. The
    other attributes are for the built-in models, and may change.

    Attributes:
        as_of: The forecast date.
        draw_count: The number of elections to simulate.
        seed: The seed of the random number generator.
        model: The default model's prior, which the published models borrow from.
        roster: One row for each seat of the modelled offices.
        cleaned_polls: Every input question, kept or dropped.
        last_election: The year of the latest results behind the parameters and the roster.
        has_original_polls: Whether the polls are those that a published model was first run on.
        president_party: The sitting president's side, or None if it is unknown.
        needs_explanation: Whether the forecast needs its daily history and its attribution. A
            backtest or an audit scores only the distribution.
    """

    as_of: date
    draw_count: int
    seed: int
    model: Model
    roster: pl.DataFrame
    cleaned_polls: CleanedPolls
    last_election: int
    has_original_polls: bool = False
    president_party: str | None = None
    needs_explanation: bool = True

    @property
    def election(self) -> str:
        """The election's name, such as "senate-2022"."""
        return self.design.election.name

    @cached_property
    def races(self) -> pl.DataFrame:
        """The races at stake: the roster's columns, with `name`, `weight` and `turnout`.

        The `lean` of Maine or Nebraska for president is the mean of its districts'.
        """
        races = self.design.election.forecast_races
        table = pl.DataFrame(
            {
                "race": [race.id for race in races],
                "name": [race.name for race in races],
                "weight": [race.weight for race in races],
                "turnout": self.turnout,
            }
        ).join(self.roster, on="race", maintain_order="left")
        lean, turnout = pl.col("lean"), pl.col("turnout")
        statewide_lean = ((lean * turnout).sum() / turnout.sum()).over("office", "state")
        return table.with_columns(lean.fill_null(statewide_lean))

    @property
    def polls(self) -> pl.DataFrame:
        """The kept polls in order of publication, with the columns of `polls.csv`."""
        return self.cleaned_polls.kept

    @property
    def design(self) -> DesignData:
        """The election's design data."""
        return self.model.design

    @cached_property
    def targets(self) -> Targets:
        """The variables that the forecast reports."""
        return Targets.from_design(self.design)

    @property
    def turnout(self) -> list[float]:
        """Each race's share of its office's votes; 0 for a state that is the sum of districts."""
        design = self.design
        shares = dict(zip(design.latent_races, design.turnout.tolist(), strict=True))
        return [shares.get(race, 0.0) for race in design.election.forecast_races]

    def __repr__(self) -> str:
        return f"<ForecastInputs {self.election} as of {self.as_of}: {self.polls.height:,} polls>"


def get_first_forecast_date(last_election: int) -> date:
    """Get the first day on which everything behind the parameters was known.

    Args:
        last_election: The year of the latest results behind them.

    Returns:
        The day after that election.
    """
    return get_election_day(last_election) + timedelta(1)
