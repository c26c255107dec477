"""The outcomes that docs/inputs.md lists under "Bad input", in the CLI and the Python API."""

import gzip
from pathlib import Path

import polars as pl
import pytest

import tossup
from tossup import TossupError
from tossup.cli import main
from tossup.polls.cleaning import MISTYPED
from tossup.readers.results import read_results

from kinds import SAMPLE_CSV, read_input
from support import HEADER, build_race_polls, write_file

VALID_CSV = f"{HEADER}\nOH,Acme,2016-10-01,2016-10-03,900,44,46\n"
POLL_ROW = "PA,Bell,2016-10-11,2016-10-14,800,48,44\n"
HTML_PAGE = (
    "\n<!DOCTYPE html>\n<script>f(e,n,state,id,margin,race,t)</script><h1>502 Bad Gateway</h1>"
)
FORECAST_ARGUMENTS = ["forecast", "president-2016", "--draws", "10", "--no-report", "--out", "out"]
COMMANDS = {
    "polls": [*FORECAST_ARGUMENTS, "--polls", "bad.csv"],
    "roster": [*FORECAST_ARGUMENTS, "--races", "bad.csv"],
    "calls": [*FORECAST_ARGUMENTS, "--given", "bad.csv"],
    "forecast": ["score", "bad.csv", "--results", "votes.csv"],
    "votes": ["score", "forecast.csv", "--results", "bad.csv"],
    "market": ["score", "forecast.csv", "--results", "votes.csv", "--market", "bad.csv"],
}


def run_failing_command(kind, content, capsys):
    """Run the command on `content`, check that it fails without output, and return its error."""
    Path("bad.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    for sample_kind in ("forecast", "votes"):
        write_file(SAMPLE_CSV[sample_kind], f"{sample_kind}.csv")
    with pytest.raises(SystemExit, match="2"):
        main(COMMANDS[kind])
    out, err = capsys.readouterr()
    assert (out, Path("out").exists()) == ("", False)
    return " ".join(err.split())


def forecast_from_text(text):
    return tossup.forecast("president-2016", polls=write_file(text), draws=10)


@pytest.mark.parametrize("kind", COMMANDS)
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff\r\n \r\n", "is empty"),
        (HTML_PAGE, "is a web page"),
        (HTML_PAGE.encode("utf-16"), "is a web page"),
        ("state,p_dem".encode("utf-16-le"), "is not text in UTF-8"),
        ("404: Not Found", "has no header row, and starts '404: Not Found'"),
        (gzip.compress(VALID_CSV.encode()), "is not text in UTF-8"),
    ],
    ids=["empty", "blank", "page", "page in UTF-16", "UTF-16 without BOM", "bare error", "gzip"],
)
def test_non_tabular_content_is_rejected(kind, content, message, capsys):
    assert f"bad.csv {message}" in run_failing_command(kind, content, capsys)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("48,44", "148,44", "shares that sum to over 100"),
        ("48,44", "60,55", "shares that sum to over 100"),
        ("48,44", "-48,44", "a negative share"),
        ("800", "-800", "a sample size below 1"),
        ("800", "0", "a sample size below 1"),
        ("10-11", "10-21", "starts after it ends"),
        (",48,44\n", ",48", "6 values under 7 columns"),
    ],
)
def test_impossible_poll_is_rejected(old, new, message, capsys):
    assert f"bad.csv, row 3: {message}" in run_failing_command(
        "polls", VALID_CSV + POLL_ROW.replace(old, new), capsys
    )


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (POLL_ROW.replace("10-1", "11-1"), "taken after the election"),
        (POLL_ROW.replace("2016", "2012"), "taken before the previous election"),
        (POLL_ROW.replace("48", ""), "no share for a nominee"),
        ("Ohio,ACME,10/1/2016,10/3/2016,900,0.44,0.46\n", "entered twice"),
    ],
)
def test_dropped_poll_is_counted_and_does_not_change_forecast(row, reason):
    forecast = forecast_from_text(
        VALID_CSV + row.replace("10/1/2016", "1 Oct 2016").replace("10/3/2016", "3 Oct 2016")
    )
    assert forecast.polls_dropped == {reason: 1}
    assert forecast.races.equals(forecast_from_text(VALID_CSV).races)


def test_missing_sample_size_defaults_to_600():
    forecast = forecast_from_text(VALID_CSV.replace("900", ""))
    assert forecast.races.equals(forecast_from_text(VALID_CSV.replace("900", "600")).races)
    assert "Polls with no sample size (1) count as 600 people." in forecast.notes


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("polls", VALID_CSV.replace("2016", "2012"), "no poll of president-2016"),
        ("polls", VALID_CSV.replace("2016", "2020"), "Dropped: taken after the election (1)"),
        ("roster", "year,race,lean\n2020,PA,3", "'year' value '2020' is not 2016"),
        ("calls", "year,race,winner\n2020,PA,D", "has no general election of 2016"),
        ("calls", "race,winner\nOH,R\n,D", "row 3: a call with no race"),
        ("forecast", "date,state,p_dem\n2012-11-01,PA,0.9", "too early for a forecast of 2016"),
        ("market", "date,state,price_dem\n2020-11-01,PA,0.6", "starts on 2020-11-01"),
        (
            "forecast",
            "state,p_dem\nPA,1.2\nOH,0.4\nFL,0.5",
            "row 2: 'p_dem' value '1.2' is not from 0 to 1",
        ),
        ("votes", "state,margin\nPA,120", "row 2: 'margin' value '120' is not from -100 to 100"),
        ("votes", "state,dem,rep\nPA,-5,40", "row 2: 'dem' value '-5' is negative"),
        ("votes", "state,dem,rep\nOH,40,50\nPA,2926441", "row 3: 2 values under 3 columns"),
    ],
)
def test_wrong_year_and_out_of_range_values_are_rejected(kind, content, message, capsys):
    assert message in run_failing_command(kind, content, capsys)


def test_long_file_truncated_within_row_is_rejected():
    rows = "".join(f"PA,Firm {i},2016-10-01,2016-10-03,900,48,44,lv,D\n" for i in range(12))
    content = f"{HEADER},population,partisan\n{rows}"
    for removed_length in range(4, 44):
        with pytest.raises(TossupError, match="row 13"):
            read_input("polls", write_file(content[:-removed_length]))
    assert len(read_input("polls", write_file(content[:-3] + "\n"))) == 12


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_truncated_binary_file_is_rejected(suffix):
    path, frame = Path(f"polls.{suffix}"), pl.read_csv(VALID_CSV.encode())
    (frame.write_excel if suffix == "xlsx" else frame.write_parquet)(path)
    content = path.read_bytes()
    for end in range(0, len(content), 97):
        path.write_bytes(content[:end])
        with pytest.raises(TossupError, match=f"is a truncated or corrupt .{suffix} file"):
            read_input("polls", path)


@pytest.mark.parametrize("kind", SAMPLE_CSV)
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("nowhere.csv", "No such file"),
        (".", "Cannot read"),
        (pl.DataFrame(), "is empty"),
        (pl.LazyFrame({"state": ["PA"]}), "Cannot read a LazyFrame"),
    ],
    ids=["missing", "directory", "empty frame", "lazy frame"],
)
def test_unreadable_source_is_rejected(kind, source, message):
    if kind == "calls" and isinstance(source, pl.LazyFrame):
        message = "Cannot condition on"
    with pytest.raises(TossupError, match=message):
        read_input(kind, source)


def forecast_with_and_without_poll(
    race, year, shares, other_poll_count, *, is_first=True, **options
):
    """Forecast with and without a poll of `shares`, among other polls at 48 to 44."""
    valid_polls = pl.concat(
        [
            build_race_polls("US", 48.0, 45.0, year=year),
            build_race_polls(race, 48.0, 44.0, year=year, poll_count=other_poll_count + 1),
        ]
    )
    is_altered = pl.int_range(pl.len()) == 5 + (other_poll_count if is_first else 0)
    altered_polls = valid_polls.with_columns(
        pl.when(is_altered).then(float(share)).otherwise(side).alias(side)
        for side, share in zip(("dem", "rep"), shares, strict=True)
    )
    election = f"{race.split('-')[0]}-{year}"
    return [
        tossup.forecast(election, polls=polls, draws=10, **options)
        for polls in (altered_polls, valid_polls.filter(~is_altered))
    ]


def assert_dropped_without_effect(forecast, baseline, reason):
    assert forecast.polls_dropped == {reason: 1}
    assert forecast.races["margin"].to_list() == pytest.approx(baseline.races["margin"].to_list())
    row = forecast.polls.filter(reason=reason)["row"].item()
    assert any(f"as {reason}: row {row} (" in note for note in forecast.notes)


@pytest.mark.parametrize("other_poll_count", [0, 1, 8])
@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("shares", [(84, 44), (0.44, 0.84)])
def test_mistyped_poll_does_not_change_presidential_forecast(shares, other_poll_count, is_first):
    forecasts = forecast_with_and_without_poll(
        "president-PA", 2016, shares, other_poll_count, is_first=is_first
    )
    assert_dropped_without_effect(*forecasts, MISTYPED)


@pytest.mark.parametrize("race", ["senate-PA-3", "house-PA-7", "governor-PA"])
def test_mistyped_only_poll_does_not_change_seat_forecast(public_data, race):
    assert_dropped_without_effect(
        *forecast_with_and_without_poll(race, 2022, (84, 44), 0), MISTYPED
    )


def test_mistyped_poll_does_not_change_independent_model_forecast():
    forecasts = forecast_with_and_without_poll(
        "president-PA", 2016, (84, 44), 1, model="independent"
    )
    assert_dropped_without_effect(*forecasts, MISTYPED)


def test_command_reports_mistyped_row(capsys):
    write_file(VALID_CSV + POLL_ROW.replace("48", "84"), "bad.csv")
    main(COMMANDS["polls"])
    assert "row 3 (president-PA, 84 to 44)" in " ".join(capsys.readouterr().err.split())
    assert pl.read_csv("out/polls.csv")["reason"].to_list() == [None, MISTYPED]


def test_file_with_only_a_mistyped_poll_leaves_no_polls(capsys):
    assert f"{MISTYPED} (1)" in run_failing_command(
        "polls", f"{HEADER}\n{POLL_ROW.replace('48', '84')}", capsys
    )


def test_extreme_polls_that_agree_are_kept():
    forecast = tossup.forecast(
        "president-2016", polls=build_race_polls("PA", 70.0, 20.0, year=2016), draws=10
    )
    assert forecast.polls_used == 5
    assert forecast.races.filter(state="PA")["margin"].item() > 30


@pytest.mark.parametrize("start", ["Mu\u00f1oz", "\u201cAcme\u201d"])
def test_stray_byte_among_utf8_text_is_located(start):
    rows = f"state,candidate,party,votes\nOH,{start},D,60\nOH,O".encode() + b"\x92Neil,R,40\n"
    Path("mixed.csv").write_bytes(rows)
    with pytest.raises(TossupError, match=r"mixed.csv, line 3: .* 0x92 after 'OH,O'"):
        read_results("mixed.csv")


def test_accented_capital_before_a_quote_in_windows_1252_is_not_taken_for_utf8():
    name = "JOS\u00c9\u2019S MU\u00d1OZ"
    Path("r.csv").write_bytes(f"state,candidate,party,votes\nOH,{name},D,60".encode("cp1252"))
    assert read_results("r.csv")[0]["dem_candidate"].item() == name
