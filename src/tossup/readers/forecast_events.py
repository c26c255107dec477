"""Reading forecasts and results of named events, each with two or more outcomes."""

import re
from dataclasses import dataclass
from functools import partial

import polars as pl

from tossup.errors import TossupError
from tossup.readers.field_parsers import parse_flag, parse_side
from tossup.readers.forecast_layouts import FORECAST_ALIASES, read_forecaster_names
from tossup.readers.parsers import is_month_first, parse_date
from tossup.readers.schema import ColumnAliases, FieldReader
from tossup.readers.table import Source, Table, read_table

YES, NO = "Yes", "No"  # The outcomes of an event whose table names none.

_EVENT_NAME_KEYS = ("event", "eventname", "eventid", "question", "contest", "market", "game")
_RACE_NAME_KEYS = ("race", "state", "election", "district")
_OUTCOME_KEYS = ("outcome", "answer", "candidate", "option", "choice", "contract", "team", "party")
_EVENT_FORECAST_ALIASES: ColumnAliases = {
    "event": (*_EVENT_NAME_KEYS, *_RACE_NAME_KEYS),
    "outcome": _OUTCOME_KEYS,
    "probability": (*FORECAST_ALIASES["win_probability"], "p", "forecast"),
    **{field: FORECAST_ALIASES[field] for field in ("forecaster", "version", "date")},
}
_EVENT_RESULT_ALIASES: ColumnAliases = {
    "event": _EVENT_FORECAST_ALIASES["event"],
    "outcome": _OUTCOME_KEYS,
    "winner": (
        *("winner", "won", "iswinner", "win", "happened", "occurred"),
        *("result", "resolution", "actual", "probwinoutcome"),
    ),
}
EVENT_KEYS = frozenset((*_EVENT_NAME_KEYS, "outcome", "answer"))
"""The column keys that only a table of events has."""

_RESULT_KEYS = frozenset().union(*_EVENT_RESULT_ALIASES.values())
# The output of `query`, whose 'method' is the estimator and not a forecaster.
_QUERY_KEYS = frozenset(("standarderror", "method"))
_UNRESOLVED = re.compile(
    r"\?+|tb[da]|pending|open|unknown|un(re)?s(olved|ettled)|undecided|uncalled|not called|"
    r"too (close|early)( to call)?|run-?off|recount|void(ed)?|annulled|cancell?ed|ambiguous",
    re.IGNORECASE,
)
_FORECAST_HINT = (
    "A forecast of events needs 'event', 'outcome' and 'probability'; see docs/events.md."
)
_RESULTS_HINT = (
    "Results of events need 'event', and the 'outcome' that happened; see docs/events.md."
)


@dataclass(frozen=True)
class EventForecasts:
    """The forecasts of named events in one file or frame.

    Attributes:
        name: The name of the source in messages.
        rows: One row for each forecaster, date, event and outcome, with the columns 'forecaster',
            'date', 'event', 'outcome', 'probability' and 'row' (the row number).
        notes: The assumptions made and the data skipped while reading.
    """

    name: str
    rows: pl.DataFrame
    notes: tuple[str, ...] = ()


def read_event_forecasts(table: Table, default_forecaster: str) -> EventForecasts | None:
    """Read a table that has a probability for each event and outcome.

    Args:
        table: Any forecast table.
        default_forecaster: The forecaster's name for rows that have none.

    Returns:
        The forecasts, or None if the table is a forecast of races between the two sides.

    Raises:
        TossupError: If a required column is missing, or a value is blank or invalid.
    """
    aliases = _EVENT_FORECAST_ALIASES
    if _QUERY_KEYS.issubset(table.keys):
        aliases = {**aliases, "forecaster": ("forecaster", "model")}
    fields = FieldReader.from_table(table, aliases, required_columns_hint=_FORECAST_HINT)
    if not _is_event_layout(fields):
        return None
    fields.require_fields("event", "probability")
    month_first = is_month_first(table, [fields.keys["date"]], fields.notes, published=False)
    rows = pl.DataFrame(
        [
            fields.read("date", partial(parse_date, month_first=month_first), pl.Date),
            fields.read("event"),
            fields.read("outcome"),
            *fields.read_fractions(["probability"]),
            table.row_numbers.alias("row"),
        ]
    )
    for field in filter(fields.has_field, ("event", "outcome")):
        is_blank = rows[field].is_null() & rows["probability"].is_not_null()
        fields.reject_rows(field, is_blank, f"is blank. Name the {field} in every row.")
    fields.check_unread_columns(exclude=_RESULT_KEYS | _QUERY_KEYS)
    rows = rows.with_columns(
        pl.col("outcome").fill_null(YES),
        forecaster=read_forecaster_names(fields).fill_null(default_forecaster),
    ).drop_nulls("probability")
    if rows.is_empty():
        raise TossupError(f"{table.name} has no value in its column of probabilities.")
    return EventForecasts(table.name, rows, tuple(fields.notes))


def read_event_results(source: Source, *, name: str) -> tuple[pl.DataFrame, list[str]]:
    """Read what happened in each event.

    A table has a row for each event that names its outcome, or a row for each outcome with a flag.

    Args:
        source: A path, URL or frame.
        name: The name of the source in messages.

    Returns:
        The columns 'event', 'outcome', 'happened' and 'row', without unresolved rows; and notes.

    Raises:
        TossupError: If the source is unreadable, or a required column is missing.
    """
    table = read_table(
        source,
        is_known_key=_RESULT_KEYS.__contains__,
        required_keys=_EVENT_RESULT_ALIASES["event"],
        name=name,
    )
    fields = FieldReader.from_table(
        table, _EVENT_RESULT_ALIASES, required_columns_hint=_RESULTS_HINT
    )
    fields.require_fields("event", "winner" if fields.has_field("winner") else "outcome")
    has_flags = fields.has_field("outcome") and fields.has_field("winner")
    if has_flags and not _are_flags(fields.read("winner", _parse_resolved)):
        has_flags = False  # Such as 'winner' with a name, beside that winner's 'party'.
    outcome_field = "winner" if fields.has_field("winner") and not has_flags else "outcome"
    rows = pl.DataFrame(
        {
            "event": fields.read("event"),
            "outcome": fields.read(outcome_field, _parse_resolved),
            "happened": fields.read("winner", _parse_resolved_flag, pl.Boolean)
            if has_flags
            else True,
            "row": table.row_numbers,
        }
    )
    fields.check_unread_columns(exclude=_RESULT_KEYS)
    return rows.drop_nulls(), fields.notes


def has_both_nominees(table: Table) -> bool:
    """Return whether the column 'candidate' of `table` has a presidential nominee of each side."""
    return {"DEM", "REP"} <= set(table.parse_distinct("candidate", parse_side).values())


def _is_event_layout(fields: FieldReader) -> bool:
    """Return whether a table names events, or has races whose outcomes have no party."""
    race_fields = FieldReader.from_table(fields.table, FORECAST_ALIASES, required_columns_hint="")
    if race_fields.has_field("p_dem") or race_fields.has_field("p_rep"):
        return False
    has_race = any(map(race_fields.has_field, ("race", "state", "seat")))
    if has_race and (race_fields.has_field("party") or has_both_nominees(fields.table)):
        return False
    if fields.has_field("event") and fields.keys["event"] not in _RACE_NAME_KEYS:
        return fields.has_field("probability") or not has_race
    return fields.has_field("outcome") and fields.has_field("probability")


def _parse_resolved(text: str) -> str | None:
    """Return `text`, or None if it says that the event has no result."""
    return None if _UNRESOLVED.fullmatch(text) else text


def _parse_resolved_flag(text: str) -> bool | None:
    """Parse whether an outcome happened. None means that the event is unresolved."""
    return None if _parse_resolved(text) is None else parse_flag(text)


def _are_flags(texts: pl.Series) -> bool:
    """Return whether most of `texts` are flags, so that the others are mistakes."""
    flag_count = 0
    for text, count in texts.drop_nulls().value_counts().iter_rows():
        try:
            _parse_resolved_flag(text)
        except ValueError:
            continue
        flag_count += count
    return 2 * flag_count > texts.count()
