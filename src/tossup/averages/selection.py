"""Selection of one question from files that may hold many races, stages and match-ups.

Every function takes the questions and the answers of `concatenate_files`, and gives the questions
that it rejects a `reason`.
"""

import re
from collections.abc import Sequence
from itertools import combinations

import polars as pl

from tossup.averages.residuals import list_residuals
from tossup.elections.candidate_names import is_same_person
from tossup.elections.race_keys import RaceKey, parse_race_key
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.polls.drop_rules import IS_KEPT, OTHER_MATCHUP, apply_drop_rules
from tossup.readers.table import normalize_column_name

MAJOR_PARTIES = ("DEM", "REP")
IS_PRIMARY = pl.col("stage").str.contains("^primary|caucus").fill_null(False)
_RECENT_QUESTION_COUNT = 10  # The default match-up is the most frequent in this many questions.
_MIN_NOMINEE_SHARE = 25  # points; the mean share of an answer that can define a match-up
_PARTY_KEY = re.compile(r"(generic)?(d|r|dems?|reps?|gop|(democrat(ic)?|republican)s?)(pct|share)?")


def to_key(text: str) -> str:
    """Convert a name to a key that ignores case, spaces and punctuation."""
    return normalize_column_name(text) or text


def unify_answer_names(answers: pl.DataFrame) -> pl.DataFrame:
    """Give the spellings of one answer the first of them, and one party.

    Args:
        answers: With `candidate`, `party` and `file_index`.

    Returns:
        `answers` with `answer` in place of `candidate`.
    """
    spellings = answers.group_by("candidate", maintain_order=True).agg(
        pl.col("party").drop_nulls().mode().sort().first(), pl.col("file_index").unique()
    )
    name_by_key: dict[str, str] = {}
    files_by_person: dict[str, set[int]] = {}
    names, parties = {}, {}
    for spelling, party, file_indices in spellings.iter_rows():
        key = to_key(spelling)
        if party in MAJOR_PARTIES and _PARTY_KEY.fullmatch(key):
            key = party
        elif party in MAJOR_PARTIES:
            # Within one file, similar names are different people.
            for person, files in files_by_person.items():
                if files.isdisjoint(file_indices) and is_same_person(person, spelling):
                    key = to_key(person)
            files_by_person.setdefault(name_by_key.get(key, spelling), set()).update(file_indices)
        names[spelling], parties[spelling] = name_by_key.setdefault(key, spelling), party
    candidate = pl.col("candidate")
    return answers.with_columns(
        answer=candidate.replace_strict(names),
        party=candidate.replace_strict(parties, return_dtype=pl.String),
    ).drop("candidate")


def resolve_answers(requested: Sequence[str], names: Sequence[str]) -> list[str]:
    """Find the answers that a user names, in full or by surname.

    Args:
        requested: The user's spellings.
        names: The answers in the polls.

    Returns:
        The distinct matching elements of `names`, in the order of `requested`.

    Raises:
        TossupError: If a spelling matches no answer, or several.
    """
    resolved = []
    for text in requested:
        matches = [name for name in names if to_key(name) == to_key(text)]
        matches = matches or [name for name in names if is_same_person(name, text)]
        if len(matches) != 1:
            cause = "matches several answers" if matches else "is not an answer in the polls"
            choices = format_list([repr(name) for name in matches or names], max_items=30)
            raise TossupError(f"`answers` has {text!r}, which {cause}. Choose from {choices}.")
        resolved.append(matches[0])
    return list(dict.fromkeys(resolved))


def select_race(questions: pl.DataFrame, race: str | None) -> tuple[pl.DataFrame, str | None]:
    """Drop the questions of other races or subjects.

    Args:
        questions: With `subject`, `office`, `state`, `seat` and `names_race`.
        race: The race or subject to keep, or None if the files must have only one.

    Returns:
        The questions, and the race's label, which is None if the files name none.

    Raises:
        TossupError: If `race` matches none of the files' races, or several remain.
    """
    columns = ["subject", "state", "seat", "office"]
    counts = questions.filter(IS_KEPT, "names_race").group_by(columns).len()
    races = [
        (subject, RaceKey(*key))
        for subject, *key, _ in counts.sort("len", *columns, descending=True).iter_rows()
    ]
    if not races:
        return questions, race
    matches = [entry for entry in races if race is None or _matches_race(race, *entry)]
    # One file may omit the office or the Senate class that another states, but a state is not one
    # of its districts.
    has_districts = all(key.office != "senate" for _, key in matches)
    if has_districts and race is not None:
        seat = _parse_race(race).seat
        matches = [entry for entry in matches if entry[1].seat == seat] or matches
    is_ambiguous = (has_districts and len({key.seat for _, key in matches}) > 1) or any(
        len({value for value in values if value is not None}) > 1
        for values in zip(*((subject, *key) for subject, key in matches), strict=True)
    )
    if not matches or is_ambiguous:
        labels = list(dict.fromkeys(_format_race(*entry) for entry in matches or races))
        cause = "The polls are of several races" if matches else f"No poll is of {race!r}"
        raise TossupError(f"{cause}. Set `race` to one of {format_list(labels)}.")
    is_selected = pl.any_horizontal(
        pl.all_horizontal(
            pl.col(column).eq_missing(value)
            for column, value in zip(columns, (subject, *key), strict=True)
        )
        for subject, key in matches
    )
    rules = {"another race": pl.col("names_race") & ~is_selected}
    return apply_drop_rules(questions, rules), _format_race(*matches[0])


def _format_race(subject: str | None, key: RaceKey) -> str:
    if subject is None:
        return str(key)
    return subject if key == RaceKey("US") else f"{subject} {key}"


def _matches_race(text: str, subject: str | None, key: RaceKey) -> bool:
    if to_key(text) in (to_key(subject or "") or None, to_key(_format_race(subject, key))):
        return True
    requested = _parse_race(text)
    if requested.seat and not key.seat and "senate" not in (requested.office, key.office):
        return False
    return all(
        part is None or other is None or part == other
        for part, other in zip(requested, key, strict=True)
    )


def _parse_race(text: str) -> RaceKey:
    """Parse an American race. Any other text gives a key that matches no state."""
    try:
        return parse_race_key(text)
    except ValueError:
        return RaceKey("")


def select_contest(
    questions: pl.DataFrame, answers: pl.DataFrame, requested: Sequence[str]
) -> pl.DataFrame:
    """Keep one stage of the race, and one pair of major-party candidates.

    By default that is the general election, and the pair that the latest polls ask about.

    Args:
        questions: The questions of one race and cycle.
        answers: With `answer` and `party`.
        requested: The answers that the user chose, if any.

    Returns:
        The questions.

    Raises:
        TossupError: If there are only primaries, of several parties, and none is chosen.
    """
    party, answer = pl.col("party"), pl.col("answer")
    leaders = (
        answers.filter(party.is_in(MAJOR_PARTIES))
        .sort("pct", "answer", descending=True)
        .group_by("question_id")
        .agg(answer.filter(party == side).first().alias(side) for side in MAJOR_PARTIES)
    )
    has_pair = pl.all_horizontal(pl.col(MAJOR_PARTIES).is_not_null())
    questions = questions.join(leaders, on="question_id", how="left", maintain_order="left")
    questions = questions.with_columns(
        contest=pl.when(has_pair | ~IS_PRIMARY)
        .then(pl.lit("general"))
        .when(pl.col("REP").is_null())
        .then(pl.format("Democratic {}", "stage"))
        .otherwise(pl.format("Republican {}", "stage"))
    )

    candidates = questions.filter(IS_KEPT)
    if requested:
        counts = answers.filter(answer.is_in(requested)).group_by("question_id").len()
        candidates = candidates.join(counts, on="question_id").filter(
            pl.col("len") == pl.max("len")
        )
    contests = candidates["contest"].value_counts().sort("count", "contest")["contest"].to_list()
    if not requested and "general" in contests:
        contests = ["general"]
    if not requested and len(contests) > 1:
        raise TossupError(
            "The polls are of several primaries. Name one primary's candidates in `answers`."
        )
    rules = {"another stage of the election": ~pl.col("contest").is_in(contests[-1:])}

    # A primary with both parties on its ballot has no pair of nominees.
    pairs = candidates.filter(has_pair, ~pl.col("stage").str.contains("primary").fill_null(False))
    if contests[-1:] == ["general"] and pairs.height:
        pair = _find_current_matchup(pairs, MAJOR_PARTIES).row(0, named=True)
        nominees = [pair[side] for side in MAJOR_PARTIES]
        mentions = answers.filter(answer.is_in(nominees)).group_by("question_id").len()
        complete = mentions.filter(len=len(nominees))["question_id"]
        has_other_leader = pl.any_horizontal(pl.col(side) != pair[side] for side in MAJOR_PARTIES)
        # An independent in place of a nominee is hypothetical if the pair is polled later.
        others = answers.filter(~answer.is_in([*nominees, *list_residuals(answers)]))["question_id"]
        has_substitute = pl.col("question_id").is_in(others.implode()) & (
            pl.col("end_date") <= pair["end_date"]
        )
        is_complete = pl.col("question_id").is_in(complete.implode())
        rules[OTHER_MATCHUP] = (has_other_leader | has_substitute) & ~is_complete
    return apply_drop_rules(questions, rules).drop(MAJOR_PARTIES)


def drop_alternative_matchups(
    questions: pl.DataFrame, answers: pl.DataFrame, requested: Sequence[str], notes: list[str]
) -> pl.DataFrame:
    """Keep one of the match-ups that are polled in the same period, whatever their parties.

    Two large answers that no question offers together are alternatives. If both were in the field,
    every poll would be converted to a contest that no poll asks about.

    Args:
        questions: The output of `select_contest`.
        answers: With `answer`, and `pct` in points.
        requested: The answers that the user chose, if any.
        notes: A note is appended for each answer whose questions are dropped by default.

    Returns:
        The questions.
    """
    answer = pl.col("answer")
    nominees = answers.filter(~answer.is_in(list_residuals(answers)))
    while True:
        kept = questions.filter(IS_KEPT).select("question_id", "house", "published", "end_date")
        mentions = nominees.join(kept, on="question_id", maintain_order="left").filter(
            pl.mean("pct").over("answer") >= _MIN_NOMINEE_SHARE
        )
        if (pair := _find_alternatives(mentions, requested)) is None:
            return questions
        mentions = mentions.filter(answer.is_in(pair))
        if requested:
            is_dropped = ~answer.is_in(requested)
        else:
            current = _find_current_matchup(mentions, ["answer"])["answer"].item()
            is_dropped = answer != current
            (other,) = set(pair) - {current}
            notes.append(
                f"No poll offers both {current} and {other}, so the questions with {other} are "
                "left out. To average those, name their candidates in `answers`."
            )
        is_other = pl.col("question_id").is_in(mentions.filter(is_dropped)["question_id"].implode())
        questions = apply_drop_rules(questions, {OTHER_MATCHUP: is_other})


def _find_alternatives(mentions: pl.DataFrame, requested: Sequence[str]) -> list[str] | None:
    """Find two answers whose periods overlap and that share no question.

    If there are `requested` answers, exactly one of the two is among them.
    """
    summaries = mentions.group_by("answer", maintain_order=True).agg(
        "question_id", start=pl.min("end_date"), end=pl.max("end_date")
    )
    for first, second in combinations(summaries.to_dicts(), 2):
        pair = [first["answer"], second["answer"]]
        if (
            (not requested or sum(name in requested for name in pair) == 1)
            and max(first["start"], second["start"]) <= min(first["end"], second["end"])
            and set(first["question_id"]).isdisjoint(second["question_id"])
        ):
            return pair
    return None


def _find_current_matchup(questions: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Find the values of `columns` that the latest questions ask about, with `end_date`."""
    recent = questions.sort("published", "end_date", *columns).tail(_RECENT_QUESTION_COUNT)
    # A match-up that two pollsters have since omitted is superseded, however often it was asked.
    cutoff = recent.group_by("house").agg(pl.max("end_date"))["end_date"].top_k(2)
    frequencies = recent.group_by(columns).agg(pl.len(), pl.max("end_date"))
    if len(cutoff) == 2:
        frequencies = frequencies.filter(pl.col("end_date") >= cutoff.min())
    return frequencies.sort("len", "end_date", *columns).tail(1)
