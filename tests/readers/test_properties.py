"""Property-based tests of the readers and the cleaning rules. The examples are seeded."""

import csv
import io
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tossup
from tossup import TossupError
from tossup.polls.cleaning import ROUNDING, clean_polls
from tossup.readers.parsers import parse_count, parse_unambiguous_date
from tossup.readers.polls import read_polls
from tossup.readers.table import read_table
from tossup.readers.table.delimited import SEPARATORS

from kinds import ELECTION, SAMPLE_CSV, get_sample_rows, read_input
from support import HEADER, simulate_polls, write_file

MANY_EXAMPLES = settings(max_examples=100)
DAYS = st.dates(date(2000, 1, 1), date(2040, 12, 31))
UNUSUAL_VALUES = st.one_of(
    st.sampled_from(
        [
            *(
                "",
                "0",
                "-1",
                "0.5",
                "84",
                "1e30",
                "1e308",
                "9" * 400,
                "1e-320",
                "nan",
                "%",
                "<",
                "()",
            ),
            *("0001-01-01", "9999-12-31", "2016-02-30", "13/13/13", "0 to 0", "1.2.3 to 1", "R+"),
            *("US", "special", "PA-99", "house-PA", "senate-PA-9", "PR", "D", "(D)", "?", "\u00b2"),
        ]
    ),
    st.text(max_size=6),
)


def is_read_or_rejected_by_name(kind, path):
    """Return whether every number read is finite, or else the error names the source."""
    try:
        rows = read_input(kind, path)
    except TossupError as error:
        return any(name in str(error) for name in (path, "the file", ELECTION.name))
    values = [value for row in rows for value in (row.values() if isinstance(row, dict) else row)]
    return all(np.isfinite(value) for value in values if isinstance(value, float))


def write_with_replaced_value(rows, flat_index, value):
    row, column = divmod(flat_index % (len(rows) * len(rows[0])), len(rows[0]))
    rows[row][column] = value
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return write_file(text.getvalue())


@pytest.mark.parametrize("kind", SAMPLE_CSV)
@MANY_EXAMPLES
@given(st.integers(0, 999), UNUSUAL_VALUES)
def test_any_value_is_read_or_rejected(kind, flat_index, value):
    assert is_read_or_rejected_by_name(
        kind, write_with_replaced_value(get_sample_rows(kind), flat_index, value)
    )


@pytest.mark.parametrize("kind", SAMPLE_CSV)
@given(st.integers(0, 200), st.integers(0, 200), st.binary(max_size=4))
def test_any_corruption_is_read_or_rejected(kind, start, length, replacement):
    data = SAMPLE_CSV[kind].encode()
    Path("file.csv").write_bytes(data[:start] + replacement + data[start + length :])
    assert is_read_or_rejected_by_name(kind, "file.csv")


@given(st.integers(8, 15), UNUSUAL_VALUES)
def test_accepted_poll_value_gives_valid_forecast(flat_index, value):
    try:
        forecast = tossup.forecast(
            ELECTION.name,
            polls=write_with_replaced_value(get_sample_rows("polls"), flat_index, value),
            draws=10,
        )
    except TossupError as error:
        error_message = str(error)
    else:
        error_message = None
        assert forecast.races["margin"].is_between(-100, 100).all()
        assert forecast.polls_used + sum(forecast.polls_dropped.values()) == 2
    assert error_message is None or error_message.startswith("polls.csv")


@MANY_EXAMPLES
@given(
    st.lists(st.text("ab,;|\t\n\"'é\u2019 ", max_size=8).map("x{}".format), min_size=1, max_size=4),
    st.sampled_from(SEPARATORS),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "Élection", "“Polls” of October"]),
)
def test_text_round_trips_with_any_separator_and_encoding(values, separator, encoding, title):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([[title], ("n", "name"), *enumerate(values)])
    path = write_file(text.getvalue(), encoding=encoding)
    table = read_table(path, is_known_key={"n", "name"}.__contains__, required_keys=())
    assert table.get_values("name").to_list() == values


@MANY_EXAMPLES
@given(st.integers(0, 10**9), st.sampled_from(["", ",", ".", " ", "'"]))
def test_parse_count_accepts_any_thousands_separator(count, separator):
    assert parse_count(f"{count:,}".replace(",", separator)) == count


@MANY_EXAMPLES
@given(DAYS, st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%a %d-%b-%y"]))
def test_parse_unambiguous_date_round_trips_every_format(day, date_format):
    assert parse_unambiguous_date(day.strftime(date_format)) == day


@MANY_EXAMPLES
@given(
    st.lists(st.tuples(DAYS, st.integers(0, 27)), min_size=1, max_size=3),
    st.sampled_from(["{0.month}/{0.day}/{0:%y}", "{0.day}/{0.month}/{0:%y}", "{0:%d.%m.%Y}"]),
)
def test_day_and_month_are_never_swapped(periods, date_format):
    days = [(start, start + timedelta(length)) for start, length in periods]
    rows = (
        f"PA,A,{date_format.format(start)},{date_format.format(end)},900,48,44"
        for start, end in days
    )
    try:
        questions = read_polls(write_file("\n".join([HEADER, *rows]))).questions
    except TossupError as error:
        is_correct_or_rejected = "could be month/day or day/month" in str(error)
    else:
        is_correct_or_rejected = questions.select("start_date", "end_date").rows() == days
    assert is_correct_or_rejected


def clean_frames(*frames, as_of=ELECTION.day):
    return clean_polls([read_polls(frame) for frame in frames], ELECTION, as_of)


@given(st.integers(0, 1000), st.integers(0, 100))
def test_kept_polls_satisfy_every_cleaning_rule(seed, days_before):
    as_of = ELECTION.day - timedelta(days_before)
    polls = clean_frames(simulate_polls(80, seed=seed, pollster_count=2, day_count=40), as_of=as_of)
    assert polls.questions["row"].to_list() == list(range(2, 82))
    assert polls.questions["kept"].equals(polls.questions["reason"].is_null())
    rules = polls.kept.select(
        is_published=pl.col("published").is_between("end_date", as_of),
        has_valid_sum=pl.col("dem") + pl.col("rep") <= 100 + ROUNDING,
        is_unique=pl.struct("race", "house", "start_date", "end_date").is_unique(),
        has_valid_new_share=pl.col("new_share").is_between(0, 1, "right"),
        has_correct_sign=(pl.col("margin") > 0) == (pl.col("dem") > pl.col("rep")),
    )
    assert [rule.name for rule in rules if not rule.all()] == []


@given(st.integers(0, 1000), st.integers(1, 39))
def test_cleaning_is_invariant_to_repeating_or_splitting_a_file(seed, split_index):
    frame = simulate_polls(40, seed=seed, pollster_count=2, day_count=20)
    expected, *others = (
        clean_frames(*frames).kept.drop("row")
        for frames in (
            [frame],
            [frame, frame.head(split_index)],
            [frame[split_index:], frame[:split_index]],
        )
    )
    assert [other.equals(expected) for other in others] == [True, True]
