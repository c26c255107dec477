"""The units that the projection models: each race's counties, or else the whole race."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tossup.elections.counties import UNDIVIDED_STATES, get_baseline_year, load_counties
from tossup.elections.states import STATES
from tossup.stats.arrays import FloatArray, IntArray

COUNT_SCHEMA = {
    "race": pl.String,
    "fips": pl.Int64,  # Null for a whole race.
    "dem": pl.Float64,
    "rep": pl.Float64,
    "expected_votes": pl.Float64,  # The source's estimate of the two-party total, if it has one.
    "is_complete": pl.Boolean,
    "min_votes": pl.Float64,  # A lower bound on the two-party total.
}
VOTES = pl.col("dem") + pl.col("rep")


@dataclass(frozen=True)
class StateUnits:
    """One state's units: every county of each race that is modelled by county, then whole races.

    Attributes:
        state: The postal code.
        rows: The units' rows in the frame of `build_units`.
        county_indices: The state's rows in `load_counties`, shape (n_counties,).
        county_offices: The office of each race that is modelled by county.
        variable_indices: Each race's index among the forecast's variables, shape (n_races,).
        race_positions: Each unit's index in `variable_indices`, shape (n_units,).
    """

    state: str
    rows: slice
    county_indices: IntArray
    county_offices: Sequence[str]
    variable_indices: IntArray
    race_positions: IntArray

    @property
    def county_unit_count(self) -> int:
        """The number of units that are counties."""
        return len(self.county_indices) * len(self.county_offices)

    @cached_property
    def membership(self) -> FloatArray:
        """1 where a unit is in a race and otherwise 0, shape (n_units, n_races)."""
        return np.eye(len(self.variable_indices))[self.race_positions]


def describe_races(races: pl.DataFrame, year: int) -> pl.DataFrame:
    """Describe the contested races of a forecast.

    Args:
        races: `Forecast.races`.
        year: The election year.

    Returns:
        'race', 'office', 'state', 'variable_index', 'forecast_margin', 'is_district',
        'has_counties', and
        'baseline_votes', which for a district is an equal share of its state's.
    """
    state_votes = (
        load_counties(get_baseline_year(year)).group_by("state").agg(pl.sum("baseline_votes"))
    )
    seat_counts = {code: state.get_house_seat_count(year) for code, state in STATES.items()}
    is_district = pl.col("seat").is_not_null() & pl.col("office").is_in(["president", "house"])
    divisor = pl.when(is_district).then(pl.col("state").replace_strict(seat_counts)).otherwise(1)
    races = races.with_row_index("variable_index")
    if "unopposed" in races:
        races = races.filter(pl.col("unopposed").is_null())
    return races.join(state_votes, on="state", maintain_order="left").select(
        "race",
        "office",
        "state",
        "variable_index",
        forecast_margin="margin",
        is_district=is_district,
        has_counties=~is_district & ~pl.col("state").is_in(UNDIVIDED_STATES),
        baseline_votes=pl.col("baseline_votes") / divisor,
    )


def build_units(races: pl.DataFrame, counts: pl.DataFrame, year: int) -> pl.DataFrame:
    """List the units, whether or not they have counts.

    Args:
        races: The result of `describe_races`.
        counts: `COUNT_SCHEMA`. Each race has either one row, or rows of counties.
        year: The election year.

    Returns:
        The columns of both inputs, and 'county', 'county_index' and 'baseline_margin', in the
        order that `StateUnits` describes.
    """
    counties = load_counties(get_baseline_year(year)).with_row_index("county_index")
    whole_counts = counts.filter(pl.col("fips").is_null())
    county_units = (
        races.filter("has_counties")
        .drop("baseline_votes")
        .join(whole_counts, on="race", how="anti")
        .join(
            counties[
                "state", "fips", "county", "county_index", "baseline_votes", "baseline_margin"
            ],
            on="state",
        )
        .join(counts, on=["race", "fips"], how="left")
    )
    return (
        pl.concat([county_units, races.join(whole_counts, on="race")], how="diagonal_relaxed")
        .with_columns(
            pl.col("dem", "rep", "min_votes", "baseline_margin").fill_null(0.0),
            pl.col("is_complete").fill_null(False),
        )
        .sort("state", pl.col("fips").is_null(), "variable_index", "fips")
    )


def split_by_state(units: pl.DataFrame) -> list[StateUnits]:
    """Group the result of `build_units` by state."""
    is_county = pl.col("fips").is_not_null()
    is_first_of_race = pl.col("race").is_first_distinct()
    groups = (
        units.with_row_index()
        .group_by("state", maintain_order=True)
        .agg(
            start=pl.col("index").first(),
            counties=pl.col("county_index").drop_nulls().unique(maintain_order=True),
            offices=pl.col("office").filter(is_county & is_first_of_race),
            variables=pl.col("variable_index").filter(is_first_of_race),
            positions=pl.col("race").rle_id(),
        )
    )
    return [
        StateUnits(
            state,
            slice(start, start + len(positions)),
            np.array(counties, dtype=int),
            offices,
            np.array(variables),
            np.array(positions),
        )
        for state, start, counties, offices, variables, positions in groups.rows()
    ]
