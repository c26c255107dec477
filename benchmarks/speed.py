"""Time every command and its Python function. Prints the speed tables of docs/accuracy.md.

python benchmarks/speed.py [--peers] [--only TEXT] [--previous EXECUTABLE]

Needs Linux and the catalog, and takes about ten minutes. With --previous, each row has the ratio to
an earlier version's time, on the same inputs. --peers also needs kronikas, scoringrules and numba.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from tossup.datasets.catalog import EXAMPLE_POLLS_PATH
from tossup.datasets.results import load_catalog_results
from tossup.elections.election_id import ElectionId
from tossup.stats.multivariate_scores import compute_energy_score, compute_variogram_score

import synthetic
from markdown_tables import format_outcome, print_header, print_row
from tasks import TOSSUP_EXECUTABLE, Task
from timing import ResourceUsage, measure_call, measure_commands

# The target: a command that took over MIN_TARGET_SECONDS takes at most MAX_TIME_RATIO of that.
MIN_TARGET_SECONDS, MAX_TIME_RATIO = 1, 0.5
NEW_COMMANDS = ("average", "pollsters", "query", "bet", "project")  # since commit 7629af1
SAVED_ELECTIONS = ("president-2016", "2020")
PREVIOUS_DIRECTORY = Path("previous")  # the earlier version's working directory
MODEL_ELECTIONS = {
    "meta-margin": "president-2016",
    "independent": "president-2016",
    "two-sided": "president-2020",
    "blairvoyance": "house-2018",
    "cantor": "house-2022",
}
KRONIKAS_SCRIPT = """
from kronikas import ElectionForecast
ElectionForecast("kronikas.csv", "2016-11-08", today="2016-11-07").run()
"""


def generate_forecast_tasks() -> Iterator[Task]:
    """Yield the `forecast` tasks, writing their input files in the working directory."""
    for election in ("president-2016", "senate-2022", "house-2018", "2020"):
        yield Task("forecast", f"`{election}`", [election])
    for election in ("president-2016", "2020"):
        yield Task("forecast", f"`{election}`, with the report", [election], {"out": "report"})

    path = Path("replicated.csv")
    synthetic.write_replicated_polls(path)
    description = "2016, ten times the polls and pollsters"
    yield Task("forecast", description, ["president-2016"], {"polls": path})
    for poll_count, pollster_count in ((2_000, 300), (20_000, 3_000)):
        path = Path(f"{poll_count}.csv")
        synthetic.write_random_polls(
            path, "house-2026", poll_count=poll_count, pollster_count=pollster_count
        )
        description = f"House, {poll_count:,} synthetic polls by {pollster_count:,} pollsters"
        yield Task("forecast", description, ["house-2026"], {"polls": path})

    yield Task("forecast", "2016, 400,000 draws", ["president-2016"], {"draws": 400_000})
    for model, election in MODEL_ELECTIONS.items():
        yield Task("forecast", f"`{election}`, `{model}`", [election], {"model": model})
    winners = load_catalog_results(ElectionId("house", 2018))["state", "seat", "dem_won"]
    winners.sample(400, seed=0).write_csv("winners.csv")
    yield Task(
        "forecast", "`house-2018`, given 400 seats", ["house-2018"], {"given": "winners.csv"}
    )


def generate_other_tasks() -> Iterator[Task]:
    """Yield the other commands' tasks, writing their input files in the working directory."""
    budget = {"side": "R", "budget": "100m"}
    yield Task("explain", "2016", ["president-2016", "PA"])
    yield Task("explain", "every office of 2020", ["2020", "TX-7"])
    yield Task("allocate", "2016", ["president-2016"], budget)
    yield Task("allocate", "the House of 2020", ["2020"], budget | {"office": "house"})
    yield Task("chart", "2016's map", ["president-2016", "margin"])
    yield Task("chart", "2020's districts", ["2020", "margin"], {"office": "house"})
    yield Task("races", "`senate-2026`", ["senate-2026"])
    yield Task("races", "`2026`", ["2026"])

    yield Task("average", "2016's national polls", [str(EXAMPLE_POLLS_PATH)], {"race": "US"})
    yield Task("pollsters", "the public record")
    yield Task("query", "2016", ["president-2016", "president=R and US>0"])
    Path("prices.csv").write_text("event,price\nPA=D,0.8\nFL=R,0.4\npresident=D,0.78\n")
    yield Task("bet", "2016", ["president-2016"], {"market": "prices.csv", "bankroll": 1000})
    Path("returns.csv").write_text("state,county,dem,rep,reporting\nPA,Erie,58100,60000,100\n")
    yield Task("project", "2016", ["president-2016"], {"returns": "returns.csv", "out": "night"})

    president, house = {"election": "president-2016"}, {"election": "house-2018"}
    yield Task("score", "tossup's forecast directory for 2016", ["president-2016"], president)
    yield Task("score", "538's three House forecasts of 2018", ["forecast-2018-538"], house)
    for file_name, draw_count in (("draws.csv", 10_000), ("draws.parquet", 50_000)):
        synthetic.write_house_draws(Path(file_name), draw_count)
        description = f"a House forecast of {draw_count:,} draws, in `{file_name}`"
        yield Task("score", description, [file_name], house)

    yield Task("audit", "one election", ["house-2022"])
    yield Task("audit", "all four")
    # The models are named, because an earlier version's default has fewer.
    models = ["tossup", "independent", "tossup+joint", "tossup+hindsight"]
    options = {"years": [2022], "models": models}
    yield Task("backtest", "the Senate of 2022, four models", ["senate"], options)
    # In other years this version has polls at more horizons.
    options = {"years": [2018, 2020, 2022], "models": ["tossup"]}
    yield Task("backtest", "every office from 2018 to 2022, tossup's model", [], options)
    yield Task("fit", "2008", [], {"years": [2008]})
    yield Task("data", "the whole catalog")


def print_task_timings(label_filter: str, previous: Path | None) -> None:
    """Print the start-up costs, and then the cost of each task.

    Args:
        label_filter: Only tasks whose label matches this regular expression are run.
        previous: The `tossup` executable of an earlier version, to time beside this one.
    """
    tasks = [*generate_forecast_tasks(), *generate_other_tasks()]
    versions = {Path(): TOSSUP_EXECUTABLE}
    if previous:
        shutil.copytree(".", PREVIOUS_DIRECTORY)
        versions[PREVIOUS_DIRECTORY] = previous
    # An earlier version cannot open a later one's directories, so each saves its own.
    for (directory, executable), election in product(versions.items(), SAVED_ELECTIONS):
        command_line = [executable, "forecast", election, "--out", election, "--no-report"]
        subprocess.run(command_line, cwd=directory, check=True, capture_output=True)

    print_header(
        "Task",
        "Python call, s",
        "Command, s",
        "CPU time, s",
        "Peak memory, MB",
        "Earlier version, s",
        "Ratio",
        "Target",
    )
    imports = "import numpy, scipy.linalg, polars"
    for label, command_line in (
        ("`tossup --help`", [TOSSUP_EXECUTABLE, "--help"]),
        (f"`{imports}`", [sys.executable, "-c", imports]),
    ):
        print_row(label, "", *_format_usage(*measure_commands([command_line])))
    for task in tasks:
        if re.search(label_filter, task.label):
            directories = list(versions)[: 1 if task.command in NEW_COMMANDS else None]
            command_lines = [task.build_command_line(versions[path]) for path in directories]
            usages = measure_commands(command_lines, directories)
            call_seconds = measure_call(task.call_function).wall_seconds
            print_row(task.label, f"{call_seconds:.2f}", *_format_usage(*usages))


def compare_with_kronikas() -> None:
    """Print the row that compares the two libraries on one state's polls."""
    polls = pl.read_csv(EXAMPLE_POLLS_PATH, infer_schema=False).filter(state="Pennsylvania")
    polls.write_csv("tossup.csv")
    polls.select(
        "pollster",
        date="enddate",
        sample_size="samplesize",
        Clinton="rawpoll_clinton",
        Trump="rawpoll_trump",
    ).write_csv("kronikas.csv")
    description = "Pennsylvania's 2016 polls, as a command"
    task = Task("forecast", description, ["president-2016"], {"polls": "tossup.csv"})
    tossup_usage, library_usage = measure_commands(
        [task.build_command_line(), [sys.executable, "-c", KRONIKAS_SCRIPT]]
    )
    _print_comparison(
        description,
        "kronikas",
        tossup_seconds=tossup_usage.wall_seconds,
        library_seconds=library_usage.wall_seconds,
    )


def compare_with_scoringrules() -> None:
    """Print the rows that compare the multivariate scores with scoringrules' numba versions."""
    import scoringrules

    # scoringrules 0.12 deprecates `backend` for `set_config`, but 0.10 uses numba only if given it.
    options = {}
    if hasattr(scoringrules, "set_config"):
        scoringrules.set_config(numba=True)
    else:
        options["backend"] = "numba"
    scores = (
        ("Energy", compute_energy_score, partial(scoringrules.es_ensemble, **options)),
        ("Variogram", compute_variogram_score, partial(scoringrules.vs_ensemble, **options)),
    )
    for draw_count, race_count in ((20_000, 56), (5_000, 435)):
        margins = synthetic.sample_margins(draw_count + 1, race_count).astype(float)
        actual, draws = margins[0], margins[1:]
        for name, tossup_score, library_score in scores:
            # This check also triggers numba's compilation, which is therefore not timed.
            assert np.isclose(library_score(actual, draws[:499]), tossup_score(draws[:499], actual))
            _print_comparison(
                f"{name} score, {draw_count:,} draws of {race_count} races",
                "scoringrules",
                tossup_seconds=measure_call(partial(tossup_score, draws, actual)).wall_seconds,
                library_seconds=measure_call(partial(library_score, actual, draws)).wall_seconds,
            )


def _format_usage(usage: ResourceUsage, previous: ResourceUsage | None = None) -> list[str]:
    """Format a command's usage, and its comparison with the earlier version's."""
    columns = [
        f"{usage.wall_seconds:.2f}",
        f"{usage.cpu_seconds:.2f}",
        f"{usage.peak_memory_mb:.0f}",
    ]
    if previous is None:
        return [*columns, "", "", ""]
    ratio = usage.wall_seconds / previous.wall_seconds
    has_target = previous.wall_seconds > MIN_TARGET_SECONDS
    outcome = format_outcome(ratio <= MAX_TIME_RATIO) if has_target else "None"
    return [*columns, f"{previous.wall_seconds:.2f}", f"{ratio:.2f}", outcome]


def _print_comparison(
    label: str, library: str, *, tossup_seconds: float, library_seconds: float
) -> None:
    speed_up = library_seconds / tossup_seconds
    print_row(label, library, f"{library_seconds:.1f}", f"{tossup_seconds:.2f}", f"{speed_up:,.0f}")


def main() -> None:
    """Run the benchmark in a temporary directory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", action="store_true", help="also time two other libraries")
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="run only the tasks whose label matches TEXT"
    )
    parser.add_argument("--previous", type=Path, help="an earlier version's tossup executable")
    arguments = parser.parse_args()
    previous = arguments.previous and arguments.previous.absolute()
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        print_task_timings(arguments.only, previous)
        if arguments.peers:
            print()
            print_header("Task", "Library", "Library's time, s", "tossup's time, s", "Speed-up")
            compare_with_kronikas()
            compare_with_scoringrules()


if __name__ == "__main__":
    main()
