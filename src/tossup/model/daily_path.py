"""The polled states' mean on each day, with that day's prior mean and outlying parts.

Both are changes to the observations' values in a few directions. The filter is linear in those
values, so each direction is whitened once, and a day needs only running sums over its observations.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from tossup.model.influence import (
    InfluenceBounds,
    add_suspects,
    select_checkpoints,
    select_suspects,
)
from tossup.model.observations import ObservationTable
from tossup.stats.arrays import FloatArray, IntArray
from tossup.stats.kalman import FilterResults
from tossup.stats.robust import solve_lasso

_MAX_SUSPECT_PASSES = 3


@dataclass(frozen=True)
class DailyPath:
    """The reference model on each day.

    Attributes:
        deviation: The posterior mean minus that day's prior mean, shape (n_days, n_observed).
        outlying_parts: Those of the last day, shape (n_obs,).
        standardized_innovation: The innovations without those parts, shape (n_obs,).
    """

    deviation: FloatArray
    outlying_parts: FloatArray
    standardized_innovation: FloatArray


def solve_daily_path(
    table: ObservationTable,
    results: FilterResults,
    bounds: InfluenceBounds | None,
    *,
    known_counts: IntArray,
    shifts: FloatArray,
    amounts: FloatArray,
) -> DailyPath:
    """Find Huber's estimate on each day.

    Args:
        table: The observations.
        results: Their forward pass.
        bounds: Their bounds, or None to leave their influence unbounded.
        known_counts: The number of observations known on each day, shape (n_days,).
        shifts: The directions in which their prior mean changes, shape (n_obs, n_shifts).
        amounts: The size of each shift on each day, shape (n_days, n_shifts).

    Returns:
        The path.
    """
    whitened_shifts = results.whiten(shifts)
    if bounds is None:
        suspects, penalties = np.zeros(0, np.int64), np.zeros((len(amounts), 0))
        return _accumulate_days(
            results, whitened_shifts, suspects, known_counts, amounts, penalties
        )

    days = select_checkpoints(known_counts)
    innovations = results.standardized_innovation[:, None] - whitened_shifts @ amounts[days].T
    suspects = select_suspects(table, results, bounds, innovations, known_counts[days])
    for _ in range(_MAX_SUSPECT_PASSES):
        columns = np.zeros((len(shifts), shifts.shape[1] + len(suspects)))
        columns[:, : shifts.shape[1]] = shifts
        columns[suspects, shifts.shape[1] + np.arange(len(suspects))] = 1
        penalties = bounds.evaluate(suspects, known_counts)
        whitened = results.whiten(columns)
        path = _accumulate_days(results, whitened, suspects, known_counts, amounts, penalties)
        # Removing one poll's outlying part can expose another's.
        corrected = replace(results, standardized_innovation=path.standardized_innovation)
        previous_count, suspects = len(suspects), add_suspects(table, corrected, bounds, suspects)
        if len(suspects) == previous_count:
            break
    return path


def sum_known_rows(rows: FloatArray, weights: FloatArray, known_counts: IntArray) -> FloatArray:
    """Compute `weights[:count] @ rows[:count]` for each count.

    Args:
        rows: Shape (n_obs, n_columns).
        weights: Shape (n_obs,).
        known_counts: In ascending order, shape (n_days,).

    Returns:
        Shape (n_days, n_columns).
    """
    count = known_counts[-1]
    by_day = sparse.csr_array(
        (weights[:count], np.arange(count), np.r_[0, known_counts]), (len(known_counts), len(rows))
    )
    return np.asarray(by_day @ rows).cumsum(axis=0)


def _accumulate_days(
    results: FilterResults,
    whitened: FloatArray,
    suspects: IntArray,
    known_counts: IntArray,
    amounts: FloatArray,
    penalties: FloatArray,
) -> DailyPath:
    """Solve for each day's outlying parts, from running sums over the observations known by then.

    The columns of `whitened` are the shifts of the prior mean, whose `amounts` are known, and then
    the `suspects` in ascending order. A suspect's column is zero before its own row, so each day
    needs only the leading columns.
    """
    innovation, gain = results.standardized_innovation, results.gain
    shift_count, column_count = amounts.shape[1], whitened.shape[1]
    # Each column's products with the others, with the innovations and with the gains.
    products = np.zeros((column_count, column_count + 1 + gain.shape[1]))
    gram, correlation, sums = np.hsplit(products, [column_count, column_count + 1])
    factors = whitened, innovation[:, None], gain
    deviation = sum_known_rows(gain, innovation, known_counts)
    sizes, start = np.zeros(column_count), 0
    widths = shift_count + np.searchsorted(suspects, known_counts)
    for day, (end, width) in enumerate(zip(known_counts.tolist(), widths.tolist(), strict=True)):
        known = slice(shift_count, width)
        if end > start:  # BLAS is column-major, so it gets transposed views and works in place.
            rows = np.concatenate([part[start:end] for part in factors], axis=1)
            blas.dgemm(1.0, rows.T, rows[:, :width], 1.0, products[:width].T, overwrite_c=True)
            start = end
        sizes[:shift_count] = amounts[day]
        dual = correlation[known, 0] - amounts[day] @ gram[:shift_count, known]
        sizes[known] = solve_lasso(
            gram[known, known], dual, penalties[day, : width - shift_count], sizes[known]
        )
        deviation[day] -= sizes[:width] @ sums[:width]

    outlying_parts = np.zeros(len(innovation))
    outlying_parts[suspects] = sizes[shift_count:]
    return DailyPath(deviation, outlying_parts, innovation - whitened @ sizes)
