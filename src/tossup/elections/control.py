"""The rules that turn races into control."""

from dataclasses import dataclass
from typing import overload

import numpy as np

from tossup.elections.offices import OFFICE_RULES
from tossup.stats.arrays import BoolArray, Float32Array, FloatArray, IntArray

SIDE_SIGNS = {"DEM": 1, "REP": -1}
# The number of electors or seats of each office whose control is decided by a single election.
TOTAL_WEIGHT = {
    office: rules.total_weight for office, rules in OFFICE_RULES.items() if rules.total_weight
}
_SORT_BATCH_SIZE = 120_000  # leads sorted at a time, which fit in the processor's cache
# A float32 widened to a float64 has 29 zero bits. These hold a race's weight, below its index.
_WEIGHT_BITS = 16
_INDEX_BITS = 13


@dataclass(frozen=True)
class Chamber:
    """What counts towards control of an office besides its races.

    Attributes:
        dem_holdovers: The Democratic side's seats that are not up for election.
        rep_holdovers: The Republican side's seats that are not up for election.
        tie_break: The vice president's side: "DEM", "REP", or "president" if this election decides
            it. None means that nobody breaks a tie.
    """

    dem_holdovers: int = 0
    rep_holdovers: int = 0
    tie_break: str | None = None


def count_dem_total(margins: Float32Array | FloatArray, weights: IntArray) -> IntArray:
    """Count the electors or seats that the Democratic side wins in each draw.

    Args:
        margins: The Democratic margins, shape (n_draws, n_races).
        weights: The electors or seats of each race, shape (n_races,).

    Returns:
        The totals, shape (n_draws,).
    """
    return sum_won_weights(margins > 0, weights)


def sum_won_weights(is_won: BoolArray, weights: IntArray) -> IntArray:
    """Sum the electors or seats of the races that a side wins in each draw.

    Args:
        is_won: Whether it wins each race, shape (n_draws, n_races).
        weights: The electors or seats of each race, shape (n_races,).

    Returns:
        The totals, shape (n_draws,).
    """
    totals: IntArray = np.einsum("dr,r->d", is_won, weights.astype(np.int16)).astype(np.int64)
    return totals


@overload
def compute_majority(total_weight: int, wins_tie: bool = False) -> int: ...
@overload
def compute_majority(total_weight: int, wins_tie: BoolArray) -> IntArray: ...
def compute_majority(total_weight: int, wins_tie: BoolArray | bool = False) -> IntArray | int:
    """Compute the number of electors or seats that gives a side control.

    This is the only statement of the rule for majorities and ties.

    Args:
        total_weight: All electors or seats, holdovers included.
        wins_tie: Whether an even split goes to this side; a scalar or shape (n_draws,).

    Returns:
        The smallest total that gives control, with the shape of `wins_tie`.
    """
    return total_weight // 2 + 1 - wins_tie * (total_weight % 2 == 0)


def compute_control(
    dem_totals: IntArray, total_weight: int, tie_winner: IntArray | int = 0
) -> IntArray:
    """Compute which side has control in each draw.

    Args:
        dem_totals: The Democratic side's electors or seats, shape (n_draws,).
        total_weight: All electors or seats, holdovers included.
        tie_winner: The sign of the side that wins an even split, or 0 for neither; a scalar or
            shape (n_draws,).

    Returns:
        Shape (n_draws,): 1 for Democratic control, -1 for Republican control and 0 for a tie.
    """
    tie_sign = np.asarray(tie_winner)
    dem_controls = dem_totals >= compute_majority(total_weight, tie_sign > 0)
    rep_controls = total_weight - dem_totals >= compute_majority(total_weight, tie_sign < 0)
    return dem_controls.astype(np.int64) - rep_controls


def compute_control_probabilities(control: IntArray) -> dict[str, float]:
    """Compute the probability that each side has control. A tie is a separate outcome.

    Args:
        control: The output of `compute_control`, shape (n_draws,).

    Returns:
        The fractions of draws, under the keys "p_dem", "p_rep" and "p_tie".
    """
    return {
        "p_dem": float((control > 0).mean()),
        "p_rep": float((control < 0).mean()),
        "p_tie": float((control == 0).mean()),
    }


def find_tipping_points(
    leads: Float32Array,
    weights: IntArray,
    required_weight: IntArray | int,
    *,
    shifts: Float32Array | float = 0.0,
) -> tuple[IntArray, Float32Array]:
    """Find a side's tipping-point race in each draw.

    With the races sorted by the side's lead in descending order, the tipping point is the first at
    which the cumulative weight reaches `required_weight`.

    Args:
        leads: The side's margins, shape (n_draws, n_races).
        weights: The electors or seats of each race, shape (n_races,).
        required_weight: The weight that the side must win; a scalar or shape (n_draws,).
        shifts: Added to `leads` in every draw; a scalar or shape (n_races,).

    Returns:
        The index of the tipping-point race and the lead in it, each of shape (n_draws,). If
        `required_weight` is not positive, they are -1 and +inf. If it exceeds the sum of
        `weights`, they are -1 and -inf.
    """
    draw_count, race_count = leads.shape
    total_weight = weights.sum()
    required_weights = np.broadcast_to(required_weight, draw_count)
    is_undecided = (required_weights > 0) & (required_weights <= total_weight)
    race_indices = np.full(draw_count, -1)
    tipping_leads = np.where(required_weights > 0, -np.inf, np.inf).astype(np.float32)
    if not is_undecided.any():
        return race_indices, tipping_leads

    # The weight that the side can afford to lose.
    spare_weights = total_weight - required_weights.clip(1, total_weight)
    batch_size = max(_SORT_BATCH_SIZE // race_count, 1)
    for start in range(0, draw_count, batch_size):
        batch = slice(start, start + batch_size)
        batch_leads = np.ascontiguousarray(leads[batch]) + shifts
        if (weights == 1).all():
            indices = _select_by_rank(batch_leads, spare_weights[batch])
        else:
            indices = _select_by_cumulative_weight(batch_leads, weights, spare_weights[batch])
        values = batch_leads[np.arange(len(indices)), indices]
        np.copyto(race_indices[batch], indices, where=is_undecided[batch])
        np.copyto(tipping_leads[batch], values, where=is_undecided[batch])
    return race_indices, tipping_leads


def _select_by_rank(leads: Float32Array, ranks: IntArray) -> IntArray:
    """Find the column of each row's value of a given ascending rank, counted from 0."""
    has_one_rank = (ranks == ranks[0]).all()
    ordered = np.partition(leads, ranks[0], axis=1) if has_one_rank else np.sort(leads, axis=1)
    return np.asarray((leads == ordered[np.arange(len(leads)), ranks, None]).argmax(axis=1))


def _select_by_cumulative_weight(
    leads: Float32Array, weights: IntArray, thresholds: IntArray
) -> IntArray:
    """Find the first column, in each row's ascending order, to take the weight over a threshold.

    Each sort key carries its column's index and weight in bits that do not affect the order of
    distinct leads. Sorting those keys is three times faster than `argsort` and a gather.
    """
    keys = leads.astype(np.float32, copy=False).astype(np.float64)
    key_bits = keys.view(np.int64)
    key_bits |= np.arange(len(weights)) << _WEIGHT_BITS | weights
    keys.sort(axis=1)
    cumulative_weights = key_bits.T.astype(np.int16, order="C")
    for rank in range(1, len(weights)):  # Faster than cumsum on this axis.
        cumulative_weights[rank] += cumulative_weights[rank - 1]
    ranks = (cumulative_weights <= thresholds.astype(np.int16)).sum(axis=0, dtype=np.int16)
    indices: IntArray = key_bits[np.arange(len(keys)), ranks] >> _WEIGHT_BITS
    return indices & ((1 << _INDEX_BITS) - 1)
