"""Matching of forecast and market rows to results, and the weights of the matched races."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from tossup.elections.candidate_names import is_same_person
from tossup.elections.election_id import ElectionId
from tossup.elections.president import PRESIDENTIAL_YEARS, SPLIT_STATES, build_presidential_election
from tossup.elections.race_keys import RaceKey
from tossup.elections.race_resolution import can_name_race, is_at_large
from tossup.elections.states import STATES
from tossup.readers.forecasts import ForecastFile, reject_forecast_rows
from tossup.readers.schema import RACE_COLUMNS
from tossup.stats.arrays import IntArray

_Row = Mapping[str, Any]
_MAX_LISTED_MATCHES = 3


def filter_election(rows: pl.DataFrame, election_id: ElectionId) -> pl.DataFrame:
    """Drop the rows of other years and offices.

    Args:
        rows: A frame with the columns 'cycle' and 'office', which may be null.
        election_id: The election to keep.

    Returns:
        The remaining rows, with a null 'cycle' or 'office' filled in from `election_id`.
    """
    for column, value in (("cycle", election_id.year), ("office", election_id.office)):
        if value is not None:
            rows = rows.with_columns(pl.col(column).fill_null(value)).filter(**{column: value})
    return rows


def add_race_ids(results: pl.DataFrame) -> pl.DataFrame:
    """Add the column 'race', with IDs such as "senate-GA-3".

    Args:
        results: A frame with the columns 'office', 'state', 'seat' and 'special'.

    Returns:
        The frame with the new column.
    """
    seat = pl.col("seat").cast(pl.String).fill_null(pl.when("special").then(pl.lit("special")))
    race_id = pl.concat_str("office", "state", seat, separator="-", ignore_nulls=True)
    return results.with_columns(race=race_id)


def count_electors(races: pl.DataFrame, year: int | None) -> list[int] | None:
    """Count the electors of each presidential race.

    A statewide race also gets the electors of its districts that are not in `races`.

    Args:
        races: A frame with the columns 'office', 'state' and 'seat'.
        year: The election year, or None if it is unknown.

    Returns:
        One count for each race, or None unless all are presidential races of a supported year.
    """
    if (
        year is None
        or year not in PRESIDENTIAL_YEARS
        or (races["office"] != "president").fill_null(True).any()
    ):
        return None
    electors = dict.fromkeys(races.select("state", "seat").iter_rows(), 0)
    for race in build_presidential_election(year).races:
        key = (race.state, race.seat if (race.state, race.seat) in electors else None)
        if key in electors:
            electors[key] += race.weight
    return list(electors.values())


def get_race_weights(races: pl.DataFrame, office: str | None, year: int | None) -> IntArray:
    """Get the electors or seats at stake in each race.

    Args:
        races: A frame with the columns 'office', 'state' and 'seat'.
        office: The office of all the races.
        year: The election year, or None if it is unknown.

    Returns:
        Shape (n_races,). All are zero for a presidential election whose electors are unknown.
    """
    default_weight = 0 if office == "president" else 1
    return np.array(count_electors(races, year) or [default_weight] * races.height)


def is_sum_of_districts(races: pl.DataFrame) -> pl.Series:
    """Flag the statewide races of Maine and Nebraska if all their districts are in `races`.

    Args:
        races: A frame with the columns 'state' and 'seat'.

    Returns:
        A mask with one value for each race.
    """
    district_count = pl.col("state").replace_strict(
        {state: STATES[state].apportionment[-1] for state in SPLIT_STATES}, default=None
    )
    has_all_districts = pl.col("seat").count().over("state") == district_count
    is_sum = pl.col("seat").is_null() & has_all_districts
    return races.select(is_sum.fill_null(False)).to_series()


def match_rows_to_results(
    file: ForecastFile, rows: pl.DataFrame, results: pl.DataFrame
) -> pl.DataFrame:
    """Add the column 'race': the ID of each row's result, or null if it has none.

    If a row's key matches several results, the name of its Democratic candidate decides.

    Args:
        file: The source of the rows, for error messages.
        rows: Rows of `file`.
        results: The results, with the column 'race'.

    Returns:
        `rows` with the new column.

    Raises:
        TossupError: If a row matches more than one result.
    """
    results_by_state = defaultdict(list)
    for result in results.iter_rows(named=True):
        results_by_state[result["state"]].append(result)
    key_columns = [*RACE_COLUMNS, "dem_candidate"]
    distinct_rows = rows.unique(key_columns, keep="first", maintain_order=True)
    race_ids = []
    for index, row in enumerate(distinct_rows.iter_rows(named=True)):
        matches = [result for result in results_by_state[row["state"]] if _is_match(row, result)]
        name_matches = [result for result in matches if _has_same_democrat(row, result)]
        match_ids = [result["race"] for result in name_matches or matches]
        if len(match_ids) > 1:
            alternatives = " or ".join(match_ids[:_MAX_LISTED_MATCHES])
            reject_forecast_rows(
                file,
                distinct_rows[index],
                f"it could be {alternatives}. Write the full ID in the column 'race'.",
            )
        race_ids.append(match_ids[0] if match_ids else None)
    lookup = distinct_rows.select(*key_columns, race=pl.Series(race_ids, dtype=pl.String))
    return rows.join(lookup, on=key_columns, how="left", nulls_equal=True, maintain_order="left")


def _is_match(row: _Row, result: _Row) -> bool:
    if row["seat"] and result["seat"] and row["seat"] != result["seat"]:
        return False  # Most pairs in a large state end here.
    office, year = row["office"] or result["office"], row["cycle"] or result["cycle"]
    return can_name_race(
        _build_race_key(row, office, year),
        _build_race_key(result, office, year),
        year,
        key_is_special=row["special"],
        race_is_special=result["special"],
    )


def _build_race_key(row: _Row, office: str | None, year: int | None) -> RaceKey:
    """Build a row's key. For president, district 1 of an at-large state is the whole state."""
    is_statewide = office == "president" and row["seat"] == 1 and is_at_large(row["state"], year)
    return RaceKey(row["state"], None if is_statewide else row["seat"], row["office"])


def _has_same_democrat(row: _Row, result: _Row) -> bool:
    row_name, result_name = row["dem_candidate"], result["dem_candidate"]
    if row_name is None or result_name is None:
        return False
    return is_same_person(row_name, result_name)
