"""The election results that the package ships."""

import polars as pl

from tossup.datasets.past_results import FINAL, IS_UNSETTLED, PARTIAL, RACE_KEY
from tossup.datasets.shipped_tables import load_shipped_table
from tossup.elections.election import Race
from tossup.elections.election_id import VOIDED_RACES, ElectionId, list_offices
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.readers.results import RESULTS_SCHEMA


def load_catalog_results(election_id: ElectionId) -> pl.DataFrame:
    """Load the results of an election.

    Args:
        election_id: The election, which must have a year.

    Returns:
        One row for each settled race, with RESULTS_SCHEMA. A partial count has no margin, and a
        voided race has no row.

    Raises:
        TossupError: If the package has no results of the election.
    """
    races = _select_races(election_id).filter(~IS_UNSETTLED)
    race_id = pl.concat_str(RACE_KEY[1:], separator="-")
    races = races.filter(race_id.ne_missing(VOIDED_RACES.get(election_id.year or 0, "")))
    if races.is_empty():
        raise TossupError(
            f"The catalog has no results for {election_id}. Pass a file of them as `results`."
        )
    # A column that was declared after the table was built is null.
    races = pl.concat([pl.DataFrame(schema=RESULTS_SCHEMA), races], how="diagonal")
    return races.select(*RESULTS_SCHEMA)


def describe_catalog_results(election_id: ElectionId) -> list[str]:
    """Describe what is not final in the results that `load_catalog_results` returns.

    Args:
        election_id: The election, which must have a year.

    Returns:
        Notes for the reader, or none if every result is final.
    """
    races = _select_races(election_id)
    if (races["status"] == FINAL).all():
        return []
    notes = [
        f"The results of {election_id.year} are unofficial counts, model-transcribed from public "
        "tallies. To score against other counts, pass them as `results`."
    ]
    if partial_count := races.filter(status=PARTIAL).height:
        notes.append(f"Races with a partial count ({partial_count}) are scored by winner alone.")
    unsettled = races.filter(IS_UNSETTLED).select(RACE_KEY[1:])
    if race_ids := [Race(office, state, seat, 1).id for office, state, seat in unsettled.rows()]:
        notes.append(f"Unsettled races are not scored: {format_list(race_ids)}.")
    return notes


def _select_races(election_id: ElectionId) -> pl.DataFrame:
    assert election_id.year is not None
    offices = [election_id.office] if election_id.office else list_offices(election_id.year)
    races = load_shipped_table("results").filter(cycle=election_id.year)
    return pl.concat(races.filter(office=office) for office in offices)
