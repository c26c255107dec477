"""Sudden shifts and outliers, detected from a filter's innovations and from earlier polls only."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tossup.averages.series import sum_window
from tossup.stats.arrays import FloatArray, IntArray

_SHIFT_WINDOWS = (2, 3, 4, 6, 8, 12, 16, 24, 32)  # lengths of the runs of polls that are tested
MAX_SHIFT_WINDOW = _SHIFT_WINDOWS[-1]
_FALSE_SHIFT_RATE = 1 / 20_000  # per poll, over all the answers and windows
_MAX_SHIFT_INNOVATION = 3.5  # so that one poll cannot reach the threshold with a typical second
# The estimated drift may be too low, so the test allows for this much more: its prior median.
_DRIFT_ERROR = 0.2
_OUTLIER_THRESHOLD = 3.5


@dataclass(frozen=True)
class Shift:
    """A jump in opinion. The indices are of polls in order of publication.

    Attributes:
        start_index: The first poll after the jump.
        detection_index: The poll with which it became known.
        variance: The prior variance of each answer's jump.
    """

    start_index: int
    detection_index: int
    variance: float


def find_shifts(
    innovations: FloatArray,
    sd: FloatArray,
    pollsters: IntArray,
    days: IntArray,
    *,
    answer_count: int,
) -> list[Shift]:
    """Find runs of polls, by at least two pollsters, that miss their predictions on one side.

    Args:
        innovations: Standardized, shape (n_polls, n_answers).
        sd: The innovations' standard deviations, shape (n_polls,).
        pollsters: Each poll's pollster, shape (n_polls,).
        days: Each poll's day, non-decreasing, shape (n_polls,).
        answer_count: The number of answers that are tested, which raises the threshold.

    Returns:
        The shifts of each answer in turn, with indices into these arrays.
    """
    count = len(innovations)
    threshold = -special.ndtri(_FALSE_SHIFT_RATE / 2 / len(_SHIFT_WINDOWS) / answer_count)
    clipped = np.clip(innovations, -_MAX_SHIFT_INNOVATION, _MAX_SHIFT_INNOVATION)
    totals = np.cumsum(np.vstack([np.zeros(innovations.shape[1]), clipped]), axis=0)
    change_counts = np.concatenate([[0], np.cumsum(pollsters[1:] != pollsters[:-1])])
    scores = np.zeros((len(_SHIFT_WINDOWS), *innovations.shape))
    for row, length in enumerate(_SHIFT_WINDOWS):
        if length <= count:
            has_two_pollsters = change_counts[length - 1 :] > change_counts[: count - length + 1]
            sums = np.abs(totals[length:] - totals[:-length])
            # The mean of a random walk over some days has a third of its final variance.
            drift_variance = _DRIFT_ERROR**2 * (days[length - 1 :] - days[: count - length + 1]) / 3
            variance = length + drift_variance * sum_window(1 / sd, length)[length - 1 :] ** 2
            scores[row, length - 1 :] = sums * (has_two_pollsters / np.sqrt(variance))[:, None]

    shifts, next_starts = [], np.zeros(innovations.shape[1], np.int64)
    for answer, end in np.argwhere(threshold < scores.max(axis=0).T).tolist():
        starts = end + 1 - np.array(_SHIFT_WINDOWS)
        allowed_scores = scores[:, end, answer] * (starts >= next_starts[answer])
        if allowed_scores.max() <= threshold:
            continue
        start = int(starts[allowed_scores.argmax()])
        size = (innovations[:, answer] * sd)[start : end + 1].mean()
        shifts.append(Shift(start, end, float(size**2)))
        # The filter that gave the innovations lags the shift until one of them changes sign.
        is_caught_up = np.append(innovations[end:, answer] * size < 0, True)
        next_starts[answer] = end + is_caught_up.argmax()
    return shifts


def compute_outlier_factors(innovations: FloatArray) -> FloatArray:
    """Compute the factors that make a poll's influence fall as it gets more extreme.

    Args:
        innovations: Standardized, shape (n_polls, n_answers).

    Returns:
        The multiple of each poll's innovation variance, at least 1, that brings its largest
        innovation down to the threshold, shape (n_polls,).
    """
    return np.asarray(np.maximum((np.abs(innovations).max(axis=1) / _OUTLIER_THRESHOLD) ** 2, 1))
