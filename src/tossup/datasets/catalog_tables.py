"""Read the catalog's tables, whose layouts are known and need no detection."""

from typing import Any

import polars as pl

from tossup.datasets.downloads import fetch_catalog_file
from tossup.elections.race_keys import parse_race_key

GEOGRAPHY = pl.concat_str("state", "seat", separator="-", ignore_nulls=True).alias("geography")
"""A state or district as text, such as "PA" or "ME-2", from the columns `state` and `seat`."""


def read_catalog_csv(name: str, **options: Any) -> pl.DataFrame:
    """Read a delimited file of the catalog, downloading it if necessary.

    Args:
        name: Its catalog name.
        **options: Passed to `polars.read_csv`. By default, types are inferred from every row, and
            "NA" and "" are null.

    Returns:
        The file's table.
    """
    options = {"infer_schema_length": None, "null_values": ["NA", ""], **options}
    return pl.read_csv(fetch_catalog_file(name), glob=False, **options)


def add_geography_columns(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    """Parse a column of state or district names.

    Args:
        frame: The table.
        column: The column of names, such as "Ohio" or "ME-2".

    Returns:
        `frame` with `state`, `seat` (null for a whole state) and `geography`.
    """
    race_keys = {text: parse_race_key(text) for text in frame[column].drop_nulls().unique()}
    states = {text: key.state for text, key in race_keys.items()}
    seats = {text: key.seat for text, key in race_keys.items()}
    return frame.with_columns(
        state=pl.col(column).replace_strict(states),
        seat=pl.col(column).replace_strict(seats, return_dtype=pl.Int64),
    ).with_columns(GEOGRAPHY)
