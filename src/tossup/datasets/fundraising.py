"""The catalog's fundraising files, and the matching of their filings to a roster's nominees."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

import polars as pl

from tossup.datasets.catalog import CATALOG
from tossup.datasets.downloads import fetch_catalog_file
from tossup.elections.candidate_names import CandidateName, list_name_words
from tossup.elections.roster import SIDES
from tossup.readers.field_parsers import parse_party
from tossup.readers.fundraising import read_fundraising

# The FEC files that were saved before their election, with the day on which each was saved.
FUNDRAISING_SNAPSHOTS = {
    2012: ("money-2012-08-30", date(2012, 8, 30)),
    2016: ("money-2016-10-26", date(2016, 10, 26)),
    2018: ("money-2018-10-26", date(2018, 10, 26)),
    2020: ("money-2020-09-15", date(2020, 9, 15)),
    2022: ("money-2022-11-04", date(2022, 11, 4)),
    2024: ("money-2024", date(2024, 11, 5)),
}


@dataclass(frozen=True)
class Fundraising:
    """One catalog file of fundraising.

    Attributes:
        name: Its catalog name.
        filings: As from `read_fundraising`.
        known_on: The first day on which it was known.
    """

    name: str
    filings: pl.DataFrame
    known_on: date


def load_fundraising(
    year: int, *, as_of: date = date.max, allow_look_ahead: bool = False
) -> Fundraising | None:
    """Load the catalog's fundraising for an election.

    Args:
        year: The year of the election.
        as_of: The day by which it must have been known.
        allow_look_ahead: Whether end-of-cycle totals will do where there is no earlier file.

    Returns:
        The file, or None.
    """
    name, known_on = FUNDRAISING_SNAPSHOTS.get(year, (f"money-{year}", date(year, 12, 31)))
    is_usable = year in FUNDRAISING_SNAPSHOTS or (allow_look_ahead and name in CATALOG)
    if not is_usable or known_on > as_of:
        return None
    return Fundraising(name, load_filings(name), known_on)


def load_filings(name: str) -> pl.DataFrame:
    """Load an FEC file of the catalog.

    Args:
        name: Its catalog name.

    Returns:
        As from `read_fundraising`.
    """
    return _read_filings(fetch_catalog_file(name))


def add_dated_fundraising(roster: pl.DataFrame, filings: pl.DataFrame) -> pl.DataFrame:
    """Fill in the fundraising of races for Congress that have two nominees and none yet.

    Args:
        roster: The roster.
        filings: As from `read_fundraising`.

    Returns:
        The roster, with `has_dated_fundraising` marking the rows that were filled.
    """
    rows = roster.to_dicts()
    surnames_by_state: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        nominees = filter(None, (row["dem_candidate"], row["rep_candidate"]))
        surnames_by_state[row["state"]].update(CandidateName.parse(n).surname for n in nominees)
    by_surname: dict[tuple[str, str, str], list[tuple[CandidateName, str, float]]] = {}
    columns = ("candidate_id", "candidate", "party", "contributions", "state")
    for candidate_id, candidate, party, dollars, state in filings.select(columns).iter_rows():
        if surnames_by_state[state].isdisjoint(list_name_words(candidate)):
            continue  # Most filers are not nominees, and parsing their names is slow.
        name = CandidateName.parse(candidate)
        key = candidate_id[0].casefold(), state, name.surname
        by_surname.setdefault(key, []).append((name, party, dollars))
    for row in rows:
        row["has_dated_fundraising"] = bool(
            row["office"] in ("senate", "house")
            and row["dem_candidate"]
            and row["rep_candidate"]
            and row["dem_money"] is None
            and row["rep_money"] is None
        )
        for prefix, side in SIDES.items() if row["has_dated_fundraising"] else ():
            nominee = CandidateName.parse(row[f"{prefix}_candidate"])
            namesakes = by_surname.get((row["office"][0], row["state"], nominee.surname), [])
            amounts = [dollars for name, _, dollars in namesakes if nominee.is_compatible(name)]
            amounts = amounts or [d for _, party, d in namesakes if parse_party(party) == side]
            row[f"{prefix}_money"] = float(round(max(amounts, default=0)))
    return pl.DataFrame(rows, {**roster.schema, "has_dated_fundraising": pl.Boolean})


@cache
def _read_filings(path: Path) -> pl.DataFrame:
    return read_fundraising(path)
