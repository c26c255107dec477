"""The polls of one question as arrays, and the scale on which they are modelled."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from tossup.stats.arrays import BoolArray, FloatArray, IntArray

MAX_ANGLE = 100 * np.pi / 2
_MAX_TOTAL_SHARE = 0.999  # keeps the covariance of exhaustive answers positive definite
# If a run for each pattern of missing answers would filter more polls than this in all, the answers
# that are in this fraction of the polls share one run.
_MAX_EXACT_POLL_COUNT, _MIN_SHARED_FRACTION = 1000, 0.8
# An answer must also be in the first poll after any jump of over twice a typical standard error.
_MAX_SHARED_JUMP_VARIANCE = 3.2**2


def to_angle(shares: FloatArray) -> FloatArray:
    """Convert percentages to 100 asin(sqrt(share)).

    On this scale the sampling variance is 2500 / n at any share, so answers can share one run of
    the filter. Near 50%, one unit is one percentage point.
    """
    return np.asarray(100 * np.arcsin(np.sqrt(np.clip(shares / 100, 0, 1))))


def to_share(angles: FloatArray) -> FloatArray:
    """Invert `to_angle`, clipping the result to 0 and 100."""
    return np.asarray(100 * np.sin(np.clip(angles, 0, MAX_ANGLE) / 100) ** 2)


def compute_answer_correlation(angles: FloatArray) -> FloatArray:
    """Compute the multinomial correlation of answers: one's gain is the others' loss.

    Args:
        angles: `to_angle` of the shares, shape (n_answers,).

    Returns:
        The correlation matrix, shape (n_answers, n_answers).
    """
    shares = to_share(angles) / 100
    shares = shares / max(1.0, shares.sum() / _MAX_TOTAL_SHARE)
    root_odds = np.sqrt(shares / (1 - shares))
    correlation = -np.outer(root_odds, root_odds)
    np.fill_diagonal(correlation, 1)
    return correlation


def sum_window(values: FloatArray | BoolArray, length: int) -> FloatArray:
    """Sum each value and the `length` - 1 before it, shape (n,)."""
    totals = np.cumsum(values, dtype=float)
    totals[length:] -= totals[:-length].copy()
    return totals


@dataclass(frozen=True)
class PollSeries:
    """Polls of one question. Every array has a row for each poll, and days count from 0.

    Attributes:
        angles: `to_angle` of each answer's share, NaN if not asked, shape (n_polls, n_answers).
        field_day: The middle day of the fieldwork.
        published_day: The day of publication.
        sample_size: The number of respondents.
        new_fraction: The fraction of the fieldwork that no earlier poll of the pollster covers.
        pollster_index: The pollster.
        population_index: The population. Index 0 is the reference, which has no effect.
        sponsor_index: The sponsor's party. Index 0 is a poll without a partisan sponsor.
        extra_variance: Added to the poll's noise.
        jump_variance: The total variance of the jumps in opinion before the poll.
        transfer_index: The answers that the poll omits or adds, shape (n_polls, n_transfers).
        transfer_loading: Its loading on each one's standardized effect, in the same shape.
    """

    angles: FloatArray
    field_day: IntArray
    published_day: IntArray
    sample_size: FloatArray
    new_fraction: FloatArray
    pollster_index: IntArray
    population_index: IntArray
    sponsor_index: IntArray
    extra_variance: FloatArray
    jump_variance: FloatArray
    transfer_index: IntArray
    transfer_loading: FloatArray

    @classmethod
    def from_arrays(cls, angles: FloatArray, **arrays: Any) -> "PollSeries":
        """Build a series with no extra variance, jumps or transfers from its other attributes."""
        count = len(angles)
        return cls(
            angles,
            **arrays,
            extra_variance=np.zeros(count),
            jump_variance=np.zeros(count),
            transfer_index=np.zeros((count, 0), np.int64),
            transfer_loading=np.zeros((count, 0)),
        )

    def __len__(self) -> int:
        return len(self.angles)

    def select(self, indices: IntArray | slice) -> "PollSeries":
        """Return the polls at `indices`, in that order."""
        return replace(
            self, **{field.name: getattr(self, field.name)[indices] for field in fields(self)}
        )

    def add_variance(self, noise: FloatArray | float, jumps: FloatArray | float) -> "PollSeries":
        """Return a copy with `noise` added to `extra_variance` and `jumps` to `jump_variance`."""
        return replace(
            self,
            extra_variance=self.extra_variance + noise,
            jump_variance=self.jump_variance + jumps,
        )

    def group_answers(
        self, *, max_exact_count: int = _MAX_EXACT_POLL_COUNT
    ) -> list[tuple[IntArray, IntArray]]:
        """Group the answers that can share a run of the filter.

        Those are the answers of the same polls and, in a long series, of nearly all the polls.

        Args:
            max_exact_count: The total number of polls in exact runs that is affordable.

        Returns:
            The poll indices and the answer indices of each group that has a poll.
        """
        is_asked = ~np.isnan(self.angles.T)
        groups = _group_equal_rows(is_asked)
        if sum(len(rows) for rows, _ in groups) <= max_exact_count:
            return groups
        is_after_jump = np.diff(self.jump_variance, prepend=0) > _MAX_SHARED_JUMP_VARIANCE
        is_shared = is_asked.mean(axis=1) >= _MIN_SHARED_FRACTION
        is_shared &= is_asked[:, is_after_jump].all(axis=1)
        is_asked[is_shared] = is_asked[is_shared].any(axis=0)
        return _group_equal_rows(is_asked)


def _group_equal_rows(is_asked: BoolArray) -> list[tuple[IntArray, IntArray]]:
    groups: dict[bytes, list[int]] = {}
    for answer_index in np.flatnonzero(is_asked.any(axis=1)):
        groups.setdefault(is_asked[answer_index].tobytes(), []).append(int(answer_index))
    return [(np.flatnonzero(is_asked[group[0]]), np.array(group)) for group in groups.values()]
