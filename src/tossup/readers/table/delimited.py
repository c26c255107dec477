"""Delimited text (CSV, TSV and the like): decoding it and splitting it into a Table."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import charset_normalizer
import polars as pl

from tossup.errors import TossupError
from tossup.limits import LIMITS, check_table_size
from tossup.readers.table.core import NoRowsError, Table, normalize_column_name
from tossup.readers.table.header import PREVIEW_ROW_COUNT, HeaderDetector, Preview
from tossup.readers.table.regular_csv import split_regular_rows

SEPARATORS = ",\t;|"
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # The last accepts any stray byte.

_BINARY_CHARACTER = re.compile("[\x00-\x08]")
_BINARY_CHECK_LENGTH = 200  # Characters to search for a control character.
_MAX_STRAY_CHARACTERS = 2
_HTML_START = re.compile(r"\s*<(!doctype|!--|\?xml|html|head|body)", re.IGNORECASE)
_PREVIEW_LENGTH = 60_000  # Characters to search for the header.
# After this many complete rows, a short last row means truncation rather than a typist's habit.
_MIN_COMPLETE_ROWS = 10


def decode_text(content: bytes) -> str:
    """Decode a file's bytes, in the first of `ENCODINGS` that can."""
    # A table of numbers has too little prose for statistical detection, so these settings
    # disable it.
    return str(
        charset_normalizer.from_bytes(
            content, cp_isolation=ENCODINGS, threshold=100, steps=1, chunk_size=16
        ).best()
    )


def _reject_other_formats(text: str, name: str) -> None:
    """Raise TossupError if `text` is a binary file or a web page."""
    if len(_BINARY_CHARACTER.findall(text, endpos=_BINARY_CHECK_LENGTH)) > _MAX_STRAY_CHARACTERS:
        raise TossupError(
            f"{name} is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark. "
            "Decompress it, or save it as CSV in UTF-8, xlsx or Parquet."
        )
    if _HTML_START.match(text):
        raise TossupError(f"{name} is a web page, not a table. Download the raw file.")


def parse_delimited_text(text: str, detector: HeaderDetector, *, name: str, sha256: str) -> Table:
    """Detect the separator and the header, and split the text into columns.

    Args:
        text: The decoded file.
        detector: Recognizes the header row.
        name: The name of the source in messages.
        sha256: The hash of the source.

    Returns:
        The rows below the header, without empty rows and repetitions of the header.

    Raises:
        NoRowsError: If there are no such rows.
        TossupError: If there is no header, or the text is binary, malformed or too large.
    """
    _reject_other_formats(text, name)
    previews = [_build_preview(text, separator, name) for separator in SEPARATORS]
    separator_index, header_index = detector.find_header(previews, name)
    separator = SEPARATORS[separator_index]
    rows = _split_rows(text, separator, name, strict=True)
    numbered_rows = islice(enumerate(rows, start=1), header_index, None)
    _, header = next(numbered_rows)

    width = len(header)
    min_width = _compute_min_width(header, detector.required_keys)
    max_row_count = min(LIMITS["rows"], LIMITS["cells"] // width)
    # pandas and R write an unnamed index column, which has a value even in an empty row.
    first_data_column = 0 if header[0].strip() else 1
    column_names = [column_name.strip() for column_name in header]

    def is_data_row(row: Sequence[str]) -> bool:
        return row != header and any(map(str.strip, row[first_data_column:]))

    if (grid := split_regular_rows(text, separator, width, max_row_count)) is not None:
        grid = grid.with_row_index(offset=1).slice(header_index + 1)
        # Only a row whose first value is blank or the header's needs the full test.
        first_index = min(first_data_column, width - 1)
        value = pl.col(str(first_index))
        candidates = grid.filter(~value.str.contains("[!-~]") | (value == header[first_index]))
        if skipped := [number for number, *row in candidates.iter_rows() if not is_data_row(row)]:
            grid = grid.filter(~pl.col("index").is_in(skipped))
        if not grid.is_empty():
            numbers, *values = grid.get_columns()
            return Table(name, sha256, column_names, numbers.cast(pl.Int64), values)

    row_numbers, records, short_row_numbers = [], [], []
    for row_number, row in numbered_rows:
        if not is_data_row(row):
            continue
        row_numbers.append(row_number)
        if len(row_numbers) > max_row_count:
            check_table_size(len(row_numbers), width, name, is_lower_bound=True)
        if len(row) < width:
            short_row_numbers.append(row_number)
        if len(row) != width:
            row = _pad_row(row, width, min_width, f"{name}, row {row_number}")
        records.append(tuple(row))  # The garbage collector stops tracking tuples of strings.

    if not records:
        raise NoRowsError(f"{name} has a header and no rows.")
    ends_within_row = not text.endswith(("\n", "\r")) and (
        short_row_numbers == row_numbers[-1:] or _is_last_count_truncated(records)
    )
    if ends_within_row and len(records) > _MIN_COMPLETE_ROWS:
        raise TossupError(
            f"{name} is truncated in row {row_numbers[-1]}. Download it again, or complete the row."
        )
    columns = list(zip(*records, strict=True))
    return Table(name, sha256, column_names, pl.Series(row_numbers), columns)


def _is_last_count_truncated(records: Sequence[Sequence[str]]) -> bool:
    """Return whether the last value is a count two digits shorter than the others in its column."""
    *counts, last_count = (record[-1] for record in records)
    is_count = last_count.isdecimal() and last_count != "0"
    return is_count and all(c.isdecimal() and len(c) >= len(last_count) + 2 for c in counts)


def _build_preview(text: str, separator: str, name: str) -> Preview:
    rows = _split_rows(text[:_PREVIEW_LENGTH], separator, name, strict=False)
    return list(islice(rows, PREVIEW_ROW_COUNT))


def _split_rows(text: str, separator: str, name: str, *, strict: bool) -> Iterator[list[str]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    try:
        yield from reader
    except csv.Error as error:
        raise TossupError(
            f"{name}, line {reader.line_num}: {error}. "
            "Check for an unclosed quote or a truncated file."
        ) from None


def _compute_min_width(header: Sequence[str], required_keys: Collection[str]) -> int:
    """Count the columns up to and including the last required one."""
    return max(
        (
            position
            for position, column_name in enumerate(header, start=1)
            if normalize_column_name(column_name) in required_keys
        ),
        default=0,
    )


def _pad_row(row: Sequence[str], width: int, min_width: int, location: str) -> list[str]:
    """Restore the trailing empty values that typists omit, and reject any other wrong length."""
    problem = f"{location}: {len(row)} values under {width} columns."
    if "".join(row[width:]).strip():
        raise TossupError(f"{problem} Put quotes around a value that contains the separator.")
    if len(row) < min_width:
        raise TossupError(f"{problem} Complete or delete the row, or check for a truncated file.")
    return [*row[:width], *[""] * (width - len(row))]
