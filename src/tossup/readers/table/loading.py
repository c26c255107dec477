"""The entry point that chooses a reader by the type of a source."""

import hashlib
import os
from collections.abc import Callable, Collection
from dataclasses import replace

import polars as pl

from tossup.errors import TossupError
from tossup.read_options import ReadOptions, get_read_options
from tossup.readers.table.column_mapping import apply_column_options, list_mapped_keys
from tossup.readers.table.core import Table, normalize_column_name, remove_control_characters
from tossup.readers.table.delimited import SEPARATORS, decode_text, parse_delimited_text
from tossup.readers.table.encoding_check import check_single_encoding
from tossup.readers.table.grids import (
    build_table_from_frame,
    build_table_from_grids,
    cast_to_text,
    compute_frame_hash,
    convert_pandas_to_grid,
    convert_polars_to_grid,
)
from tossup.readers.table.header import HeaderDetector
from tossup.readers.table.json_records import is_json, read_json_grids
from tossup.readers.table.parquet import read_parquet
from tossup.readers.table.sources import PandasFrame, PublicFile, Source, get_suffix, read_bytes
from tossup.readers.table.workbooks import WORKBOOK_SUFFIXES, read_sheets

_DEFAULT_FRAME_NAME = "the frame"


def read_table(
    source: Source,
    *,
    is_known_key: Callable[[str], bool],
    required_keys: Collection[str],
    name: str | None = None,
) -> Table:
    """Read delimited text, JSON, a workbook, a Parquet file or a data frame as columns of text.

    The header is the row, among the first 30, with the most known column keys. That choice also
    determines the separator and the sheet. The active read options apply, except to a `PublicFile`:
    a mapped column is renamed to its field, and an ignored column is dropped.

    Args:
        source: A path, URL, polars frame or pandas frame.
        is_known_key: Whether the caller recognizes a column key; see `normalize_column_name`.
        required_keys: The keys of the columns that a row of delimited text must not omit.
        name: The name of the source in messages. The default is its path, or "the frame".

    Returns:
        The non-empty rows below the header.

    Raises:
        NoRowsError: If there is a header and no rows.
        TossupError: If the source is unreadable, malformed, too large or has no header.
    """
    is_public = isinstance(source, PublicFile)
    options = ReadOptions() if is_public else get_read_options()
    mapped_keys = list_mapped_keys(options)
    detector = HeaderDetector(lambda key: key in mapped_keys or is_known_key(key), required_keys)
    table = _read_source(source, detector, name)
    table = replace(table, column_names=list(map(remove_control_characters, table.column_names)))
    table = apply_column_options(table, options, is_known_key)
    for key in filter(is_known_key, table.original_names):
        table.mark_read(key)
    return replace(table, is_public=is_public)


def _read_source(source: Source, detector: HeaderDetector, name: str | None) -> Table:
    if isinstance(source, pl.DataFrame):
        return _read_polars_frame(source, detector, name or _DEFAULT_FRAME_NAME)
    if isinstance(source, PandasFrame):
        grid = convert_pandas_to_grid(source)
        return build_table_from_grids(
            [grid], detector, name=name or _DEFAULT_FRAME_NAME, sha256=compute_frame_hash(grid)
        )
    if isinstance(source, str | os.PathLike):
        return _read_file(source, detector, name or str(source))
    raise TossupError(f"Cannot read a {type(source).__name__}. Pass a path or a data frame.")


def _read_polars_frame(frame: pl.DataFrame, detector: HeaderDetector, name: str) -> Table:
    text_frame = cast_to_text(frame, name)
    sha256 = compute_frame_hash(text_frame)
    if sum(detector.is_known_key(normalize_column_name(column)) for column in frame.columns) > 1:
        return build_table_from_frame(text_frame, name=name, sha256=sha256)
    grid = convert_polars_to_grid(text_frame)
    if lines := _extract_unsplit_lines(grid):
        return parse_delimited_text("\n".join([*lines, ""]), detector, name=name, sha256=sha256)
    return build_table_from_grids([grid], detector, name=name, sha256=sha256)


def _extract_unsplit_lines(grid: pl.DataFrame) -> list[str]:
    """Return the lines of a file that was loaded as one column, as `read_csv` loads a TSV."""
    other_separators = list(SEPARATORS.replace(",", ""))
    if grid.width == 1 and grid.to_series().str.contains_any(other_separators).any():
        return grid.to_series().to_list()
    return []


def _read_file(location: str | os.PathLike[str], detector: HeaderDetector, name: str) -> Table:
    content = read_bytes(location, name)
    sha256 = hashlib.sha256(content).hexdigest()
    suffix = get_suffix(location)
    if suffix == ".parquet":
        grids = [convert_polars_to_grid(cast_to_text(read_parquet(content, name), name))]
    elif suffix in WORKBOOK_SUFFIXES:
        grids = read_sheets(content, suffix, name)
    else:
        check_single_encoding(content, name)
        if not is_json(text := decode_text(content)):
            return parse_delimited_text(text, detector, name=name, sha256=sha256)
        grids = read_json_grids(text, name)
    return build_table_from_grids(grids, detector, name=name, sha256=sha256)
