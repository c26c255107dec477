"""Parsers of categorical fields: offices, seats, parties, populations, stages and ratings.

For invalid text they raise ValueError, in the same form as `tossup.readers.parsers`.
"""

import re

from tossup.elections.candidate_names import find_name_variants
from tossup.elections.president import NOMINEE_SIDES
from tossup.elections.race_keys import parse_race_key
from tossup.elections.roster import RATING_STEPS
from tossup.polls.poll_file import SUBSAMPLE
from tossup.readers.parsers import parse_number
from tossup.readers.table import normalize_column_name

# The stages of an election, in order. OTHER_STAGE, such as a primary, fills no seat.
OTHER_STAGE, GENERAL_STAGE, RUNOFF_STAGE = 0, 1, 2

_OFFICE_PATTERNS = {
    "president": re.compile(r"(?<!re)pres|^p$"),
    "senate": re.compile(r"(?<!pre)sen|^s$"),
    "house": re.compile(r"house|representative|congress|^u\.?s\.? rep\b|^h$|^generic( ballot)?$"),
    "governor": re.compile(r"gov|gubernatorial|^g$"),
}
_ROMAN_NUMERALS = {"i": "1", "ii": "2", "iii": "3"}
_UNNUMBERED_SEATS = ("al", "atlarge", "statewide", "special", "regular", "generic")
_MAX_SEAT_NUMBER = 99
_TRUE_VALUES = ("1", "true", "t", "yes", "y")
_FALSE_VALUES = ("0", "false", "f", "no", "n")
_FLAG_MARKS = {
    **dict.fromkeys(["x", "*", "\u2713", "\u2714", "\u2705"], True),
    **dict.fromkeys(["w", "win", "won", "winner", "elected", "called"], True),
    **dict.fromkeys(["l", "lose", "loss", "lost", "loser", "defeated"], False),
}
_POPULATIONS = {
    **dict.fromkeys(["lv", "likely", "likelyvoter", "likelyvoters"], "lv"),
    **dict.fromkeys(["rv", "registered", "registeredvoter", "registeredvoters"], "rv"),
    **dict.fromkeys(["v", "voters"], "v"),
    **dict.fromkeys(["a", "adult", "adults", "all", "alladults"], "a"),
}


def parse_office(text: str) -> str:
    """Parse the name of an office.

    Args:
        text: Such as "U.S. President", "Pres" or "P".

    Returns:
        "president", "senate", "house" or "governor".
    """
    text = text.casefold()
    offices = [office for office, pattern in _OFFICE_PATTERNS.items() if pattern.search(text)]
    if offices == ["senate", "house"] and "senator in congress" in text:
        return "senate"
    if len(offices) != 1:
        raise ValueError("is not an office. Write president, senate, house or governor.")
    return offices[0]


def parse_seat(text: str) -> int | None:
    """Parse a district number or a Senate class.

    Args:
        text: Such as "7", "District 7", "TX-07" or "Class III".

    Returns:
        The number, or None for a seat without one, which FiveThirtyEight writes as 0.
    """
    if normalize_column_name(text) in _UNNUMBERED_SEATS:
        return None
    unprefixed = re.sub(r"^(cd|district|class)[- ]*", "", text.casefold())
    if re.match(r"[a-z]{2}-", unprefixed):
        return parse_race_key(text).seat
    number = parse_number(_ROMAN_NUMERALS.get(unprefixed, unprefixed))
    if not number.is_integer() or not 0 <= number <= _MAX_SEAT_NUMBER:
        raise ValueError("is not a district. Write its number, or leave it blank.")
    return int(number) or None


def parse_seat_from_name(text: str) -> int | None:
    """Extract the number from a poll feed's name for a seat.

    Args:
        text: Such as "Class III" or "7th District".

    Returns:
        The number, or None if the name has none.
    """
    match = re.search(r"(?<=class )i{1,3}\b|\d+", text.casefold())
    return parse_seat(match[0]) if match else None


def parse_boolean(text: str) -> bool:
    """Parse `text` as 1 or 0, true or false, yes or no, or the initial of one of those."""
    value = text.casefold().removesuffix(".0")
    if value not in _TRUE_VALUES + _FALSE_VALUES:
        raise ValueError("is neither yes nor no. Write 1 or 0, or leave it blank.")
    return value in _TRUE_VALUES


def parse_flag(text: str) -> bool:
    """Parse `text` as `parse_boolean` does, or as a mark of a win or a loss, such as "X" or "L"."""
    mark = _FLAG_MARKS.get(text.casefold())
    return parse_boolean(text) if mark is None else mark


def parse_party(text: str) -> str:
    """Parse the name of a party.

    Args:
        text: Such as "D", "Democratic" or "GOP".

    Returns:
        "DEM", "REP", "NONE" (undecided respondents in the New York Times' feed), or else "OTH".
    """
    key = normalize_column_name(text)
    if re.fullmatch(r"d|dems?|dfl|dnp?l|democrat\w*", key):
        return "DEM"
    if re.fullmatch(r"r|reps?|gop|republican\w*|independentrepublican", key):
        return "REP"
    return "NONE" if key == "none" else "OTH"


def parse_side(text: str) -> str:
    """Parse `text` as a presidential nominee's name, or else as `parse_party` does."""
    for nominee, side in NOMINEE_SIDES.items():
        if find_name_variants(nominee, [text]):
            return side
    return parse_party(text)


def parse_sponsor(text: str) -> str | None:
    """Parse the party that sponsored a poll.

    Args:
        text: The name of a party.

    Returns:
        "DEM" or "REP", or None for any other sponsor.

    Raises:
        ValueError: If `text` marks the poll as partisan without naming a party.
    """
    if normalize_column_name(text) in ("yes", "y", "true", "1", "x", "partisan", "internal"):
        raise ValueError("does not say which side paid. Write D or R, or leave it blank.")
    party = parse_party(text)
    return party if party in ("DEM", "REP") else None


def parse_population(text: str, *, strict: bool) -> str | None:
    """Parse the population that a poll sampled.

    Args:
        text: Such as "LV" or "Registered Voters".
        strict: Whether to raise ValueError, rather than return None, for an unknown population.

    Returns:
        "lv", "rv", "v" or "a", or `SUBSAMPLE` for a subgroup such as "lv-d".
    """
    if population := _POPULATIONS.get(normalize_column_name(text)):
        return population
    if normalize_column_name(re.split("[-\u2013\u2014]", text)[0]) in _POPULATIONS:
        return SUBSAMPLE
    if strict:
        raise ValueError("is not a population. Write lv, rv, v or a, or leave it blank.")
    return None


def parse_stage(text: str) -> int:
    """Parse the stage of an election.

    Args:
        text: Such as "primary", "general", "jungle primary" or "runoff".

    Returns:
        `GENERAL_STAGE`, `RUNOFF_STAGE` for a general election's runoff, or `OTHER_STAGE` for a
        primary, a caucus, a recall or a special election.
    """
    key = normalize_column_name(text)
    if re.fullmatch(r"(g|gen|general|november)(election)?|jungleprimary|firstround|round1", key):
        return GENERAL_STAGE
    if re.fullmatch(r"(gen(eral)?(election)?)?runoff(election)?|(second|final)round|round2", key):
        return RUNOFF_STAGE
    if re.search(r"^p$|^pr[ei]|primary|caucus|convention|recall|special", key):
        return OTHER_STAGE
    raise ValueError("is not a stage. Write general, runoff or primary.")


def parse_rating(text: str) -> str:
    """Parse a race rating.

    Args:
        text: Such as "Leans R", "Solid Democratic" or "tossup".

    Returns:
        A key of `RATING_STEPS`, such as "Lean R", "Safe D" or "Toss-up".
    """
    if normalize_column_name(text) == "tossup":
        return "Toss-up"
    level, _, party = text.title().replace("-", " ").partition(" ")
    level = "Safe" if level == "Solid" else level.removesuffix("s")
    rating = f"{level} {parse_party(party)[0]}"
    if rating not in RATING_STEPS:
        raise ValueError(
            "is not a rating. Write Toss-up, or Tilt, Lean, Likely or Safe and D or R."
        )
    return rating
