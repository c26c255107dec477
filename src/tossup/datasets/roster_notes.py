"""What a built-in roster assumes, as notes for the reader. Each row's `assumed` has the details."""

import polars as pl

from tossup.datasets.past_results import LAST_SHIPPED_RESULTS_YEAR
from tossup.datasets.roster_builder import ELECTED_ELSEWHERE_TEXT, UNSETTLED_TEXT
from tossup.elections.states import FIRST_UNAPPORTIONED_YEAR
from tossup.forecasts.notes import add_advice
from tossup.formatting import format_list


def describe_roster_assumptions(
    roster: pl.DataFrame, election_name: str, year: int, *, edited: bool = False
) -> list[str]:
    """Summarize what a roster assumes.

    Args:
        roster: The rows of the forecast offices.
        election_name: Such as "senate-2028".
        year: The year of the election.
        edited: Whether the user has edited the roster.

    Returns:
        The notes. There are none for the president alone, and few for a past election.
    """
    seats = roster.filter(pl.col("office") != "president")
    notes: list[str] = []
    sentences = _describe_nominees(seats, year)
    if year >= LAST_SHIPPED_RESULTS_YEAR and "house" in seats["office"]:
        if year < FIRST_UNAPPORTIONED_YEAR:
            sentences.append(f"The district maps are those of {LAST_SHIPPED_RESULTS_YEAR}.")
        sentences.append("A redrawn district has the demographics of the old one or of its state.")
    if sentences and edited:
        notes.append(
            add_advice(" ".join(sentences), "These apply except where `races` overrides them.")
        )
    elif sentences:
        advice = (
            f"To correct the roster, edit the output of `tossup races {election_name}` and pass "
            "it as `races`."
        )
        notes.append(add_advice(" ".join(sentences), advice))
    if race_ids := _list_races_assuming(seats, UNSETTLED_TEXT):
        notes.append(
            add_advice(
                f"The last election has no settled result in {format_list(race_ids)}. Such a seat "
                "is held by its leader or its last known winner, or else is open.",
                "To settle it, pass its result as `results`.",
            )
        )
    if race_ids := _list_races_assuming(seats.filter("holdover"), ELECTED_ELSEWHERE_TEXT):
        notes.append(
            f"The holder has since won another office in {format_list(race_ids)}. Such a seat "
            "counts for the same side, and no special election for it is included."
        )
    if seats.filter(office="governor", state="LA").height:
        notes.append(
            "Louisiana votes on its own dates: an open primary in October, and a runoff in "
            "November if nobody has a majority. Its odds are of the side that finally wins."
        )
    return notes


def _describe_nominees(seats: pl.DataFrame, year: int) -> list[str]:
    provisional_count = seats["provisional"].sum()
    if year <= LAST_SHIPPED_RESULTS_YEAR:
        text = f"The nominees of {provisional_count} of these races are not final."
        return [text] if provisional_count else []
    sentences = []
    if _list_races_assuming(seats, f"of {LAST_SHIPPED_RESULTS_YEAR}"):
        sentences.append(
            f"The results of {LAST_SHIPPED_RESULTS_YEAR} are unofficial counts, model-transcribed "
            "from public tallies."
        )
    if provisional_count:
        sentences.append(
            "Each seat's last winner is assumed to run again, unless term-limited. Retirements "
            "are not known."
        )
    return sentences


def _list_races_assuming(seats: pl.DataFrame, text: str) -> list[str]:
    return seats.filter(pl.col("assumed").str.contains(text, literal=True))["race"].to_list()
