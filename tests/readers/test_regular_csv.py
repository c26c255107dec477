"""The fast path for well-formed delimited text, against the general parser."""

import random

import pytest

from tossup.errors import TossupError
from tossup.readers.table import delimited
from tossup.readers.table.header import HeaderDetector
from tossup.readers.table.regular_csv import split_regular_rows

REGULAR_VALUES = ["", "1.5", "PA", "OH", "é", "a b ", "NA", '""', '"a,b;c"', '"a""b"', '" "', "#"]
IRREGULAR_VALUES = [" a", 'a"b', '"a"b', '"a\nb"', '"a', "\r", "\x00", "\ufeff", "\xa0", ",", "\n"]


def parse_columns(text):
    detector = HeaderDetector({"pa", "oh", "fl"}.__contains__, [])
    try:
        table = delimited.parse_delimited_text(text, detector, name="file", sha256="")
    except TossupError as error:
        return str(error)
    columns = [table.get_values_at(index).to_list() for index in range(len(table.keys))]
    return table.column_names, table.row_numbers.to_list(), columns


def assert_matches_general_parser(text):
    actual = parse_columns(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "split_regular_rows", lambda *_: None)
        assert actual == parse_columns(text), text


def sample_text(rng):
    values = REGULAR_VALUES * 8 + IRREGULAR_VALUES
    header = rng.choice([["PA", "OH", "FL"], ['""', '"PA"', "OH"], ["PA", "OH"], ["PA"]])
    rows = [
        rng.choice([header, [""] * len(header), *[rng.choices(values, k=width)] * 4])
        for width in rng.choices([len(header)] * 20 + [1, 2, 4], k=rng.randrange(5))
    ]
    rows.insert(rng.choice([0, 0, 1]), header)
    separator, line_ending = rng.choice(",,;\t|"), rng.choice(["\n", "\r\n"])
    return "".join(separator.join(row) + line_ending for row in rows)


def test_regular_text_is_split():
    rows = split_regular_rows('a,"b,c"\r\n,"d""e"\r\n', ",", 2, max_row_count=9)
    assert rows.rows() == [("a", "b,c"), ("", 'd"e')]


@pytest.mark.parametrize(
    "text",
    [
        "PA,OH\n1,2,3\n1\n",
        "PA,OH\n1,2,\n1\n",
        'PA,OH\n"1,",2,\n1\n',
        "PA,OH\n\n1,2\n",
        "x^,PA,OH\n1,2,3\n",  # It starts as a zlib stream does.
        "PA,OH,FL\r1,2,3\r4,5,6\n7,8,9\n",
        "PA,OH,FL\n1,2,3\nPA,OH,FL\n4,5,6",
        "Draws\nPA,OH,FL\n1,2,3\n",
    ],
)
def test_irregular_text_matches_general_parser(text):
    assert_matches_general_parser(text)


def test_extra_trailing_separator_in_one_row_is_ignored():
    assert parse_columns("PA,OH\n1,2\n3,4,\n") == (["PA", "OH"], [2, 3], [["1", "3"], ["2", "4"]])


def test_random_text_matches_general_parser():
    rng = random.Random(0)
    for _ in range(300):
        assert_matches_general_parser(sample_text(rng))
