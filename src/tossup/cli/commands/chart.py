"""The `tossup chart` command."""

from pathlib import Path

import tossup
from tossup.cli.app import app
from tossup.cli.output_notes import describe_output


@app.command(name="chart")
def run_chart(
    source: Path, name: str, /, *, out: Path, office: str | None = None, race: str | None = None
) -> list[str]:
    """Save one of a report's charts as an image.

    Args:
        source: A directory that `tossup forecast` wrote.
        name: Such as probability, winner, margin, distribution, path, odds, trend or pollsters.
        out: A .svg or .png file that does not exist yet.
        office: The office to chart. Default: the forecast's first.
        race: The race of the trend chart, such as PA, or US for the national vote.
    """
    from tossup.report.images import preload_renderer

    with preload_renderer():
        tossup.chart(source, name, office=office, race=race, out=out)
    return describe_output(out, has_report=False)
