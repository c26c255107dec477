"""A user's file of results, checked against the nominees that the package knows."""

import polars as pl

from tossup.datasets.shipped_tables import load_shipped_table
from tossup.elections.candidate_names import is_same_person
from tossup.formatting import format_list
from tossup.readers.results import read_results
from tossup.readers.table import Source

_JOIN_COLUMNS = ["cycle", "office", "state"]


def load_result_file(
    source: Source, *, name: str, year: int | None = None, default_office: str | None = None
) -> tuple[pl.DataFrame, list[str]]:
    """Read results, and correct each race whose two nominees have each other's party.

    The MIT Election Lab's Senate file of 2024 has such a race, which reverses its winner.

    Args:
        source: A path, URL or frame.
        name: The name of the source in messages.
        year: If given, rows of other years are skipped.
        default_office: The office of a row that names none, which decides if it needs a majority.

    Returns:
        The decided races, with the columns of `RESULTS_SCHEMA`; and notes.

    Raises:
        TossupError: If the source is unreadable, or a result is invalid or contradictory.
    """
    results, notes = read_results(source, name=name, year=year, default_office=default_office)
    dem, rep = pl.col("dem_candidate"), pl.col("rep_candidate")
    known_races = load_shipped_table("results").select(*_JOIN_COLUMNS, known_dem=dem, known_rep=rep)
    pairs = (
        results.with_columns(pl.col("cycle").fill_null(pl.lit(year, pl.Int64)))
        .with_row_index()
        .join(known_races, on=_JOIN_COLUMNS)
        .filter(_has_common_word(dem, "known_rep"), _has_common_word(rep, "known_dem"))
        .select("index", dem, rep, "known_dem", "known_rep")
    )
    swapped = {
        index: f"{dem_name} and {rep_name}"
        for index, dem_name, rep_name, known_dem, known_rep in pairs.iter_rows()
        if is_same_person(dem_name, known_rep) and is_same_person(rep_name, known_dem)
        if not is_same_person(known_dem, known_rep)
    }
    if not swapped:
        return results, notes
    is_swapped = pl.int_range(pl.len()).is_in(list(swapped))
    corrections = {
        "dem_won": ~pl.col("dem_won"),
        "margin": -pl.col("margin"),
        "dem_candidate": rep,
        "rep_candidate": dem,
    }
    results = results.with_columns(
        pl.when(is_swapped).then(corrected).otherwise(column).alias(column)
        for column, corrected in corrections.items()
    )
    names = format_list(list(swapped.values()), separator="; ")
    return results, [*notes, f"{name}: swapped parties are corrected for {names}."]


def _has_common_word(names: pl.Expr, known_column: str) -> pl.Expr:
    """Test cheaply whether each name shares a word of three letters or more with the known one."""
    words, known_words = (
        column.str.to_lowercase().str.extract_all(r"\w{3,}")
        for column in (names, pl.col(known_column))
    )
    return words.list.set_intersection(known_words).list.len() > 0
