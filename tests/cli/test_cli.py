"""The commands, run as a user runs them."""

import io
import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

import tossup
from tossup.cli import main
from tossup.report.formatting import format_probability

from support import HEADER, write_file


def test_example_runs_without_data_and_matches_python_result(example, monkeypatch):
    monkeypatch.setenv("TOSSUP_DATA", "absent")
    command = [sys.executable, "-m", "tossup", "forecast", "president-2016"]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    line = next(line for line in process.stdout.splitlines() if line.startswith("Clinton"))
    control = example.control["president"]
    assert line.split()[1:3] == [format_probability(control["p_dem"]), f"{control['mean_dem']:.0f}"]
    assert all(
        text in process.stdout for text in ("Florida", "269-269", "2016-11-07", "known: 2014")
    )
    assert "Questions dropped" in process.stderr
    assert tossup.load("president-2016").control == example.control
    assert Path("president-2016/report.html").exists()


def test_forecast_reads_two_poll_files_with_named_nominees(capsys):
    write_file(
        HEADER.replace("dem,rep", "Lee,Ray") + "\nPA,A,2026-06-01,2026-06-03,900,46,44", "a.csv"
    )
    write_file(HEADER + "\nUS,B,2026-06-01,2026-06-03,900,46,44", "b.csv")
    options = "--polls a.csv --polls b.csv --matchup Lee,Ray --environment -2.5 --as-of 2026-07-01"
    main(f"forecast president-2028 {options} --no-report --draws 100 --seed 3 --out o".split())
    summary = json.loads(Path("o/summary.json").read_text())
    expected = {"polls_used": 2, "seed": 3, "draws": 100, "last_election": 2024}
    assert {key: summary[key] for key in expected} == expected
    assert set(summary["inputs"]) == {"a.csv", "b.csv", "parameters.json"}
    stdout, stderr = capsys.readouterr()
    assert "Lee" in stdout
    assert "Lee against Ray" in stderr
    assert tossup.load("o").parameters["national_prior"]["mean"] == -2.5


def test_forecast_without_polls_prints_prior_with_note(capsys):
    main(["forecast", "president-2028", "--no-report"])
    stdout, stderr = capsys.readouterr()
    assert f"as of {min(date.today(), date(2028, 11, 7))}\nNo polls" in stdout
    assert "prior alone" in stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("forecast house-2008", "not an election"),
        ("forecast president-2016 --polls nowhere.csv", "Cannot read nowhere.csv"),
        ("forecast president-2016 --polls .", "Cannot read ."),
        ("forecast president-2016 --as-of soon", "not a date"),
        ("forecast president-2016 --as-of 3/10/2016", "month/day or day/month"),
        ("forecast president-2016 --as-of 2014-01-01", "use the results of 2014"),
        ("forecast president-2016 --draws 0", "--draws must be"),
        ("forecast president-2016 --draws many", "--draws"),
        ("forecast president-2016 --seed -1", "--seed must be"),
        ("forecast president-2016 --model oracle", "no model 'oracle'"),
        ("forecast president-2016 --environment 52", "Democratic lead in points"),
        ("forecast president-2016 --environment nan", "Democratic lead in points"),
        ("forecast president-2016 --matchup Sanders,Trump", "has no poll of"),
        ("forecast president-2016 --parameters nowhere.json", "Cannot read"),
        ("forecast president-2016 --out .", "from inside it"),
        ("forecast president-2016 --colour", "--colour"),
        ("fit --years 2019", "--years must be even years"),
        ("data download nothing", "catalog has no 'nothing'"),
    ],
)
def test_invalid_input_exits_2_and_writes_nothing(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    stdout, stderr = capsys.readouterr()
    assert message in stderr
    assert (stdout, list(Path().iterdir())) == ("", [])


def test_markup_and_control_characters_in_names_are_not_interpreted(capsys):
    main(["forecast", "president-2028", "--matchup", "[red]Lee,\x1b[2JRay", "--no-report"])
    stdout, stderr = capsys.readouterr()
    assert "[red]Lee" in stdout
    assert "\x1b" not in stdout + stderr


def test_help_loads_no_numerical_library():
    code = "import sys, tossup.cli; tossup.cli.main(['--help']); print(*sys.modules)"
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True
    )
    assert {"cyclopts", "numpy", "polars"} & set(process.stdout.split()) == {"cyclopts"}


def test_fit_prints_midterm_and_presidential_years_in_one_table(public_data, capsys):
    main(["fit", "--years", "2000", "2002"])
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines()}
    assert (rows["lean_last"], rows["congress.house_record"]) == (["0.75"], ["0.50", "0.50"])


def test_unencodable_characters_are_replaced_in_standard_output(monkeypatch):
    polls = write_file(f"{HEADER}\nPA,Peña,2016-10-01,2016-10-03,900,48,44\n")
    tossup.forecast("president-2016", polls=polls, draws=10, out="out", report=False)
    monkeypatch.setattr("sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "ascii"))
    main(["explain", "out", "PA"])
    pipe.seek(0)
    assert "Pe?a" in pipe.read()
