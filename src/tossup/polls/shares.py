"""Aggregation of a question's answers into a share for each side."""

import polars as pl

from tossup.elections.sides import IS_DEM, IS_OTHER, IS_REP
from tossup.polls.matchups import HAS_NATIONAL_MATCHUP, NON_NOMINEE

_MAX_FRACTION_TOTAL = 1.05  # Answers that sum to no more are fractions (0.48), not points (48).
SHARE_DECIMALS = 9  # Rounding to these makes 0.48 and 48 give bit-identical shares.

_IS_NON_NOMINEE = pl.col("side") == NON_NOMINEE


def add_shares(questions: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Add each side's share to the questions.

    Args:
        questions: The questions, with `question_id` and `file_index`.
        answers: The output of `add_nominee_sides`, with `question_id` and `pct`.

    Returns:
        `questions` with these columns, which are null for a question that has no answers:

        - `dem`, `rep`, `other`, `undecided`, `total_share`: Shares in points.
        - `third`: The largest of the shares that make up `other`.
        - `min_share`, `max_share`: The extreme answers, in the file's unit.
        - `dem_candidate`, `rep_candidate`: The candidates' names.
        - `candidate_count`: The number of answers for a nominee or another candidate.
        - `is_other_matchup`: Whether the question is about a pair other than the nominees.
        - `is_dem_named`: Whether the Democratic side's answer names a candidate.
    """
    shares = _aggregate_answers(_reassign_additional_candidates(answers)).collect()
    return _convert_to_points(
        questions.join(shares, on="question_id", how="left", maintain_order="left")
    )


def compute_points_per_unit(total_share: pl.Expr, max_share: pl.Expr) -> pl.Expr:
    """Decide whether each question's shares are fractions or points.

    A lone share of 1 or less, or shares of 1 and 0, are fractions only if most of the file's are.

    Args:
        total_share, max_share: The sum and the largest of the question's shares, in a frame that
            has `file_index`.

    Returns:
        100 for fractions, and 1 for points.
    """
    is_small = (total_share <= _MAX_FRACTION_TOTAL) | (max_share < 1)
    has_several_fractions = (max_share < 1) & (total_share > max_share)
    is_fractional = has_several_fractions | (is_small & (is_small.mean().over("file_index") > 0.5))
    return pl.when(is_fractional).then(100.0).otherwise(1.0)


def _reassign_additional_candidates(answers: pl.DataFrame) -> pl.DataFrame:
    """Reassign the non-nominees who are on one ballot with both nominees, and flag them.

    That happens in Alaska and Louisiana, for example, but not with a national match-up. A candidate
    of a nominee's party counts for that side, and any other is a third candidate. The flag is the
    column `is_additional`.
    """
    side, party = pl.col("side"), pl.col("party")
    is_eligible = _IS_NON_NOMINEE & ~HAS_NATIONAL_MATCHUP
    if not answers.select(is_eligible.any()).item():
        return answers.with_columns(is_additional=False)
    # The party of each side's nominee, which is null if the question omits that nominee.
    dem_party = pl.when(IS_DEM).then(party.fill_null("")).max().over("question_id")
    rep_party = pl.when(IS_REP).then(party.fill_null("")).max().over("question_id")
    return answers.with_columns(
        is_additional=is_eligible & dem_party.is_not_null() & rep_party.is_not_null(),
        has_nominee_party=(party == dem_party) | (party == rep_party),
    ).with_columns(
        side=pl.when("is_additional", "has_nominee_party")
        .then(party)
        .when("is_additional")
        .then(pl.lit("OTH"))
        .otherwise(side)
    )


def _aggregate_answers(answers: pl.DataFrame) -> pl.LazyFrame:
    """Aggregate the answers to one row per question, in the file's unit."""
    candidate, party, share = pl.col("candidate"), pl.col("party"), pl.col("pct")
    is_named = candidate.is_not_null()

    is_national = HAS_NATIONAL_MATCHUP.first()
    has_repeated_side = (IS_DEM.sum() > 1) | (IS_REP.sum() > 1)
    has_missing_side = ~IS_DEM.any() | ~IS_REP.any()
    is_other_matchup = (
        _IS_NON_NOMINEE.any()
        | (is_national & has_repeated_side)
        | (~is_national & has_missing_side & (IS_OTHER & is_named).any())
    )

    is_principal = ~pl.col("is_additional")
    is_dem_candidate = is_principal & (IS_DEM | (_IS_NON_NOMINEE & (party == "DEM")))
    is_rep_candidate = is_principal & (IS_REP | (_IS_NON_NOMINEE & (party == "REP")))
    return (
        answers.lazy()
        .group_by("question_id")
        .agg(
            dem=pl.when(IS_DEM.any()).then(pl.when(IS_DEM).then(share).sum()),
            rep=pl.when(IS_REP.any()).then(pl.when(IS_REP).then(share).sum()),
            other=pl.when(IS_OTHER).then(share).sum(),
            third=pl.when(IS_OTHER).then(share).otherwise(0.0).max(),
            undecided=pl.when(pl.col("side") == "UNDECIDED").then(share).max(),
            total_share=share.sum(),
            min_share=share.min(),
            max_share=share.max(),
            is_other_matchup=is_other_matchup,
            is_dem_named=(IS_DEM & is_named).any(),
            dem_candidate=pl.when(is_dem_candidate).then(candidate).max(),
            rep_candidate=pl.when(is_rep_candidate).then(candidate).max(),
            candidate_count=(IS_DEM | IS_REP | IS_OTHER).sum(),
        )
    )


def _convert_to_points(shares: pl.DataFrame) -> pl.DataFrame:
    """Scale fractions to points, and fill a missing `undecided` with the remainder of 100."""
    scale = compute_points_per_unit(pl.col("total_share"), pl.col("max_share"))
    share_columns = pl.col("dem", "rep", "other", "third", "undecided", "total_share")
    remainder = (100 - pl.col("dem") - pl.col("rep") - pl.col("other")).clip(lower_bound=0)
    return shares.with_columns((share_columns * scale).round(SHARE_DECIMALS)).with_columns(
        pl.col("undecided").fill_null(remainder.round(SHARE_DECIMALS))
    )
