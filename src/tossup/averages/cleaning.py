"""The cleaning of polls for an average, with the same rules as for a forecast."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from tossup.averages.residuals import list_residuals
from tossup.averages.selection import (
    IS_PRIMARY,
    MAJOR_PARTIES,
    drop_alternative_matchups,
    resolve_answers,
    select_contest,
    select_race,
    unify_answer_names,
)
from tossup.elections.race_keys import NATION
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.polls.cleaning import concatenate_files
from tossup.polls.deduplication import (
    discount_overlapping_polls,
    drop_duplicate_questions,
    drop_repeated_polls,
)
from tossup.polls.drop_rules import (
    INVALID_VALUE_RULES,
    IS_KEPT,
    NON_POLL_RULES,
    ROUNDING,
    apply_drop_rules,
)
from tossup.polls.poll_file import SUBSAMPLE, PollFile
from tossup.polls.shares import SHARE_DECIMALS, compute_points_per_unit
from tossup.stats.arrays import FloatArray

SHARE_PREFIX = "share_"
MAX_ANSWER_COUNT, MAX_POLLSTER_COUNT, MAX_SHARE_COUNT = 100, 2_000, 2_000_000
_MAX_OTHER_ANSWER_COUNT, _CURRENT_POLL_COUNT = 10, 3
_MAX_MISDATED_COUNT = 2  # This few polls dated after today are taken for typing errors.
_COLUMNS = (
    *("file", "row", "kept", "reason", "pollster", "start_date", "end_date", "published"),
    *("sample_size", "population", "partisan", "house", "new_share"),
)
# A forecast's other rules are about its two nominees.
_INVALID_VALUE_RULES = {
    reason: condition
    for reason, condition in INVALID_VALUE_RULES.items()
    if not {"dem", "rep"} & set(condition.meta.root_names())
} | {"a share over 100": pl.col("max_share") > 100}


@dataclass(frozen=True)
class AnswerPolls:
    """The cleaned polls of one question.

    Attributes:
        questions: Every question of the race, kept or dropped, in order of publication. Each
            answer has a column of percentages, named `SHARE_PREFIX` plus the answer.
        answers: The answers to average.
        other_shares: The kept polls' shares of the largest answers that the user left out, whose
            support goes to the others when they are not offered, shape (n_kept, n_others).
        parties: "DEM" or "REP", for the answers whose party is known.
        race: The label of the race or the subject, if there is one.
        is_primary: Whether the polls are of a primary, or None if they do not show it.
        as_of: The last day of the average.
        notes: The assumptions made.
    """

    questions: pl.DataFrame
    answers: list[str]
    other_shares: FloatArray
    parties: Mapping[str, str]
    race: str | None
    is_primary: bool | None
    as_of: date
    notes: list[str]


def clean_answer_polls(
    files: Sequence[PollFile],
    *,
    race: str | None,
    requested: Sequence[str],
    as_of: date | None,
    last_day: date,
) -> AnswerPolls:
    """Select one question's polls, and count each respondent once.

    Args:
        files: The output of `read_answer_polls`.
        race: The race to select, if the files have several.
        requested: The answers to average. By default, all but the likes of "Undecided".
        as_of: The last day of the average. By default, the day of the last poll.
        last_day: The last day on which a poll may be published.

    Returns:
        The polls.

    Raises:
        TossupError: If the question is ambiguous, a user-supplied row is invalid, no poll is left
            or a size limit is exceeded.
    """
    notes = [note for file in files for note in file.notes]
    questions, answers = concatenate_files(files)
    names_race = pl.col("subject").is_not_null() | pl.col("office").is_not_null()
    questions = questions.with_columns(
        names_race=(names_race | (pl.col("state") != NATION)).any().over("file_index")
    )
    questions, race = select_race(questions, race)
    questions = questions.filter(IS_KEPT)
    answers = answers.join(
        questions.select("question_id", "file_index"), on="question_id", maintain_order="left"
    )
    answers = _convert_to_points(unify_answer_names(answers))

    questions = _drop_invalid_questions(apply_drop_rules(questions, NON_POLL_RULES), answers)
    # A party's voters are the population of its primary.
    is_subsample = pl.col("population").eq_missing(SUBSAMPLE)
    rules = {
        "a subsample": is_subsample & ~IS_PRIMARY & ~is_subsample.all(),
        f"published after {last_day}": pl.col("published") > last_day,
    }
    questions = apply_drop_rules(questions, rules)
    if as_of is None:
        questions = _drop_future_polls(questions, notes)
    questions = questions.with_columns(
        population=pl.when(~(is_subsample & IS_KEPT)).then("population")
    )
    is_other_cycle = pl.col("cycle") != pl.col("cycle").filter(IS_KEPT).max()
    questions = apply_drop_rules(questions, {"another year's election": is_other_cycle})
    _require_polls(questions)
    names = resolve_answers(requested, _list_answers(questions, answers))
    questions = select_contest(questions, answers, names)
    questions = drop_alternative_matchups(questions, answers, names, notes)
    if not names:
        polled_names = _list_answers(questions, answers)
        residuals = [name for name in list_residuals(answers) if name in polled_names]
        names = [name for name in polled_names if name not in residuals]
        if not names:
            raise TossupError(
                f"The polls have no answer but {format_list(residuals)}. Name one in `answers`."
            )
        if residuals:
            notes.append(f"Not averaged unless named in `answers`: {format_list(residuals)}.")
    _check_count("answers", len(names), MAX_ANSWER_COUNT, "Choose some with `answers`.")
    _check_count("shares", len(names) * questions.height, MAX_SHARE_COUNT, "Remove the oldest.")
    _check_count("pollsters", questions["house"].n_unique(), MAX_POLLSTER_COUNT, "Remove some.")

    current_names = names if requested else _list_current_answers(questions, answers)
    questions = _add_share_columns(questions, answers, names, current_names)
    questions = _drop_repeated_respondents(questions)
    _require_polls(questions)
    kept = questions.filter(IS_KEPT)
    absent_names = [name for name in names if not kept[SHARE_PREFIX + name].count()]
    names = [name for name in names if name not in absent_names]
    if requested and absent_names:
        raise TossupError(
            f"`answers` has {format_list(absent_names)}, which no kept poll asks about together "
            f"with {format_list(names)}. Name the answers of one contest."
        )
    labelled = answers.filter(pl.col("answer").is_in(names), pl.col("party").is_in(MAJOR_PARTIES))
    parties = dict(labelled.select("answer", "party").unique().iter_rows())
    questions = questions.with_columns(kept=IS_KEPT).sort(
        "published", "end_date", "start_date", "house", "question_id"
    )
    return AnswerPolls(
        questions=questions.select(*_COLUMNS, *(_get_share(name) for name in names)),
        answers=names,
        other_shares=_collect_other_shares(questions.filter("kept"), answers, names),
        parties=parties,
        race=race,
        is_primary=_infer_primary(kept, parties),
        as_of=as_of or kept.select(pl.max("published")).item(),
        notes=notes,
    )


def _get_share(answer: str) -> pl.Expr:
    return pl.col(SHARE_PREFIX + answer)


def _convert_to_points(answers: pl.DataFrame) -> pl.DataFrame:
    """Scale the shares that are fractions."""
    pct = pl.col("pct")
    totals = answers.with_columns(
        total=pct.sum().over("question_id"), largest=pct.max().over("question_id")
    )
    scale = compute_points_per_unit(pl.col("total"), pl.col("largest"))
    return totals.with_columns((pct * scale).round(SHARE_DECIMALS)).drop("total", "largest")


def _drop_future_polls(questions: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Drop a few polls that are dated after today, or keep them with a note if there are more."""
    today = date.today()
    is_future = pl.col("published") > today
    polls = questions.filter(IS_KEPT).unique(["house", "end_date", "published"])
    future_count = polls.filter(is_future).height
    if future_count <= _MAX_MISDATED_COUNT and future_count < polls.height:
        return apply_drop_rules(questions, {f"published after {today}": is_future})
    if future_count:
        notes.append(
            f"The polls dated after today ({future_count:,} in all) are used. To leave them out, "
            "set `as_of`."
        )
    return questions


def _drop_invalid_questions(questions: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Drop a publisher's questions that are invalid on their face, and reject a user's."""
    is_repeated = pl.col("answer").n_unique() < pl.len()
    summaries = answers.group_by("question_id").agg(is_repeated=is_repeated)
    questions = questions.join(summaries, on="question_id", how="left", maintain_order="left")
    questions = apply_drop_rules(questions, {"no shares": pl.col("is_repeated").is_null()})
    rules = {
        reason: condition
        for reason, condition in _INVALID_VALUE_RULES.items()
        if set(condition.meta.root_names()) <= set(questions.columns)
    }
    return _apply_validation_rules(questions, rules | {"an answer twice": pl.col("is_repeated")})


def _apply_validation_rules(
    questions: pl.DataFrame, rules: dict[str, pl.Expr], advice: str = ""
) -> pl.DataFrame:
    """Apply drop rules, but raise TossupError if one applies to a user-supplied row."""
    questions = apply_drop_rules(questions, rules)
    invalid = questions.filter("is_user_supplied", pl.col("reason").is_in(list(rules)))
    if invalid.height:
        file, row, reason = invalid.select("file", "row", "reason").row(0)
        raise TossupError(f"{file}, row {row}: {reason}. Correct or delete the row.{advice}")
    return questions


def _list_answers(questions: pl.DataFrame, answers: pl.DataFrame) -> list[str]:
    """List the answers of the kept questions, in the order of the files."""
    is_kept = pl.col("question_id").is_in(questions.filter(IS_KEPT)["question_id"].implode())
    return answers.filter(is_kept)["answer"].unique(maintain_order=True).to_list()


def _list_current_answers(questions: pl.DataFrame, answers: pl.DataFrame) -> list[str]:
    """List the answers of any question of the latest polls."""
    kept = questions.filter(IS_KEPT)
    end_dates = kept.unique(["house", "end_date"])["end_date"].top_k(_CURRENT_POLL_COUNT)
    return _list_answers(kept.filter(pl.col("end_date") >= end_dates.min()), answers)


def _collect_other_shares(
    kept: pl.DataFrame, answers: pl.DataFrame, names: Sequence[str]
) -> FloatArray:
    """Collect `AnswerPolls.other_shares`. A column that takes a total past 100 is no answer."""
    others = answers.filter(~pl.col("answer").is_in(names), pl.col("pct") >= 0).join(
        kept.select("question_id").with_row_index("poll_index"), on="question_id"
    )
    sizes = others.group_by("answer").agg(pl.sum("pct")).sort("pct", "answer", descending=True)
    residuals = list_residuals(others)
    totals, columns = kept["total_share"].to_numpy(), [np.empty((kept.height, 0))]
    for name in sizes["answer"].filter(~sizes["answer"].is_in(residuals))[:_MAX_OTHER_ANSWER_COUNT]:
        rows, column = others.filter(answer=name), np.full((kept.height, 1), np.nan)
        column[rows["poll_index"].to_numpy(), 0] = rows["pct"].to_numpy()
        if (new_totals := totals + np.nan_to_num(column[:, 0])).max() <= 100 + ROUNDING:
            totals = new_totals
            columns.append(column)
    return np.hstack(columns)


def _add_share_columns(
    questions: pl.DataFrame,
    answers: pl.DataFrame,
    names: Sequence[str],
    current_names: Sequence[str],
) -> pl.DataFrame:
    """Add a column for each answer, and check the shares."""
    pct, is_current = pl.col("pct"), pl.col("answer").is_in(current_names)
    shares = (
        answers.filter(pl.col("answer").is_in(names))
        .group_by("question_id")
        .agg(
            *(
                pct.filter(pl.col("answer") == name).first().alias(SHARE_PREFIX + name)
                for name in names
            ),
            total_share=pct.sum(),
            min_share=pct.min(),
            max_share=pct.max(),
            # Of a poll's questions, deduplication then keeps the one nearest the current field.
            candidate_count=2 * is_current.sum().cast(pl.Int64) - pl.len(),
        )
    )
    questions = questions.join(shares, on="question_id", how="left", maintain_order="left")
    questions = apply_drop_rules(questions, {"none of the answers": pl.col("min_share").is_null()})
    advice = f" The answers are {format_list(names)}; to average only some, pass `answers`."
    return _apply_validation_rules(questions, _INVALID_VALUE_RULES, advice)


def _drop_repeated_respondents(questions: pl.DataFrame) -> pl.DataFrame:
    """Apply a forecast's deduplication, which tells questions apart by two of their shares."""
    questions = questions.with_columns(
        race=pl.lit(NATION),
        race_office=pl.lit("president"),  # has one round, so the fullest ballot is preferred
        dem=pl.col("max_share"),
        rep=pl.col("total_share") - pl.col("max_share"),
    )
    questions = drop_duplicate_questions(questions)
    # The search for repetitions is slow, and within one file they have equal numbers within a day.
    numbers = (IS_KEPT, "sample_size", "dem", "rep")
    end_day = pl.col("end_date").to_physical()
    has_twin = pl.any_horizontal(
        pl.len().over(*numbers, (end_day + offset) // 2) > 1 for offset in (0, 1)
    )
    could_repeat = (pl.col("file_index").n_unique() > 1) | has_twin.any().over("house")
    questions = questions.with_row_index("order")
    searched = drop_repeated_polls(questions.filter(could_repeat))
    questions = pl.concat([searched, questions.filter(~could_repeat)]).sort("order")
    return discount_overlapping_polls(questions)


def _infer_primary(kept: pl.DataFrame, parties: Mapping[str, str]) -> bool | None:
    is_primary = kept["stage"].str.contains("primary|caucus")
    if is_primary.count():
        return bool(is_primary.drop_nulls()[-1])
    sides = list(parties.values())
    if len(sides) < len(MAJOR_PARTIES):
        return None
    return len(set(sides)) == 1


def _check_count(noun: str, count: int, maximum: int, advice: str) -> None:
    if count > maximum:
        raise TossupError(f"The polls have {count:,} {noun}; the maximum is {maximum:,}. {advice}")


def _require_polls(questions: pl.DataFrame) -> None:
    if not questions["reason"].null_count():
        counts = questions["reason"].value_counts().sort("count", "reason", descending=True)
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in counts.iter_rows())
        raise TossupError(
            f"No poll is left to average. Dropped: {reasons}. Check `as_of`, `race` and `answers`."
        )
