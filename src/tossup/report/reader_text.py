"""The names, definitions and notes of a forecast, in the form that a page's readers get them."""

import re
from pathlib import PurePath

from tossup.datasets.catalog import get_credits
from tossup.elections.race_keys import NATION
from tossup.elections.states import STATES
from tossup.forecasts import contributions
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.notes import to_note
from tossup.formatting import format_list
from tossup.report.forecast_text import format_title
from tossup.report.formatting import GENERIC_CANDIDATE_NAMES, TERMS, Row, format_candidate_name

# By the label of a source of a margin, or of a term of the prior.
SOURCE_DEFINITIONS = {
    contributions.SOURCE_PRIOR: "The margin that was expected before any poll",
    contributions.SOURCE_NATIONAL_SWING: "How far national polls run from what was expected",
    contributions.SOURCE_RACE_POLLS: "How far this race's polls run from what was expected",
    contributions.SOURCE_OTHER_POLLS: (
        "Races move together, and a pollster's other polls show which side it favours"
    ),
    contributions.SOURCE_RATINGS: "Published ratings, such as Lean Democratic",
    contributions.SOURCE_SHIFT: "An assumption that moves every race alike",
    contributions.SOURCE_CONDITIONS: "The results that this forecast assumes",
    "national environment": "The national vote that approval and past elections suggest",
    "lean": "How this place has voted, compared with the nation",
    "incumbency": "The advantage of holding the seat",
    "candidates' records": "How far they beat expectations in earlier races",
    "experience": "The offices that the candidates have held",
    "money": "The difference in fundraising",
}

_RACE_REFERENCE = re.compile(rf"\b((?:{'|'.join(TERMS)})-[A-Z]{{2}}(?:-\d+)?)(?:=([DR]))?\b")
_MAX_SOURCE_FILES = 3


def get_race_side_names(race: Row) -> tuple[str, str]:
    """Get the short names of a race's candidates. Either may be an independent.

    Args:
        race: A row of `Forecast.races`.

    Returns:
        The surnames of the Democratic and the Republican side's candidates, or their full names if
        the surnames are equal.
    """
    dem, rep = (format_candidate_name(race, side, surname_only=True) for side in ("dem", "rep"))
    if dem != rep:
        return dem, rep
    return format_candidate_name(race, "dem"), format_candidate_name(race, "rep")


def index_race_names(forecast: Forecast) -> dict[str, str]:
    """Name each race and national vote, with its office where that is ambiguous.

    Args:
        forecast: The forecast.

    Returns:
        Names by ID, such as "Maine", or "Maine (Senate)" if several offices are forecast. They
        include the races of other offices whose polls the forecast used.
    """
    forecast_names = dict(forecast.races["race", "name"].iter_rows())
    offices, names = forecast.offices, {}
    for race_id in [*forecast_names, *forecast.polls["race"].drop_nulls().unique()]:
        office, state, seat, *_ = f"{race_id}--".split("-")
        if office not in TERMS or state not in STATES:
            continue
        name = forecast_names.get(
            race_id, f"{STATES[state].name} {seat * (office != 'senate')}".strip()
        )
        qualifier = "governor" if office == "governor" else TERMS[office].title
        is_clear = offices == [office]
        names[race_id] = name if is_clear else f"{name} ({qualifier})".replace(") (", ", ")
    for office in forecast.national_votes:
        names[f"{office}-{NATION}"] = f"National {TERMS[office].adjective} vote"
    return names


def list_reader_notes(forecast: Forecast) -> list[str]:
    """List the parts of a forecast's notes that are for its readers.

    Args:
        forecast: The forecast.

    Returns:
        The texts, with names in place of race IDs.
    """
    return _replace_race_ids(forecast, [to_note(note).reader_text for note in forecast.notes])


def describe_assumptions(forecast: Forecast) -> str:
    """Describe the conditions and options that make a forecast a scenario, and any stale polls.

    Args:
        forecast: The forecast.

    Returns:
        The captions of its notes, or "" if there is none.
    """
    return " ".join(_replace_race_ids(forecast, [to_note(note).caption for note in forecast.notes]))


def _replace_race_ids(forecast: Forecast, texts: list[str]) -> list[str]:
    """Put names in place of the race IDs in `texts`, and drop the empty texts."""
    names = index_race_names(forecast)
    races = forecast.races.rows_by_key("race", named=True, unique=True)

    def format_reference(match: re.Match[str]) -> str:
        race_id, initial = match.groups()
        if initial and race_id in races:
            winner = get_race_side_names(races[race_id])["DR".index(initial)]
            article = "the " * (winner in GENERIC_CANDIDATE_NAMES.values())
            return f"a win for {article}{winner} in {names[race_id]}"
        return match[0].replace(race_id, names.get(race_id, race_id))

    return [_RACE_REFERENCE.sub(format_reference, text) for text in texts if text]


def format_dateline(forecast: Forecast) -> str:
    """Format a forecast's title and date.

    Args:
        forecast: The forecast.

    Returns:
        Such as "2016 presidential forecast, as of 8 November 2016".
    """
    return f"{format_title(forecast)}, as of {forecast.as_of.day} {forecast.as_of:%B %Y}"


def format_poll_source(forecast: Forecast) -> str:
    """Format the source of a forecast's polls, for a chart or table that is saved on its own.

    Args:
        forecast: The forecast.

    Returns:
        The credits of the public poll files, and the names of the others. "" if there is no poll.
    """
    credits, file_names = set(), set()
    for file in forecast.polls.filter("kept")["file"].drop_nulls().unique():
        if file_credits := get_credits([forecast.inputs.get(file, "")]):
            credits.update(file_credits)
        else:
            file_names.add(PurePath(file).name)
    user_files = format_list(sorted(file_names), _MAX_SOURCE_FILES)
    return "; ".join(filter(None, [*sorted(credits), user_files]))
