"""A parameter file in the first released format loads in every later version."""

from pathlib import Path

import pytest

import tossup
from tossup.storage.parameter_files import read_entries, read_parameters

FIRST_FORMAT = Path(__file__).parent / "saved" / "parameters-first-format.json"
ENTRIES = read_entries(FIRST_FORMAT)


def test_presidential_entry_keeps_its_values_and_fundamentals():
    forecast = tossup.forecast("president-2016", polls=[], parameters=FIRST_FORMAT, draws=10)
    saved = ENTRIES["2016"]
    assert forecast.parameters["parameters"].items() >= saved["parameters"].items()
    assert forecast.parameters["prior"]["lean"] == saved["prior"]["lean"]
    assert forecast.national["margin"] == pytest.approx(saved["prior"]["fundamentals"]["margin"])


def test_midterm_penalty_becomes_national_prior():
    fitted = read_parameters(FIRST_FORMAT, 2018, ["house"])
    saved = ENTRIES["congress-2018"]["parameters"]
    assert fitted.national_prior.mean[0] == pytest.approx(saved["midterm"])
    assert fitted.values["congress"].by_key["house_race"] == saved["house_race"]
