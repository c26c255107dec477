"""Print the reproduced values of docs/published.md. Needs pyreadr and the catalog.

python benchmarks/published.py
"""

import numpy as np
import polars as pl
import pyreadr

import tossup
from tossup.datasets.catalog_tables import add_geography_columns, read_catalog_csv
from tossup.datasets.downloads import fetch_catalog_file
from tossup.datasets.results import load_catalog_results
from tossup.elections.election_id import ElectionId
from tossup.forecasters.two_sided import POOLED_WEIGHT_IF_TIED

from accuracy import compute_rmse
from markdown_tables import print_header, print_row

RACE_KEY = ["state", "seat"]
SWITCH_COMBINATIONS = {
    "None": (),
    "`fat-tails`": ("fat_tails",),
    "`undecided`": ("undecided",),
    "`correlation`": ("correlation",),
    "All three": ("fat_tails", "correlation", "undecided"),
}
TAIL_DRAW_COUNT = 400_000  # resolves a win probability of 0.001%


def print_switch_table() -> None:
    """Print the effect of each of the default model's switches in 2016."""
    print_header(
        "Settings turned on",
        "Trump's win probability",
        "Log likelihood of the winners",
        "Log likelihood of the margins",
    )
    for label, switches in SWITCH_COMBINATIONS.items():
        options = {"model": "independent", "settings": dict.fromkeys(switches, True)}
        control = tossup.forecast("president-2016", draws=TAIL_DRAW_COUNT, **options).control
        forecast = tossup.forecast("president-2016", **options)
        (score,) = tossup.score(forecast, election="president-2016").to_dicts()
        print_row(
            label,
            f"{control['president']['p_rep']:.3%}",
            f"{score['map_log_likelihood']:.1f}",
            f"{score['joint_log_likelihood']:.1f}",
        )


def print_meta_margin_table() -> None:
    """Print Clinton's win probability for several values of the Meta-Margin's error."""
    errors = (0.5, 1.0, 1.5, 2.0, 3.0, 5.0)
    error_labels = [f"`error` = {errors[0]:g}", *(f"{error:g}" for error in errors[1:])]
    print_header("Source", "Meta-Margin", "Median electoral votes", *error_labels)
    for polls in (None, "polls-2016-huffpost"):
        forecast = tossup.forecast("president-2016", model="meta-margin", polls=polls)
        meta_margin = forecast.figures["meta_margin"]
        win_probabilities = dict(forecast.tables["error_curve"].rows())
        print_row(
            f"`--polls {polls}`" if polls else "Built-in polls",
            f"{'D' if meta_margin > 0 else 'R'}+{abs(meta_margin):.1f}",
            str(forecast.figures["median_electors"]),
            *(f"{win_probabilities[error]:.1%}" for error in errors),
        )


def print_two_sided_results() -> None:
    """Compare the two-sided ensemble with its published forecast of 2020."""
    forecast = tossup.forecast("president-2020", model="two-sided")
    states = forecast.tables["states"]
    published = pl.DataFrame(
        pyreadr.read_r(fetch_catalog_file("two-sided-published"))[None].to_dict("list")
    )
    matched = add_geography_columns(published, "state").join(states, on="state")
    differences = matched["dem", "rep"].to_numpy() - matched["dem_share", "rep_share"].to_numpy()
    print(
        f"Maximum difference from the published shares of {matched.height} states: "
        f"{np.abs(differences).max():.1g}"
    )
    print("Electoral votes and toss-ups:", forecast.figures)
    untied_states = states.filter(pl.col("weight") != POOLED_WEIGHT_IF_TIED)
    print("Weights of the pooled regression:", untied_states["state", "weight"].rows())
    print("Margins:", states.filter(pl.col("margin_of_all").abs() < 3)["state", "margin_of_all"])
    for seed in range(1, 6):
        rerun = tossup.forecast("president-2020", model="two-sided", seed=seed, draws=10)
        print(f"Toss-ups with seed {seed}:", *rerun.figures["toss_ups"])


def print_blairvoyance_results() -> None:
    """Compare Blairvoyance, under each setting, with its published forecast of 2018."""
    print_header(
        *("Run", "Probability of Democratic control", "Expected seats", "Standard deviation"),
        *("Skewness", "RMSE in unpolled seats", "Brier"),
    )
    results = load_catalog_results(ElectionId("house", 2018))
    results = results.select(*RACE_KEY, "dem_won", actual="margin")
    forecasts = {
        label: tossup.forecast("house-2018", model="blairvoyance", settings=settings, draws=200_000)
        for label, settings in (
            ("Reproduced", {}),
            ("`--set interpolation=off`", {"interpolation": False}),
            ("`--set repair=on`", {"repair": True}),
        )
    }
    for label, forecast in forecasts.items():
        races = forecast.races.join(results, on=RACE_KEY)
        unpolled = races.filter(pl.col("unopposed").is_null(), polls=0)
        print_row(
            label,
            f"{forecast.control['house']['p_dem']:.1%}",
            f"{forecast.control['house']['mean_dem']:.1f}",
            f"{forecast.figures['seats_sd']:.1f}",
            f"{forecast.figures['seats_skew']:+.2f}",
            f"{compute_rmse(unpolled):.2f}",
            f"{((races['p_dem'] - races['dem_won']) ** 2).mean():.4f}",
        )

    reproduced, _, repaired = (forecast.races for forecast in forecasts.values())
    published = pl.read_json(fetch_catalog_file("polistat-published"))["fields"].struct.unnest()
    matched = add_geography_columns(published, "district").join(reproduced, on=RACE_KEY)
    max_difference = (matched["dem_share"] / 100 - matched["dem_perc"]).abs().max()
    print(f"Maximum difference from the {matched.height} published shares: {max_difference:.1g}")
    changes = (repaired["margin"] - reproduced["margin"]).abs().filter(reproduced["polls"] == 0)
    print(
        f"The repair moves unpolled margins by {changes.mean():.2f} points on average, and "
        f"{changes.max():.2f} at most"
    )


def print_interpolation_results() -> None:
    """Repeat Polistat's evaluation of the interpolation alone, as of 1 November 2018."""
    bin_edges = np.arange(-60, 61, 15)
    for repair in (False, True):
        forecast = tossup.forecast(
            "house-2018", model="blairvoyance", as_of="2018-11-01", settings={"repair": repair}
        )
        districts = forecast.tables["districts"]
        print(f"Interpolation alone, repair={repair}:", forecast.figures)
        correlation = districts.select(pl.corr("interpolated", "bigmood")).item()
        print("Correlation with bigmood:", correlation)
        example_seats = districts.filter((pl.col("bigmood") - 28).abs() < 2, polls=0)
        print("Weight of the interpolation in a D+28 seat:", example_seats["weight"].mean())
        for column in ("interpolated", "bigmood"):
            counts, _ = np.histogram(districts[column], bin_edges)
            print(f"Histogram of {column}, from -60 to 60 points:", counts)


def print_cantor_weighting_table() -> None:
    """Print the accuracy of CANTOR's two weightings in the House elections of 2018 to 2024."""
    print_header("`weighting`", "Winners predicted correctly, House of 2018 to 2024", "Brier")
    for weighting in ("lite", "classic"):
        tables = []
        for election in ("house-2018", "house-2020", "house-2022", "house-2024"):
            settings = {"weighting": weighting}
            forecast = tossup.forecast(election, model="cantor", settings=settings, draws=999)
            tables.append(
                tossup.score(forecast, election=election).table["called", "races", "brier"]
            )
        scores = pl.concat(tables)
        accuracy = scores["called"].sum() / scores["races"].sum()
        print_row(f"`{weighting}`", f"{accuracy:.1%}", f"{scores['brier'].mean():.4f}")


def load_published_cantor_margins() -> pl.DataFrame:
    """Load FiveThirtyEight's CANTOR margins of 2022, as `state`, `seat` and `published`."""
    steps = add_geography_columns(read_catalog_csv("cantor-2022"), "district")
    return steps.filter(displaystep=2).select(*RACE_KEY, published="margin")


def print_cantor_comparison_table() -> None:
    """Compare the reconstruction of CANTOR with FiveThirtyEight's margins of 2022."""
    results = load_catalog_results(ElectionId("house", 2022)).select(*RACE_KEY, actual="margin")
    contested = (
        tossup.forecast("house-2022", model="cantor")
        .races.filter(pl.col("unopposed").is_null())
        .join(load_published_cantor_margins(), on=RACE_KEY)
        .join(results, on=RACE_KEY)
        .drop_nulls(["published", "actual"])
    )
    print_header(
        *("Contested districts", "Number", "Correlation", "Mean of reproduced minus published"),
        *("Mean absolute difference", "RMSE, reproduced", "RMSE, published"),
    )
    competitive = contested.filter(pl.col("published").abs() < 15)
    for label, races in (("All", contested), ("Within 15 points", competitive)):
        differences = races["cantor"] - races["published"]
        print_row(
            label,
            str(races.height),
            f"{races.select(pl.corr('cantor', 'published')).item():.3f}",
            f"{differences.mean():+.1f}",
            f"{differences.abs().mean():.1f}",
            f"{compute_rmse(races, 'cantor'):.1f}",
            f"{compute_rmse(races, 'published'):.1f}",
        )


def main() -> None:
    """Print the sections in the order of the page."""
    for print_section in (
        print_switch_table,
        print_meta_margin_table,
        print_two_sided_results,
        print_blairvoyance_results,
        print_interpolation_results,
        print_cantor_weighting_table,
        print_cantor_comparison_table,
    ):
        print_section()
        print()


if __name__ == "__main__":
    main()
