"""The Forecast that every model returns: data, with no dependence on files or models."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tossup.elections.control import (
    SIDE_SIGNS,
    Chamber,
    compute_control,
    compute_control_probabilities,
    compute_majority,
    count_dem_total,
)
from tossup.elections.election import Race
from tossup.elections.race_keys import NATION
from tossup.errors import TossupError
from tossup.forecasts.attribution import Attribution
from tossup.forecasts.auxiliary_draws import impute_auxiliary_draws
from tossup.forecasts.history import FilterUpdates
from tossup.forecasts.marginals import compute_marginals
from tossup.forecasts.tipping_points import (
    TippingPoints,
    compute_pivots,
    compute_recount_probability,
    compute_split_vote_probabilities,
    find_winner_tipping_points,
)
from tossup.stats.arrays import Float32Array, IntArray
from tossup.stats.student_t import StudentT

_CONTROL_LABELS = {1: "DEM", -1: "REP", 0: "tie"}


@dataclass(frozen=True)
class VicePresident:
    """The winner of the vice presidency in each draw, who breaks ties in the Senate.

    Attributes:
        electors: The electoral votes of each variable of the distribution, shape (n_variables,).
            The distribution has the presidential races even if `Forecast.races` does not.
        winners: 1 for the Democratic ticket, -1 for the Republican ticket and 0 for a tie, shape
            (n_draws,).
    """

    electors: IntArray
    winners: IntArray

    @classmethod
    def from_draws(cls, electors: IntArray, margins: Float32Array) -> "VicePresident":
        """Count the Electoral College in each draw.

        Args:
            electors: The electoral votes of each variable, shape (n_variables,).
            margins: The draws, shape (n_draws, n_variables).

        Returns:
            The winner of each draw.
        """
        dem_totals = count_dem_total(margins, electors)
        return cls(electors, compute_control(dem_totals, int(electors.sum())))


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    """The joint distribution of every race's margin, with its draws and history.

    Attributes:
        election: The election's name, such as "president-2016".
        as_of: The date of the forecast.
        model: The model's name.
        seed: The seed of the draws.
        last_election: The year of the latest results that the parameters were fitted on.
        races: One row for each race, with each office's rows contiguous: its key and status,
            'p_dem', and the mean, 90% interval and standard deviation of its margin.
        national_votes: The same statistics for the national two-party vote, under "president",
            "house" or both.
        draws: Simulated margins, with a column for each race and a row for each draw.
        polls: Every input question, kept or dropped, with the reason.
        distribution: The joint distribution before any `conditions`, if it has a closed form.
        updates: The Kalman filter's updates, from which the history is computed.
        attribution: The terms from which margins are explained.
        roster: The assumptions about each seat, as `tossup.races` returns them.
        chambers: The holdovers and tie-breaking rule of each office that has them.
        vice_president: The Senate's tie-breaker in each draw, if this election decides it.
        parameters: The fitted parameters and the prior.
        inputs: The SHA-256 checksum of each input, by name.
        notes: Warnings and other messages.
        settings: The model's settings.
        figures: The model's own summary statistics.
        tables: The model's own tables. Each is saved under its name, which must be a safe file
            name. Explanations use those named "contributions" and "neighbours".
        conditions: The assumed results. By race: "DEM", "REP" or a margin. By office, for its
            control: "DEM", "REP" or "tie". Any other clause is a key, such as
            "senate-seats>=52", with the value True.
        effective_draws: The effective sample size of the draws, if there are conditions.
        auxiliary_draws: The draws of the variables that follow the races in the distribution: the
            national votes, then any presidential races that only break a Senate tie. Shape
            (n_draws, n_auxiliary). If it is None, `get_auxiliary_draws` imputes them.
        shift: The points that were added to every contested margin, as an assumption.
        assumptions: The options that depart from the default forecast.
        created: The day on which it was computed. After the election, it is a backtest.
    """

    election: str
    as_of: date
    model: str
    seed: int
    last_election: int
    races: pl.DataFrame
    national_votes: dict[str, dict[str, float]]
    draws: pl.DataFrame
    polls: pl.DataFrame
    distribution: StudentT | None = None
    updates: FilterUpdates | None = None
    attribution: Attribution | None = None
    roster: pl.DataFrame | None = None
    chambers: dict[str, Chamber] = field(default_factory=dict)
    vice_president: VicePresident | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    conditions: dict[str, str | float] = field(default_factory=dict)
    effective_draws: float | None = None
    auxiliary_draws: Float32Array | None = None
    shift: float = 0.0
    assumptions: dict[str, Any] = field(default_factory=dict)
    created: date = field(default_factory=date.today)

    @property
    def year(self) -> int:
        """The year of the election."""
        return int(self.election[-4:])

    @property
    def variables(self) -> list[Race]:
        """The races and then the national votes, in the order of the distribution."""
        races = [Race(*row) for row in self.races["office", "state", "seat", "weight"].iter_rows()]
        return races + [Race(office, NATION, None, 0) for office in self.national_votes]

    @property
    def national(self) -> dict[str, float]:
        """The national vote for president if that is forecast, and otherwise for the House."""
        return next(iter(self.national_votes.values()))

    @cached_property
    def national_draws(self) -> pl.DataFrame:
        """The national votes in the rows of `draws`: columns "president-US" and "house-US"."""
        margins = self.get_auxiliary_draws()
        return pl.DataFrame(
            {
                f"{office}-{NATION}": margins[:, index]
                for index, office in enumerate(self.national_votes)
            }
        )

    @property
    def offices(self) -> list[str]:
        """The offices that are forecast, in the order of `races`."""
        return list(self._races_by_office)

    @cached_property
    def control(self) -> dict[str, dict[str, float]]:
        """By office: "p_dem", "p_rep", "p_tie", and "mean_dem", the expected electors or seats."""
        control = {}
        for office in self.offices:
            expected_wins = self._select_races(office).select(pl.col("p_dem").dot("weight")).item()
            control[office] = {
                **compute_control_probabilities(self.get_control_draws(office)),
                "mean_dem": self.get_chamber(office).dem_holdovers + float(expected_wins),
            }
        return control

    @cached_property
    def pivots(self) -> pl.DataFrame:
        """Each race's 'tipping_point' and 'recount' probabilities, and its 'voter_power'."""
        return pl.concat(
            compute_pivots(
                self._select_races(office), self.get_margin_draws(office), tipping_points
            )
            for office, tipping_points in self._tipping_points.items()
        )

    @cached_property
    def scenarios(self) -> dict[str, dict[str, float]]:
        """By office: the probabilities of a decisive recount, and of a split popular vote."""
        scenarios = {
            office: {"recount": compute_recount_probability(tipping_points)}
            for office, tipping_points in self._tipping_points.items()
        }
        if "president" in scenarios:
            scenarios["president"] |= compute_split_vote_probabilities(
                self.get_margin_draws("president"),
                self._select_races("president")["turnout"].to_numpy(),
                self.get_control_draws("president"),
            )
        return scenarios

    @property
    def joint_control(self) -> pl.DataFrame:
        """The probability, 'chance', of each set of winners of the presidency, Senate and House."""
        offices = [office for office in self.offices if office != "governor"] or self.offices
        winners = pl.DataFrame({office: self.get_control_draws(office) for office in offices})
        return (
            winners.group_by(offices)
            .agg(chance=pl.len() / winners.height)
            .with_columns(pl.col(offices).replace_strict(_CONTROL_LABELS))
            .sort("chance", *offices, descending=True)
        )

    @property
    def polls_used(self) -> int:
        """The number of questions kept."""
        return int(self.polls["kept"].sum())

    @property
    def polls_dropped(self) -> dict[str, int]:
        """The number of questions dropped for each reason, in descending order."""
        counts = self.polls["reason"].drop_nulls().value_counts()
        return dict(counts.sort("count", "reason", descending=[True, False]).iter_rows())

    @property
    def newest_poll(self) -> date | None:
        """The latest end date of a poll used, or None if there is none."""
        end_date: date | None = self.polls.select(pl.col("end_date").filter("kept").max()).item()
        return end_date

    @cached_property
    def history(self) -> pl.DataFrame:
        """Each race's forecast on each day up to `as_of`. The race "US" is the national vote."""
        distribution, updates = self._require_history()
        mean, variance = updates.compute_moments(distribution)
        other_vote_ids = [f"{office}-{NATION}" for office in list(self.national_votes)[1:]]
        race_ids = [*self.races["race"], NATION, *other_vote_ids]
        keys = pl.DataFrame({"date": updates.dates}).join(
            pl.DataFrame({"race": race_ids}), how="cross", maintain_order="left_right"
        )
        reported = np.s_[:, : len(race_ids)]
        return keys.hstack(
            compute_marginals(mean[reported].ravel(), variance[reported].ravel(), distribution.df)
        )

    def control_history(
        self, *, draws: int | None = None, days: Sequence[date] = ()
    ) -> pl.DataFrame:
        """Compute the probabilities of control on earlier days.

        Args:
            draws: The number of draws for each day. By default it is the forecast's own, which
                gives the same result as rerunning the forecast as of that day.
            days: The dates. By default, every day of the history.

        Returns:
            The columns 'date', 'office', 'p_dem', 'p_rep' and 'p_tie', in order of date.

        Raises:
            TossupError: If the forecast has no history.
        """
        distribution, updates = self._require_history()
        draw_count = draws or self.draws.height
        shocks = distribution.sample_shocks(draw_count, self.seed)
        rows = []
        for day, earlier in updates.iter_distributions(distribution, days or updates.dates):
            margins = earlier.transform_shocks(shocks, draw_count)
            vice_president = None
            if self.vice_president is not None:
                vice_president = VicePresident.from_draws(self.vice_president.electors, margins)
            for office in self.offices:
                control_draws = compute_control(
                    self._count_dem_totals(office, margins),
                    self.get_total_weight(office),
                    self._get_tie_winner(office, vice_president),
                )
                probabilities = compute_control_probabilities(control_draws)
                rows.append({"date": day, "office": office, **probabilities})
        return pl.DataFrame(rows).sort("date", maintain_order=True)

    def get_chamber(self, office: str) -> Chamber:
        """Get an office's holdovers and tie-breaking rule.

        Args:
            office: One of `offices`.

        Returns:
            The chamber, which is empty if only the office's races count towards control.
        """
        return self.chambers.get(office, Chamber())

    def get_total_weight(self, office: str) -> int:
        """Get an office's total number of electors or seats.

        Args:
            office: One of `offices`.

        Returns:
            The total, holdovers included.
        """
        chamber = self.get_chamber(office)
        race_weight = int(self._select_races(office)["weight"].sum())
        return race_weight + chamber.dem_holdovers + chamber.rep_holdovers

    def get_dem_totals(self, office: str) -> IntArray:
        """Get the Democratic side's electors or seats in each draw.

        Args:
            office: One of `offices`.

        Returns:
            The totals, holdovers included, shape (n_draws,).
        """
        self._check_office(office)
        return self._dem_totals[office]

    def get_margin_draws(self, office: str) -> Float32Array:
        """Get the simulated margins of an office's races.

        Args:
            office: One of `offices`.

        Returns:
            The margins, shape (n_draws, n_races).
        """
        return self.draws.select(self._select_races(office)["race"].to_list()).to_numpy()

    def get_auxiliary_draws(self) -> Float32Array:
        """Get `auxiliary_draws`, or impute them for a forecast that was saved without them.

        Returns:
            The margins, shape (n_draws, n_auxiliary).
        """
        if self.auxiliary_draws is not None and len(self.auxiliary_draws) == self.draws.height:
            return self.auxiliary_draws
        return self._imputed_auxiliary_draws

    def get_control_draws(self, office: str) -> IntArray:
        """Get the side that controls an office in each draw.

        Args:
            office: One of `offices`.

        Returns:
            1 for the Democratic side, -1 for the Republican side and 0 for an unbroken tie, shape
            (n_draws,).
        """
        tie_winner = self._get_tie_winner(office, self.vice_president)
        return compute_control(
            self.get_dem_totals(office), self.get_total_weight(office), tie_winner
        )

    def compute_required_weight(self, office: str, side: str) -> IntArray:
        """Compute the electors or seats that a side must win for control, besides its holdovers.

        Args:
            office: One of `offices`.
            side: "DEM" or "REP".

        Returns:
            Shape (n_draws,). It varies between draws if the election decides the tie-breaker.
        """
        chamber = self.get_chamber(office)
        holdovers = chamber.dem_holdovers if side == "DEM" else chamber.rep_holdovers
        tie_winner = self._get_tie_winner(office, self.vice_president)
        wins_tie = np.broadcast_to(tie_winner == SIDE_SIGNS[side], self.draws.height)
        return compute_majority(self.get_total_weight(office), wins_tie) - holdovers

    def __repr__(self) -> str:
        probabilities = ", ".join(
            f"{office} p_dem={control['p_dem']:.3f}" for office, control in self.control.items()
        )
        return f"<Forecast {self.election} as of {self.as_of}: {probabilities}>"

    @cached_property
    def _imputed_auxiliary_draws(self) -> Float32Array:
        return impute_auxiliary_draws(
            self.races, self.draws.to_numpy(), self.national_votes, self.distribution, self.seed
        )

    @cached_property
    def _races_by_office(self) -> dict[str, pl.DataFrame]:
        return {races["office"][0]: races for races in self.races.partition_by("office")}

    @cached_property
    def _dem_totals(self) -> dict[str, IntArray]:
        margins = self.draws.to_numpy()
        return {office: self._count_dem_totals(office, margins) for office in self.offices}

    @cached_property
    def _tipping_points(self) -> dict[str, TippingPoints]:
        return {
            office: find_winner_tipping_points(
                self.get_margin_draws(office),
                self._select_races(office)["weight"].to_numpy(),
                self.get_control_draws(office),
                {side: self.compute_required_weight(office, side) for side in SIDE_SIGNS},
            )
            for office in self.offices
        }

    def _check_office(self, office: str) -> None:
        if office not in self._races_by_office:
            raise TossupError(
                f"{self.election} has no race for `office` {office!r}. Choose "
                f"{' or '.join(self.offices)}."
            )

    def _select_races(self, office: str) -> pl.DataFrame:
        self._check_office(office)
        return self._races_by_office[office]

    def _count_dem_totals(self, office: str, margins: Float32Array) -> IntArray:
        """Count electors or seats from the margins of all offices, shape (n_draws, n_variables)."""
        weights = self._select_races(office)["weight"].to_numpy()
        # An office's races are contiguous, so a slice selects them without a copy.
        first_index = self.races["office"].index_of(office)
        office_margins = margins[:, first_index:][:, : len(weights)]
        return count_dem_total(office_margins, weights) + self.get_chamber(office).dem_holdovers

    def _get_tie_winner(self, office: str, vice_president: VicePresident | None) -> IntArray | int:
        """Get the sign of the side that wins an even split: a scalar, or shape (n_draws,)."""
        tie_break = self.get_chamber(office).tie_break
        if tie_break is None:
            return 0
        return SIDE_SIGNS[tie_break] if vice_president is None else vice_president.winners

    def _require_history(self) -> tuple[StudentT, FilterUpdates]:
        """Return the distribution and its updates, or raise if there is no history."""
        if self.distribution is None or self.updates is None:
            subject = (
                "A forecast with conditions" if self.conditions else f"The model {self.model!r}"
            )
            raise TossupError(f"{subject} keeps no history.")
        return self.distribution, self.updates
