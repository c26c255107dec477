"""Spreadsheet workbooks, which are checked against the size limits before they are loaded."""

import io
import re
import zipfile
import zlib
from collections import Counter

import polars as pl

from tossup.errors import TossupError
from tossup.limits import check_limit

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_ROW_END = re.compile(rb"</(?:\w+:)?(?:table-)?row>")
# Captures the column letters and the row number, where the cell has a reference.
_XLSX_NON_EMPTY_CELL = re.compile(
    rb'<(?:\w+:)?c(?=[\s>])(?:[^>]*?\sr="([A-Z]{1,3})(\d{1,7})")?[^>]*(?<!/)>'
)
_XLSX_VERTICAL_MERGE = re.compile(rb'mergeCell ref="(([A-Z]{1,3})\d+:\2\d+)"')
_XLSX_SHARED_STRING_INDEX = re.compile(rb't="s"[^>]*><v>(\d+)<')
# Both capture the repeat count, where there is one.
_ODS_ROW = re.compile(rb'<table:table-row\b(?:[^>]*?-repeated="(\d{1,9})")?')
_ODS_CELL = re.compile(rb'<table:table-cell\b(?:[^>]*?-repeated="(\d{1,9})")?')


def read_sheets(content: bytes, suffix: str, name: str) -> list[pl.DataFrame]:
    """Read every sheet of a workbook as text.

    Args:
        content: The file's bytes.
        suffix: One of `WORKBOOK_SUFFIXES`.
        name: The name of the file in messages.

    Returns:
        A grid for each sheet, starting at its row 1: string columns without nulls.

    Raises:
        TossupError: If the file is corrupt, exceeds a size limit or has vertically merged cells.
    """
    import fastexcel

    try:
        if suffix != ".xls":  # The other formats are zip archives.
            _validate_archive(zipfile.ZipFile(io.BytesIO(content)), suffix, name)
        workbook = fastexcel.read_excel(content)
        sheets = (
            workbook.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="string")
            for sheet_name in workbook.sheet_names
        )
        return [sheet.to_polars().cast(pl.String).fill_null("") for sheet in sheets]
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error):
        raise TossupError(
            f"{name} is a truncated or corrupt {suffix} file. Save or download it again."
        ) from None


def _validate_archive(archive: zipfile.ZipFile, suffix: str, name: str) -> None:
    """Check the size in memory: a dense array a sheet, with shared strings copied to each cell."""
    byte_count = sum(member.file_size for member in archive.infolist())
    check_limit("bytes once unpacked", byte_count, name)
    members = {member_name: archive.read(member_name) for member_name in archive.namelist()}
    shared_strings = members.get("xl/sharedStrings.xml", b"").split(b"</si>")
    string_lengths = dict(enumerate(map(len, shared_strings)))
    measure_extent = _measure_ods_extent if suffix == ".ods" else _measure_xlsx_extent
    cell_count = 0
    for xml in members.values():
        if merge := _XLSX_VERTICAL_MERGE.search(xml):
            raise TossupError(
                f"{name} has the cells {merge[1].decode()} merged, which leaves all but the first "
                "blank. Unmerge them, and fill in each row."
            )
        row_count, column_count = measure_extent(xml)
        cell_count += row_count * column_count
        description = f"{name}, which reaches row {row_count:,} and column {column_count:,},"
        check_limit("cells", cell_count, description, is_lower_bound=True)
        for index, use_count in Counter(_XLSX_SHARED_STRING_INDEX.findall(xml)).items():
            byte_count += string_lengths.get(int(index), 0) * use_count
    check_limit("bytes once unpacked", byte_count, name)


def _measure_xlsx_extent(xml: bytes) -> tuple[int, int]:
    """Find the last non-empty row and column. A cell without a reference follows the previous."""
    row_count = column_count = 0
    for position, row_xml in enumerate(_ROW_END.split(xml), start=1):
        if references := _XLSX_NON_EMPTY_CELL.findall(row_xml):
            column_letters, row_number = references[-1]
            row_count = max(row_count, int(row_number or position))
            column_count = max(column_count, _parse_column_letters(column_letters), len(references))
    return row_count, column_count


def _parse_column_letters(letters: bytes) -> int:
    """Convert a column reference to its number: A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _measure_ods_extent(xml: bytes) -> tuple[int, int]:
    """Count the rows of all sheets together, and find the last non-empty column."""
    row_count = column_count = 0
    for sheet_xml in xml.split(b"</table:table>"):
        for row_xml in _ROW_END.split(sheet_xml.rpartition(b"</text:p>")[0]):
            row_count += _count_repeats(_ODS_ROW, row_xml)
            through_last_value = row_xml.rpartition(b"<text:p")[0]
            column_count = max(column_count, _count_repeats(_ODS_CELL, through_last_value))
    return row_count, column_count


def _count_repeats(element: re.Pattern[bytes], xml: bytes) -> int:
    return sum(int(repeat_count or 1) for repeat_count in element.findall(xml))
