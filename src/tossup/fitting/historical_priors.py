"""The presidential baseline and the national polling error, from earlier elections."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from tossup.datasets.historical_data import HistoricalData
from tossup.elections.election import Race
from tossup.elections.president import build_presidential_election
from tossup.model import parameters as p
from tossup.model.baseline import PresidentialBaseline
from tossup.model.design import build_design_data, list_latent_races
from tossup.model.kernels import standardize_features
from tossup.model.parameter_sets import get_default_values
from tossup.model.parameter_types import ParameterValues
from tossup.model.prior import build_model
from tossup.stats.arrays import FloatArray

TYPICAL_POLL_SD = 5.0  # sampling 600 people gives 4.1, and the default house effects the rest
TYPICAL_RACE_SD = 3.0  # the default polling error that is independent between races
LAGGED_CYCLE_COUNT = 4  # of two years each
LAGGED_ERROR_DECAY = 0.5  # per cycle
NATIONAL_ERROR_PRIOR_CYCLES = 4  # the weight of the default national error
_MEAN_REGION_KERNEL = (1 / 9 + 1 / 4) / 2  # nine Census divisions and four regions


def build_baseline(data: HistoricalData, year: int) -> PresidentialBaseline:
    """Build the inputs of a presidential prior from the elections before it.

    Args:
        data: The historical data.
        year: The year of the election.

    Returns:
        A baseline with `past_leans`, whose weights are still to be fitted.
    """
    data, races = data.before(year), list_latent_races(build_presidential_election(year))
    turnout = _estimate_turnout(data, races, year - 4)
    past_margins = np.array([_get_margins(data, races, year - lag) for lag in (4, 8)])
    past_leans = past_margins - (past_margins @ turnout)[:, None]
    zeros = np.zeros(len(races))
    coordinates = _compute_coordinates(data, races, past_leans[0])
    baseline = PresidentialBaseline(zeros, turnout, coordinates, zeros)
    lagged_error = _compute_lagged_error(data, baseline, year)
    return replace(baseline, lagged_error=lagged_error, past_leans=past_leans)


def estimate_national_error_sd(final_polls: pl.DataFrame) -> float:
    """Estimate the national polling error, pooled over offices with each cycle counting once.

    The variance has an inverse-gamma prior. Its posterior mean exceeds the sample's mean square by
    the uncertainty that a few cycles leave.

    Args:
        final_polls: `year`, `office`, `race` and `error` of each poll.

    Returns:
        The standard deviation, in points.
    """
    error = pl.col("error")
    races = final_polls.group_by("year", "office", "race", maintain_order=True).agg(error.mean())
    # An office's mean error also holds the noise of its races, whose variance is subtracted.
    offices = races.group_by("year", "office", maintain_order=True).agg(
        square=error.mean() ** 2 - error.var() / pl.len()
    )
    cycles = offices.drop_nulls().group_by("year", maintain_order=True).agg(pl.mean("square"))
    prior_sum = NATIONAL_ERROR_PRIOR_CYCLES * p.ERROR_NATIONAL_SD.default**2
    total = prior_sum + max(cycles["square"].to_numpy().sum(), 0)
    return float(np.sqrt(total / (NATIONAL_ERROR_PRIOR_CYCLES + cycles.height - 2)))


def apportion_mean_error(values: ParameterValues, mean_error_sd: float) -> ParameterValues:
    """Make the shared polling errors add up to the mean error that cycles have shown.

    The errors of similar places, of a region and of an office do not average to zero over the
    races, so they are part of the mean error. The national error is the rest. It is at least the
    late break's fraction, and the other three are scaled down if they leave less than that.

    Args:
        values: A group's parameter values.
        mean_error_sd: The standard deviation of the mean error of one office's races.

    Returns:
        `values` with those four errors, and the late break's fraction of the national one.
    """
    # A typical pair of places is a distance of 1 apart.
    similarity = math.exp(-(values[p.ERROR_LENGTH_SCALE] ** -2))
    explained_variance = (
        similarity * values[p.ERROR_SIMILARITY_SD] ** 2
        + _MEAN_REGION_KERNEL * values[p.ERROR_REGION_SD] ** 2
        + values[p.ERROR_OFFICE_SD] ** 2
    )
    break_variance = values[p.LATE_BREAK_FRACTION] * mean_error_sd**2
    variance = max(mean_error_sd**2 - explained_variance, break_variance)
    shrinkage = math.sqrt((mean_error_sd**2 - variance) / explained_variance)
    shared_sds = p.ERROR_SIMILARITY_SD, p.ERROR_REGION_SD, p.ERROR_OFFICE_SD
    return values.update(
        {p.ERROR_NATIONAL_SD: math.sqrt(variance), p.LATE_BREAK_FRACTION: break_variance / variance}
        | {q: shrinkage * values[q] for q in shared_sds if q.key in values.by_key}
    )


def estimate_mean_undecided(final_polls: pl.DataFrame) -> float:
    """Estimate the usual undecided share, with each cycle counting once.

    Args:
        final_polls: `year` and `undecided` of each poll.

    Returns:
        The share, in percent.
    """
    cycles = final_polls.group_by("year", maintain_order=True).agg(pl.mean("undecided"))
    return float(cycles["undecided"].to_numpy().mean())


def _get_margins(data: HistoricalData, races: list[Race], year: int) -> FloatArray:
    margins = dict(data.results.filter(year=year).select("geography", "margin").iter_rows())
    return np.array([margins[race.geography] for race in races])


def _estimate_turnout(data: HistoricalData, races: list[Race], year: int) -> FloatArray:
    """Compute shares of the two-party vote. Districts with no count split their state evenly."""
    votes = dict(data.results.filter(year=year).select("geography", "votes").iter_rows())
    states = [race.state for race in races]
    counts = np.array([votes[r.geography] or votes[r.state] / states.count(r.state) for r in races])
    shares: FloatArray = counts / counts.sum()
    return shares


def _compute_coordinates(data: HistoricalData, races: list[Race], lean: FloatArray) -> FloatArray:
    """Standardize the demographics and the last lean, and rotate them to their principal axes."""
    demographics = {geography: row for geography, *row in data.demographics.iter_rows()}
    features = np.column_stack([[demographics[race.geography] for race in races], lean])
    standardized = standardize_features(features, features)
    left_vectors, singular_values, _ = np.linalg.svd(standardized, full_matrices=False)
    coordinates: FloatArray = left_vectors * singular_values * np.sign(left_vectors[0])
    return coordinates


def _compute_lagged_error(
    data: HistoricalData, baseline: PresidentialBaseline, year: int
) -> FloatArray:
    """Sum the spatial patterns of recent cycles' polling errors, with decaying weights."""
    design = build_design_data(build_presidential_election(year), baseline=baseline)
    values = get_default_values("president").update({p.LATE_BREAK_FRACTION: 0.0})
    covariance = build_model(design, {"president": values}).error_covariance.to_matrix()
    total = np.zeros(len(covariance))
    for lag in range(LAGGED_CYCLE_COUNT):
        polls = data.final_polls.filter(year=year - 2 - 2 * lag)
        total += LAGGED_ERROR_DECAY**lag * _smooth_errors(polls, design.latent_races, covariance)
    return total


def _smooth_errors(polls: pl.DataFrame, races: list[Race], covariance: FloatArray) -> FloatArray:
    """Smooth one cycle's statewide polling errors, of any office, and subtract their mean."""
    polled = (
        polls.filter(pl.col("office") != "house")
        .group_by("race", "geography", maintain_order=True)
        .agg(pl.mean("error"), poll_count=pl.len())
    )
    overlaps = [[name in (r.geography, r.state) for r in races] for name in polled["geography"]]
    weights = np.array(overlaps, dtype=float).reshape(-1, len(races))
    rows = np.flatnonzero(weights.any(axis=1))
    polled, weights = polled[rows], weights[rows]
    weights /= weights.sum(axis=1, keepdims=True)
    noise = np.diag(TYPICAL_POLL_SD**2 / polled["poll_count"].to_numpy() + TYPICAL_RACE_SD**2)
    dual_coefficients = np.linalg.solve(
        weights @ covariance @ weights.T + noise, polled["error"].to_numpy()
    )
    smoothed: FloatArray = covariance @ weights.T @ dual_coefficients
    return smoothed - float(smoothed.mean())
