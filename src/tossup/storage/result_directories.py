"""The output directories of `score`, `backtest`, `query` and `bet`."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

import tossup
from tossup.errors import TossupError
from tossup.evaluation.backtest_results import Backtest
from tossup.scoring.scores import Scores
from tossup.storage.atomic import (
    check_inputs_not_overwritten,
    is_missing_or_empty,
    replace_directory,
    write_csv,
)

_METADATA_FILE = "about.json"
_REPORT_FILE = "report.html"


@dataclass(frozen=True)
class DirectoryLayout:
    """The files that one command writes.

    Attributes:
        command: The command's name, for error messages.
        version_key: The key of tossup's version in `about.json`, which identifies the layout.
        json_file: The name of the file with the command's JSON output.
        table_names: The tables, each of which is written as a CSV file if it has columns.
        has_report: Whether the command writes a page.
    """

    command: str
    version_key: str
    json_file: str
    table_names: tuple[str, ...]
    has_report: bool = True

    @property
    def file_names(self) -> tuple[str, ...]:
        """Every file that the command may write."""
        csv_files = (f"{name}.csv" for name in self.table_names)
        report_files = (_REPORT_FILE,) if self.has_report else ()
        return (_METADATA_FILE, *report_files, self.json_file, *csv_files)


SCORES_LAYOUT = DirectoryLayout(
    "score",
    "tossup_scores",
    "scores.json",
    ("scores", "races", "daily", "bets", "events", "ratings"),
)
BACKTEST_LAYOUT = DirectoryLayout(
    "backtest",
    "tossup_backtest",
    "backtest.json",
    ("summary", "common_cycles", "comparisons", "calibration", "runs", "pairs"),
)
QUERY_LAYOUT = DirectoryLayout("query", "tossup_query", "query.json", ("query",), has_report=False)
BETS_LAYOUT = DirectoryLayout(
    "bet", "tossup_bets", "bets.json", ("bets", "profit", "record"), has_report=False
)


def check_directory(
    directory: Path,
    layout: DirectoryLayout,
    *,
    input_paths: Iterable[str | os.PathLike[str]] = (),
) -> None:
    """Check that a command may write to a directory.

    Args:
        directory: The output directory.
        layout: The files that the command writes.
        input_paths: The command's inputs.

    Raises:
        TossupError: If an input would be overwritten, or the directory is neither missing,
            empty nor an earlier output of the same command.
    """
    check_inputs_not_overwritten(directory, layout.file_names, input_paths)
    if not _is_replaceable(directory, layout):
        raise TossupError(
            f"{directory} was not written by `tossup {layout.command}`, so tossup will not "
            "replace it. Set `out` to another directory."
        )


def save_scores(scores: Scores, directory: Path) -> None:
    """Write the tables and the report of `score` atomically.

    Args:
        scores: The scores.
        directory: The output directory, which must pass `check_directory`.
    """
    from tossup.report.score_page import render_scores  # imports Altair, which is slow

    floored_ids = pl.col("floored").cast(pl.List(pl.String)).list.join(" ")
    write_directory(
        directory,
        SCORES_LAYOUT,
        metadata={"of": scores.subject, "notes": scores.notes},
        json_text=scores.to_json(),
        tables={
            "scores": scores.table.with_columns(floored_ids),
            "races": scores.races,
            "daily": scores.daily,
            "bets": scores.bets,
            "events": scores.events,
            "ratings": scores.ratings,
        },
        report_html=render_scores(scores),
    )


def save_backtest(backtest: Backtest, directory: Path) -> None:
    """Write the tables and the report of `backtest` atomically.

    Args:
        backtest: The backtest.
        directory: The output directory, which must pass `check_directory`.
    """
    from tossup.report.backtest_page import render_backtest  # imports Altair, which is slow

    write_directory(
        directory,
        BACKTEST_LAYOUT,
        metadata={"notes": backtest.notes},
        json_text=backtest.to_json(),
        tables=backtest.tables,
        report_html=render_backtest(backtest),
    )


def has_layout(directory: Path, layout: DirectoryLayout) -> bool:
    """Return whether `directory` was written by the command of `layout`."""
    try:
        metadata = json.loads((directory / _METADATA_FILE).read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(metadata, dict) and layout.version_key in metadata


def _is_replaceable(directory: Path, layout: DirectoryLayout) -> bool:
    try:
        return is_missing_or_empty(directory) or has_layout(directory, layout)
    except OSError:
        return False


def write_directory(
    directory: Path,
    layout: DirectoryLayout,
    *,
    metadata: Mapping[str, object],
    json_text: str,
    tables: Mapping[str, pl.DataFrame],
    report_html: str | None = None,
) -> None:
    """Write the files of `layout` atomically.

    Args:
        directory: The output directory.
        layout: The files that the command writes.
        metadata: The contents of `about.json`, besides the version.
        json_text: The command's JSON output.
        tables: A frame for each of `layout.table_names`.
        report_html: The page, if the layout has one.

    Raises:
        TossupError: If `directory` fails `check_directory`, or cannot be written.
    """
    check_directory(directory, layout)
    metadata = {layout.version_key: tossup.__version__, **metadata}
    with replace_directory(directory, discard=layout.file_names) as staging_directory:
        (staging_directory / _METADATA_FILE).write_text(json.dumps(metadata, indent=2) + "\n")
        (staging_directory / layout.json_file).write_text(json_text + "\n")
        for name in layout.table_names:
            if tables[name].width:
                write_csv(tables[name], staging_directory / f"{name}.csv")
        if report_html is not None:
            (staging_directory / _REPORT_FILE).write_text(report_html, encoding="utf-8")
