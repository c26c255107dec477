"""Reading a table's dates, which may be ranges and may omit the year."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import partial

import polars as pl

from tossup.readers.parsers.dates import has_year, is_month_first, parse_date
from tossup.readers.table import Table

# An en or em dash, or a hyphen, "to" or "through" between spaces.
_RANGE_SEPARATOR = re.compile(r"\s*(?:[\u2013\u2014]|\s(?:-|to|through)\s)\s*")
_MONTH_NAME = re.compile(r"[a-zA-Z]{3,}")
# "10/13-16/08" is 13 to 16 October 2008, and "10/13-10/16" has no year.
_TWO_PAIRS = re.compile(r"(\d\d?)/(\d\d?) ?[-\u2013\u2014] ?(\d\d?)/(\d{1,2}|\d{4})")
_MAX_PERIOD_DAYS = 60  # Of a range whose format is ambiguous.
_HALF_YEAR_DAYS = 183
_LEAP_YEAR_END = date(2024, 12, 31)
# A list is taken to be sorted if it has this many steps in order for each step out of order.
_MIN_SORTED_STEP_RATIO = 4


def read_dates(
    table: Table,
    key: str,
    notes: list[str],
    *,
    published: bool,
    latest: date | None = None,
    start_key: str | None = None,
    other_keys: Sequence[str] = (),
    groups: pl.Series | None = None,
) -> pl.DataFrame:
    """Read a table's date columns, with one order of day and month.

    A date in `key` that has no year is the last such date on or before `latest`, or is earlier by
    whole years if the rows are sorted and span more than a year. In the other columns, it is the
    one nearest to the row's date in `key`.

    Args:
        table: The table.
        key: The key of the main date column. A value may be a range, such as "10/21 - 10/24",
            "10/13-16/08" or "Oct 3-6, 2026".
        notes: Receives a note on each assumption.
        published: See `is_month_first`.
        latest: The last possible date. If None, a date without a year is an error.
        start_key: The key of the column of start dates, which take precedence over a range's.
        other_keys: The keys of other date columns. Any of these columns may be absent.
        groups: Each row's race, shape (n_rows,), if each race's rows are sorted separately.

    Returns:
        Date columns, null where a value is missing: 'start', 'end' (the date in `key`, or the end
        of its range), and one named by each of `other_keys`.

    Raises:
        TossupError: If a value is not a date, or the order of day and month is unclear.
    """
    table, start_key = _split_ranges(table, key, start_key)
    month_first = is_month_first(table, [start_key, key, *other_keys], notes, published=published)
    ends = table.parse_column(
        key, partial(parse_date, month_first=month_first, latest=latest), pl.Date
    )
    if (lacks_year := _find_dates_without_year(table, key)) is not None:
        ends = _extend_over_years(ends, lacks_year, groups)
        inferred = ends.filter(lacks_year)
        notes.append(
            f"{table.name}: dates with no year are read as {inferred.min()!s} to "
            f"{inferred.max()!s}."
        )
    read = partial(_read_dates_near, table, ends, month_first=month_first)
    other_columns = {other_key: read(other_key) for other_key in other_keys}
    return pl.DataFrame({"start": read(start_key), "end": ends, **other_columns})


def split_date_range(text: str, *, expects_year: bool = False) -> tuple[str, str]:
    """Split a range of dates, repeating a month that it writes only once.

    Args:
        text: Such as "Oct 3-6, 2026", "9/28-10/2/08" or "13-16/10/2008".
        expects_year: Whether "10/1-10/08" ends on 10 October 2008 rather than on 8 October.

    Returns:
        The start, which is "" for a single date and may lack the year; and the end.
    """
    if match := _TWO_PAIRS.fullmatch(text):
        month, start_day, end_day, year = match.groups()
        is_day_range = int(month) <= 12 and int(start_day) <= int(end_day) and len(year) > 1
        if is_day_range and (expects_year or not _is_range_without_year(match)):
            return f"{month}/{start_day}/{year}", f"{month}/{end_day}/{year}"
    parts = _RANGE_SEPARATOR.split(text) if _RANGE_SEPARATOR.search(text) else text.split("-")
    if len(parts) != 2 or ":" in text or re.fullmatch(r"\d\d?-[a-zA-Z]+|[a-zA-Z]+-\d\d?", text):
        return "", text
    start, end = (part.strip() for part in parts)
    start_month, end_month = ("".join(_MONTH_NAME.findall(part)) for part in (start, end))
    if start_month and not end_month:
        return start, f"{start_month} {end}"
    if end_month and not start_month:
        return f"{start} {end_month}", end
    if re.fullmatch(r"\d\d?\.?", start):  # "13-16/10/08"
        return (re.sub(r"^\d\d?", start.rstrip("."), end), end) if len(end) > 2 else ("", text)
    if re.fullmatch(r"\d\d?", end):  # "10/13-16"
        return start, re.sub(r"\d\d?$", end, start)
    return start, end


def _is_range_without_year(two_pairs: re.Match[str]) -> bool:
    """Return whether both halves are dates, in either order, that make a short period."""
    for month_first in (True, False):
        with suppress(ValueError):
            parse = partial(parse_date, month_first=month_first)
            end = parse(f"{two_pairs[3]}/{two_pairs[4]}", latest=_LEAP_YEAR_END)
            start = parse(f"{two_pairs[1]}/{two_pairs[2]}", latest=end)
            if (end - start).days <= _MAX_PERIOD_DAYS:
                return True
    return False


def _split_ranges(table: Table, key: str, start_key: str | None) -> tuple[Table, str]:
    """Replace each range by its end. Return the table, and the key of a column of starts."""
    start_key = start_key or f"{key}start"
    pairs = [pair for pair in table.parse_distinct(key, split_date_range).values() if pair]
    if not any(start for start, _ in pairs):
        return table, start_key
    split = partial(split_date_range, expects_year=any(has_year(end) for _, end in pairs))
    starts = table.parse_column(key, lambda text: split(text)[0], pl.String)
    ends = table.parse_column(key, lambda text: split(text)[1], pl.String)
    if start_key in table.keys:
        starts = table.parse_column(start_key, str, pl.String).fill_null(starts)
        table = table.set_column(table.column_names[table.keys.index(start_key)], starts)
    else:
        start_key = f"{key}start"
        table = table.set_column(f"{table.column_names[table.keys.index(key)]} (start)", starts)
    return table.set_column(table.column_names[table.keys.index(key)], ends), start_key


def _find_dates_without_year(table: Table, key: str) -> pl.Series | None:
    """Return a mask of the dates that have no year, shape (n_rows,), or None if there are none."""
    if False not in table.parse_distinct(key, has_year).values():
        return None
    return ~table.parse_column(key, has_year, pl.Boolean).fill_null(True)


def _extend_over_years(
    dates: pl.Series, lacks_year: pl.Series, groups: pl.Series | None
) -> pl.Series:
    """Subtract a year from the older rows wherever a sorted list wraps around the calendar."""
    frame = pl.DataFrame({"date": dates}).with_columns(
        group=pl.lit(0) if groups is None else groups, lacks_year=lacks_year
    )
    step = pl.col("date").diff().dt.total_days().fill_null(0)
    wraps_forward, wraps_backward = step > _HALF_YEAR_DAYS, step < -_HALF_YEAR_DAYS
    rise_count, fall_count = (step > 0).sum(), (step < 0).sum()
    year_counts = (
        pl.when(fall_count >= _MIN_SORTED_STEP_RATIO * rise_count)
        .then(wraps_forward.cum_sum())
        .when(rise_count >= _MIN_SORTED_STEP_RATIO * fall_count)
        .then(wraps_backward.sum() - wraps_backward.cum_sum())
        .otherwise(0)
        .over("group", "lacks_year")
    )
    offsets = pl.format("-{}y", year_counts * pl.col("lacks_year"))
    return frame.select(pl.col("date").dt.offset_by(offsets)).to_series()


def _read_dates_near(table: Table, anchors: pl.Series, key: str, *, month_first: bool) -> pl.Series:
    """Parse a column, taking a date without a year to be within half a year of its anchor."""
    parse = partial(parse_date, month_first=month_first, latest=_LEAP_YEAR_END)
    dates = table.parse_column(key, parse, pl.Date)
    if (lacks_year := _find_dates_without_year(table, key)) is None:
        return dates
    year_counts = ((anchors - dates).dt.total_days() / 365.25).round().cast(pl.Int64)
    return dates.dt.offset_by(year_counts.cast(pl.String) + "y").zip_with(lacks_year, dates)
