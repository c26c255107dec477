import os
from pathlib import Path

import pytest
from hypothesis import settings

import tossup
from tossup.datasets.historical_data import load_historical_data
from tossup.model.parameter_sets import get_default_values
from tossup.storage import parameter_files

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

PUBLIC_DATA = Path(os.environ.get("TOSSUP_DATA") or "absent").resolve()


@pytest.fixture(autouse=True)
def _isolated_environment(tmp_path, monkeypatch):
    """Give each test its own working directory, and set TOSSUP_DATA so that nothing downloads."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOSSUP_DATA", str(PUBLIC_DATA))


@pytest.fixture(scope="session")
def public_data():
    if not PUBLIC_DATA.is_dir():
        pytest.skip("needs the public data: set TOSSUP_DATA to a directory that holds the catalog")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def historical_data(public_data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOSSUP_DATA", str(public_data))
        return load_historical_data()


@pytest.fixture(scope="session")
def fixed_parameter_file(tmp_path_factory):
    """Write a parameter file with the shipped priors and parameter values that are not fitted."""
    # The defaults, with two weak effects raised to about their fitted size.
    changes = {"president": {"drift_national": 0.4}, "congress": {"money": 2.0}}
    entries = parameter_files.read_entries(parameter_files.SHIPPED_PATH)
    for key, entry in entries.items():
        group = "congress" if key.startswith("congress") else "president"
        entry["parameters"] = get_default_values(group).by_key | changes[group]
    path = tmp_path_factory.mktemp("fixed_parameters") / parameter_files.SHIPPED_PATH.name
    parameter_files.write_entries(path, entries)
    return path


@pytest.fixture
def fixed_parameters(fixed_parameter_file, monkeypatch):
    """Forecast with fixed parameter values instead of the shipped, fitted ones.

    Use it in any test that asserts the size of an effect, which a refit could otherwise change.
    It does not apply to the session-scoped `example`.
    """
    monkeypatch.setattr(parameter_files, "SHIPPED_PATH", fixed_parameter_file)


@pytest.fixture(scope="session")
def example():
    return tossup.forecast("president-2016")
