"""Data that is already in columns (frames, Parquet files and sheets), converted to a Table.

A grid is a polars frame of strings without nulls, laid out like a sheet: its own column names
mean nothing, and the header is one of its rows.
"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from tossup.errors import TossupError
from tossup.limits import check_table_size
from tossup.readers.table.core import NoRowsError, Table
from tossup.readers.table.header import PREVIEW_ROW_COUNT, HeaderDetector

_NON_TEXT_DTYPES = (pl.Binary, pl.Object, pl.Duration)


def cast_to_text(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    """Cast a frame's columns to strings, and drop those that have no text form.

    Args:
        frame: Any polars frame.
        name: The name of the source in messages.

    Returns:
        String columns under their original names, with empty strings for nulls.

    Raises:
        TossupError: If the frame exceeds a size limit.
    """
    check_table_size(frame.height, frame.width, name)
    return frame.select(
        column.cast(pl.String)
        for column in frame
        if not column.dtype.is_nested() and column.dtype not in _NON_TEXT_DTYPES
    ).fill_null("")


def compute_frame_hash(text_frame: pl.DataFrame) -> str:
    """Return the SHA-256 of the column names and values of `text_frame`, which has no nulls."""
    digest = hashlib.sha256(repr((text_frame.columns, text_frame.height)).encode())
    for column in text_frame:
        # The alias keeps polars from reading a name such as "*" as a selector.
        digest.update(column.alias("values").str.join("\0").item().encode() + b"\0")
    return digest.hexdigest()


def convert_polars_to_grid(text_frame: pl.DataFrame) -> pl.DataFrame:
    """Return the grid of `text_frame`, from `cast_to_text`, with its column names as row 1."""
    return pl.DataFrame(
        [
            pl.Series(str(index), [column.name]).append(column)
            for index, column in enumerate(text_frame)
        ]
    )


def convert_pandas_to_grid(frame: Any) -> pl.DataFrame:
    """Convert a pandas frame without pyarrow, which `polars.from_pandas` would require.

    Args:
        frame: A pandas DataFrame or Series.

    Returns:
        A grid with the layout of `DataFrame.to_csv`: a row for each level of the column labels,
        and a column for each level of the index, before the data.
    """
    if frame.ndim == 1:
        frame = frame.to_frame()
    index_levels = [
        frame.index.get_level_values(level).to_series() for level in range(frame.index.nlevels)
    ]
    columns = [*index_levels, *(column for _, column in frame.items())]
    headers = zip(*_build_pandas_header_rows(frame), strict=True)
    return pl.DataFrame(
        [
            pl.Series(str(index), [*header, *_format_pandas_values(column)], pl.String)
            for index, (header, column) in enumerate(zip(headers, columns, strict=True))
        ]
    )


def _build_pandas_header_rows(frame: Any) -> list[list[str]]:
    index_names = _format_labels(frame.index.names)
    if frame.columns.nlevels == 1:
        return [[*index_names, *_format_labels(frame.columns.get_level_values(0))]]
    padding = [""] * (len(index_names) - 1)
    rows = [
        _format_labels([level_name, *padding, *frame.columns.get_level_values(level)])
        for level, level_name in enumerate(frame.columns.names)
    ]
    if any(index_names):
        rows.append([*index_names, *[""] * len(frame.columns)])
    return rows


def _format_labels(labels: Iterable[object]) -> list[str]:
    return ["" if label is None else str(label) for label in labels]


def _format_pandas_values(series: Any) -> list[str]:
    """Format a pandas Series, with an empty string for each missing value."""
    if series.dtype.name == "category":
        # `astype` would write integer categories as floats. A missing value has the code -1.
        labels = [*_format_pandas_values(series.cat.categories.to_series()), ""]
        return [labels[code] for code in series.cat.codes.tolist()]
    # `astype` would try to decode any bytes in a column of objects.
    texts = map(str, series) if series.dtype.name == "object" else series.astype(str).tolist()
    pairs = zip(texts, series.isna().tolist(), strict=True)
    return ["" if is_missing else text for text, is_missing in pairs]


def build_table_from_frame(text_frame: pl.DataFrame, *, name: str, sha256: str) -> Table:
    """Build a table from a frame whose column names are known to be the header.

    Args:
        text_frame: The result of `cast_to_text`.
        name: The name of the source in messages.
        sha256: The hash of the source.

    Returns:
        The non-empty rows. Rows are numbered from 2.

    Raises:
        NoRowsError: If every row is empty.
    """
    has_values = text_frame.select(pl.any_horizontal(pl.all() != "")).to_series()
    return _build_table(text_frame.columns, text_frame, has_values, 2, name, sha256)


def build_table_from_grids(
    grids: Sequence[pl.DataFrame], detector: HeaderDetector, *, name: str, sha256: str
) -> Table:
    """Find the grid and the row with the header, and build a table from the rows below it.

    Args:
        grids: One grid for each sheet of a workbook, or the single grid of a frame.
        detector: Recognizes the header row.
        name: The name of the source in messages.
        sha256: The hash of the source.

    Returns:
        The rows below the header, without empty rows and repetitions of the header.

    Raises:
        NoRowsError: If there are no such rows.
        TossupError: If there is no header, two sheets have one, or the table is too large.
    """
    previews = [grid.head(PREVIEW_ROW_COUNT).rows() for grid in grids]
    grid_index, header_index = detector.find_header(previews, name)
    grid = grids[grid_index]
    similar_indices = detector.find_similar_previews(previews, grid_index)
    if any(not grids[index].equals(grid) for index in similar_indices):
        raise TossupError(
            f"{name} has such a table in more than one sheet. Put the rows to read in one sheet "
            "and delete the others, or save each sheet as a separate file."
        )

    # As in delimited text, spaces at the start of a value are ignored.
    grid = grid.slice(header_index).select(pl.all().str.strip_chars_start(" "))
    header, body = grid.row(0), grid.slice(1)
    # pandas and R write an unnamed index column, which has a value even in an empty row.
    first_data_column = 0 if header[0].strip() else 1
    has_values = pl.any_horizontal(
        pl.nth(range(first_data_column, grid.width)).str.strip_chars() != ""
    )
    repeats_header = pl.all_horizontal(pl.nth(index) == text for index, text in enumerate(header))
    is_data_row = body.select(has_values & ~repeats_header).to_series()
    check_table_size(int(is_data_row.sum()), grid.width, name)
    column_names = [column_name.strip() for column_name in header]
    return _build_table(column_names, body, is_data_row, header_index + 2, name, sha256)


def _build_table(
    column_names: Sequence[str],
    body: pl.DataFrame,
    is_data_row: pl.Series,
    first_row_number: int,
    name: str,
    sha256: str,
) -> Table:
    if not is_data_row.any():
        raise NoRowsError(f"{name} has a header and no rows.")
    row_numbers = pl.int_range(first_row_number, first_row_number + body.height, eager=True)
    return Table(name, sha256, column_names, row_numbers, body.get_columns()).filter(is_data_row)
