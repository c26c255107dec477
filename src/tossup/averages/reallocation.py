"""Conversion of polls that offer different answers to the field that was in force.

A poll that omits an answer observes the others with most of that answer's support reallocated in
proportion to their shares. The departure from proportion is a random effect of the omitted answer,
so it is learned from the polls. When the field changes, opinion jumps in the same way.
"""

from dataclasses import dataclass, replace

import numpy as np

from tossup.averages.field import (
    REALLOCATED_FRACTION,
    REALLOCATED_FRACTION_SD,
    TOTAL_SD,
    AnswerField,
)
from tossup.averages.series import PollSeries, sum_window, to_angle
from tossup.stats.arrays import BoolArray, FloatArray, IntArray

# The sd of another answer's gain beyond its proportion, per point that is reallocated: the part
# that all polls share, and the part that varies. These are assumptions.
_TRANSFER_SD, _TRANSFER_NOISE_SD = 0.3, 0.05
_MAX_TRANSFER_COUNT = 2  # effects in one poll; its smaller omissions count as noise
_TOTAL_WINDOW = 8  # polls whose totals give the expected total
_MIN_TOTAL = 1e-9


@dataclass(frozen=True)
class ConvertedPolls:
    """Polls of the field in force.

    Attributes:
        polls: With the variances and the effects of the conversion, and less `offsets`.
        offsets: The expected sum of the jumps up to each poll, shape (n_polls, n_answers).
    """

    polls: PollSeries
    offsets: FloatArray


def convert_to_field(
    polls: PollSeries, field: AnswerField, indices: IntArray, is_member: BoolArray
) -> ConvertedPolls:
    """Convert each poll to what it would have found had it offered the answers of the field.

    Args:
        polls: All the polls, in order of publication.
        field: Their field.
        indices: The polls to convert, in the order in which the filter will take them.
        is_member: The field at each of those, shape (n_indices, n_field_answers).

    Returns:
        The polls at `indices`. No poll's conversion depends on a later element of `indices`.
    """
    polls, shares = polls.select(indices), field.shares[indices]
    polls = replace(polls, jump_variance=np.maximum.accumulate(polls.jump_variance))
    is_asked = ~np.isnan(shares)
    if is_asked.all() and is_member.all():
        return ConvertedPolls(polls, np.zeros(polls.angles.shape))
    shares, usual_shares = np.nan_to_num(shares), field.usual_shares[indices]
    # Positive for an omitted member of the field, and negative for an answer beyond it.
    omitted = np.where(is_asked, -shares * ~is_member, usual_shares * is_member)
    net_omitted = omitted.sum(axis=1)
    reallocated = net_omitted * _estimate_reallocated_fractions(shares.sum(axis=1), net_omitted)
    corrections = _compute_angle_changes(shares * is_member, -reallocated)

    largest = np.argsort(-np.abs(omitted), axis=1)[:, :_MAX_TRANSFER_COUNT]
    loadings = _TRANSFER_SD * np.take_along_axis(omitted, largest, axis=1)
    total_variance = (_TRANSFER_SD**2 + _TRANSFER_NOISE_SD**2) * (omitted**2).sum(axis=1)

    rows = 1 + np.flatnonzero((is_member[1:] != is_member[:-1]).any(axis=1))
    before, after = is_member[rows - 1], is_member[rows]
    sizes = np.where(is_asked[rows], shares[rows], usual_shares[rows])
    vacated = sizes * (before.astype(int) - after)
    jump_means, jump_variance = np.zeros(shares.shape), np.zeros(len(polls))
    jump_means[rows] = _compute_angle_changes(
        usual_shares[rows - 1] * (before & after), REALLOCATED_FRACTION * vacated.sum(axis=1)
    )
    jump_variance[rows] = _TRANSFER_SD**2 * (vacated**2).sum(axis=1)

    answer_count = polls.angles.shape[1]
    offsets = np.cumsum(jump_means[:, :answer_count], axis=0)
    converted = replace(
        polls,
        angles=polls.angles + corrections[:, :answer_count] - offsets,
        extra_variance=total_variance - (loadings**2).sum(axis=1),
        jump_variance=polls.jump_variance + np.cumsum(jump_variance),
        transfer_index=largest,
        transfer_loading=loadings,
    )
    return ConvertedPolls(converted, offsets)


def _estimate_reallocated_fractions(totals: FloatArray, net_omitted: FloatArray) -> FloatArray:
    """Estimate how much of each poll's omitted support its other answers received.

    It is none if a share was asked but not reported, which shows in a low total.
    """
    prior_variance = (REALLOCATED_FRACTION_SD * net_omitted) ** 2
    full_totals = totals + (1 - REALLOCATED_FRACTION) * net_omitted
    precision = 1 / (TOTAL_SD**2 + prior_variance)
    expected = sum_window(precision * full_totals, _TOTAL_WINDOW) / sum_window(
        precision, _TOTAL_WINDOW
    )
    gain = REALLOCATED_FRACTION_SD**2 * net_omitted * precision
    return np.asarray(np.clip(REALLOCATED_FRACTION + gain * (full_totals - expected), 0, 1))


def _compute_angle_changes(shares: FloatArray, points: FloatArray) -> FloatArray:
    """Compute the change in `to_angle` from adding `points` to each row's shares in proportion."""
    factors = 1 + points / np.maximum(shares.sum(axis=1), _MIN_TOTAL)
    return to_angle(shares * factors[:, None]) - to_angle(shares)
