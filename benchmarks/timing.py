"""Measurement of the time and memory that a function call or a command uses.

Run as a script, this module runs the command in its arguments and prints its usage as JSON.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

# A task is repeated until it reaches either limit.
MAX_REPETITIONS = 5
TIME_BUDGET_SECONDS = 2.5
SINGLE_RUN_THRESHOLD_SECONDS = TIME_BUDGET_SECONDS


class ResourceUsage(NamedTuple):
    """The cost of one task.

    Attributes:
        wall_seconds: The elapsed time.
        cpu_seconds: The user and system CPU time of all threads.
        peak_memory_mb: The peak resident set size. It is measured only for a command.
    """

    wall_seconds: float
    cpu_seconds: float
    peak_memory_mb: float = 0


def measure_call(function: Callable[[], object]) -> ResourceUsage:
    """Measure a function in this process.

    The first call may import modules and read files, so it is discarded as a warm-up, unless it is
    too slow to repeat.

    Args:
        function: The function to call.

    Returns:
        The median usage.
    """

    def measure_once() -> ResourceUsage:
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        function()
        return ResourceUsage(time.perf_counter() - wall_start, time.process_time() - cpu_start)

    warm_up = measure_once()
    if warm_up.wall_seconds > SINGLE_RUN_THRESHOLD_SECONDS:
        return warm_up
    return _measure_medians([measure_once])[0]


def measure_commands(
    commands: Sequence[Sequence[object]], directories: Sequence[Path] | None = None
) -> list[ResourceUsage]:
    """Measure commands in new processes. They take turns, so that a change of load affects all.

    A child process inherits its parent's peak memory, so a small launcher process starts each run.

    Args:
        commands: Each program and its arguments.
        directories: The working directory of each. By default the current one.

    Returns:
        The median usage of each.
    """

    def measure_once(command: Sequence[object], directory: Path) -> ResourceUsage:
        launcher = [sys.executable, __file__, *map(str, command)]
        return ResourceUsage(*json.loads(subprocess.check_output(launcher, cwd=directory)))

    pairs = zip(commands, directories or [Path()] * len(commands), strict=True)
    return _measure_medians([partial(measure_once, *pair) for pair in pairs])


def _measure_medians(measurements: Sequence[Callable[[], ResourceUsage]]) -> list[ResourceUsage]:
    rounds: list[list[ResourceUsage]] = []
    remaining_seconds = TIME_BUDGET_SECONDS * len(measurements)
    while len(rounds) < MAX_REPETITIONS and remaining_seconds > 0:
        rounds.append([measure_once() for measure_once in measurements])
        remaining_seconds -= sum(usage.wall_seconds for usage in rounds[-1])
    return [
        ResourceUsage(*map(statistics.median, zip(*samples, strict=True)))
        for samples in zip(*rounds, strict=True)
    ]


def main() -> None:
    """Run the command in `sys.argv`, and print its usage as a JSON list."""
    command = sys.argv[1:]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, wait_status, usage = os.wait4(process.pid, 0)
    wall_seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(wait_status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    peak_memory_mb = usage.ru_maxrss / 1024  # Linux reports kilobytes.
    print(json.dumps(ResourceUsage(wall_seconds, usage.ru_utime + usage.ru_stime, peak_memory_mb)))


if __name__ == "__main__":
    main()
