"""Assignment of a side to the polls that a candidate or an independent's campaign sponsored."""

from collections.abc import Mapping

import polars as pl

from tossup.elections.candidate_names import find_nominee_side, is_same_person
from tossup.elections.election import Matchup


def add_sponsor_sides(
    questions: pl.DataFrame, answers: pl.DataFrame, matchups: Mapping[str, Matchup]
) -> pl.DataFrame:
    """Mark a poll as partisan if its sponsor stands for a side, whatever their party.

    The sponsor is the candidate that the file names or else, if the file says only that the sponsor
    is independent, the nominee who has no major party.

    Args:
        questions: The questions, with `question_id`, `matchup_key`, `partisan`,
            `sponsor_candidate` and `has_independent_sponsor`.
        answers: The output of `add_nominee_sides`, with `question_id`.
        matchups: The nominees, by match-up key, for the questions that name no candidates.

    Returns:
        `questions` with `partisan` filled in.
    """
    sponsored_questions = questions.filter(
        pl.col("partisan").is_null(),
        pl.col("sponsor_candidate").is_not_null() | pl.col("has_independent_sponsor"),
    ).select("question_id", "matchup_key", "sponsor_candidate")
    if sponsored_questions.is_empty():
        return questions
    nominee_answers = answers.filter("is_nominee").join(sponsored_questions, on="question_id")
    sides: dict[int, set[str]] = {}
    for question_id, sponsor, candidate, party, side in nominee_answers.select(
        "question_id", "sponsor_candidate", "candidate", "party", "side"
    ).iter_rows():
        is_sponsor = party == "OTH" if sponsor is None else is_same_person(sponsor, candidate)
        if is_sponsor:
            sides.setdefault(question_id, set()).add(side)
    unnamed_questions = sponsored_questions.join(nominee_answers, on="question_id", how="anti")
    for question_id, matchup_key, sponsor in unnamed_questions.iter_rows():
        if sponsor and (matchup := matchups.get(matchup_key)):
            nominees = (("DEM", matchup.dem), ("REP", matchup.rep))
            if side := find_nominee_side(sponsor, nominees):
                sides[question_id] = {side}
    sponsor_side = pl.col("question_id").replace_strict(
        {question_id: side for question_id, (side, *others) in sides.items() if not others},
        default=None,
        return_dtype=pl.String,
    )
    return questions.with_columns(pl.col("partisan").fill_null(sponsor_side))
