"""Consistency checks on forecast rows that have been joined to the results."""

import polars as pl

from tossup.elections.candidate_names import CandidateName
from tossup.elections.president import SPLIT_STATES
from tossup.errors import TossupError
from tossup.readers.forecasts import ForecastFile, get_quantile_levels, reject_forecast_rows

PROBABILITY_SUM_TOLERANCE = 0.03  # allows for rounding
_MIN_TWO_PARTY_SUM = 0.5  # of 'p_dem' and 'p_rep', where a third candidate was strong
_CLEAR_FAVOURITE_DISTANCE = 0.25  # of 'p_dem' from 0.5
# A few margins may contradict their probabilities because of a runoff or a third candidate.
_MAX_CONTRADICTORY_FRACTION = 0.2

_PROBABILITY_SUM = pl.col("p_dem") + pl.col("p_rep") + pl.col("p_other").fill_null(0)


def has_valid_probability_sum() -> pl.Expr:
    """Build a test of whether a row's probabilities sum to 1.

    Returns:
        A Boolean expression, which is true if 'p_rep' is null.
    """
    # If a third candidate was strong and has no 'p_other', the remainder is taken to be theirs.
    has_implied_third = pl.col("p_other").is_null() & pl.any_horizontal(
        "actual_strong_third", "dem_is_independent", "strong_third"
    )
    min_sum = (
        pl.when(has_implied_third).then(_MIN_TWO_PARTY_SUM).otherwise(1 - PROBABILITY_SUM_TOLERANCE)
    )
    return _PROBABILITY_SUM.is_between(min_sum, 1 + PROBABILITY_SUM_TOLERANCE).fill_null(True)


def validate_races(file: ForecastFile, races: pl.DataFrame) -> None:
    """Check that one forecaster's probabilities, margins and quantiles are consistent.

    Args:
        file: The source of the rows, for error messages.
        races: The latest row of each race, joined to its result.

    Raises:
        TossupError: If probabilities do not sum to 1, margins contradict the probabilities, or
            quantiles decrease.
    """
    _validate_probability_sums(file, races)
    _validate_margin_signs(file, races)
    _validate_quantile_order(file, races)


def find_unscorable_races(file: ForecastFile, races: pl.DataFrame) -> dict[str, list[str]]:
    """Find the races whose rows do not forecast the result that was counted.

    Args:
        file: The source of the rows, for error messages.
        races: The latest row of each race, joined to its result.

    Returns:
        Race IDs, by the reason to exclude them.

    Raises:
        TossupError: If every race names a Democratic candidate who did not run.
    """
    race_ids_by_reason = {
        "the Democrat that it names did not lead that side": _find_wrong_nominees(file, races),
        "they only copy their states": _find_copied_districts(races),
    }
    return {reason: race_ids for reason, race_ids in race_ids_by_reason.items() if race_ids}


def _validate_probability_sums(file: ForecastFile, races: pl.DataFrame) -> None:
    invalid_rows = races.filter(~has_valid_probability_sum()).sort("row")
    if invalid_rows.is_empty():
        return
    race_id, total = invalid_rows.select("race", total=_PROBABILITY_SUM).row(0)
    reject_forecast_rows(
        file,
        invalid_rows,
        f"the probabilities in {race_id} sum to {total:.3g}, not 1. Correct them, or put a third "
        "candidate's probability in the column 'p_other'.",
    )


def _validate_margin_signs(file: ForecastFile, races: pl.DataFrame) -> None:
    p_dem, margin = pl.col("p_dem"), pl.col("margin")
    clear_rows = races.filter((p_dem - 0.5).abs() > _CLEAR_FAVOURITE_DISTANCE, margin != 0)
    contradictory_rows = clear_rows.filter((p_dem > 0.5) != (margin > 0)).sort("row")
    if contradictory_rows.height > _MAX_CONTRADICTORY_FRACTION * clear_rows.height:
        reject_forecast_rows(
            file,
            contradictory_rows,
            "the sign of 'margin' contradicts 'p_dem'. A margin must be the Democratic side "
            "minus the Republican side.",
        )


def _validate_quantile_order(file: ForecastFile, races: pl.DataFrame) -> None:
    columns = list(get_quantile_levels(races))
    if not columns:
        return
    is_decreasing = pl.any_horizontal(
        pl.max_horizontal(columns[: index + 1]) > pl.col(column)
        for index, column in enumerate(columns)
    )
    reject_forecast_rows(
        file,
        races.filter(is_decreasing),
        "its quantiles decrease as their levels increase. Correct them.",
    )


def _find_wrong_nominees(file: ForecastFile, races: pl.DataFrame) -> list[str]:
    """Find the races that name another candidate than the one counted as the Democratic side."""
    candidates = (
        races.filter((pl.col("office") == "president") | pl.col("dem_is_independent"))
        .select("race", "dem_candidate", "actual_dem_candidate")
        .drop_nulls(["dem_candidate", "actual_dem_candidate"])
    )
    race_ids = [
        race_id
        for race_id, forecast_name, actual_name in candidates.iter_rows()
        if CandidateName.parse(forecast_name).surname != CandidateName.parse(actual_name).surname
    ]
    if len(race_ids) == races.height:
        _, forecast_name, actual_name = candidates.row(0)
        raise TossupError(
            f"{file.name} is a forecast of {forecast_name}, but {actual_name} was the nominee. "
            "Check `election`."
        )
    return race_ids


def _find_copied_districts(races: pl.DataFrame) -> list[str]:
    """Find the districts of Maine and Nebraska, if they repeat their states' probabilities."""
    split_races = races.filter(pl.col("state").is_in(SPLIT_STATES), office="president")
    district_ids = split_races.drop_nulls("seat")["race"].to_list()
    probabilities = split_races.group_by("state").agg(pl.col("p_dem").unique())["p_dem"].explode()
    state_count = len(SPLIT_STATES)
    has_states_and_districts = len(district_ids) == split_races.height - state_count > state_count
    has_one_probability_per_state = len(probabilities) == probabilities.n_unique() == state_count
    is_map_of_winners = probabilities.is_in([0.0, 1.0]).all()
    if has_states_and_districts and has_one_probability_per_state and not is_map_of_winners:
        return district_ids
    return []
