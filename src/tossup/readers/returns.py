"""Reading returns: the counts of an election night, by county or by whole race."""

from dataclasses import dataclass

import polars as pl

from tossup.elections.candidate_names import find_nominee_side
from tossup.elections.control import SIDE_SIGNS
from tossup.elections.election import get_election_day
from tossup.elections.race_keys import RaceKey
from tossup.elections.race_resolution import can_name_race
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.readers.field_parsers import parse_party
from tossup.readers.parsers import parse_count, parse_number
from tossup.readers.schema import RACE_ALIASES, RACE_COLUMNS, FieldReader
from tossup.readers.table import NoRowsError, Source, read_table
from tossup.readers.timestamps import parse_timestamp

RETURNS_SCHEMA = {
    "race": pl.String,
    "county_fips": pl.Int64,
    "county": pl.String,
    "dem": pl.Float64,
    "rep": pl.Float64,
    "other": pl.Float64,
    "reporting": pl.Float64,
    "expected_votes": pl.Float64,
    "timestamp": pl.Float64,  # Seconds since 1970.
    "winner": pl.String,  # "DEM" or "REP".
}
UNIT_COLUMNS = ["race", "county_fips", "county"]

_ALIASES = {
    **RACE_ALIASES,
    "county_fips": ("countyfips", "fips", "fipscode", "geoid"),
    "county": ("county", "countyname", "parish", "town", "township", "municipality"),
    "dem": ("dem", "demvotes", "votesdem", "democrat", "democratic"),
    "rep": ("rep", "repvotes", "votesrep", "gop", "gopvotes", "votesgop", "republican"),
    "other": ("other", "othervotes", "votesother", "others"),
    "reporting": (
        *("reporting", "pctreporting", "percentreporting", "reportingpercent", "eevp"),
        *("pctin", "percentin", "in", "pctcounted", "percentcounted", "pctreported"),
    ),
    "expected_votes": ("expectedvotes", "expectedvote", "expected"),
    "timestamp": ("timestamp", "time", "updated", "lastupdated"),
    "winner": ("winner", "called", "call"),
}
_KNOWN_KEYS = frozenset(key for aliases in _ALIASES.values() for key in aliases)
_COLUMNS_HINT = (
    "Returns need 'state' or 'race', the votes 'dem' and 'rep', and 'reporting' (the percentage of "
    "the expected vote) or 'expected_votes'."
)
_WHOLE_RACE_NAMES = ("total", "totals", "statewide", "all")
_MAX_FIPS_DIGITS = 15
# A feed sometimes updates a unit twice in one second. More repeats than this are parts of a unit,
# such as its mail and in-person votes.
_MAX_TIMED_REPEAT_SHARE = 0.1


@dataclass(frozen=True)
class Returns:
    """A table of returns.

    Attributes:
        name: The name of the source in messages.
        sha256: Its checksum.
        rows: `RETURNS_SCHEMA`, in order of any timestamps. The counts have not been screened.
        notes: What was skipped or assumed.
    """

    name: str
    sha256: str
    rows: pl.DataFrame
    notes: tuple[str, ...]

    @property
    def latest_timestamp(self) -> float | None:
        """The time of the last row in seconds since 1970, or None if there are no timestamps."""
        timestamp: float | None = self.rows.select(pl.max("timestamp")).item()
        return timestamp


def read_returns(
    source: Source, races: pl.DataFrame, year: int, *, name: str | None = None
) -> Returns:
    """Read returns, and assign each row to a race.

    Args:
        source: A path, URL or frame. It may have a header and no rows.
        races: The forecast's races: 'race', 'office', 'state', 'seat' and both candidates.
        year: The election year.
        name: The name of the source in messages.

    Returns:
        The rows of `races`. Those of other races and years are skipped.

    Raises:
        TossupError: If a column is missing, a value cannot be parsed, a race is ambiguous, a unit
            has conflicting rows, or no row is of one of `races`.
    """
    try:
        table = read_table(
            source,
            is_known_key=_KNOWN_KEYS.__contains__,
            required_keys=[*_ALIASES["dem"], *_ALIASES["rep"]],
            name=name,
        )
    except NoRowsError as error:
        return Returns(name or "returns", "", pl.DataFrame(schema=RETURNS_SCHEMA), (str(error),))
    reader = FieldReader.from_table(table, _ALIASES, required_columns_hint=_COLUMNS_HINT)
    if reader.has_field("dem") or reader.has_field("rep") or not reader.has_field("winner"):
        reader.require_fields("dem", "rep")
        if not reader.has_field("expected_votes"):
            reader.require_fields("reporting")
    if reader.has_field("county_fips") or reader.has_field("county"):
        reader.report_unread_columns()
    else:
        reader.check_unread_columns(has_vote_counts=True)
    election_day = get_election_day(year)
    rows = reader.read_races().with_columns(
        reader.read("county_fips", _parse_fips, pl.Int64),
        reader.read("county", lambda text: None if text.casefold() in _WHOLE_RACE_NAMES else text),
        *(
            reader.read(field, parse_count, pl.Float64)
            for field in ("dem", "rep", "other", "expected_votes")
        ),
        reader.read("reporting", _parse_percentage, pl.Float64),
        reader.read(
            "timestamp", lambda text: parse_timestamp(text, election_day).timestamp(), pl.Float64
        ),
        reader.read("winner"),
    )
    # A state's own FIPS code, such as 42 or 42000, is a row for the whole race.
    fips = pl.col("county_fips")
    is_state_code = (fips < 100) | (
        (fips % 1000 == 0) & (fips < 100_000) & (pl.col("state") != "MO")
    )
    is_state_code = (is_state_code | (fips == 29_000)).fill_null(False)
    rows = rows.with_columns(pl.when(~is_state_code).then(pl.col("county_fips", "county")))
    rows = _resolve_winners(reader, _assign_races(reader, rows, races, year), races)
    rows = _sort_rows(reader, rows)
    return Returns(table.name, table.sha256, rows.select(*RETURNS_SCHEMA), tuple(reader.notes))


def _parse_fips(text: str) -> int:
    digits = text.rpartition("US")[2].removesuffix(".0")
    if not digits.isdecimal() or len(digits) > _MAX_FIPS_DIGITS:
        raise ValueError("is not a FIPS code. Write five digits, such as 42101.")
    return int(digits)


def _parse_percentage(text: str) -> float:
    """Parse a percentage. A bound such as ">95%" is read as the bound."""
    return parse_number(text.lstrip("<>~ "))


def _assign_races(
    reader: FieldReader, rows: pl.DataFrame, races: pl.DataFrame, year: int
) -> pl.DataFrame:
    """Add the column 'race', and drop the rows of other races and years."""
    name = reader.table.name
    races_by_state = races["state", "race", "seat", "office"].rows_by_key("state")
    keys = rows.unique(RACE_COLUMNS, keep="first", maintain_order=True).select(*RACE_COLUMNS, "row")
    race_ids, skipped = [], []
    for cycle, office, state, seat, special, row_number in keys.rows():
        if state is None:
            raise TossupError(f"{name}, row {row_number} names no race. Complete or delete it.")
        key = RaceKey(state, seat, office)
        matches = [
            race
            for race, *race_key in races_by_state.get(state, [])
            if cycle in (None, year)
            and can_name_race(key, RaceKey(state, *race_key), year, key_is_special=special)
            and (not special or race_key[1] == "senate")
        ]
        if len(matches) > 1:
            raise TossupError(
                f"{name}, row {row_number}: {key} could be {format_list(matches, separator=' or ')}"
                ". Put one of those IDs in a column 'race', or add a column 'office' or 'seat'."
            )
        race_ids.append(matches[0] if matches else None)
        if not matches:
            skipped.append(str(key) if cycle in (None, year) else f"{key} of {cycle}")
    if not any(race_ids):
        raise TossupError(
            f"{name} has no race of the forecast; got {format_list(skipped)}. Check the file."
        )
    if skipped:
        reader.notes.append(f"{name}: skipped, as not in the forecast: {format_list(skipped)}.")
    keys = keys.drop("row").with_columns(race=pl.Series(race_ids))
    return rows.join(keys, on=RACE_COLUMNS, nulls_equal=True, maintain_order="left").drop_nulls(
        "race"
    )


def _resolve_winners(reader: FieldReader, rows: pl.DataFrame, races: pl.DataFrame) -> pl.DataFrame:
    """Convert 'winner' to a side. Any other text, such as "too close to call", is not a call."""
    winners = rows["race", "winner"].drop_nulls().unique(maintain_order=True)
    if winners.is_empty():
        return rows
    candidates = races["race", "dem_candidate", "rep_candidate"].rows_by_key("race", unique=True)
    sides = [
        party
        if (party := parse_party(text)) in SIDE_SIGNS
        else find_nominee_side(text, zip(("DEM", "REP"), candidates[race], strict=True)) or None
        for race, text in winners.rows()
    ]
    winners = winners.with_columns(side=pl.Series(sides, dtype=pl.String))
    if (
        texts := winners.filter(pl.col("side").is_null())["winner"]
        .unique(maintain_order=True)
        .to_list()
    ):
        reader.notes.append(
            f"{reader.table.name}: not read as calls, since they name neither side: "
            f"{format_list([repr(text) for text in texts])}."
        )
    return rows.join(
        winners, on=["race", "winner"], how="left", maintain_order="left"
    ).with_columns(winner="side")


def _sort_rows(reader: FieldReader, rows: pl.DataFrame) -> pl.DataFrame:
    """Sort by time, or raise if the rows of a unit have no order."""
    name, timestamp = reader.table.name, pl.col("timestamp")
    max_repeat_count = 0.0
    if rows["timestamp"].is_not_null().any():
        is_empty = pl.sum_horizontal(pl.col("dem", "rep").abs()).eq(0) & pl.col("winner").is_null()
        undated = rows.filter(timestamp.is_null() & ~is_empty)
        if not undated.is_empty():
            raise TossupError(
                f"{name}, row {undated['row'][0]} has no 'timestamp', but other rows do. Add one."
            )
        rows = rows.with_columns(timestamp.fill_null(timestamp.min()))
        max_repeat_count = _MAX_TIMED_REPEAT_SHARE * rows.height
    # A call may have a row of its own, beside the race's count.
    has_count = pl.col("dem").is_not_null() | pl.col("rep").is_not_null()
    is_repeat = ~pl.struct(*UNIT_COLUMNS, timestamp, has_count=has_count).is_first_distinct()
    rows = rows.unique(list(RETURNS_SCHEMA), keep="first", maintain_order=True)
    if (repeats := rows.filter(is_repeat)).height > max_repeat_count:
        raise TossupError(
            f"{name}, row {repeats['row'][0]} repeats a county or race of {repeats['race'][0]} "
            "with other values. Keep one total for each, or tell them apart by 'timestamp' or "
            "'county_fips'."
        )
    return rows.sort("timestamp", maintain_order=True)
