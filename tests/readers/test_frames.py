"""Converting frames, Parquet files and sheets to a Table, with and without pyarrow."""

import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

from tossup.readers.table import read_table

from support import write_file

DATES = pd.to_datetime(["2016-10-01", None, "2016-10-03"])
PANDAS_COLUMNS = {
    "object": pd.array([1, None, "a,b"], dtype=object),
    "string": pd.array(["a", None, "b"], dtype="string"),
    "categorical": pd.Categorical([1, None, 2]),
    "categorical dates": pd.Categorical(DATES),
    "nullable integer": pd.array([1, None, 2**60], dtype="Int64"),
    "nullable Boolean": pd.array([True, None, False], dtype="boolean"),
    "float32": pd.Series([0.1, None, 48.3], dtype="float32"),
    "datetime": DATES,
    "datetime with zone": DATES.tz_localize("UTC"),
}
WITHOUT_PYARROW_SCRIPT = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd, polars as pl
from tossup.readers.table import read_table

frame = pl.DataFrame({"state": ["PA", "OH"], "value": [1, 2]})
frame.write_parquet("file.parquet")
frame.write_excel("file.xlsx")
states = pd.Index(["PA", "OH"], name="state")
sources = ["file.parquet", "file.xlsx"] + [
    pd.DataFrame({"value": [1, 2]}, states).astype(dtype)
    for dtype in (object, "string", "category", "Int64", "datetime64[s]")
]
for source in sources:
    table = read_table(source, is_known_key={"state", "value"}.__contains__, required_keys=())
    assert table.get_values("state").to_list() == ["PA", "OH"]
    assert table.get_values("value").n_unique() == 2
"""


def load_table(source):
    return read_table(source, is_known_key={"state", "value"}.__contains__, required_keys={"state"})


def read_contents(source):
    table = load_table(source)
    columns = [table.get_values_at(index).to_list() for index in range(len(table.keys))]
    return list(table.column_names), table.row_numbers.to_list(), columns


@pytest.mark.parametrize("index_columns", [[], ["value"], ["state", "value"]], ids=str)
@pytest.mark.parametrize("values", PANDAS_COLUMNS.values(), ids=PANDAS_COLUMNS)
def test_pandas_frame_matches_its_csv_file(values, index_columns):
    frame = pd.DataFrame({"state": ["PA", "OH", "MI"], "value": values, "n": [1, 2, 3]})
    if index_columns:
        frame = frame.set_index(index_columns)
    assert read_contents(frame) == read_contents(write_file(frame.to_csv()))


@pytest.mark.parametrize("container", ["polars", "pandas", "parquet", "xlsx"])
def test_header_is_found_below_title_rows(container):
    header = ("state", "value")
    rows = [(None, None), header, ("PA", "1"), (" ", None), header, ("OH", None)]
    frame = pl.DataFrame(rows, ["Polls", "October"], orient="row")
    frame.write_parquet("file.parquet")
    frame.write_excel("file.xlsx")
    frames = {"polars": frame, "pandas": pd.DataFrame(rows, index=[""] * len(rows))}
    table = load_table(frames.get(container, f"file.{container}"))
    assert table.row_numbers.to_list() == [4, 7]
    assert table.get_values("value").to_list() == ["1", ""]


def test_tsv_file_loaded_as_one_column_is_split():
    text = "state\tvalue\nPA\t1\n"
    assert read_contents(pl.read_csv(text.encode())) == read_contents(write_file(text))


def test_frame_hash_depends_on_values():
    first, same, different = (
        load_table(pl.DataFrame({"state": ["PA", "OH"], "value": values, "*": 0})).sha256
        for values in (["1", "23"], ["1", "23"], ["12", "3"])
    )
    assert first == same != different


def test_pyarrow_is_not_required():
    process = subprocess.run(
        [sys.executable, "-c", WITHOUT_PYARROW_SCRIPT], capture_output=True, text=True
    )
    assert (process.returncode, process.stderr) == (0, "")
