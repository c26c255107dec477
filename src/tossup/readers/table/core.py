"""The Table class: named columns of text, whose parse errors name the file and the row."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import polars as pl

from tossup.errors import TossupError
from tossup.read_options import ReadOptions

MISSING_VALUES = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", "--", "\u2013", "\u2014"})
_MAX_QUOTED_LENGTH = 80  # Characters of a value that an error message shows.
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff\ufffe\uffff]")

T = TypeVar("T")


class NoRowsError(TossupError):
    """A table has a header and no rows, which some kinds of input allow."""


def normalize_column_name(column_name: str) -> str:
    """Convert a column name to its key, which ignores case, spaces and punctuation.

    Args:
        column_name: A name such as "Start Date", "start.date" or "start_date".

    Returns:
        The key, such as "startdate".
    """
    return re.sub(r"[\W_]", "", column_name.casefold())


def remove_control_characters(text: str) -> str:
    """Remove the characters, other than whitespace, that are invisible or are invalid in XML."""
    return _CONTROL_CHARACTER.sub("", text)


def _normalize_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", remove_control_characters(text))
    return " ".join(text.split())


class _EncodedColumn(NamedTuple):
    """A column in dictionary encoding.

    Attributes:
        texts: The normalized form of each distinct text, in order of first appearance, or None
            for one of `MISSING_VALUES`.
        codes: Each row's index in `texts`, shape (n_rows,).
    """

    texts: dict[str, str | None]
    codes: pl.Series

    @classmethod
    def from_values(cls, values: pl.Series) -> "_EncodedColumn":
        """Encode a column of text that has no nulls."""
        distinct_values = values.unique(maintain_order=True)
        texts: dict[str, str | None] = {}
        for raw_text in distinct_values.to_list():
            text = _normalize_text(raw_text)
            texts[raw_text] = None if text.casefold() in MISSING_VALUES else text
        return cls(texts, values.cast(pl.Enum(distinct_values)).to_physical())


@dataclass(frozen=True)
class Table:
    """Named columns of text. A missing value is an empty string.

    Attributes:
        name: The name of the source in messages.
        sha256: The hash of the file's bytes, or of the frame's values.
        column_names: The names in the header row, which may repeat or be empty.
        row_numbers: Each row's number as a spreadsheet shows it, shape (n_rows,).
        columns: Each column's values, before `row_indices` is applied. Columns are converted
            and filtered on access, because most readers use only a few.
        row_indices: The index in `columns` of each row, shape (n_rows,), or None for all rows.
        is_public: Whether the source is a `PublicFile`.
        options: The user's options for this table. For built-in data, the defaults.
        original_names: The header of each column that `options` renamed, by its new key.
    """

    name: str
    sha256: str
    column_names: Sequence[str]
    row_numbers: pl.Series
    columns: Sequence[Sequence[str] | pl.Series]
    row_indices: pl.Series | None = None
    is_public: bool = False
    options: ReadOptions = field(default_factory=ReadOptions)
    original_names: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def keys(self) -> list[str]:
        """The key of each column; see `normalize_column_name`."""
        return [normalize_column_name(column_name) for column_name in self.column_names]

    def filter(self, mask: pl.Series) -> "Table":
        """Select rows, keeping their row numbers.

        Args:
            mask: True for each row to keep, shape (n_rows,).

        Returns:
            A table of the selected rows.
        """
        indices = mask.arg_true() if self.row_indices is None else self.row_indices.filter(mask)
        return replace(self, row_numbers=self.row_numbers.filter(mask), row_indices=indices)

    def set_column(self, column_name: str, values: pl.Series) -> "Table":
        """Append a column, removing any existing column of the same name.

        Args:
            column_name: The column's name.
            values: Its text, shape (n_rows,). Nulls become empty strings.

        Returns:
            A table whose last column is the new one.
        """
        indices = [index for index, name in enumerate(self.column_names) if name != column_name]
        return replace(
            self,
            column_names=[*(self.column_names[index] for index in indices), column_name],
            columns=[*(self.get_values_at(index) for index in indices), values.fill_null("")],
            row_indices=None,
        )

    def get_column_name(self, key: str) -> str:
        """Return the name that the header gives to the first column with key `key`."""
        return self.original_names.get(key) or self.column_names[self.keys.index(key)]

    def mark_read(self, key: str) -> None:
        """Record that a reader uses the column `key`, if `options` maps a header to it."""
        if key in self.original_names:
            fields = self.options.header_by_field
            self.options.usage.read_fields.update(
                name for name in fields if normalize_column_name(name) == key
            )

    def get_values(self, key: str) -> pl.Series:
        """Look up a column by its key.

        Args:
            key: The column's key.

        Returns:
            Its text, shape (n_rows,); empty strings if the table has no such column.

        Raises:
            TossupError: If two columns have that key and different values.
        """
        indices = [index for index, column_key in enumerate(self.keys) if column_key == key]
        if not indices:
            return pl.Series(dtype=pl.String).extend_constant("", len(self.row_numbers))
        self.mark_read(key)
        values = self.get_values_at(indices[0])
        if any(not self.get_values_at(index).equals(values) for index in indices[1:]):
            raise TossupError(
                f"{self.name} has two columns named {self.get_column_name(key)!r}. Keep one."
            )
        return values

    def get_values_at(self, column_index: int) -> pl.Series:
        """Return the text of the column at `column_index`, shape (n_rows,)."""
        values = pl.Series(self.columns[column_index], dtype=pl.String)
        return values if self.row_indices is None else values.gather(self.row_indices)

    def parse_distinct(self, key: str, parse: Callable[[str], T]) -> dict[str, T | None]:
        """Parse each distinct value of a column once.

        Args:
            key: The column's key.
            parse: Converts text, after Unicode and whitespace normalization. For invalid text
                it raises ValueError with the cause and the fix, as in "is not a date. Write...".

        Returns:
            The parsed value of each original text, or None for one of `MISSING_VALUES`.

        Raises:
            TossupError: If `parse` rejects a value.
        """
        parsed: dict[str, T | None] = {}
        for raw_text, text in self._encode_column(key).texts.items():
            try:
                parsed[raw_text] = None if text is None else parse(text)
            except ValueError as error:
                assert text is not None
                row_number = self.find_row(key, raw_text)
                location = self.describe_value(key, row_number, text[:_MAX_QUOTED_LENGTH])
                raise TossupError(f"{location} {error}") from None
        return parsed

    def parse_column(
        self, key: str, parse: Callable[[str], object], dtype: type[pl.DataType]
    ) -> pl.Series:
        """Parse a column.

        Args:
            key: The column's key.
            parse: Converts one value; see `parse_distinct`.
            dtype: The data type of the result.

        Returns:
            The parsed values, shape (n_rows,), null where missing.

        Raises:
            TossupError: If `parse` rejects a value.
        """
        parsed = list(self.parse_distinct(key, parse).values())
        return pl.Series(parsed, dtype=dtype).gather(self._encode_column(key).codes)

    def find_row(self, key: str, text: str) -> int:
        """Return the number of the first row in which the column `key` equals `text`."""
        return int(self.row_numbers.filter(self.get_values(key) == text)[0])

    def describe_value(self, key: str, row_number: int, text: str) -> str:
        """Locate a value for an error message.

        Args:
            key: The column's key.
            row_number: The row's number.
            text: The value.

        Returns:
            Text such as "polls.csv, row 3: 'dem' value 'abc'".
        """
        return f"{self.name}, row {row_number}: {self.get_column_name(key)!r} value {text!r}"

    @cached_property
    def _encoded_columns(self) -> dict[str, _EncodedColumn]:
        return {}

    def _encode_column(self, key: str) -> _EncodedColumn:
        """Encode a column once, although a reader may apply several parsers to it."""
        if key not in self._encoded_columns:
            self._encoded_columns[key] = _EncodedColumn.from_values(self.get_values(key))
        return self._encoded_columns[key]
