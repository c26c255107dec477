"""Parsing of the names of states and races."""

import pytest

from tossup.elections.race_keys import RaceKey, parse_race_key


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        (RaceKey("PA"), ["PA", "pa", "Penn.", "PENNSYLVANIA", "Pa."]),
        (
            RaceKey("ME", 2),
            ["ME-2", "ME-02", "Maine CD-2", "M2", "maine 2", "Maine's 2nd district"],
        ),
        (RaceKey("ME"), ["Maine", "ME-AL"]),
        (RaceKey("AL"), ["AL", "Ala.", "Alabama"]),
        (RaceKey("DC"), ["D.C.", "Washington, DC", "District of Columbia"]),
        (RaceKey("WV"), ["W.Va.", "West Virginia"]),
        (RaceKey("US"), ["", "U.S.", "National", "--"]),
        (RaceKey("NE", 1, "president"), ["president-NE-1"]),
    ],
)
def test_parse_race_key_accepts_aliases(expected, texts):
    assert {parse_race_key(text) for text in texts} == {expected}


@pytest.mark.parametrize("text", ["New", "North", "XX", "42", "Total", "PA 2016", "??"])
def test_parse_race_key_rejects_unknown_state(text):
    with pytest.raises(ValueError, match="not a state"):
        parse_race_key(text)


def test_parse_race_key_suggests_similar_state():
    with pytest.raises(ValueError, match="Did you mean Pennsylvania"):
        parse_race_key("Pensylvania")
