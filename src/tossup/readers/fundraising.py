"""The Federal Election Commission's summaries of each candidate's fundraising."""

import csv
import io
import os
import re
import zipfile
from statistics import StatisticsError, mode

import polars as pl

from tossup.errors import TossupError
from tossup.limits import check_limit
from tossup.readers.table import decode_text, normalize_column_name, read_bytes
from tossup.readers.table.encoding_check import check_single_encoding

# Each field's position in the bulk file of all candidates, which has no header, and its names in
# the files that have one.
_FIELDS = {
    "candidate_id": (0, ("candid", "canid")),
    "candidate": (1, ("candname", "cannam")),
    "party": (4, ("candptyaffiliation", "candpartyaffiliation", "canparaff")),
    "contributions": (17, ("ttlindivcontrib", "individualcontribution", "indcon")),
    "state": (18, ("candofficest", "canoffsta")),
    "coverage_end": (27, ("cvgenddt", "coverageenddate", "covenddat")),
}
_CANDIDATE_ID = r"^[HSP]\d\w{7}$"
_DOLLARS = r"^[-($]*(\d*|\d{1,3}(,\d{3})+)(\.\d+)?([eE]\+?\d+)?\)?$"  # parentheses are a refund


def read_fundraising(path: str | os.PathLike[str]) -> pl.DataFrame:
    """Read a bulk file of all candidates (weball), zipped or not, or a candidate summary.

    Args:
        path: A path or a URL.

    Returns:
        One row for each candidate: `candidate_id`, `candidate`, `party`, `contributions` from
        individuals in dollars, `state` and `coverage_end`.

    Raises:
        TossupError: If the file has neither layout, or is too large.
    """
    name = str(path)
    data = read_bytes(path, name)
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            archive = zipfile.ZipFile(io.BytesIO(data))
            member = archive.infolist()[0]
            check_limit("bytes", member.file_size, name)
            data = archive.read(member)
        check_limit("candidates", max(data.count(b"\n"), data.count(b"\r")), name)
        check_single_encoding(data, name)
        text = decode_text(data)
        delimiter = max("|,;\t", key=text.count)
        # The bulk file has unbalanced quotes in names, and never quotes its first field.
        is_unquoted = delimiter == "|" and not text.startswith('"')
        rows = list(
            csv.reader(
                io.StringIO(text, newline=""),
                delimiter=delimiter,
                quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
            )
        )
        table = pl.DataFrame(_select_full_rows(rows, name), orient="row")
        table = table.select(pl.all().str.strip_chars())
        header = [normalize_column_name(value) for value in table.row(0)]
        columns = {
            field: pl.nth(next((header.index(key) for key in keys if key in header), position))
            for field, (position, keys) in _FIELDS.items()
        }
        filings = table.select(**columns).filter(pl.col("candidate_id").str.contains(_CANDIDATE_ID))
    except (pl.exceptions.PolarsError, zipfile.BadZipFile, csv.Error, IndexError, StatisticsError):
        filings = pl.DataFrame()
    if filings.is_empty():
        raise TossupError(
            f"{name} is not an FEC file of candidates' totals. Give `fundraising` the bulk file "
            "of all candidates, such as weball26.zip, as downloaded."
        )
    invalid = filings.filter(~pl.col("contributions").str.contains(_DOLLARS))
    if not invalid.is_empty():
        candidate_id, amount = invalid.select("candidate_id", "contributions").row(0)
        raise TossupError(
            f"{name}: the contributions of {candidate_id} are {amount!r}. Write dollars as 1234.50."
        )
    end, dollars = pl.col("coverage_end"), pl.col("contributions").str.replace_all(r"[$,]", "")
    return filings.with_columns(
        pl.col("candidate").str.replace(";", ","),
        pl.col("state").str.to_uppercase(),
        dollars.cast(pl.Float64, strict=False).fill_null(0).clip(0),
        pl.coalesce(end.str.to_date(form, strict=False) for form in ("%m/%d/%Y", "%Y-%m-%d")),
    )


def _select_full_rows(rows: list[list[str]], name: str) -> list[list[str]]:
    """Drop titles and empty rows, and refuse a candidate's row with too few or too many fields."""
    field_count = mode(len(row) for row in rows if len(row) > 1)
    for number, row in enumerate(rows, 1):
        if len(row) != field_count and any(re.match(_CANDIDATE_ID, value) for value in row):
            raise TossupError(
                f"{name}, row {number} has {len(row)} fields; expected {field_count}. "
                "Download the file again."
            )
    return [row for row in rows if len(row) == field_count]
