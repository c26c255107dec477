"""The Parquet footer reader, on files written by polars and on corrupt footers."""

import io
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

from tossup.readers.table.parquet_footer import CorruptFooterError, read_uncompressed_size

# Thrift compact fields: row_groups (ID 4) holding one struct with total_byte_size (ID 2) of 300.
ROW_GROUPS = b"\x49\x1c\x26\xd8\x04\x00"


def serialize_frame(frame, **options):
    buffer = io.BytesIO()
    frame.write_parquet(buffer, **options)
    return buffer.getvalue()


def wrap_footer(footer):
    return b"PAR1" + footer + len(footer).to_bytes(4, "little") + b"PAR1"


@pytest.mark.parametrize("compression", ["uncompressed", "snappy", "zstd"])
@pytest.mark.parametrize("row_group_size", [1_000, 20_000])
def test_size_matches_raw_data_for_any_compression(compression, row_group_size):
    frame = pl.DataFrame({"margin": np.arange(20_000) / 4, "other": np.arange(20_000) / 8})
    content = serialize_frame(frame, compression=compression, row_group_size=row_group_size)
    assert read_uncompressed_size(content) == pytest.approx(2 * 8 * 20_000, rel=0.02)


def test_unknown_fields_of_every_type_are_skipped():
    unknown_fields = [
        b"\x11",  # Boolean
        b"\x13\x07",  # i8
        b"\x17" + bytes(8),  # double
        b"\x18\x02ab",  # binary
        b"\x1a\x21\x01\x02",  # set of two Booleans
        b"\x1b\x01\x58\x02\x01a",  # map from i32 to binary
        b"\x1b\x00",  # empty map
        b"\x0d\xc8\x01" + bytes(16),  # UUID, with the explicit ID 100
    ]
    footer = ROW_GROUPS + b"".join(unknown_fields) + b"\x00"
    assert read_uncompressed_size(wrap_footer(footer)) == 300


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "does not end with"),
        (b"PAR1\xff\xff\xff\x7fPAR1", "does not fit"),
        (wrap_footer(b"\x00"), "no list of row groups"),
        (wrap_footer(ROW_GROUPS), "ends within a value"),
        (wrap_footer(ROW_GROUPS + b"\x09\x08\x0c\x00"), "two lists"),
        (wrap_footer(b"\x49\x1c\x26\x01\x00\x00"), "total_byte_size=-1"),
        (wrap_footer(b"\x19\xf1\xff\xff\xff\xff\x7f"), "ends within a value"),
        (wrap_footer(b"\x16" + b"\xff" * 20), "more than 64 bits"),
        (wrap_footer(b"\x1c" * 5_000), "nests more than"),
        (wrap_footer(b"\x1f"), "unknown type code 15"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_footer_is_rejected(content, message):
    with pytest.raises(CorruptFooterError, match=message):
        read_uncompressed_size(content)


def test_corrupting_any_byte_raises_no_other_exception():
    content = serialize_frame(pl.DataFrame({"state": ["PA"], "p_dem": [0.5], "draws": [[1]]}))
    for index in range(len(content)):
        for byte in (b"\x00", b"\x19", b"\xff"):
            with suppress(CorruptFooterError):
                assert read_uncompressed_size(content[:index] + byte + content[index + 1 :]) >= 0
