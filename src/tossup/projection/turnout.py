"""The final turnout of each unit, given the counts and the source's expected votes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from tossup.projection.kernels import CountyKernels, Variances
from tossup.projection.units import VOTES, StateUnits
from tossup.stats.arrays import FloatArray
from tossup.stats.block_gaussian import Block, select_submatrix, solve_blocks

# The standard deviation of the log of a source's expected vote, at each share counted. The Times'
# estimates of 2020 and CNN's of 2024 each had about these. A state's counties have errors of
# their own and a common error, both of this size.
_ESTIMATE_SHARES = (0.0, 0.2, 0.92, 0.99, 1.05)
_ESTIMATE_SDS = (0.08, 0.045, 0.04, 0.012, 0.03)
_ROUNDING_SD = 0.003  # of a share that is rounded to a whole percentage
_COMPLETE_COUNT_SD = 0.001
_RACE_CORRELATION = 0.98  # nearly the same people vote in each race
# The log turnout of a whole race about that of its state, and about an equal share of it.
_STATEWIDE_SD, _DISTRICT_SD = 0.04, 0.2


@dataclass(frozen=True)
class Turnout:
    """The posterior of the two-party turnout.

    Attributes:
        votes: Each unit's expected final votes, which are at least those counted, shape (n_units,).
        log_covariances: For each state, the covariance of its units' log votes.
    """

    votes: FloatArray
    log_covariances: list[FloatArray]


def get_typical_turnout_ratio(year: int) -> float:
    """Get the usual ratio of a year's votes to those of the previous presidential election."""
    # Rounded means of the national totals since 2008, and of the odd years' races for governor.
    return {0: 1.05, 2: 0.74}.get(year % 4, 0.67)


def estimate_turnout(
    units: pl.DataFrame,
    states: Sequence[StateUnits],
    kernels: CountyKernels,
    variances: Variances,
    year: int,
) -> Turnout:
    """Fit the Gaussian process of log turnout ratios, and censor it at the votes counted.

    Args:
        units: The result of `build_units`.
        states: Its states.
        kernels: The counties' kernels.
        variances: The variance of each of their components.
        year: The election year.

    Returns:
        The posterior.
    """
    votes = units.select(VOTES).to_series().to_numpy()
    is_complete, is_district = units["is_complete"].to_numpy(), units["is_district"].to_numpy()
    prior_mean = np.log(units["baseline_votes"].to_numpy() * get_typical_turnout_ratio(year))
    reported = units["expected_votes"].to_numpy()  # NaN if unknown
    share = votes / reported
    estimate_sd = np.interp(share, _ESTIMATE_SHARES, _ESTIMATE_SDS) * ~is_complete
    rounding_sd = (votes > 0) * _ROUNDING_SD / np.maximum(share, _ROUNDING_SD)
    independent_variance = np.where(
        is_complete, _COMPLETE_COUNT_SD**2, estimate_sd**2 + rounding_sd**2
    )
    log_reported = np.log(np.maximum(reported, votes))

    blocks, priors = [], []
    for state in states:
        rows, county_unit_count = state.rows, state.county_unit_count
        design, covariance = _build_prior(state, kernels, variances, is_district[rows])
        observed = np.flatnonzero(~np.isnan(reported[rows][:county_unit_count]))
        common_sd = estimate_sd[rows][observed]
        noise = np.diag(independent_variance[rows][observed]) + np.outer(common_sd, common_sd)
        blocks.append(
            Block(
                np.arange(design.shape[1]),
                design[observed],
                select_submatrix(covariance, observed) + noise,
                (log_reported - prior_mean)[rows][observed],
            )
        )
        priors.append((design, covariance.take(observed, axis=1), covariance))
    solution = solve_blocks(blocks, kernels.build_shared_covariance([variances], 1.0))
    solved_priors = list(zip(solution.blocks, priors, strict=True))
    mean = prior_mean + np.concatenate(
        [solved.predict_mean(*prior[:2]) for solved, prior in solved_priors]
    )
    covariances = [solved.predict_covariance(*prior) for solved, prior in solved_priors]
    model_sd = np.sqrt(np.concatenate([np.diag(covariance) for covariance in covariances]))

    # A source's estimate for a whole race is better than any that the baseline could give.
    is_direct = units["fips"].is_null().to_numpy() & ~np.isnan(reported)
    mean, sd = _censor_normal(
        np.where(is_direct, log_reported, mean),
        np.where(is_direct, np.sqrt(independent_variance), model_sd),
        np.log(np.maximum(np.maximum(votes, units["min_votes"].to_numpy()), 1)),
    )
    ratios = [(sd / model_sd * ~is_complete)[state.rows] for state in states]
    return Turnout(
        np.where(is_complete, votes, np.maximum(np.exp(mean), votes)),
        [
            np.outer(ratio, ratio) * covariance
            for ratio, covariance in zip(ratios, covariances, strict=True)
        ],
    )


def _build_prior(
    state: StateUnits, kernels: CountyKernels, variances: Variances, is_district: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Build the design and the local covariance of a state's log turnout ratios."""
    counties, race_count = slice(state.county_unit_count), len(state.county_offices)
    design = np.zeros((len(is_district), kernels.features.shape[1]))
    design[:, kernels.feature_components.index("national")] = 1
    covariance = variances["state"] * _RACE_CORRELATION + np.diag(
        np.where(is_district, _DISTRICT_SD, _STATEWIDE_SD) ** 2
    )
    if race_count:
        design[counties] = kernels.features[np.tile(state.county_indices, race_count)]
        covariance[counties, counties] = kernels.build_state_covariance(
            state.state, [variances] * race_count, _RACE_CORRELATION
        )
    return design, covariance


def _censor_normal(
    mean: FloatArray, sd: FloatArray, lower_bound: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Compute the means and standard deviations of normals raised to at least `lower_bound`."""
    # A count above the expectation refutes it, and is no sign of being complete.
    distance = np.maximum(mean - lower_bound, 0) / sd
    probability, density = special.ndtr(distance), np.exp(-(distance**2) / 2) / np.sqrt(2 * np.pi)
    excess = distance * probability + density
    return lower_bound + sd * excess, sd * np.sqrt(distance * excess + probability - excess**2)
