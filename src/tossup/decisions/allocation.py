"""Allocation of a campaign budget to maximize one side's probability of control.

See "Spending" in docs/method.md.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tossup.elections.control import find_tipping_points, sum_won_weights
from tossup.elections.states import STATES
from tossup.stats.arrays import BoolArray, Float32Array, FloatArray, IntArray
from tossup.stats.student_t import MAX_MARGIN

VOTERS_PER_HOUSE_SEAT = 350_000  # approximately the 2020 turnout divided by 435
# The scale, in points, of the logistic function that makes the win indicator differentiable.
SMOOTHING_SCALE = 0.25

_ITERATION_COUNT = 60
_MAX_EXPONENT = 500  # prevents overflow in the inverse of the response curve
_ORACLE_TOLERANCE = 1e-4  # points

# The reduced problem on which the optimizer iterates.
_MAX_REDUCED_SIZE = 400_000  # draws times races
_SMOOTHING_RANGE = 4 * SMOOTHING_SCALE  # points, beyond which the smoothed gradient is negligible
_MIN_DRAW_FRACTION = 0.02
_MIN_TIPPING_FREQUENCY = 0.002


@dataclass(frozen=True)
class ResponseCurve:
    """The effect of spending on a margin: points = effect * log(1 + dollars per voter / cost).

    Attributes:
        effect: The scale of the response, in points.
        cost: The dollars per voter at which the marginal return has halved.
    """

    effect: float = 1.0
    cost: float = 2.0

    def compute_points(self, dollars: FloatArray, voter_counts: FloatArray) -> FloatArray:
        """Compute the margin gained by spending.

        Args:
            dollars: The spending in each race, shape (n_races,).
            voter_counts: The number of voters in each race, shape (n_races,).

        Returns:
            The gains in points, shape (n_races,).
        """
        return self.effect * np.log1p(dollars / (self.cost * voter_counts))

    def compute_dollars(self, points: FloatArray, voter_counts: FloatArray) -> FloatArray:
        """Compute the spending required for a gain in margin. This inverts `compute_points`.

        Args:
            points: The gain in each race, shape (n_races,). A negative gain costs nothing.
            voter_counts: The number of voters in each race, shape (n_races,).

        Returns:
            The spending in dollars, shape (n_races,).
        """
        exponent = (points / self.effect).clip(0, _MAX_EXPONENT)
        dollars: FloatArray = self.cost * voter_counts * np.expm1(exponent)
        return dollars


def estimate_voter_counts(races: pl.DataFrame, year: int) -> FloatArray:
    """Estimate each race's number of voters from the number of House seats that it covers.

    Unlike turnout, the apportionment is available for the races of any forecast.

    Args:
        races: One row per race, with the columns 'office', 'state' and 'seat'.
        year: The election year, which determines the apportionment.

    Returns:
        The voter counts, shape (n_races,).
    """
    seat_counts = []
    for office, state, seat in races.select("office", "state", "seat").iter_rows():
        is_district = seat is not None and office != "senate"
        seat_counts.append(1 if is_district else max(STATES[state].get_house_seat_count(year), 1))
    return np.array([VOTERS_PER_HOUSE_SEAT * count for count in seat_counts], dtype=float)


@dataclass(frozen=True)
class AllocationProblem:
    """One side's problem of dividing a budget among races, over draws of an election.

    Attributes:
        leads: The side's margins without spending, shape (n_draws, n_races). A race that spending
            cannot affect has a lead of ±`MAX_MARGIN` in every draw.
        weights: The electoral votes or seats of each race, shape (n_races,).
        required_weight: The total weight that wins control in each draw, shape (n_draws,).
        voter_counts: The number of voters in each race, shape (n_races,).
        response: The effect of spending on a margin.
    """

    leads: Float32Array
    weights: IntArray
    required_weight: IntArray
    voter_counts: FloatArray
    response: ResponseCurve

    @cached_property
    def is_contested(self) -> BoolArray:
        """Whether spending can affect each race, shape (n_races,)."""
        return np.array([(np.abs(leads) < MAX_MARGIN).any() for leads in self.leads.T], dtype=bool)

    def find_tipping_points(self, dollars: FloatArray) -> tuple[IntArray, Float32Array]:
        """Find the tipping-point race of each draw after spending.

        Args:
            dollars: The spending in each race, shape (n_races,).

        Returns:
            The race indices and the side's leads in those races, each of shape (n_draws,). If no
            race can change control, the index is -1 and the lead is infinite.
        """
        points = self.response.compute_points(dollars, self.voter_counts).astype(np.float32)
        return find_tipping_points(self.leads, self.weights, self.required_weight, shifts=points)

    def compute_win_probability(self, dollars: FloatArray) -> float:
        """Compute the side's probability of control after spending.

        Args:
            dollars: The spending in each race, shape (n_races,).

        Returns:
            The fraction of draws in which the side wins the required weight.
        """
        points = self.response.compute_points(dollars, self.voter_counts).astype(np.float32)
        totals = sum_won_weights(self.leads > -points, self.weights)
        return float((totals >= self.required_weight).mean())

    def split_evenly(self, budget: float) -> FloatArray:
        """Divide a budget equally among the contested races.

        Args:
            budget: The total spending in dollars.

        Returns:
            The spending in each race, shape (n_races,).
        """
        is_contested = self.is_contested
        return np.where(is_contested, budget / max(is_contested.sum(), 1), 0.0)

    def optimize(self, budget: float) -> FloatArray:
        """Maximize the smoothed probability of control by the conditional gradient method.

        The objective is log Σ expit(tipping-point lead / `SMOOTHING_SCALE`), summed over draws.
        Each iteration linearizes it in the points gained, and moves towards the allocation that
        maximizes the linearization (Frank and Wolfe, 1956). The objective is not concave, so the
        result is the best iterate, which may not be the global maximum.

        Args:
            budget: The total spending in dollars.

        Returns:
            The spending in each race, shape (n_races,). It sums to `budget`, or is all zero if
            spending cannot affect control.
        """
        reduced, race_indices = self._build_reduced_problem(budget)
        dollars = reduced.split_evenly(budget)
        iterates, objective_values = [], []
        for iteration in range(_ITERATION_COUNT):
            tipping_races, tipping_leads = reduced.find_tipping_points(dollars)
            log_odds = tipping_leads.astype(float) / SMOOTHING_SCALE
            # These forms of log p and log p (1 - p), for p = expit(log_odds), cannot overflow.
            softplus = np.log1p(np.exp(-np.abs(log_odds)))
            log_p_win = np.minimum(log_odds, 0) - softplus
            log_gradients = -np.abs(log_odds) - 2 * softplus
            iterates.append(dollars)
            objective_values.append(_compute_log_sum_exp(log_p_win))

            # Each draw contributes to the gradient of its tipping-point race, up to a common
            # factor. Bin 0 collects the draws without one, whose index is -1.
            draw_gradients = np.exp(log_gradients - _compute_log_sum_exp(log_gradients))
            binned = np.bincount(tipping_races + 1, draw_gradients, len(race_indices) + 1)
            gradient = np.where(reduced.is_contested, binned[1:], 0.0)
            if not gradient.any():
                break
            step_size = 2 / (iteration + 2)
            direction = reduced._solve_water_filling(gradient, budget) - dollars
            dollars = dollars + step_size * direction

        best_iteration = max(range(len(iterates)), key=lambda index: objective_values[index])
        allocation = np.zeros(len(self.weights))
        allocation[race_indices] = iterates[best_iteration]
        return allocation

    def compute_oracle_lead(self, budget: float) -> float:
        """Compute the largest tipping-point lead attainable in the first draw, if it were known.

        The method is bisection on the lead, with an exact knapsack solution for its cost.

        Args:
            budget: The total spending in dollars.

        Returns:
            The lead in points.
        """
        leads = self.leads[0].astype(float)
        required_weight = int(self.required_weight[0])
        min_leads, max_leads = self._compute_tipping_lead_bounds(budget)
        lower, upper = float(min_leads[0]), float(max_leads[0])
        while upper - lower > _ORACLE_TOLERANCE:
            target_lead = (lower + upper) / 2
            race_costs = self.response.compute_dollars(target_lead - leads, self.voter_counts)
            if _solve_min_cost_knapsack(race_costs, self.weights, required_weight) <= budget:
                lower = target_lead
            else:
                upper = target_lead
        return lower

    def _compute_tipping_lead_bounds(self, budget: float) -> tuple[Float32Array, Float32Array]:
        """Compute the tipping-point leads with no spending, and with `budget` in every race."""
        _, min_leads = self.find_tipping_points(np.zeros(len(self.voter_counts)))
        _, max_leads = self.find_tipping_points(np.where(self.is_contested, budget, 0.0))
        return min_leads, max_leads

    def _solve_water_filling(self, point_values: FloatArray, budget: float) -> FloatArray:
        """Find the allocation that maximizes the sum of `point_values` times the points gained."""
        cost_scales = self.response.cost * self.voter_counts
        order = np.argsort(-point_values / cost_scales)
        water_level = ((budget + cost_scales[order].cumsum()) / point_values[order].cumsum()).min()
        dollars: FloatArray = (water_level * point_values - cost_scales).clip(0)
        return dollars

    def _build_reduced_problem(self, budget: float) -> tuple["AllocationProblem", IntArray]:
        """Keep the draws that `budget` could decide, and their possible tipping-point races.

        Returns:
            The reduced problem, and the indices of its races in this problem.
        """
        min_leads, max_leads = self._compute_tipping_lead_bounds(budget)
        # The distance is zero for a draw that spending could decide. If there are few such draws,
        # the nearest others provide the gradient.
        distance = np.maximum(min_leads - _SMOOTHING_RANGE, -max_leads - _SMOOTHING_RANGE).clip(0)
        draw_indices = np.flatnonzero(distance <= np.quantile(distance, _MIN_DRAW_FRACTION))

        max_dollars = np.where(self.is_contested, budget, 0.0)
        max_points = self.response.compute_points(max_dollars, self.voter_counts)
        lower = min_leads[draw_indices] - _SMOOTHING_RANGE
        upper = max_leads[draw_indices] + _SMOOTHING_RANGE
        is_retained = np.zeros(len(self.weights), dtype=bool)
        for race_index, points in enumerate(max_points):
            leads = self.leads[:, race_index].take(draw_indices)
            can_tip = (leads + points >= lower) & (leads <= upper)
            is_retained[race_index] = can_tip.mean() > _MIN_TIPPING_FREQUENCY
        race_indices = np.flatnonzero(is_retained)

        draw_indices = draw_indices[: _MAX_REDUCED_SIZE // max(len(race_indices), 1)]
        leads = self.leads[draw_indices]
        # A dropped race that is safer than the tipping point counts towards the required weight.
        is_safe = leads[:, ~is_retained] > min_leads[draw_indices, None]
        safe_weight = is_safe @ self.weights[~is_retained]
        reduced = AllocationProblem(
            leads=np.ascontiguousarray(leads[:, race_indices]),
            weights=self.weights[race_indices],
            required_weight=self.required_weight[draw_indices] - safe_weight,
            voter_counts=self.voter_counts[race_indices],
            response=self.response,
        )
        return reduced, race_indices


def _compute_log_sum_exp(values: FloatArray) -> float:
    """Compute log Σ exp(`values`), or 0 if every value is -inf. SciPy is slow to import."""
    maximum = values.max()
    return float(maximum + np.log(np.exp(values - maximum).sum())) if maximum > -np.inf else 0.0


def _solve_min_cost_knapsack(costs: FloatArray, weights: IntArray, required_weight: int) -> float:
    """Find the minimum cost of a set of races whose total weight is at least `required_weight`."""
    if (weights == 1).all() and required_weight <= len(costs):
        return float(np.sort(costs)[:required_weight].sum())
    # min_costs[w] is the minimum cost of a weight of at least w, using the races processed so far.
    min_costs = np.append(0.0, np.full(required_weight, np.inf))
    for cost, weight in zip(costs, weights, strict=True):
        costs_with_race = cost + min_costs[(np.arange(required_weight + 1) - weight).clip(0)]
        min_costs = np.minimum(min_costs, costs_with_race)
    return float(min_costs[required_weight])
