"""The table of the races most similar to one race, and what each has in common with it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from tossup.elections.roster import DEMOGRAPHIC_COLUMNS
from tossup.elections.states import REGIONS, STATES

# The largest differences, in points, at which two races are described as similar.
_MAX_LEAN_DIFFERENCE = 10
_MAX_SHARE_DIFFERENCE = 5
# Two races that both lack a demographic group are not informatively similar in it.
_MIN_GROUP_SHARE = 10


def list_similar_races(neighbours: pl.DataFrame, roster: pl.DataFrame, race: str) -> pl.DataFrame:
    """List the races with the highest prior correlation with `race`.

    Args:
        neighbours: The table `Attribution.neighbours`.
        roster: The forecast's roster, with 'race', 'state', 'lean' and the demographics.
        race: The race's ID.

    Returns:
        The other 'race', its 'similarity', the components 'by_traits', 'by_region' and
        'by_state', and the description 'why'.
    """
    race_neighbours = neighbours.filter(race=race)
    roster_rows = roster.rows_by_key("race", named=True, unique=True)
    descriptions = [
        _describe_similarity(roster_rows[race], roster_rows[other_race])
        for other_race in race_neighbours["other"]
    ]
    return race_neighbours.select(
        race="other",
        similarity=pl.sum_horizontal("similar", "region", "state"),
        by_traits="similar",
        by_region="region",
        by_state="state",
        why=pl.Series(descriptions, dtype=pl.String),
    )


def _describe_similarity(row: Mapping[str, Any], other_row: Mapping[str, Any]) -> str:
    """Describe the geography and the features that two rows of the roster share."""
    division, other_division = STATES[row["state"]].division, STATES[other_row["state"]].division
    reasons = []
    if row["state"] == other_row["state"]:
        reasons.append("same state")
    elif division == other_division:
        reasons.append(f"both {division}")
    elif REGIONS[division] == REGIONS[other_division]:
        reasons.append(f"both {REGIONS[division]}")

    # As floats, a missing value is NaN, which fails every comparison.
    leans = np.array([row["lean"], other_row["lean"]], dtype=float)
    if np.ptp(leans) <= _MAX_LEAN_DIFFERENCE:
        reasons.append(f"lean {leans[0]:+.0f} and {leans[1]:+.0f}")
    for column in DEMOGRAPHIC_COLUMNS:
        shares = np.array([row[column], other_row[column]], dtype=float)
        if np.ptp(shares) <= _MAX_SHARE_DIFFERENCE and shares.min() > _MIN_GROUP_SHARE:
            reasons.append(f"{column} {shares[0]:.0f} and {shares[1]:.0f}%")
    return "; ".join(reasons) or "nearest in demographics and lean"
