"""The bound on each poll's influence.

A poll moves every margin by its prior covariance with that margin, times its dual coefficient.
Huber's estimate caps that coefficient. So the result does not depend on the order of the polls, a
better poll never lowers a side's margin, and no single poll moves it without limit.
"""

from dataclasses import dataclass

import numpy as np

from tossup.limits import LIMITS
from tossup.model.observations import HOUSE_EFFECT_TERMS, ObservationTable
from tossup.model.prior import REFERENCE_NATIONAL_SD, Model
from tossup.stats.arrays import FloatArray, IntArray
from tossup.stats.kalman import FilterResults

# In standard deviations: of a poll's own errors, and of what a race's only poll could reveal.
POLL_THRESHOLD = 4.0
RACE_THRESHOLD = 2.0
# Likewise of the national swing, for each observation so far. While there are only a few, one
# race's poll would otherwise carry the whole nation with it.
NATIONAL_THRESHOLD = 0.5
_MIN_TOTAL_COUNT = 2  # A first poll has the bound that it will have beside a second.
# A poll is solved for on every day if it came this close to its bound, on arrival or at one of
# the checkpoints. The closest few always are, which is every poll of a small file.
_SUSPECT_FRACTION = 0.8
_CHECKPOINT_COUNT = 16
_MIN_SUSPECTS = 32
MAX_SUSPECTS = 400


@dataclass(frozen=True)
class InfluenceBounds:
    """What sets each observation's bound. Arrays have shape (n_obs,).

    Attributes:
        poll_variance: That of its noise and house effects.
        race_variance: The prior variance of its race, apart from the national vote.
        national_variance: That of the national swing, or 0 for a national poll.
        variable_index: Its race.
        rank: Its position among that race's observations, from 1.
    """

    poll_variance: FloatArray
    race_variance: FloatArray
    national_variance: FloatArray
    variable_index: IntArray
    rank: IntArray

    def compute_bound(
        self, rows: IntArray | slice, race_counts: IntArray, total_counts: IntArray
    ) -> FloatArray:
        """Compute some observations' bounds, which loosen as other evidence arrives.

        Args:
            rows: The observations.
            race_counts: The observations of each one's race, shape (..., n_rows).
            total_counts: The observations of all races, broadcastable to that shape.

        Returns:
            The largest absolute dual coefficient, shape (..., n_rows).
        """
        poll_part = self.poll_variance[rows] / POLL_THRESHOLD**2
        race_part = self.race_variance[rows] / (RACE_THRESHOLD * race_counts.clip(1)) ** 2
        national_threshold = NATIONAL_THRESHOLD * total_counts.clip(_MIN_TOTAL_COUNT)
        national_part = self.national_variance[rows] / national_threshold**2
        bound: FloatArray = 1 / np.sqrt(poll_part + race_part + national_part)
        return bound

    def evaluate(self, rows: IntArray | slice, known_counts: IntArray) -> FloatArray:
        """Compute some observations' bounds on each day.

        Args:
            rows: The observations, shape (n_rows,).
            known_counts: The number of all observations known on each day, in ascending order,
                shape (n_days,).

        Returns:
            Shape (n_days, n_rows).
        """
        first_days = np.searchsorted(known_counts, np.arange(len(self.rank)), "right")
        new_counts = np.zeros((len(known_counts) + 1, self.variable_index.max(initial=0) + 1), int)
        np.add.at(new_counts, (first_days, self.variable_index), 1)
        counts = new_counts[:-1].cumsum(axis=0)[:, self.variable_index[rows]]
        return self.compute_bound(rows, counts, known_counts[:, None])


def compute_influence_bounds(model: Model, table: ObservationTable) -> InfluenceBounds:
    """Gather what the bounds depend on.

    Args:
        model: The model.
        table: Its observations.

    Returns:
        The bounds.
    """
    covariance = model.result_covariance
    local_variance = covariance.to_matrix().diagonal() - np.square(covariance.scales.national)
    is_race = table.variable_index < len(model.design.election.races)
    race_variance = (model.design.aggregation @ local_variance)[table.variable_index] * is_race
    poll_variance = table.variance + (table.loadings[:, HOUSE_EFFECT_TERMS] ** 2).sum(axis=1)
    order = np.argsort(table.variable_index, kind="stable")
    variables, rank = table.variable_index[order], np.empty(len(order), dtype=np.int64)
    rank[order] = np.arange(1, len(order) + 1) - np.searchsorted(variables, variables)
    national_variance = np.where(is_race, REFERENCE_NATIONAL_SD**2, 0.0)
    return InfluenceBounds(
        poll_variance, race_variance, national_variance, table.variable_index, rank
    )


def select_checkpoints(known_counts: IntArray) -> IntArray:
    """Select the days on which every poll is compared with its bound.

    Args:
        known_counts: The number of observations known on each day, shape (n_days,).

    Returns:
        Indices of days. They are denser at first, while each poll changes the estimates most.
    """
    counts = np.linspace(0, 1, _CHECKPOINT_COUNT + 1)[1:] ** 2 * known_counts[-1]
    return np.unique(np.searchsorted(known_counts, counts))


def select_suspects(
    table: ObservationTable,
    results: FilterResults,
    bounds: InfluenceBounds,
    innovations: FloatArray,
    known_counts: IntArray,
) -> IntArray:
    """Select the polls that may reach their bound on some day.

    Args:
        table: The observations.
        results: Their forward pass.
        bounds: Their bounds.
        innovations: The standardized innovations under each checkpoint's prior mean, shape
            (n_obs, n_checkpoints).
        known_counts: The number of observations known at each checkpoint.

    Returns:
        Indices of at most MAX_SUSPECTS observations, in ascending order.
    """
    every, total_counts = slice(None), np.arange(1, len(innovations) + 1)
    dual = results.solve_transposed(innovations * (total_counts[:, None] <= known_counts))
    on_arrival = np.abs(results.standardized_innovation / results.innovation_sd)
    ratio = np.maximum(
        on_arrival / bounds.compute_bound(every, bounds.rank, total_counts),
        (np.abs(dual.T) / bounds.evaluate(every, known_counts)).max(axis=0),
    )
    count = max(int((ratio > _SUSPECT_FRACTION).sum()), _MIN_SUSPECTS)
    return _select_largest(table, ratio, count)


def add_suspects(
    table: ObservationTable, results: FilterResults, bounds: InfluenceBounds, suspects: IntArray
) -> IntArray:
    """Add the polls that are past their bound on the last day.

    Args:
        table: The observations.
        results: Their forward pass, without the outlying parts of `suspects`.
        bounds: Their bounds.
        suspects: The polls that are already selected.

    Returns:
        Indices of at most MAX_SUSPECTS observations, in ascending order.
    """
    dual = np.abs(results.compute_dual_coefficients())
    ratio = dual / bounds.evaluate(slice(None), np.array([len(dual)]))[0]
    ratio[suspects] = np.inf
    return _select_largest(table, ratio, int((ratio[table.is_poll] > 1).sum()))


def _select_largest(table: ObservationTable, ratio: FloatArray, count: int) -> IntArray:
    """Select the `count` polls with the largest `ratio`, or as many as the limits allow."""
    order = np.argsort(-ratio, kind="stable")
    max_count = min(MAX_SUSPECTS, LIMITS["polls times races"] // max(len(ratio), 1))
    return np.sort(order[table.is_poll[order]][: min(count, max_count)])
