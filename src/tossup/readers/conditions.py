"""Reading the conditions of a what-if forecast: events such as "PA=R", or a table of calls."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from tossup.elections.election import Race
from tossup.elections.race_keys import NATION, RaceKey
from tossup.errors import TossupError
from tossup.forecasts.events import OPERATOR_PATTERN, Condition
from tossup.forecasts.forecast import Forecast
from tossup.readers.events import EventParser, has_operator
from tossup.readers.race_names import parse_winner_side, resolve_race_key
from tossup.readers.race_names import resolve_race_id as resolve_race_id
from tossup.readers.table import NoRowsError, PandasFrame, Source

ConditionSource = Mapping[str, Condition] | Source | Sequence[Mapping[str, Condition] | Source]

# The missing values of Python, NumPy and pandas, as `str` formats them.
_MISSING_VALUE_STRINGS = ("None", "nan", "<NA>")


def read_conditions(
    source: ConditionSource, forecast: Forecast
) -> tuple[list[tuple[str, Condition]], list[str]]:
    """Parse conditions into items of `Forecast.conditions`.

    Args:
        source: An event such as "PA=R and senate=D", a mapping from subject to value, a file or
            frame of calls, or a sequence of those. A value is a party, a nominee, a margin or a
            comparison such as ">3"; a subject whose value is None or NaN is skipped.
        forecast: The forecast to be conditioned.

    Returns:
        The items, and notes.

    Raises:
        TossupError: If a subject or a value is invalid.
    """
    items = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    parser = EventParser(forecast, allow_exact_margins=True)
    conditions, notes = [], []
    for item in items:
        if isinstance(item, str) and _is_event(item):
            conditions += [clause.to_condition() for clause in parser.parse(item)]
        elif isinstance(item, Mapping):
            conditions += _parse_mapping(item, parser)
        elif isinstance(item, str | os.PathLike | pl.DataFrame | PandasFrame):
            from tossup.readers.calls import read_calls  # Few commands need the results' readers.

            try:
                calls, call_notes = read_calls(
                    item,
                    year=forecast.year,
                    parse_winner_side=partial(parse_winner_side, forecast.races),
                    default_office=forecast.offices[0] if len(forecast.offices) == 1 else None,
                )
            except NoRowsError as error:
                notes.append(f"{error} No race is called.")
                continue
            conditions += _convert_calls(calls, forecast.variables, forecast.election)
            notes += call_notes
        else:
            raise TossupError(
                f"Cannot condition on {item!r}. Write an event such as PA=R, PA>3 or senate=D, or "
                "pass a file of calls."
            )
    return conditions, notes


def _is_event(text: str) -> bool:
    """Return whether `text` is an event, rather than a path or a URL that contains "="."""
    return has_operator(text) and not os.path.isfile(text) and "://" not in text  # noqa: PTH113


def _parse_mapping(
    values: Mapping[str, Condition], parser: EventParser
) -> list[tuple[str, Condition]]:
    conditions = []
    for subject, value in values.items():
        text = str(value).strip()
        if not isinstance(value, str) and text in _MISSING_VALUE_STRINGS:
            parser.parse(f"{subject}=D")  # A misspelled subject is an error even so.
            continue
        if value is True and has_operator(subject):
            event = subject
        else:
            event = f"{subject}{'' if OPERATOR_PATTERN.match(text) else '='}{text}"
        conditions += [clause.to_condition() for clause in parser.parse(event)]
    return conditions


def _convert_calls(
    calls: pl.DataFrame, variables: Sequence[Race], election_name: str
) -> list[tuple[str, Condition]]:
    """Convert the calls of the election's offices to conditions, and ignore the others."""
    offices = {race.office for race in variables if race.weight}
    office = pl.col("office")
    relevant_calls = calls.filter(
        office.is_in(list(offices)) | office.is_null() | (pl.col("state") == NATION)
    )
    if relevant_calls.is_empty() and not calls.is_empty():
        raise TossupError(f"The calls are of another office than {election_name}. Check the file.")
    conditions: list[tuple[str, Condition]] = []
    for call in relevant_calls.iter_rows(named=True):
        race_key = RaceKey(call["state"], call["seat"], call["office"])
        race_id = resolve_race_key(race_key, call["special"], variables, election_name)
        conditions.append((race_id, call["margin"] or ("DEM" if call["dem_won"] else "REP")))
    return conditions
