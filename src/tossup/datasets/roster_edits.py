"""Apply a user's edits to the built-in roster."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tossup.datasets.nominees import set_nominee
from tossup.datasets.past_results import PastResults
from tossup.elections.candidate_names import find_nominee_side, is_same_person
from tossup.elections.election import Race
from tossup.elections.election_id import ElectionId, get_regular_senate_class
from tossup.elections.race_keys import RaceKey
from tossup.elections.race_resolution import find_matching_races
from tossup.elections.roster import SIDES, RosterRow
from tossup.errors import TossupError
from tossup.model.baseline import PresidentialBaseline
from tossup.model.covariates import list_covariates
from tossup.model.roster_schema import ROSTER_SCHEMA
from tossup.readers.rosters import read_roster
from tossup.readers.table import Source

_NOMINEE_COLUMNS = ("dem_candidate", "rep_candidate")
# A presidential race has its nominees, and the columns that the office's covariates read.
_PRESIDENTIAL_COLUMNS = frozenset(_NOMINEE_COLUMNS).union(
    *(covariate.transform.meta.root_names() for covariate in list_covariates("president"))
)


@dataclass(frozen=True)
class EditedRoster:
    """A roster after a user's edits.

    Attributes:
        roster: The roster.
        inputs: The SHA-256 of the user's file, by its name.
        notes: Warnings from reading and applying the edits.
    """

    roster: pl.DataFrame
    inputs: dict[str, str]
    notes: list[str]


def apply_roster_edits(
    roster: pl.DataFrame, source: Source, election_id: ElectionId, past: PastResults | None = None
) -> EditedRoster:
    """Overwrite a roster's values with those of a user's file.

    A value that the file lacks or leaves blank is unchanged. Its rows for an office that the roster
    lacks are ignored.

    Args:
        roster: The built-in roster of every modelled office.
        source: The user's file, as a path, URL or frame.
        election_id: The election, which must have a year.
        past: The known results, if they are not the package's.

    Returns:
        The edited roster.

    Raises:
        TossupError: If a row is invalid or does not identify exactly one race, or if no row
            belongs to the election.
    """
    year = election_id.year
    assert year is not None
    roster_file = read_roster(source, year=year)
    offices = set(roster["office"])
    rows = {row["race"]: row for row in roster.iter_rows(named=True)}
    races_by_state: dict[str, list[Race]] = {}
    for row in rows.values():
        race = Race(row["office"], row["state"], row["seat"], 1)
        races_by_state.setdefault(race.state, []).append(race)

    edited_rows: dict[str, RosterRow] = {}
    notes = list(roster_file.notes)
    for values in roster_file.edits.iter_rows(named=True):
        location = f"{roster_file.name}, row {values.pop('row')}"
        office, state, seat = values.pop("office"), values.pop("state"), values.pop("seat")
        if office is not None and office not in offices:
            continue
        race_key = RaceKey(state, seat, office or election_id.office)
        race_id = _resolve_race_id(
            race_key, races_by_state.get(state, []), rows, election_id, location
        )
        if race_id in edited_rows:
            raise TossupError(f"{location}: duplicate row for {race_id}. Remove one.")
        edited_rows[race_id], row_notes = _update_row(rows[race_id], values, year, past, location)
        notes += row_notes
    if not any(election_id.office in (None, row["office"]) for row in edited_rows.values()):
        raise TossupError(
            f"{roster_file.name} has no race of {election_id}. Pass that election's roster as "
            "`races`."
        )
    edited_roster = pl.DataFrame(list((rows | edited_rows).values()), ROSTER_SCHEMA)
    return EditedRoster(edited_roster, {roster_file.name: roster_file.sha256}, notes)


def apply_presidential_edits(
    original: pl.DataFrame, edited: pl.DataFrame, baseline: PresidentialBaseline
) -> tuple[PresidentialBaseline, tuple[str, str] | None]:
    """Carry a roster's edits of the presidential races over to the baseline.

    Args:
        original: The roster before the user's edits.
        edited: The roster after them.
        baseline: The baseline that `original` was built from.

    Returns:
        The baseline with the changed leans, and the nominees if they changed.

    Raises:
        TossupError: If the edited rows name more than one pair of nominees.
    """
    old_rows, new_rows = (roster.filter(office="president") for roster in (original, edited))
    old_lean, new_lean = (rows["lean"].drop_nulls().to_numpy() for rows in (old_rows, new_rows))
    columns = list(_NOMINEE_COLUMNS)
    new_pairs = (
        new_rows.select(columns)
        .join(old_rows.select(columns), on=columns, how="anti", nulls_equal=True)
        .unique()
    )
    if new_pairs.height > 1 or any(column.has_nulls() for column in new_pairs):
        raise TossupError(
            f"The nominees for president in `races` must be one pair; got {new_pairs.rows()}. "
            "Correct them, or use `matchup`."
        )
    # The roster's leans are rounded, so an unchanged one keeps the baseline's precision.
    baseline = replace(baseline, lean=np.where(old_lean == new_lean, baseline.lean, new_lean))
    return baseline, new_pairs.row(0) if new_pairs.height else None


def _resolve_race_id(
    race_key: RaceKey,
    state_races: list[Race],
    rows: dict[str, RosterRow],
    election_id: ElectionId,
    location: str,
) -> str:
    """Find the one seat that `race_key` names, preferring seats that are up for election."""
    assert election_id.year is not None
    race_ids = [race.id for race in find_matching_races(race_key, state_races, election_id.year)]
    race_ids = [race_id for race_id in race_ids if not rows[race_id]["holdover"]] or race_ids
    if len(race_ids) > 1:
        raise TossupError(
            f"{location}: the race could be {' or '.join(race_ids)}. Write one of these in the "
            "'race' column."
        )
    if not race_ids:
        raise TossupError(
            f"{location}: {race_key if race_key.state else 'a blank state'} is not a seat of "
            f"{election_id}. `tossup races {election_id}` lists the seats."
        )
    return race_ids[0]


def _update_row(
    row: RosterRow, values: RosterRow, year: int, past: PastResults | None, location: str
) -> tuple[RosterRow, list[str]]:
    """Apply the `values` of one row of the file, and return the new row and warnings."""
    erased_columns = values.pop("erased")
    values = {
        column: value
        for column, value in values.items()
        if value is not None or column in erased_columns
    }
    changes = {column: value for column, value in values.items() if value != row[column]}
    if row["office"] == "president":
        return _update_presidential_row(row, changes, location), []

    # A new nominee's covariates come from their history, unless the file also changes them.
    row, values, notes = _replace_nominees(row, values, changes, year, past, location)
    # Naming a nominee, or declaring a race unopposed, makes the nominees final by default.
    has_final_nominees = changes.get("unopposed") or any(
        changes.get(column) or (values.get(column) and "provisional" not in values)
        for column in _NOMINEE_COLUMNS
    )
    if has_final_nominees:
        row = row | {"provisional": False}
    row = row | changes
    row["provisional"] = bool(row["provisional"])
    row["incumbent"] = _resolve_incumbent(values.get("incumbent", row["incumbent"]), row, location)
    _validate_row(row, year, location)
    return row, notes


def _update_presidential_row(row: RosterRow, changes: RosterRow, location: str) -> RosterRow:
    for column, value in changes.items():
        if value and column not in _PRESIDENTIAL_COLUMNS and column != "assumed":
            raise TossupError(
                f"{location}: {column!r} does not apply to a presidential race; got {value!r}. "
                "Leave it blank."
            )
    if "lean" in changes and row["lean"] is None:
        raise TossupError(
            f"{location}: 'lean' cannot be set for {row['race']}, which is the sum of its "
            f"districts; got {changes['lean']}. Set the districts' leans instead."
        )
    return row | {column: changes[column] for column in changes.keys() & _PRESIDENTIAL_COLUMNS}


def _replace_nominees(
    row: RosterRow,
    values: RosterRow,
    changes: RosterRow,
    year: int,
    past: PastResults | None,
    location: str,
) -> tuple[RosterRow, RosterRow, list[str]]:
    """Set the nominees who are different people.

    Returns:
        The new row; `values`, without an 'incumbent' that described a replaced nominee; and
        warnings.
    """
    values, notes = dict(values), []
    for prefix, side in SIDES.items():
        old_name = row[f"{prefix}_candidate"]
        new_name = changes.get(f"{prefix}_candidate", old_name)
        if _is_same_candidate(old_name, new_name):
            continue
        row = set_nominee(row, side, new_name, year, past)
        contradicts_history = values.get("incumbent") == side and row["incumbent"] != side
        if not (new_name and contradicts_history):
            continue
        if old_name and "incumbent" not in changes:
            del values["incumbent"]
            notes.append(
                f"{location}: {new_name} replaces the incumbent, so the seat is open. "
                f"If {new_name} holds it, write that name in the 'incumbent' column."
            )
        else:
            notes.append(
                f"{location}: {new_name} is marked as the incumbent, and counts as one. "
                "If the seat is open, write none in 'incumbent'."
            )
    return row, values, notes


def _is_same_candidate(old_name: str | None, new_name: str | None) -> bool:
    if old_name == new_name:
        return True
    if not old_name or not new_name:
        return False
    return is_same_person(old_name, new_name)


def _resolve_incumbent(incumbent: str | None, row: RosterRow, location: str) -> str | None:
    """Convert an incumbent given by name to the side of that nominee in `row`."""
    if incumbent is None or incumbent in SIDES.values():
        return incumbent
    nominees = [(side, row[f"{prefix}_candidate"]) for prefix, side in SIDES.items()]
    incumbent_side = find_nominee_side(incumbent, nominees)
    if not incumbent_side:
        raise TossupError(
            f"{location}: 'incumbent' must be D, R or the name of one nominee; got {incumbent!r}."
        )
    return incumbent_side


def _validate_row(row: RosterRow, year: int, location: str) -> None:
    """Raise if the columns of an edited row contradict each other or the calendar."""
    is_regular_race = row["office"] != "senate" or row["seat"] == get_regular_senate_class(year)
    if row["holdover"] and is_regular_race:
        raise TossupError(
            f"{location}: 'holdover' is true, but {row['race']} is up for election in {year}. "
            "Set it to false."
        )
    if row["holdover"] and not row["held_by"]:
        raise TossupError(
            f"{location}: 'held_by' is none, but {row['race']} is a holdover. Write D or R."
        )
    if (row["dem_money"] is None) != (row["rep_money"] is None):
        blank_column = "dem_money" if row["dem_money"] is None else "rep_money"
        raise TossupError(
            f"{location}: {blank_column!r} is blank. Give fundraising for both sides, or neither."
        )
