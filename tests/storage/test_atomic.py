"""Kills, full disks and concurrent saves, in real processes, leave a complete directory."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import tossup
from tossup import TossupError
from tossup.storage import atomic

from support import limit_file_size, read_directory_contents, simulate_polls

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")

# Each file system change of a save raises one of these audit events first. The script kills itself
# after the number of changes in its argument.
KILLED_SAVE_SCRIPT = """
import os, signal, sys, tossup
forecast, remaining_changes = tossup.load("new"), int(sys.argv[1])

def count_change(event, arguments):
    global remaining_changes
    is_change = event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "ctypes.dlsym")
    if is_change or event == "open" and "out.new-" in str(arguments[0]):
        remaining_changes -= 1
        if remaining_changes < 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.dont_write_bytecode = True
sys.addaudithook(count_change)
tossup.save(forecast, "out", report=False)
"""
# The script prints a line when it is ready, and starts when its standard input closes.
REPEATED_SAVE_SCRIPT = """
import sys, tossup
forecast = tossup.load(sys.argv[1])
print(flush=True)
sys.stdin.read()
for _ in range(15):
    tossup.save(forecast, "out", report=False)
"""


@pytest.fixture(scope="module")
def forecasts():
    """Two different forecasts, each at the index of its seed."""
    return [
        tossup.forecast("president-2016", polls=simulate_polls(9, seed=seed), draws=50, seed=seed)
        for seed in (0, 1)
    ]


@pytest.fixture
def directories(forecasts):
    """The directories "old" and "new", and "out", which is "old" with a user's file."""
    old, new = forecasts
    for name, forecast in (("old", old), ("new", new), ("out", old)):
        tossup.save(forecast, name, report=False)
    Path("out/drafts").mkdir()
    Path("out/drafts/story.txt").write_text("user data")


def identify_saved_forecast(forecasts):
    """Return the seed of the forecast in "out", and assert that all its tables match that seed."""
    loaded = tossup.load("out")
    for name in ("races", "draws", "polls", "history"):
        assert getattr(loaded, name).equals(getattr(forecasts[loaded.seed], name))
    return loaded.seed


def test_killed_save_leaves_old_or_new_directory(forecasts, directories, monkeypatch):
    seeds = []
    for change_count in range(0, 100, 3):
        tossup.save(forecasts[0], "out", report=False)
        process = subprocess.run([sys.executable, "-c", KILLED_SAVE_SCRIPT, str(change_count)])
        assert process.returncode == -signal.SIGKILL
        seeds.append(identify_saved_forecast(forecasts))
        assert Path("out/drafts/story.txt").read_text() == "user data"
        if seeds[-1] == 1:
            break
    assert seeds[-4:] == [0, 0, 0, 1]

    assert list(Path().glob(".out.*"))
    monkeypatch.setattr(atomic, "STALE_STAGING_SECONDS", 0)
    tossup.save(forecasts[0], "out", report=False)
    assert sorted(path.name for path in Path().iterdir()) == ["new", "old", "out"]


def test_full_disk_leaves_old_directory(forecasts, directories):
    Path("out/drafts/photo.jpg").write_bytes(bytes(3_000_000))
    expected_contents = read_directory_contents()
    for max_file_size in sorted({len(data) - 1 for data in expected_contents.values()}):
        with (
            pytest.raises(TossupError, match=r"Cannot write .* It is unchanged"),
            limit_file_size(max_file_size),
        ):
            tossup.save(forecasts[1], "out", report=False)
        assert read_directory_contents() == expected_contents


def test_full_disk_on_first_save_leaves_no_directory(forecasts):
    with pytest.raises(TossupError, match="Cannot write"), limit_file_size(1000):
        tossup.save(forecasts[0], "out", report=False)
    assert list(Path().iterdir()) == []


def test_concurrent_saves_succeed_and_loads_are_consistent(forecasts, directories):
    user_files = [Path(f"out/drafts/{index}.txt") for index in range(50)]
    for file in user_files:
        file.write_text("user data")
    command = [sys.executable, "-c", REPEATED_SAVE_SCRIPT]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([*command, "old"], **pipes) as old_writer,
        subprocess.Popen([*command, "new"], **pipes) as new_writer,
    ):
        for process in (old_writer, new_writer):
            process.stdout.readline()
        for process in (old_writer, new_writer):
            process.stdin.close()
        while old_writer.poll() is None or new_writer.poll() is None:
            assert identify_saved_forecast(forecasts) in (0, 1)
    assert (old_writer.returncode, new_writer.returncode) == (0, 0)
    assert [file.read_text() for file in user_files] == ["user data"] * 50
    assert sorted(path.name for path in Path().iterdir()) == ["new", "old", "out"]


def test_concurrent_save_during_listing_loses_no_user_file(forecasts, directories, monkeypatch):
    scandir = os.scandir

    def scan_then_save(directory):
        listing = scandir(directory)
        if not isinstance(directory, int) and Path(directory).name == "drafts":
            monkeypatch.setattr(os, "scandir", scandir)
            tossup.save(forecasts[0], "out", report=False)
        return listing

    monkeypatch.setattr(os, "scandir", scan_then_save)
    tossup.save(forecasts[1], "out", report=False)
    assert os.scandir is scandir
    assert identify_saved_forecast(forecasts) == 1
    assert Path("out/drafts/story.txt").read_text() == "user data"


def test_keyboard_interrupt_leaves_no_partial_files(forecasts, directories):
    class InterruptingDict(dict):
        def items(self):
            os.kill(os.getpid(), signal.SIGINT)

    expected_contents = read_directory_contents()
    with pytest.raises(KeyboardInterrupt):
        tossup.save(replace(forecasts[1], tables=InterruptingDict()), "out", report=False)
    assert read_directory_contents() == expected_contents
