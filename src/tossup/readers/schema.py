"""Reading a table's columns by field, whichever alias a layout uses as the column name."""

import dataclasses
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NoReturn

import polars as pl

from tossup.elections.candidate_names import CandidateName, find_name_variants
from tossup.elections.president import NOMINEE_SIDES, THIRD_CANDIDATES
from tossup.elections.race_keys import NATION, RaceKey, parse_race_key
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.readers.field_parsers import parse_boolean, parse_office, parse_seat
from tossup.readers.parsers import is_unitless, parse_fraction, parse_margin, parse_year
from tossup.readers.table import Table, normalize_column_name
from tossup.readers.unread_columns import classify_unread_column

ColumnAliases = Mapping[str, tuple[str, ...]]
"""Each field's possible column keys, in order of preference."""

# The fields that identify a race in a forecast, a market or a results file.
RACE_ALIASES: ColumnAliases = {
    "race": ("race",),
    "state": ("statepo", "stateabbrev", "stateabbr", "state", "statename"),
    "seat": ("seat", "district", "class", "officeseatname"),
    "office": ("office", "officename", "branch"),
    "cycle": ("cycle", "year"),
    "special": ("special",),
}
RACE_COLUMNS = ["cycle", "office", "state", "seat", "special"]
MISSING_COLUMN = "(absent)"  # No column has this key, since keys contain no punctuation.
SPECIAL_SUFFIX = re.compile(r"\W*special\W*$", re.IGNORECASE)

# This many margins, all under 1, are more likely fractions than all near-ties.
_MIN_FRACTIONAL_MARGINS = 5
_SENATE_CLASS_COUNT = 3
# A column of races is recognized by its key, or else by having this many distinct races.
_RACE_KEY_HINT = re.compile(r"district|seat|contest|race|state|location|geo|abbr|postal|^(st|cd)$")
_MIN_UNNAMED_RACES = 3
_OFFICE_KEY_HINT = re.compile(
    r"contest|chamber|position|election|(race|election|poll|contest)?type"
)
_OFFICE_NAME = r"(?i)^(u\.?s\.? )?(president(ial)?|senate|house|governor|gubernatorial)$"
_MAX_QUOTED_LENGTH = 40
_CACHED_RACE_COUNT = 4096
# The fields, of any kind of table, that can hold each result of `classify_unread_column`.
_FIELDS_BY_KIND = {
    "parties": ("winner", "leader", "party", "partisan", "held_by", "unopposed"),
    "candidates": ("dem_candidate", "rep_candidate", "candidate", "winner", "leader"),
    "statuses": ("status", "stage"),
    "counties": ("county",),
    "percentages": ("reporting",),
    "flags": ("called", "final"),
    "subgroups": ("subpopulation",),
}


@dataclasses.dataclass(frozen=True)
class FieldReader:
    """Reads and validates the fields of a table.

    Attributes:
        table: The table.
        keys: Each field's column key, or `MISSING_COLUMN`.
        required_columns_hint: A sentence, for error messages, on the columns that this kind of file
            requires.
        notes: Collects the assumptions made and the data skipped while reading.
    """

    table: Table
    keys: dict[str, str]
    required_columns_hint: str
    notes: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def from_table(
        cls, table: Table, aliases: ColumnAliases, *, required_columns_hint: str
    ) -> "FieldReader":
        """Map each field to the first of its aliases that the table has.

        A column that the read option `column` maps to a field takes precedence. If the table
        has no field 'race' or 'state', its field 'race' is a column of races under another name,
        or else the read option `race`.

        Args:
            table: The table.
            aliases: Each field's possible column keys.
            required_columns_hint: A sentence on the columns that this kind of file requires.

        Returns:
            A reader with no notes.
        """
        mapped_keys = _find_mapped_keys(table, aliases)
        keys = {
            field: mapped_keys.get(field)
            or next((key for key in field_aliases if key in table.keys), MISSING_COLUMN)
            for field, field_aliases in aliases.items()
        }
        if keys.get("race") == keys.get("state", MISSING_COLUMN) == MISSING_COLUMN:
            keys = _assign_race_column(table, keys)
        if keys.get("office") == MISSING_COLUMN:
            keys["office"] = _find_office_column(table, keys)
        race = table.options.race
        if race and keys.get("race") == keys.get("state", MISSING_COLUMN) == MISSING_COLUMN:
            try:
                _parse_race(race)
            except ValueError as error:
                raise TossupError(f"`race` {race!r} {error}") from None
            table = table.set_column("race", pl.repeat(race, len(table.row_numbers), eager=True))
            keys["race"] = "race"
        return cls(table, keys, required_columns_hint)

    def has_field(self, field: str) -> bool:
        """Return whether the table has a column for `field`."""
        return self.keys[field] in self.table.keys

    def require_fields(self, *fields: str) -> None:
        """Raise TossupError unless the table has a column for each of `fields`."""
        if missing := [repr(field) for field in fields if not self.has_field(field)]:
            headers = map(self.table.original_names.get, self.table.keys, self.table.column_names)
            column_names = [
                repr(column_name[:_MAX_QUOTED_LENGTH]) if column_name else "(unnamed)"
                for column_name in headers
            ]
            raise TossupError(
                f"{self.table.name} has no column {' or '.join(missing)}. "
                f"{self.required_columns_hint} "
                f"It has {format_list(column_names)}. {self._suggest_options(fields)}"
            )

    def _suggest_options(self, fields: Sequence[str]) -> str:
        """Say which read options would supply those of `fields` that are missing."""
        missing_fields = [field for field in fields if not self.has_field(field)]
        assignments = " and ".join(f"`column` {field}=HEADER" for field in missing_fields)
        hint = f"If another header holds it, pass {assignments}."
        if "state" in missing_fields and "race" in self.keys:
            hint += " If all rows are of one race, pass `race`, such as PA or US."
        return hint

    @property
    def unread_columns(self) -> dict[str, str]:
        """The name of each named column that no field maps to, by its key."""
        pairs = zip(self.table.keys, self.table.column_names, strict=True)
        return {key: name for key, name in pairs if key and key not in self.keys.values()}

    def report_unread_columns(self, *, exclude: Collection[str] = ()) -> None:
        """Add a note that lists the unread columns, if there are any.

        Args:
            exclude: The keys of columns to omit, because the caller reads them directly.
        """
        if names := [name for key, name in self.unread_columns.items() if key not in exclude]:
            self.notes.append(f"{self.table.name}: columns not read: {format_list(names)}.")

    def check_unread_columns(
        self,
        *,
        exclude: Collection[str] = (),
        harmless: Collection[str] = (),
        candidates: Collection[str] = (),
        has_vote_counts: bool = False,
    ) -> None:
        """Reject an unread column that could change a row's meaning, and list the rest in a note.

        Args:
            exclude: The keys of columns to skip, because the caller reads them directly.
            harmless: The keys of columns to list in the note without checking them.
            candidates: The names of the election's candidates, besides the presidential nominees.
            has_vote_counts: Whether the table has vote counts.

        Raises:
            TossupError: If an unread column of a user's table holds parties, candidates, statuses
                or counties, or percentages beside vote counts.
        """
        table = self.table
        for key in self.unread_columns:
            if key in exclude or key in harmless or table.is_public:
                continue
            values = table.get_values_at(table.keys.index(key))
            if kind := classify_unread_column(
                key, values, candidates=candidates, has_vote_counts=has_vote_counts
            ):
                self.reject_unread_column(key, kind)
        self.report_unread_columns(exclude=exclude)

    def reject_unread_column(self, key: str, kind: str) -> NoReturn:
        """Raise TossupError for an unread column, with the read options that map or ignore it.

        Args:
            key: The column's key. At least one of its values is not blank.
            kind: What it holds, as a key of `_FIELDS_BY_KIND`.
        """
        table = self.table
        header = table.original_names.get(key, self.unread_columns[key])
        fields = [field for field in _FIELDS_BY_KIND[kind] if field in self.keys]
        free_fields = [repr(field) for field in fields if not self.has_field(field)]
        choices = f", where FIELD is {' or '.join(free_fields)}" if free_fields else ""
        values = table.get_values_at(table.keys.index(key))
        example = values.filter(values != "")[0][:_MAX_QUOTED_LENGTH]
        raise TossupError(
            f"{table.name}: the column {header!r} is not read, but it holds {kind}, such as "
            f"{example!r}, which could change what a row means. To read it, pass `column` "
            f"'FIELD={header}'{choices}. To leave it unread, pass `ignore_column` {header!r}."
        )

    def read(
        self, field: str, parse: Callable[[str], object] = str, dtype: type[pl.DataType] = pl.String
    ) -> pl.Series:
        """Parse a field.

        Args:
            field: The field.
            parse: Converts one value; see `Table.parse_distinct`.
            dtype: The data type of the result.

        Returns:
            A series named `field`, shape (n_rows,), null where the value or the column is missing.

        Raises:
            TossupError: If `parse` rejects a value.
        """
        if not self.has_field(field):
            return pl.Series(field, dtype=dtype).extend_constant(None, len(self.table.row_numbers))
        return self.table.parse_column(self.keys[field], parse, dtype).alias(field)

    def reject_rows(self, field: str, is_invalid: pl.Series, cause: str) -> None:
        """Raise TossupError for the first invalid row, if there is one.

        Args:
            field: The field whose value the message quotes.
            is_invalid: True for each invalid row, shape (n_rows,). Null counts as valid.
            cause: The rest of the message, as in "is negative. Correct it."
        """
        if is_invalid.any():
            table, key, index = self.table, self.keys[field], is_invalid.arg_true()[0]
            text = table.get_values(key)[index]
            raise TossupError(
                f"{table.describe_value(key, table.row_numbers[index], text)} {cause}"
            )

    def read_fractions(
        self, fields: Sequence[str], parse: Callable[[str], float] = parse_fraction
    ) -> list[pl.Series]:
        """Read probabilities, prices or shares, inferring whether they are percentages.

        Args:
            fields: Fields whose unitless numbers all have the same unit.
            parse: Converts one value, dividing by 100 if it has a percent sign.

        Returns:
            A series for each field, with values from 0 to 1.

        Raises:
            TossupError: If a value is not a number or is out of range.
        """
        columns = [self.read(field, parse, pl.Float64) for field in fields]
        unitless_masks = [self.read(field, is_unitless, pl.Boolean) for field in fields]
        if _is_percent_scale(pl.concat(columns).filter(pl.concat(unitless_masks))):
            columns = [
                (column / 100).zip_with(mask.fill_null(False), column)
                for column, mask in zip(columns, unitless_masks, strict=True)
            ]
        for field, column in zip(fields, columns, strict=True):
            self.reject_rows(
                field, ~column.is_between(0, 1), "is not from 0 to 1. Correct it, or write 48%."
            )
        return columns

    def read_margins(self, fields: Sequence[str]) -> list[pl.Series]:
        """Read margins, inferring whether they are fractions, as 0.052 for 5.2 points.

        Args:
            fields: Fields that all have the same unit.

        Returns:
            A series for each field, in points.

        Raises:
            TossupError: If a value is not a margin or exceeds 100 points.
        """
        columns = [self.read(field, parse_margin, pl.Float64) for field in fields]
        magnitudes = pl.concat(columns).abs().drop_nulls()
        if len(magnitudes) >= _MIN_FRACTIONAL_MARGINS and (magnitudes < 1).all():
            self.notes.append(f"{self.table.name}: margins are read as fractions, 0.05 for 5.")
            return [100 * column for column in columns]
        for field, column in zip(fields, columns, strict=True):
            self.reject_rows(
                field, column.abs() > 100, "is not from -100 to 100. Write a margin in points."
            )
        return columns

    def read_race_keys(self) -> pl.DataFrame:
        """Read each row's race key, from a race ID or from separate columns.

        Returns:
            Columns 'office', 'state' and 'seat', null where the row does not specify them.

        Raises:
            TossupError: If there is neither a 'race' nor a 'state' column, or a value is invalid.
        """
        if not self.has_field("race"):
            self.require_fields("state")
        office = self._read_key_component(lambda key: key.office, pl.String)
        office = office.fill_null(self.read("office", parse_office))
        # A 'race' such as "Senate" has only an office, and 'state' has the rest.
        state = self._read_key_component(lambda key: key.state, pl.String)
        if self.has_field("race") and self.has_field("state") and (state == NATION).any():
            state_column = self.read("state", lambda text: _parse_race(text).state).fill_null(state)
            state = state_column.zip_with(state.eq_missing(NATION), state)
        seat = self._read_key_component(lambda key: key.seat, pl.Int64)
        seat = seat.fill_null(self.read("seat", parse_seat, pl.Int64))
        return pl.DataFrame({"office": office, "state": state, "seat": seat})

    def read_races(self) -> pl.DataFrame:
        """Read each row's race, inferring a missing office from the seats where possible.

        Returns:
            The columns of `RACE_COLUMNS`, and 'row', the row number.
        """
        office, seat, special = pl.col("office"), pl.col("seat"), pl.col("special")
        # MN-2 is a district if the file also has TX-7, which cannot be a Senate class, or MN-S1.
        exceeds_classes = (seat > _SENATE_CLASS_COUNT) & office.is_null()
        seats_are_districts = exceeds_classes.any() | (office == "senate").any()
        implied_office = (
            pl.when(pl.lit(self.keys["seat"] == "class"))
            .then(pl.lit("senate"))
            .when(seats_are_districts & seat.is_not_null() & ~(office == "president").any())
            .then(pl.lit("house"))
        )
        special_suffixes = (
            self.read(field, _parse_special_suffix, pl.Boolean)
            for field in ("race", "state", "seat")
        )
        races = self.read_race_keys().with_columns(
            office.fill_null(implied_office),
            self.read("cycle", parse_year, pl.Int64),
            seat=pl.when(office.ne_missing("governor")).then(seat),
            special=pl.coalesce(self.read("special", parse_boolean, pl.Boolean), *special_suffixes),
            row=self.table.row_numbers,
        )
        # If any race is marked as special, the unmarked ones are regular.
        return races.with_columns(special.fill_null(pl.when(special.any()).then(False)))

    def _read_key_component(
        self, get_component: Callable[[RaceKey], object], dtype: type[pl.DataType]
    ) -> pl.Series:
        """Read one component of the race key in the 'race' field, or else in the 'state' field."""

        def parse_component(text: str) -> object:
            return get_component(_parse_race(text))

        if not self.has_field("race"):
            return self.read("state", parse_component, dtype)
        from_race = self.read("race", parse_component, dtype)
        return from_race.fill_null(self.read("state", parse_component, dtype))


@lru_cache(maxsize=_CACHED_RACE_COUNT)  # It is called for each component of a race key.
def _parse_race(text: str) -> RaceKey:
    return parse_race_key(SPECIAL_SUFFIX.sub("", text))


def _assign_race_column(table: Table, keys: dict[str, str]) -> dict[str, str]:
    """Map 'race' to the column with the most distinct races, among those that hold only races."""
    used_keys = {key for field, key in keys.items() if field != "seat"}
    race_counts = {}
    for key in table.keys:
        if key and key not in used_keys:
            with suppress(TossupError):
                races = set(table.parse_distinct(key, _parse_race).values())
                race_count = sum(race is not None and race.state != NATION for race in races)
                if race_count >= (1 if _RACE_KEY_HINT.search(key) else _MIN_UNNAMED_RACES):
                    race_counts[key] = race_count
    if not race_counts:
        return keys
    race_key = max(race_counts, key=race_counts.__getitem__)
    other_keys = {field: MISSING_COLUMN if key == race_key else key for field, key in keys.items()}
    return other_keys | {"race": race_key}


def _find_office_column(table: Table, keys: Mapping[str, str]) -> str:
    """Return the key of an unused column, such as 'contest', that mostly names offices."""
    for key in table.keys:
        if _OFFICE_KEY_HINT.fullmatch(key) and key not in keys.values():
            values = table.get_values(key).str.strip_chars().unique()
            values = values.filter(values != "")
            if 2 * values.str.contains(_OFFICE_NAME).sum() > len(values):
                return key
    return MISSING_COLUMN


def _find_mapped_keys(table: Table, aliases: ColumnAliases) -> dict[str, str]:
    """Return the key of the column that the read option `column` gives each field."""
    keys = {}
    for name, header in table.options.header_by_field.items():
        name_key = normalize_column_name(name)
        fields = [field for field in aliases if normalize_column_name(field) == name_key]
        fields = fields or [field for field in aliases if name_key in aliases[field]]
        key = name_key if name_key in table.original_names else normalize_column_name(header)
        if fields and key in table.keys:
            keys[fields[0]] = key
            table.options.usage.read_fields.add(name)
    return keys


def _is_percent_scale(numbers: pl.Series) -> bool:
    """Return whether too many numbers exceed 1 for those to be data-entry errors.

    That is over half of the positive numbers, or at least three and at least a fifth of them.
    """
    over_one_count, positive_count = (numbers > 1).sum(), (numbers > 0).sum()
    return 2 * over_one_count > positive_count or (
        over_one_count >= 3 and 5 * over_one_count >= positive_count
    )


def _parse_special_suffix(text: str) -> bool | None:
    return True if SPECIAL_SUFFIX.search(text) else None


def find_candidate_columns(
    column_names: Iterable[str], prefix: str = "", candidates: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Find the columns that are named after candidates.

    Args:
        column_names: A table's column names.
        prefix: Lower-case text that precedes the candidate's name in such a column name.
        candidates: The party of each candidate to recognize besides the presidential ones.

    Returns:
        The party ("DEM", "REP" or "OTH") of each such column, by its name without the prefix.
    """
    unprefixed_names = [
        column_name[len(prefix) :].strip(" _.-")
        for column_name in column_names
        if column_name.casefold().startswith(prefix)
    ]
    parties = {**dict.fromkeys(THIRD_CANDIDATES, "OTH"), **NOMINEE_SIDES, **(candidates or {})}
    surnames = {CandidateName.parse(name).surname for name in unprefixed_names}
    return {
        column_name: party
        for candidate, party in parties.items()
        if CandidateName.parse(candidate).surname in surnames
        for column_name in sorted(find_name_variants(candidate, unprefixed_names))
    }


def find_nominee_columns(table: Table) -> dict[str, str]:
    """Return the name of the column of `table` that is named after each party's nominee."""
    return {party: name for name, party in find_candidate_columns(table.column_names).items()}
