"""Print the selection score and the tests of waves in docs/accuracy.md. Needs the catalog.

python benchmarks/waves.py
"""

from datetime import timedelta

import numpy as np
import polars as pl
from scipy import stats

import tossup
from tossup.elections.election import get_election_day
from tossup.elections.supported import get_supported_years
from tossup.stats.scoring_rules import compute_crps

from accuracy import compute_rmse, is_in_interval, join_results
from markdown_tables import OFFICE_LABELS, format_outcome, print_header, print_row

# The score of commit 7629af1, the model that forecast 2026, and the last year that it covered.
REFERENCE_CRPS = {"president": 2.353, "senate": 3.284, "house": 3.502, "governor": 3.066}
LAST_YEARS = {"president": 2020, "senate": 2022, "house": 2024, "governor": 2024}
# The years for which it had whole campaigns, and so was also scored at 30 and 120 days.
CAMPAIGN_YEARS = {
    "president": range(2004, 2021),
    "senate": [*range(2004, 2013), *range(2018, 2023)],
    "house": range(2018, 2025),
    "governor": range(2018, 2025),
}
CLOSE_MARGIN = 20
WELL_POLLED_COUNT = 10
WAVE_POINTS = 10
WAVE_ELECTIONS = (("president", 2020), ("senate", 2018), ("senate", 2022), ("house", 2018))


def run_forecast(office: str, year: int, days_before: int, **options: object) -> tossup.Forecast:
    """Forecast an election `days_before` its day, passing `options` to `tossup.forecast`."""
    as_of = get_election_day(year) - timedelta(days_before)
    return tossup.forecast(f"{office}-{year}", as_of=as_of, **{"draws": 100} | options)


def select_contested_results(forecast: tossup.Forecast) -> pl.DataFrame:
    """Select the contested races of `forecast`, with each `actual` margin."""
    return join_results(forecast).drop_nulls("actual").filter(pl.col("margin_sd") > 0)


def list_scored_cycles(office: str) -> list[tuple[int, tuple[int, ...]]]:
    """List the years in an office's selection score, each with its horizons in days."""
    return [
        (year, (0, 30, 120) if year in CAMPAIGN_YEARS[office] else (0,))
        for year in get_supported_years(office)
        if year <= LAST_YEARS[office] and year % 2 == 0
    ]


def compute_close_race_crps(races: pl.DataFrame, df: float) -> float:
    """Compute the mean CRPS of the close `races`, from quantiles of their Student-t marginals."""
    races = races.filter(pl.col("actual").abs() <= CLOSE_MARGIN)
    unit_quantiles = stats.t.ppf((np.arange(4000) + 0.5) / 4000, df) * np.sqrt(1 - 2 / df)
    quantiles = races[["margin"]].to_numpy() + races[["margin_sd"]].to_numpy() * unit_quantiles
    return compute_crps(quantiles, races["actual"].to_numpy()).mean()


def print_selection_score() -> pl.DataFrame:
    """Print each office's CRPS, and return the well-polled races on election day."""
    print_header("CRPS", "Commit 7629af1", "Now", "Change", "Target", "Outcome")
    well_polled = []
    for office, label in OFFICE_LABELS.items():
        cycle_scores = []
        for year, horizons in list_scored_cycles(office):
            scores = []
            for days_before in horizons:
                forecast = run_forecast(office, year, days_before)
                races = select_contested_results(forecast)
                scores.append(compute_close_race_crps(races, forecast.distribution.df))
                if days_before == 0:
                    average = run_forecast(office, year, 0, model="poll-average", draws=100).races
                    well_polled.append(
                        races.filter(pl.col("polls") >= WELL_POLLED_COUNT)
                        .join(average.select("race", average="margin"), on="race")
                        .select("margin", "average", "actual", year=year)
                    )
            cycle_scores.append(np.mean(scores))
        score, reference = np.mean(cycle_scores), REFERENCE_CRPS[office]
        change, target = score / reference - 1, 0 if office == "president" else -0.05
        print_row(
            *(label, f"{reference:.2f}", f"{score:.2f}", f"{change:+.1%}", f"{target:.0%}"),
            format_outcome(change <= target),
        )
    return pl.concat(well_polled)


def print_poll_average_table(races: pl.DataFrame) -> None:
    """Compare the RMSE of well-polled `races` with the poll average's, by year and pooled."""
    print_header("Year", "Races", "tossup", "Poll average", "Difference")
    groups = [(year, rows) for (year,), rows in sorted(races.group_by("year"), key=lambda g: g[0])]
    for label, rows in [*groups, ("All", races)]:
        rmse, baseline = compute_rmse(rows), compute_rmse(rows, "average")
        values = f"{rmse:.2f}", f"{baseline:.2f}", f"{rmse / baseline - 1:+.0%}"
        print_row(str(label), str(rows.height), *values)


def print_wave_table() -> None:
    """Shift every poll and result by WAVE_POINTS to either side, and forecast on election eve."""
    print_header("Election", "Wave", "National vote moves", "Well-polled races move", "Coverage")
    for office, year in WAVE_ELECTIONS:
        kept = run_forecast(office, year, 1).polls.filter("kept")
        polls = kept.select(
            *("race", "pollster", "start_date", "end_date", "published", "sample_size"),
            *("population", "partisan", "dem", "rep", "other"),
        )
        base = run_forecast(office, year, 1, polls=polls)
        for wave in (WAVE_POINTS, -WAVE_POINTS):
            share = (pl.col("dem") + pl.col("rep")) * wave / 200
            shifted_polls = polls.with_columns(dem=pl.col("dem") + share, rep=pl.col("rep") - share)
            shifted_polls = shifted_polls.filter(pl.min_horizontal("dem", "rep") > 1)
            shifted = run_forecast(office, year, 1, polls=shifted_polls)
            moves = shifted.races["margin"] - base.races["margin"]
            races = select_contested_results(shifted).with_columns(pl.col("actual") + wave)
            print_row(
                f"{OFFICE_LABELS[office]}, {year}",
                f"{wave:+}",
                f"{shifted.national['margin'] - base.national['margin']:+.1f}",
                f"{moves.filter(base.races['polls'] >= WELL_POLLED_COUNT).mean():+.1f}",
                f"{is_in_interval(races).mean():.0%}",
            )


def main() -> None:
    """Print the tables in the order of the page."""
    print_wave_table()
    control = run_forecast("house", 2018, 1, draws=40_000).control["house"]
    print(f"\nHouse, 2018: {control['p_dem']:.0%}, {control['mean_dem']:.1f} Democratic seats\n")
    well_polled = print_selection_score()
    print()
    print_poll_average_table(well_polled)


if __name__ == "__main__":
    main()
