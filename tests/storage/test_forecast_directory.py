"""Saving and loading forecasts: the format, models' tables, and the safety of users' files."""

import json
import re
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tossup
from tossup import TossupError
from tossup.elections.control import Chamber
from tossup.forecasts.forecast import VicePresident
from tossup.storage import atomic, forecast_directory
from tossup.storage.forecast_directory import list_forecast_files
from tossup.storage.forecast_format import FORMAT_VERSION

from support import read_directory_contents, simulate_polls

# One directory for each format, written by the release that introduced it. Never edit them.
RELEASED_FORMATS = Path(__file__).parent / "saved"
TABLE = pl.DataFrame({"term": ["lean", "swing"], "value": [0.5, -2.0]})
STANDARD_FILES = {
    "summary.json",
    "races.csv",
    "polls.csv",
    "history.csv",
    "pivots.csv",
    "draws.parquet",
    "national_draws.parquet",
    "report.html",
    "model/races.parquet",
    "model/polls.parquet",
    "model/roster.parquet",
    "model/prior.parquet",
    "model/observations.parquet",
    "model/neighbours.parquet",
    "model/arrays.npz",
    "model/parameters.json",
}


@pytest.fixture(scope="module")
def forecast():
    polls = simulate_polls(40).with_columns(pl.col("pollster").replace("Firm 1", "=1+1"))
    return tossup.forecast("president-2016", polls=polls, draws=50, as_of="2016-10-20")


def list_files(directory):
    paths = Path(directory).rglob("*")
    return {path.relative_to(directory).as_posix() for path in paths if path.is_file()}


def read_json(path):
    return json.loads(Path(path).read_text())


def update_summary(directory, **changes):
    path = Path(directory, "summary.json")
    path.write_text(json.dumps(read_json(path) | changes))


def save_with_tables(forecast, *names):
    tossup.save(replace(forecast, tables=dict.fromkeys(names, TABLE)), "out", report=False)


def assert_json_close(actual, expected):
    """Assert equality, allowing rounding error in the floats that a save recomputes."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for key in expected:
            assert_json_close(actual[key], expected[key])
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_json_close(actual_item, expected_item)
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-12)
    else:
        assert actual == expected


def test_save_and_load_round_trip(forecast):
    loaded = tossup.load(tossup.save(forecast, "deep/out [1]", report=False))
    for name in ("races", "draws", "polls", "history"):
        assert_frame_equal(getattr(loaded, name), getattr(forecast, name), check_exact=True)
    for name in (
        *("election", "as_of", "seed", "control"),
        *("national", "notes", "inputs", "parameters"),
    ):
        assert getattr(loaded, name) == getattr(forecast, name)
    assert_frame_equal(loaded.control_history(), forecast.control_history())


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_released_format_loads(version):
    directory = RELEASED_FORMATS / f"format-{version}"
    loaded, summary = tossup.load(directory), read_json(directory / "summary.json")
    assert loaded.control["president"] == pytest.approx(summary["control"]["president"])
    assert loaded.polls_dropped == summary["polls_dropped"]
    expected_history = pl.read_csv(directory / "history.csv", try_parse_dates=True)
    assert_frame_equal(loaded.history, expected_history, abs_tol=1e-6)
    assert (tossup.save(loaded, "resaved") / "report.html").exists()


def test_resaving_released_format_preserves_every_table_array_and_summary_value():
    original = RELEASED_FORMATS / f"format-{FORMAT_VERSION}"
    resaved = tossup.save(tossup.load(original), "resaved", report=False)
    expected_files = STANDARD_FILES - {"report.html", "national_draws.parquet"}
    assert list_files(resaved) == list_files(original) == expected_files
    for file in list_files(original):
        actual_path, expected_path = resaved / file, original / file
        if file.endswith(".parquet"):
            actual, expected = pl.read_parquet(actual_path), pl.read_parquet(expected_path)
            assert_frame_equal(actual, expected, check_exact=True)
        elif file.endswith(".csv"):
            assert_frame_equal(pl.read_csv(actual_path), pl.read_csv(expected_path), abs_tol=2e-6)
        elif file.endswith(".npz"):
            with np.load(actual_path) as actual, np.load(expected_path) as expected:
                assert actual.files == expected.files
                for key in expected.files:
                    np.testing.assert_array_equal(actual[key], expected[key], strict=True)
        elif file == "summary.json":
            expected = read_json(expected_path) | {"tossup": tossup.__version__}
            expected |= {"shift": 0.0, "assumptions": {}}  # added since, with these defaults
            expected["note_audiences"] = {
                note: {"reader_text": note, "caption": ""} for note in expected["notes"]
            }
            expected["created"] = date.fromtimestamp(expected_path.stat().st_mtime).isoformat()
            assert_json_close(read_json(actual_path), expected)
        else:
            assert read_json(actual_path) == read_json(expected_path)


def test_chambers_and_vice_president_are_saved_under_format_1_keys(forecast):
    """The released directory is of a presidential forecast, which has neither."""
    electors, margins = forecast.races["weight"].to_numpy(), forecast.draws.to_numpy()
    vice_president = VicePresident.from_draws(electors, margins)
    chambers = {"senate": Chamber(35, 30, "president")}
    tossup.save(
        replace(forecast, chambers=chambers, vice_president=vice_president), "out", report=False
    )
    assert read_json("out/summary.json")["chambers"] == {
        "senate": {"dem_holdovers": 35, "rep_holdovers": 30, "tie_break": "president"}
    }
    loaded = tossup.load("out")
    assert loaded.chambers == chambers
    with np.load("out/model/arrays.npz") as arrays:
        for actual in (arrays["electors"], loaded.vice_president.electors):
            np.testing.assert_array_equal(actual, electors)
        for actual in (arrays["winners"], loaded.vice_president.winners):
            np.testing.assert_array_equal(actual, vice_president.winners)


def test_files_have_documented_columns_and_keys(forecast):
    tossup.save(forecast, "out", report=False)
    races, summary = pl.read_csv("out/races.csv"), read_json("out/summary.json")
    assert races.columns[:8] == [
        *("race", "office", "state", "seat"),
        *("p_dem", "margin", "margin_p05", "margin_p95"),
    ]
    assert races.filter(state="ME")["race", "seat"].rows() == [
        ("president-ME", None),
        ("president-ME-1", 1),
        ("president-ME-2", 2),
    ]
    assert pl.read_parquet("out/draws.parquet").columns == races["race"].to_list()
    assert (summary["format"], summary["as_of"], summary["model"]) == (1, "2016-10-20", "tossup")
    assert set(summary["control"]["president"]) == {"p_dem", "p_rep", "p_tie", "mean_dem"}
    assert summary["polls_used"] + sum(summary["polls_dropped"].values()) == 40
    pollsters = set(pl.read_csv("out/polls.csv")["pollster"])
    assert "'=1+1" in pollsters
    assert "=1+1" not in pollsters


def test_resave_preserves_user_files_and_removes_stale_report(forecast):
    tossup.save(forecast, "out", report=False)
    user_files = [Path("out/notes.txt"), Path("out/drafts/races.csv"), Path("out/model/user.txt")]
    for file in [*user_files, Path("out/report.html")]:
        file.parent.mkdir(exist_ok=True)
        file.write_text("user data")
    tossup.save(forecast, "out", report=False)
    assert [file.read_text() for file in user_files] == ["user data"] * 3
    assert not Path("out/report.html").exists()
    assert list(Path().iterdir()) == [Path("out")]


def test_resave_removes_only_earlier_forecasts_tables(forecast):
    save_with_tables(forecast, "first", "shared")
    Path("out/tables/states.csv").write_text("user data")
    save_with_tables(forecast, "shared", "Second_table-2")
    assert list_files("out") - STANDARD_FILES == {
        "tables/shared.csv",
        "tables/Second_table-2.csv",
        "tables/states.csv",
        "model/table-shared.parquet",
        "model/table-Second_table-2.parquet",
    }
    tables = tossup.load("out").tables
    assert list(tables) == ["shared", "Second_table-2"]
    assert_frame_equal(tables["Second_table-2"], TABLE)


def test_save_removes_tables_of_concurrently_saved_forecast(forecast, monkeypatch):
    write_forecast = forecast_directory.write_forecast

    def write_after_concurrent_save(*arguments):
        monkeypatch.setattr(forecast_directory, "write_forecast", write_forecast)
        save_with_tables(forecast, "concurrent")
        write_forecast(*arguments)

    monkeypatch.setattr(forecast_directory, "write_forecast", write_after_concurrent_save)
    tossup.save(forecast, "out", report=False)
    assert list_files("out") <= STANDARD_FILES


def test_new_table_never_replaces_user_file(forecast):
    save_with_tables(forecast, "first")
    Path("out/tables/second.csv").write_text("user data")
    expected_contents = read_directory_contents()
    with pytest.raises(TossupError, match=r"would replace out.tables.second\.csv"):
        save_with_tables(forecast, "second")
    assert read_directory_contents() == expected_contents


@pytest.mark.parametrize("name", ["../races", "a/b", "a\\b", "", "a b", "a\n", "NUL", "x" * 101, 3])
def test_unsafe_table_name_raises(forecast, name):
    with pytest.raises(TossupError, match=re.escape(f"{name!r}, which is not a safe file name")):
        save_with_tables(forecast, name)
    assert list(Path().iterdir()) == []


def test_table_names_differing_only_in_case_raise(forecast):
    with pytest.raises(TossupError, match="tables named 'states' and 'States'"):
        save_with_tables(forecast, "states", "States")


@pytest.mark.parametrize("table_names", [["drafts/a"], ["../a"], [None], [["a"]], "a", None])
def test_invalid_tables_in_summary_fail_load_and_remove_no_user_file(forecast, table_names):
    tossup.save(forecast, "out", report=False)
    user_files = [Path("out/a.csv"), Path("out/tables/a.csv"), Path("out/tables/drafts/a.csv")]
    for file in user_files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("user data")
    update_summary("out", tables=table_names)
    with pytest.raises(TossupError, match="corrupt or incomplete"):
        tossup.load("out")
    tossup.save(forecast, "out", report=False)
    assert [file.read_text() for file in user_files] == ["user data"] * 3


@pytest.mark.parametrize("file", ["out", "out/thesis.txt", "out/summary.json"])
def test_save_never_replaces_path_that_is_not_a_forecast(forecast, file):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text('{"format": 1}')
    expected_contents = read_directory_contents()
    with pytest.raises(TossupError, match="will not replace"):
        tossup.save(forecast, "out")
    assert read_directory_contents() == expected_contents


def test_forecast_never_replaces_its_input(forecast):
    tossup.save(forecast, "out", report=False)
    simulate_polls(5).write_csv("out/polls.csv")
    with pytest.raises(TossupError, match=r"would replace out/polls\.csv"):
        tossup.forecast("president-2016", polls="out/polls.csv", out="out")


def test_input_check_covers_earlier_forecasts_tables(forecast):
    out = Path("out")
    assert set(list_forecast_files(out)) == STANDARD_FILES
    save_with_tables(forecast, "first")
    atomic.check_inputs_not_overwritten(out, list_forecast_files(out), ["out/tables/other.csv"])
    with pytest.raises(TossupError, match=r"would replace out/tables/first\.csv"):
        tossup.forecast("president-2016", polls="out/tables/first.csv", out=out)


def test_save_falls_back_to_two_renames_without_atomic_exchange(forecast, monkeypatch):
    monkeypatch.setattr(atomic, "_exchange_atomically", lambda *_: False)
    tossup.save(forecast, "out", report=False)
    Path("out/notes.txt").write_text("user data")
    tossup.save(replace(forecast, seed=7), "out", report=False)
    assert (tossup.load("out").seed, Path("out/notes.txt").read_text()) == (7, "user data")
    expected_contents, rename = read_directory_contents(), Path.rename

    def rename_unless_staging(path, target):
        if re.fullmatch(r"\.out\.new-\w+", path.name):
            raise OSError(28, "No space left on device")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", rename_unless_staging)
    with pytest.raises(TossupError, match="No space left"):
        tossup.save(forecast, "out", report=False)
    assert read_directory_contents() == expected_contents


def test_newer_format_is_neither_loaded_nor_replaced(forecast):
    tossup.save(forecast, "out", report=False)
    Path("out/summary.json").write_text(json.dumps({"format": FORMAT_VERSION + 1, "tossup": "9.0"}))
    expected_contents = read_directory_contents()
    message = f"out has format {FORMAT_VERSION + 1}, from tossup 9.0, .* Upgrade tossup"
    for command in (
        tossup.load,
        partial(tossup.save, forecast),
        partial(tossup.explain, race="PA"),
        partial(tossup.score, election="president-2016"),
    ):
        with pytest.raises(TossupError, match=message):
            command("out")
    assert read_directory_contents() == expected_contents


@pytest.mark.parametrize("fraction", [0, 0.5])
def test_load_rejects_truncated_file(forecast, fraction):
    tossup.save(forecast, "out", report=False)
    for file in [*Path("out/model").iterdir(), Path("out/draws.parquet")]:
        original_bytes = file.read_bytes()
        file.write_bytes(original_bytes[: int(fraction * len(original_bytes))])
        with pytest.raises(TossupError, match="corrupt or incomplete"):
            tossup.load("out")
        file.write_bytes(original_bytes)


def test_load_rejects_missing_directory():
    with pytest.raises(TossupError, match="not a forecast directory"):
        tossup.load("missing")
