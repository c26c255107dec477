"""The rule for which races an incomplete race key, such as `GA` or `house-WY`, can name."""

from collections.abc import Iterable

from tossup.elections.election import Race
from tossup.elections.election_id import get_regular_senate_class
from tossup.elections.race_keys import NATION, RaceKey
from tossup.elections.states import STATES

_APPORTIONED_YEARS = range(1992, 2031)  # the elections that `State.apportionment` covers


def can_name_race(
    key: RaceKey,
    race: RaceKey,
    year: int | None,
    *,
    key_is_special: bool | None = None,
    race_is_special: bool | None = None,
) -> bool:
    """Test whether `key` is consistent with `race`.

    Either may omit the office, a Senate class, or the number of an at-large House seat.

    Args:
        key: The key to resolve.
        race: The key of a candidate race.
        year: The election year, or None if it is unknown.
        key_is_special: Whether `key` is a special Senate election, or None if it does not say.
        race_is_special: The same for `race`.

    Returns:
        True if nothing that both specify differs.
    """
    if key.state != race.state or _is_conflict(key.office, race.office):
        return False
    if race.state == NATION:
        return True
    office = key.office or race.office
    if office == "president":
        return key.seat == race.seat
    if office == "governor":
        return key.seat is None
    if office == "senate":
        return not _is_conflict(key.seat, race.seat) and not _is_conflict(
            _infer_special(key.seat, year, key_is_special),
            _infer_special(race.seat, year, race_is_special),
        )
    default_seat = 1 if is_at_large(race.state, year) else None
    return (key.seat or default_seat) == (race.seat or default_seat)


def find_matching_races(key: RaceKey, races: Iterable[Race], year: int) -> list[Race]:
    """Find the races of an election that `key` can name.

    Args:
        key: The key to resolve. Its seat is ignored if its office is "governor".
        races: The candidate races.
        year: The election year.

    Returns:
        The matching races, in the order of `races`.
    """
    if key.office == "governor":
        key = key._replace(seat=None)
    return [
        race
        for race in races
        if race.state == key.state
        and can_name_race(key, RaceKey(race.state, race.seat, race.office), year)
    ]


def is_at_large(state: str, year: int | None) -> bool:
    """Test whether a state has a single House seat.

    Args:
        state: The postal code.
        year: The election year. If it is None or outside the known apportionments, the state's
            smallest apportionment is used.

    Returns:
        True if the state has one seat.
    """
    if year is not None and year in _APPORTIONED_YEARS:
        return STATES[state].get_house_seat_count(year) == 1
    return min(STATES[state].apportionment) == 1


def _is_conflict(first: object, second: object) -> bool:
    """Test whether two optional values are both specified and differ."""
    return first is not None and second is not None and first != second


def _infer_special(seat: int | None, year: int | None, default: bool | None) -> bool | None:
    """Infer whether a Senate election is special from its class and year, if both are known."""
    return seat != get_regular_senate_class(year) if seat and year else default
