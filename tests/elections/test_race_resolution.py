"""Which races an incomplete key can name."""

import pytest

from tossup.elections.election import Race
from tossup.elections.race_keys import RaceKey, parse_race_key
from tossup.elections.race_resolution import can_name_race, find_matching_races

RACES = [
    Race("president", "MT", None, 3),
    Race("senate", "MT", 2, 1),
    Race("house", "MT", 1, 1),
    Race("governor", "MT", None, 1),
    Race("senate", "GA", 2, 1),
    Race("senate", "GA", 3, 1),
    Race("house", "GA", 1, 1),
    Race("house", "US", None, 0),
]


@pytest.mark.parametrize(
    ("text", "year", "expected"),
    [
        ("MT", 2020, ["president-MT", "senate-MT-2", "house-MT-1", "governor-MT"]),
        ("MT-1", 2020, ["house-MT-1"]),
        ("house-MT", 2020, ["house-MT-1"]),
        ("house-MT", 2024, []),  # Montana gained a second seat in 2022.
        ("governor-MT-1", 2020, ["governor-MT"]),
        ("GA", 2020, ["senate-GA-2", "senate-GA-3"]),
        ("senate-GA-3", 2020, ["senate-GA-3"]),
        ("US", 2020, ["house-US"]),
    ],
)
def test_find_matching_races_allows_omitted_office_and_seat(text, year, expected):
    matches = find_matching_races(parse_race_key(text), RACES, year)
    assert [race.id for race in matches] == expected


@pytest.mark.parametrize(("is_special", "expected"), [(True, [3]), (False, [2]), (None, [2, 3])])
def test_can_name_race_infers_special_election_from_senate_class(is_special, expected):
    classes = [
        seat
        for seat in (2, 3)
        if can_name_race(
            RaceKey("GA"), RaceKey("GA", seat, "senate"), 2020, key_is_special=is_special
        )
    ]
    assert classes == expected
