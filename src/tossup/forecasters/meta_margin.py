"""The Princeton Election Consortium's Meta-Margin model of 2016. See docs/published.md."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import special

from tossup.elections.control import compute_control, compute_majority, find_tipping_points
from tossup.errors import TossupError
from tossup.forecasters import state_polls
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasts.forecast import Forecast
from tossup.model import parameters as p
from tossup.model.poll_arrays import DEFAULT_SAMPLE_SIZE
from tossup.stats.arrays import Float32Array, FloatArray, IntArray
from tossup.stats.student_t import MAX_MARGIN

NAME = "meta-margin"
DEGREES_OF_FREEDOM = 3  # of the Meta-Margin's Student-t error
SD_PER_MAD = 1.4826  # a normal distribution's SD over its median absolute deviation
_SWING_TOLERANCE = 1e-6  # points
ERROR_GRID = np.arange(1, 21) / 4  # points; the rows of the table `error_curve`


def forecast(inputs: ForecastInputs, *, error: float = 0.5) -> Forecast:
    """Forecast from each state's median poll.

    Args:
        inputs: The inputs of a presidential election.
        error: The scale of the Meta-Margin's error on election eve, in points.

    Returns:
        The forecast, with the tables `electors`, `error_curve` and `contributions`.

    Raises:
        TossupError: If `error` is out of range, or there are no polls.
    """
    if not 0 < error <= MAX_MARGIN:
        raise TossupError(
            f"`settings` error must be above 0 and at most {MAX_MARGIN:g} points; got {error}."
        )
    inputs = state_polls.select_recent_polls(inputs, NAME, one_per_pollster=True)
    states = _compute_poll_medians(inputs)
    medians, standard_errors = states["margin"].to_numpy(), states["standard_error"].to_numpy()
    weights = np.array([race.weight for race in inputs.design.election.races])

    # The snapshot is the outcome of an election held today, with independent states.
    snapshot_probabilities = special.ndtr(medians / standard_errors)
    elector_pmf = compute_elector_pmf(snapshot_probabilities, weights)
    meta_margin = compute_meta_margin(medians, standard_errors, weights)
    drift_sd = _compute_drift_sd(inputs)

    rng = np.random.default_rng(inputs.seed)
    draws = rng.standard_normal((inputs.draw_count, len(medians)), dtype=np.float32)
    draws *= standard_errors
    draws += medians
    # Each draw is shifted uniformly, so that its tipping-point margin is a draw of the Meta-Margin.
    shocks = rng.standard_t(DEGREES_OF_FREEDOM, inputs.draw_count)
    meta_margin_draws = meta_margin + np.hypot(error, drift_sd) * shocks
    draws += (meta_margin_draws - _compute_tipping_margins(draws, weights))[:, None]

    result = state_polls.build_forecast(inputs, NAME, draws.clip(-MAX_MARGIN, MAX_MARGIN), medians)
    return replace(
        result,
        races=result.races.with_columns(
            standard_error=standard_errors, p_snapshot=snapshot_probabilities
        ),
        figures={
            "meta_margin": meta_margin,
            "p_dem": float(_compute_win_probability(meta_margin, error, drift_sd)),
            "p_snapshot": float(elector_pmf[compute_majority(weights.sum()) :].sum()),
            "median_electors": int(np.searchsorted(elector_pmf.cumsum(), 0.5)),
            "drift": drift_sd,
        },
        tables={
            "electors": pl.DataFrame(
                {"electors": np.arange(len(elector_pmf)), "chance": elector_pmf}
            ),
            "error_curve": pl.DataFrame(
                {
                    "error": ERROR_GRID,
                    "p_dem": _compute_win_probability(meta_margin, ERROR_GRID, drift_sd),
                }
            ),
            "contributions": _build_contributions(states),
        },
    )


def compute_elector_pmf(win_probabilities: FloatArray, weights: IntArray) -> FloatArray:
    """Compute the exact distribution of Democratic electors, for independent races.

    The probabilities are the coefficients of the polynomial prod_i (1 - p_i + p_i * x**w_i).

    Args:
        win_probabilities: The Democrat's probability in each race, shape (n_races,).
        weights: Each race's electors, shape (n_races,).

    Returns:
        The probability of each total from zero, shape (weights.sum() + 1,).
    """
    pmf = np.zeros(weights.sum() + 1)
    pmf[0] = 1
    for probability, weight in zip(win_probabilities, weights, strict=True):
        won = probability * pmf[: len(pmf) - weight]
        pmf *= 1 - probability
        pmf[weight:] += won
    return pmf


def compute_meta_margin(
    medians: FloatArray, standard_errors: FloatArray, weights: IntArray
) -> float:
    """Compute the uniform swing against the Democrat at which both sides are equally likely to win.

    Args:
        medians: Each race's median poll margin, shape (n_races,).
        standard_errors: The standard errors of `medians`, shape (n_races,).
        weights: Each race's electors, shape (n_races,).

    Returns:
        The swing, in points.
    """
    winner_signs = compute_control(np.arange(weights.sum() + 1), weights.sum())
    # Bisection takes a tenth of the time of importing scipy.optimize.
    lower, upper = -2 * MAX_MARGIN, 2 * MAX_MARGIN
    while upper - lower > _SWING_TOLERANCE:
        swing = (lower + upper) / 2
        probabilities = special.ndtr((medians - swing) / standard_errors)
        favours_dem = winner_signs @ compute_elector_pmf(probabilities, weights) > 0
        lower, upper = (swing, upper) if favours_dem else (lower, swing)
    return (lower + upper) / 2


def _compute_poll_medians(inputs: ForecastInputs) -> pl.DataFrame:
    """Compute each race's median poll, as `margin`, and its `standard_error`."""
    margin = pl.col("margin")
    robust_sd = SD_PER_MAD * (margin - margin.median()).abs().median()
    sampling_sd = 100 / pl.col("sample_size").fill_null(DEFAULT_SAMPLE_SIZE).median().sqrt()
    # A few polls can agree by chance, so their SD is at least one poll's sampling error.
    standard_error = pl.max_horizontal(robust_sd, sampling_sd) / pl.len().sqrt()
    states = state_polls.aggregate_polls(inputs, margin.median(), standard_error=standard_error)

    values = inputs.model.offices[0].values
    prior_sds = [values[p.PRIOR_SIMILARITY_SD], values[p.PRIOR_REGION_SD], values[p.PRIOR_LOCAL_SD]]
    unpolled_sd = float(np.linalg.norm(prior_sds))
    return states.with_columns(pl.col("standard_error").fill_null(unpolled_sd))


def _compute_drift_sd(inputs: ForecastInputs) -> float:
    """Compute the SD of the change in national opinion from the forecast date to election eve."""
    day_count = max((inputs.design.election.day - inputs.as_of).days - 1, 0)
    return float(inputs.model.offices[0].values[p.DRIFT_NATIONAL_SD] * np.sqrt(day_count))


def _compute_tipping_margins(draws: Float32Array, weights: IntArray) -> Float32Array:
    """Average each draw's margins in the race that reaches a tie and the race that wins."""
    total_weight = weights.sum()
    _, to_tie = find_tipping_points(draws, weights, compute_majority(total_weight, wins_tie=True))
    _, to_win = find_tipping_points(draws, weights, compute_majority(total_weight))
    return (to_tie + to_win) / 2


def _compute_win_probability(
    meta_margin: float, error: FloatArray | float, drift_sd: float
) -> FloatArray:
    return np.asarray(special.stdtr(DEGREES_OF_FREEDOM, meta_margin / np.hypot(error, drift_sd)))


def _build_contributions(states: pl.DataFrame) -> pl.DataFrame:
    source = (
        pl.when(pl.col("polls") > 0)
        .then(pl.lit("median of recent polls"))
        .otherwise(pl.lit("lean, and the swing in other polls"))
    )
    return states.select("race", source=source, weight=1.0, points="margin", polls="polls")
