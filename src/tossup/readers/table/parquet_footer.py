"""A reader of the uncompressed size in a Parquet footer, which polars does not expose.

A Parquet file ends with a `FileMetaData` struct in Thrift's compact protocol, the struct's length
as four little-endian bytes, and "PAR1". See parquet.thrift in apache/parquet-format, and
doc/specs/thrift-compact-protocol.md in apache/thrift.
"""

from collections.abc import Iterator

_MAGIC = b"PAR1"
_TRAILER_BYTES = 8
_ROW_GROUPS_FIELD_ID = 4  # FileMetaData.row_groups
_TOTAL_BYTE_SIZE_FIELD_ID = 2  # RowGroup.total_byte_size

# The type codes of the compact protocol.
_TRUE, _FALSE, _I8, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT, _UUID = range(
    1, 14
)
_FIXED_SIZES = {_TRUE: 1, _FALSE: 1, _I8: 1, _DOUBLE: 8, _UUID: 16}
_LONG_LIST_MARKER = 15  # In a list's header: the length follows as a varint.
_MAX_VARINT_BITS = 70
_MAX_DEPTH = 64  # Real footers nest fewer than ten levels deep.


class CorruptFooterError(Exception):
    """The bytes do not end with a valid Parquet footer."""


def read_uncompressed_size(content: bytes) -> int:
    """Read the size of a Parquet file's column data after decompression.

    Args:
        content: The whole file.

    Returns:
        The sum of `total_byte_size` over the row groups, in bytes.

    Raises:
        CorruptFooterError: If the footer is missing, encrypted or malformed.
    """
    reader = _CompactReader(_extract_footer(content))
    sizes: list[int] | None = None
    for field_id, type_code in reader.iter_fields():
        if (field_id, type_code) != (_ROW_GROUPS_FIELD_ID, _LIST):
            reader.skip_field(type_code)
            continue
        if sizes is not None:
            raise CorruptFooterError("The footer has two lists of row groups.")
        row_group_count, _ = reader.read_list_header()
        sizes = [_read_row_group_size(reader) for _ in range(row_group_count)]
    if sizes is None:
        raise CorruptFooterError("The footer has no list of row groups.")
    return sum(sizes)


def _extract_footer(content: bytes) -> bytes:
    if not content.endswith(_MAGIC):
        raise CorruptFooterError(f"The file does not end with {_MAGIC!r}.")
    length = int.from_bytes(content[-_TRAILER_BYTES : -len(_MAGIC)], "little")
    start = len(content) - _TRAILER_BYTES - length
    if start < len(_MAGIC):
        raise CorruptFooterError(f"A footer of {length} bytes does not fit in the file.")
    return content[start:-_TRAILER_BYTES]


def _read_row_group_size(reader: "_CompactReader") -> int:
    size = None
    for field_id, type_code in reader.iter_fields():
        if (field_id, type_code) == (_TOTAL_BYTE_SIZE_FIELD_ID, _I64):
            size = reader.read_integer()
        else:
            reader.skip_field(type_code)
    if size is None or size < 0:
        raise CorruptFooterError(f"A row group has total_byte_size={size}.")
    return size


class _CompactReader:
    """A cursor over Thrift's compact protocol.

    Every step consumes at least one byte and skipped values are not stored, so time and memory are
    bounded by the length of the buffer, whatever lengths it declares.
    """

    def __init__(self, buffer: bytes) -> None:
        self._buffer = buffer
        self._offset = 0

    def iter_fields(self) -> Iterator[tuple[int, int]]:
        """Yield the ID and type code of a struct's fields. The caller consumes each value."""
        field_id = 0
        while header := self._read_byte():
            id_delta = header >> 4
            field_id = field_id + id_delta if id_delta else self.read_integer()
            yield field_id, header & 0x0F

    def read_integer(self) -> int:
        """Read a signed integer in zigzag encoding."""
        encoded = self._read_varint()
        return (encoded >> 1) ^ -(encoded & 1)

    def read_list_header(self) -> tuple[int, int]:
        """Read the length of a list or set, and the type code of its elements."""
        header = self._read_byte()
        length = header >> 4
        return self._read_varint() if length == _LONG_LIST_MARKER else length, header & 0x0F

    def skip_field(self, type_code: int, depth: int = 0) -> None:
        """Skip the value of a struct's field. A Boolean's value is its type code."""
        if type_code not in (_TRUE, _FALSE):
            self._skip_value(type_code, depth)

    def _skip_value(self, type_code: int, depth: int) -> None:
        if type_code in (_I16, _I32, _I64):
            self._read_varint()
        elif type_code == _BINARY:
            self._skip_bytes(self._read_varint())
        elif type_code in _FIXED_SIZES:
            self._skip_bytes(_FIXED_SIZES[type_code])
        elif depth >= _MAX_DEPTH:
            raise CorruptFooterError(f"The footer nests more than {_MAX_DEPTH} levels deep.")
        elif type_code == _STRUCT:
            for _, field_type in self.iter_fields():
                self.skip_field(field_type, depth + 1)
        elif type_code in (_LIST, _SET):
            length, element_type = self.read_list_header()
            for _ in range(length):
                self._skip_value(element_type, depth + 1)
        elif type_code == _MAP:
            length = self._read_varint()
            entry_types = self._read_byte() if length else 0
            for _ in range(length):
                self._skip_value(entry_types >> 4, depth + 1)
                self._skip_value(entry_types & 0x0F, depth + 1)
        else:
            raise CorruptFooterError(f"The footer has the unknown type code {type_code}.")

    def _read_varint(self) -> int:
        value = 0
        for shift in range(0, _MAX_VARINT_BITS, 7):
            byte = self._read_byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise CorruptFooterError("The footer has an integer of more than 64 bits.")

    def _read_byte(self) -> int:
        try:
            byte = self._buffer[self._offset]
        except IndexError:
            raise CorruptFooterError("The footer ends within a value.") from None
        self._offset += 1
        return byte

    def _skip_bytes(self, count: int) -> None:
        self._offset += count
        if self._offset > len(self._buffer):
            raise CorruptFooterError("The footer ends within a value.")
