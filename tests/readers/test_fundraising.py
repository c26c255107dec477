"""Tests of the reader of the FEC's files of candidates' totals."""

import zipfile
from datetime import date

import polars as pl
import pytest

from tossup import TossupError
from tossup.datasets.dated_predictors import gather_dated_predictors
from tossup.model.roster_schema import ROSTER_SCHEMA
from tossup.readers.fundraising import read_fundraising

EXPECTED_ROWS = [
    ("S6OH00001", 'ASH, ANN "ANNIE"', "DEM", 1500.5, "OH", date(2022, 6, 30)),
    ("S6OH00002", "BIRCH, BOB", "REP", 0.0, "OH", date(2022, 6, 30)),
]


def build_bulk_line(candidate_id, candidate, party, contributions):
    fields = [""] * 30
    fields[0], fields[1], fields[4] = candidate_id, candidate, party
    fields[17], fields[18], fields[27] = contributions, "OH", "06/30/2022"
    return "|".join(fields) + "\n"


@pytest.fixture
def bulk_path(tmp_path):
    path = tmp_path / "weball22.txt"
    path.write_text(
        build_bulk_line("S6OH00001", 'ASH, ANN "ANNIE"', "DEM", "1500.5")
        + build_bulk_line("S6OH00002", "BIRCH, BOB", "REP", "-20")
    )
    return path


def test_pipe_separated_file_is_read_with_negative_totals_as_zero(bulk_path):
    assert read_fundraising(bulk_path).rows() == EXPECTED_ROWS


def test_zipped_file_is_read(bulk_path):
    zip_path = bulk_path.with_suffix(".zip")
    with zipfile.ZipFile(zip_path, "w") as archive:
        archive.write(bulk_path, bulk_path.name)
    assert read_fundraising(zip_path).rows() == EXPECTED_ROWS


def test_file_with_header_is_read_by_column_name(tmp_path):
    path = tmp_path / "candidate_summary.csv"
    path.write_text(
        "Cand_Name,Cand_Id,Cand_Office_St,Cand_Party_Affiliation,Individual_Contribution,"
        "Coverage_End_Date\n"
        '"ASH, ANN ""ANNIE""",S6OH00001,OH,DEM,"$1,500.50",2022-06-30\n'
        '"BIRCH, BOB",S6OH00002,OH,REP,,06/30/2022\n'
    )
    assert read_fundraising(path).rows() == EXPECTED_ROWS


@pytest.mark.parametrize("content", [b"state,dem,rep\nOH,48,47\n", b"<html></html>", b"x|" * 30])
def test_other_file_is_rejected(tmp_path, content):
    path = tmp_path / "other.csv"
    path.write_bytes(content)
    with pytest.raises(TossupError, match="is not an FEC file"):
        read_fundraising(path)


@pytest.mark.parametrize(("year", "as_of"), [(2022, date(2022, 6, 29)), (2024, date(2024, 9, 1))])
def test_file_later_than_as_of_or_of_another_cycle_is_rejected(bulk_path, year, as_of):
    with pytest.raises(TossupError, match="has reports up to 2022-06-30"):
        gather_dated_predictors(
            pl.DataFrame(schema=ROSTER_SCHEMA), year, as_of, fundraising=bulk_path
        )


@pytest.mark.parametrize("separator", ["| ", "\t"])
def test_title_row_and_separator_do_not_change_filings(bulk_path, separator):
    bulk_path.write_text("All candidates\n\n" + bulk_path.read_text().replace("|", separator))
    assert read_fundraising(bulk_path).rows() == EXPECTED_ROWS


def test_ambiguous_amount_is_an_error(bulk_path):
    bulk_path.write_text(bulk_path.read_text().replace("1500.5", "1500,5"))
    with pytest.raises(TossupError, match="S6OH00001 are '1500,5'"):
        read_fundraising(bulk_path)


def test_truncated_row_is_an_error(bulk_path):
    bulk_path.write_text(bulk_path.read_text() + "S6OH00003|CEDAR, CY|")
    with pytest.raises(TossupError, match="row 3 has 3 fields; expected 30"):
        read_fundraising(bulk_path)
