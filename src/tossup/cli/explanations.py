"""An explanation as tables on standard output."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from tossup.cli.tables import print_table
from tossup.forecasts.contributions import SOURCE_PRIOR, SOURCE_RACE_POLLS, SOURCE_UNOPPOSED
from tossup.forecasts.explanation import Explanation
from tossup.report.formatting import format_margin, format_probability

MAX_ROWS = 10  # of each table; --json prints every row
_ADDITIVE_COLUMNS = ("polls", "weight", "points")


class _ColumnFormat(NamedTuple):
    header: str
    format_value: Callable[[Any], str]


def _format_millions(dollars: float) -> str:
    return f"{dollars / 1e6:.2f}m"


_COLUMN_FORMATS: Mapping[str, _ColumnFormat] = {
    "race": _ColumnFormat("Race", str),
    "pollster": _ColumnFormat("Pollster", str),
    "why": _ColumnFormat("Why", str),
    "end_date": _ColumnFormat("Ended", str),
    "published": _ColumnFormat("Published", str),
    "polls": _ColumnFormat("Polls", "{:,}".format),
    "margin": _ColumnFormat("Margin", format_margin),
    "incumbent": _ColumnFormat("Incumbent", str),
    "dem_money": _ColumnFormat("Dem $", _format_millions),
    "rep_money": _ColumnFormat("Rep $", _format_millions),
    "average": _ColumnFormat("Average", format_margin),
    "expected": _ColumnFormat("Expected", format_margin),
    "similarity": _ColumnFormat("Similarity", "{:.2f}".format),
    "house_effect": _ColumnFormat("House effect", format_margin),
    "group_effect": _ColumnFormat("Sample, sponsor", format_margin),
    "weight": _ColumnFormat("Weight", "{:.1%}".format),
    "points": _ColumnFormat("Points", "{:+.2f}".format),
}


def print_explanation(explanation: Explanation) -> None:
    """Print the contributions to a race's margin, and the polls and races behind them.

    Args:
        explanation: The result of `tossup.explain`.
    """
    heading = f"{explanation.race} as of {explanation.as_of}"
    if SOURCE_UNOPPOSED in explanation.contributions["source"]:
        side = "Democratic" if explanation.margin > 0 else "Republican"
        print(f"{heading}: only the {side} side can win, by the roster.")
        return
    print(
        f"{heading}: {format_margin(explanation.margin)}, and Democratic side "
        f"{format_probability(explanation.p_dem)}\n"
    )
    _print_contributions(explanation)
    if "source" in explanation.polls:
        _print_poll_details(explanation)
        _print_margin_change(explanation)
    else:  # A published House model attributes points to districts, and not to single polls.
        _print_similar_districts(explanation.similar)


def _print_contributions(explanation: Explanation) -> None:
    rows = []
    for source, weight, points, poll_count in explanation.contributions.iter_rows():
        poll_count_text = f"{poll_count:,}" if poll_count else ""
        rows.append([source.capitalize(), poll_count_text, f"{weight:.1%}", f"{points:+.2f}"])
        if source == SOURCE_PRIOR:
            for term, term_points in explanation.prior.iter_rows():
                rows.append([f"  {term}", "", "", f"({term_points:+.2f})"])
    rows.append(["Margin", "", "100.0%", f"{explanation.margin:+.2f}"])
    print_table(["", "Polls", "Weight", "Points"], rows)


def _print_poll_details(explanation: Explanation) -> None:
    print("\nA poll's points are its weight times its distance from what the prior expected.")
    _print_section(
        "Its own polls",
        explanation.polls.filter(source=SOURCE_RACE_POLLS),
        ["pollster", "end_date", "margin", "weight", "points"],
    )
    _print_section(
        "Polls of other races", explanation.other_races, ["race", "polls", "weight", "points"]
    )
    _print_section(
        "The most similar races",
        explanation.similar,
        ["race", "why", "similarity", "polls", "points"],
    )
    _print_section(
        "House effects taken out of its polls",
        explanation.house_effects,
        ["pollster", "polls", "house_effect", "group_effect"],
    )


def _print_margin_change(explanation: Explanation) -> None:
    change = explanation.since
    if change is None:
        return
    if change.polls.is_empty():
        print(f"\nNo poll has come out since {change.date}.")
        return
    _print_section(
        f"Since {change.date}, from {format_margin(change.margin)} to "
        f"{format_margin(explanation.margin)}",
        change.polls,
        ["race", "pollster", "published", "margin", "points"],
    )


def _print_similar_districts(districts: pl.DataFrame) -> None:
    if districts.is_empty():
        return
    feature_columns = ["incumbent", "dem_money", "rep_money", "polls", "average", "expected"]
    _print_section(
        "The most similar polled districts",
        districts,
        ["race", *feature_columns, "similarity", "weight", "points"],
    )
    print(
        "\nA neighbour's points are its weight, times its polls' distance from what was\n"
        "expected of them, times the weight of similar districts above."
    )


def _print_section(heading: str, frame: pl.DataFrame, columns: Sequence[str]) -> None:
    """Print the first `MAX_ROWS` rows of `frame`, and one row of totals for the rest."""
    if frame.is_empty():
        return
    rows = [
        [_format_value(column, row[column]) for column in columns]
        for row in frame.head(MAX_ROWS).iter_rows(named=True)
    ]
    remainder = frame[MAX_ROWS:]
    if not remainder.is_empty():
        totals = [
            _format_value(column, remainder[column].sum()) if column in _ADDITIVE_COLUMNS else ""
            for column in columns[1:]
        ]
        rows.append([f"{remainder.height:,} more", *totals])
    print(f"\n{heading}")
    print_table(
        [_COLUMN_FORMATS[column].header for column in columns],
        rows,
        text_column_count=sum(frame.schema[column] == pl.String for column in columns),
    )


def _format_value(column: str, value: object) -> str:
    return "" if value is None else _COLUMN_FORMATS[column].format_value(value)
