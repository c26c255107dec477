"""Assignment of each poll question to a race."""

import polars as pl

from tossup.elections.candidate_names import CandidateName, find_name_variants
from tossup.elections.election import Election, Race
from tossup.elections.offices import NATIONAL_MATCHUP_OFFICES, OFFICE_RULES
from tossup.elections.president import NOMINEE_SIDES
from tossup.elections.race_keys import NATION, RaceKey
from tossup.elections.race_resolution import find_matching_races
from tossup.errors import TossupError

_RACE_KEY_COLUMNS = ["office", "state", "seat"]


def assign_races(
    questions: pl.DataFrame, answers: pl.DataFrame, election: Election
) -> pl.DataFrame:
    """Assign each question to a race.

    If its office, state and seat match several races, the candidates' surnames decide.

    Args:
        questions: The questions, with `question_id`, `office`, `state`, `seat`, `reason`, `file`,
            `row` and `is_user_supplied`.
        answers: The answers, with `question_id` and `candidate`.
        election: The election to forecast.

    Returns:
        `questions` with `race`, `race_office` (the first part of `race`) and `matchup_key`. These
        are null if the race is ambiguous. If no polled race matches, `race` is the question's
        race key as text.

    Raises:
        TossupError: If the race of a user-supplied question is ambiguous.
    """
    if election.office != "president":
        questions = _label_presidential_questions(questions, answers)
    questions = _add_matching_races(questions, election)

    matching_races = pl.col("matching_races")
    is_ambiguous = matching_races.list.len() > 1
    ambiguous_questions = questions.filter(is_ambiguous, pl.col("reason").is_null())
    race_by_surname = pl.col("question_id").replace_strict(
        _disambiguate_races(ambiguous_questions, answers, election),
        default=None,
        return_dtype=pl.String,
    )
    race = pl.when(is_ambiguous).then(race_by_surname).otherwise(matching_races.list.first())
    has_national_matchup = pl.col("race_office").is_in(NATIONAL_MATCHUP_OFFICES)
    return (
        questions.with_columns(race=race)
        .with_columns(race_office=pl.col("race").str.split("-").list.first())
        .with_columns(
            matchup_key=pl.when(has_national_matchup).then("race_office").otherwise("race")
        )
    )


def _label_presidential_questions(questions: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Fill in a missing `office` where a question names a presidential nominee of each party.

    Presidential files often have no office column, and would be read as polls of another office.
    """
    unlabelled_questions = questions.filter(pl.col("office").is_null()).select("question_id")
    answers = answers.join(unlabelled_questions, on="question_id", how="semi")
    names = answers["candidate"].drop_nulls().unique().to_list()
    parties_by_name = {
        variant: party
        for nominee, party in NOMINEE_SIDES.items()
        for variant in find_name_variants(nominee, names)
    }
    nominee_party = pl.col("candidate").replace_strict(
        parties_by_name, default=None, return_dtype=pl.String
    )
    party_counts = answers.group_by("question_id").agg(
        party_count=nominee_party.drop_nulls().n_unique()
    )
    question_ids = party_counts.filter(party_count=2)["question_id"].to_list()
    inferred_office = pl.when(pl.col("question_id").is_in(question_ids)).then(pl.lit("president"))
    return questions.with_columns(pl.col("office").fill_null(inferred_office))


def _add_matching_races(questions: pl.DataFrame, election: Election) -> pl.DataFrame:
    """Add `matching_races`: the IDs that match a question's race key, or else that key as text."""
    variables_by_state: dict[str, list[Race]] = {}
    for variable in election.variables:
        variables_by_state.setdefault(variable.state, []).append(variable)

    rows = []
    for office, state, seat in questions.select(_RACE_KEY_COLUMNS).unique().iter_rows():
        race_key = RaceKey(state, seat, office or _get_default_office(state, election))
        races = find_matching_races(race_key, variables_by_state.get(state, ()), election.year)
        rows.append((office, state, seat, [race.id for race in races] or [str(race_key)]))
    schema = {column: questions.schema[column] for column in _RACE_KEY_COLUMNS}
    matches = pl.DataFrame(rows, {**schema, "matching_races": pl.List(pl.String)}, orient="row")
    return questions.join(matches, on=_RACE_KEY_COLUMNS, nulls_equal=True, maintain_order="left")


def _get_default_office(state: str, election: Election) -> str | None:
    """Get the office of a question that names none.

    In a forecast of Congress or of governors, a national poll is the generic ballot.
    """
    if state == NATION and election.office is not None:
        return OFFICE_RULES[election.office].national_vote_office
    return election.office


def _disambiguate_races(
    questions: pl.DataFrame, answers: pl.DataFrame, election: Election
) -> dict[int, str]:
    """Map each question ID to the only one of its `matching_races` whose nominee it names."""
    if questions.is_empty():
        return {}
    candidates = answers.drop_nulls("candidate").group_by("question_id").agg("candidate")
    questions = questions.join(candidates, on="question_id", how="left", maintain_order="left")
    races_by_question = {}
    for question in questions.to_dicts():
        surnames = {CandidateName.parse(name).surname for name in question["candidate"] or ()}
        race_ids = [
            race_id
            for race_id in question["matching_races"]
            if surnames & _get_nominee_surnames(race_id, election)
        ]
        if len(race_ids) == 1:
            races_by_question[question["question_id"]] = race_ids[0]
        elif question["is_user_supplied"]:
            raise TossupError(
                f"{question['file']}, row {question['row']}: the race is ambiguous; it could be "
                f"{' or '.join(question['matching_races'])}. Specify it in a 'race' column, or in "
                "'office' and 'seat' columns."
            )
    return races_by_question


def _get_nominee_surnames(race_id: str, election: Election) -> set[str]:
    matchup = election.nominees.get(race_id)
    if matchup is None:
        return set()
    return {CandidateName.parse(name).surname for name in (matchup.dem, matchup.rep) if name}
