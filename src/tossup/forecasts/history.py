"""The forecast of each earlier day, recovered by reversing the Kalman filter's later updates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import scipy

from tossup.stats.arrays import FloatArray, IntArray
from tossup.stats.student_t import StudentT


@dataclass(frozen=True)
class FilterUpdates:
    """The Kalman filter's update for each observation, in order of publication.

    An update adds `standardized_innovation * gain` to the mean of the election-day margins, and
    subtracts `outer(gain, gain)` from their covariance.

    Attributes:
        date_ordinals: The publication dates, as from `date.toordinal`, shape (n_obs,).
        gain: The Kalman gain per standardized innovation, shape (n_obs, n_latent).
        standardized_innovation: The innovations in standard deviations, shape (n_obs,).
        start_date: The first day of the history.
        late_break_loadings: Each day's loadings on one more error, which no observation measures,
            shape (n_days, n_latent).
        mean_offsets: What each day's prior and outlier estimates add to the mean, likewise.
        national_loadings: Each day's regression on the national vote, likewise.
        national_variance_change: What the national prior adds to that vote's variance, shape
            (n_days,).
    """

    date_ordinals: IntArray
    gain: FloatArray
    standardized_innovation: FloatArray
    start_date: date
    late_break_loadings: FloatArray
    mean_offsets: FloatArray
    national_loadings: FloatArray
    national_variance_change: FloatArray

    @property
    def dates(self) -> list[date]:
        """Every day of the history."""
        return list_dates(self.start_date, len(self.late_break_loadings))

    def compute_moments(self, posterior: StudentT) -> tuple[FloatArray, FloatArray]:
        """Compute each variable's mean and variance on each day.

        Args:
            posterior: The distribution on the last day.

        Returns:
            The means and the variances, each of shape (n_days, n_variables).
        """
        # Most variables are one latent race, so the aggregation is sparse.
        aggregation = scipy.sparse.csr_array(posterior.aggregation)
        # Row i has the sums over the observations that were published on day i + 1.
        shifts = np.zeros((len(self.mean_offsets), len(posterior.aggregation)))
        reductions = np.zeros_like(shifts)
        bounds = [*self._count_observations_by_day().tolist(), len(self.date_ordinals)]
        for day_index, (start, stop) in enumerate(pairwise(bounds)):
            if start < stop:
                gain = np.asarray(aggregation @ self.gain[start:stop].T)
                shifts[day_index] = gain @ self.standardized_innovation[start:stop]
                reductions[day_index] = np.einsum("vo,vo->v", gain, gain)
        offsets = (self.mean_offsets - self.mean_offsets[-1]) @ aggregation.T
        mean = posterior.variable_mean - _compute_suffix_sums(shifts) + offsets
        national = self.national_loadings @ aggregation.T
        added = (self.late_break_loadings @ aggregation.T) ** 2
        added += self.national_variance_change[:, None] * national**2
        variance = posterior.variable_variance + _compute_suffix_sums(reductions)
        return mean, variance + added - added[-1]

    def iter_distributions(
        self, posterior: StudentT, dates: Iterable[date]
    ) -> Iterator[tuple[date, StudentT]]:
        """Iterate backwards in time over the joint distributions on `dates`.

        Args:
            posterior: The distribution on the last day.
            dates: The dates. Those outside the history are skipped.

        Yields:
            Each date and its distribution, latest first.
        """
        observation_counts = self._count_observations_by_day()
        stop, mean = len(self.date_ordinals), posterior.mean - self.mean_offsets[-1]
        covariance = posterior.covariance - self._compute_added_covariance(-1)
        for day in sorted(set(dates) & set(self.dates), reverse=True):
            day_index = (day - self.start_date).days
            start = observation_counts[day_index]
            gain = self.gain[start:stop]
            mean = mean - self.standardized_innovation[start:stop] @ gain
            covariance, stop = covariance + gain.T @ gain, start
            yield (
                day,
                replace(
                    posterior,
                    mean=mean + self.mean_offsets[day_index],
                    covariance=covariance + self._compute_added_covariance(day_index),
                ),
            )

    def _compute_added_covariance(self, day_index: int) -> FloatArray:
        loadings = np.stack(
            [self.late_break_loadings[day_index], self.national_loadings[day_index]]
        )
        covariance: FloatArray = (
            loadings.T * [1, self.national_variance_change[day_index]] @ loadings
        )
        return covariance

    def _count_observations_by_day(self) -> IntArray:
        """Count the observations published on or before each day: shape (n_days,)."""
        return np.searchsorted(self.date_ordinals, [day.toordinal() for day in self.dates], "right")


def list_dates(start_date: date, day_count: int) -> list[date]:
    """List consecutive dates.

    Args:
        start_date: The first date.
        day_count: The number of dates.

    Returns:
        The dates, in ascending order.
    """
    return [start_date + timedelta(offset) for offset in range(day_count)]


def _compute_suffix_sums(rows: FloatArray) -> FloatArray:
    """Compute `rows[i:].sum(axis=0)` for each i, with the shape of `rows`."""
    return rows[::-1].cumsum(axis=0)[::-1]
