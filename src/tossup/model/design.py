"""An election's design data: the arrays that no parameter changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import scipy

from tossup.elections.calendar import STATE_CODES
from tossup.elections.election import Election, Race
from tossup.elections.president import build_presidential_election
from tossup.elections.race_keys import NATION
from tossup.elections.roster import DEMOGRAPHIC_COLUMNS, RATING_STEPS, select_contested_seats
from tossup.elections.states import STATES
from tossup.model.baseline import PresidentialBaseline
from tossup.model.covariates import OVERPERFORMANCE, list_covariates
from tossup.model.kernels import Kernels, standardize_features
from tossup.stats.arrays import FloatArray, IntArray

MEDIAN_DISTRICT_COUNT = 6  # of a state; the reference point for the effects of state size
_MIN_RELATIVE_TURNOUT = 0.25  # of a district, as a fraction of its state's mean
_KERNEL_FEATURES = (*DEMOGRAPHIC_COLUMNS, "density", "evangelical", "lean")


@dataclass(frozen=True)
class OfficeDesign:
    """One office's latent races.

    Attributes:
        office: Its name.
        features: The design matrix, by `Covariate.name`, and the other per-race inputs. Each has
            shape (n_races,).
        turnout: Each race's share of the office's votes, shape (n_races,).
        coordinates: The inputs of the similarity kernel, shape (n_races, n_features).
    """

    office: str
    features: Mapping[str, FloatArray]
    turnout: FloatArray
    coordinates: FloatArray


@dataclass(frozen=True)
class DesignData:
    """Every office of an election.

    A latent race is one whose margin is free to differ from the others. A forecast variable is a
    race or a national vote, and is a turnout-weighted mean of latent races.

    Attributes:
        election: The election.
        offices: In the election's order.
        baseline: The presidential prior's inputs, where the election has that office.
        ratings: `race`, `date` and `rating` of each expert rating.
        fundraising_date: The day on which dated fundraising became known.
    """

    election: Election
    offices: tuple[OfficeDesign, ...]
    baseline: PresidentialBaseline | None
    ratings: pl.DataFrame | None = None
    fundraising_date: date | None = None

    @cached_property
    def rating_arrays(self) -> tuple[IntArray, IntArray, FloatArray]:
        """Each rating's variable index, days left and steps from Toss-up, shape (n_ratings,)."""
        if self.ratings is None:
            return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
        contested = self.variable_indices.keys() - self.election.unopposed.keys()
        table = self.ratings.filter(pl.col("race").is_in(list(contested))).select(
            pl.col("race").replace_strict(self.variable_indices, return_dtype=pl.Int64),
            (self.election.day - pl.col("date")).dt.total_days().alias("days_left"),
            pl.col("rating").replace_strict(RATING_STEPS, return_dtype=pl.Float64),
        )
        variable_index, days_left, steps = (column.to_numpy() for column in table)
        return variable_index, days_left, steps

    @cached_property
    def latent_races(self) -> list[Race]:
        """The latent races of all offices."""
        return list_latent_races(self.election)

    @cached_property
    def turnout(self) -> FloatArray:
        """Each latent race's share of its office's votes, shape (n_latent,)."""
        return np.concatenate([office.turnout for office in self.offices])

    @cached_property
    def coordinates(self) -> FloatArray:
        """The inputs of the similarity kernel, shape (n_latent, n_features)."""
        return np.vstack([office.coordinates for office in self.offices])

    @cached_property
    def kernels(self) -> Kernels:
        """The kernels between the latent races."""
        return Kernels.from_races(self.latent_races, self.coordinates)

    @cached_property
    def variable_indices(self) -> dict[str, int]:
        """The index of each forecast variable, by its ID."""
        return {variable.id: index for index, variable in enumerate(self.election.variables)}

    @cached_property
    def aggregation(self) -> FloatArray:
        """The weight of each latent race in each variable, shape (n_variables, n_latent)."""
        indices = self.variable_indices
        votes = np.zeros((len(indices), len(self.turnout)))
        for column, race in enumerate(self.latent_races):
            enclosing = (race.id, f"{race.office}-{race.state}", f"{race.office}-{NATION}")
            rows = [indices[variable] for variable in enclosing if variable in indices]
            votes[rows, column] = self.turnout[column]
        weights: FloatArray = votes / votes.sum(axis=1, keepdims=True)
        return weights

    @cached_property
    def sparse_aggregation(self) -> Any:
        """`aggregation` as a SciPy CSR array, for products with large matrices."""
        return scipy.sparse.csr_array(self.aggregation)

    @cached_property
    def office_indices(self) -> IntArray:
        """The index in `offices` of each variable's office, shape (n_variables,)."""
        election = self.election
        return np.array([election.offices.index(v.office) for v in election.variables])


def list_latent_races(election: Election) -> list[Race]:
    """List the races that are not sums of their districts, as Maine and Nebraska are.

    Args:
        election: The election.

    Returns:
        The latent races, in the election's order.
    """
    divided = {(race.office, race.state) for race in election.races if race.seat is not None}
    return [
        race
        for race in election.races
        if race.seat is not None or (race.office, race.state) not in divided
    ]


def build_design_data(
    election: Election,
    *,
    roster: pl.DataFrame | None = None,
    states: pl.DataFrame | None = None,
    baseline: PresidentialBaseline | None = None,
    ratings: pl.DataFrame | None = None,
    fundraising_date: date | None = None,
) -> DesignData:
    """Build the design data of every office of an election.

    Args:
        election: The election.
        roster: Its roster. Not needed for president alone.
        states: `geography`, demographics, `lean` and `votes` of the states and of Maine's and
            Nebraska's districts, as of the last presidential election. Not needed for president
            alone.
        baseline: Needed where the election has a race for president.
        ratings: `race`, `date` and `rating` of each expert rating that is known.
        fundraising_date: The day on which the fundraising became known, in the rows where the
            roster has a true `has_dated_fundraising`.

    Returns:
        The design data.
    """
    reference, seats = None, pl.DataFrame()
    if roster is not None and states is not None:
        reference = _select_reference_features(states, election.year)
        state_columns = states.select(
            "density", "evangelical", "votes", state="geography", state_lean="lean"
        )
        seats = select_contested_seats(roster).join(
            state_columns, on="state", maintain_order="left"
        )
    offices = []
    for office in election.offices:
        if office == "president":
            assert baseline is not None
            rows, turnout = _tabulate_baseline(baseline), baseline.turnout
            # The baseline's coordinates are rotated, so other offices cannot share them.
            coordinates = (
                baseline.coordinates
                if reference is None
                else standardize_features(reference, reference)
            )
        else:
            assert reference is not None
            rows = _add_seat_features(seats.filter(office=office), election.year)
            turnout = _estimate_turnout(rows)
            coordinates = standardize_features(rows.select(_KERNEL_FEATURES).to_numpy(), reference)
        offices.append(OfficeDesign(office, _build_features(rows, office), turnout, coordinates))
    return DesignData(election, tuple(offices), baseline, ratings, fundraising_date)


# The inputs besides the covariates, with their values in an office that lacks them.
_AUXILIARY_FEATURES = {
    "is_funded": 0.0,
    "is_open_seat": 0.0,
    "has_dated_fundraising": 0.0,
    "log_inverse_state_size": 0.0,
    "unknown_overperformance_sd": 0.0,
    "lagged_error": 0.0,
}


def _build_features(rows: pl.DataFrame, office: str) -> dict[str, FloatArray]:
    covariates = {c.name: c.transform.fill_null(0) for c in list_covariates(office)}
    auxiliary = {
        name: pl.col(name) if name in rows else pl.lit(default)
        for name, default in _AUXILIARY_FEATURES.items()
    }
    table = rows.select(**covariates, **auxiliary).cast(pl.Float64)
    return {column.name: column.to_numpy() for column in table}


def _tabulate_baseline(baseline: PresidentialBaseline) -> pl.DataFrame:
    past_leans = baseline.past_leans
    last, earlier = np.zeros((2, len(baseline.lean))) if past_leans is None else past_leans
    return pl.DataFrame(
        {
            "lean": baseline.lean,
            "last_lean": last,
            "earlier_lean": earlier,
            "lagged_error": baseline.lagged_error,
        }
    )


def _select_reference_features(states: pl.DataFrame, year: int) -> FloatArray:
    """Select the kernel features of the presidential latent races, which set the scale."""
    races = list_latent_races(build_presidential_election(year))
    order = pl.DataFrame({"geography": [race.geography for race in races]})
    rows = order.join(states, on="geography", maintain_order="left")
    return rows.select(_KERNEL_FEATURES).to_numpy()


def _add_seat_features(seats: pl.DataFrame, year: int) -> pl.DataFrame:
    incumbent, overperformance = pl.col("incumbent"), OVERPERFORMANCE.transform
    incumbent_name = pl.when(incumbent == "DEM").then("dem_candidate").otherwise("rep_candidate")
    is_identified = pl.when(incumbent.is_not_null()).then(
        incumbent_name.is_not_null() | (overperformance != 0)
    )
    district_counts = {state: STATES[state].get_house_seat_count(year) for state in STATE_CODES}
    inverse_size = MEDIAN_DISTRICT_COUNT / pl.col("state").replace_strict(district_counts)
    # An incumbent with no name has an unknown past, with the spread of the identified ones'.
    identified_rms = overperformance.filter(is_identified).pow(2).mean().sqrt()
    return seats.with_columns(
        is_funded=pl.all_horizontal(pl.col("dem_money", "rep_money").is_not_null()),
        is_open_seat=incumbent.is_null(),
        log_inverse_state_size=pl.when(office="house").then(0.0).otherwise(inverse_size.log()),
        unknown_overperformance_sd=(identified_rms * ~is_identified).fill_null(0),
    )


def _estimate_turnout(seats: pl.DataFrame) -> FloatArray:
    """Split each state's votes among its seats, and return each seat's share of the total.

    Fewer people vote in Democratic districts. The slope of turnout on lean is the one that makes
    the districts add up to their states' last presidential vote.
    """
    lean = pl.col("lean")
    even_votes = seats.select(pl.col("votes") / pl.len().over("state")).to_numpy().ravel()
    centred_lean = seats.select(lean - lean.mean().over("state")).to_numpy().ravel()
    slope = 0.0
    # Where districts have only their state's lean, the centred leans are rounding errors.
    if seats["office"][0] == "house" and not np.allclose(centred_lean, 0):
        excess = even_votes @ (seats["lean"] - seats["state_lean"]).to_numpy()
        slope = excess / (even_votes @ centred_lean**2)
    votes: FloatArray = even_votes * (1 - slope * centred_lean).clip(_MIN_RELATIVE_TURNOUT)
    return votes / float(votes.sum())
