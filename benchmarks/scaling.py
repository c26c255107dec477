"""Time each kind of input at its usual size and at ten times that. See docs/accuracy.md.

python benchmarks/scaling.py [--only TEXT]

Needs Linux and the catalog.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from simulated_polls import simulate_polls

import tossup

import synthetic
from markdown_tables import format_outcome, print_header, print_row
from tasks import Task
from timing import measure_commands

SCALE = 10
YEAR = "2024"  # of the forecast, which has every office


def generate_tasks(scale: int) -> Iterator[Task]:
    """Yield each task at `scale` times its usual size, writing its input files."""
    forecast = tossup.load(YEAR)
    directory = Path(str(scale))
    directory.mkdir()

    returns = synthetic.build_returns(forecast, snapshot_count=5 * scale)
    returns.write_csv(path := directory / "returns.csv")
    description = f"{returns.height:,} rows of returns"
    yield Task("project", description, [YEAR], {"returns": path})
    yield Task(
        "project", f"{description}, with the report", [YEAR], {"returns": path, "out": "live"}
    )

    events = synthetic.build_market(forecast, 50 * scale)["event"].to_list()
    yield Task("query", f"{len(events):,} events", [YEAR, *events])

    market = synthetic.build_market(forecast, 500 * scale)
    market.write_csv(path := directory / "market.csv")
    yield Task("bet", f"{market.height:,} contracts", [YEAR], {"market": path, "bankroll": 1000})

    for event_count, forecaster_count in ((1_000 * scale, 5), (200, 10 * scale)):
        events, winners = synthetic.build_named_events(event_count, forecaster_count)
        events.write_csv(path := directory / f"events-{forecaster_count}.csv")
        winners.write_csv(results_path := directory / f"winners-{forecaster_count}.csv")
        description = f"{event_count:,} named events by {forecaster_count} forecasters"
        yield Task("score", description, [str(path)], {"results": results_path})

    polls, results = synthetic.build_poll_record(1_000 * scale, 50 * scale)
    polls.write_csv(path := directory / "record.csv")
    results.write_csv(results_path := directory / "record-results.csv")
    description = f"{polls.height:,} polls by {50 * scale} pollsters"
    yield Task("pollsters", description, [], {"polls": path, "results": results_path})

    polls, _ = simulate_polls(
        [32, 25, 18, 10, 5],
        poll_count=1_000 * scale,
        day_count=365 * scale,
        pollster_count=50 * scale,
    )
    polls.write_csv(path := directory / "answers.csv")
    description = f"{polls.height:,} polls by {50 * scale} pollsters"
    yield Task("average", description, [str(path)], {"as_of": polls["end_date"].max()})

    results = synthetic.build_results(cycle_count=scale)
    results.write_csv(path := directory / "results.csv")
    yield Task("forecast", f"`--results`, {results.height:,} races", ["2028"], {"results": path})

    path = directory / "weball.txt"
    synthetic.write_filings(path, 4_000 * scale)
    description = f"`--fundraising`, {4_000 * scale:,} candidates"
    yield Task("forecast", description, ["house-2026"], {"fundraising": path})


def main() -> None:
    """Run the benchmark in a temporary directory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="run only the tasks whose label matches TEXT"
    )
    label_filter = parser.parse_args().only
    print_header(
        "Task, at ten times the usual size",
        "Usual, s",
        "Ten times, s",
        "Usual, MB",
        "Ten times, MB",
        "At most ten times the cost",
    )
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        tossup.forecast(YEAR, out=YEAR, report=False)
        for tasks in zip(generate_tasks(1), generate_tasks(SCALE), strict=True):
            if not re.search(label_filter, tasks[1].label):
                continue
            usual, large = measure_commands([task.build_command_line() for task in tasks])
            growth = max(
                large.wall_seconds / usual.wall_seconds, large.peak_memory_mb / usual.peak_memory_mb
            )
            print_row(
                tasks[1].label,
                *(f"{usage.wall_seconds:.1f}" for usage in (usual, large)),
                *(f"{usage.peak_memory_mb:,.0f}" for usage in (usual, large)),
                format_outcome(growth <= SCALE),
            )


if __name__ == "__main__":
    main()
