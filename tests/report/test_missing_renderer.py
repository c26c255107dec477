"""Every command on a platform where vl-convert cannot be imported."""

import subprocess
import sys
from pathlib import Path

import altair as alt
import pytest

import tossup
from tossup.cli import main
from tossup.report.page import render_forecast_page
from tossup.report.style import MISSING_CHART_TEXT

PACKAGE = "vl-convert-python"
EXTRA = "tossup[charts]"


@pytest.fixture
def missing_renderer(monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)  # `import` then raises ImportError.


def list_files(directory):
    return {path.relative_to(directory) for path in Path(directory).rglob("*")}


def read_report(directory):
    return Path(directory, "report.html").read_text(encoding="utf-8")


def test_forecast_report_needs_neither_altair_nor_the_renderer(example):
    # In a new process, so that an import at the top of any module would fail too.
    code = (
        "import sys; sys.modules['vl_convert'] = sys.modules['altair'] = None; "
        "import tossup.cli; tossup.cli.main()"
    )
    command = [sys.executable, "-c", code, "forecast", "president-2016", "--out", "out"]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert PACKAGE not in process.stderr

    tossup.save(example, "expected")
    assert list_files("out") == list_files("expected")
    assert MISSING_CHART_TEXT not in read_report("out")
    assert read_report("out").count("<figure") == read_report("expected").count("<figure") == 5


def test_model_charts_are_replaced(missing_renderer):
    page = render_forecast_page(tossup.forecast("president-2016", model="meta-margin", draws=100))
    assert PACKAGE in MISSING_CHART_TEXT
    assert EXTRA in MISSING_CHART_TEXT
    assert page.count(MISSING_CHART_TEXT) == 2
    assert 'role="img"' not in page  # That role would hide the sentence from a screen reader.


@pytest.mark.parametrize(
    "command",
    [
        "score forecast-2016-nyt --election president-2016",
        "backtest president --years 2016 --models tossup --days-before 0 30",
    ],
)
def test_results_directory_is_complete(command, public_data, monkeypatch, capsys):
    main([*command.split(), "--out", "expected"])
    assert PACKAGE not in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    main([*command.split(), "--out", "out"])
    assert capsys.readouterr().err.count(PACKAGE) == 1
    assert list_files("out") == list_files("expected")
    assert read_report("out").count(MISSING_CHART_TEXT) == read_report("expected").count("<svg") > 0
    assert 'role="img"' not in read_report("out")


def test_project_writes_a_new_directory(missing_renderer, example, capsys):
    tossup.save(example, "forecast", report=False)
    Path("returns.csv").write_text("state,dem,rep,reporting\nPA,1500000,1400000,50\n")
    main(["project", "forecast", "--returns", "returns.csv", "--out", "out"])
    assert "Wrote out." in capsys.readouterr().err
    assert "Should break" in read_report("out")


def test_no_note_is_printed_without_a_report(missing_renderer, capsys):
    main(["forecast", "president-2028", "--draws", "100", "--no-report"])
    assert PACKAGE not in capsys.readouterr().err


@pytest.mark.parametrize("out", ["map.svg", "map.png"])
def test_chart_is_returned_but_cannot_be_saved(missing_renderer, example, out):
    assert isinstance(tossup.chart(example, "winner"), alt.LayerChart)
    with pytest.raises(tossup.TossupError, match=f"`out` {out}.*needs the package {PACKAGE}"):
        tossup.chart(example, "winner", out=out)
    assert not Path(out).exists()
