"""Reading any file, URL or data frame as a `Table`: named columns of text, with row numbers."""

from tossup.readers.table.core import MISSING_VALUES, NoRowsError, Table, normalize_column_name
from tossup.readers.table.delimited import decode_text
from tossup.readers.table.grids import cast_to_text
from tossup.readers.table.loading import read_table
from tossup.readers.table.parquet import read_parquet, suppress_panic_output
from tossup.readers.table.sources import (
    PandasFrame,
    PublicFile,
    Source,
    get_stem,
    get_suffix,
    read_bytes,
)

__all__ = [
    "MISSING_VALUES",
    "NoRowsError",
    "PandasFrame",
    "PublicFile",
    "Source",
    "Table",
    "cast_to_text",
    "decode_text",
    "get_stem",
    "get_suffix",
    "normalize_column_name",
    "read_bytes",
    "read_parquet",
    "read_table",
    "suppress_panic_output",
]
