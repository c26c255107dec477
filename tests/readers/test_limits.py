"""The size limits, and files that would exhaust memory if they were decompressed."""

import gzip
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import tossup
from tossup import TossupError
from tossup.limits import LIMITS
from tossup.readers.fundraising import read_fundraising

from kinds import SAMPLE_CSV, get_sample_rows, read_input
from support import simulate_polls, write_file

MB = 1_000_000
MEMORY_CAP_BYTES = 600 * MB  # Each file below needs more than this after decompression.
# Threads reserve memory that they never use, so the cap counts from after a first small read.
MEMORY_CAPPED_SCRIPT = f"""
import re, resource, sys
from pathlib import Path
from tossup import TossupError
from tossup.readers.forecasts import read_forecast
from tossup.readers.polls import read_polls

for path in ("small.xlsx", "small.parquet"):
    read_polls(path)
used_bytes = 1024 * int(re.search(r"VmData:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
resource.setrlimit(resource.RLIMIT_DATA, (used_bytes + {MEMORY_CAP_BYTES},) * 2)
for read in (read_polls, read_forecast):
    try:
        read(sys.argv[1], name="it")
    except TossupError as error:
        print(error)
"""


def write_sample(kind, suffix):
    frame, path = pl.read_csv(SAMPLE_CSV[kind].encode()), f"small.{suffix}"
    writers = {"csv": frame.write_csv, "xlsx": frame.write_excel, "parquet": frame.write_parquet}
    writers[suffix](path)
    return path


@pytest.mark.parametrize(
    ("measure", "size", "kind", "suffix"),
    [
        ("bytes", len(SAMPLE_CSV["draws"]), "draws", "csv"),
        *(("rows", 2, "polls", suffix) for suffix in ("csv", "xlsx", "parquet")),
        *(("cells", 16, "polls", suffix) for suffix in ("csv", "parquet")),
        ("cells", 24, "polls", "xlsx"),
        ("numbers", 72, "draws", "parquet"),
        ("races", 3, "draws", "csv"),
        ("pollsters", 2, "polls", "csv"),
        ("polls times races", 2 * 56, "polls", "csv"),
    ],
)
def test_limit_is_inclusive(monkeypatch, measure, size, kind, suffix):
    path = write_sample(kind, suffix)
    expected = read_input(kind, path)
    monkeypatch.setitem(LIMITS, measure, size)
    assert read_input(kind, path) == expected
    monkeypatch.setitem(LIMITS, measure, size - 1)
    with pytest.raises(TossupError, match=rf"{measure}; the maximum is {size - 1}\."):
        read_input(kind, path)


def test_row_limit_ignores_empty_rows(monkeypatch):
    monkeypatch.setitem(LIMITS, "rows", 2)
    assert len(read_input("polls", write_file(SAMPLE_CSV["polls"] + ",,,,,,,\n" * 50))) == 2


def test_limits_apply_to_frames_and_draw_count(monkeypatch):
    monkeypatch.setitem(LIMITS, "rows", 9)
    with pytest.raises(TossupError, match="frame 1 has 10 rows; the maximum is 9"):
        tossup.forecast("president-2016", polls=simulate_polls(10))
    with pytest.raises(TossupError, match="`draws` must be from 1 to 2,000,000"):
        tossup.forecast("president-2016", polls=[], draws=10**9)


def test_query_is_refused_before_forecast_is_loaded():
    with pytest.raises(TossupError, match="20,001 events; the maximum is 20,000"):
        tossup.query("missing-directory", ["PA=D"] * 20_001)


def test_named_event_forecasters_are_counted_before_results_are_read():
    forecasters = [f"Model {index}" for index in range(201)]
    forecasts = pl.DataFrame({"forecaster": forecasters, "event": "Rain", "probability": 0.4})
    with pytest.raises(TossupError, match="Got 201 forecasts; the maximum is 200"):
        tossup.score(forecasts, results="missing.csv")


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_fundraising_limit_counts_lines(monkeypatch, line_ending):
    line = "|".join(["H6PA07001", "LEE, ANN", *["0"] * 28])
    Path("weball.txt").write_bytes(3 * (line + line_ending).encode())
    monkeypatch.setitem(LIMITS, "candidates", 3)
    assert read_fundraising("weball.txt").height == 3
    monkeypatch.setitem(LIMITS, "candidates", 2)
    with pytest.raises(TossupError, match="3 candidates; the maximum is 2"):
        read_fundraising("weball.txt")


def test_manual_lists_every_limit():
    page = (Path(__file__).parents[2] / "docs/inputs.md").read_text(encoding="utf-8")
    section = page.partition("## Limits")[2].casefold()
    assert [
        measure for measure, size in LIMITS.items() if f"| {measure} | {size:,} |" not in section
    ] == []


def build_gzip_of_zeros():
    return gzip.compress(b"0" * MB) * 1000


def write_zip(name, members):
    """Write a zip archive. `members` maps each file name to the chunks of its content."""
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member, chunks in members.items():
            with archive.open(member, "w") as file:
                for chunk in chunks:
                    file.write(chunk)
    return name


def write_workbook(*rows, sheet_count=1, text="state"):
    """Write a workbook with the XML `rows` in each sheet, and `text` as shared string 0."""
    with xlsxwriter.Workbook("seed.xlsx") as workbook:
        for _ in range(sheet_count):
            workbook.add_worksheet().write("A1", text)
    sheet = [b"<worksheet><sheetData>", *rows, b"</sheetData></worksheet>"]
    with zipfile.ZipFile("seed.xlsx") as template:
        members = {
            name: sheet if "sheets/sheet" in name else [template.read(name)]
            for name in template.namelist()
        }
    return write_zip("big.xlsx", members)


def write_sparse_workbook(cell, sheet_count=1):
    rows = (b'<row><c s="0" r="%b"><v>1</v></c></row>' % reference for reference in (b"A1", cell))
    return write_workbook(*rows, sheet_count=sheet_count)


def write_ods(*rows):
    """Write an ODS file. A row is (repeat count, cells), and a cell is (text, repeat count)."""
    cell = '<table:table-cell table:number-columns-repeated="{1}"'
    text_cell = cell + ' office:value-type="string"><text:p>{0}</text:p></table:table-cell>'
    table = "".join(
        f'<table:table-row table:number-rows-repeated="{count}">'
        + "".join(
            (text_cell if text else cell + "/>").format(text, repeat_count)
            for text, repeat_count in cells
        )
        + "</table:table-row>"
        for count, cells in rows
    )
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="a">'
        f"{table}</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    mime_type = b"application/vnd.oasis.opendocument.spreadsheet"
    members = {"mimetype": [mime_type], "META-INF/manifest.xml": [b"<manifest/>"]}
    return write_zip("big.ods", members | {"content.xml": [content.encode()]})


def test_cell_limit_ignores_trailing_empty_cells():
    rows = [(1, [*((cell, 1) for cell in row), ("", 16_000)]) for row in get_sample_rows("margins")]
    path = write_ods(*rows, (1_000_000, [("", 16_003)]))
    assert read_input("margins", path) == read_input("margins", write_file(SAMPLE_CSV["margins"]))


def write_parquet(*columns, **options):
    pl.select(columns).write_parquet("big.parquet", statistics=False, **options)
    return "big.parquet"


def write_sparse_csv():
    with Path("big.csv").open("wb") as file:
        file.truncate(2000 * MB)
    return "big.csv"


def write_gzip():
    Path("big.csv.gz").write_bytes(build_gzip_of_zeros())
    return "big.csv.gz"


def write_long_strings():
    texts = pl.LazyFrame({"n": range(650)}).select(pl.col("n").cast(pl.String).str.pad_end(MB))
    texts.sink_parquet("big.parquet", statistics=False, row_group_size=50, compression="lz4")
    return "big.parquet"


LONG_TEXT = "a" * 30_000
OVERSIZED_FILES = {
    "csv": (write_sparse_csv, "bytes; the maximum is 100,000,000"),
    "gz": (write_gzip, "is not text"),
    "zip": (lambda: write_zip("big.zip", {"polls.csv": [b"0" * MB] * 650}), "is not text"),
    "xlsx of spaces": (lambda: write_workbook(*[b" " * MB] * 650), "bytes once unpacked"),
    "xlsx of one text": (
        lambda: write_workbook(b'<row><c t="s"><v>0</v></c></row>' * 100_000, text=LONG_TEXT),
        "bytes once unpacked",
    ),
    "xlsx with a far cell": (
        lambda: write_sparse_workbook(b"XFD1048576"),
        "row 1,048,576 and column 16,384",
    ),
    "xlsx of many sheets": (
        lambda: write_sparse_workbook(b"BW400000", sheet_count=40),
        "cells; the maximum is 30,000,000",
    ),
    "xlsx without cell references": (
        lambda: write_workbook(
            b"<row>%b</row>" % (b"<c><v>1</v></c>" * 16_000), b"<row><c><v>1</v></c></row>" * 9_000
        ),
        "cells; the maximum is 30,000,000",
    ),
    "ods": (lambda: write_ods((1_000_000, [("state", 90)])), "cells; the maximum is 30,000,000"),
    "parquet of rows": (
        lambda: write_parquet(pl.repeat(None, 50 * MB, dtype=pl.String)),
        "rows; the maximum is 500,000",
    ),
    "parquet of columns": (
        lambda: write_parquet(*(pl.repeat("a", 400_000).alias(f"c{i}") for i in range(100))),
        "cells; the maximum is 30,000,000",
    ),
    "parquet of long texts": (write_long_strings, "bytes once unpacked"),
    "parquet of one category": (
        lambda: write_parquet(pl.repeat(LONG_TEXT, 100_000, dtype=pl.Categorical)),
        "bytes once unpacked",
    ),
}
requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap requires Linux")


def assert_rejected_within_memory_cap(source, message):
    for suffix in ("xlsx", "parquet"):
        write_sample("polls", suffix)
    process = subprocess.run(
        [sys.executable, "-c", MEMORY_CAPPED_SCRIPT, source], capture_output=True, text=True
    )
    assert (process.returncode, process.stderr) == (0, "")
    assert [message in line for line in process.stdout.splitlines()] == [True, True]


@requires_linux
@pytest.mark.parametrize(("write_file", "message"), OVERSIZED_FILES.values(), ids=OVERSIZED_FILES)
def test_oversized_file_is_rejected_before_exhausting_memory(write_file, message):
    assert_rejected_within_memory_cap(write_file(), message)


@requires_linux
def test_oversized_compressed_response_is_rejected_before_exhausting_memory(monkeypatch):
    body = build_gzip_of_zeros()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/polls.csv"
            assert_rejected_within_memory_cap(url, "bytes; the maximum is 100,000,000")
        finally:
            server.shutdown()
