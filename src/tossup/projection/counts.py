"""Combining the last good rows into one count for each county or race, and into calls."""

import polars as pl

from tossup.elections.counties import get_baseline_year, load_counties
from tossup.forecasts.notes import add_advice
from tossup.formatting import format_list
from tossup.projection.screening import IS_WHOLE_RACE
from tossup.projection.turnout import get_typical_turnout_ratio
from tossup.projection.units import COUNT_SCHEMA, VOTES

# The numbers of rows that cover a state: Alaska's House districts, DC as a whole or by ward,
# Connecticut's counties, planning regions and towns, and the towns of two other states.
_COMPLETE_ROW_COUNTS = [
    ("AK", 40),
    ("DC", 1),
    ("DC", 8),
    ("CT", 8),
    ("CT", 9),
    ("CT", 169),
    ("MA", 351),
    ("RI", 39),
]
# A source's expected vote is ignored beyond this factor from the usual turnout, plus the slack.
_MAX_TURNOUT_FACTOR, _VOTE_SLACK = 2.2, 500
# A whole race's row gets a note if it implies less than this fraction of the usual turnout.
_MIN_WHOLE_RACE_TURNOUT = 0.1
# A race's own row replaces its counties' if it has this many times their votes.
_MIN_WHOLE_RACE_RATIO = 1.1


def build_counts(
    rows: pl.DataFrame, races: pl.DataFrame, year: int
) -> tuple[pl.DataFrame, list[str]]:
    """Choose whether to model each race by county or as a whole, and sum its rows to match.

    Args:
        rows: The result of `Ledger.select_rows`.
        races: The result of `describe_races`.
        year: The election year.

    Returns:
        The counts, with `COUNT_SCHEMA`; and notes.
    """
    rows = _add_expected_votes(rows.with_columns(pl.col("dem", "rep", "other").fill_null(0.0)))
    parts = rows.filter(~IS_WHOLE_RACE)
    part_totals = parts.group_by("race").agg(part_votes=VOTES.sum())
    part_votes = pl.col("part_votes").fill_null(0)
    whole_races = (
        rows.filter(IS_WHOLE_RACE, VOTES > 0)
        .join(part_totals, on="race", how="left")
        .join(
            parts.filter(pl.col("fips").is_null()).select("race", has_towns=True).unique(),
            on="race",
            how="left",
        )
        .filter(
            (_MIN_WHOLE_RACE_RATIO * part_votes < VOTES)
            | ((part_votes <= VOTES) & (pl.col("is_complete") | pl.col("has_towns")))
        )
        .with_columns(min_votes=0.0)
    )
    parts = parts.join(whole_races, on="race", how="anti")
    is_summed = pl.col("fips").is_null().any().over("race")
    expected_votes = pl.col("expected_votes")
    sums = (
        parts.group_by("race", pl.when(~is_summed).then("fips").alias("fips"), maintain_order=True)
        .agg(
            pl.col("dem", "rep").sum(),
            pl.col("label").first(),
            pl.col("is_complete").all(),
            expected_votes=pl.when(expected_votes.null_count() == 0).then(expected_votes.sum()),
            min_votes=expected_votes.fill_null(VOTES).sum(),
            row_count=pl.len(),
        )
        .filter(pl.col("fips").is_not_null() | (VOTES > 0))
    )
    sums, notes = _check_expected_votes(sums.join(races, on="race", maintain_order="left"), year)
    usual_votes = pl.col("baseline_votes") * get_typical_turnout_ratio(year)
    small_races = races.join(
        whole_races["race", "expected_votes"], on="race", maintain_order="left"
    ).filter(expected_votes < _MIN_WHOLE_RACE_TURNOUT * usual_votes)["race"]
    if len(small_races):
        notes.append(
            add_advice(
                f"Used as given, but implying under {_MIN_WHOLE_RACE_TURNOUT:.0%} of the usual "
                f"turnout: {format_list(small_races.to_list())}.",
                "Check that 'dem' and 'rep' are the votes of the whole race, and not percentages "
                "or one county's votes.",
            )
        )
    if summed_races := sums.filter(pl.col("fips").is_null())["race"].to_list():
        notes.append(
            "Summed and projected as whole races, since their rows are not counties with "
            f"baselines: {format_list(summed_races)}."
        )
    return pl.concat(frame.select(*COUNT_SCHEMA) for frame in (sums, whole_races)), notes


def select_calls(rows: pl.DataFrame) -> tuple[dict[str, str], list[str]]:
    """Select the calls.

    A winner on counties' rows may be each county's own. It is the race's only if all the rows
    agree, and the other side leads in one of them.

    Args:
        rows: The result of `Ledger.select_rows`.

    Returns:
        The winner, "DEM" or "REP", by race; and notes.
    """
    winner = pl.col("winner")
    trails = (
        pl.when(winner == "DEM")
        .then(pl.col("dem") < pl.col("rep"))
        .otherwise(pl.col("rep") < pl.col("dem"))
    )
    winners = (
        rows.filter(winner.is_not_null().any().over("race"))
        .group_by("race", maintain_order=True)
        .agg(
            pl.coalesce(
                winner.filter(IS_WHOLE_RACE).first(),
                pl.when((winner.n_unique() == 1) & trails.any()).then(winner.first()),
            )
        )
    )
    notes: list[str] = []
    if unclear_races := winners.filter(winner.is_null())["race"].to_list():
        notes.append(
            add_advice(
                f"Not read as calls, since 'winner' may be each county's own: "
                f"{format_list(unclear_races)}.",
                "Put a call in a row with no county.",
            )
        )
    return dict(winners.drop_nulls().rows()), notes


def _add_expected_votes(rows: pl.DataFrame) -> pl.DataFrame:
    """Replace 'expected_votes' by the implied two-party total, and add 'is_complete'."""
    reporting, expected_votes = pl.col("reporting"), pl.col("expected_votes")
    all_votes = VOTES + pl.col("other")
    has_votes = VOTES > 0
    is_complete = (
        pl.when(reporting > 0).then(reporting == 100).otherwise(all_votes == expected_votes)
    )
    return rows.with_columns(
        is_complete=is_complete.fill_null(False) & has_votes,
        expected_votes=pl.when(has_votes & (reporting > 0))
        .then(100 * VOTES / reporting)
        .when(expected_votes > 0)
        .then(expected_votes * pl.when(has_votes).then(VOTES / all_votes).otherwise(1)),
    )


def _check_expected_votes(sums: pl.DataFrame, year: int) -> tuple[pl.DataFrame, list[str]]:
    """Drop each expected vote that omits part of its unit, or is far from the usual turnout."""
    county_votes = load_counties(get_baseline_year(year)).select(
        "fips", county_votes="baseline_votes"
    )
    is_county, expected_votes = pl.col("fips").is_not_null(), pl.col("expected_votes")
    covers_state = ~pl.col("is_district") | (pl.col("state") == "AK")
    covers_state &= pl.any_horizontal(
        (pl.col("state") == state) & (pl.col("row_count") == row_count)
        for state, row_count in _COMPLETE_ROW_COUNTS
    )
    usual_votes = pl.coalesce("county_votes", "baseline_votes") * get_typical_turnout_ratio(year)
    is_too_high = expected_votes > usual_votes * _MAX_TURNOUT_FACTOR + _VOTE_SLACK
    is_too_low = expected_votes < usual_votes / _MAX_TURNOUT_FACTOR - _VOTE_SLACK
    sums = sums.join(county_votes, on="fips", how="left", maintain_order="left").with_columns(
        is_implausible=(is_too_high | is_too_low).fill_null(False)
    )
    is_trusted = (is_county | covers_state) & ~pl.col("is_implausible")
    notes = []
    if labels := sums.filter(is_county, "is_implausible")["label"].to_list():
        notes.append(
            "The share counted is estimated from past turnout, since the stated one implies under "
            f"half or over twice the usual votes, in {format_list(labels)}."
        )
    return sums.with_columns(
        expected_votes=pl.when(is_trusted).then(expected_votes),
        is_complete=pl.col("is_complete") & is_trusted,
        min_votes=pl.when(is_trusted | pl.col("is_implausible")).then(0.0).otherwise("min_votes"),
    ), notes
