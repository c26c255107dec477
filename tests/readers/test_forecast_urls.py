"""Forecast files of each format, read from a URL."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import polars as pl
import pyreadr
import pytest
from polars.testing import assert_frame_equal

from tossup import TossupError
from tossup.readers.forecasts import read_forecast

COLUMNS = {"state": ["PA", "OH"], "p_dem": [0.75, 0.25]}


@pytest.fixture
def base_url(tmp_path, monkeypatch):
    """The URL of a local server for the test's working directory."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def write_2016_summary(path):
    model_keys = ["plus", "polls", "now"]
    candidates = {
        party: {
            "candidate": name,
            "date": "2016-11-08",
            "models": {key: {"winprob": percent, "forecast": 48.0} for key in model_keys},
        }
        for party, name, percent in [("D", "Clinton", 75.0), ("R", "Trump", 25.0)]
    }
    margins = {key: {"margin": 2.0, "lo": -2.0, "hi": 6.0} for key in model_keys}
    Path(path).write_text(json.dumps([{"state": "PA", "latest": candidates, "margin": margins}]))


WRITERS = {
    "model.csv": pl.DataFrame(COLUMNS).write_csv,
    "model.parquet": pl.DataFrame(COLUMNS).write_parquet,
    "model.json": write_2016_summary,
    "model.rda": partial(pyreadr.write_rdata, df=pd.DataFrame(COLUMNS), compress="gzip"),
    "model.rds": partial(pyreadr.write_rds, df=pd.DataFrame(COLUMNS)),
}


@pytest.mark.parametrize("query", ["", "?raw=true&version=1.2"])
@pytest.mark.parametrize("file_name", WRITERS)
def test_url_gives_same_rows_as_path(base_url, file_name, query):
    WRITERS[file_name](file_name)
    url = f"{base_url}/{file_name}{query}"
    expected = read_forecast(file_name, name=file_name).rows
    assert set(expected.filter(state="PA")["p_dem"]) == {0.75}
    assert_frame_equal(read_forecast(url, name=url).rows, expected)


def test_url_of_corrupt_r_file_is_rejected(base_url):
    Path("model.rda").write_text("<html>Moved</html>")
    with pytest.raises(TossupError, match="does not hold one R data frame"):
        read_forecast(f"{base_url}/model.rda?raw=true", name="model.rda")
