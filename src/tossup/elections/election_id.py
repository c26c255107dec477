"""Election IDs: the offices and year that a name such as "house-2018" or "2020" denotes."""

import re
from dataclasses import dataclass

from tossup.elections.offices import OFFICE_RULES
from tossup.errors import TossupError

# Races whose count was never certified, by year. Nobody won them, and the seat stayed vacant.
VOIDED_RACES = {2018: "house-NC-9"}

_SENATE_CLASS_1_YEAR = 2018  # any year in which class 1 was up for election
_ELECTION_ID_PATTERN = re.compile(
    rf"(?:(?P<office>{'|'.join(OFFICE_RULES)})[-_ ]?)?(?P<year>(?:19|20)\d\d)"
)


@dataclass(frozen=True)
class ElectionId:
    """An office and a year.

    Attributes:
        office: The office, or None for every office.
        year: The year, or None if it is unknown.
    """

    office: str | None = None
    year: int | None = None

    def __str__(self) -> str:
        return "-".join(str(part) for part in (self.office, self.year) if part) or "the election"


def list_offices(year: int) -> list[str]:
    """List the offices that have a general election in a year.

    Args:
        year: The year, odd or even.

    Returns:
        The offices, in the model's order.
    """
    return [
        office
        for office, rules in OFFICE_RULES.items()
        if year % rules.election_interval_years == 0
    ]


def get_regular_senate_class(year: int) -> int:
    """Get the Senate class whose terms end after an election.

    Args:
        year: The election year.

    Returns:
        1, 2 or 3.
    """
    return (year - _SENATE_CLASS_1_YEAR) // 2 % 3 + 1


def parse_election_id(text: str | int) -> ElectionId:
    """Parse the name of an election, whether or not tossup forecasts it.

    Args:
        text: An office and a year, such as "house-2018", or a year alone for every office.

    Returns:
        The election ID, whose `year` is not None.

    Raises:
        TossupError: If `text` is malformed, or the office has no election in that year.
    """
    match = _ELECTION_ID_PATTERN.fullmatch(str(text).strip().casefold())
    if match is None or match["office"] not in (None, *list_offices(int(match["year"]))):
        raise TossupError(
            f"{text!r} is not an election. Give an office and a year in which it is elected, such "
            "as president-2016, senate-2022, house-2018 or governor-2022, or only a year for "
            "every office."
        )
    return ElectionId(match["office"], int(match["year"]))
