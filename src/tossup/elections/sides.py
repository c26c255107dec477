"""Assignment of candidates to the Democratic and Republican sides, and the margin between them."""

from collections.abc import Sequence

import polars as pl

from tossup.elections.candidate_names import CandidateName, find_name_variants
from tossup.elections.offices import OFFICE_RULES

# Members of Congress who were elected without a major party's nomination: their state and caucus.
_CAUCUS_MEMBERS = {
    "Bernie Sanders": ("VT", "DEM"),
    "Angus King Jr.": ("ME", "DEM"),
    "Joseph Lieberman": ("CT", "DEM"),
    "Lisa Murkowski": ("AK", "REP"),
}
# An independent with this fraction of the vote is the main opponent rather than a protest vote.
_MIN_CONTENDER_SHARE = 0.4

IS_DEM = pl.col("side") == "DEM"
IS_REP = pl.col("side") == "REP"
IS_OTHER = pl.col("side") == "OTH"
_IS_INDEPENDENT = ~pl.col("party").is_in(["DEM", "REP"]).fill_null(False)


def assign_sides(candidates: pl.DataFrame, race_columns: Sequence[str]) -> pl.DataFrame:
    """Assign each candidate to a side.

    An independent takes the side that they caucus with in Congress. Otherwise, an independent with
    a large share takes the side that has no candidate in the race.

    Args:
        candidates: One row per candidate and race, with `race_columns`, `office`, `state`,
            `candidate`, `party` and `share` (a fraction of the vote).
        race_columns: The columns that identify a race.

    Returns:
        `candidates` with a column `side`: "DEM", "REP" or "OTH".
    """
    caucus_sides = _find_caucus_sides(candidates.filter(_IS_INDEPENDENT))
    caucus_key = pl.concat_str("state", "candidate", separator=" ")
    # A row that names no office may be a race for Congress.
    executive_offices = [office for office, rules in OFFICE_RULES.items() if not rules.is_congress]
    is_congress = ~pl.col("office").is_in(executive_offices).fill_null(False)
    candidates = candidates.with_columns(
        side=pl.when(~_IS_INDEPENDENT)
        .then("party")
        .when(is_congress)
        .then(caucus_key.replace_strict(caucus_sides, default="OTH", return_dtype=pl.String))
        .otherwise(pl.lit("OTH"))
    )

    has_dem, has_rep = IS_DEM.any().over(race_columns), IS_REP.any().over(race_columns)
    is_contender = IS_OTHER & (pl.col("share") >= _MIN_CONTENDER_SHARE) & (has_dem != has_rep)
    vacant_side = pl.when(has_rep).then(pl.lit("DEM")).otherwise(pl.lit("REP"))
    return candidates.with_columns(side=pl.when(is_contender).then(vacant_side).otherwise("side"))


def build_displaced_predicate(race_columns: Sequence[str], rank_by: Sequence[str]) -> pl.Expr:
    """Build the predicate of the candidates whose votes do not count in their side's margin.

    An independent and the nominee of the party that they caucus with are opponents. As in a poll,
    the stronger one stands for the side, and the other is a third candidate.

    Args:
        race_columns: The columns that identify a race, in the output of `assign_sides`.
        rank_by: The columns whose largest values identify the leader of a side.
    """
    ranked = _IS_INDEPENDENT.sort_by(rank_by, descending=True, nulls_last=True)
    return ~IS_OTHER & (ranked.first().over(*race_columns, "side") != _IS_INDEPENDENT)


def _find_caucus_sides(independents: pl.DataFrame) -> dict[str, str]:
    """Map "STATE name", for each spelling of a caucus member in `candidate`, to their side."""
    surnames = [CandidateName.parse(member).surname for member in _CAUCUS_MEMBERS]
    has_surname = pl.col("candidate").str.contains_any(surnames, ascii_case_insensitive=True)
    names = independents.filter(has_surname)["candidate"].unique().to_list()
    return {
        f"{state} {variant}": side
        for member, (state, side) in _CAUCUS_MEMBERS.items()
        for variant in find_name_variants(member, names)
    }


def compute_two_party_margin(dem: pl.Expr | str, rep: pl.Expr | str) -> pl.Expr:
    """Compute the Democratic lead in points of the two-party vote.

    Args:
        dem: The Democratic side's votes or share, as an expression or a column name.
        rep: The Republican side's, in the same unit.

    Returns:
        The expression 100 * (dem - rep) / (dem + rep).
    """
    dem = pl.col(dem) if isinstance(dem, str) else dem
    rep = pl.col(rep) if isinstance(rep, str) else rep
    return 100 * (dem - rep) / (dem + rep)
