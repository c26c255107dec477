"""The field: the answers that polls normally offer, and when each enters and drops out.

Every change is detected from earlier polls only, so the average as known uses no later poll.
"""

from dataclasses import dataclass

import numpy as np

from tossup.averages.series import PollSeries, sum_window
from tossup.stats.arrays import BoolArray, FloatArray, IntArray

# The fraction of an omitted answer's support that goes to the other answers, and not to the
# undecided. It is 0.86 in the 230 polls of 2016 that asked both with and without Gary Johnson.
REALLOCATED_FRACTION, REALLOCATED_FRACTION_SD = 0.8, 0.3
TOTAL_SD = 5.0  # points; of the sum of a poll's answers, between pollsters in 2016
_USUAL_POLL_COUNT = 3  # An answer's usual share is its mean in this many polls.
# An answer enters with two consecutive polls by different pollsters, or half of this many polls.
_ENTRY_WINDOW = 6
_RATE_WINDOW = 20  # polls from which an answer's rate of inclusion is estimated
# The probability that a poll omits an answer that is still in the field, if its pollster omitted
# it last time, and the minimum if the pollster is new.
_REPEATED_OMISSION_PROBABILITY, _NEW_POLLSTER_OMISSION_PROBABILITY = 0.8, 0.25
_PRIOR_POLL_COUNT = 2  # the weight of the prior rate at which pollsters stop offering an answer
_PRIOR_AGE_DAYS = 90  # The daily hazard of dropping out is 1 / (this + the answer's age).
# An answer is also out after this many omissions in a row for each poll that has offered it.
_OMISSIONS_PER_POLL = 3
_GAIN_POLL_COUNT = 2  # These first omissions show whether the others gained; later ones repeat it.
_MIN_REALLOCATION_RATIO = 0.02  # A dropout's support may all go to the undecided.


@dataclass(frozen=True)
class FieldChange:
    """An entry or an exit. The indices are of polls in order of publication.

    Attributes:
        answer_index: The answer.
        is_entry: Whether it enters.
        day: The first day of the new field.
        start_index: The first poll of the new field.
        detection_index: The poll with which the change became known.
        retraction_index: The poll that disproved it, or the number of polls if none did.
    """

    answer_index: int
    is_entry: bool
    day: int
    start_index: int
    detection_index: int
    retraction_index: int


@dataclass(frozen=True)
class AnswerField:
    """The field at each poll, in order of publication.

    Attributes:
        shares: The percentages, NaN if not asked, shape (n_polls, n_answers). The answers that
            are averaged come first.
        usual_shares: Each answer's mean in its latest polls, shape (n_polls, n_answers).
        was_listed: Whether an answer had been asked and had not dropped out, given the polls up
            to that one, shape (n_polls, n_answers). One that few polls offer is listed, but is
            not in the field.
        changes: The entries and exits.
    """

    shares: FloatArray
    usual_shares: FloatArray
    was_listed: BoolArray
    changes: list[FieldChange]

    def compute_membership_by_index(self, known_count: int, poll_count: int) -> BoolArray:
        """Compute the field at each of the first polls, shape (poll_count, n_answers).

        A change that the first `known_count` polls show applies from its start, and a later one
        from its detection.
        """
        is_member = np.tile(~np.isnan(self.shares[0]), (poll_count, 1))
        for change in self.changes:
            if change.retraction_index >= known_count:
                is_known = change.detection_index < known_count
                start = change.start_index if is_known else change.detection_index
                is_member[start : change.retraction_index, change.answer_index] = change.is_entry
        return is_member

    def compute_membership_by_day(self, days: IntArray) -> BoolArray:
        """Compute the field on each day, given all the polls, shape (n_days, n_answers)."""
        is_member = np.tile(~np.isnan(self.shares[0]), (len(days), 1))
        for change in self.changes:
            if change.retraction_index == len(self.shares):
                is_member[days >= change.day, change.answer_index] = change.is_entry
        return is_member


def find_answer_field(polls: PollSeries, shares: FloatArray) -> AnswerField:
    """Find when each answer enters and drops out.

    Args:
        polls: The polls, in order of publication.
        shares: As in `AnswerField`.

    Returns:
        The field.
    """
    is_asked = ~np.isnan(shares)
    usual_shares = np.column_stack([_compute_usual_values(column) for column in shares.T])
    was_listed = np.logical_or.accumulate(is_asked)
    incomplete = np.flatnonzero(is_asked.any(axis=0) & ~is_asked.all(axis=0)).tolist()
    previous_index = _find_previous_polls(polls.pollster_index)
    exits = {
        answer: _detect_exits(polls, answer, shares, usual_shares, previous_index)
        for answer in incomplete
    }
    has_new_exit = np.zeros(len(polls), bool)
    for is_out in exits.values():
        has_new_exit[1:] |= is_out[1:] & ~is_out[:-1]

    changes = []
    for answer, is_out in exits.items():
        answer_changes, is_withdrawn = _list_changes(
            polls, answer, is_asked[:, answer], is_out, previous_index, has_new_exit
        )
        changes += answer_changes
        was_listed[:, answer] &= ~is_out & ~is_withdrawn
    return AnswerField(shares, usual_shares, was_listed, changes)


def _compute_usual_values(values: FloatArray) -> FloatArray:
    """Average the latest values that are not NaN at each index, or give 0 before the first."""
    is_present = ~np.isnan(values)
    sums = sum_window(values[is_present], _USUAL_POLL_COUNT)
    means = sums / np.minimum(np.arange(len(sums)) + 1, _USUAL_POLL_COUNT)
    return np.asarray(np.append(0, means)[np.cumsum(is_present)])


def _find_previous_polls(pollsters: IntArray) -> IntArray:
    """Return the index of each poll's predecessor by the same pollster, or -1."""
    order = np.argsort(pollsters, kind="stable")
    previous_index = np.full(len(order), -1)
    previous_index[order[1:]] = np.where(np.diff(pollsters[order]) == 0, order[:-1], -1)
    return previous_index


def _detect_exits(
    polls: PollSeries,
    answer: int,
    shares: FloatArray,
    usual_shares: FloatArray,
    previous_index: IntArray,
) -> BoolArray:
    """Find the polls after which an answer is more probably out than merely not offered.

    Args:
        polls: The polls, in order of publication.
        answer: The index of the answer.
        shares, usual_shares: As in `AnswerField`.
        previous_index: The output of `_find_previous_polls`.

    Returns:
        A flag for each poll. It stays set until the answer is asked again.
    """
    is_asked, usual_share = ~np.isnan(shares[:, answer]), usual_shares[:, answer]
    first_index, indices = int(is_asked.argmax()), np.arange(len(polls))
    is_new = previous_index < first_index
    was_asked = ~is_new & is_asked[previous_index]
    is_omitted = ~is_asked & (indices > first_index)
    last_asked = np.maximum.accumulate(np.where(is_asked, indices, 0))

    def estimate_rate(is_trial: BoolArray) -> FloatArray:
        # Pollsters seldom leave out a large answer.
        prior_count = _PRIOR_POLL_COUNT / (2 + usual_share)
        counts = np.cumsum(is_trial & is_omitted)[last_asked] + prior_count
        return np.asarray(counts / (np.cumsum(is_trial)[last_asked] + _PRIOR_POLL_COUNT))

    new_rate = estimate_rate(is_new & (indices >= first_index))
    omission_probability = np.select(
        [was_asked, is_new],
        [estimate_rate(was_asked), np.maximum(new_rate, _NEW_POLLSTER_OMISSION_PROBABILITY)],
        _REPEATED_OMISSION_PROBABILITY,
    )
    evidence = -np.log(omission_probability)
    rows = np.flatnonzero(is_omitted & (indices - last_asked <= _GAIN_POLL_COUNT))
    gains = np.nansum(shares[rows] - usual_shares[last_asked[rows]], axis=1)
    evidence[rows] += _compute_gain_evidence(gains, usual_share[rows])

    first_day = polls.field_day[first_index]
    last_asked_day = np.maximum.accumulate(np.where(is_asked, polls.field_day, first_day))
    # A poll that was taken before the last one with the answer says nothing of a dropout.
    is_omitted &= polls.field_day >= last_asked_day
    totals = np.cumsum(evidence * is_omitted)
    age = last_asked_day - first_day
    gap_days = polls.field_day[np.minimum(last_asked + 1, indices)] - last_asked_day
    days_per_poll = (age + 1) / np.maximum(last_asked + 1 - first_index, 1)
    prior_odds = np.maximum(gap_days, days_per_poll) / (age + _PRIOR_AGE_DAYS)
    run_evidence = totals - totals[last_asked]
    is_probable = is_omitted & (run_evidence > np.maximum(-np.log(prior_odds), 0))
    is_probable |= is_omitted & (indices - last_asked >= _OMISSIONS_PER_POLL * np.cumsum(is_asked))
    return np.asarray(np.maximum.accumulate(np.where(is_probable, indices, 0)) > last_asked)


def _compute_gain_evidence(gains: FloatArray, omitted_share: FloatArray) -> FloatArray:
    """Compute the log likelihood ratio for a dropout from the other answers' total gain.

    They gain after a dropout. Otherwise a blank is as likely to be a share that was not reported,
    with no gain, as one that was not offered.
    """
    variance = TOTAL_SD**2 + (REALLOCATED_FRACTION_SD * omitted_share) ** 2
    log_density = -((gains - REALLOCATED_FRACTION * omitted_share) ** 2) / variance / 2
    unreported_log_density = np.log(variance / TOTAL_SD**2) / 2 - (gains / TOTAL_SD) ** 2 / 2
    log_ratio = np.log(2) - np.logaddexp(0, unreported_log_density - log_density)
    return np.asarray(np.maximum(log_ratio, np.log(_MIN_REALLOCATION_RATIO)))


def _list_changes(
    polls: PollSeries,
    answer: int,
    is_asked: BoolArray,
    is_out: BoolArray,
    previous_index: IntArray,
    has_new_exit: BoolArray,
) -> tuple[list[FieldChange], BoolArray]:
    """List one answer's changes, and flag the polls at which it had left the field."""
    count, days, pollsters = len(polls), polls.field_day, polls.pollster_index
    is_entry = 2 * sum_window(is_asked, _ENTRY_WINDOW) >= _ENTRY_WINDOW
    is_entry[1:] |= is_asked[:-1] & (pollsters[1:] != pollsters[:-1])
    is_entry &= is_asked
    changes, is_withdrawn, index = [], np.zeros(count, bool), 0
    if not is_asked[0]:
        first_index = int(is_asked.argmax())
        is_entry[first_index] = has_new_exit[first_index]  # It replaces another answer.
        if (index := _find_next(is_entry, 0)) == count:
            return [], is_withdrawn
        start = _find_next(is_asked, max(index + 1 - _ENTRY_WINDOW, 0))
        day = int(days[start : index + 1][is_asked[start : index + 1]].min())
        changes.append(FieldChange(answer, True, day, start, index, count))

    while (detection := _find_next(is_out, index)) < count:
        asked = np.flatnonzero(is_asked[:detection])
        start, run_days = int(asked[-1]) + 1, days[asked[-1] + 1 : detection + 1]
        day = int(run_days[run_days >= days[asked].max()].min())
        # A poll that was in the field on the day of the exit does not disprove it.
        is_return = is_asked & (days > day)
        stop = index = _find_next(is_return, detection)
        previous = previous_index[start:stop]
        is_confirmed = np.count_nonzero((previous >= 0) & is_asked[previous]) > 1
        if is_confirmed or is_asked[asked[0] : start][-_RATE_WINDOW:].mean() < 0.5 or start == 1:
            is_repeated = np.cumsum(is_return & (np.arange(count) >= stop)) > 1
            index = _find_next(is_entry & is_repeated, stop)
        is_withdrawn[detection : index if is_confirmed else stop] = True
        changes.append(FieldChange(answer, False, day, start, detection, index))
    return changes, is_withdrawn


def _find_next(flags: BoolArray, start: int) -> int:
    """Return the first index from `start` whose flag is set, or the length if there is none."""
    return start + int(np.append(flags[start:], True).argmax())
