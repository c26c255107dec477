"""Detection of vote counts that are too small or too large to be a race's final count."""

import polars as pl

from tossup.elections.counties import PRESIDENTIAL_YEARS, load_counties
from tossup.elections.states import STATES
from tossup.readers.count_status import list_reporting_keys
from tossup.readers.result_fields import reject_result_rows, report_result_rows
from tossup.readers.schema import FieldReader

# Bounds on a contested race's two-party vote. They admit every such race in the shipped results
# from _FIRST_CHECKED_YEAR on. A statewide race's are relative to the last presidential vote.
_MIN_STATE_RATIO, _MAX_STATE_RATIO = 0.15, 1.5
_MIN_DISTRICT_VOTES = 20_000
_FIRST_CHECKED_YEAR = 2000
MAX_TOTAL_SHARE = 102  # Rounded percentages can sum to over 100.
_ROUND_NUMBER = 10  # Two multiples of this, such as 550 and 450, state a proportion.
_PROGRESS_FIELDS = ("final", "expected_votes", "remaining_votes", "remaining_share")


def check_turnout(fields: FieldReader, races: pl.DataFrame) -> pl.DataFrame:
    """Compare counts that would be read as final with the size of their electorates.

    Args:
        fields: The reader that the races came from.
        races: A row for each race, with `RACE_COLUMNS`, 'row', the sides' counts 'dem' and 'rep',
            and the Boolean columns 'has_winner' (one is named), 'is_certified' and 'is_incomplete'.

    Returns:
        `races` with 'is_partial' (the count is too small, so only the named winner can be read)
        and 'is_excessive' (it is too large to be of one race).

    Raises:
        TossupError: If a count is too small, and nothing says whether its race is decided.
    """
    dem, rep, office = pl.col("dem"), pl.col("rep"), pl.col("office")
    votes = dem + rep
    is_count = (dem > 0) & (rep > 0) & (votes > MAX_TOTAL_SHARE) & ~pl.col("is_incomplete")
    is_count &= pl.col("state").is_in(list(STATES))  # A territory's row is not a result.
    is_count &= (pl.col("cycle") >= _FIRST_CHECKED_YEAR).fill_null(True)
    if fields.table.is_public or not races.select(is_count.any()).item():
        return races.with_columns(is_partial=False, is_excessive=False)

    counties = load_counties(PRESIDENTIAL_YEARS[-1])
    votes_by_state = dict(counties.group_by("state").agg(pl.sum("baseline_votes")).rows())
    state_votes = pl.col("state").replace_strict(votes_by_state, default=None)
    is_district = office.eq_missing("house") | (
        pl.col("seat").is_not_null() & office.ne_missing("senate")
    )
    minimum = (
        pl.when(is_district).then(_MIN_DISTRICT_VOTES).otherwise(_MIN_STATE_RATIO * state_votes)
    )
    is_round = (dem % _ROUND_NUMBER == 0) & (rep % _ROUND_NUMBER == 0)
    states_progress = any(map(fields.has_field, _PROGRESS_FIELDS)) or list_reporting_keys(fields)
    is_small = (votes < minimum) & ~is_round & ~pl.col("is_certified") & pl.lit(not states_progress)
    races = races.with_columns(
        is_partial=(is_count & is_small).fill_null(False),
        is_excessive=(is_count & (votes > _MAX_STATE_RATIO * state_votes)).fill_null(False),
    )
    if (uncalled := races.filter("is_partial", ~pl.col("has_winner"))).height:
        reject_result_rows(
            fields,
            uncalled,
            f"{uncalled.select(votes)[0, 0]:,.0f} votes are too few to be the race's final count",
            remedy="Add a column 'reporting' with the percentage counted, or 'status' with final.",
        )
    for column, message in (
        ("is_partial", "the votes are too few to be final, so only the winner is read"),
        ("is_excessive", "the votes are too many for one race, so there is no result"),
    ):
        report_result_rows(fields, races.filter(column), message)
    return races
