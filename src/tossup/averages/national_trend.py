"""The national trend, which carries a state's average between the state's own polls."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy import special

from tossup.averages.average import Average
from tossup.averages.cleaning import AnswerPolls, clean_answer_polls
from tossup.averages.selection import MAJOR_PARTIES
from tossup.averages.series import to_angle
from tossup.elections.race_keys import NATION, parse_race_key
from tossup.errors import TossupError
from tossup.polls.poll_file import PollFile
from tossup.stats.arrays import FloatArray

# Part of a national move is noise or response bias that does not recur in a state. This fraction
# predicted twelve states' polls in 2008, 2012 and 2016 better than the whole move did.
_CARRIED_FRACTION = 0.75
_MIN_POLL_COUNT = 30  # With fewer national polls, their trend is mostly noise.


@dataclass(frozen=True)
class Trend:
    """What the nation adds to a state's answers, in the units of `to_angle`.

    Every array has the shape (n_days, n_answers), and is 0 for an answer with no national polls.

    Attributes:
        mean: The carried part of the smoothed national average, less its last value.
        variance: Its variance.
        known_mean: That of the national average as known each day, less the same value.
        known_variance: Its variance.
    """

    mean: FloatArray
    variance: FloatArray
    known_mean: FloatArray
    known_variance: FloatArray


def find_national_polls(
    files: Sequence[PollFile], polls: AnswerPolls, *, as_of: date | None, last_day: date
) -> AnswerPolls | None:
    """Find the national polls of the same office and nominees as one state's general election.

    Args:
        files: The files that `polls` were selected from.
        polls: The state's polls.
        as_of, last_day: As for `clean_answer_polls`.

    Returns:
        The national polls, or None if there are too few or `polls` are of another kind of race.
    """
    is_pair = sorted(polls.parties.values()) == list(MAJOR_PARTIES)
    if polls.is_primary is not False or not is_pair or polls.race is None:
        return None
    try:
        key = parse_race_key(polls.race)
    except ValueError:
        return None
    if key.state == NATION:
        return None
    is_national = (pl.col("state") == NATION) & pl.col("office").eq_missing(key.office)
    national_files = [replace(file, questions=file.questions.filter(is_national)) for file in files]
    if sum(file.questions.height for file in national_files) < _MIN_POLL_COUNT:
        return None
    with suppress(TossupError):  # The national polls may be of other candidates.
        national = clean_answer_polls(
            national_files, race=None, requested=list(polls.parties), as_of=as_of, last_day=last_day
        )
        has_enough_polls = national.questions["kept"].sum() >= _MIN_POLL_COUNT
        if has_enough_polls and national.parties == polls.parties:
            return national
    return None


def build_trend(
    national: Average | None, answers: Sequence[str], first_day: date, as_of: date
) -> Trend:
    """Align a national average with a state's days and answers.

    Args:
        national: The national average up to `as_of`, or None for a trend of zero.
        answers: The state's answers.
        first_day, as_of: The state's first and last day.

    Returns:
        The trend. It is flat before the first national poll.
    """
    days = np.arange(np.datetime64(first_day), np.datetime64(as_of + timedelta(1))).astype(np.int64)
    arrays = np.zeros((4, len(days), len(answers)))
    for index, answer in enumerate(answers):
        if national is None or answer not in national.latest["answer"]:
            continue
        daily = national.daily.filter(answer=answer)
        level = to_angle(daily["mean"].to_numpy())[-1]
        for position, prefix in ((0, ""), (2, "known_")):
            rows = daily.select(pl.col("date").to_physical(), prefix + "mean", prefix + "p95")
            national_days, *shares = rows.drop_nulls().to_numpy().T
            mean, upper = (np.interp(days, national_days, to_angle(share)) for share in shares)
            arrays[position, :, index] = _CARRIED_FRACTION * (mean - level)
            arrays[position + 1, :, index] = ((upper - mean) / special.ndtri(0.95)) ** 2
    return Trend(*arrays)
