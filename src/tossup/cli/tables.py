"""Tables and paragraphs on standard output."""

import sys
import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import polars as pl
from rich.cells import cell_len

from tossup.cli.terminal import sanitize_text

WIDTH = 80  # of a paragraph, in characters
_MAX_TEXT_COLUMN_WIDTH = 44
_COLUMN_SEPARATOR = "   "


def print_paragraph(text: str, *, hanging_indent: str = "") -> None:
    """Print sanitized text, wrapped at `WIDTH`.

    Args:
        text: The paragraph.
        hanging_indent: The prefix of each line after the first.
    """
    print(textwrap.fill(sanitize_text(text), WIDTH, subsequent_indent=hanging_indent))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, text_column_count: int = 1
) -> None:
    """Print a table of sanitized text.

    The table keeps its natural width, because a number that is truncated to fit a terminal is
    wrong. Importing and running `rich.table` would add a tenth to the time of a short command.

    Args:
        headers: The column headings.
        rows: The formatted values.
        text_column_count: How many leading columns are left-aligned text. The rest are
            right-aligned numbers.
    """
    header_lines = _wrap_row(headers, text_column_count)
    lines = header_lines + [line for row in rows for line in _wrap_row(row, text_column_count)]
    widths = [max(map(cell_len, column)) for column in zip_longest(*lines, fillvalue="")]
    text_lines = [_align_cells(line, widths, text_column_count) for line in lines]
    rule = "─" if (sys.stdout.encoding or "utf-8").lower().startswith("utf") else "-"
    table_width = sum(widths) + len(_COLUMN_SEPARATOR) * (len(widths) - 1)
    text_lines.insert(len(header_lines), rule * table_width)
    print("\n".join(text_lines))


def _wrap_row(row: Sequence[str], text_column_count: int) -> list[tuple[str, ...]]:
    """Sanitize a row and wrap its long text cells. Returns the cells of each printed line."""
    cells = [
        textwrap.wrap(text, _MAX_TEXT_COLUMN_WIDTH, break_on_hyphens=False)
        if index < text_column_count and len(text) > _MAX_TEXT_COLUMN_WIDTH
        else text.split("\n")
        for index, text in enumerate(map(sanitize_text, row))
    ]
    return list(zip_longest(*cells, fillvalue=""))


def _align_cells(cells: Sequence[str], widths: Sequence[int], text_column_count: int) -> str:
    """Join one line's cells, each padded to its column's width in terminal cells."""
    padded_cells = []
    for index, (text, width) in enumerate(zip(cells, widths, strict=False)):
        padding = " " * (width - cell_len(text))
        padded_cells.append(text + padding if index < text_column_count else padding + text)
    return _COLUMN_SEPARATOR.join(padded_cells)


def print_frame(frame: pl.DataFrame) -> None:
    """Print a frame as a table.

    Args:
        frame: String columns, followed by float columns.
    """
    rows = (
        [f"{value:.2f}" if isinstance(value, float) else value or "" for value in row]
        for row in frame.iter_rows()
    )
    print_table(frame.columns, rows, text_column_count=frame.dtypes.count(pl.String()))
