"""An imputation audit as tables on standard output."""

from collections.abc import Sequence

import polars as pl

from tossup.cli.tables import print_paragraph, print_table
from tossup.evaluation.imputation_audit import CLOSE, FAR, Audit
from tossup.forecasters.blairvoyance import SAFE_MARGIN

_VERDICT_PHRASES = {
    "better": "beats the fundamentals alone",
    "worse": "is worse than the fundamentals alone",
    "unclear": "cannot be told from the fundamentals alone",
}


def print_audit(audit: Audit) -> None:
    """Print each imputation method's errors, its bias and its verdict.

    Args:
        audit: The result of `tossup.audit`.
    """
    counts = audit.summary.row(0, named=True)  # The districts are the same for every method.
    _print_metrics(
        audit.summary,
        f"RMSE in points of margin, in {counts['polled']:,} polled districts with their own polls "
        f"hidden and {counts['unpolled']:,} unpolled ones. Those are split by how close the "
        "fundamentals are.",
        [
            ("rmse_hidden", "Hidden", ".2f"),
            ("rmse_unpolled", "Unpolled", ".2f"),
            ("rmse_close", f"Under {CLOSE}", ".2f"),
            ("rmse_middle", f"{CLOSE} to {FAR}", ".2f"),
            ("rmse_far", f"Over {FAR}", ".2f"),
        ],
    )
    _print_metrics(
        audit.summary,
        "In unpolled districts. The slope of actual on estimated margin is above 1 where a method "
        "shrinks to the centre, and a positive skew favours the Democrats. A safe seat is beyond "
        f"{SAFE_MARGIN} points, and {counts['safe_actual']:,} were.",
        [("slope", "Slope", ".3f"), ("skew", "Skew", "+.2f"), ("safe", "Safe seats", ",")],
    )
    _print_metrics(
        audit.summary,
        "Against the poll averages of the ten nearest polled districts: the estimates outside "
        "their range, and the points from their weighted mean, in all seats and in close ones.",
        [
            ("outside_neighbours", "Outside", ".0%"),
            ("outside_neighbours_close", "If close", ".0%"),
            ("from_neighbours", "Points", ".1f"),
            ("from_neighbours_close", "If close", ".1f"),
        ],
    )
    for row in audit.verdicts.iter_rows(named=True):
        print_paragraph(
            f"{row['method']} {_VERDICT_PHRASES[row['verdict']]}: its error is smaller in "
            f"{row['rmse_wins']} of {row['elections']} elections, and in {row['spread_wins']} with "
            "each one's shared miss taken out.",
            hanging_indent="  ",
        )


def _print_metrics(
    summary: pl.DataFrame, caption: str, columns: Sequence[tuple[str, str, str]]
) -> None:
    """Print a row for each method. Each of `columns` is (column name, header, format spec)."""
    rows = []
    for row in summary.iter_rows(named=True):
        values = ["" if row[name] is None else format(row[name], spec) for name, _, spec in columns]
        rows.append([row["method"], *values])
    print_paragraph(caption)
    print_table(["", *(header for _, header, _ in columns)], rows)
    print()
