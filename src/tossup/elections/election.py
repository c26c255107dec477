"""An election: its date, its races and their nominees."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

from tossup.elections.candidate_names import extract_surname
from tossup.elections.offices import NATIONAL_VOTE_OFFICES
from tossup.elections.race_keys import NATION
from tossup.elections.states import STATES

_TUESDAY = 1  # as numbered by `date.weekday`


def get_election_day(year: int) -> date:
    """Get the date of a general election.

    Args:
        year: The election year.

    Returns:
        The Tuesday after the first Monday in November.
    """
    earliest_date = date(year, 11, 2)
    return earliest_date + timedelta((_TUESDAY - earliest_date.weekday()) % 7)


@dataclass(frozen=True)
class Race:
    """A race, or the national vote of an office.

    Attributes:
        office: "president", "senate", "house" or "governor".
        state: The state's postal code, or "US" for a national vote.
        seat: The district number or Senate class, or None if the race has neither.
        weight: The electors or seats that the winner takes; 0 for a national vote.
        label: The text that follows the state's name in `name`, such as "7" or "(special)".
    """

    office: str
    state: str
    seat: int | None
    weight: int
    label: str = ""

    @property
    def geography(self) -> str:
        """The state and seat, such as "PA" or "TX-7"."""
        return self.state if self.seat is None else f"{self.state}-{self.seat}"

    @property
    def id(self) -> str:
        """The race ID, such as "house-TX-7"."""
        return f"{self.office}-{self.geography}"

    @property
    def name(self) -> str:
        """The display name, such as "Texas 7"."""
        return f"{STATES[self.state].name} {self.label}".strip()


@dataclass(frozen=True)
class Matchup:
    """A pair of nominees.

    Attributes:
        dem: The Democratic side's nominee, or "" if it has none yet.
        rep: The Republican side's nominee, or "" if it has none yet.
        since: The date on which this match-up replaced an earlier one, if it did.
        provisional: Whether the candidates in the latest polls may replace these nominees.
    """

    dem: str
    rep: str
    since: date | None = None
    provisional: bool = False

    def __str__(self) -> str:
        dem = extract_surname(self.dem) if self.dem else "a Democrat"
        rep = extract_surname(self.rep) if self.rep else "a Republican"
        return f"{dem} against {rep}"


@dataclass(frozen=True)
class Election:
    """The races and nominees of one year, for one office or for all.

    Attributes:
        office: The office to forecast, or None for every office.
        year: The election year.
        races: Every modelled race, grouped by office. For the Senate and governors these include
            the House, whose national vote the generic ballot measures. For the Senate they also
            include any races for president, whose winner breaks a tie.
        matchups: The national (presidential) match-ups in chronological order. It is empty until
            there are nominees.
        nominees: The match-up of each other race, by race ID.
        unopposed: The only side that can win, "DEM" or "REP", by race ID.
    """

    office: str | None
    year: int
    races: tuple[Race, ...]
    matchups: tuple[Matchup, ...] = ()
    nominees: Mapping[str, Matchup] = field(default_factory=dict)
    unopposed: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The election ID as text, such as "house-2018" or "2020"."""
        return f"{self.office}-{self.year}" if self.office else str(self.year)

    @property
    def day(self) -> date:
        """The date of the election."""
        return get_election_day(self.year)

    @cached_property
    def offices(self) -> list[str]:
        """The modelled offices, in the order of `races`."""
        return list(dict.fromkeys(race.office for race in self.races))

    @cached_property
    def forecast_races(self) -> list[Race]:
        """The races that the forecast reports."""
        return [race for race in self.races if self.office in (None, race.office)]

    @cached_property
    def variables(self) -> list[Race]:
        """The forecast variables: every modelled race, followed by the national votes."""
        national_votes = [
            Race(office, NATION, None, 0)
            for office in self.offices
            if office in NATIONAL_VOTE_OFFICES
        ]
        return [*self.races, *national_votes]

    def get_matchup(self, day: date) -> Matchup | None:
        """Get the national match-up that was in effect on a date.

        Args:
            day: The date.

        Returns:
            The match-up, or None if the election has no national nominees.
        """
        for matchup in reversed(self.matchups):
            if matchup.since is None or matchup.since <= day:
                return matchup
        return None
