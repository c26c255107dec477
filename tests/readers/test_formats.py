"""Every kind of input gives the same values in every supported file and value format."""

import csv
import io
import re
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import tossup
from tossup import TossupError
from tossup.datasets.sources import resolve_source
from tossup.readers.forecasts import read_forecast

from kinds import SAMPLE_CSV, get_sample_rows, read_input
from support import write_file

PERCENT_COLUMNS = {"polls": ("dem", "rep"), "roster": ("college",)}  # in percent
PROBABILITY_COLUMNS = ("p_dem", "price_dem", "price_rep")
COUNT_COLUMNS = {
    "polls": ("sample_size",),
    "roster": ("dem_money", "rep_money"),
    "votes": ("dem", "rep"),
}
NAME_COLUMNS = ("pollster", "rep_candidate", "forecaster")


def write_rows(rows, *, transform=str, encoding="utf-8", name="file.csv", **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return write_file(transform(text.getvalue()), name, encoding)


def vary_file(**options):
    return lambda kind: write_rows(get_sample_rows(kind), **options)


def vary_values(transform, **options):
    """Build a writer that applies `transform(kind, column_name, value)` to non-blank values."""

    def write_variant(kind):
        column_names, *rows = get_sample_rows(kind)
        rows = [
            [
                value and transform(kind, column_name, value)
                for column_name, value in zip(column_names, row, strict=True)
            ]
            for row in rows
        ]
        return write_rows([column_names, *rows], **options)

    return write_variant


def vary_matching_values(pattern, transform, **options):
    return vary_values(
        lambda _, __, value: transform(value) if re.fullmatch(pattern, value) else value, **options
    )


def vary_dates(format_date):
    return vary_matching_values(
        r"\d{4}-\d\d-\d\d", lambda value: format_date(date.fromisoformat(value))
    )


def vary_race_names(aliases):
    return lambda kind: write_rows(
        [[aliases.get(value, value) for value in row] for row in get_sample_rows(kind)]
    )


def vary_counts(separators, **options):
    def format_count(kind, column_name, value):
        if column_name not in COUNT_COLUMNS.get(kind, ()):
            return value
        return f"{float(value):,}".removesuffix(".0").translate(str.maketrans(",.", separators))

    return vary_values(format_count, **options)


def vary_percentages(suffix):
    def transform(kind, column_name, value):
        if column_name in PROBABILITY_COLUMNS:
            return f"{100 * float(value):g}{suffix}"
        return value + suffix if column_name in PERCENT_COLUMNS.get(kind, ()) else value

    return vary_values(transform)


def vary_header(transform):
    return lambda kind: write_rows(
        [map(transform, get_sample_rows(kind)[0]), *get_sample_rows(kind)[1:]]
    )


def build_polars_frame(kind, **options):
    return pl.read_csv(SAMPLE_CSV[kind].encode(), try_parse_dates=True, **options)


def build_pandas_frame(kind):
    return pd.read_csv(io.StringIO(SAMPLE_CSV[kind]))


def write_parquet(kind):
    build_polars_frame(kind).write_parquet("file [1].parquet")
    return Path("file [1].parquet")


def write_workbook(kind):
    with xlsxwriter.Workbook("file.XLSX") as workbook:
        workbook.add_worksheet("About").write("A1", "Nothing here")
        build_polars_frame(kind).write_excel(workbook, "Data", position="B3")
    return "file.XLSX"


def add_empty_rows(table):
    return pl.concat([table.clear(1), table, table.clear(2)])


VARIANTS = {
    "tabs": vary_file(delimiter="\t", name="file.tsv"),
    "bars": vary_file(delimiter="|"),
    "semicolons and decimal commas": vary_matching_values(
        r"-?\d+\.\d+", lambda value: value.replace(".", ","), delimiter=";"
    ),
    "quoted decimal commas": vary_matching_values(
        r"-?\d+\.\d+", lambda value: value.replace(".", ",")
    ),
    "all quoted": vary_file(quoting=csv.QUOTE_ALL),
    "spaces": vary_file(transform=lambda content: content.replace(",", " , ")),
    "Windows line ends": vary_file(lineterminator="\r\n"),
    "old Mac line ends": vary_file(lineterminator="\r"),
    "no last line end": vary_file(transform=str.strip),
    "trailing separator": vary_file(transform=lambda content: content.replace("\n", ",\n")),
    "title rows": vary_file(transform=lambda content: f'sep=,\nMy "table", by state\n\n{content}'),
    "empty rows": vary_file(transform=lambda content: content.replace("\n", "\n,,\n \n")),
    "header twice": lambda kind: write_rows(
        [*get_sample_rows(kind)[:2], get_sample_rows(kind)[0], *get_sample_rows(kind)[2:]]
    ),
    "columns reversed": lambda kind: write_rows([row[::-1] for row in get_sample_rows(kind)]),
    "header in words": vary_header(lambda column_name: column_name.replace("_", " ").title()),
    "header in capitals": vary_header(str.upper),
    "lower case": vary_values(
        lambda _, column_name, value: value if column_name in NAME_COLUMNS else value.lower()
    ),
    "capitals": vary_values(
        lambda _, column_name, value: value if column_name in NAME_COLUMNS else value.upper()
    ),
    "BOM": vary_file(encoding="utf-8-sig"),
    "UTF-16": vary_file(encoding="utf-16", delimiter="\t", name="file.txt"),
    "Windows-1252": vary_file(
        encoding="cp1252", transform=lambda content: f"{',' * 40}\n{content}"
    ),
    "typeset minus": vary_matching_values(r"-[\d.]+", lambda value: value.replace("-", "\u2212")),
    "48%": vary_percentages("%"),
    "48": vary_percentages(""),
    "0.48": vary_values(
        lambda kind, column_name, value: (
            f"{float(value) / 100:g}" if column_name in PERCENT_COLUMNS.get(kind, ()) else value
        )
    ),
    "1,200": vary_counts(",."),
    "1.200": vary_counts(".,", delimiter=";"),
    "1 200": vary_counts("\u202f,"),
    "1200.0": vary_matching_values(r"\d+", lambda value: f"{value}.0"),
    "Penn.": vary_race_names(
        {"PA": "Penn.", "CA": "Calif.", "ME-2": "Maine CD-2", "TX-7": "Texas 7th"}
    ),
    "TX-07 and AK-AL": vary_race_names({"TX-7": "TX-07", "AK-1": "AK-AL", "ME-2": "ME-02"}),
    "10/21/16": vary_dates(lambda day: f"{day.month}/{day.day}/{day:%y}"),
    "21/10/2016": vary_dates(lambda day: f"{day:%d/%m/%Y}"),
    "21.10.2016": vary_dates(lambda day: f"{day.day}.{day.month}.{day.year}"),
    "21-Oct-16": vary_dates(lambda day: f"{day:%d-%b-%y}"),
    "Friday, October 21, 2016": vary_dates(lambda day: f"{day:%A, %B %d, %Y}"),
    "Fri Oct 21th 2016": vary_dates(lambda day: f"{day:%a %b} {day.day}th {day.year}"),
    "times": vary_dates(lambda day: f"{day}T23:30:00-05:00"),
    "serial dates": vary_dates(lambda day: (day - date(1899, 12, 30)).days),
    "xlsx": write_workbook,
    "Parquet": write_parquet,
    "polars": build_polars_frame,
    "polars, as text": lambda kind: build_polars_frame(kind, infer_schema=False),
    "polars, with decimal commas": lambda kind: build_polars_frame(kind).with_columns(
        pl.selectors.float().cast(pl.String).str.replace(".", ",", literal=True)
    ),
    "polars, with empty rows": lambda kind: add_empty_rows(build_polars_frame(kind)),
    "polars, with categories and times": lambda kind: build_polars_frame(kind).with_columns(
        pl.selectors.string().cast(pl.Categorical), pl.selectors.date().cast(pl.Datetime)
    ),
    "pandas": build_pandas_frame,
    "pandas, indexed": lambda kind: build_pandas_frame(kind).set_index(get_sample_rows(kind)[0][0]),
    "pandas, with empty rows": lambda kind: build_pandas_frame(kind).reindex(range(-1, 30)),
}


@pytest.mark.parametrize("kind", SAMPLE_CSV)
@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_matches_sample_csv(kind, variant):
    expected = read_input(kind, write_file(SAMPLE_CSV[kind]))
    actual = read_input(kind, VARIANTS[variant](kind))
    assert actual == [pytest.approx(row, abs=1e-4) if kind == "draws" else row for row in expected]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("polls", {"pollster": "Peña & Co", "end_date": date(2016, 10, 3), "sample_size": 1200}),
        ("roster", {"rep_candidate": "Ana Sánchez", "dem_money": 1250000.75, "college": 48.5}),
        ("forecast", {"state": "PA", "date": date(2016, 10, 21), "p_dem": 0.775, "margin": 3.5}),
        (
            "draws",
            {"state": "PA", "p_dem": round((build_polars_frame("draws")["PA"] > 0).mean(), 5)},
        ),
        ("votes", {"seat": 7, "margin": round(100 * (48125 - 52300) / 100425, 5)}),
        ("margins", {"seat": 7, "margin": 2.125, "dem_won": True}),
        ("market", {"state": "PA", "p_dem": 0.61, "p_rep": 0.42}),
    ],
)
def test_sample_csv_gives_expected_values(kind, expected):
    assert expected.items() <= read_input(kind, write_file(SAMPLE_CSV[kind]))[-1].items()


@pytest.mark.parametrize("kind", ["polls", "forecast", "market"])
@pytest.mark.parametrize("day", ["7/11/2016", "07.11.16"])
def test_ambiguous_date_is_rejected(kind, day):
    with pytest.raises(TossupError, match=f"'{day}' could be month/day or day/month"):
        read_input(kind, vary_dates(lambda _: day)(kind))


@pytest.mark.parametrize("forecast_race", ["AK-AL", "AK-01", "Alaska"])
@pytest.mark.parametrize("result_race", ["AK-AL", "AK-1", "AK-00"])
def test_at_large_seat_matches_under_every_name(forecast_race, result_race):
    forecast = write_file(f"race,p_dem\n{forecast_race},0.3\nTX-07,0.6", "forecast.csv")
    results = write_file(f"race,margin\n{result_race},-7\nTX-7,5", "results.csv")
    scores = tossup.score(forecast, results=results, election="house-2018").table
    assert scores.select("races", "brier").row(0) == (2, pytest.approx((0.3**2 + 0.4**2) / 2))


@pytest.mark.parametrize(
    ("column_names", "period", "order"),
    [
        ("dem,rep", "10/1/2016,10/3/2016", "month/day"),
        ("dem,rep", "1/10/2016,3/10/2016", "day/month"),
        ("rawpoll_clinton,rawpoll_trump", "1/10/2016,3/10/2016", "day/month"),
        ("rawpoll_clinton,rawpoll_trump", "10/3/2016,10/3/2016", "month/day"),
    ],
)
def test_inferred_date_order_is_noted(column_names, period, order):
    polls = write_file(f"state,pollster,start,end,n,{column_names}\nPA,Acme,{period},900,48,44")
    forecast = tossup.forecast("president-2016", polls=polls, draws=10)
    assert forecast.newest_poll == date(2016, 10, 3)
    assert any(note.endswith(f"dates are read as {order}.") for note in forecast.notes)


def test_workbook_with_partly_converted_dates_is_rejected():
    with xlsxwriter.Workbook("file.xlsx", {"default_date_format": "m/d/yy"}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row("A1", ["date", "state", "p_dem"])
        sheet.write_row("A2", [date(2016, 3, 10), "PA", 0.7])  # typed as 3/10/2016
        sheet.write_row("A3", ["21/10/2016", "PA", 0.8])
    with pytest.raises(TossupError, match=r"row 3: '21/10/2016' .* may have swapped"):
        read_input("forecast", "file.xlsx")


def test_date_order_is_not_noted_for_catalog_name(public_data):
    source, name = resolve_source("forecast-2018-538", "the forecast")
    assert not any("dates are read as" in note for note in read_forecast(source, name=name).notes)
    assert any("dates are read as" in note for note in read_forecast(source.path, name=name).notes)
