"""The `tossup project` command."""

from functools import partial
from pathlib import Path

import tossup
from tossup.cli.app import app
from tossup.cli.output_notes import describe_output
from tossup.cli.read_flags import DEFAULT_READ_FLAGS, ReadFlags


@app.command(name="project")
def run_project(
    forecast: Path,
    /,
    *,
    returns: str,
    as_of: str | None = None,
    watch: float | None = None,
    out: Path | None = None,
    no_report: bool = False,
    json: bool = False,
    read_flags: ReadFlags = DEFAULT_READ_FLAGS,
) -> list[str]:
    """Project the final results from partial counts, and write a forecast directory.

    Args:
        forecast: The directory of the pre-election forecast.
        returns: A file or URL of counts and calls, by county or by race.
        as_of: Use only rows up to this time, such as "2024-11-05 22:38". Default zone: Eastern.
        watch: Reread the returns at this interval in seconds, until interrupted.
        out: The output directory. Default: the forecast's name followed by -projection.
        no_report: Do not write report.html.
        json: Print JSON, with one line for each update.
    """
    from tossup.cli.projections import print_projection, print_update, print_watch_message

    out = out or Path(f"{forecast.expanduser().resolve().name}-projection")
    describe_written = partial(describe_output, out, has_report=not no_report)
    projection = tossup.project(
        forecast,
        returns,
        as_of=as_of,
        watch=watch,
        out=out,
        report=not no_report,
        on_update=lambda update: print_update(update, describe_written(), as_json=json),
        on_error=print_watch_message,
        **read_flags.to_keywords(),
    )
    print_projection(projection, as_json=json)
    return ["", *projection.notes, *describe_written()]
