"""Parsers of dates, and inference of whether a table writes the month or the day first."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache, partial

import polars as pl

from tossup.errors import TossupError
from tossup.readers.table import Table

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_TIME = r"(?:[ tT,]+\d{1,2}:\d\d.*)?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)" + _TIME + r"|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)" + _TIME)
_NAMED_MONTH = re.compile(
    rf"(?:[a-z]+,? )??(?:([a-z]+)\W*{_DAY}|{_DAY}\W*([a-z]+))\W+(\d{{4}}|\d\d){_TIME}"
)
_NO_YEAR = re.compile(r"(\d\d?)(?:/|\.(?=\d\d?\.))(\d\d?)\.?")  # 10/21 or 21.10.
_NAMED_MONTH_NO_YEAR = re.compile(rf"(?:[a-z]+,? )??(?:([a-z]+)\W*{_DAY}|{_DAY}\W*([a-z]+)\.?)")
_SERIAL_NUMBER = re.compile(r"([3-5]\d{4})(?:\.\d+)?")
_PUBLISHER_FORMAT = re.compile(r"[1-9]\d?/[1-9]\d?/")  # 10/3/16: slashes, and no leading zeros.
_WORKBOOK_DATE = re.compile(r"\d{4}-(\d\d)-(\d\d) 00:00:00")  # A date-typed value, as text.
# Swapping day and month turns a field period of a few days into one of a month or more.
_MAX_FIELD_PERIOD_DAYS = 27
_ISO_FORMAT_HINT = "Write dates as year-month-day, such as 2016-10-31."
_MAX_YEARS_BETWEEN_LEAP_DAYS = 8
_CACHED_DATE_COUNT = 8192


def parse_date(text: str, *, month_first: bool = True, latest: date | None = None) -> date:
    """Parse a date, ignoring any time of day.

    Args:
        text: Such as "2016-10-31", "10/31/16", "Oct 31, 2016" or a spreadsheet's serial number.
        month_first: Whether "10/3/2016" is October 3 rather than March 10.
        latest: If given, a date without a year, such as "10/31" or "Oct 31", is the last such
            date on or before this one.

    Returns:
        The date.
    """
    text = text.casefold()
    if not has_year(text):
        if latest is None:
            raise ValueError(f"has no year. {_ISO_FORMAT_HINT}")
        return _parse_date_without_year(text, latest, month_first=month_first)
    return _parse_date_with_year(text, month_first=month_first)


@lru_cache(maxsize=_CACHED_DATE_COUNT)  # A table's date columns have much the same values.
def _parse_date_with_year(text: str, *, month_first: bool) -> date:
    try:
        if match := _YEAR_FIRST.fullmatch(text):
            return date(*(int(part) for part in match.groups() if part))
        if match := _YEAR_LAST.fullmatch(text):
            month, day = (match[1], match[2]) if month_first else (match[2], match[1])
            return date(_expand_year(match[3]), int(month), int(day))
        if match := _NAMED_MONTH.fullmatch(text):
            month_number = _MONTHS.index((match[1] or match[4])[:3]) + 1
            return date(_expand_year(match[5]), month_number, int(match[2] or match[3]))
        if match := _SERIAL_NUMBER.fullmatch(text):
            return _SPREADSHEET_EPOCH + timedelta(int(match[1]))
    except ValueError:
        pass
    raise ValueError(f"is not a date. {_ISO_FORMAT_HINT}")


@lru_cache(maxsize=_CACHED_DATE_COUNT)
def has_year(text: str) -> bool:
    """Return False if `text` has the form of a day and a month alone, and otherwise True."""
    return not (_NO_YEAR.fullmatch(text) or _NAMED_MONTH_NO_YEAR.fullmatch(text.casefold()))


def _parse_date_without_year(text: str, latest: date, *, month_first: bool) -> date:
    separator = "/" if _NO_YEAR.fullmatch(text) else " "
    for year in range(latest.year, latest.year - _MAX_YEARS_BETWEEN_LEAP_DAYS - 1, -1):
        with suppress(ValueError):
            parsed = parse_date(f"{text.rstrip('.')}{separator}{year}", month_first=month_first)
            if parsed <= latest:
                return parsed
    raise ValueError(f"is not a date. {_ISO_FORMAT_HINT}")


def parse_unambiguous_date(text: str) -> date:
    """Parse a single date, for which no other date shows the order of day and month.

    Args:
        text: A date in any format of `parse_date`.

    Returns:
        The date.

    Raises:
        ValueError: If `text` is not a date, or is a different date in each order.
    """
    match = _YEAR_LAST.fullmatch(text)
    order = _classify_order(match) if match else None
    if order == "ambiguous":
        raise ValueError(f"could be month/day or day/month. {_ISO_FORMAT_HINT}")
    return parse_date(text, month_first=order != "day/month")


def is_month_first(table: Table, keys: Sequence[str], notes: list[str], *, published: bool) -> bool:
    """Infer whether a table writes the month before the day.

    A number over 12 proves the order. Without one, the order is that of the read options, or
    else the only one that gives every row a plausible field period, or else the publisher's.

    Args:
        table: The table.
        keys: The keys of its date columns. If there are several, the first two are the start and
            the end of a field period.
        notes: Receives a note if the order is not proved, unless the table is a public file.
        published: Whether the table has a publisher's layout. Publishers write the month first,
            which is assumed unless a spreadsheet has reformatted the dates.

    Returns:
        True for month/day, and also if no date depends on the order.

    Raises:
        TossupError: If the order is inconsistent or cannot be inferred.
    """
    dates = [
        (key, text, match)
        for key in keys
        for text, match in table.parse_distinct(key, _match_numeric_date).items()
        if match
    ]
    examples: dict[str, str] = {}  # The location of the first date of each order.
    for key, text, match in dates:
        order = _classify_order(match)
        if order and order not in examples:
            examples[order] = f"row {table.find_row(key, text)}: {match[0]!r}"

    if "month/day" in examples and "day/month" in examples:
        raise TossupError(
            f"{table.name}, {examples['day/month']} has the day first, "
            f"but {examples['month/day']} has the month first. {_ISO_FORMAT_HINT}"
        )
    if len(examples) == 1 and "ambiguous" not in examples:
        _reject_partly_converted_dates(table, keys, *examples.values())
    is_day_first = table.options.is_day_first
    contrary_order = "month/day" if is_day_first else "day/month"
    if is_day_first is not None and contrary_order in examples and not published:
        raise TossupError(
            f"{table.name}, {examples[contrary_order]} is {contrary_order}, which contradicts "
            f"`{'day_first' if is_day_first else 'month_first'}`. {_ISO_FORMAT_HINT}"
        )
    if set(examples) != {"ambiguous"}:
        return "day/month" not in examples
    if is_day_first is not None:
        return not is_day_first

    month_first = _infer_order_from_field_periods(table, keys)
    location = f"{table.name}, {examples['ambiguous']}"
    if month_first is None:
        if not (published and all(_PUBLISHER_FORMAT.match(match[0]) for _, _, match in dates)):
            raise TossupError(
                f"{location} could be month/day or day/month. Pass `month_first` or `day_first`."
            )
        month_first = True
    if not table.is_public:
        order = "month/day" if month_first else "day/month"
        notes.append(f"{location} and its other dates are read as {order}.")
    return month_first


def _match_numeric_date(text: str) -> re.Match[str] | None:
    return _YEAR_LAST.fullmatch(text) or _NO_YEAR.fullmatch(text)


def _expand_year(digits: str) -> int:
    return int(digits) + (2000 if len(digits) == 2 else 0)


def _classify_order(year_last_match: re.Match[str]) -> str | None:
    """Return "month/day", "day/month" or "ambiguous", or None if both orders give one result."""
    first, second = int(year_last_match[1]), int(year_last_match[2])
    if first == second:
        return None
    if max(first, second) <= len(_MONTHS):
        return "ambiguous"
    return "month/day" if second > len(_MONTHS) else "day/month"


def _reject_partly_converted_dates(table: Table, keys: Sequence[str], example: str) -> None:
    """Detect a spreadsheet of the other order, which swaps valid dates and leaves others text."""
    months_and_days = [
        (int(match[1]), int(match[2]))
        for key in keys
        for match in table.parse_distinct(key, _WORKBOOK_DATE.fullmatch).values()
        if match
    ]
    all_swappable = all(day <= len(_MONTHS) for _, day in months_and_days)
    if all_swappable and any(month != day for month, day in months_and_days):
        raise TossupError(
            f"{table.name}, {example} is text among dates whose days are all 12 or less, so a "
            f"spreadsheet may have swapped their days and months. {_ISO_FORMAT_HINT}"
        )


def _infer_order_from_field_periods(table: Table, keys: Sequence[str]) -> bool | None:
    """Return whether the month is first, or None unless exactly one order is plausible."""
    if len(keys) < 2 or not set(keys[:2]) <= set(table.keys):
        return None
    plausible_orders = [
        month_first
        for month_first in (True, False)
        if _has_plausible_field_periods(table, keys[0], keys[1], month_first=month_first)
    ]
    return plausible_orders[0] if len(plausible_orders) == 1 else None


def _has_plausible_field_periods(
    table: Table, start_key: str, end_key: str, *, month_first: bool
) -> bool:
    parse = partial(parse_date, month_first=month_first, latest=date(2024, 12, 31))
    starts = table.parse_column(start_key, parse, pl.Date)
    ends = table.parse_column(end_key, parse, pl.Date)
    day_counts = (ends - starts).dt.total_days()
    # Where the start has no year, only the day of the year is compared.
    lacks_year = ~table.parse_column(start_key, has_year, pl.Boolean).fill_null(True)
    day_counts = ((day_counts + 1) % 365.25 - 1).round().zip_with(lacks_year, day_counts)
    return day_counts.is_between(-lacks_year.cast(pl.Int8), _MAX_FIELD_PERIOD_DAYS).all()
