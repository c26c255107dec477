"""Splitting well-formed delimited text with polars, which is several times faster than `csv`.

Polars is lenient where `csv` is strict, and gives no row number for an error. So it gets only the
text on which the two must agree.
"""

import csv

import numpy as np
import polars as pl


def split_regular_rows(
    text: str, separator: str, width: int, max_row_count: int
) -> pl.DataFrame | None:
    """Split text in which every line is a complete row.

    Args:
        text: The decoded file.
        separator: The character between values.
        width: The number of values in a row.
        max_row_count: The most lines to split.

    Returns:
        A string column without nulls for each value, and a row for each line. None if a line has
        another number of values, a stray quote or a space before a value, or has no line ending;
        and None if the text is too large.
    """
    content = text.encode()
    characters = np.frombuffer(content, np.uint8)
    line_lengths = np.diff(np.flatnonzero(characters == ord("\n")), prepend=0)
    if len(line_lengths) > max_row_count or line_lengths.max(initial=0) > csv.field_size_limit():
        return None
    code = rf"\x{ord(separator):02x}"
    value = rf'(?:"(?:[^"\r\n]|"")*"|[^{code}"\r\n \x00\x{{feff}}][^{code}"\r\n\x00]*)?'
    if not pl.Series([text]).str.contains(rf"\A(?:{value}(?:{code}{value})*\r?\n)+\z").item():
        return None
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    try:
        rows = pl.read_csv(
            content,
            has_header=False,
            separator=separator,
            schema=schema,
            empty_string_is_null=False,
        )
    except (pl.exceptions.PolarsError, OSError):  # such as for a row with too many values
        return None
    # A row with too few values is padded, which only the total number of separators reveals.
    separator_count = np.count_nonzero(characters == ord(separator))
    if '"' in text:
        quoted_counts = pl.all().str.count_matches(separator, literal=True).sum()
        separator_count -= sum(rows.select(quoted_counts).row(0))
    is_complete = separator_count == len(line_lengths) * (width - 1)
    return rows if is_complete and rows.height == len(line_lengths) else None
