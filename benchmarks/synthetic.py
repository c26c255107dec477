"""Large synthetic inputs for the speed benchmarks."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

import tossup
from tossup.datasets.catalog import EXAMPLE_POLLS_PATH
from tossup.datasets.election_nights import load_county_results
from tossup.datasets.shipped_tables import load_shipped_table
from tossup.stats.student_t import MAX_MARGIN


def write_random_polls(path: Path, election: str, *, poll_count: int, pollster_count: int) -> None:
    """Write one-day polls of uniformly random races, which maximizes the active random effects.

    Args:
        path: The CSV file to write.
        election: An election name that ends in its year, such as "house-2026".
        poll_count: The number of polls.
        pollster_count: The number of pollsters.
    """
    rng = np.random.default_rng(poll_count)
    last_date = np.datetime64(f"{election[-4:]}-11-01")
    pl.DataFrame(
        {
            "race": rng.choice(tossup.races(election)["race"], poll_count),
            "pollster": [f"Firm {index}" for index in rng.integers(0, pollster_count, poll_count)],
            "end_date": last_date - rng.integers(0, 365, poll_count),
            "sample_size": rng.integers(300, 2000, poll_count),
            "dem": rng.uniform(40, 50, poll_count).round(1),
            "rep": rng.uniform(38, 48, poll_count).round(1),
        }
    ).write_csv(path)


def write_replicated_polls(path: Path) -> None:
    """Write ten copies of the 2016 polls, each with distinct pollsters and shifted dates.

    Args:
        path: The CSV file to write.
    """
    polls = pl.read_csv(EXAMPLE_POLLS_PATH, try_parse_dates=True, infer_schema_length=None)
    pl.concat(
        polls.with_columns(
            pl.col("startdate", "enddate") - pl.duration(days=shift_days),
            pollster=pl.format("{} {}", pl.lit(letter * 3), "pollster"),
        )
        for shift_days, letter in enumerate("ABCDEFGHIJ")
    ).write_csv(path)


def sample_margins(draw_count: int, race_count: int) -> np.ndarray:
    """Sample margins from a multivariate Student-t with one national factor.

    Args:
        draw_count: The number of draws.
        race_count: The number of races.

    Returns:
        The margins, shape (draw_count, race_count).
    """
    rng = np.random.default_rng(race_count)
    race_sd, national_sd, lean_sd, df = 5, 3, 25, 6
    errors = race_sd * rng.standard_normal((draw_count, race_count), np.float32)
    errors += national_sd * rng.standard_normal((draw_count, 1), np.float32)
    errors *= np.sqrt(df / rng.chisquare(df, (draw_count, 1))).astype(np.float32)
    return errors + rng.normal(0, lean_sd, race_count).astype(np.float32)


def write_house_draws(path: Path, draw_count: int) -> None:
    """Write draws of the 2018 House races.

    Args:
        path: The file to write: CSV if its suffix is .csv, and otherwise Parquet.
        draw_count: The number of draws.
    """
    race_ids = tossup.races("house-2018")["race"].to_list()
    draws = pl.DataFrame(sample_margins(draw_count, len(race_ids)), race_ids)
    if path.suffix == ".csv":
        draws.write_csv(path, float_precision=2)
    else:
        draws.write_parquet(path)


def build_returns(forecast: tossup.Forecast, *, snapshot_count: int) -> pl.DataFrame:
    """Build a night of counts, of every county of each statewide race and of each district.

    Args:
        forecast: A forecast of 2024.
        snapshot_count: The number of times, over eight hours, at which every unit reports.

    Returns:
        The returns, which end with 90% of the vote counted.
    """
    rng = np.random.default_rng(0)
    counties = load_county_results("president", 2024).select(
        "state", "dem", "rep", county_fips="fips"
    )
    races = forecast.races
    statewide = races.filter(pl.col("seat").is_null() | (pl.col("office") == "senate"))
    districts = races.filter(pl.col("margin").abs() < MAX_MARGIN, office="house").select(
        "race", dem=1_500 * (100 + pl.col("margin")), rep=1_500 * (100 - pl.col("margin"))
    )
    units = pl.concat(
        [statewide["race", "state"].join(counties, on="state").drop("state"), districts],
        how="diagonal_relaxed",
    )
    speeds = pl.Series(rng.uniform(0.5, 2, units.height))
    snapshots = []
    for progress in np.arange(1, snapshot_count + 1) / snapshot_count:
        fractions = 0.9 * (progress**speeds)
        snapshots.append(
            units.with_columns(
                (pl.col("dem", "rep") * fractions).cast(pl.Int64),
                reporting=(100 * fractions).round(2),
                timestamp=datetime(2024, 11, 5, 19) + timedelta(minutes=round(480 * progress)),
            )
        )
    return pl.concat(snapshots)


def build_market(forecast: tossup.Forecast, contract_count: int) -> pl.DataFrame:
    """Build contracts on one margin, or on two, whose prices are the forecast's with noise.

    Args:
        forecast: The forecast.
        contract_count: The number of contracts, of which half have two conditions.

    Returns:
        The columns 'event' and 'price'.
    """
    rng = np.random.default_rng(contract_count)
    races = forecast.races.filter(pl.col("margin").abs() < 50)["race", "margin", "margin_sd"].rows()
    rows = []
    for index in range(contract_count):
        clauses, is_true = [], np.True_
        for race_index in rng.choice(len(races), 1 + index % 2, replace=False):
            race, margin, margin_sd = races[race_index]
            threshold = round(rng.normal(margin, margin_sd), 2)
            clauses.append(f"{race}>{threshold}")
            is_true = is_true & (forecast.draws[race].to_numpy() > threshold)
        price = np.clip(is_true.mean() + rng.normal(0.01, 0.03), 0.02, 0.98)
        rows.append((" and ".join(clauses), round(price, 2)))
    return pl.DataFrame(rows, ["event", "price"], orient="row").unique("event", maintain_order=True)


def build_named_events(
    event_count: int, forecaster_count: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Build noisy forecasts of events with three outcomes.

    Args:
        event_count: The number of events.
        forecaster_count: The number of forecasters, each of whom covers every event.

    Returns:
        The forecasts and the results.
    """
    rng = np.random.default_rng(event_count)
    events = np.array([f"Contest {index}" for index in range(event_count)])
    outcomes = np.array(["Alder", "Birch", "Cedar"])
    log_odds = rng.normal(0, 1, (event_count, len(outcomes)))
    winners = outcomes[(log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)]
    forecasts = pl.concat(
        pl.DataFrame(
            {
                "forecaster": f"Model {index}",
                "event": events.repeat(len(outcomes)),
                "outcome": np.tile(outcomes, event_count),
                "probability": special.softmax(rng.normal(log_odds, 0.3), axis=1).ravel().round(4),
            }
        )
        for index in range(forecaster_count)
    )
    return forecasts, pl.DataFrame({"event": events, "outcome": winners})


def build_results(*, cycle_count: int) -> pl.DataFrame:
    """Build a user's file of results from the shipped ones.

    Args:
        cycle_count: The number of federal elections, up to 2026.

    Returns:
        One row for each race that has a margin.
    """
    years = range(2026, 2026 - 2 * cycle_count, -2)
    return (
        load_shipped_table("results")
        .filter(pl.col("cycle").is_in(years), pl.col("margin").is_not_null())
        .select("cycle", "office", "state", "seat", "special", "margin", "^.*_candidate$")
    )


def build_poll_record(poll_count: int, pollster_count: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Build the final polls of five cycles, with their results.

    Args:
        poll_count: The number of polls.
        pollster_count: The number of pollsters.

    Returns:
        The polls and the results.
    """
    rng = np.random.default_rng(poll_count)
    results = build_results(cycle_count=5).filter(pl.col("margin").abs() < 30)
    races = results[rng.integers(0, results.height, poll_count)]
    pollsters = rng.integers(0, pollster_count, poll_count)
    errors = rng.normal(0, 2, pollster_count)[pollsters] + rng.normal(0, 4, poll_count)
    margins = races["margin"].to_numpy() + errors
    polls = races.select("cycle", "office", "state", "seat").with_columns(
        pollster=pl.Series([f"Firm {index}" for index in pollsters]),
        end_date=pl.date("cycle", 10, pl.Series(rng.integers(20, 32, poll_count))),
        sample_size=rng.integers(300, 2000, poll_count),
        dem=(47 + 0.47 * margins).round(1),
        rep=(47 - 0.47 * margins).round(1),
    )
    return polls, results


def write_filings(path: Path, candidate_count: int) -> None:
    """Write a bulk file of the FEC, with the nominees of 2026 and many who share their surnames.

    Args:
        path: The file to write.
        candidate_count: The number of rows.
    """
    rng = np.random.default_rng(candidate_count)
    races = tossup.races("house-2026")
    nominees = [
        (state, name.upper().split(), side)
        for side in ("DEM", "REP")
        for state, name in races["state", f"{side.lower()}_candidate"].drop_nulls().iter_rows()
    ]
    lines = []
    for index in range(candidate_count):
        state, words, side = nominees[index % len(nominees)]
        if index >= len(nominees):
            words = [nominees[rng.integers(len(nominees))][1][0], words[-1]]
            state = nominees[rng.integers(len(nominees))][0]
        fields = ["0"] * 30
        fields[:2] = f"H6{state}{index:05}", f"{words[-1]}, {words[0]}"
        fields[4], fields[17], fields[18] = side, f"{rng.lognormal(13, 1):.2f}", state
        fields[27] = "03/31/2026"
        lines.append("|".join(fields) + "\n")
    path.write_text("".join(lines), encoding="utf-8")
