"""The labels by which a note points to polls in a user's files."""

from collections.abc import Mapping

import polars as pl

from tossup.datasets.catalog import get_credits
from tossup.formatting import format_list


def format_user_rows(polls: pl.DataFrame, file_hashes: Mapping[str, str]) -> dict[str, str]:
    """List some polls by file. A public file is omitted, since it is not the user's to correct.

    Args:
        polls: `file`, `row`, `race`, `dem` and `rep` of each poll, in the order to list them.
        file_hashes: The SHA-256 of each file, by name.

    Returns:
        Text such as "3 (president-PA, 84 to 44)", by file name.
    """
    text_by_file = {}
    for (file,), file_polls in polls.group_by("file", maintain_order=True):
        if not get_credits([file_hashes.get(file, "")]):
            rows = file_polls.select("row", "race", "dem", "rep").iter_rows()
            labels = [f"{row} ({race}, {dem:g} to {rep:g})" for row, race, dem, rep in rows]
            text_by_file[file] = format_list(labels, 3)
    return text_by_file
