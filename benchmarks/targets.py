"""Print each target that depends on the fitted parameters, with its value. Needs the catalog.

python benchmarks/targets.py [--refit]

`accuracy.py` prints the Brier targets of docs/accuracy.md; these are the others. A missed target
is reported, never relaxed, and does not change the exit status.
"""

import argparse
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import tossup
from tossup.datasets.catalog_tables import add_geography_columns, read_catalog_csv
from tossup.elections.election import get_election_day
from tossup.storage.parameter_files import SHIPPED_PATH, read_entries

from accuracy import compute_brier, compute_rmse, forecast_states, is_in_interval, join_results
from markdown_tables import format_outcome, print_header, print_row

# The Economist's backtests of 2008 to 2016, and FiveThirtyEight's forecast of 2020.
BENCHMARK_RMSE = {2008: 4.58, 2012: 4.50, 2016: 5.56, 2020: 5.39}
MODEL_ELECTIONS = {
    "independent": "senate-2020",
    "meta-margin": "president-2016",
    "two-sided": "president-2012",
    "blairvoyance": "house-2018",
    "cantor": "house-2020",
}


def print_target(
    metric: str, value: float, *, lower: float = -np.inf, upper: float = np.inf
) -> None:
    """Print the row of `metric`. Its target is met if `lower < value < upper`."""
    bounds = ((">", lower), ("<", upper))
    target = " and ".join(f"{sign} {bound:.4g}" for sign, bound in bounds if np.isfinite(bound))
    print_row(metric, target, f"{value:.4g}", format_outcome(lower < value < upper))


def print_president_targets() -> None:
    """Evaluate election-eve presidential forecasts on the 50 states and DC."""
    states_by_year = {year: forecast_states(year)[1] for year in BENCHMARK_RMSE}
    for year, states in states_by_year.items():
        print_target(f"president-{year}: RMSE", compute_rmse(states), upper=BENCHMARK_RMSE[year])
    for year in (2008, 2012):
        print_target(f"president-{year}: Brier", compute_brier(states_by_year[year]), upper=0.25)
    coverage = is_in_interval(pl.concat(states_by_year.values())).mean()
    print_target("president, 2008 to 2020: 90% interval coverage", coverage, lower=0.8)


def print_congress_targets(office: str) -> None:
    """Evaluate election-eve forecasts of `office` in the years that 538 Classic covers."""
    classic = read_catalog_csv("forecast-538-classic").filter(office=office.title())
    frames = []
    for year in classic["year"].unique():
        forecast = tossup.forecast(
            f"{office}-{year}", as_of=get_election_day(year) - timedelta(1), draws=10
        )
        frames.append(
            join_results(forecast).with_columns(
                year=year, district=pl.col("seat") if office == "house" else 0
            )
        )
    races, key = pl.concat(frames), ["year", "state", "district"]
    contested = races.drop_nulls("actual").filter(pl.col("unopposed").is_null())
    coverage = is_in_interval(contested).mean()
    print_target(f"{office}: 90% interval coverage", coverage, lower=0.8, upper=0.98)
    if office == "house":
        # The House's Brier target in accuracy.py already requires a lead of 0.003 over Classic.
        unpolled = contested.filter(polls=0)
        slope = np.polyfit(unpolled["margin"], unpolled["actual"], 1)[0]
        print_target("house: calibration slope, unpolled races", slope, lower=0.95, upper=1.05)
        return
    matched = races.filter(pl.len().over(key) == 1).join(classic.select(*key, "dem_prob"), on=key)
    matched = matched.filter((pl.col("race") != "senate-ME-1") | (pl.col("year") != 2018))
    classic_brier, tossup_brier = (
        ((matched[column] - matched["dem_won"]) ** 2).mean() for column in ("dem_prob", "p_dem")
    )
    print_target(f"{office}: Brier, against 538 Classic's", tossup_brier, upper=classic_brier)


def print_published_model_targets() -> None:
    """Evaluate each published model, and the imputation audit."""
    for model, election in MODEL_ELECTIONS.items():
        forecast = tossup.forecast(election, model=model, draws=600)
        (score,) = tossup.score(forecast, election=election).to_dicts()
        print_target(f"{election}, `{model}`: Brier", score["brier"], upper=0.12)

    control = tossup.forecast("president-2016", model="independent").control["president"]
    print_target("president-2016, `independent`: p_rep", control["p_rep"], upper=0.01)

    steps = add_geography_columns(read_catalog_csv("cantor-2022"), "district").filter(displaystep=2)
    races = tossup.forecast("house-2022", model="cantor", draws=200).races
    matched = races.filter(pl.col("unopposed").is_null()).join(
        steps.select("state", "seat", published="margin"), on=["state", "seat"]
    )
    correlation = matched.select(pl.corr("cantor", "published")).item()
    print_target("house-2022, `cantor`: correlation with 538's margins", correlation, lower=0.97)

    slope = tossup.audit("house-2022").summary.filter(method="tossup")["slope"].item()
    print_target("house-2022: calibration slope in the audit", slope, upper=1.1)


def print_plausibility_targets() -> None:
    """Compare the 2016 forecast with what analysts expected of that election."""
    forecast = tossup.forecast("president-2016")
    power = dict(forecast.pivots["race", "voter_power"].rows())
    for higher, lower in (("NH", "FL"), ("FL", "CA")):
        difference = power[f"president-{higher}"] - power[f"president-{lower}"]
        print_target(f"president-2016: voter power, {higher} minus {lower}", difference, lower=0)

    scenarios = forecast.scenarios["president"]
    difference = scenarios["dem_wins_only_the_vote"] - scenarios["rep_wins_only_the_vote"]
    print_target("president-2016: P(wins only the popular vote), D minus R", difference, lower=0)

    similar = tossup.explain(forecast, "WI").similar["race"]
    funded = tossup.allocate(forecast, side="R", budget=50e6).races["race"][:4]
    for metric, races, expected_states in (
        ("races most similar to WI", similar, ("MI", "MN")),
        ("four largest allocations of $50m for R", funded, ("PA", "NH")),
    ):
        states = [race.removeprefix("president-") for race in races]
        print_row(
            f"president-2016: {metric}",
            f"include {' and '.join(expected_states)}",
            " ".join(states),
            format_outcome(set(expected_states) <= set(states)),
        )


def print_refit_targets() -> None:
    """Refit every year from the default values, and compare with the shipped parameters."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "refit.json")
        tossup.fit(out=path)
        refit = read_entries(path)
    differences = [
        abs(refit[key]["parameters"][name] - value)
        for key, entry in read_entries(SHIPPED_PATH).items()
        for name, value in entry["parameters"].items()
    ]
    print_target("refit: max difference in any parameter", max(differences), upper=0.02)


def main() -> None:
    """Print all targets as one table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--refit", action="store_true", help="also refit every year from the default values"
    )
    arguments = parser.parse_args()
    print_header("Metric", "Target", "Value", "Outcome")
    print_president_targets()
    for office in ("house", "senate", "governor"):
        print_congress_targets(office)
    print_published_model_targets()
    print_plausibility_targets()
    if arguments.refit:
        print_refit_targets()


if __name__ == "__main__":
    main()
