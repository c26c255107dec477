"""Detection of a poll that is listed again under another name, in another feed or a day later."""

from collections import defaultdict, deque
from typing import NamedTuple

import polars as pl

from tossup.polls.pollster_names import are_related_pollsters

_MAX_DATE_SHIFT_DAYS = 1  # between two listings of one poll
_MAX_ROUNDING_DIFFERENCE = 0.5  # points between two listings of one share
_ROUND_SAMPLE_MULTIPLE = 50  # Unrelated polls often have the same sample size if it is a multiple.
_TRACKING_WINDOW_DAYS = 7  # A pollster with several polls of a race in this period is tracking it.
# Per race and end date, which keeps the time linear. No race of the public data has this many.
_MAX_COMPARED_POLLS = 30


class _Poll(NamedTuple):
    """The columns by which listings are compared. Dates are in days since the epoch."""

    race: str
    house: str
    pollster: str
    pollster_id: str | None
    file_index: int
    start_date: int
    end_date: int
    sample_size: float | None
    dem: float
    rep: float


def select_possible_repetitions(polls: pl.DataFrame) -> pl.Series:
    """Select the polls that `find_repeated_polls` must compare, which are usually few.

    Args:
        polls: The polls, with the columns of `_Poll`.

    Returns:
        A mask, shape (n_polls,). A house that may have two names has all its polls selected: one
        with a poll in a race with several files, or with the numbers and period of another poll.
        A house that repeats its numbers within a day has its polls of that race selected.
    """
    numbers = ("race", "sample_size", "dem", "rep")
    keys = polls.select(
        "house",
        "end_date",
        series_hash=pl.struct("race", "house").hash(),
        number_hash=pl.struct(*numbers, "house").hash(),
        has_copy=pl.struct(*numbers, "start_date", "end_date").hash().is_duplicated(),
    )
    follows_match = (pl.col("number_hash") == pl.col("number_hash").shift()) & (
        pl.col("end_date").diff().dt.total_days() <= _MAX_DATE_SHIFT_DAYS
    )
    repeating_series = keys.sort("number_hash", "end_date").filter(follows_match)["series_hash"]
    houses = set(keys.filter("has_copy")["house"].to_list())
    if polls["file_index"].n_unique() > 1:
        houses.update(polls.filter(pl.col("file_index").n_unique().over("race") > 1)["house"])
    return keys["house"].is_in(list(houses)) | keys["series_hash"].is_in(repeating_series.implode())


def find_repeated_polls(polls: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Find the polls that repeat an earlier one, and the pollsters that have two names.

    Two listings with one sample size show that their names denote one pollster. From then on, the
    polls under both names have the same `house`.

    Args:
        polls: The polls in order of publication, with the columns of `_Poll`.

    Returns:
        Whether each poll is a repetition, and its `house`; each has shape (n_polls,).
    """
    polls_by_day: defaultdict[tuple[str, int], deque[_Poll]] = defaultdict(
        lambda: deque(maxlen=_MAX_COMPARED_POLLS)
    )
    house_aliases: dict[str, str] = {}
    repetition_flags, houses = [], []

    def resolve_house(house: str) -> str:
        while house in house_aliases:
            house = house_aliases[house]
        return house

    def list_polls(race: str, first_day: int, last_day: int) -> list[_Poll]:
        days = range(first_day, last_day + 1)
        return [poll for day in days for poll in polls_by_day.get((race, day), ())]

    def is_tracking(poll: _Poll) -> bool:
        """Return whether `poll` follows another of its pollster, so that numbers may recur."""
        recent = list_polls(poll.race, poll.end_date - _TRACKING_WINDOW_DAYS, poll.end_date - 1)
        return any(other.house == poll.house for other in recent)

    columns = polls.select(pl.col(_Poll._fields).to_physical())
    for poll in map(_Poll._make, columns.iter_rows()):
        house, is_repetition = resolve_house(poll.house), False
        sample_size, start_date = poll.sample_size, poll.start_date
        for earlier in list_polls(
            poll.race, poll.end_date - _MAX_DATE_SHIFT_DAYS, poll.end_date + _MAX_DATE_SHIFT_DAYS
        ):
            if earlier.sample_size != sample_size and earlier.start_date != start_date:
                continue  # Every test below needs the same sample size or the same period.
            earlier_house = resolve_house(earlier.house)
            if earlier_house == house:
                is_repetition = _has_same_period(poll, earlier) or (
                    _is_shifted_copy(poll, earlier) and not is_tracking(earlier)
                )
            else:
                is_repetition = _is_listed_under_two_names(poll, earlier)
                if is_repetition and _has_same_sample(poll, earlier):
                    house = house_aliases.setdefault(house, earlier_house)
            if is_repetition:
                break
        else:
            polls_by_day[poll.race, poll.end_date].append(poll)
        repetition_flags.append(is_repetition)
        houses.append(house)
    return pl.Series(repetition_flags, dtype=pl.Boolean), pl.Series(houses, dtype=pl.String)


def _is_listed_under_two_names(poll: _Poll, earlier: _Poll) -> bool:
    """Compare polls of different houses. Two feeds may list different questions of one poll."""
    if poll.file_index == earlier.file_index:
        return (
            _has_same_numbers(poll, earlier)
            and _has_same_period(poll, earlier)
            and not (poll.pollster_id and earlier.pollster_id)
            and are_related_pollsters(poll.pollster, earlier.pollster)
        )
    has_same_period = _has_same_period(poll, earlier)
    has_distinctive_sample = (poll.sample_size or 0) % _ROUND_SAMPLE_MULTIPLE
    if has_same_period and has_distinctive_sample and _has_same_numbers(poll, earlier):
        return True
    return (has_same_period or _has_same_sample(poll, earlier)) and are_related_pollsters(
        poll.pollster, earlier.pollster
    )


def _is_shifted_copy(poll: _Poll, earlier: _Poll) -> bool:
    has_same_duration = poll.end_date - poll.start_date == earlier.end_date - earlier.start_date
    return has_same_duration and _has_same_numbers(poll, earlier)


def _has_same_period(poll: _Poll, earlier: _Poll) -> bool:
    return poll.start_date == earlier.start_date and poll.end_date == earlier.end_date


def _has_same_sample(poll: _Poll, earlier: _Poll) -> bool:
    return poll.sample_size is not None and poll.sample_size == earlier.sample_size


def _has_same_numbers(poll: _Poll, earlier: _Poll) -> bool:
    """Compare the sample sizes and the shares, which another feed may have rounded."""
    tolerance = 0 if poll.file_index == earlier.file_index else _MAX_ROUNDING_DIFFERENCE
    return (
        poll.sample_size == earlier.sample_size
        and abs(poll.dem - earlier.dem) <= tolerance
        and abs(poll.rep - earlier.rep) <= tolerance
    )
