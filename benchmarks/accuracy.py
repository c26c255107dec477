"""Print the accuracy tables of docs/accuracy.md. Needs the catalog.

python benchmarks/accuracy.py
"""

from dataclasses import dataclass, replace
from datetime import timedelta

import polars as pl

import tossup
from tossup.datasets.results import load_catalog_results
from tossup.elections.election import get_election_day
from tossup.elections.election_id import ElectionId

from markdown_tables import OFFICE_LABELS, format_outcome, print_header, print_row

MODEL_VARIANTS = ("tossup", "tossup+hindsight", "poll-average")
CLASSIC = "538 classic"
# The best Brier scores published before each election, on the 50 states and DC. That of 2016 is as
# the Economist scored it.
BEST_PRESIDENTIAL_SCORES = {2016: ("538 polls-plus", 0.0664), 2020: ("Princeton", 0.0319)}
JOINT_LEAD_TARGET_NATS = 25


@dataclass(frozen=True)
class BrierTarget:
    """A Brier score to beat, on the races that a benchmark forecast covers.

    Attributes:
        office: The office.
        years: The election years that are pooled.
        model: The variant of tossup's model.
        benchmark: The benchmark forecast's name.
        brier: The target, which is met by any lower score.
    """

    office: str
    years: tuple[int, ...]
    model: str
    benchmark: str
    brier: float

    @property
    def label(self) -> str:
        """The label of its row, such as "House, 2018 to 2022"."""
        label = f"{OFFICE_LABELS[self.office]}, {self.years[0]}"
        if len(self.years) > 1:
            label += f" to {self.years[-1]}"
        if self.model != "tossup":
            label += f", `{self.model}`"
        return label


BRIER_TARGETS = (
    BrierTarget("house", (2018, 2020, 2022), "tossup", CLASSIC, 0.0260),
    BrierTarget("house", (2018,), "tossup+hindsight", "538 deluxe", 0.0230),
    BrierTarget("senate", (2018, 2020, 2022), "tossup", CLASSIC, 0.0450),
    BrierTarget("governor", (2018, 2022), "tossup", CLASSIC, 0.0470),
)


def join_results(forecast: tossup.Forecast) -> pl.DataFrame:
    """Add `dem_won` and the `actual` margin to the races of a `forecast` of one office."""
    (office,) = forecast.offices
    results = load_catalog_results(ElectionId(office, forecast.year))
    results = results.select("state", "seat", "dem_won", actual="margin")
    return forecast.races.join(results, on=["state", "seat"], nulls_equal=True)


def forecast_states(year: int, *, polls: str | None = None) -> tuple[float, pl.DataFrame]:
    """Forecast a presidential election on election eve.

    Args:
        year: The election year.
        polls: A catalog file to use instead of the built-in polls.

    Returns:
        The Democrat's win probability, and the forecast's rows for the 50 states and DC, with each
        `actual` margin.
    """
    election_eve = get_election_day(year) - timedelta(1)
    forecast = tossup.forecast(f"president-{year}", polls=polls, as_of=election_eve)
    races = join_results(forecast)
    return forecast.control["president"]["p_dem"], races.filter(pl.col("seat").is_null())


def compute_brier(races: pl.DataFrame) -> float:
    """Compute the mean Brier score of `races`, from their `p_dem` and `actual` margin."""
    return ((races["p_dem"] - (races["actual"] > 0)) ** 2).mean()


def compute_rmse(races: pl.DataFrame, column: str = "margin") -> float:
    """Compute the RMSE of the margins in `column` of `races`, against `actual`."""
    return ((races[column] - races["actual"]) ** 2).mean() ** 0.5


def is_in_interval(races: pl.DataFrame) -> pl.Series:
    """Test whether the `actual` margin of each of `races` is inside its 90% interval."""
    return races["actual"].is_between(races["margin_p05"], races["margin_p95"])


def print_benchmark_table(backtest: tossup.Backtest) -> None:
    """Compare an election-eve `backtest` of MODEL_VARIANTS with the best published forecasts."""
    print_header(
        *("Election", "Benchmark", "Races", "Benchmark's Brier", "tossup's Brier"),
        *("Lead", "Target", "Outcome"),
    )
    for year, (benchmark, benchmark_brier) in BEST_PRESIDENTIAL_SCORES.items():
        _, states = forecast_states(year)
        brier = compute_brier(states)
        print_row(
            f"President, {year}",
            benchmark,
            str(states.height),
            f"{benchmark_brier:.4f}",
            f"{brier:.4f}",
            f"{benchmark_brier - brier:+.4f}",
            f"{benchmark_brier:.4f}",
            format_outcome(brier < benchmark_brier),
        )
    for target in BRIER_TARGETS:
        pairs = backtest.pairs.filter(
            pl.col("year").is_in(target.years),
            office=target.office,
            model=target.model,
            rival=target.benchmark,
        )
        (row,) = replace(backtest, pairs=pairs).comparisons.to_dicts()
        standard_error = f" ± {row['lead_se']:.4f}" if row["lead_se"] else ""
        print_row(
            target.label,
            target.benchmark,
            f"{row['races']:,}",
            f"{row['rival_brier']:.4f}",
            f"{row['brier']:.4f}",
            f"{row['lead']:+.4f}{standard_error}",
            f"{target.brier:.4f}",
            format_outcome(row["brier"] < target.brier),
        )
    joint_lead = backtest.pairs.filter(model="tossup", rival="McCartan")["joint_lead"].item()
    print_row(
        *("President, 2020, jointly", "McCartan", "", "", ""),
        f"{joint_lead:+.1f} nats",
        f"{JOINT_LEAD_TARGET_NATS:+}",
        format_outcome(joint_lead > JOINT_LEAD_TARGET_NATS),
    )


def print_variant_table(backtest: tossup.Backtest) -> None:
    """Print the Brier scores of MODEL_VARIANTS in an election-eve `backtest`."""
    offices = ("senate", "house", "governor")
    labels = [OFFICE_LABELS[office] for office in offices]
    print_header("Brier score on the races of 538 Classic", *labels)
    for model in MODEL_VARIANTS:
        rows = backtest.comparisons.filter(model=model, rival=CLASSIC)
        briers = [rows.filter(office=office)["brier"].item() for office in offices]
        print_row(f"`{model}`", *(f"{brier:.4f}" for brier in briers))


def print_betting_table(backtest: tossup.Backtest) -> None:
    """Print the betting results of the election-day runs in `backtest`."""
    print_header(
        "Market",
        "Bets",
        "Profit at $1 per bet",
        "Return at a quarter of the Kelly stakes",
    )
    for run in backtest.runs.drop_nulls("bets").to_dicts():
        flat_profit, kelly_profit = run["flat_profit"], run["kelly_profit"]
        print_row(
            f"{OFFICE_LABELS[run['office']]}, {run['year']}",
            str(run["bets"]),
            f"{flat_profit:+.2f} ({format_outcome(flat_profit > 0).lower()})",
            f"{kelly_profit:+.1%} ({format_outcome(kelly_profit > 0).lower()})",
        )


def print_cycle_table(backtest: tossup.Backtest) -> None:
    """Print the scores of each year and office in an election-eve `backtest`."""
    print_header("Brier (RMSE)", *OFFICE_LABELS.values())
    runs = backtest.runs.filter(model="tossup")
    for year in runs["year"].unique().sort():
        scores = {
            office: f"{brier:.4f} ({rmse:.1f})"
            for office, brier, rmse in runs.filter(year=year)["office", "brier", "rmse"].rows()
        }
        print_row(str(year), *(scores.get(office, "") for office in OFFICE_LABELS))


def print_president_table() -> None:
    """Print the election-eve scores of each presidential election, on the 50 states and DC."""
    print_header(
        "Year", "Democrat's win probability", "RMSE", "Bias", "Brier", "Results in the 90% interval"
    )
    runs = [(year, None) for year in range(2000, 2025, 4)] + [(2016, "polls-2016-huffpost")]
    for year, polls in runs:
        win_probability, states = forecast_states(year, polls=polls)
        print_row(
            f"{year}, `{polls}`" if polls else str(year),
            f"{win_probability:.0%}",
            f"{compute_rmse(states):.2f}",
            f"{(states['margin'] - states['actual']).mean():+.1f}",
            f"{compute_brier(states):.4f}",
            f"{is_in_interval(states).sum()} of {states.height}",
        )


def print_horizon_table(backtest: tossup.Backtest) -> None:
    """Print the Brier score of each office and horizon in a `backtest` of one model."""
    summary = backtest.summary
    horizons = summary["days_before"].unique().sort()
    print_header("Brier (cycles)", *(f"{days} days before" for days in horizons))
    for (office,), rows in summary.group_by("office", maintain_order=True):
        scores = rows.sort("days_before")["brier", "cycles"].rows()
        print_row(OFFICE_LABELS[office], *(f"{brier:.4f} ({cycles})" for brier, cycles in scores))


def print_calibration_table(backtest: tossup.Backtest) -> None:
    """Print each office's calibration statistics in a `backtest` of one model."""
    print_header(
        *("Office", "Coverage of 90% intervals", "Expected range"),
        *("Excess Brier", "Expected range", "Outcome"),
    )
    for row in backtest.calibration.to_dicts():
        columns, is_met = [], True
        for metric, format_spec in (("coverage_90", ".1%"), ("excess_brier", "+.4f")):
            value, lower, upper = row[metric], row[f"{metric}_low"], row[f"{metric}_high"]
            columns += [f"{value:{format_spec}}", f"{lower:{format_spec}} to {upper:{format_spec}}"]
            is_met &= lower <= value <= upper
        print_row(OFFICE_LABELS[row["office"]], *columns, format_outcome(is_met))


def main() -> None:
    """Run the backtests, and print the tables in the order of the page."""
    election_eve = tossup.backtest(models=list(MODEL_VARIANTS), days_before=[1])
    all_horizons = tossup.backtest(models=["tossup"])
    print_benchmark_table(election_eve)
    print()
    print_variant_table(election_eve)
    print()
    print_betting_table(all_horizons)
    print()
    print_cycle_table(election_eve)
    print()
    print_president_table()
    print()
    print_horizon_table(all_horizons)
    print()
    print_calibration_table(all_horizons)


if __name__ == "__main__":
    main()
