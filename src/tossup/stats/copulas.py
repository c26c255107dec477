"""Copulas that model the dependence between the races of a forecast.

Both copulas provide `scores`, shape (n_draws, n_races): the normal score of each race's margin in
each simulated election. The Democratic side wins a race if its score exceeds its win threshold.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from tossup.stats.arrays import BoolArray, Float32Array, FloatArray
from tossup.stats.scoring_rules import PROBABILITY_FLOOR, compute_outcome_probability

SIMULATION_COUNT = 10_000
# The verdict on a forecast without draws must hold at each of these correlations.
ASSUMED_CORRELATIONS = (0.0, 0.25, 0.5)
# Quadrature step for simulation and standard errors, in standard deviations of the common factor.
FACTOR_GRID_STEP = 0.1

_LIKELIHOOD_GRID_STEP = 0.02
_FACTOR_GRID_LIMIT = 9  # standard deviations
_NEAREST_DRAW_FRACTION = 0.25  # of the draws, used to condition an empirical copula on a total
_LOG_WEIGHT_CUTOFF = 12  # Grid points this far below the largest log weight are negligible.
_TILT_BRACKET_PADDING = 10  # log odds
_TILT_TOLERANCE = 0.01  # log odds
_TAIL_EXPONENT = 25  # Numbers of wins whose probability is below exp(-25) are never sampled.
_MIN_DIVISOR = 1e-300  # makes 0 / 0 equal 0, and is lost in rounding for any reachable total
_MAX_FLOAT32_UNIFORM = 1 - 2.0**-24  # the largest float32 below 1
_COARSE_GRID_STRIDE = 15  # likelihood grid points between those that locate the integrand's peak
_LOG_INTEGRAND_CUTOFF = 40  # This far below its peak, the integrand is lost in rounding.


def compute_win_thresholds(p_dem: FloatArray) -> Float32Array:
    """Compute -Φ⁻¹(p_dem), the normal score above which the Democratic side wins each race.

    Args:
        p_dem: Win probabilities, shape (n_races,). They are clipped to at least
            `PROBABILITY_FLOOR` from 0 and 1.

    Returns:
        The thresholds, shape (n_races,).
    """
    clipped = p_dem.clip(PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR)
    thresholds: Float32Array = (-special.ndtri(clipped)).astype(np.float32)
    return thresholds


def compute_normal_grid(point_count: int) -> Float32Array:
    """Compute the standard normal quantiles at the levels (i + ½) / `point_count`.

    Args:
        point_count: The number of quantiles.

    Returns:
        The quantiles in increasing order, shape (point_count,).
    """
    return special.ndtri((np.arange(point_count) + 0.5) / point_count).astype(np.float32)


@dataclass(frozen=True)
class EmpiricalCopula:
    """The rank dependence of a forecast's draws.

    Attributes:
        scores: Normal scores, shape (n_draws, n_races).
    """

    scores: Float32Array

    @classmethod
    def from_draws(cls, draws: Float32Array, seed: int) -> "EmpiricalCopula":
        """Convert the ranks of a random subsample of `draws` to normal scores.

        The subsample is shuffled, because some forecasters publish their draws sorted.

        Args:
            draws: Margins, shape (n_draws, n_races).
            seed: The seed of the subsample.

        Returns:
            A copula with at most `SIMULATION_COUNT` draws.
        """
        draw_indices = np.random.default_rng(seed).permutation(len(draws))[:SIMULATION_COUNT]
        subsample = draws.T.take(draw_indices, axis=1)
        scores = np.empty_like(subsample)
        normal_grid = compute_normal_grid(subsample.shape[1])
        np.put_along_axis(scores, subsample.argsort(axis=1), normal_grid, axis=1)
        return cls(scores.T)

    def sample_given_total(self, p_dem: FloatArray, total: int) -> BoolArray:
        """Approximate the distribution of the winners conditional on their total.

        The draws whose totals are nearest to `total` are each shifted uniformly to match it.

        Args:
            p_dem: Win probabilities, shape (n_races,).
            total: The number of Democratic wins.

        Returns:
            Democratic win indicators, shape (n_selected_draws, n_races). Rows sum to `total`.
        """
        leads = self.scores - compute_win_thresholds(p_dem)
        total_distance = np.abs((leads > 0).sum(axis=1) - total)
        leads = leads[total_distance <= np.quantile(total_distance, _NEAREST_DRAW_FRACTION)]
        dem_won = np.zeros(leads.shape, dtype=bool)
        np.put_along_axis(dem_won, np.argsort(-leads, axis=1)[:, :total], True, axis=1)
        return dem_won


@dataclass(frozen=True)
class OneFactorGaussianCopula:
    """A Gaussian copula with the same correlation r for every pair of races.

    The score of race i is √r F + √(1 - r) e_i, where the common factor F and the idiosyncratic
    errors e_i are independent standard normals. Races are independent conditional on F.

    Attributes:
        correlation: r, in [0, 1).
        race_count: The number of races.
        seed: The seed of all simulations.
        simulation_count: The number of simulated elections.
    """

    correlation: float
    race_count: int
    seed: int
    simulation_count: int = SIMULATION_COUNT

    @cached_property
    def scores(self) -> Float32Array:
        """Simulated normal scores, shape (simulation_count, race_count)."""
        normals = _sample_standard_normals(self.race_count + 1, self.simulation_count, self.seed)
        variances = [self.correlation, 1 - self.correlation]
        factor_loading, idiosyncratic_sd = np.sqrt(variances).astype(np.float32)
        if not self.correlation:
            return normals[1:].T
        scores: Float32Array = idiosyncratic_sd * normals[1:]
        scores += factor_loading * normals[0]
        return scores.T

    def build_factor_grid(self, step: float) -> tuple[FloatArray, FloatArray]:
        """Build a quadrature rule for the common factor.

        Args:
            step: The spacing of the grid, in standard deviations.

        Returns:
            The factor values and their normalized log weights, each of shape (n_grid,). The grid
            is a single point if the correlation is zero.
        """
        if self.correlation:
            factor_values = np.arange(-_FACTOR_GRID_LIMIT, _FACTOR_GRID_LIMIT + step / 2, step)
        else:
            factor_values = np.zeros(1)
        return factor_values, special.log_softmax(-(factor_values**2) / 2)

    def compute_conditional_probits(
        self, p_dem: FloatArray, factor_values: FloatArray
    ) -> FloatArray:
        """Compute the probit of each win probability conditional on the common factor.

        Args:
            p_dem: Marginal win probabilities, shape (n_races,).
            factor_values: Values of the common factor F, shape (n_grid,).

        Returns:
            (√r F + Φ⁻¹(p_dem)) / √(1 - r), shape (n_grid, n_races).
        """
        thresholds = compute_win_thresholds(p_dem)
        mean_leads: FloatArray = np.sqrt(self.correlation) * factor_values[:, None] - thresholds
        return mean_leads / float(np.sqrt(1 - self.correlation))

    def compute_map_log_likelihood(self, p_dem: FloatArray, dem_won: BoolArray) -> float:
        """Compute the log probability of a set of winners. Higher is better.

        Races are conditionally independent, so one quadrature over the common factor suffices.

        Args:
            p_dem: Win probabilities, shape (n_races,).
            dem_won: Democratic win indicators, shape (n_races,).

        Returns:
            The log probability, in nats.
        """
        factor_values, log_weights = self.build_factor_grid(_LIKELIHOOD_GRID_STEP)
        winner_signs = np.where(dem_won, 1, -1)
        outcome_probabilities = compute_outcome_probability(p_dem, dem_won).clip(PROBABILITY_FLOOR)
        winner_leads = special.ndtri(outcome_probabilities)

        def compute_log_integrand(points: slice) -> FloatArray:
            shifts = np.sqrt(self.correlation) * np.outer(factor_values[points], winner_signs)
            probits = (winner_leads + shifts) / np.sqrt(1 - self.correlation)
            return np.asarray(log_weights[points] + special.log_ndtr(probits).sum(axis=1))

        # The integrand is log-concave, so a coarse grid brackets all of its mass.
        coarse = compute_log_integrand(slice(None, None, _COARSE_GRID_STRIDE))
        first, last = np.flatnonzero(coarse >= coarse.max() - _LOG_INTEGRAND_CUTOFF)[[0, -1]]
        points = slice(max(first - 1, 0) * _COARSE_GRID_STRIDE, (last + 1) * _COARSE_GRID_STRIDE)
        return min(float(special.logsumexp(compute_log_integrand(points))), 0.0)

    def sample_given_total(self, p_dem: FloatArray, total: int) -> BoolArray:
        """Sample the winners exactly, conditional on their total.

        The common factor is drawn from its posterior given the total. The races are then drawn
        one at a time from the conditional Bernoulli distribution (Chen and Liu, 1997).

        Args:
            p_dem: Win probabilities, shape (n_races,).
            total: The number of Democratic wins.

        Returns:
            Democratic win indicators, shape (simulation_count, n_races). Rows sum to `total`.
        """
        race_count = len(p_dem)
        if total in (0, race_count):
            return np.full((self.simulation_count, race_count), total > 0)
        factor_values, log_weights = self.build_factor_grid(FACTOR_GRID_STEP)
        probits = self.compute_conditional_probits(p_dem, factor_values)
        log_p_upset = special.log_ndtr(-np.abs(probits))
        log_p_favourite = np.log1p(-np.exp(log_p_upset))
        log_p_win = np.where(probits > 0, log_p_favourite, log_p_upset)
        log_p_loss = np.where(probits > 0, log_p_upset, log_p_favourite)

        # Exponential tilting adds a constant to every log odds, which leaves the distribution
        # given the total unchanged. This tilt makes the total likely, so that its probability
        # never underflows.
        tilt = _solve_tilt(log_p_win - log_p_loss, total)
        tilted_log_odds = log_p_win - log_p_loss + tilt[:, None]
        log_weights += (log_p_loss + np.logaddexp(0, tilted_log_odds)).sum(axis=1) - tilt * total
        # The remaining factor of each weight, the tilted probability of the total, is at least
        # about 1 / n_races, so it cannot make a dropped grid point significant.
        is_significant = log_weights > log_weights.max() - _LOG_WEIGHT_CUTOFF
        tilted_p_dem = special.expit(tilted_log_odds[is_significant])
        p_total, windows = _tabulate_conditional_bernoulli(tilted_p_dem, total)

        posterior = special.softmax(log_weights[is_significant] + np.log(p_total))
        factor_uniforms, race_uniforms = _sample_uniforms(
            race_count, self.simulation_count, self.seed
        )
        grid_indices = np.searchsorted(posterior.cumsum()[:-1], factor_uniforms, side="right")
        # Each flat index into `table` encodes the grid point and the number of wins remaining.
        table = np.zeros((len(posterior), total + 1), dtype=np.float32)
        flat_indices = grid_indices * (total + 1) + total
        dem_won = np.empty((race_count, self.simulation_count), dtype=bool)
        for race, uniforms in zip(reversed(range(race_count)), race_uniforms, strict=True):
            win_counts, p_conditional = windows[race]
            table[:, win_counts] = p_conditional.T
            np.less(uniforms, table.take(flat_indices), out=dem_won[race])
            flat_indices -= dem_won[race]
        return dem_won.T


Copula = EmpiricalCopula | OneFactorGaussianCopula


@lru_cache(maxsize=1)
def _sample_standard_normals(row_count: int, column_count: int, seed: int) -> Float32Array:
    """Sample a matrix of normals, cached so that copulas with different correlations share it."""
    return np.random.default_rng(seed).standard_normal((row_count, column_count), dtype=np.float32)


@lru_cache(maxsize=2)
def _sample_uniforms(
    race_count: int, draw_count: int, seed: int
) -> tuple[FloatArray, Float32Array]:
    """Sample uniforms on [0, 1), cached so that the tests of every forecast share them.

    Returns:
        Those of the common factor, sorted, shape (draw_count,), and those of the races, shape
        (race_count, draw_count).
    """
    rng = np.random.default_rng(seed)
    factor_uniforms = np.sort(rng.random(draw_count))
    race_uniforms = np.empty((race_count, draw_count), dtype=np.float32)
    for row in race_uniforms:
        np.minimum(rng.random(draw_count), _MAX_FLOAT32_UNIFORM, out=row, casting="same_kind")
    return factor_uniforms, race_uniforms


def _solve_tilt(log_odds: FloatArray, total: int) -> FloatArray:
    """Find by bisection the shift of each row of `log_odds` that gives `total` expected wins."""
    lower = -log_odds.max(axis=1) - _TILT_BRACKET_PADDING
    upper = -log_odds.min(axis=1) + _TILT_BRACKET_PADDING
    # tanh(x / 2) = 2 expit(x) - 1, and in single precision it is ten times faster.
    half_log_odds, target = (log_odds / 2).astype(np.float32), 2 * total - log_odds.shape[1]
    while (upper - lower).max() > _TILT_TOLERANCE:
        midpoint = (lower + upper) / 2
        half_shifts = (midpoint / 2).astype(np.float32)[:, None]
        exceeds_total = np.tanh(half_log_odds + half_shifts).sum(axis=1) > target
        lower = np.where(exceeds_total, lower, midpoint)
        upper = np.where(exceeds_total, midpoint, upper)
    tilt: FloatArray = (lower + upper) / 2
    return tilt


def _tabulate_conditional_bernoulli(
    probabilities: FloatArray, total: int
) -> tuple[FloatArray, list[tuple[slice, FloatArray]]]:
    """Compute the probability of each race's win, given the wins in the races up to it.

    This is the recursion of the Poisson-binomial pmf over prefixes of the races. It leaves out the
    numbers of wins that are too far from their mean to occur.

    Args:
        probabilities: Independent win probabilities at each grid point, shape (n_grid, n_races).
            Each row must sum to about `total`.
        total: The number of wins in all the races.

    Returns:
        The probability of `total` at each grid point, shape (n_grid,). And for each race, a range
        of numbers of wins, with the conditional probabilities, shape (n_numbers, n_grid).
    """
    p_wins = np.ascontiguousarray(probabilities.T)
    means, variances = p_wins.cumsum(axis=0), (p_wins * (1 - p_wins)).cumsum(axis=0)
    # By Bernstein's inequality, each tail beyond this has a probability below exp(-_TAIL_EXPONENT).
    radii = _TAIL_EXPONENT / 3 + np.sqrt(_TAIL_EXPONENT**2 / 9 + 2 * _TAIL_EXPONENT * variances)
    starts = np.ceil(means - radii).min(axis=1).clip(0, total).astype(int)
    stops = np.floor(means + radii).max(axis=1).clip(0, total).astype(int) + 1
    starts, stops = np.maximum.accumulate(starts), np.maximum.accumulate(stops)

    # Row k + 1 is the probability of k wins so far. Row 0 is zero padding.
    pmf = np.zeros((total + 2, len(probabilities)))
    pmf[1] = 1
    windows, previous_start = [], 0
    bounds = zip(starts.tolist(), stops.tolist(), strict=True)
    for p_win, p_loss, (start, stop) in zip(p_wins, 1 - p_wins, bounds, strict=True):
        p_joint, window = p_win * pmf[start:stop], pmf[start + 1 : stop + 1]
        window *= p_loss
        window += p_joint
        if start > previous_start:
            pmf[: start + 1], previous_start = 0, start
        p_joint /= window + _MIN_DIVISOR
        windows.append((slice(start, stop), p_joint))
    return pmf[-1], windows
